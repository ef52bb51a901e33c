"""How far each value and each access moves from one thread to the next. It is a guess, and serves speed alone."""

from collections.abc import Mapping

from .. import ir
from .polynomials import Polynomial, Polynomials, plus, times

Touch = ir.Load | ir.Store | ir.Atomic

IRREGULAR: Polynomial = {("?",): 1}
NEAR = 4  # The most items from one lane to the next, for whole vectors and shuffles.
_MOST_SIZE = 12  # Terms and factors.
_LONG_RUN = 16  # A smaller divisor breaks up every gang.


class Steps:
    """Along one axis of the launch. A step is a polynomial of parameters, and is empty for a value that stays."""

    def __init__(self, kernel: ir.Kernel, axis: int) -> None:
        self._moving = ir.Id("local" if (kernel.info.block or (1, 1, 1))[axis] > 1 else "block", axis)
        stmts = list(ir.statements(kernel.body))
        self._values, self._variables = Polynomials(stmts), dict[str, Polynomial]()
        loops = any(isinstance(stmt, ir.For | ir.Loop) for stmt in stmts)
        for stmt in stmts * (1 + loops):  # A loop brings a value round to the text before it.
            for var in ir.assigned(stmt):
                self._variables[var.name] = _either(self._variables.get(var.name, {}), self._result(stmt))

    def _result(self, stmt: ir.Stmt) -> Polynomial:
        if isinstance(stmt, ir.Assign | ir.For):
            return self.of(ir.operands(stmt)[0])
        if isinstance(stmt, ir.Load) and stmt.array.space != "local" and not any(map(self.of, stmt.indices)):
            return {}
        return {} if isinstance(stmt, ir.Reduce) else IRREGULAR

    def of(self, expr: ir.Expr) -> Polynomial:
        if isinstance(expr, ir.Var):
            return self._variables.get(expr.name, {})
        args = ir.operands(expr)
        if not any(steps := [self.of(arg) for arg in args]):
            return {(): 1} if expr == self._moving else {}
        if expr.type not in ir.INTEGERS:
            return IRREGULAR
        if isinstance(expr, ir.Select):
            return _either(*steps[1:]) or IRREGULAR
        step = self._of_operator(expr, steps[0], steps[-1]) if isinstance(expr, ir.Op) else steps[0]
        return step if sum(1 + len(term) for term in step) <= _MOST_SIZE else IRREGULAR

    def _of_operator(self, expr: ir.Op, a: Polynomial, b: Polynomial) -> Polynomial:
        last = int(expr.args[-1].value) if isinstance(expr.args[-1], ir.Const) else None
        match expr.op:
            case "add" | "sub":
                return plus(a, b, 1 if expr.op == "add" else -1)
            case "neg":
                return plus({}, a, -1)
            case "mul" if not (a and b):
                return times(a or b, self._values.of(expr.args[1 if a else 0]))
            case "shl" if last is not None and 0 <= last < 32:
                return plus({}, a, 2**last)
            case "min" | "max" | "abs":
                return _either(a, b)
            case "floordiv" | "mod" | "and" | "shr" if not b and a.keys() == {()}:
                run = _LONG_RUN if last is None else 2 ** min(last, 32) if expr.op == "shr" else last + 1
                if run >= _LONG_RUN:
                    return a if expr.op in ("mod", "and") else {}
        return IRREGULAR

    def turns(self, loop: ir.For) -> Polynomial:
        """Of a loop that counts up by one."""
        return plus(self._values.of(loop.stop), self._values.of(loop.start), -1)

    def of_access(self, access: Touch) -> Polynomial:
        """In items."""
        step: Polynomial = {}
        if strides := getattr(access.array, "strides", None):
            for index, stride in zip(access.indices, strides, strict=True):
                step = plus(step, times(self.of(index), self._values.of(stride)))
            return step
        for index, extent in zip(access.indices, access.array.shape, strict=True):
            step = plus(times(step, self._values.of(extent)), self.of(index))
        return step


def constant(step: Polynomial, known: Mapping[str, int] = {}) -> int | None:
    """The number of items, where that follows from the `known` parameters."""
    total = 0
    for term, k in step.items():
        for factor in term:
            if factor not in known:
                return None
            k *= known[factor]
        total += k
    return total


def is_near(step: Polynomial, known: Mapping[str, int] = {}) -> bool:
    items = constant(step, known)
    return items is not None and abs(items) <= NEAR


def _either(a: Polynomial, b: Polynomial) -> Polynomial:
    """A value that stays is taken for the rare one, as at the edge of an image."""
    return IRREGULAR if a and b and a != b else a or b
