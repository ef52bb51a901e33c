"""What the debug device takes for a race, a deadlock or a read of nothing, and what it does not."""

import itertools
import random

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import registry

HEAD = "@al.kernel(block={})\ndef k(m: Array[i32], x: Array[i32], y: Array[i32]):"
FIRST_LINE = 5
LOCK, WORK, UNLOCK = "while al.atomic_cas(m, 0, 0, 1) != 0: pass", "x[0] += 1", "al.atomic_exchange(m, 0, 0)"
RETRY = ["while True:", "    old = x[0]", "    if al.atomic_cas(x, 0, old, old + 1) == old: break"]
ORDERS = {"forwards": ("al.local_id()", "al.block_id()"), "backwards": ("39 - al.local_id()", "2 - al.block_id()")}

RACES = {
    "no barrier before a read": ["s[t] = t", "y[i] = s[(t + 1) % 40]"],
    "no barrier after a read": ["s[t] = 1", "al.barrier()", "y[i] = s[(t + 1) % 40]", "s[t] = 1"],
    "one pair": ["if t == 3: s[0] = 1", "if t == 30: y[i] = s[0]"],
    "one writer among many readers": ["y[i] = s[0]", "if t == 20: s[0] = 0"],
    "a reduction is no barrier": ["s[t] = t", "v = al.block_sum(t)", "y[i] = v + s[39 - t]"],
    "nor is a scan": ["s[t] = t", "v = al.block_scan(t)", "y[i] = v + s[39 - t]"],
    "a barrier does not order blocks": ["x[i] = i", "al.barrier()", "y[i] = x[(i + 40) % 120]"],
    "read long ago, in another block": ["if b == 0: y[i] = x[0]", "al.barrier()", "if i == 119: x[0] = 1"],
    "read by all blocks": ["y[i] = x[0]", "al.barrier()", "if i == 119: x[0] = 1"],
    "a lost update": [WORK],
    "unequal stores": ["x[0] = t == 7"],
    "equal only in the end": ["if i == 0: x[0] = 1", "x[0] = 2"],
    "equal, but one was read first": ["if i == 0: y[0] = x[0]", "x[0] = 2"],
    "an atomic and a read": ["al.atomic_add(s, 0, 1)", "if t == 0: y[b] = s[0]"],
    "an atomic and a store": ["if t == 0: s[0] = 0", "al.atomic_add(s, 0, 1)"],
    "a counter orders nothing": ["s[t] = t", "j = al.atomic_add(m, 0, 1)", "if j < 200: y[i] = s[max(t - 1, 0)]"],
    "a test of something else": ["s[t] = t", "if al.atomic_add(m, 0, 1) != 200: x[i] = 1", "y[i] = s[max(t - 1, 0)]"],
    "an assert": ["s[t] = t", "j = al.atomic_add(m, 0, 1)", "assert j != 200", "y[j] = s[max(t - 1, 0)]"],
    "a later test": ["s[t] = t", "j = al.atomic_add(m, 0, 1)", "y[j] = s[max(t - 1, 0)]", "if j % 2 == 0: x[j] = 1"],
    "under another's test": [
        *("s[t] = t", "if al.atomic_add(m, 0, 1) != 200: x[i] = 1"),
        "if al.atomic_or(m, 1, 0) == 0: y[i] = s[max(t - 1, 0)]",
    ],
    "after a retry": ["s[t] = t", *RETRY, "y[i] = s[max(t - 1, 0)]"],
    "beside a lock": [LOCK, UNLOCK, "m[1] = i"],
    "beside a flag": ["if i == 0: al.atomic_exchange(m, 0, 1)", "while al.atomic_or(m, 0, 0) == 0: pass", "m[1] = i"],
    "a look that is kept": ["y[i] = s[0]", "al.atomic_max(s, 0, t)"],
    "a look that is also kept": ["v = s[0]", "if v < t: al.atomic_max(s, 0, t)", "y[i] = v"],
    "a look that guards a store": ["if s[0] < t: y[i] = 1", "al.atomic_max(s, 0, t)"],
    "a look between two atomics": ["al.atomic_max(s, 0, t)", "y[i] = t - s[0]", "al.atomic_max(s, 0, t + 1)"],
    "a look at another item": ["if s[(t + 1) % 40] < 99: al.atomic_max(s, t, 5)"],
    "four at once": ["al.store4(x, 3 * (i % 30), (i, i, i, i))"],
    "work after the lock": [LOCK, UNLOCK, WORK],
    "two locks": ["while al.atomic_cas(m, t % 2, 0, 1) != 0: pass", WORK, "al.atomic_exchange(m, t % 2, 0)"],
    "a lock of plain stores": ["while m[0] != 0: pass", "m[0] = 1", WORK, "m[0] = 0"],
    "the flag comes first": [
        *("if i == 0:", "    al.atomic_exchange(m, 0, 1)", "    x[0] = 5"),
        *("if i == 50:", "    while al.atomic_add(m, 0, 0) == 0: pass", "    y[0] = x[0]"),
    ],
}
SOUND = {
    "barriers": ["s[t] = t", "al.barrier()", "v = s[39 - t]", "al.barrier()", "s[t] = v"],
    "a barrier orders buffers": ["x[i] = i", "al.barrier()", "y[i] = x[b * 40 + 39 - t]"],
    "equal stores": ["x[0] = 7", "y[i] = x[0]"],
    "equal stores after others": ["y[i] = s[0]", "al.barrier()", "s[0] = 1", "al.barrier()", "s[0] = 2"],
    "atomics": ["al.atomic_add(x, 0, 1)", "al.atomic_max(x, 0, t)", "y[i] = al.atomic_exchange(x, 0, 3)"],
    "a peek": ["if x[0] < i: al.atomic_max(x, 0, i)"],
    "a peek through an index": ["if x[m[i]] < i and y[i] == 0: al.atomic_max(x, m[i], i)"],
    "a peek that returns": ["if x[m[i]] >= i: return", "if al.atomic_max(x, m[i], i) < i: y[i] = 1"],
    "a peek for two atomics": ["if x[0] < i:", "    al.atomic_max(x, 1, i)", "    al.atomic_max(x, 0, i)"],
    "a retry": RETRY,
    "a retry whose value is kept": [*RETRY, "y[old] = i"],
    "a lock that is tried first": ["if al.atomic_cas(m, 0, 0, 1) != 0:", f"    {LOCK}", WORK, "m[0] = 0"],
    "a lock that is watched first": [
        *("while True:", "    while m[0] != 0: pass", "    if al.atomic_exchange(m, 0, 1) == 0: break"),
        *(WORK, "m[0] = 0"),
    ],
    "the last to come does not wait": [
        *("x[i] = i", "al.barrier()", "if t == 0:", "    if al.atomic_add(m, 0, 1) == 2:", "        m[0] = 0"),
        *("        m[1] = 1", "    else:", "        while m[1] == 0: pass", "al.barrier()", "y[i] = x[119 - i]"),
    ],
    "the second to come goes on up a tree": [
        *("if i >= 64: return", "n = 64 + i", "x[n] = i", "while n > 1:"),
        *("    if al.atomic_add(m, n // 2, 1) == 0: break", "    n //= 2", "    x[n] = x[2 * n] + x[2 * n + 1]"),
    ],
    "a hash table": [
        *("h, key = t % 3, t % 7 + 1", "while True:", "    old = m[h]"),
        *("    if old == 0: old = al.atomic_cas(m, h, 0, key)", "    if old == 0 or old == key: break", "    h += 1"),
        "al.atomic_add(x, h, 1)",
    ],
    "a lock beside its data": [LOCK, "m[1] += 1", "x[0] = m[1]", "m[0] = 0"],
    "a lock that is tried, or else a return": ["if al.atomic_cas(m, 0, 0, 1) != 0: return", WORK, UNLOCK],
    "a lock that is tried three times": [
        *("got = False", "for _ in range(3):", "    if al.atomic_cas(m, 0, 0, 1) == 0:", "        got = True"),
        *("        break", "if got:", f"    {WORK}", f"    {UNLOCK}"),
    ],
    "a lock": [LOCK, WORK, UNLOCK],
    "a lock that a store gives back": [LOCK, WORK, "m[0] = 0"],
    "a ticket": ["j = al.atomic_add(m, 0, 1)", "while al.atomic_or(m, 1, 0) < j: pass", WORK, "al.atomic_add(m, 1, 1)"],
    "a lock that is only tried": ["if al.atomic_cas(m, 0, 0, 1) == 0:", f"    {WORK}", f"    {UNLOCK}"],
    "a chain of flags": ["while i < 119 and m[i + 1] == 0: pass", "x[i] = x[i + 1] + 1", "m[i] = 1"],
    "the last block adds up": [
        *("x[i] = i", "al.barrier()", "if t == 0: s[0] = al.atomic_add(m, 0, 1)", "al.barrier()"),
        "if s[0] == 2: y[t] = x[t] + x[40 + t] + x[80 + t]",
    ],
    "a barrier for all blocks": [
        *("x[i] = i", "al.barrier()", "if t == 0:", "    al.atomic_add(m, 0, 1)"),
        *("    while al.atomic_add(m, 0, 0) < 3: pass", "al.barrier()", "y[i] = x[119 - i]"),
    ],
    "a wait that has a barrier in it": [
        *("if i == 119:", "    x[0] = 5", "    al.atomic_exchange(m, 0, 1)"),
        *("while al.block_max(al.atomic_or(m, 0, 0)) == 0: al.barrier()", "al.barrier()", "y[i] = x[0]"),
    ],
    "a long loop": ["for j in range(2):", "    n = 0", "    while n < 1100 and x[0] == 0: n += 1", "    y[i] = n"],
}


@pytest.fixture
def dev(open_device):
    return open_device("debug")


def kernel(lines, order="forwards"):
    t, b = ORDERS[order]
    first = [f"t, b, s = {t}, {b}, al.shared(40, i32)", "i = 40 * b + t"]
    return al.compile("\n    ".join([HEAD.format(40), *first, *lines]))["k"]


def run(dev, lines, order="forwards"):
    m, x, y = (dev.alloc(128, "int32") for _ in range(3))
    kernel(lines, order)(m, x, y, grid=3)
    return x.read()


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", RACES)
def test_a_race_is_found_whichever_thread_runs_first(dev, name, order):
    with pytest.raises(registry.DeviceError, match="data race"):
        run(dev, RACES[name], order)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", SOUND)
def test_accesses_that_are_in_order_are_no_race(dev, name, order):
    x = run(dev, SOUND[name], order)
    if name.startswith(("a lock", "a ticket", "a retry", "a chain")):
        assert x[0] == 120


def test_the_error_names_both_lines_both_threads_and_the_item(dev):
    with pytest.raises(registry.DeviceError) as caught:
        run(dev, ["if i == 43: s[5] = 1", "y[i] = (1 +", "        s[5]) if i == 70 else 0"])
    assert str(caught.value).splitlines()[:3] == [
        "kernel 'k' (<source>, line 7): a data race on s[5] in shared memory.",
        "  thread 43 (block 1) writes it at <source>, line 5",
        "  thread 70 (block 1) reads it at <source>, line 7",
    ]
    assert run(dev, SOUND["a lock"])[0] == 120


def test_a_failed_check_is_told_with_the_race_that_it_leads_to(dev):
    with pytest.raises(IndexError, match=r"'y' is out of range.*\nAfter that, .*race on x\[0\]"):
        run(dev, ["x[y[i + 200]] = i"])
    dev.sync()


def test_random_accesses_have_the_verdict_of_a_check_of_every_pair(dev):
    @al.kernel(block=24)
    def act(plan: al.Array3D[al.i32], x: al.Array[al.i32]):
        for phase in range(plan.shape[0]):
            for step in range(plan.shape[2]):
                what = plan[phase, al.global_id(), step]
                if what == 1:
                    _ = x[0]
                elif what == 2:
                    al.atomic_add(x, 0, 1)
                elif what > 2:
                    x[0] = what
            al.barrier()

    def conflict(one, other):
        (phase, thread, _), (other_phase, other_thread, _) = one, other
        if thread == other_thread or (thread // 24 == other_thread // 24 and phase != other_phase):
            return False
        rereads = [plan[at] == 1 and (plan[at[0], at[1], : at[2]] > 2).any() for at in (one, other)]
        return plan[one] != plan[other] and not any(rereads)

    rng, verdicts = random.Random(0), []
    for _ in range(300):
        plan, blocks = np.zeros((3, 48, 2), "int32"), rng.choice([1, 1, 2])
        for phase in range(3):
            if rng.random() < 0.7:
                plan[phase, : 24 * blocks, 0] = rng.randint(1, 4) if blocks == 1 or not phase else plan[0, 0, 0]
        for _ in range(rng.randint(0, 2)):
            plan[rng.randrange(3), rng.randrange(24 * blocks), rng.randrange(2)] = rng.randint(1, 4)
        expected = any(itertools.starmap(conflict, itertools.combinations(map(tuple, np.argwhere(plan)), 2)))
        try:
            act(dev.upload(plan), dev.alloc(1, "int32"), grid=2)
            verdicts.append(False)
        except registry.DeviceError:
            verdicts.append(True)
        assert verdicts[-1] == expected, plan.transpose(0, 2, 1)
    assert 60 < sum(verdicts) < 240


@al.kernel
def shift(x, y):
    y[al.global_id()] = x[al.global_id()]


@pytest.mark.parametrize("on_host", [False, True])
def test_two_arguments_may_be_one_memory(dev, on_host):
    x = np.zeros(9, "int32") if on_host else dev.alloc(9, "int32")
    shift(x, x, threads=9, device=dev)
    shift(x[:8:2], x[1::2], threads=4, device=dev)
    shift(x[:2].view("int8")[::4], x[:2], threads=2, device=dev)
    for source, target in [(x[1:], x[:8]), (x[:8], x[1:]), (x[::-1], x), (x.view("int8"), x)]:
        with pytest.raises(registry.DeviceError, match=r"race on [xy]\[\d\] in global memory, which is also"):
            shift(source, target, threads=8, device=dev)


@pytest.mark.parametrize(
    "lines",
    [
        [LOCK],
        ["n = 0", "while al.atomic_cas(m, 0, 0, 1) != 0: n += 1"],
        ["while m[0] == 0: pass"],
        ["while t == 1 and al.atomic_or(m, 0, 0) == 0: pass", "al.barrier()", "al.atomic_or(m, 0, 1)"],
        ["while al.block_max(m[0]) == 0: al.barrier()"],
    ],
)
def test_a_deadlock_is_an_error(dev, lines):
    with pytest.raises(registry.DeviceError, match=f"line {FIRST_LINE + ('n = 0' in lines)}.*deadlock"):
        run(dev, lines)


@pytest.mark.parametrize(
    "lines",
    [
        [
            "r = 1 / al.f32(x[0])",
            "while not abs(r * r - al.f32(x[0])) < 1e-3: r = (r + al.f32(x[0]) / r) / 2 - r",
            WORK,
        ],
        ["n = 0", "while n < 5: n += x[0]"],
        ["n = i", "while n < 5: pass"],
    ],
)
def test_a_loop_that_makes_no_progress_is_an_error(dev, lines):
    with pytest.raises(registry.DeviceError, match=f"line {FIRST_LINE + 1}.*makes no progress"):
        kernel(lines)(*(dev.alloc(1, "int32") for _ in range(3)), threads=1)


def test_a_load_of_a_vector_reads_the_components_that_it_names(dev):
    text = "def k(p: Array[al.vec4]):\n    i = al.global_id()\n    q = p[(i + 1) % 4]{}\n    p[i].w = q.x + q.y"
    al.compile(text.format(".xy"))["k"](p := np.ones((4, 4), "float32"), threads=4, device=dev)
    assert p[:, 3].tolist() == [2] * 4
    with pytest.raises(registry.DeviceError, match=r"race on p\[1, 3\]"):
        al.compile(text.format(""))["k"](p, threads=4, device=dev)


def test_the_error_for_a_flag_says_how_to_test_it(dev):
    with pytest.raises(registry.DeviceError, match="(?s)data race.*a test of it with =="):
        run(dev, ["x[i] = i", "if al.atomic_add(m, 0, 1) >= 119: y[0] = x[0] + x[119]"])


@pytest.mark.parametrize(("line", "words"), [(WORK, "data race"), ("x[i] = 1", "out of range")])
def test_printed_lines_come_before_the_error(dev, capsys, line, words):
    printing = al.compile("\n    ".join([HEAD.format("2, checked=False"), "i = al.global_id()", "print(i)", line]))["k"]
    for _ in range(3):
        with pytest.raises(registry.Error, match=words):
            printing(*np.zeros((3, 1), "int32"), threads=2, device=dev)
        assert capsys.readouterr().out == "0\n1\n"


def test_a_read_of_what_nothing_wrote_is_an_error(dev):
    out = dev.alloc(8)
    for _ in range(2):  # The second is the pool's, and was written in its last life.
        x = dev.empty(8)
        x[:5].fill(1)
        with pytest.raises(registry.DeviceError, match=r"thread 5 \(block 0\) reads x\[5\], which is uninitialised"):
            shift(x, out, threads=8)
        with pytest.raises(registry.DeviceError, match=r"x\[2\], which is uninitialised"):
            shift(x[3:].copy(), out, threads=5)
        shift(out, x, threads=8)
        shift(x, out, threads=8)
        x.free()
    assert dev.memory().hits


def test_copies_and_views_tell_what_was_written(dev):
    x, out = dev.empty((40, 2)), dev.alloc(40)
    x[:, 0].write(np.arange(40))
    turned = x.T.copy()
    shift(turned[0], out, threads=40)
    assert out.read().tolist() == list(range(40))
    with pytest.raises(registry.DeviceError, match="uninitialised"):
        shift(turned[1], out, threads=40)
    turned[1].numpy()[:] = 2
    shift(turned[1], out, threads=40)
    half = dev.empty(1, "int32")
    half.view("int16")[0] = 1
    with pytest.raises(registry.DeviceError, match="uninitialised"):
        kernel(["al.atomic_add(m, 0, 1)"])(half, half, half, grid=1)
