"""Random kernels of the kinds that people write on grids, and what plain Python makes of them.

Their numbers are small integers, whatever their types, so every device must give exactly the same.
"""

import itertools
import random
import textwrap
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from anydevice import lang as al

DTYPES = {"u8": "u1", "i8": "i1", "i16": "i2", "u16": "u2", "i32": "i4", "f32": "f4", "i64": "i8", "f64": "f8"}
WIDTHS = (1, 3, 17, 37, 64, 70, 131)


class Case(NamedTuple):
    source: str
    arrays: dict  # The same array may have two names.
    scalars: dict
    threads: tuple
    block: tuple | None


def near(rng, name, centre, offset, size):
    """Lines that set `name` to a neighbour of `centre`, in one of the ways that people keep it within `size`."""
    at = f"{centre} + {offset}"
    return rng.choice(
        [
            f"{name} = min(max({at}, 0), {size} - 1)",
            f"{name} = max(0, min({size} - 1, {at}))",
            f"{name} = {at}\n{name} = max({name}, 0)\n{name} = min({name}, {size} - 1)",
            f"{name} = {at}\nif {name} < 0:\n    {name} = 0\nelif {name} >= {size}:\n    {name} = {size} - 1",
            f"{name} = {at}\nif {name} < 0:\n    {name} += {size}\nif {name} >= {size}:\n    {name} -= {size}",
            f"{name} = ({at}) % {size}",
            f"{name} = ({at} + {size}) % {size}",
            f"{name} = {at} if 0 <= {at} < {size} else {centre}",
            f"{name} = abs({at})\n{name} = 2 * {size} - 2 - {name} if {name} >= {size} else {name}",
            f"{name} = min({size} - 1 - ({at}), {size} - 1)",
            f"{name} = ({at}) % 64",
            f"{name} = {at}",
        ]
    )


def indent(*lines):
    return textwrap.indent("\n".join(lines), "    ")


def filled(rng, shape, type):
    least = 0 if type[0] == "u" else -50
    return np.random.default_rng(rng.getrandbits(32)).integers(least, 100, shape).astype(DTYPES[type])


def stencil(rng, type):
    height, width, channels = rng.choice((1, 2, 5)), rng.choice(WIDTHS), rng.choice((1, 2, 3, 4, 6))
    if rng.random() < 0.2:
        height, width = width, height
    flat, by_channel = rng.random() < 0.3, rng.random() < 0.3
    extents = {"y": height, "x": width} if rng.random() < 0.7 else {"i": height * width}
    extents |= {"c": channels} if by_channel else {}
    names = rng.sample(list(extents), len(extents))
    lines = [f"{name} = al.global_id({axis})" for axis, name in enumerate(names)]
    lines += ["y, x = i // width, i % width"] if "i" in names else []

    def item(array, y, x):
        return f"{array}[({y} * width + {x}) * channels + c]" if flat else f"{array}[{y}, {x}, c]"

    loops = rng.choice([("0", "1"), ("dy", "dx"), ("-1", "dx")])
    body = [near(rng, "yy", "y", loops[0], "height"), near(rng, "xx", "x", loops[1], "width")]
    body += [f"total += {item('a', 'yy', 'xx')}", rng.choice(["pass", "total += xx", "if total > 120:\n    break"])]
    if loops == ("0", "1"):
        body = body[:-1]
    for name, ends in (("dx", rng.choice(["-1, 2", "-reach, reach + 1"])), ("dy", "-1, 2")):
        body = [f"for {name} in range({ends}):", indent(*body)] if name in loops else body
    body = ["total, xx = 0, 0", *body, f"{item('out', 'y', 'x')} = total + {rng.choice(['0', 'xx', 'y'])}"]
    if not by_channel:
        body = [f"for c in range({rng.choice(['channels', str(channels)])}):", indent(*body)]
    match rng.choice(["all", "inside", "leave"]):
        case "inside":
            body = ["if 0 < x < width - 1 and y < height:", indent(*body)]
        case "leave":
            body = ["if x == 0 or x % 7 == 3:", indent("return"), *body]
    sizes = {"height": height, "width": width, "channels": channels}
    shape = (height * width * channels,) if flat else (height, width, channels)
    if not flat and rng.random() < 0.7:
        lines, sizes = ["height, width, channels = a.shape", *lines], {}
    arrays = {"a": filled(rng, shape, type), "out": filled(rng, shape, type)}
    return [*lines, *body], arrays, sizes | {"reach": rng.choice((0, 2))}, tuple(extents[name] for name in names)


def walk(rng, type):
    rows, length, flat = rng.choice((1, 5, 37, 64)), rng.choice((0, 2, 3, 4, 7, 16, 21, 50)), rng.random() < 0.3

    def item(array, shift="0"):
        return f"{array}[i * n + j + {shift}]" if flat else f"{array}[i, j + {shift}]"

    turn = rng.sample(
        [
            f"total = (total * 3 + int({item('a')})) % 101",
            f"if {item('a')} > best:\n    best = int({item('a')})",
            f"total = (total + int({item('a', 'shift')})) % 101",
            f"{item('out')} = total",
            f"{item('out')} = (int({item('out')}) + j) % 100",
            f"if total % 2:\n    {item('out')} = best",
            f"total = (total + int({item('out', '-1')})) % 101",
            f"for k in range(2):\n    total = (total + k * int({item('a')})) % 101",
        ],
        rng.randint(1, 3),
    )
    # In a flat array, a step out of its row would meet another thread's items.
    start, stop = ("1", "n - 1") if flat else rng.choice([("0", "n"), ("1", "n - 1"), ("-2", "n + 3"), ("n", "1")])
    body = [f"for j in range({start}, {stop}):", indent(*turn)]
    body = ["if i % 5:", indent(*body)] if rng.random() < 0.2 else body
    lines = ["i = al.global_id(0)", "total, best = 0, 0", *body, "sums[i] = total + best"]
    return lines, *_rows(rng, type, rows, length, flat)


def sweeps(rng, type):
    """Loops along a row whose turns depend on one another only by a total, if the arrays are apart."""
    rows, length, flat = rng.choice((1, 3, 20)), rng.choice((20, 64, 77, 130)), rng.random() < 0.3

    def item(array, shift="0"):
        return f"{array}[i * n + j + {shift}]" if flat else f"{array}[i, j + {shift}]"

    turns = [
        f"total += int({item('a')})",
        f"v = int({item('a')})\nbest = max(best, v)",
        f"if {item('a', 'shift')} > 9:\n    count = count + 1",
        f"{item('out')} = (int({item('a')}) + best) % 100",
        f"{item('out')} = (int({item('out')}) + j) % 100",
        f"if {item('a')} > 30:\n    v = 1\nelse:\n    v = 2\n{item('out')} = v",
        f"{item('out')} = {item('a', 'shift')}",
        f"if {item('a')} > 90:\n    v = j",
    ]
    lines = ["i = al.global_id(0)", "total, best, count, v = 1, -5, 0, 0"]
    for _ in range(rng.randint(1, 2)):
        start, stop = ("1", "n - 1") if flat else rng.choice([("0", "n"), ("1", "n - 1"), ("-2", "n + 3")])
        loop = [f"for j in range({start}, {stop}):", indent(*rng.sample(turns, rng.randint(1, 2)))]
        loop += [rng.choice(["pass", "sums[i] += total", "if total % 3 == 0:\n    return"])]
        lines += rng.choice([loop, loop, ["for _ in range(2):", indent(*loop)], ["if i % 2 == 0:", indent(*loop)]])
    lines += [f"sums[i] += total + best + count + {rng.choice(['0', '0', 'v'])}"]
    return lines, *_rows(rng, type, rows, length, flat)


def _rows(rng, type, rows, length, flat):
    shape = (rows * length,) if flat else (rows, length)
    arrays = {"a": filled(rng, shape, type), "sums": filled(rng, rows, "i32")}
    arrays["out"] = arrays["a"] if rng.random() < 0.3 else filled(rng, shape, type)
    return arrays, {"n": length, "shift": rng.choice((-1, 1))}, (rows + (not flat and rng.random() < 0.2),)


def make_case(seed, types=tuple(DTYPES)):
    rng = random.Random(seed)
    lines, arrays, scalars, threads = rng.choice((stencil, stencil, walk, sweeps))(rng, rng.choice(types))
    names = {np.dtype(dtype): type for type, dtype in DTYPES.items()}
    params = [f"{name}: Array{('', '2D', '3D')[a.ndim - 1]}[{names[a.dtype]}]" for name, a in arrays.items()]
    source = f"def fuzz({', '.join([*params, *(f'{name}: int' for name in scalars)])}):\n{indent(*lines)}\n"
    block = rng.choice([None, None, (16, 16, 1), (8, 4, 2), (1, 64, 1), (48, 1, 1), (1, 1, 1)])
    return Case(source, arrays, scalars, threads, block)


class Checked:
    """An array whose bad accesses are skipped and noted."""

    def __init__(self, array, failures):
        self._array, self._failures, self.shape = array, failures, array.shape

    def _has(self, index):
        indices = index if isinstance(index, tuple) else (index,)
        if not (inside := all(0 <= k < extent for k, extent in zip(indices, self.shape, strict=True))):
            self._failures.append(index)
        return inside

    def __getitem__(self, index):
        return int(self._array[index]) if self._has(index) else 0

    def __setitem__(self, index, value):
        if self._has(index):
            self._array[index] = np.int64(value).astype(self._array.dtype)


def by_python(case):
    """The arrays afterwards, and whether any access was out of range."""
    copies, failures, scope = {id(array): array.copy() for array in case.arrays.values()}, [], {}
    exec(f"from __future__ import annotations\n{case.source}", scope)
    arrays = {name: copies[id(array)] for name, array in case.arrays.items()}
    args = [Checked(array, failures) for array in arrays.values()]
    for ids in itertools.product(*map(range, case.threads)):
        scope["al"] = SimpleNamespace(global_id=ids.__getitem__)
        scope["fuzz"](*args, *case.scalars.values())
    return arrays, bool(failures)


def check(device, case, place=None, index="i32"):
    """`place` makes a buffer of an array."""
    expected, fails = by_python(case)
    kernel = al.compile(f"@al.kernel(block={case.block}, index=al.{index})\n{case.source}")["fuzz"]
    buffers = {id(array): (place or device.upload)(array) for array in case.arrays.values()}
    about, failed = f"{case.source}\n{case.scalars}, threads={case.threads}, block={case.block}", False
    try:
        kernel(*(buffers[id(array)] for array in case.arrays.values()), *case.scalars.values(), threads=case.threads)
        device.sync()
    except IndexError:
        failed = True
    assert failed == fails, about
    for name, array in case.arrays.items():
        np.testing.assert_array_equal(buffers[id(array)].read(), expected[name], f"{name} of {about}")
