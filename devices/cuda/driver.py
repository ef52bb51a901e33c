"""The CUDA driver: finding it, calling it inside a context, and turning its statuses into our errors."""

import ctypes
import importlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...registry import ArgumentError, DeviceError, DeviceLost, DeviceUnavailable, Error, OutOfMemory
from ..pool import collector
from . import nvrtc
from .toolkits import SERIES, Toolkit

LEAST_VERSION = 12000
_CAPTURE_MODE_RELAXED = 2
_MOST_RETIRED = 256

# After one of these the driver answers every call of the process with the same status.
_STICKY = {
    f"CUDA_ERROR_{name}"
    for name in (
        *("ILLEGAL_ADDRESS", "MISALIGNED_ADDRESS", "INVALID_ADDRESS_SPACE", "ILLEGAL_INSTRUCTION", "INVALID_PC"),
        *("ASSERT", "LAUNCH_FAILED", "LAUNCH_TIMEOUT", "HARDWARE_STACK_ERROR", "TENSOR_MEMORY_LEAK"),
        *("ECC_UNCORRECTABLE", "NVLINK_UNCORRECTABLE", "CONTAINED", "EXTERNAL_DEVICE", "CONTEXT_IS_DESTROYED"),
    )
}
_FORKED = "a process forked after its parent used CUDA cannot use it: start workers with the 'spawn' method"
_START_REMEDIES = {
    "CUDA_ERROR_NO_DEVICE": "check that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it",
    "CUDA_ERROR_NOT_INITIALIZED": _FORKED,
    "CUDA_ERROR_STUB_LIBRARY": "take the CUDA toolkit's 'stubs' folder off the library path",
    "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH": "the driver's library and kernel module differ: reboot, or reinstall it",
}


def import_bindings() -> Any:
    try:
        return importlib.import_module("cuda.bindings.driver")
    except ImportError as error:
        raise DeviceUnavailable(
            f"cuda needs the package cuda-bindings ({error}). Run {SERIES[13].install}, or beside CUDA 12, "
            f"{SERIES[12].install}."
        ) from None


def describe(cu: Any, status: Any) -> str:
    text = cu.cuGetErrorString(status)[1]
    return f"{status.name} ({text.decode()})" if text else status.name


def error_for(cu: Any, status: Any, doing: str) -> Error:
    """The error to raise for a status that is not success."""
    what = describe(cu, status)
    if status.name in _STICKY:
        return DeviceLost(
            f"the CUDA device is lost: {what}, noticed in {doing}. The cause is usually an earlier kernel, ours or "
            "another library's. CUDA cannot recover within a process, and the GPU's buffers are gone: save what the "
            "host holds and start a new process. To find the kernel, run with CUDA_LAUNCH_BLOCKING=1 or under "
            "compute-sanitizer."
        )
    if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
        return OutOfMemory(f"CUDA has no memory left for {doing}. Free some, or see with nvidia-smi who holds it.")
    return DeviceError(f"{doing} failed: {what}.")


def call(cu: Any, name: str, *args: Any) -> Any:
    """Call the driver in whatever context is current, and return its one result or the list of them."""
    status, *results = getattr(cu, name)(*args)
    if status:
        raise error_for(cu, status, name)
    return results[0] if len(results) == 1 else results


def entry(cu: Any, name: str, prototype: Any = ctypes.CFUNCTYPE, version: int = LEAST_VERSION) -> Callable[..., int]:
    """The driver's C function as it was in that version, whichever one the installed cuda-bindings would ask for."""
    return prototype(ctypes.c_int)(call(cu, "cuGetProcAddress", name.encode(), version, 0)[0])


def attribute(cu: Any, gpu: Any, name: str) -> int:
    return call(cu, "cuDeviceGetAttribute", getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}"), gpu)


def capability(cu: Any, gpu: Any) -> int:
    return 10 * attribute(cu, gpu, "COMPUTE_CAPABILITY_MAJOR") + attribute(cu, gpu, "COMPUTE_CAPABILITY_MINOR")


def compiler(cu: Any, gpu: Any) -> Toolkit:
    return nvrtc.choose(capability(cu, gpu), call(cu, "cuDriverGetVersion"))


def find_gpu(cu: Any, index: int) -> Any:
    """Start the driver and return its handle for a GPU that can be compiled for."""
    if type(index) is not int or index < 0:
        raise ArgumentError(f"a GPU's index is an integer from 0 up, not {index!r}.")
    try:
        (status,) = cu.cuInit(0)
    except (RuntimeError, OSError):
        raise DeviceUnavailable(
            "cuda needs the NVIDIA driver, and its library (libcuda) was not found or is too old. Install driver 525 "
            "or later; in a container, pass the GPU in (docker run --gpus all)."
        ) from None
    if status:
        remedy = _START_REMEDIES.get(status.name, "check the driver with nvidia-smi")
        raise DeviceUnavailable(f"the NVIDIA driver did not start: {status.name}; {remedy}.")
    if call(cu, "cuDriverGetVersion") < LEAST_VERSION:
        raise DeviceUnavailable(f"the NVIDIA driver is for CUDA {version(cu)}: update it to 525 (CUDA 12) or later.")
    if index >= (count := call(cu, "cuDeviceGetCount")):
        raise DeviceUnavailable(
            f"there is no cuda:{index}: the driver sees {count} GPU(s), numbered from 0. Check CUDA_VISIBLE_DEVICES."
        )
    gpu = call(cu, "cuDeviceGet", index)
    compiler(cu, gpu)
    return gpu


def version(cu: Any) -> str:
    number = call(cu, "cuDriverGetVersion")
    return f"{number // 1000}.{number % 1000 // 10}"


class Context:
    """A CUDA context. It is current only for the length of each call, so the caller's own stays as it was."""

    def __init__(self, cu: Any, gpu: Any, handle: Any) -> None:
        self.cu, self.gpu, self.handle = cu, gpu, handle
        self.pid = os.getpid()
        self._retired: dict[object, tuple[str, Any]] = {}  # The calls that destroy what queued work may still use.
        # Named outright, since an environment variable can make cuda-bindings take NULL for a per-thread stream.
        self.default_stream = cu.CUstream(1)  # CU_STREAM_LEGACY
        self.name = call(cu, "cuDeviceGetName", 256, gpu).split(b"\0")[0].decode()
        self.version: int = call(cu, "cuDriverGetVersion")
        self.capability = capability(cu, gpu)
        self.toolkit = compiler(cu, gpu)
        self._exchange_capture_mode = entry(cu, "cuThreadExchangeStreamCaptureMode")
        # Before sm_70 a kernel cannot opt in to more, and some drivers then answer 0.
        self.most_shared = max(self.attribute(f"MAX_SHARED_MEMORY_PER_BLOCK{end}") for end in ("", "_OPTIN"))

    def attribute(self, name: str) -> int:
        return attribute(self.cu, self.gpu, name)

    def attempt(self, name: str, *args: Any) -> tuple[Any, ...]:
        """Call the driver, and return its status and results as they are."""
        return self.within(getattr(self.cu, name), args, name)

    def within(self, function: Callable[..., Any], args: tuple[Any, ...], name: str) -> Any:
        cu = self.cu
        try:  # Around the push too, or a Ctrl-C would leave this GPU current for other libraries.
            if status := cu.cuCtxPushCurrent(self.handle)[0]:
                raise error_for(cu, status, name)
            return function(*args)
        finally:
            cu.cuCtxPopCurrent()

    def call(self, name: str, *args: Any) -> Any:
        """Call the driver, and return its one result or the list of them."""
        status, *results = self.attempt(name, *args)
        if status:
            raise error_for(self.cu, status, name)
        return results[0] if len(results) == 1 else results

    @contextmanager
    def despite_captures(self) -> Iterator[None]:
        """While another library captures a graph, the driver refuses to allocate, and spoils the graph, unless told."""
        mode = ctypes.c_int(_CAPTURE_MODE_RELAXED)
        self._exchange_capture_mode(ctypes.byref(mode))
        try:
            yield
        finally:
            self._exchange_capture_mode(ctypes.byref(mode))

    def retire(self, destroy: str, handle: Any) -> None:
        """The collector may run while another library captures a graph, which a wait would spoil."""
        self._retired[object()] = destroy, handle
        if collector["thread"] != threading.get_ident() or len(self._retired) > _MOST_RETIRED:
            self.synchronize()

    def synchronize(self) -> None:
        due = [*self._retired]
        self.call("cuCtxSynchronize")
        for key in due:
            if call := self._retired.pop(key, None):  # Else another thread has taken it.
                self.attempt(*call)

    def elapsed(self, start: "Owned", end: "Owned") -> float:
        """Milliseconds. cuda-bindings 13 has only the form of this call that came with CUDA 12.8."""
        result, name = ctypes.c_float(), "cuEventElapsedTime"
        events = (ctypes.c_void_p(int(event.handle)) for event in (start, end))
        if status := self.within(entry(self.cu, name), (ctypes.byref(result), *events), name):
            raise error_for(self.cu, self.cu.CUresult(status), name)
        return result.value

    def stream(self, stream: "Owned | Lent | None") -> Any:
        return self.default_stream if stream is None else stream.handle

    def new_event(self, flags: int) -> "Owned":
        return Owned(self, self.call("cuEventCreate", flags), "cuEventDestroy")


class Lent:
    """Another library's stream."""

    __slots__ = ("handle",)

    def __init__(self, handle: int) -> None:
        self.handle = handle


class Owned:
    """A driver object that is destroyed when it is collected, on whichever thread that happens."""

    __slots__ = ("__weakref__", "_context", "_destroy", "_when_idle", "handle")
    _getpid = staticmethod(os.getpid)  # At exit, this module's globals may go before its objects do.

    def __init__(self, context: Context, handle: Any, destroy: str, when_idle: bool = False) -> None:
        """`when_idle` is for what the driver does not itself keep until queued work is done with it."""
        self._context, self.handle, self._destroy, self._when_idle = context, handle, destroy, when_idle

    def __del__(self) -> None:
        try:
            if self._context.pid == self._getpid():  # A forked child must leave its parent's driver alone.
                (self._context.retire if self._when_idle else self._context.attempt)(self._destroy, self.handle)
        except Exception:  # The device is lost or the interpreter is ending: either way, nothing is left to release.
            pass


_primaries: dict[int, Context] = {}
_primaries_lock = threading.Lock()


def create_context(cu: Any, gpu: Any) -> Any:
    """A new context, made current. The two series of cuda-bindings give this call different arguments."""
    handle = ctypes.c_void_p()
    if status := entry(cu, "cuCtxCreate", version=3020)(ctypes.byref(handle), 0, int(gpu)):
        raise error_for(cu, cu.CUresult(status), "cuCtxCreate")
    return cu.CUcontext(handle.value)


def primary_context(index: int) -> Context:
    """The context that PyTorch and CuPy use too.

    It is kept until the process ends: making one takes a large part of a second, and pinned arrays and exported
    tensors may outlive the device that made them.
    """
    if any(context.pid != os.getpid() for context in list(_primaries.values())):
        raise DeviceUnavailable(f"{_FORKED}.")
    cu = import_bindings()
    gpu = find_gpu(cu, index)
    try:
        with _primaries_lock:
            if index not in _primaries:
                _primaries[index] = Context(cu, gpu, call(cu, "cuDevicePrimaryCtxRetain", gpu))
        _primaries[index].call("cuMemGetInfo")  # Fails if the context is lost.
    except (DeviceError, OutOfMemory) as error:
        raise DeviceUnavailable(f"cuda:{index} cannot be opened: {error}") from None
    return _primaries[index]
