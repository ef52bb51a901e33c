"""A function compiled for one device, and the general way to launch it."""

import marshal
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..devices import Buffer, Device, FunctionInfo, Launch, Param
from ..devices.hidden import GEOMETRIC, HIDDEN, Call
from ..devices.queue import Queue
from ..registry import CompileError, LimitError, NotSupported, StateError
from .geometry import Part, Request
from .variants import Variants

MAX_PLANS = 1024
MAX_PLANNED_PARTS = 64


class _Lacking(NotSupported, CompileError):
    """The code needs a feature that the device does not have."""


def check_fit(info: FunctionInfo, queue: Queue) -> None:
    """Refuse, before any compiler sees it, a function that the device cannot run."""
    attrs = queue.api.attrs
    for feature, where in info.requires:
        if feature not in attrs.features:
            raise _Lacking(
                f"{info.name} needs the feature {feature}, which {queue.label} ({attrs.name}) does not have. "
                f"Use another type or device. It is needed by:\n{where}"
            )
    buffers = sum(param.kind == "buffer" and not param.uniform for param in info.params)
    if buffers > attrs.max_buffers:
        word = ", one of them for its bounds checks" if info.sites else ""
        raise LimitError(
            f"{info.name} takes {buffers} buffers{word}, and the limit of storage bindings on {attrs.name} is "
            f"{attrs.max_buffers} (max_buffers). Join some arrays into one."
        )
    if info.shared_bytes > attrs.max_shared_bytes:
        raise LimitError(
            f"{info.name} has {info.shared_bytes:,} bytes of shared memory, and a block on {attrs.name} may have "
            f"{attrs.max_shared_bytes:,} (max_shared_bytes). Use smaller shared arrays."
        )


class Binding:
    __slots__ = ("_plans", "info", "latest", "site", "sizes", "variants")

    def __init__(self, info: FunctionInfo, queue: Queue, variants: Variants) -> None:
        self.info, self.variants, self.sizes = info, variants, variants.sizes
        self.site = queue.checks.sites.number(info.sites)
        self.latest: tuple[Any, ...] = (None,) * 7  # A request, its sizes and its plan, for the launcher to match.
        self._plans: dict[bytes, tuple[list[Part], bool]] = {}

    def plan(self, request: Request, sizes: list[int] | None) -> list[Part]:
        """Plan a request, or recall its plan. One that cannot be marshalled raises ValueError."""
        key = marshal.dumps((request, sizes), 2)  # Unlike a tuple, this tells 4 from 4.0. It has no back-references.
        if known := self._plans.get(key):
            parts, immutable = known
        else:
            parts, immutable = self.variants.plan(request, sizes), list not in map(type, request)
            leaves = [leaf for item in request for leaf in (item if isinstance(item, tuple | list) else (item,))]
            # NumPy's integers marshal without their type, so they make no sound key.
            if len(parts) > MAX_PLANNED_PARTS or not all(leaf is None or type(leaf) is int for leaf in leaves):
                return parts
            if len(self._plans) >= MAX_PLANS:
                self._plans.clear()
            self._plans[key] = parts, immutable
        if immutable:
            self.latest = (*request, sizes, parts)
        return parts

    def run(self, device: Device, values: Sequence[Any], parts: Sequence[Part]) -> Any:
        """Launch with checked `values`, one for each visible parameter."""
        info, queue = self.info, device._queue
        if info.result:
            queue.stream_to_wait_on(f"get the result of {info.name}")
        shown = iter(values)
        slots = [None if param.hidden else next(shown) for param in info.params]
        with ExitStack() as stack:
            given = [(p, value) for p, value in zip(info.params, slots, strict=True) if isinstance(value, Buffer)]
            copies = self._stage(device, slots, stack)
            result = word = page = None
            for index, param in enumerate(info.params):
                if param.hidden == "result":
                    result = slots[index] = stack.enter_context(device.workspace((), param.dtype))
                    result.zero()
                    given.append((param, result))
            if any(param.hidden == "status" for param in info.params):
                writes = [param.writable for param, _ in given]
                word, page = queue.checks.word(self, [buffer for _, buffer in given], writes, queue.mode.get())
            args = [
                self._arg(p, value) if isinstance(value, Buffer) else value
                for p, value in zip(info.params, slots, strict=True)
            ]
            call = Call(
                shapes=[isinstance(value, Buffer) and value.shape for value in slots],
                offsets=[isinstance(value, Buffer) and _lead(value) // value.dtype.itemsize for value in slots],
                site=self.site,
                status=word and word.arg,
                result=None if result is None else result._arg,
            )
            for index, param in enumerate(info.params):
                if param.hidden and param.hidden not in GEOMETRIC:
                    args[index] = HIDDEN[param.hidden].value(call, param.of, param.axis)
            blocks = [value._block for value in slots if isinstance(value, Buffer)]
            returned = None
            try:
                for part in parts:
                    geometry, pairs = iter(part[4:]), zip(info.params, args, strict=True)
                    whole = tuple(next(geometry) if param.hidden in GEOMETRIC else arg for param, arg in pairs)
                    returned = queue.submit(Launch(part[0], whole + part[-1], *part[1:4]), blocks, info.name)
            finally:
                if page:
                    queue.checks.launched(page)
            for original, copy, before in copies:
                if before is None:
                    original.write(copy)
                else:
                    after = copy.read()
                    original.write(np.where(after != before, after, original.read()))
            return returned if result is None else result.read().item()

    def _arg(self, param: Param, buffer: Buffer) -> tuple[Any, int, int]:
        (handle, offset, nbytes), lead, attrs = buffer._arg, _lead(buffer), buffer.device.attrs
        if lead + nbytes > attrs.max_binding_bytes:
            raise LimitError(
                f"{self.info.name}: argument {param.name!r} has {nbytes:,} bytes, and a launch on {attrs.name} can "
                f"take {attrs.max_binding_bytes:,} of one buffer (max_binding_bytes). Pass it in slices."
            )
        return handle, offset - lead, lead + nbytes

    def _stage(self, device: Device, slots: list[Any], stack: ExitStack) -> list[tuple[Buffer, Buffer, Any]]:
        """Put an aligned copy in place of each slice that the code cannot take. Returns those to copy back.

        Where a whole copy back could undo what was written through another argument, it also gives the bytes as they
        are now, so that only those that change go back.
        """
        offsets = {param.of for param in self.info.params if param.hidden == "offset"}
        pairs = list(enumerate(zip(self.info.params, slots, strict=True)))
        awkward = {_place(v) for i, (p, v) in pairs if isinstance(v, Buffer) and not _fits(p, v, i in offsets)}
        staged: dict[Any, Buffer] = {}  # The same slice twice is one copy, so that the two still alias.
        written = {}
        outputs = [v for _, (p, v) in pairs if awkward and isinstance(v, Buffer) and p.writable]
        for index, (param, value) in pairs:
            if isinstance(value, Buffer) and (place := _place(value)) in awkward:
                raw = value.reshape(-1).view("uint8")
                if place not in staged:
                    staged[place] = stack.enter_context(device.workspace(raw.shape, "uint8"))
                    staged[place].write(raw)
                slots[index] = staged[place]._view(value.shape, value.dtype)
                if param.writable and place not in written:
                    shared = any(_place(other) != place and value.overlaps(other) for other in outputs)
                    if shared and device._queue.mode.get().recorder:
                        raise StateError(
                            f"{self.info.name}: argument {param.name!r} is an unaligned slice that partly overlaps "
                            "another writable argument, which a graph cannot hold. Declare one read-only, or copy it."
                        )
                    written[place] = (raw, staged[place], raw.read() if shared else None)
        return list(written.values())


def shifted(buffer: Buffer) -> tuple[tuple[Any, int, int], int] | None:
    """For code that takes an offset: the argument from its aligned base, and the offset. None if it needs more care."""
    (handle, offset, nbytes), lead, itemsize = buffer._arg, _lead(buffer), buffer.dtype.itemsize
    if not nbytes or offset % itemsize or lead + nbytes > min(buffer.device.attrs.max_binding_bytes, 2**31 - 1):
        return None
    return (handle, offset - lead, lead + nbytes), lead // itemsize


def _place(buffer: Buffer) -> tuple[Any, ...]:
    return buffer._block, *buffer._arg[1:]


def _lead(buffer: Buffer) -> int:
    """The bytes between the nearest address that the device can bind and the buffer's first."""
    return buffer._arg[1] % buffer.device.attrs.alignment


def _fits(param: Param, buffer: Buffer, takes_offset: bool) -> bool:
    if buffer._arg[1] % max(param.align, buffer.dtype.alignment):
        return False
    return takes_offset or not (_lead(buffer) or buffer._shares_last_word(buffer.device.attrs))
