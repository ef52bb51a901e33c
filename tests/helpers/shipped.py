"""The kernels that we ship, as a browser would get them. Most are made on demand, so this runs what makes them."""

import contextlib
import importlib
import inspect
import itertools
import runpy
import warnings
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from anydevice import devices, ops
from anydevice import lang as al
from anydevice.bitnet import tiled, tuning
from anydevice.conformance import doctor, support
from anydevice.devices import quirks
from anydevice.modules.generated import Generated
from anydevice.ops import product_kernels
from anydevice.ops.tuning import PLAIN
from helpers import ROOT
from helpers.devices import library_or_skip, open_or_skip
from helpers.own_backend import Plain, open_as

# WebGPU's default limits, but for the count of buffers, which is no matter for a compiler.
BROWSER = devices.Attrs(
    "browser", ["wgsl"], {"f16"}, max_threads=256, max_shared_bytes=16384, alignment=256, quirks=quirks.OTHER_GPU
)


class _Idle(Plain):
    """Is planned for as a browser's GPU is. It only notes each kernel, and runs none."""

    attrs = BROWSER

    def __init__(self):
        super().__init__()
        self.noted = []

    def load_generated(self, format, generate, info):
        self.noted.append((info, generate))
        return lambda *_: None


def of_modules(*modules):
    """Each kernel's info, with a function from a target to its WGSL."""
    return [(each.info, partial(each.code, "wgsl")) for module in modules for each in module._generated.values()]


def generators(part):
    """The same, for one of `PARTS`."""
    with pytest.MonkeyPatch.context() as patch, open_as(_Idle) as dev:
        patch.syspath_prepend(ROOT / "benchmarks")
        return of_modules(*PARTS[part](dev)) + dev.api.noted


def modules_of(*parts):
    """Those that these parts give."""
    with open_as(_Idle) as dev:
        return [module for part in parts for module in PARTS[part](dev)]


# Each part uses kernels on the device, or gives their modules.


def _globals_of(names):
    return [each.module for each in names.values() if isinstance(each, al.Kernel) and hasattr(each, "module")]


def _examples(dev):
    for library in ("torch", "ray", "PIL", "huggingface_hub", "jinja2", "tokenizers"):
        library_or_skip(library, load=False)
    paths = [path for path in (ROOT / "examples").glob("*.py") if "@al.kernel" in path.read_text(encoding="utf-8")]
    scripts = {path.stem: runpy.run_path(str(path)) for path in paths}
    yield from (module for names in scripts.values() for module in _globals_of(names))
    yield scripts["kmeans"]["make_assign"](8, 3).module
    chat, style = scripts["chat"], scripts["chat"]["GPU"]
    yield from (kernel.module for kernel in chat["make_attention"](3, 64, style.keys, style.splits))
    for finish, epsilon in {"rotate": 1e-5, "swiglu": 1e-5, "add": None, "store": 1e-5}.items():
        yield chat["make_linear"](288, 576, style, epsilon, chat[finish])[0].module


def _ops(dev):
    long, matrix = dev.empty(9001), dev.empty((300, 200))
    for x, axis in [(long, 0), (matrix, 0), (matrix, 1), (dev.empty(9001, "uint8"), 0)]:
        total = "float32" if x.dtype == "float32" else "int32"
        ops.sum(x, axis, total), ops.max(x, axis), ops.cumsum(x, axis, total), ops.sort(x, axis)
        ops.argmin(x, axis, out=dev.empty(x.shape[1 - axis :][: x.ndim - 1], "int32"))
        ops.argsort(x, axis, out=dev.empty(x.shape, "int32"))
    for a, b in [(matrix, matrix.T), (matrix[:2], matrix.T), (matrix[0], matrix[:200]), (matrix[:9], matrix[:200])]:
        ops.matmul(a, b)
    for dtype in ("float16", ml_dtypes.bfloat16, "int8"):
        ops.matmul(dev.empty((16, 64), dtype), dev.empty((64, 64), dtype))
    with pytest.MonkeyPatch.context() as patch:  # As for an adapter that runs on the CPU.
        patch.setattr("anydevice.ops.tuning.style_of", lambda attrs: PLAIN)
        ops.sort(dev.empty(9002)), ops.sum(dev.empty(9002))
    product_kernels.copying(256, al.i32)(*[matrix] * 2, threads=1)
    return []


def _bitnet(dev):
    for shape, activations in [
        ((1, 64, 2560), "float"),
        ((1, 64, 2560), "int8"),
        ((8, 64, 100), "float"),
        ((8, 64, 100), "static_int8"),
        ((128, 64, 2560), "int8"),
    ]:
        tuning.plan(dev, tuning.Shape(*shape), activations, norm=activations == "int8")
    return [tiled.product(tiled.Tiles(32, outs=64, threads=256)).module, *_globals_of(vars(tiled))]


def _conformance(dev):
    """The kit's tests define their kernels as they go, so they need a device that runs them."""
    with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
        names = ("calls", "kernel_programs", "kernel_values", "tiles", "views")
        files = [importlib.import_module(f"anydevice.conformance.test_{name}") for name in names]
    tests = [each for file in files for name, each in vars(file).items() if name.startswith("test_")]
    used, code = {}, Generated.code
    with open_or_skip("wasm") as real, np.errstate(all="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Generated, "code", lambda self, *args, **named: code(used.setdefault(self, self), *args, **named))
        for test in tests:
            marks = [mark.args for mark in getattr(test, "pytestmark", ()) if mark.name == "parametrize"]
            given, wanted = {"dev": [real], "lang": [None], **dict(marks)}, inspect.signature(test).parameters
            for args in itertools.product(*(given.get(name, ()) for name in wanted)):
                if not any(getattr(each, "marks", ()) for each in args):  # Those need a feature.
                    with contextlib.suppress(pytest.skip.Exception):
                        test(*(each.values[0] if hasattr(each, "marks") else each for each in args))
    dev.api.noted += [(each.info, partial(each.code, "wgsl")) for each in used]
    return [al.compile(text) for text in (support.PROBE_SOURCE, doctor._SOURCE)]


def _benchmarks(dev):
    load = importlib.import_module
    for name in ("arrays", "launch", "values", "tiles_kernels"):
        yield from _globals_of(vars(load(name)))
    blocks = {"stencil": (64, 4), "mandelbrot": (16, 16), "matmul": (16, 16)}
    for name in load("kernels_problems").PROBLEMS:
        yield al.kernel(block=blocks.get(name, 256))(getattr(load("kernels_ours"), name)).module
    for name in ("finance", "graphs", "images", "simulation", "stats"):
        yield from (make().kernel.module for make in load(f"ordinary_cases.{name}").CASES)
    yield from (case.kernel.module for make in load("ordinary_orders").PAIRS.values() for case in make(False).values())
    yield from (al.compile(load("checks").KERNELS.replace("CHECKED", flag)) for flag in ("True", "False"))
    yield from (al.compile(text(min(size, 40))) for size, text in load("compile").KINDS.values())
    for widths, *bodies, _ in load("collectives").CASES.values():
        yield from (load("collectives").compiled(body, width) for body in bodies for width in widths)
    tiles, heads = load("tiles_kernels"), dev.empty((2, 64, 64))
    tiles.matmul(*load("tiles").TILINGS["webgpu"])(*[heads[0]] * 3, grid=1)
    tiles.attention(32, 32, 128)(*[heads] * 4, 1.0, grid=1)


PARTS = {each.__name__[1:]: each for each in (_examples, _ops, _bitnet, _conformance, _benchmarks)}
