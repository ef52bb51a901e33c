"""The WebAssembly generator: SIMD across the threads of a block, for a backend that shares blocks among host threads.

`lang.simd` plans the gangs. `lower` gives their arrays addresses, and `blocks`, `control`, `access` and `values` write
the code, whose convention docs/wasm.md describes.
"""

from .module import generate

__all__ = ["generate"]
