"""Turns the loss of a backend's connection into `DeviceLost`, whichever of its calls meets it."""

from typing import TYPE_CHECKING, Any, cast

from ..registry import DeviceLost

if TYPE_CHECKING:
    from .api import DeviceAPI

# What Python raises when the process or machine at the other end has gone.
GONE = (ConnectionError, EOFError)


def lost(api: "DeviceAPI", error: BaseException) -> DeviceLost:
    return DeviceLost(f"{api.attrs.name} is lost, and its buffers with it ({error!r}). Close it, and open it again.")


def guarded(api: "DeviceAPI") -> "DeviceAPI":
    """The backend as the core calls it."""
    return cast("DeviceAPI", _Guarded(api))


class _Guarded:
    def __init__(self, api: "DeviceAPI") -> None:
        self._api, self.attrs = api, api.attrs

    def __getattr__(self, name: str) -> Any:
        api = self._api
        if not callable(value := getattr(api, name)):
            return value

        def call(*args: Any) -> Any:
            try:
                return getattr(api, name)(*args)
            except GONE as error:
                raise lost(api, error) from error

        setattr(self, name, call)
        return call
