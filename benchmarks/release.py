"""This checkout beside an earlier one: python benchmarks/release.py COMMIT_OR_FOLDER [DEVICE ...] [KERNEL ...]

Each round starts one process on each side, and has them take turns at every measurement. A ratio is the earlier side's
time over ours, and the median of the rounds'. None should be under 0.95.
- First call: from applying the decorator to the end of a launch of one block, for each of the eight checked kernels of
  kernels.py, with the drivers' caches off. The first also bears the import of the generator.
- Kernel: the best of several batches of each. Its result is compared with NumPy's.
- Launch: the best of several runs of 2,000 launches of a small checked kernel, as in launch.py.
"""

import argparse
import compileall
import gc
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import harness
import kernels_ours
import launch
from kernels_problems import PROBLEMS

import anydevice
from anydevice import devices
from anydevice import lang as al

ROOT = Path(__file__).resolve().parents[1]
TARGET = 0.95
TURNS = 5
_NO_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}

Times = defaultdict[str, list[float]]


def steps(dev: devices.Device, names: list[str]) -> Iterator[tuple[str, float]]:
    """One side's measurements. It stands still at each `yield` while the other side works."""
    gpu = harness.is_gpu(dev)
    for name in names:
        problem = PROBLEMS[name](gpu)
        args = [dev.upload(arg) if hasattr(arg, "shape") else arg for arg in problem.args]
        dev.sync()
        gc.collect()
        start = time.perf_counter()
        kernel = al.kernel(block=problem.block)(getattr(kernels_ours, name))
        kernel(*args, threads=problem.block)
        dev.sync()
        yield f"first call, {name}", time.perf_counter() - start
        args[-1].write(problem.args[-1])
        kernel(*args, threads=problem.threads)
        if not problem.is_right(args[-1].read()):
            raise SystemExit(f"{name} gave a wrong result with {anydevice.__file__}")
        for _ in range(TURNS):
            time.sleep(0.01)  # The other side's idle threads spin for a while.
            start, launches = time.perf_counter(), 0
            while launches < (20 if gpu else 1) or time.perf_counter() - start < (0 if gpu else 0.02):
                kernel(*args, threads=problem.threads)
                launches += 1
                if not gpu:
                    dev.sync()
            dev.sync()
            yield f"kernel, {name}", (time.perf_counter() - start) / launches
    run, _ = launch.generated(dev)
    for _ in range(TURNS):
        yield "launch", harness.best_of(run, rounds=3)[0] / launch.LAUNCHES


def serve(device: str, names: list[str]) -> None:
    work = steps(devices.open(device), names)
    print("ready", flush=True)
    for _, (what, seconds) in zip(sys.stdin, work, strict=False):
        print(f"{what}\t{seconds}", flush=True)


def one_round(trees: list[Path], device: str, names: list[str]) -> list[Times]:
    command, times = [sys.executable, __file__, "--serve", device, *names], [Times(list), Times(list)]
    with tempfile.TemporaryDirectory() as caches:
        environments = [
            os.environ | _NO_CACHES | {"ANYDEVICE_CACHE_DIR": f"{caches}/{k}", "PYTHONPATH": _path(tree)}
            for k, tree in enumerate(trees)
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        sides = [subprocess.Popen(command, env=environment, **pipes) for environment in environments]
        for side in sides:
            side.stdout.readline()
        for _ in range(len(names) * (1 + TURNS) + TURNS):
            for side, taken in zip(sides, times, strict=True):
                side.stdin.write("\n")
                what, _, seconds = side.stdout.readline().partition("\t")
                if not seconds:
                    raise SystemExit(f"a side has failed on {device}")
                taken[what].append(float(seconds))
        for side in sides:
            side.communicate()
    return times


def _path(tree: Path) -> str:
    return os.pathsep.join(filter(None, [str(tree), os.environ.get("PYTHONPATH")]))


def compare(ours: Path, theirs: Path, device: str, names: list[str], rounds: int) -> None:
    pairs: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for turn in range(rounds):
        order = -1 if turn % 2 else 1
        new, old = one_round([ours, theirs][::order], device, names)[::order]
        for what in new:
            pairs[what].append((min(new[what]), min(old[what])))
    harness.heading(f"{device}, beside the earlier checkout")
    ratios = Times(list)
    for what in sorted(pairs):
        new_time, old_time = sorted(pairs[what], key=lambda pair: pair[1] / pair[0])[rounds // 2]
        ratios[what.partition(",")[0]].append(harness.report(what, new_time, "earlier", old_time))
    for kind, values in ratios.items():
        harness.report_mean(f"geometric mean, {kind}", "earlier", values, TARGET)


def unpack(source: str, folder: Path) -> Path:
    """Put a commit or a checkout where Python finds it as `anydevice`, with its bytecode."""
    package = folder / "anydevice"
    if Path(source).is_dir():
        shutil.copytree(source, package, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    else:
        package.mkdir(parents=True)
        subprocess.run(["git", "archive", "--output", folder / "tree.tar", source], cwd=ROOT, check=True)
        shutil.unpack_archive(folder / "tree.tar", package)
    compileall.compile_dir(package, quiet=1)
    return folder


def main() -> None:
    if sys.argv[1:2] == ["--serve"]:
        return serve(sys.argv[2], sys.argv[3:])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", help="a commit, or the folder of a checkout")
    parser.add_argument("names", nargs="*", help=f"devices, and any of: {', '.join(PROBLEMS)}")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    names = [name for name in options.names if name in PROBLEMS] or list(PROBLEMS)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = unpack(str(ROOT), Path(folder, "ours")), unpack(options.earlier, Path(folder, "theirs"))
        for device in [name for name in options.names if name not in PROBLEMS] or devices.available():
            compare(ours, theirs, device, names, options.rounds)


if __name__ == "__main__":
    main()
