"""Random stencils and walks along rows give what Python gives, however their threads are arranged.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in test_differential.py.
"""

import os

import pytest
from helpers.fuzz.ordinary import DTYPES, check, make_case

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 60)))


@pytest.mark.parametrize("seed", [*SEEDS[:6], *(pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS[6:])])
def test_an_ordinary_kernel_agrees_with_python(device, seed):
    types = [type for type in DTYPES if not type.endswith("64") or type in device.attrs.features]
    check(device, make_case(seed, types))
