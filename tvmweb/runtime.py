"""Packed calls into a running library and out of it. abi.py has what differs between TVM's two ABIs."""

import itertools
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np
import wasmtime

from .. import modules
from .._plumbing.tvm.dtypes import WEBGPU, numpy_dtype
from ..devices import Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, LimitError, RangeError, StateError
from .errors import GuestError
from .gpu import Gpu, Typed
from .objects import Function, Layout, Object
from .sandbox import Sandbox, interrupts_deferred

_SCRATCH_BYTES = 2**16
_MAX_DEPTH = 32  # Of calls within callbacks, and of lists within lists.
_MAX_ITEMS = 2**16
_NARROWER = {"int64": "int32", "uint64": "uint32", "float64": "float32"}

Value = tuple[int, bytes]  # A type code and an 8-byte payload.
Handler = Callable[[int, int, int], Any]  # (address of the values, address of their codes, count) -> result


class Codes(NamedTuple):
    """An ABI's type codes for plain values."""

    none: int
    integer: int
    boolean: int
    real: int
    pointer: int
    dtype: int
    device: int
    dltensor: int
    c_string: int
    byte_array: int


class Runtime(ABC):
    """One life of a library: from its start until it is closed or stops."""

    name: ClassVar[str]
    exports: ClassVar[tuple[str, ...]]  # Those that it must have. The first tells the ABI.
    codes: ClassVar[Codes]
    namespace: ClassVar[str]  # Of the global functions that make arrays and find functions.
    shape_maker: ClassVar[str]
    tensor_maker: ClassVar[str]
    value_prefix: ClassVar[str]  # As a `struct` format: what comes before each payload in an array of values.

    def __init__(
        self, library: wasmtime.Module, device: Device, kernels: modules.Module, lock: AbstractContextManager[Any]
    ) -> None:
        self.dropped: list[tuple[int, int]] = []
        self._lock = lock  # The model's own, as a callback may take both.
        self._depth = 0
        self._handlers: dict[int, Handler] = {}
        self._numbers = itertools.count(1)
        self._globals: dict[str, Function] = {}
        self._failure: BaseException | None = None  # Of a host function, on its way out through the library.
        self._large: list[int] = []  # Scratch that did not fit the stack.
        self._top = self._scratch_end = 0
        with interrupts_deferred():
            self.sandbox = Sandbox(library, *self._imports())
            self.gpu = Gpu(device, kernels, self.sandbox)
            self.sandbox.call("_initialize")
            self._top = self.sandbox.call("TVMWasmAllocSpace", _SCRATCH_BYTES)
        self._scratch_end = self._top + _SCRATCH_BYTES
        for name, function in self.gpu.global_functions().items():
            self.set_global(name, function)

    @abstractmethod
    def _imports(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The import that calls a host function, and the one that forgets it."""

    @abstractmethod
    def _invoke(self, handle: int, values: list[Value]) -> Value: ...

    @abstractmethod
    def _arguments(self, values: int, codes: int, count: int) -> list[Value]:
        """A host function's arguments, with a reference of our own to each object."""

    @abstractmethod
    def _decode_object(self, code: int, payload: bytes) -> Any: ...

    @abstractmethod
    def _find_global(self, name: bytes) -> Function | None: ...

    @abstractmethod
    def _set_global(self, name: bytes, handle: int) -> None: ...

    @abstractmethod
    def _function(self, number: int) -> Function:
        """The library's function object for our host function of that number."""

    @abstractmethod
    def _release(self, code: int, handle: int) -> None: ...

    @abstractmethod
    def _last_error(self) -> int: ...

    @abstractmethod
    def _set_error(self, kind: int, message: int) -> None: ...

    @contextmanager
    def entered(self) -> Iterator[None]:
        """The right to call the library and to use scratch, which is given back at the end."""
        with self._lock, ExitStack() as outermost:
            if self.sandbox.stopped:
                raise StateError(
                    "this object's library was closed, or lost its state in an error: make the object again."
                )
            if self._depth >= _MAX_DEPTH:
                raise LimitError(f"calls to the library, or lists, nest more than {_MAX_DEPTH} deep.")
            if not self._depth:
                outermost.enter_context(interrupts_deferred())
                self.sandbox.refuel()
            top, large = self._top, len(self._large)
            self._depth += 1
            try:
                while self.dropped:
                    self._release(*self.dropped.pop())
                yield
            finally:
                self._depth -= 1
                self._top = top
                while len(self._large) > large and not self.sandbox.stopped:
                    self.sandbox.call("TVMWasmFreeSpace", self._large.pop())

    def close(self) -> None:
        with self._lock:
            self.sandbox.stopped = True
            for table in (self.gpu.buffers, self._handlers, self._globals):
                table.clear()

    # From Python into the library.

    def call(self, function: Function, args: Sequence[Any]) -> Any:
        with self.entered():
            objects = [self._object(arg) for arg in args]  # These must live until the call returns.
            return self._decode(*self._invoke(function._handle, [self._encode(arg) for arg in objects]))

    def get_global(self, name: str) -> Function | None:
        with self.entered():
            return self._find_global(_utf8(name))

    def set_global(self, name: str, function: Callable[..., Any]) -> None:
        with self.entered():
            made = self._object(function)
            self._set_global(_utf8(name), made._handle)

    def builtin(self, name: str, *args: Any) -> Any:
        """Call a global function that the ABI promises."""
        return self.call(self._promised(name), args)

    def _promised(self, name: str) -> Function:
        if name not in self._globals:
            function = self.get_global(name)
            if function is None:
                raise GuestError(f"the library lacks the function {name!r}, which {self.name} has.")
            self._globals[name] = function
        return self._globals[name]

    def member(self, module: Object, name: str) -> Function | None:
        function = self.builtin(f"{self.namespace}.ModuleGetFunction", module, name, True)
        return function if isinstance(function, Function) else None

    def array(self, items: Sequence[Any]) -> Object:
        """An array that stays in the library. A call would turn its result back into a list."""
        return self._construct(f"{self.namespace}.Array", items)

    def _construct(self, maker: str, args: Sequence[Any]) -> Object:
        with self.entered():
            objects = [self._object(arg) for arg in args]
            code, payload = self._invoke(self._promised(maker)._handle, [self._encode(arg) for arg in objects])
            return Object(self, code, pointer(payload))

    def _object(self, value: Any) -> Any:
        """`value`, or the library's object for it where it takes one."""
        if isinstance(value, Object):
            if value._runtime is not self:
                raise StateError(f"{value!r} is of another model, or from before this one stopped: make it again.")
            return value
        if isinstance(value, np.ndarray):
            return self._tensor(self.gpu.device.upload(narrowed(value)))
        if isinstance(value, Buffer):
            return self._tensor(value)
        if isinstance(value, Typed) or callable(value):
            return self._host_function(value)
        if isinstance(value, tuple) and all(isinstance(item, int | np.integer) for item in value):
            return self._construct(self.shape_maker, value)
        return self.array(value) if isinstance(value, list | tuple) else value

    def _tensor(self, buffer: Buffer) -> Object:
        device = self.gpu.device
        if buffer.device is not device:
            raise ArgumentError(f"this buffer is on {buffer.device}, and the model on {device}: move it with to().")
        self.gpu.adopted = buffer.reshape((buffer.size,)).view("uint8")
        try:
            return self.builtin(self.tensor_maker, buffer.shape, np.dtype(buffer.dtype).name, device, None)
        finally:
            self.gpu.adopted = None

    def _encode(self, value: Any) -> Value:
        codes = self.codes
        if isinstance(value, Object):
            return value._code, _payload(value._handle)
        if value is None:
            return codes.none, bytes(8)
        if isinstance(value, bool | np.bool_):
            return codes.boolean, _payload(int(value))
        if isinstance(value, int | np.integer):
            if not -(2**63) <= int(value) < 2**63:
                raise RangeError("an integer argument of the library must fit 64 bits, with a sign.")
            return codes.integer, struct.pack("<q", value)
        if isinstance(value, float | np.floating):
            return codes.real, struct.pack("<d", value)
        if isinstance(value, str | np.dtype):
            return codes.c_string, _payload(self._c_string(_utf8(str(value))))
        if isinstance(value, bytes | bytearray):
            return codes.byte_array, _payload(self._byte_array(bytes(value)))
        if value is self.gpu.device:
            return codes.device, struct.pack("<ii", WEBGPU, 0)
        raise ArgumentTypeError(
            f"a model library cannot take a {type(value).__name__}. It takes NumPy arrays, buffers, numbers, str, "
            "bytes, None, lists, tuples, functions, its own device and its own objects."
        )

    def _decode(self, code: int, payload: bytes) -> Any:
        codes = self.codes
        match code:
            case codes.none:
                return None
            case codes.integer:
                return struct.unpack("<q", payload)[0]
            case codes.boolean:
                return any(payload)
            case codes.real:
                return struct.unpack("<d", payload)[0]
            case codes.pointer:
                return pointer(payload)
            case codes.dtype:
                return numpy_dtype(*struct.unpack("<BBH4x", payload))
            case codes.device:
                return self.gpu.device if pointer(payload) == WEBGPU else struct.unpack("<ii", payload)
            case codes.dltensor:  # Only lent for the call.
                return Layout(self, pointer(payload)).read()
            case codes.c_string:
                return self.sandbox.c_string(pointer(payload))
            case codes.byte_array:
                return self._read_byte_array(pointer(payload))
        return self._decode_object(code, payload)

    def _items(self, sequence: Object, size: str, item: str) -> list[Any]:
        count = self.builtin(size, sequence)
        if not isinstance(count, int) or count > _MAX_ITEMS:
            raise LimitError(f"the library gave an array of {count} items, past the limit of {_MAX_ITEMS:,}.")
        return [self.builtin(item, sequence, index) for index in range(count)]

    def _check(self, export: str, *values: int) -> None:
        """Call an export that returns a status."""
        try:
            status = self.sandbox.call(export, *values)
        except GuestError:
            if self._failure is None:
                raise
            status = -1
        if self._failure is not None:  # The cause, of which the library's own error is only the echo.
            failure, self._failure = self._failure, None
            raise failure
        if status:
            raise GuestError(self.sandbox.c_string(self._last_error()).strip())

    # From the library into Python.

    def _host_function(self, function: Typed | Callable[..., Any]) -> Function:
        number = next(self._numbers)
        self._handlers[number] = self._typed(function) if isinstance(function, Typed) else self._general(function)
        return self._function(number)

    def _typed(self, typed: Typed) -> Handler:
        layout = "".join(self.value_prefix + ("I4x" if letter == "I" else letter) for letter in typed.layout)
        unpack, function, wanted = struct.Struct("<" + layout).unpack_from, typed.function, len(typed.layout)
        sandbox, nbytes = self.sandbox, struct.calcsize("<" + layout)

        def handler(values: int, _codes: int, count: int) -> Any:
            if count != wanted or values + nbytes > len(sandbox.memory):
                raise GuestError(f"the library passed {count} values at {values:#x} to a GPU function of {wanted}.")
            return function(*unpack(sandbox.memory, values))

        return handler

    def _general(self, function: Callable[..., Any]) -> Handler:
        def handler(values: int, codes: int, count: int) -> Any:
            with self.entered():
                args = [self._decode(*value) for value in self._arguments(values, codes, count)]
            return function(*args)

        return handler

    def _serve(self, number: int, values: int, codes: int, count: int, result: int) -> int:
        """Run a host function. Nothing may be raised through the library's frames."""
        try:
            if number not in self._handlers:
                raise GuestError(f"the library called the host function {number}, which it has freed or never had.")
            value = self._handlers[number](values, codes, count)
            if value is not None:
                with self.entered():
                    made = self._object(value)
                    self._return(result, self._encode(made))
            return 0
        except BaseException as error:
            self._fail(error)
            return -1

    @abstractmethod
    def _return(self, result: int, value: Value) -> None: ...

    def _fail(self, error: BaseException) -> None:
        try:
            with self.entered():
                message = self._c_string(str(error).replace("\0", "").encode(errors="replace"))
                self._set_error(self._c_string(type(error).__name__.encode()), message)
        except BaseException:  # The library is past hearing of it; the caller still will.
            pass
        self._failure = self._failure or error

    def _forget(self, number: int) -> None:
        self._handlers.pop(number, None)

    # Scratch in the library's memory. It is a stack, because calls nest.

    def _put(self, content: bytes) -> int:
        nbytes = -(-len(content) // 8) * 8
        if self._top + nbytes <= self._scratch_end:
            address, self._top = self._top, self._top + nbytes
        elif nbytes < 2**30:
            address = self.sandbox.call("TVMWasmAllocSpace", nbytes)
            self._large.append(address)
        else:
            raise LimitError(f"an argument of {nbytes:,} bytes does not fit the library's memory: pass an array.")
        self.sandbox.write(address, content)
        return address

    def _c_string(self, text: bytes) -> int:
        if b"\0" in text:
            raise ArgumentError("a str for the library cannot hold a NUL character: pass bytes.")
        return self._put(text + b"\0")

    def _byte_array(self, content: bytes) -> int:
        return self._put(struct.pack("<II", self._put(content + b"\0"), len(content)))

    def _read_byte_array(self, address: int) -> bytes:
        return bytes(self.sandbox.view(*self.sandbox.unpack("<II", address)))

    def _handle_from(self, export: str, *values: int) -> int:
        """Call an export whose last parameter is where it puts a handle."""
        out = self._put(bytes(8))
        self._check(export, *values, out)
        return self.sandbox.unpack("<I", out)[0]


def narrowed(array: np.ndarray) -> np.ndarray:
    """WebGPU has no 64-bit types, and they are what NumPy and tokenizers make unless told otherwise."""
    if array.dtype.name not in _NARROWER:
        return array
    narrow = array.astype(_NARROWER[array.dtype.name])
    if array.dtype.kind != "f" and not np.array_equal(narrow, array):
        raise RangeError(f"this {array.dtype} array has values that do not fit {narrow.dtype}, the widest on WebGPU.")
    return narrow


def pointer(payload: bytes) -> int:
    return int.from_bytes(payload[:4], "little")


def _payload(value: int) -> bytes:
    return value.to_bytes(8, "little")


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise ArgumentError(f"{text!a:.100} has a lone surrogate, which UTF-8 cannot hold.") from None
