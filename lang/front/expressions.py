"""Compiles expressions to values."""

import ast
import difflib
import enum
import functools
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...registry import ArgumentTypeError
from .. import ir
from . import intrinsics, memory, namesakes, reports
from .arithmetic import apply, cast, shared_form, to_int, truth
from .builder import FALSE, TRUE, Builder
from .choices import join, select
from .comparisons import compare
from .definition import UNSET, Definition
from .generators import Generator
from .intrinsics import Intrinsic
from .powers import power
from .promotion import count
from .scope import Scope
from .source import Place, Refusal
from .types import BY_DTYPE, Array, TypeParameter, dtype_of, type_named
from .values import (
    NUMBER,
    Choice,
    Either,
    Held,
    Inlinable,
    Member,
    Range,
    Record,
    Table,
    Value,
    Vector,
    Weak,
    constant_int,
    default_type,
    describe,
    items,
    limited,
)
from .vectors import by_items, has_array

_OPERATORS = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "shl", ast.RShift: "shr"},
    ast.Pow: "pow",
}
_IN_PYTHON = {"div": "truediv", "and": "and_", "or": "or_", "shl": "lshift", "shr": "rshift", "not": "invert"}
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

    @abstractmethod
    def inline(self, definition: Definition, args: list[Value], kwargs: dict[str, Value]) -> Value:
        """Compile a call of a helper."""

    def place(self, node: ast.AST) -> Place:
        return Place(self.definition.source, node, self.definition.node.name, self.caller, self.variables)

    def value(self, node: ast.expr, lazy: bool = False) -> Value:
        """Unless it is `lazy`, a generator gives its items at once, as a tuple."""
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
        if isinstance(node.value, complex | bytes) or node.value is ...:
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
            hint = _suggestion(name, [each for each in (*self.scope.names, *names) if each != name])
            raise Refusal(f"{name!r} is not defined.{hint} Helpers and constants go above the kernel that uses them.")
        value = found if isinstance(names, Outside) else self.b.capture(found)
        return type_named(self.types[value]) if isinstance(value, TypeParameter) and value in self.types else value

    def _attribute(self, node: ast.Attribute) -> Value:
        owner, name = self.value(node.value), node.attr
        if isinstance(owner, ir.Array):
            if name == "size":
                return count(self.b, functools.reduce(functools.partial(self.b.op, "mul"), owner.shape))
            shape = tuple([count(self.b, extent) for extent in owner.shape])
            facts = {"shape": shape, "ndim": len(owner.shape), "dtype": BY_DTYPE[owner.dtype]}
            if name not in facts:
                raise Refusal(f"an array has .shape, .size, .ndim and .dtype, but no .{name}: loop over its items.")
            return facts[name]
        if name == "value" and isinstance(owner, Held | Choice | Weak) and default_type(owner) == "int32":
            return owner  # A member of an IntEnum that has been in a variable.
        owner = owner.original if isinstance(owner, Record | Table | Member) else owner
        ours = type(owner) in (tuple, Vector, Either) or isinstance(owner, NUMBER | Range | Intrinsic | Inlinable | str)
        ours = (ours or dtype_of(owner)) and not isinstance(owner, enum.Enum)
        closed = isinstance(self.definition.names, Outside) and not isinstance(owner, Namespace)
        if ours or closed or name.startswith("__"):
            raise Refusal(f"{describe(owner)} has no attribute {name!r} in a kernel: use the functions of `al`.")
        if (found := getattr(owner, name, UNSET)) is UNSET:
            raise Refusal(f"{describe(owner)} has no attribute {name!r}.{_suggestion(name, dir(owner))}")
        return self.b.capture(found)

    def _subscript(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if isinstance(owner, tuple) and any(isinstance(part, ast.Slice) for part in parts):
            index = [self._bounds(part) if isinstance(part, ast.Slice) else self.value(part) for part in parts]
            self.b.place = self.place(node)
            return memory.sliced(self.b, owner, index)
        index = self.value(node.slice)
        self.b.place = self.place(node)
        if isinstance(owner, Vector) and (isinstance(index, Vector) or isinstance(node.slice, ast.List)):
            return Vector([memory.pick(self.b, owner, each) for each in index])  # Each names a row, and not an axis.
        if isinstance(owner, tuple):
            for each in index if isinstance(index, tuple) else (index,):  # A captured NumPy table takes t[i, j].
                owner = memory.pick(self.b, items(owner), each)
            return owner
        if isinstance(owner, type) and issubclass(owner, Array):
            item, *axes = index if isinstance(index, tuple) and len(index) == 2 else (index,)
            item = item if dtype_of(item) or isinstance(item, TypeParameter) else describe(item)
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
        value, name = self.value(node.operand), {ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "not"}[type(node.op)]
        if has_array((value,)):
            return self._by_items(name, value)
        if name == "not" and isinstance(value, Member):
            return self.b.capture(~value.original)  # An IntFlag has only its own bits.
        if name == "not" and default_type(value) == "bool":
            raise Refusal("`~` on a bool means one thing in Python and another in NumPy: write `not`.")
        return self._operation(name, value)

    def _operation(self, name: str, *args: Value) -> Value:
        if name == "pos":
            return to_int(self.b, args[0]) if default_type(args[0]) == "bool" else args[0]
        return power(self.b, *args) if name == "pow" else apply(self.b, name, *args)

    def _by_items(self, name: str, *args: Value) -> Value:
        host = getattr(operator, _IN_PYTHON.get(name, name))
        return by_items(self.b, host, functools.partial(self._operation, name), *args)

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
            if isinstance(op, ast.MatMult):
                raise Refusal("`@` is not in the kernel language: write the loop of products.")
            name = _OPERATORS[type(op)]
            if name == "pow":
                self.b.place = self.place(node)
            if (isinstance(left, tuple) or isinstance(right, tuple)) and has_array((left, right)):
                return self._by_items(name, left, right)
            if isinstance(left, tuple) and isinstance(op, ast.Add | ast.Mult):
                if isinstance(op, ast.Mult):
                    repeats = max(constant_int(right, "the count of repeats"), 0)
                    self.b.budget.spend(len(left) * repeats or repeats)
                    return limited(shared_form(self.b, left) * repeats)
                self.b.budget.spend(len(left) // 16)
                return limited(left + items(right))
            return power(self.b, left, right) if name == "pow" else apply(self.b, name, left, right)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None

    def _compare(self, node: ast.Compare) -> Value:
        operands = [self.value(node.left)]

        def link(op: ast.cmpop, right: ast.expr) -> Value:
            value = self.value(right, lazy=isinstance(op, ast.In | ast.NotIn))
            operands.append(value if right is node.comparators[-1] else shared_form(self.b, value))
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
        if all(isinstance(stmt, ir.Assign) for stmt in then + otherwise):  # Harmless to run either way.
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
            return self.inline(function._definition, args, kwargs)
        if not isinstance(function, str) and (dtype := dtype_of(function)):
            if len(args) != 1 or kwargs:
                raise Refusal("a cast takes one value, as in al.f32(x).")
            if isinstance(args[0], str) and re.fullmatch("(?ia)[+-]?(inf|infinity|nan)", args[0]):
                return float(args[0]) if function is float else cast(self.b, float(args[0]), dtype)
            return cast(self.b, args[0], dtype)
        if isinstance(function, Intrinsic):
            return intrinsics.call(self.b, function, args, kwargs)
        if callable(function) and isinstance(function, Hashable) and (ours := namesakes.FUNCTIONS.get(function)):
            if function in namesakes.ITEM_BY_ITEM and not kwargs and has_array(args):
                return by_items(self.b, None, lambda *each: intrinsics.call(self.b, ours, list(each), {}), *args)
            return intrinsics.call(self.b, ours, args, kwargs)
        may_be_one = callable(function) or isinstance(function, Namespace)
        advice = "decorate it with @al.func if it is yours, call it above the kernel, or use the functions of `al`"
        raise Refusal(f"a kernel cannot call {describe(function)}{f': {advice}' if may_be_one else ''}.")


class Namespace:
    """A module as a source text sees it: the chosen names, and no way to any other."""

    def __init__(self, name: str, members: Mapping[str, Any]) -> None:
        vars(self).update(members, __name__=name)


def _constant_truth(test: ir.Expr) -> bool:
    if not isinstance(test, ir.Const):
        raise Refusal("the `if` of a comprehension must be known at compile time: write `a if test else b` instead.")
    return bool(test.value)


def _suggestion(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(name[:64], sorted(each for each in names if len(each) < 64)[:2000], 1)
    return f" Did you mean {close[0]!r}?" if close else ""
