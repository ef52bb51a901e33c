"""The eight kernels of kernels.py for NVIDIA Warp on the CPU.

Warp runs one thread at a time there and has no barriers, so each of its threads does the work of one of our blocks
where the block cooperates.
"""

import numpy as np
import warp as wp
from kernels_ours import CHUNK, SOFTENING, TILE, TURNS

wp.set_module_options({"enable_backward": False})
Vector, Matrix = wp.array(dtype=float), wp.array2d(dtype=float)
Integers, IntegerMatrix = wp.array(dtype=int), wp.array2d(dtype=int)


def dimensions(name: str, args: tuple[np.ndarray, ...]) -> tuple[int, ...]:
    if name in ("reduction", "histogram"):
        return (args[0].size // CHUNK,)
    if name == "matmul":
        return tuple(extent // TILE for extent in args[-1].shape)
    return args[-1].shape[: 1 if name in ("nbody", "softmax") else 2]


@wp.kernel
def saxpy(a: float, x: Vector, y: Vector) -> None:
    i = wp.tid()
    y[i] = a * x[i] + y[i]


@wp.kernel
def reduction(x: Vector, out: Vector) -> None:
    start = wp.tid() * CHUNK
    total = wp.float32(0.0)
    for i in range(start, start + CHUNK):
        total += x[i]
    wp.atomic_add(out, 0, total)


@wp.kernel
def stencil(x: Matrix, out: Matrix) -> None:
    i, j = wp.tid()
    if i > 0 and i < x.shape[0] - 1 and j > 0 and j < x.shape[1] - 1:
        out[i, j] = 0.2 * (x[i, j] + x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])


@wp.kernel
def mandelbrot(step: float, out: IntegerMatrix) -> None:
    i, j = wp.tid()
    cx, cy = float(j) * step - 2.0, float(i) * step - 1.5
    x, y, turn = wp.float32(0.0), wp.float32(0.0), wp.int32(0)
    while turn < TURNS and x * x + y * y <= 4.0:
        next_x = x * x - y * y + cx
        y = 2.0 * x * y + cy
        x = next_x
        turn += 1
    out[i, j] = turn


@wp.kernel
def nbody(bodies: Matrix, out: Matrix) -> None:
    i = wp.tid()
    here, total = wp.vec3(bodies[i, 0], bodies[i, 1], bodies[i, 2]), wp.vec3()
    for j in range(bodies.shape[0]):
        gap = wp.vec3(bodies[j, 0], bodies[j, 1], bodies[j, 2]) - here
        inverse = 1.0 / wp.sqrt(wp.dot(gap, gap) + SOFTENING)
        total += gap * (bodies[j, 3] * inverse * inverse * inverse)
    for axis in range(3):
        out[i, axis] = total[axis]


@wp.kernel
def histogram(x: Integers, out: Integers) -> None:
    start = wp.tid() * CHUNK
    for i in range(start, start + CHUNK):
        wp.atomic_add(out, x[i], 1)


@wp.kernel
def softmax(x: Matrix, out: Matrix) -> None:
    row = wp.tid()
    top, total = wp.float32(-wp.inf), wp.float32(0.0)
    for j in range(x.shape[1]):
        top = wp.max(top, x[row, j])
    for j in range(x.shape[1]):
        e = wp.exp(x[row, j] - top)
        out[row, j] = e
        total += e
    scale = 1.0 / total
    for j in range(x.shape[1]):
        out[row, j] = out[row, j] * scale


@wp.kernel
def matmul(a: Matrix, b: Matrix, out: Matrix) -> None:
    i, j = wp.tid()
    totals = wp.tile_zeros(shape=(TILE, TILE), dtype=float)
    for start in range(0, a.shape[1], TILE):
        tile_a = wp.tile_load(a, shape=(TILE, TILE), offset=(i * TILE, start))
        tile_b = wp.tile_load(b, shape=(TILE, TILE), offset=(start, j * TILE))
        wp.tile_matmul(tile_a, tile_b, totals)
    wp.tile_store(out, totals, offset=(i * TILE, j * TILE))
