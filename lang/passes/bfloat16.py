"""bfloat16, which is the top half of a float32, in integer arithmetic. So every generator has it."""

from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import Builder, Names, Rewriter, cast, op, select
from ..ir.walk import array_of


def rounded(b: Builder, value: ir.Expr) -> ir.Expr:
    """The bfloat16 that is nearest a float32, as a float32. Halves go to even."""
    return ir.Bitcast("float32", op("shl", _encoded(b, value), 16))


def through_float32(b: Builder, value: ir.Expr) -> ir.Expr:
    """A number as a float32 that rounds to the same bfloat16. Its last bit says whether any were lost."""
    if value.type == "float64":
        value = b.reusable(value)
        near = b.let(ir.Cast("float32", value))
        size, back = b.let(op("abs", value)), b.let(op("abs", ir.Cast("float64", near)))
        bits = op("sub", ir.Bitcast("int32", near), select(op("gt", back, size), 1, 0, "int32"))
        return b.let(ir.Bitcast("float32", op("or", bits, select(op("ne", back, size), 1, 0, "int32"))))
    for least in range(24, DTYPES[value.type].bits, 14) if value.type in ir.INTEGERS else ():
        value, lost = b.reusable(value), 2 ** (least - 10) - 1
        odd = op("and", op("or", value, op("add", op("and", value, lost), lost)), ~lost)
        large = op("ge", value, 2**least)
        if DTYPES[value.type].kind == "signed":
            large = op("or", large, op("lt", value, -(2**least)))
        value = b.let(select(large, odd, value))
    return cast(value, "float32")


def _encoded(b: Builder, value: ir.Expr) -> ir.Expr:
    """In the low bits of an int32. To round a NaN could carry it over to infinity, or to 0."""
    bits = b.let(ir.Bitcast("int32", b.reusable(value) if not isinstance(value, ir.Const) else b.let(value)), "bits")
    nearest = op("add", bits, op("add", op("and", op("shr", bits, 16), 1), 0x7FFF))
    is_nan = op("gt", op("and", bits, 0x7FFFFFFF), 0x7F800000)
    return op("shr", select(is_nan, op("or", bits, 0x400000), nearest), 16)


def as_words(kernel: ir.Kernel) -> ir.Kernel:
    """With arrays of uint16 in place of those of bfloat16."""
    described = tuple(replace(p, dtype="uint16") if p.dtype == "bfloat16" else p for p in kernel.info.params)
    return replace(
        _Rewriter(Names(kernel).numbered).run(kernel),
        info=replace(kernel.info, params=described),
        params=tuple(_words(each) if isinstance(each, ir.Array) else each for each in kernel.params),
        arrays=tuple(map(_words, kernel.arrays)),
    )


def _words(array: ir.Array) -> ir.Array:
    return replace(array, dtype="uint16") if array.dtype == "bfloat16" else array


class _Rewriter(Rewriter):
    def statement(self, stmt: ir.Stmt) -> None:
        if not (array := array_of(stmt)) or array.dtype != "bfloat16":
            super().statement(stmt)
        elif isinstance(stmt, ir.Load):
            words = tuple(self.variable("int32", "word") for _ in stmt.targets)
            self.emit(replace(stmt, targets=words, array=_words(array)))
            for target, word in zip(stmt.targets, words, strict=True):
                self.emit(ir.Assign(target, ir.Bitcast("float32", op("shl", word, 16))))
        elif isinstance(stmt, ir.Store):
            words = tuple(_encoded(self, value) for value in stmt.values)
            self.emit(replace(stmt, values=words, array=_words(array)))
