"""Code that a GPU's compiler would simplify wrongly, if the generators let it."""

import numpy as np
import pytest
from helpers.devices import need
from numpy.testing import assert_array_equal

from anydevice import lang as al

BOUNDED = ["abs(a)", "abs(a) + 1.0", "abs(a) * 2.0", "abs(a) + abs(b)", "a * a", "a * a + b * b", "abs(a - b)"]
BOUNDED += ["al.exp2(a)", "al.copysign(a, 1.0)", "al.sqrt(a)", "1.0 if b < 0 else abs(a)", "max(a, 0.0)", "size + 1.0"]
USES = [
    "out[i] = ({}) >= 0.0",
    "out[i] = 1 if -2.5 < ({}) else 0",
    "if -({}) <= 0.0: out[i] = 1",
    "out[i] = ({}) > floor",
    "held = {}; out[i] = floor <= held",
    "held = {}; out[i] = held == held",
]


def compiled(bodies):
    """One kernel for each, as a compiler may simplify only what has no other use."""
    head = "(x: Array[f32], out: Array[{}]):\n    i = al.global_id(0)\n    a, b = x[i], x[i] + 1.0"
    head += "\n    size, floor = abs(a), -1.0"
    texts = [f"def k{k}{head.format(type)}\n    {body}" for k, (type, body) in enumerate(bodies)]
    module = al.compile("\n".join(texts))
    return [module[f"k{k}"] for k in range(len(texts))]


@pytest.mark.parametrize("value", BOUNDED)
def test_nan_is_outside_every_range(device, value):
    x = device.upload(np.array([2, np.nan], "f4"))
    for use, kernel in zip(USES, compiled(("i32", use.format(value)) for use in USES), strict=True):
        out = device.upload(np.zeros(2, "int32"))
        kernel(x, out, threads=2)
        assert out.read().tolist() == [1, 0], use


@pytest.mark.parametrize(
    "body",
    [
        *("out[i] = a + -a", "out[i] = -a + a", "c = -a; out[i] = a + c", "c = a; out[i] = a - c"),
        *("out[i] = x[i] - x[i]", "c, d = a * 3.0, a * 3.0; out[i] = c - d", "c = -a; out[i] = a / c + 1.0"),
        "out[i] = a // a - 1.0",
    ],
)
def test_nan_and_infinity_do_not_cancel(device, body):
    out = device.upload(np.zeros(3, "float32"))
    compiled([("f32", body)])[0](device.upload(np.array([2, np.inf, np.nan], "f4")), out, threads=3)
    assert_array_equal(out.read(), [0, np.nan, np.nan])


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_the_square_of_a_root_of_a_negative_number_is_nan(device, type):
    need(device, type)
    squares = ["r * r", "r ** 4 / 4", "al.fma(r, r, 0.0)", "r * 1.5 * r - 2"]
    for kernel in compiled(("f32", f"r = al.sqrt(al.{type}(a)); out[i] = al.f32({each})") for each in squares):
        out = device.empty(2, "float32")
        kernel(device.upload(np.array([4, -7], "f4")), out, threads=2)
        np.testing.assert_allclose(out.read(), [4, np.nan], rtol=1e-6)


@pytest.mark.parametrize("function", ["al.exp", "al.exp2", "2.0 **"])
def test_a_power_underflows_and_overflows_before_it_is_scaled(device, function):
    small, large = compiled(("f32", f"out[i] = {function}({a}) * {by}") for a, by in (("a", 1e30), ("-a", 1e-30)))
    x, out = device.upload(np.array([-1000], "f4")), device.empty(2, "float32")
    small(x, out[:1], threads=1)
    large(x, out[1:], threads=1)
    assert out.read().tolist() == [0, np.inf]


LOOPS = {
    "for": "for k in range(start, stop, {step}):\n        total = al.dot4(x[k % 3], k, total + k)",
    "while": "k = start\n    while k {before} stop:"
    "\n        total = al.dot4(x[k % 3], k, total + k)\n        k += {step}",
}


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("step", [2**30 - 1, 2**29 + 1, 2**28 + 1, 2**26, 2**18 + 1, -(2**30) + 1, -(2**26)])
def test_a_loop_may_take_long_steps_and_go_far(device, loop, step):
    text = LOOPS[loop].format(step=step, before="<" if step > 0 else ">")
    source = f"""
@al.kernel(block=4, checked=False)
def k(starts: Array[i32], stops: Array[i16], x: Array[i32], out: Array[i32]):
    start, stop, total = starts[al.global_id(0)], stops[al.global_id(0)], 0
    {text}
    out[al.global_id(0)] = total"""
    sign = 1 if step > 0 else -1
    starts, stops = sign * np.array([2, -(2**30), -(2**31) + 9, 300]), sign * np.array([200, 7, 30_000, 5])
    out = device.upload(np.zeros(4, "int32"))
    arrays = starts.astype("i4"), stops.astype("i2"), np.zeros(3, "i4")
    al.compile(source)["k"](*map(device.upload, arrays), out, threads=4)
    totals = [sum(range(start, stop, step)) for start, stop in zip(starts, stops, strict=True)]
    assert_array_equal(out.read(), np.array(totals).astype("i4"))


@pytest.mark.parametrize(
    "type, merged",
    [
        ("f32", "al.copysign(r, b)"),
        ("f64", "al.copysign(r, b)"),
        ("u32", "(a & 0x7FFFFFFF) | (r & 0x80000000)"),
        ("i32", "(a & 1) + (~1 & r)"),
        ("i32", "r ^ ((a ^ r) & 0xFF00)"),
        ("i64", "(a & 0xFF00) | (r & ~0xFF00)"),
    ],
)
def test_merged_bits_may_be_one_side_of_a_choice(device, type, merged):
    need(device, type)
    source = f"""
def k(x: Array2D[{type}], out: Array[{type}]):
    i = al.global_id(0)
    a, b, c = x[0, i], x[1, i], x[2, i]
    r = c if a < b else a
    out[i] = {merged} if c > a else r"""
    a, b, c = x = np.random.default_rng(0).integers(-(2**30), 2**30, (3, 64)).astype(f"{type[0]}{int(type[1:]) // 8}")
    out, r = device.empty(64, x.dtype), np.where(a < b, c, a)
    al.compile(source)["k"](device.upload(x), out, threads=64)
    assert_array_equal(out.read(), np.where(c > a, eval(merged, {"al": np, "a": a, "b": b, "r": r}), r))


@pytest.mark.parametrize("value", ["al.i64(n)", "al.popcount(al.i64(n))", "al.clz(al.i64(n))"])
def test_a_widened_integer_is_in_order_with_a_constant(device, value):
    need(device, "i64")
    source = f"""
def k(x: Array[i32], out: Array[i64]):
    n = x[al.global_id(0)]
    out[al.global_id(0)] = {value} * 4 + al.i32({value} < 60) * 2 + al.i32({value} > 2)"""
    x, out = [-(2**31), -1, 0, 3, 61, 2**31 - 1], device.empty(6, "int64")
    al.compile(source)["k"](device.upload(np.array(x, "i4")), out, threads=6)
    words = [n % 2**64 for n in x]
    values = {"i64": x, "pop": [n.bit_count() for n in words], "clz": [64 - n.bit_length() for n in words]}[value[3:6]]
    assert out.read().tolist() == [n * 4 + (n < 60) * 2 + (n > 2) for n in values]


@pytest.mark.parametrize(
    "value",
    [
        "n * 2**31",
        "n << 31",
        "n * 2**30 * 2",
        "n * -(2**31)",
        "n * 3000000000",
        "n * 2**30 + n * 2**30",
        "2**31 * len(x)",
        "(n >> 3) << 31",
        "(n % 1000) << 31",
        "min(n, 100) << 31",
    ],
)
def test_a_widened_integer_keeps_its_sign_in_a_product(device, value):
    need(device, "i64")
    source = f"""
def k(x: Array[i32], out: Array[i64]):
    n = al.i64(x[al.global_id(0)])
    out[al.global_id(0)] = {value}"""
    x, out = [-(2**31), -1, 0, 3, 61, 2**31 - 1], device.empty(6, "int64")
    al.compile(source)["k"](device.upload(np.array(x, "i4")), out, threads=6)
    assert out.read().tolist() == [eval(value, {"n": n, "x": x}) for n in x]


def test_a_number_whose_size_is_above_zero_may_be_negative(device):
    out = device.upload(np.zeros(4, "float32"))
    (kernel,) = compiled([("f32", "out[i] = abs(a if abs(a) > 0 else 0.0)")])
    kernel(device.upload(np.array([0, -1, -np.inf, 2], "f4")), out, threads=4)
    assert out.read().tolist() == [0, 1, np.inf, 2]


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_division_by_a_zero_that_a_driver_can_prove(device, type):
    need(device, type)
    out = device.upload(np.zeros(3, "float32"))
    (kernel,) = compiled([("f32", f"out[i] = al.f32(al.{type}(a) / al.{type}(al.i32(b) << 38))")])
    kernel(device.upload(np.array([2, -2, 0], "f4")), out, threads=3)
    assert_array_equal(out.read(), [np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("value", ["a // b & 1", "a % -7 % 2", "al.i32(a // -8) & 1", "(a // b & 1) == 0"])
def test_the_last_bit_of_a_wide_integer(device, value):
    need(device, "i64")
    source = f"""
def k(x: Array[i64], out: Array[i64]):
    a, b = x[al.global_id(0)], x[al.global_id(0) + 1]
    out[al.global_id(0)] = {value}"""
    x, out = np.array([-276, 15, 261, -107, 2**40, -7, 3]), device.empty(6, "int64")
    al.compile(source)["k"](device.upload(x), out, threads=6)
    assert_array_equal(out.read(), eval(value.replace("al.i32", ""), {"a": x[:-1], "b": x[1:]}))


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_infinity_is_not_finite_whatever_else_a_kernel_asks(device, type):
    need(device, type)
    body = f"c, d = al.{type}(a), al.{type}(b); out[i] = al.isfinite({{}}); x[i] = al.f32(al.hypot(c, d))"
    for kernel in compiled(("i32", body.format(value)) for value in ("al.floor(c)", "abs(c)", "c * d", "c + d")):
        out = device.empty(4, "int32")
        kernel(device.upload(np.array([2, np.inf, -np.inf, np.nan], "f4")), out, threads=4)
        assert out.read().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("type", ["f32", "f64"])
@pytest.mark.parametrize("constant", ["-math.inf", "math.nan"])
def test_code_that_depends_on_a_constant_that_is_not_finite_still_runs(device, type, constant):
    need(device, type)
    start = f"own, c = al.local(2, al.i32), al.{type}({constant}); "
    values = ["c + own[i]", "al.floor(c + (1 if a > 0 else 3))", "c if a > 0 else c * 2", "min(c, 8.0) - own[1]"]
    for kernel in compiled(("f32", f"{start}out[i] = al.f32({value})") for value in values):
        out = device.upload(np.zeros(2, "float32"))
        kernel(device.upload(np.array([2, -2], "f4")), out, threads=2)
        assert_array_equal(out.read(), [eval(constant, {"math": np})] * 2)


def test_a_maximum_in_one_arm_of_a_choice_gets_its_operand(device):
    body = "t = al.global_id(); y[t] = 0; x[t] = al.max(x[t + 1], s) if y[t + 1] > 0 else min(x[t + 2], 0)"
    kernel = al.compile(f"@al.kernel(checked=True)\ndef k(x: Array[f32], y: Array[f32], s: f32, n: int): {body}")["k"]
    x = device.upload(np.array([0, 7, 3], "f4"))
    kernel(x, device.upload(np.ones(2, "f4")), 2, 0, threads=1)
    assert x.read()[0] == 7
