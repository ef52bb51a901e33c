"""Writes loads, stores and atomics: as whole vectors where lanes are neighbours, and else lane by lane.

No path calls a function, for a call, however rare, would push the vectors of a hot loop out of their registers.
A whole load may read idle lanes' items, up to 128 bytes past either end of an array, and both memories allow that.
"""

from collections.abc import Callable, Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.steps import NEAR
from . import instructions as ins
from .atomics import atomic
from .instructions import PER_VECTOR, SCALAR, constant, vector_constant
from .lower import PARKING, MemoryOp
from .values import LIKELY, UNLIKELY, ZEROS, Values, get, i32

ON = get("$on")
_MARGIN = 128
_NARROW = {"int8": "8_s", "uint8": "8_u", "int16": "16_s", "uint16": "16_u"}


class AccessWriter:
    """Writes one `MemoryOp`. `fail` notes the failure of some lanes; without `unroll`, lanes go through a loop."""

    def __init__(self, values: Values, access: MemoryOp, fail: Callable[[str], None], unroll: bool) -> None:
        self.v, self.access, self._fail, self._unroll = values, access, fail, unroll
        self._type = ir.value_type(access.dtype)
        self._kind, self._size = SCALAR[self._type], DTYPES[access.dtype].itemsize
        self._spacing = values.divergence.stride_of(access.address)
        self._single = len(access.targets or access.values) == 1
        self._stride = self._spacing.stride if self._single and self._spacing else 0  # In bytes.
        self.neighbours = self._stride == self._size
        self.spaced = access.op in ("load", "store") and 0 < abs(self._stride) <= NEAR * self._size

    def is_uniform(self) -> bool:
        """Whether one scalar access serves the gang."""
        access = self.access
        operands = ir.operands(access)
        return self.v.lanes == 1 or (
            access.op in ("load", "store") and all(map(self.v.divergence.is_uniform, operands))
        )

    def once(self) -> list[str]:
        """The scalar results of a uniform access."""
        v, access = self.v, self.access
        results = [v.temporary(self._kind) for _ in access.targets]
        doubtful = access.valid and not v.assume([v.scalar(access.valid)])
        if access.valid and doubtful:
            v.emit(v.scalar(access.valid), LIKELY, "if")
        self._one_lane(v.scalar(access.address), [v.scalar(value) for value in access.values], results)
        if doubtful:
            v.emit("else")
            self._fail(ON)
            v.emit(*(f"(local.set {each} {constant(self._type, 0)})" for each in results), "end")
        return [get(each) for each in results]

    def in_lanes(self) -> list[list[str]]:
        """The vectors of each result."""
        v, access = self.v, self.access
        results = [[v.temporary("v128") for _ in range(v.lanes // PER_VECTOR[self._type])] for _ in access.targets]
        if self.spaced and not self.neighbours:
            self._spaced(results)
        elif access.op == "load":
            (self._load_neighbours if self.neighbours else self._gather)(results)
        elif access.op == "store" and self.neighbours:
            self._store_neighbours()
        else:
            self._scatter(results)
        return [[get(part) for part in result] for result in results]

    def _passing(self) -> str:
        """The running lanes that may make the access. Any other fails."""
        v, valid = self.v, self.access.valid
        if not valid:
            return ON
        lanes = v.temporary()
        v.emit("block")
        if test := v.all_below(valid):
            v.emit(f"(local.set {lanes} {ON})", test, LIKELY, "br_if 0")
        v.set(lanes, f"(i32.and {ON} {v.exact_lanes(valid)})")
        with v.when(f"(i32.ne {get(lanes)} {ON})", UNLIKELY):
            self._fail(f"(i32.xor {get(lanes)} {ON})")
        v.emit("end")
        return get(lanes)

    def _zeroed(self, parts: Sequence[str], lanes: str) -> list[str]:
        return [f"(v128.and {a} {b})" for a, b in zip(parts, self.v.masks(lanes, self._type), strict=True)]

    # Whole vectors.

    def _whole_loads(self, address: str) -> list[str]:
        narrow, parts = _NARROW.get(self.access.dtype, ""), []
        for offset in range(0, self.v.lanes * self._size, PER_VECTOR[self._type] * self._size):
            where, sign = f"{self.access.memory} offset={offset} {address}", narrow[-1:]
            bytewise = f"(i32x4.extend_low_i16x8_{sign} (i16x8.extend_low_i8x16_{sign} (v128.load32_zero {where})))"
            parts.append({1: bytewise, 2: f"(v128.load16x4_{sign} {where})"}.get(self._size, f"(v128.load {where})"))
        return parts

    def _whole_stores(self, address: str, parts: Sequence[str], first: int = 0) -> None:
        for k, part in enumerate(parts, first):
            where = f"{self.access.memory} offset={k * PER_VECTOR[self._type] * self._size}"
            if self._size >= 4:
                self.v.emit(f"(v128.store {where} {address} {part})")
                continue
            picks = [4 * lane + byte for lane in range(4) for byte in range(self._size)] * (4 // self._size)
            packed = f"(i8x16.shuffle {' '.join(map(str, picks))} {part} {part})"
            self.v.emit(f"(v128.store{32 * self._size}_lane {where} 0 {address} {packed})")

    def _load_neighbours(self, results: list[list[str]]) -> None:
        v, access = self.v, self.access
        address = v.keep(v.scalar(access.address), "i32")

        def plain() -> None:
            v.set_each(results[0], self._whole_loads(address))

        def at_an_edge() -> None:
            lanes = self._passing()
            near = v.keep(f"(select {address} {v.scalar(access.harmless)} {lanes})", "i32")
            v.set_each(results[0], self._whole_loads(near))
            with v.when(f"(i32.ne {lanes} {ON})", UNLIKELY):
                v.set_each(results[0], self._zeroed([get(part) for part in results[0]], lanes))

        if access.overlap and access.overlap.first:
            v.read.pop(access.overlap.group, None)
        if access.valid and not v.assume(tests := v.surely(access.valid)):
            v.either(tests, plain, at_an_edge)
        else:
            v.set_each(results[0], self._sharing(self._whole_loads(address)))

    def _sharing(self, loads: list[str]) -> list[str]:
        """The same vectors, with shuffles of those that an earlier load has left in place of all the loads they can."""
        v, overlap = self.v, self.access.overlap
        if not overlap or PER_VECTOR[self._type] != 4:
            return loads
        if overlap.first:
            locals_ = [v.local(f"$read:{overlap.group}:{k}", "v128") for k in range(len(loads))]
            v.set_each(locals_, loads)
            v.read[overlap.group] = [get(local) for local in locals_]
        read, (ahead, words) = v.read.get(overlap.group, []), divmod(overlap.shift, 4)
        for k in range(max(0, -ahead), min(len(loads), len(read) - ahead - bool(words))):
            low = read[k + ahead]
            loads[k] = ins.shuffle(tuple(range(words, words + 4)), low, read[k + ahead + 1]) if words else low
        return loads

    def _store_neighbours(self) -> None:
        v, access = self.v, self.access
        parts = [v.keep(part) for part in v.vectors(access.values[0])]
        address = v.keep(v.scalar(access.address), "i32")

        def in_part() -> None:
            lanes = self._passing()
            if access.memory == "$data":  # Another host thread may own the idle lanes' items.
                self._loop(
                    self._whole_parts(lanes, address, parts), self._rising(address), [self._parked(parts, 1)], []
                )
                return
            with v.when(lanes):
                merged = v.only(lanes, parts, self._whole_loads(address), self._type)
                self._whole_stores(address, [v.keep(part) for part in merged])

        valid = v.surely(access.valid) if access.valid else []
        tests = None if valid is None else [f"(i32.eq {ON} {v.all_lanes})", *valid]
        v.either(tests, lambda: self._whole_stores(address, parts), in_part)

    def _whole_parts(self, lanes: str, address: str, parts: Sequence[str]) -> str:
        """Store each vector whose lanes are all among these, and give those that are left."""
        v, per = self.v, PER_VECTOR[self._type]
        v.set(left := v.temporary(), lanes)
        for k in range(len(parts) if len(parts) > 1 else 0):
            bits = i32(2**per - 1 << per * k)
            with v.when(f"(i32.eq (i32.and {get(left)} {bits}) {bits})"):
                self._whole_stores(address, parts[k : k + 1], first=k)
                v.set(left, f"(i32.xor {get(left)} {bits})")
        return get(left)

    def _spaced(self, results: list[list[str]]) -> None:
        """Lanes that are a few items apart, as are the pixels of an image whose channels are interleaved."""
        v, access, lanes = self.v, self.access, self.v.lanes
        tests = v.surely(access.valid) if access.valid else []
        if tests is not None and not (results and abs(self._stride) * lanes <= _MARGIN // 2):
            tests.append(f"(i32.eq {ON} {v.all_lanes})")
        self._unroll = self._unroll and tests is None

        def whole() -> None:
            least = min(self._stride * (lanes - 1), 0)
            address = v.keep(f"(i32.add {v.scalar(access.address)} {i32(least)})", "i32")
            offsets, per = [self._stride * lane - least for lane in range(lanes)], PER_VECTOR[self._type]
            groups = [offsets[k : k + per] for k in range(0, lanes, per)]
            if results:
                v.set_each(results[0], [ins.spaced_load(access.dtype, access.memory, address, g) for g in groups])
                return
            for group, part in zip(groups, map(v.keep, v.vectors(access.values[0])), strict=True):
                v.emit(*ins.spaced_stores(access.dtype, access.memory, address, group, part))

        v.either(tests, whole, lambda: self._gather(results) if results else self._scatter(results))

    def _are_neighbours(self, addresses: list[str], lanes: str) -> tuple[str, str]:
        """A test that all lanes run and have neighbouring addresses after all, and the first of those."""
        v = self.v
        first = v.keep(f"(i32x4.extract_lane 0 {addresses[0]})", "i32")
        same, stray = v.keep(f"(i32x4.splat {first})"), ZEROS
        for k, part in enumerate(addresses):
            stray = f"(v128.or {stray} (v128.xor {same} (i32x4.sub {part} {v.steps(self._size, k)})))"
        return f"(i32.and (i32.eq {lanes} {v.all_lanes}) (i32.eqz (v128.any_true {stray})))", first

    # Lane by lane.

    def _gather(self, results: list[list[str]]) -> None:
        v, access = self.v, self.access
        addresses, lanes = [v.keep(part) for part in v.vectors(access.address)], self._passing()
        if not self._unroll:
            self._loop(lanes, self._parked(addresses, 0, "i32"), [], results)
            return
        speculates = self._single and self._spacing is None
        if speculates:
            test, first = self._are_neighbours(addresses, lanes)
            v.emit(test, "if")
            v.set_each(results[0], self._whole_loads(first))
            v.emit("else")
        safe = [v.temporary("v128") for _ in addresses]
        v.set_each(safe, addresses)
        with v.when(f"(i32.ne {lanes} {v.all_lanes})"):
            v.set_each(safe, v.only(lanes, addresses, v.vectors(access.harmless), "int32"))
        each = v.each_lane([get(part) for part in safe], "int32")
        if self._single:
            v.set_each(results[0], v.gathered([self._load(address) for address in each], self._type))
        else:
            for k, columns in enumerate(zip(*results, strict=True)):
                rows = [f"(v128.load {access.memory} {address})" for address in each[4 * k : 4 * k + 4]]
                v.set_each(columns, self._transposed(rows))
        if access.valid:
            with v.when(f"(i32.ne {lanes} {ON})", UNLIKELY):
                for result in results:
                    v.set_each(result, self._zeroed([get(part) for part in result], lanes))
        v.emit("end" * speculates)

    def _scatter(self, results: list[list[str]]) -> None:
        v, access = self.v, self.access
        values = [[v.keep(part) for part in v.vectors(value)] for value in access.values]
        lanes = self._passing()
        if access.op == "add" and not results and v.divergence.is_uniform(access.address):
            nothing = [vector_constant(self._type, -0.0)] * len(values[0])
            with v.when(lanes):
                total = v.fold("add", self._type, v.only(lanes, values[0], nothing, self._type))
                self._one_lane(v.scalar(access.address), [total], [])
            return
        addresses = [v.keep(part) for part in v.vectors(access.address)]
        unroll = self._unroll and not results and (access.op == "store" or access.memory == "$scratch")
        if unroll:
            v.emit(f"(i32.eq {lanes} {v.all_lanes})", LIKELY, "if")
            self._all_lanes(addresses, values)
            v.emit("else")
        operands = [self._parked(parts, 1 + k) for k, parts in enumerate(values)]
        self._loop(lanes, self._parked(addresses, 0, "i32"), operands, results)
        v.emit("end" * unroll)

    def _all_lanes(self, addresses: list[str], values: list[list[str]]) -> None:
        v, access = self.v, self.access
        each = v.each_lane(addresses, "int32")
        if len(values) == 4:
            rows = [row for columns in zip(*values, strict=True) for row in self._transposed(columns)]
            v.emit(*(f"(v128.store {access.memory} {at} {row})" for at, row in zip(each, rows, strict=True)))
            return
        speculates = access.op == "store" and self._spacing is None
        if speculates:
            test, first = self._are_neighbours(addresses, v.all_lanes)
            v.emit(test, "if")
            self._whole_stores(first, values[0])
            v.emit("else")
        columns = [
            [v.keep(v.scalar(value), self._kind)] * v.lanes
            if v.divergence.is_uniform(value)
            else v.each_lane(parts, self._type)
            for value, parts in zip(access.values, values, strict=True)
        ]
        for address, *operands in zip(each, *columns, strict=True):
            self._one_lane(address, operands, [])
        v.emit("end" * speculates)

    def _transposed(self, rows: Sequence[str]) -> list[str]:
        a, b, c, d = map(self.v.keep, rows)
        halves = [
            [self.v.keep(ins.shuffle((k, k + 4, k + 1, k + 5), *two)) for two in ((a, b), (c, d))] for k in (0, 2)
        ]
        return [ins.shuffle((k, k + 1, k + 4, k + 5), *half) for half in halves for k in (0, 2)]

    def _slot(self, slot: int, lane: str, kind: str) -> str:
        return f"$scratch offset={PARKING + 128 * slot} (i32.mul {lane} {i32(int(kind[1:]) // 8)})"

    def _parked(self, parts: Sequence[str], slot: int, kind: str | None = None) -> Callable[[str], str]:
        """Put vectors in scratch, and return the way to read one lane's value."""
        kind = kind or self._kind
        self.v.emit(*(f"(v128.store $scratch {i32(PARKING + 128 * slot + 16 * k)} {x})" for k, x in enumerate(parts)))
        return lambda lane: f"({kind}.load {self._slot(slot, lane, kind)})"

    def _rising(self, address: str) -> Callable[[str], str]:
        return lambda lane: f"(i32.add {address} (i32.mul {lane} {i32(self._size)}))"

    def _loop(
        self, lanes: str, address: Callable[[str], str], values: list[Callable[[str], str]], results: list[list[str]]
    ) -> None:
        v, first = self.v, 1 + len(values)
        for k, result in enumerate(results):
            self._parked([ZEROS] * len(result), first + k)
        left, olds = v.temporary(), [v.temporary(self._kind) for _ in results]
        with v.when(f"(local.tee {left} {lanes})"):
            v.emit("loop")
            lane = v.keep(f"(i32.ctz {get(left)})", "i32")
            self._one_lane(address(lane), [value(lane) for value in values], olds)
            for k, old in enumerate(olds):
                v.emit(f"({self._kind}.store {self._slot(first + k, lane, self._kind)} {get(old)})")
            v.emit(f"(br_if 0 (local.tee {left} (i32.and {get(left)} (i32.sub {get(left)} {i32(1)}))))", "end")
        for k, result in enumerate(results):
            start = PARKING + 128 * (first + k)
            v.set_each(result, [f"(v128.load $scratch {i32(start + 16 * j)})" for j in range(len(result))])

    # One lane.

    def _load(self, address: str, k: int = 0) -> str:
        return f"({self._kind}.load{_NARROW.get(self.access.dtype, '')} {self.access.memory} offset={4 * k} {address})"

    def _store(self, address: str, value: str, k: int = 0) -> str:
        width = _NARROW.get(self.access.dtype, "")[:-2]
        return f"({self._kind}.store{width} {self.access.memory} offset={4 * k} {address} {value})"

    def _one_lane(self, address: str, values: Sequence[str], results: Sequence[str]) -> None:
        v, op, address = self.v, self.access.op, self.v.keep(address, "i32")
        if op == "load":
            v.set_each(results, [self._load(address, k) for k in range(len(results))])
        elif op == "store":
            v.emit(*(self._store(address, value, k) for k, value in enumerate(values)))
        else:
            old = results[0] if results else v.temporary(self._kind)
            atomic(v, op, self._type, self.access.memory, address, [v.keep(each, self._kind) for each in values], old)
