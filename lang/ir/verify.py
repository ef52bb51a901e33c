"""Checks all that a pass or a generator relies on: in each kernel that is loaded, and in tests after each pass."""

import math
import reprlib
from collections.abc import Sequence

from ...devices import templates
from ...devices.dtypes import DTYPES
from . import evaluate, nodes, uniformity
from .declare import REPEATS, Expression, Statement, UnknownNode
from .operators import ATOMIC_FEATURES, ATOMICS, INTEGERS, INTERNAL, PREDICATES, SAVED_OPERATORS, VALUES, value_type
from .tiles import OnTiles
from .walk import array_of, assigned, bodies, effects, operands, site_of


class Invalid(ValueError):
    pass


def need(holds: object, what: str, value: object) -> None:
    if not holds:
        raise Invalid(f"expected {what}, not {reprlib.repr(value)}")


def verify(kernel: nodes.Kernel, lowered: bool = False) -> None:
    """Raise `Invalid` for the first rule that is broken. Only a `lowered` kernel may have what passes add."""
    verifier = _Verifier(kernel, lowered)
    verifier.body(kernel.body)
    if not lowered:
        needed = {DTYPES[type].feature for type in verifier.types} - {None} | verifier.features
        need(needed <= {feature for feature, _ in kernel.info.requires}, "its features to be declared", needed)
        reached = not uniformity.divergent(kernel.body, verifier.threads)
        need(reached, "barriers that all threads reach", "one that some miss")


class _Verifier:
    def __init__(self, kernel: nodes.Kernel, lowered: bool) -> None:
        self._lowered, self._sites, self._has_log = lowered, kernel.info.sites, bool(kernel.log)
        self.features: set[str] = set()
        self.threads = math.prod(kernel.info.block or (1,))
        names = [each.name for each in (*kernel.params, *kernel.variables, *kernel.arrays, *kernel.tiles)]
        need(len(set(names)) == len(names), "names that differ", names)
        self._variables = {var.name: var.type for var in kernel.variables}
        self._readable = self._variables | {p.name: p.type for p in kernel.params if isinstance(p, nodes.Var)}
        self._arrays = {each.name: each for each in (*kernel.params, *kernel.arrays) if isinstance(each, nodes.Array)}
        for type in self._readable.values():
            need(type in VALUES, "a value's type", type)
        self.types = {*self._readable.values(), *(array.dtype for array in self._arrays.values())}
        self.types.update(tile.dtype for tile in kernel.tiles)
        self._counters: list[tuple[nodes.Var, ...]] = []  # Of the open loops.

    def _expression(self, expr: Expression) -> None:
        if isinstance(expr, nodes.Var):
            if self._readable.get(expr.name) != expr.type:
                need(self._lowered and expr.name in self._arrays, "a declared variable", expr)  # Or an address.
            return
        args = operands(expr)
        for arg in args:
            self._expression(arg)
        match expr:
            case nodes.Op():
                if expr.op in SAVED_OPERATORS and args:
                    _of_type(args, args[0].type)
                need(self._result(expr.op, [arg.type for arg in args]) == expr.type, f"the operands of {expr.op}", args)
            case nodes.Const() if expr.type == "int32" and type(expr.value) is int and abs(expr.value) < 2**31:
                pass  # Most constants are these, and every first call waits for this.
            case nodes.Const():
                need(type(expr.value) in (bool, int, float) and expr.type in VALUES, "a number", expr.value)
                held = evaluate.constant(expr.value, expr.type).value
                exact = repr(held) == repr(expr.value) or (self._lowered and held == expr.value)
                need(exact, f"a constant of {expr.type}", expr.value)
            case nodes.Id():
                known = expr.of in ("local", "block") or self._lowered
                need(known and type(expr.axis) is int and 0 <= expr.axis < 3, "an id", expr)
            case nodes.Cast():
                need(expr.type in VALUES, "a value's type", expr.type)
            case nodes.Bitcast():
                fits = expr.type in VALUES and DTYPES[expr.type].bits == DTYPES[expr.value.type].bits >= 32
                need(fits, "types of one width", (expr.value.type, expr.type))
            case nodes.Select():
                _of_type(args[:1], "bool")
                _of_type(args[1:], expr.type)
            case _ if not self._lowered:
                raise UnknownNode(expr, "the verifier")
        self.types.add(expr.type)

    def _result(self, op: str, types: list[str]) -> str | None:
        """None where the operator does not take such operands."""
        if op in SAVED_OPERATORS:
            count, allowed = SAVED_OPERATORS[op]
            if len(types) == count and types[0] in allowed:
                return "bool" if op in PREDICATES else types[0]
        elif op in INTERNAL and self._lowered:
            wanted, result = INTERNAL[op]
            if types == [types[0] if each == "T" else each for each in wanted]:
                return types[0] if result == "T" else result
        return None

    def body(self, body: Sequence[Statement]) -> None:
        for stmt in body:
            for operand in operands(stmt):
                self._expression(operand)
            targets, site = assigned(stmt), site_of(stmt)
            for target in targets:
                free = not any(target in counters for counters in self._counters)
                need(free and self._variables.get(target.name) == target.type, "a free variable", target)
            need(len(targets) < 2 or len(set(targets)) == len(targets), "targets that differ", targets)
            need(site is None or (type(site) is int and 0 <= site < len(self._sites)), "a site", site)
            if site is not None and not isinstance(stmt, nodes.Report) and not self._lowered:
                need(self._sites[site][0] not in templates.KINDS, "a site with a plain message", site)
            self._statement(stmt)
            repeats = REPEATS in effects(stmt)
            if repeats:
                self._counters.append(targets)
            for inner in bodies(stmt):
                self.body(inner)
            if repeats:
                self._counters.pop()

    def _statement(self, stmt: Statement) -> None:
        match stmt:
            case nodes.Assign():
                _of_type([stmt.value], stmt.target.type)
            case nodes.Load():
                self._access(stmt, stmt.targets, (1, 4))
            case nodes.Store():
                self._access(stmt, stmt.values, (1, 4))
            case nodes.Atomic():
                need(stmt.op in ATOMICS, "an atomic operation", stmt.op)
                count, dtypes = ATOMICS[stmt.op]
                need(stmt.array.dtype in dtypes and stmt.array.space != "local", "an array for atomics", stmt.array)
                self._access(stmt, stmt.values, (count,))
                _of_type(assigned(stmt), stmt.array.dtype)
                self.features.update(filter(None, [ATOMIC_FEATURES.get(stmt.array.dtype)]))
            case nodes.If():
                _of_type([stmt.condition], "bool")
            case nodes.For():
                need(stmt.var.type in INTEGERS, "an integer counter", stmt.var)
                _of_type(operands(stmt), stmt.var.type)
            case nodes.Break() | nodes.Continue():
                need(self._counters, "a statement that needs no loop", stmt)
            case nodes.Reduce():
                numbers = stmt.op in ("add", "min", "max") and stmt.target.type != "bool"
                need(numbers and self._is_group(stmt.width), "a reduction of numbers over a group", stmt)
                _of_type([stmt.value], stmt.target.type)
            case nodes.Collective():
                own, given = stmt.target.type, [value.type for value in stmt.values]
                forms = {"scan": own != "bool" and [own], "shuffle": [own, "int32"]}
                forms["ballot"] = own == "uint32" and self._is_group(stmt.width) and stmt.width <= 32 and ["bool"]
                need(self._is_group(stmt.width) and forms.get(stmt.op) == given, "an exchange within a group", stmt)
            case nodes.Report():
                need(stmt.site is not None, "a site", stmt.site)
                kind, text = self._sites[stmt.site]
                need(kind in templates.KINDS and (self._has_log or kind != "print"), "a site of a template", kind)
                need(templates.types_of(kind, text) == [v.type for v in stmt.values], "its template's values", text)
            case nodes.Fail():
                need(stmt.site is not None, "a site", stmt.site)
            case OnTiles():
                from .tile_rules import is_sound

                array = array_of(stmt)
                need(not array or self._arrays.get(array.name) == array, "a declared array", array)
                need(is_sound(stmt), f"tiles that suit a {type(stmt).__name__}", (stmt.tile, stmt.views))
            case nodes.Loop() | nodes.Return() | nodes.Barrier() | nodes.Breakpoint():
                pass
            case _ if self._lowered:
                need(stmt._is_sound(), f"a sound {type(stmt).__name__}", stmt)
            case _:
                raise UnknownNode(stmt, "the verifier")

    def _is_group(self, width: int) -> bool:
        divides = type(width) is int and width > 0 and self.threads % width == 0
        return divides and (width == self.threads or width.bit_count() == 1)

    def _access(
        self, stmt: nodes.Load | nodes.Store | nodes.Atomic, items: Sequence[Expression], counts: tuple[int, ...]
    ) -> None:
        array = stmt.array
        need(self._arrays.get(array.name) == array, "a declared array", array)
        need(array.writable or isinstance(stmt, nodes.Load), "a writable array", array.name)
        need(len(stmt.indices) == len(array.shape), "an index for each axis", stmt.indices)
        need(len(items) in counts, f"{' or '.join(map(str, counts))} items", items)
        _of_type(stmt.indices, array.shape[0].type)
        widened = self._lowered and items[0].type == DTYPES[array.dtype].compute
        _of_type(items, items[0].type if widened else value_type(array.dtype))


def _of_type(values: Sequence[Expression], type: str) -> None:
    for value in values:
        if value.type != type:
            need(False, f"a value of {type}", value)
