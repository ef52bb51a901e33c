"""The values of tvm-ffi's calling convention, as bytes."""

import ctypes
import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._plumbing.tvm.dtypes import CPU, NAMES, numpy_dtype
from ..registry import ArgumentTypeError, NotSupported
from .values import Tensor, described

NONE, INTEGER, BOOLEAN, REAL, POINTER, DLTENSOR, C_STRING, SMALL_STRING = 0, 1, 2, 3, 4, 7, 8, 11
VALUE, TENSOR = struct.Struct("=iI8s"), struct.Struct("=QiiiBBHQQQ")
SPACING = 2**44  # Between the addresses that stand for a device's tensors.
CODES = {numpy_dtype(*code, 1): code for code in NAMES}
_WORD, _REAL = struct.Struct("=q"), struct.Struct("=d")


class Address(int):
    pass


class Packed:
    """A call's values, then a DLTensor for each, then their extents and text. Device tensor k is at `fake(k)`."""

    def __init__(self, args: Sequence[Any], device_type: int) -> None:
        tails = [_tail(arg) for arg in args]
        at = len(args) * (VALUE.size + TENSOR.size)
        self.memory = (ctypes.c_char * (at + sum(map(len, tails)) + 8))()
        self.address, count = ctypes.addressof(self.memory), 0
        for k, (arg, tail) in enumerate(zip(args, tails, strict=True)):
            self.memory[at : at + len(tail)] = tail
            tensor = len(args) * VALUE.size + k * TENSOR.size
            if isinstance(arg, Tensor | np.ndarray):
                is_ours = isinstance(arg, Tensor)
                data, kind, offset = (fake(count), device_type, arg.offset) if is_ours else (arg.ctypes.data, CPU, 0)
                fields = (kind, 0, len(arg.shape), *CODES[arg.dtype], 1, self.address + at, 0, offset)
                TENSOR.pack_into(self.memory, tensor, data, *fields)
                tag, payload, count = DLTENSOR, _WORD.pack(self.address + tensor), count + is_ours
            else:
                tag, payload = (C_STRING, _WORD.pack(self.address + at)) if isinstance(arg, str) else _plain(arg)
            VALUE.pack_into(self.memory, k * VALUE.size, tag, 0, payload)
            at += len(tail)


def fake(k: int) -> int:
    return (k + 1) * SPACING


def _tail(arg: Any) -> bytes:
    if isinstance(arg, str):
        text = arg.encode(errors="replace")
        return text + bytes(8 - len(text) % 8)
    return b"".join(map(_WORD.pack, arg.shape)) if isinstance(arg, Tensor | np.ndarray) else b""


def _plain(arg: Any) -> tuple[int, bytes]:
    if arg is None:
        return NONE, b""
    if isinstance(arg, int):
        return BOOLEAN if isinstance(arg, bool) else INTEGER, _WORD.pack(arg)
    if isinstance(arg, float):
        return REAL, _REAL.pack(arg)
    raise ArgumentTypeError(f"a PrimFunc takes arrays, numbers and str, not {described(arg)}.")


def unpacked(address: int, count: int) -> list[Any]:
    """A tensor of the host comes as an array over its memory."""
    return [_value(*fields) for fields in VALUE.iter_unpack(ctypes.string_at(address, count * VALUE.size))]


def _value(tag: int, length: int, payload: bytes) -> Any:
    (word,) = _WORD.unpack(payload)
    if tag in (INTEGER, BOOLEAN, POINTER):
        return {INTEGER: int, BOOLEAN: bool, POINTER: Address}[tag](word)
    if tag in (NONE, REAL):
        return _REAL.unpack(payload)[0] if tag == REAL else None
    if tag in (C_STRING, SMALL_STRING):
        return (ctypes.string_at(word) if tag == C_STRING else payload[:length]).decode(errors="replace")
    if tag == DLTENSOR:
        data, kind, _, ndim, code, bits, lanes, extents, _, offset = TENSOR.unpack(ctypes.string_at(word, TENSOR.size))
        if kind == CPU:
            shape, dtype = tuple((ctypes.c_int64 * ndim).from_address(extents)), numpy_dtype(code, bits, lanes)
            memory: Any = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(data + offset)
            return np.frombuffer(memory, dtype).reshape(shape)
    raise NotSupported(f"a PrimFunc passes on a value of the type index {tag}, which anydevice does not take there.")
