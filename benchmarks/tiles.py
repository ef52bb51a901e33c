"""Kernels of tiles beside cuBLAS, Triton and NumPy: python benchmarks/tiles.py [DEVICE ...]

Our kernels are checked ones, and so are all results. Each device has one tiling for all the large shapes. On a GPU a
time is that of one launch among several in a row, and the peers need PyTorch and Triton.
"""

import importlib.util
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import ml_dtypes
import numpy as np
import tiles_kernels as ours
from harness import best_of, heading, is_cpu, is_gpu, opened, report

from anydevice import devices

Shape = tuple[int, int, int]  # Rows, columns, and the inner size.

DTYPES = {"f32": "float32", "f16": "float16", "bf16": ml_dtypes.bfloat16}
# Rows, columns, inner size and threads.
TILINGS = {
    "f32": (128, 256, 16, 256),
    "f16": (128, 256, 64, 256),
    "bf16": (128, 256, 64, 256),
    "webgpu": (128, 128, 32, 128),
    "cpu": (128, 128, 64, 128),
}
SKINNY = 16, 64, 128, 128
ON_GPUS = {
    "large": (4096, 4096, 4096),
    "ragged": (4000, 4104, 4040),
    "odd": (4095, 4097, 4099),
    "skinny": (16, 8192, 8192),
}
ON_CPUS = {
    "large": (2048, 2048, 2048),
    "ragged": (1000, 1100, 900),
    "odd": (1023, 1025, 1027),
    "skinny": (16, 2048, 2048),
}
HEADS, TOKENS, LAUNCHES = 32, 4096, 10


@cache
def normal(*shape: int, dtype: Any = "float32") -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape, "float32").astype(dtype)


def check(got: np.ndarray, expected: np.ndarray) -> None:
    tolerance = 1e-5 if got.dtype == "float32" else 2**-7
    if not np.abs(got.astype("float32") - expected).max() <= tolerance * np.abs(expected).max():
        raise SystemExit("wrong result")


def repeated(launch: Callable[[], object], wait: Callable[[], object], count: int = LAUNCHES) -> Callable[[], None]:
    def run() -> None:
        for _ in range(count):
            launch()
        wait()

    return run


def product(dev: devices.Device, a: np.ndarray, b: np.ndarray, tiling: tuple[int, ...]) -> Callable[[], None]:
    """Our launch. Some rows of its result have been checked."""
    c, grid = dev.empty((len(a), b.shape[1]), a.dtype), (-(-b.shape[1] // tiling[1]), -(-len(a) // tiling[0]))
    launch = partial(ours.matmul(*tiling), dev.upload(a), dev.upload(b), c, grid=grid)
    launch()
    rows = [*range(0, len(a), 251), -1]
    check(c.read()[rows], np.einsum("ik,kj->ij", np.float64(a[rows]), np.float64(b)))
    return launch


def on_a_cpu(dev: devices.Device) -> None:
    target = 0.7 if "llvm-cpu" in dev.attrs.formats else 0.25
    for kind, (m, n, k) in [("large", (512,) * 3), ("large", (1024,) * 3), *ON_CPUS.items()]:
        a, b, c, count = normal(m, k), normal(k, n), np.empty((m, n), "float32"), max(1, 2**31 // (m * n * k))
        launch = product(dev, a, b, SKINNY if kind == "skinny" else TILINGS["cpu"])
        times = []
        for side in [repeated(launch, dev.sync, count), repeated(partial(np.matmul, a, b, c), object, count)] * 3:
            time.sleep(0.2)  # The other side's threads spin for a while.
            times.append(best_of(side, rounds=5)[0] / count)
        what = f"f32, {m} x {n} x {k}"
        report(what, min(times[::2]), "NumPy", min(times[1::2]), target if kind == "large" else None)


def to_torch(array: np.ndarray) -> Any:
    import torch

    return torch.from_numpy(array.astype("float32")).cuda().to(getattr(torch, array.dtype.name))


def beside(what: str, launch: Any, dev: devices.Device, peer: str, theirs: list[Any], target: float | None) -> None:
    """The best of the peer's ways."""
    import torch

    sides = [repeated(launch, dev.sync), *(repeated(each, torch.cuda.synchronize) for each in theirs)]
    mine, *others = (each / LAUNCHES for each in best_of(*sides))
    report(what, mine, peer, min(others), target)


def on_cuda(dev: devices.Device) -> None:
    import tiles_triton
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    for name, dtype in DTYPES.items():
        for kind, (m, n, k) in list(ON_GPUS.items())[: 1 if name == "bf16" else None]:
            a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype)
            launch, tensors = (
                product(dev, a, b, SKINNY if kind == "skinny" else TILINGS[name]),
                (to_torch(a), to_torch(b)),
            )
            theirs = partial(torch.matmul, *tensors, out=torch.matmul(*tensors))
            target = None if kind != "large" else 0.85 if name == "f32" else 0.7
            beside(f"{name}, {m} x {n} x {k}", launch, dev, "cuBLAS", [theirs], target)

    arrays = (
        normal(4096, 4096, dtype=DTYPES["bf16"]),
        normal(4096, 4096, dtype=DTYPES["bf16"])[::-1].copy(),
        normal(4096),
    )
    x, w, bias = map(to_torch, arrays)
    y, result = torch.empty_like(x), dev.empty(x.shape, DTYPES["bf16"])
    launch = partial(ours.linear, *map(dev.upload, arrays), result, grid=(32, 32))
    kernel = partial(tiles_triton.linear[32, 32], x, w, bias, y, 4096, 4096, 4096)
    ways = [partial(kernel, num_warps=warps, num_stages=stages) for warps in (4, 8) for stages in (3, 4)]
    beside("linear, bf16, 4096 cubed", launch, dev, "Triton", ways, 0.8)
    for each in (result.read(), y.float().cpu().numpy().astype(DTYPES["bf16"])):
        check(each, torch.relu(x.float() @ w.float().T + bias).cpu().numpy())

    arrays = list(normal(3, HEADS, TOKENS, 64, dtype="float16"))
    tensors, result = list(map(to_torch, arrays)), dev.empty(arrays[0].shape, "float16")
    launch = partial(ours.attention(128, 64, 256), *map(dev.upload, arrays), result, 1 / 8, grid=(TOKENS // 128, HEADS))
    kernel = partial(tiles_triton.attention[TOKENS // 128, HEADS], *tensors, y := torch.empty_like(tensors[0]), 1 / 8)
    ways = [
        partial(kernel, TOKENS, 128, 64, num_warps=warps, num_stages=stages) for warps in (4, 8) for stages in (3, 4)
    ]
    beside(f"causal attention, f16, {HEADS} heads of {TOKENS} x 64", launch, dev, "Triton", ways, 0.6)
    expected = torch.nn.functional.scaled_dot_product_attention(
        *(each[None].float() for each in tensors), is_causal=True
    )
    for each in (result.read(), y.cpu().numpy()):
        check(each, expected[0].cpu().numpy())


def beside_cuda(dev: devices.Device) -> None:
    for cuda in opened(["cuda"]):
        for kind, (m, n, k) in ON_GPUS.items():
            a, b, tilings = normal(m, k), normal(k, n), {dev: TILINGS["webgpu"], cuda: TILINGS["f32"]}
            launches = {each: product(each, a, b, SKINNY if kind == "skinny" else tilings[each]) for each in tilings}
            mine, theirs = best_of(*(repeated(launch, each.sync) for each, launch in launches.items()))
            report(
                f"f32, {m} x {n} x {k}",
                mine / LAUNCHES,
                "our cuda",
                theirs / LAUNCHES,
                0.7 if kind == "large" else None,
            )


def on_each_device(title: str, on_a_cpu: Any, on_cuda: Any, beside_cuda: Any, peers: list[str]) -> None:
    for dev in opened(sys.argv[1:]):
        heading(f"{title} on {dev.name}: {dev.attrs.name}")
        if is_cpu(dev):
            on_a_cpu(dev)
        elif not is_gpu(dev):
            print("It is passed over, as it is no GPU.")
        elif "cuda" not in dev.attrs.formats:
            beside_cuda(dev)
        elif all(map(importlib.util.find_spec, peers)):
            on_cuda(dev)
        else:
            print(f"It is passed over: install {' and '.join(peers)}.")


if __name__ == "__main__":
    on_each_device("Tiles", on_a_cpu, on_cuda, beside_cuda, ["torch", "triton"])
