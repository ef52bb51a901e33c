"""What a pass is told besides the kernel."""

from collections.abc import Callable
from typing import NamedTuple


class Context(NamedTuple):
    """What one generator can write, for one target."""

    has: Callable[[str, str], bool]  # Whether it can write an operator on a type, one of `INTERNAL` too.
    fresh: Callable[[str], str]  # Makes a name for a new variable or array, of a hint.
    quirks: frozenset[str] = frozenset()
    warp: int = 0  # Threads in a row that can shuffle.
    simd: bool = False  # Whether it packs threads in the lanes of vectors itself, with `lang.simd`.
