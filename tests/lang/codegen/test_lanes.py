"""Random kernels full of what code for gangs reasons about, ids, bounds and jumps, against Python itself.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED set the count of kernels and the first seed, for a long run.
"""

import itertools
import os
import random
from types import SimpleNamespace

import numpy as np
import pytest

from anydevice import lang as al

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 60)))
WIDTH = 90


def value(rng, names, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice([*names, "i", "t", str(rng.choice([0, 1, 3, 16, 40]))])
    a, b = (value(rng, names, depth - 1) for _ in range(2))
    size = rng.choice([3, 4, 15, 16, 17, 32, 48, -16, -48])
    forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {rng.choice([-1, 2, 16])}", f"{a} // {size}", f"{a} % {size}"]
    forms += [f"{a} & {rng.choice([size - 1, -size])}", f"min({a}, {b})", f"x[{a} + n % 2]", f"{a} + {size}"]
    return f"({rng.choice([*forms, f'{a} if {condition(rng, names, 0)} else {b}'])})"


def condition(rng, names, depth=1):
    if depth and rng.random() < 0.35:
        return f"({condition(rng, names, 0)} {rng.choice(['and', 'or', 'and not'])} {condition(rng, names, 0)})"
    relation = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    bound = value(rng, names, 1) if depth else rng.choice(["n", "16", names[0]])
    return f"{rng.choice([*names, 'i', 't'])} {relation} {bound}"


def lines(rng, names, depth, in_loop):
    for _ in range(rng.randint(1, 3)):
        kind, target = rng.random(), rng.choice("abc")
        if not depth or kind < 0.45:
            # The remainder keeps numbers far from wrapping, which Python would not do.
            yield rng.choice(
                [f"{target} = {value(rng, names)}" + " % 960" * in_loop, f"{target} += 1", f"{target} += 16"]
            )
        elif kind < 0.55:
            plane = rng.randrange(3)  # One for each shift, so that no two threads write to one item.
            yield f"out[{plane}, row, i + {(0, -2, 30)[plane]}] += {value(rng, names)}"
        elif kind < 0.85:
            yield f"if {condition(rng, names)}:"
            yield from (f" {line}" for line in lines(rng, names, depth - 1, in_loop))
            if rng.random() < 0.4:
                yield " " + rng.choice(["break", "continue"] * 2 * in_loop + ["return"])
            if rng.random() < 0.4:
                yield "else:"
                yield from (f" {line}" for line in lines(rng, names, depth - 1, in_loop))
        else:
            ends = rng.choice(
                ["3", "n % 5", "t, 50, 16", "i % 4", "i, n, 64", "x.shape[0] - 3, x.shape[0]", "t, 0, -20"]
            )
            yield f"for k{depth} in range({ends}):"
            yield from (f" {line}" for line in lines(rng, [*names, f"k{depth}"], depth - 1, True))


def source(rng):
    names = ["a", "b", "c", "n", "row"]
    body = ["i, t, row = al.global_id(0), al.local_id(0), al.global_id(1)"]
    body += [f"{name} = {value(rng, ['n', 'row'], 1)}" for name in "abc"]
    body += [*lines(rng, names, rng.randint(1, 3), False), "out[3, row, i] = a + 3 * b + 7 * c"]
    text = "\n ".join(body)
    return f"def k(x: al.Array[al.i32], out: al.Array3D[al.i32], n: al.i32):\n {text}\n"


class Checked:
    """An array as a checked kernel has it."""

    def __init__(self, array):
        self.array, self.shape, self.failed = array, array.shape, False

    def inside(self, index):
        inside = all(0 <= k < size for k, size in zip(np.atleast_1d(index), self.shape, strict=True))
        self.failed |= not inside
        return inside

    def __getitem__(self, index):
        return int(self.array[index]) if self.inside(index) else 0

    def __setitem__(self, index, item):
        if self.inside(index):
            self.array[index] = item


@pytest.mark.parametrize("device", ["wasm", "cpu"], indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.filterwarnings("ignore:.*may skip items:RuntimeWarning")  # A random loop may step by the block's size.
def test_lanes_do_what_threads_would(device, seed):
    rng = random.Random(seed)
    text, block, n = (
        source(rng),
        rng.choice([(64, 1), (64, 1), (32, 2), (16, 2), (8, 1), (24, 1)]),
        rng.randrange(WIDTH),
    )
    threads = (rng.choice([64, 77]), 2)
    x, expected = Checked(np.arange(WIDTH, dtype="i4") * 7 % 31), Checked(np.zeros((4, 2, WIDTH), "i4"))
    scope = {"al": SimpleNamespace()}
    exec(f"from __future__ import annotations\n{text}", scope)
    for ids in itertools.product(*map(range, threads)):
        scope["al"] = SimpleNamespace(global_id=ids.__getitem__, local_id=lambda axis, i=ids[0]: i % block[0])
        scope["k"](x, expected, n)
    out, failed = device.alloc(expected.shape, "int32"), False
    al.compile(f"@al.kernel(block={block})\n{text}")["k"](device.upload(x.array), out, n, threads=threads)
    try:
        device.sync()
    except IndexError:
        failed = True
    np.testing.assert_array_equal(out.read(), expected.array, f"block={block} n={n} threads={threads}\n{text}")
    assert failed == (x.failed or expected.failed), text
