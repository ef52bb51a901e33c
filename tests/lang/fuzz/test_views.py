"""Random kernels give the same on strided views, and with 64-bit indices, as Python gives on plain arrays.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in test_differential.py.
"""

import os
import random

import numpy as np
import pytest
from helpers.devices import compile_cuda, need
from helpers.fuzz.ordinary import DTYPES, check, make_case
from helpers.views import GUARD, spread_out

from anydevice import lang as al
from anydevice.devices import Target
from anydevice.devices.layout import layout_of

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 1000))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 16)))


@pytest.mark.parametrize("seed", [*SEEDS[:4], *(pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS[4:])])
def test_a_kernel_on_views_agrees_with_python(device, seed):
    rng, placed, wide = random.Random(seed), [], seed % 3 == 0
    need(device, *["i64"] * wide)

    def place(array):
        if wide and seed % 2:
            return device.upload(array)
        whole, view = spread_out(rng, array)
        placed.append((device.upload(whole), view))
        return view(placed[-1][0])

    types = [type for type in DTYPES if not type.endswith("64") or type in device.attrs.features]
    check(device, make_case(seed, types), place, "i64" if wide else "i32")
    for buffer, view in placed:
        whole = buffer.read()
        view(whole)[...] = np.full(whole.itemsize, GUARD, np.uint8).view(whole.dtype)[0]
        assert (whole.view(np.uint8) == GUARD).all(), "items between the view's have changed"


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_it_compiles_as_cuda(seed):
    case, rng = make_case(seed), random.Random(seed)
    module = al.compile(f"@al.kernel(index=al.{'i64' if seed % 3 == 0 else 'i32'})\n{case.source}")
    views = [view(whole) for whole, view in (spread_out(rng, array) for array in case.arrays.values())]
    forms = [layout_of(a.shape, a.strides, a.itemsize).form._replace(large=seed % 2 == 0) for a in views]
    variant = module._generated["fuzz"].specialised((*forms, *["int16"] * len(case.scalars)))
    assert compile_cuda(variant.code("cuda", Target())).startswith(b"\x7fELF")
