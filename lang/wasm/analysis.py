"""Which variables are live where, and how each value differs from thread to thread."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .. import ir
from .lower import LANE, Access, assigned, operands
from .phases import Phase
from .rewriting import variables_in


def statements(body: Sequence[Any]) -> Iterator[Any]:
    for stmt in body:
        yield stmt
        if isinstance(stmt, ir.If):
            yield from statements(stmt.then + stmt.otherwise)
        elif isinstance(stmt, ir.Loop | Phase):
            yield from statements(stmt.body)


class Liveness:
    """For one thread, the variables whose values may yet be read. A set of them is an int, with a bit for each."""

    def __init__(self, body: Sequence[Any]) -> None:
        everything = list(statements(body))
        self.variables = list({var.name: var for stmt in everything for var in assigned(stmt)}.values())
        self._numbers = {var.name: k for k, var in enumerate(self.variables)}
        self._reads = {id(stmt): list(variables_in(*operands(stmt))) for stmt in everything}
        # By the `id` of each If, Loop and Phase.
        self.before: dict[int, int] = {}
        self.after: dict[int, int] = {}
        self.before_otherwise: dict[int, int] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            self.at_start = self._body(body, 0, 0, 0)

    def bits(self, variables: Any) -> int:
        return sum({1 << self._numbers[var.name] for var in variables if var.name in self._numbers})

    def members(self, bits: int) -> Iterator[ir.Var]:
        while bits:
            yield self.variables[bits.bit_length() - 1]
            bits ^= 1 << bits.bit_length() - 1

    def reads(self, stmt: Any) -> list[ir.Var]:
        return self._reads[id(stmt)]

    def _body(self, body: Sequence[Any], live: int, at_break: int, at_continue: int) -> int:
        for stmt in reversed(body):
            key, after = id(stmt), live
            match stmt:
                case ir.If():
                    other = self.before_otherwise[key] = self._body(stmt.otherwise, live, at_break, at_continue)
                    live = other | self._body(stmt.then, live, at_break, at_continue) | self.bits(self._reads[key])
                case ir.Loop():
                    head = self.before.get(key, 0)
                    live = self._body(stmt.body, head, live, head)
                    self._changed |= live != head
                case Phase():
                    live = self._body(stmt.body, live, at_break, at_continue)
                case ir.Break() | ir.Continue() | ir.Return():
                    live = (
                        at_break if isinstance(stmt, ir.Break) else at_continue if isinstance(stmt, ir.Continue) else 0
                    )
                    continue
                case _:
                    live = live & ~self.bits(assigned(stmt)) | self.bits(self._reads[key])
                    continue
            self.before[key], self.after[key] = live, after
        return live


class Shape(NamedTuple):
    """A value that is `first + stride * lane`, where `first` ends in at least `zeros` zero bits."""

    stride: int = 0
    zeros: int = 0


_WORDS = ("int32", "uint32")
_BREAKS, _CONTINUES, _RETURNS = 1, 2, 4


class Divergence:
    """The `Shape` of each value across a gang, or None if it has none. With `whole_block`, across all gangs."""

    def __init__(self, body: Sequence[Any], live: Liveness, lanes: int, whole_block: bool = False) -> None:
        self._live, self._lanes, self._whole_block = live, lanes, whole_block
        self._variables: dict[str, Shape | None] = {var.name: Shape(0, 32) for var in live.members(live.at_start)}
        self._memo: dict[int, tuple[ir.Expr, Shape | None]] = {}
        self.blended: set[tuple[int, str]] = set()  # (id of a statement, variable) where idle lanes keep their values.
        self.partings: dict[int, int] = {}  # The id of a Loop -> the jumps that only some of its lanes take.
        self._changed = True
        while self._changed:
            self._changed = False
            self._memo.clear()
            self._collective(body)

    def is_uniform(self, value: ir.Expr) -> bool:
        shape = self.shape(value)
        return shape is not None and shape.stride == 0

    def shape(self, value: ir.Expr) -> Shape | None:
        if isinstance(value, ir.Var):
            return self._variables.get(value.name, Shape())
        if id(value) not in self._memo:
            self._memo[id(value)] = (value, self._shape(value))
        return self._memo[id(value)][1]

    def _shape(self, value: ir.Expr) -> Shape | None:
        if isinstance(value, ir.Const):
            return Shape(0, _zeros(int(value.value)) if value.type in _WORDS else 0)
        if isinstance(value, ir.Id):
            if self._whole_block and value.of != "block":
                return None
            return Shape(int(self._lanes > 1), 32) if value == LANE else Shape()
        args = ir.operands(value)
        shapes = [shape for arg in args if (shape := self.shape(arg))]
        if len(shapes) < len(args):
            return None
        if isinstance(value, ir.Select):
            return _join(shapes[1], shapes[2])
        if args[0].type in _WORDS:
            if isinstance(value, ir.Op) and len(args) == 2 and (shape := self._binary(value, *shapes)):
                return Shape((shape.stride + 2**31) % 2**32 - 2**31, min(shape.zeros, 32))
            if not isinstance(value, ir.Op) and value.type in _WORDS:
                return shapes[0]
        return None if any(shape.stride for shape in shapes) else Shape()

    def _binary(self, value: ir.Op, a: Shape, b: Shape) -> Shape | None:
        left, right = (int(arg.value) if isinstance(arg, ir.Const) else None for arg in value.args)
        bits = self._lanes.bit_length() - 1
        in_one_run = a.stride == 1 and a.zeros >= bits and b.stride == 0  # The lanes differ only in their low bits.
        match value.op:
            case "add" | "sub":
                return Shape(a.stride + b.stride * (1 if value.op == "add" else -1), min(a.zeros, b.zeros))
            case "mul" if (not a.stride or right is not None) and (not b.stride or left is not None):
                return Shape(a.stride * (right or 0) + b.stride * (left or 0), a.zeros + b.zeros)
            case "shl" if right is not None and 0 <= right < 32:
                return Shape(a.stride << right, a.zeros + right)
            case "shr" if in_one_run and right is not None and right >= bits:
                return Shape()
            case "and" if in_one_run and right is not None and (right + 1) % self._lanes == 0:
                return a
            case "and" | "lt" | "ge" if in_one_run and b.zeros >= bits:
                return Shape()
            case "floordiv" | "mod" if in_one_run and b.zeros >= bits and (right or 0) > 0:
                return Shape(1, bits) if value.op == "mod" else Shape()
        return None

    def _collective(self, body: Sequence[Any]) -> None:
        for stmt in body:
            if isinstance(stmt, Phase):
                self._body(stmt.body, 0)
            elif isinstance(stmt, ir.If | ir.Loop):
                self._collective(stmt.body if isinstance(stmt, ir.Loop) else stmt.then + stmt.otherwise)

    def _body(self, body: Sequence[Any], waiting: int, next_turn: int = 0) -> tuple[int, int]:
        """The kinds of jump out of `body`, and those of them that part lanes.

        `waiting` is what idle lanes will read, and `next_turn` what lanes will that `continue`.
        """
        jumps = parting = 0
        for stmt in body:
            key, found = id(stmt), (0, 0)
            match stmt:
                case ir.If():
                    parts = not self.is_uniform(stmt.condition)
                    then = self._body(stmt.then, waiting | self._live.before_otherwise[key] * parts, next_turn)
                    done = self._live.after[key] | (next_turn if then[0] & _CONTINUES else 0)
                    other = self._body(stmt.otherwise, waiting | done * parts, next_turn)
                    found = (then[0] | other[0], then[not parts] | other[not parts])
                    waiting |= next_turn if found[1] & _CONTINUES else 0
                case ir.Loop():
                    known = self.partings.get(key, 0)
                    left = self._live.after[key] if known & (_BREAKS | _CONTINUES) else 0
                    inner = self._body(stmt.body, waiting | left, self._live.before[key])
                    self.partings[key] = known | inner[1]
                    self._changed |= self.partings[key] != known
                    found = (inner[0] & _RETURNS, inner[0] & _RETURNS if self.partings[key] else 0)
                case ir.Break() | ir.Continue() | ir.Return():
                    found = ({ir.Break: _BREAKS, ir.Continue: _CONTINUES, ir.Return: _RETURNS}[type(stmt)], 0)
                case _:
                    for target in assigned(stmt):
                        if waiting & self._live.bits([target]):
                            self.blended.add((key, target.name))
                        self._assign(target, None if (key, target.name) in self.blended else self._result(stmt))
            jumps, parting = jumps | found[0], parting | found[1]
        return jumps, parting

    def _result(self, stmt: Any) -> Shape | None:
        if isinstance(stmt, ir.Assign):
            return self.shape(stmt.value)
        alone = self._lanes == 1 and not self._whole_block
        same = not isinstance(stmt, Access) or (stmt.op == "load" and all(map(self.is_uniform, operands(stmt))))
        return Shape() if same or alone else None

    def _assign(self, target: ir.Var, shape: Shape | None) -> None:
        old = self._variables.setdefault(target.name, shape)
        self._variables[target.name] = _join(old, shape)
        self._changed |= self._variables[target.name] != old


def _zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 32


def _join(a: Shape | None, b: Shape | None) -> Shape | None:
    return Shape(a.stride, min(a.zeros, b.zeros)) if a and b and a.stride == b.stride else None
