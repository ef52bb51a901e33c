"""Where a function's arguments go: the binding of each buffer, and the bytes of the scalars' uniforms."""

import struct
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from ...registry import ArgumentError, LimitError, NotSupported
from ..info import FunctionInfo, Param
from .batch import MAX_OP_BYTES

Binding = tuple[int, int]

# struct's code for each dtype, once widened to 32 bits.
_CODES = {
    **dict.fromkeys(("int8", "int16", "int32"), "i"),
    **dict.fromkeys(("bool", "uint8", "uint16", "uint32"), "I"),
    **dict.fromkeys(("float16", "float32"), "f"),
    "int64": "q",
    "uint64": "Q",
    "float64": "d",
}


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class Layout:
    """The scalars' uniforms lie one after another in a block of bytes, each at a multiple of `alignment`."""

    def __init__(self, info: FunctionInfo, limits: dict[str, int], alignment: int) -> None:
        self._name = info.name
        if any(param.kind == "either" for param in info.params):
            raise NotSupported(
                f"{info.name}: a WGSL parameter is a buffer or a scalar, so its kind cannot be 'either'."
            )
        if len({param.binding is None for param in info.params if not param.override}) > 1:
            raise ArgumentError(f"{info.name}: give every parameter a binding, or none of them.")
        buffers = [i for i, param in enumerate(info.params) if param.kind == "buffer"]
        self.buffers: list[tuple[Param, Binding]] = [
            (info.params[i], info.params[i].binding or (0, k)) for k, i in enumerate(buffers)
        ]
        self.buffers_of = picker(buffers)

        members: dict[Binding, list[tuple[int, Param]]] = {}
        for i, param in enumerate(info.params):
            if param.kind == "scalar" and not param.override:
                members.setdefault(param.binding or (0, len(buffers)), []).append((i, param))
        self.uniforms: dict[Binding, tuple[int, int]] = {}  # Its start in the block, and its size.
        self.nbytes = 0
        fields = []
        for binding in sorted(members):
            fields += self._add_uniform(binding, members[binding], alignment)
        self._check(limits)
        self.pack, self.scalars_of = self._packer(sorted(fields), info)

    def _add_uniform(
        self, binding: Binding, members: list[tuple[int, Param]], alignment: int
    ) -> list[tuple[int, str, int]]:
        """Returns (offset in the block, struct code, index of the argument) for each member."""
        start, end, size, fields = round_up(self.nbytes, alignment), 0, 0, []
        for i, param in members:
            # An offset describes a struct that exists, so its f16 is the real, narrow one.
            code = "e" if param.dtype == "float16" and param.offset is not None else _CODES[param.dtype or ""]
            offset = round_up(end, struct.calcsize(code)) if param.offset is None else param.offset
            end = offset + struct.calcsize(code)
            size = max(size, end, param.min_bytes)
            fields.append((start + offset, code, i))
        self.uniforms[binding] = (start, round_up(size, 16))
        self.nbytes = start + round_up(size, 16)
        return fields

    def _packer(
        self, fields: list[tuple[int, str, int]], info: FunctionInfo
    ) -> tuple[Callable[..., bytes], Callable[[Sequence[Any]], Any]]:
        codes, end = ["<"], 0
        for offset, code, i in fields:
            if offset < end:
                raise ArgumentError(f"{info.name}: scalar {info.params[i].name!r} overlaps another. Mend its offset.")
            codes.append(f"{offset - end}x{code}")
            end = offset + struct.calcsize(code)
        exact = struct.Struct(f"{''.join(codes)}{self.nbytes - end}x").pack
        halves = [info.params[i].dtype == "float16" for _, _, i in fields]

        def rounding(*values: Any) -> bytes:
            # WGSL may round either way when it narrows, so a widened f16 must be exact already.
            with np.errstate(over="ignore"):
                return exact(*(float(np.float16(v)) if half else v for v, half in zip(values, halves, strict=True)))

        return rounding if any(halves) else exact, picker([i for _, _, i in fields])

    def _check(self, limits: dict[str, int]) -> None:
        bindings = [binding for _, binding in self.buffers] + list(self.uniforms)
        if len(set(bindings)) < len(bindings):
            raise ArgumentError(f"{self._name}: two parameters have the same binding. Give each buffer its own.")
        storage = sum(not param.uniform for param, _ in self.buffers)
        largest = max((size for _, size in self.uniforms.values()), default=0)
        groups = max((group + 1 for group, _ in bindings), default=0)
        for what, count, limit in (
            ("storage buffers", storage, limits["max-storage-buffers-per-shader-stage"]),
            ("uniforms", len(bindings) - storage, limits["max-uniform-buffers-per-shader-stage"]),
            ("bind groups", groups, limits["max-bind-groups"]),
            ("bytes in one uniform", largest, limits["max-uniform-buffer-binding-size"]),
            ("bytes of scalars", self.nbytes, MAX_OP_BYTES),
        ):
            if count > limit:
                raise LimitError(
                    f"{self._name} needs {count:,} {what}, and this WebGPU device's limit is {limit:,}. "
                    "Pass fewer, or use another device."
                )


def picker(indices: list[int]) -> Callable[[Sequence[Any]], Any]:
    """A function that gives those items of a tuple, as a tuple whatever their count."""
    if len(indices) > 1:
        return itemgetter(*indices)
    return itemgetter(slice(indices[0], indices[0] + 1) if indices else slice(0))
