"""What a code generator may know of the device that its code is for."""

from collections.abc import Iterable
from dataclasses import dataclass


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
        object.__setattr__(self, "features", words(self.features))
        if self.quirks is not None:
            object.__setattr__(self, "quirks", words(self.quirks))


def words(given: Iterable[str]) -> frozenset[str]:
    return frozenset([given] if isinstance(given, str) else given)
