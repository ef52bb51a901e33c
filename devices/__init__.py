"""Devices, their buffers, and the contract that a backend fulfils."""

from .. import registry
from . import builtin
from .api import Attrs, Copy, DeviceAPI, Fill, Launch
from .buffer import Buffer
from .device import Device, Scope
from .graph import Graph
from .info import FunctionInfo, Param
from .opening import available, get, open
from .pool import Memory
from .probe import Probe
from .profile import Profile
from .reading import Reading
from .streams import Event, Stream
from .target import Target

__all__ = [
    "Attrs",
    "Buffer",
    "Copy",
    "Device",
    "DeviceAPI",
    "Event",
    "Fill",
    "FunctionInfo",
    "Graph",
    "Launch",
    "Memory",
    "Param",
    "Probe",
    "Profile",
    "Reading",
    "Scope",
    "Stream",
    "Target",
    "available",
    "get",
    "open",
]

# The entry point names the same module. This serves a copy that was never installed, and so has no entry points.
registry.register(builtin, "anydevice-devices")
