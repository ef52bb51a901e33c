"""How work is shared out on each kind of device."""

import os
from typing import NamedTuple

from ..devices import Attrs


class Style(NamedTuple):
    threads: int  # The most in a block that works along one row. 1: threads never work together.
    run: int  # Neighbours that a thread loads at once.
    units: int  # Blocks that run side by side, each with a multiprocessor or a core to itself.
    busy: int  # Threads that it takes to keep them all busy.
    longest: int  # The most items that a thread adds in a row. More round worse, and lavapipe cuts loops short.


GPU = Style(threads=256, run=4, units=132, busy=2**18, longest=1024)
CPU = Style(threads=32, run=1, units=os.cpu_count() or 1, busy=1, longest=512)
PLAIN = Style(threads=1, run=1, units=1, busy=1, longest=1024)


def style_of(attrs: Attrs) -> Style:
    """A GPU that is imitated, or any device that has small blocks, gets the shortest code."""
    style = CPU if attrs.vector_bits else PLAIN if attrs.software else GPU
    is_small = min(attrs.max_threads, attrs.max_block[0]) < style.threads or attrs.max_shared_bytes < 2**14
    return PLAIN if is_small else style
