"""How each value differs from thread to thread. It serves speed alone: `ir.uniformity` says what is legal."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import ir
from ..ir.declare import WRITES, UnknownNode
from ..ir.walk import bodies, effects
from ..passes.nodes import HasFailed
from .gangs import LANE
from .liveness import Liveness
from .nodes import Address, First, Phase, Widened


class LaneStride(NamedTuple):
    """A value that is `first + stride * lane`, where `first` ends in at least `zeros` zero bits."""

    stride: int = 0
    zeros: int = 0


_UNIFORM = LaneStride()
_WORDS = ("int32", "uint32")
MOST_WIDENED_STRIDE = 64
_BREAKS, _CONTINUES, _RETURNS = 1, 2, 4


class _Jumps(NamedTuple):
    kinds: int = 0  # Of jump out of some code.
    parting: int = 0  # Those of them that only some lanes take.


class Divergence:
    """The `LaneStride` of each value across a gang, or None if it has none. With `whole_block`, across all gangs."""

    def __init__(self, body: Sequence[ir.Stmt], live: Liveness, lanes: int, whole_block: bool = False) -> None:
        self._live, self.lanes, self._whole_block = live, lanes, whole_block
        self._variables: dict[str, LaneStride | None] = {
            var.name: LaneStride(0, 32) for var in live.members(live.at_start)
        }
        self._memo: dict[int, tuple[ir.Expr, LaneStride | None]] = {}
        self.blended: set[tuple[int, str]] = set()  # (id of a statement, variable) where idle lanes keep their values.
        self.partings: dict[int, int] = {}  # The id of a Loop -> the jumps that only some of its lanes take.
        self._changed = True
        while self._changed:
            self._changed = False
            self._memo.clear()
            self._collective(body)

    def is_uniform(self, value: ir.Expr) -> bool:
        found = self.stride_of(value)
        return found is not None and found.stride == 0

    def define(self, var: ir.Var, value: ir.Expr) -> None:
        """Learn of a new variable that is set once."""
        self._variables[var.name] = self.stride_of(value)

    def stride_of(self, value: ir.Expr) -> LaneStride | None:
        if isinstance(value, ir.Var):
            return self._variables.get(value.name, _UNIFORM)
        if (known := self._memo.get(id(value))) is None:
            known = self._memo[id(value)] = (value, self._stride_of(value))
        return known[1]

    def _stride_of(self, value: ir.Expr) -> LaneStride | None:
        if isinstance(value, ir.Const):
            return LaneStride(0, _zeros(int(value.value)) if value.type in _WORDS else 0)
        if isinstance(value, ir.Id):
            if self._whole_block and value.of != "block":
                return None
            return LaneStride(int(self.lanes > 1), 32) if value == LANE else _UNIFORM
        if isinstance(value, Address | First | HasFailed):
            return None if self._whole_block and isinstance(value, First) else _UNIFORM
        if isinstance(value, Widened):
            found = self.stride_of(value.value)
            return found if found and abs(found.stride) <= MOST_WIDENED_STRIDE else None
        if type(value) not in (ir.Op, ir.Select, ir.Cast, ir.Bitcast):
            raise UnknownNode(value, "divergence analysis")
        args, strides = ir.operands(value), []
        for arg in args:
            if (found := self.stride_of(arg)) is None:
                return None
            strides.append(found)
        if isinstance(value, ir.Select):
            return _join(strides[1], strides[2])
        if args[0].type == "int64" and any(found.stride for found in strides):
            if (
                isinstance(value, ir.Op)
                and value.op in ("add", "sub", "mul")
                and (found := self._binary(value, *strides))
            ):
                return LaneStride(found.stride) if abs(found.stride) < 2**31 else None
            return LaneStride(strides[0].stride) if isinstance(value, ir.Cast) and value.type in _WORDS else None
        if args[0].type in _WORDS:
            if isinstance(value, ir.Op) and len(args) == 2 and (found := self._binary(value, *strides)):
                return LaneStride((found.stride + 2**31) % 2**32 - 2**31, min(found.zeros, 32))
            if not isinstance(value, ir.Op) and value.type in _WORDS:
                return strides[0]
        return None if any(found.stride for found in strides) else _UNIFORM

    def _binary(self, value: ir.Op, a: LaneStride, b: LaneStride) -> LaneStride | None:
        left, right = (int(arg.value) if isinstance(arg, ir.Const) else None for arg in value.args)
        bits = self.lanes.bit_length() - 1
        in_one_run = a.stride == 1 and a.zeros >= bits and b.stride == 0  # The lanes differ only in their low bits.
        match value.op:
            case "add" | "sub":
                return LaneStride(a.stride + b.stride * (1 if value.op == "add" else -1), min(a.zeros, b.zeros))
            case "mul" if (not a.stride or right is not None) and (not b.stride or left is not None):
                return LaneStride(a.stride * (right or 0) + b.stride * (left or 0), a.zeros + b.zeros)
            case "shl" if right is not None and 0 <= right < 32:
                return LaneStride(a.stride << right, a.zeros + right)
            case "shr" if in_one_run and right is not None and right >= bits:
                return _UNIFORM
            case "and" if in_one_run and right is not None and (right + 1) % self.lanes == 0:
                return a
            case "and" | "lt" | "ge" if in_one_run and b.zeros >= bits:
                return _UNIFORM
            case "floordiv" | "mod" if in_one_run and b.zeros >= bits and (right or 0) > 0:
                return LaneStride(1, bits) if value.op == "mod" else _UNIFORM
        return None

    def _collective(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            if isinstance(stmt, Phase):
                self._body(stmt.body, 0)
            else:
                for inner in bodies(stmt):
                    self._collective(inner)

    def _if(self, stmt: ir.If, waiting: int, next_turn: int) -> _Jumps:
        if self.is_uniform(stmt.condition):
            then, other = self._body(stmt.then, waiting, next_turn), self._body(stmt.otherwise, waiting, next_turn)
            return _Jumps(then.kinds | other.kinds, then.parting | other.parting)
        # While one arm runs, the lanes of the other are idle; and a jump in either is taken by only some.
        then = self._body(stmt.then, waiting | self._live.before_otherwise[id(stmt)], next_turn)
        done = self._live.after[id(stmt)] | (next_turn if then.kinds & _CONTINUES else 0)
        kinds = then.kinds | self._body(stmt.otherwise, waiting | done, next_turn).kinds
        return _Jumps(kinds, kinds)

    def _loop(self, stmt: ir.Loop, waiting: int) -> _Jumps:
        known = self.partings.get(id(stmt), 0)
        left = self._live.after[id(stmt)] if known & (_BREAKS | _CONTINUES) else 0
        inner = self._body(stmt.body, waiting | left, self._live.before[id(stmt)])
        parting = self.partings[id(stmt)] = known | inner.parting
        self._changed |= parting != known
        returns = inner.kinds & _RETURNS
        return _Jumps(returns, returns if parting else 0)

    def _body(self, body: Sequence[ir.Stmt], waiting: int, next_turn: int = 0) -> _Jumps:
        """`waiting` is what idle lanes will read, and `next_turn` what lanes will that `continue`."""
        kinds = parting = 0
        for stmt in body:
            match stmt:
                case ir.If():
                    jumps = self._if(stmt, waiting, next_turn)
                    waiting |= next_turn if jumps.parting & _CONTINUES else 0
                case ir.Loop():
                    jumps = self._loop(stmt, waiting)
                case ir.Break() | ir.Continue() | ir.Return():
                    jumps = _Jumps({ir.Break: _BREAKS, ir.Continue: _CONTINUES, ir.Return: _RETURNS}[type(stmt)])
                case _:
                    for target in ir.assigned(stmt):
                        key = id(stmt), target.name
                        if waiting & self._live.bits([target]):
                            self.blended.add(key)
                        varies = key in self.blended or self._variables.get(target.name, _UNIFORM) is None
                        self._assign(target, None if varies else self._result(stmt))
                    continue
            kinds, parting = kinds | jumps.kinds, parting | jumps.parting
        return _Jumps(kinds, parting)

    def _result(self, stmt: ir.Stmt) -> LaneStride | None:
        if isinstance(stmt, ir.Assign):
            return self.stride_of(stmt.value)
        alone = self.lanes == 1 and not self._whole_block
        reads_alike = WRITES not in effects(stmt) and all(map(self.is_uniform, ir.operands(stmt)))
        same = isinstance(stmt, ir.Reduce) or reads_alike
        return _UNIFORM if same or alone else None

    def _assign(self, target: ir.Var, found: LaneStride | None) -> None:
        old = self._variables.setdefault(target.name, found)
        if old != found and (new := _join(old, found)) != old:
            self._variables[target.name], self._changed = new, True


def _zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 32


def _join(a: LaneStride | None, b: LaneStride | None) -> LaneStride | None:
    return LaneStride(a.stride, min(a.zeros, b.zeros)) if a and b and a.stride == b.stride else None
