"""How tiles are lowered: the barriers, waits and room that a run on a GPU would seldom find wanting."""

import cProfile
import itertools
import pstats
import random
import re

import numpy as np
import pytest
from helpers.fuzz import panels

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Target
from anydevice.lang import tiles
from anydevice.lang.ir.walk import byte_count
from anydevice.registry import LimitError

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


# A thread's own store to a buffer would bring a barrier after each load.
KEEP_TOTAL = """
kept = al.shared(128, i32)
kept[al.local_id()] = total
al.store_tile(y, (127, 0), al.load_tile(kept, 0, 128))"""
BESIDE_A_LOOP = f"""
t, total = al.load_tile(x, (0, 0), (64, 64)), 0
for i in range(al.local_id(), n):
    total += i
al.store_tile(y, (0, 0), t @ t){KEEP_TOTAL}"""
AFTER_A_LOOP = """
t, acc = al.load_tile(x, (0, 0), (64, 64)), al.zeros((64, 64))
for k in range(n):
    acc += t @ al.load_tile(x, (k, 0), (64, 64))
al.store_tile(y, (0, 0), acc + t @ al.load_tile(x, (64, 64), (64, 64)))"""
LAGGING = """
acc = al.zeros((128, 128))
for k in range(n):
    acc += al.load_tile(x, (0, k), (128, 128)) @ al.load_tile(x, (k, 0), (128, 128))
al.store_tile(y, (0, 0), acc)"""
NAMED = {"beside": BESIDE_A_LOOP, "after": AFTER_A_LOOP, "lagging": LAGGING}


def random_loops(seed):
    """Products among loads, loops, branches and jumps, nested in one another."""
    rng, names = random.Random(seed), itertools.count()

    def block(numbers, loaded, depth=0, in_a_loop=False):
        def load():
            return f"al.load_tile(x, ({rng.choice(numbers)}, {rng.choice(numbers)}), (64, 64))"

        def nested(*counter):
            inner = block([*numbers, *counter], loaded[:], depth + 1, in_a_loop or bool(counter))
            return [f"    {line}" for line in inner]

        for _ in range(rng.randint(1, 3 if depth else 5)):
            name, number = f"v{next(names)}", rng.choice(numbers)
            kinds = ["load", "product", "product", "apart", *["for", "for", "if"] * (depth < 3), *["jump"] * in_a_loop]
            match rng.choice(kinds):
                case "load":
                    yield f"{name} = {load()}"
                    loaded.append(name)
                case "product":
                    yield "acc += {} @ {}".format(*rng.choices([load(), load(), "al.bf16(acc)", *loaded * 2], k=2))
                case "apart":
                    yield from (f"for {name} in range(al.local_id(), n):", f"    total += {name}")
                case "for":
                    ends = rng.choice(["2", "n, 0, -2", f"{number} % 4", "0, n, n % 2 + 1"])
                    yield from (f"for {name} in range({ends}):", *nested(name))
                case "if":
                    yield from (f"if {number} % 2:", *nested())
                case "jump":
                    yield from (f"if {number} == 1:", "    " + rng.choice(["break", "continue", "return"]))

    ending = "al.store_tile(y, (0, 0), acc)", KEEP_TOTAL
    return "\n".join(["acc, total = al.zeros((64, 64)), 0", *block(["n"], []), *ending])


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("case", [*NAMED, *range(12)])
def test_no_factor_is_read_early_or_overwritten(gpu, case):
    lowered = tiles.for_cuda(ir_of(kernel_of(NAMED.get(case) or random_loops(case))), GPUS[gpu])
    for n in (0, 1, 5):
        assert not panels.hazards(lowered, n)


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


def test_types_that_are_never_exchanged_leave_room_for_a_product():
    product = "t = al.load_tile(x, (0, 0), (64, 64))\nal.store_tile(y, (0, 0), al.f64(al.i64(al.u32(t @ t))))"
    assert tiles.for_any(ir_of(kernel_of(product)), Target(max_shared_bytes=2**14)).info.shared_bytes <= 2**14


def test_very_long_factors_are_refused_for_their_size():
    kernel = kernel_of("y[0, 0] = al.load_tile(x, (0, 0), 2**20) @ al.load_tile(x, (1, 0), 2**20)")
    with pytest.raises(LimitError, match=r"shared memory.* Tiles of 1 x \d+ and \d+ x 1 fit"):
        kernel.module.source("k", "cuda", target=GPUS["mma"])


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
