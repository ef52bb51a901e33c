"""A function that is held as IR, and the code that generators make of it."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from ..devices import Attrs, FunctionInfo, Param, Target
from ..devices.api import Triple
from ..devices.layout import Form
from ..registry import NotFound
from ..registry.manager import offered
from .geometry import Places

Code = str | bytes
# For each visible parameter: a strided array's form, the dtype of a scalar that is in a device's memory, or None.
# A call that has only None has no forms at all.
Forms = tuple[Form | str | None, ...]


class Arrangement(NamedTuple):
    """Another way to run the same threads."""

    axes: Triple  # For each axis of the device's grid, that of the launch.
    block: Triple
    fixed: tuple[tuple[int, int], ...]  # The index of each parameter that the code takes for a constant, and its value.
    spread: bool = False  # Whether the code shares out each thread's loops among the lanes of vectors.


class Arranged(NamedTuple):
    code: Code
    info: FunctionInfo
    arrangement: Arrangement
    watched: list[int]
    whole_blocks: Places


class Arranger(Protocol):
    """Of one kernel on one device. A choice follows from the threads, and from the parameters that are `watched`."""

    watched: list[int]

    def choose(self, threads: Triple, sizes: Sequence[int]) -> Arrangement | None: ...

    def kernel(self, arrangement: Arrangement) -> Any: ...


class Decoded(NamedTuple):
    kernel: Any
    whole_blocks: Places
    arranger: Callable[[str, Attrs], Arranger | None]  # Of a format. None if every launch runs as it was written.
    specialised: Callable[[Forms], "Decoded"]  # The forms are of all its parameters.
    lowered: Callable[[Any, Callable[..., Any], Target], Any]  # A variant of the kernel, as a generator takes it.


# `lang`, which is above this layer, adds that of "ir".
DECODERS: dict[str, Callable[[Code, FunctionInfo], Decoded]] = {}


class Generated:
    """It does not refer to its module, so a backend may keep it for as long as a launcher lives."""

    def __init__(self, ir: Code, info: FunctionInfo) -> None:
        self._ir, self.info = ir, info
        self._codes: dict[tuple[str, Target | None, Arrangement | None], Code] = {}
        self._specialised: dict[Forms, Generated] = {}

    @cached_property
    def decoded(self) -> Decoded:
        if "ir" not in DECODERS:
            raise NotFound(f"{self.info.name} is held as IR, which nothing here reads. Import anydevice.lang.")
        return DECODERS["ir"](self._ir, self.info)

    def specialised(self, forms: Forms) -> "Generated":
        """The same function for arguments of these forms. It has more hidden parameters."""
        if forms not in self._specialised:
            shown = iter(forms)
            decoded = self.decoded.specialised(tuple(None if p.hidden else next(shown) for p in self.info.params))
            variant = Generated(self._ir, decoded.kernel.info)
            variant.decoded = decoded
            self._specialised[forms] = variant
        return self._specialised[forms]

    def code(self, format: str, target: Target, variant: tuple[Arrangement, Any] | None = None) -> Code:
        """Of the kernel as it was written, or of the one that an arrangement has made of it."""
        generators = offered("generators")
        if format not in generators:
            raise NotFound(f"no plugin generates {format!r}. There are generators for: {', '.join(generators)}.")
        generate = generators[format]
        asked = {"target": target} if _asks_for_target(generate) else {}
        arrangement, kernel = variant or (None, self.decoded.kernel)
        key = format, target if asked or kernel.tiles else None, arrangement
        if key not in self._codes:
            self._codes[key] = generate(self.decoded.lowered(kernel, generate, target), **asked)
        return self._codes[key]

    def arranged(self, format: str, attrs: Attrs, threads: Triple, size: Callable[[Param], int]) -> Arranged:
        arranger = self.decoded.arranger(format, attrs)
        watched = arranger.watched if arranger else []
        sizes = [size(self.info.params[k]) for k in watched]
        chosen = arranger.choose(threads, sizes) if arranger else None
        variant = (chosen, arranger.kernel(chosen)) if arranger and chosen else None
        arrangement = chosen or Arrangement((0, 1, 2), self.info.block or (1, 1, 1), ())
        code, info = self.code(format, attrs.target, variant), variant[1].info if variant else self.info
        return Arranged(code, info, arrangement, watched, self.decoded.whole_blocks)


def _asks_for_target(generate: Callable[..., Any]) -> bool:
    """A parameter whose default is something else, such as "sm_80", is the generator's own."""
    try:
        _, *others = inspect.signature(generate).parameters.values()
        if inspect.isfunction(generate):  # A wrapper need not take all that the wrapped one does.
            inspect.signature(generate, follow_wrapped=False).bind_partial(None, target=None)
    except (ValueError, TypeError):  # A function in C may have no signature.
        return False
    return any(p.name == "target" and (p.default is p.empty or isinstance(p.default, Target | None)) for p in others)
