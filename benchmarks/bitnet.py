"""BitNet layers beside the dense products that they replace.

    python benchmarks/bitnet.py [DEVICE ...] [--shapes 2560x2560,...] [--rows 1,8,128] [--activations int8,float]

Shapes are outputs x inputs. The weights are random, and every result is checked against NumPy first. The time of
"int8" includes quantising the input.

GPU times are device times: a graph of calls, each on its own copy of the weights, is replayed between two events. On
both sides the copies add up to three times the H100's L2 cache, so every call reads its weights from memory. cuda is
beside cuBLAS in bfloat16, through PyTorch's `linear`, and webgpu is beside our own cuda kernel. CPU times are wall
times of one call on one set of weights, beside NumPy's float32 product, both on all cores.
"""

import argparse
import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import best_of, duration, heading, report

from anydevice import bitnet, devices, registry

LARGEST = (28672, 8192)
SHAPES = [(2560, 2560), (13824, 2560), (2560, 6912), LARGEST]
COLD_BYTES = 150 * 2**20
ROUNDS = 5


class Case:
    """One shape's weights, and inputs for any count of rows."""

    def __init__(self, shape: tuple[int, int], most_rows: int) -> None:
        rng = np.random.default_rng(0)
        self.shape = shape
        # Fresh random numbers for every row would take longer than all the timing. An odd period is as good.
        self.weight = np.resize(rng.integers(-1, 2, (251, shape[1]), dtype=np.int8), shape)
        self.x = rng.standard_normal((most_rows, shape[1]), dtype=np.float32)

    def check(self, y: np.ndarray, activations: str, tolerance: float = 1e-5) -> None:
        x = self.x[: len(y)]
        if activations == "int8":
            multiplier = np.float32(127) / np.abs(x).max(1, keepdims=True)
            x = np.rint(x * multiplier) / np.float64(multiplier)
        # Not by BLAS, whose threads would go on spinning while ours are timed.
        expected = np.einsum("rk,ok->ro", np.float64(x), np.float64(self.weight[:251]))[:, np.arange(y.shape[1]) % 251]
        if not np.abs(y - expected).max() <= tolerance * np.abs(expected).max():
            raise SystemExit(f"wrong result at {self.shape}, {len(y)} rows, {activations}")


def copies(nbytes: int) -> int:
    return max(2, -(-COLD_BYTES // nbytes))


def ours_on_gpu(case: Case, layers: list[bitnet.Linear], rows: int) -> float:
    device = layers[0].device
    x, y = device.upload(case.x[:rows]), device.empty((rows, case.shape[0]))
    calls = layers * -(-(24 if rows <= 8 else 1) // len(layers))
    with device.capture() as graph:
        for layer in calls:
            layer(x, out=y)
    graph.replay()
    case.check(y.read(), layers[0].activations)
    times = []
    for _ in range(ROUNDS):
        graph.replay()  # The device is then busy while the timed replay is queued.
        start = device.event()
        graph.replay()
        times.append(start.elapsed(device.event()))
    return min(times) / len(calls)


def cublas(case: Case) -> Callable[[int], float] | None:
    """Seconds by count of rows, or None without PyTorch for CUDA."""
    try:
        import torch
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    first = torch.from_numpy(case.weight).cuda().bfloat16()
    weights = [first.clone() for _ in range(copies(first.nbytes))]
    weights *= -(-24 // len(weights))

    @functools.cache
    def seconds(rows: int) -> float:
        x = torch.from_numpy(case.x[:rows]).cuda().bfloat16()
        case.check(torch.nn.functional.linear(x, first).float().cpu().numpy(), "float", 2e-2)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for weight in weights:
                torch.nn.functional.linear(x, weight)
        times = []
        for _ in range(ROUNDS):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end) / 1e3)
        return min(times) / len(weights)

    return seconds


def steady(call: Callable[[], object]) -> float:
    """The best time of a long turn. In short turns, the other side's idle threads would still be spinning."""
    start, calls = time.perf_counter(), 0
    while time.perf_counter() < start + 0.2:
        call()
        calls += 1
    return best_of(call, rounds=min(calls + 1, 100))[0]


def beside_numpy(case: Case, layer: bitnet.Linear, dense: np.ndarray, rows: int) -> tuple[float, float]:
    device = layer.device
    x, y = device.upload(case.x[:rows]), device.empty((rows, case.shape[0]))
    theirs = np.empty(y.shape, np.float32)
    sides = (lambda: (layer(x, out=y), device.sync()), lambda: np.matmul(case.x[:rows], dense.T, out=theirs))
    our_time, their_time = np.min([[steady(side) for side in sides] for _ in range(3 if rows == 1 else 1)], axis=0)
    case.check(y.read(), layer.activations)
    case.check(theirs, "float", 1e-4)
    return our_time, their_time


def target(device: str, activations: str, shape: tuple[int, int], rows: int) -> float | None:
    if device == "cpu":
        return 3 if (activations, rows) == ("int8", 128) else None
    if rows > 1 or shape not in SHAPES:
        return None
    if device == "cuda":
        return {"int8": (2, 5), "float": (1.3, 3.5)}[activations][shape == LARGEST]
    if device == "webgpu":
        return 0.5 if shape == LARGEST else None
    return 4 if (activations, shape) == ("int8", (13824, 2560)) else None


def run(case: Case, opened: list[devices.Device], modes: list[str], row_counts: list[int]) -> None:
    on_cuda: dict[tuple[str, int], float] = {}
    peer = cublas(case) if any(device.name == "cuda" for device in opened) else None
    dense = case.weight.astype(np.float32) if any(map(is_cpu, opened)) else np.empty(0)
    for mode in modes:
        first = bitnet.Linear(case.weight, device=opened[0], activations=mode)
        for device in opened:
            layers = [first.to(device)]
            if not is_cpu(device):
                layers += [layers[0].to(device) for _ in range(copies(case.weight.size // 4) - 1)]
            for rows in row_counts:
                what = f"{device.name}, {mode}, {case.shape[0]}x{case.shape[1]}, {rows} row{'s' * (rows > 1)}"
                goal = target(device.name, mode, case.shape, rows)
                if is_cpu(device):
                    ours, theirs = beside_numpy(case, layers[0], dense, rows)
                    report(what, ours, "NumPy f32", theirs, None if device.attrs.software else goal)
                    continue
                ours = ours_on_gpu(case, layers, rows)
                if device.name == "cuda":
                    on_cuda[mode, rows] = ours
                if device.name == "cuda" and peer:
                    report(what, ours, "cuBLAS bf16", peer(rows), goal)
                elif device.name != "cuda" and (mode, rows) in on_cuda:
                    report(what, ours, "our cuda", on_cuda[mode, rows], goal)
                else:
                    print(f"| {what} | {duration(ours)} | not available | | | |", flush=True)


def is_cpu(device: devices.Device) -> bool:
    return device.name in ("wasm", "cpu") or device.attrs.software


def listed(convert: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    return lambda text: [convert(item) for item in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="*", help="by default all, but for a software GPU")
    parser.add_argument("--shapes", type=listed(lambda text: tuple(map(int, text.split("x")))), default=SHAPES)
    parser.add_argument("--rows", type=listed(int), default=[1, 8, 128])
    parser.add_argument("--activations", type=listed(str), default=["int8", "float"])
    options = parser.parse_args()
    opened = []
    for name in sorted(options.devices or ["cuda", "webgpu", "cpu", "wasm"], key=lambda name: name != "cuda"):
        try:
            device = devices.get(name)
        except registry.DeviceUnavailable as absent:
            print(f"{name} is passed over: {absent}")
            continue
        if options.devices or not device.attrs.software:
            opened.append(device)
    if opened:
        heading("BitNet on " + "; ".join(device.attrs.name for device in opened))
        for shape in options.shapes:
            run(Case(shape, max(options.rows)), opened, options.activations, options.rows)


if __name__ == "__main__":
    main()
