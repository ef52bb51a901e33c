"""Branches, loops and jumps around barriers, steered by all that the language takes for the same in a block.

In each random kernel `u` is such a value, `v` is the thread's own, and both end in `out`. None has a race.
"""

import math
import random

from anydevice import lang as al

SHARE = ["if t == 0: s[0] = n", "al.barrier()"]
TURN = ["    al.barrier()", "    x[t] += 1"]
LOCK = ["while al.atomic_cas(s, 0, 0, 1) != 0: pass", "s[1] += 1", "al.atomic_exchange(s, 0, 0)"]
STEERED = {
    "a shared item": [*SHARE, "if s[0] > 1:", *TURN],
    "the ends of a loop": [*SHARE, "for j in range(s[0], 4 * s[0], s[0]):", *TURN],
    "unsigned ends": [*SHARE, "for j in range(al.u32(-s[0]), al.u32(-1)):", *TURN],
    "a reduction": ["while al.block_sum(x[t]) < 900:", "    x[t] += t"],
    "a ballot": ["while al.ballot(x[t] < t):", "    x[t] += 9"],
    "a shuffle, and a return": ["if al.shuffle(t, n) != 3: return", "if n:", *TURN],
    "a return from a checked loop": [*SHARE, "for j in range(n):", "    if s[given[j]] > 3: return", *TURN],
    "a tile": ["v = al.load_tile(given, 0, 32) + n", "while v.max() < 9:", "    v = v + 2", "al.store_tile(x, 0, v)"],
    "a lock": [*LOCK, "al.barrier()", "x[t] = s[1]"],
    "a break on a shared item": [
        *("while True:", *TURN, "    if t == 0: s[0] += 1", "    al.barrier()", "    if s[0] > 3: break"),
        "for j in range(n): x[t] += 10",
    ],
    "a continue": ["for j in range(n):", *TURN, "    if t > j: continue", "    x[t] += 5"],
    "continues in branches": [
        *("for j in range(n):", *TURN, "    if j != 1:", "        if t % 2: continue", "        x[t] += 10"),
        *(
            "    elif t % 3: continue",
            "    for i in range(2):",
            "        if t > 20 + i: continue",
            "        x[t] += 100",
        ),
    ],
    "a count in a loop that has a continue": [
        *("m = 0", "for j in range(n):", "    m += 1", "    if t > j: continue", "    x[t] += 5"),
        *("if m > 2:", *TURN),
    ],
    "a break between continues, at a lock": [
        *("for j in range(n):", "    al.barrier()", *(f"    {line}" for line in LOCK)),
        *("    if j == 0: continue", "    if j == 2: break", "    if t % 2 == 0: continue", "    x[t] += 1"),
    ],
}


_HEAD = """
@al.func
def through(room, t, v):
    al.barrier()
    room[t] = v
    al.barrier()
    return room[0]

@al.kernel(block={block}, checked={checked})
def fuzz(out: Array2D[i32], given: Array[i32], n: i32):
    t, room, s = al.local_id(0) + {block[0]} * al.local_id(1), al.shared({threads}, i32), al.shared(2, i32)
    me, u, v = al.block_id() * {threads} + t, n + al.block_id(), given[t % 4] + t
"""
_AGREED = ["u", "given[u % 4]", "al.block_sum(v)", "al.block_max(v)", "al.shuffle(v, u)", "through(room, t, v)"]


def compiled(lines, block=32):
    """The module of a kernel `k` that has those lines."""
    head = f"@al.kernel(block={block})\ndef k(x: Array[i32], given: Array[i32], n: i32, a: f32):"
    return al.compile("\n    ".join([head, "t, s = al.local_id(), al.shared(2, i32)", *lines]))


def make_source(seed):
    """For `out` of (blocks * threads, 2), with up to 64 threads, and `given` of four items."""
    rng = random.Random(seed)
    block = rng.choice([(1, 1), (8, 1), (5, 3), (32, 1), (16, 4)])
    threads = math.prod(block)
    writer = _Writer(rng, _AGREED + ["al.i32(al.ballot(v % 3 == 0))"] * (threads <= 32), may_lock=threads <= 8)
    lines = [*writer.body(5, 0, True, ["return"])[0], "out[me, 0] = v + through(room, t, u)", "out[me, 1] += s[1]"]
    head = _HEAD.format(block=block, threads=threads, checked=rng.random() < 0.5)
    return head + "".join(f"    {line}\n" for line in lines)


class _Writer:
    def __init__(self, rng, agreed, may_lock):
        self.rng, self.agreed, self.locks, self.loops = rng, agreed, 2 * may_lock, 0

    def value(self, together):
        return self.rng.choice(self.agreed if together else ["v", "(t + u)"])

    def body(self, count, depth, together, jumps):
        """Its lines, and whether all threads are still `together` after them. `jumps` are those that all may take."""
        lines, rng = [], self.rng
        for _ in range(count):
            kind = rng.choice(["work", "work", *["if", "if", "if", "loop", "loop"] * (depth < 3)])
            if kind == "work":
                lines += self.work(together)
                continue
            for_all = together and rng.random() < 0.65
            if kind == "loop":
                lines += self.loop(depth, for_all)
                continue

            for head in [f"if {self.value(for_all)} % 3 == {rng.randrange(3)}:", *["else:"] * (rng.random() < 0.3)]:
                inner, still = self.body(rng.randint(0, 2), depth + 1, for_all, jumps)
                allowed = jumps if still else [jump for jump in jumps if jump == "continue" or "return" not in jumps]
                last = rng.choice([*allowed, *["continue"] * 2 * ("continue" in jumps), "v += 1"])
                if head == "else:" and not lines[-1].endswith("v += 1"):
                    last = "v += 1"
                lines += [head, *(f"    {line}" for line in [*inner, last])]
                if not (still) and any("continue" in line for line in [*inner, last]):
                    together = False
        return lines, together

    def work(self, together):
        rng = self.rng
        if together and self.locks and rng.random() < 0.3:
            self.locks -= 1
            return LOCK
        own = [f"v = v * 3 + t + {rng.randrange(9)}", "out[me, 1] += v"]
        common = ["al.barrier()", "u += 1", f"u = u * 5 + {self.value(True)}"]
        return [rng.choice(own + common * together)]

    def loop(self, depth, together):
        self.loops += 1
        name, stop = f"k{self.loops}", f"{self.value(together)} % 3 + 1"
        counted = [f"{name} = 0", f"while {name} < 4 and {stop} > {name}:", f"    {name} += 1"]
        head = self.rng.choice([[f"for {name} in range({stop}):"], counted])
        inner, _ = self.body(self.rng.randint(1, 3), depth + 1, together, ["break", "continue", *["return"] * together])
        return [*head, *(f"    {line}" for line in inner)]
