"""A barrier may depend on a thread's id where that makes no difference within a block."""

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import registry

SWAP = ["s[t] = i", "al.barrier()", "x[i] += s[3 - t]"]


def kernel(head, inside=False):
    lines = ["i, t, s = al.global_id(), al.local_id(), al.shared(4, i32)", head]
    lines += [f"    {line}" if inside else line for line in SWAP + ["al.barrier()"]]
    return al.compile("\n    ".join(["@al.kernel(block=4)\ndef k(x: Array[i32], n: i32):", *lines]))["k"]


# With how many times each of three blocks swaps, for n = 2.
@pytest.mark.parametrize(
    ("head", "inside", "times"),
    [
        ("if al.local_id() >= 4: return", False, [1, 1, 1]),
        ("if t > 3 or t < 0: return", False, [1, 1, 1]),
        ("if t < al.block_dim():", True, [1, 1, 1]),
        ("if t >= 4:", True, [0, 0, 0]),
        ("if i >= 8: return", False, [1, 1, 0]),
        ("if i >= n * 4: return", False, [1, 1, 0]),
        ("if 3 < i:", True, [0, 1, 1]),
        ("if i // 4 == 1:", True, [0, 1, 0]),
        ("if i - t == 8:", True, [0, 0, 1]),
        ("for _ in range(t // 4 + 2):", True, [2, 2, 2]),
        ("for _ in range(t, 12, 4):", True, [3, 3, 3]),
    ],
)
def test_a_condition_that_is_the_same_for_a_whole_block_is_taken(device, head, inside, times):
    x = device.alloc(12, "int32")
    kernel(head, inside)(x, 2, grid=3)
    assert (x.read().reshape(3, 4) == np.arange(12).reshape(3, 4)[:, ::-1] * np.c_[times]).all()


@pytest.mark.parametrize(
    "head", ["if t < 3:", "if i < 6:", "if i <= 8:", "if i < n:", "if i // 2 == 1:", "for _ in range(t, 10, 4):"]
)
def test_one_that_may_differ_is_still_refused(head):
    with pytest.raises(registry.CompileError, match="not all threads"):
        kernel(head, inside=True)
