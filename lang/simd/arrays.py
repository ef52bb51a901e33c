"""What a kernel can work out about its global arrays when it runs."""

from functools import partial, reduce

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import cast, op
from ..passes.nodes import Strided
from .nodes import Address


def items_of(array: ir.Array) -> ir.Expr:
    """With those in the gaps of a strided one."""
    if isinstance(array, Strided):
        return array.span
    return reduce(partial(op, "mul"), array.shape[1:], array.shape[0])


def apart(a: ir.Array, b: ir.Array) -> ir.Expr:
    """Whether two arrays share no byte."""
    return op("or", op("le", _end(a), Address(b)), op("le", _end(b), Address(a)))


def _end(array: ir.Array) -> ir.Expr:
    return op("add", Address(array), op("mul", cast(items_of(array), "int64"), DTYPES[array.dtype].itemsize))
