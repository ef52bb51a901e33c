"""Lowers the statements on tiles to those of single threads. The passes that follow need know nothing of tiles.

On a CPU and on debug, a tile is an array in `memory`. On a GPU it is dealt out to the threads' `registers`, and a
product is done by `multiply_adds`, or on `tensor_cores`.
"""

from ...devices import Target
from .. import ir
from . import simplify
from .memory import InMemory, Processor
from .multiply_adds import MultiplyAdds
from .order import with_barriers
from .tensor_cores import TensorCores


def for_cpu(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    has_32_registers = not target.features.isdisjoint(("avx512", "neon"))
    processor = Processor(max(target.vector_bits, 128) // 32, vectors=4 if has_32_registers else 2)
    return InMemory(simplify.inlined(simplify.simplified(kernel)), processor).lowered()


def for_wasm(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    """Cranelift makes all of a turn's loads first, so they need registers too."""
    return InMemory(simplify.inlined(simplify.simplified(kernel)), Processor(4, rows=4, is_wasm=True)).lowered()


def for_debug(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    """Each tile is an array of its own name and shape, for a debugger to show."""
    return InMemory(simplify.accumulating(kernel), Processor(1, vectors=4)).lowered()


def for_cuda(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    return TensorCores(with_barriers(simplify.simplified(kernel)), target).lowered()


def for_any(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    """In version 1's nodes."""
    return MultiplyAdds(with_barriers(simplify.simplified(kernel)), target).lowered()
