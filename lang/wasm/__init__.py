"""The WebAssembly generator: SIMD across the threads of a block, for a backend that shares blocks among host threads.

A block runs as gangs of up to 16 threads, one gang after another from barrier to barrier. `half` and `lower` reduce the
IR to a few statements, `analysis` finds the values that a gang's lanes share, and `control`, `access` and `values`
write the code, whose convention docs/wasm.md describes.
"""

from .module import generate

__all__ = ["generate"]
