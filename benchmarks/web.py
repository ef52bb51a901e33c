"""An export in headless Chromium: a launch beside WebGPU by hand, and kernels on wasm beside our wasm device.

    python benchmarks/web.py

A launch is one of 2,000 checked ones of a 32-item kernel, with a new scalar each, and one wait at the end. By hand, the
bind group is made once, and all go in one pass and one submit, with no checks. The kernels are the eight of kernels.py
and the tuned ones of ordinary.py, checked, on one thread on both sides. Each first result is compared with NumPy's.
"""

import dataclasses
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import kernels_ours
import numpy as np
from harness import best_of, heading, report, report_mean
from kernels_problems import PROBLEMS
from ordinary_cases import finance, graphs, images, simulation, stats
from sides import uploaded

from anydevice import devices
from anydevice import lang as al
from anydevice.web import package

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from helpers.browser import browsing
from helpers.engines import from_text

TARGET = 1 / 1.5
SCRIPT = (Path(__file__).parent / "web.js").read_text(encoding="utf-8")


@dataclasses.dataclass
class Case:
    kernel: Any
    args: tuple[Any, ...]
    threads: Any
    is_right: Callable[[np.ndarray], Any]


def cases() -> Iterator[tuple[str, Case]]:
    for name, make in PROBLEMS.items():
        problem = make(False)
        kernel = al.kernel(block=problem.block)(getattr(kernels_ours, name))
        yield name, Case(kernel, problem.args, problem.threads, problem.is_right)
    for make in (make for file in (finance, graphs, images, simulation, stats) for make in file.CASES):
        case = make()
        yield f"ordinary {make.__name__}", Case(case.kernel, case.args, case.threads, case.is_right)


def in_the_page(page: Any, folder: Path, case: Case) -> float:
    package.write(case.kernel.module, folder)
    args = []
    for k, arg in enumerate(case.args):
        if isinstance(arg, np.ndarray):
            arg.tofile(folder / str(k))
        args.append([arg.dtype.name, arg.shape] if isinstance(arg, np.ndarray) else np.asarray(arg).item())
    given = [folder.name, case.kernel.info.name, args, case.threads]
    seconds, first = page.evaluate("async (given) => (await import('/web.js')).onWasm(...given)", given)
    assert case.is_right(from_text(first, case.args[-1].dtype).reshape(case.args[-1].shape))
    return seconds


def in_python(dev: devices.Device, case: Case) -> float:
    args = uploaded(dev, case.args)
    case.kernel(*args, threads=case.threads)
    assert case.is_right(args[-1].read())
    return best_of(lambda: (case.kernel(*args, threads=case.threads), dev.sync()))[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, browsing(root := Path(name)) as page:
        (root / "web.js").write_text(SCRIPT, encoding="utf-8")
        heading("In Chromium")
        package.write(al.kernel(kernels_ours.saxpy).module, root / "launch")
        ours, theirs = page.evaluate("async () => (await import('/web.js')).launches()")
        report("launch on WebGPU", ours, "JavaScript by hand", theirs, round(TARGET, 2))
        ratios, dev = [], devices.open("wasm", threads=1)
        for k, (title, case) in enumerate(cases()):
            ratios.append(report(title, in_the_page(page, root / f"case{k}", case), "our wasm", in_python(dev, case)))
        report_mean("kernels on wasm", "our wasm", ratios, round(TARGET, 2))


if __name__ == "__main__":
    main()
