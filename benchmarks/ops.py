"""`ops` beside PyTorch, CuPy and NumPy: python benchmarks/ops.py [DEVICE ...]

Each side makes its own result, and ours is checked. On a GPU a time is that of one call among several in a row.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from harness import best_of, opened, report
from tiles import DTYPES, ON_CPUS, ON_GPUS, beside, check, normal, on_each_device, repeated, to_torch

from anydevice import devices, ops

CALLS = 50  # In a row. WebGPU submits nothing until it has a batch.
ONE_ROW = 1, 8192, 8192
STACKS = 256, 192  # Matrices, and the side of each.
# The operation, the shape of its input, and the axis.
OTHERS = [("sum", (4096, 4096), 0), ("sum", (4096, 4096), 1), ("argmax", (2**24,), 0), ("cumsum", (4096, 4096), 0)]


def checked(dev: devices.Device, name: str, x: np.ndarray, axis: int = 0) -> Callable[[], Any]:
    """Our call."""
    call = partial(getattr(ops, name), dev.upload(x), axis)
    got = call().read()
    if name in ("sum", "cumsum"):
        is_right = np.allclose(got, getattr(np, name)(x, axis, "float64"), rtol=1e-5, atol=0)
    elif name == "argsort":
        steps, ordered = np.diff(got), x[got]
        is_right = np.array_equal(ordered, np.sort(x)) and (steps[np.diff(ordered) == 0] > 0).all()
    else:
        is_right = np.array_equal(got, getattr(np, name)(x, axis))
    if not is_right:
        raise SystemExit(f"wrong result of {name}")
    return call


def product(dev: devices.Device, a: np.ndarray, b: np.ndarray, turned: bool = False) -> Callable[[], Any]:
    """Our call. Some rows of its result have been checked."""
    call = partial(ops.matmul, dev.upload(a), dev.upload(b.T).T if turned else dev.upload(b))
    rows = [*range(0, a.shape[-2], 251), -1]
    check(call().read()[..., rows, :], np.einsum("...ik,...kj->...ij", np.float64(a[..., rows, :]), np.float64(b)))
    return call


@cache
def uniform(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).random(shape, "float32")


def on_a_cpu(dev: devices.Device) -> None:
    is_native = "llvm-cpu" in dev.attrs.formats

    def beside_numpy(what: str, call: Any, theirs: Any, target: float | None, count: int = 1) -> None:
        times = []
        for side in [repeated(call, dev.sync, count), repeated(theirs, object, count)] * 2:
            time.sleep(0.2)  # The other side's threads spin for a while.
            times.append(best_of(side, rounds=4)[0] / count)
        report(what, min(times[::2]), "NumPy", min(times[1::2]), target)

    for name, power in [("sum", 26), ("cumsum", 26), ("argsort", 22), ("sort", 22)]:
        x = uniform(2**power)
        theirs = partial(getattr(np, name), x, **({"stable": True} if "sort" in name else {}))
        target = 1.5 if is_native and name != "sort" else None
        beside_numpy(f"{name} of 2^{power}", checked(dev, name, x), theirs, target)
    for name, shape, axis in OTHERS:
        theirs = partial(getattr(x := uniform(*shape), name), axis)
        beside_numpy(f"{name} of {shape}, axis {axis}", checked(dev, name, x, axis), theirs, None)
    for kind, (m, n, k) in [("large", (512,) * 3), ("large", (1024,) * 3), *ON_CPUS.items(), ("one row", ONE_ROW)]:
        a, b, target = normal(m, k), normal(k, n), None if m <= 16 else 0.7 if is_native else 0.25
        for turned in (False, True)[: 1 + (kind == "one row")]:
            theirs, count = partial(np.matmul, a, np.asfortranarray(b) if turned else b), max(1, 2**21 // (m * n))
            what = f"matmul, {m} x {n} x {k}{', b.T' * turned}"
            beside_numpy(what, product(dev, a, b, turned), theirs, target, min(count, 8))


def on_cuda(dev: devices.Device) -> None:
    import cupy
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    tensor = to_torch(x := uniform(2**26))
    beside("sum of 2^26", checked(dev, "sum", x), dev, "torch.sum", [tensor.sum], 0.95)
    beside("cumsum of 2^26", checked(dev, "cumsum", x), dev, "torch.cumsum", [partial(tensor.cumsum, 0)], 1)
    for name, target in (("sort", 0.7), ("argsort", None)):
        theirs = partial(getattr(cupy, name), cupy.asarray(x))
        beside(f"{name} of 2^26", checked(dev, name, x), dev, f"cupy.{name}", [theirs], target)
    for name, shape, axis in OTHERS:
        theirs = partial(getattr(to_torch(x := uniform(*shape)), name), axis)
        beside(f"{name} of {shape}, axis {axis}", checked(dev, name, x, axis), dev, "PyTorch", [theirs], None)

    def beside_cublas(what: str, a: np.ndarray, b: np.ndarray, target: float | None, turned: bool = False) -> None:
        theirs = partial(torch.matmul, to_torch(a), to_torch(b.T.copy()).T if turned else to_torch(b))
        beside(f"matmul, {what}{', b.T' * turned}", product(dev, a, b, turned), dev, "cuBLAS", [theirs], target)

    for name, dtype in DTYPES.items():
        for kind, (m, n, k) in [*ON_GPUS.items(), ("one row", ONE_ROW)][: 1 if name == "bf16" else None]:
            a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype)
            target = None if m <= 16 else 0.85 if (name, kind) == ("f32", "large") else 0.7
            for turned in (False, True)[: 1 + (kind == "one row")]:
                beside_cublas(f"{name}, {m} x {n} x {k}", a, b, target, turned)
    count, side = STACKS
    beside_cublas(f"f16, {count} of {side} cubed", *normal(2, count, side, side, dtype="float16"), None)


def beside_cuda(dev: devices.Device) -> None:
    def compare(what: str, calls: dict[devices.Device, Any], target: float | None) -> None:
        mine, theirs = best_of(*(repeated(call, each.sync, CALLS) for each, call in calls.items()), rounds=3)
        report(what, mine / CALLS, "our cuda", theirs / CALLS, target)

    for cuda in opened(["cuda"]):
        for name in ("sum", "cumsum", "sort"):
            compare(f"{name} of 2^26", {each: checked(each, name, uniform(2**26)) for each in (dev, cuda)}, 0.6)
        for m, n, k in [*ON_GPUS.values(), ONE_ROW]:
            calls = {each: product(each, normal(m, k), normal(k, n)) for each in (dev, cuda)}
            compare(f"matmul, f32, {m} x {n} x {k}", calls, 0.7 if m > 16 else None)


if __name__ == "__main__":
    on_each_device("ops", on_a_cpu, on_cuda, beside_cuda, ["torch", "cupy"])
