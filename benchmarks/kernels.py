"""Eight kernels in the kernel language, checked and unchecked, beside their peers.

    python benchmarks/kernels.py [DEVICE ...] [KERNEL ...] [--without numba,warp]

On wasm the peers are Numba with `parallel=True` and NVIDIA Warp on the CPU, each with its default floating-point
rules. On cuda and webgpu the peer is the same algorithm written by hand, launched through `modules.from_source` so
that only the code differs. A GPU gets larger inputs than a CPU, or a software adapter.

Every side's first result is compared with NumPy's. A time is the best of several batches of launches, with a wait at
the end of each, divided by the launches. "First call" runs from applying the decorator to having the result, with no
cache on disk; the first kernel also bears the start of each side's compiler.
"""

import argparse
import gc
import importlib
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import harness
import kernels_by_hand
import kernels_ours
import numpy as np
from kernels_problems import PROBLEMS, Problem

from anydevice import devices, modules, registry
from anydevice import lang as al

# By peer: how many times faster we mean to be, unchecked and checked, in the geometric mean.
TARGETS = {"Numba": (1.5, 1.5), "Warp": (4, 4), "by hand": (0.95, 0.85)}
NUMBA_FLOOR, FIRST_CALL_TARGET = 0.5, 20


class WrongResult(Exception):
    pass


@dataclass
class Side:
    """One way to run a problem. `build` compiles, or prepares to, and returns the launch."""

    build: Callable[[], Callable[[], object]]
    sync: Callable[[], object]
    read: Callable[[], np.ndarray]
    first_call: float = 0

    def start(self, what: str, problem: Problem) -> None:
        self.sync()
        gc.collect()  # A full collection takes 0.1 s once Numba is loaded, and would fall on either side by chance.
        began = time.perf_counter()
        self.launch = self.build()
        self.launch()
        self.sync()
        self.first_call = time.perf_counter() - began
        if not problem.is_right(self.read()):
            raise WrongResult(f"{what} gave a wrong result")

    def batch(self, launches: int) -> Callable[[], None]:
        def run() -> None:
            for _ in range(launches):
                self.launch()
            self.sync()

        return run


def ours(dev: devices.Device, name: str, problem: Problem, args: list[Any], checked: bool) -> Side:
    def build() -> Callable[[], object]:
        kernel = al.kernel(block=problem.block, checked=checked)(getattr(kernels_ours, name))
        return lambda: kernel(*args, threads=problem.threads)

    return Side(build, dev.sync, args[-1].read)


def by_hand(dev: devices.Device, name: str, problem: Problem, args: list[Any]) -> Side:
    grid = tuple(threads // block for threads, block in zip(problem.threads, problem.block, strict=True))
    if "cuda" in dev.attrs.formats:
        function, ordered = modules.from_source(kernels_by_hand.CUDA)[name], args
    else:
        adds_floats = name == "reduction" and "atomic_f32" in dev.attrs.features  # As our kernel then does.
        function = modules.from_source(kernels_by_hand.WGSL[f"{name} with atomic_f32" if adds_floats else name])[name]
        ordered = sorted(args, key=lambda arg: not isinstance(arg, devices.Buffer))
        if name == "reduction" and not adds_floats:
            ordered[-1] = ordered[-1].view("uint32")
        grid = grid if grid[0] < 2**16 else (2**15, grid[0] // 2**15)
    return Side(lambda: lambda: function(*ordered, problem.n, grid=grid, block=problem.block), dev.sync, args[-1].read)


def numba(name: str, problem: Problem) -> Side:
    njit, loops = importlib.import_module("numba").njit, importlib.import_module("kernels_numba")
    args = [arg.copy() if isinstance(arg, np.ndarray) else np.float32(arg) for arg in problem.args]

    def build() -> Callable[[], object]:
        compiled = njit(parallel=True)(getattr(loops, name))
        return lambda: compiled(*args)

    return Side(build, lambda: None, lambda: args[-1])


def warp(name: str, problem: Problem) -> Side:
    wp = importlib.import_module("warp")
    wp.config.log_level = wp.LOG_WARNING
    kernels = importlib.import_module("kernels_warp")
    args = [wp.array(arg, device="cpu") if isinstance(arg, np.ndarray) else arg for arg in problem.args]
    kernel, dim = getattr(kernels, name), kernels.dimensions(name, problem.args)
    launch, options = (wp.launch_tiled, {"block_dim": 1}) if name == "matmul" else (wp.launch, {})
    options |= {"device": "cpu"}
    return Side(lambda: lambda: launch(kernel, dim=dim, inputs=args, **options), lambda: None, args[-1].numpy)


def sides_of(dev: devices.Device, name: str, problem: Problem, without: set[str]) -> dict[str, Side]:
    """Ours and its peers, each run once and checked."""
    args = [dev.upload(arg) if isinstance(arg, np.ndarray) else arg for arg in problem.args]
    sides = {mode: ours(dev, name, problem, args, mode == "checked") for mode in ("checked", "unchecked")}
    if "wat" not in dev.attrs.formats:
        sides["by hand"] = by_hand(dev, name, problem, args)
    for peer, make in (("Numba", numba), ("Warp", warp)) if "wat" in dev.attrs.formats else ():
        try:
            sides |= {} if peer.lower() in without else {peer: make(name, problem)}
        except ImportError as error:
            print(f"| {peer} is passed over: {error} | | | | | |")
            without.add(peer.lower())
    for label, side in sides.items():
        args[-1].write(problem.args[-1])
        side.start(f"{name} ({label}) on {dev.name}", problem)
    return sides


def measure(sides: dict[str, Side], gpu: bool) -> dict[str, float]:
    if gpu:
        times = harness.best_of(*(side.batch(10) for side in sides.values()), rounds=5)
        return {label: taken / 10 for label, taken in zip(sides, times, strict=True)}
    best = dict.fromkeys(sides, float("inf"))
    for label, side in [*sides.items()] * 2:
        time.sleep(0.03)  # Idle threads of the side before spin for a while, and would slow this one.
        best[label] = min(best[label], *harness.best_of(side.batch(1), rounds=3 if label == "Warp" else 10))
    return best


def run(dev: devices.Device, names: list[str], without: set[str]) -> bool:
    gpu = harness.is_gpu(dev)
    harness.heading(f"Kernels on {dev.name} ({dev.attrs.name})")
    ratios: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    passed = True
    for name in names:
        try:
            sides = sides_of(dev, name, PROBLEMS[name](gpu), without)
        except (WrongResult, registry.Error) as error:
            print(f"| {name} **failed**: {error} | | | | | |", flush=True)
            passed = False
            continue
        times = measure(sides, gpu)
        for mode in ("unchecked", "checked"):
            for peer in filter(sides.__contains__, TARGETS):
                floor = NUMBA_FLOOR if peer == "Numba" else None
                ratios[mode, peer].append(harness.report(f"{name}, {mode}", times[mode], peer, times[peer], floor))
            if sides.keys().isdisjoint(TARGETS):
                print(f"| {name}, {mode} | {harness.duration(times[mode])} | | | | |", flush=True)
        if "Numba" in sides:
            first, theirs = sides["checked"].first_call, sides["Numba"].first_call
            ratios["first call", "Numba"].append(harness.report(f"{name}, first call", first, "Numba", theirs))
    for (mode, peer), values in ratios.items():
        target = FIRST_CALL_TARGET if mode == "first call" else TARGETS[peer][mode == "checked"]
        harness.report_mean(f"geometric mean, {mode}", peer, values, target)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"devices, and any of: {', '.join(PROBLEMS)}")
    parser.add_argument("--without", default="", help="peers to leave out: numba, warp")
    options = parser.parse_args()
    kernels = [name for name in options.names if name in PROBLEMS] or list(PROBLEMS)
    passed = True
    for dev in harness.opened([name for name in options.names if name not in PROBLEMS]):
        passed &= run(dev, kernels, set(options.without.split(",")))
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
