"""Writes expressions. A value that has a `LaneStride` is one scalar, lane 0's, and any other is a vector.

A set of lanes, such as those that are running, is an integer with a bit for each.
"""

from collections.abc import Callable

from ...devices import Target
from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import op
from ..ir.declare import UnknownNode
from ..passes.nodes import HasFailed
from ..simd import ends
from ..simd.divergence import MOST_WIDENED_STRIDE, Divergence
from ..simd.nodes import Address, First, Widened
from ..simd.notes import FAILED
from .code import Slot, Value, kind_of, number, numbers
from .operators import Operators


class Values(Operators):
    def __init__(self, divergence: Divergence, target: Target) -> None:
        super().__init__(target.features, target.vector_bits)
        self.divergence, self.lanes = divergence, divergence.lanes
        self.all_lanes = number(f"i{self.lanes}", -1)
        self.on = self.slot(self.all_lanes.kind)
        self.given: dict[str | ir.Id, Value] = {}  # Parameters and the addresses of arrays, by name, and the ids.
        self._variables: dict[str, Slot] = {}
        self._parking: dict[int, Value] = {}

    def variable(self, var: ir.Var) -> Slot:
        if var.name not in self._variables:
            self._variables[var.name] = self.slot(
                kind_of(var.type), 0 if self.divergence.stride_of(var) else self.lanes
            )
        return self._variables[var.name]

    def parking(self, number: int) -> Value:
        """Memory for a vector whose lanes are wanted one by one. All accesses share it."""
        if number not in self._parking:
            self._parking[number] = self.slot("i64", self.lanes).pointer
        return self._parking[number]

    def scalar(self, expr: ir.Expr) -> Value:
        match expr:
            case ir.Const():
                return number(kind_of(expr.type), expr.value)
            case ir.Var():
                return self.given.get(expr.name) or self.get(self.variable(expr))
            case ir.Id():
                return number("i32", 0) if expr.of == "lane" else self.given[expr]
            case First():
                return self.scalar(expr.value)
            case Address():
                return self.convert("ptrtoint", self.given[expr.array.name], "i64")
            case HasFailed():
                return self.scalar(op("ne", FAILED, 0))
        return self._computed(expr, self.scalar)

    def vector(self, expr: ir.Expr) -> Value:
        if spacing := self.divergence.stride_of(expr):
            same = self.splat(self.scalar(expr), self.lanes)
            steps = [spacing.stride * lane % 2 ** DTYPES[expr.type].bits for lane in range(self.lanes)]
            return self.binary("add", same, numbers(same.kind, steps)) if spacing.stride else same
        if isinstance(expr, ir.Var):
            return self.get(self.variable(expr))
        return self._computed(expr, self.vector)

    def _computed(self, expr: ir.Expr, of: Callable[[ir.Expr], Value]) -> Value:
        match expr:
            case ir.Op(op="floordiv" | "mod", args=(a, ir.Const(value=int(by)))) if by > 0:
                return self.divided(expr.op, expr.type, of(a), by)
            case ir.Op(op="shuffle_xor", args=(a, ir.Const(value=int(flipped)))):
                value = of(a)
                return self.shuffle([lane ^ flipped for lane in range(value.lanes)], value) if value.lanes else value
            case ir.Op():
                return self.op(expr.op, expr.args[0].type, *map(of, expr.args))
            case ir.Select():
                test = self.scalar if self.divergence.stride_of(expr.condition) else of
                return self.select(test(expr.condition), of(expr.if_true), of(expr.if_false))
            case ir.Cast():
                return self.cast(of(expr.value), expr.value.type, expr.type)
            case Widened():  # It wraps well below 0, so that lane 0 lines up with any lane that is not negative.
                below = MOST_WIDENED_STRIDE * self.lanes
                return self.binary("sub", self.convert("zext", self.binary("add", of(expr.value), below), "i64"), below)
            case ir.Bitcast():
                return self.convert("bitcast", of(expr.value), kind_of(expr.type))
        raise UnknownNode(expr, "the LLVM generator")

    # Sets of lanes.

    def mask(self, lanes: Value) -> Value:
        return self.convert("bitcast", lanes, "i1", self.lanes)

    def lanes_where(self, condition: ir.Expr) -> Value:
        return self.convert("bitcast", self.vector(condition), self.all_lanes.kind, 0)

    def is_all(self, lanes: Value) -> Value:
        return self.compare("eq", lanes, self.all_lanes)

    def is_any(self, lanes: Value) -> Value:
        return self.compare("ne", lanes, 0)

    def in_range(self, check: ir.Expr, lanes: Value) -> list[Value] | None:
        """Scalar tests which show that a bounds check holds from the first of some lanes to the last."""
        if self.divergence.stride_of(check):
            return [self.scalar(check)]
        if isinstance(check, ir.Op) and check.op == "and":
            a, b = (self.in_range(arg, lanes) for arg in check.args)
            return a and b and a + b
        if ir.operands(check) and ir.operands(check)[0].type == "int64":
            return self.surely(check)
        _, index, size = ends.comparison(check, self.divergence) or ("", check, check)
        if not (spacing := self.divergence.stride_of(index)):
            return None
        low, high = (self.intrinsic(name, lanes, number("i1", 1)) for name in ("cttz", "ctlz"))
        steps = (self.convert("zext", lane, "i32") for lane in (low, self.binary("xor", high, self.lanes - 1)))
        first, bound = self.scalar(index), self.scalar(size)
        return [
            self.compare("ult", self.binary("add", first, self.binary("mul", k, spacing.stride)), bound) for k in steps
        ]

    def surely(self, condition: ir.Expr, holds: bool = True) -> list[Value] | None:
        """Scalar tests which, when all pass, show that `condition` is `holds` in every lane."""
        tests = ends.surely(condition, self.divergence, holds)
        return None if tests is None else [self.scalar(test) for test in tests]
