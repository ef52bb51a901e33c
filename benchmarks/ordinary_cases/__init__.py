"""The kernels of ordinary.py.

Each file here but case.py gives `SET`, the name of the set that it adds to, and `CASES`, its functions that make a
`Case`. A file with a new `SET` is reported apart from the others.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable

from .case import Case

Maker = Callable[[], Case]


def sets() -> dict[str, dict[str, Maker]]:
    """By set, then by name. A case is made when it is first asked for, and kept."""
    found: dict[str, dict[str, Maker]] = {}
    for file in pkgutil.iter_modules(__path__):
        if file.name != "case":
            module = importlib.import_module(f"{__name__}.{file.name}")
            found.setdefault(module.SET, {}).update({make.__name__: functools.cache(make) for make in module.CASES})
    return found
