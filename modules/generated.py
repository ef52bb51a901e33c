"""A function that is held as IR, and the code that generators make of it."""

import inspect
from collections.abc import Callable
from typing import Any

from ..devices import FunctionInfo, Target
from ..registry import NotFound
from ..registry.manager import offered
from .geometry import Places

Code = str | bytes

# Each gives the kernel, and where it counts on whole blocks. `lang`, which is above this layer, adds that of "ir".
DECODERS: dict[str, Callable[[Code, FunctionInfo], tuple[Any, Places]]] = {}


class Generated:
    """It does not refer to its module, so a backend may keep it for as long as a launcher lives."""

    def __init__(self, ir: Code, info: FunctionInfo) -> None:
        self._ir, self._info = ir, info
        self._codes: dict[tuple[str, Target | None], Code] = {}
        self.whole_blocks: Places = {}  # Known once there is code.

    def code(self, format: str, target: Target) -> Code:
        generators = offered("generators")
        if format not in generators or "ir" not in DECODERS:
            raise NotFound(f"no plugin generates {format!r}. There are generators for: {', '.join(generators)}.")
        generate = generators[format]
        asked = {"target": target} if _asks_for_target(generate) else {}
        key = format, asked.get("target")
        if key not in self._codes:
            kernel, self.whole_blocks = DECODERS["ir"](self._ir, self._info)
            self._codes[key] = generate(kernel, **asked)
        return self._codes[key]


def _asks_for_target(generate: Callable[..., Any]) -> bool:
    """A parameter whose default is something else, such as "sm_80", is the generator's own."""
    try:
        _, *others = inspect.signature(generate).parameters.values()
        if inspect.isfunction(generate):  # A wrapper need not take all that the wrapped one does.
            inspect.signature(generate, follow_wrapped=False).bind_partial(None, target=None)
    except (ValueError, TypeError):  # A function in C may have no signature.
        return False
    return any(p.name == "target" and (p.default is p.empty or isinstance(p.default, Target | None)) for p in others)
