"""WebGPU's subgroups as warps. Neither their size nor which threads they hold is promised, so the code finds out.

A block is launched as one row, since wgpu has subgroups' ids in no other. If all its subgroups are full, each thread
takes its local id from its place in them: so they hold threads in a row, however the driver has dealt those out. If
they are not full, or are smaller than a warp, the block goes through shared memory.
"""

import math

from ...devices import Target
from .. import ir
from ..ir.build import Names

_WARP = 32
_NARROW_WARP = 8  # For a target that has "narrow_subgroups". A wrong guess costs only speed.
# A driver that is known to fill subgroups in order. lavapipe runs both arms of each branch that it cannot decide.
_ORDERED = "ordered_subgroups"


def warp_for(target: Target, block: tuple[int, int, int]) -> int:
    """The size of warp to write code for, or 0."""
    warp = _NARROW_WARP if "narrow_subgroups" in target.features else _WARP
    may_serve = math.prod(block) % warp == 0 or _ORDERED in target.features
    return warp if "subgroups" in target.features and may_serve else 0


class Subgroups:
    """The entry point's `block`, more `params` for it, and the `opening` lines that work out ids from those."""

    def __init__(self, target: Target, block: tuple[int, int, int], names: Names) -> None:
        self._shape, threads = block, math.prod(block)
        self.block, self.params = (threads, 1, 1), list[str]()

        def builtin(name: str) -> str:
            self.params.append(f"@builtin({name}) {(given := names.new(name))}: u32")
            return given

        self._thread, self._size = builtin("local_invocation_index"), builtin("subgroup_size")
        self._lane, self.opening = builtin("subgroup_invocation_id"), list[str]()
        if _ORDERED not in target.features:
            full, thread, size = names.new("full"), names.new("thread"), names.new("full_size")
            count, number = builtin("num_subgroups"), builtin("subgroup_id")
            self.opening = [
                f"let {full} = {count} * {self._size} == {threads}u;",
                f"let {thread} = select({self._thread}, {number} * {self._size} + {self._lane}, {full});",
                f"let {size} = select(0u, {self._size}, {full});",
            ]
            self._thread, self._size = thread, size

    def id(self, id: ir.Id) -> str:
        if id.of != "local":
            return f"i32({self._lane if id.of == 'lane' else self._size})"
        below, above = math.prod(self._shape[: id.axis]), math.prod(self._shape[id.axis + 1 :])
        return f"i32({self._thread}{f' / {below}u' * (below > 1)}{f' % {self._shape[id.axis]}u' * (above > 1)})"
