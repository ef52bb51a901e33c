"""Lowers the statements on tiles to those of single threads. The passes that follow need know nothing of tiles.

On a CPU and on debug, a tile is an array in `memory`. On a GPU it is dealt out to the threads' `registers`, and a
product is done by `multiply_adds`, or on `tensor_cores`.
"""

from ...devices import Target
from .. import ir
from . import simplify


def for_vectors(kernel: ir.Kernel, target: Target) -> ir.Kernel:
    from .memory import InMemory

    kernel = simplify.inlined(simplify.simplified(kernel))
    registers = 16 if target.features.isdisjoint(("avx512", "neon")) else 32
    return InMemory(kernel, max(target.vector_bits, 128) // 32, registers).lowered()


def for_debug(kernel: ir.Kernel) -> ir.Kernel:
    """Each tile is an array of its own name and shape, for a debugger to show."""
    from .memory import InMemory

    return InMemory(simplify.accumulating(kernel), lanes=1, registers=32).lowered()


def for_threads(kernel: ir.Kernel, target: Target, is_cuda: bool = False) -> ir.Kernel:
    from .multiply_adds import MultiplyAdds
    from .order import with_barriers

    kernel = with_barriers(simplify.simplified(kernel))
    if is_cuda:
        from .tensor_cores import TensorCores

        return TensorCores(kernel, target).lowered()
    return MultiplyAdds(kernel, target).lowered()
