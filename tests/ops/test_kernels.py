"""The kernels of each kind of device, without one: on the debug device, which finds races, and through NVRTC."""

import numpy as np
import pytest
from helpers.devices import compile_cuda

from anydevice import lang as al
from anydevice import modules, ops
from anydevice.devices import Target
from anydevice.ops import product_kernels, products, tuning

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
