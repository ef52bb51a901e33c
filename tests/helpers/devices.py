"""Skipping a test for what this machine lacks."""

import importlib.util
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from anydevice import devices, registry
from anydevice.devices.cuda import nvrtc, toolkits

FEATURES = {"float16": "f16", "float64": "f64", "int64": "i64"}


def skip_unless_required(name, why, **options):
    """The absence of what ANYDEVICE_REQUIRE names is a failure."""
    if name in os.environ.get("ANYDEVICE_REQUIRE", "").split(","):
        pytest.fail(f"{name} is required, but: {why}")
    pytest.skip(why, **options)


def open_or_skip(name, **options):
    """Only absence skips."""
    try:
        return devices.open(name, **options)
    except registry.DeviceUnavailable as absent:
        skip_unless_required(name, str(absent))


def library_or_skip(name, load=True):
    """An array library, by the name of its module, which ANYDEVICE_REQUIRE may have too."""
    if not importlib.util.find_spec(name):
        skip_unless_required(name, f"{name} is not installed", allow_module_level=True)
    return load and importlib.import_module(name)


def nvrtc_or_skip(series):
    """The NVRTC of that series. ANYDEVICE_REQUIRE knows it as nvrtc12 or nvrtc13."""
    for toolkit in toolkits.installed(series):
        if toolkit.version[0] == series:
            return toolkit
    skip_unless_required(f"nvrtc{series}", f"NVRTC {series} is absent: {toolkits.SERIES[series].install}")


def compile_cuda(source, arch="sm_90"):
    """A cubin, or for an `arch` such as "compute_90", PTX. Each NVRTC that is installed must take the source."""
    found = list(toolkits.installed())
    if not found:
        pytest.skip("NVRTC is absent")
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda toolkit: nvrtc.compile_source(source, arch, toolkit), found))[0]


def need(device, *types):
    """Skip the test if the device lacks one of these, which have NumPy's names or the language's."""
    for feature in ({FEATURES.get(type, type) for type in types} & set(FEATURES.values())) - device.attrs.features:
        pytest.skip(f"{device.name} has no {feature}")
