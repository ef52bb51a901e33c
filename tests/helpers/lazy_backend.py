"""The backends of the CPU with streams that run in any order that the contract allows, as a GPU's may."""

import dataclasses
import random
import threading

import numpy as np

from anydevice import devices
from anydevice.devices.cpu.api import CpuAPI
from anydevice.devices.wasm.api import WasmAPI


@dataclasses.dataclass(eq=False)
class Step:
    work: object  # None once it has run.
    after: list


class Lagging:
    """Work stays queued until something waits for it, but for a stream that now and then runs ahead."""

    build_graph = devices.DeviceAPI.build_graph

    def __init__(self, seed=0, eagerness=0.0):
        super().__init__(threads=1)
        self.attrs = dataclasses.replace(self.attrs, features={"f16", "f64", "i64", "streams"})
        self.random, self.eagerness = random.Random(seed), eagerness
        self.latest, self.lock = {}, threading.RLock()

    def queue(self, stream, work, *events):
        with self.lock:
            before = [step for other, step in self.latest.items() if self.in_order(stream, other)]
            step = self.latest[stream] = Step(work, [*before, *events])
            if self.random.random() < self.eagerness:
                self.event_sync(self.random.choice(list(self.latest.values())))
            return step

    def in_order(self, stream, other):
        return None in (stream, other) or other is stream

    def event_sync(self, event):
        with self.lock:
            stack = [event]
            while stack:
                if waiting := [step for step in stack[-1].after if step.work]:
                    stack.append(self.random.choice(waiting))
                elif (step := stack.pop()).work:
                    step.work()
                    step.work, step.after = None, []

    def create_stream(self):
        return object()

    def record_event(self, stream):
        return self.queue(stream, lambda: None)

    def wait_event(self, stream, event):
        self.queue(stream, lambda: None, event)

    def stream_sync(self, stream):
        self.event_sync(self.record_event(stream))

    def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
        src = memoryview(bytes(src)) if isinstance(src, memoryview) else src
        copy = super().copy_from_to
        step = self.queue(stream, lambda: copy(src, src_offset, dst, dst_offset, nbytes, None))
        if isinstance(dst, memoryview):
            self.event_sync(step)

    def begin_read(self, parts, stream):
        def copy():
            for handle, offset, host in parts:
                super(Lagging, self).copy_from_to(handle, offset, host, 0, host.nbytes, None)

        step = self.queue(stream, copy)
        return lambda: self.event_sync(step)

    def fill(self, handle, offset, nbytes, stream):
        self.queue(stream, lambda: super(Lagging, self).fill(handle, offset, nbytes, None))

    def load(self, format, code, info):
        launcher = super().load(format, code, info)

        def launch(args, grid, block, shared_bytes, stream):
            self.queue(stream, lambda: launcher(args, grid, block, shared_bytes, None))

        return launch


class Lazy(Lagging, WasmAPI):
    pass


@dataclasses.dataclass(eq=False)
class Queue:
    number: int
    is_lent: bool = False
    recorded: list | None = None

    def __cuda_stream__(self):
        return 0, self.number


class LazyWithGuests(Lagging, CpuAPI):
    """It has CUDA's place and numbers. Streams that are `lent` are in order with no other, and can be recorded."""

    def __init__(self):
        super().__init__()
        self.attrs = dataclasses.replace(self.attrs, features=self.attrs.features | {"dlpack", "wrap", "addresses"})
        self.numbered = {1: None}

    def create_stream(self, is_lent=False):
        number = 2**16 + len(self.numbered)
        return self.numbered.setdefault(number, Queue(number, is_lent))

    def in_order(self, stream, other):
        return other is stream or (None in (stream, other) and not (stream or other).is_lent)

    def queue(self, stream, work, *events):
        if stream and stream.recorded is not None:
            assert not events, "a graph cannot wait for other work"
            return stream.recorded.append(work)
        return super().queue(stream, work, *events)

    def stream_sync(self, stream):
        for each in [stream] if stream else list(self.numbered.values()):
            assert not each or each.recorded is None, "a wait has spoilt a graph"
            super().stream_sync(each)

    def dlpack_device(self):
        return 2, 0

    def dlpack_stream(self, stream):
        return stream.number if stream else 1

    def wrap_stream(self, number):
        return self.numbered[number]

    def is_capturing(self, stream):
        return stream.recorded is not None

    def order_streams(self, first, then):
        self.wait_event(self.numbered[then], self.record_event(self.numbered[first]))


class GuestArray:
    """Another library's, which says by CUDA's interface on which stream it is in use."""

    def __init__(self, values, stream, dtype="float32"):
        self.values = np.asarray(values, dtype)
        self.__cuda_array_interface__ = self.values.__array_interface__ | {"stream": stream.number}
