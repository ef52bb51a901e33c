"""`CudaAPI`. A handle is a device address; a stream or event is an `Owned`."""

import operator
import re
import reprlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...registry import ArgumentError, DeviceLost
from .. import quirks
from ..api import Attrs, Command, DeviceAPI, Launcher
from ..info import FunctionInfo
from .driver import Lent, Owned, primary_context
from .graphs import build_graph
from .kernels import Kernel
from .loader import Loader
from .nvrtc import best_arch
from .toolkits import Toolkit
from .transfers import Transfers, pinned_array

if TYPE_CHECKING:
    from ..probe import Probe

_DLPACK_CUDA = 2
_ALLOCATION_ALIGN = 256
_EVENT_TIMED, _EVENT_UNTIMED = 0, 2

_FEATURES = frozenset({"f16", "f64", "i64", "atomic_i64", "atomic_f64"})
_FEATURES |= {"streams", "graphs", "pinned", "wrap", "dlpack", "addresses"}
_DYNAMIC_SHARED = re.compile(r"// Dynamic shared bytes: (\d{1,7})$", re.MULTILINE)  # For the factors of tiles.


class CudaAPI(DeviceAPI):
    """One NVIDIA GPU, in its primary context."""

    priority = 30

    def __init__(self, index: int = 0) -> None:
        self._index = index
        self._context = context = primary_context(index)
        self._loader = Loader(context)
        self._transfers = Transfers(context)
        limit = context.attribute
        memory = context.call("cuDeviceTotalMem", context.gpu)
        long_params = context.capability >= 70 and context.version >= 12010 and context.toolkit.version >= (12, 1)
        self.attrs = Attrs(
            context.name,
            ("cubin", "fatbin", "ptx", "cuda"),
            _FEATURES | _tensor_cores(context.capability, context.toolkit),
            memory_bytes=memory,
            max_grid=(limit("MAX_GRID_DIM_X"), limit("MAX_GRID_DIM_Y"), limit("MAX_GRID_DIM_Z")),
            max_block=(limit("MAX_BLOCK_DIM_X"), limit("MAX_BLOCK_DIM_Y"), limit("MAX_BLOCK_DIM_Z")),
            max_threads=limit("MAX_THREADS_PER_BLOCK"),
            max_shared_bytes=context.most_shared,
            max_buffers=(32_764 if long_params else 4096) // 8,  # The bytes that a kernel's parameters may take.
            quirks=quirks.CUDA,
        )

    def alloc(self, nbytes: int) -> int:
        with self._context.despite_captures():
            return int(self._context.call("cuMemAlloc", nbytes))

    def free(self, handle: int) -> None:
        try:  # noqa: SIM105
            self._context.call("cuMemFree", handle)
        except DeviceLost:
            pass  # The memory went with the device.

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        queue = self._context.stream(stream)
        if isinstance(src, memoryview):
            self._transfers.upload(src[src_offset : src_offset + nbytes], dst + dst_offset, queue)
        elif isinstance(dst, memoryview):
            self._transfers.begin_read([(src + src_offset, dst[dst_offset : dst_offset + nbytes])], queue)()
        else:
            self._context.call("cuMemcpyDtoDAsync", dst + dst_offset, src + src_offset, nbytes, queue)

    def stream_sync(self, stream: Owned | None) -> None:
        if stream is None:
            self._context.synchronize()
        else:
            self._context.call("cuStreamSynchronize", stream.handle)

    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        dynamic = _DYNAMIC_SHARED.search(code) if isinstance(code, str) else None
        found = self._loader.find(format, code, info.entry)
        return Kernel(self._context, *found, info, int(dynamic[1]) if dynamic else 0).launcher()

    def variable(self, format: str, code: str | bytes, name: str) -> tuple[int, int, int, object]:
        module = self._loader.module(format, code)
        address, nbytes = module.variable(name)
        offset = address % _ALLOCATION_ALIGN  # The core tells alignment from the offset.
        return address - offset, offset, nbytes, module

    def close(self) -> None:
        self._transfers.close()

    def fill(self, handle: int, offset: int, nbytes: int, stream: Owned | None) -> None:
        self._context.call("cuMemsetD8Async", handle + offset, 0, nbytes, self._context.stream(stream))

    def begin_read(self, parts: Sequence[tuple[Any, int, memoryview]], stream: Owned | None) -> Callable[[], None]:
        sources = [(handle + offset, host) for handle, offset, host in parts]
        return self._transfers.begin_read(sources, self._context.stream(stream))

    def create_stream(self) -> Owned:
        # Flags 0 make a blocking stream, which is in order with the legacy default stream as the contract asks.
        return Owned(self._context, self._context.call("cuStreamCreate", 0), "cuStreamDestroy")

    def record_event(self, stream: Owned | None) -> Owned:
        event = self._context.new_event(_EVENT_TIMED)
        self._context.call("cuEventRecord", event.handle, self._context.stream(stream))
        return event

    def wait_event(self, stream: Owned | None, event: Owned) -> None:
        self._context.call("cuStreamWaitEvent", self._context.stream(stream), event.handle, 0)

    def event_sync(self, event: Owned) -> None:
        self._context.call("cuEventSynchronize", event.handle)

    def elapsed(self, start: Owned, end: Owned) -> float:
        return self._context.elapsed(start, end) / 1000

    def build_graph(self, commands: Sequence[Command]) -> Callable[[Any], None]:
        return build_graph(self._context, commands)

    def alloc_pinned(self, nbytes: int) -> np.ndarray:
        return pinned_array(self._context, nbytes)

    def wrap(self, native: Any, nbytes: int) -> tuple[int, int]:
        address = _address(native)
        kinds = self._context.cu.CUpointer_attribute
        names = ("MEMORY_TYPE", "DEVICE_ORDINAL", "RANGE_START_ADDR", "RANGE_SIZE")
        asked = [getattr(kinds, f"CU_POINTER_ATTRIBUTE_{name}") for name in names]
        kind, index, start, size = map(int, self._context.call("cuPointerGetAttributes", len(asked), asked, address))
        if kind != self._context.cu.CUmemorytype.CU_MEMORYTYPE_DEVICE:
            raise ArgumentError(
                f"{address:#x} is not CUDA device memory: it is on the host, freed or no address at all. "
                "Use upload() for host data."
            )
        if index != self._index:
            raise ArgumentError(f"{address:#x} is on cuda:{index}, not cuda:{self._index}: wrap it on that device.")
        if address + nbytes > start + size:
            raise ArgumentError(
                f"cannot wrap {nbytes:,} bytes at {address:#x}: its allocation ends after "
                f"{start + size - address:,}. Check the shape and dtype."
            )
        # From the allocation's start, so that the core can tell alignment and overlap from the offset.
        return start, address - start

    def native(self, handle: int, offset: int) -> int:
        return handle + offset

    def dlpack_device(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._index

    def dlpack_stream(self, stream: Owned | None) -> int:
        # DLPack's 1 and 2, for the legacy and per-thread default streams, are the driver's own handles for them.
        return int(self._context.stream(stream))

    def order_streams(self, first: int, then: int) -> None:
        if _stream_number(first) != _stream_number(then):
            event = self._context.new_event(_EVENT_UNTIMED)
            self._context.call("cuEventRecord", event.handle, first)
            self._context.call("cuStreamWaitEvent", then, event.handle, 0)

    def wrap_stream(self, number: int) -> Lent:
        return Lent(_stream_number(number))

    def is_capturing(self, stream: Lent) -> bool:
        return int(self._context.call("cuStreamIsCapturing", stream.handle)) != 0

    @classmethod
    def diagnose(cls, index: int) -> "Probe":
        from .doctor import CudaProbe

        return CudaProbe(index)


def _tensor_cores(capability: int, toolkit: Toolkit) -> frozenset[str]:
    """Only Hopper has wgmma: later GPUs do not."""
    features = {"mma": capability >= 80, "wgmma": best_arch(capability, toolkit) == "sm_90a"}
    return frozenset(name for name, has in features.items() if has)


def _stream_number(number: int) -> int:
    """Any other is an address, which the driver would follow without a check."""
    if not (0 <= number <= 2 or 2**16 <= number < 2**63):
        raise ArgumentError(f"{number} is no CUDA stream: pass 1 (the default stream) or a stream's pointer.")
    return number


def _address(native: Any) -> int:
    try:
        # cuda-bindings' own pointer type has only __int__, which would also let a float or a str through.
        address = int(native) if type(native).__name__ == "CUdeviceptr" else operator.index(native)
    except TypeError:
        address = -1
    if not 0 <= address < 2**64:
        raise ArgumentError(
            f"cuda wraps a device address, such as tensor.data_ptr(), not {reprlib.repr(native)}. "
            "For a tensor itself use from_dlpack()."
        )
    return address
