"""The backend: five methods over pyopencl. The core brings the checks, the pool, graphs and the rest."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from anydevice import devices, registry

_INSTALL = "Install your GPU's OpenCL driver, or for the CPU: apt-get install pocl-opencl-icd."
_QUIRKS = {"Portable Computing Language": frozenset({"branch_barriers"})}


class OpenCLAPI(devices.DeviceAPI):
    """One OpenCL device with one in-order queue. A handle is a `pyopencl.Buffer`."""

    def __init__(self, index: int = 0) -> None:
        import pyopencl as cl  # Only now, so that listing backends stays cheap and works without it.

        self.cl = cl
        try:
            found = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        except cl.Error as error:
            raise registry.DeviceUnavailable(f"OpenCL has no platform here ({error}). {_INSTALL}") from None
        if index >= len(found):
            raise registry.DeviceUnavailable(f"there is no opencl:{index} among {len(found)} devices. {_INSTALL}")
        device = sorted(found, key=lambda device: not device.type & cl.device_type.GPU)[index]
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        has_i64 = device.profile == "FULL_PROFILE" or "cles_khr_int64" in device.extensions
        optional = {"f16": True, "f64": "cl_khr_fp64" in device.extensions, "i64": has_i64}
        self.attrs = devices.Attrs(
            device.name.strip(),
            formats=("opencl",),
            features=frozenset(feature for feature, present in optional.items() if present),
            memory_bytes=device.global_mem_size,
            max_buffer_bytes=device.max_mem_alloc_size,
            max_buffers=device.max_parameter_size // 16,  # Each takes a pointer, and its shape and offset.
            max_block=tuple(device.max_work_item_sizes[:3]),
            max_threads=device.max_work_group_size,
            max_shared_bytes=device.local_mem_size,
            alignment=device.mem_base_addr_align // 8,  # Where a sub-buffer may start; OpenCL counts it in bits.
            software=not device.type & cl.device_type.GPU,
            quirks=_QUIRKS.get(device.platform.name),  # None, for a driver that is not known, brings every work-round.
        )

    def alloc(self, nbytes: int) -> Any:
        with self._errors():
            buffer = self.cl.Buffer(self.context, self.cl.mem_flags.READ_WRITE, nbytes)
            # Drivers put off taking the memory until its first use, when it is too late to raise MemoryError.
            self.cl.enqueue_migrate_mem_objects(self.queue, [buffer], self.cl.mem_migration_flags.CONTENT_UNDEFINED)
        return buffer

    def free(self, handle: Any) -> None:
        handle.release()

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        copy, queue = self.cl.enqueue_copy, self.queue
        with self._errors():  # Copies with the host block, so its memory is the caller's again on return.
            if isinstance(src, memoryview):
                copy(queue, dst, src[src_offset : src_offset + nbytes], dst_offset=dst_offset)
            elif isinstance(dst, memoryview):
                copy(queue, dst[dst_offset : dst_offset + nbytes], src, src_offset=src_offset)
            else:
                copy(queue, dst, src, byte_count=nbytes, src_offset=src_offset, dst_offset=dst_offset)

    def fill(self, handle: Any, offset: int, nbytes: int, stream: Any) -> None:
        """Optional: the default copies zeros from the host."""
        with self._errors():
            self.cl.enqueue_fill_buffer(self.queue, handle, np.zeros(1, np.uint8), offset, nbytes)

    def stream_sync(self, stream: Any) -> None:
        with self._errors():
            self.queue.finish()

    def load(self, format: str, code: str | bytes, info: devices.FunctionInfo) -> Callable[..., None]:
        try:
            kernel = self.cl.Kernel(self.cl.Program(self.context, code).build(["-w"]), info.entry)
        except self.cl.Error as error:
            raise registry.CompileError(f"OpenCL cannot compile {info.name}: {error}") from None
        packers = [_region if param.kind == "buffer" else np.dtype(param.dtype).type for param in info.params]
        lock = threading.Lock()  # Arguments are set on the kernel object, which all threads share.

        def launch(args: Any, grid: Any, block: Any, shared_bytes: int, stream: Any) -> None:
            if shared_bytes:
                raise registry.NotSupported(f"{info.name} cannot take shared_bytes on OpenCL: use a __local array.")
            with lock, self._errors():
                values = [pack(arg) for pack, arg in zip(packers, args, strict=True)]
                kernel.set_args(*values)
                self.cl.enqueue_nd_range_kernel(self.queue, kernel, grid, block, g_times_l=True)

        return launch

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turn pyopencl's errors into those of the contract."""
        try:
            yield
        except self.cl.MemoryError as error:
            raise registry.OutOfMemory(f"OpenCL has no room: {error}") from None
        except self.cl.Error as error:
            raise registry.DeviceError(f"OpenCL failed on {self.attrs.name}: {error}") from None


def _region(argument: tuple[Any, int, int]) -> Any:
    """An OpenCL argument has no offset, so a slice becomes a sub-buffer."""
    handle, offset, nbytes = argument
    return handle.get_sub_region(offset, nbytes) if offset else handle
