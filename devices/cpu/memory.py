"""Host memory, of NumPy's or of someone else's. A handle is an address."""

import ctypes
import itertools
import operator
import os
import re
import sys
from typing import Any

import numpy as np

from ...registry import ArgumentError, ArgumentTypeError

LINE = 64  # Threads that write to neighbouring allocations do not slow one another.
_LARGE, _PAGE = 2**16, 4096
# Large arrays all start alike in their pages, and so would fall in the same sets of the cache.
_staggers = itertools.count(0, 17 * LINE)


def aligned(nbytes: int) -> np.ndarray:
    """NumPy asks for huge pages where they help."""
    grain, stagger = (_PAGE, next(_staggers)) if nbytes >= _LARGE else (LINE, 0)
    whole = np.empty(-(-nbytes // LINE) * LINE + grain, np.uint8)
    start = (stagger - whole.ctypes.data) % grain
    return whole[start : start + nbytes]


def physical_bytes() -> int | None:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else None


def at(address: int, nbytes: int) -> memoryview:
    return _EVERYTHING[address : address + nbytes]


_EVERYTHING = memoryview((ctypes.c_ubyte * sys.maxsize).from_address(0)).cast("B")


def borrow(native: Any, nbytes: int) -> tuple[int, memoryview | None]:
    """The address that `native` is or has, and a view, which keeps its owner from moving or closing the memory."""
    if isinstance(native, int | np.integer):
        address = operator.index(native)
        if not (0 < address < sys.maxsize - nbytes and _is_readable(address) and _is_readable(address + nbytes - 1)):
            raise ArgumentError(f"this process has no {nbytes:,} bytes of host memory at {address:#x}. Use upload().")
        return address, None
    try:
        view = memoryview(native)
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            f"wrap() takes an address, or an object with a buffer such as an array, not a {type(native).__name__}."
        ) from None
    if "O" in re.sub(":[^:]*:", "", view.format):  # Between colons are the names of fields.
        raise ArgumentTypeError("this array holds Python objects: convert it to numbers, as by astype('float32').")
    if not view.c_contiguous or view.readonly or view.nbytes < nbytes:
        raise ArgumentError(
            f"wrap() takes {nbytes:,} contiguous bytes that may be written, and these are not. Use upload(), or for a "
            "read-only array, from_dlpack()."
        )
    return ctypes.addressof(ctypes.c_char.from_buffer(view)), view


def _is_readable(address: int) -> bool:
    """Where this process would crash, the system only refuses to copy the byte."""
    ends = os.pipe()
    try:
        return os.write(ends[1], at(address, 1)) == 1
    except OSError:
        return False
    finally:
        for end in ends:
            os.close(end)
