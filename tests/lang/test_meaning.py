"""Generators, NumPy's arrays, enums and Python's functions mean in a kernel what they mean outside one."""

import enum
import math
import textwrap
import types

import numpy as np
import pytest
from helpers.devices import need
from helpers.fuzz.plain import in_python, on_device
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import lang as al
from anydevice import registry

TICK = """
@al.func
def tick(log, k):
    log[0] = log[0] * 10 + k
    return log[1] + k

@al.func
def either(tests): return any(tests)
"""

# log[0] records each call of `tick`, and log[1] is 0.
ORDERS = [
    "r = any(tick(log, k) == 2 for k in range(1, 5))",
    "r = all(tick(log, k) < 3 for k in range(1, 5))",
    "r = any([tick(log, k) == 2 for k in range(1, 5)])",
    "r = any(k == 2 or tick(log, k) > 9 for k in range(1, 5))",
    "r = any(tick(log, j * k) == 4 for j in (1, 2, 3) for k in (tick(log, j), 2))",
    "r = any(v == 2 for v in (tick(log, k) for k in range(1, 5)))",
    "r = any(n + v == 3 for n, v in enumerate(tick(log, k) for k in range(1, 5)))",
    "r = any(log[k] == 0 for k in range(9))",
    "r = 2 in (tick(log, k) for k in range(1, 5))",
    "r = 2 not in (tick(log, k) for k in range(1, 5))",
    "r = either(tick(log, k) == 2 for k in range(1, 5))",
    "r = sum(a * b for a, b in zip((5, 6), (tick(log, k) for k in range(1, 5))))",
    "r = 0\nfor v in (tick(log, k) for k in (1, 2, 3)):\n    r += tick(log, 7)\n    if v == 2: break",
    "r = 1\nfor v in (r + k for k in range(3)): r += v",
    "a = log[1]\ng = (tick(log, v + a) for v in (a + 1, a + 2))\na = 3\ntick(log, 9)\nr = sum(g)",
    "g = (tick(log, k) for k in (1, 2))\nr = 5",
    "g = (tick(log, k) for k in (1, 2))\nr = sum(g) * 10 + sum(g)",
    "r = tick(log, 1) < tick(log, 3) < tick(log, 2) < tick(log, 4)",
    "log[tick(log, 1) + 1], r = tick(log, 2), tick(log, 3)",
    "r = 0\nlog[tick(log, 1) + 1] += tick(log, 2)",
    "r = max(tick(log, 2), tick(log, 1)) + tick(log, 3) ** 2 + divmod(tick(log, 4), 3)[0]",
]


@pytest.mark.parametrize("body", ORDERS)
def test_what_python_evaluates_is_evaluated_in_its_order(device, body):
    source = f"{TICK}\ndef k(log: Array[i32]):\n{textwrap.indent(body, '    ')}\n    log[3] = r\n"
    log = [np.zeros(4, "i4")]
    assert_array_equal(on_device(device, al.compile(source)["k"], log, 1), in_python(source, log, 1))


def test_any_stops_at_the_first_slot_that_it_wins(device):
    @al.kernel
    def claim(slots: al.Array[al.i32]):
        return any(al.atomic_cas(slots, k, 0, 7) == 0 for k in range(4))

    slots = device.alloc(4, "int32")
    assert claim(slots) and slots.read().tolist() == [7, 0, 0, 0]


def test_a_generator_that_may_be_used_twice_is_warned_of():
    with pytest.warns(RuntimeWarning, match="only once") as caught:
        al.compile("def k(x: Array[i32]):\n    g = (k for k in range(3))\n    while x[0]: x[0] -= sum(g)", "job.py")
    assert [(each.filename, each.lineno) for each in caught] == [("job.py", 3)]


class Kind(enum.IntEnum):
    A = 3
    B = 5


class Flag(enum.IntFlag):
    X = 1
    Y = 4


NAMES = {"np": np, "math": math, "Kind": Kind, "Flag": Flag, "W": np.float32([1, 2, 3]), "C": np.sqrt(2.0)}
NAMES |= {"M": np.arange(6).reshape(2, 3), "B": np.uint8([200, 100]), "D": np.array([0.1, 0.7])}


@pytest.fixture
def live(tmp_path):
    """Defines a function of `i: int` and `x` that sees `NAMES`, and gives it with its kernel."""

    def define(body, dtype="f32"):
        path, names = tmp_path / "live.py", {**NAMES, "al": al}
        path.write_text(f"def k(i: int, x: al.{dtype}):\n{textwrap.indent(body, '    ')}\n", encoding="utf-8")
        exec(compile(path.read_text(encoding="utf-8"), str(path), "exec"), names)
        return types.SimpleNamespace(python=names["k"], kernel=al.kernel(names["k"]))

    return define


@pytest.mark.parametrize(
    "body",
    [
        *(f"return {each}" for each in ("(W * 2)[1]", "(W + W)[1]", "(2 * W)[i]", "(-W / 4)[i]", "(W ** 2)[2]")),
        *(f"return {each}" for each in ("(W[1:] * 2)[1]", "(M[i] * 2)[1]", "(M + W)[i, 2]", "(M[:, i] * 3)[1]")),
        *(f"return {each}" for each in ("sum(W * x)", "(M * x + (1, 2, 3))[1, i]", "(W == 2)[i]", "sum(W > x)")),
        *(f"return {each}" for each in ("(B * 2)[0]", "(B[:1] + B)[i]", "(M * 2).T.shape[0]", "np.square(W)[2]")),
        *(f"return {each}" for each in ("(tuple(W) * 2)[4]", "((W if i else -W) * 2)[1]", "abs(W - x)[0]")),
        *(f"return {each}" for each in ("M[[1, 0]][0, 2]", "sum(M[M[0, :2]][i])", "(W[[i, 0]] * 2)[0]")),
        "w = W\nreturn (w * 2)[1] + w.size",
        "w = W\nfor _ in range(i + 1): w = w * x + w\nreturn w[2]",
        "return Kind.A.value * 100 + Kind['B'] + (i + 2 == Kind.A) + (Kind.A.name == 'A') + (Kind.A is Kind.B)",
        "kind = Kind.A\nif i: kind = Kind.B\nreturn kind.value + sum(each.value for each in Kind) * len(Kind)",
        "return ~Flag.X + (Flag.X | Flag.Y)",
    ],
)
def test_a_captured_array_or_enum_keeps_its_meaning(device, live, body):
    both = live(body)
    assert both.kernel(1, 1.5, device=device) == both.python(1, np.float32(1.5))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return (W + D)[0]", "NumPy refuses this"),
        ("return (W + (x, x))[0]", "do not broadcast"),
        ("return 1 if W == W else 0", "neither true nor false"),
        ("return ((W if i else (1, 2, 3)) * 2)[1]", "a NumPy array or a tuple"),
    ],
)
def test_what_numpy_refuses_is_refused(live, body, message):
    with pytest.raises(registry.CompileError, match=message):
        live(body)


@pytest.mark.parametrize("expression", ["x + al.f32(x) * D[i]", "x * (D * 3)[i] * C", "x + (math.floor(C) << 2)"])
def test_numpy_s_f64_keeps_its_type_in_a_kernel_that_has_one(device, live, expression):
    need(device, "f64")
    both = live(f"return {expression}", "f64")
    assert both.kernel(1, 0.3, device=device) == pytest.approx(both.python(1, np.float64(0.3)), rel=1e-15)


def each_pair(device, dtype, expression, pairs):
    body = f"i = al.global_id()\n    x, y = a[i, 0], a[i, 1]\n    a[i, 0] = {expression}"
    kernel = al.compile(f"import numpy as np\ndef k(a: Array2D[{dtype[0]}{dtype[-2:]}]):\n    {body}")["k"]
    need(device, *dict(kernel.info.requires))
    pairs = np.array(pairs, dtype)
    with np.errstate(all="ignore"):
        numbers = pairs if expression.startswith("np.") else pairs.tolist()
        expected = np.array([eval(expression, NAMES, {"x": x, "y": y}) for x, y in numbers], dtype)
    return on_device(device, kernel, [pairs], len(pairs))[0][:, 0], expected


REALS = [0.15, 0.25, 0.35, -0.45, 2.675, 1.005, -7.5, 2.5, 5.0, 25.0, -35.0, 1234.5678, 1e-7, 3e12, 0.0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "expression",
    [
        *("round(x, 1)", "round(x, 2)", "round(x, 0)", "round(x, -1)", "round(x, 350)", "np.round(x, 1)"),
        *("math.modf(x)[0]", "math.modf(x)[1]", "math.fmod(x, y)", "math.remainder(x, y)", "np.sign(x)"),
        *("math.asinh(x)", "math.acosh(1 + abs(y))", "math.atanh(y / 8)", "math.cbrt(x)", "math.hypot(x, y, 2)"),
        *("math.dist((x, 1), (0, y))", "math.prod((x, y, 3))", "math.isclose(x, y, rel_tol=0.2)", "np.deg2rad(x)"),
        *("np.where(x > y, x, 0.5)", "np.fmax(x * math.nan, y)", "np.mod(x, y)", "round(2.675, 2) + y"),
    ],
)
def test_a_function_of_floats_gives_python_s_value(device, dtype, expression):
    pairs = [(x, y) for x in REALS for y in (2.0, -0.3125, 5.0)]
    assert_allclose(*each_pair(device, dtype, expression, pairs), rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "expression",
    ["round(x, -1)", "round(x, 2)", "np.fmod(x, y)", "int(math.fmod(x, y))", "math.gcd(x, y)", "np.sign(x)"]
    + ["math.lcm(x % 100, y)", "math.isqrt(abs(x))"],
)
def test_a_function_of_integers_gives_python_s_value(device, expression):
    pairs = [(x, y) for x in (0, 5, 15, -25, -36, 48, 46340**2 - 1, 46340**2) for y in (12, -7)]
    assert_array_equal(*each_pair(device, "int32", expression, pairs))


@pytest.mark.parametrize(
    "call", ["asinh(x)", "acosh(x)", "atanh(x)", "cbrt(x)", "modf(x)[0]", "fmod(y,x)", "round(x,1)"]
)
def test_a_formula_at_special_values(device, call):
    pairs = [(x, 2.5) for x in (0.0, 1.0, -1.0, -3e30, 3e37, math.inf, -math.inf, math.nan)]
    assert_allclose(*each_pair(device, "float32", f"np.{call}", pairs), rtol=1e-6)
