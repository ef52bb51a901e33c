"""Tiles: matrices that a whole block holds, and the statements on them. `lang.tiles` lowers them for each generator.

A statement here is reached as a `Barrier` is, and its operands are the same in all threads. Its access to an array is
in order with all of the block's others.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .declare import READS, WAITS, WRITES, Expression, Statement, node
from .nodes import Array, Var

MAX_ITEMS = 2**20  # Of one tile. Each device has its own, lower limit.
SUMS = {"float32": "float32", "float16": "float32", "bfloat16": "float32", "int8": "int32"}  # By a factor's type.
FOLDED = ("int32", "uint32", "int64", "float32", "float64")


class Tile(NamedTuple):
    """Its items may have any type that an array's may, and are read as those are. It is set before it is read."""

    name: str
    dtype: str
    shape: tuple[int, int]


class Scratch(Array):
    """A shared array that need not start as zeros, as no result depends on an item that has not been written.

    On a GPU, an access of four items to one starts at a multiple of four in its row.
    """


class View(NamedTuple):
    tile: Tile
    transposed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.tile.shape
        return (columns, rows) if self.transposed else (rows, columns)

    @property
    def T(self) -> "View":  # noqa: N802
        return View(self.tile, not self.transposed)


@dataclass(frozen=True, eq=False, repr=False)
class OnTiles(Statement, effects=(WAITS,)):
    """It reads `views`, and then sets the whole of `tile`."""

    tile: Any  # None in one that sets no tile.
    views: tuple[View, ...]


@node
class LoadTile(OnTiles, operands="*indices fill", effects=(WAITS, READS)):
    """From the last two axes of a global or shared array, or as one row from its only axis.

    `indices` are those of the first item. One that is out of range on any axis is `fill`.
    """

    array: Array
    indices: tuple[Expression, ...]
    fill: Expression


@node
class StoreTile(OnTiles, operands="*indices", effects=(WAITS, WRITES)):
    """Of its one view, to where a `LoadTile` would find it. Items that are out of range are left out."""

    array: Array
    indices: tuple[Expression, ...]


@node
class Map(OnTiles, operands="value", targets="*items", bodies="body", effects=(WAITS,)):
    """For each place in the tile, `items` get what the views have there, `body` runs, and then `value` is put there.

    A view's axis of one item is repeated. The body touches no memory. A float32 is rounded for a tile of 16-bit floats.
    """

    items: tuple[Var, ...]
    body: tuple[Statement, ...]
    value: Expression


@node
class Arange(OnTiles):
    """One row of int32: 0, 1, 2 and so on."""


@node
class Product(OnTiles):
    """The matrix product of the first two views, plus the third if there is one. Terms are added in any order."""


@node
class Fold(OnTiles):
    """The "add", "min" or "max" of its one view along each axis on which the tile has one item, in any order."""

    op: str


@node
class Only(OnTiles, targets="target", effects=(WAITS,)):
    """Give each thread the item of a view that has just one."""

    target: Var
