"""The plugin: a backend named "opencl", and a generator for the code format of that name."""

from collections.abc import Callable
from typing import Any

from anydevice import registry

from .backend import OpenCLAPI

__all__ = ["OpenCLAPI"]


@registry.hookimpl
def anydevice_backends() -> dict[str, type[OpenCLAPI]]:
    return {"opencl": OpenCLAPI}


@registry.hookimpl
def anydevice_generators() -> dict[str, Callable[..., str]]:
    return {"opencl": _generate}


def _generate(kernel: Any, target: Any) -> str:
    from .generator import generate  # Every program that lists devices loads this file; few need the printer.

    return generate(kernel, target)
