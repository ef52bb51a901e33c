"""The `DeviceAPI` of WebGPU."""

import dataclasses
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ...registry import ArgumentError, ArgumentTypeError, DeviceUnavailable
from ..api import Command, Copy, DeviceAPI, Launch, Launcher
from ..info import FunctionInfo
from ..target import Target
from . import shader, variants
from .batch import Batcher, Memory, Op
from .events import Clock
from .kernel import Code, Kernel, compiling
from .layout import round_up
from .transfer import Transfers

if TYPE_CHECKING:
    from .wgsl_entry import Entry


class WebGPUAPI(DeviceAPI):
    """The `index`-th best adapter, or the user's own wgpu.GPUDevice. Either way, `device` is the wgpu device."""

    priority = 20

    def __init__(self, index: int = 0, device: Any = None) -> None:
        try:
            from . import adapter
        except ImportError as error:
            raise DeviceUnavailable(f"webgpu needs the wgpu package ({error}): pip install wgpu") from error
        self._driver = adapter.open_driver(index, device)
        self.device = self._driver.device
        self.attrs = adapter.attrs_of(self.device)
        self._batcher = Batcher(self._driver, self.attrs.alignment)
        self._transfers = Transfers(self._batcher, self.attrs.alignment)
        self._clock = Clock(self._transfers)
        self._lock = threading.Lock()
        self._kernels: weakref.WeakSet[Kernel] = weakref.WeakSet()
        self._launchers: weakref.WeakKeyDictionary[Launcher, variants.KernelFor] = weakref.WeakKeyDictionary()

    def alloc(self, nbytes: int) -> Memory:
        return self._transfers.alloc(nbytes)

    def free(self, handle: Memory) -> None:
        # wgpu frees a buffer with its last reference. After destroy(), one stale use would abort the process.
        self._forget(handle)
        handle.buffer = None

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        if isinstance(src, memoryview):
            self._transfers.write(src[src_offset : src_offset + nbytes], dst, dst_offset)
        elif isinstance(dst, memoryview):
            self._transfers.begin_read([(src, src_offset, dst[dst_offset : dst_offset + nbytes])])()
        else:
            self._batcher.put(self._transfers.copy_ops(src, src_offset, dst, dst_offset, nbytes), (src, dst))

    def close(self) -> None:
        # The wgpu device itself goes with its last reference, which may be a buffer that the user took from us.
        self._transfers.release_spares()

    def fill(self, handle: Memory, offset: int, nbytes: int, stream: Any) -> None:
        self._batcher.put(self._transfers.fill_ops(handle, offset, nbytes), (handle,))

    def begin_read(self, parts: Sequence[tuple[Any, int, memoryview]], stream: Any) -> Callable[[], None]:
        return self._transfers.begin_read(parts) if parts else lambda: None

    def stream_sync(self, stream: Any) -> None:
        self._batcher.sync()

    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        text, entry = shader.for_wgpu(code), None
        if shader.needs_parsing(text):
            from .wgsl_entry import find_entry  # Other code pays for no parser.

            entry = find_entry(text, info, self.attrs.max_shared_bytes)
        return self._load(Code(entry.text if entry else text), info, entry)

    def load_generated(self, format: str, generate: Callable[[Target], str | bytes], info: FunctionInfo) -> Launcher:
        if format != "wgsl" or getattr(self.load, "__func__", None) is not WebGPUAPI.load:  # Another must see all code.
            return super().load_generated(format, generate, info)
        from .adapter import generated_for

        # A driver moves 16 bytes at once only in an array of vectors, which cannot reach the end of every buffer.
        target = generated_for(self.device, self.attrs)
        code = generate(dataclasses.replace(target, features=target.features | {"vec4_storage"}))
        text, tables = shader.for_wgpu(code), shader.tables(code)
        return self._load(
            Code(text, shader.vec4_bindings(text), lambda: shader.for_wgpu(generate(target)), tables), info
        )

    def _load(self, code: Code, info: FunctionInfo, entry: "Entry | None" = None) -> Launcher:
        transfers, kernels, lock = self._transfers, self._kernels, self._lock

        def build(constants: dict[str, float]) -> Kernel:
            kernel = Kernel(transfers, code, info, constants)
            with lock:
                kernels.add(kernel)
            return kernel

        if entry and entry.overrides:
            with compiling(self._driver, info.name):  # A pipeline may have to wait for values, and errors need not.
                self._driver.shader(code.text)
            launcher, kernel_for = variants.launcher(entry, info, build)
        else:
            only = build({})
            launcher, kernel_for = only.launcher(), lambda args, block: only
        self._launchers[launcher] = kernel_for
        return launcher

    def build_graph(self, commands: Sequence[Command]) -> Callable[[Any], None]:
        # WebGPU runs a command buffer only once, so a graph is all that comes before encoding.
        ops: list[Op] = []
        touched: set[Memory] = set()
        for command in commands:
            if isinstance(command, Launch):
                ops += self._launchers[command.launcher](command.args, command.block).ops(command.args, command.grid)
                touched.update(arg[0] for arg in command.args if isinstance(arg, tuple))
            elif isinstance(command, Copy):
                ops += self._transfers.copy_ops(*command)
                touched.update((command.src, command.dst))
            else:
                ops += self._transfers.fill_ops(*command)
                touched.add(command.handle)
        batcher = self._batcher
        return lambda stream: batcher.put(ops, touched)

    def unbroken(self) -> AbstractContextManager[None]:
        return self._batcher.unbroken()

    def record_event(self, stream: Any) -> Any:
        return self._clock.record()

    def event_sync(self, event: Any) -> None:
        if event.page:
            self._batcher.sync()

    def elapsed(self, start: Any, end: Any) -> float:
        return self._clock.elapsed(start, end)

    def wrap(self, native: Any, nbytes: int) -> tuple[Memory, int]:
        if not isinstance(native, self._driver.buffer_class):
            raise ArgumentTypeError(f"webgpu wraps a wgpu.GPUBuffer, not {type(native).__name__}.")
        buffer: Any = native
        if (needed := round_up(max(nbytes, 1), 4)) > buffer.size:
            raise ArgumentError(
                f"the wgpu buffer has {buffer.size:,} bytes, and this shape and dtype need {needed:,}, in whole words. "
                "Wrap less of it."
            )
        if not self._transfers.can(Memory(buffer), "STORAGE"):
            raise ArgumentError("only a wgpu buffer with BufferUsage.STORAGE can be wrapped. Add it where it is made.")
        self._batcher.check_usable(buffer)
        return Memory(buffer, shared=True), 0

    def unwrap(self, handle: Memory) -> None:
        self.free(handle)

    def native(self, handle: Memory, offset: int) -> Any:
        if offset:
            raise ArgumentError("a wgpu.GPUBuffer has no offset, so a slice has none of its own. Ask the whole buffer.")
        if not handle.shared:
            handle.shared = True
            self._forget(handle)
            self._batcher.flush()
        return handle.buffer

    def _forget(self, memory: Memory) -> None:
        self._transfers.forget(memory)
        with self._lock:
            kernels = list(self._kernels)
        for kernel in kernels:
            kernel.forget(memory)
