"""The program of a Relax VM, read from its bytes. Every index in what comes back is in range, and no jump goes back."""

import math
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...registry import NotSupported
from ..binary import Reader, u64
from .dtypes import numpy_dtype

MAGIC, OLD_MAGIC = u64(0xD225DE2F4214151E), u64(0xD225DE2F4214151D)
VERSION = "0.14"
EXTERNAL, BYTECODE, COMPILED = range(3)
CALL, RETURN, GOTO, IF = range(1, 5)
REGISTER, IMMEDIATE, CONSTANT, FUNCTION = range(4)
VOID, VM = 2**54, 2**54 + 1  # Registers.

_TENSOR_MAGIC = 0xDD5E40F096B4A13F
_MOST_AXES = 64
_MOST_ITEMS = 2**22  # Functions, constants or instructions.


class Instruction(NamedTuple):
    opcode: int
    register: int  # That it writes, returns or tests.
    target: int  # The function that it calls, or where in its own function it may go.
    args: tuple[tuple[int, int], ...] = ()  # The kind and the value of each.


class Function(NamedTuple):
    kind: int
    name: str
    params: tuple[str, ...]
    registers: int
    code: tuple[Instruction, ...]


class Executable(NamedTuple):
    functions: list[Function]
    constants: list[Any]  # Numbers, str, dtypes, shapes as tuples, and arrays over the file's bytes.


def read(reader: Reader) -> Executable:
    """Raises NotSupported for another version, or for a type that we lack."""
    _check_version(reader)
    heads = [_head(reader) for _ in range(reader.count("the number of functions", 52, _MOST_ITEMS))]
    for _ in range(reader.count("the number of memory scopes", 16, _MOST_ITEMS)):
        reader.skip(8, "a memory scope")
        reader.blob("a memory scope")
    constants = [_constant(reader) for _ in range(reader.count("the number of constants", 8, _MOST_ITEMS))]
    offsets, words = _integers(reader, "instructions", _MOST_ITEMS), _integers(reader, "words", 8 * _MOST_ITEMS)
    reader.finish()
    # Nothing is shared, so the work is linear in the size of the file.
    ends = (*offsets[1:], len(words))
    if any(not 0 <= start < end for start, end in zip(offsets, ends, strict=False)):
        raise reader.error("the instructions are out of order")
    if sum(max(end - start, 0) for function, start, end in heads if function.kind == BYTECODE) > len(offsets):
        raise reader.error("the functions have more instructions than the file")
    functions = []
    for function, start, end in heads:
        if function.kind == BYTECODE:
            try:
                if not 0 <= start < end <= len(offsets):
                    raise ValueError(f"the instructions {start} to {end}, of {len(offsets)}")
                code = [words[offsets[k] : ends[k]] for k in range(start, end)]
                function = _with_code(function, code, len(heads), len(constants))
            except ValueError as error:
                raise reader.error(f"the function {function.name!r:.100} has {error}") from None
        functions.append(function)
    return Executable(functions, constants)


def _check_version(reader: Reader) -> None:
    magic = reader.take(len(MAGIC), "the magic number")
    if magic[1:] != MAGIC[1:]:
        raise reader.error("the magic number is wrong", reader.at - len(MAGIC))
    version = reader.text("the version", 64)
    if (magic, version) != (MAGIC, VERSION):
        raise NotSupported(
            f"this model has version {version!r} of the Relax VM's format, with a magic number that ends in "
            f"{magic[0]:02X}, and anydevice reads {VERSION!r} with {MAGIC[0]:02X}. Export it with TVM 0.26 or 0.27."
        )


def _integers(reader: Reader, what: str, most: int) -> tuple[int, ...]:
    count = reader.count(f"the number of {what}", 8, most)
    return struct.unpack(f"<{count}q", reader.take(8 * count, what))


def _head(reader: Reader) -> tuple[Function, int, int]:
    """A function with no code yet, and the range of its instructions."""
    at, kind, name = reader.at, reader.uint("a function's kind", 4), reader.text("a function's name")
    start, end, count, registers = struct.unpack("<4q", reader.take(32, "a function's sizes"))
    params = tuple(reader.text("a parameter's name") for _ in range(reader.count("the number of parameters", 8)))
    if kind > COMPILED or (kind == BYTECODE and not 0 <= count <= min(registers, 2**16)):
        raise reader.error(f"{name!r:.100} has the kind {kind}, {count} parameters and {registers} registers", at)
    if kind == BYTECODE and len(params) != count:  # The names are optional.
        params = tuple(f"arg{k}" for k in range(count))
    return Function(kind, name, params, registers, ()), start, end


def _constant(reader: Reader) -> Any:
    match tag := reader.uint("a constant's type", 4):
        case 1 | 3:
            return struct.unpack("<q" if tag == 1 else "<d", reader.take(8, "a number"))[0]
        case 5:
            return _dtype(reader)
        case 65:
            return reader.text("a string")
        case 69:
            return _integers(reader, "a shape's axes", _MOST_AXES)
        case 70:
            return _tensor(reader)
    raise reader.error(f"a constant has the type {tag}", reader.at - 4)


def _dtype(reader: Reader) -> np.dtype | None:
    """None is for TVM's void and handle, either of which stands for any."""
    code, bits, lanes = struct.unpack("<BBH", reader.take(4, "a dtype"))
    return None if code == 3 else numpy_dtype(code, bits, lanes)


def _tensor(reader: Reader) -> np.ndarray:
    at = reader.at
    magic, ndim = struct.unpack("<Q16xI", reader.take(28, "a tensor's header"))
    if magic != _TENSOR_MAGIC or ndim > _MOST_AXES or (dtype := _dtype(reader)) is None:
        raise reader.error("a tensor's header is wrong", at)
    shape = struct.unpack(f"<{ndim}q", reader.take(8 * ndim, "a tensor's shape"))
    content = reader.window(reader.count("the length of a tensor"), "a tensor")
    is_sound = min(shape, default=0) >= 0 and math.prod(filter(None, shape)) < 2**48
    if not is_sound or math.prod(shape) * dtype.itemsize != content.left:
        raise reader.error(f"a tensor of {dtype} has the shape {shape} and {content.left:,} bytes", at)
    return np.frombuffer(reader.data, dtype, math.prod(shape), content.at).reshape(shape)


def _with_code(function: Function, code: list[tuple[int, ...]], functions: int, constants: int) -> Function:
    limits = {REGISTER: function.registers, CONSTANT: constants, FUNCTION: functions}
    if function.registers > len(function.params) + sum(map(len, code)):
        raise ValueError(f"{function.registers:,} registers, more than it could use")

    def checked(kind: int, value: int) -> int:
        if kind == IMMEDIATE or 0 <= value < limits.get(kind, 0) or (kind == REGISTER and value in (VOID, VM)):
            return value
        raise ValueError(f"an operand of the kind {kind} and the value {value}")

    def operand(word: int) -> tuple[int, int]:
        kind, value = word >> 56 & 0xFF, (word + 2**55) % 2**56 - 2**55
        return kind, checked(kind, value)

    def instruction(at: int, words: Sequence[int]) -> Instruction:
        match words:
            case (1, register, callee, count, *args) if count == len(args) and register != VM:
                return Instruction(CALL, checked(REGISTER, register), checked(FUNCTION, callee), (*map(operand, args),))
            case (2, register):
                return Instruction(RETURN, checked(REGISTER, register), 0)
            case (3, step) if 0 < step < len(code) - at:
                return Instruction(GOTO, VOID, at + step)
            case (4, register, step) if 0 < step < len(code) - at:
                return Instruction(IF, checked(REGISTER, register), at + step)
        raise ValueError(f"the instruction {list(words[:8])}")

    instructions = tuple(instruction(at, words) for at, words in enumerate(code))
    if instructions[-1].opcode != RETURN:
        raise ValueError("no return at its end")
    return function._replace(code=instructions)
