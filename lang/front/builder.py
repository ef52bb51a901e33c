"""Collects one kernel's statements, variables and sites, and simplifies each operation as it is made."""

import math
import re
from collections.abc import Hashable

from .. import ir
from ..ir import build, evaluate, tiles
from ..ir.build import int32
from .source import Place, Refusal
from .values import Tile, Value, capture
from .widths import Widths

MAX_STEPS = 200_000  # Expressions and statements, after helpers are inlined and loops unrolled.
MAX_DEPTH = 24  # Deeper expressions are cut by a variable, so that no reader of the IR runs out of stack.

TRUE, FALSE = ir.Const("bool", True), ir.Const("bool", False)
_NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "shr": 0, "mul": 1, "floordiv": 1}


def stem(name: str) -> str:
    """As much of a Python name as is safe in every target."""
    words = "_".join(re.findall("[a-z0-9]+", name[:32].lower()))
    return words if words[:1].isalpha() else f"v{words}"


class Budget:
    """Bounds the work of one compilation, which inlining and unrolling could otherwise make exponential."""

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self._limit = self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Refusal(
                f"this code has over {self._limit:,} operations once helpers are inlined and loops unrolled: "
                "use plain loops, or split it."
            )


class Builder(build.Builder):
    def __init__(
        self,
        name: str,
        place: Place,
        block: tuple[int, int, int],
        checked: bool,
        budget: Budget,
        widths: Widths,
        index: str = "int32",
    ) -> None:
        names = build.Names()
        super().__init__(lambda hint: names.numbered(stem(hint)))
        self.name, self.block, self.checked, self.budget = name, block, checked, budget
        self.place = place  # Of the call, access or statement that is being compiled.
        self.widths = widths
        self.index = index  # The type of ids and shapes.
        self.at: Hashable = None  # The expression that is being compiled, and the call that it is in.
        self.loops = 0  # How many run-time loops are open, in all callers together.
        self.cooperative = False  # Whether threads wait for one another.
        self.arrays: list[ir.Array] = []
        self.tiles: list[tiles.Tile] = []
        self.changing: set[tiles.Tile] = set()  # Those of variables. Any other is set in one place.
        self.parameters: list[ir.Array] = []
        self.numbers: dict[str, int] = {}  # By name: those that a variable has stood for.
        self.inlined: set[object] = set()  # The definitions of helpers.
        self.labels: dict[str, str] = {}  # An array's name in the IR -> the user's.
        self.sites: dict[tuple[str, str], int] = {}
        self.hidden: dict[tuple[str, int], ir.Var] = {}
        self.ids: dict[tuple[str, int], ir.Assign] = {}
        self.first_use: dict[str, Place] = {}  # Of each type.
        self.features: dict[str, Place] = {}  # Those that no type implies, and where each is first needed.
        self.widened: dict[str, Place] = {}  # Where a Python number first needed each type.
        self.warnings: dict[tuple[str, int, str], None] = {}  # File, line and message.
        # By `id`, with the node itself so that the id stays taken.
        self._tables: dict[int, tuple[object, Value]] = {}
        self._depths: dict[int, tuple[object, int]] = {}

    def capture(self, thing: object) -> Value:
        """As `values.capture`, but a table is converted once, however often it is named."""
        if id(thing) not in self._tables:
            value = capture(thing, self.widths.types)
            if not isinstance(value, tuple):
                return value
            self.budget.spend(len(value))
            self._tables[id(thing)] = (thing, value)
        return self._tables[id(thing)][1]

    def emit(self, *stmts: ir.Stmt) -> None:
        self.budget.spend(len(stmts))
        super().emit(*stmts)

    def copy(self, value: ir.Expr, hint: str = "t") -> ir.Expr:
        """The value as it is now, whatever is assigned later."""
        return value if isinstance(value, ir.Const) else self.let(value, hint)

    def tile(self, dtype: str, shape: tuple[int, ...], hint: str = "tile") -> Tile:
        if math.prod(shape) > tiles.MAX_ITEMS:
            raise Refusal(f"a tile has at most {tiles.MAX_ITEMS:,} items: loop over smaller ones, such as 128 x 128.")
        self.cooperative = True
        self.first_use.setdefault(dtype, self.place)
        self.tiles.append(tiles.Tile(self.fresh(hint), dtype, (math.prod(shape[:-1]), shape[-1])))
        return Tile(tiles.View(self.tiles[-1]), len(shape))

    def copy_tile(self, source: Tile, target: Tile | None = None) -> Tile:
        """To a `target` of its shape and type. With none: the tile as it is now, whatever is assigned later."""
        if target is None and source.view.tile not in self.changing:
            return source
        target, item = target or self.tile(source.dtype, source.shape), self.variable(ir.value_type(source.dtype))
        self.emit(tiles.Map(target.view.tile, (source.view,), (item,), (), item))
        return target

    def site(self, kind: str, problem: str) -> int | None:
        if not self.checked:
            return None
        return self.sites.setdefault((kind, self.heading() + problem), len(self.sites))

    def heading(self) -> str:
        return f"kernel {self.name[:200]!r} ({self.place}): "

    def warn(self, message: str) -> None:
        self.warnings[self.place.source.filename, self.place.node.lineno, message] = None

    def loop_site(self) -> int | None:
        return self.site("loop", "the driver cut this loop short. Give each thread fewer turns, or use another device.")

    def require(self, condition: ir.Expr, kind: str, problem: str) -> None:
        """In a checked kernel, report a failure unless `condition` holds."""
        if condition != TRUE and (site := self.site(kind, problem)) is not None:
            self.emit(ir.Fail(site) if condition == FALSE else ir.If(self.op("not", condition), (ir.Fail(site),)))

    def launch_value(self, kind: str, axis: int) -> ir.Var:
        """The hidden parameter "threads", "grid" or "base"."""
        if (kind, axis) not in self.hidden:
            self.hidden[kind, axis] = self.variable(self.index, f"{kind}_{'xyz'[axis]}")
        return self.hidden[kind, axis]

    def id(self, kind: str, axis: int) -> ir.Expr:
        """The "local", "block" or "global" index. The last two are computed once, at the kernel's start."""
        if kind == "local":
            return ir.Id("local", axis) if self.block[axis] > 1 else int32(0)
        if (kind, axis) not in self.ids:
            if kind == "block":
                value = self.op("add", self.cast(ir.Id("block", axis), self.index), self.launch_value("base", axis))
            else:
                first = self.op("mul", self.id("block", axis), ir.Const(self.index, self.block[axis]))
                value = self.op("add", first, self.cast(self.id("local", axis), self.index))
            self.ids[kind, axis] = ir.Assign(self.variable(self.index, f"{kind}_{'xyz'[axis]}"), value)
        return self.ids[kind, axis].target

    def op(self, name: str, *args: ir.Expr) -> ir.Expr:
        first, last = args[0], args[-1]
        known = [arg for arg in args if isinstance(arg, ir.Const)]
        if len(known) == len(args):
            return evaluate.fold(name, known)
        if first.type in ir.INTEGERS and len(args) == 2:
            if isinstance(first, ir.Const) and name in ("add", "mul") and first.value == _NEUTRAL[name]:
                return last
            if isinstance(last, ir.Const):
                number = int(last.value)
                if number == _NEUTRAL.get(name):
                    return first
                # Since division rounds down, these are exact for negative numbers too.
                if name in ("floordiv", "mod") and number > 0 and number.bit_count() == 1:
                    name, number = ("and", number - 1) if name == "mod" else ("shr", number.bit_length() - 1)
                    args = (first, ir.Const(first.type, number))
        if name == "not" and isinstance(first, ir.Op) and first.op == "not":
            return first.args[0]
        return self._made(ir.Op("bool" if name in ir.PREDICATES else first.type, name, args), args)

    def cast(self, value: ir.Expr, dtype: str) -> ir.Expr:
        if value.type == dtype:
            return value
        if isinstance(value, ir.Const):
            return evaluate.constant(value.value, dtype)
        return self._made(ir.Cast(dtype, value), (value,))

    def bitcast(self, value: ir.Expr, dtype: str) -> ir.Expr:
        if value.type == dtype:
            return value
        if isinstance(value, ir.Const):
            if folded := evaluate.bitcast(value, dtype):
                return folded
            value = self.let(value)  # WGSL refuses a constant expression whose value is NaN.
        return self._made(ir.Bitcast(dtype, value), (value,))

    def select(self, condition: ir.Expr, if_true: ir.Expr, if_false: ir.Expr) -> ir.Expr:
        if isinstance(condition, ir.Const):
            return if_true if condition.value else if_false
        if if_false == FALSE:
            return condition if if_true == TRUE else self.op("and", condition, if_true)
        if if_true == TRUE:
            return self.op("or", condition, if_false)
        args = (condition, if_true, if_false)
        return self._made(ir.Select(if_true.type, *args), args)

    def _made(self, value: ir.Expr, args: tuple[ir.Expr, ...]) -> ir.Expr:
        self.budget.spend()
        depth = 1 + max(self._depths.get(id(arg), (None, 0))[1] for arg in args)
        if depth >= MAX_DEPTH:
            return self.copy(value)
        self._depths[id(value)] = (value, depth)
        return value
