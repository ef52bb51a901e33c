"""Tiles: what the random kernels of fuzz/test_tiles.py leave out."""

import dataclasses
import json
import math
import pickle
import random
import re

import ml_dtypes
import numpy as np
import pytest
from helpers.devices import compile_cuda, need
from helpers.fuzz.tiles import compiled, make_case
from helpers.tiles import kernel_of

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Target
from anydevice.lang import ir
from anydevice.lang.ir import serial
from anydevice.registry import DeviceError, FormatError, LimitError

HOPPER = Target(features={"mma", "wgmma"}, max_shared_bytes=227 * 1024)


def run(device, body, x, shape=None, **options):
    y = device.alloc(shape or x.shape)
    kernel_of(body, **options)(device.upload(x), y, grid=1)
    return y.read()


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, "float32")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_fused_causal_attention(device, dtype):
    need(device, dtype)

    @al.kernel(block=128)
    def attention(q, k, v, out):
        first = al.block_id() * 64
        query = al.load_tile(q, (first, 0), (64, 16))
        peak, total, acc = al.zeros(64) - math.inf, al.zeros(64), al.zeros((64, 16))
        for start in range(0, first + 64, 32):
            scores = query @ al.load_tile(k, (start, 0), (32, 16)).T / 4
            scores = np.where(first + al.arange(64)[:, None] >= start + al.arange(32), scores, -math.inf)
            peak, before = np.maximum(peak, np.max(scores, axis=1)), peak
            weights, fade = np.exp(scores - peak[:, None]), math.exp(before - peak)
            total = total * fade + weights.sum(1)
            acc = acc * fade[:, None] + weights.astype(v.dtype) @ al.load_tile(v, (start, 0), (32, 16))
        al.store_tile(out, (first, 0), acc / total[:, None])

    arrays, out = normal(3, 150, 16).astype(getattr(ml_dtypes, dtype, dtype)), device.alloc((150, 16))
    attention(*map(device.upload, arrays), out, grid=3)
    q, k, v = arrays.astype("float64")
    weights = np.tril(np.exp(q @ k.T / 4))
    rounding = {"float32": 2**-20, "float16": 2**-11, "bfloat16": 2**-8}[dtype]  # Of a weight.
    assert np.abs(out.read() - weights @ v / weights.sum(1, keepdims=True)).max() < rounding * np.abs(v).max()


@pytest.mark.parametrize("other", ["t", "al.bf16(t)", "al.i8(t)"])
def test_an_f32_factor_keeps_every_bit(device, other):
    body = "t = al.f32(al.arange(64)[:, None] == al.arange(64))\n"
    body += f"al.store_tile(y, (0, 0), al.load_tile(x, (0, 0), (64, 64)) @ {other})"
    np.testing.assert_array_equal(run(device, body, x := normal(64, 64), block=128), x)


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_what_lies_beside_a_factor_stays_out_of_the_product(device, dtype):
    x = np.full((32, 32), np.nan, ml_dtypes.bfloat16 if dtype == "bf16" else "float32")
    x[:5, :7], x[4, 6] = 1, np.inf
    y = run(
        device,
        "t = al.load_tile(x, (0, 0), (5, 7))\nal.store_tile(y, (0, 0), t @ (t + 1).astype(x.dtype).T)",
        x,
        (5, 5),
        dtype=dtype,
    )
    np.testing.assert_array_equal(y, np.pad(np.full((4, 4), 14.0), (0, 1), constant_values=np.inf))


@pytest.mark.parametrize(
    "expression",
    [
        "np.transpose(t)",
        "t * len(t) + len(t.T)",
        "divmod(t, 3)[0] + divmod(100, t)[1]",
        "max((t, 9, 20 - t))",
        "t - np.min(t, axis=1)[:, np.newaxis]",
    ],
)
def test_a_namesake_means_what_it_does_for_arrays(device, expression):
    x = np.arange(1, 16, dtype="float32").reshape(3, 5)
    expected = eval(expression, {"np": np, "t": x, "max": lambda each: np.max(np.broadcast_arrays(*each), axis=0)})
    body = f"t = al.load_tile(x, (0, 0), (3, 5))\nal.store_tile(y, (0, 0), {expression})"
    np.testing.assert_array_equal(run(device, body, x, expected.shape), expected)


def test_records_carry_tiles_through_a_loop(device):
    @dataclasses.dataclass
    class State:
        step: object
        total: object

    @al.kernel(block=16)
    def walk(x: al.Array2D[al.i32]):
        state = State(al.load_tile(x, (0, 0), (4, 4)), al.zeros((4, 4), al.i32))
        for _ in range(len(x) - 2):
            before = state
            state.total += state.step
            state.step = before.total.T + state.step
        al.store_tile(x, (0, 0), state.step)

    walk(x := device.upload(start := np.arange(16, dtype="int32").reshape(4, 4)), grid=1)
    np.testing.assert_array_equal(x.read(), start.T + start)


def test_extremes_keep_nan(device):
    x = normal(5, 40)
    x[2, 37] = np.nan
    body = (
        "t = al.load_tile(x, (0, 0), (5, 40))\nal.store_tile(y, (0, 0), t.max(1))\nal.store_tile(y, (1, 0), t.min(1))"
    )
    np.testing.assert_array_equal(run(device, body, x, (2, 5)), [x.max(1), x.min(1)])


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float64", "bool"])
def test_tiles_of_other_types(device, dtype):
    need(device, dtype)

    @al.kernel(block=32)
    def summarise(x, flipped, sums):
        tile = al.load_tile(x, (0, 0), (9, 20))
        al.store_tile(flipped, (0, 0), al.where(al.arange(9) > 0, tile.T, tile.max(axis=0)[:, None]))
        al.store_tile(sums, 0, tile.sum(axis=1))

    x = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 250, (9, 20)).astype(dtype)
    flipped, sums = device.alloc((20, 9), dtype), device.alloc(9, "float32")
    summarise(device.upload(x), flipped, sums, grid=1)
    np.testing.assert_array_equal(flipped.read(), np.vstack([x.max(0), x[1:]]).T)
    np.testing.assert_array_equal(sums.read(), x.sum(1))


def test_tiles_pass_through_swaps_branches_tuples_and_helpers(device):
    @al.func
    def folded(pair, by):
        if by > 2:
            return pair[0] - by, pair[1]
        return pair[1].T, pair[0] ** 2 % 5

    def plain(x, turns):
        a, b = x, x + 1
        for turn in range(turns):
            a, b = (a - turn, b) if turn > 2 else (b.T, a**2 % 5)
            a, b = b, a
            a = a.T if turn % 2 else a + b
        return a - b

    @al.kernel(block=16)
    def shuffled(x: al.Array2D[al.i32], turns: int):
        a = al.load_tile(x, (0, 0), (6, 6))
        b, turn = a + 1, 0
        while turn < turns:
            a, b = folded((a, b), turn)
            a, b = b, a
            a = a.T if turn % 2 else a + b
            turn += 1
        al.store_tile(x, (0, 0), a - b)

    for turns in range(6):
        shuffled(x := device.upload(start := np.arange(36, dtype="int32").reshape(6, 6)), turns, grid=1)
        np.testing.assert_array_equal(x.read(), plain(start, turns))


def test_tiles_are_in_order_with_the_accesses_of_single_threads(device):
    @al.kernel(block=64)
    def mixed(x: al.Array2D[al.f32], other: al.Array2D[al.f32]):
        me, kept = al.local_id(), al.shared((8, 8), al.f32)
        source, target = x, other
        for _ in range(3):
            kept[me // 8, me % 8] = source[me % 8, me // 8] + 1
            tile = al.load_tile(kept, (0, 0), (8, 8))
            kept[7 - me // 8, me % 8] = 0
            al.store_tile(target, (0, 0), (tile @ al.load_tile(source, (0, 0), (8, 8))) % 7)
            source, target = target, source

    expected = np.arange(64, dtype="float32").reshape(8, 8) % 5
    mixed(device.upload(expected), other := device.alloc((8, 8)), grid=1)
    for _ in range(3):
        expected = (expected.T + 1) @ expected % 7
    np.testing.assert_array_equal(other.read(), expected)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_loop_sees_what_it_has_stored_through_another_argument(device, dtype):
    @al.kernel(block=128)
    def chain(x, y):
        for k in range(0, 256, 64):
            t = al.load_tile(x, (k, 0), (64, 64))
            al.store_tile(y, (k + 64, 0), t @ t)

    x, power = device.alloc((320, 64), dtype), np.roll(np.eye(64), 1, axis=1)
    x[:64].write(power.astype(x.dtype))
    chain(x, x, grid=1)
    np.testing.assert_array_equal(x[256:].read().astype("float64"), np.linalg.matrix_power(power, 16))


@pytest.mark.parametrize("corner", [2**31 - 2, -(2**31), 2**40, -3])
def test_a_corner_may_be_anywhere(device, corner):
    need(device, "i64")

    @al.kernel(block=32)
    def shifted(x: al.Array[al.f32], y: al.Array[al.f32], at: al.i64):
        al.store_tile(y, 0, al.load_tile(x, at, 128, fill=7))
        al.store_tile(x, at, al.zeros(128))

    shifted(x := device.upload(np.ones(128, "float32")), y := device.alloc(128), corner, grid=1)
    inside = 125 if corner == -3 else 0
    assert y.read().tolist() == [7] * (128 - inside) + [1] * inside and x.read().sum() == 128 - inside


def test_the_index_of_a_row_is_checked(device):
    with pytest.raises(IndexError, match=r"line 3.*'x' is out of range"):
        run(device, "al.store_tile(y, (0, 0), al.load_tile(x[len(y)], 0, 4))", normal(2, 4))


def test_a_kernel_of_tiles_is_pickled_and_captured(device):
    kernel = pickle.loads(
        pickle.dumps(kernel_of("t = al.load_tile(x, (0, 0), (64, 64))\nal.store_tile(y, (0, 0), t @ t)", 128, "bf16"))
    )
    x, y = device.upload(np.ones((64, 64)), "bfloat16"), device.alloc((64, 64))
    with device.capture() as graph:
        kernel(x, y, grid=1)
    graph.replay()
    assert (y.read() == 64).all()


def test_debug_finds_two_blocks_that_store_one_tile(open_device):
    debug = open_device("debug")
    with pytest.raises(DeviceError, match="race"):
        kernel_of("al.store_tile(y, (0, al.block_id()), al.arange(2))")(
            debug.alloc((1, 1)), debug.alloc((1, 4)), grid=2
        )


PRODUCT = "al.store_tile(y, (0, 0), al.load_tile(x, (0, 0), ({0}, {1})) @ al.load_tile(x, (0, 0), ({1}, {2})))"


@pytest.mark.parametrize(
    ("format", "target"), [("wgsl", Target(max_shared_bytes=2**14)), ("cuda", Target()), ("cuda", HOPPER)]
)
@pytest.mark.parametrize("shape", [(512, 16, 512), (300, 16, 1000), (8192, 1, 2), (64, 4096, 64)])
def test_a_tile_that_is_too_large_is_refused_with_a_size_that_fits(format, target, shape):
    def source(*sizes):
        return kernel_of(PRODUCT.format(*sizes), 128, "bf16").module.source("k", format, target=target)

    if shape[1] > 16 and target is not HOPPER:
        assert source(*shape)  # Its factors are never whole.
        return
    with pytest.raises(LimitError, match="line 3") as caught:
        source(*shape)
    if both := re.search(r"Tiles of (\d+) x (\d+) and \d+ x (\d+) fit", str(caught.value)):
        assert source(*both.groups())
    else:
        rows, columns = re.search(r"(\d+) x (\d+) fits", str(caught.value)).groups()
        assert source(rows, shape[1], columns)


def test_a_kernel_that_only_a_cpu_can_hold_is_saved_for_it(open_device):
    module, wasm = modules.load(kernel_of(PRODUCT.format(512, 2, 512)).module.to_bytes()), open_device("wasm")
    module["k"](wasm.upload(np.ones((512, 512), "float32")), y := wasm.alloc((512, 512)), grid=1)
    assert (y.read() == 2).all()


LOOP = """
acc = al.zeros((128, 128))
for k in range(0, x.shape[1], 64):
    acc += al.load_tile(x, (0, k), (128, 64)) @ al.load_tile(x, (k, 0), (64, 128))
al.store_tile(y, (0, 0), acc)"""


@pytest.mark.parametrize(
    ("dtype", "features", "arch", "instruction"),
    [
        *((dtype, {"mma", "wgmma"}, "compute_90a", "wgmma.mma_async") for dtype in ("f16", "bf16", "i8")),
        *((dtype, {"mma"}, "compute_80", "mma.sync") for dtype in ("f16", "bf16", "i8")),
        ("f32", {"mma", "wgmma"}, "compute_90a", "fma.rn.f32"),
        ("f16", set(), "compute_75", "fma.rn.f32"),
    ],
)
def test_cuda_uses_the_best_instructions_that_round_no_factor(dtype, features, arch, instruction):
    target = Target(features=features, max_shared_bytes=163 * 1024)
    body = LOOP.replace("128))", "128), i32)", 1) if dtype == "i8" else LOOP
    ptx = compile_cuda(kernel_of(body, 128, dtype).module.source("k", "cuda", target=target), arch).decode()
    assert instruction in ptx and ("mma" in ptx) == ("mma" in instruction) and "tf32" not in ptx
    assert bool(re.search(r"cp.async.wait_group [1-9]", ptx)) == ("mma" in instruction), "loads are turns ahead"


@pytest.mark.parametrize("seed", range(6))
def test_a_plugin_gets_only_the_nodes_of_version_1(seed):
    def generate(kernel):
        assert {type(array) for array in kernel.arrays} <= {ir.Array} and not kernel.tiles
        assert json.loads(text := serial.dumps(kernel))["version"] == 1
        assert sum(map(ir.walk.byte_count, kernel.arrays)) <= kernel.info.shared_bytes
        return text

    decoded = compiled(make_case(seed, "small")).module._generated["fuzz"].decoded
    assert generate(decoded.lowered(decoded.kernel, generate, Target()))


def test_damaged_tiles_are_refused_or_compile():
    module, rng, refused = (
        kernel_of(LOOP.replace(", acc)", ", acc * acc.sum() + al.arange(128))").replace("128", "4")).module,
        random.Random(0),
        0,
    )
    text = module.source("k", "ir")
    places = [each.span() for each in re.finditer(r'"\w+"|\d+|null|true|false', text[: text.index('"sources"')])]
    for _ in range(300):
        (start, end), other = rng.choice(places), rng.choice(places)
        damaged = modules.Module(module.fmap, {"ir": {"k": text[:start] + text[slice(*other)] + text[end:]}})
        try:
            assert all(damaged.source("k", format) for format in ("wat", "cuda"))
        except FormatError:
            refused += 1
    assert refused > 200
