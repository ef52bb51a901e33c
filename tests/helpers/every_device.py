"""A mark that gives the fixture `device` the debug device and the example plugin's too."""

import importlib.util

import pytest

_ABSENT = pytest.mark.skipif(not importlib.util.find_spec("anydevice_opencl"), reason="the example plugin is absent")
_NAMES = ["wasm", "cpu", "webgpu", "cuda", "debug", pytest.param("opencl", marks=_ABSENT)]

on_every_device = pytest.mark.parametrize("device", _NAMES, indirect=True)
