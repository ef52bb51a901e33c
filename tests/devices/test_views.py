"""Views of buffers, held to NumPy's."""

import os
import random
from dataclasses import dataclass

import numpy as np
import pytest
from helpers.lazy_backend import Lazy
from helpers.own_backend import open_as
from helpers.views import basic_index

from anydevice import lang as al
from anydevice import registry


@al.kernel(block=32)
def mix(source: al.Array2D[al.u16], target: al.Array2D[al.u16], k: al.i32):
    i, j = al.global_id(1), al.global_id(0)
    target[i, j] = target[i, j] * 3 + source[i][j] + k


@dataclass
class Pair:
    buffer: object
    model: np.ndarray

    def __getitem__(self, key):
        return Pair(self.buffer[key], self.model[key])


class Machine:
    """Any step may be recorded in a graph, and then takes effect on the model when that is replayed."""

    def __init__(self, dev, seed):
        self.dev, self.random, self.numbers = dev, random.Random(seed), np.random.default_rng(seed)
        self.pairs, self.recorded = [], None
        for shape in [(9, 40), (5, 4, 6, 3), (300, 130)]:
            model = self.numbers.integers(0, 2**16, shape, np.uint16)
            self.pairs.append(Pair(dev.upload(model), model))
        self.roots = list(self.pairs)

    def apply(self, step):
        step() if self.recorded is None else self.recorded.append(step)

    def pick(self):
        return self.random.choice(self.random.choice([self.roots, self.pairs]))

    def view(self):
        pair = self.pick()
        axes = self.random.sample(range(pair.model.ndim), pair.model.ndim)
        if self.random.random() < 0.3:
            pair = Pair(pair.buffer.transpose(*axes), pair.model.transpose(*axes))
        pair = pair[basic_index(self.random, pair.model.shape)]
        assert (pair.buffer.shape, pair.buffer.nbytes) == (pair.model.shape, pair.model.nbytes)
        if pair.model.size:
            assert pair.buffer.strides == pair.model.strides
            self.pairs = [*self.pairs[-20:], pair]
        return pair

    def reshape(self):
        pair = self.view()
        shape = self.random.choice([(-1,), (1, *pair.model.shape), (*pair.model.shape[:-2], -1)])
        if pair.model.size:
            if np.shares_memory(model := pair.model.reshape(shape), pair.model):
                self.check(Pair(pair.buffer.reshape(shape), model))
            else:
                with pytest.raises(registry.ArgumentError, match=r"copy\(\)"):
                    pair.buffer.reshape(shape)

    def alike(self, ndim=None):
        """Two views of one shape."""
        a, b = self.view(), self.view()
        ndim = ndim or min(a.model.ndim, b.model.ndim)
        if not (a.model.size and b.model.size):
            return self.alike(ndim)
        a, b = (each[(None,) * (ndim - each.model.ndim) + (0,) * (each.model.ndim - ndim) + (...,)] for each in (a, b))
        key = (*(slice(min(extents)) for extents in zip(a.model.shape, b.model.shape, strict=True)), ...)
        assert a[key].buffer.overlaps(b[key].buffer) >= np.shares_memory(a[key].model, b[key].model)
        return a[key], b[key]

    def write(self):
        pair = self.view()
        pair.buffer.write(values := self.numbers.integers(0, 2**16, pair.model.shape, np.uint16))
        self.apply(lambda: np.copyto(pair.model, values))

    def fill(self):
        pair, value = self.view(), self.random.choice([0, 7, 65535])
        pair.buffer[...] = value
        self.apply(lambda: pair.model.fill(value))

    def copy(self):
        source, target = self.alike()
        target.buffer.write(source.buffer)
        self.apply(lambda: np.copyto(target.model, source.model.copy()))

    def launch(self):
        (source, target), k = self.alike(2), self.random.randrange(1000)
        source = target if np.shares_memory(source.model, target.model) else source  # Else threads would race.
        mix(source.buffer, target.buffer, k, threads=target.model.shape[::-1])
        self.apply(lambda: np.copyto(target.model, target.model * 3 + source.model + k))

    def capture(self):
        self.recorded = steps = []
        with self.dev.capture() as graph:
            for _ in range(3):
                self.random.choice([self.write, self.fill, self.copy])()
        self.recorded = None
        with self.dev.stream():
            for _ in range(2):
                graph.replay()
                for step in steps:
                    step()

    def check(self, pair=None):
        pair = pair or self.view()
        ways = [pair.buffer.read, lambda: pair.buffer.read_async().result(), lambda: pair.buffer.copy().read()]
        if "host_view" in self.dev.attrs.features:
            ways += [pair.buffer.numpy, lambda: np.from_dlpack(pair.buffer)]
            ways += [lambda: self.dev.from_dlpack(pair.buffer.numpy(), copy=False).read()]
        np.testing.assert_array_equal(self.random.choice(ways)(), pair.model, strict=True)

    def run(self):
        weights = {"reshape": 3, "write": 4, "fill": 2, "copy": 5, "launch": 1, "capture": 1, "check": 8}
        for name in self.random.choices(list(weights), list(weights.values()), k=150):
            getattr(self, name)()
        for pair in self.roots:
            self.check(pair)


SEEDS = range(int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 2)))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_sequences_on_views_match_numpy(device, seed):
    Machine(device, seed).run()


@pytest.mark.parametrize("seed", SEEDS)
def test_so_they_do_when_streams_lag(seed):
    with open_as(lambda: Lazy(seed, eagerness=seed % 3 / 10)) as dev:
        Machine(dev, seed + 100).run()


@pytest.mark.parametrize("dtype", ["bool", "float64", "complex128", "bfloat16"])
def test_items_of_any_size_are_moved_whole(device, dtype):
    buffer = device.upload(np.arange(30 * 20).reshape(30, 20) % 7 > 2, dtype)
    np.testing.assert_array_equal(buffer.T[::-1].copy().read(), buffer.read().T[::-1], strict=True)


def test_a_large_fill_and_a_copy_of_many_axes(device):
    model = np.arange(4**7, dtype="float64").reshape((4,) * 7)
    buffer = device.upload(model)
    np.testing.assert_array_equal(buffer.T[1:].copy().read(), model.T[1:])
    buffer.fill(-0.0)
    assert np.signbit(buffer.read()).all() and buffer[(0,) * 7].item() == 0


def test_a_view_that_reaches_past_the_limit_of_a_binding(open_device):
    class Narrow(Lazy):
        def __init__(self):
            super().__init__()
            object.__setattr__(self.attrs, "max_binding_bytes", 4096)

    with open_as(Narrow) as dev:
        model = np.arange(100 * 50, dtype="uint16").reshape(100, 50)
        buffer = dev.upload(model)
        mix(buffer[:, :2], buffer[::-1, 2:4], 1, threads=(2, 100))
        model[::-1, 2:4] = model[::-1, 2:4] * 3 + model[:, :2] + 1
        np.testing.assert_array_equal(buffer.T.copy().read(), model.T)


def test_zero_strides(open_device):
    dev, row = open_device("cpu"), np.arange(3, dtype="uint16")
    repeated = dev.from_dlpack(np.lib.stride_tricks.as_strided(row, (40, 3), (0, 2)))
    assert repeated.strides == (0, 2) and repeated.copy().read().tolist() == [[0, 1, 2]] * 40
    mix(repeated, out := dev.alloc((40, 3), "uint16"), 0, threads=(3, 40))
    assert out.read().tolist() == [[0, 1, 2]] * 40
    repeated.write(np.arange(120).reshape(40, 3))
    assert row.tolist() == [117, 118, 119]


def test_what_is_no_view_is_refused(open_device):
    buffer = open_device("wasm").alloc((4, 6))
    for use, error, text in [
        (lambda: buffer[[0, 1]], TypeError, "use a kernel"),
        (lambda: buffer[np.ones(4, bool)], TypeError, "use a kernel"),
        (lambda: buffer[0, 0, 0], IndexError, "too many"),
        (lambda: buffer[..., 0, ...], IndexError, "only one"),
        (lambda: buffer[::0], ValueError, "cannot be 0"),
        (lambda: buffer.transpose(0, 0), ValueError, "each of the 2 axes once"),
        (lambda: buffer.transpose(0, 2), ValueError, "each of the 2 axes once"),
        (lambda: buffer.T.view("uint8"), ValueError, r"copy\(\)"),
        (lambda: buffer.item(), ValueError, "one item"),
        (lambda: buffer.fill([1, 2]), ValueError, "one number"),
        (lambda: buffer.view("int32").fill(0.5), OverflowError, "does not fit"),
    ]:
        with pytest.raises(error, match=text) as caught:
            use()
        assert isinstance(caught.value, registry.Error)
    assert buffer[:: 2**80, :: -(2**80)].read().shape == (1, 1) and buffer[:, 1:5].view("float64").shape == (4, 2)


def test_a_failed_launch_spoils_the_views_of_its_output(device):
    big = device.alloc((400, 300), "uint16")
    mix(big[:, :2], big[:, 2:4], 0, threads=(3, 400))
    with pytest.raises(IndexError, match="out of range"):
        big[::2, 3].read()


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 4), (5000,), (40, 2, 50)])
def test_a_notebook_shows_the_values(device, shape):
    pretty = pytest.importorskip("IPython.lib.pretty").pretty
    model = np.arange(np.prod(shape), dtype="int32").reshape(shape).T
    buffer = device.upload(model.T).T
    assert pretty(buffer) == f"{buffer!r}\n{np.array2string(model)}"
    buffer.free()
    assert pretty(buffer) == repr(buffer)
