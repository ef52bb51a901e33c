"""The hooks that a plugin may implement. Each returns a mapping from names to what it adds."""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

PROJECT = "anydevice"

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@_hookspec
def anydevice_backends() -> Mapping[str, Callable[..., Any]]:
    """Device name -> `devices.DeviceAPI` subclass. `devices.open` calls it with the user's options."""
    ...


@_hookspec
def anydevice_loaders() -> Mapping[str, Callable[[bytes], Any]]:
    """Format name -> `load(data)`, which returns a `modules.Module`, or None if the bytes are not its format."""
    ...


@_hookspec
def anydevice_generators() -> Mapping[str, Callable[[Any], str | bytes]]:
    """Code format -> `generate(kernel)`, which turns a `lang.ir.Kernel` into code of that format.

    One that has a parameter called `target` is also given a `devices.Target` by that name.
    """
    ...
