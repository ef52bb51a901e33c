"""A buffer's values as text, for a notebook. Of a large one, only what is shown is read."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .buffer import Buffer


def values_of(buffer: "Buffer") -> str:
    options = np.get_printoptions()
    edge = options["edgeitems"]
    if buffer.size <= options["threshold"] or not edge:
        return np.array2string(buffer.read())
    # Each long axis becomes two: which end, and the place there. A copy of an item stands for all that is left out.
    shape, strides, picks = list[int](), list[int](), list[list[int]]()
    for extent, stride in zip(buffer.shape, buffer.strides, strict=True):
        long = extent > 2 * edge
        shape += [2, edge] if long else [extent]
        strides += [(extent - edge) * stride, stride] if long else [stride]
        picks.append([*range(edge), 0, *range(edge, 2 * edge)] if long else list(range(extent)))
    ends = buffer._at(buffer._first, tuple(shape), buffer.dtype, tuple(strides)).read()
    return np.array2string(ends.reshape([max(each) + 1 for each in picks])[np.ix_(*picks)], threshold=0)
