"""Integers as polynomials of the thread's ids and of what else is not known, and which variables feed which."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from .. import ir
from ..ir.walk import subexpressions, variables_in

Polynomial = dict[tuple[str, ...], int]  # The sorted names of each term's factors -> its coefficient, which is not 0.

_MOST_TERMS, _MOST_FACTORS = 8, 4


def id_factor(of: str, axis: int) -> tuple[str]:
    return (f"{of}.{axis}",)


class Polynomials:
    """It looks through the variables that are assigned in one place, and takes no account of overflow."""

    def __init__(self, stmts: Sequence[ir.Stmt]) -> None:
        self._stmts, self._variables = stmts, dict[str, Polynomial]()
        self._known: dict[int, tuple[ir.Expr, Polynomial]] = {}
        counts = Counter(var.name for stmt in stmts for var in ir.assigned(stmt))
        for stmt in stmts:
            if isinstance(stmt, ir.Assign) and counts[stmt.target.name] == 1 and stmt.target.type in ir.INTEGERS:
                self._variables[stmt.target.name] = self.of(stmt.value)

    def of(self, expr: ir.Expr) -> Polynomial:
        if isinstance(expr, ir.Var):
            return self._variables.get(expr.name, {(expr.name,): 1})
        if id(expr) not in self._known:
            terms = self._terms(expr) if expr.type in ir.INTEGERS else None
            if terms is None or len(terms) > _MOST_TERMS or any(len(term) > _MOST_FACTORS for term in terms):
                terms = {(f"#{id(expr)}",): 1}
            self._known[id(expr)] = expr, {term: k for term, k in terms.items() if k}
        return self._known[id(expr)][1]

    def _terms(self, expr: ir.Expr) -> Polynomial | None:
        match expr:
            case ir.Const():
                return {(): int(expr.value)}
            case ir.Id():
                return {id_factor(expr.of, expr.axis): 1}
            case ir.Op(op="add", args=(ir.Id(of="block") as id, _) | (ir.Cast(value=ir.Id(of="block") as id), _)):
                return self.of(id)  # The other is the first block of its part.
            case ir.Cast():
                return self.of(expr.value)
            case ir.Op(op="add" | "sub", args=(a, b)):
                return plus(self.of(a), self.of(b), 1 if expr.op == "add" else -1)
            case ir.Op(op="neg", args=(a,)):
                return plus({}, self.of(a), -1)
            case ir.Op(op="shl", args=(a, ir.Const(value=int(count)))) if 0 <= count < 32:
                return plus({}, self.of(a), 2**count)
            case ir.Op(op="mul", args=(a, b)):
                return times(self.of(a), self.of(b))
        return None

    def fed_by(self, is_source: Callable[[ir.Expr], bool]) -> Callable[[ir.Expr], bool]:
        """A test of whether an expression has such a source in it, or reads a variable that any such may reach."""
        readers, todo, fed = defaultdict[str, list[str]](list), list[str](), set[str]()
        for stmt in self._stmts:
            if targets := [var.name for var in ir.assigned(stmt)]:
                for var in variables_in(*ir.operands(stmt)):
                    readers[var.name] += targets
                todo += targets if any(map(is_source, subexpressions(stmt))) else ()
        while todo:
            if (name := todo.pop()) not in fed:
                fed.add(name)
                todo += readers[name]
        return lambda expr: any(
            is_source(each) or (isinstance(each, ir.Var) and each.name in fed) for each in (expr, *subexpressions(expr))
        )


def plus(a: Polynomial, b: Polynomial, scale: int = 1) -> Polynomial:
    return {term: k for term in a | b if (k := a.get(term, 0) + scale * b.get(term, 0))}


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    product: Polynomial = {}
    for term, k in a.items():
        product = plus(product, {tuple(sorted(term + each)): n for each, n in b.items()}, k)
    return {term: (k + 2**63) % 2**64 - 2**63 for term, k in product.items()}
