"""The host's arrays on a device that cannot use them where they are: copied in, and those that are written back."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack

import numpy as np

from ..devices import Buffer, Device
from ..devices.convert import as_dtype
from ..devices.dlpack import Foreign, of_array
from ..devices.layout import extent_of
from ..devices.overlap import shares_memory
from ..registry import ArgumentError

_WIDEST = 16  # Bytes in an item.


def groups(arrays: Mapping[int, np.ndarray], written: Collection[int]) -> list[list[int]]:
    """Arrays are together if a write to one may be seen in another."""
    found: list[list[int]] = []
    for k, array in arrays.items():
        near = [g for g in found if any((k in written or j in written) and shares_memory(array, arrays[j]) for j in g)]
        found = [group for group in found if group not in near] + [[*(j for group in near for j in group), k]]
    return found


def copied(device: Device, arrays: list[np.ndarray], stack: ExitStack) -> list[Buffer]:
    """Buffers with the values of one group, which overlap just as its arrays do."""
    described = list(map(of_array, arrays))
    if len({each[:4] for each in described}) == 1 and not (_repeats(described[0]) and arrays[0].dtype.isnative):
        buffer = stack.enter_context(device.workspace(arrays[0].shape, arrays[0].dtype))
        buffer.write(arrays[0])
        return [buffer] * len(arrays)
    if not all(array.dtype.isnative for array in arrays):
        raise ArgumentError("this array is big-endian and overlaps another argument: convert it, with .astype().")
    extents = [(each.address, *extent_of(each.shape, each.strides, each.dtype.itemsize)) for each in described]
    low = min(address - first for address, first, _ in extents)
    nbytes, lead = max(address - first + span for address, first, span in extents) - low, low % _WIDEST
    whole = stack.enter_context(device.workspace(lead + nbytes, "uint8"))
    whole[lead:].write(described[0]._replace(address=low, shape=(nbytes,), strides=(1,), dtype=np.dtype("u1")).array())
    start = whole._first + lead - low
    return [whole._at(start + each.address, each.shape, as_dtype(each.dtype), each.strides) for each in described]


def _repeats(array: Foreign) -> bool:
    """Whether several of its items are one in memory, as in a broadcast or a sliding window."""
    if 0 in array.shape:
        return False
    steps = sorted((abs(step), count) for count, step in zip(array.shape, array.strides, strict=True) if count > 1)
    reach = array.dtype.itemsize
    for step, count in steps:
        if step < reach:
            return True
        reach += step * (count - 1)
    return False
