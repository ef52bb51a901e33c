"""The facts of a failure as the user knows them: the thread, and the index and shape of a bad access.

Code that fails only notes a number for the site, and the indices that cannot be worked out again. The error word is
spelt from those in one place, as the thread or the run of blocks ends. `devices/records.py` has its form.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...devices.dtypes import DTYPES
from ...devices.info import index_type
from ...devices.records import Form
from .. import ir
from ..ir import evaluate
from ..ir.build import cast, op, select
from .nodes import Bounds

Indices = tuple[ir.Expr, ...]
Change = Callable[[ir.Expr], ir.Expr]


def thread_of(kernel: ir.Kernel) -> Indices:
    """The user's global id on each axis, from the hardware's ids and parameters alone."""
    if kernel.thread:
        return kernel.thread
    pairs = zip(kernel.info.params, kernel.params, strict=True)
    bases = {param.axis: var for param, var in pairs if param.hidden == "base" and isinstance(var, ir.Var)}
    ids, index = [], index_type(kernel.info)
    for axis, size in enumerate(kernel.info.block or (1, 1, 1)):
        block = cast(ir.Id("block", axis), index)
        block = op("add", block, bases[axis]) if axis in bases else block
        ids.append(op("add", op("mul", block, size), cast(ir.Id("local", axis), index)) if size > 1 else block)
    return tuple(ids)


def shown_thread(kernel: ir.Kernel) -> Indices:
    """On the axes that the kernel has any use for."""
    return thread_of(kernel)[: sum(tag.startswith("blockIdx") for tag in kernel.info.launch_tags)]


def facts_of(
    kernel: ir.Kernel, bounds: Bounds | None = None, indices: Indices = (), place: Change = lambda value: value
) -> list[ir.Expr]:
    """An error word from its `FORM` on. `place` may put something else for each id, extent and index."""
    thread, (shape, items, item_axes) = shown_thread(kernel), bounds or Bounds((), 0, 0)
    numbers = [*thread, *(each for pair in zip(shape, indices, strict=True) for each in pair)]
    wide = sum((each.type == "int64") << k for k, each in enumerate(numbers))
    form = ir.Const("uint32", Form(len(thread), len(shape), items, item_axes, wide).packed())
    return [form, *(word for each in numbers for word in words_of(place(each)))]


def words_of(value: ir.Expr) -> list[ir.Expr]:
    dtype = DTYPES[value.type]
    if dtype.bits == 64:
        bits = ir.Bitcast("int64", value) if dtype.is_float else value
        high = ir.Const("int64", int(bits.value) >> 32) if isinstance(bits, ir.Const) else op("shr", bits, 32)
        return [_cast(bits, "uint32"), _cast(high, "uint32")]
    if dtype.is_float:
        return [ir.Bitcast("uint32", cast(value, "float32"))]
    return [_cast(value, "uint32")]


def chosen(key: ir.Expr, choices: Sequence[tuple[int, ir.Expr]]) -> ir.Expr:
    """The last choice whose number is at most `key`, by halves. The numbers rise."""
    if all(value == choices[0][1] for _, value in choices):
        return choices[0][1]
    half = len(choices) // 2
    return select(op("lt", key, choices[half][0]), chosen(key, choices[:half]), chosen(key, choices[half:]))


def _cast(value: ir.Expr, dtype: str) -> ir.Expr:
    return evaluate.constant(value.value, dtype) if isinstance(value, ir.Const) else cast(value, dtype)


class AsWritten:
    """Tells the user's own indices, and their bounds, of each load, store and atomic of a kernel."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._moved: Mapping[Any, tuple[Indices, Bounds]] = kernel.accesses
        self._item_axes = {each.name: len(p.item) for each, p in zip(kernel.params, kernel.info.params, strict=True)}

    def is_moved(self, indices: Indices) -> bool:
        """Whether a pass has put these in place of the user's."""
        return isinstance(indices[-1], ir.Var) and indices[-1] in self._moved

    def of(self, array: ir.Array, indices: Indices, items: int) -> tuple[Indices, Bounds]:
        if self.is_moved(indices):
            return self._moved[indices[-1]]
        return tuple(map(_unclamped, indices)), Bounds(array.shape, items, self._item_axes.get(array.name, 0))


def _unclamped(index: ir.Expr) -> ir.Expr:
    """The front end makes an int32 of a wider index by clamping it."""
    match index:
        case ir.Cast(value=ir.Op(op="min", args=(ir.Op(op="max", args=(wide, ir.Const(value=-1))), most))):
            return wide if most == ir.Const("int64", 2**31 - 1) else index
    return index


class Faults:
    """Numbers a kernel's failures. Those that differ in more than their site are of different *cases*."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._kernel, self._site_bits = kernel, len(kernel.info.sites).bit_length()
        self._cases: dict[tuple[Bounds | None, Indices], int] = {}

    def number(self, site: int, bounds: Bounds | None = None, indices: Indices = ()) -> ir.Const:
        """It is never 0. `indices` must still have their values where the word is spelt."""
        case = self._cases.setdefault((bounds, indices), len(self._cases))
        return ir.Const("uint32", (case << self._site_bits) + site + 1)

    def __len__(self) -> int:
        return len(self._cases)

    def site(self, failed: ir.Expr) -> ir.Expr:
        """The device's number for the site of a failure."""
        assert self._kernel.site_base
        own = op("and", failed, 2**self._site_bits - 1) if len(self._cases) > 1 else failed
        return op("sub", op("add", cast(self._kernel.site_base, "uint32"), own), 1)

    def facts(self, failed: ir.Expr, place: Change = lambda value: value) -> list[ir.Expr]:
        """As `facts_of` gives them, for whichever case has failed."""
        rows = [(k << self._site_bits, facts_of(self._kernel, *case, place)) for case, k in self._cases.items()]
        count = max(len(row) for _, row in rows)
        return [chosen(failed, [(first, row[k]) for first, row in rows if k < len(row)]) for k in range(count)]
