"""Writes expressions. A value that has a `LaneStride` is one scalar, lane 0's, and any other is a list of vectors.

A set of lanes is an i32 with a bit for each: that is the form of `$on`, the lanes that are running, and of the
variables that `If`s test. Other bools are vectors of 32-bit masks.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from .. import ir
from ..ir.declare import UnknownNode
from ..passes.nodes import HasFailed
from ..simd import ends
from ..simd.divergence import Divergence
from ..simd.nodes import Address, First
from . import instructions as ins
from .instructions import PER_VECTOR, SCALAR, VECTOR, constant, vector_constant

_ATOM = re.compile(r"\((local\.get|\w+\.const) [^()]*\)")
# Hints for the next branch, which move rare code out of the way.
LIKELY, UNLIKELY = (f'(@metadata.code.branch_hint "\\0{taken}")' for taken in (1, 0))
BEGIN, END = ";; begin", ";; end"  # Of a statement, for `outline`. They are not printed.
ZEROS = vector_constant("int32", 0)


def get(local: str) -> str:
    return f"(local.get {local})"


def i32(value: int) -> str:
    return f"(i32.const {value})"


class Values:
    failed: Callable[[], str]  # The number of the failure that has been noted, or 0.

    def __init__(self, divergence: Divergence, lanes: int, tested: set[str]) -> None:
        self.divergence, self.lanes, self._tested = divergence, lanes, tested
        self.all_lanes = i32(2**lanes - 1)
        self.lines: list[str] = []
        self.locals: dict[str, str] = {}
        self.parked: dict[str, int] = {}  # Variables whose vectors are at these addresses in scratch.
        self.read: dict[int, list[str]] = {}  # By `Overlap.group`, the vectors of its first load, if that was plain.
        self.pool: dict[str, int] = {}  # Likewise constants, which are stored on entry: 12 at most, so below PARKING.
        # While set, nothing has been stored yet, so code that meets a rare case may branch here and start again.
        self.restart: str | None = None
        self._temporaries: Counter[str] = Counter()

    # Code and locals.

    def emit(self, *lines: str) -> None:
        self.lines += lines

    def local(self, name: str, kind: str = "i32") -> str:
        self.locals[name] = kind
        return name

    def set(self, local: str, text: str) -> None:
        self.emit(f"(local.set {local} {text})")

    def set_each(self, locals_: Sequence[str], texts: Sequence[str]) -> None:
        for local, text in zip(locals_, texts, strict=True):
            self.set(local, text)

    def temporary(self, kind: str = "i32") -> str:
        """A local that is free again at the next statement."""
        self._temporaries[kind] += 1
        return self.local(f"${kind}:{self._temporaries[kind]}", kind)

    def next_statement(self) -> None:
        self._temporaries.clear()

    def keep(self, text: str, kind: str = "v128") -> str:
        """Text that is short enough to repeat."""
        if _ATOM.fullmatch(text):
            return text
        self.set(local := self.temporary(kind), text)
        return get(local)

    @contextmanager
    def when(self, condition: str, hint: str = "") -> Iterator[None]:
        """Inside, `emit("else")` starts the other arm."""
        self.emit(condition, hint, "if")
        yield
        self.emit("end")

    def assume(self, tests: Sequence[str] | None) -> bool:
        """If the code can restart, make it do so unless all the tests pass. Returns whether it can."""
        if self.restart is None or tests is None:
            return False
        self._leave_unless(tests, self.restart)
        return True

    def _leave_unless(self, tests: Sequence[str], label: str) -> None:
        """A branch for each test is shorter than combining them."""
        self.emit(*(line for test in tests for line in (f"(i32.eqz {test})", UNLIKELY, f"br_if {label}")))

    def either(self, tests: Sequence[str] | None, usual: Callable[[], object], rare: Callable[[], object]) -> None:
        """Write `usual` for when all the tests pass, and `rare` for when they do not, or if there are none to make."""
        if self.assume(tests):
            usual()
            return
        self.emit("block")
        if tests is not None:
            self.emit("block")
            self._leave_unless(tests, "0")
            usual()
            self.emit("(br 1)", "end")
        rare()
        self.emit("end")

    def parts(self, var: ir.Var) -> list[tuple[str, str]]:
        """The locals that hold a variable, with their types."""
        if self.divergence.stride_of(var) or self.is_lane_set(var):
            return [(f"${var.name}", SCALAR[var.type])]
        return [(f"${var.name}:{k}", "v128") for k in range(self.lanes // PER_VECTOR[var.type])]

    def is_lane_set(self, var: ir.Var) -> bool:
        return var.type == "bool" and var.name in self._tested and not self.divergence.stride_of(var)

    def apply(self, recipe: ins.Recipe, args: Sequence[str], kind: str) -> str:
        reused, known = ins.reused(recipe), []
        if not reused and len(recipe) == 1:
            return recipe[0].format(*args)
        for k, text in enumerate([*args, *recipe[:-1]]):
            text = text if k < len(args) else text.format(*known)
            known.append(self.keep(text, kind) if k in reused else text)
        return recipe[-1].format(*known)

    # One lane.

    def scalar(self, value: ir.Expr) -> str:
        match value:
            case ir.Const():
                return constant(value.type, value.value)
            case ir.Var():
                return get(f"${value.name}")
            case ir.Id():
                return (
                    i32(0) if value.of == "lane" else get(f"${'xyz'[value.axis] if value.of == 'block' else value.of}")
                )
            case First():
                return self.scalar(value.value)
            case Address():
                return f"(i64.extend_i32_u {get('$' + value.array.name)})"
            case HasFailed():
                return f"(i32.ne {self.failed()} {i32(0)})"
            case ir.Select():
                return f"(select {' '.join(map(self.scalar, (value.if_true, value.if_false, value.condition)))})"
            case ir.Op() | ir.Cast() | ir.Bitcast():
                return self._on_scalars(value, [self.scalar(arg) for arg in ir.operands(value)])
        raise UnknownNode(value, "the wasm generator")

    def _on_scalars(self, value: ir.Op | ir.Cast | ir.Bitcast, args: list[str]) -> str:
        dtype = ir.operands(value)[0].type
        if isinstance(value, ir.Op):
            return self.scalar_op(value.op, dtype, *args)
        return self.apply(ins.scalar_cast(dtype, value.type, isinstance(value, ir.Bitcast)), args, SCALAR[dtype])

    def scalar_op(self, op: str, dtype: str, *args: str) -> str:
        return self.apply(ins.scalar(op, dtype, len(args)), args, SCALAR[dtype])

    # All lanes.

    def vectors(self, value: ir.Expr) -> list[str]:
        if spacing := self.divergence.stride_of(value):
            return self._spread(value, spacing.stride)
        match value:
            case ir.Var() if value.name in self.parked:
                return [
                    f"(v128.load $scratch {i32(self.parked[value.name] + 16 * k)})"
                    for k in range(len(self.parts(value)))
                ]
            case ir.Var():
                parts = [get(local) for local, _ in self.parts(value)]
                return self.masks(parts[0]) if self.is_lane_set(value) else parts
            case ir.Select():
                pairs = zip(self.vectors(value.if_true), self.vectors(value.if_false), strict=True)
                if self.divergence.stride_of(value.condition):
                    condition = self.keep(self.scalar(value.condition), "i32")
                    return [f"(select {a} {b} {condition})" for a, b in pairs]
                masks = self.widened(self.vectors(value.condition), value.type)
                return [ins.blend(value.type, a, b, mask) for (a, b), mask in zip(pairs, masks, strict=True)]
            case ir.Bitcast():
                return self.vectors(value.value)
            case ir.Cast():
                return self._cast(value)
            case ir.Op():
                return self._op(value)
        raise UnknownNode(value, "the wasm generator")

    def _spread(self, value: ir.Expr, stride: int) -> list[str]:
        dtype, count = value.type, self.lanes // PER_VECTOR[value.type]
        if isinstance(value, ir.Const):
            return [vector_constant(dtype, -value.value if dtype == "bool" else value.value)] * count
        first = f"(i32.sub {i32(0)} {self.scalar(value)})" if dtype == "bool" else self.scalar(value)
        same = self.keep(f"({VECTOR[dtype]}.splat {first})")
        return [f"(i32x4.add {same} {self.steps(stride, k)})" if stride else same for k in range(count)]

    def steps(self, stride: int, k: int) -> str:
        """`stride * lane`, for the lanes of vector `k`."""
        return vector_constant("int32", *(stride * lane % 2**32 for lane in range(4 * k, 4 * k + 4)))

    def _op(self, value: ir.Op) -> list[str]:
        op, dtype, args = value.op, value.args[0].type, value.args
        if op in ("shl", "shr") and self.divergence.is_uniform(args[1]):
            return self._shifted(value)
        if op == "shuffle_xor" and isinstance(args[1], ir.Const):
            return ins.flipped([self.keep(part) for part in self.vectors(args[0])], dtype, int(args[1].value))
        if op in ("mul", "fma", "fnma") and self.divergence.stride_of(args[0]):
            args = (args[1], args[0], *args[2:])  # x86-64's fma overwrites its first factor.
        recipe, last = ins.vector(op, dtype, len(args)), args[-1]
        if isinstance(last, ir.Const):
            if op in ("min", "max") and dtype in ir.FLOATS and not math.isnan(last.value):
                recipe = (f"({VECTOR[dtype]}.p{op} {{0}} {{1}})",)
            elif op == "mul" and last.value == 2:  # It is sooner done, and needs no register for the 2.
                recipe = (f"({VECTOR[dtype]}.add {{0}} {{0}})",)
            elif op == "mul" and dtype in ir.INTEGERS and last.value > 0 and int(last.value).bit_count() == 1:
                recipe = (f"({VECTOR[dtype]}.shl {{0}} {i32(int(last.value).bit_length() - 1)})",)
        if recipe is None:
            return self._lane_by_lane(value)
        results = [self.apply(recipe, parts, "v128") for parts in zip(*map(self.vectors, args), strict=True)]
        narrows = op in ir.PREDICATES and PER_VECTOR[dtype] == 2
        return [ins.low_words(*pair) for pair in _pairs(results)] if narrows else results

    def _shifted(self, value: ir.Op) -> list[str]:
        dtype, (shifted, amount) = value.type, value.args
        kind, width = SCALAR[dtype], 128 // PER_VECTOR[dtype]
        name = "shl" if value.op == "shl" else f"shr_{ins.sign_of(dtype)}"
        count, kept = self.keep(self.scalar(amount), kind), None
        if not (isinstance(amount, ir.Const) and 0 <= amount.value < width):
            fits = f"({kind}.lt_u {count} {constant(dtype, width)})"
            count = self.keep(f"(select {count} {constant(dtype, width - 1)} {fits})", kind)
            kept = None if name == "shr_s" else self.keep(f"(i32x4.splat (i32.sub {i32(0)} {fits}))")
        count = f"(i32.wrap_i64 {count})" if kind == "i64" else count
        results = [f"({VECTOR[dtype]}.{name} {part} {count})" for part in self.vectors(shifted)]
        return [f"(v128.and {part} {kept})" for part in results] if kept else results

    def _cast(self, value: ir.Cast) -> list[str]:
        source = value.value.type
        template = ins.vector_cast(source, value.type)
        if template is None:
            return self._lane_by_lane(value)
        parts = self.vectors(value.value)
        if PER_VECTOR[source] > PER_VECTOR[value.type]:
            parts = [half for part in map(self.keep, parts) for half in (part, ins.shuffle((2, 3, 2, 3), part, part))]
        results = [self.apply((template,), [part], "v128") for part in parts]
        narrows = PER_VECTOR[source] < PER_VECTOR[value.type]
        return [ins.shuffle((0, 1, 4, 5), *pair) for pair in _pairs(results)] if narrows else results

    def _lane_by_lane(self, value: ir.Op | ir.Cast) -> list[str]:
        columns = [self.each_lane(self.vectors(arg), arg.type) for arg in ir.operands(value)]
        return self.gathered([self._on_scalars(value, list(args)) for args in zip(*columns, strict=True)], value.type)

    def each_lane(self, parts: Sequence[str], dtype: str) -> list[str]:
        kept = [self.keep(part) for part in parts]
        return [f"({VECTOR[dtype]}.extract_lane {k} {part})" for part in kept for k in range(PER_VECTOR[dtype])]

    def gathered(self, scalars: Sequence[str], dtype: str) -> list[str]:
        parts, per = [], PER_VECTOR[dtype]
        for start in range(0, len(scalars), per):
            part = f"({VECTOR[dtype]}.splat {scalars[start]})"
            for k in range(1, per):
                part = f"({VECTOR[dtype]}.replace_lane {k} {part} {scalars[start + k]})"
            parts.append(part)
        return parts

    def fold(self, op: str, dtype: str, parts: list[str]) -> str:
        """`op` over the lanes of all the vectors, as a scalar."""
        recipe = ins.vector(op, dtype, 2) or ()
        while len(parts) > 1:
            parts = [self.apply(recipe, pair, "v128") for pair in _pairs(parts)]
        total = parts[0]
        for words in [(2, 3, 0, 1), (1, 0, 3, 2)][: PER_VECTOR[dtype] // 2]:
            total = self.keep(total)
            total = self.apply(recipe, [total, ins.shuffle(words, total, total)], "v128")
        return f"({VECTOR[dtype]}.extract_lane 0 {total})"

    # Sets of lanes.

    def masks(self, lanes: str, dtype: str = "int32") -> list[str]:
        """A set of lanes as vectors of masks for values of `dtype`."""
        same, per = self.keep(f"(i32x4.splat {lanes})"), PER_VECTOR[dtype]
        bits = [
            self.keep(self._from_pool(vector_constant("int32", *(1 << at + k * per // 4 for k in range(4)))))
            for at in range(0, self.lanes, per)
        ]
        return [f"(i32x4.eq (v128.and {same} {bit}) {bit})" for bit in bits]

    def _from_pool(self, vector: str) -> str:
        """Cranelift lifts a constant out of its loop and holds a register for it, even if only rare code reads it."""
        return f"(v128.load $scratch {i32(self.pool.setdefault(vector, 16 * len(self.pool)))})"

    def widened(self, masks: list[str], dtype: str) -> list[str]:
        if PER_VECTOR[dtype] == 4:
            return masks
        return [ins.shuffle((k, k, k + 1, k + 1), mask, mask) for mask in map(self.keep, masks) for k in (0, 2)]

    def only(self, lanes: str, parts: Sequence[str], others: Sequence[str], dtype: str) -> list[str]:
        """`parts` in the given lanes, and `others` in the rest."""
        return [ins.blend(dtype, *three) for three in zip(parts, others, self.masks(lanes, dtype), strict=True)]

    def lanes_where(self, condition: ir.Expr) -> str:
        """The set of lanes in which a bool is true."""
        everywhere = None if self.divergence.stride_of(condition) else self.surely(condition)
        if everywhere is None:
            return self.exact_lanes(condition)
        result = self.temporary()
        self.either(
            everywhere, lambda: self.set(result, self.all_lanes), lambda: self.set(result, self.exact_lanes(condition))
        )
        return get(result)

    def exact_lanes(self, condition: ir.Expr) -> str:
        if self.divergence.stride_of(condition):
            return f"(select {self.all_lanes} {i32(0)} {self.scalar(condition)})"
        match condition:
            case ir.Var() if self.is_lane_set(condition):
                return self.scalar(condition)
            case ir.Op(op="not"):
                return f"(i32.xor {self.exact_lanes(condition.args[0])} {self.all_lanes})"
            case ir.Op(op="and" | "or" | "xor"):
                return f"(i32.{condition.op} {' '.join(map(self.exact_lanes, condition.args))})"
            case ir.Select() if self.divergence.stride_of(condition.condition):
                result = self.temporary()
                with self.when(self.scalar(condition.condition)):
                    self.set(result, self.lanes_where(condition.if_true))
                    self.emit("else")
                    self.set(result, self.lanes_where(condition.if_false))
                return get(result)
        if counted := self._counted_lanes(condition):
            return counted
        masks = self.vectors(condition)
        for name in ("i16x8.narrow_i32x4_s", "i8x16.narrow_i16x8_s")[: len(masks) // 2]:
            masks = [f"({name} {a} {b})" for a, b in _pairs(masks)]
        return f"(i{128 // self.lanes}x{self.lanes}.bitmask {masks[0]})"

    def _wide(self, value: ir.Expr) -> str:
        return f"(i64.extend_i32_{'u' if value.type == 'uint32' else 's'} {self.scalar(value)})"

    def _counted_lanes(self, condition: ir.Expr) -> str | None:
        """Without vectors, the lanes that pass a comparison of consecutive numbers."""
        op, rising, bound = ends.comparison(condition, self.divergence) or ("", condition, condition)
        spacing = self.divergence.stride_of(rising)
        if not op or not spacing or spacing.stride != 1:
            return None
        if op in ("eq", "ne"):
            lane = self.keep(f"(i32.sub {self.scalar(bound)} {self.scalar(rising)})", "i32")
            lanes = f"(i32.shl (i32.lt_u {lane} {i32(self.lanes)}) {lane})"
        elif 2**spacing.zeros >= self.lanes:  # So they do not wrap round.
            count = (
                f"(i64.add (i64.sub {self._wide(bound)} {self._wide(rising)}) (i64.const {int(op in ('le', 'gt'))}))"
            )
            count = self.scalar_op("min", "int64", count, constant("int64", self.lanes))
            count = self.scalar_op("max", "int64", count, constant("int64", 0))
            lanes = f"(i32.sub (i32.shl {i32(1)} (i32.wrap_i64 {count})) {i32(1)})"
        else:
            return None
        return lanes if op in ("eq", "lt", "le") else f"(i32.xor {lanes} {self.all_lanes})"

    def all_below(self, check: ir.Expr) -> str | None:
        """For the bounds check of one scattered index, a test of the greatest in the gang."""
        if not (isinstance(check, ir.Op) and check.op == "lt") or self.divergence.stride_of(check.args[0]):
            return None
        index, size = check.args  # Both uint32, and the size is the same in every lane.
        greatest = reduce(lambda a, b: f"(i32x4.max_u {a} {b})", self.vectors(index))
        above = f"(i32x4.ge_u {greatest} {self.vectors(size)[0]})"
        return f"(i32.eqz (i32x4.bitmask {above}))"

    def surely(self, condition: ir.Expr, holds: bool = True) -> list[str] | None:
        """Cheap scalar tests which, when all pass, show that `condition` is `holds` in every lane."""
        tests = ends.surely(condition, self.divergence, holds)
        return None if tests is None else [self.scalar(test) for test in tests]


def _pairs(items: Sequence[str]) -> list[tuple[str, str]]:
    return list(zip(items[::2], items[1::2], strict=True))
