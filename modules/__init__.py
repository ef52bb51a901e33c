"""Modules of device functions: loading them, calling them and saving them."""

from .. import registry
from ..devices import FunctionInfo, Param
from . import builtin
from .function import Function
from .loading import from_source, load
from .module import Module

__all__ = ["Function", "FunctionInfo", "Module", "Param", "from_source", "load"]

# The entry point names the same module. This serves a copy that was never installed, and so has no entry points.
registry.register(builtin, "anydevice-modules")
