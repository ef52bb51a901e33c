"""Python's handles to objects that live in a library."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._plumbing.tvm.dtypes import WEBGPU, numpy_dtype
from ..devices import Buffer
from ..registry import NotSupported
from .errors import GuestError

if TYPE_CHECKING:
    from .runtime import Runtime

_MAX_DIMENSIONS = 64


class Object:
    """Something that the library made, such as a KV cache, to pass back to it. It is released when dropped."""

    def __init__(self, runtime: "Runtime", code: int, handle: int) -> None:
        self._runtime, self._code, self._handle = runtime, code, handle

    def __del__(self) -> None:
        # A finaliser may run in any thread and within any call, so the library hears of this at its next call.
        self._runtime.dropped.append((self._code, self._handle))

    def __reduce__(self) -> Any:
        raise NotSupported("an object of a model library cannot be copied or pickled; read() a tensor first.")

    def __repr__(self) -> str:
        return f"<tvmweb.{type(self).__name__} at {self._handle:#x} in the library>"


class Function(Object):
    """A function of the library. Tensors that it returns stay on the device."""

    def __call__(self, *args: Any) -> Any:
        return self._runtime.call(self, args)


class Tensor(Object):
    """A tensor of the library, with `shape` and `dtype`."""

    def __init__(self, runtime: "Runtime", code: int, handle: int, fields: int) -> None:
        super().__init__(runtime, code, handle)
        self._layout = Layout(runtime, fields)
        self.shape = self._layout.shape
        self.dtype = self._layout.dtype

    @property
    def buffer(self) -> Buffer:
        """The device memory itself. The library reuses it once this tensor is dropped."""
        with self._runtime.entered():
            return self._layout.buffer()

    def read(self) -> np.ndarray:
        """A copy on the host."""
        if self._layout.device_type == WEBGPU:
            return self.buffer.read()  # Outside the library, so that Ctrl-C need not wait.
        with self._runtime.entered():
            return self._layout.read()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.read(), dtype)

    def __repr__(self) -> str:
        return f"<tvmweb.Tensor {self.dtype}{list(self.shape)}>"


class Layout:
    """A DLTensor in the library's memory."""

    def __init__(self, runtime: "Runtime", address: int) -> None:
        self._runtime = runtime
        unpack = runtime.sandbox.unpack
        self._data, self.device_type, ndim, code, bits, lanes, shape, self._offset = unpack("<Ii4xIBBHI8xQ", address)
        self.shape: tuple[int, ...] = unpack(f"<{min(ndim, _MAX_DIMENSIONS)}q", shape)
        if ndim > _MAX_DIMENSIONS or min(self.shape, default=0) < 0:
            raise GuestError(f"the library made a tensor of {ndim} dimensions and shape {self.shape}.")
        self.dtype = numpy_dtype(code, bits, lanes)
        self._nbytes = math.prod(self.shape) * self.dtype.itemsize

    def buffer(self) -> Buffer:
        if self.device_type != WEBGPU:
            raise NotSupported("this tensor is in the library's own memory, not on the device: use read().")
        return self._runtime.gpu.span(self._data, self._offset, self._nbytes).view(self.dtype).reshape(self.shape)

    def read(self) -> np.ndarray:
        if self.device_type == WEBGPU:
            return self.buffer().read()
        content = self._runtime.sandbox.view(self._data + self._offset, self._nbytes)
        return np.frombuffer(content, self.dtype).reshape(self.shape).copy()
