"""Skipping a test for what this machine lacks."""

import os

import pytest

from anydevice import devices, registry
from anydevice.devices.cuda import nvrtc

FEATURES = {"float16": "f16", "float64": "f64", "int64": "i64"}


def open_or_skip(name, **options):
    """Only absence skips, and not even that for the devices named in ANYDEVICE_REQUIRE."""
    try:
        return devices.open(name, **options)
    except registry.DeviceUnavailable as absent:
        if name in os.environ.get("ANYDEVICE_REQUIRE", "").split(","):
            pytest.fail(f"{name} is required, but: {absent}")
        pytest.skip(str(absent))


def compile_cuda(source, *arch):
    """A cubin, or for an `arch` such as "compute_90", PTX."""
    try:
        return nvrtc.compile_source(source, *arch)
    except registry.DeviceUnavailable as absent:
        pytest.skip(str(absent))


def need(device, *types):
    """Skip the test if the device lacks one of these, which have NumPy's names or the language's."""
    for feature in ({FEATURES.get(type, type) for type in types} & set(FEATURES.values())) - device.attrs.features:
        pytest.skip(f"{device.name} has no {feature}")
