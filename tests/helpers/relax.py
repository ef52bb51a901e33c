"""The models of tests/data/relax, and what NumPy makes of them."""

import platform
import sys

import numpy as np
import pytest

from helpers import DATA
from helpers.devices import library_or_skip

TARGETS = {"cpu": "llvm", "webgpu": "webgpu", "cuda": "cuda"}
SHAPES = {"norm.weight": 16, "norm.bias": 16, "mix.weight": (16, 16), "out.weight": (4, 16), "out.bias": 4}
WEIGHTS = {
    name: np.random.default_rng(k).uniform(-0.5, 0.5, SHAPES[name]).astype("f4") for k, name in enumerate(SHAPES)
}

on_each_target = pytest.mark.parametrize("device", TARGETS, indirect=True)


def path_of(name, target, suffix="tar", version="0.27"):
    return DATA / "relax" / version / f"{name}.{target}.{suffix}"


def need_native_code():
    library_or_skip("tvm_ffi", load=False)
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("the fixtures' host code is for Linux on x86-64")


def load(name, device, **more):
    from anydevice import relax

    need_native_code()
    return relax.load(path_of(name, TARGETS[device.name], **more), device)


def rows(count, seed=0):
    return np.random.default_rng(seed).standard_normal((count, 16), "float32")


def forward(x, weights=WEIGHTS):
    gain, shift, mix, out, bias = (weights[name].astype("f8") for name in SHAPES)
    y = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + shift
    scores = np.exp(y @ mix.T @ y.T)
    return np.maximum(x + scores / scores.sum(1, keepdims=True) @ y, 0) @ out.T + bias


def assert_forward(got, x, weights=WEIGHTS):
    assert got.dtype == "float32"
    np.testing.assert_allclose(got, forward(x, weights), atol=1e-5)
