"""Random sequences of operations on each device give what a NumPy model gives."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

from anydevice import devices, registry
from anydevice import lang as al


@al.kernel(block=32)
def mix(source: al.Array[al.u32], target: al.Array[al.u32], k: al.u32):
    i = al.global_id(0)
    target[i] = target[i] * 3 + source[i] + k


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
                self.random.choice([self.alloc, self.write, self.copy, self.launch, self.launch, self.free])()
            if self.random.random() < 0.1:
                self.replay()
        self.graphs = [*self.graphs[-3:], (graph, self.recorded)]
        self.recorded = None

    def on_a_stream(self):
        first, second = self.random.sample(self.streams, 2)
        first.wait(second)
        with first:
            self.random.choice([self.alloc, self.write, self.copy, self.launch, self.replay, self.check])()

    def reset(self):
        self.dev.reset()
        self.all_refuse([*(pair.buffer.read for pair in self.pairs), *(graph.replay for graph, _ in self.graphs)])
        self.pairs, self.graphs = [], []
        assert (self.dev.memory().used, self.dev.memory().pooled) == (0, 0)

    def check(self):
        pair = self.pick()
        np.testing.assert_array_equal(pair.buffer.read(), pair.model, strict=True)

    def all_refuse(self, uses):
        for use in uses:
            with pytest.raises(registry.StateError):
                use()


WEIGHTS = {"alloc": 12, "view": 8, "write": 20, "copy": 14, "launch": 14, "free": 8, "capture": 4, "replay": 6}
WEIGHTS |= {"on_a_stream": 10, "check": 10, "reset": 0.3}


@pytest.mark.parametrize("seed", range(4))
def test_random_sequences_match_the_model(device, open_device, seed):
    machine = Machine(open_device(device.name), seed)
    for name in machine.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=600):
        getattr(machine, name)()
    for pair in machine.pairs:
        np.testing.assert_array_equal(pair.buffer.read(), pair.model, strict=True)
    pair = machine.pairs = machine.graphs = None
    assert machine.dev.memory().used == 0
