"""Every use of wgpu's private parts. Without them, or with ANYDEVICE_WGPU_PUBLIC=1, `Driver` does the work."""

import ctypes
import functools
import os
import time
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import wgpu
from wgpu.backends.wgpu_native import _api as api
from wgpu.backends.wgpu_native import _helpers, extras, lib_path, lib_version_info

from .driver import Driver

ffi: Any = api.ffi
lib: Any = api.lib
checked: Any = api.libf  # The same functions, which raise what the library reports.

# Nothing checks the argument types of the ctypes calls below, so they are made only on the versions that passed the
# tests: of the package, and of its library, which WGPU_LIB_PATH can replace.
_TESTED = {("0.33.0", (29, 0, 1, 1))}

_without_opengl: Any = None  # The instance of wgpu that we made so, if any.


class _MapCallback:
    """Runs no Python code: in that, Ctrl-C would be raised and swallowed, and the status never stored."""

    idle: ClassVar[list["_MapCallback"]] = []
    _all: ClassVar[list[Any]] = []  # wgpu may still call one whose waiter was interrupted.

    def __init__(self) -> None:
        self.statuses: list[int] = []
        callback = ffi.callback("void(int)", self.statuses.append)  # C lets it ignore the other arguments.
        self._all.append(callback)
        pointer = ffi.cast("WGPUBufferMapCallback", callback)
        self.info = (ffi.NULL, lib.WGPUCallbackMode_AllowProcessEvents, pointer, ffi.NULL, ffi.NULL)


def is_known() -> bool:
    return (wgpu.__version__, tuple(lib_version_info)) in _TESTED


def adapters(choose: Callable[[list[Any]], list[Any]]) -> list[Any]:
    """The chosen ones. If Vulkan, Metal or D3D12 has any, OpenGL is not started.

    Mesa's OpenGL is slow to start, and its exit handler crashes a forked child.
    """
    global _without_opengl
    if _helpers._the_instance is None and not os.environ.get("WGPU_BACKEND_TYPE"):
        extras.set_instance_extras(backends=["Primary"])
        _without_opengl = _helpers._the_instance
    found = choose(wgpu.gpu.enumerate_adapters_sync())
    if found or _helpers._the_instance is not _without_opengl:
        return found
    _helpers._the_instance = None  # wgpu makes another, with all its backends.
    return choose(wgpu.gpu.enumerate_adapters_sync())


def untie(device: Any) -> None:
    """A device and its queue refer to the device, so that the driver's memory would wait for a full collection."""
    device._device = device.queue._device = weakref.proxy(device)


class PrivateDriver(Driver):
    """Records without wgpu-py's wrappers, and waits on the calling thread instead of through its polling thread."""

    def __init__(self, device: Any) -> None:
        super().__init__(device)
        self._queue = device.queue._internal
        self.tick_seconds = lib.wgpuQueueGetTimestampPeriod(self._queue) * 1e-9
        self.set_pipeline, self.set_bind_group, self.set_immediates, self.dispatch = _recording_calls()

    def raw(self, thing: Any) -> Any:
        return ctypes.c_void_p.from_param(int(ffi.cast("uintptr_t", thing._internal)))

    def size(self, count: int) -> Any:
        return ctypes.c_size_t.from_param(count)

    def offsets(self, offset: int, count: int) -> Any:
        return offset.to_bytes(4, "little") * count

    def shader(self, code: str) -> Any:
        # By default each loop gets a 64-bit counter, so that a hostile page cannot rely on an endless one. That
        # keeps drivers from unrolling. Bounds checks stay on.
        text = ffi.new("char[]", code.encode())
        source = ffi.new("WGPUShaderSourceWGSL *")
        source.chain.sType = lib.WGPUSType_ShaderSourceWGSL
        source.code.data, source.code.length = text, len(text) - 1
        descriptor = ffi.new("WGPUShaderModuleDescriptor *", {"nextInChain": ffi.addressof(source, "chain")})
        bounds_checks = 1
        shader = checked.wgpuDeviceCreateShaderModuleTrusted(self.device._internal, descriptor, bounds_checks)
        return api.GPUShaderModule("", shader, self.device)

    def encoder(self) -> Any:
        encoder = checked.wgpuDeviceCreateCommandEncoder(self.device._internal, ffi.NULL)
        return api.GPUCommandEncoder("", encoder, self.device)

    def begin_pass(self, encoder: Any) -> Any:
        compute = checked.wgpuCommandEncoderBeginComputePass(encoder._internal, ffi.NULL)
        return api.GPUComputePassEncoder("", compute, self.device)

    def finish(self, encoder: Any) -> Any:
        return api.GPUCommandBuffer("", checked.wgpuCommandEncoderFinish(encoder._internal, ffi.NULL), self.device)

    def submitter(self, commands: Any) -> Callable[[], int]:
        return functools.partial(lib.wgpuQueueSubmitForIndex, self._queue, 1, [commands._internal])

    def wait(self, ticket: int | None) -> None:
        lib.wgpuDevicePoll(self.device._internal, ticket != 0, [ticket] if ticket else ffi.NULL)

    def read_staged(self, staging: Any, ticket: int, pieces: list[tuple[int, memoryview]]) -> None:
        end = max(offset + host.nbytes for offset, host in pieces)
        try:
            mapped = self._map(staging, lib.WGPUMapMode_Read, end, ticket)
            for offset, host in pieces:
                _copy(host, mapped[offset : offset + host.nbytes])
        finally:
            self._unmap(staging)

    def write_staged(self, staging: Any, ticket: int, host: memoryview) -> None:
        try:
            _copy(self._map(staging, lib.WGPUMapMode_Write, host.nbytes, ticket)[: host.nbytes], host)
        finally:
            self._unmap(staging)

    def _map(self, staging: Any, mode: int, nbytes: int, ticket: int) -> memoryview:
        try:
            callback = _MapCallback.idle.pop()
        except IndexError:
            callback = _MapCallback()
        nbytes = (nbytes + 3) // 4 * 4
        checked.wgpuBufferMapAsync(staging._internal, mode, 0, nbytes, callback.info)
        self.wait(ticket)
        while not callback.statuses:  # Another thread's poll took our callback, and is about to make it.
            time.sleep(1e-5)
            self.wait(ticket)
        status = callback.statuses.pop()
        _MapCallback.idle.append(callback)
        if status != lib.WGPUMapAsyncStatus_Success:
            self.check_alive()
            raise wgpu.GPUError("a staging buffer could not be mapped")
        return memoryview(ffi.buffer(lib.wgpuBufferGetMappedRange(staging._internal, 0, nbytes), nbytes))

    def _unmap(self, staging: Any) -> None:
        try:
            checked.wgpuBufferUnmap(staging._internal)
        except wgpu.GPUError:
            self.check_alive()  # Otherwise it just was never mapped.


@functools.cache
def _recording_calls() -> list[Any]:
    # PyDLL keeps the GIL. Giving it up for each call would cost a switch interval whenever another thread is busy.
    library = ctypes.PyDLL(lib_path)
    names = ("SetPipeline", "SetBindGroup", "SetImmediates", "DispatchWorkgroups")
    calls = [getattr(library, f"wgpuComputePassEncoder{name}") for name in names]
    for call in calls:
        call.restype = None
    return calls


def _copy(to: memoryview, source: memoryview) -> None:
    if source.nbytes < 2**16:
        to[:] = source
    else:
        np.copyto(np.frombuffer(to, np.uint8), np.frombuffer(source, np.uint8))  # Lets other threads run.
