"""The two ABIs that are hosted: tvm-ffi (TVM 0.22 on, web-llm v0_2_80), and the C API before it (up to v0_2_48)."""

import struct
from collections.abc import Sequence
from typing import Any

import wasmtime

from ..registry import NotSupported
from .objects import Function, Object, Tensor
from .runtime import Codes, Runtime, Value, pointer

_COMMON = ("_initialize", "TVMWasmAllocSpace", "TVMWasmFreeSpace")


class Ffi(Runtime):
    """A value is 16 bytes: type index, length of a small string, payload."""

    name = "the tvm-ffi ABI"
    exports = (
        *("TVMFFIFunctionCall", "TVMFFIFunctionGetGlobal", "TVMFFIFunctionSetGlobal", "TVMFFIWasmFunctionCreate"),
        *("TVMFFIAnyViewToOwnedAny", "TVMFFIObjectIncRef", "TVMFFIObjectDecRef"),
        *("TVMFFIErrorSetRaisedFromCStr", "TVMFFIWasmGetLastError", *_COMMON),
    )
    codes = Codes(
        none=0, integer=1, boolean=2, real=3, pointer=4, dtype=5, device=6, dltensor=7, c_string=8, byte_array=9
    )
    namespace, shape_maker, tensor_maker = "ffi", "ffi.Shape", "runtime.TVMTensorAllocWithScope"
    value_prefix = "8x"
    SMALL_STRING, SMALL_BYTES, FIRST_OBJECT = 11, 12, 64
    STRING, BYTES, FUNCTION, SHAPE, TENSOR, ARRAY = 65, 66, 68, 69, 70, 71
    HEADER_BYTES = 24

    def _imports(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"TVMFFIWasmSafeCall": self._called}, {"TVMFFIWasmFunctionDeleter": self._forget}

    def _called(self, number: int = 0, values: int = 0, count: int = 0, result: int = 0, *_: int) -> int:
        return self._serve(number, values, 0, count, result)

    def _invoke(self, handle: int, values: list[Value]) -> Value:
        result = self._put(bytes(16))
        self._check("TVMFFIFunctionCall", handle, self._put_values(values), len(values), result)
        return self._read_values(result, 1)[0]

    def _put_values(self, values: list[Value]) -> int:
        return self._put(b"".join(struct.pack("<i4x8s", *value) for value in values))

    def _read_values(self, address: int, count: int) -> list[Value]:
        fields = struct.iter_unpack("<iI8s", self.sandbox.view(address, 16 * count))
        small = (self.SMALL_STRING, self.SMALL_BYTES)
        return [(code, payload[:length] if code in small else payload) for code, length, payload in fields]

    def _arguments(self, values: int, codes: int, count: int) -> list[Value]:
        arguments = self._read_values(values, count)
        for code, payload in arguments:
            if code >= self.FIRST_OBJECT:
                self._check("TVMFFIObjectIncRef", pointer(payload))
        return arguments

    def _return(self, result: int, value: Value) -> None:
        self._check("TVMFFIAnyViewToOwnedAny", self._put_values([value]), result)

    def _decode_object(self, code: int, payload: bytes) -> Any:
        if code in (self.SMALL_STRING, self.SMALL_BYTES):
            return payload.decode(errors="replace") if code == self.SMALL_STRING else payload
        if code < self.FIRST_OBJECT:
            raise NotSupported(f"the library gave a value of type index {code}, which this host does not know.")
        handle = pointer(payload)
        fields = handle + self.HEADER_BYTES
        if code == self.TENSOR:
            return Tensor(self, code, handle, fields)
        owned = (Function if code == self.FUNCTION else Object)(self, code, handle)
        if code in (self.STRING, self.BYTES):
            content = self._read_byte_array(fields)
            return content.decode(errors="replace") if code == self.STRING else content
        if code == self.SHAPE:
            address, ndim = self.sandbox.unpack("<II", fields)
            return self.sandbox.unpack(f"<{ndim}q", address)
        return self._items(owned, "ffi.ArraySize", "ffi.ArrayGetItem") if code == self.ARRAY else owned

    def _find_global(self, name: bytes) -> Function | None:
        handle = self._handle_from("TVMFFIFunctionGetGlobal", self._byte_array(name))
        return Function(self, self.FUNCTION, handle) if handle else None

    def _set_global(self, name: bytes, handle: int) -> None:
        self._check("TVMFFIFunctionSetGlobal", self._byte_array(name), handle, 1)

    def _function(self, number: int) -> Function:
        return Function(self, self.FUNCTION, self._handle_from("TVMFFIWasmFunctionCreate", number))

    def _release(self, code: int, handle: int) -> None:
        self._check("TVMFFIObjectDecRef", handle)

    def _last_error(self) -> int:
        return self.sandbox.call("TVMFFIWasmGetLastError")

    def _set_error(self, kind: int, message: int) -> None:
        self.sandbox.call("TVMFFIErrorSetRaisedFromCStr", kind, message)


class CApi(Runtime):
    """Payloads of 8 bytes and their type codes are in two arrays."""

    name = "TVM's C API"
    exports = (
        *("TVMFuncCall", "TVMFuncGetGlobal", "TVMFuncRegisterGlobal", "TVMWasmFuncCreateFromCFunc"),
        *("TVMCFuncSetReturn", "TVMCbArgToReturn", "TVMObjectGetTypeIndex", "TVMObjectFree", "TVMArrayFree"),
        *("TVMAPISetLastError", "TVMGetLastError", *_COMMON),
    )
    # A bool goes in as an integer, because its own code, 15, came only with TVM 0.18.
    codes = Codes(
        none=4, integer=0, boolean=0, real=2, pointer=3, dtype=5, device=6, dltensor=7, c_string=11, byte_array=12
    )
    namespace, shape_maker, tensor_maker = "runtime", "runtime.ShapeTuple", "runtime.TVMArrayAllocWithScope"
    value_prefix = ""
    OBJECT, MODULE, FUNCTION, TENSOR, MOVED_OBJECT, BOOL = 8, 9, 10, 13, 14, 15
    STRING_TYPE, ARRAY_TYPE, SHAPE_TYPE = 3, 4, 6

    def _imports(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"TVMWasmPackedCFunc": self._called}, {"TVMWasmPackedCFuncFinalizer": self._forget}

    def _called(
        self, values: int = 0, codes: int = 0, count: int = 0, result: int = 0, number: int = 0, *_: int
    ) -> int:
        return self._serve(number, values, codes, count, result)

    def array(self, items: Sequence[Any]) -> Object:
        # These arrays hold objects alone.
        return super().array([self._construct("runtime.String", [i]) if isinstance(i, str) else i for i in items])

    def _invoke(self, handle: int, values: list[Value]) -> Value:
        result = self._put_values([(self.codes.none, bytes(8))])
        self._check("TVMFuncCall", handle, *self._put_values(values), len(values), *result)
        return self._read_value(*result)

    def _put_values(self, values: list[Value]) -> tuple[int, int]:
        codes = struct.pack(f"<{len(values)}i", *(code for code, _ in values))
        return self._put(b"".join(payload for _, payload in values)), self._put(codes)

    def _read_value(self, payload: int, code: int) -> Value:
        return self.sandbox.unpack("<i", code)[0], bytes(self.sandbox.view(payload, 8))

    def _arguments(self, values: int, codes: int, count: int) -> list[Value]:
        arguments = []
        for index in range(count):
            value = self._read_value(values + 8 * index, codes + 4 * index)
            if value[0] in (self.OBJECT, self.MODULE, self.FUNCTION, self.TENSOR, self.MOVED_OBJECT):
                copy = self._put_values([value])
                self._check("TVMCbArgToReturn", *copy)
                value = self._read_value(*copy)
            arguments.append(value)
        return arguments

    def _return(self, result: int, value: Value) -> None:
        self._check("TVMCFuncSetReturn", result, *self._put_values([value]), 1)

    def _decode_object(self, code: int, payload: bytes) -> Any:
        handle = pointer(payload)
        if code == self.BOOL:
            return bool(payload[0])
        if code == self.TENSOR:
            return Tensor(self, code, handle, handle)
        if code not in (self.OBJECT, self.MODULE, self.FUNCTION):
            raise NotSupported(f"the library gave a value of type code {code}, which this host does not know.")
        owned = (Function if code == self.FUNCTION else Object)(self, code, handle)
        match self._handle_from("TVMObjectGetTypeIndex", handle) if code == self.OBJECT else None:
            case self.STRING_TYPE:
                return self.builtin("runtime.GetFFIString", owned)
            case self.ARRAY_TYPE:
                return self._items(owned, "runtime.ArraySize", "runtime.ArrayGetItem")
            case self.SHAPE_TYPE:
                return tuple(self._items(owned, "runtime.GetShapeTupleSize", "runtime.GetShapeTupleElem"))
        return owned

    def _find_global(self, name: bytes) -> Function | None:
        handle = self._handle_from("TVMFuncGetGlobal", self._c_string(name))
        return Function(self, self.FUNCTION, handle) if handle else None

    def _set_global(self, name: bytes, handle: int) -> None:
        self._check("TVMFuncRegisterGlobal", self._c_string(name), handle, 1)

    def _function(self, number: int) -> Function:
        return Function(self, self.FUNCTION, self._handle_from("TVMWasmFuncCreateFromCFunc", number))

    def _release(self, code: int, handle: int) -> None:
        self._check("TVMArrayFree" if code == self.TENSOR else "TVMObjectFree", handle)

    def _last_error(self) -> int:
        return self.sandbox.call("TVMGetLastError")

    def _set_error(self, kind: int, message: int) -> None:
        self.sandbox.call("TVMAPISetLastError", message)


def identify(library: wasmtime.Module) -> type[Runtime]:
    """The ABI of a library, by its exports."""
    functions = {export.name for export in library.exports if isinstance(export.type, wasmtime.FuncType)}
    has_memory = any(e.name == "memory" and isinstance(e.type, wasmtime.MemoryType) for e in library.exports)
    for abi in (Ffi, CApi):
        if abi.exports[0] in functions:
            if lacking := [name for name in abi.exports if name not in functions] + ["memory"] * (not has_memory):
                raise _not_hosted(f"a version of {abi.name} without {', '.join(lacking)}")
            return abi
    raise _not_hosted("an ABI with neither TVMFFIFunctionCall nor TVMFuncCall")


def _not_hosted(what: str) -> NotSupported:
    return NotSupported(
        f"this library has {what}, which is not hosted. Take the same model from web-llm's v0_2_80 or v0_2_48 "
        "libraries; modules.load still reads this one's kernels."
    )
