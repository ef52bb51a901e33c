"""Random programs that move arrays, rows and components between names, beside the same text run by Python."""

import os
import random
import types

import numpy as np
import pytest

from anydevice import lang as al

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
COUNT = int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 12))
HEAD = """
def k(x, y, z, grid, n):
    a, b, c, r, s = x, y, z, grid[0], grid[1]
    u, v, m = np.array([n, 1, 2]), np.array([3, n, 4]), np.array([[n, 5, 6], [7, n, 8]])
"""
TAIL = "    a[0], b[1], r[2], s[0], grid[3], grid[4], grid[5], grid[6] = 11, 12, 13, 14, u, v, m[0], m[1]\n"


class Program:
    def __init__(self, seed):
        self.pick, self.rng = random.Random(seed).choice, random.Random(seed + 2**32)

    def fill(self, text):
        parts = {
            "A": lambda: self.pick("abc"),
            "R": lambda: self.pick("rs"),
            "V": lambda: self.pick("uv"),
            "K": lambda: self.pick(["0", "1", "2", "(n + u[0]) % 3", "v[1] % 3"]),
            "N": lambda: self.fill(self.pick(["A[K]", "R[K]", "V[K]", "m[n % 2, K]", "7"])),
        }
        return "".join(parts[letter]() if letter in parts else letter for letter in text)

    def block(self, depth, in_loop):
        plain = ["A, A = A, A", "A = A if N % 2 else A", "A = (A, A, x)[K]", "R, R = R, R", "R = grid[K]", "A[K] += N"]
        plain += ["R[K] = N + 1", "V[K] += N", "V[K], V[K] = N, N", "V, V = V * 1, V + N", "V *= V[K] % 3 + 1"]
        plain += ["V = V[::-1] + N", "m[N % 2][K] += N", "m[:, K] = V[:2]", "V = m[N % 2] - V", "m[1] += V"]
        for _ in range(self.rng.randint(1, 4)):
            head = self.pick(["if N % 2:", "for _ in range(N % 4):", "for _ in (0, 1):", "", "", ""]) * (depth < 3)
            yield self.fill(head or self.pick(plain))
            if head:
                inner = list(self.block(depth + 1, in_loop or head[0] == "f"))
                jumps = [self.pick(["break", "continue"])] * (in_loop and head[0] == "i" and self.rng.random() < 0.4)
                yield from (f"    {line}" for line in inner + jumps)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
@pytest.mark.parametrize("device", ["wasm"], indirect=True)  # It is all the front end's work.
def test_names_mean_what_they_do_in_python(device, seed):
    program = Program(seed)
    text = HEAD + "".join(f"    {line}\n" for _ in range(2) for line in program.block(0, False)) + TAIL
    types_ = "x: Array[i32], y: Array[i32], z: Array[i32], grid: Array2D[i32], n: i32"
    kernel = al.compile("import numpy as np" + text.replace("x, y, z, grid, n", types_))["k"]
    exec(text, scope := {"np": types.SimpleNamespace(array=lambda items: np.array(items, "i4"))})
    for n in range(3):
        found, expected = (np.arange(30, dtype="i4").reshape(10, 3) for _ in range(2))
        kernel(*found[:3], found[3:], n, threads=1, device=device)
        scope["k"](*expected[:3], expected[3:], n)
        assert found.tolist() == expected.tolist(), text
