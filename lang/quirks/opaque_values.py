"""The quirks that are mended by hiding one operand from the driver, with the operator "opaque"."""

import math
from collections.abc import Hashable, Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.algebra import Algebra
from ..ir.build import Rewriter, op
from ..ir.operators import ORDERINGS
from ..ir.walk import map_operands, subexpressions, with_operands
from ..passes.context import Context
from ..passes.nodes import Access

_QUIRKS = {"fast_maths", "nan_in_range", "known_infinity", "merged_masks", "i64_last_bit", "i64_sign", "i64_product"}
_FOLDED_WITH_ZERO = ("mul", "div", "fma", "floordiv", "mod")  # As if the other operand could not be NaN.

_Node = ir.Expr | ir.Stmt


def hide(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if context.quirks.isdisjoint(_QUIRKS) or not context.has("opaque", "float32"):
        return kernel
    return _Hider(kernel, context).run(kernel)


class _Hider(Rewriter):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(context.fresh)
        self._quirks, self._algebra = context.quirks, Algebra(kernel)
        nodes = [node for stmt in ir.statements(kernel.body) for node in (stmt, *subexpressions(stmt))]
        self._kept = _kept_values(nodes)
        self._masks = _merging_masks(nodes) if "merged_masks" in self._quirks else set()
        # Where only the last bit of an int64 is wanted, NVIDIA's driver can ask instead whether any is set.
        if "i64_last_bit" in self._quirks and any(getattr(node, "type", "") == "int64" for node in nodes):
            self._masks.add(1)
        # It multiplies a widened int32 by 2**31 in 32 bits, where that factor is negative.
        self._hides_widening = "i64_product" in self._quirks and any(map(_is_wide_product, nodes))

    def statement(self, stmt: ir.Stmt) -> None:
        super().statement(stmt)
        self._algebra.passed(stmt)

    def value(self, expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Const):  # NVIDIA's driver may drop code that depends on a NaN or infinity that it knows.
            return op("opaque", expr) if "known_infinity" in self._quirks and not math.isfinite(expr.value) else expr
        if self._hides_widening and isinstance(expr, ir.Cast) and (expr.value.type, expr.type) == ("int32", "int64"):
            return op("opaque", map_operands(expr, self.value))
        if not isinstance(expr, ir.Op) or not (hidden := self._to_hide(expr)):
            return map_operands(expr, self.value)
        args = [self.value(arg) for arg in expr.args]
        return with_operands(expr, [op("opaque", arg) if k in hidden else arg for k, arg in enumerate(args)])

    def _to_hide(self, expr: ir.Op) -> list[int]:
        """The places of some of its operands."""
        if masking := _masking(expr):
            return [expr.args.index(masking)] if _bits(masking) in self._masks else []
        type = expr.args[0].type
        if type == "int64" and "i64_sign" in self._quirks:  # One that has overflowed can be taken for positive.
            if expr.op in ORDERINGS:
                return [k for k, arg in enumerate(expr.args) if not isinstance(arg, ir.Const)]
            return [1] if expr.op == "add" and self._are_equal(*expr.args) else []
        if type not in ir.FLOATS:
            return []
        if expr.op == "mul" and "known_infinity" in self._quirks and any(map(_is_huge, expr.args)):
            return [k for k, arg in enumerate(expr.args) if _is_huge(arg)]
        if expr.op in ORDERINGS and "nan_in_range" in self._quirks and (hidden := self._bounded_sides(expr)):
            return hidden
        return self._simplified(expr) if "fast_maths" in self._quirks else []

    def _bounded_sides(self, expr: ir.Op) -> list[int]:
        """NVIDIA takes `abs(x) >= 0` for true. It knows no upper bound of a size, so `abs(x) < small` is safe."""
        lesser, is_bounded = int(expr.op in ("gt", "ge")), self._algebra.is_bounded
        hidden = [k for k, x in enumerate(expr.args) if is_bounded(x) and not (k == lesser and _is_size(x))]
        # Hidden alike, two equal sides would still be seen to be equal.
        return hidden[:1] if self._are_equal(*expr.args) else hidden

    def _simplified(self, expr: ir.Op) -> list[int]:
        """What would be simplified if arithmetic were exact and had no NaN."""
        algebra, name, args = self._algebra, expr.op, expr.args
        if name in _FOLDED_WITH_ZERO:
            return [k for k, arg in enumerate(args) if isinstance(arg, ir.Const) and arg.value == 0]
        if len(args) != 2:
            return []
        a, b = args
        if name in ("sub", *ir.PREDICATES) and self._are_equal(a, b):
            return [0]
        if name == "add" and algebra.number(a) == -algebra.number(b):
            return [0]
        # A choice between the two sides of a comparison would become min or max, which drop NaN.
        if name in ORDERINGS and all(not isinstance(x, ir.Op) or _outline(x) in self._kept for x in args):
            return [int(isinstance(a, ir.Const))]
        if name == "sub":  # (a + b) - a is how a sum's rounding error is found.
            cancels = [algebra.is_sum(x) or not isinstance(x, ir.Op) for x in args]
            return [k for k in (0, 1) if algebra.is_sum(args[k]) and cancels[1 - k]]
        return []

    def _are_equal(self, a: ir.Expr, b: ir.Expr) -> bool:
        return self._algebra.number(a) == self._algebra.number(b)


def _is_wide_product(node: _Node) -> bool:
    return isinstance(node, ir.Op) and node.type == "int64" and node.op in ("mul", "*", "shl", "<<")


def _is_huge(value: ir.Expr) -> bool:
    """A finite constant that a driver may multiply by another into an infinity that it knows."""
    return isinstance(value, ir.Const) and math.sqrt(DTYPES[value.type].most) < abs(value.value) < math.inf


def _is_size(value: ir.Expr) -> bool:
    """Whether this is an absolute value, a root, a square, or a sum of those."""
    if not isinstance(value, ir.Op):
        return False
    if value.op == "add":
        return all(map(_is_size, value.args))
    return value.op in ("abs", "sqrt") or (value.op == "mul" and value.args[0] == value.args[1])


def _outline(expr: ir.Expr) -> Hashable:
    """An operator, and those of its operands: enough to tell that two expressions differ."""
    return tuple(each.op if isinstance(each, ir.Op) else None for each in (expr, *ir.operands(expr)))


def _kept_values(nodes: Sequence[_Node]) -> set[Hashable]:
    """The outlines of the float values that a kernel assigns, stores or chooses between."""
    keepers = (node for node in nodes if isinstance(node, ir.Assign | Access | ir.Select))
    return {_outline(value) for node in keepers for value in ir.operands(node) if value.type in ir.FLOATS}


def _masking(node: _Node) -> ir.Const | None:
    """The constant of `x & constant`."""
    if isinstance(node, ir.Op) and node.op == "and" and node.type in ir.INTEGERS:
        constants = [arg for arg in node.args if isinstance(arg, ir.Const)]
        return constants[0] if len(constants) == 1 else None
    return None


def _bits(mask: ir.Const, flipped: bool = False) -> int:
    return (~int(mask.value) if flipped else int(mask.value)) % 2 ** DTYPES[mask.type].bits


def _merging_masks(nodes: Sequence[_Node]) -> set[int]:
    """lavapipe on AVX-512 can lose the masks of `a & m | b & ~m` or `a ^ (a ^ b) & m`, on one side of a choice."""
    opposites = {_bits(mask, flipped=True) for mask in map(_masking, nodes) if mask}
    flips = (arg for node in nodes if isinstance(node, ir.Op) and node.op == "xor" for arg in node.args)
    return opposites | {_bits(mask) for mask in map(_masking, flips) if mask}
