"""What a code generator may know of the device that its code is for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real

from ..registry import ArgumentError, ArgumentTypeError
from . import quirks


@dataclass(frozen=True, kw_only=True)
class Target:
    """The part of a device's `Attrs` that code can depend on. `Target()` stands for a device that is not known."""

    features: frozenset[str] = frozenset()
    max_threads: int = 1024
    max_shared_bytes: int = 48 * 1024
    max_buffers: int = 4096
    vector_bits: int = 0  # Of the vectors in which a generator may pack threads. 0: the device does that itself.
    quirks: frozenset[str] | None = None  # Faults of its driver. None: all that drivers of the format have shown.

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", _words("features", self.features))
        object.__setattr__(self, "quirks", known_quirks(self.quirks))
        for field in ("max_threads", "max_shared_bytes", "max_buffers", "vector_bits"):
            if not isinstance(value := getattr(self, field), Real):
                raise ArgumentTypeError(f"a Target's {field} is a number, not {value!r:.100}.")


def check_target(target: object) -> None:
    if not isinstance(target, Target | None):
        raise ArgumentTypeError(f"target= takes a devices.Target, such as dev.attrs.target, not {target!r:.100}.")


def known_quirks(given: Iterable[str] | None) -> frozenset[str] | None:
    """A misspelt name would turn a work-round off in silence."""
    if given is None:
        return None
    names = _words("quirks", given)
    if unknown := sorted(name for name in map(str, names - quirks.ALL) if "." not in name):
        raise ArgumentError(
            f"no quirk is called {unknown[0]!r}. Choose among {', '.join(sorted(quirks.ALL))}; "
            "or for a plugin's own, give a name with a dot, such as 'myplugin.slow_division'."
        )
    return names


def _words(field: str, given: Iterable[str]) -> frozenset[str]:
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise ArgumentTypeError(f"{field} takes a set of names, not {given!r:.100}.")
    return frozenset([given] if isinstance(given, str) else given)
