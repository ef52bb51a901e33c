"""Chooses an adapter, opens a wgpu device on it, and says what that device can do."""

import dataclasses
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import wgpu

from ...registry import ArgumentError, ArgumentTypeError, DeviceUnavailable
from .. import quirks
from ..api import Attrs
from ..target import Target
from .driver import Driver

# wgpu's name of a feature -> ours.
_FEATURES = {
    "shader-f16": "f16",
    "shader-f64": "f64",
    "shader-int64": "i64",
    "shader-float32-atomic": "atomic_f32",
    "shader-int64-atomic-all-ops": "atomic_i64",
    "subgroup": "subgroups",
    "subgroups": "subgroups",
}
_WANTED = {*_FEATURES, "immediates", "timestamp-query", "subgroup-barrier"}
# Only hand-written shaders use these.
_WANTED |= {"shader-int64-atomic-min-max", "memory-decoration-coherent", "memory-decoration-volatile"}
_WIDE_SUBGROUPS = (0x10DE, 0x1002, 0x106B, 0x5143)  # NVIDIA, AMD, Apple and Qualcomm: 32 threads or more.
_KINDS = {"DiscreteGPU": 0, "IntegratedGPU": 1, "CPU": 3}
_BACKENDS = {"Vulkan": 0, "Metal": 0, "D3D12": 1}
_BACKEND_TYPES = ("Vulkan", "Metal", "D3D12", "D3D11", "OpenGL", "OpenGLES", "WebGPU", "Null")
_CHOOSERS = ("WGPUPY_WGPU_ADAPTER_NAME", "WGPU_BACKEND_TYPE")  # wgpu reads them only where it picks the adapter.

Choose = Callable[[list[Any]], list[Any]]

# OpenGL has one context, which wgpu locks for each adapter apart, and it aborts if two threads hold it at once. Listing
# adapters takes the context and makes new ones, so the list is kept once one of OpenGL's is in use.
_listing = threading.Lock()
_kept: list[Any] = []


def open_driver(index: int, device: Any) -> Driver:
    """A driver for the user's `device`, or else for a new one on the `index`-th best adapter."""
    if device is not None and not isinstance(device, wgpu.GPUDevice):
        raise ArgumentTypeError(f"device= must be a wgpu.GPUDevice, not {type(device).__name__}.")
    if device is not None and index:
        raise ArgumentError("device= already chooses the adapter: open 'webgpu' without an index.")
    # These are what a wgpu raises that is not laid out as the ones we know.
    with suppress(ImportError, AttributeError, OSError, RuntimeError):
        from . import private

        if private.is_known() and os.environ.get("ANYDEVICE_WGPU_PUBLIC", "0") == "0":
            if device is None:
                device = _request_device(private.adapters, index)
                private.untie(device)
            return private.PrivateDriver(device)
    return Driver(device or _request_device(lambda choose: choose(wgpu.gpu.enumerate_adapters_sync()), index))


def attrs_of(device: Any) -> Attrs:
    limits, info = device.limits, device.adapter.info
    x, y, z = (limits[f"max-compute-workgroup-size-{axis}"] for axis in "xyz")
    blocks = limits["max-compute-workgroups-per-dimension"]
    features = {"graphs", "wrap", *(ours for theirs, ours in _FEATURES.items() if theirs in device.features)}
    if "i64" not in features:
        features -= {"f64", "atomic_i64"}  # Generated f64 code works on the bits.
    if {"f64", "atomic_i64"} <= features:
        features.add("atomic_f64")
    return Attrs(
        f"{info['device']} ({info['backend_type']})",
        ("wgsl",),
        frozenset(features),
        max_buffer_bytes=min(limits["max-buffer-size"], 2**48) // 4 * 4,
        max_binding_bytes=limits["max-storage-buffer-binding-size"] // 4 * 4,
        max_buffers=limits["max-storage-buffers-per-shader-stage"],
        max_grid=(blocks, blocks, blocks),
        max_block=(x, y, z),
        max_threads=limits["max-compute-invocations-per-workgroup"],
        max_shared_bytes=limits["max-compute-workgroup-storage-size"],
        alignment=max(limits["min-storage-buffer-offset-alignment"], limits["min-uniform-buffer-offset-alignment"]),
        software=info["adapter_type"] == "CPU",
        quirks=quirks_of(info),
    )


def generated_for(device: Any, attrs: Attrs) -> Target:
    """The device's target, with what only generated code is told of it. lang/wgsl explains the hints."""
    info, features = device.adapter.info, {*attrs.features, "table_buffer"}
    # On Direct3D, wgpu works out a subgroup's number by guessing which threads it has.
    if info["backend_type"] == "D3D12" or attrs.max_block[0] < attrs.max_threads:
        features.discard("subgroups")
    if info["backend_type"] != "Metal" and info.get("vendor_id") not in _WIDE_SUBGROUPS:
        features.add("narrow_subgroups")
    if info["backend_type"] == "Vulkan":
        features.add("unproved_barriers")
    if info["vendor"] == "llvmpipe":
        features.add("ordered_subgroups")
    return dataclasses.replace(attrs.target, features=features)


def quirks_of(info: Mapping[str, Any]) -> frozenset[str]:
    """By an adapter's info. On Vulkan its "vendor" is the driver's name, which tells NVIDIA's own from Mesa's."""
    tried = {("Vulkan", "NVIDIA"): quirks.NVIDIA_VULKAN, ("Vulkan", "llvmpipe"): quirks.LAVAPIPE}
    untried = quirks.METAL if info["backend_type"] == "Metal" else quirks.OTHER_GPU
    if info["adapter_type"] == "CPU":
        untried |= quirks.LAVAPIPE
    return tried.get((info["backend_type"], info["vendor"]), untried)


def ranked(adapters: list[Any]) -> list[Any]:
    """Best first, real GPUs before software. Each graphics API lists the same GPUs again, so one API's are kept."""
    adapters = sorted(
        adapters, key=lambda a: (_KINDS.get(a.info["adapter_type"], 2), _BACKENDS.get(a.info["backend_type"], 2))
    )
    return [a for a in adapters if a.info["backend_type"] == adapters[0].info["backend_type"]]


def _chooser() -> Choose:
    """What keeps the adapters that the environment allows."""
    name, backend = (os.environ.get(variable, "").strip() for variable in _CHOOSERS)
    if backend not in (*_BACKEND_TYPES, "", "Undefined"):
        known = ", ".join(_BACKEND_TYPES)
        warnings.warn(f"WGPU_BACKEND_TYPE={backend!r} is ignored: it is none of {known}.", RuntimeWarning, stacklevel=1)
    # As in wgpu, a name goes before a backend, and OpenGL's adapters serve for OpenGLES.
    backend = backend.removesuffix("ES") if backend in _BACKEND_TYPES and not name else ""
    return lambda adapters: [a for a in adapters if name in a.summary and backend in ("", a.info["backend_type"])]


def _adapters(find: Callable[[Choose], list[Any]]) -> list[Any]:
    allowed = _chooser()

    def choose(listed: list[Any]) -> list[Any]:
        chosen = ranked(allowed(listed))
        if chosen and chosen[0].info["backend_type"] == "OpenGL":
            _kept[:] = listed
        return chosen

    return choose(_kept) if _kept else find(choose)


def _request_device(find: Callable[[Choose], list[Any]], index: int) -> Any:
    try:
        with _listing, _quiet_mesa():
            adapters = _adapters(find)
            if index < len(adapters):
                # With no limits named, wgpu asks for all that the adapter has.
                return adapters[index].request_device_sync(required_features=list(_WANTED & adapters[index].features))
    except (RuntimeError, OSError, wgpu.GPUError) as error:
        raise DeviceUnavailable(f"wgpu could not open an adapter: {error}. Update the GPU's driver.") from error
    if adapters:
        known = ", ".join(f"webgpu:{i} ({a.info['device']})" for i, a in enumerate(adapters))
        raise DeviceUnavailable(f"there is no webgpu:{index}. This machine has {known}.")
    for variable in _CHOOSERS:
        if wanted := os.environ.get(variable):
            raise DeviceUnavailable(f"no WebGPU adapter matches {variable}={wanted!r}. Unset it.")
    raise DeviceUnavailable(
        "WebGPU found no adapter. Install the GPU's Vulkan driver or, on Linux without a GPU, lavapipe: "
        "apt-get install mesa-vulkan-drivers libvulkan1"
    )


@contextmanager
def _quiet_mesa() -> Iterator[None]:
    """Mesa looks for a display under XDG_RUNTIME_DIR, and complains on stderr where that is unset."""
    if os.name != "posix" or "XDG_RUNTIME_DIR" in os.environ:
        yield
        return
    os.environ["XDG_RUNTIME_DIR"] = os.devnull
    try:
        yield
    finally:
        os.environ.pop("XDG_RUNTIME_DIR", None)
