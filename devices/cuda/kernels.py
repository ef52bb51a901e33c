"""From code to a launch: modules, the functions in them, and what a launch of one may ask."""

import math
import threading
import weakref
from typing import Any

import numpy as np

from ...registry import CompileError, Error, LimitError
from ..api import Launcher, Triple
from ..info import FunctionInfo
from . import images, nvrtc
from .driver import Context, Owned, describe, error_for
from .launch import Signature

_IMAGE_REMEDIES = {
    "CUDA_ERROR_NO_BINARY_FOR_GPU": "Build it for sm_{capability}, or ship PTX or source.",
    "CUDA_ERROR_UNSUPPORTED_PTX_VERSION": "The PTX is newer than the driver: update the driver, or load a cubin.",
    "CUDA_ERROR_INVALID_PTX": "Mend the PTX, whose .target may be at most sm_{capability}.",
    "CUDA_ERROR_INVALID_IMAGE": "Build it again, for sm_{capability}.",
    "CUDA_ERROR_INVALID_SOURCE": "Build it again, for sm_{capability}.",
    "CUDA_ERROR_JIT_COMPILER_NOT_FOUND": "Reinstall the driver with its libnvidia-ptxjitcompiler.",
    "CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND": "Link it with the code that it calls.",
}


class JitLogs:
    """The options that make the driver's compiler write its logs, and the logs."""

    def __init__(self, cu: Any) -> None:
        self._info, self._error = bytearray(2**14), bytearray(2**14)
        values = {
            "INFO_LOG_BUFFER": self._info,
            "INFO_LOG_BUFFER_SIZE_BYTES": len(self._info),
            "ERROR_LOG_BUFFER": self._error,
            "ERROR_LOG_BUFFER_SIZE_BYTES": len(self._error),
            "LOG_VERBOSE": 1,
        }
        self.options = len(values), [getattr(cu.CUjit_option, f"CU_JIT_{k}") for k in values], list(values.values())

    @property
    def info(self) -> str:
        return self._info.split(b"\0", 1)[0].decode(errors="replace")

    @property
    def error(self) -> str:
        return self._error.split(b"\0", 1)[0].decode(errors="replace")


def image_error(context: Context, status: Any, logs: JitLogs) -> Error:
    """The error for code that the driver did not take."""
    if status.name not in _IMAGE_REMEDIES:
        return error_for(context.cu, status, "loading code")
    remedy = _IMAGE_REMEDIES[status.name].format(capability=context.capability)
    return CompileError(
        f"{context.name} cannot load this code: {describe(context.cu, status)}. {remedy}\n{logs.error}".rstrip()
    )


def load_image(context: Context, image: bytes) -> Any:
    """The driver's module for a cubin, a fatbin or NUL-terminated PTX."""
    logs = JitLogs(context.cu)
    status, module = context.attempt("cuModuleLoadDataEx", image, *logs.options)
    if status:
        raise image_error(context, status, logs)
    return module


def find_function(context: Context, module: Any, entry: str) -> Any:
    """A module's kernel, by its symbol or by the name that it has in C++."""
    status, function = context.attempt("cuModuleGetFunction", module, entry.encode(errors="replace"))
    if not status and "\0" not in entry:
        return function
    count = context.call("cuModuleGetFunctionCount", module)
    functions = context.call("cuModuleEnumerateFunctions", count, module) if count else []
    symbols = [context.call("cuFuncGetName", function).decode() for function in functions]
    return context.call("cuModuleGetFunction", module, images.pick_symbol(symbols, entry).encode())


def function_attribute(context: Context, function: Any, name: str) -> int:
    attribute = getattr(context.cu.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name}")
    return context.call("cuFuncGetAttribute", attribute, function)


class _Module(Owned):
    __slots__ = ("symbol",)

    def __init__(self, context: Context, format: str, code: str | bytes, instance: str | None) -> None:
        if format == "cuda":
            source = code if isinstance(code, str) else code.decode(errors="replace")
            image, self.symbol = nvrtc.build(source, nvrtc.best_arch(context.capability), instance)
        else:
            image, self.symbol = images.checked(format, code), ""
        super().__init__(context, load_image(context, image), "cuModuleUnload", when_idle=True)


class Loader:
    """Loads each piece of code once, so that its kernels share its `__device__` variables."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._modules: weakref.WeakValueDictionary[Any, _Module] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def find(self, format: str, code: str | bytes, entry: str) -> tuple[Owned, Any]:
        """The module of `code`, and its function `entry`."""
        # Only naming an instance makes NVRTC compile a template.
        key = (format, code, entry if format == "cuda" and "<" in entry else None)
        module = self._modules.get(key)
        if module is None:
            loaded = _Module(self._context, *key)  # Outside the lock, so that threads compile side by side.
            with self._lock:
                module = self._modules.setdefault(key, loaded)
        return module, find_function(self._context, module.handle, module.symbol or entry)


class Kernel:
    """A loaded function whose parameters are known to match its `FunctionInfo`."""

    def __init__(self, context: Context, module: Owned | None, function: Any, info: FunctionInfo) -> None:
        self._context, self._module, self._function, self._name = context, module, function, info.name
        self._check_parameters(info)
        self._signature = Signature(info.params)
        # A kernel gets more than 48 KiB only by asking. Each launch still takes no more than it names.
        self._static_shared = function_attribute(context, function, "SHARED_SIZE_BYTES")
        self._most_shared = context.attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN") - self._static_shared
        most = context.cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        context.call("cuFuncSetAttribute", function, most, self._most_shared)

    def launcher(self) -> Launcher:
        """The function that launches this kernel. Its attribute `kernel` leads back here, for graphs."""
        launch = self._signature.launcher(self._context, self._function, self._refusal)
        vars(launch)["kernel"] = self
        return launch

    def add_node(self, place: tuple[Any, ...], args: tuple[Any, ...], grid: Triple, block: Triple, shared: int) -> Any:
        """Add a launch to a graph. `place` is the graph, the nodes to follow, and their count."""
        node = self._context.cu.CUDA_KERNEL_NODE_PARAMS()
        node.func, node.sharedMemBytes, node.kernelParams = self._function, shared, self._signature.table(args)
        node.gridDimX, node.gridDimY, node.gridDimZ = grid
        node.blockDimX, node.blockDimY, node.blockDimZ = block
        status, added = self._context.attempt("cuGraphAddKernelNode", *place, node)
        if status:
            raise self._refusal(int(status), block, shared)
        return added

    def _check_parameters(self, info: FunctionInfo) -> None:
        """The driver reads as many arguments as the kernel has, at its widths, whatever we pass."""
        real: list[int] = []
        while not (answer := self._context.attempt("cuFuncGetParamInfo", self._function, len(real)))[0]:
            real.append(answer[2])
        if answer[0].name != "CUDA_ERROR_INVALID_VALUE":
            raise error_for(self._context.cu, answer[0], f"loading {info.name!r}")
        given = [8 if param.kind == "buffer" else np.dtype(param.dtype).itemsize for param in info.params]
        if given != real:
            raise CompileError(
                f"the kernel {info.entry!r} takes {len(real)} parameters, of {real} bytes, but its FunctionInfo "
                f"describes {len(given)}, of {given} bytes. Correct the function's entry in fmap."
            )
        for param in info.params:
            if param.kind == "either" and param.dtype not in ("int64", "uint64"):
                raise CompileError(
                    f"parameter {param.name!r} of {info.name!r} may be a buffer, but a CUDA address does not fit "
                    f"its {param.dtype}. Make its kind 'scalar'."
                )

    def _refusal(self, code: int, block: Triple, shared: int) -> Error:
        """Why the driver refused a launch. These limits are the kernel's own, so the core cannot know them."""
        context = self._context
        status = context.cu.CUresult(code)
        if status.name in ("CUDA_ERROR_INVALID_VALUE", "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"):
            most_threads = function_attribute(context, self._function, "MAX_THREADS_PER_BLOCK")
            if math.prod(block) > most_threads:
                return LimitError(
                    f"{self._name!r} cannot run with block={block}: its registers or __launch_bounds__ allow "
                    f"{most_threads} threads in a block. Use a smaller block."
                )
            if shared > self._most_shared:
                return LimitError(
                    f"{self._name!r} cannot run with shared_bytes={shared:,}: beside its {self._static_shared:,} "
                    f"static bytes, {context.name} has room for {self._most_shared:,}."
                )
        return error_for(context.cu, status, f"the launch of {self._name!r} with block={block}")
