"""Eight kernels in the kernel language, checked and unchecked, beside their peers.

    python benchmarks/kernels.py [DEVICE ...] [KERNEL ...] [--without numba,fastmath,warp]

On cpu and wasm the peers are Numba with `parallel=True`, the same with `fastmath=True`, and NVIDIA Warp on the CPU. On
cuda and webgpu the peer is the same algorithm written by hand, launched through `modules.from_source` so that only the
code differs. A GPU gets larger inputs than a CPU, or a software adapter.

Every side's first result is compared with NumPy's. A time is the best of several batches of launches, with a wait at
the end of each, divided by the launches. "First call" runs from applying the decorator to having the result, with an
empty cache on disk; the first kernel also bears the start of each side's compiler. Numba compiles once for all devices.
"""

import argparse
import importlib
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import harness
import kernels_by_hand
import kernels_ours
import numpy as np
from kernels_problems import PROBLEMS, Problem
from sides import NUMBA, Side, WrongResult, measure, numba, numba_peers, uploaded

from anydevice import devices, modules, registry
from anydevice import lang as al

# How many times faster we mean to be, in the geometric mean: by peer, then by device where they differ.
TARGETS = {("unchecked", "by hand"): 0.95, ("checked", "by hand"): 0.85}
DEVICE_TARGETS = {
    "cpu": {("unchecked", NUMBA): 3, ("checked", NUMBA): 3, ("first call", NUMBA): 5},
    "wasm": {("unchecked", NUMBA): 1.5, ("checked", NUMBA): 1.5, ("first call", NUMBA): 20}
    | {("unchecked", "Warp"): 4, ("checked", "Warp"): 4},
}
NUMBA_FLOORS = {"cpu": 0.9, "wasm": 0.5}  # For each kernel.
MODES = ("checked", "unchecked")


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


def warp(name: str, problem: Problem) -> Side:
    wp = importlib.import_module("warp")
    wp.config.log_level = wp.LOG_WARNING
    kernels = importlib.import_module("kernels_warp")
    args = [wp.array(arg, device="cpu") if isinstance(arg, np.ndarray) else arg for arg in problem.args]
    kernel, dim = getattr(kernels, name), kernels.dimensions(name, problem.args)
    launch, options = (wp.launch_tiled, {"block_dim": 1}) if name == "matmul" else (wp.launch, {})
    options |= {"device": "cpu"}
    return Side(lambda: lambda: launch(kernel, dim=dim, inputs=args, **options), lambda: None, args[-1].numpy)


def sides_of(dev: devices.Device, name: str, problem: Problem, peers: list[str], without: set[str]) -> dict[str, Side]:
    """Ours and its peers, each run once and checked."""
    args = uploaded(dev, problem.args)
    sides = {mode: ours(dev, name, problem, args, mode == "checked") for mode in MODES}
    if not harness.is_cpu(dev):
        sides["by hand"] = by_hand(dev, name, problem, args)
    elif "warp" not in without:
        try:
            sides["Warp"] = warp(name, problem)
        except ImportError as error:
            print(f"| Warp is passed over: {error} | | | | | |")
            without.add("warp")
    for label, side in sides.items():
        args[-1].write(problem.args[-1])
        side.start(f"{name} ({label}) on {dev.name}", problem.is_right)
    for peer in peers:
        loops = getattr(importlib.import_module("kernels_numba"), name)
        sides[peer] = numba(peer, loops, problem.args, problem.is_right)
    return sides


def run(dev: devices.Device, names: list[str], without: set[str]) -> bool:
    gpu, peers = harness.is_gpu(dev), numba_peers(without) if harness.is_cpu(dev) else []
    harness.heading(f"Kernels on {dev.name} ({dev.attrs.name})")
    ratios: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    passed = True
    for name in names:
        try:
            sides = sides_of(dev, name, PROBLEMS[name](gpu), peers, without)
        except (WrongResult, registry.Error) as error:
            print(f"| {name} **failed**: {error} | | | | | |", flush=True)
            passed = False
            continue
        times, others = measure(sides, gpu), [label for label in sides if label not in MODES]
        for mode in reversed(MODES):
            for peer in others:
                floor = NUMBA_FLOORS.get(dev.name) if peer == NUMBA else None
                ratios[mode, peer].append(harness.report(f"{name}, {mode}", times[mode], peer, times[peer], floor))
            if not others:
                print(f"| {name}, {mode} | {harness.duration(times[mode])} | | | | |", flush=True)
        if NUMBA in sides:
            first, theirs = sides["checked"].first_call, sides[NUMBA].first_call
            ratios["first call", NUMBA].append(harness.report(f"{name}, first call", first, NUMBA, theirs))
    targets = TARGETS | DEVICE_TARGETS.get(dev.name, {})
    for (mode, peer), values in ratios.items():
        harness.report_mean(f"geometric mean, {mode}", peer, values, targets.get((mode, peer)))
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"devices, and any of: {', '.join(PROBLEMS)}")
    parser.add_argument("--without", default="", help="peers to leave out: numba, fastmath, warp")
    options = parser.parse_args()
    kernels = [name for name in options.names if name in PROBLEMS] or list(PROBLEMS)
    passed = True
    with harness.cold_cache():
        for dev in harness.opened([name for name in options.names if name not in PROBLEMS]):
            passed &= run(dev, kernels, set(options.without.split(",")))
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
