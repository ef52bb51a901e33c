"""`al.rng`."""

import math

import numpy as np
import pytest
from helpers.devices import need

from anydevice import lang as al
from anydevice import registry
from anydevice.lang.front import random
from anydevice.lang.front.intrinsics import Intrinsic

# The counter, the key and the result: the known answers that come with Random123, by D. E. Shaw Research.
PUBLISHED = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]
KNOWN = [[int(word, 16) for word in line.split()] for line in PUBLISHED]


def philox(a, b, c, d, key0, key1):
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
        key0, key1 = (key0 + 0x9E3779B9) % 2**32, (key1 + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def words(seed, stream):
    halves = [*divmod(stream % 2**64, 2**32)[::-1], *divmod(seed % 2**64, 2**32)[::-1]]
    return (word for count in range(2**32) for word in philox(count, 0, *halves))


def test_the_published_vectors(device):
    raw = Intrinsic(lambda b, /, *given: tuple(random.philox(b, given[:4], given[4:])), "raw")

    @al.kernel
    def kernel(x: al.Array2D[al.u32], first: al.Array[al.u32]):
        i, rng = al.global_id(), al.rng(0, 0)
        al.store4(x, (i, 6), raw(*[x[i, k] for k in range(6)]))
        for k in range(4):
            first[k] = rng.integers(2**32)

    x = np.array(KNOWN, "u4") * (np.arange(10) < 6)
    kernel(x, first := np.zeros(4, "u4"), threads=3, device=device)
    assert x.tolist() == KNOWN == [[*row[:6], *philox(*row[:6])] for row in KNOWN] and first.tolist() == KNOWN[0][6:]


@al.func
def roll(rng, sides):
    return rng.integers(1, sides + 1)


@pytest.mark.parametrize("block", [1, 64, (4, 8)])
def test_the_bits_depend_only_on_the_seed_and_the_stream(device, block):
    @al.kernel(block=block)
    def draw(seed: al.u32, sides: int, floats: al.Array2D[al.f32], integers: al.Array[al.i32]):
        i = al.global_id(1) * 10 + al.global_id(0)
        rng = al.rng(seed, i - 5)
        for _ in range(i % 7):
            integers[i] += roll(rng, sides)
        floats[i, 0] = rng.uniform() if i % 2 else -1
        floats[i, 1] = rng.uniform(-0.3, 7.1)

    floats, integers, seed, sides = np.zeros((50, 2), "f4"), np.zeros(50, "i4"), 2**32 - 3, 10**8
    draw(seed, sides, floats, integers, threads=(10, 5), device=device)
    for i in range(50):
        bits = words(seed, i - 5)
        assert integers[i] == sum(1 + ((next(bits) << 32 | next(bits)) * sides >> 64) for _ in range(i % 7))
        assert floats[i, 0] == ((next(bits) >> 8) / 2**24 if i % 2 else -1)
        assert floats[i, 1] == np.float32((next(bits) >> 8) / 2**24) * np.float32(7.1 + 0.3) + np.float32(-0.3)


def test_seeds_streams_and_ends_of_64_bits(device):
    need(device, "int64")

    @al.kernel
    def draw(seed: al.i64, out: al.Array[al.i64]):
        rng = al.rng(seed, 2**63 + 9)
        out[0], out[1] = rng.integers(seed, seed + 1000), rng.integers(-(2**31), 2**31)

    draw(-(2**40), out := np.zeros(2, "i8"), threads=1, device=device)
    bits = words(-(2**40), 2**63 + 9)
    assert out.tolist() == [-(2**40) + ((next(bits) << 32 | next(bits)) * 1000 >> 64), next(bits) - 2**31]


def test_normal_numbers_are_normal_and_independent(device):
    @al.kernel
    def draw(out: al.Array2D[al.f32]):
        rng = al.rng(7, al.global_id())
        for k in range(3):
            out[k, al.global_id()] = rng.normal()
        out[3, al.global_id()] = (rng.normal(10, scale=2) - 10) / 2

    draw(out := np.zeros((4, 2**14), "f4"), threads=2**14, device=device)
    ordered = np.sort(out.ravel())
    below = np.array([(1 + math.erf(x / math.sqrt(2))) / 2 for x in ordered.tolist()])
    assert np.abs(below - np.linspace(0, 1, out.size)).max() < 1.63 / math.sqrt(out.size)  # Kolmogorov's test, at 1%.
    assert np.abs(np.corrcoef([*out, *out**2]) - np.eye(8)).max() < 0.04


def test_mistakes_are_named(device):
    for call, text in [
        ("al.rng(0.5, 0)", "a seed is an integer"),
        ("al.rng(1)", "stream"),
        ("r.integers(3, 3)", "above"),
    ]:
        with pytest.raises(registry.CompileError, match=text):
            al.compile(f"def k(n: int):\n r = al.rng(0, 0)\n x = {call}")
    with pytest.raises(registry.DeviceError, match="above low"):
        al.compile("def k(n: int) -> int: return al.rng(0, 0).integers(n)")["k"](0, device=device)
