"""Gives a function a copy of each buffer that its code cannot take as it is, and copies back what it writes."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..devices import Buffer, FunctionInfo, Param
from ..devices.info import index_type
from ..devices.layout import Form
from ..registry import LimitError, StateError
from .arguments import scalar, where
from .binding import lead_of
from .generated import Forms


class Staged:
    """Of one call's checked values. Generated code takes nearly all, in the variant for their `forms`."""

    def __init__(self, info: FunctionInfo, values: Sequence[Any], generated: bool, stack: ExitStack) -> None:
        self._info, self._generated, self._stack = info, generated, stack
        shown = [(index, param) for index, param in enumerate(info.params) if not param.hidden]
        given = [(k, *shown[k], value) for k, value in enumerate(values) if type(value) is Buffer]
        arrays = [each for each in given if each[2].kind != "scalar"]
        self._outputs = [buffer for _, _, param, buffer in arrays if param.writable]
        self._copies: dict[Any, Buffer] = {}  # The same view twice is one copy, so that the two still alias.
        self._written: dict[Any, tuple[Buffer, Buffer, np.ndarray | None]] = {}
        self.values = list(values)
        awkward = {_place(buffer) for _, index, param, buffer in arrays if not self._fits(index, param, buffer)}
        for k, _, param, buffer in given:
            if param.kind == "scalar":
                self.values[k] = self._scalar(param, buffer)
            elif _place(buffer) in awkward:
                self.values[k] = self._copy(param, buffer)
        self.is_direct = all(self.values[k] is buffer for k, _, _, buffer in given)
        forms = [self._form(param, value) for (_, param), value in zip(shown, self.values, strict=True)]
        self.forms: Forms = tuple(forms) if any(forms) else ()

    def _fits(self, index: int, param: Param, buffer: Buffer) -> bool:
        attrs = buffer.device.attrs
        if buffer._arg[1] % max(param.align, buffer.dtype.alignment):
            return False
        if not buffer._dense:
            return (
                self._generated and bool(buffer._layout) and lead_of(buffer) + buffer._arg[2] <= attrs.max_binding_bytes
            )
        takes_offset = self._generated or any(
            each.hidden == "offset" and each.of == index for each in self._info.params
        )
        return takes_offset or not (lead_of(buffer) or buffer._shares_last_word(attrs))

    def _scalar(self, param: Param, buffer: Buffer) -> Any:
        """All threads get the value from before the launch."""
        if not self._generated:
            buffer._live().stream_to_wait_on(f"read {where(self._info, param)}, which this code takes by value,")
            return scalar(self._info, param, buffer.item())
        if buffer._arg[1] % buffer.dtype.alignment or any(map(buffer.overlaps, self._outputs)):
            copy = self._stack.enter_context(buffer.device.workspace((), buffer.dtype))
            copy.write(buffer)
            return copy
        return buffer

    def _copy(self, param: Param, buffer: Buffer) -> Buffer:
        """Where a whole copy back could undo a write through another argument, only the bytes that change go back."""
        if (place := _place(buffer)) not in self._copies:
            self._copies[place] = self._stack.enter_context(buffer.device.workspace(buffer.shape, buffer.dtype))
            self._copies[place].write(buffer)
        copy = self._copies[place]._at(self._copies[place]._first, buffer.shape, buffer.dtype)
        if param.writable and place not in self._written:
            shared = any(_place(other) != place and buffer.overlaps(other) for other in self._outputs)
            if shared and buffer.device._queue.mode.get().recorder:
                raise StateError(
                    f"{where(self._info, param)} is a strided or unaligned view that partly overlaps another writable "
                    "argument, which a graph cannot hold. Declare one read-only, or copy it."
                )
            self._written[place] = buffer, copy, _bytes(buffer) if shared else None
        return copy

    def copy_back(self) -> None:
        for original, copy, before in self._written.values():
            if before is None:
                original.write(copy)
            else:
                after = _bytes(copy)
                original.write(np.where(after != before, after, _bytes(original)).view(original.dtype))

    def _form(self, param: Param, value: Any) -> Form | str | None:
        if type(value) is not Buffer or value._plain and param.kind != "scalar":
            return None
        if param.kind == "scalar":
            return value.dtype.name
        longest = max(value.shape, default=0) if self._generated else max((value.size, *value.shape))
        if param.ndim is not None and longest >= 2**31 and index_type(self._info) == "int32":
            remedy = ", or define the kernel with index=al.i64" if self._generated else ""
            raise LimitError(
                f"{where(self._info, param)} has the shape {value.shape}, too large for i32 indices. "
                f"Pass it in slices{remedy}."
            )
        layout = value._layout if self._generated else None
        return layout.form if layout and (layout.form.large or not layout.dense) else None


def _place(buffer: Buffer) -> tuple[Any, ...]:
    strided = () if buffer._dense else (buffer.shape, buffer.strides, buffer.dtype.itemsize)
    return buffer._arg[0] if type(buffer._arg[0]) is int else buffer._block, *buffer._arg[1:], *strided


def _bytes(buffer: Buffer) -> np.ndarray:
    return buffer.read().reshape(-1).view(np.uint8)
