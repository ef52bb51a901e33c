"""Random kernels give, on each device, what Python itself gives for their source.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED set the count of kernels and the first seed, for a long run.
A failing kernel is shrunk for ANYDEVICE_FUZZ_SHRINK seconds before it is shown.
"""

import dataclasses
import os
import re

import numpy as np
import pytest
from helpers.devices import compile_cuda
from helpers.fuzz.kernels import Case, make_case
from helpers.fuzz.reference import Run
from helpers.fuzz.running import check, faults, is_relaxed

from anydevice import lang as al

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 20)))


def settled(seed, relaxed):
    """The case and its run. Where threads work together, none may be unsure, so its floats get tamer until then."""
    for edges in (0.4, 0.1, 0.0):
        case = make_case(seed, edges)
        run = Run(case, relaxed)
        if not (case.together and run.unsure):
            return case, run
    return None, None


@pytest.mark.parametrize("seed", [*SEEDS[:4], *(pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS[4:])])
def test_a_random_kernel_agrees_with_python(device, seed):
    case, run = settled(seed, is_relaxed(device))
    if case is None:
        pytest.skip("devices may rightly differ on this kernel")
    check(device, case, run)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_compiles_as_cuda(seed):
    cubin = compile_cuda(al.compile(make_case(seed).source).source("fuzz", "cuda"))
    assert cubin.startswith(b"\x7fELF")


def evaluated(type, expression, relaxed=False):
    source = f"def fuzz(out):\n    out[0] = {expression}\n"
    run = Run(Case(0, source, {"out": (type, np.zeros(1))}, (1, 1, 1), (1, 1, 1), False), relaxed)
    return run.arrays["out"].item((0,))


def test_the_reference_gives_the_documented_values():
    for expression, value in [
        ("al.i32(-9) // 4", -3),
        ("al.i32(9) % -4", -3),
        ("al.i32(7) // 0", 0),
        ("al.i32(1) << 32", 0),
        ("al.u32(0x80000000) >> 31", 1),
        ("al.i32(2**31 - 1) + 1", -(2**31)),
        ("al.i32(al.f32(1e30))", 2**31 - 1),
        ("al.u32(al.f32(math.nan))", 0),
    ]:
        assert evaluated("i64", expression).value == value
    assert evaluated("f64", "al.f64(3) * 0.1").points == [3 * 0.1]
    e = evaluated("f32", "al.exp(al.f32(1))", relaxed=True)
    assert e.allows(float(np.float32(np.e))) and not e.allows(2.71829)


def test_a_wrong_device_would_be_noticed(open_device):
    """The kernels are not so vague that anything passes: most show up a device that confuses + with -."""
    device, caught = open_device("wasm"), 0
    for seed in range(8):
        case, run = settled(seed, relaxed=False)
        wrong = re.sub(r"(\) )\+( [\w(])(?!\b)", r"\1-\2", case.source).replace(" if ", " if not ")
        caught += bool(faults(device, dataclasses.replace(case, source=wrong), run)[0])
    assert caught >= 6
