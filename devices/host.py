"""What the backends that run on the host's own cores and memory have in common."""

import contextlib
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..registry import ArgumentError
from .dtypes import DTYPES
from .info import Param

MAX_THREADS = 256
DLPACK_CPU = (1, 0)
_UNLOCKED_COPY_BYTES = 2**16  # From here on a copy is worth NumPy's overhead, for NumPy lets other threads run.


def thread_count(asked: int | None) -> int:
    """By default, one for each core that this process may use, within its container's quota."""
    if asked is not None:
        if type(asked) is not int or not 1 <= asked <= MAX_THREADS:
            raise ArgumentError(f"threads must be an integer from 1 to {MAX_THREADS}, not {asked!r}.")
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return min(cores, MAX_THREADS)


def copy(source: memoryview, target: memoryview) -> None:
    if source.nbytes < _UNLOCKED_COPY_BYTES:
        target[:] = source
    else:
        np.copyto(np.frombuffer(target, np.uint8), np.frombuffer(source, np.uint8))


def packed_arguments(params: Sequence[Param]) -> tuple[str, list[str], dict[str, Any]]:
    """How to give a launch's arguments, `a0` and so on, eight bytes each, where a handle is an address.

    These are the codes of `struct`, the Python text of each value, and the names that the text needs.
    """
    codes, values = "", []
    for k, param in enumerate(params):
        floating = param.kind != "buffer" and DTYPES[str(param.dtype)].is_float
        codes += "d" if floating else "Q" if param.kind != "buffer" and param.dtype == "uint64" else "q"
        address = f"a{k}[0] + a{k}[1]"
        scalar = f"half(a{k})" if param.dtype == "float16" else f"a{k}"
        either = f"{address} if type(a{k}) is tuple else {scalar}"
        values.append({"buffer": address, "scalar": scalar, "either": either}[param.kind])
    return codes, values, {"half": _half}


def _half(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float16(value))
