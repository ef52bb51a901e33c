"""Finds and opens devices by name."""

import contextlib
import functools
import inspect
import operator
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from ..registry import ArgumentError, ArgumentTypeError, DeviceUnavailable, Error, NotFound, StateError, plugins
from ..registry.functions import ADAPTERS
from ..registry.manager import offered
from . import exchange, lifetime
from .api import Attrs, DeviceAPI
from .device import Device

_lock = threading.RLock()
_shared: dict[tuple[Callable[..., Any], str, int], Device] = {}
_absent: dict[Callable[..., Any], str] = {}  # Why `ranked` passes over a backend. Asking again can take long.
_opening = ContextVar("opening", default=False)


class _Forked(DeviceUnavailable, StateError):
    pass


def open(name: str | None = None, *, max_memory: int | None = None, **options: Any) -> Device:
    """A private device, such as "wasm" or "cuda:1"; by default of the best kind. It is a context manager.

    `max_memory` is a hard budget in bytes for its buffers. Other options go to the backend.
    """
    factory, name, index = _find(get()._queue.label if name is None else name)
    label = f"{name}:{index}" if index else name
    if factory in lifetime.unusable:
        raise _Forked(f"{label} cannot open in a child whose parent had opened it. {lifetime.FORK_ADVICE}")
    if inspect.isabstract(factory):
        missing = ", ".join(sorted(getattr(factory, "__abstractmethods__", ())))
        raise ArgumentTypeError(f"the backend {name!r} is incomplete: give its class the methods {missing}.")
    signature = inspect.signature(factory)
    if max_memory is not None:
        max_memory = _budget(max_memory)
        if "max_memory" in signature.parameters:
            options["max_memory"] = max_memory
    if index:
        if "index" not in signature.parameters:
            raise DeviceUnavailable(f"there is no {label}: this backend has one device, {name!r}.")
        options["index"] = index
    try:
        signature.bind(**options)
    except TypeError as error:
        known = ", ".join(sorted({"max_memory", *signature.parameters}))
        raise ArgumentTypeError(f"cannot open {label}: {error}. Its options are: {known}.") from None
    outer = _opening.set(True)
    try:
        api = factory(**options)
    except ImportError as error:
        raise DeviceUnavailable(f"{label} cannot open: {error}. Install the library that it needs.") from error
    finally:
        _opening.reset(outer)
    if not isinstance(api, DeviceAPI) or not isinstance(getattr(api, "attrs", None), Attrs):
        raise ArgumentTypeError(f"the backend {name!r} must be a devices.DeviceAPI whose `attrs` is a devices.Attrs.")
    if not api.fork_safe:
        lifetime.started.update((factory, type(api)))
    return Device(api, name, label, max_memory)


def get(name: str | None = None) -> Device:
    """The process's shared device of that name; by default the one in ANYDEVICE_DEVICE, or else the best here."""
    if name is None:
        reasons: list[str] = []
        if device := chosen() or next(ranked(reasons), None):
            return device
        raise DeviceUnavailable("no device opens here. " + " ".join(reasons))
    key = _find(name)
    with _lock:
        if key not in _shared or _shared[key]._queue.pool.closed:
            _shared[key] = open(name)
            _absent.pop(key[0], None)
        return _shared[key]


def chosen() -> Device | None:
    """The default that the environment names, if it does."""
    if not (name := os.environ.get("ANYDEVICE_DEVICE")):
        return None
    try:
        return get(name)
    except (NotFound, DeviceUnavailable) as error:
        raise type(error)(f"the environment variable ANYDEVICE_DEVICE is {name!r}, and {error}") from None


exchange.OPENERS[:] = [get]


def available() -> list[str]:
    """The names that open here, best first."""
    return [device.name for device in ranked([])]


def ranked(reasons: list[str]) -> Iterator[Device]:
    """The shared devices, best first, each opened only when it is reached. Why others fail goes into `reasons`."""
    backends = offered("backends")
    software = []
    names = [name for name in backends if not getattr(backends[name], "by_name_only", False)]
    for name in sorted(names, key=lambda name: -getattr(backends[name], "priority", 0)):
        try:
            if backends[name] in _absent:
                raise DeviceUnavailable(_absent[backends[name]])
            device = get(name)
        except Exception as error:
            if isinstance(error, DeviceUnavailable):
                _absent[backends[name]] = str(error)
            reasons.append(f"{name}: {error}")
            if not isinstance(error, Error):
                warnings.warn(f"the backend {name!r} failed to open: {error!r}", RuntimeWarning, stacklevel=3)
            continue
        if device.attrs.software:
            software.append(device)
        else:
            yield device
    yield from software


def _global_function(backend: Any, name: str) -> Callable[..., DeviceAPI]:
    """`device_api.NAME`, whose call gives the shared device's API.

    In all else it stands for the backend, so that a plugin can derive from it, offer it, or call it to make its own.
    """

    def call(*args: Any, **options: Any) -> DeviceAPI:
        return backend(*args, **options) if args or options or _opening.get() else get(name).api

    if not isinstance(backend, type):
        return functools.wraps(backend)(call)
    backend = next((original for (original, _), made in [*_stand_ins.items()] if made is backend), backend)
    if (backend, name) not in _stand_ins:
        _stand_ins[backend, name] = _stand_in(backend, call)
    return _stand_ins[backend, name]


def _stand_in(backend: type, call: Callable[..., DeviceAPI]) -> type:
    """A real class, as `issubclass` takes nothing else. One that derives from it gets the backend for its base."""

    def derived(_: type, name: str, bases: tuple[type, ...], body: dict[str, Any], **options: Any) -> type:
        return type(backend)(name, tuple(backend if base is made else base for base in bases), body, **options)

    kind: Any = type("StandIn", (type(backend),), {})
    body = {"__doc__": backend.__doc__, "__module__": backend.__module__, "__signature__": inspect.signature(backend)}
    made = kind(backend.__name__, (backend,), body)
    kind.__new__, kind.__call__ = staticmethod(derived), staticmethod(call)
    kind.__instancecheck__ = lambda _, api: backend in type(api).__mro__
    kind.__subclasscheck__ = lambda _, other: backend in other.__mro__
    kind.__eq__, kind.__hash__ = lambda _, other: other is made or other is backend, lambda _: hash(backend)
    kind.__setattr__ = lambda _, name, value: setattr(backend, name, value)
    kind.__delattr__ = lambda _, name: delattr(backend, name)
    return made


_stand_ins: dict[tuple[type, str], type] = {}
ADAPTERS["backends"] = _global_function


def _find(name: object) -> tuple[Callable[..., Any], str, int]:
    if not isinstance(name, str):
        raise ArgumentTypeError(f"a device's name is a str such as 'wasm' or 'cuda:1', not {name!r}.")
    backends = offered("backends")
    kind, colon, index = name.partition(":")
    if kind not in backends or (colon and not (index.isascii() and index.isdigit() and len(index) < 10)):
        failed = "".join(f" The plugin {p.name!r} failed to load: {p.error}." for p in plugins() if p.error)
        raise NotFound(f"no device is called {name!r}. The known ones are: {', '.join(backends)}.{failed}")
    return backends[kind], kind, int(index or 0)


def _budget(max_memory: Any) -> int:
    with contextlib.suppress(TypeError):
        if operator.index(max_memory) > 0:
            return operator.index(max_memory)
    raise ArgumentError(f"max_memory must be a positive whole number of bytes, not {max_memory!r}.")


def _new_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)
