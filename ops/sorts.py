"""Stable `sort` and `argsort`: by counting the lesser items in a short row, and else by `radix`."""

# ruff: noqa: ANN001, ANN202

import functools
from typing import Any

import numpy as np

from .. import lang as al
from ..registry import ArgumentError
from . import radix, tuning
from .arguments import as_axis, axis_among
from .calls import call
from .plans import Operand, Plan, index_type
from .scans import along_axis

_KINDS = (None, "stable", "quicksort", "mergesort", "heapsort")  # NumPy's. A stable sort serves for each.
_SHORT = 256  # Items in a row.


@functools.cache
def _ranking(dtype: np.dtype, finds: bool, block: int, index: Any) -> al.Kernel:
    key_of = radix.key_for(dtype)

    @al.kernel(block=block, checked=False, index=index)
    def rank(x, out):
        at, row, outer = al.global_id(0), al.global_id(1), al.global_id(2)
        value, lesser = x[outer, row, at], 0
        own = key_of(value)
        for other in range(x.shape[2]):
            key = key_of(x[outer, row, other])
            lesser += key < own or (key == own and other < at)
        out[outer, row, lesser] = at if finds else value

    return rank


def _plan(plan: Plan, x: Operand, finds: bool, axis: int | None) -> None:
    count = x.size if axis is None else x.shape[axis_among(axis, x.ndim)]
    x, out = along_axis(plan, x, axis, plan.places_among(count) if finds else x.dtype)
    if count <= _SHORT or (plan.style is tuning.GPU and x.size * count <= 2**22):
        plan.launch(_ranking(x.dtype, finds, plan.block, index_type(x)), (x, out), threads=x.shape[::-1])
    elif x.size:
        radix.sort_rows(plan, x, out, finds)


def _sorted(finds: bool, a: Any, axis: int | None, kind: str | None, out: Any, device: Any) -> Any:
    if kind not in _KINDS:
        raise ArgumentError(f"kind is None or one of {_KINDS[1:]}, not {kind!r:.100}.")
    return call(_plan, (a,), (finds, as_axis(axis)), out, device)


def sort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = True, out: Any = None, device: Any = None
) -> Any:
    """A sorted copy, along an axis or flattened. NaN comes last, and equals such as -0.0 and 0.0 keep their order."""
    return _sorted(False, a, axis, kind, out, device)


def argsort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = True, out: Any = None, device: Any = None
) -> Any:
    """The indices that `sort` takes the items from."""
    return _sorted(True, a, axis, kind, out, device)
