"""The eight kernels of kernels.py in the kernel language. `al.kernel` is applied there, so that it can be timed."""

import math

from anydevice import lang as al

CHUNK = 16384  # The items that one block of a reduction or histogram takes.
TILE = 16
TURNS = 256
SOFTENING = 0.01

Vector, Matrix = al.Array[al.f32], al.Array2D[al.f32]


def saxpy(a: al.f32, x: Vector, y: Vector) -> None:
    i = al.global_id(0)
    y[i] = a * x[i] + y[i]


def reduction(x: Vector, out: Vector) -> None:
    start = al.block_id(0) * CHUNK
    total = 0.0
    for i in range(start + al.local_id(0), min(start + CHUNK, x.shape[0]), 256):
        total += x[i]
    total = al.block_sum(total)
    if al.local_id(0) == 0:
        al.atomic_add(out, 0, total)


def stencil(x: Matrix, out: Matrix) -> None:
    j, i = al.global_id(0), al.global_id(1)
    if 0 < i < x.shape[0] - 1 and 0 < j < x.shape[1] - 1:
        out[i, j] = 0.2 * (x[i, j] + x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])


def mandelbrot(step: al.f32, out: al.Array2D[al.i32]) -> None:
    j, i = al.global_id(0), al.global_id(1)
    cx, cy = j * step - 2.0, i * step - 1.5
    x, y, turn = 0.0, 0.0, 0
    while turn < TURNS and x * x + y * y <= 4.0:
        x, y = x * x - y * y + cx, 2.0 * x * y + cy
        turn += 1
    out[i, j] = turn


def nbody(bodies: Matrix, out: Matrix) -> None:
    i = al.global_id(0)
    x, y, z, _ = al.load4(bodies, (i, 0))
    ax, ay, az = 0.0, 0.0, 0.0
    for j in range(bodies.shape[0]):
        ox, oy, oz, mass = al.load4(bodies, (j, 0))
        dx, dy, dz = ox - x, oy - y, oz - z
        inverse = al.rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING)
        pull = mass * inverse * inverse * inverse
        ax += dx * pull
        ay += dy * pull
        az += dz * pull
    al.store4(out, (i, 0), (ax, ay, az, 0.0))


def histogram(x: al.Array[al.i32], out: al.Array[al.i32]) -> None:
    counts = al.shared(256, al.i32)
    t, start = al.local_id(0), al.block_id(0) * CHUNK
    for i in range(start + t, min(start + CHUNK, x.shape[0]), 256):
        al.atomic_add(counts, x[i], 1)
    al.barrier()
    al.atomic_add(out, t, counts[t])


def softmax(x: Matrix, out: Matrix) -> None:
    row, t = al.block_id(0), al.local_id(0)
    top = -math.inf
    for j in range(t, x.shape[1], 256):
        top = max(top, x[row, j])
    top = al.block_max(top)
    total = 0.0
    for j in range(t, x.shape[1], 256):
        e = math.exp(x[row, j] - top)
        out[row, j] = e
        total += e
    scale = 1.0 / al.block_sum(total)
    for j in range(t, x.shape[1], 256):
        out[row, j] *= scale


def matmul(a: Matrix, b: Matrix, out: Matrix) -> None:
    tile_a, tile_b = al.shared((TILE, TILE), al.f32), al.shared((TILE, TILE), al.f32)
    tx, ty, j, i = al.local_id(0), al.local_id(1), al.global_id(0), al.global_id(1)
    total = 0.0
    for start in range(0, a.shape[1], TILE):
        tile_a[ty, tx] = a[i, start + tx]
        tile_b[ty, tx] = b[start + ty, j]
        al.barrier()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        al.barrier()
    out[i, j] = total
