"""A launch whose `threads=` leaves the last block short skips no item in silence."""

import numpy as np
import pytest
from helpers.ir_kernels import kernel_of

from anydevice import lang as al
from anydevice import modules
from anydevice.lang.passes.rare import for_short_blocks

ROWS = "for r in range(al.block_id(), 10, al.grid_dim()):"
# Each adds 1 to each of 1,000 items.
MENDED = {
    "grid": ["for j in range(i, x.size, total): x[j] += 1"],
    "by hand": ["for j in range(t + 64 * al.block_id(), x.size, 64 * al.grid_dim()): x[j] += 1"],
    "while": ["while i < x.size:", "    x[i] += 1", "    i += total"],
    "pairs": ["for j in range(2 * i, x.size, total * 2):", "    x[j] += 1", "    x[j + 1] += 1"],
    "downwards": ["for j in range(x.size - 1 - i, -1, -total): x[j] += 1"],
    "unsigned": ["for j in range(al.u32(i), al.u32(x.size), al.u32(total)): x[j] += 1"],
    "a slot for each thread": [
        "slots = al.shared(64, al.i32)",
        "for j in range(i, x.size, total): slots[t] = x[j] + 1; x[j] = slots[t]",
    ],
    "block": [ROWS, "    for j in range(t, 100, al.block_dim()): x[r * 100 + j] += 1"],
    "block, while": [ROWS, "    j = t", "    while j < 100:", "        x[r * 100 + j] += 1", "        j += 64"],
}
DOUBTFUL = {
    "unrolled": ["for n in al.unroll(4): x[i + n * total] = 1"],
    "two at a turn": ["for j in range(i, x.size, 2 * total): x[j] = x[j + total]"],
    "chunks": ["each = -(-x.size // total)", "for j in range(i * each, (i + 1) * each): x[j] = 1"],
    "reversed block": ["for j in reversed(range(t, x.size, 64)): x[j] = 1"],
    "tiles": ["for n in range(4): x[al.block_id() * 256 + n * al.block_dim() + t] = 1"],
    "columns": ["s = 0", "for j in range(t, x.size, 64): s += x[j]", "x[i] = s"],
    "some leave": ["if t < 3: return", "for j in range(i, x.size, total): x[i] += j"],
    "a second counter": ["v = al.f32(i)", "for j in range(i, x.size, total): x[j] = int(v); v += total"],
    "turns counted": ["n = 0", "for j in range(i, x.size, total): x[j] = i + n * total; n += 1"],
    "a bias for each column": ["for j in range(i, x.size, total): x[j] += x[t]"],
    "sums of columns": ["while i < x.size: al.atomic_add(x, t, x[i]); i += total"],
    "a row for each warp": ["for r in range(i // 32, 10, al.grid_dim() * 2): x[r * 32 + t % 32] = 1"],
    "one block": ["for j in range(i, x.size, al.block_dim()): x[j] = 1"],
}
RIGHT = {
    "plain": ["x[i] = 1"],
    "the count as a value": ["x[i] = total"],
    "ids by hand": ["x[al.block_id() * 64 + t + 64] = t"],
    "a stride of its own": ["for j in range(i, x.size, 128): x[j] = 1"],
    "whole blocks": ["for j in range(i, x.size, total): x[j] = 1", "al.barrier()"],
}


def source(lines):
    ids = "i, t, total = al.global_id(), al.local_id(), al.grid_dim() * al.block_dim()"
    return "\n    ".join(["@al.kernel(block=64)\ndef k(x: Array[i32]):", ids, *lines])


@pytest.mark.parametrize("name", MENDED)
def test_a_strided_loop_takes_each_item_once(device, name):
    k = modules.load(al.compile(source(MENDED[name])).to_bytes())["k"]
    for size in ({"threads": 1}, {"threads": 100}, {"threads": 128}, {"grid": 3}):
        x = device.alloc(1000, "int32")
        k(x, **size)
        assert (x.read() == 1).all(), size
    assert not for_short_blocks(kernel_of(source(MENDED[name])))[1]


def test_no_more_threads_run_than_were_asked_for(device):
    @al.kernel(block=(8, 4))
    def k(x: al.Array2D[al.i32], sums: al.Array2D[al.i32]):
        total = 0
        for row in range(al.global_id(1), x.shape[0], al.grid_dim(1) * al.block_dim(1)):
            for column in range(al.global_id(0), x.shape[1], al.grid_dim(0) * al.block_dim(0)):
                total += x[row, column]
        sums[al.global_id(1), al.global_id(0)] = total

    x, sums = np.arange(600, dtype="int32").reshape(20, 30), device.alloc((5, 3), "int32")
    k(device.upload(x), sums, threads=(3, 5))
    assert sums.read().sum() == x.sum()


@pytest.mark.parametrize("name", DOUBTFUL)
def test_what_cannot_be_mended_is_kept_and_found(name):
    kernel = kernel_of(source(DOUBTFUL[name]))
    mended, places = for_short_blocks(kernel)
    assert mended is kernel and places[0] in [("<source>", 4), ("<source>", 5)]


@pytest.mark.parametrize("name", RIGHT)
def test_what_needs_no_whole_blocks_is_left_alone(name):
    kernel = kernel_of(source(RIGHT[name]))
    assert for_short_blocks(kernel) == (kernel, {})


def test_a_launch_that_may_skip_items_is_warned_of_once(device):
    k = al.compile(source(DOUBTFUL["unrolled"]), "job.py")["k"]
    x = device.alloc(1000, "int32")
    k(x, threads=128)
    k(x, grid=2)
    with pytest.warns(RuntimeWarning, match="may skip items.*threads=100.*grid=") as caught:
        k(x, threads=100)
        k(x, threads=101)
    assert [(each.filename, each.lineno) for each in caught] == [("job.py", 4)]
