"""A Python number keeps its full value until it is known what it meets."""

import math
import textwrap

import numpy as np
import pytest
from helpers.devices import need
from helpers.fuzz.plain import in_python, on_device
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import lang as al
from anydevice.lang.front import assemble

HELPERS = """
HORNER = [0.3, -0.1, 0.7, 1 / 3]
POWERS = (1, 10**6, 10**12, -(10**18))

@al.func
def slope(t, y): return -0.3 * y + math.sin(t)

@al.func
def normal(x: float) -> float: return 0.5 * (1 + math.erf(x / math.sqrt(2)))

@al.func
def scale(n: int, by: int = 10**10) -> int: return n * by

@al.func
def sign(n):
    if n > 1: return 2**40
    return -1
"""

# Each sets `r`, from the thread `i`, its item `x`, and the parameters `dt: float` and `n: int`.
DOUBLES = {
    "a variable": "step = 0.7\nr = x * step",
    "a sum": "r = 0.0\nfor j in range(4): r += xs[j]",
    "a sum from an int": "r = 0\nfor j in range(4): r += xs[j]",
    "a branch": "step = 0.1\nif i > 1: step = 0.7\nr = x * step",
    "a table": "w = HORNER[i]\nr = x * w",
    "a parameter": "r = x * dt",
    "casts": "r = float(x) + float(i) / 3 + int(x * 1e12) + float(f32(x)) * 0.1",
    "integers": "r = 1 / n + i * 0.1 + math.sqrt(n) + math.pi / n + (i + 1) / 3 + math.log10(n) + 2.0**-i",
    "squares past 32 bits": "r = 0.0\nfor j in range(n, n + 3): r += 1 / (j * j)",
    "products past 64 bits": "r = x / (n * n * n * n) + 1 / (n + i) ** 4 + x * ((i + 1) * 10**30) / 1e50",
    "a negative power": "r = 1\nfor j in range(3): r = r**-1 + x * n**-2",
    "an integer past 64 bits": "big = 10**30\nif i: big = 10**20\nr = x * big",
    "an integer zero": "r = math.atan2(i * -1, -x)",
    "a count of steps": "t, r = 0.0, 0\nwhile t < 1.0:\n    t += 0.1\n    r += 1",
    "min and max": "r = min(max(i * 0.1, 0.15), 0.27)",
    "math of an f32": "r = math.exp(f32(x))",
    "one number, two widths": "w = 0.1 * (i + 1)\nr = x * w + f32(x) * w",
    "a name used again": "t = f32(x)\nt = 0.1\nr = x * t\nt = i\nr += HORNER[t]",
    "an f32 sum": "s = 0.0\nfor j in range(4): s = s * 0.5 + f32(xs[j])\nr = s",
    "a delay line": "z = (0.0,) * 20\nfor j in range(24): z = (xs[j % 4],) + z[:-1]\nr = z[19] * f32(3.3)",
    "trapezium": """
        a, b = 0.1, x
        h = (b - a) / 50
        r = 0.5 * (math.exp(a) + math.exp(b))
        for j in range(1, 50): r += math.exp(a + j * h)
        r *= h
    """,
    "Runge-Kutta": """
        t, r = 0.0, 1.0
        for _ in range(10):
            k1 = slope(t, r)
            k2 = slope(t + dt / 2, r + dt / 2 * k1)
            k3 = slope(t + dt / 2, r + dt / 2 * k2)
            k4 = slope(t + dt, r + dt * k3)
            t, r = t + dt, r + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    """,
    "Black-Scholes": """
        rate, sigma, years = 0.02, 0.3, (i + 1) / 12
        d1 = (math.log(x / 0.3) + (rate + sigma**2 / 2) * years) / (sigma * math.sqrt(years))
        r = x * normal(d1) - 0.3 * math.exp(-rate * years) * normal(d1 - sigma * math.sqrt(years))
    """,
    "Horner": "r = 0.0\nfor j in range(4): r = r * x + HORNER[j]",
    "Kahan": """
        r: float = 0
        lost = 0.0
        for j in range(100):
            y = 0.1 * x - lost
            t = r + y
            lost, r = (t - r) - y, t
    """,
}
LONGS = {
    "a count": "r = 0\nfor j in range(4): r += xs[j]",
    "a choice": "r = x + (1 if i else -1) * 2**40",
    "a variable": "big = 2**40\nif i: big = -(10**15)\nr = x + big",
    "a name used again": "bit = i32(i)\nbit = 1 << 31\nr = x + bit",
    "a shift": "r = x | 1 << i + 40",
    "a shift chosen beside a wide int": "r = 1 << i + 40 if i else n * 10**10 // 7\nfor j in range(2): r += x",
    "powers": "r = 10 ** (i + 12) + 2 ** (i + 40) + n**3",
    "ids and shapes": "r = (i + len(xs)) * n * n // 7 % 10**11",
    "a counter": "r = 0\nfor j in range(n * n, n * n + 3): r += j * 2",
    "a long range": "r = 0\nfor j in range(0, 2**42, 2**40): r += j",
    "a factorial": "r = 1\nfor j in range(1, 17 + i): r *= j",
    "a limit": "r = 1\nwhile r < 10**12: r *= 3",
    "a limit that is a float": "r = 1\nwhile r < 1e12: r *= 3",
    "a table": "r = POWERS[i] + 1",
    "helpers": "r = scale(i) + scale(x, 3) + sign(i)",
    "casts": "r = int(x) + int(u32(4000000000) + i) + int(f32(i) * 2.0**40)",
    "a root": "r = int(math.sqrt(x * 4096))",
    "a quotient": "r = int(x / 3)",
    "a least": "r = 10**18\nfor j in range(i): r = min(r, int(i32(j + 5)))",
    "a hash": "r = (n + i) * 2654435761 % 2**32",
    "a comparison": "r = (x + i < 1099511627779.5) + 2 * (x == 2.0**40)",
    "gcd and isqrt": "r = math.gcd(x * 6, 2**41 + 2) + math.isqrt(x * 2**21 + i) + math.lcm(n, n + 1)",
}


def against_python(device, dtype, body, values):
    head = f"def k(xs: Array[{dtype}], out: Array[{dtype}], dt: float, n: int):"
    body = f"i = al.global_id()\nx = xs[i]\n{textwrap.dedent(body)}\nout[i] = r\n"
    source = f"{HELPERS}\n{head}\n{textwrap.indent(body, '    ')}"
    kernel, arguments = al.compile(source)["k"], [values, np.zeros_like(values), 0.1, 100_003]
    need(device, *dict(kernel.info.requires))
    return on_device(device, kernel, arguments, 4)[1], in_python(source, arguments, 4)[1]


@pytest.mark.parametrize("case", DOUBLES)
def test_an_f64_kernel_gives_numpy_s_result(device, case):
    assert_allclose(*against_python(device, "f64", DOUBLES[case], np.array([1 / 3, 0.7, 1.1, math.e])), rtol=1e-14)


@pytest.mark.parametrize("case", LONGS)
def test_an_i64_kernel_gives_python_s_result(device, case):
    assert_array_equal(*against_python(device, "i64", LONGS[case], np.array([1, 3, 0, 77]) + 2**40))


ARGUMENTS = {"n: i32": 3, "i: i32": 99_999_999, "u: u32": 7, "h: f16": 1000, "f: f32": 1.0, "j: i64": 1700000001}
ARGUMENTS |= {"d: f64": 0.0, "m: int": 2**31 - 1}

# With the features that each needs, besides those of its arguments.
UNFIT = [
    ("f * (n * 10**10)", 3e10, ""),
    ("f * (m * 10**20)", (2**31 - 1) * 1e20, ""),
    ("f * (n * 10000000000 + 1)", 3e10, "i64"),
    ("f * (u * 2**32 + u)", 7 * 2**32 + 7, "i64"),
    ("f * (2**40 if n else n)", 2**40, "i64"),
    ("n * 10**10 // 7 > 2**31", True, "i64"),
    ("f * (n * (2**32 + 5) & 255)", 15, ""),
    ("n & 1 << 31 != 0", False, ""),
    ("i < 1e8", True, ""),
    ("1e8 <= i", False, ""),
    ("i < (1e8 if n else 0.5)", True, ""),
    ("i - 83222783 == 16777217.0", False, ""),
    ("n < 3.0000000001 and n != 3.0000000001 and n > 2.9999999999", True, ""),
    ("m < 2.0**31 and i < 1e30 and i < math.inf and not i < math.nan", True, ""),
    ("u < -1 or u < -1.0 or u == 2**32 + 7", False, ""),
    ("h / 100000", 0.01, ""),
    ("h * 1e-8", 1e-5, ""),
    ("h + 100000", 101000, ""),
    ("h / (100000 if n else 2)", 0.01, ""),
    ("h / (n * 2**15)", np.float16(1000 / (3 * 2**15)), ""),
    ("f * 1e30 / 1e40", 1e-10, ""),
    ("-f * 1e30 * -1e-50", 1e-20, ""),
    ("1e50 / (f * -1e30) + f * 1e-30 * 1e50 * 3", 2e20, ""),
    ("1e-60 / (f * 1e-30) + f * 1e38 / 10**68", 2e-30, ""),
    ("f + f * math.exp(-200) + n * 1e-300 + (f - 1) * 1e300", 1, ""),
    ("f * math.log(n * 1e40)", math.log(3e40), "f64"),
    ("f * (int(n) * 10**9) + f * (int(n) * 1000 * 1000 * 1000)", 6e9, ""),
    ("f * (10**10 * m * m)", 1e10 * (2**31 - 1) ** 2, ""),
    ("f * (int(n) << 40)", 3 * 2**40, ""),
    ("int(n) << 32 | u", 3 * 2**32 + 7, "i64"),
    ("f * (m * 1103515245)", 2**31 - 1103515245, ""),
    ("f * (m * 10**10 % 4096)", (2**31 - 1) * 10**10 % 4096, ""),
    ("f * ((m * 1103515245 + 12345) % 2**31)", ((2**31 - 1) * 1103515245 + 12345) % 2**31, ""),
    ("f * (m * 2654435761 & 1023)", (2**31 - 1) * 2654435761 & 1023, ""),
    ("f * (m * 2 & 2**32 - 1)", 2**32 - 2, "i64"),
    ("f * m**-2", (2**31 - 1) ** -2, ""),
    ("min(f, 1e40) + 1e-50 < 1e300", True, ""),
    ("d + j / 2", 850000000.5, ""),
    ("d + math.sqrt(j)", math.sqrt(1700000001), ""),
    ("j + (1 << n + 40) + (1 << u + 40) + 10 ** (n + 9)", 1700000001 + 2**43 + 2**47 + 10**12, ""),
    ("d + (m + 1)", 2**31, ""),
    ("f * (j / 2)", 850000000, ""),
]


@pytest.mark.parametrize(("expression", "expected", "features"), UNFIT, ids=[case[0] for case in UNFIT])
def test_a_number_that_does_not_fit_what_it_meets_keeps_its_value(device, expression, expected, features):
    names = compile(expression, "", "eval").co_names
    given = {parameter: value for parameter, value in ARGUMENTS.items() if parameter[0] in names}
    kernel = al.compile(f"def k({', '.join(given)}): return {expression}")["k"]
    needed = dict(kernel.info.requires)
    assert set(needed) - {parameter[3:] for parameter in given} == set(features.split())
    need(device, *needed)
    tolerance = 1e-6 if "f" in names or "h" in names else 1e-15
    assert kernel(*given.values(), device=device) == pytest.approx(expected, rel=tolerance, abs=0)


def test_a_variable_that_starts_too_large_for_an_i32_stays_right(device):
    need(device, "i64")
    loop = "best = 10**18\n    for j in range(x.size): best = min(best, x[j])"
    least = al.compile(f"def least(x: Array[i32]):\n    {loop}\n    return best")["least"]
    assert [least(device.upload(np.int32(values))) for values in ([5, 3], [])] == [3, 10**18]


def test_a_variable_takes_the_type_that_it_is_given_later(device):
    loop = "h, total = 2166136261, 0\n    for j in range(3):\n        h = (h ^ u) * 16777619\n        total += f"
    kernel = al.compile(f"def k(u: u32, f: f32):\n    {loop}\n    return h + u32(total)")["k"]
    expected = 2166136261
    for _ in range(3):
        expected = (expected ^ 9) * 16777619 % 2**32
    assert not kernel.info.requires and kernel(9, 1.5, device=device) == expected + 4


def test_a_sum_of_f16_that_starts_as_a_literal_is_f32(device):
    need(device, "f16")
    total = al.compile("def k(h: f16):\n    s = 0.0\n    for _ in range(5000): s += h\n    return s")["k"]
    assert total(1, device=device) == 5000


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = 1e40 if n else 1e39\n    x[0] /= a", "0 or infinite as an f32"),
        ("a = 1e-50\n    for _ in range(n): a *= 2\n    x[0] = a", "0 or infinite as an f32"),
        ("d = f64(n)\n    a = al.local(4, float)\n    a[n] = d\n    x[0] = a[0]", "write al.f64 or al.f32"),
        ("a = al.local(4, i32)\n    a[n] = 10**10", "only the low bits"),
        ("most = 10000000000\n    best: i32 = most", "only the low bits"),
    ],
)
def test_a_number_that_may_lose_its_value_is_warned_of(body, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        al.compile(f"def k(x: Array[f32], n: int):\n    {body}")
    assert [each.lineno for each in caught] == [3]


def test_a_float_parameter_is_as_wide_as_its_kernel():
    module = al.compile("def a(s: float, n: int, x: Array[f32]): pass\ndef b(s: float, n: int, x: Array[f64]): pass")
    types = [[param.dtype for param in module.fmap[name].params[:2]] for name in "ab"]
    assert types == [["float32", "int32"], ["float64", "int32"]]


def test_an_f64_that_appears_only_in_the_body_counts(device):
    need(device, "f64")
    kernel = al.compile("def k(s: float, n: int):\n    w = s / n\n    return f64(3) * w")["k"]
    assert kernel(0.1, 7, device=device) == pytest.approx(3 * (0.1 / 7), rel=1e-15)


def test_an_index_stays_32_bits_beside_64_bit_data():
    body = "i = al.global_id() * 4\n    for j in range(i, i + 4): x[j] = x[j + 1] * 0.1 + i32(j)"
    assert list(dict(al.compile(f"def k(x: Array[f64]):\n    {body}").fmap["k"].requires)) == ["f64"]


@pytest.mark.parametrize("index", ["int(x[0] * 2.0**32)", "i * 2**32", "i * 2**32 + 1", "(2**32 if i else 0)"])
def test_a_large_index_does_not_wrap_into_range(device, index):
    need(device, "f64", "i64")
    kernel = al.compile(f"def k(x: Array[f64], i: int): return x[{index}]")["k"]
    with pytest.raises(IndexError):
        kernel(device.upload(np.ones(2)), 1)


@pytest.mark.parametrize(("dtype", "most"), [("f32", 1), ("i32", 1), ("f64", 2), ("i64", 2)])
def test_a_kernel_is_compiled_again_only_for_64_bits_and_only_once(monkeypatch, dtype, most):
    runs, kernel = [], assemble._Assembly.kernel
    monkeypatch.setattr(assemble._Assembly, "kernel", lambda self: runs.append(1) or kernel(self))
    start = "0.0" if dtype[0] == "f" else "0"
    loop = f"z = ({start},) * 200\n    for j in range(x.size): z = (x[j],) + tuple(v * 2 for v in z[:-1])"
    al.compile(f"def k(x: Array[{dtype}]):\n    {loop}\n    x[0] = z[199]")
    assert len(runs) == most
