"""Which shared arrays need zeroing: all but those that a kernel is proved to write wherever it later reads.

The proof runs one block on the host, as far as its indices follow from thread ids and constants alone.
"""

import math
from collections.abc import Sequence

import numpy as np

from .. import ir
from ..ir import evaluate
from ..ir.declare import READS
from ..ir.tiles import Scratch
from ..ir.walk import array_of, effects, item_count

_MAX_STEPS = 2000  # After so many statements, nothing more is proved.


def arrays_to_zero(kernel: ir.Kernel) -> list[ir.Array]:
    shared = [array for array in kernel.arrays if array.space == "shared" and not isinstance(array, Scratch)]
    if not shared:
        return []
    block = _Block(kernel)
    with np.errstate(all="ignore"):
        block.run(kernel.body, np.ones(block.threads, bool))
    return [array for array in shared if array.name in block.read_early]


class _Block:
    def __init__(self, kernel: ir.Kernel) -> None:
        shape = kernel.info.block or (1, 1, 1)
        self.threads = math.prod(shape)
        self.read_early: set[str] = set()
        self._ids = np.indices(shape, "int32").reshape(3, -1)
        self._values: dict[str, np.ndarray | None] = dict.fromkeys(  # For each thread. None: not known.
            (var.name for var in kernel.variables if var.type == "int32"), np.zeros(self.threads, "int32")
        )
        self._stores: dict[ir.Array, np.ndarray] = {}  # Those since the last barrier, as item * threads + thread.
        self._visible: dict[ir.Array, np.ndarray] = {}  # Whether each item had been written by the last barrier.
        self._steps = 0

    def run(self, body: Sequence[ir.Stmt], active: np.ndarray) -> None:
        """A jump needs no care: a thread that reaches a statement has done all before it in the enclosing bodies."""
        for stmt in body:
            self._steps += 1
            match stmt:
                case ir.Assign():
                    self._set(stmt.target, self._value(stmt.value), active)
                    continue
                case ir.Store() if self._in_doubt(stmt):
                    self._store(stmt, active)
                case ir.Load() | ir.Atomic() if self._in_doubt(stmt):
                    self._read(stmt, active)
                case ir.Barrier() if self._steps < _MAX_STEPS and active.all():
                    self._visible = self._visible | {array: self._written(array) for array in self._stores}
                    self._stores = {}
                case ir.If():
                    self._if(stmt, active)
                case ir.For() | ir.Loop():
                    if not self._unrolled(stmt, active):
                        self._forget([stmt])
                        self._perhaps(stmt.body, active)
                case ir.Load() | ir.Store() | ir.Atomic():
                    pass
                case _:  # Of any other statement, only what it declares is known.
                    inside = (each for each in ir.statements([stmt]) if READS in effects(each))
                    self.read_early.update(array.name for array in map(array_of, inside) if array)
                    self._forget([stmt])
            self._values |= {var.name: None for var in ir.assigned(stmt)}

    def _if(self, stmt: ir.If, active: np.ndarray) -> None:
        condition = self._value(stmt.condition)
        if condition is not None:
            self.run(stmt.then, active & condition)
            self.run(stmt.otherwise, active & ~condition)
            return
        then, otherwise = self._perhaps(stmt.then, active), self._perhaps(stmt.otherwise, active)
        self._stores = {array: np.intersect1d(then[array], otherwise[array]) for array in then if array in otherwise}

    def _perhaps(self, body: Sequence[ir.Stmt], active: np.ndarray) -> dict[ir.Array, np.ndarray]:
        """Look at a body that may not run. Returns the stores that have happened if it does."""
        before = self._stores, self._visible
        self.run(body, active)
        self._forget(body)
        stores, (self._stores, self._visible) = self._stores, before
        return stores

    def _unrolled(self, loop: ir.For | ir.Loop, active: np.ndarray) -> bool:
        """Run each turn of a plain loop upwards between known ends, if this is one and it matters."""
        inside = list(ir.statements(loop.body))
        if isinstance(loop, ir.Loop) or not any(map(self._in_doubt, inside)):
            return False
        start, stop, step = map(self._value, ir.operands(loop))
        if start is None or stop is None or step is None or (step <= 0).any():
            return False
        turns = ((stop.astype("int64") - start + step - 1) // step).max()
        jumps = any(isinstance(stmt, ir.Break | ir.Continue | ir.Barrier) for stmt in inside)
        if jumps or turns < 1 or self._steps + turns * len(inside) > _MAX_STEPS:
            return False
        for turn in range(turns):
            value = start + turn * step.astype("int64")
            self._values[loop.var.name] = value.astype("int32")
            self.run(loop.body, active & (value < stop))
        return True

    def _in_doubt(self, stmt: ir.Stmt) -> bool:
        if (
            not isinstance(stmt, ir.Load | ir.Store | ir.Atomic)
            or stmt.array.space != "shared"
            or isinstance(stmt.array, Scratch)
        ):
            return False
        full = stmt.array in self._visible and self._visible[stmt.array].all()
        return not full and stmt.array.name not in self.read_early

    def _written(self, array: ir.Array) -> np.ndarray:
        written = self._visible[array].copy() if array in self._visible else np.zeros(item_count(array), bool)
        written[self._stores[array] // self.threads] = True
        return written

    def _store(self, stmt: ir.Store, active: np.ndarray) -> None:
        touched = self._touched(stmt, len(stmt.values), active)
        if touched is not None:
            before = self._stores.get(stmt.array, touched[:0])
            self._stores = self._stores | {stmt.array: np.concatenate([before, touched])}

    def _read(self, stmt: ir.Load | ir.Atomic, active: np.ndarray) -> None:
        touched = self._touched(stmt, len(stmt.targets) if isinstance(stmt, ir.Load) else 1, active)
        if (
            touched is None
            or stmt.array not in self._visible
            or not self._visible[stmt.array][touched // self.threads].all()
        ):
            self.read_early.add(stmt.array.name)

    def _touched(self, stmt: ir.Load | ir.Store | ir.Atomic, count: int, active: np.ndarray) -> np.ndarray | None:
        """item * threads + thread, for each that an access in range touches; None if that is not known."""
        flat = np.zeros(self.threads, "int64")
        for axis, extent in enumerate(stmt.array.shape):
            index, size = self._value(stmt.indices[axis]), self._value(extent)
            if index is None or size is None:
                return None
            items = count if axis == len(stmt.indices) - 1 else 1
            flat, active = flat * size + index, active & (index >= 0) & (index <= size - items)
        return np.concatenate([(flat[active] + k) * self.threads + np.flatnonzero(active) for k in range(count)])

    def _set(self, var: ir.Var, value: np.ndarray | None, active: np.ndarray) -> None:
        before = value if active.all() else self._values.get(var.name)
        self._values[var.name] = None if value is None or before is None else np.where(active, value, before)

    def _forget(self, body: Sequence[ir.Stmt]) -> None:
        self._values |= {var.name: None for stmt in ir.statements(body) for var in ir.assigned(stmt)}

    def _value(self, expr: ir.Expr) -> np.ndarray | None:
        if expr.type not in ("int32", "bool") or self._steps > _MAX_STEPS:
            return None
        match expr:
            case ir.Const():
                return np.full(self.threads, expr.value, expr.type)
            case ir.Var():
                return self._values.get(expr.name)
            case ir.Id(of="local"):
                return self._ids[expr.axis]
            case ir.Op():
                args = [value for arg in expr.args if (value := self._value(arg)) is not None]
                return evaluate.apply(expr.op, expr.args[0].type, args) if len(args) == len(expr.args) else None
        return None
