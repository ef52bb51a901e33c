"""A call's launches, kept for later calls of the same shapes, which then need neither the VM nor the host code."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..devices import Buffer, Device
from .trace import Step
from .values import Slot, Tensor, each_leaf, leaves, padded, part


class _Result(NamedTuple):
    place: int  # Among the arguments, the outputs and what is kept.
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int
    is_kept: bool


class Plan:
    """`written` has the places of the arguments that it may write, and `returned` of those that it returns."""

    def __init__(self, device: Device, given: list[Slot], steps: list[Step], result: Any, written: set[int]) -> None:
        self.device, self.written, self.launches = device, written, len(steps)
        tensors = [leaf for leaf in leaves(result) if type(leaf) is Tensor]
        used = dict.fromkeys([*(t.slot for t in tensors), *(a for _, args in steps for a in args if type(a) is Slot)])
        kept, arguments = [slot for slot in used if slot.kept is not None], set(given)
        outputs = {t.slot: _allocation(t) for t in tensors if t.slot.kept is None and t.slot not in arguments}
        places = {slot: k for k, slot in enumerate([*given, *outputs, *kept])}
        self.returned = {places[t.slot] for t in tensors if t.slot in arguments}
        self._scratch = _share(steps, places)
        self._outputs, self._kept, self._numbers = list(outputs.values()), [slot.kept for slot in kept], list[Any]()
        self.scratch_bytes, self.output_bytes = sum(self._scratch), sum(slot.nbytes for slot in outputs)
        self.output_count = len(outputs)
        first = len(given) + len(outputs) + len(kept) + len(self._scratch)

        def place_of(arg: Any) -> int:
            if type(arg) is Slot:
                return places[arg]
            self._numbers.append(arg)
            return first + len(self._numbers) - 1

        def result_of(leaf: Any) -> Any:
            if type(leaf) is not Tensor:
                return leaf
            return _Result(places[leaf.slot], leaf.shape, leaf.dtype, leaf.offset, leaf.slot.kept is not None)

        self._steps = [(kernel, _getter([*map(place_of, args)])) for kernel, args in steps]
        self._result = each_leaf(result_of, result)

    def outputs(self) -> list[Buffer]:
        return [self.device.empty(*each) for each in self._outputs]

    def launch(self, given: Sequence[Buffer], outputs: list[Buffer]) -> Any:
        """It gives what the last launch does."""
        device, said = self.device, None
        values = [*given, *outputs, *self._kept, *[device.empty(n, "uint8") for n in self._scratch], *self._numbers]
        for kernel, take in self._steps:
            said = kernel(*take(values), device=device)
        return said

    def result(self, given: Sequence[Any], outputs: list[Buffer], said: Any) -> Any:
        """A constant or a bound weight comes as a copy, which the caller may change."""
        if self._result is None:  # A PrimFunc that gave nothing when it was traced may give a value now.
            return said
        wholes = [*given, *outputs, *self._kept]

        def value(leaf: Any) -> Any:
            if type(leaf) is not _Result:
                return leaf
            buffer = part(wholes[leaf.place], leaf.shape, leaf.dtype, leaf.offset)
            return buffer.copy() if leaf.is_kept else buffer

        return each_leaf(value, self._result)


def _allocation(tensor: Tensor) -> tuple[Any, Any]:
    return (tensor.shape, tensor.dtype) if tensor.nbytes == tensor.slot.nbytes > 0 else (tensor.whole.nbytes, "uint8")


def _share(steps: list[Step], places: dict[Slot, int]) -> list[int]:
    """Give places to the rest of the slots, and return their sizes. Two whose lives do not meet may have the same."""
    first, sizes, free = len(places), list[int](), list[int]()
    ends = {a: k for k, (_, args) in enumerate(steps) for a in args if type(a) is Slot and a not in places}
    for k, (_, args) in enumerate(steps):
        slots = dict.fromkeys(arg for arg in args if type(arg) is Slot and arg in ends)
        for slot in (slot for slot in slots if slot not in places):
            nbytes = padded(slot.nbytes)
            if not free:
                free.append(len(sizes))
                sizes.append(0)
            # The smallest that holds it, or else the largest, which then grows.
            free.remove(cell := min(free, key=lambda cell: (sizes[cell] < nbytes, abs(sizes[cell] - nbytes))))
            places[slot], sizes[cell] = first + cell, max(sizes[cell], nbytes)
        free += [places[slot] - first for slot in slots if ends[slot] == k]
    return sizes


def _getter(places: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    return operator.itemgetter(*places) if len(places) > 1 else lambda values: [values[k] for k in places]
