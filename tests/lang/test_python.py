"""A kernel means what Python means: each text here is run by Python too, which gives the answer."""

import itertools
import math
import random
import re
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.devices import compile_cuda
from helpers.python_cases import CASES, compiled

PAIRS = np.array(list(itertools.product([-9, -4, -1, 0, 1, 2, 3, 7, 12], repeat=2)), "i4")


def check(device, text):
    names = {"al": SimpleNamespace(unroll=range), "math": math}
    # Python 3.11.2 makes the stores of `x, x = y, z` in the wrong order, but not those from a list.
    exec(re.sub(r"\b(\w), \1 = (\w, \w)$", r"\1, \1 = [\2]", textwrap.dedent(text), flags=re.M), names)
    out = device.alloc(len(PAIRS), "int32")
    compiled(text)["run"](device.upload(PAIRS), out, threads=len(PAIRS))
    assert out.read().tolist() == [names["f"](a, b) for a, b in PAIRS.tolist()], text


@pytest.mark.parametrize("case", CASES)
def test_construct_gives_what_python_gives(device, case):
    check(device, CASES[case])


@pytest.mark.parametrize("case", CASES)
def test_construct_compiles_for_cuda(case):
    assert compile_cuda(compiled(CASES[case]).source("run", "cuda")).startswith(b"\x7fELF")


def tangle(rng, depth, in_loop):
    """Lines that mix every way to leave a helper, a loop and an unrolled loop with constants that may go stale."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        x, y, z = rng.choices("abxy", k=3)
        kind = rng.choice(["set", "add", "swap"] + ["if", "if", "for", "unroll", "while"] * bool(depth))
        inner = ["    " + line for line in tangle(rng, depth - 1, in_loop or kind != "if")] if depth else []
        if kind == "if":
            leave = rng.choice([f"return {x} + {z} * 2", "pass"] + ["break", "continue"] * in_loop)
            lines += [f"if {x} % 3 {rng.choice(['<', '==', '!='])} {y} % 2:", *inner, f"    {leave}"]
            if rng.random() < 0.5:
                lines += ["else:", *("    " + line for line in tangle(rng, depth - 1, in_loop))]
        elif kind in ("for", "unroll"):
            steps = f"range({rng.choice([f'{y} % 3', 2])})" if kind == "for" else f"al.unroll({rng.randint(0, 2)})"
            lines += [f"for {rng.choice([x, '_', '_'])} in {steps}:", *inner]
        elif kind == "while":
            lines += [f"n{depth} = 0", f"while n{depth} < 1 + {x} % 2:", f"    n{depth} += 1", *inner]
        else:
            simple = {"set": f"{x} = {rng.randint(0, 5)}", "add": f"{x} = ({x} + {y} * 3 + 1) % 23"}
            lines.append(simple.get(kind, f"{x}, {y} = {y}, {z}"))
    return lines


def tangled(seed):
    lines = ["x, y = 1, 2", *tangle(random.Random(seed), 3, False), "return a + b * 23 + x * 529 + y * 12167"]
    return "def f(a, b):\n" + "".join(f"    {line}\n" for line in lines)


def test_tangled_control_flow_gives_what_python_gives(device):
    for seed in range(25):
        check(device, tangled(seed))
