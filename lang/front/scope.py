"""A function's variables, and what is known of each at the statement being compiled."""

from collections.abc import Iterable, Sequence
from typing import Any

from .. import ir
from .arithmetic import as_type
from .builder import Builder
from .source import Refusal
from .types import short, spelt
from .values import NUMBER, UNTYPED, Value, default_type, same

# The names that have a value on every path to here. None where no path leads.
State = dict[str, Value] | None

_VARIES = object()  # An array, type or helper that differs between paths. No variable can hold one.


class Scope:
    """Each number that is assigned goes to its variable. A constant is also remembered, until paths meet."""

    def __init__(self, b: Builder, names: Iterable[str]) -> None:
        self._b = b
        self.names = frozenset(names)
        self.known: dict[str, Value] = {}
        self.reachable = True
        self._variables: dict[tuple[Any, ...], ir.Var] = {}  # By name, and position within tuples.
        self._changes: list[str] = []

    def read(self, name: str) -> Value:
        if name not in self.known:
            raise Refusal(f"{name!r} may have no value here: assign it first, before any `if` or loop that sets it.")
        if _varies(self.known[name]):
            raise Refusal(
                f"what {name!r} stands for here is decided at run time, which only a number's value can be. "
                "Give each array its own name, or write the loop with al.unroll."
            )
        return self.known[name]

    def alias(self, name: str, value: Value) -> None:
        """Let a name stand for a value, with no variable. The caller knows that no other value can meet it."""
        self.known[name] = value
        self._changes.append(name)

    def assign(self, name: str, value: Value) -> None:
        self.alias(name, self._store((name,), value))

    def _store(self, key: tuple[Any, ...], value: Value) -> Value:
        b = self._b
        b.budget.spend()
        if isinstance(value, tuple):
            return tuple(self._store((*key, k), item) for k, item in enumerate(value))
        if isinstance(value, ir.Array):
            b.labels.setdefault(value.name, key[0])
        if not isinstance(value, NUMBER):
            return value
        dtype = default_type(value)
        is_new = key not in self._variables
        if is_new:
            self._variables[key] = b.variable(dtype, key[0])
        variable = self._variables[key]
        adapts = isinstance(value, UNTYPED) and variable.type in ir.FLOATS + (ir.INTEGERS if dtype == "int32" else ())
        if dtype != variable.type and not adapts:
            raise Refusal(
                f"{key[0]!r} is {short(variable.type)}, and cannot become {short(dtype)}: cast this value with "
                f"{spelt(variable.type)}(...), or the first one with {spelt(dtype)}(...)."
            )
        value = as_type(b, value, variable.type, wraps=not is_new)
        b.emit(ir.Assign(variable, value))
        return value if isinstance(value, ir.Const) else variable

    def mark(self) -> int:
        """The point from which `merge` looks for changes."""
        return len(self._changes)

    def save(self) -> State:
        self._b.budget.spend(len(self.known) // 1024)
        return dict(self.known) if self.reachable else None

    def restore(self, state: State) -> None:
        self.known, self.reachable = state or {}, state is not None

    def merge(self, states: Sequence[State], mark: int) -> None:
        """Go on from where the paths in `states` meet."""
        live = [state for state in states if state is not None]
        self.restore(live[0] if live else None)
        self._changes[mark:] = dict.fromkeys(self._changes[mark:])
        for name in self._changes[mark:] if len(live) > 1 else ():
            self._b.budget.spend(len(live) // 16)
            if all(name in state for state in live):
                self.known[name] = self._met((name,), [state[name] for state in live])
            else:
                self.known.pop(name, None)

    def _met(self, key: tuple[Any, ...], values: list[Value], alone: bool = False) -> Value:
        first = values[0]
        if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
            self._b.budget.spend(len(first))
            return tuple(self._met((*key, k), list(each), alone) for k, each in enumerate(zip(*values, strict=True)))
        if not alone and all(same(value, first) for value in values):
            return first
        return self._variables[key] if all(isinstance(value, ir.Expr) for value in values) else _VARIES

    def forget(self, names: Iterable[str]) -> dict[str, Value]:
        """Allow for any value that a loop may give these names. Returns what is still known of them."""
        for name in names:
            if name in self.known:
                self.alias(name, self._met((name,), [self.known[name]], alone=True))
        return {name: self.known[name] for name in names if name in self.known}

    def check_turn(self, start: dict[str, Value], ends: Sequence[State]) -> None:
        """Refuse a loop whose next turn would not find its variables as the first did."""
        for end in filter(None, ends):
            for name, value in start.items():
                if not _fits(value, end.get(name)):
                    raise Refusal(f"{name!r} becomes another kind of value within this loop: use a new name for that.")


def _varies(value: Value) -> bool:
    return value is _VARIES or (isinstance(value, tuple) and any(map(_varies, value)))


def _fits(start: Value, end: Value) -> bool:
    if isinstance(start, tuple):
        return isinstance(end, tuple) and len(start) == len(end) and all(map(_fits, start, end))
    return start is _VARIES or isinstance(end, ir.Expr)
