"""A function with overrides: a kernel for each set of their values."""

import functools
import marshal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...registry import ArgumentError, CompileError, LimitError
from ..api import Launcher, Triple
from ..info import FunctionInfo
from .kernel import Kernel
from .layout import picker

if TYPE_CHECKING:
    from .wgsl_entry import Entry

MAX_KERNELS = 64  # Of one function. A graph or a batch keeps the pipelines that it needs.

KernelFor = Callable[[tuple[Any, ...], Triple], Kernel]  # Of a launch's arguments and block.


def launcher(
    entry: "Entry", info: FunctionInfo, build: Callable[[dict[str, float]], Kernel]
) -> tuple[Launcher, KernelFor]:
    indices = [i for i, param in enumerate(info.params) if param.override]
    values_of = picker(indices)

    @functools.lru_cache(MAX_KERNELS)
    def compiled(key: bytes, block: Triple) -> tuple[Kernel, Launcher]:
        kernel = build(entry.constants(marshal.loads(key), block))
        return kernel, kernel.launcher()

    def find(args: tuple[Any, ...], block: Triple) -> tuple[Kernel, Launcher]:
        return compiled(marshal.dumps(values_of(args), 2), block)  # Unlike a tuple, this tells 0.0 from -0.0.

    def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> None:
        find(args, block)[1](args, grid, block, shared_bytes, stream)

    if entry.sizes_block:
        vars(launch)["block_for"] = functools.lru_cache(MAX_KERNELS)(entry.block)
    if info.block and all(info.params[i].optional for i in indices):
        with suppress(ArgumentError, CompileError, LimitError):  # Other values may do where the defaults do not.
            find((None,) * len(info.params), info.block)
    return launch, lambda args, block: find(args, block)[0]
