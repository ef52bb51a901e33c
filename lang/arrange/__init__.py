"""Chooses how the threads of a launch run: which axis lies along a warp or a gang, and in what blocks.

That is ours to choose for a kernel that knows its threads only by their global ids.
"""

from .choice import for_gangs, for_warps

__all__ = ["for_gangs", "for_warps"]
