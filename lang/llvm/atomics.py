"""Writes atomics: lane by lane, or once for a gang whose lanes all change one item."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import int32
from ..passes.arithmetic import identity
from ..simd import privatise
from .code import Value, kind_of, zeros
from .lower import ItemOp, Lowering, private_copy
from .place import Place
from .values import Values

_READ_MODIFY_WRITE = {"add": "add", "and": "and", "or": "or", "xor": "xor", "exchange": "xchg"}


class AtomicWriter(Place):
    def write(self, unroll: bool) -> list[Value]:
        v, access = self.v, self.access
        if v.lanes == 1:
            return self._if_valid(lambda: self.one_lane(v.scalar(access.index), *map(v.scalar, access.values)))
        values, lanes = [v.vector(value) for value in access.values], self._passing()
        counts = access.op == "add" and not DTYPES[self._dtype].is_float
        if v.divergence.is_uniform(access.index) and (
            counts or (access.op in ("add", "min", "max") and not access.targets)
        ):
            return self._together(lanes, values[0])
        plain = access.array.space != "global" and not access.targets
        values = [v.scalar(e) if v.divergence.is_uniform(e) else x for e, x in zip(access.values, values, strict=True)]
        return self._by_lanes(lanes, [v.vector(access.index), *values], self.one_lane, unroll and plain)

    def _together(self, lanes: Value, values: Value) -> list[Value]:
        """Each lane is given what it would have found, had they gone in order."""
        v, access, mask = self.v, self.access, self.v.mask(lanes)
        values = v.select(mask, values, v.like(values, identity(access.op, self._type)))
        old = v.slot(self._kind, 0, 0)
        with v.when(v.is_any(lanes)):
            v.set(old, self.one_lane(v.scalar(access.index), v.fold(access.op, self._type, values))[0])
        if not access.targets:
            return []
        sums, nothing = values, zeros(self._kind, v.lanes)
        for shift in (2**k for k in range(v.lanes.bit_length() - 1)):
            sums = v.binary("add", sums, v.shuffle(range(v.lanes - shift, 2 * v.lanes - shift), nothing, sums))
        return [v.select(mask, v.binary("add", v.splat(v.get(old), v.lanes), v.binary("sub", sums, values)), nothing)]

    def one_lane(self, index: Value, *values: Value) -> list[Value]:
        v, op, pointer = self.v, self.access.op, self._at(index)

        def changed(old: Value) -> Value:
            if op == "cas":
                return v.select(v.compare("eq", old, values[0]), values[1], old)
            return values[0] if op == "exchange" else v.op(op, self._type, old, values[0])

        if self.access.array.space != "global":  # One host thread runs the whole block.
            v.store(pointer, changed(old := v.load(pointer, self._kind)))
            return [old]
        size = DTYPES[self._dtype].itemsize
        word = f"i{8 * size}"
        if op in _READ_MODIFY_WRITE and self._kind == word:
            return [v.define(word, 0, f"atomicrmw {_READ_MODIFY_WRITE[op]} {pointer}, {values[0]} monotonic")]
        v.start(again := v.label("retry"))
        seen = v.define(word, 0, f"load atomic {word}, {pointer} monotonic, align {size}")
        old = v.convert("bitcast", seen, self._kind)
        wanted = v.convert("bitcast", changed(old), word)
        with v.when(v.compare("ne", wanted, seen)):
            outcome = v.define(f"{{{word}, i1}}", 0, f"cmpxchg {pointer}, {seen}, {wanted} monotonic monotonic")
            v.jump_unless(v.define("i1", 0, f"extractvalue {outcome}, 1"), again, likely=True)
        return [old]


@contextmanager
def privatising(v: Values, kernel: ir.Kernel, lowering: Lowering, blocks: Value) -> Iterator[None]:
    """Around a run of that many blocks: clear each private copy, and then add it in."""
    v.given["run.blocks"] = blocks
    for private in lowering.privatised.values():
        worthwhile = v.scalar(privatise.is_worthwhile(kernel, private, ir.Var("int32", "run.blocks")))
        v.given[private.in_use.name] = worthwhile
        with v.when(worthwhile):
            v.fill(v.given[private_copy(private.array).name], 0, v.scalar(private.nbytes))
    yield
    for private in lowering.privatised.values():
        array, word = private.array, f"i{DTYPES[private.array.dtype].bits}"
        adder = AtomicWriter(v, ItemOp("add", array, int32(0), None, None, (), ()), lambda: None)
        with v.when(v.scalar(private.in_use)), v.counting(0, v.scalar(private.items)) as item:
            bits = v.load(v.at(v.given[private_copy(array).name], word, item), word)
            with v.when(v.is_any(bits)):
                adder.one_lane(item, v.convert("bitcast", bits, kind_of(array.dtype)))
