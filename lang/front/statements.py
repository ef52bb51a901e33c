"""Compiles statements, and inlines helpers."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .. import ir
from . import annotations, jumps, reports
from .arithmetic import apply, shared_form
from .assignments import Assignments
from .builder import FALSE, TRUE, Builder
from .choices import join
from .counting import counted, counting
from .definition import Definition
from .generators import Generator
from .promotion import as_type
from .scope import Scope, State
from .source import Refusal
from .values import Range, Value, items

MAX_CALLS = 24  # Helpers within helpers.
_MAX_NESTED_ARMS = 16

_INSTEAD = {
    **dict.fromkeys((ast.FunctionDef, ast.ClassDef), "a kernel cannot hold definitions: write an @al.func outside it."),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "a kernel cannot import: move this above it."),
    **dict.fromkeys((ast.Global, ast.Nonlocal), "a kernel cannot change a name outside it: write to an array."),
    **dict.fromkeys((ast.Raise, ast.Try), "a kernel has no exceptions: `assert` reports a failure to the host."),
    ast.Match: "`match` is not in the kernel language: write `if` and `elif`.",
}


@dataclass(eq=False)
class _Loop:
    """An open loop, and the states in which its body was left."""

    unrolled: bool
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)  # The list is also the label of a turn's end.


class FunctionCompiler(Assignments):
    """Compiles one function, in one place where it is inlined."""

    def __init__(self, b: Builder, definition: Definition, parent: "FunctionCompiler | None" = None) -> None:
        super().__init__(b, definition, parent and b.place)
        self.call = b.widths.call(b.at) if parent else 0
        self.callers: tuple[Definition, ...] = (*parent.callers, parent.definition) if parent else ()
        self._loops: list[_Loop] = []
        self._returns: list[tuple[Value, jumps.Jump]] = []
        self._result: Any = None
        self._ends_thread = False

    def run(self, arguments: dict[str, Value], ends_thread: bool = False) -> Value:
        """Compile the body, and give its result. With `ends_thread`, a `return` is the thread's."""
        b, node = self.b, self.definition.node
        if extra := node.args.vararg or node.args.kwarg:
            raise self.place(extra).error("a kernel or helper has a fixed list of parameters: name each one.")
        self._result, self._ends_thread = annotations.of(self, "return", node.returns), ends_thread
        stored = self.rebound(node, arguments)
        b.budget.spend(len(stored) // 16)
        self.scope = Scope(b, (*arguments, *stored), self.call)
        for name, value in arguments.items():
            if name in stored:
                self.scope.assign(name, self.held_as(name, value))
            else:
                self.scope.alias(name, shared_form(b, value, hint=name))
        with b.nested() as body:
            self.block(node.body)
        if self.scope.reachable and (self._result or any(value is not None for value, _ in self._returns)):
            raise self.place(node).error(f"{node.name} can reach its end with no value: add a `return` there.")
        if len(self._returns) == 1 and body[-1] is self._returns[0][1]:
            b.body += body[:-1]
            return self._returns[0][0]
        if not self._returns:
            b.body += body
            return as_type(b, 0, self._result) if isinstance(self._result, str) else None  # It never ends.
        try:
            values = [value for value, _ in self._returns]
            result = join(b, values, [jump.before for _, jump in self._returns], node.name)
        except Refusal as refusal:
            raise self.place(node).error(refusal) from None
        b.body += jumps.resolve(b, body, self)
        return result

    def inline(self, definition: Definition, args: list[Value], kwargs: dict[str, Value]) -> Value:
        name = definition.node.name
        if definition is self.definition or definition in self.callers:
            raise Refusal(f"{name} calls itself, and a device has no stack for that: write a loop.")
        if len(self.callers) >= MAX_CALLS:
            raise Refusal(f"helpers can call helpers {MAX_CALLS} deep: merge some of them.")
        callee = FunctionCompiler(self.b, definition, self)
        self.b.inlined.add(definition)
        return callee.run(callee._bind(args, kwargs))

    def _bind(self, args: list[Value], kwargs: dict[str, Value]) -> dict[str, Value]:
        definition, spec = self.definition, self.definition.node.args
        names, function = [parameter.arg for parameter in definition.parameters], definition.node.name
        self.b.budget.spend(len(names))
        usage = f"write {function}({', '.join(names)})."
        positional = names[: len(names) - len(spec.kwonlyargs)]
        if len(args) > len(positional):
            raise Refusal(f"{len(args)} arguments are too many: {usage}")
        given = dict(zip(positional, args, strict=False))
        if wrong := [name for name in kwargs if name in given or name not in names]:
            raise Refusal(f"{wrong[0]!r} is given twice, or is no parameter: {usage}")
        given |= kwargs
        defaults: dict[str, Any] = dict(zip(reversed(positional), reversed(spec.defaults), strict=False))
        defaults |= zip(names[len(positional) :], spec.kw_defaults, strict=True)
        for parameter in definition.parameters:
            name = parameter.arg
            if name not in given:
                if defaults.get(name) is None:
                    raise Refusal(f"{name!r} is missing: {usage}")
                known = name in definition.defaults
                given[name] = self.b.capture(definition.defaults[name]) if known else self.value(defaults[name])
        declared = {each.arg: annotations.of(self, each.arg, each.annotation) for each in definition.parameters}
        generic = [name for name, kind in declared.items() if kind and annotations.is_open(kind)]
        annotations.bind(self.types, [(name, declared[name], annotations.type_of(given[name])) for name in generic])
        for parameter in definition.parameters:
            name = parameter.arg
            expected = annotations.of(self, name, parameter.annotation) if self.types else declared[name]
            if expected and isinstance(given[name], Generator):
                given[name] = tuple(given[name])
            given[name] = annotations.conformed(self.b, given[name], expected, f"parameter {name!r} of {function}")
        return given

    def block(self, nodes: Sequence[ast.stmt]) -> None:
        around = self.b.location, self.b.at, self.variables
        for node in nodes:
            if not self.scope.reachable:
                break
            self.variables = self.scope.shown()
            self.b.location, self.b.at = self.place(node).location(), (self.call, node)
            try:
                self.b.budget.spend()
                method = getattr(self, f"_{type(node).__name__.lower()}", None)
                if method is None:
                    raise Refusal(_INSTEAD.get(type(node), "this statement is not in the kernel language: remove it."))
                if isinstance(node, ast.Return | ast.Pass):  # For a debugger to stop at, as they may need no code.
                    self.b.let(FALSE, "line")
                method(node)
            except Refusal as refusal:
                raise self.place(node).error(refusal) from None
        self.b.location, self.b.at, self.variables = around

    def _pass(self, node: ast.Pass) -> None:
        pass

    def _expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Constant):
            return
        if callable(self.value(node.value)):
            raise Refusal("this names a function and does not call it: add `()`.")

    def _assert(self, node: ast.Assert) -> None:
        if not self.b.checked:
            return
        if (test := self.condition(node.test)) == TRUE:
            return
        with self.b.nested() as failing:
            message = node.msg and self.value(node.msg)
            self.b.place = self.place(node)
            reports.fail(self.b, message)
        self.b.emit(*failing if test == FALSE else [ir.If(self.b.op("not", test), tuple(failing))])

    def _if(self, node: ast.If) -> None:
        b, scope, mark = self.b, self.scope, self.scope.mark()
        arms: list[tuple[list[Any], ir.If]] = []  # What each test needs, and the test with what it guards.
        states: list[State] = []
        rest: list[ast.stmt] = [node]
        before: list[Any] = []
        while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
            with b.nested(before):
                test = self.condition(arm.test)
            rest = arm.body if test == TRUE else arm.orelse
            if not isinstance(test, ir.Const):
                b.place, state = self.place(arm.test), scope.save()
                with b.nested() as then:
                    self.block(arm.body)
                arms.append((before, ir.If(test, tuple(then), location=self.place(arm.test).location())))
                states.append(scope.save())
                scope.restore(state)
                before = []
        with b.nested(before) as otherwise:
            self.block(rest)
        scope.merge([*states, scope.save()], mark)
        if len(arms) > _MAX_NESTED_ARMS:  # Shader compilers limit nesting, and each `elif` would be a level.
            leave = jumps.Jump(arms)
            flat = [stmt for head, branch in arms for stmt in (*head, replace(branch, then=(*branch.then, leave)))]
            b.body += jumps.resolve(b, flat + otherwise, arms)
            return
        for head, branch in reversed(arms):
            otherwise = [*head, replace(branch, otherwise=tuple(otherwise)) if otherwise else branch]
        b.body += otherwise

    def _while(self, node: ast.While) -> None:
        b, scope = self.b, self.scope
        mark, start = scope.mark(), scope.forget(self.rebound(node, scope.known))
        self.variables = scope.shown()
        b.place = self.place(node)
        site = b.loop_site()
        with b.nested() as body:
            b.loops += 1
            test = self.condition(node.test)
            b.loops -= 1
            exits = [] if test == TRUE else [scope.save()]
            if test != TRUE:
                b.place = self.place(node.test)
                stop = b.op("not", test)
                b.emit(ir.Break() if stop == TRUE else ir.If(stop, (ir.Break(),), location=b.place.location()))
                scope.reachable = stop != TRUE
            loop = self._turn(node, start)
        scope.merge(exits + loop.breaks, mark)
        b.emit(ir.Loop(tuple(body), site))

    def _turn(self, node: ast.While | ast.For, start: dict[Any, Value]) -> _Loop:
        """Compile the body of a run-time loop."""
        _no_else(node)
        loop = _Loop(unrolled=False)
        self._loops.append(loop)
        self.b.loops += 1
        self.block(node.body)
        self.b.loops -= 1
        self._loops.pop()
        self.scope.end_turn(start)
        loop.continues.append(self.scope.save())
        self.scope.check_turn(start, loop.continues)
        return loop

    def _for(self, node: ast.For) -> None:
        b, scope, steps = self.b, self.scope, self.value(node.iter, lazy=True)
        if isinstance(steps, Generator):
            steps.keep()
            self._unrolled(node, (shared_form(b, step, snapshot=True) for step in steps))
            return
        if not isinstance(steps, Range):
            self._unrolled(node, shared_form(b, items(steps), snapshot=True))
            return
        if not isinstance(node.target, ast.Name):
            raise Refusal("a range gives one integer at a time: write `for i in range(...)`.")
        name, b.place = node.target.id, self.place(node.iter)
        meeting = counting(b, steps)
        dtype = meeting.dtype
        ends, first_value, stride = counted(b, steps, dtype)
        known = [int(end.value) for end in ends if isinstance(end, ir.Const)]
        (start, stop, step), location = ends, b.place.location()
        counter, site = b.variable(dtype, name), b.loop_site()
        mark, first = scope.mark(), scope.forget(self.rebound(node, scope.known))
        before = scope.save()
        with b.nested() as body:
            if stride:
                scope.assign(name, meeting.result(b, apply(b, "sub", first_value, apply(b, "mul", counter, stride))))
            else:
                scope.assign(name, value := meeting.result(b, counter))
                scope.alias(name, value)
            loop = self._turn(node, first)
        runs = len(known) == 3 and bool(range(*known))
        scope.merge(loop.breaks + loop.continues + ([] if runs else [before]), mark)
        scope.forget((name,))  # The counter itself ends with the loop.
        b.emit(ir.For(counter, start, stop, step, tuple(body), site, location=location))

    def _unrolled(self, node: ast.For, steps: Iterable[Value]) -> None:
        _no_else(node)
        b, scope, loop = self.b, self.scope, _Loop(unrolled=True)
        changed = {name for stmt in node.body for name in self.definition.stored(stmt)}
        # With no variable behind them, untyped constants stay untyped, and each turn's item may be of another kind.
        aliases = [
            name for name in self.definition.stored(node.target) if name not in changed and name not in scope.known
        ]
        mark = scope.mark()
        self._loops.append(loop)
        with b.nested() as body:
            for step in steps:
                loop.continues, turn_mark = [], scope.mark()
                with b.nested() as turn:
                    for target, value in self.unpack(node.target, step):
                        if (
                            isinstance(target, ast.Name)
                            and target.id in aliases
                            and not self._parts(node, target, value)
                        ):
                            scope.alias(target.id, value)
                        else:
                            self.assign(target, value)
                    self.block(node.body)
                if loop.continues:
                    self._drop(aliases, loop.continues)
                    scope.merge([*loop.continues, scope.save()], turn_mark)
                body += jumps.resolve(b, turn, loop.continues) if loop.continues else turn
                if not scope.reachable:
                    break
        self._loops.pop()
        self._drop(aliases, loop.breaks)
        scope.merge([*loop.breaks, scope.save()], mark)
        b.body += jumps.resolve(b, body, loop) if loop.breaks else body

    def _parts(self, loop: ast.For, name: ast.Name, value: Value) -> bool:
        """Whether the loop's body assigns a part of its variable."""
        return any(name.id in self.rebound(stmt, {name.id: value}) for stmt in loop.body if self.definition.paths(stmt))

    def _drop(self, names: list[str], states: list[State]) -> None:
        for state in filter(None, [*states, self.scope.known]):
            for name in names:
                state.pop(name, None)

    def _break(self, node: ast.Break | ast.Continue) -> None:
        if not self._loops:
            raise Refusal("`break` and `continue` belong in a loop: to end the thread, write `return`.")
        loop, breaks = self._loops[-1], isinstance(node, ast.Break)
        (loop.breaks if breaks else loop.continues).append(self.scope.save())
        if loop.unrolled:
            self.b.emit(jumps.Jump(loop if breaks else loop.continues))
        else:
            self.b.emit(ir.Break() if breaks else ir.Continue())
        self.scope.reachable = False

    _continue = _break

    def _return(self, node: ast.Return) -> None:
        value, self.b.place = node.value and self.value(node.value), self.place(node)
        value = annotations.conformed(self.b, value, self._result, "the result")
        self.scope.reachable = False
        if self._ends_thread:
            self.b.emit(ir.Return())
            return
        self._returns.append((value, jumps.Jump(self)))
        self.b.emit(self._returns[-1][1])


def _no_else(node: ast.While | ast.For) -> None:
    if node.orelse:
        raise Refusal("a loop has no `else` in a kernel: set a flag before `break`, and test it after the loop.")
