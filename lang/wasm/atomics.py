"""Writes one lane's atomic operation, and the code around a run of blocks whose atomics are privatised."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import op
from ..simd import privatise
from .instructions import SCALAR
from .lower import Lowering
from .values import Values, get, i32

_READ_MODIFY_WRITE = {"add": "add", "and": "and", "or": "or", "xor": "xor", "exchange": "xchg", "cas": "cmpxchg"}


def atomic(v: Values, name: str, dtype: str, memory: str, address: str, values: Sequence[str], old: str) -> None:
    """The address and the values may be repeated. The local `old` gets the item as it was."""
    kind = SCALAR[dtype]
    word = f"i{kind[1:]}"

    def new() -> str:
        if name == "cas":
            return f"(select {values[1]} {get(old)} ({kind}.eq {get(old)} {values[0]}))"
        return values[0] if name == "exchange" else v.scalar_op(name, dtype, get(old), values[0])

    if memory == "$scratch":  # One host thread runs the whole block.
        v.set(old, f"({kind}.load $scratch offset=0 {address})")
        v.emit(f"({kind}.store $scratch offset=0 {address} {new()})")
    elif name in _READ_MODIFY_WRITE and kind == word:
        v.set(old, f"({word}.atomic.rmw.{_READ_MODIFY_WRITE[name]} $data {address} {' '.join(values)})")
    else:
        v.emit("loop")
        seen = v.keep(f"({word}.atomic.load $data {address})", word)
        v.set(old, seen if kind == word else f"({kind}.reinterpret_{word} {seen})")
        wanted = v.keep(new() if kind == word else f"({word}.reinterpret_{kind} {new()})", word)
        with v.when(f"({word}.ne {wanted} {seen})"):
            v.emit(f"(br_if 1 ({word}.ne {seen} ({word}.atomic.rmw.cmpxchg $data {address} {seen} {wanted})))")
        v.emit("end")


@contextmanager
def privatising(v: Values, kernel: ir.Kernel, lowering: Lowering) -> Iterator[None]:
    blocks = op("sub", ir.Var("int32", "end"), ir.Var("int32", "first"))
    for private, place in lowering.privatised.values():
        v.set(v.local(f"${private.in_use.name}"), v.scalar(privatise.is_worthwhile(kernel, private, blocks)))
        with v.when(v.scalar(private.in_use)):
            v.emit(f"(memory.fill $scratch {i32(place)} {i32(0)} {v.scalar(private.nbytes)})")
    yield
    for private, place in lowering.privatised.values():
        dtype = private.array.dtype
        kind, at = SCALAR[dtype], v.local("$private:at")
        amount = v.local(f"$private:{kind}", kind)
        with v.when(v.scalar(private.in_use)):
            v.set(at, v.scalar(private.nbytes))
            v.emit("loop", f"(local.set {at} (i32.sub {get(at)} {i32(DTYPES[dtype].itemsize)}))")
            v.set(amount, f"({kind}.load $scratch offset={place} {get(at)})")
            with v.when(f"({kind}.ne {get(amount)} ({kind}.const 0))"):
                address = v.keep(f"(i32.add {get('$' + private.array.name)} {get(at)})", "i32")
                atomic(v, "add", dtype, "$data", address, [get(amount)], v.temporary(kind))
            v.emit(f"(br_if 0 {get(at)})", "end")
