"""A function compiled for one device, and the general way to launch it."""

import marshal
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from ..devices import Buffer, Device, FunctionInfo, Launch, Param
from ..devices.checks import Checks
from ..devices.error_words import Page, Word
from ..devices.hidden import GEOMETRIC, HIDDEN, Call
from ..devices.queue import Mode, Queue
from ..registry import CompileError, LimitError, NotSupported
from .geometry import Part, Request
from .variants import Variants

MAX_PLANS = 1024
MAX_PLANNED_PARTS = 64
_PLAIN = (int, tuple, type(None))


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
        word = ", two of them for its checks and for `print`" if _prints(info) else word
        raise LimitError(
            f"{info.name} takes {buffers} buffers{word}, and the limit of storage bindings on {attrs.name} is "
            f"{attrs.max_buffers} (max_buffers). Join some arrays into one."
        )
    if info.shared_bytes > attrs.max_shared_bytes:
        raise LimitError(
            f"{info.name} has {info.shared_bytes:,} bytes of shared memory, and a block on {attrs.name} may have "
            f"{attrs.max_shared_bytes:,} (max_shared_bytes). Use smaller shared arrays."
        )


def _prints(info: FunctionInfo) -> bool:
    return any(param.hidden == "log" for param in info.params)


class Binding:
    __slots__ = ("_is_strided", "_plans", "info", "latest", "prints", "repeated", "site", "sizes", "variants")

    def __init__(self, info: FunctionInfo, queue: Queue, variants: Variants) -> None:
        self.info, self.variants, self.sizes = info, variants, variants.sizes
        self._is_strided = any(param.hidden in ("stride", "origin", "span") for param in info.params)
        self.site, self.prints = queue.checks.sites.number(info.sites), _prints(info)
        self.latest: tuple[Any, ...] = (None,) * 7  # A request, its sizes and its plan, for the launcher to match.
        self.repeated: tuple[Any, ...] = (None,) * 3  # Likewise a checked launch, its word and its page.
        self._plans: dict[bytes, tuple[list[Part], bool]] = {}

    def word(self, checks: Checks, buffers: Sequence[Buffer], writes: Sequence[bool], mode: Mode) -> tuple[Word, Page]:
        self.repeated = (None,) * 3
        return checks.word(self, buffers, writes, mode)

    def plan(self, request: Request, sizes: list[int] | None) -> list[Part]:
        """Plan a request, or recall its plan. One that cannot be marshalled raises ValueError."""
        if type(request[0]) not in _PLAIN or type(request[2]) not in _PLAIN:  # Such as a tensor's shape.
            request = tuple(tuple(item) if isinstance(item, tuple) else item for item in request)  # type: ignore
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

    def run(
        self, device: Device, values: Sequence[Any], originals: Sequence[Any], parts: Sequence[Part], word: Any
    ) -> Any:
        """Launch with one value for each visible parameter. Some may be copies of the buffers among `originals`.

        Without a `word`, it reports failure as any launch on the caller's stream does.
        """
        info, queue = self.info, device._queue
        if info.result:
            queue.stream_to_wait_on(f"get the result of {info.name}")
        shown, mode = iter(values), queue.mode.get()
        slots = [None if param.hidden else next(shown) for param in info.params]
        with ExitStack() as stack:
            pairs = zip((param for param in info.params if not param.hidden), originals, strict=True)
            given = [(param, value) for param, value in pairs if param.kind != "scalar" and isinstance(value, Buffer)]
            result = page = None
            for index, param in enumerate(info.params):
                if param.hidden == "result":
                    result = slots[index] = stack.enter_context(device.workspace((), param.dtype))
                    result.zero()
                    given.append((param, result))
            if not word and any(param.hidden == "status" for param in info.params):
                if mode.theirs is not None and not mode.recorder:
                    word = queue.mapped.word(self.site)
                else:
                    writes = [param.writable for param, _ in given]
                    word, page = self.word(queue.checks, [buffer for _, buffer in given], writes, mode)
            args = [
                self._arg(p, value) if isinstance(value, Buffer) else value
                for p, value in zip(info.params, slots, strict=True)
            ]
            blocks, log = [value._block for value in slots if isinstance(value, Buffer)], None
            if self.prints:
                from ..devices.printing import log_of  # A first call waits for each import.

                log = log_of(queue)
                stack.enter_context(log.turn(queue))
                log.mark(queue)
                blocks.append(log.block)
            call = Call(
                shapes=[isinstance(value, Buffer) and value.shape for value in slots],
                layouts=[isinstance(value, Buffer) and self._is_strided and value._layout for value in slots],
                offsets=[isinstance(value, Buffer) and lead_of(value) // value.dtype.itemsize for value in slots],
                site=self.site,
                status=word and word.arg,
                log=log and log.arg,
                result=None if result is None else result._arg,
            )
            for index, param in enumerate(info.params):
                if param.hidden and param.hidden not in GEOMETRIC:
                    args[index] = HIDDEN[param.hidden].value(call, param.of, param.axis)
            returned = None
            try:
                for part in parts:
                    geometry, pairs = iter(part[4:]), zip(info.params, args, strict=True)
                    whole = tuple(next(geometry) if param.hidden in GEOMETRIC else arg for param, arg in pairs)
                    returned = queue.submit(Launch(part[0], whole + part[-1], *part[1:4]), blocks, info.name)
            finally:
                if page:
                    queue.checks.launched(page)
            return returned if result is None else result.read().item()

    def _arg(self, param: Param, buffer: Buffer) -> tuple[Any, int, int]:
        (handle, offset, nbytes), lead, attrs = buffer._arg, lead_of(buffer), buffer.device.attrs
        if lead + nbytes > attrs.max_binding_bytes:
            raise LimitError(
                f"{self.info.name}: argument {param.name!r} has {nbytes:,} bytes, and a launch on {attrs.name} can "
                f"take {attrs.max_binding_bytes:,} of one buffer (max_binding_bytes). Pass it in slices."
            )
        return handle, offset - lead, lead + nbytes


def shifted(buffer: Buffer) -> tuple[tuple[Any, int, int], int] | None:
    """For code that takes an offset: the argument from its aligned base, and the offset. None if it needs more care."""
    (handle, offset, nbytes), lead, itemsize = buffer._arg, lead_of(buffer), buffer.dtype.itemsize
    if not nbytes or offset % itemsize or lead + nbytes > min(buffer.device.attrs.max_binding_bytes, 2**31 - 1):
        return None
    return (handle, offset - lead, lead + nbytes), lead // itemsize


def lead_of(buffer: Buffer) -> int:
    """The bytes between the nearest address that the device can bind and the buffer's first."""
    return buffer._arg[1] % buffer.device.attrs.alignment
