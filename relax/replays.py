"""A plan that is called again and again becomes a graph, in which a launch costs the host next to nothing."""

import contextlib
import contextvars
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from ..devices import Buffer, Graph
from ..registry import OutOfMemory, StateError
from .arguments import Array
from .copies import Copies, is_ready, overlaps
from .host import Host
from .plans import Plan

_COPIED_BYTES = 2**15  # To copy so many on a device costs about what one launch does.
_MOST_SCRATCH_BYTES = 2**28  # Kernels that need more are long, and a graph would hold it all.
_STAGED_BYTES = 2**20  # For each launch. Beside the copying of more, what a graph saves is not worth their memory.
_LEAST_PATIENCE, _MOST_PATIENCE = 2, 64

Fixed = dict[int, weakref.ref[Buffer]]


class Replay:
    """The buffers that are `fixed` are in the graph itself. The other arguments are copied to buffers that are."""

    def __init__(self, plan: Plan, arrays: Sequence[Array], fixed: Fixed) -> None:
        device, self.plan, self.outputs = plan.device, plan, plan.outputs()
        self._staged = {k: device.empty(a.shape, a.dtype) for k, a in enumerate(arrays) if k not in fixed}
        # An array of the host's is copied anyway. A large buffer in its place need not be.
        self._of_the_host = [k for k, a in enumerate(arrays) if type(a) is not Buffer and a.nbytes > _COPIED_BYTES]
        self._nothing = device.empty(0)
        with device.capture() as graph:
            plan.launch(self._buffers(arrays), self.outputs)
        held = self._graph = list[Graph]([graph])
        # The graph would keep the memory of a buffer that the caller has dropped.
        self._fixed = {k: weakref.ref(arrays[k], lambda _: held.clear()) for k in fixed}

    def serves(self, plan: Plan, arrays: Sequence[Array]) -> bool:
        if plan is not self.plan or any(each() is not arrays[k] for k, each in self._fixed.items()):
            return False
        if self._of_the_host and any(type(arrays[k]) is Buffer for k in self._of_the_host):
            return False
        for k in self._fixed:
            arrays[k].overlaps(self._nothing)  # type: ignore  # The quickest call that raises for a freed buffer.
        every = range(len(arrays))
        return not any(overlaps(arrays, k, every if k in plan.written else plan.written) for k in self._staged)

    def run(self, host: Host, arrays: Sequence[Array]) -> tuple[Any, list[int]]:
        """It gives what its launches do, and the places of the arguments that it has copied back."""
        for k, buffer in self._staged.items():
            buffer.write(arrays[k])
        said = host.replay(self._graph[0].replay)
        if not (written := self.plan.written.intersection(self._staged)):
            return said, []
        return said, Copies(arrays, self._buffers(arrays), {}).write_back(written)

    def _buffers(self, arrays: Sequence[Array]) -> list[Any]:
        return [self._staged.get(k, array) for k, array in enumerate(arrays)]


class Replays:
    """Of one function. It has one graph at a time, and waits longer before it makes each next. Use it with its lock."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._replay: Replay | None = None
        self._plan: Plan | None = None
        self._fixed: Fixed = {}
        self._calls, self._patience = 0, _LEAST_PATIENCE

    def find(self, plan: Plan, arrays: Sequence[Array]) -> Replay | None:
        if self._replay and self._replay.serves(plan, arrays):
            return self._replay
        if plan is not self._plan:
            self._plan, self._calls = plan, 0
            self._fixed = {k: weakref.ref(a) for k, a in enumerate(arrays) if type(a) is Buffer and is_ready(a)}
        self._fixed = {k: each for k, each in self._fixed.items() if each() is arrays[k]}
        self._calls += 1
        if self._calls >= self._patience:
            self._plan = None
            if _is_worth(plan, arrays, self._fixed):
                self._replay, self._patience = None, min(2 * self._patience, _MOST_PATIENCE)
                with contextlib.suppress(OutOfMemory, StateError):  # A graph cannot hold some arguments.
                    self._replay = contextvars.Context().run(Replay, plan, arrays, self._fixed)  # Out of any scope.
                    return self._replay if self._replay.serves(plan, arrays) else None
        return None


def _is_worth(plan: Plan, arrays: Sequence[Array], fixed: Fixed) -> bool:
    staged = [array for k, array in enumerate(arrays) if k not in fixed]
    copies = [array.nbytes for array in staged if type(array) is Buffer]
    cost = 1 + len(copies) + plan.output_count + (sum(copies) + plan.output_bytes) / _COPIED_BYTES  # In launches.
    room = min(_MOST_SCRATCH_BYTES - plan.scratch_bytes, _STAGED_BYTES * plan.launches)
    return cost < plan.launches and sum(array.nbytes for array in staged) <= room and plan.returned <= fixed.keys()
