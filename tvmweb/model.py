"""`Model`: a library's relax VM, with its metadata and weights."""

import json
import threading
from collections.abc import Callable
from typing import Any, Self

from .. import devices, modules
from .._plumbing.tvm.dtypes import CPU, WEBGPU
from .._plumbing.tvm.kernels import untyped
from ..registry import ArgumentTypeError, NotFound, NotSupported, StateError
from . import library, weights
from .errors import GuestError
from .objects import Function, Object, Tensor

_POOLED = 2  # TVM's allocator that keeps what is freed.
_WEIGHTS_PARAMETER = "packed_params"
_SPARE_BYTES = 2**24


def load(source: library.Source, device: devices.Device | str | None = None) -> "Model":
    """Start the web-llm model library at a path or URL, or in bytes, on a WebGPU device."""
    return Model(source, device)


class Model:
    """A running model library.

    `metadata` is the library's own, `module` has its kernels, and `device` is where they run.
    """

    def __init__(self, source: library.Source, device: devices.Device | str | None = None) -> None:
        from . import abi, sandbox  # These import wasmtime.

        data = library.read(source)
        self._library = sandbox.compile_library(data)
        self._abi = abi.identify(self._library)
        self.module = modules.load(data, "webgpu")
        device = "webgpu" if device is None else device
        self.device = devices.get(device) if isinstance(device, str) else device
        if not isinstance(self.device, devices.Device):
            raise ArgumentTypeError(f"device must be a Device or the name of one, not {device!r}.")
        if "wgsl" not in self.device.attrs.formats:
            raise NotSupported(f"a model library's kernels are WGSL, which {self.device} cannot run: use webgpu.")
        self._kernels = untyped(self.module)
        self._weights: list[devices.Buffer] | None = None
        self._registered: dict[str, Callable[..., Any]] = {}
        self._lock = threading.RLock()
        self._closed = False
        self._start()
        self.metadata: dict[str, Any] = self._read_metadata()

    def bind(self, source: weights.Weights) -> None:
        """Upload the weights: a mapping from names to arrays or buffers, or MLC's tensor-cache folder."""
        with self._lock:
            self._ensure_running()
            self._weights = weights.upload(self.metadata["params"], source, self.device)
            self._packed = None
            self._release()

    def call(self, name: str, *args: Any) -> Any:
        """Call a function of the model or a global one, and read the tensors that it returns into NumPy arrays."""
        with self._lock:  # Until the read, or another thread's error could end the library and its tensors.
            result = _on_host(self.run(name, *args))
            self._release()
            return result

    def run(self, name: str, *args: Any) -> Any:
        """As `call`, but it does not wait, and tensors stay on the device. The weights are passed for you."""
        with self._lock:
            self._ensure_running()
            function, names = self._find(name)
            if names is not None:
                args = self._complete(name, names, args)
            before = self._runtime.gpu.allocated_bytes
            result = function(*args)
            self._bound_pool(self._runtime.gpu.allocated_bytes - before)
            return result

    def register(self, name: str, function: Callable[..., Any]) -> None:
        """Make a Python function a global function of the library."""
        if not isinstance(name, str) or not callable(function):
            raise ArgumentTypeError(f"register takes a name and a callable, not {name!r} and {function!r}.")
        with self._lock:
            self._ensure_running()
            self._runtime.set_global(name, function)
            self._registered[name] = function
            self._functions.pop(name, None)

    def close(self) -> None:
        """Free the weights and all that the library holds on the device."""
        with self._lock:
            self._closed, self._weights = True, None
            self._runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise NotSupported("a running model cannot be pickled: send the library's path, and load it there.")

    def __repr__(self) -> str:
        return f"<tvmweb.Model {self.metadata.get('model_type')} {self.metadata.get('quantization')} on {self.device}>"

    def _start(self) -> None:
        self._runtime = runtime = self._abi(self._library, self.device, self._kernels, self._lock)
        self._functions: dict[str, tuple[Function, list[str] | None]] = {}
        self._packed: Object | None = None
        self._pool_bytes = self._largest_call_bytes = 0
        for name, function in self._registered.items():
            runtime.set_global(name, function)
        self._vm = self._member(runtime.builtin(f"{runtime.namespace}.SystemLib"), "vm_load_executable")()
        self._member(self._vm, "vm_initialization")(WEBGPU, 0, _POOLED, CPU, 0, _POOLED)

    def _ensure_running(self) -> None:
        if self._closed:
            raise StateError("this model is closed: load it again.")
        if self._runtime.sandbox.stopped:
            # Any failed check ends the library. The weights and compiled shaders are ours, so little is lost.
            self._runtime.close()
            self._start()

    def _member(self, module: Object, name: str) -> Function:
        function = self._runtime.member(module, name)
        if function is None:
            raise NotSupported(f"this library has no {name!r}: it is not a relax model as MLC compiles them.")
        return function

    def _read_metadata(self) -> dict[str, Any]:
        function = self._runtime.member(self._vm, "_metadata")
        try:
            metadata = {"params": []} | json.loads(function() if function else "{}")
            for param in metadata["params"]:
                if not all(isinstance(size, int | str) for size in (param["name"], param["dtype"], *param["shape"])):
                    raise ValueError(f"it has the parameter {param}")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise GuestError(f"the library's metadata cannot be read: {error}.") from None
        return metadata

    def _find(self, name: str) -> tuple[Function, list[str] | None]:
        """The function, and its parameters' names if it is the model's own."""
        if not isinstance(name, str):
            raise ArgumentTypeError(f"a function's name is a str, not {type(name).__name__}.")
        if name not in self._functions:
            if function := self._runtime.get_global(name):
                self._functions[name] = function, None
            elif function := self._runtime.member(self._vm, name):
                self._functions[name] = function, self._parameters(name)
            else:
                known = ", ".join(self.metadata.get("memory_usage", ()))
                raise NotFound(f"the library has no function {name!r}. Those of the model include: {known}.")
        return self._functions[name]

    def _parameters(self, name: str) -> list[str] | None:
        if name in self.module.fmap or name.startswith("webgpu."):  # Found among the VM's imports.
            return None
        name_of = self._member(self._vm, "get_function_param_name")
        return [name_of(name, index) for index in range(self._member(self._vm, "get_function_arity")(name))]

    def _complete(self, name: str, names: list[str], args: tuple[Any, ...]) -> tuple[Any, ...]:
        takes_weights = names[-1:] == [_WEIGHTS_PARAMETER]
        given = names[:-1] if takes_weights else names
        if len(args) != len(given):
            raise ArgumentTypeError(f"{name}({', '.join(given)}) takes {len(given)} arguments, not {len(args)}.")
        if not takes_weights:
            return args
        if self._weights is None:
            raise StateError(f"{name} needs the model's weights: call model.bind(weights) first.")
        if self._packed is None:
            self._packed = self._runtime.array(self._weights)
        return (*args, self._packed)

    def _bound_pool(self, nbytes: int) -> None:
        """TVM's pool reuses a block only for its exact size, so inputs of many lengths would grow it for ever."""
        self._pool_bytes += nbytes
        self._largest_call_bytes = max(self._largest_call_bytes, nbytes)
        if self._pool_bytes > 2 * self._largest_call_bytes + _SPARE_BYTES:
            self._pool_bytes = 0
            if clear := self._runtime.get_global("vm.builtin.memory_manager.clear"):
                clear()

    def _release(self) -> None:
        with self._runtime.entered():  # Entering releases what Python has dropped.
            pass


def _on_host(value: Any) -> Any:
    if isinstance(value, list):
        return [_on_host(item) for item in value]
    return value.read() if isinstance(value, Tensor) else value
