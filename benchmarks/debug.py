"""The device `debug` beside Numba's CUDA simulator: python benchmarks/debug.py

Both run the tiled matrix product of kernels.py, with tiles of 16 x 16. Ours looks for races and checks its indices as
it goes. Each side's result is checked.
"""

import os

import numpy as np
from harness import best_of, heading, report
from kernels_ours import TILE, matmul

from anydevice import devices
from anydevice import lang as al

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"  # It is read as Numba is imported.
from numba import cuda, float32

SIZES = (32, 64)


@cuda.jit
def simulated(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    tile_a = cuda.shared.array((TILE, TILE), float32)  # The simulator tells shared arrays apart by their lines.
    tile_b = cuda.shared.array((TILE, TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    j, i = cuda.grid(2)
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[ty, tx] = a[i, start + tx]
        tile_b[ty, tx] = b[start + ty, j]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    out[i, j] = total


def compare(n: int) -> None:
    dev, kernel = devices.get("debug"), al.kernel(block=(TILE, TILE))(matmul)
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    ours, theirs = ([place(each) for each in (a, b, a * 0)] for place in (dev.upload, cuda.to_device))
    launch = simulated[(n // TILE, n // TILE), (TILE, TILE)]
    times = best_of(lambda: kernel(*ours, threads=(n, n)), lambda: launch(*theirs), rounds=3)
    for out in (ours[-1].read(), theirs[-1].copy_to_host()):
        np.testing.assert_allclose(out, a @ b, rtol=1e-5)
    report(f"tiled matmul, {n} x {n}", times[0], "Numba's CUDA simulator", times[1], target=5)


if __name__ == "__main__":
    heading("debug")
    for size in SIZES:
        compare(size)
