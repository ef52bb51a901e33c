"""Random kernels of tiles give what NumPy gives, in each way that tiles are lowered.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in test_differential.py.
"""

import os
import random

import numpy as np
import pytest
from helpers.devices import compile_cuda, open_or_skip
from helpers.fuzz.tiles import DTYPES, check, compiled, make_case
from helpers.views import GUARD, spread_out

from anydevice.devices import Target

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 1000))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 12)))
MARKED = [*SEEDS[:3], *(pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS[3:])]
OLDER_GPUS = {"sm_80": {"mma"}, "sm_75": set()}


def agrees(device, seed, size):
    """Every third kernel gets views, and every fifth 64-bit indices."""
    rng, placed = random.Random(seed), []

    def place(array):
        if len(placed) % 2 and array.ndim > 1:
            placed.append(None)
            return device.upload(np.ascontiguousarray(array.swapaxes(-1, -2))).transpose(*range(array.ndim - 2), -1, -2)
        whole, view = spread_out(rng, array)
        placed.append((device.upload(whole), view))
        return view(placed[-1][0])

    types = [name for name in DTYPES if name != "f16" or "f16" in device.attrs.features]
    index = "i64" if seed % 5 == 0 and "i64" in device.attrs.features else "i32"
    check(device, make_case(seed, size, types), place if seed % 3 == 0 else None, index)
    for buffer, view in filter(None, placed):
        whole = buffer.read()
        view(whole)[...] = np.full(whole.itemsize, GUARD, np.uint8).view(whole.dtype)[0]
        assert (whole.view(np.uint8) == GUARD).all(), "items between the view's have changed"


@pytest.mark.parametrize("seed", MARKED)
@pytest.mark.parametrize("larger", [False, True])
def test_tiles_agree_with_numpy(device, larger, seed):
    is_slow = device.attrs.software or device.name == "debug"
    agrees(device, seed, ("tiny", "small", "large")[larger + (not is_slow)])


@pytest.fixture(scope="module", params=OLDER_GPUS)
def older(request):
    """This machine's GPU, with only the instructions of an older one."""
    with open_or_skip("cuda") as real, pytest.MonkeyPatch.context() as patch:
        features = OLDER_GPUS[request.param] & real.attrs.features
        patch.setattr("anydevice.devices.cuda.api._tensor_cores", lambda *_: features)
        opened = open_or_skip("cuda")
    with opened:
        yield opened


@pytest.mark.parametrize("seed", MARKED)
def test_they_agree_on_older_cuda(older, seed):
    agrees(older, seed, "large" if seed % 4 else "small")


@pytest.mark.parametrize("seed", MARKED[:6])
@pytest.mark.parametrize(("arch", "features"), [("sm_90a", {"mma", "wgmma"}), *OLDER_GPUS.items()])
def test_they_compile_for_each_kind_of_gpu(arch, features, seed):
    kernel = compiled(make_case(seed, "large"), "i64" if seed % 5 == 0 else "i32")
    source = kernel.module.source("fuzz", "cuda", target=Target(features=features, max_shared_bytes=163 * 1024))
    assert compile_cuda(source, arch).startswith(b"\x7fELF")
