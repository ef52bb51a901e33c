"""Kernels on other libraries' arrays, and on views: python benchmarks/arrays.py [DEVICE ...]

Launches: y += a * x on 32 items, checked, 2,000 times and then a wait; the best of 21 such runs, taken in turns. On
cuda the arrays are PyTorch's and CuPy's, and the peer is Triton on the same tensors. On cpu they are NumPy's and
PyTorch's, and the peer is the same kernel on wasm buffers.

Views: each kernel on arrays that have been cropped by 8 to 13 items on every side, beside the same on contiguous copies
of those crops. Both sides' results are compared.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import best_of, heading, is_gpu, opened, report, report_mean
from launch import ITEMS, LAUNCHES, ROUNDS, Side, X, generated, saxpy

from anydevice import devices
from anydevice import lang as al

CROP = np.s_[8:-11, 13:-9]


def on_arrays(make: Callable[[np.ndarray], Any], wait: Callable[[], object]) -> Side:
    x, y = make(X.copy()), make(X * 0)

    def run() -> None:
        for _ in range(LAUNCHES):
            saxpy(x, y, 2.0, ITEMS, threads=ITEMS)
        wait()

    return run, lambda: np.array(y.tolist())


def with_triton() -> Side:
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Where Triton looks for it.

    @triton.jit
    def kernel(x, y, a, n, size: tl.constexpr):  # noqa: ANN001, ANN202
        i = tl.program_id(0) * size + tl.arange(0, size)
        tl.store(y + i, tl.load(y + i, i < n) + a * tl.load(x + i, i < n), i < n)

    x, y = torch.tensor(X, device="cuda"), torch.zeros(ITEMS, device="cuda")

    def run() -> None:
        for _ in range(LAUNCHES):
            kernel[(1,)](x, y, 2.0, ITEMS, ITEMS)
        torch.cuda.synchronize()

    return run, lambda: y.cpu().numpy()


def launches(dev: devices.Device) -> None:
    import torch

    if dev.name == "cuda":
        import cupy

        peer, theirs, target = "Triton", with_triton(), 1.3
        sides = {"PyTorch": on_arrays(lambda a: torch.tensor(a, device="cuda"), torch.cuda.synchronize)}
        sides["CuPy"] = on_arrays(cupy.asarray, torch.cuda.synchronize)
    else:
        peer, theirs, target = "ours on wasm buffers", generated(devices.get("wasm")), 0.5
        sides = {"NumPy": on_arrays(np.asarray, object), "PyTorch": on_arrays(torch.from_numpy, object)}
    times = []
    for side in sides.values():
        times.append([time / LAUNCHES for time in best_of(side[0], theirs[0], rounds=ROUNDS)])
        np.testing.assert_array_equal(side[1](), X * 2 * LAUNCHES * (ROUNDS + 1))
    np.testing.assert_array_equal(theirs[1](), X * 2 * LAUNCHES * (ROUNDS + 1) * len(sides))
    for name, (ours, peers) in zip(sides, times, strict=True):
        report(f"launch on {name}'s arrays", ours, peer, peers, target)


@al.kernel
def scale(x: al.Array2D[al.f32], y: al.Array2D[al.f32]) -> None:
    i, j = al.global_id(0), al.global_id(1)
    y[i, j] = 2 * x[i, j] + 1


@al.kernel
def stencil(x: al.Array2D[al.f32], y: al.Array2D[al.f32]) -> None:
    i, j = al.global_id(0), al.global_id(1)
    if 0 < i < x.shape[0] - 1 and 0 < j < x.shape[1] - 1:
        y[i, j] = (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1]) / 4


@al.kernel
def blur(x: al.Array2D[al.u8], y: al.Array2D[al.u8]) -> None:
    i, j, total = al.global_id(0), al.global_id(1), 0
    for di in range(-1, 2):
        for dj in range(-1, 2):
            total += x[al.clamp(i + di, 0, x.shape[0] - 1), al.clamp(j + dj, 0, x.shape[1] - 1)]
    y[i, j] = total // 9


@al.kernel
def running_sum(x: al.Array2D[al.f32], y: al.Array2D[al.f32]) -> None:
    i, total = al.global_id(0), 0.0
    for j in range(x.shape[1]):
        total += x[i, j]
        y[i, j] = total


def views(dev: devices.Device) -> None:
    (size, count), ratios = (6000, 10) if is_gpu(dev) else (1500, 2), []
    for kernel, dtype, axes in ((scale, "f4", 2), (stencil, "f4", 2), (blur, "u1", 2), (running_sum, "f4", 1)):
        whole = np.random.default_rng(0).integers(0, 255, (size, size)).astype(dtype)
        cropped = dev.upload(whole)[CROP], dev.alloc(whole.shape, dtype)[CROP]
        copies = [each.copy() for each in cropped]

        def run(arrays: Any, kernel: al.Kernel = kernel, axes: int = axes) -> None:
            for _ in range(count):
                kernel(*arrays, threads=arrays[0].shape[:axes])
            dev.sync()

        ours, theirs = best_of(lambda: run(cropped), lambda: run(copies), rounds=ROUNDS)  # noqa: B023
        np.testing.assert_array_equal(cropped[1].read(), copies[1].read())
        ratios.append(report(f"{kernel.__name__}, cropped", ours / count, "contiguous", theirs / count, 0.85))
    report_mean("kernels on cropped views", "contiguous", ratios, 0.85)


def main() -> None:
    for dev in opened(sys.argv[1:]):
        heading(f"Arrays on {dev.name}: {dev.attrs.name}")
        if dev.name in ("cpu", "cuda"):
            try:
                launches(dev)
            except ImportError as missing:
                print(f"Launches are passed over: {missing}")
        views(dev)


if __name__ == "__main__":
    main()
