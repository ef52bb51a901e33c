"""Turns a call's `grid=`, `block=`, `threads=` or trailing values into launches that fit the device."""

import itertools
import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ..devices.api import Attrs, Triple
from ..devices.info import SHARED_TAGS, FunctionInfo, Param
from ..registry import ArgumentError, ArgumentTypeError, LimitError

MAX_PARTS = 2**16
GEOMETRIC = ("threads", "grid", "base", "last_block")  # The hidden parameters that `Part.value` knows.
_INT32_MAX = 2**31 - 1


class Request(NamedTuple):
    """As the caller gave it."""

    grid: Any
    block: Any
    threads: Any
    shared_bytes: Any
    packed: tuple[Any, ...]


class Part(NamedTuple):
    """One backend launch. There are several where the grid is past the device's limit."""

    grid: Triple
    block: Triple
    shared_bytes: int
    base: Triple
    whole_grid: Triple
    threads: Triple

    def value(self, param: Param) -> int:
        if param.hidden == "last_block":
            return self.whole_grid[0] - 1
        return {"threads": self.threads, "grid": self.whole_grid, "base": self.base}[param.hidden or ""][param.axis]


def plan(info: FunctionInfo, request: Request, attrs: Attrs, generated: bool) -> list[Part]:
    """The launches for a request: none for an empty grid. Our own `generated` kernels can always run in parts."""
    hidden = {(param.hidden, param.axis) for param in info.params}
    folds = ("last_block", 0) in hidden
    grid, block, threads, shared = _unpack(info, request, folds) if request.packed else _by_keyword(info, request)
    if 0 in grid:
        return []
    _check_block(info, block, shared, attrs)
    threads = threads or _triple(g * b for g, b in zip(grid, block, strict=True))
    for axis, (count, blocks, each) in enumerate(zip(threads, grid, block, strict=True)):
        numbered = generated or any((role, axis) in hidden for role in GEOMETRIC[:3])
        if numbered and (count > _INT32_MAX or blocks * each > _INT32_MAX + 1):
            raise LimitError(
                f"{info.name}: {blocks:,} blocks of {each} threads along {'xyz'[axis]} are more than an i32 id can "
                "number. Use a second axis, or let each thread loop."
            )
    sent = _fold(info, grid, attrs) if folds else grid
    for axis, (blocks, most) in enumerate(zip(sent, attrs.max_grid, strict=True)):
        if blocks > most and (folds or not (generated or ("base", axis) in hidden)):
            raise LimitError(
                f"{info.name}: the grid {grid} is past the limit of {attrs.name}, {attrs.max_grid}. "
                "Use larger blocks or another axis."
            )
    starts = [range(0, blocks, most) for blocks, most in zip(sent, attrs.max_grid, strict=True)]
    if math.prod(map(len, starts)) > MAX_PARTS:
        raise LimitError(f"{info.name}: the grid {grid} would take over {MAX_PARTS:,} launches. Use a smaller one.")
    return [
        Part(_triple(map(min, map(operator.sub, sent, base), attrs.max_grid)), block, shared, base, grid, threads)
        for base in map(_triple, itertools.product(*starts))
    ]


def _by_keyword(info: FunctionInfo, request: Request) -> tuple[Triple, Triple, Triple | None, int]:
    shared = _count(info, "shared_bytes", request.shared_bytes)
    given = None if request.block is None else _extents(info, "block", request.block)
    if given and info.block and given != info.block:
        raise _fixed_block(info, given)
    if request.grid is not None and request.threads is not None:
        raise ArgumentTypeError(f"{info.name}: give grid= (blocks) or threads=, not both.")
    sized = request.grid is not None or request.threads is not None
    needs = () if info.result else info.launch_tags
    if not sized and any(tag.startswith("blockIdx") for tag in needs):
        raise ArgumentTypeError(
            f"{info.name}: say how much to run, with threads=n, or grid=blocks, or a value after the arguments "
            f"for each of {', '.join(info.launch_tags)}."
        )
    block = given or info.block
    if block is None and any(tag.startswith("threadIdx") for tag in needs):
        raise ArgumentTypeError(f"{info.name}: its code does not fix the threads in a block, so give block= too.")
    block = block or (1, 1, 1)
    if request.threads is None:
        return _extents(info, "grid", 1 if request.grid is None else request.grid), block, None, shared
    threads = _extents(info, "threads", request.threads)
    return (
        _triple(-(-count // max(each, 1)) for count, each in zip(threads, block, strict=True)),
        block,
        threads,
        shared,
    )


def _unpack(info: FunctionInfo, request: Request, folds: bool) -> tuple[Triple, Triple, None, int]:
    if any(value is not None for value in request[:3]):
        raise ArgumentTypeError(f"{info.name}: give the launch size by keywords or by trailing values, not both.")
    values = {tag: _count(info, tag, value) for tag, value in zip(info.launch_tags, request.packed, strict=True)}
    grid = _triple(values.get(f"blockIdx.{axis}", 1) for axis in "xyz")
    block = _triple(values.get(f"threadIdx.{axis}", n) for axis, n in zip("xyz", info.block or (1, 1, 1), strict=True))
    if info.block and block != info.block and not folds:  # TVM passes these to its shaders, to no effect.
        raise _fixed_block(info, block)
    shared = max(values.get(tag, 0) for tag in SHARED_TAGS) or _count(info, "shared_bytes", request.shared_bytes)
    return grid, info.block or block, None, shared


def _fold(info: FunctionInfo, grid: Triple, attrs: Attrs) -> Triple:
    """TVM's shaders take z * (blocks along x) + x as their index, and skip those past the last block."""
    x, y, z = grid
    if z != 1:
        raise ArgumentError(f"{info.name}: TVM's shaders keep the grid's z for themselves, so it must be 1, not {z}.")
    while x > attrs.max_grid[0]:
        x, z = -(-x // 2), z * 2
    if x * z > _INT32_MAX + 1:
        raise LimitError(f"{info.name}: {grid[0]:,} blocks are more than its i32 index can number. Use fewer.")
    return x, y, z


def _check_block(info: FunctionInfo, block: Triple, shared: int, attrs: Attrs) -> None:
    if 0 in block:
        raise ArgumentError(f"{info.name}: the block {block} has no threads. Each extent must be 1 or more.")
    if any(map(operator.gt, block, attrs.max_block)) or math.prod(block) > attrs.max_threads:
        raise LimitError(
            f"{info.name}: the block {block} is past the limits of {attrs.name}: {attrs.max_block}, "
            f"and {attrs.max_threads} threads in all. Use a smaller block."
        )
    if info.shared_bytes + shared > attrs.max_shared_bytes:
        raise LimitError(
            f"{info.name}: it needs {info.shared_bytes + shared:,} bytes of shared memory, and a block on "
            f"{attrs.name} has {attrs.max_shared_bytes:,}. Use smaller tiles."
        )


def _fixed_block(info: FunctionInfo, block: Triple) -> ArgumentError:
    return ArgumentError(f"{info.name}: its code fixes the block at {info.block}, so it cannot run with {block}.")


def _extents(info: FunctionInfo, what: str, value: Any) -> Triple:
    values = value if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim) else (value,)
    if not 1 <= len(values) <= 3:
        raise ArgumentError(f"{info.name}: {what} must have 1 to 3 extents, not {len(values)}.")
    return _triple((*(_count(info, what, each) for each in values), 1, 1))


def _count(info: FunctionInfo, what: str, value: Any) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{info.name}: {what} takes integers, not {value!r}. Divide with //.") from None
    if count < 0:
        raise ArgumentError(f"{info.name}: {what} cannot be negative, and is {count}.")
    if count.bit_length() > 64:
        raise LimitError(f"{info.name}: {what} is past any device's limit. Use a smaller one.")
    return count


def _triple(values: Any) -> Triple:
    x, y, z, *_ = values
    return x, y, z
