"""Other libraries' arrays as buffers for the length of one call, in the order of those libraries' own work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from .._plumbing import autograd
from .._plumbing.libraries import library_of
from ..devices import Buffer, Device, FunctionInfo, Param, exchange, libraries
from ..devices.dlpack import HOST, CannotShare, Foreign, Place
from ..devices.mapped_words import THREADS, MappedWord, error_in
from ..devices.queue import Queue
from ..registry import ArgumentError, BoundsError, DeviceError
from . import host_copies
from .arguments import naming, where
from .binding import Binding


class Loan:
    """`values` has a buffer in place of each array. They last until `stack` ends."""

    def __init__(
        self,
        info: FunctionInfo,
        shown: Sequence[Param],
        given: Sequence[Any],
        places: Mapping[int, Place],
        device: Device,
        generated: bool,
        stack: ExitStack,
    ) -> None:
        self._info, self._shown, self._given, self._generated = info, shown, given, generated
        self.device, self.values, self._queue = device, list(given), device._queue
        self._queue.check_open()
        self._written = [k for k in places if shown[k].kind != "scalar" and shown[k].writable]
        self._copies: dict[int, np.ndarray] = {}  # The host's arrays that the device has only copies of.
        self._on_host, self._on_device = HOST in places.values(), any(place != HOST for place in places.values())
        self._by_address = exchange.takes_addresses(self._queue)
        streams = self._join_streams({k: place for k, place in places.items() if place != HOST}, stack)
        self.word: MappedWord | None = None
        arrays = {}
        for k, place in places.items():
            with naming(info, shown[k]):
                arrays[k] = self._described(k, place)
        if streams:  # Only now, as to resolve a lazy tensor is work on its stream.
            stack.enter_context(self._queue.between(streams))
        for k in self._gpu:
            with naming(info, shown[k]):
                self.values[k] = exchange.borrowed(device, arrays.pop(k), briefly=bool(library_of(given[k])))
        self._take_from_the_host(arrays, stack)

    @property
    def is_direct(self) -> bool:
        """Whether a launcher could make such a call."""
        return self._by_address and not self._copies and len({library_of(self._given[k]) for k in self._gpu}) < 2

    def _join_streams(self, places: Mapping[int, Place], stack: ExitStack) -> list[int]:
        """Go to the first library's stream, unless one of ours is entered. Returns all the libraries' streams."""
        queue, mode, self._gpu = self._queue, self._queue.mode.get(), list(places)
        for k, place in places.items():
            if not exchange.reaches(queue.api, place):
                with naming(self._info, self._shown[k]):
                    raise CannotShare(
                        f"it is on {exchange.name_of(place)}, and the call on {queue.label}. Move it there, or copy it "
                        "with dev.upload(array)."
                    )
        streams = [number for k, place in places.items() if (number := libraries.stream_of(self._given[k], place))]
        entered = mode.recorder or mode.stream is not None or mode.theirs is not None
        theirs = queue.lent[streams[0]] if streams and self._by_address and not entered else None
        if theirs is not None:
            stack.enter_context(queue.within(theirs=theirs))
        return streams

    def _described(self, k: int, place: Place) -> Foreign:
        value, written = self._given[k], k in self._written
        array = libraries.describe(value, place, self._queue.stream_number() if place != HOST else None, written)
        if written and libraries.is_immutable(value) and (self._generated or place == HOST):
            array = array._replace(read_only=True)
        if written and array.read_only and (self._generated or place != HOST):
            how = "writes it" if self._generated else "writes it, or does not declare it constant"
            raise ArgumentError(f"this {type(value).__name__} is read-only, and the code {how}. Pass a writable copy.")
        autograd.check_untraced(value)
        if written:
            autograd.check_write(value)
        return array

    def _take_from_the_host(self, described: Mapping[int, Foreign], stack: ExitStack) -> None:
        """Hand-written code that may write a read-only array gets a copy, which shows whether it does."""
        for k, array in described.items():
            if exchange.reaches(self._queue.api, HOST) and not (array.read_only and k in self._written):
                try:
                    self.values[k] = exchange.borrowed(self.device, array, briefly=True)
                except ArgumentError:  # The device has memory of its own, or the array is big-endian.
                    continue
        if all(type(self.values[k]) is Buffer for k in described):
            return
        self._queue.stream_to_wait_on(f"copy the host's arrays for {self._info.name}")
        arrays = {k: array.array() for k, array in described.items()}
        for group in host_copies.groups(arrays, self._written):
            if any(type(self.values[k]) is not Buffer for k in group):
                with naming(self._info, self._shown[group[-1]]):
                    buffers = host_copies.copied(self.device, [arrays[k] for k in group], stack)
                for k, buffer in zip(group, buffers, strict=True):
                    self.values[k], self._copies[k] = buffer, arrays[k]

    @contextmanager
    def launching(self, binding: Binding) -> Iterator[None]:
        """Surrounds the launch, once nothing can refuse it."""
        queue, mode = self._queue, self._queue.mode.get()
        if self._by_address and not mode.recorder:
            if self._on_device:
                queue.mapped.raise_earlier(mode.theirs)
                queue.lent.code.add(binding)
                self.word = queue.mapped.word(binding.site) if binding.info.sites else None
            elif exchange.reaches(queue.api, HOST):
                self.word = THREADS.word
                self.word.cell[0] = 0
        autograd.note_writes(self._info.name, outputs := [self._given[k] for k in self._written])
        if mode.recorder:
            mode.recorder.written += outputs
        try:
            yield
        except (DeviceError, BoundsError):  # A device that ends a launch at a fault has the lines that led up to it.
            if binding.prints and self._on_host and not mode.recorder:
                queue.show_printed(mode.stream)
            raise
        if self._on_host and not mode.recorder:
            try:
                queue.show_printed(mode.stream)
                self._wait(mode.stream)
            finally:  # As in place, a failed launch leaves what it has written.
                self._copy_back()
        elif binding.prints and not (mode.recorder or queue.lent.is_capturing(mode.theirs)):
            queue.show_printed(mode.stream)  # Their users may never read or sync through us.

    def _wait(self, stream: Any) -> None:
        buffers = [value for value in self.values if type(value) is Buffer]
        if self.word is THREADS.word:
            finish(self._queue, THREADS.word, [value for value in self._given if type(value) is Buffer])
        else:
            outputs = (self.values[k] for k in self._written if self.values[k].nbytes)
            self._queue.sync(stream, next(outputs, max(buffers, key=lambda buffer: buffer.nbytes)))

    def _copy_back(self) -> None:
        changed = None
        for k, array in self._copies.items():
            if k in self._written and array.size:
                if array.flags.writeable:
                    self.values[k].read(array)
                elif self.values[k].read().tobytes() != array.astype(self.values[k].dtype).tobytes():
                    changed = self._shown[k]
        if changed:
            raise ArgumentError(
                f"{where(self._info, changed)} is read-only, and the code wrote its copy. Pass another."
            )


def finish(queue: Queue, word: MappedWord, buffers: Sequence[Buffer]) -> None:
    """End a call in place on the host's arrays. It is as a read of its buffers, whose wrong values it would pass on."""
    queue.api.stream_sync(None)
    if word.cell[0]:
        raise error_in(word, queue.checks.sites)
    for buffer in buffers if buffers and queue.checks.may_hold_failure() else ():
        queue.sync(None, buffer)
