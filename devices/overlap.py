"""Whether two buffers, or two arrays, may share a byte."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .buffer import Buffer


def overlap(a: "Buffer", b: "Buffer") -> bool:
    if (queue := a._live()) is not b._live() or not (a._arg[2] and b._arg[2]):
        return False
    api = queue.api
    if a._block is b._block:
        a_start, b_start = a._arg[1], b._arg[1]
    elif not (a._block.release or b._block.release):
        return False
    elif "dlpack" in api.attrs.features:  # Adopted memory can be a second name for any other.
        a_start, b_start = api.native(*a._arg[:2]), api.native(*b._arg[:2])
    else:
        return "wrap" in api.attrs.features and api.native(a._block.handle, 0) == api.native(b._block.handle, 0)
    if not (a_start < b_start + b._arg[2] and b_start < a_start + a._arg[2]):
        return False
    low = min(a_start, b_start)
    return (a._dense and b._dense) or shares_memory(a._outline(a_start - low), b._outline(b_start - low))


def shares_memory(a: np.ndarray, b: np.ndarray) -> bool:
    """Also where that would take long to decide."""
    try:
        return np.shares_memory(a, b, max_work=10_000)  # pyright: ignore[reportArgumentType]
    except np.exceptions.TooHardError:
        return True
