"""Plugin hooks, named global functions and the error classes."""

from .errors import (
    ArgumentError,
    ArgumentTypeError,
    BoundsError,
    CompileError,
    DeviceError,
    DeviceLost,
    DeviceUnavailable,
    Error,
    FileError,
    FormatError,
    LimitError,
    MissingFile,
    NotFound,
    NotSupported,
    OutOfMemory,
    RangeError,
    StateError,
)
from .functions import get_function, list_functions, register_function
from .hooks import hookimpl
from .manager import Plugin, backend_names, plugins, register, unregister

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "BoundsError",
    "CompileError",
    "DeviceError",
    "DeviceLost",
    "DeviceUnavailable",
    "Error",
    "FileError",
    "FormatError",
    "LimitError",
    "MissingFile",
    "NotFound",
    "NotSupported",
    "OutOfMemory",
    "Plugin",
    "RangeError",
    "StateError",
    "backend_names",
    "get_function",
    "hookimpl",
    "list_functions",
    "plugins",
    "register",
    "register_function",
    "unregister",
]
