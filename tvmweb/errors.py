"""The host's one error class."""

from ..registry import Error


class GuestError(Error, RuntimeError):
    """The library failed a check or trapped. The message is the library's own."""
