"""Turns a call's `grid=`, `block=`, `threads=` or trailing values into launches that fit the device."""

import itertools
import math
import operator
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..devices.api import Attrs, Launcher, Triple
from ..devices.hidden import GEOMETRIC, HIDDEN, MAX_COUNT, Call
from ..devices.info import SHARED_TAGS, FunctionInfo, index_type
from ..registry import ArgumentError, ArgumentTypeError, LimitError

MAX_PARTS = 2**16
_INT32_MAX = 2**31 - 1

# As the caller gave them: grid, block, threads, shared_bytes, and the tuple of trailing values.
Request = tuple[Any, Any, Any, Any, tuple[Any, ...]]
# Grid, block, threads and shared bytes.
Size = tuple[Triple, Triple, Triple, int]
# One backend launch: its launcher, grid, block and shared bytes, the value of each geometric parameter, and a tuple of
# the values that its code takes after all the function's own.
Part = tuple[Any, ...]
# By axis, the file and line at which a kernel seems to count on its last block being whole.
Places = Mapping[int, tuple[str, int]]


class Planner:
    """Plans the launches of one function on one device. Our own `generated` kernels can always run in parts."""

    def __init__(self, info: FunctionInfo, attrs: Attrs, generated: bool, whole_blocks: Places | None = None) -> None:
        self._info, self._attrs, self._whole_blocks = info, attrs, dict(whole_blocks or {})
        hidden = [(param.hidden, param.axis) for param in info.params if param.hidden in GEOMETRIC]
        self._hidden = [(HIDDEN[role].value, axis) for role, axis in hidden if role]
        self._folds = any(role == "last_block" for role, _ in hidden)
        self._splits = [not self._folds and (generated or ("base", axis) in hidden) for axis in range(3)]
        self._numbered = generated or any(role != "last_block" for role, _ in hidden)
        self._generated, self._most = generated, MAX_COUNT if index_type(info) == "int64" else _INT32_MAX
        tags = () if info.result else info.launch_tags
        self._needs_grid = any(tag.startswith("blockIdx") for tag in tags)
        self._needs_block = not info.block and any(tag.startswith("threadIdx") for tag in tags)

    def size(self, request: Request) -> Size | None:
        """None for an empty grid."""
        grid, block, threads, shared = self._unpack(*request) if request[4] else self._by_keyword(*request[:4])
        if 0 in grid:
            return None
        self._check_block(block, shared)
        extent = (grid[0] * block[0], grid[1] * block[1], grid[2] * block[2])
        threads = threads or extent
        if self._whole_blocks:
            self._warn_of_short_blocks(threads, block)
        if self._numbered and (max(threads) > self._most or max(extent) > self._most + 1):
            remedy = "" if self._most > _INT32_MAX or not self._generated else ", define it with index=al.i64,"
            raise LimitError(
                f"{self._info.name}: the grid {grid}, in blocks of {block}, has more threads along one axis than "
                f"its ids can number, {self._most:,}. Use a second axis{remedy} or let each thread loop."
            )
        return grid, block, threads, shared

    def parts(self, launcher: Launcher, size: Size, own: int) -> list[Part]:
        """Several for a grid past the device's limit. Geometric parameters past the first `own` have been added."""
        (grid, block, threads, shared), most, parts = size, self._attrs.max_grid, []
        fits = grid[0] <= most[0] and grid[1] <= most[1] and grid[2] <= most[2]
        for part, base in [(grid, (0, 0, 0))] if fits and not self._folds else self._divide(grid):
            call = Call(threads, grid, base)
            values = [value(call, 0, axis) for value, axis in self._hidden]
            parts.append((launcher, part, block, shared, *values[:own], tuple(values[own:])))
        return parts

    def _warn_of_short_blocks(self, threads: Triple, block: Triple) -> None:
        for axis, (file, line) in list(self._whole_blocks.items()):
            if threads[axis] % block[axis]:
                problem = (
                    f"kernel {self._info.name!r} may skip items: it counts in whole blocks of {block[axis]}, and "
                    f"threads={threads[axis]} along axis {axis} runs only part of the last. Launch it with grid=."
                )
                warnings.warn_explicit(problem, RuntimeWarning, file, line)
                self._whole_blocks.pop(axis, None)  # Once is enough.

    def _by_keyword(self, grid: Any, block: Any, threads: Any, shared: Any) -> tuple[Triple, Triple, Any, int]:
        info = self._info
        if grid is not None and threads is not None:
            raise ArgumentTypeError(f"{info.name}: give grid= (blocks) or threads=, not both.")
        if grid is None and threads is None and self._needs_grid:
            raise ArgumentTypeError(
                f"{info.name}: say how much to run, with threads=n, or grid=blocks, or a value after the arguments "
                f"for each of {', '.join(info.launch_tags)}."
            )
        if block is None and self._needs_block:
            raise ArgumentTypeError(f"{info.name}: its code does not fix the threads in a block, so give block= too.")
        block = (info.block or (1, 1, 1)) if block is None else self._as_fixed(self._extents("block", block))
        shared = self._count("shared_bytes", shared)
        if threads is None:
            return self._extents("grid", 1 if grid is None else grid), block, None, shared
        x, y, z = threads = self._extents("threads", threads)
        return (-(-x // (block[0] or 1)), -(-y // (block[1] or 1)), -(-z // (block[2] or 1))), block, threads, shared

    def _unpack(self, grid: Any, block: Any, threads: Any, shared: Any, packed: Any) -> tuple[Triple, Triple, Any, int]:
        info = self._info
        if grid is not None or block is not None or threads is not None:
            raise ArgumentTypeError(f"{info.name}: give the launch size by keywords or by trailing values, not both.")
        given = {tag: self._count(tag, value) for tag, value in zip(info.launch_tags, packed, strict=True)}.get
        x, y, z = info.block or (1, 1, 1)
        block = (given("threadIdx.x", x), given("threadIdx.y", y), given("threadIdx.z", z))
        # TVM passes thread counts to its shaders too, where they have no effect.
        block = (info.block or block) if self._folds else self._as_fixed(block)
        shared = given(SHARED_TAGS[0]) or given(SHARED_TAGS[1]) or self._count("shared_bytes", shared)
        return (given("blockIdx.x", 1), given("blockIdx.y", 1), given("blockIdx.z", 1)), block, None, shared

    def _divide(self, grid: Triple) -> list[tuple[Any, Any]]:
        """The grid and first block of each part."""
        name, most = self._info.name, self._attrs.max_grid
        sent = self._fold(grid) if self._folds else grid
        if any(blocks > limit and not splits for blocks, limit, splits in zip(sent, most, self._splits, strict=True)):
            raise LimitError(
                f"{name}: the grid {grid} is past the limit of {self._attrs.name}, {most}. "
                "Use larger blocks or another axis."
            )
        starts = [range(0, blocks, limit) for blocks, limit in zip(sent, most, strict=True)]
        if math.prod(map(len, starts)) > MAX_PARTS:
            raise LimitError(f"{name}: the grid {grid} would take over {MAX_PARTS:,} launches. Use a smaller one.")
        return [(tuple(map(min, map(operator.sub, sent, base), most)), base) for base in itertools.product(*starts)]

    def _fold(self, grid: Triple) -> Triple:
        """TVM's shaders take z * (blocks along x) + x as their index, and skip those past the last block."""
        name, (x, y, z) = self._info.name, grid
        if z != 1:
            raise ArgumentError(f"{name}: TVM's shaders keep the grid's z for themselves, so it must be 1, not {z}.")
        while x > self._attrs.max_grid[0]:
            x, z = -(-x // 2), z * 2
        if x * z > _INT32_MAX + 1:
            raise LimitError(f"{name}: {grid[0]:,} blocks are more than its i32 index can number. Use fewer.")
        return x, y, z

    def _check_block(self, block: Triple, shared: int) -> None:
        info, attrs, (x, y, z) = self._info, self._attrs, block
        if 0 in block:
            raise ArgumentError(f"{info.name}: the block {block} has no threads. Each extent must be 1 or more.")
        if x > attrs.max_block[0] or y > attrs.max_block[1] or z > attrs.max_block[2] or x * y * z > attrs.max_threads:
            raise LimitError(
                f"{info.name}: the block {block} is past the limits of {attrs.name}: {attrs.max_block}, "
                f"and {attrs.max_threads} threads in all. Use a smaller block."
            )
        if info.shared_bytes + shared > attrs.max_shared_bytes:
            raise LimitError(
                f"{info.name}: it needs {info.shared_bytes + shared:,} bytes of shared memory, and a block on "
                f"{attrs.name} has {attrs.max_shared_bytes:,}. Use smaller tiles."
            )

    def _as_fixed(self, block: Triple) -> Triple:
        name, fixed = self._info.name, self._info.block
        if fixed and block != fixed:
            raise ArgumentError(f"{name}: its code fixes the block at {fixed}, so it cannot run with {block}.")
        return block

    def _extents(self, what: str, value: Any) -> Triple:
        if not isinstance(value, tuple | list) and not (isinstance(value, np.ndarray) and value.ndim):
            return self._count(what, value), 1, 1
        if not 1 <= len(value) <= 3:
            raise ArgumentError(f"{self._info.name}: {what} must have 1 to 3 extents, not {len(value)}.")
        x, y, z, *_ = *[self._count(what, each) for each in value], 1, 1
        return x, y, z

    def _count(self, what: str, value: Any) -> int:
        name = self._info.name
        try:
            count = operator.index(value)
        except TypeError:
            raise ArgumentTypeError(f"{name}: {what} takes integers, not {value!r}. Divide with //.") from None
        if count.bit_length() > 62:
            raise LimitError(f"{name}: {what} is past any device's limit. Use a smaller one.")
        if count < 0:
            raise ArgumentError(f"{name}: {what} cannot be negative, and is {count}.")
        return count
