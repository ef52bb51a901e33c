"""What the ways to lower tiles have in common."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ...registry import CompileError, LimitError
from .. import ir
from ..ir import evaluate
from ..ir.build import Names, Rewriter, cast, every, int32, op
from ..ir.tiles import LoadTile, OnTiles, Scratch, StoreTile
from ..ir.walk import byte_count
from ..passes.context import where
from .simplify import Uses

Index = ir.Expr | int
_Part = TypeVar("_Part")
TRUE = ir.Const("bool", True)


class TooLarge(LimitError, CompileError):
    """A module can still be saved, for the devices that it does fit."""


def plus(a: Index, b: Index) -> ir.Expr:
    if isinstance(a, int):
        return int32(a + b) if isinstance(b, int) else plus(b, a)
    if isinstance(b, ir.Const):
        b = int(b.value)
    if isinstance(a, ir.Const) and isinstance(b, int):
        return evaluate.constant(a.value + b, a.type)
    return a if b == 0 else op("add", a, b if isinstance(b, int) else cast(b, a.type))


def times(a: ir.Expr, b: int) -> ir.Expr:
    return a if b == 1 else int32(int(a.value) * b) if isinstance(a, ir.Const) else op("mul", a, b)


def padded(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def multiply_add(total: ir.Var, a: ir.Expr, b: ir.Expr) -> ir.Stmt:
    return ir.Assign(total, op("fma", a, b, total) if total.type == "float32" else op("add", total, op("mul", a, b)))


def fitting(shape: Sequence[int], fits: Callable[..., bool]) -> str:
    """A size that fits, by halving the longest axis."""
    sizes = list(shape)
    while not fits(*sizes) and max(sizes) > 1:
        longest = sizes.index(max(sizes))
        sizes[longest] = 1 << (sizes[longest] - 1).bit_length() - 1
    return " x ".join(map(str, sizes))


class Window(NamedTuple):
    """Where a tile lies in an array."""

    array: ir.Array
    corner: tuple[ir.Expr, ...]

    @classmethod
    def of(cls, stmt: LoadTile | StoreTile) -> "Window":
        return cls(stmt.array, stmt.indices)

    def at(self, row: Index, column: Index) -> tuple[ir.Expr, ...]:
        """The indices of an item. One that wraps is negative, and so still out of range."""
        return tuple(map(plus, self.corner, self._last(row, column, 0)))

    def holds(self, rows: int, columns: int) -> ir.Expr:
        """Whether all of a tile is in range."""
        spans = zip(self.corner, self.array.shape, self._last(rows, columns, 1), strict=True)
        tests = [_between(at, plus(extent, 1 - span)) for at, extent, span in spans]
        return every(tests) if any(test != TRUE for test in tests) else TRUE

    def has(self, indices: Sequence[ir.Expr], axes: slice = slice(None)) -> list[ir.Expr]:
        """The tests that an item is in range on those axes."""
        pairs = list(zip(indices, self.array.shape, strict=True))[axes]
        return [test for index, extent in pairs if (test := _between(index, extent)) != TRUE]

    def _last(self, row: _Part, column: _Part, others: _Part) -> tuple[_Part, ...]:
        return (*[others] * len(self.corner), row, column)[-len(self.corner) :]


def _between(index: ir.Expr, end: ir.Expr) -> ir.Expr:
    if not isinstance(index, ir.Const):
        return op("and", op("ge", index, 0), op("lt", index, end))
    if isinstance(end, ir.Const) or index.value < 0:
        return ir.Const("bool", 0 <= index.value < getattr(end, "value", 0))
    return op("lt", index, end)


class Writer(Rewriter):
    """A subclass has a method for each kind of statement on tiles, by its name in lower case."""

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(Names(kernel).numbered)
        self.kernel, self.uses, self.arrays = kernel, Uses(kernel.body), list(kernel.arrays)
        self.block = kernel.info.block or (1, 1, 1)
        self.threads = math.prod(self.block)
        self.me = self.variable("int32", "me")  # The thread's place in its block.
        self.opening: list[ir.Stmt] = []  # What comes first in the kernel, after that.
        self.scratch_bytes = 0

    @property
    def shared_bytes(self) -> int:
        return self.kernel.info.shared_bytes + self.scratch_bytes

    def lowered(self) -> ir.Kernel:
        body = self.rewrite(self.kernel.body)
        ids = (times(ir.Id("local", k), math.prod(self.block[:k])) for k, size in enumerate(self.block) if size > 1)
        body = ir.Assign(self.me, functools.reduce(plus, [*ids] or [int32(0)])), *self.opening, *body
        variables = *self.kernel.variables, *self.variables
        info = replace(self.kernel.info, block=self.block, shared_bytes=self.shared_bytes)
        return replace(self.kernel, info=info, variables=variables, arrays=tuple(self.arrays), body=body, tiles=())

    def statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, OnTiles):
            getattr(self, f"_{type(stmt).__name__.lower()}")(stmt)
        else:
            super().statement(stmt)

    def scratch(self, name: str, dtype: str, *shape: int) -> ir.Array:
        self.arrays.append(Scratch(name, dtype, "shared", tuple(map(int32, shape))))
        self.scratch_bytes += byte_count(self.arrays[-1])
        return self.arrays[-1]

    def load(self, array: ir.Array, *indices: ir.Expr, count: int = 1) -> tuple[ir.Var, ...]:
        targets = tuple(self.variable(ir.value_type(array.dtype), "item") for _ in range(count))
        self.emit(ir.Load(targets, array, indices, None))
        return targets

    def barrier(self) -> None:
        if not self.body or not isinstance(self.body[-1], ir.Barrier):
            self.emit(ir.Barrier())

    @contextlib.contextmanager
    def counting(self, stop: int, step: int = 1, start: int = 0, hint: str = "i") -> Iterator[ir.Expr]:
        """A loop of one turn or more."""
        if start + step >= stop:
            yield int32(start)
            return
        with self.nested() as body:
            yield (counter := self.variable("int32", hint))
        self.emit(ir.For(counter, int32(start), int32(stop), int32(step), tuple(body), None))

    @contextlib.contextmanager
    def when(self, *tests: ir.Expr) -> Iterator[None]:
        with self.nested() as body:
            yield
        self.emit(*[ir.If(every(tests), tuple(body))] if tests else body)

    def either(self, test: ir.Expr, usual: Callable[[], object], other: Callable[[], object]) -> None:
        if isinstance(test, ir.Const):
            (usual if test.value else other)()
            return
        with self.nested() as then:
            usual()
        with self.nested() as otherwise:
            other()
        self.emit(ir.If(test, tuple(then), tuple(otherwise)))

    def too_large(self, problem: str) -> TooLarge:
        file, line = where(self.location)
        return TooLarge(f"kernel {self.kernel.info.name!r} ({file}, line {line}): {problem}")
