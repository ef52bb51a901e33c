"""The one table of number types. Code holds a type as NumPy's name for it, and looks up the rest here."""

import sys
from typing import Literal, NamedTuple

Kind = Literal["bool", "signed", "unsigned", "float"]


class DType(NamedTuple):
    name: str
    short: str  # As the kernel language spells it.
    kind: Kind
    bits: int  # In memory.
    least: int | float  # The finite ends.
    most: int | float
    value: str | None  # The type that a kernel loads such an item as. None: the language lacks it.
    compute: str | None  # The type in which a device holds that value, and works on it.
    feature: str | None  # What a device must declare to run a kernel that has it.

    @property
    def itemsize(self) -> int:
        return self.bits // 8

    @property
    def ends(self) -> tuple[int, int]:
        """Of an integer type."""
        return int(self.least), int(self.most)

    @property
    def is_float(self) -> bool:
        return self.kind == "float"


def _integer(name: str, short: str, kind: Kind, bits: int, value: str | None, feature: str | None = None) -> DType:
    least = -(2 ** (bits - 1)) if kind == "signed" else 0
    return DType(name, short, kind, bits, least, least + 2**bits - 1, value, value, feature)


def _float(name: str, short: str, bits: int, most: float, compute: str, feature: str | None = None) -> DType:
    return DType(name, short, "float", bits, -most, most, name, compute, feature)


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("bool", "bool", "bool", 8, 0, 1, "bool", "bool", None),
        _integer("int8", "i8", "signed", 8, value="int32"),
        _integer("int16", "i16", "signed", 16, value="int32"),
        _integer("int32", "i32", "signed", 32, value="int32"),
        _integer("int64", "i64", "signed", 64, value="int64", feature="i64"),
        _integer("uint8", "u8", "unsigned", 8, value="int32"),
        _integer("uint16", "u16", "unsigned", 16, value="int32"),
        _integer("uint32", "u32", "unsigned", 32, value="uint32"),
        _integer("uint64", "u64", "unsigned", 64, value=None),
        _float("float16", "f16", 16, 65504.0, compute="float32", feature="f16"),
        DType("bfloat16", "bf16", "float", 16, -255.0 * 2**120, 255.0 * 2**120, "float32", "float32", None),
        _float("float32", "f32", 32, (2 - 2**-23) * 2**127, compute="float32"),
        _float("float64", "f64", 64, sys.float_info.max, compute="float64", feature="f64"),
    )
}

_INTEGERS = {(dtype.kind, dtype.bits): name for name, dtype in DTYPES.items()}


def same_width(dtype: str, kind: Literal["signed", "unsigned"]) -> str:
    """The integer type that has as many bits."""
    return _INTEGERS[kind, DTYPES[dtype].bits]
