"""The eight kernels of kernels.py as loops for Numba, all in float32. `njit(parallel=True)` is applied there."""

import math

import numpy as np
from kernels_ours import CHUNK, SOFTENING, TILE, TURNS
from numba import prange
from numpy import float32 as f32
from numpy import ndarray


def saxpy(a: f32, x: ndarray, y: ndarray) -> None:
    for i in prange(x.size):
        y[i] = a * x[i] + y[i]


def reduction(x: ndarray, out: ndarray) -> None:
    total = f32(0)
    for i in prange(x.size):
        total += x[i]
    out[0] += total


def stencil(x: ndarray, out: ndarray) -> None:
    for i in prange(1, x.shape[0] - 1):
        for j in range(1, x.shape[1] - 1):
            out[i, j] = f32(0.2) * (x[i, j] + x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])


def mandelbrot(step: f32, out: ndarray) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            cx, cy = f32(j) * step - f32(2), f32(i) * step - f32(1.5)
            x, y, turn = f32(0), f32(0), 0
            while turn < TURNS and x * x + y * y <= f32(4):
                x, y = x * x - y * y + cx, f32(2) * x * y + cy
                turn += 1
            out[i, j] = turn


def nbody(bodies: ndarray, out: ndarray) -> None:
    for i in prange(bodies.shape[0]):
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(bodies.shape[0]):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            inverse = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(SOFTENING))
            pull = bodies[j, 3] * inverse * inverse * inverse
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = ax, ay, az, f32(0)


def histogram(x: ndarray, out: ndarray) -> None:
    counts = np.empty((x.size // CHUNK, 256), np.int32)
    for chunk in prange(counts.shape[0]):
        for value in range(256):
            counts[chunk, value] = 0
        for i in range(chunk * CHUNK, (chunk + 1) * CHUNK):
            counts[chunk, x[i]] += 1
    for chunk in range(counts.shape[0]):
        for value in range(256):
            out[value] += counts[chunk, value]


def softmax(x: ndarray, out: ndarray) -> None:
    for row in prange(x.shape[0]):
        top, total = f32(-math.inf), f32(0)
        for j in range(x.shape[1]):
            top = max(top, x[row, j])
        for j in range(x.shape[1]):
            e = math.exp(x[row, j] - top)
            out[row, j] = e
            total += e
        scale = f32(1) / total
        for j in range(x.shape[1]):
            out[row, j] *= scale


def matmul(a: ndarray, b: ndarray, out: ndarray) -> None:
    # A tile of `b` spans whole rows, which LLVM vectorises. With square tiles, as ours has, Numba is far slower.
    n = a.shape[0]
    for band in prange(n // TILE):
        for i in range(band * TILE, (band + 1) * TILE):
            for j in range(n):
                out[i, j] = 0
        for start in range(0, n, TILE):
            for i in range(band * TILE, (band + 1) * TILE):
                for k in range(start, start + TILE):
                    factor = a[i, k]
                    for j in range(n):
                        out[i, j] += factor * b[k, j]
