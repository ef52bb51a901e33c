"""Buffers on cpu that lie against memory which no one may touch. A program that touches it dies."""

import ctypes
import mmap

import numpy as np


def guarded(device, array, at_end):
    """A copy of `array` that ends at such a page, or else starts after one."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page or page
    whole = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for start in (0, page + room):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(whole.ctypes.data + start), ctypes.c_size_t(page), 0) == 0
    start = page + (room - array.nbytes) * at_end
    copy = whole[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return device.from_dlpack(copy) if array.size else device.upload(array)
