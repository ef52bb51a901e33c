"""A loaded function, and what a launch of it may ask."""

import math
import threading
from typing import Any

import numpy as np

from ...registry import CompileError, Error, LimitError
from ..api import Copy, Launcher, Triple
from ..info import FunctionInfo
from .driver import Context, Lent, error_for
from .launch import Signature
from .loader import Found, Module

_mirroring = threading.Lock()


def function_attribute(context: Context, function: Any, name: str) -> int:
    attribute = getattr(context.cu.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name}")
    return context.call("cuFuncGetAttribute", attribute, function)


class Kernel:
    """A loaded function whose parameters are known to match its `FunctionInfo`."""

    def __init__(self, context: Context, module: Module | None, found: Found, info: FunctionInfo, own: int = 0) -> None:
        self._own_shared = own  # Dynamic shared bytes, which each launch has besides those that it asks for.
        function, mirrors = found.function, module.mirrors if module else []
        self._context, self._module, self._function, self._name = context, module, function, info.name
        # The copies that go round each launch.
        self.before = [Copy(each.original, 0, each.copy, 0, each.nbytes) for each in mirrors]
        self.after = [Copy(each.copy, 0, each.original, 0, each.nbytes) for each in mirrors if each.writable]
        self._check_parameters(info, found.sizes)
        self._signature = Signature(info.params)
        # A kernel gets more than 48 KiB only by asking. Each launch still takes no more than it names.
        self._static_shared = function_attribute(context, function, "SHARED_SIZE_BYTES")
        self._most_shared = context.most_shared - self._static_shared
        most = context.cu.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        context.call("cuFuncSetAttribute", function, most, self._most_shared)

    def launcher(self) -> Launcher:
        """The function that launches this kernel. Its attribute `kernel` leads back here, for graphs."""
        launch = self._signature.launcher(self._context, self._function, self._refusal, self._own_shared)
        launch = self._mirrored(launch) if self.before else launch
        vars(launch)["kernel"] = self
        return launch

    def add_node(self, place: tuple[Any, ...], args: tuple[Any, ...], grid: Triple, block: Triple, shared: int) -> Any:
        """Add a launch to a graph. `place` is the graph, the nodes to follow, and their count."""
        node = self._context.cu.CUDA_KERNEL_NODE_PARAMS()
        shared += self._own_shared
        node.func, node.sharedMemBytes, node.kernelParams = self._function, shared, self._signature.table(args)
        node.gridDimX, node.gridDimY, node.gridDimZ = grid
        node.blockDimX, node.blockDimY, node.blockDimZ = block
        status, added = self._context.attempt("cuGraphAddKernelNode", *place, node)
        if status:
            raise self._refusal(int(status), block, shared)
        return added

    def _mirrored(self, launch: Launcher) -> Launcher:
        def copy(copies: list[Copy], stream: Lent | None) -> None:
            for each in copies:
                self._context.call("cuMemcpyDtoDAsync", each.dst, each.src, each.nbytes, self._context.stream(stream))

        # The default stream is in order with all our others, so that no kernel changes the originals meanwhile.
        def mirrored(args: tuple[Any, ...], grid: Triple, block: Triple, shared: int, stream: Any) -> None:
            stream = stream if isinstance(stream, Lent) else None
            with _mirroring:
                copy(self.before, stream)
                launch(args, grid, block, shared, stream)
                copy(self.after, stream)

        return mirrored

    def _check_parameters(self, info: FunctionInfo, real: list[int] | None) -> None:
        """The driver reads as many arguments as the kernel has, at its widths, whatever we pass."""
        given = [
            8 if p.kind == "buffer" else p.min_bytes if p.fields else np.dtype(p.dtype).itemsize for p in info.params
        ]
        if real not in (None, given):
            raise CompileError(
                f"the kernel {info.entry!r} takes {len(real or ())} parameters, of {real} bytes, but its FunctionInfo "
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
