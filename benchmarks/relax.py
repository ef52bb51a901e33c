"""Models that TVM exported: a repeated call beside its kernels' own time, and on cpu beside TVM's VM.

    python benchmarks/relax.py [DEVICE ...] [--resnet=FOLDER]

The folder is what examples/resnet_export.py wrote. A call is one `run` on buffers, with its weights bound, and then a
wait for the device. Its kernels' time is that of one replay in a long row of replays of the captured call. The budget
is 1.2 times that, or 200 µs more. TVM's VM, which needs apache-tvm, runs the same file on its own tensors and as many
threads, and the results must agree. On cpu, either side's call is done when it returns.
"""

import importlib.util
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import best_of, duration, heading, opened, report, row

from anydevice import devices, relax

FIXTURES = Path(__file__).parents[1] / "tests" / "data" / "relax" / "0.27"
TARGETS = {"cpu": "llvm", "webgpu": "webgpu", "cuda": "cuda"}
SHAPES = {"norm.weight": 16, "norm.bias": 16, "mix.weight": (16, 16), "out.weight": (4, 16), "out.bias": 4}
rng = np.random.default_rng(0)


class Case(NamedTuple):
    title: str
    path: Path
    function: str
    args: list[Any]
    weights: dict[str, np.ndarray]


def cases(target: str) -> Iterator[Case]:
    weights = {name: rng.uniform(-0.5, 0.5, shape).astype("float32") for name, shape in SHAPES.items()}
    for rows in (8, 512):
        x = rng.standard_normal((rows, 16), "float32")
        yield Case(f"attention, {rows} rows", FIXTURES / f"block.{target}.tar", "forward", [x], weights)
    x = rng.standard_normal(2**22, "float32")
    yield Case("a PrimFunc, 4M items", FIXTURES / f"plain.{target}.so", "saxpy", [0.0, x, x], {})
    for folder in (Path(word.partition("=")[2]) for word in sys.argv if word.startswith("--resnet=")):
        image, weights = np.load(folder / "expected.npz")["image"], dict(np.load(folder / "weights.npz"))
        yield Case("ResNet-50", folder / f"{target}.so", "main", [image], weights)


def repeated(call: Callable[[], object], times: int) -> Callable[[], None]:
    def many() -> None:
        for _ in range(times):
            call()

    return many


def in_tvm(case: Case, params: tuple[str, ...]) -> Callable[[], Any]:
    import tvm

    with tempfile.TemporaryDirectory() as folder:  # It links a .tar where that lies.
        library = tvm.runtime.load_module(shutil.copy(case.path, folder))
    functions = tvm.relax.VirtualMachine(library, tvm.cpu()) if case.weights else library
    by_name = {name.replace(".", "_"): weight for name, weight in case.weights.items()}
    names = [name.replace(".", "_").removeprefix("p_").removeprefix("b_") for name in params[len(case.args) :]]
    values = [*case.args, *(by_name[name] for name in names)]
    function, args = functions[case.function], [tvm.runtime.tensor(v) if hasattr(v, "shape") else v for v in values]
    return lambda: function(*args)


def measure(dev: devices.Device, case: Case) -> None:
    model = relax.load(case.path, dev)
    if case.weights:
        model.bind(case.weights)
    args = [dev.upload(arg) if isinstance(arg, np.ndarray) else arg for arg in case.args]
    first = model.call(case.function, *args)

    def ours() -> Any:
        result = model.run(case.function, *args)
        dev.sync()
        return result

    with dev.capture() as graph:
        model.run(case.function, *args)
    start = time.perf_counter()
    ours()
    times = max(min(int(0.05 / (time.perf_counter() - start)), 200), 1)
    rounds = 7 if times > 1 else 2
    sides = repeated(ours, times), lambda: (repeated(graph.replay, times)(), dev.sync())
    call, kernels = (seconds / times for seconds in best_of(*sides, rounds=rounds))
    assert first is None or np.array_equal(ours().read(), first)
    budget = max(1.2 * kernels, kernels + 200e-6)
    goal = f"{duration(budget)} {'met' if call <= budget else '**missed**'}"
    row(case.title, duration(call), f"its kernels ({len(graph)})", duration(kernels), f"{kernels / call:.2f}x", goal)
    if dev.name == "cpu" and importlib.util.find_spec("tvm"):
        theirs = in_tvm(case, model.functions[case.function])
        assert first is None or np.array_equal(theirs().numpy(), first)
        # One after the other, as each side's idle threads spin for a while.
        sides = theirs, lambda: model.run(case.function, *args)
        peer, call = (best_of(repeated(side, times), rounds=rounds)[0] / times for side in sides)
        report(case.title, call, "TVM's VM", peer, 0.83)


if __name__ == "__main__":
    os.environ.setdefault("TVM_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    for dev in opened(sys.argv[1:], default=list(TARGETS)):
        heading(f"{dev}")
        for case in cases(TARGETS[dev.name]):
            measure(dev, case)
