"""Writes code a second time for the usual gang: the one that no edge of an image, and no end of a row, cuts through.

There `min(x + 1, width - 1)` is `x + 1`, `i // width` is the same in all lanes, and `i % width` counts up. So accesses
that would be gathers are whole vectors. Scalar tests say which form a gang takes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeGuard

from .. import ir
from ..ir.build import Builder, Names, every, op
from ..ir.walk import (
    Body,
    array_of,
    bodies,
    each_body,
    exits,
    map_bodies,
    map_operands,
    map_targets,
    subexpressions,
    variables_in,
    with_operands,
)
from . import cost, ends
from .divergence import Divergence
from .liveness import Liveness
from .nodes import First, ShortLoop, Usual

_ROUNDS = 3  # Each finds what the last has laid open in the loops of its usual form.
_MOST_SIZE = 2400  # In operations, of all the code that one round writes twice.
_MOST_TEST_SIZE = 64
_MOST_TURNS, _MOST_UNROLLED = 9, 1200  # Of a loop that it writes out, and the operations in that.
_WORDS = ("int32", "uint32")

# For each variable that the code has set so far, its value as that can be worked out at the start, or else None.
Held = dict[ir.Var, ir.Expr | None]


def specialise(body: Body, lanes: int, clear: bool) -> Body:
    """Of a body that has been cut into phases. It gives the same one if there is nothing to gain.

    With `clear`, the usual gang is also one whose lanes pass all checks, and take each branch on their ids together.
    """
    names, changed = Names(pattern="usual.{count}", one_count=True), each_body(body, _as_selects)
    for round in range(_ROUNDS):
        versions = _Versions(changed, lanes, names.numbered)
        changed = versions.within(changed, 0, clear and not round)
        body = changed if versions.made else body
        if not any(isinstance(stmt, ir.Loop) for made in versions.made for stmt in ir.statements(made.then)):
            break
    return body


def _as_selects(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    """`if x < 0: x = 0` is a clamp too."""
    for stmt in body:
        arms = bodies(stmt) if type(stmt) is ir.If and len(stmt.then) == 1 and len(stmt.otherwise) < 2 else ((), ())
        assigns = [each for each in arms[0] + arms[1] if isinstance(each, ir.Assign) and cost.size(each) < 8]
        targets = {each.target for each in assigns}
        if isinstance(stmt, ir.If) and len(targets) == 1 and len(assigns) == len(arms[0] + arms[1]):
            target, values = assigns[0].target, [each.value for each in assigns]
            if target.type == "int32":
                stmt = ir.Assign(target, ir.Select("int32", stmt.condition, *[*values, target][:2]))
        yield stmt


def _size(body: Sequence[ir.Stmt]) -> int:
    """In operations, as the usual form has it."""
    return sum(cost.size(s) + sum(map(_size, bodies(s))) * (s.count if _is_unrolled(s) else 1) for s in body)


def _is_unrolled(stmt: ir.Stmt) -> TypeGuard[ShortLoop]:
    """With each turn written out, the tests of all can be made at the start."""
    if not (isinstance(stmt, ShortLoop) and 0 < stmt.count <= _MOST_TURNS):
        return False
    return stmt.count * _written_out(stmt.body) <= _MOST_UNROLLED


def _written_out(body: Sequence[ir.Stmt]) -> int:
    return sum(cost.size(s) + sum(map(_written_out, bodies(s))) * (getattr(s, "count", 0) or 1) for s in body)


def _rolled(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    """Code that seldom runs is not worth writing out for each turn."""
    return (replace(stmt, turns=0) if isinstance(stmt, ShortLoop) else stmt for stmt in body)


def _indexing(body: Sequence[ir.Stmt]) -> set[ir.Var]:
    """The variables that go into addresses."""
    sources, todo, found = defaultdict[ir.Var, list[ir.Var]](list), list[ir.Var](), set[ir.Var]()
    for stmt in ir.statements(body):
        if isinstance(stmt, ir.Assign):
            sources[stmt.target] += variables_in(stmt.value)
        elif array_of(stmt):
            todo += variables_in(ir.operands(stmt)[0])
    while todo:
        if (var := todo.pop()) not in found:
            found.add(var)
            todo += sources[var]
    return found


class _Versions:
    """One round, over the outermost bodies that have something to gain."""

    def __init__(self, body: Body, lanes: int, fresh: Callable[[str], str]) -> None:
        self._fresh, self._live, self._indexing = fresh, Liveness(body), _indexing(body)
        self._divergence = Divergence(body, self._live, lanes)
        self._room = _MOST_SIZE
        self.made: list[Usual] = []

    def within(self, body: Body, outliving: int, clear: bool = False) -> Body:
        """Look into the statements of a body. `outliving` is what code outside it may read."""
        return tuple(self._into(stmt, outliving, clear) if bodies(stmt) else stmt for stmt in body)

    def _into(self, stmt: ir.Stmt, outliving: int, clear: bool) -> ir.Stmt:
        outliving |= self._live.after[id(stmt)] | (self._live.before[id(stmt)] if isinstance(stmt, ir.Loop) else 0)
        if isinstance(stmt, Usual):
            return replace(stmt, then=self.within(stmt.then, outliving))
        return map_bodies(stmt, lambda inner: self._twice(inner, outliving, clear))

    def _twice(self, body: Body, outliving: int, clear: bool) -> Body:
        start = next((k for k, stmt in enumerate(body) if clear or self._may_gain(stmt)), len(body))
        inside = list(ir.statements(rest := body[start:]))
        size = _size(rest)
        if not rest or size > self._room or any(isinstance(stmt, ir.Reduce | Usual) for stmt in inside):
            return self.within(body, outliving)
        live = Liveness(rest)
        shared = {*live.members(live.at_start), *self._live.members(outliving)}
        form = _Form(self._fresh, self._divergence, self._indexing, (v for v in live.variables if v not in shared))
        usual = form.copy(rest, {}, clear)
        if not (form.tests and form.gains):
            return self.within(body, outliving)
        self._room -= size
        tests = sorted(form.tests, key=lambda test: not self._divergence.is_uniform(test))  # Those may leave the loop.
        self.made.append(both := Usual(every(First("bool", test) for test in tests), usual, each_body(rest, _rolled)))
        return *self.within(body[:start], outliving), *form.body, both

    def _may_gain(self, stmt: ir.Stmt) -> bool:
        if isinstance(stmt, ir.If) or _is_unrolled(stmt):
            return any(self._may_gain(each) for body in bodies(stmt) for each in body)
        words = isinstance(stmt, ir.Assign) and stmt.target.type in _WORDS
        return words and not self._divergence.stride_of(ir.assigned(stmt)[0])


class _Form(Builder):
    """Copies code as it is where `tests` pass. Those, and the integers that they concern, are worked out in `body`."""

    def __init__(
        self, fresh: Callable[[str], str], divergence: Divergence, indexing: set[ir.Var], own: Iterable[ir.Var]
    ) -> None:
        super().__init__(fresh)
        self._divergence, self._indexing = divergence, indexing
        self._renamed = {var: self.variable(var.type) for var in own}  # A variable has one stride in all its uses.
        self._early: dict[ir.Expr, ir.Var] = {}
        self._guesses: list[ir.Expr] = []
        self.tests: dict[ir.Expr, None] = {}
        self.gains = False

    def copy(self, body: Body, held: Held, clear: bool) -> Body:
        result = []
        for stmt in body:
            if _is_unrolled(stmt):
                result += self.copy(stmt.body[1:] * stmt.count, held, clear)
                continue
            if clear and isinstance(stmt, ir.If) and (arm := self._arm(stmt, held)) is not None:
                result += self.copy(arm, held, clear)
                continue
            if clear and (valid := getattr(stmt, "valid", None)) and self._holds(valid, held):
                stmt = replace(stmt, valid=None, shown=())
            changed = dict.fromkeys(var for each in ir.statements([stmt]) for var in ir.assigned(each))
            held.update(changed if isinstance(stmt, ir.Loop) else {})
            new = map_operands(stmt, lambda expr: self._copied(expr, held))
            new = map_bodies(new, lambda inner: self.copy(inner, dict(held), clear))
            if isinstance(stmt, ir.Assign) and (value := self._assigned(stmt, held)):
                changed[stmt.target] = value
                new = replace(new, value=value) if isinstance(value, ir.Var) else new
            elif array_of(stmt) and not self._divergence.stride_of(ir.operands(stmt)[0]):
                self.gains |= bool(self._divergence.stride_of(ir.operands(new)[0]))
            held.update(changed)
            result.append(map_targets(new, lambda var: self._renamed.get(var, var)))
        return tuple(result)

    def _arm(self, stmt: ir.If, held: Held) -> Body | None:
        """That which all lanes take, of a branch at an edge."""
        if not self._divergence.stride_of(stmt.condition):
            for arm, test in ((stmt.then, stmt.condition), (stmt.otherwise, op("not", stmt.condition))):
                if not exits(arm) and self._holds(test, held):
                    return arm
        return None

    def _holds(self, condition: ir.Expr, held: Held) -> bool:
        self._guesses = []
        if holds := bool(early := self._at_start(condition, held)) and self._assume(early):
            self.tests |= dict.fromkeys(self._guesses)
            self.gains = True
        return holds

    def _copied(self, expr: ir.Expr, held: Held) -> ir.Expr:
        if not isinstance(expr, ir.Var):
            return with_operands(expr, [self._copied(arg, held) for arg in ir.operands(expr)])
        if isinstance(value := held.get(expr), ir.Var):
            return value
        return self._renamed.get(expr, expr)

    def _assigned(self, stmt: ir.Assign, held: Held) -> ir.Expr | None:
        """A variable of `body` for an integer, and for a condition an expression that `body` could evaluate."""
        if stmt.target.type not in ("bool", *_WORDS):
            return None
        self._guesses = []
        if (value := self._at_start(stmt.value, held)) is None:
            return None
        if stmt.target.type == "bool":
            plain = not self._guesses and not isinstance(value, ir.Var) and cost.size(value) < _MOST_TEST_SIZE
            return value if plain else None
        divides = any(isinstance(each, ir.Op) and each.op in ("floordiv", "mod") for each in subexpressions(stmt))
        if not self._divergence.stride_of(value) or (self._guesses and not (divides or stmt.target in self._indexing)):
            return None
        self.tests |= dict.fromkeys(self._guesses)
        self.gains |= divides and bool(self._guesses)
        return self._kept(value)

    def _kept(self, value: ir.Expr) -> ir.Var:
        if value not in self._early:
            self._early[value] = self.let(value)
            self._divergence.define(self._early[value], value)
        return self._early[value]

    def _at_start(self, expr: ir.Expr, held: Held) -> ir.Expr | None:
        if isinstance(expr, ir.Var):
            return held.get(expr, expr)
        args = [self._at_start(arg, held) for arg in ir.operands(expr)]
        if None in args:
            return None
        value = with_operands(expr, filter(None, args))
        if value.type in _WORDS and not self._divergence.stride_of(value):
            return self._guessed(value) or value
        return value

    def _guessed(self, value: ir.Expr) -> ir.Expr | None:
        match value:
            case ir.Select(condition=test, if_true=a, if_false=b):
                # The plainer arm is the usual one: `x - width if x >= width else x`.
                first = (self._stride(a) > 0, -cost.size(a)) >= (self._stride(b) > 0, -cost.size(b))
                arms = [(a, test), (b, op("not", test))][:: 1 if first else -1]
                return next((arm for arm, chosen in arms if self._stride(arm) and self._assume(chosen)), None)
            case ir.Op(op="min" | "max", args=(a, b)):
                a, b = (a, b) if self._stride(a) else (b, a)
                return a if self._assume(op("le" if value.op == "min" else "ge", a, b)) else None
            case ir.Op(op="abs", args=(a,)):
                return a if self._assume(op("ge", a, 0)) else None
            case ir.Op(op="floordiv" | "mod" | "shr" | "and", args=(a, b)) if self._stride(a) > 0:
                return self._divided(value.op, a, b) if self._divergence.is_uniform(b) else None
        return None

    def _divided(self, name: str, a: ir.Expr, b: ir.Expr) -> ir.Expr | None:
        division = op("floordiv", First(a.type, a), b)
        if name in ("shr", "and"):  # As the front end writes a division by a power of two.
            given = int(b.value) if isinstance(b, ir.Const) else -1
            bits = given if name == "shr" else given.bit_length() if given + 1 == 2 ** given.bit_length() else 0
            if not 0 < bits < 31:
                return None
            division, b = op("shr", First(a.type, a), bits), ir.Const(a.type, 2**bits)
        if isinstance(b, ir.Const) and b.value < 2 * self._stride(a) * self._divergence.lanes:
            return None
        quotient = self._kept(division)
        rest = self._kept(op("sub", a, op("mul", quotient, b)))
        if not self._assume(op("and", op("ge", a, 0), op("lt", rest, b))):
            return None
        return rest if name in ("mod", "and") else quotient

    def _stride(self, value: ir.Expr) -> int:
        spacing = self._divergence.stride_of(value)
        return spacing.stride if spacing else 0

    def _assume(self, condition: ir.Expr) -> bool:
        tests = ends.surely(condition, self._divergence)
        self._guesses += tests or ()
        return bool(tests)
