"""What a newcomer to tiles gets wrong, and what the compiler then says."""

import re

import numpy as np
import pytest
from helpers.tiles import kernel_of

from anydevice import lang as al
from anydevice.registry import CompileError

T = "t = al.load_tile(x, (0, 0), (8, 4))\n"
REFUSED = {
    "al.zeros((2, 2, 2))": "one or two sizes",
    "al.zeros(len(x))": "known at compile time",
    "al.zeros((2048, 1024))": "at most 1,048,576 items",
    "al.arange(0)": "empty",
    "al.arange(al.block_id(), 8)": r"k \+ al.arange",
    "al.load_tile(x, 0, 4)": "an index for each axis",
    "al.load_tile(x[0], 0, (4, 4))": "does not lie in one",
    "al.load_tile(x, (0, 0.5), 4)": "an index is an integer",
    "al.load_tile(al.local(4, f32), 0, 4)": "a buffer or a shared array",
    "al.load_tile(x, (al.global_id(), 0), 4)": "can differ between its threads",
    "al.store_tile(y, (0, 0), 1.0)": "a tile is needed",
    T + "al.store_tile(al.shared((8, 4), i32), (0, 0), t)": "cast it",
    T + "t * al.local_id()": "can differ between its threads",
    T + "if al.local_id() < 4:\n    t.sum()": "not all threads of a block may reach this work on a tile",
    T + "(t, 1) == (t, 1)": "not one answer",
    T + "1.0 in (t, t)": "not one answer",
    T + "total = al.zeros(8)\ntotal += t.sum(1, keepdims=True)": "turn a tile of 8 f32 into a tile of 8 x 8",
    "al.load_tile(x, (0, 0), 8, 4)": r"too many positional arguments: write load_tile\(array, index, shape, \*",
    T + "t.argmax(1)": r"For tiles, write al.where\(t == t.max",
    T + "np.mean(t)": r"For tiles, write t.sum\(axis\) / count",
    "al.full((8, 4), 1.0)": r"For tiles, write al.zeros\(shape, dtype\) \+ value",
    "np.zeros((64, 64))": "al.zeros for a tile",
    "al.load_tile(x.T, (0, 0), 4)": "take .T of a tile",
    T + "al.dot(t, t.T)": "write a @ b",
    T + "max(t)": r"use its .sum\(\), .max\(\)",
    T + "print(t)": "on the device debug",
    "x[al.arange(4)]": "a tile is no index",
    "al.load_tile(x, (al.arange(4), 0), 4)": "a tile is no index",
    T + "y[0] = t.sum(0)": "write al.store_tile",
    T + "al.store_tile(y, t, (0, 0))": r"write store_tile\(array, index, tile\)",
    T + "al.store_tile(y[0], 0, t.sum(1, keepdims=True))": "before a store, drop one",
    T + "al.atomic_add(y, (0, 0), t)": "takes no tile: store it in an al.shared array",
    T + "pair = [t, t]\npair[0] = t": "give each tile a name",
    T + "u: f32 = t": "no annotation stands for a tile",
    T + "u = t if len(x) else 0.0": "or use al.where",
    "al.load_tile(x, (int(al.atomic_add(y, (0, 0), 1)), 0), 4)": "al.shuffle",
    T + "t @ t": "Is a .T missing",
    T + "al.i32(t) @ t.T": "takes f32, f16, bf16 or i8, not i32",
    T + "t @ x": "takes two tiles",
    T + "t - t.max(axis=1)": "keepdims=True",
    T + "t + al.vec4(0)": "tiles and numbers",
    T + "t.sum(axis=2)": "no axis 2",
    T + "t[0, 0]": "takes only the indices",
    T + "t[0, 0] = 1": "cannot be assigned",
    T + "t.mean()": "has no .mean. It has: T",
    T + "y[0, 0] = t": "al.store_tile",
    T + "if t > 0:\n    pass": "neither true nor false",
    T + "total = 0.0\nfor k in range(len(x)):\n    total += t": "Start it as such a tile",
    T + "for k in range(len(x)):\n    t = t.T": "a tile of 8 x 4 f32 before this loop, and a tile of 4 x 8 f32 after",
}


@pytest.mark.parametrize("body", REFUSED)
def test_a_mistake_is_refused_with_its_line(body):
    with pytest.raises(CompileError, match=REFUSED[body]) as caught:
        kernel_of(body)
    assert re.search(r"line \d", str(caught.value))


DOUBTED = {
    "al.store_tile(y, (0, 0), t - al.max(t, 1))": r"t.max\(axis=1\)",
    "t += 1": "nothing reads 't' afterwards",
    "al.atomic_add(y, (0, 0), t.sum())": "each of the block's 32 threads",
    "for k in range(len(x)):\n    al.atomic_sub(y, (k, al.block_id()), 1)": "each of the block's 32 threads",
}


@pytest.mark.parametrize("body", DOUBTED)
def test_what_means_another_thing_in_other_languages_gets_a_warning(body):
    with pytest.warns(RuntimeWarning, match=DOUBTED[body]) as caught:
        kernel_of(T + body)
    assert [each.lineno for each in caught] == [4 + body.count("\n")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("body", "total"),
    [
        ("al.store_tile(y, (0, 0), al.max(t, 0.0) + max(t, 0))", 64),
        ("total = t.sum()\nif al.local_id() == 0:\n    al.atomic_add(y, (0, 0), total)", 32),
        ("al.atomic_add(y, (al.global_id() % 8, 0), t.max())", 32),
        ("y[al.atomic_add(al.shared(1, i32), 0, 1) // 4, 0] = t.max()", 8),
        ("al.atomic_add(y, (0, 0), t.max() * al.local_id())", 496),
    ],
)
def test_its_remedy_gets_none(device, body, total):
    kernel_of(T + body)(device.upload(np.ones((8, 4), "float32")), y := device.alloc((8, 4)), grid=1)
    assert y.read().sum() == total


def test_a_function_of_numpy_that_takes_no_tile_has_a_recipe():
    with pytest.raises(CompileError, match=r"cannot call `mean`.*For tiles, write t.sum"):

        @al.kernel
        def average(x: al.Array[al.f32]):
            x[0] = np.mean(al.load_tile(x, 0, 8))


def test_blocks_take_their_tiles_from_a_queue(device):
    @al.kernel(block=32)
    def double(x: al.Array[al.f32], taken: al.Array[al.i32]):
        while True:
            start = 0
            if al.local_id() == 0:
                start = al.atomic_add(taken, 0, 8)
            start = al.shuffle(start, 0)
            if start >= len(x):
                break
            al.store_tile(x, start, al.load_tile(x, start, 8) * 2)

    double(x := device.upload(np.arange(50, dtype="float32")), device.alloc(1, "int32"), grid=3)
    assert x.read().tolist() == list(range(0, 100, 2))
