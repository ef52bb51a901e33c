"""A function's variables, and what is known of each at the statement being compiled."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import ir
from . import switches
from .arithmetic import to_float
from .builder import Builder
from .generators import Generator
from .promotion import as_type, at_run_time, node_of
from .source import Refusal
from .types import short
from .values import (
    NUMBER,
    UNTYPED,
    Computed,
    Either,
    Record,
    Row,
    Table,
    Tile,
    Value,
    Weak,
    default_type,
    describe,
    ends,
    held,
    like,
    parts_of,
    same,
)
from .widths import CLASH, FLOAT, INT, Node, kind_of

_MOST_SHOWN = 1024

Key = tuple[Any, ...]  # A name, and a position within tuples.

# The names that have a value on every path to here, and by `Key`, the `Node` of each number. None where no path leads.
State = dict[Any, Value] | None


@dataclass(frozen=True)
class _Varies:
    """What differs between paths in a way that no variable can hold."""

    tags: frozenset[str] = frozenset()  # If it is a number.

    def refusal(self, name: str) -> Refusal:
        if not self.tags:
            return Refusal(
                f"what {name!r} stands for here is decided at run time, which it can be only among numbers, tuples of "
                "one length, or tiles or arrays of one type. Give each its own name, or write the loop with al.unroll."
            )
        names = {dtype: short(dtype) for dtype in ir.VALUES} | {INT: "int", FLOAT: "float"}
        kinds = [names[tag] for tag in names if tag in self.tags]
        return Refusal(f"{name!r} may be {' or '.join(kinds)} here: cast its values to one type where it is assigned.")


class _Turn(NamedTuple):
    """An array, or a part that exists only at compile time, at the start of a loop that assigns its name."""

    key: Hashable  # In `Widths.arrays`.
    value: Value


class Scope:
    """Each number that is assigned goes to its variable. A constant is also remembered, until paths meet.

    A name has a variable for each type that it takes. Where paths with different types meet, it goes on in one that
    holds them all, to which each assignment then writes a copy.
    """

    def __init__(self, b: Builder, names: Iterable[str], call: int = 0) -> None:
        self._b, self._call = b, call
        self.names = frozenset(names)
        self.known: dict[Any, Value] = {}
        self.reachable = True
        self._variables: dict[tuple[Key, str], ir.Var] = {}
        self._tiles: dict[tuple[Key, str], Tile] = {}
        self._latest: dict[Key, Value] = {}
        self._turns: dict[Key, Hashable] = {}
        self._changes: list[str] = []

    def read(self, name: str) -> Value:
        if name not in self.known:
            raise Refusal(f"{name!r} may have no value here: assign it first, before any `if` or loop that sets it.")
        if varies := _varies(self.known[name]):
            raise varies.refusal(name)
        return self.known[name]

    def has(self, name: str) -> bool:
        return name in self.known

    def alias(self, name: str, value: Value) -> None:
        """Let a name stand for a value, with no variable. The caller knows that no other value can meet it."""
        self.known[name] = value
        self._changes.append(name)

    def assign(self, name: str, value: Value) -> None:
        self.alias(name, self._store((name,), value))

    def _variable(self, key: Key, dtype: str) -> ir.Var:
        if (key, dtype) not in self._variables:
            self._variables[key, dtype] = self._b.variable(dtype, key[0])
        return self._variables[key, dtype]

    def _store(self, key: Key, value: Value) -> Value:
        b = self._b
        b.budget.spend()
        if isinstance(value, tuple):
            stored = [self._store((*key, k), item) for k, item in enumerate(value)]
            if isinstance(value, Record):
                return Record.of(value.kind, stored, value.original)
            return Table.of(value.original, stored) if isinstance(value, Table) else like([value], stored)
        if isinstance(value, Generator):
            value.keep()
        if isinstance(value, ir.Array):
            return self._store_array(key, value)
        if isinstance(value, Tile):  # As a constant is, it is remembered. If paths never meet, the copy is dead.
            b.copy_tile(value := b.copy_tile(value), self._tile(key, value))
        if not isinstance(value, NUMBER):
            return value
        if isinstance(value, UNTYPED):
            value = _adapted(b, value, self._latest.get(key))
        if isinstance(value, int | float):
            expr = as_type(b, value, "int32" if isinstance(value, int) else b.widths.real)
        else:
            expr = value.expr if isinstance(value, Weak) else value
        variable = self._variable(key, expr.type)
        if expr is not variable:  # As the other parts are, where one is assigned.
            b.emit(ir.Assign(variable, expr))
        if not isinstance(expr, ir.Const) or isinstance(value, Weak):
            value = Weak(variable, value.type, value.node) if isinstance(value, Weak) else variable
        for dtype in sorted(b.widths.copies.get((self._call, key), ())):
            if dtype != expr.type and (dtype in ir.FLOATS or expr.type not in ir.FLOATS):
                wraps = not isinstance(value, Weak) or value.big or dtype != "uint32"
                b.emit(ir.Assign(self._variable(key, dtype), as_type(b, value, dtype, wraps)))
        self.known[key], self._latest[key] = node_of(value, expr.type), value
        return value

    def _store_array(self, key: Key, array: ir.Array) -> ir.Array:
        whole, leading, item = parts_of(array)
        self._b.labels.setdefault(whole.name, key[0])
        self._b.emit(ir.Assign(self._which(key), switches.number_of(self._b, whole)))
        return Row.of(switches.chosen(self._b, [whole], self._which(key)), self._store(key, leading), item)

    def _tile(self, key: Key, model: Tile) -> Tile:
        if (kind := (key, describe(model))) not in self._tiles:
            self._tiles[kind] = self._b.tile(model.dtype, model.shape, key[0])
            self._b.changing.add(self._tiles[kind].view.tile)
        return self._tiles[kind]

    def _which(self, key: Key) -> ir.Var:
        return self._variable(("which", key), "int32")

    def shown(self) -> dict[Any, Value]:
        """For `Place.variables`. So many that a copy at each statement would be slow are left out."""
        return self.known.copy() if len(self.known) <= _MOST_SHOWN else {}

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
                self.known[name] = self._met((name,), [state[name] for state in live], live)
            else:
                self.known.pop(name, None)

    def _met(self, key: Key, values: list[Value], states: list[Any], alone: bool = False) -> Value:
        first = values[0]
        if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
            self._b.budget.spend(len(first))
            columns = enumerate(zip(*values, strict=True))
            met = like(values, [self._met((*key, k), list(each), states, alone) for k, each in columns])
            if isinstance(met, Record) and not alone and all(value.original is first.original for value in values):
                met.original = first.original
            return met
        if switches.are_alike(values):
            return self._met_arrays(key, values, states, alone)
        if all(isinstance(value, Tile) and describe(value) == describe(first) for value in values):
            return first if not alone and all(value is first for value in values) else self._tile(key, first)
        if alone and key[1:] and not _is_number(first) and not isinstance(first, _Varies):
            return _Varies() if self._left_by_a_turn(key) is None else first
        is_kept = not alone and all(same(value, first) for value in values)
        if not all(_is_number(value) and key in state for value, state in zip(values, states, strict=True)):
            return first if is_kept else _Varies()
        node = self.known[key] = self._b.widths.merge((self._call, key), [state[key] for state in states])
        if is_kept or node.held_as == CLASH:
            return first if is_kept else _Varies(node.tags)
        variable = self._variable(key, node.held_as)
        if (kind := kind_of(node.tags)) in ir.VALUES:
            return variable
        return Weak(variable, "float32" if kind == FLOAT else "int32", node)

    def _met_arrays(self, key: Key, arrays: list[ir.Array], states: list[Any], alone: bool) -> Value:
        b, (wholes, rows, (item, *_)) = self._b, map(list, zip(*map(parts_of, arrays), strict=True))
        if not alone and all(array is arrays[0] for array in arrays):
            return arrays[0]
        if alone:
            declared, others = switches.among([*b.parameters, *b.arrays]), self._left_by_a_turn(key)
            if others is None or not others <= declared.keys():
                return _Varies()
            wholes += (declared[name] for name in sorted(others))
        leading = self._met(key, rows, states, alone)
        if _varies(leading) or not switches.are_alike(wholes):
            return _Varies()
        return Row.of(switches.chosen(b, wholes, self._which(key)), leading, item)

    def _left_by_a_turn(self, key: Key) -> set[str] | None:
        self._turns[key] = self._b.widths.meeting((self._call, key, "turn"))
        return self._b.widths.arrays.get(self._turns[key], set())

    def forget(self, names: Iterable[str]) -> dict[Any, Value]:
        """Allow for any value that a loop may give these names. Returns what is still known of them."""
        start: dict[Any, Value] = {}
        for name in names:
            if name in self.known:
                self.alias(name, self._met((name,), [self.known[name]], [self.known], alone=True))
                start[name] = self.known[name]
                for key, part in _parts((name,), start[name]):
                    start[key] = self.known[key] if _is_number(part) else _Turn(self._turns[key], part)
        return start

    def end_turn(self, start: dict[Any, Value]) -> None:
        """Read each tile that a loop carries from its variable, so that the last to be set need not outlast a turn."""
        for name in (name for name in start if isinstance(name, str) and self.reachable):
            if isinstance(tile := self.known.get(name), Tile) and isinstance(start[name], Tile):
                self.alias(name, self._tile((name,), tile))

    def check_turn(self, start: dict[Any, Value], ends: Sequence[State]) -> None:
        """Lead each number back to the start of the loop. Refuse a loop that changes what else a name stands for."""
        for end in filter(None, ends):
            names = [name for name in start if isinstance(name, str)]
            if name := next((name for name in names if not _fits(start[name], end.get(name))), None):
                if isinstance(start[name], Tile) or isinstance(end.get(name), Tile):
                    raise Refusal(
                        f"{name!r} is {describe(start[name])} before this loop, and {describe(end.get(name))} after "
                        "a turn of it. Start it as such a tile, as with al.zeros(shape, dtype), or use a new name."
                    )
                raise Refusal(
                    f"{name!r} becomes another kind of value within this loop: use a new name for that, or start it "
                    "as that kind, as with al.vec3(0) or 0j."
                )
            parts = {key: part for name in names for key, part in _parts((name,), end.get(name))}
            for key, value in start.items():
                if isinstance(value, _Turn):
                    self._learn(value, parts.get(key))
                elif isinstance(value, Node) and key in parts:  # Else it is an index of a row that is none any more.
                    value.sources.append(end[key])

    def _learn(self, turn: "_Turn", end: Value) -> None:
        widths = self._b.widths
        known = widths.arrays.get(turn.key, set())
        if same(turn.value, end):
            return
        if known is None or not switches.are_alike([turn.value, end]):
            widths.arrays[turn.key], widths.found_arrays = None, True
        elif new := switches.among(parts_of(end)[:1]).keys() - switches.among(parts_of(turn.value)[:1]):
            widths.arrays[turn.key], widths.found_arrays = known | new, True


def _adapted(b: Builder, value: Value, latest: Value) -> Value:
    """What a variable makes of a constant. It keeps a type that it was given, as by `total = al.f64(0)`."""
    before, own = latest is not None and default_type(latest), default_type(value)
    if isinstance(latest, ir.Expr) and (before in ir.FLOATS or (before in ir.INTEGERS and own == "int32")):
        as_bits = before == "int32" and isinstance(value, Computed) and 2**31 <= value < 2**32
        if (as_bits and not b.widths.types) or before not in ("int32", "float32"):
            return as_type(b, value, latest.type)
    if before == "float32" and own == "int32" and max(map(abs, ends(value))) <= 2**24:
        return to_float(b, value)
    return held(value) if isinstance(value, int | float) else at_run_time(b, value)


def _is_number(value: Value) -> bool:
    return isinstance(value, NUMBER) or (isinstance(value, _Varies) and bool(value.tags))


def _parts(key: Key, value: Value) -> list[tuple[Key, Value]]:
    """Those that a loop may keep: numbers, arrays, the indices of rows, and whatever else is in a tuple."""
    if isinstance(value, tuple):
        return [each for k, item in enumerate(value) for each in _parts((*key, k), item)]
    if isinstance(value, ir.Array):
        return [(key, value), *_parts(key, parts_of(value)[1])]
    return [(key, value)] if _is_number(value) or (key[1:] and not isinstance(value, _Varies | Tile)) else []


def _varies(value: Value) -> _Varies | None:
    if isinstance(value, tuple):
        return next(filter(None, map(_varies, value)), None)
    return value if isinstance(value, _Varies) else None


def _holds_kind(start: tuple[Value, ...], end: tuple[Value, ...]) -> bool:
    """A named tuple may become a plain one, whose items its names then stand for."""
    return isinstance(start, Either) or not isinstance(like([start, end], ()), Either)


def _fits(start: Value, end: Value) -> bool:
    if isinstance(start, tuple):
        alike = isinstance(end, tuple) and len(start) == len(end)
        return alike and _holds_kind(start, end) and all(map(_fits, start, end))
    if isinstance(start, Tile):
        return describe(start) == describe(end)
    return _is_number(end) or not _is_number(start)
