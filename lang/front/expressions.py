"""Compiles expressions to values."""

import ast
import difflib
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from ...registry import ArgumentTypeError
from .. import ir
from . import intrinsics, maths, memory
from .arithmetic import apply, cast, join, power, select, shared_form, truth
from .builder import FALSE, TRUE, Builder
from .definition import UNSET, Definition
from .intrinsics import Intrinsic
from .scope import Scope
from .source import Place, Refusal
from .types import BY_DTYPE, Array, dtype_of
from .values import NUMBER, Inlinable, Range, Record, Value, constant_int, default_type, describe, items, limited

_OPERATORS = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "shl", ast.RShift: "shr"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_FUNCTIONS = intrinsics.BUILTINS | maths.NAMESAKES
_INSTEAD = {
    ast.Lambda: "a kernel cannot define functions: write an @al.func outside it.",
    ast.NamedExpr: "`:=` is not in the kernel language: assign on a line of its own.",
    ast.Slice: "a kernel cannot slice an array: index single items, or slice the buffer that you pass.",
    ast.Starred: "`*` can only spread a tuple into a call or into another tuple.",
    ast.JoinedStr: "a kernel has no strings: write numbers to an array, and format them on the host.",
    **dict.fromkeys((ast.Yield, ast.YieldFrom, ast.Await), "a kernel cannot pause: write its results to an array."),
}


class Outside(dict[str, Value]):
    """Names whose values are already the compiler's own, as the constants of a source text are."""


class Expressions(ABC):
    """The expressions of one function, in one place where it is inlined."""

    def __init__(self, b: Builder, definition: Definition, caller: Place | None = None) -> None:
        self.b, self.definition, self.caller = b, definition, caller
        self.scope = Scope(b, ())
        self._comprehended: dict[str, Value] = {}

    @abstractmethod
    def inline(self, definition: Definition, args: list[Value], kwargs: dict[str, Value]) -> Value:
        """Compile a call of a helper."""

    def place(self, node: ast.AST) -> Place:
        return Place(self.definition.source, node, self.definition.node.name, self.caller)

    def value(self, node: ast.expr) -> Value:
        try:
            self.b.budget.spend()
            method = getattr(self, f"_{type(node).__name__.lower()}", None)
            if method is None:
                raise Refusal(_INSTEAD.get(type(node), "a kernel has no dicts or sets: use a tuple, or an array."))
            value = method(node)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None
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

    def _name(self, node: ast.Name) -> Value:
        name, names = node.id, self.definition.names
        if name in self._comprehended:
            return self._comprehended[name]
        if name in self.scope.names:
            return self.scope.read(name)
        if (found := names.get(name, UNSET)) is UNSET:
            hint = _suggestion(name, [each for each in (*self.scope.names, *names) if each != name])
            raise Refusal(f"{name!r} is not defined.{hint} Helpers and constants go above the kernel that uses them.")
        return found if isinstance(names, Outside) else self.b.capture(found)

    def _attribute(self, node: ast.Attribute) -> Value:
        owner, name = self.value(node.value), node.attr
        if isinstance(owner, ir.Array):
            if name == "size":
                return functools.reduce(functools.partial(self.b.op, "mul"), owner.shape)
            facts = {"shape": owner.shape, "ndim": len(owner.shape), "dtype": BY_DTYPE[owner.dtype]}
            if name not in facts:
                raise Refusal(f"an array has .shape, .size, .ndim and .dtype, but no .{name}: loop over its items.")
            return facts[name]
        owner = owner.original if isinstance(owner, Record) else owner
        ours = (
            type(owner) is tuple or isinstance(owner, NUMBER | Range | Intrinsic | Inlinable | str) or dtype_of(owner)
        )
        closed = isinstance(self.definition.names, Outside) and not isinstance(owner, Namespace)
        if ours or closed or name.startswith("__"):
            raise Refusal(f"{describe(owner)} has no attribute {name!r} in a kernel: use the functions of `al`.")
        if (found := getattr(owner, name, UNSET)) is UNSET:
            raise Refusal(f"{describe(owner)} has no attribute {name!r}.{_suggestion(name, dir(owner))}")
        return self.b.capture(found)

    def _subscript(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value)
        if isinstance(owner, tuple) and isinstance(node.slice, ast.Slice):
            ends = (node.slice.lower, node.slice.upper, node.slice.step)
            start, stop, step = (end and constant_int(self.value(end), "each end of a slice") for end in ends)
            if step == 0:
                raise Refusal("the step of a slice cannot be 0.")
            self.b.budget.spend(len(owner) // 16)
            return owner[start:stop:step]
        index = self.value(node.slice)
        self.b.place = self.place(node)
        if isinstance(owner, tuple):
            for each in index if isinstance(index, tuple) else (index,):  # A captured NumPy table takes t[i, j].
                owner = memory.pick(self.b, items(owner), each)
            return owner
        if isinstance(owner, type) and issubclass(owner, Array):
            try:
                return owner.__class_getitem__(index if dtype_of(index) else describe(index))
            except ArgumentTypeError as error:
                raise Refusal(error) from None
        if isinstance(owner, Mapping):
            key = index.value if isinstance(index, ir.Const) else index
            if not isinstance(key, str | int) or key not in owner:
                raise Refusal(f"{describe(key)} is no key of this dict: use one that is known at compile time.")
            return self.b.capture(owner[key])
        return memory.load(self.b, owner, index)[0]

    def _tuple(self, node: ast.Tuple | ast.List) -> Value:
        return limited(tuple(self._spread(node.elts)))

    _list = _tuple

    def _spread(self, nodes: Sequence[ast.expr]) -> Iterator[Value]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread = items(self.value(node.value))
                self.b.budget.spend(len(spread))
                yield from spread
            else:
                yield self.value(node)

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Value:
        outer, results = self._comprehended, []
        self._comprehended = dict(outer)

        def run(clauses: list[ast.comprehension]) -> None:
            if not clauses:
                results.append(self.value(node.elt))
                return
            for item in shared_form(self.b, items(self.value(clauses[0].iter))):
                for target, part in self.unpack(clauses[0].target, item):
                    if not isinstance(target, ast.Name):
                        raise Refusal("the variable of a comprehension must be a plain name.")
                    self._comprehended[target.id] = part
                if all(_constant_truth(self.condition(test)) for test in clauses[0].ifs):
                    run(clauses[1:])

        run(node.generators)
        self._comprehended = outer
        return limited(tuple(results))

    _listcomp = _generatorexp

    def unpack(self, target: ast.expr, value: Value) -> Iterator[tuple[ast.expr, Value]]:
        """Each single target of an assignment, with its part of `value`."""
        if not isinstance(target, ast.Tuple | ast.List):
            yield target, value
            return
        if any(isinstance(each, ast.Starred) for each in target.elts):
            raise Refusal("`*` cannot collect items here: name each one, or slice the tuple.")
        if not isinstance(value, tuple) or len(value) != len(target.elts):
            raise Refusal(f"a tuple of {len(target.elts)} is needed to unpack here, not {describe(value)}.")
        for each, part in zip(target.elts, value, strict=True):
            yield from self.unpack(each, part)

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.b.op("not", self.condition(node.operand))
        value = self.value(node.operand)
        is_bool = default_type(value) == "bool"
        if isinstance(node.op, ast.UAdd):
            return cast(self.b, value, "int32") if is_bool else value
        if isinstance(node.op, ast.Invert) and is_bool:
            raise Refusal("`~` on a bool means one thing in Python and another in NumPy: write `not`.")
        return apply(self.b, "neg" if isinstance(node.op, ast.USub) else "not", value)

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
            if isinstance(left, tuple) and isinstance(op, ast.Add | ast.Mult):
                if isinstance(op, ast.Mult):
                    count = max(constant_int(right, "the count of repeats"), 0)
                    self.b.budget.spend(len(left) * count or count)
                    return limited(shared_form(self.b, left) * count)
                self.b.budget.spend(len(left) // 16)
                return limited(left + items(right))
            if isinstance(op, ast.Pow):
                self.b.place = self.place(node)
                return power(self.b, left, right)
            return apply(self.b, _OPERATORS[type(op)], left, right)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None

    def _compare(self, node: ast.Compare) -> Value:
        operands = [self.value(node.left)]

        def link(op: ast.cmpop, right: ast.expr) -> ir.Expr:
            value = self.value(right)
            operands.append(value if right is node.comparators[-1] else shared_form(self.b, value))
            return self._comparison(op, *operands[-2:])

        pairs = zip(node.ops, node.comparators, strict=True)
        return self._chain(ast.And(), [functools.partial(link, *pair) for pair in pairs])

    def _comparison(self, op: ast.cmpop, left: Value, right: Value) -> ir.Expr:
        b = self.b
        if isinstance(op, ast.In | ast.NotIn):
            left = shared_form(b, left)
            tests = (self._comparison(ast.Eq(), left, item) for item in items(right))
            found = functools.reduce(lambda so_far, test: b.select(so_far, TRUE, test), tests, FALSE)
            return found if isinstance(op, ast.In) else b.op("not", found)
        numbers = isinstance(left, NUMBER | tuple | ir.Array), isinstance(right, NUMBER | tuple | ir.Array)
        if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) and not all(numbers):
            left, right = (None if side is None else dtype_of(side) or side for side in (left, right))
            if left is None or right is None or not any(numbers):
                return ir.Const("bool", (left == right) == isinstance(op, ast.Eq | ast.Is))
        if isinstance(op, ast.Is | ast.IsNot):
            raise Refusal("`is` compares only with None or a type: write `==`.")
        if isinstance(op, ast.Eq | ast.NotEq) and isinstance(left, tuple) and isinstance(right, tuple):
            b.budget.spend(len(left))
            tests = (self._comparison(ast.Eq(), *pair) for pair in zip(left, right, strict=True))
            equal = functools.reduce(functools.partial(b.op, "and"), tests, TRUE) if len(left) == len(right) else FALSE
            return equal if isinstance(op, ast.Eq) else b.op("not", equal)
        return apply(b, _OPERATORS[type(op)], left, right)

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
        function, args = self.value(node.func), list(self._spread(node.args))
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
        if callable(function) and isinstance(function, Hashable):
            function = _FUNCTIONS.get(function, function)
        if isinstance(function, Intrinsic):
            return intrinsics.call(self.b, function, args, kwargs)
        if function is print:
            raise Refusal("a kernel cannot print: write the values to an array, and read it on the host.")
        advice = "decorate it with @al.func if it is yours, call it above the kernel, or use the functions of `al`"
        raise Refusal(f"a kernel cannot call {describe(function)}{f': {advice}' if callable(function) else ''}.")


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
