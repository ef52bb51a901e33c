"""The functions of TVM's runtime that its code for `llvm` calls to sort. Equal items keep their order."""

from typing import Any

import numpy as np


def _order(data: np.ndarray, axis: int, ascends: int) -> np.ndarray:
    if ascends:
        return np.argsort(data, axis, kind="stable")
    return data.shape[axis] - 1 - np.flip(np.argsort(np.flip(data, axis), axis, kind="stable"), axis)


def _sort(data: np.ndarray, out: np.ndarray, axis: int, ascends: int) -> None:
    out[...] = np.take_along_axis(data, _order(data, axis, ascends), axis)


def _argsort(data: np.ndarray, out: np.ndarray, axis: int, ascends: int) -> None:
    out[...] = _order(data, axis, ascends)


def _topk(data: np.ndarray, *rest: Any) -> None:
    *outs, _, axis, wanted, ascends = rest
    indices = np.take(_order(data, axis, ascends), np.arange(outs[0].shape[axis]), axis)
    if wanted != "indices":
        outs[0][...] = np.take_along_axis(data, indices, axis)
    if wanted != "values":
        outs[-1][...] = indices


def _argsort_nms(data: np.ndarray, counts: np.ndarray, out: np.ndarray, axis: int, ascends: int) -> None:
    """Only the first of each row's items are sorted, as many as its count."""
    rows, orders = np.moveaxis(data, axis, -1), np.moveaxis(out, axis, -1)
    orders[...] = np.arange(rows.shape[-1])
    for at, count in zip(np.ndindex(rows.shape[:-1]), counts.flat, strict=True):
        orders[at][:count] = _order(rows[at][:count], 0, ascends)


SORTS = {f"tvm.contrib.sort.{each.__name__[1:]}": each for each in (_sort, _argsort, _topk, _argsort_nms)}
