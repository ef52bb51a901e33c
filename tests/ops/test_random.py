"""Seeded calls with odd shapes, views and types, under each style, beside NumPy. For more, raise CASES."""

import math
import random
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

from anydevice import ops
from anydevice.ops import calls, tuning
from anydevice.ops.plans import Plan

pytestmark = pytest.mark.slow

CASES = 4
DTYPES = ["bool", "int8", "uint8", "int16", "uint32", "int64", "float16", ml_dtypes.bfloat16, "float32", "float64"]
EXTENTS = [0, *[1, 2, 3, 5, 16, 17, 63, 64, 65, 129, 257, 520, 1025, 2049, 4100, 17_000] * 3]


@pytest.fixture(params=["GPU", "CPU", "PLAIN"])
def cpu(request, open_device, monkeypatch):
    """With few units, so that small products have several waves of blocks."""
    monkeypatch.setattr(tuning, "GPU", tuning.GPU._replace(units=3))
    monkeypatch.setattr(tuning, "style_of", lambda attrs: getattr(tuning, request.param))
    return open_device("cpu")


def extents(rng, count, most):
    while math.prod(filter(None, shape := rng.choices(EXTENTS, k=count))) > most:
        pass
    return shape


def strided(rng, device, shape, dtype):
    """A view of small whole numbers, and its items as float64."""
    order, steps = rng.sample(range(len(shape)), len(shape)), rng.choices([1, 1, 1, -1, 2], k=len(shape))
    if rng.random() < 0.4:
        order, steps = sorted(order), [1] * len(shape)
    outer = [shape[axis] * abs(steps[axis]) for axis in order]
    base = np.random.default_rng(rng.getrandbits(32)).integers(-3 * (np.dtype(dtype).kind not in "ub"), 4, outer)
    base, axes, index = base.astype(dtype), np.argsort(order).tolist(), tuple(slice(None, None, k) for k in steps)
    return device.upload(base).transpose(axes)[index], base.transpose(axes)[index].astype("float64")


def along_axes(rng, device):
    shape = extents(rng, rng.randint(1, 4), 200_000)
    (buffer, x), axis = strided(rng, device, shape, rng.choice(DTYPES)), rng.choice([None, *range(len(shape))])
    name = rng.choice(["sum", "cumsum", "sort", "argsort", *["min", "max", "argmin", "argmax"] * bool(x.size)])
    if name in ("sum", "min", "max") and rng.random() < 0.5:
        axis = tuple(rng.sample(range(x.ndim), rng.randint(0, x.ndim)))
    expected = getattr(np, name)(x, axis, **{"stable": True} if "sort" in name else {})
    got = getattr(ops, name)(buffer, axis).read()
    np.testing.assert_array_equal(got.astype("float64"), expected.astype("float64"), strict=True)


def product(rng, device):
    *outer, rows, inner, columns = extents(rng, rng.choice([3, 3, 3, 4, 5]), 30_000_000)
    dtypes = rng.choices(rng.choice([DTYPES, ["float32"]]), k=2)
    if math.prod(outer) * max(rows * inner, inner * columns, rows * columns) > 1_000_000:
        return product(rng, device)
    (on_a, a), (on_b, b) = (
        strided(rng, device, [*(rng.choice([1, each]) for each in outer), *matrix], dtype)
        for matrix, dtype in zip([(rows, inner), (inner, columns)], dtypes, strict=True)
    )
    out, _ = strided(rng, device, (expected := a @ b).shape, "float32")
    return np.testing.assert_array_equal(ops.matmul(on_a, on_b, out).read(), expected)


@pytest.mark.parametrize("case", [along_axes, product])
def test_calls_give_what_numpy_does(cpu, case, request):
    for seed in range(CASES):
        case(random.Random(f"{request.node.name} {seed}"), cpu)


@pytest.mark.parametrize("features", [{"mma"}, {"mma", "wgmma"}], ids=["mma", "wgmma"])
def test_products_whose_factors_are_copied_or_whose_last_rows_are_left_over(open_device, monkeypatch, features):
    """The plans of tensor cores, on cpu."""
    monkeypatch.setattr(tuning, "GPU", tuning.GPU._replace(units=len(features) + 8))
    monkeypatch.setattr(tuning, "style_of", lambda attrs: tuning.GPU)
    monkeypatch.setattr(calls, "Plan", lambda attrs, *rest: Plan(replace(attrs, features=features), *rest))
    device, rng = open_device("cpu"), random.Random(len(features))
    for _ in range(CASES // 2):
        rows, inner, columns = rng.choice([515, 643, 650]), rng.choice([1027, 1040]), rng.choice([513, 640])
        (on_a, a), (on_b, b) = (strided(rng, device, shape, "float16") for shape in [(rows, inner), (inner, columns)])
        out, _ = strided(rng, device, (rows, columns), "float32")
        np.testing.assert_array_equal(ops.matmul(on_a, on_b, out).read(), a @ b)
