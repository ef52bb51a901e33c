"""What checks cost kernels that pass them, and what `print` costs: python benchmarks/checks.py [DEVICE ...]"""

import contextlib
import io
import sys
from functools import partial
from typing import Any

import harness
import numpy as np

from anydevice import devices
from anydevice import lang as al

KERNELS = """
@al.kernel(checked=CHECKED)
def saxpy(x: Array[f32], y: Array[f32]):
    y[al.global_id()] += 2 * x[al.global_id()]

@al.kernel(checked=CHECKED)
def asserted(x: Array[f32], y: Array[f32]):
    i = al.global_id()
    assert x[i] >= 0, f"x[{i}] is {x[i]}"
    y[i] += 2 * x[i]

@al.kernel(checked=CHECKED)
def sparse_product(starts: Array[i32], columns: Array[i32], x: Array[f32], y: Array[f32]):
    i, total = al.global_id(), 0.0
    for k in range(starts[i], starts[i + 1]):
        total += x[columns[k]]
    y[i] = total

@al.kernel(checked=CHECKED, block=(16, 16))
def tiled_matmul(a: Array2D[f32], b: Array2D[f32], out: Array2D[f32]):
    tile_a, tile_b = al.shared((16, 16), f32), al.shared((16, 16), f32)
    x, y, j, i, total = al.local_id(0), al.local_id(1), al.global_id(0), al.global_id(1), 0.0
    for start in range(0, a.shape[1], 16):
        tile_a[y, x], tile_b[y, x] = a[i, start + x], b[start + y, j]
        al.barrier()
        for k in range(16):
            total += tile_a[y, k] * tile_b[k, x]
        al.barrier()
    out[i, j] = total
"""
ROW = 16


def finished(dev: devices.Device, kernel: Any, arguments: tuple[Any, ...], threads: Any) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        kernel(*arguments, threads=threads, device=dev)
        dev.sync()


def main() -> None:
    checked, unchecked = (al.compile(KERNELS.replace("CHECKED", str(flag))) for flag in (True, False))
    lines = al.compile("def lines(): print('thread', al.global_id())")["lines"]
    for dev in harness.opened(sys.argv[1:]):
        n, side = (2**26, 2048) if harness.is_gpu(dev) else (2**22, 256)
        x, y, square = dev.alloc(n), dev.alloc(n), (side, side)
        starts = dev.upload(np.arange(0, n + 1, ROW, dtype="int32"))
        columns = dev.upload(np.random.default_rng(0).integers(0, 2**16, n, dtype="int32"))
        cases = {
            "saxpy": ((x, y), n),
            "asserted": ((x, y), n),
            "sparse_product": ((starts, columns, x, y), n // ROW),
            "tiled_matmul": (tuple(dev.alloc(square) for _ in range(3)), square),
        }
        harness.heading(f"Checks and print on {dev.attrs.name}")
        for name, case in cases.items():
            ours, theirs = harness.best_of(*(partial(finished, dev, m[name], *case) for m in (checked, unchecked)))
            harness.report(name, ours, "unchecked", theirs)
        for count in 1, 10_000, 10_000_000:
            (seconds,) = harness.best_of(partial(finished, dev, lines, (), count), rounds=3)
            harness.row(f"print from {count:,} threads", harness.duration(seconds), "", "", "", "")


if __name__ == "__main__":
    main()
