"""The table of named global functions, as TVM's runtime has one."""

import difflib
from collections.abc import Callable
from typing import Any

from .errors import ArgumentError, ArgumentTypeError, NotFound
from .manager import offered

_PREFIXES = {"backends": "device_api.", "loaders": "ffi.Module.load_from_bytes.", "generators": "target.build."}
_registered: dict[str, Callable[..., Any]] = {}
# Kind -> what makes a global function of such an offer and its name. The layer that owns the kind puts it here.
ADAPTERS: dict[str, Callable[[Callable[..., Any], str], Callable[..., Any]]] = {}


def _table() -> dict[str, Callable[..., Any]]:
    from_plugins = {
        prefix + name: ADAPTERS[kind](offer, name) if kind in ADAPTERS else offer
        for kind, prefix in _PREFIXES.items()
        for name, offer in offered(kind).items()
    }
    return from_plugins | _registered


def register_function(name: str, function: Callable[..., Any] | None = None, *, override: bool = False) -> Any:
    """Put `function` in the table and return it. Without `function`, this is a decorator."""
    if function is None:
        return lambda function: register_function(name, function, override=override)
    if not isinstance(name, str) or not callable(function):
        raise ArgumentTypeError(f"register_function takes a name and a callable, not {name!r} and {function!r}.")
    if not override and name in _table():
        raise ArgumentError(f"a global function is already called {name!r}: pass override=True to replace it.")
    _registered[name] = function
    return function


def get_function(name: str) -> Callable[..., Any]:
    """The global function of that name."""
    table = _table()
    if not isinstance(name, str) or name not in table:
        close = "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(str(name), table, 1))
        raise NotFound(f"no global function is called {name!r}: registry.list_functions() lists them.{close}")
    return table[name]


def list_functions() -> list[str]:
    """The names in the table, sorted."""
    return sorted(_table())
