"""From code to the driver's modules, and the functions and variables in them."""

import threading
import weakref
from typing import Any, NamedTuple

from ...registry import CompileError, Error, NotFound
from . import images, nvrtc, symbols
from .driver import Context, Owned, describe, error_for

REFLECTS_FROM = 12040  # The first driver that lists a module's kernels and their parameters.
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


class Found(NamedTuple):
    function: Any
    sizes: list[int] | None  # Of its parameters. None: an old driver cannot tell, and the fatbin is compressed.


def find_function(context: Context, module: Any, image: bytes, entry: str) -> Found:
    """A module's kernel, by its symbol or by the name that it has in C++."""
    status, function = context.attempt("cuModuleGetFunction", module, entry.encode(errors="replace"))
    reflects = context.version >= REFLECTS_FROM
    kernels = {} if reflects else symbols.read(image).kernels
    if status or "\0" in entry:
        count = context.call("cuModuleGetFunctionCount", module) if reflects else 0
        functions = context.call("cuModuleEnumerateFunctions", count, module) if count else []
        entry = images.pick_symbol([*kernels, *(context.call("cuFuncGetName", f).decode() for f in functions)], entry)
        function = context.call("cuModuleGetFunction", module, entry.encode())
    if not reflects:
        return Found(function, kernels.get(entry))
    sizes: list[int] = []
    while not (answer := context.attempt("cuFuncGetParamInfo", function, len(sizes)))[0]:
        sizes.append(answer[2])
    if answer[0].name != "CUDA_ERROR_INVALID_VALUE":
        raise error_for(context.cu, answer[0], f"loading {entry!r}")
    return Found(function, sizes)


class Mirror(NamedTuple):
    """A variable of which a module has a second copy."""

    original: int
    copy: int
    nbytes: int
    writable: bool


class Module(Owned):
    """Loaded code. One that was compiled for a template's instance mirrors the variables of its `base`."""

    __slots__ = ("base", "image", "mirrors")

    def __init__(self, context: Context, image: bytes) -> None:
        super().__init__(context, load_image(context, image), "cuModuleUnload", when_idle=True)
        self.image = image
        self.base: Module | None = None
        self.mirrors: list[Mirror] = []

    def variable(self, name: str) -> tuple[int, int]:
        """The address and size of a variable, by its symbol or by the name that it has in C++."""
        known = symbols.read(self.image).variables
        found = images.named(known, name) or [name]  # A compressed fatbin lists none.
        symbol = found[0].encode(errors="replace")
        status, address, nbytes = self._context.attempt("cuModuleGetGlobal", self.handle, symbol)
        if len(found) > 1 or status.name in ("CUDA_ERROR_NOT_FOUND", "CUDA_ERROR_INVALID_VALUE") or "\0" in name:
            names = ", ".join(map(images.source_name, known[:20])) or "none"
            raise NotFound(f"{name!r} does not name one __device__ or __constant__ variable; the code has {names}.")
        if status:
            raise error_for(self._context.cu, status, f"finding {name!r}")
        return int(address), nbytes


class Loader:
    """Loads each piece of code once, so that its kernels share its variables."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._modules: weakref.WeakValueDictionary[Any, Module] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def module(self, format: str, code: str | bytes) -> Module:
        module = self._modules.get((format, code))
        if module is None:
            # Outside the lock, so that threads compile side by side.
            loaded = Module(self._context, self._build(code)[0] if format == "cuda" else images.checked(format, code))
            with self._lock:
                module = self._modules.setdefault((format, code), loaded)
        return module

    def find(self, format: str, code: str | bytes, entry: str) -> tuple[Module, Found]:
        """The function `entry` of `code`, and the module that it is in."""
        is_instance = format == "cuda" and "<" in entry
        module, symbol = self._instance(code, entry) if is_instance else (self.module(format, code), entry)
        return module, find_function(self._context, module.handle, module.image, symbol)

    def _instance(self, code: str | bytes, instance: str) -> tuple[Module, str]:
        """Only naming an instance makes NVRTC compile it, so it gets a module of its own unless the source has it."""
        image, symbol = self._build(code, instance)
        if not symbols.read(image).variables:
            return Module(self._context, image), symbol
        base = self.module("cuda", code)
        held = symbols.read(base.image)
        if symbol in held.kernels:
            return base, symbol
        module = Module(self._context, image)
        module.base = base
        for name, writable in symbols.used_by(self._build(code, instance, ptx=True)[0], symbol).items():
            if name in held.variables:
                module.mirrors.append(Mirror(base.variable(name)[0], *module.variable(name), writable))
        return module, symbol

    def _build(self, code: str | bytes, instance: str | None = None, ptx: bool = False) -> tuple[bytes, str]:
        source, toolkit = code if isinstance(code, str) else code.decode(errors="replace"), self._context.toolkit
        arch = nvrtc.best_arch(self._context.capability, toolkit)
        return nvrtc.build(source, arch.replace("sm_", "compute_") if ptx else arch, instance, toolkit)
