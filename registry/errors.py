"""The error classes. Each derives from `Error` and from the built-in class a user would catch."""


class Error(Exception):
    """The base of every error that anydevice raises."""


class ArgumentTypeError(Error, TypeError):
    """An argument is of the wrong kind or dtype, or the count of arguments is wrong."""


class ArgumentError(Error, ValueError):
    """An argument is of the right kind, but its value cannot be used."""


class RangeError(Error, OverflowError, ValueError):
    """A number does not fit the type that has to hold it."""


class LimitError(Error, ValueError):
    """A request is past a limit of the device or of anydevice."""


class OutOfMemory(Error, MemoryError):
    """The device, or its budget, has no room. The device still works."""


class BoundsError(Error, IndexError):
    """An index is out of range, on the host or in a checked kernel."""


class NotFound(Error, KeyError):
    """Nothing has that name."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes.


class StateError(Error, ValueError, RuntimeError):
    """The object cannot do that now: it is freed, reset, closed, capturing or inherited by a fork."""


class FormatError(Error, ValueError):
    """A file, or its bytes, are cut, corrupt or of an unknown format."""


class FileError(Error, OSError):
    """A file or URL cannot be read or written."""


class MissingFile(FileError, FileNotFoundError):
    """A file or URL does not exist."""


class CompileError(Error, ValueError):
    """Source code cannot be compiled, at all or for this device."""


class NotSupported(Error, NotImplementedError):
    """The device or format lacks what is asked of it."""


class DeviceUnavailable(Error, RuntimeError):
    """A backend cannot open here: its library, driver or hardware is missing."""


class DeviceError(Error, RuntimeError):
    """Work failed on the device, as by a trap. The device still works."""


class DeviceLost(DeviceError):
    """The device has failed for good, and its buffers with it."""
