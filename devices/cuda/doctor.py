"""The stages of `anydevice doctor` on CUDA. They use a context of their own."""

import ctypes
import hashlib
import time
from collections.abc import Sequence
from importlib import metadata

import numpy as np

from ...registry import CompileError, DeviceError
from ..info import FunctionInfo, Param
from ..probe import Facts, Probe
from . import driver, images
from .kernels import Kernel, function_attribute
from .loader import JitLogs, find_function, image_error, load_image
from .toolkits import installed

PATIENCE_SECONDS = 10.0
INFO = FunctionInfo(
    "vector_add", (*(Param(name, "buffer", "uint32") for name in ("a", "b", "out")), Param("n", "scalar", "uint32"))
)
PTX = b"""
.version 7.0
.target sm_50
.address_size 64

.visible .entry vector_add(.param .u64 a, .param .u64 b, .param .u64 out, .param .u32 n)
{
    .reg .pred past;
    .reg .u32 block, width, i, count, x, y;
    .reg .u64 at;

    mov.u32 block, %ctaid.x;
    mov.u32 width, %ntid.x;
    mov.u32 i, %tid.x;
    mad.lo.u32 i, block, width, i;
    ld.param.u32 count, [n];
    setp.ge.u32 past, i, count;
    @past ret;

    ld.param.u64 at, [a];
    mad.wide.u32 at, i, 4, at;
    ld.u32 x, [at];
    ld.param.u64 at, [b];
    mad.wide.u32 at, i, 4, at;
    ld.u32 y, [at];
    add.u32 x, x, y;
    ld.param.u64 at, [out];
    mad.wide.u32 at, i, 4, at;
    st.u32 [at], x;
    ret;
}
"""


class CudaProbe(Probe):
    formats = ("ptx", "cubin")

    def __init__(self, index: int) -> None:
        self._index = index
        self._arrays: list[tuple[int, int]] = []  # Address and length.
        self._running = False

    def library(self) -> Facts:
        self._cu = driver.import_bindings()
        found = ", ".join("{}.{}".format(*toolkit.version) for toolkit in installed())
        return {"cuda-bindings": metadata.version("cuda-bindings"), "nvrtc": found or "none"}

    def driver(self) -> Facts:
        self._gpu = driver.find_gpu(self._cu, self._index)
        gpus, compiler = driver.call(self._cu, "cuDeviceGetCount"), driver.compiler(self._cu, self._gpu)
        return {"cuda": driver.version(self._cu), "gpus": gpus, "compiler": str(compiler)}

    def context(self) -> Facts:
        cu = self._cu
        callers = driver.call(cu, "cuCtxGetCurrent")
        self.releases.append(("the caller's context", lambda: self._restore(callers)))
        handle = driver.create_context(cu, self._gpu)
        self.releases.append(("the context", lambda: self._release("cuCtxDestroy", handle)))
        # It stays current until it is destroyed, which pops it.
        self._context = context = driver.Context(cu, self._gpu, handle)
        free, total = context.call("cuMemGetInfo")
        return {"name": context.name, "arch": f"sm_{context.capability}", "free_bytes": free, "memory_bytes": total}

    def compile(self, image: tuple[str, bytes] | None) -> Facts:
        format, code = image or ("ptx", PTX)
        self.files[f"vector_add.{format}"] = code
        if format == "ptx":
            code = self.files["vector_add.cubin"] = self._link(images.checked(format, code))
        images.check_cubin(code)
        self._cubin = code
        return {"input": format, "cubin_bytes": len(code), "sha256": hashlib.sha256(code).hexdigest()}

    def load(self) -> Facts:
        context = self._context
        module = load_image(context, self._cubin)
        self.releases.append(("the module", lambda: self._release("cuModuleUnload", module)))
        found = find_function(context, module, self._cubin, INFO.entry)
        function = found.function
        built_for = function_attribute(context, function, "BINARY_VERSION")
        if built_for // 10 != context.capability // 10 or built_for > context.capability:
            raise CompileError(f"the kernel is for sm_{built_for}: build it for sm_{context.capability}.")
        self._launch = Kernel(context, None, found, INFO).launcher()
        return {"binary_version": built_for, "registers": function_attribute(context, function, "NUM_REGS")}

    def allocate(self, arrays: Sequence[np.ndarray]) -> Facts:
        for name, array in zip(("a", "b", "out"), arrays, strict=True):
            address = int(self._context.call("cuMemAlloc", array.nbytes))
            self.releases.append((f"the array {name}", lambda address=address: self._release("cuMemFree", address)))
            self._context.call("cuMemcpyHtoD", address, array.ctypes.data, array.nbytes)
            self._arrays.append((address, array.size))

    def launch(self, start: int, count: int, block: int) -> Facts:
        context = self._context
        buffers = [(address, 4 * start, 4 * count) for address, _ in self._arrays]
        self._launch((*buffers, count), (-(-count // block), 1, 1), (block, 1, 1), 0, None)
        # A user's kernel may never end, and a sync could not be interrupted.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while context.attempt("cuStreamQuery", context.default_stream)[0].name == "CUDA_ERROR_NOT_READY":
            if time.monotonic() > deadline:
                self._running = True
                raise DeviceError(f"the kernel is still running after {PATIENCE_SECONDS:g} seconds.")
            time.sleep(0.001)
        context.call("cuCtxSynchronize")

    def read(self) -> Sequence[np.ndarray]:
        arrays = [np.empty(size, np.uint32) for _, size in self._arrays]
        for array, (address, _) in zip(arrays, self._arrays, strict=True):
            self._context.call("cuMemcpyDtoH", array.ctypes.data, address, array.nbytes)
        return arrays

    def _link(self, ptx: bytes) -> bytes:
        context, logs = self._context, JitLogs(self._cu)
        state = context.call("cuLinkCreate", *logs.options)
        # The driver writes to the logs for as long as the linker lives.
        self.releases.append(("the linker", lambda _logs=logs: self._release("cuLinkDestroy", state)))
        kind = self._cu.CUjitInputType.CU_JIT_INPUT_PTX
        status, *cubin = context.attempt("cuLinkAddData", state, kind, ptx, len(ptx), b"vector_add.ptx", 0, [], [])
        if not status:
            status, *cubin = context.attempt("cuLinkComplete", state)
        self.files.update({"jit-info.log": logs.info.encode(), "jit-error.log": logs.error.encode()})
        if status:
            raise image_error(context, status, logs)
        return ctypes.string_at(*cubin)

    def _release(self, name: str, handle: object) -> None:
        if self._running:
            raise DeviceError("left until the process ends, since releasing it would wait for the kernel.")
        if status := getattr(self._cu, name)(handle)[0]:
            raise DeviceError(f"{name} failed: {driver.describe(self._cu, status)}.")

    def _restore(self, callers: object) -> None:
        if int(driver.call(self._cu, "cuCtxGetCurrent")) != int(callers):  # pyright: ignore[reportArgumentType]
            driver.call(self._cu, "cuCtxPopCurrent")  # Ours could not be destroyed.
