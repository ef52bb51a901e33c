"""The debug device finds nothing in the kernels that we ship, and finds each race that is planted in them."""

import dataclasses
import importlib
import runpy
import sys
import warnings

import numpy as np
import pytest
from helpers import ROOT
from helpers.bitnet_reference import assert_close, random_case, reference
from helpers.devices import library_or_skip

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.bitnet import Linear
from anydevice.lang import ir
from anydevice.lang.ir import serial
from anydevice.lang.ir.build import op, select
from anydevice.lang.ir.walk import map_bodies

pytestmark = pytest.mark.slow

BENCHMARKS = str(ROOT / "benchmarks")
RANDOM = np.random.default_rng(0)


def uniform(*shape):
    return RANDOM.random(shape, np.float32)


def example(folder, script, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [script, *map(str, arguments)])
        text = (ROOT / "examples" / script).read_text().replace("252", "2")  # The days of a path of prices.
        (folder / script).write_text(text)
        runpy.run_path(str(folder / script), run_name="__main__")


def examples(dev, folder):
    np.save(folder / "points.npy", uniform(300, 1) + RANDOM.integers(0, 2, (300, 1)) * 9)
    example(folder, "kmeans.py", folder / "points.npy", "--clusters", 2)
    example(folder, "raytrace.py", "--width", 16, "--output", folder / "balls.png")
    example(folder, "monte_carlo.py", "--paths", 257)


def layers(dev, folder):
    for mode in [{}, {"activations": "int8"}, {"activations": "static_int8", "input_scale": 0.02}]:
        for shape in [(17, 64, 1), (5, 17, 3), (5, 32, 17)][: 2 if "input_scale" in mode else 3]:
            *parameters, x = random_case(*shape)
            assert_close(Linear(*parameters, device=dev, **mode)(x), reference(*parameters, x, **mode))


def benchmarks(dev, folder):
    ours = importlib.import_module("kernels_ours")
    square, many = uniform(32, 32), ours.CHUNK + 9
    for name, block, threads, args in [
        ("saxpy", 256, 300, (2.0, uniform(300), uniform(300))),
        ("reduction", 256, 512, (uniform(many), np.zeros(1, "f4"))),
        ("stencil", (64, 4), (32, 32), (square, square * 0)),
        ("mandelbrot", (16, 16), (8, 8), (0.4, np.zeros((8, 8), "i4"))),
        ("nbody", 256, 9, (uniform(9, 4), uniform(9, 4))),
        ("histogram", 256, 512, (RANDOM.integers(0, 256, many, "i4"), np.zeros(256, "i4"))),
        ("softmax", 256, 512, (uniform(2, 300), uniform(2, 300))),
        ("matmul", (16, 16), (16, 16), (square, square, square * 0)),
    ]:
        al.kernel(block=block)(getattr(ours, name))(*args, threads=threads)


def the_kit(dev, folder):
    with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
        from anydevice.conformance import test_calls, test_kernel_programs

    test_kernel_programs.test_atomics(dev)
    test_kernel_programs.test_a_scan_with_barriers_in_a_loop(dev)
    test_calls.reversing(64, 100)(dev.alloc(64, "int32"), grid=1)


@pytest.fixture
def dev(monkeypatch):
    monkeypatch.setenv("ANYDEVICE_DEVICE", "debug")
    monkeypatch.syspath_prepend(BENCHMARKS)
    return devices.get()


def first_calls(program, dev, folder):
    """Run it, and give each kernel that it calls, with the arguments and sizes of its first call."""
    calls, run = {}, modules.Function._run

    def noting(function, given, request, *more):
        if function not in calls:
            values = [each.read() if isinstance(each, devices.Buffer) else each for each in given]
            sizes = dict(zip(("grid", "block", "threads"), request, strict=False))
            calls[function] = [each.copy() if isinstance(each, np.ndarray) else each for each in values], sizes
        return run(function, given, request, *more)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(modules.Function, "_run", noting)
        program(dev, folder)
    return calls


def without(kernel, needed):
    """A barrier goes, and an atomic becomes a load and a store."""
    old = ir.Var(needed.array.dtype, "planted_1") if isinstance(needed, ir.Atomic) else None

    def changed(body):
        for stmt in body:
            if stmt is not needed:
                yield map_bodies(stmt, lambda inner: tuple(changed(inner)))
            elif old:
                first, last = stmt.values[0], stmt.values[-1]
                others = {"exchange": first, "cas": select(op("eq", old, first), last, old)}
                new = others[stmt.op] if stmt.op in others else op(stmt.op, old, first)
                yield ir.Load((old,), stmt.array, stmt.indices, stmt.site, location=stmt.location)
                yield ir.Store((new,), stmt.array, stmt.indices, stmt.site, location=stmt.location)
                yield from [ir.Assign(stmt.target, old)] if stmt.target else ()

    variables = (*kernel.variables, *filter(None, [old]))
    text = serial.dumps(dataclasses.replace(kernel, body=tuple(changed(kernel.body)), variables=variables))
    return modules.Module({"k": kernel.info}, {"ir": {"k": text}})["k"]


@pytest.mark.parametrize(("program", "least"), [(examples, 7), (layers, 8), (benchmarks, 6), (the_kit, 18)])
def test_each_barrier_and_atomic_is_missed_when_it_is_taken_out(dev, tmp_path, program, least):
    found, missed = 0, []
    for function, (args, sizes) in first_calls(program, dev, tmp_path).items():
        kernel = serial.loads(function.module.source(function.info.name, "ir"), function.info)
        for stmt in ir.statements(kernel.body):
            if isinstance(stmt, ir.Barrier | ir.Atomic):
                try:
                    without(kernel, stmt)(*[each.copy() if np.ndim(each) else each for each in args], **sizes)
                    missed.append(stmt.location)
                except registry.DeviceError as error:
                    assert "data race" in str(error)
                    found += 1
    assert not missed
    assert found >= least


def test_the_ordinary_benchmarks_have_no_faults(dev):
    cases = [make for each in importlib.import_module("ordinary_cases").sets().values() for make in each.values()]
    for make in cases:
        case = make.__wrapped__()
        threads = np.atleast_1d(case.threads)
        case.kernel(*case.args, threads=tuple(np.minimum(threads, 2).tolist()))
    assert len(cases) > 20


def test_the_operator_for_pytorch_has_no_faults(dev):
    torch = library_or_skip("torch")
    names = runpy.run_path(str(ROOT / "examples" / "torch_op.py"))
    x, a = torch.randn(5, 7, requires_grad=True), torch.rand(7) + 1
    ours, theirs = names["snake"](x, a), x + torch.sin(a * x) ** 2 / a
    torch.testing.assert_close(torch.autograd.grad(ours.sum(), x), torch.autograd.grad(theirs.sum(), x))
