"""Finds plugins and collects what they offer. A broken one is reported and skipped."""

import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import pluggy

from . import hooks
from .errors import ArgumentError, NotFound

_KINDS = ("backends", "loaders", "generators")


@dataclass(frozen=True)
class Plugin:
    """A plugin, with the names that it adds or the reason that it was skipped."""

    name: str
    backends: tuple[str, ...] = ()
    loaders: tuple[str, ...] = ()
    generators: tuple[str, ...] = ()
    error: str | None = None


_manager = pluggy.PluginManager(hooks.PROJECT)
_manager.add_hookspecs(hooks)
_lock = threading.RLock()
_offers: dict[str, dict[str, dict[str, Callable[..., Any]]]] = {}  # plugin -> kind -> name -> callable
_failures: dict[str, str] = {}
_discovered = False
_discovering: set[int] = set()  # Threads. A plugin's import may itself ask for the plugins.


def register(plugin: object, name: str | None = None) -> str | None:
    """Add a module or object that has hooks, and return its name. A broken one gives a warning and None.

    Where two plugins offer one name, the earlier keeps it and the later is skipped.
    """
    with _lock:
        if _manager.is_registered(plugin):
            return _manager.get_name(plugin)
        name = name or str(getattr(plugin, "__name__", f"{type(plugin).__name__}-{id(plugin):x}"))
        try:
            _manager.register(plugin, name)
            _offers[name] = _collect(plugin, name)
        except (Exception, SystemExit) as error:
            if _manager.is_registered(plugin):  # pluggy leaves the hooks it took before the bad one live.
                _manager.unregister(plugin)
            _report(name, error)
            return None
        _failures.pop(name, None)
        return name


def unregister(plugin: object) -> None:
    """Remove a plugin, given itself or its name. Devices that it opened stay open."""
    with _lock:
        name = plugin if isinstance(plugin, str) else _manager.get_name(plugin)
        if name is None or name not in _offers:
            raise NotFound(f"{plugin!r} is not a registered plugin: registry.plugins() lists them.")
        _manager.unregister(name=name)
        del _offers[name]


def plugins() -> list[Plugin]:
    """Every plugin, those that failed to load included."""
    _discover()
    with _lock:
        loaded = [
            Plugin(name, tuple(offer["backends"]), tuple(offer["loaders"]), tuple(offer["generators"]))
            for name, offer in _offers.items()
        ]
        return loaded + [Plugin(name, error=error) for name, error in _failures.items()]


def offered(kind: str) -> dict[str, Callable[..., Any]]:
    """All the "backends", "loaders" or "generators" by name, in the order of registration."""
    _discover()
    with _lock:
        table: dict[str, Callable[..., Any]] = {}
        for offer in _offers.values():
            table |= {name: value for name, value in offer[kind].items() if not (name in table and _yields(value))}
        return table


def backend_names() -> list[str]:
    """The name of every registered backend, whether or not it opens here."""
    return list(offered("backends"))


def _collect(plugin: object, plugin_name: str) -> dict[str, dict[str, Callable[..., Any]]]:
    _manager.check_pending()  # Catches a misspelt hook.
    offer: dict[str, dict[str, Callable[..., Any]]] = {kind: {} for kind in _KINDS}
    for kind in _KINDS:
        # One plugin at a time, as a joint hook call would let one failure take the others down.
        hook = f"anydevice_{kind}"
        impls = [impl for impl in getattr(_manager.hook, hook).get_hookimpls() if impl.plugin_name == plugin_name]
        if not impls and hasattr(plugin, hook):
            raise ArgumentError(f"{hook} needs the decorator @registry.hookimpl")
        for impl in impls:
            offer[kind].update(_checked(kind, impl.function()))
    return offer


def _checked(kind: str, table: object) -> Mapping[str, Callable[..., Any]]:
    if table is None:
        return {}
    if not isinstance(table, Mapping) or not all(isinstance(k, str) and callable(v) for k, v in table.items()):
        raise ArgumentError(f"anydevice_{kind} must return a dict from names to callables, not {table!r}")
    for name, backend in table.items() if kind == "backends" else ():
        if ":" in name:
            raise ArgumentError(f"the backend's name {name!r} has a ':', which is kept for a device's index")
        if not isinstance(getattr(backend, "priority", 0), int | float):  # It is sorted with all the others.
            raise ArgumentError(f"the priority of the backend {name!r} must be a number")
    for owner, offer in _offers.items():
        both = sorted(offer[kind].keys() & table.keys())
        if taken := [name for name in both if not (_yields(offer[kind][name]) or _yields(table[name]))]:
            raise ArgumentError(f"{taken[0]!r} is already among the {kind} of {owner}; choose another name")
    return table


def _yields(value: object) -> bool:
    return getattr(value, "__dict__", {}).get("_yields_its_name", False)


def _discover() -> None:
    """Load the entry points, without the lock: an import may wait for another thread's, which may need it."""
    global _discovered
    if _discovered or threading.get_ident() in _discovering:
        return
    _discovering.add(threading.get_ident())
    try:
        entries = metadata.entry_points(group=hooks.PROJECT)
        # Ours go first, so that a stranger's plugin cannot take a built-in name.
        for entry in sorted(entries, key=lambda entry: (not entry.value.startswith("anydevice."), entry.name)):
            try:
                plugin = entry.load()
            except (Exception, SystemExit) as error:
                with _lock:
                    if entry.name not in _failures:
                        _report(entry.name, error)
            else:
                register(plugin, entry.name)
        _discovered = True
    finally:
        _discovering.discard(threading.get_ident())


def _report(name: str, error: BaseException) -> None:
    _failures[name] = f"{type(error).__name__}: {error}"
    warnings.warn(
        f"the anydevice plugin {name!r} was skipped: {_failures[name]}. Mend or uninstall it.",
        RuntimeWarning,
        stacklevel=3,
    )
