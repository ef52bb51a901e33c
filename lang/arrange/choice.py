"""Picks the arrangement of each launch, from the kernel's accesses and the launch's extents."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from ...devices import Attrs
from ...devices.api import Triple
from ...devices.dtypes import DTYPES
from ...modules.generated import Arrangement
from .. import ir
from ..analysis.steps import NEAR, constant, is_near
from ..simd.gangs import lane_axis, most_lanes
from ..simd.walks import rows_of
from . import rewrite, spread
from .work import Work

_AS_WRITTEN = (0, 1, 2)
_MOST_WATCHED = 16
_HUGE = 2**25  # With a gang for each of so many threads, ids would not fit 32 bits.
_LONG = 64  # Turns of a loop that is worth sharing out among lanes.
_ROW_CYCLES = 60  # To start on each row of the grid.
_WIDE = 256  # Extents from here on are all alike.


def for_warps(kernel: ir.Kernel, attrs: Attrs) -> "_ForWarps | None":
    free = rewrite.freed(kernel)
    return free and _ForWarps(kernel, free, attrs)


def for_gangs(kernel: ir.Kernel, attrs: Attrs) -> "_ForGangs | None":
    if lane_axis(kernel) is None:
        return None
    arranger = _ForGangs(kernel, free := rewrite.freed(kernel), attrs)
    return arranger if free or arranger.watched else None


class _Arranger(ABC):
    def __init__(self, kernel: ir.Kernel, free: rewrite.Free | None, attrs: Attrs) -> None:
        self._kernel, self._free, self._attrs = kernel, free, attrs
        self._block: Triple = kernel.info.block or (1, 1, 1)
        self._work = {axis: Work(kernel, axis) for axis in (sorted(free.ids) if free else [lane_axis(kernel) or 0])}
        self._choices: dict[tuple[int, ...], Arrangement | None] = {}
        self.watched: list[int] = []

    def choose(self, threads: Triple, sizes: Sequence[int]) -> Arrangement | None:
        """Extents are rounded up to powers of two, so that few variants serve all launches."""
        extents = [min(1 << (count - 1).bit_length(), _WIDE) if count < _HUGE else _HUGE for count in threads]
        rough = [size if 0 < size <= NEAR else _LONG * (size >= _LONG) for size in sizes]
        if (key := (*extents, *rough)) not in self._choices:
            named = {self._kernel.params[self.watched[k]].name: size for k, size in enumerate(rough)}
            known = {name: size for name, size in named.items() if 0 < size <= NEAR}
            chosen = self._best(extents, known, named)
            self._choices[key] = None if chosen == Arrangement(_AS_WRITTEN, self._block, ()) else chosen
        return self._choices[key]

    @abstractmethod
    def _best(self, extents: Sequence[int], known: Mapping[str, int], rough: Mapping[str, int]) -> Arrangement:
        """By their names, `known` has the watched parameters that are small, and `rough` a lower bound of each."""

    def _by_traffic(self, extents: Sequence[int], known: Mapping[str, int]) -> list[int]:
        """The axes, from that along which threads touch the nearest memory."""
        traffic = {axis: work.traffic(known) for axis, work in self._work.items() if extents[axis] > 1}
        return sorted(range(3), key=lambda axis: traffic.get(axis, math.inf))

    def kernel(self, arrangement: Arrangement) -> ir.Kernel:
        axes, block, fixed, _ = arrangement
        kernel = self._kernel
        if self._free and (axes, block) != (_AS_WRITTEN, self._block):
            kernel = rewrite.reordered(kernel, self._free, axes, block)
        return rewrite.with_constants(kernel, dict(fixed)) if fixed else kernel


class _ForWarps(_Arranger):
    """The block keeps its size. Where an axis is too short for it, the next axes have the rest."""

    def _best(self, extents: Sequence[int], known: Mapping[str, int], rough: Mapping[str, int]) -> Arrangement:
        a, b, c = self._by_traffic(extents, known)
        x, y, z = sorted(self._block, reverse=True)
        depth = min(extents[c], self._attrs.max_block[2])
        while x % 2 == 0 and x // 2 >= max(extents[a], 4) and y < extents[b] * max(depth // z, 1):
            x, y = x // 2, y * 2
        while y % 2 == 0 and y // 2 >= extents[b] and z < depth:
            y, z = y // 2, z * 2
        if any(size > most for size, most in zip((x, y, z), self._attrs.max_block, strict=True)):
            return Arrangement(_AS_WRITTEN, self._block, ())
        return Arrangement((a, b, c), (x, y, z), ())


class _ForGangs(_Arranger):
    """A block is one gang, so that even a few long threads are shared among the cores. Or it is one thread."""

    def __init__(self, kernel: ir.Kernel, free: rewrite.Free | None, attrs: Attrs) -> None:
        super().__init__(kernel, free, attrs)
        self._vector_bits = max(attrs.vector_bits, 128)  # As the generators have it, if a backend names none.
        self._lanes = most_lanes(kernel, self._vector_bits)
        pairs = enumerate(zip(kernel.params, kernel.info.params, strict=True))
        sizes = {var.name: k for k, (var, p) in pairs if p.dtype == "int32" and p.hidden in (None, "shape")}
        self._sizes = {name: k for name, k in sizes.items() if isinstance(kernel.params[k], ir.Var)}
        self._shared = [each.loop for each in spread.shareable(free.body)] if free and not kernel.log else []
        steps = next(iter(self._work.values())).steps
        self._turns = [steps.turns(loop) for loop in self._shared]
        watched = {k for axis in self._work for k in self._strides(axis).values()}
        watched |= {
            self._sizes[name] for turns in self._turns for term in turns for name in term if name in self._sizes
        }
        self.watched = sorted(watched)[:_MOST_WATCHED]

    def kernel(self, arrangement: Arrangement) -> ir.Kernel:
        kernel = super().kernel(arrangement)
        return spread.over_lanes(kernel, self._lanes) if arrangement.spread else kernel

    def _spreads(self, axis: int, known: Mapping[str, int], rough: Mapping[str, int]) -> bool:
        """Whether long loops that can be shared out hold all the repeated accesses that lanes would be far apart in."""
        work, inside = self._work[axis], set(map(id, ir.statements(self._shared)))
        far = [id(stmt) in inside for stmt, times, step in work.accesses if times > 1 and not is_near(step, known)]
        long = all((constant(turns, rough) or 0) > _LONG // 2 for turns in self._turns)
        return long and bool(far) and all(far)

    def _strides(self, axis: int) -> dict[str, int]:
        """The parameters which, if small, would bring the lanes of some access near one another."""
        steps = (access.step for access in self._work[axis].accesses)
        terms = (term for step in steps if len(step) == 1 for term, k in step.items() if abs(k) <= NEAR)
        return {term[0]: self._sizes[term[0]] for term in terms if len(term) == 1 and term[0] in self._sizes}

    def _best(self, extents: Sequence[int], known: Mapping[str, int], rough: Mapping[str, int]) -> Arrangement:
        axes, block = _AS_WRITTEN, self._block
        if self._free:
            order = self._by_traffic(extents, known)
            times = {axis: self._in_lanes(axis, extents[axis], known) for axis in order if axis in self._work}
            along = min(times, key=lambda axis: times[axis])
            if extents[order[0]] < _HUGE and self._spreads(along, known, rough):
                return Arrangement((order[0], order[1], order[2]), (1, 1, 1), (), spread=True)
            scalar = times[along] > self._one_by_one() + _ROW_CYCLES / extents[order[0]]
            a, b, c = order if scalar else sorted(order, key=lambda axis: axis != along)
            axes, block = (a, b, c), (1 if scalar else self._lanes if extents[a] > 8 else min(self._lanes, 8), 1, 1)
        strides = self._strides(axes[0] if self._free and axes[0] in self._work else min(self._work))
        return Arrangement(axes, block, tuple((k, known[name]) for name, k in strides.items() if name in known))

    def _one_by_one(self) -> float:
        """Cycles for each thread, as are those below."""
        work = next(iter(self._work.values()))
        return 0.4 * work.instructions + 4 * work.forks + sum(access.times for access in work.accesses)

    def _in_lanes(self, axis: int, extent: int, known: Mapping[str, int]) -> float:
        work, attrs = self._work[axis], self._attrs
        per_vector = self._vector_bits // 32
        gather = 1.5 if "avx512" in attrs.features else 2
        rows = (row for loop in work.loops for row in rows_of(loop, work.steps, known))
        tiled = (row for row in rows if DTYPES[row.array.dtype].bits == 32 or "wat" not in attrs.formats)
        walked = {id(stmt) for row in tiled for stmt in row.accesses}
        cycles = 0.5 * work.operations / per_vector + work.ragged * gather
        for stmt, times, step in work.accesses:
            if is_near(step, known):
                cycles += times * max(abs(constant(step, known) or 0), 1) / per_vector
            else:
                cycles += times * (1 if id(stmt) in walked else gather if isinstance(stmt, ir.Load) else 2 * gather)
        return cycles * max(1, max(per_vector, 8) / extent) + _ROW_CYCLES / extent
