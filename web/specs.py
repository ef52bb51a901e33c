"""Functions as the runtime knows them. runtime/specs.d.ts has the forms."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ..devices import Attrs, FunctionInfo, Param
from ..modules import Module

Spec = dict[str, Any]

# These are the thresholds of lang/arrange/choice.py.
# With so many threads on an axis, a kernel's loops can no longer be shared among lanes, as its ids would not fit.
_LARGE, _HUGE = 2**20, 2**25
_MIDDLING, _LONG = 32, 64  # Extents of arrays, and turns of loops.
_ROLES = (None, "shape", "offset", "threads", "grid", "base", "last_block", "site", "status", "log")


class ObstacleError(Exception):
    """Why a function cannot run on one kind of device."""


class Variant(NamedTuple):
    code: str
    info: FunctionInfo
    spec: Spec


def kernel(module: Module, name: str, site: int) -> Spec:
    info = module.fmap[name]
    return {
        "name": name,
        "args": [*arguments(info).items()],
        "params": [*map(_param, info.params)],
        "block": info.block,
        "needsGrid": needs_grid(info),
        "site": site,
        "sites": info.sites,
    }


def needs_grid(info: FunctionInfo) -> bool:
    return any(tag.startswith("blockIdx") for tag in info.launch_tags)


def arguments(info: FunctionInfo) -> dict[str | int, Any]:
    """For each of the caller's: the index of a parameter, or the pairs of a step and the same for what lies there."""

    def grouped(ways: list[tuple[tuple[str | int, ...], int]]) -> dict[str | int, Any]:
        steps: dict[str | int, list[Any]] = {}
        for (step, *rest), index in ways:
            steps.setdefault(step, []).append((tuple(rest), index))
        return {step: [*grouped(inner).items()] if inner[0][0] else inner[0][1] for step, inner in steps.items()}

    return grouped([(p.part or (p.name,), k) for k, p in enumerate(info.params) if not (p.hidden or p.override)])


def variants(module: Module, name: str, format: str, attrs: Attrs) -> Iterator[Variant]:
    """A kernel that is held as IR is arranged for images, for long loops, for short rows, and last for any launch."""
    info = module.fmap[name]
    if info.result:
        raise ObstacleError("it returns a value, which a page cannot wait for: store that in an array")
    if any(param.hidden not in _ROLES or param.fields for param in info.params):
        raise ObstacleError("it has a kind of parameter that JavaScript cannot pass")
    if not (general := module._arranged(name, format, attrs, (_HUGE, _HUGE, _HUGE), lambda _: _MIDDLING)):
        yield _variant(str(module.source(name, format)), info, (0, 1, 2), info.block, generated=False, when=[])
        return

    def arranged(short: dict[int, int], size: Callable[[Param], int] = lambda _: _MIDDLING) -> Any:
        x, y, z = (short.get(axis, _LARGE) for axis in range(3))
        return module._arranged(name, format, attrs, (x, y, z), size)

    def variant(found: Any, **conditions: Any) -> Variant:
        warnings = [_warning(info, *each) for each in found.whole_blocks.items()]
        more = {"generated": True, "warnings": warnings, "when": []} | conditions
        return _variant(str(found.code), found.info, *found.arrangement[:2], **more)

    def in_channels(count: int) -> Callable[[Param], int]:
        return lambda p: count if p.hidden == "shape" and p.axis >= 2 else _MIDDLING

    for found in (arranged({}, size) for size in (in_channels(3), in_channels(4), lambda _: _LONG)):
        *_, fixed, spread = found.arrangement
        if when := [(k, value, value) for k, value in fixed] + [(k, _LONG, 2**31) for k in found.watched if spread]:
            yield variant(found, when=when, most=[_HUGE - 1] * 3)
    used = [axis for axis in general.arrangement.axes if f"blockIdx.{'xyz'[axis]}" in info.launch_tags]
    shorts, unused = _short_axes(used), {axis: 1 for axis in range(3) if axis not in used}
    for short, (found, later) in zip(shorts, pairwise([*(arranged(s | unused) for s in shorts), general]), strict=True):
        if found.arrangement != later.arrangement:
            yield variant(found, most=[short.get(axis, _HUGE - 1) for axis in range(3)])
    yield variant(general)


def _short_axes(axes: list[int]) -> list[dict[int, int]]:
    """The extents of launches that would leave most lanes of a block idle, the least first. Lanes run along axes[0]."""
    rows = [{axes[0]: extent} for extent in (1, 4, 16, 64) if len(axes) > 1]
    return [{axes[0]: 4, axes[1]: extent} for extent in (4, 16) if len(axes) > 2] + rows


def _warning(info: FunctionInfo, axis: int, place: tuple[str, int]) -> tuple[int, str]:
    return axis, (
        f"kernel {info.name!r} ({Path(place[0]).name}, line {place[1]}) may skip items: it counts in whole blocks of "
        f"{(info.block or (1, 1, 1))[axis]}, and {{ threads }} along axis {axis} runs only part of the last. "
        "Launch it with { grid }."
    )


def _variant(code: str, info: FunctionInfo, axes: tuple[int, ...], block: Any, **more: Any) -> Variant:
    params = [*map(_param, info.params)]
    return Variant(code, info, {"entry": info.entry, "params": params, "axes": axes, "block": block} | more)


def _param(param: Param) -> Spec:
    if param.hidden:
        return {
            "name": "",
            "kind": param.kind,
            "dtype": param.dtype,
            "role": param.hidden,
            "of": param.of,
            "axis": param.axis,
        }
    if param.kind != "buffer":
        return {"name": param.name, "kind": "override" if param.override else "scalar", "dtype": param.dtype}
    fields = {"dtype": param.dtype, "ndim": param.ndim, "item": param.item or None, "minBytes": param.min_bytes or None}
    fields["stride"] = param.stride
    return {"name": param.name, "kind": "buffer"} | {key: value for key, value in fields.items() if value is not None}
