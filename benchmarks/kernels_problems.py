"""The inputs, launch sizes and right answers of the eight kernels of kernels.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from kernels_ours import CHUNK, SOFTENING, TILE, TURNS


@dataclass
class Problem:
    args: tuple[Any, ...]  # Scalars and host arrays. The last is the output, as it is before the first run.
    n: int  # The one size that a hand-written kernel is told.
    block: tuple[int, ...]
    threads: tuple[int, ...]
    is_right: Callable[[np.ndarray], Any]  # Of the output after one run.


def _uniform(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random(shape, np.float32)


def _sample(n: int) -> np.ndarray:
    """Rows to check, where NumPy would take long over all of them."""
    return np.linspace(0, n - 1, 48).astype(int)


def saxpy(gpu: bool) -> Problem:
    n = 2**25 if gpu else 2**22
    x, y = _uniform(n), _uniform(n, seed=1)
    expected = 2 * x + y
    return Problem((2.0, x, y), n, (256,), (n,), lambda out: np.array_equal(out, expected))


def reduction(gpu: bool) -> Problem:
    n = 2**26 if gpu else 2**23
    x = _uniform(n)
    total = x.sum(dtype="f8")
    args = (x, np.zeros(1, "f4"))
    return Problem(args, n, (256,), (n // CHUNK * 256,), lambda out: np.allclose(out, total, rtol=1e-3))


def stencil(gpu: bool) -> Problem:
    n = 6144 if gpu else 2048
    x, rows = _uniform(n, n), _sample(n - 2) + 1
    expected = 0.2 * (x[rows, 1:-1] + x[rows - 1, 1:-1] + x[rows + 1, 1:-1] + x[rows, :-2] + x[rows, 2:])
    return Problem((x, np.zeros_like(x)), n, (64, 4), (n, n), lambda out: np.allclose(out[rows, 1:-1], expected))


def mandelbrot(gpu: bool) -> Problem:
    n = 4096 if gpu else 1024
    rows, step = _sample(n), 3 / n
    c = ((np.arange(n) * step - 2) + 1j * (rows[:, None] * step - 1.5)).astype("c8")
    z, expected = np.zeros_like(c), np.zeros(c.shape, "i4")
    for _ in range(TURNS):
        inside = abs(z) <= 2
        z = np.where(inside, z * z + c, z)
        expected += inside
    # Near the set's edge, one rounding changes the count.
    args = (step, np.zeros((n, n), "i4"))
    return Problem(args, n, (16, 16), (n, n), lambda out: np.mean(out[rows] == expected) > 0.99)


def nbody(gpu: bool) -> Problem:
    n = 2**16 if gpu else 4096
    bodies, rows = _uniform(n, 4), _sample(n)
    gaps = bodies[None, :, :3].astype("f8") - bodies[rows, None, :3]
    expected = (gaps * (bodies[:, 3] * ((gaps**2).sum(-1) + SOFTENING) ** -1.5)[..., None]).sum(1)
    args = (bodies, np.zeros_like(bodies))
    return Problem(args, n, (256,), (n,), lambda out: np.allclose(out[rows, :3], expected, atol=n * 1e-4))


def histogram(gpu: bool) -> Problem:
    n = 2**26 if gpu else 2**23
    x = np.random.default_rng(0).integers(0, 256, n, np.int32)
    expected = np.bincount(x)
    args = (x, np.zeros(256, "i4"))
    return Problem(args, n, (256,), (n // CHUNK * 256,), lambda out: np.array_equal(out, expected))


def softmax(gpu: bool) -> Problem:
    n = 6144 if gpu else 2048
    x, rows = _uniform(n, n) * 8, _sample(n)
    expected = np.exp(x[rows]) / np.exp(x[rows]).sum(1, keepdims=True)
    args = (x, np.zeros_like(x))
    return Problem(args, n, (256,), (n * 256,), lambda out: np.allclose(out[rows], expected, rtol=1e-4))


def matmul(gpu: bool) -> Problem:
    n = 2048 if gpu else 512
    a, b, rows = _uniform(n, n), _uniform(n, n, seed=1), _sample(n)
    expected = a[rows].astype("f8") @ b
    args = (a, b, np.zeros_like(a))
    return Problem(args, n, (TILE, TILE), (n, n), lambda out: np.allclose(out[rows], expected, rtol=1e-4))


PROBLEMS = {f.__name__: f for f in (saxpy, reduction, stencil, mandelbrot, nbody, histogram, softmax, matmul)}
