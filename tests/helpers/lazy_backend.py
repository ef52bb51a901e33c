"""The wasm backend with streams that run in any order that the contract allows, as a GPU's may."""

import dataclasses
import random
import threading

from anydevice import devices
from anydevice.devices.wasm.api import WasmAPI


@dataclasses.dataclass(eq=False)
class Step:
    work: object  # None once it has run.
    after: list


class Lazy(WasmAPI):
    """Work stays queued until something waits for it, but for a stream that now and then runs ahead."""

    build_graph = devices.DeviceAPI.build_graph

    def __init__(self, seed=0, eagerness=0.0):
        super().__init__(threads=1)
        self.attrs = dataclasses.replace(self.attrs, features={"f16", "f64", "i64", "streams"})
        self.random, self.eagerness = random.Random(seed), eagerness
        self.latest, self.lock = {}, threading.RLock()

    def queue(self, stream, work, *events):
        with self.lock:
            before = [step for other, step in self.latest.items() if None in (stream, other) or other is stream]
            step = self.latest[stream] = Step(work, [*before, *events])
            if self.random.random() < self.eagerness:
                self.event_sync(self.random.choice(list(self.latest.values())))
            return step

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
        step = self.queue(stream, lambda: WasmAPI.copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, None))
        if isinstance(dst, memoryview):
            self.event_sync(step)

    def begin_read(self, parts, stream):
        def copy():
            for handle, offset, host in parts:
                WasmAPI.copy_from_to(self, handle, offset, host, 0, host.nbytes, None)

        step = self.queue(stream, copy)
        return lambda: self.event_sync(step)

    def fill(self, handle, offset, nbytes, stream):
        self.queue(stream, lambda: WasmAPI.fill(self, handle, offset, nbytes, None))

    def load(self, format, code, info):
        launcher = super().load(format, code, info)

        def launch(args, grid, block, shared_bytes, stream):
            self.queue(stream, lambda: launcher(args, grid, block, shared_bytes, None))

        return launch
