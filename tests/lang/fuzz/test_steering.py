"""Control flow around barriers gives on each device what it gives on debug, which runs each thread by itself.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in test_differential.py.
"""

import dataclasses
import functools
import os

import numpy as np
import pytest
from helpers.devices import open_or_skip
from helpers.fuzz.steering import STEERED, compiled, make_source

from anydevice import lang as al
from anydevice.devices.webgpu import adapter
from anydevice.lang.wgsl.uniformity import NOT_ASKED

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*other blocks' plain stores")]

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 2)))


@pytest.fixture(params=["wasm", "cpu", "webgpu", "cuda"], scope="module")
def device(request):
    """WebGPU gets the code that a browser would. Other tests run that for its own driver."""
    generated_for = adapter.generated_for

    def with_proofs(*args):
        target = generated_for(*args)
        return dataclasses.replace(target, features=target.features - {NOT_ASKED})

    with pytest.MonkeyPatch.context() as patch, open_or_skip(request.param) as opened:
        patch.setattr(adapter, "generated_for", with_proofs)
        yield opened


@functools.cache
def with_expected(case):
    """A function from a device to the result of a named kernel or a random one, and that of debug."""
    kernel = compiled(STEERED[case])["k"] if case in STEERED else al.compile(make_source(case))["fuzz"]

    def run(device):
        out = np.zeros(32 if case in STEERED else (128, 2), "int32")
        if case in STEERED:
            kernel(out, np.zeros(32, "int32"), 3, 1.0, grid=1, device=device)
        else:
            kernel(out, np.int32([3, 1, 4, 2]), case, grid=2, device=device)
        return out

    return run, run("debug")


@pytest.mark.parametrize("case", [*STEERED, *SEEDS])
def test_threads_take_their_own_ways_and_meet_at_barriers(device, case):
    run, expected = with_expected(case)
    assert expected.any() or case in SEEDS
    np.testing.assert_array_equal(run(device), expected)


def test_a_loop_ends_in_a_block_that_leaves_lanes_empty(device):
    out = np.zeros(5, "int32")
    compiled(STEERED["a break on a shared item"], block=5)["k"](
        out, np.zeros(1, "int32"), 3, 1.0, grid=1, device=device
    )
    assert out.tolist() == [34] * 5


def test_the_greatest_float_is_exact_beside_a_loop_that_has_no_way_out(device):
    lines = ["if n > 8:", "    while True: x[t] += 1", "x[t] = al.bitcast(max(a, -3.4028234663852886e38), i32)"]
    out = np.zeros(32, "int32")
    compiled(lines)["k"](out, np.zeros(1, "int32"), 3, -np.inf, grid=1, device=device)
    assert (out.view("float32") == np.finfo("float32").min).all()
