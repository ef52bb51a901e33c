"""Compiles expressions to values."""

import ast
import enum
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...registry import ArgumentTypeError
from .. import ir
from . import calls, intrinsics, memory, operators, reports, tiles, tuples
from .arithmetic import shared_form, truth
from .attributes import Bound, attribute, suggestion
from .builder import FALSE, TRUE, Builder
from .choices import join, select
from .comparisons import compare
from .definition import UNSET, Definition
from .generators import Generator
from .scope import Scope
from .source import Place, Refusal
from .types import Array, TypeParameter, dtype_of, shaped_of, type_named
from .values import NUMBER, Complex, Inlinable, Row, Tile, Value, Vector, Weak, constant_int, describe, items, limited

_INSTEAD = {
    ast.Lambda: "a kernel cannot define functions: write an @al.func outside it.",
    ast.NamedExpr: "`:=` is not in the kernel language: assign on a line of its own.",
    ast.Slice: "a kernel cannot slice an array: index single items, or slice the buffer that you pass.",
    ast.Starred: "`*` can only spread a tuple into a call or into another tuple.",
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.Await), "a kernel cannot pause: write its results to an array."),
}


class Outside(dict[str, Value]):
    """Names whose values are already the compiler's own, as the constants of a source text are."""


class Expressions(ABC):
    """The expressions of one function, in one place where it is inlined."""

    def __init__(self, b: Builder, definition: Definition, caller: Place | None = None) -> None:
        self.b, self.definition, self.caller = b, definition, caller
        self.scope = Scope(b, ())
        self.call = 0  # Tells this place from the others where the function is inlined.
        self.types: dict[TypeParameter, str] = {}  # What its arguments have made of each.
        self.variables: Mapping[Any, Value] = {}  # As in `Place`.
        self._comprehended: dict[str, Value] = {}
        self._indices: dict[ast.AST, Value] = {}  # Of the target that is being assigned, once each is known.

    @abstractmethod
    def inline(self, definition: Definition, args: list[Value], kwargs: dict[str, Value]) -> Value:
        """Compile a call of a helper."""

    def place(self, node: ast.AST) -> Place:
        return Place(self.definition.source, node, self.definition.node.name, self.caller, self.variables)

    def value(self, node: ast.expr, lazy: bool = False, loads: bool = True) -> Value:
        """Unless it is `lazy`, a generator gives its items at once, as a tuple.

        Unless it `loads`, an item of several numbers stays a `Row`, so that a part of it can be taken or assigned.
        """
        around, self.b.at = self.b.at, (self.call, node)
        try:
            self.b.budget.spend()
            method = getattr(self, f"_{type(node).__name__.lower()}", None)
            if method is None:
                raise Refusal(_INSTEAD.get(type(node), "a kernel has no dicts or sets: use a tuple, or an array."))
            value = method(node)
            if not lazy and isinstance(value, Generator):
                self.b.place = self.place(node)
                value = tuple(value)
            elif loads and type(value) is Row:
                self.b.place = self.place(node)
                value = memory.loaded(self.b, value)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None
        self.b.at = around
        if isinstance(value, ir.Expr) and value.type not in self.b.first_use:
            self.b.first_use[value.type] = self.place(node)
        return value

    def condition(self, node: ast.expr) -> ir.Expr:
        """As `value`, where only the truth matters, so that the operands of `and` and `or` need no common type."""
        if isinstance(node, ast.BoolOp):
            return self._chain(node.op, [functools.partial(self.condition, each) for each in node.values])
        value = self.value(node)
        try:
            return truth(self.b, value)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None

    def _constant(self, node: ast.Constant) -> Value:
        if isinstance(node.value, bytes) or node.value is ...:
            raise Refusal(f"a kernel has no {type(node.value).__name__} values: use integers and floats.")
        return self.b.capture(node.value)

    def _joinedstr(self, node: ast.JoinedStr) -> Value:
        return reports.joined([self.value(part) for part in node.values])

    def _formattedvalue(self, node: ast.FormattedValue) -> Value:
        value, spec = self.value(node.value), self.value(node.format_spec) if node.format_spec else ""
        return reports.formatted(self.b, value, spec, "" if node.conversion < 0 else chr(node.conversion))

    def _name(self, node: ast.Name) -> Value:
        name, names = node.id, self.definition.names
        if name in self._comprehended:
            return self._comprehended[name]
        if name in self.scope.names:
            return self.scope.read(name)
        if (found := names.get(name, UNSET)) is UNSET:
            hint = suggestion(name, [each for each in (*self.scope.names, *names) if each != name])
            raise Refusal(f"{name!r} is not defined.{hint} Helpers and constants go above the kernel that uses them.")
        value = found if isinstance(names, Outside) else self.b.capture(found)
        return type_named(self.types[value]) if isinstance(value, TypeParameter) and value in self.types else value

    def _attribute(self, node: ast.Attribute) -> Value:
        owner = self.value(node.value, loads=False)
        self.b.place = self.place(node)
        found = attribute(self.b, owner, node.attr, closed=isinstance(self.definition.names, Outside))
        is_property = isinstance(found, Bound) and found.is_property
        return self.inline(found._definition, [found.record], {}) if is_property and found._definition else found

    def _index_of(self, node: ast.Subscript) -> Value:
        """With a slice in it, it is a list."""
        if (index := self._indices.get(node)) is not None:
            return index
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if any(isinstance(part, ast.Slice) for part in parts):
            index = [self._bounds(part) if isinstance(part, ast.Slice) else self.value(part) for part in parts]
        else:
            index = self.value(node.slice)
        if node in self._indices:
            index = self._indices[node] = shared_form(self.b, index, hint="index")
        return index

    def _subscript(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value, loads=False)
        if isinstance(owner, ir.Array) and owner.shape and (part := _has_slice(node)):
            raise self.place(part).error(_INSTEAD[ast.Slice])
        return self._item(node, owner, self._index_of(node))

    def _item(self, node: ast.Subscript, owner: Value, index: Value) -> Value:
        self.b.place = self.place(node)
        if isinstance(owner, Tile):
            return tiles.indexed(owner, index)
        if isinstance(owner, Row) and (isinstance(index, list | Vector) or isinstance(node.slice, ast.List)):
            owner = memory.loaded(self.b, owner)
        if isinstance(owner, tuple) and not isinstance(owner, Complex):
            if isinstance(index, list):
                return tuples.sliced(self.b, owner, index)
            if isinstance(owner, Vector) and (isinstance(index, Vector) or isinstance(node.slice, ast.List)):
                return Vector(
                    [tuples.pick(self.b, owner, each) for each in items(index)]
                )  # Each names a row, not an axis.
            for each in index if isinstance(index, tuple) else (index,):  # A captured NumPy table takes t[i, j].
                owner = tuples.pick(self.b, items(owner), each)
            return owner
        if isinstance(owner, type) and issubclass(owner, Array):
            item, *axes = index if isinstance(index, tuple) and len(index) == 2 else (index,)
            item = item if dtype_of(item) or shaped_of(item) or isinstance(item, TypeParameter) else describe(item)
            try:
                return owner.__class_getitem__((item, constant_int(axes[0], "the count of axes")) if axes else item)
            except ArgumentTypeError as error:
                raise Refusal(error) from None
        if isinstance(owner, enum.EnumType):
            owner = dict[Any, Any](owner.__members__)
        if isinstance(owner, Mapping):
            key = index.value if isinstance(index, ir.Const) else index
            if not isinstance(key, str | int) or key not in owner:
                raise Refusal(f"{describe(key)} is no key of this dict: use one that is known at compile time.")
            return self.b.capture(owner[key])
        return memory.subscript(self.b, owner, index)

    def _bounds(self, node: ast.Slice) -> slice:
        ends = (node.lower, node.upper, node.step)
        start, stop, step = (end and constant_int(self.value(end), "each end of a slice") for end in ends)
        if step == 0:
            raise Refusal("the step of a slice cannot be 0.")
        return slice(start, stop, step)

    def _tuple(self, node: ast.Tuple | ast.List) -> Value:
        return limited(tuple(self._spread(node.elts)))

    _list = _tuple

    def _spread(self, nodes: Sequence[ast.expr], lazy: bool = False) -> Iterator[Value]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread = items(self.value(node.value))
                self.b.budget.spend(len(spread))
                yield from spread
            else:
                yield self.value(node, lazy)

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Generator:
        def within(names: dict[str, Value], method: Callable[[ast.expr], Value], part: ast.expr) -> Value:
            outer, self._comprehended = self._comprehended, names
            result = method(part)
            self._comprehended = outer
            return result

        def run(clauses: list[ast.comprehension], names: dict[str, Value], values: Iterable[Value]) -> Iterator[Value]:
            clause, *inner = clauses
            for item in values:
                for target, part in self.unpack(clause.target, item):
                    if not isinstance(target, ast.Name):
                        raise Refusal("the variable of a comprehension must be a plain name.")
                    names[target.id] = shared_form(self.b, part) if isinstance(part, ir.Expr | Weak) else part
                if all(_constant_truth(within(names, self.condition, test)) for test in clause.ifs):
                    if inner:
                        yield from run(inner, names, within(names, source, inner[0].iter))
                    else:
                        yield within(names, self.value, node.elt)

        def source(part: ast.expr) -> Value:
            value = self.value(part, lazy=True)
            return value if isinstance(value, Generator) else shared_form(self.b, items(value))

        produce = functools.partial(run, node.generators, dict(self._comprehended))
        return Generator(self.b, produce, source(node.generators[0].iter))

    def _listcomp(self, node: ast.ListComp) -> Value:
        return tuple(self._generatorexp(node))

    def unpack(self, target: ast.expr, value: Value) -> Iterator[tuple[ast.expr, Value]]:
        """Each single target of an assignment, with its part of `value`."""
        if not isinstance(target, ast.Tuple | ast.List):
            yield target, value
            return
        if any(isinstance(each, ast.Starred) for each in target.elts):
            raise Refusal("`*` cannot collect items here: name each one, or slice the tuple.")
        value = tuple(value) if isinstance(value, Generator) else value
        if not isinstance(value, tuple) or len(value) != len(target.elts):
            raise Refusal(f"a tuple of {len(target.elts)} is needed to unpack here, not {describe(value)}.")
        for each, part in zip(target.elts, value, strict=True):
            yield from self.unpack(each, part)

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.b.op("not", self.condition(node.operand))
        return self._operation(operators.NAMES[type(node.op)], self.value(node.operand))

    def _operation(self, name: str, *args: Value) -> Value:
        if isinstance(args[0], NUMBER) and isinstance(args[-1], NUMBER) or not (own := operators.method(name, args)):
            return (operators.binary if args[1:] else operators.unary)(self.b, name, *args)
        return self.inline(*own, {})

    def _binop(self, node: ast.BinOp) -> Value:
        chain = [node]  # A long sum leans left; following it in a loop spares the stack.
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        value = self.value(chain[-1].left)
        for link in reversed(chain):
            value = self.binary(link, link.op, value, self.value(link.right))
        return value

    def binary(self, node: ast.AST, op: ast.operator, left: Value, right: Value) -> Value:
        try:
            name = operators.NAMES[type(op)]
            if name == "pow" or isinstance(left, tuple | Tile) or isinstance(right, tuple | Tile):
                self.b.place = self.place(node)
            return self._operation(name, left, right)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None

    def _compare(self, node: ast.Compare) -> Value:
        operands = [self.value(node.left)]

        def link(op: ast.cmpop, right: ast.expr) -> Value:
            value = self.value(right, lazy=isinstance(op, ast.In | ast.NotIn))
            operands.append(value if right is node.comparators[-1] else shared_form(self.b, value))
            self.b.place = self.place(node) if tiles.has_tile(operands) else self.b.place
            return compare(self.b, op, *operands[-2:])

        pairs = zip(node.ops, node.comparators, strict=True)
        return self._chain(ast.And(), [functools.partial(link, *pair) for pair in pairs])

    def _chain(self, op: ast.boolop, links: Sequence[Callable[[], Value]]) -> Value:
        """`and` or `or`. It gives the operand that decides it, as Python does."""
        b, result = self.b, links[0]()
        for link in links[1:]:
            if getattr(result, "type", None) == "bool":
                test, decided = result, FALSE if isinstance(op, ast.And) else TRUE
            else:
                decided = shared_form(b, result)
                test = truth(b, decided)
            arms = (link, lambda decided=decided: decided)
            result = self._either(test, *(arms if isinstance(op, ast.And) else arms[::-1]))
        return result

    def _boolop(self, node: ast.BoolOp) -> Value:
        return self._chain(node.op, [functools.partial(self.value, each) for each in node.values])

    def _ifexp(self, node: ast.IfExp) -> Value:
        test = self.condition(node.test)
        return self._either(test, lambda: self.value(node.body), lambda: self.value(node.orelse))

    def _either(self, test: ir.Expr, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        b = self.b
        if isinstance(test, ir.Const):
            return if_true() if test.value else if_false()
        with b.nested() as then:
            first = if_true()
        with b.nested() as otherwise:
            second = if_false()
        is_harmless = all(isinstance(stmt, ir.Assign) for stmt in then + otherwise)  # To run either way.
        if is_harmless and not tiles.has_tile((first, second)):
            b.body += then + otherwise
            return select(b, test, first, second)
        result = join(b, (first, second), (then, otherwise))
        b.emit(ir.If(test, tuple(then), tuple(otherwise)))
        return result

    def _call(self, node: ast.Call) -> Value:
        function = self.value(node.func)
        lazy = isinstance(function, Inlinable) or any([function is each for each in intrinsics.TAKE_GENERATORS])
        args = list(self._spread(node.args, lazy))
        if not all(keyword.arg for keyword in node.keywords):
            raise Refusal("`**` cannot spread arguments in a kernel: name each one.")
        kwargs = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        self.b.place = self.place(node)
        if isinstance(function, Inlinable) and function._definition:
            first = [function.record] if isinstance(function, Bound) else []
            return self.inline(function._definition, first + args, kwargs)
        return calls.call(self.b, function, args, kwargs, self.types)


def _has_slice(node: ast.Subscript) -> ast.AST | None:
    return next((part for part in getattr(node.slice, "elts", [node.slice]) if isinstance(part, ast.Slice)), None)


def _constant_truth(test: ir.Expr) -> bool:
    if not isinstance(test, ir.Const):
        raise Refusal("the `if` of a comprehension must be known at compile time: write `a if test else b` instead.")
    return bool(test.value)
