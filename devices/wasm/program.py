"""Compiled modules, their functions, and the packing of arguments into commands."""

import itertools
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ...registry import CompileError
from ..host import packed_arguments
from ..info import FunctionInfo, Param
from . import binary, engine, rewrite, scheduler

_WASM_TYPES = {"int64": "i64", "uint64": "i64", "float16": "f32", "float32": "f32", "float64": "f64"}
_NATURAL_DTYPES = {"i32": "int32", "i64": "int64", "f32": "float32", "f64": "float64"}


class Program:
    """A compiled module."""

    def __init__(self, code: str | bytes) -> None:
        data = binary.assemble(code)
        self.outline = binary.read(data)
        rewrite.check(self.outline)
        self.own_bytes = rewrite.own_bytes(self.outline)
        if binary.PARALLEL_MARK not in self.outline.exports:
            engine.validate(data)
        self.module = engine.compile_module(rewrite.adapt(self.outline))
        self.outline.sections.clear()


class Kernel:
    """One function of a program, checked against its calling convention."""

    def __init__(self, program: Program, info: FunctionInfo, slots: "itertools.count[int]") -> None:
        self.program, self.name, self.entry = program, info.name, info.entry
        outline = program.outline
        signature = outline.signature(info.entry)
        if signature is None:
            names = ", ".join(name for name in outline.exports if outline.signature(name)) or "none"
            raise CompileError(f"this module exports no function {info.entry!r}. It exports: {names}.")
        self.parallel = outline.is_parallel(info.entry)
        self.slot = next(slots) + self.parallel
        params = tuple(_wasm_type(None if param.kind == "buffer" else param.dtype) for param in info.params)
        tails = [binary.PARALLEL_TAIL] if self.parallel else [("i32", "i32"), ()]
        if signature.params not in [params + tail for tail in tails]:
            then = "first, end, y and z" if self.parallel else "grid and block"
            raise CompileError(
                f"{info.entry!r} takes ({', '.join(signature.params)}), but its FunctionInfo describes "
                f"({', '.join(params)}), with an i32 each for {then} to follow. Correct one of them."
            )
        if self.parallel and outline.signature(f"{info.entry}.cost") != (params, ("f32",)):
            raise CompileError(f"'{info.entry}.cost' must take ({', '.join(params)}) and return f32.")
        self.result = _result_reader(info, signature.results, self.parallel)
        self.adapter = _adapter(params, signature.results, len(signature.params) - len(params), self.parallel)
        self.size = scheduler.ARGUMENTS + 8 * len(params)
        self.pack = _packer(self, info.params)


@lru_cache(maxsize=256)
def _adapter(params: tuple[str, ...], results: tuple[str, ...], tail: int, parallel: bool) -> Any:
    return engine.compile_module(scheduler.adapter(params, results, tail, parallel))


def _wasm_type(dtype: str | None) -> str:
    return _WASM_TYPES.get(dtype or "", "i32")


def _result_reader(info: FunctionInfo, results: tuple[str, ...], parallel: bool) -> Callable[..., Any] | None:
    """`read(memory, address)`, for a function that itself returns a value."""
    expected = None if any(param.hidden == "result" for param in info.params) else info.result
    if not results and not expected:
        return None
    dtype = expected or _NATURAL_DTYPES.get(results[0], "int32")
    if parallel or results != (_wasm_type(dtype),):
        wanted = "nothing" if parallel else _wasm_type(dtype) if expected else "one number or nothing"
        raise CompileError(f"{info.entry!r} returns ({', '.join(results)}), and must return {wanted}.")
    unpack = struct.Struct({"bool": "<i", "float16": "<f", "int64": "<q", "uint64": "<Q"}.get(dtype) or _code(dtype))
    convert = bool if dtype == "bool" else lambda value: value
    return lambda memory, address: convert(unpack.unpack_from(memory, address)[0])


def _code(dtype: str) -> str:
    return "<" + np.dtype(dtype).char.replace("l", "i").replace("L", "I")


def _packer(kernel: Kernel, params: tuple[Param, ...]) -> Callable[..., None]:
    """`pack(memory, address, args, grid, block)`, which writes a command and an END after it."""
    codes, values, scope = packed_arguments(params)
    sizes = "gx, gy, gz, 0" if kernel.parallel else "gx * gy * gz, 1, 1, block[0] * block[1] * block[2]"
    source = f"""
def pack(memory, address, args, grid, block):
    [{", ".join(f"a{k}" for k in range(len(params)))}] = args
    gx, gy, gz = grid
    pack_into(memory, address, slot, {kernel.size}, {", ".join([sizes, *values])}, {scheduler.END})
"""
    pack_into = struct.Struct(f"{scheduler.HEADER.format}{codes}i").pack_into
    exec(source, scope := scope | {"pack_into": pack_into, "slot": kernel.slot})
    return scope["pack"]
