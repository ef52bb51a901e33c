"""Random kernels of mixed widths give what Python gives on NumPy's arrays.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED set the count of kernels and the first seed, for a long run.
"""

import os

import pytest
from helpers.devices import compile_cuda, need
from helpers.fuzz.mixed import THREADS, TOLERANCES, make_mixed
from helpers.fuzz.plain import in_python, on_device
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import lang as al

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 12)))


def compiled(case):
    return al.compile(f"import numpy as np\n{case.source}")


@pytest.mark.parametrize("seed", [*SEEDS[:2], *(pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS[2:])])
@pytest.mark.filterwarnings("ignore:.*may take minutes to compile:RuntimeWarning")
def test_a_random_kernel_agrees_with_numpy(device, seed):
    case = make_mixed(seed)
    kernel, arguments = compiled(case)["k"], list(case.arguments.values())
    need(device, *dict(kernel.info.requires))
    results = on_device(device, kernel, arguments, THREADS)
    for name, actual, expected in zip(case.arguments, results, in_python(case.source, arguments, THREADS), strict=True):
        if TOLERANCES.get(name):
            assert_allclose(actual, expected, rtol=TOLERANCES[name], err_msg=f"{name} of\n{case.source}")
        else:
            assert_array_equal(actual, expected, err_msg=f"{name} of\n{case.source}")


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_random_kernel_compiles_as_cuda(seed):
    assert compile_cuda(compiled(make_mixed(seed)).source("k", "cuda")).startswith(b"\x7fELF")
