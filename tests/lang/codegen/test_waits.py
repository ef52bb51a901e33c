"""A thread may wait for another: at a lock, for its ticket, or for a flag."""

import warnings

import numpy as np
import pytest
from helpers.devices import compile_cuda
from helpers.ir_kernels import kernel_of

from anydevice import lang as al
from anydevice.devices import Target, quirks
from anydevice.lang.analysis.spins import spins

pytestmark = pytest.mark.filterwarnings("ignore:.*other blocks' plain stores")

LOCK, WORK, UNLOCK = "while al.atomic_cas(m, 0, 0, 1) != 0: pass", "x[0] += 1", "al.atomic_exchange(m, 0, 0)"
HELPERS = """
@al.func
def acquire(m):
    while True:
        if al.atomic_cas(m, 0, 0, 1) == 0:
            return
"""
# Each thread adds 1 to x[0].
LOCKS = {
    "cas": [LOCK, WORK, UNLOCK],
    "released by a store": [LOCK, WORK, "m[0] = 0"],
    "exchange": ["while al.atomic_exchange(m, 0, 1): continue", WORK, UNLOCK],
    "in a helper": ["acquire(m)", WORK, UNLOCK],
    "test first": ["while m[0] != 0 or al.atomic_or(m, 0, 1) != 0: pass", WORK, UNLOCK],
    "two loops": ["while al.atomic_cas(m, 0, 0, 1) != 0:", "    while m[0] != 0: pass", WORK, UNLOCK],
    "old value": ["old = 1", "while old != 0:", "    old = al.atomic_cas(m, 0, 0, 1)", WORK, UNLOCK],
    "counts its turns": ["n = 0", "while al.atomic_cas(m, 0, 0, 1): n += 1", WORK, UNLOCK, "x[1] = min(n, 0)"],
    "any of two": [
        *("j = t % 2", "while al.atomic_cas(m, j, 0, 1) != 0: j = (j + 1) % 2"),
        *("al.atomic_add(x, 0, 1)", "al.atomic_exchange(m, j, 0)"),
    ],
    "ticket": ["k = al.atomic_add(m, 0, 1)", "while al.atomic_add(m, 1, 0) != k: pass", WORK, "al.atomic_add(m, 1, 1)"],
    "semaphore": [
        *("while al.atomic_add(m, 0, 1) != 0:", "    al.atomic_sub(m, 0, 1)"),
        *(WORK, "al.atomic_sub(m, 0, 1)"),
    ],
    "free if even": [
        *("while True:", "    old = m[0]", "    if old % 2 == 0 and al.atomic_cas(m, 0, old, old + 1) == old: break"),
        *(WORK, "al.atomic_add(m, 0, 1)"),
    ],
    "work inside": [
        *("done = False", "while not done:", "    if al.atomic_cas(m, 0, 0, 1) == 0:"),
        *(f"        {line}" for line in (WORK, UNLOCK, "done = True")),
    ],
    "in a loop and a branch": [
        *(
            "for k in range(t % 3, 9, 2):",
            "    if k > 6: break",
            "    if k < 3: continue",
            "    if k % 2 == t % 3 % 2:",
        ),
        *(f"        {line}" for line in (LOCK, "x[0] += k > 4", UNLOCK)),
    ],
    "between barriers": [
        *("for k in range(3):", "    al.barrier()", "    if k == 0: continue"),
        *(f"    {line}" for line in (LOCK, WORK, UNLOCK, "if k == 1: break")),
    ],
}
# These get on by themselves.
NO_SPINS = {
    "retry": ["while True:", "    old = x[0]", "    if al.atomic_cas(x, 0, old, old + 1) == old: break"],
    "retry with what was seen": [
        *("old = x[0]", "while True:", "    seen = al.atomic_cas(x, 0, old, old + 1)"),
        *("    if seen == old: break", "    old = seen"),
    ],
    "maximum": ["while True:", "    old = x[0]", "    if old >= t or al.atomic_cas(x, 0, old, t) == old: break"],
    "probe": ["k = t", "while al.atomic_cas(x, k, 0, t) != 0: k = (k + 1) % 64"],
    "queue": ["while True:", "    k = al.atomic_add(m, 0, 1)", "    if k >= x.size: break", "    x[k] = k"],
    "count down": ["while x[t] > 0: x[t] -= 1"],
    "chain": ["k = t", "while x[k] != k: k = x[k]", "x[t] = k"],
}


def source(lines, block=40, checked=True):
    head = f"{HELPERS}\n@al.kernel(block={block}, checked={checked})\ndef k(m: Array[i32], x: Array[i32]):"
    return "\n    ".join([head, "t = al.local_id()", *lines])


def run(device, text, **size):
    x = device.alloc(64, "int32")
    al.compile(text)["k"](device.alloc(64, "int32"), x, **size)
    return x.read()


def sees_other_blocks(device):
    """WGSL has no fence. On a GPU, a block does miss another's plain stores, as its warning says."""
    return device.name != "webgpu" or device.attrs.software


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_lets_one_thread_in_at_a_time(device, name):
    blocks = 3 if sees_other_blocks(device) else 1
    assert run(device, source(LOCKS[name], 120 // blocks), grid=blocks)[0] == 120


@pytest.mark.parametrize(("block", "threads"), [(256, 2), (1, 5), (8, 13)])
def test_a_lock_serves_any_count_of_threads(device, block, threads):
    threads = threads if sees_other_blocks(device) else min(threads, block)
    assert run(device, source(LOCKS["cas"], block), threads=threads)[0] == threads


def test_a_lock_in_shared_memory_needs_no_checks(device):
    lines = ["s = al.shared(1, i32)", *(line.replace("(m,", "(s,") for line in LOCKS["cas"])]
    with warnings.catch_warnings(action="error"):
        assert run(device, source(lines, checked=False), grid=1)[0] == 40


@pytest.mark.parametrize("flags", ["m", "al.shared(64, i32)"])
@pytest.mark.parametrize("poll", ["f[t + 1]", "al.atomic_add(f, t + 1, 0)"])
def test_a_thread_may_wait_for_a_later_one(device, flags, poll):
    lines = [f"f = {flags}", "if t < 39:", f"    while {poll} == 0: pass", "x[t] = x[t + 1] + 1", "f[t] = 1"]
    assert run(device, source(lines), grid=1)[:40].tolist() == list(range(40, 0, -1))


def test_a_thread_may_wait_for_the_other_arm(device):
    lines = ["if t == 0:", "    while m[0] < 39: pass", "    x[0] = m[0]", "    return", "al.atomic_add(m, 0, 1)"]
    assert np.array_equal(run(device, source(lines), threads=40)[:2], [39, 0])


@pytest.mark.parametrize("name", NO_SPINS)
def test_a_loop_that_gets_on_by_itself_is_left_alone(name):
    assert not spins(kernel_of(source(NO_SPINS[name])).body)


def test_cuda_orders_what_a_lock_guards():
    text = al.compile(source(LOCKS["cas"])).source("k", "cuda")
    before, _, after = text.partition("x_1[0] = ")
    assert "__threadfence" in before.rpartition("atomicCAS")[2] and "__threadfence" in after.partition("atomicExch")[0]
    assert compile_cuda(text).startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("text", "format", "named", "problem"),
    [
        (source(LOCKS["cas"], checked=False), "wgsl", quirks.LAVAPIPE, "cut this wait short"),
        (source(LOCKS["cas"]), "wgsl", quirks.NVIDIA_VULKAN, "other blocks' plain stores"),
        (source(["while al.atomic_or(m, 0, 0) < al.grid_dim(): pass"]), "wat", (), "wait for all blocks"),
    ],
)
def test_what_may_go_wrong_between_blocks_is_warned_of(text, format, named, problem):
    with pytest.warns(RuntimeWarning, match=problem) as caught:
        al.compile(text, "job.py").source("k", format, target=Target(quirks=named))
    assert (caught[0].filename, caught[0].lineno) == ("job.py", 11)
