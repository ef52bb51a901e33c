"""Arguments that have parts, such as vectors and dataclasses, for code that takes each part as a parameter."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._plumbing.libraries import library_of
from ..devices import Buffer, FunctionInfo, Param, libraries
from ..devices.dlpack import HOST
from ..registry import ArgumentTypeError, FormatError
from .arguments import MISSING, naming, where
from .dispatch import Missed

_TEMPLATE = """
def call({params}/, *packed, grid=None, block=None, threads=None, shared_bytes=0, device=None, **named):
    if named or {last} is MISSING or (packed and len(packed) != len(info.launch_tags)):
        return missed(({params_}), (grid, block, threads, shared_bytes, packed), device, named)
{unpack}
    return flat({flat}*packed, grid=grid, block=block, threads=threads, shared_bytes=shared_bytes, device=device)
"""
_Tree = dict[str | int, Any]  # Each step leads to another tree, or to the index of a parameter.


def has_parts(info: FunctionInfo) -> bool:
    return any(param.part or param.is_complex for param in info.params)


def shown(info: FunctionInfo) -> list[Param]:
    """One for each of the caller's arguments. One that has parts stands for them all."""
    if not has_parts(info):
        return [param for param in info.params if not param.hidden]
    pairs = _tree(info).items()
    return [info.params[at] if isinstance(at, int) else Param(str(name), "buffer", part=(name,)) for name, at in pairs]


def type_of(info: FunctionInfo, param: Param, of_one: Callable[[Param], str]) -> str:
    """That of one of `shown`, in words, given those for a parameter of the code."""

    def words(node: _Tree | int) -> str:
        if isinstance(node, int):
            return of_one(info.params[node])
        inner = list(map(words, node.values()))
        if isinstance(next(iter(node)), str):
            return f"({', '.join(f'{step}: {each}' for step, each in zip(node, inner, strict=True))})"
        return f"{len(inner)} x {inner[0]}" if len(set(inner)) == 1 else f"({', '.join(inner)})"

    return words(_tree(info)[param.name]) if param.part == (param.name,) else of_one(param)


def _tree(info: FunctionInfo) -> _Tree:
    tree: _Tree = {}
    for k, param in ((k, param) for k, param in enumerate(info.params) if not param.hidden):
        *way, last = param.part or (param.name,)
        node = tree
        for step in way:
            node = node.setdefault(step, {}) if isinstance(node, dict) else node
        if not isinstance(node, dict) or node.setdefault(last, k) != k or param.override:
            raise FormatError(f"{info.name}: {param.name!r} is no part of its own: build the module again.")
    return tree


def generate(info: FunctionInfo, flat: Callable[..., Any], missed: Missed) -> Callable[..., Any]:
    """A launcher that takes its arguments apart, for `flat`. No name from a module goes into its text."""
    scope: dict[str, Any] = {"MISSING": MISSING, "missed": missed, "flat": flat, "info": info}
    scope |= {"members": _members, "pairs": _pairs, "CONTAINERS": {tuple, list, dict, np.ndarray}}
    scope["FAULTS"] = AttributeError, RuntimeError, TypeError, ValueError
    lines, values = list[str](), dict[int, str]()

    def unpack(source: str, node: _Tree | int, label: str) -> None:
        if isinstance(node, int):
            values[node] = f"pairs(info, {node}, {source})" if info.params[node].is_complex else source
            return
        targets = [f"{source}_{k}" for k in range(len(node))]
        scope[f"{source}_is"] = f"{info.name}: argument {label!r}", tuple(node)
        scope.update({f"{target}_name": step for target, step in zip(targets, node, strict=True)})
        named = "".join(f"getattr({source}, {target}_name), " for target in targets)
        by_name = f"({named}) if type({source}) not in CONTAINERS else None"
        quick = f"{source} if type({source}) is tuple else None" if list(node) == list(range(len(node))) else by_name
        each = "".join(f"{target}, " for target in targets)
        lines.append(f"    try: {each}= {quick}")
        lines.append(f"    except FAULTS: {each}= members({source}, *{source}_is)")
        for target, (step, inner) in zip(targets, node.items(), strict=True):
            unpack(target, inner, f"{label}[{step}]" if isinstance(step, int) else f"{label}.{step}")

    tree = _tree(info)
    given = [f"a{k}" for k in range(len(tree))]
    for source, (name, node) in zip(given, tree.items(), strict=True):
        unpack(source, node, str(name))
    text = _TEMPLATE.format(
        params="".join(f"{source}=MISSING, " for source in given),
        params_="".join(f"{source}, " for source in given),
        last=given[-1],
        unpack="\n".join(lines),
        flat="".join(f"{value}, " for _, value in sorted(values.items())),
    )
    exec(compile(text, "<anydevice launcher>", "exec"), scope)
    return scope.pop("call")


def _members(value: Any, where: str, steps: tuple[str | int, ...]) -> Sequence[Any]:
    """Those of a mapping by their names, and of any sequence or array in order."""
    if isinstance(value, Mapping) and all(step in value for step in steps):
        return [value[step] for step in steps]
    if steps == ("real", "imag") and isinstance(value, np.ndarray) and not value.ndim:
        return value.real, value.imag
    is_named = isinstance(steps[0], str)
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    is_sequence = is_sequence and not (is_named and hasattr(value, "_fields"))
    count = len(value) if is_sequence or (getattr(value, "ndim", 0) and hasattr(value, "__getitem__")) else None
    if count == len(steps):
        return value.tolist() if type(value) is np.ndarray else [value[k] for k in range(len(steps))]
    wanted = f"have the fields {', '.join(map(str, steps))}" if is_named else f"be a sequence of {len(steps)}"
    wanted = "be a complex number" if steps == ("real", "imag") else wanted
    found = [step for step in steps if (step in value if isinstance(value, Mapping) else hasattr(value, str(step)))]
    lacks = f" with no {next(step for step in steps if step not in found)}" if 0 < len(found) < len(steps) else ""
    got = f"a {type(value).__name__}{lacks if count is None else f' of {count}'}"
    raise ArgumentTypeError(f"{where} must {wanted}, and it is {got}.") from None


def _pairs(info: FunctionInfo, k: int, value: Any) -> Any:
    """A view of a complex array, whose last axis has the two parts of each number."""
    param: Param = info.params[k]
    wanted, library = "complex64" if param.dtype == "float32" else "complex128", library_of(value)
    if not library and not isinstance(value, Buffer):
        with naming(info, param):
            if libraries.place_of(value) != HOST:
                raise ArgumentTypeError(f"a {type(value).__name__} cannot be taken as {wanted}: pass dev.upload(it).")
            found = libraries.describe(value, HOST)
        value = found._replace(read_only=found.read_only or libraries.is_immutable(value)).array()
    name = str(value.dtype).removeprefix("torch.") if library == "torch" else value.dtype.name
    if name != wanted or value.ndim + 1 != param.ndim:
        raise ArgumentTypeError(
            f"{where(info, param)} must be an array of {wanted} with {(param.ndim or 1) - 1} axes, not one of {name} "
            f"and the shape {tuple(value.shape)}. Convert or reshape it."
        )
    if isinstance(value, Buffer) or library != "torch":
        return value[..., None].view(param.dtype if isinstance(value, Buffer) else value.real.dtype)
    if value.is_conj() and param.writable:
        raise ArgumentTypeError(f"{where(info, param)} is a lazy conjugate, and is written: pass its .clone().")
    return sys.modules["torch"].view_as_real(value.resolve_conj())
