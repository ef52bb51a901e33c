"""What a pass is told besides the kernel."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

from ..ir.declare import Location


class Context(NamedTuple):
    """What one generator can write, for one target."""

    has: Callable[[str, str], bool]  # Whether it can write an operator on a type, one of `INTERNAL` too.
    fresh: Callable[[str], str]  # Makes a name for a new variable or array, of a hint.
    quirks: frozenset[str] = frozenset()
    warp: int = 0  # Threads in a row that can shuffle.
    simd: bool = False  # Whether it packs threads in the lanes of vectors itself, with `lang.simd`.
    warps_vary: bool = False  # Whether only the running code knows if it has such warps.


def where(location: Location | None) -> tuple[str, int]:
    """The file and line for a warning. A kernel that was saved without its lines has none."""
    return (location.file, location.line) if location else ("<kernel>", 0)


def warn(kernel: str, location: Location | None, problem: str) -> None:
    warnings.warn_explicit(f"kernel {kernel!r}: {problem}", RuntimeWarning, *where(location))
