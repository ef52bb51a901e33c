"""Which thread holds which item of a tile, and in which of its slots.

An index along an axis is written in digits. Each is either some bits of the thread's place in its block, or counts the
thread's own slots. Threads that differ only in bits that no digit has hold the same items.
"""

import functools
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .. import ir
from ..ir.build import int32, op
from ..ir.tiles import Fold, Map, OnTiles, Product, Tile, View
from .writer import plus, times


class Digit(NamedTuple):
    size: int  # A power of two, but for the last of an axis.
    stride: int = 0  # The distance between threads that differ by one in it. 0: it counts slots.


class Axis(tuple[Digit, ...]):
    """The least significant digit is first. With none, every thread has the only item."""

    @classmethod
    def of(cls, extent: int, *digits: Digit) -> "Axis":
        """Those digits, and then as many slots as it takes."""
        more = Digit(-(-extent // math.prod(digit.size for digit in digits)))
        return cls(digit for digit in (*digits, more) if digit.size > 1)

    @property
    def extent(self) -> int:
        """It may be more than the tile's. What is held past that never reaches a result."""
        return math.prod(digit.size for digit in self)

    @property
    def run(self) -> int:
        """How many neighbours a thread holds."""
        return math.prod(digit.size for digit in itertools.takewhile(lambda digit: not digit.stride, self))

    @functools.cached_property
    def offsets(self) -> list[int]:
        """Of a thread's slots, from its first."""
        found = [0]
        for digit, weight in self._weighted():
            found = found if digit.stride else [each + k * weight for k in range(digit.size) for each in found]
        return found

    def first(self, me: ir.Expr) -> ir.Expr:
        parts = (times(bits(me, digit), weight) for digit, weight in self._weighted() if digit.stride)
        return functools.reduce(plus, parts, int32(0))

    def may_pass(self, offset: int, extent: int) -> bool:
        """Whether that slot of any thread is past an extent."""
        return self.extent - 1 - self.offsets[-1] + offset >= extent

    def _weighted(self) -> Iterator[tuple[Digit, int]]:
        return zip(self, itertools.accumulate((digit.size for digit in self), int.__mul__, initial=1), strict=False)


def bits(me: ir.Expr, digit: Digit) -> ir.Expr:
    return op("and", op("shr", me, digit.stride.bit_length() - 1) if digit.stride > 1 else me, digit.size - 1)


class Layout(NamedTuple):
    rows: Axis
    columns: Axis

    @property
    def T(self) -> "Layout":  # noqa: N802
        return Layout(self.columns, self.rows)

    @property
    def slots(self) -> list[tuple[int, int]]:
        return list(itertools.product(self.rows.offsets, self.columns.offsets))

    def over(self, shape: tuple[int, int]) -> "Layout":
        """For a tile of that shape that is broadcast to this one."""
        return Layout(*(axis if extent > 1 else Axis() for axis, extent in zip(self, shape, strict=True)))

    def serves(self, other: "Layout", shape: tuple[int, int]) -> bool:
        return all(own in pair for own, *pair in zip(self, other, other.over(shape), strict=True))


def power_above(count: int) -> int:
    return 1 << (count - 1).bit_length()


def blocked(shape: tuple[int, int], threads: int) -> Layout:
    """Threads in a row hold neighbours, and four each where there are enough: the quickest to load and store."""
    rows, columns = shape
    run = 4 if columns % 4 == 0 and rows * columns >= 4 * threads else 1
    across = min(threads, power_above(columns // run))
    down = min(threads // across, power_above(rows))
    return Layout(Axis.of(rows, Digit(down, across)), Axis.of(columns, Digit(run), Digit(across, 1)))


class Layouts(dict[Tile, Layout]):
    """Each tile takes the layout of those that it meets, so that few items have to pass between threads."""

    def __init__(self, stmts: Sequence[OnTiles], wishes: Sequence[Mapping[View, Layout]], threads: int) -> None:
        self._meetings = defaultdict[Tile, list[OnTiles]](list)
        for stmt in stmts:
            for tile in filter(None, (stmt.tile, *(view.tile for view in stmt.views))):
                self._meetings[tile] += [stmt] if isinstance(stmt, Map | Fold | Product) else []
        for some in wishes:
            self._spread(some.items())
        for tile in sorted(self._meetings, key=lambda tile: -math.prod(tile.shape)):
            self._spread([(View(tile), blocked(tile.shape, threads))])

    def of(self, view: View) -> Layout:
        return self[view.tile].T if view.transposed else self[view.tile]

    def _spread(self, wishes: Iterable[tuple[View, Layout]]) -> None:
        """Each tile keeps the first that it is given."""
        todo = deque(wishes)
        while todo:
            view, layout = todo.popleft()
            if view.tile not in self:
                self[view.tile] = layout.T if view.transposed else layout
                todo += (wish for stmt in self._meetings[view.tile] for wish in self._meet(stmt))

    def _meet(self, stmt: OnTiles) -> Iterator[tuple[View, Layout]]:
        views = stmt.views[2:] if isinstance(stmt, Product) else stmt.views
        for view in views:
            if view.tile in self and (isinstance(stmt, Fold) or view.shape == stmt.tile.shape):
                whole = self.of(view)
                yield View(stmt.tile), whole.over(stmt.tile.shape) if isinstance(stmt, Fold) else whole
        if stmt.tile in self and not isinstance(stmt, Fold):
            yield from ((view, self[stmt.tile].over(view.shape)) for view in views)
