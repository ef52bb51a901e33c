"""Which library an array is of. None is imported here: whoever has one of their arrays has done that."""

import sys
from typing import Any

STREAMED = ("torch", "cupy")  # These have a current stream.


def library_of(array: Any) -> str | None:
    """The name of NumPy, PyTorch or CuPy, whose arrays a launcher reads for itself."""
    for name, kind in (("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray")):
        if isinstance(array, getattr(sys.modules.get(name), kind, ())):
            return name
    return None
