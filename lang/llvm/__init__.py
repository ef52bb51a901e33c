"""The generator of LLVM's IR, for the device cpu. Threads are the lanes of explicit vectors: see `lang.simd`.

docs/cpu.md has the calling convention.
"""

from .module import generate

__all__ = ["generate"]
