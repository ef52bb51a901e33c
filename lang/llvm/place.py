"""What loads, stores and atomics have in common: their checks, and a way to take lanes one by one."""

from collections.abc import Callable, Sequence

from ...devices.dtypes import DTYPES
from ..simd.arrays import items_of
from .code import Value, kind_of, number, zeros
from .lower import ItemOp
from .values import Values

_GROUP = 8


class Place:
    """What every kind of access needs. `fail` writes the code that notes the failure of some lanes."""

    def __init__(self, values: Values, access: ItemOp, fail: Callable[..., None]) -> None:
        self.v, self.access, self._fail = values, access, fail
        self._dtype, self._type = access.array.dtype, str(DTYPES[access.array.dtype].compute)
        self._kind, self._base = kind_of(self._dtype), values.given[access.array.name]

    def _at(self, index: Value, more: int = 0) -> Value:
        pointer = self.v.at(self._base, self._kind, index)
        return self.v.at(pointer, self._kind, more) if more else pointer

    def _if_valid(self, make: Callable[[], Sequence[Value]]) -> list[Value]:
        """The results of an access that one lane makes for the gang, or zeros."""
        v, valid = self.v, self.access.valid
        results = [v.slot(self._kind, 0, zeros(self._kind, 0)) for _ in self.access.targets]

        def made() -> None:
            for slot, value in zip(results, make(), strict=False):
                v.set(slot, value)

        v.either([v.scalar(valid)] if valid else [], made, lambda: self._fail(v.get(v.on)))
        return [v.get(slot) for slot in results]

    def _passing(self) -> Value:
        """The running lanes that may make the access. Any other fails."""
        v, valid, on = self.v, self.access.valid, self.v.get(self.v.on)
        if not valid:
            return on
        passing = v.slot(on.kind, 0, on)

        def exactly() -> None:
            v.set(passing, lanes := v.binary("and", on, v.lanes_where(valid)))
            with v.when(v.compare("ne", lanes, on), likely=False):
                self._fail(v.binary("xor", lanes, on))

        v.either(v.in_range(valid, on), object, exactly)
        return v.get(passing)

    def _giving(self, tests: Sequence[Value], *ways: Callable[[], Sequence[Value]], likely: bool = True) -> list[Value]:
        """The vectors that the first way gives if the tests pass, and else those of the second."""
        v, results = self.v, [self.v.slot(self._kind, self.v.lanes) for _ in self.access.targets]
        arms = (lambda way=way: [v.set(*pair) for pair in zip(results, way(), strict=True)] for way in ways)
        v.either(tests, next(arms), next(arms), likely)
        return [v.get(slot) for slot in results]

    def _count(self) -> Value:
        return self.v.scalar(items_of(self.access.array))

    def _by_lanes(
        self, lanes: Value, vectors: Sequence[Value], one: Callable[..., Sequence[Value]], unroll: bool = False
    ) -> list[Value]:
        """Call `one` with each lane of these values, and give the vectors of its results. Other lanes get zeros."""
        v, count = self.v, len(self.access.targets)
        parked = [v.parking(k) for k in range(len(vectors) + count)]
        for place, vector in zip(parked, [*vectors, *[zeros(self._kind, v.lanes)] * count], strict=True):
            v.store(place, vector)

        def visit(some: Sequence[Value | int]) -> None:
            """Their operands are read first, so that those loads need not wait to learn where a store goes."""
            operands = [
                [
                    v.load(v.at(at, each.kind, lane), each.kind) if each.lanes else each
                    for at, each in zip(parked, vectors, strict=False)
                ]
                for lane in some
            ]
            for lane, args in zip(some, operands, strict=True):
                for place, result in zip(parked[len(vectors) :], one(*args), strict=False):
                    v.store(v.at(place, result.kind, lane), result)

        def in_a_loop() -> None:
            left, done = v.slot(lanes.kind, 0, lanes), v.label("done")
            v.start(again := v.label("lane"))
            v.jump_unless(v.is_any(some := v.get(left)), done)
            visit([v.convert("zext", v.intrinsic("cttz", some, number("i1", 1)), "i64")])
            v.set(left, v.binary("and", some, v.binary("sub", some, 1)))
            v.jump(again, done)

        groups = [range(v.lanes)[k : k + _GROUP] for k in range(0, v.lanes, _GROUP)]
        v.either([v.is_all(lanes)] if unroll else None, lambda: list(map(visit, groups)), in_a_loop)
        return [v.load(place, self._kind, v.lanes) for place in parked[len(vectors) :]]
