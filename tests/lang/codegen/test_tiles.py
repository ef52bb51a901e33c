"""How tiles are lowered: the barriers, waits and room that a run on a GPU would seldom find wanting."""

import cProfile
import pstats
import re

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Target
from anydevice.lang import ir, tiles
from anydevice.lang.ir.walk import byte_count

GPUS = {
    "mma": Target(features={"mma"}, max_shared_bytes=163 * 1024),
    "wgmma": Target(features={"mma", "wgmma"}, max_shared_bytes=227 * 1024),
}
X = np.random.default_rng(0).integers(-2, 3, (128, 128)).astype("float64")


def kernel_of(body, block=128, dtype="bf16"):
    lines = "\n".join(f"    {line}" for line in body.strip().splitlines())
    return al.compile(f"@al.kernel(block={block})\ndef k(x: Array2D[{dtype}], y: Array2D[f32], n: int):\n{lines}")["k"]


def run(device, kernel, n):
    kernel(device.upload(X, kernel.module.fmap["k"].params[0].dtype), y := device.upload(0 * X, "float32"), n, grid=1)
    return y.read()


def ir_of(kernel):
    return kernel.module._generated["k"].decoded.kernel


def steps(body):
    """The loops, barriers and calls of lowered code, in words."""
    words = []
    for stmt in body:
        inner = [steps(each) for each in ir.walk.bodies(stmt)]
        name = "barrier" if isinstance(stmt, ir.Barrier) else getattr(stmt, "function", "").partition("<")[0]
        words += ["for(", *inner, ")"] if isinstance(stmt, ir.For) else [name, *inner]
    return " ".join(filter(None, words))


def test_loads_that_are_made_before_a_loop_wait_for_earlier_stores(open_device, monkeypatch):
    monkeypatch.setattr(tiles, "for_debug", tiles.for_any)  # So that debug looks for races in a GPU's code.
    body = """
y[al.local_id() % 4, al.local_id() // 4] = 2
kept = al.shared((4, 4), f32)
for k in range(n):
    t = al.load_tile(y, (0, 0), (4, 4))
    al.store_tile(kept, (0, 0), t @ t)
al.store_tile(y, (4, 4), al.load_tile(kept, (0, 0), (4, 4)))"""
    assert (run(open_device("debug"), kernel_of(body, 16), 2)[4:8, 4:8] == 16).all()


BESIDE_A_LOOP = """
t, total = al.load_tile(x, (0, 0), (64, 64)), 0
for i in range(al.local_id(), n):
    total += i
al.store_tile(y, (0, 0), t @ t)
y[127, al.local_id()] = total"""
AFTER_A_LOOP = """
t, acc = al.load_tile(x, (0, 0), (64, 64)), al.zeros((64, 64))
for k in range(n):
    acc += t @ al.load_tile(x, (k, 0), (64, 64))
al.store_tile(y, (0, 0), acc + t @ al.load_tile(x, (64, 64), (64, 64)))"""


@pytest.mark.parametrize("gpu", GPUS)
def test_copies_are_awaited_before_a_loop_that_threads_run_apart(gpu):
    found = steps(tiles.for_cuda(ir_of(kernel_of(BESIDE_A_LOOP)), GPUS[gpu]).body)
    assert re.search(r"copy commit_copies await_copies (show_to_wgmma )?barrier for\( \)", found)


@pytest.mark.parametrize("gpu", GPUS)
def test_the_buffers_of_a_loop_are_reused_only_after_a_barrier(gpu):
    found = steps(tiles.for_cuda(ir_of(kernel_of(AFTER_A_LOOP)), GPUS[gpu]).body)
    assert re.search(r"\) (\w+ )*await_copies (show_to_wgmma )?barrier copy", found)


@pytest.mark.parametrize("n", [0, 5])
def test_factors_are_whole_around_loops(device, n):
    t = X[:64, :64]
    np.testing.assert_array_equal(run(device, kernel_of(BESIDE_A_LOOP), n)[:64, :64], t @ t)
    expected = t @ (sum(X[k : k + 64, :64] for k in range(n)) + X[64:, 64:])
    np.testing.assert_array_equal(run(device, kernel_of(AFTER_A_LOOP), n)[:64, :64], expected)


BROADCAST = """
square = al.load_tile(x, (0, 0), (16, 16))
line = al.load_tile(x, (20, 0), 16)
al.store_tile(y, (0, 0), (square @ square) * {})"""
LINES = {"(line @ square)": X[20, :16] @ X[:16, :16], "(square @ line)[:, None]": X[:16, :16] @ X[20, :16, None]}


@pytest.mark.parametrize("line", LINES)
def test_a_product_of_one_row_or_column_is_broadcast(device, line):
    kernel = kernel_of(BROADCAST.format(line), 32)
    np.testing.assert_array_equal(run(device, kernel, 0)[:16, :16], X[:16, :16] @ X[:16, :16] * LINES[line])
    lowered = tiles.for_cuda(ir_of(kernel), GPUS["mma"])
    assert [array.name for array in lowered.arrays] == ["exchange_1"], "tensor cores leave it in a few threads"


@pytest.mark.parametrize("sums_first", [False, True])
def test_a_product_leaves_room_for_the_sums_of_each_type(sums_first):
    product = "al.store_tile(y, (0, 0), t @ t)"
    sums = "u = al.load_tile(y, (0, 0), (64, 64))\nal.store_tile(y, (64, 0), u.sum(0) + (u > 0).sum(0))"
    body = "\n".join(["t = al.load_tile(x, (0, 0), (64, 64))", *((sums, product) if sums_first else (product, sums))])
    lowered = tiles.for_any(ir_of(kernel_of(body)), Target(max_shared_bytes=2**14))
    assert 2**13 < sum(map(byte_count, lowered.arrays)) <= 2**14


LONG = {
    "chain": "t = t * 2 + 1",
    "copies": "al.store_tile(y, (k, 0), al.load_tile(x, (k, 0), (4, 4)) + 1)",
    "products": "t += al.load_tile(x, (k, 0), (4, 4)) @ al.load_tile(x, (k, 1), (4, 4))",
}


@pytest.mark.parametrize("lower", [tiles.for_cpu, tiles.for_cuda])
@pytest.mark.parametrize("step", LONG)
def test_the_work_is_linear_in_the_count_of_tiles(lower, step):
    def calls(count):
        body = f"t = al.zeros((4, 4))\nfor k in al.unroll({count}):\n    {LONG[step]}\nal.store_tile(y, (0, 0), t)"
        kernel, profile = ir_of(kernel_of(body, 32)), cProfile.Profile()
        profile.runcall(lower, kernel, GPUS["mma"])
        return pstats.Stats(profile).total_calls

    assert calls(120) < 3.5 * calls(40)


@pytest.mark.parametrize("format", ["wat", "wgsl", "cuda"])
def test_saved_code_may_read_a_tile_that_it_never_sets(format):
    module = kernel_of("al.store_tile(y, (0, 0), al.arange(4))\nal.store_tile(y, (1, 0), al.zeros(4))").module
    text, count = re.subn(r'\["map","\w+",\[\],\[\],\[\],\["float32",0.0\]\],', "", module.source("k", "ir"))
    assert count == 1 and modules.Module(module.fmap, {"ir": {"k": text}}).source("k", format)
