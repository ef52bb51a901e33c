"""The kernels of ordinary.py's `orders`. Each uses only global ids, and is compiled for both orders of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ordinary_cases.case import ROWS_FIRST, Case, Matrix, close_to, equal_to, pixels, uniform
from sides import Check

from anydevice import lang as al

Pair = dict[str, Case]


def _both(kernel_for: Callable[..., al.Kernel], args: tuple[Any, ...], shape: tuple[int, ...], check: Check) -> Pair:
    """`kernel_for` takes the launch's axis for each axis of `shape`."""
    axes = range(len(shape))
    return {
        "rows on axis 0": Case(ROWS_FIRST, kernel_for(*axes), None, args, shape, check),
        "columns on axis 0": Case("", kernel_for(*reversed(axes)), None, args, shape[::-1], check),
    }


def add(gpu: bool) -> Pair:
    def kernel_for(rows: int, columns: int) -> al.Kernel:
        @al.kernel
        def add(a: Matrix, b: Matrix, out: Matrix) -> None:
            i, j = al.global_id(rows), al.global_id(columns)
            out[i, j] = a[i, j] + b[i, j]

        return add

    shape = (5000, 6000) if gpu else (1500, 2000)
    a, b = uniform(*shape), uniform(*shape, seed=1)
    return _both(kernel_for, (a, b, np.zeros_like(a)), shape, equal_to(a + b))


def stencil(gpu: bool) -> Pair:
    def kernel_for(rows: int, columns: int) -> al.Kernel:
        @al.kernel
        def stencil(x: Matrix, out: Matrix) -> None:
            i, j = al.global_id(rows), al.global_id(columns)
            if 0 < i < x.shape[0] - 1 and 0 < j < x.shape[1] - 1:
                out[i, j] = 0.25 * (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])

        return stencil

    x = uniform(*((5000, 6000) if gpu else (1500, 2000)))
    expected = np.pad(0.25 * (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]), 1)
    return _both(kernel_for, (x, np.zeros_like(x)), x.shape, close_to(expected))


def grey(gpu: bool) -> Pair:
    def kernel_for(rows: int, columns: int) -> al.Kernel:
        @al.kernel
        def grey(image: al.Array3D[al.u8], out: Matrix) -> None:
            i, j = al.global_id(rows), al.global_id(columns)
            out[i, j] = 0.299 * image[i, j, 0] + 0.587 * image[i, j, 1] + 0.114 * image[i, j, 2]

        return grey

    shape = (4320, 7680) if gpu else (1080, 1920)
    image = pixels(*shape, 3)
    expected = image @ np.array([0.299, 0.587, 0.114], "f4")
    return _both(kernel_for, (image, np.zeros(shape, "f4")), shape, close_to(expected))


def matmul(gpu: bool) -> Pair:
    def kernel_for(rows: int, columns: int) -> al.Kernel:
        @al.kernel
        def matmul(a: Matrix, b: Matrix, out: Matrix) -> None:
            i, j = al.global_id(rows), al.global_id(columns)
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            out[i, j] = total

        return matmul

    m, k, n = (1500, 1000, 2000) if gpu else (300, 200, 400)
    a, b = uniform(m, k), uniform(k, n, seed=1)
    return _both(kernel_for, (a, b, np.zeros((m, n), "f4")), (m, n), close_to(a.astype("f8") @ b, rtol=1e-4))


def stencil3d(gpu: bool) -> Pair:
    def kernel_for(planes: int, rows: int, columns: int) -> al.Kernel:
        @al.kernel
        def stencil3d(x: al.Array3D[al.f32], out: al.Array3D[al.f32]) -> None:
            i, j, k = al.global_id(planes), al.global_id(rows), al.global_id(columns)
            out[i, j, k] = x[i, j, k] + x[i + 1, j, k] + x[i, j + 1, k] + x[i, j, k + 1]

        return stencil3d

    x = uniform(*((281, 301, 361) if gpu else (121, 141, 161)))
    expected = x[:-1, :-1, :-1] + x[1:, :-1, :-1] + x[:-1, 1:, :-1] + x[:-1, :-1, 1:]
    return _both(kernel_for, (x, np.zeros_like(expected)), expected.shape, close_to(expected))


PAIRS = {f.__name__: f for f in (add, stencil, grey, matmul, stencil3d)}
