"""PyTorch's tensors among a call's arguments, of whose writing autograd is told."""

from collections.abc import Collection
from typing import Any

from .._plumbing import autograd
from ..registry import ArgumentError


class Tensors:
    """`in_place` says that the code runs on the host. Nothing tells what that writes, so values have to show it."""

    def __init__(self, in_place: bool) -> None:
        self._in_place, self._given, self._before = in_place, dict[int, Any](), dict[int, Any]()

    def add(self, place: int, tensor: Any) -> None:
        autograd.check_untraced(tensor)
        if tensor.is_neg():  # It would be copied, and a write to it lost.
            raise ArgumentError("this tensor is a lazy negation, as part of a conjugate is: pass its .resolve_neg().")
        self._given[place] = tensor
        if self._in_place and tensor.requires_grad:
            self._before[place] = tensor.detach().clone()

    def note(self, name: str, written: Collection[int]) -> None:
        """`written` has the places of the arguments that a GPU may have written."""
        for k, tensor in self._given.items():
            if self._has_changed(k) if self._in_place else k in written:
                try:
                    autograd.note_writes(name, [tensor])
                except RuntimeError:  # PyTorch lets nothing write some views, but this one has been written.
                    autograd.raise_versions([tensor])

    def _has_changed(self, k: int) -> bool:
        if (before := self._before.get(k)) is None or before.equal(now := self._given[k].detach()):
            return False
        return not before.allclose(now, rtol=0, atol=0, equal_nan=True)  # Far slower, but to it a NaN is the same.
