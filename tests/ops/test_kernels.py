"""The kernels of each kind of device, without one: on the debug device, which finds races, and through NVRTC."""

import dataclasses

import numpy as np
import pytest
from helpers.devices import compile_cuda

from anydevice import lang as al
from anydevice import modules, ops
from anydevice.devices import Attrs, Target
from anydevice.devices.cpu import api as cpu_api
from anydevice.ops import plans, product_kernels, products, reductions, tuning

pytestmark = pytest.mark.slow


def one_of_each(dev):
    rng = np.random.default_rng(0)
    x, a, b = (rng.integers(-9, 9, shape).astype("float32") for shape in (8300, (17, 140), (18, 140)))
    on_x, on_a, on_b = map(dev.upload, (x, a, b))
    for got, expected in [
        (ops.sum(on_x), x.sum()),
        (ops.argmin(on_x), x.argmin()),
        (ops.cumsum(on_x), x.cumsum()),
        (ops.cumsum(on_a.T, 1), a.T.cumsum(1)),
        (ops.sort(on_x[:9]), np.sort(x[:9])),
        (ops.argsort(dev.upload(x[:4200], "int16")), x[:4200].argsort(stable=True)),
        (ops.matmul(on_a[:, :20], on_b[:, :20].T), a[:, :20] @ b[:, :20].T),
        (ops.matmul(on_a[:2], on_b.T), a[:2] @ b.T),
        (ops.matmul(on_a[0, :18], on_b), a[0, :18] @ b),
    ]:
        np.testing.assert_array_equal(got.read(), expected)


@pytest.mark.parametrize("style", ["GPU", "CPU", "PLAIN"])
def test_none_has_a_race_or_reads_what_nothing_wrote(open_device, monkeypatch, style):
    monkeypatch.setattr(tuning, "style_of", lambda attrs: getattr(tuning, style))
    one_of_each(open_device("debug"))


def limited(open_device, monkeypatch, **limits):
    """cpu, as a plugin with those limits. With no `vector_bits` it is planned for as a GPU."""
    bits, style_of = limits.pop("vector_bits"), tuning.style_of
    monkeypatch.setattr(cpu_api, "Attrs", lambda *given, **named: Attrs(*given, **named, **limits))
    monkeypatch.setattr(tuning, "style_of", lambda attrs: style_of(dataclasses.replace(attrs, vector_bits=bits)))
    return open_device("cpu")


@pytest.mark.parametrize(("threads", "bits"), [(1, 128), (8, 128), (64, 0)])
def test_they_fit_small_blocks(open_device, monkeypatch, threads, bits):
    one_of_each(limited(open_device, monkeypatch, max_threads=threads, vector_bits=bits))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sorts_fit_a_gpu_with_little_shared_memory(open_device, monkeypatch, dtype):
    dev = limited(open_device, monkeypatch, max_shared_bytes=2**14, vector_bits=0)
    x = np.random.default_rng(0).integers(-999, 999, 9000).astype(dtype)
    np.testing.assert_array_equal(ops.sort(dev.upload(x)).read(), np.sort(x))
    np.testing.assert_array_equal(ops.argsort(dev.upload(x)).read(), x.argsort(stable=True))


def launches(planner, style, shapes, *options):
    """The kernel, the arrays and the size of each. No array is made."""
    layouts, found = tuple(plans.Layout.dense(shape, np.dtype("float32")) for shape in shapes), []
    plan = plans.Plan(Attrs("large"), style, layouts, None)
    plan.launch = lambda kernel, arrays, *numbers, **size: found.append((kernel, arrays, size))
    planner(plan, *plan.inputs, *options)
    return found


@pytest.mark.parametrize("style", [tuning.GPU, tuning.CPU, tuning.PLAIN], ids=["GPU", "CPU", "PLAIN"])
@pytest.mark.parametrize(
    ("planner", "shapes", "options"),
    [
        (products._plan, [(2**26, 2, 2), (2**26, 2, 2)], [None]),
        (products._plan, [(2**13, 1, 1, 128), (2**13, 128, 1)], [None]),
        (reductions._plan, [(2**31, 0)], ["sum", (1,), None, False]),
    ],
)
def test_ids_are_wide_where_threads_outnumber_items(monkeypatch, style, planner, shapes, options):
    for module, name in [(product_kernels, "along"), (product_kernels, "across"), (reductions, "_kernel")]:
        monkeypatch.setattr(module, name, lambda *given: given[-1])
    assert [index for index, _, _ in launches(planner, style, shapes, *options)] == [al.i64]


def test_the_parts_of_a_product_do_not_outgrow_a_repeated_factor():
    (_, (_, b, parts), _), *_ = launches(products._plan, tuning.CPU, [(500, 1, 4, 4096), (2, 4096, 1024)], None)
    assert parts.size <= b.size


def compiles(function, features, arch):
    target = Target(features={"i64", "f16", *features}, max_shared_bytes=(227 if "wgmma" in features else 99) * 1024)
    return compile_cuda(function.module.source(function.info.name, "cuda", target=target), arch)


def test_those_for_gpus_compile_as_cuda(open_device, monkeypatch):
    called, run = set(), modules.Function._run
    monkeypatch.setattr(tuning, "style_of", lambda attrs: tuning.GPU)
    monkeypatch.setattr(modules.Function, "_run", lambda self, *rest: called.add(self) or run(self, *rest))
    one_of_each(open_device("cpu"))
    assert len(called) > 9 and all(compiles(each, (), "sm_75") for each in called)


@pytest.mark.parametrize(
    ("tiling", "features", "arch"),
    [(each, ("mma", "wgmma"), "sm_90a") for each in products._ON_HOPPER]
    + [(each, ("mma",), "sm_86") for each in products._ON_TENSOR_CORES],
    ids=str,
)
def test_each_tiling_for_tensor_cores_fits_its_gpus(tiling, features, arch):
    kernel = product_kernels.in_tiles(tiling, np.dtype("float32"), al.i32)
    assert compiles(
        kernel.instance(a=al.Array[al.bf16, 2], b=al.Array[al.bf16, 2], parts=al.Array[al.f32, 3]), features, arch
    )
