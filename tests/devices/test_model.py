"""Random sequences of operations on each device give what a NumPy model gives, and raise each failed check once."""

import asyncio
import gc
import os
import random
import re
from dataclasses import dataclass

import numpy as np
import pytest
from helpers.lazy_backend import Lazy
from helpers.own_backend import open_as

from anydevice import devices, registry
from anydevice import lang as al


@al.kernel(block=32)
def mix(source: al.Array[al.u32], target: al.Array[al.u32], k: al.u32):
    i = al.global_id(0)
    target[i] = target[i] * 3 + source[i] + k


CODES = 40
trip = al.compile(
    "def trip(out: Array[i32], code: i32):\n    out[0] = code\n"
    + "".join(f"    assert code != {code}, 'fault {code};'\n" for code in range(CODES))
)["trip"]


@dataclass(eq=False)
class Fault:
    code: int
    out: devices.Buffer
    task: object
    time: int
    certain: bool = True  # That it is still to be raised. Two replays of a graph give errors that cannot be told apart.


@dataclass
class Pair:
    buffer: devices.Buffer
    model: np.ndarray  # Bytes. Views of a buffer are views of its model.
    root: list  # Shared with its views: [the first buffer], or [] once that is freed.


class Machine:
    def __init__(self, dev, seed):
        self.dev, self.random, self.bytes = dev, random.Random(seed), np.random.default_rng(seed).bytes
        self.pairs, self.graphs, self.streams = [], [], [dev.stream(), dev.stream()]
        self.recorded = None  # While capturing: the model's side of each recorded step.
        self.outs = [dev.alloc(1, "int32") for _ in range(CODES)]  # Each code has its own.
        self.faults, self.readings, self.time = [], [], 0

    def apply(self, step):
        step() if self.recorded is None else self.recorded.append(step)

    def pick(self):
        return self.random.choice(self.pairs) if self.pairs else self.alloc()

    def part(self, pair, count, align=1):
        start = self.random.randrange(0, len(pair.model) - count + 1, align)
        return pair.buffer[start : start + count], pair.model[start : start + count]

    def alloc(self):
        size = self.random.choice([0, 1, 3, 4, 255, 256, 1000, 1001, 4096, 5000, 70_001])
        buffer = self.dev.alloc(size, "uint8")
        pair = Pair(buffer, np.zeros(size, np.uint8), [buffer])
        self.apply(lambda: pair.model.fill(0))
        self.pairs.append(pair)
        return pair

    def view(self):
        pair = self.pick()
        self.pairs.append(Pair(*self.part(pair, self.random.randint(0, len(pair.model))), pair.root))

    def write(self):
        pair = self.pick()
        buffer, model = self.part(pair, self.random.randint(0, len(pair.model)))
        values = np.frombuffer(self.bytes(len(model)), np.uint8)
        buffer.write(values)
        self.apply(lambda: np.copyto(model, values))

    def copy(self):
        pairs = self.pick(), self.pick()
        count = self.random.randint(0, min(len(pair.model) for pair in pairs))
        (source, source_model), (target, target_model) = (self.part(pair, count) for pair in pairs)
        target.write(source)
        self.apply(lambda: np.copyto(target_model, source_model.copy()))

    def launch(self):
        pairs, k = (self.pick(), self.pick()), self.random.getrandbits(32)
        count = self.random.randint(0, min(len(pair.model) for pair in pairs) // 4) * 4
        (source, source_model), (target, target_model) = (self.part(pair, count, 4) for pair in pairs)
        assert source.overlaps(target) == np.shares_memory(source_model, target_model)
        if source.overlaps(target):  # Threads would race, unless each has the same item on both sides.
            source, source_model = target, target_model
        mix(source.view("uint32"), target.view("uint32"), k, threads=count // 4)
        a, b = source_model.view(np.uint32), target_model.view(np.uint32)
        self.apply(lambda: np.copyto(b, b * np.uint32(3) + a + np.uint32(k)))

    def free(self):
        root = self.pick().root
        gone = [pair for pair in self.pairs if pair.root is root]
        self.pairs = [pair for pair in self.pairs if pair.root is not root]
        if self.random.random() < 0.5:  # Else the last reference goes.
            root.pop().free()
            self.all_refuse(pair.buffer.zero for pair in gone)

    def replay(self):
        if self.graphs:
            graph, steps = self.random.choice(self.graphs)
            graph.replay()
            self.apply(lambda: [step() for step in steps])

    def capture(self):
        self.recorded = []
        with self.dev.capture() as graph:
            for _ in range(self.random.randint(0, 6)):
                self.random.choice([self.alloc, self.write, self.copy, self.launch, self.fail, self.free])()
            if self.random.random() < 0.1:
                self.replay()
        self.graphs = [*self.graphs[-3:], (graph, self.recorded)]
        self.recorded = None

    def on_a_stream(self):
        first, second = self.random.sample(self.streams, 2)
        first.wait(second)
        with first:
            steps = self.alloc, self.write, self.copy, self.launch, self.replay, self.check
            self.random.choice([*steps, self.fail, self.succeed, self.read_out, self.read_later, self.take_result])()

    def reset(self):
        self.dev.reset()
        self.all_refuse([*(pair.buffer.read for pair in self.pairs), *(graph.replay for graph, _ in self.graphs)])
        self.pairs, self.graphs, self.faults, self.readings = [], [], [], []
        assert (self.dev.memory().used, self.dev.memory().pooled) == (0, 0)
        self.outs = [self.dev.alloc(1, "int32") for _ in range(CODES)]

    def check(self):
        pair = self.pick()
        while (values := self.wait(pair.buffer.read, None, asyncio.current_task(), self.time)) is None:
            pass
        np.testing.assert_array_equal(values, pair.model, strict=True)

    def some_code(self):
        codes = [fault.code for fault in self.faults] * 8 + list(range(CODES))
        return self.random.choice(codes)

    def fail(self):
        code = self.some_code()
        if len({fault.code for fault in self.faults}) > 5:  # An error shows only so many.
            return
        trip(out := self.outs[code], code, threads=1)

        def step():
            self.time += 1
            self.faults.append(Fault(code, out, asyncio.current_task(), self.time))

        self.apply(step)

    def succeed(self):
        trip(self.outs[self.some_code()], -1, threads=1)

    def read_out(self):
        out = self.outs[self.some_code()]
        self.wait(out.read, out, asyncio.current_task(), self.time)

    def read_later(self):
        out = self.outs[self.some_code()]
        self.readings.append((out.read_async().result, out, asyncio.current_task(), self.time))

    def take_result(self):
        if self.readings:
            reading = self.readings.pop(self.random.randrange(len(self.readings)))
            if self.random.random() < 0.8:  # Else it is dropped.
                self.wait(*reading)

    def sync(self):
        self.wait(self.dev.sync, "all", asyncio.current_task(), self.time)

    def wait(self, call, out, task, time):
        """Make a read or a sync that `task` began at `time`, and hold what it raises to the faults before then."""
        values, codes = None, set()
        try:
            values = call()
        except registry.DeviceError as error:
            codes = set(map(int, re.findall(r"fault (\d+);", str(error))))
            assert codes, error
        allowed = [f for f in self.faults if f.time <= time and (f.task is task or f.out is out)]
        owed = [fault for fault in allowed if fault.out is out or out == "all"]
        assert codes <= {fault.code for fault in allowed}, "raised twice, too soon, or to another task"
        assert codes >= {fault.code for fault in owed if fault.certain}, "not raised"
        for fault in allowed:
            twins = sum(other.code == fault.code for other in allowed) > 1
            if fault in owed or (fault.code in codes and not twins):
                self.faults.remove(fault)
            elif fault.code in codes:
                fault.certain = False
        return values

    def all_refuse(self, uses):
        for use in uses:
            with pytest.raises(registry.StateError):
                use()


WEIGHTS = {"alloc": 12, "view": 8, "write": 20, "copy": 14, "launch": 14, "free": 8, "capture": 4, "replay": 6}
WEIGHTS |= {"on_a_stream": 10, "check": 10, "reset": 0.3}
WEIGHTS |= {"fail": 14, "succeed": 6, "read_out": 6, "read_later": 12, "take_result": 10, "sync": 1}


SEEDS = range(int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 4)))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_sequences_match_the_model(device, open_device, seed):
    drive(Machine(open_device(device.name), seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_so_they_do_when_streams_lag(seed):
    with open_as(lambda: Lazy(seed, eagerness=seed % 3 / 10)) as dev:
        drive(Machine(dev, seed))


def drive(machine):
    turns = [asyncio.Queue() for _ in range(3)]

    async def task(steps):
        while step := await steps.get():
            try:
                getattr(machine, step)()
            finally:
                steps.task_done()

    async def run():
        async with asyncio.TaskGroup() as group:
            for steps in turns:
                group.create_task(task(steps))
            names = machine.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=900)
            for steps, name in [(machine.random.choice(turns), name) for name in names] + [(t, "sync") for t in turns]:
                steps.put_nowait(name)
                await steps.join()
            for steps in turns:
                steps.put_nowait(None)

    asyncio.run(run())
    assert machine.faults == []
    for pair in machine.pairs:
        np.testing.assert_array_equal(pair.buffer.read(), pair.model, strict=True)
    pair = machine.pairs = machine.graphs = machine.outs = machine.readings = None
    gc.collect()  # An error's traceback holds frames.
    assert machine.dev.memory().used == 0
