"""Writes the text of one function: instructions on typed values, basic blocks, and slots on the stack."""

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from ..ir import evaluate

WEIGHTS = '!0 = !{!"branch_weights", i32 1, i32 2000}\n!1 = !{!"branch_weights", i32 2000, i32 1}'
_FLOATS = {16: "half", 32: "float", 64: "double"}
_MANGLED = {"half": "f16", "float": "f32", "double": "f64", "ptr": "p0"}


class Value(NamedTuple):
    kind: str  # LLVM's type of one lane.
    lanes: int  # 0 for a scalar.
    name: str

    @property
    def type(self) -> str:
        return type_of(self.kind, self.lanes)

    @property
    def mangled(self) -> str:
        return f"v{self.lanes}" * bool(self.lanes) + _MANGLED.get(self.kind, self.kind)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Slot(NamedTuple):
    """A variable on the stack, which LLVM turns into registers."""

    kind: str
    lanes: int
    pointer: Value


def type_of(kind: str, lanes: int) -> str:
    return f"<{lanes} x {kind}>" if lanes else kind


def kind_of(dtype: str) -> str:
    bits = DTYPES[dtype].bits
    return "i1" if dtype == "bool" else _FLOATS[bits] if DTYPES[dtype].is_float else f"i{bits}"


def number(kind: str, value: float) -> Value:
    """A float is written as the bits of the double that equals it."""
    if kind[0] == "i":
        return Value(kind, 0, str(int(value)))
    exact = evaluate.constant(value, "float32").value if kind == "float" else value
    return Value(kind, 0, "0x" + struct.pack(">d", exact).hex())


def numbers(kind: str, values: Sequence[int]) -> Value:
    return Value(kind, len(values), f"<{', '.join([f'{kind} {value}' for value in values])}>")


def poison(kind: str, lanes: int) -> Value:
    return Value(kind, lanes, "poison")


def zeros(kind: str, lanes: int) -> Value:
    return Value(kind, lanes, "zeroinitializer")


class Code:
    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self._count = itertools.count()

    def emit(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def define(self, kind: str, lanes: int, text: str) -> Value:
        name = f"%t{next(self._count)}"
        self.lines.append(f"  {name} = {text}")
        return Value(kind, lanes, name)

    # Instructions. A Python number beside a value takes its type.

    def like(self, model: Value, value: Value | float) -> Value:
        return value if isinstance(value, Value) else self.splat(number(model.kind, value), model.lanes)

    def binary(self, instruction: str, a: Value, b: Value | float) -> Value:
        return self.define(a.kind, a.lanes, f"{instruction} {a}, {self.like(a, b).name}")

    def compare(self, predicate: str, a: Value, b: Value | float) -> Value:
        return self.define(
            "i1", a.lanes, f"{'i' if a.kind[0] == 'i' else 'f'}cmp {predicate} {a}, {self.like(a, b).name}"
        )

    def select(self, condition: Value, if_true: Value | float, if_false: Value) -> Value:
        return self.define(
            if_false.kind, if_false.lanes, f"select {condition}, {self.like(if_false, if_true)}, {if_false}"
        )

    def convert(self, instruction: str, value: Value, kind: str, lanes: int | None = None) -> Value:
        lanes = value.lanes if lanes is None else lanes
        if (kind, lanes) == value[:2]:
            return value
        return self.define(kind, lanes, f"{instruction} {value} to {type_of(kind, lanes)}")

    def call(self, name: str, kind: str, lanes: int, *args: Value) -> Value:
        result = type_of(kind, lanes)
        self.declarations[f"declare {result} @llvm.{name}({', '.join([arg.type for arg in args])})"] = None
        text = f"call {result} @llvm.{name}({', '.join(map(str, args))})"
        if kind != "void":
            return self.define(kind, lanes, text)
        self.emit(text)
        return poison(kind, 0)

    def intrinsic(self, name: str, *args: Value) -> Value:
        """One that is overloaded on the type of its first argument, and gives that type."""
        return self.call(f"{name}.{args[0].mangled}", args[0].kind, args[0].lanes, *args)

    # Lanes.

    def splat(self, value: Value, lanes: int) -> Value:
        if not lanes:
            return value
        one = self.insert(poison(value.kind, lanes), 0, value)
        return self.define(value.kind, lanes, f"shufflevector {one}, {one.type} poison, {zeros('i32', lanes)}")

    def extract(self, vector: Value, lane: int) -> Value:
        return self.define(vector.kind, 0, f"extractelement {vector}, i32 {lane}")

    def insert(self, vector: Value, lane: int, value: Value) -> Value:
        return self.define(vector.kind, vector.lanes, f"insertelement {vector}, {value}, i32 {lane}")

    def shuffle(self, picks: Sequence[int], *vectors: Value) -> Value:
        """Some of the lanes of vectors of one type, which are numbered as if they lay end to end."""
        parts = list(vectors)
        while len(parts) > 2:
            pairs = itertools.zip_longest(parts[::2], parts[1::2], fillvalue=parts[-1])
            parts = [self.shuffle(range(2 * a.lanes), a, b) for a, b in pairs]
        a, b = parts[0], parts[-1]
        return self.define(a.kind, len(picks), f"shufflevector {a}, {b}, {numbers('i32', picks)}")

    def in_parts(self, lanes: int, change: Callable[..., Value], *args: Value) -> Value:
        """For an instruction that takes just so many lanes."""
        whole = args[0].lanes
        if whole == lanes:
            return change(*args)
        parts = [change(*[self.shuffle(range(k, k + lanes), arg) for arg in args]) for k in range(0, whole, lanes)]
        return self.shuffle(range(parts[0].lanes * len(parts)), *parts)

    # Memory. Nothing is taken to be aligned.

    def at(self, base: Value, kind: str, index: Value | int) -> Value:
        index = index if isinstance(index, Value) else number("i64", index)
        return self.define("ptr", index.lanes, f"getelementptr {kind}, {base}, {index}")

    def load(self, pointer: Value, kind: str, lanes: int = 0) -> Value:
        return self.define(kind, lanes, f"load {type_of(kind, lanes)}, {pointer}, align 1")

    def store(self, pointer: Value, value: Value) -> None:
        self.emit(f"store {value}, {pointer}, align 1")

    def fill(self, pointer: Value, byte: int, nbytes: Value | int) -> None:
        nbytes = nbytes if isinstance(nbytes, Value) else number("i32", nbytes)
        self.call("memset.p0.i32", "void", 0, pointer, number("i8", byte), nbytes, number("i1", 0))

    def slot(self, kind: str, lanes: int = 0, value: Value | float | None = None) -> Slot:
        self.slots.append(slot := Slot(kind, lanes, Value("ptr", 0, f"%s{next(self._count)}")))
        if value is not None:
            self.set(slot, value)
        return slot

    def get(self, slot: Slot) -> Value:
        return self.load(slot.pointer, slot.kind, slot.lanes)

    def set(self, slot: Slot, value: Value | float) -> None:
        self.store(slot.pointer, self.like(poison(slot.kind, slot.lanes), value))

    # Control.

    def label(self, hint: str) -> str:
        return f"{hint}{next(self._count)}"

    def jump(self, target: str, then: str | None = None) -> None:
        """End this block. What follows is the block `then`, or one that nothing reaches."""
        self.lines += f"  br label %{target}", f"{then or self.label('dead')}:"

    def start(self, label: str) -> None:
        self.jump(label, label)

    def jump_unless(self, condition: Value, target: str, likely: bool | None = None) -> None:
        """`likely` is said of the condition."""
        onward, weights = self.label("on"), "" if likely is None else f", !prof !{int(likely)}"
        self.lines += f"  br {condition}, label %{onward}, label %{target}{weights}", f"{onward}:"

    @contextmanager
    def when(self, condition: Value, likely: bool | None = None) -> Iterator[None]:
        self.jump_unless(condition, past := self.label("past"), likely)
        yield
        self.start(past)

    def either(
        self,
        tests: Sequence[Value] | None,
        usual: Callable[[], object],
        other: Callable[[], object],
        likely: bool = True,
    ) -> None:
        """Write `usual` for when all the tests pass, and `other` for when one does not, or if they are None."""
        if not tests:
            (other if tests is None else usual)()
            return
        otherwise, past = self.label("else"), self.label("past")
        # Given a branch for each, LLVM would join them in selects of bytes, and those become worse branches.
        self.jump_unless(reduce(partial(self.binary, "and"), tests), otherwise, likely or None)
        usual()
        self.jump(past, otherwise)
        other()
        self.start(past)

    @contextmanager
    def counting(self, first: Value | int, end: Value | int) -> Iterator[Value]:
        """A loop of one turn or more."""
        if isinstance(first, int) and end == first + 1:
            yield number("i32", first)
            return
        counter = self.slot("i32", 0, first)
        self.start(again := self.label("count"))
        yield (value := self.get(counter))
        self.set(counter, following := self.binary("add nuw nsw", value, 1))
        self.jump_unless(self.compare("sge", following, end), again)
