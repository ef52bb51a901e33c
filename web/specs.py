"""Functions as the runtime knows them. runtime/specs.d.ts has the forms."""

from collections.abc import Callable, Iterator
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
    """A kernel that is held as IR is arranged for images, for long loops, and last for any large launch."""
    info = module.fmap[name]
    if info.result:
        raise ObstacleError("it returns a value, which a page cannot wait for: store that in an array")
    if any(param.hidden not in _ROLES or param.fields for param in info.params):
        raise ObstacleError("it has a kind of parameter that JavaScript cannot pass")
    if not (general := module._arranged(name, format, attrs, _HUGE, lambda _: _MIDDLING)):
        yield _variant(str(module.source(name, format)), info, (0, 1, 2), info.block, generated=False, when=[])
        return

    def in_channels(count: int) -> Callable[[Param], int]:
        return lambda p: count if p.hidden == "shape" and p.axis >= 2 else _MIDDLING

    shared = {"generated": True, "warnings": [_warning(info, *each) for each in general.whole_blocks.items()]}
    for size in (in_channels(3), in_channels(4), lambda _: _LONG):
        code, own, (axes, block, fixed, spread), watched, _ = (
            module._arranged(name, format, attrs, _LARGE, size) or general
        )
        if when := [(k, value, value) for k, value in fixed] + [(k, _LONG, 2**31) for k in watched if spread]:
            yield _variant(str(code), own, axes, block, when=when, below=_HUGE, **shared)
    yield _variant(str(general.code), general.info, *general.arrangement[:2], when=[], **shared)


def _warning(info: FunctionInfo, axis: int, place: tuple[str, int]) -> tuple[int, str]:
    return axis, (
        f"kernel {info.name!r} ({Path(place[0]).name}, line {place[1]}) may skip items: it counts in whole blocks, and "
        f"{{ threads }} along axis {axis} runs only part of the last. Launch it with {{ grid }}."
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
