"""Writes loads and stores: as whole vectors where lanes are near one another, and else by gathers or lane by lane.

There is no sandbox and no margin. No path touches a byte outside its array, even for a lane that is idle.
"""

import functools
from collections.abc import Callable, Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.steps import NEAR
from .code import Value, number, numbers, poison, zeros
from .place import Place

_LINE = 64  # Bytes.
_ANY_ALIGNMENT = number("i32", 1)


class AccessWriter(Place):
    """Writes one load or store. Without `unroll`, lanes that are taken one by one go through a loop."""

    def write(self, unroll: bool) -> list[Value]:
        """The results: scalars if one access serves the gang, and else vectors."""
        v, access = self.v, self.access
        self._unroll, self._items = unroll, len(access.targets or access.values)
        uniform = v.lanes == 1 or all(map(v.divergence.is_uniform, ir.operands(access)))
        of = v.scalar if uniform else v.vector
        values = [v.cast(of(value), self._type, self._dtype) for value in access.values]
        if uniform:
            results = self._if_valid(lambda: self._one_lane(v.scalar(access.index), *values))
        else:
            results = self._in_lanes(values)
        return [v.cast(result, self._dtype, self._type) for result in results]

    def _one_lane(self, index: Value, *values: Value) -> list[Value]:
        for k, value in enumerate(values):
            self.v.store(self._at(index, k), value)
        return [self.v.load(self._at(index, k), self._kind) for k in range(len(self.access.targets))]

    def _in_lanes(self, values: list[Value]) -> list[Value]:
        v, lanes = self.v, self._passing()
        spacing = v.divergence.stride_of(self.access.index)
        stride = spacing.stride if spacing and self._items <= abs(spacing.stride) <= NEAR else 0
        if stride > 0 and self.access.ahead:
            self._prefetch(stride)
        # From beyond the cache, a masked load is half as fast as a plain one on AMD's Zen 5, unless it is prefetched.
        if stride == 1 and "avx512" in v.features and (values or not self.access.streams):
            return self._masked(lanes, values)
        if not (stride or (self._items > 1 and self._unroll)):
            return self._scattered(lanes, values)
        self._unroll, anyhow = False, functools.partial(self._scattered, lanes, values)
        if not stride:
            return self._giving([v.is_all(lanes)], lambda: self._rows(values), anyhow)
        if values:
            in_part = functools.partial(self._in_parts, lanes, values[0]) if stride == 1 else anyhow
            return self._giving([v.is_all(lanes)], lambda: self._whole(stride, values), in_part)
        # Idle lanes may read too, if that is within the array. One that has failed must get zeros.
        span = abs(stride) * (v.lanes - 1) + self._items
        least = v.binary("add", v.scalar(self.access.index), min(stride * (v.lanes - 1), 0))
        tests = [self._holds(least, span), v.compare("eq", lanes, v.get(v.on))]
        edge = functools.partial(self._masked, lanes, []) if stride == 1 and self._has_masks() else anyhow
        return self._giving(tests, lambda: self._whole(stride, values), edge)

    def _prefetch(self, stride: int) -> None:
        """What later gangs or turns will want, into the second cache, which can have more misses under way."""
        v, here = self.v, self._at(self.v.scalar(self.access.index))
        ahead = self.access.ahead
        for offset in range(ahead, ahead + stride * v.lanes * DTYPES[self._dtype].itemsize, _LINE):
            v.call("prefetch.p0", "void", 0, v.at(here, "i8", offset), *(number("i32", k) for k in (0, 2, 1)))

    def _has_masks(self) -> bool:
        return "avx512" in self.v.features or ("avx2" in self.v.features and DTYPES[self._dtype].bits >= 32)

    def _holds(self, first: Value, items: int) -> Value:
        """Whether so many items from `first` are in the array."""
        v, count = self.v, self._count()
        return v.compare("ult", first, v.intrinsic("usub.sat", count, v.like(count, items - 1)))

    # Lanes that are near one another.

    def _whole(self, stride: int, values: list[Value]) -> list[Value]:
        """The items of all lanes are in the array, and so is all that lies between them."""
        v, lanes, first = self.v, self.v.lanes, self.v.scalar(self.access.index)
        places = [[stride * lane + k for lane in range(lanes)] for k in range(self._items)]
        least, end = min(places[0]), max(places[-1]) + 1
        starts = [min(start, end - lanes) for start in range(least, end, lanes)]  # The last may overlap its neighbour.
        if not values:
            parts = [v.load(self._at(first, start), self._kind, lanes) for start in starts]
            found = {start + j: k * lanes + j for k, start in enumerate(starts) for j in range(lanes)}
            return parts if stride == 1 else [v.shuffle([found[at] for at in each], *parts) for each in places]
        sources = {at: k * lanes + lane for k, each in enumerate(places) for lane, at in enumerate(each)}
        if len(sources) < end - least and "avx512" not in v.features:
            for at, source in sources.items():
                v.store(self._at(first, at), v.extract(values[source // lanes], source % lanes))
            return []
        for start in range(least, end, lanes):
            picks = [sources.get(at) for at in range(start, start + lanes)]
            part = v.shuffle([pick or 0 for pick in picks], *values) if stride != 1 else values[0]
            if None in picks:
                self._masked_store(
                    self._at(first, start), part, numbers("i1", [int(pick is not None) for pick in picks])
                )
            else:
                v.store(self._at(first, start), part)
        return []

    def _masked(self, lanes: Value, values: list[Value]) -> list[Value]:
        v, pointer, kind = self.v, self._at(self.v.scalar(self.access.index)), self._kind.replace("half", "i16")
        if values:
            self._masked_store(pointer, values[0], v.mask(lanes))
            return []
        nothing = zeros(kind, v.lanes)
        loaded = v.call(
            f"masked.load.{nothing.mangled}.p0", kind, v.lanes, pointer, _ANY_ALIGNMENT, v.mask(lanes), nothing
        )
        return [v.convert("bitcast", loaded, self._kind)]

    def _in_parts(self, lanes: Value, value: Value) -> list[Value]:
        """A store of neighbours, where masks are slow or absent: whole vectors where they can be, and then the rest."""
        v, first = self.v, self.v.scalar(self.access.index)
        size, left = min(v.vector_bits // max(DTYPES[self._dtype].bits, 32), v.lanes), v.slot(lanes.kind, 0, lanes)
        for start in range(0, v.lanes if self._has_masks() or size < v.lanes else 0, size):
            part, bits = v.shuffle(range(start, start + size), value), (2**size - 1) << start
            mine = v.binary("and", lanes, bits)

            def whole(start: int = start, part: Value = part, bits: int = bits) -> None:
                v.store(self._at(first, start), part)
                v.set(left, v.binary("xor", v.get(left), bits))

            def masked(start: int = start, part: Value = part, mine: Value = mine) -> None:
                with v.when(v.is_any(mine)):
                    self._masked_store(
                        self._at(first, start), part, v.shuffle(range(start, start + size), v.mask(mine))
                    )

            v.either([v.compare("eq", mine, bits)], whole, masked if self._has_masks() else object, likely=False)
        return [] if self._has_masks() else self._scattered(v.get(left), [value])

    def _masked_store(self, pointer: Value, value: Value, mask: Value) -> None:
        value = self.v.convert("bitcast", value, value.kind.replace("half", "i16"))
        self.v.call(f"masked.store.{value.mangled}.p0", "void", 0, value, pointer, _ANY_ALIGNMENT, mask)

    # Lanes that are anywhere.

    def _rows(self, values: list[Value]) -> list[Value]:
        """Four items for each lane: a short load or store for each, and transposes of 4 x 4."""
        v, indices = self.v, self.v.vector(self.access.index)
        pointers = [self._at(v.extract(indices, lane)) for lane in range(v.lanes)]
        if not values:
            rows = [v.load(pointer, self._kind, 4) for pointer in pointers]
            return self._transposed([v.shuffle(range(v.lanes), *rows[k::4]) for k in range(4)])
        rows = self._transposed(values)
        for lane, pointer in enumerate(pointers):
            v.store(pointer, v.shuffle(range(lane - lane % 4, lane - lane % 4 + 4), rows[lane % 4]))
        return []

    def _transposed(self, rows: Sequence[Value]) -> list[Value]:
        v, lanes = self.v, self.v.lanes

        def mixed(two: Sequence[Value], *picks: int) -> Value:
            return v.shuffle([group + pick for group in range(0, lanes, 4) for pick in picks], *two)

        halves = [[mixed(two, k, lanes + k, k + 1, lanes + k + 1) for two in (rows[:2], rows[2:])] for k in (0, 2)]
        return [mixed(half, k, k + 1, lanes + k, lanes + k + 1) for half in halves for k in (0, 2)]

    def _scattered(self, lanes: Value, values: list[Value]) -> list[Value]:
        v, indices = self.v, self.v.vector(self.access.index)
        gather = functools.partial(self._anywhere, lanes, indices, values)
        irregular = self._unroll and not (values or self._items > 1 or v.divergence.stride_of(self.access.index))
        narrow = DTYPES[self._dtype].bits <= 32 and indices.kind == "i32"
        if irregular and narrow and "avx2" in v.features and v.lanes >= v.vector_bits // 32:
            return self._from_windows(lanes, indices, gather)
        return gather()

    def _from_windows(self, lanes: Value, indices: Value, gather: Callable[[], list[Value]]) -> list[Value]:
        """Lanes often lie just after the first of their vector, as in resampling. They are then picked from a load."""
        v, bits, size = self.v, DTYPES[self._dtype].bits, self.v.vector_bits // 32
        per_word, words = 32 // bits, 32 if size == 16 else 8
        starts = [v.extract(indices, lane) for lane in range(0, v.lanes, size)]
        offsets = v.binary("sub", indices, v.shuffle([lane - lane % size for lane in range(v.lanes)], indices))
        far = v.convert("bitcast", v.compare("uge", offsets, words * per_word), lanes.kind, 0)
        tests = [v.compare("eq", v.binary("and", far, lanes), 0), *(self._holds(at, words * per_word) for at in starts)]

        def pick() -> list[Value]:
            windows = iter(
                [[v.load(self._at(at, k * per_word), "i32", size) for k in range(0, words, size)] for at in starts]
            )

            def permute(places: Value) -> Value:
                low, *high = next(windows)
                name = "x86.avx512.vpermi2var.d.512" if high else "x86.avx2.permd"
                return v.call(name, "i32", size, low, places, *high)

            picked = v.in_parts(size, permute, v.binary("udiv", offsets, per_word))
            shifted = v.binary("lshr", picked, v.binary("mul", v.binary("urem", offsets, per_word), bits))
            items = v.convert("bitcast", v.convert("trunc", shifted, f"i{bits}"), self._kind)
            return [v.select(v.mask(lanes), items, zeros(self._kind, v.lanes))]

        return self._giving(tests, pick, gather, likely=False)

    def _anywhere(self, lanes: Value, indices: Value, values: list[Value]) -> list[Value]:
        v = self.v
        each = [v.binary("add", indices, k) if k else indices for k in range(self._items)]
        if "avx512" in v.features and DTYPES[self._dtype].bits >= 32:
            for index, value in zip(each, values, strict=False):
                pointers = self._at(index)
                name = f"masked.scatter.{value.mangled}.{pointers.mangled}"
                v.call(name, "void", 0, value, pointers, _ANY_ALIGNMENT, v.mask(lanes))
            return [] if values else [self._gather(lanes, index, self._kind) for index in each]
        if values or self._items > 1 or not self._unroll:
            return self._by_lanes(lanes, [indices, *values], self._one_lane, self._unroll)
        if "avx512" in v.features:
            tests, usual = [v.compare("sge", self._count(), 4)], self._gather_in_words
        else:
            tests, usual = [v.is_any(lanes)], self._gather_by_loads
        return self._giving(
            tests, lambda: [usual(lanes, indices)], lambda: self._by_lanes(lanes, [indices], self._one_lane)
        )

    def _gather(self, lanes: Value, indices: Value, kind: str) -> Value:
        v, pointers, nothing = self.v, self._at(indices), zeros(kind, self.v.lanes)
        name = f"masked.gather.{nothing.mangled}.{pointers.mangled}"
        return v.call(name, kind, v.lanes, pointers, _ANY_ALIGNMENT, v.mask(lanes), nothing)

    def _gather_in_words(self, lanes: Value, indices: Value) -> Value:
        """Narrow items, each from a word that starts at it, or from the array's last word."""
        v, bits = self.v, DTYPES[self._dtype].bits
        starts = v.intrinsic("smin", indices, v.splat(v.binary("sub", self._count(), 32 // bits), v.lanes))
        shifts = v.binary("and", v.binary("mul", v.convert("trunc", v.binary("sub", indices, starts), "i32"), bits), 31)
        items = v.convert("trunc", v.binary("lshr", self._gather(lanes, starts, "i32"), shifts), f"i{bits}")
        return v.convert("bitcast", items, self._kind)

    def _gather_by_loads(self, lanes: Value, indices: Value) -> Value:
        """Some lane passes, so the array has a first item, which the idle lanes read."""
        v, mask, result = self.v, self.v.mask(lanes), poison(self._kind, self.v.lanes)
        v.store(parked := v.parking(0), v.select(mask, indices, zeros(kind := indices.kind, v.lanes)))
        for lane in range(v.lanes):
            index = v.define(
                kind, 0, f"load volatile {kind}, {v.at(parked, kind, lane)}"
            )  # Quicker than to extract it.
            result = v.insert(result, lane, v.load(self._at(index), self._kind))
        return v.select(mask, result, zeros(self._kind, v.lanes))
