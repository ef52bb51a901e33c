"""The language's types, arrays, ids and teamwork, on every device."""

import collections
import math
import re
import types

import numpy as np
import pytest
from helpers.devices import need
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import lang as al
from anydevice import registry

Floats, Ints = al.Array[al.f32], al.Array[al.i32]


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        *(("1", "int32"), ("1.0", "float32"), ("True", "bool"), ("i / i", "float32"), ("i * 0.5", "float32")),
        *(("u + 1", "uint32"), ("u << i", "uint32"), ("i >> u", "int32"), ("i + n", "int64"), ("u + n", "int64")),
        *(("i + h", "float16"), ("h + f", "float32"), ("f + d", "float64"), ("n * f", "float32"), ("h * 2", "float16")),
        *(("b + b", "int32"), ("b * f", "float32"), ("b & b", "bool"), ("i < f", "bool"), ("al.u8(f)", "int32")),
        *(("u + (1 if b else 2)", "uint32"), ("al.sqrt(i)", "float32"), ("round(i)", "int32"), ("i or f", "float32")),
    ],
)
def test_type_of_an_expression(expression, dtype):
    parameters = ("i: i32", "u: u32", "n: i64", "h: f16", "f: f32", "d: f64", "b: bool")
    given = [each for each in parameters if each[0] in re.findall(r"\w+", expression)]
    text = f"def k({', '.join(given)}): return {expression}"
    assert al.compile(text).fmap["k"].result == dtype


EDGES = {
    "al.i32(x * 1e20)": 2**31 - 1,
    "al.u32(-x)": 0,
    "al.i32(x * math.nan)": 0,
    "al.i32(-x)": -2,
    "al.u32(-n)": 2**32 - 7,
    "al.i8(n * 20)": -116,
    "al.u8(-n)": 249,
    "al.u8(x * 200)": 255,
    "al.i16(x * -1e5)": -32768,
    "al.bitcast(x, al.u32)": 0x40200000,
    "al.bitcast(n << 27, al.f32)": 2.0**-15,
    "al.isnan(al.bitcast(0x7FC00000 + n, al.f32))": True,
    "n * 2**30": -(2**30),
    "al.u32(n) & ~3": 4,
    "n << 32": 0,
    "-n >> 100": -1,
    "n // (n - 7) + n % (n - 7)": 0,
    "al.u32(n) > -1": True,
    "al.popcount(-n) + al.clz(n)": 30 + 29,
    "al.dot4(n * 0x01FF0100 + 2, 0x0102FE03, n)": 7 + 2 * 3 + 7 * -2 + -7 * 2 + 13,
    "-x // 2 + -x % 2": -0.5,
    "round(x) + al.trunc(-x)": 0.0,
    "al.clamp(n, 0, 3) + al.copysign(1, -x) + al.fma(x, 2, n)": 14.0,
    "al.isnan(max(x * math.nan, 1.0)) and al.isnan(min(1.0, x * math.nan))": True,
    "al.isinf(x / (n - 7)) and not al.isfinite(x * math.inf) and al.isfinite(n)": True,
    "x * math.nan != x": True,
    "al.isnan(x % 0) and al.isinf(x // (n - 7))": True,
    "al.log1p(x * math.inf) + al.expm1(x * 100) - al.log1p(n - 8)": math.inf,
    "al.expm1(x * -100) + al.log1p(n - 7)": -1,
    "any(v > 5 for v in (x, n)) and all((x, n)) and not all((x, n - 7))": True,
}


@pytest.mark.parametrize("expression", EDGES)
def test_edge_value_is_the_same_at_run_time_and_folded(device, expression):
    folded = f"def folded():\n    x, n = f32(2.5), i32(7)\n    return {expression}"
    module = al.compile(f"def live(x: f32, n: i32): return {expression}\n{folded}")
    assert module["live"](2.5, 7, device=device) == EDGES[expression]
    assert module["folded"](device=device) == EDGES[expression]


@pytest.mark.parametrize(
    "call",
    [
        *(f"math.{name}(x)" for name in ("sqrt", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "erf")),
        *(f"math.{name}(x)" for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh", "radians", "degrees")),
        *("math.log(x, 3)", "math.pow(x, 2.5)", "math.pow(3, x)", "math.atan2(x, -2)", "math.hypot(x * 1e30, 1e30)"),
        *("math.fabs(-x)", "x ** 0.5", "x ** -1", "x ** -2", "np.minimum(x, 0.5) * np.pi", "np.clip(x, 0.2, 0.4)"),
    ],
)
def test_maths_agrees_with_python(device, call):
    text = f"import numpy as np\ndef k(a: Array[f32]):\n    x = a[al.global_id()]\n    a[al.global_id()] = {call}"
    inputs = np.linspace(0.001, 0.999, 37, dtype="f4")
    buffer = device.upload(inputs)
    al.compile(text)["k"](buffer, threads=inputs.size)
    assert_allclose(buffer.read(), [eval(call, globals(), {"x": x}) for x in inputs.tolist()], rtol=3e-6, atol=1e-6)


@pytest.mark.parametrize("name", ["log10", "log1p", "expm1", "asin", "acos", "sinh", "cosh", "hypot"])
def test_composed_functions_are_within_their_stated_error(device, name):
    rng, reach = np.random.default_rng(0), 1 if name in ("asin", "acos", "log1p") else 88.7 if name == "expm1" else 89.3
    x, y = (rng.uniform(-reach, reach, (2, 20_000)) * rng.random(20_000) ** 4).astype("f4")
    x = abs(x) if name == "log10" else x
    operands, buffer = "x[i], y[i]" if name == "hypot" else "x[i]", device.upload(x)
    text = f"def k(x: Array[f32], y: Array[f32]):\n    i = al.global_id()\n    x[i] = al.{name}({operands})"
    al.compile(text)["k"](buffer, device.upload(y), threads=x.size)
    exact = np.hypot(x, y, dtype="f8") if name == "hypot" else getattr(np, name)(x, dtype="f8")
    assert np.max(abs(buffer.read() - exact) / np.spacing(abs(exact).astype("f4"))) <= 8


@pytest.mark.parametrize("name", ["log10", "log1p", "expm1", "asin", "acos", "sinh", "cosh", "hypot"])
def test_composed_functions_at_special_values_live_and_folded(device, name):
    specials, call = (
        ("0.0", "1.0", "-1.0", "math.inf", "-math.inf", "math.nan"),
        f"al.{name}(v{', v' * (name == 'hypot')})",
    )
    text = (
        f"def k(x: Array2D[f32]):\n    for i, special in enumerate(({', '.join(specials)})):\n"
        f"        v = x[0, i]\n        x[0, i] = {call}\n        v = special\n        x[1, i] = {call}"
    )
    values = np.float32([[eval(special) for special in specials]] * 2)
    buffer = device.upload(values)
    al.compile(text)["k"](buffer, threads=1)
    with np.errstate(all="ignore"):
        assert_allclose(buffer.read(), getattr(np, name)(*[values] * (1 + (name == "hypot"))), rtol=1e-6)


def test_a_literal_keeps_its_precision_beside_a_wide_type(device):
    need(device, "f64", "i64")

    @al.kernel
    def k(x: al.Array[al.f64], n: al.Array[al.i64]):
        i = al.global_id()
        x[i] = x[i] * 0.1 * (0.3 if i else np.sqrt(2))
        n[i] += (1 << 40) + 1

    values = np.array([1 / 3, 7.0])
    x, n = device.upload(values), device.upload(np.array([1, -1]))
    k(x, n, threads=2)
    assert_array_equal(x.read(), values * 0.1 * [np.sqrt(2), 0.3])
    assert n.read().tolist() == [2**40 + 2, 2**40]


def test_constants_chosen_at_run_time_keep_their_precision(device):
    need(device, "f64")
    table = np.array([0.1, 0.2, 0.7])

    def rate(i):
        for k in range(i):
            if k == 1:
                return 0.3
        if i:
            return 0.1 if i < 0 else 0.7
        return 1

    helper = al.func(rate)

    @al.kernel
    def k(x: al.Array2D[al.f64]):
        i = al.global_id()
        x[0, i] *= -(0.1 if i else 0.2)
        x[1, i] *= math.sqrt(2 * table[i] + 1)
        x[2, i] *= table[i - 1] if i else 0.3
        x[3, i] *= helper(i)
        x[4, i] *= (1, 2, 4)[i] / 3

    x = device.upload(np.ones((5, 3)))
    k(x, threads=3)
    rows = [
        [-0.2, -0.1, -0.1],
        np.sqrt(2 * table + 1),
        [0.3, 0.1, 0.2],
        [*map(rate, range(3))],
        np.divide([1, 2, 4], 3),
    ]
    assert_array_equal(x.read(), rows)


def test_a_u32_may_be_wrapped_as_python_code_does_it(device):
    step = al.compile("def step(s: u32): return (1664525 * s + 1013904223) % 2**32")["step"]
    assert step(2**32 - 5, device=device) == (1664525 * (2**32 - 5) + 1013904223) % 2**32


def test_a_table_has_numpy_s_attributes_and_a_dict_takes_constant_keys(device):
    weights, scales = np.arange(6).reshape(2, 3), {2: 10, "two": 100}

    @al.func
    def total(i: int, j: int = 0) -> int:
        rows, _ = weights.shape
        return weights.T[i, j] + weights.size * scales[rows] + weights[0].ndim * scales["two"]

    assert total(2, 1, device=device) == 165
    with pytest.raises(TypeError, match="j"):
        total(2, device=device)
    with pytest.raises(registry.CompileError, match="an i32 is no key of this dict"):

        @al.kernel
        def k(x: Ints):
            x[0] = scales[x[0]]


@pytest.mark.parametrize(("name", "dtype"), [("f16", "float16"), ("f64", "float64"), ("i64", "int64")])
def test_an_optional_type_works_or_is_refused_with_the_line(device, name, dtype):
    kernel = al.compile(f"def k(x: Array[f32]):\n    x[0] = 1\n    x[1] = {name}(x[1]) * 3", "wide.py")["k"]
    x = device.upload(np.float32([0, 100.7]))
    if name in device.attrs.features:
        kernel(x, threads=1)
        assert x.read()[1] == np.float32(np.float32(100.7).astype(dtype) * 3)
    else:
        with pytest.raises(registry.CompileError, match=f"(?s){name}.*wide.py, line 3"):
            kernel(x, threads=1)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
def test_neighbouring_threads_store_narrow_items(device, dtype):
    @al.kernel
    def k(x: al.Array[dtype], wide: Ints):
        i = al.global_id()
        wide[i] = x[i]
        x[i] += 200

    values = (np.arange(1001) * 997).astype(dtype)
    x, wide = device.upload(values), device.alloc(999, "int32")
    k(x[1:-1], wide, threads=999)
    assert_array_equal(wide.read(), values[1:-1])
    values[1:-1] = (values[1:-1].astype("i4") + 200).astype(dtype)
    assert_array_equal(x.read(), values)


@pytest.mark.parametrize("step", [1, 3, -1, -3])
def test_a_range_of_u32_runs_either_way(device, step):
    @al.kernel
    def k(start: al.u32, stop: al.u32) -> al.u32:
        total = al.u32(0)
        for i in range(start, stop, step):
            total += i % 100 + 1
        return total

    for ends in ((0, 7), (7, 0), (4, 4), (2**32 - 1, 2**32 - 8), (2**32 - 8, 2**32 - 1)):
        assert k(*ends, device=device) == sum(i % 100 + 1 for i in range(*ends, step))


@pytest.mark.parametrize("dtype", ["u32", "i32"])
@pytest.mark.parametrize("step", [1, 3])
def test_a_reversed_range_may_start_or_stop_at_zero(device, dtype, step):
    loop = f"for i in reversed(range(a, b, {step})): total = total * 10 + i32(i) + 1"
    digits = al.compile(f"def digits(a: {dtype}, b: {dtype}):\n    total = 0\n    {loop}\n    return total")["digits"]
    for a, b in ((0, 4), (0, 0), (3, 0), (2, 8), (2, 9)):
        expected = int("0" + "".join(str(i + 1) for i in reversed(range(a, b, step))))
        assert digits(a, b, device=device) == expected


def test_a_step_that_is_zero_at_run_time_gives_no_turns(device):
    turns = al.compile("def turns(step: i32):\n    n = 0\n    for _ in range(0, 9, step): n += 1\n    return n")[
        "turns"
    ]
    assert [turns(step, device=device) for step in (0, 4)] == [0, 3]


def test_bool_arrays_and_parameters(device):
    @al.kernel
    def k(flip: bool, mask: al.Array[bool]):
        mask[al.global_id()] ^= flip

    mask = device.upload(np.array([True, False, False, True, False]))
    k(True, mask, threads=3)
    assert mask.read().tolist() == [False, True, True, True, False]


def test_three_axes_of_threads_and_of_items(device):
    @al.kernel(block=(4, 2, 2))
    def k(out: al.Array3D[al.i32], facts: Ints):
        x, y, z = al.global_id(0), al.global_id(1), al.global_id(axis=2)
        out[z, y, x] = al.block_id(2) * 1000 + al.local_id(2) * 100 + y * 10 + x
        if x + y + z == 0:
            known = (*out.shape, out.size, out.ndim, len(out), al.block_dim(1), al.grid_dim(0), al.grid_dim(2))
            for place, fact in enumerate(known):
                facts[place] = out.dtype(fact)

    out, facts = device.alloc((5, 3, 7), "int32"), device.alloc(9, "int32")
    k(out, facts, threads=(7, 3, 5))
    z, y, x = np.indices(out.shape)
    assert_array_equal(out.read(), z // 2 * 1000 + z % 2 * 100 + y * 10 + x)
    assert facts.read().tolist() == [5, 3, 7, 105, 3, 5, 2, 2, 3]


def test_threads_past_the_count_run_only_where_there_are_barriers(device):
    def counter(meets):
        @al.kernel(block=32)
        def count(total: Ints):
            if meets:
                al.barrier()
            al.atomic_add(total, 0, 1)

        total = device.alloc(1, "int32")
        count(total, threads=33)
        return total.read()[0]

    assert (counter(False), counter(True)) == (33, 64)


def test_shared_arrays_start_as_zeros_and_pass_values(device):
    @al.func
    def tree_sum(parts, t):
        gap = len(parts) // 2
        while gap > 0:
            al.barrier()
            if t < gap:
                parts[t] += parts[t + gap]
            gap //= 2
        al.barrier()
        return parts[0]

    @al.kernel(block=64)
    def k(x: Ints):
        parts = al.shared(al.block_dim(), x.dtype)
        parts[al.local_id()] += x[al.global_id()]
        x[al.global_id()] = tree_sum(parts, al.local_id())

    values = np.arange(64 * 40, dtype="i4")
    x = device.upload(values)
    k(x, threads=x.size)
    assert_array_equal(x.read(), values.reshape(-1, 64).sum(1).repeat(64))


@pytest.mark.parametrize("size", [4, 129])
@pytest.mark.parametrize("constant", [True, False])
def test_a_local_array_is_new_each_time_it_is_made(device, size, constant):
    @al.kernel(block=8)
    def k(out: Ints):
        i = al.global_id()
        for turn in range(3):
            items = al.local((2, size), al.i32)
            place = 3 if constant else i % 4
            items[1, place] += i + turn
            out[i] += items[1, place] + items[0, 0]

    out = device.alloc(20, "int32")
    k(out, threads=20)
    assert_array_equal(out.read(), np.arange(20) * 3 + 3)
    assert ("local" in k.module.source("k", "ir").partition('"body"')[0]) == (2 * size > 256 or not constant)


@pytest.mark.parametrize(("block", "width"), [(64, None), (64, 8), (64, 1), (100, None), ((8, 8), 32)])
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_block_reductions(device, block, width, dtype):
    threads = int(np.prod(block))

    @al.kernel(block=block)
    def k(x: al.Array[dtype], out: al.Array2D[dtype]):
        i = al.block_id() * threads + al.local_id(1) * al.block_dim(0) + al.local_id(0)
        out[0, i], out[1, i], out[2, i] = (
            al.block_sum(x[i], width),
            al.block_min(x[i], width),
            al.block_max(x[i], width),
        )

    values = np.random.default_rng(0).integers(-99, 99, threads * 3).astype(dtype)
    out = device.alloc((3, values.size), dtype)
    k(device.upload(values), out, grid=3)
    groups = values.reshape(-1, width or threads)
    assert_array_equal(out.read(), np.repeat([groups.sum(1), groups.min(1), groups.max(1)], width or threads, 1))


def test_a_reduction_counts_against_shared_memory(device):
    size = device.attrs.max_shared_bytes // 4
    text = f"def k(x: Array[f32]):\n    s = al.shared({size}, f32)\n    x[0] = al.block_sum(s[al.local_id()])"
    with pytest.raises(registry.LimitError, match="shared memory"):
        al.compile(text)["k"](device.alloc(1, "float32"), grid=1)


def test_atomics(device):
    @al.kernel(block=64)
    def k(n: Ints, f: al.Array2D[al.f32], tickets: Ints):
        i = al.global_id()
        tickets[al.atomic_add(n, 0, 1)] += 1
        al.atomic_sub(n, 1, 2)
        al.atomic_min(n, 2, 5 - i)
        al.atomic_max(n, 3, i)
        al.atomic_or(n, 4, 1 << i % 5)
        al.atomic_xor(n, 5, i)
        al.atomic_and(n, 6, ~(1 << i % 3))
        al.atomic_add(n, 8, al.atomic_exchange(n, 7, 9))
        al.atomic_add(n, 10, al.atomic_cas(n, 9, 0, 4) == 0)
        al.atomic_add(f, (0, 0), 0.5)
        al.atomic_min(f, (0, 1), -i)
        al.atomic_max(f, (0, 2), i / 2)

    n = device.upload(np.int32([0] * 6 + [255] + [0] * 4))
    f, tickets = device.alloc((1, 3), "float32"), device.alloc(999, "int32")
    k(n, f, tickets, threads=999)
    assert n.read().tolist() == [999, -1998, -993, 998, 31, np.bitwise_xor.reduce(range(999)), 248, 9, 998 * 9, 4, 1]
    assert f.read().tolist() == [[499.5, -998, 499]]
    assert_array_equal(tickets.read(), 1)


@pytest.mark.parametrize("start", [0, 1])
def test_four_wide_loads_and_stores(device, start):
    @al.kernel
    def k(x: Floats):
        i = al.global_id() * 4 + start
        al.store4(x, i, al.load4(x, i)[::-1])

    x = device.upload(np.arange(42, dtype="f4"))
    k(x, threads=10)
    assert_array_equal(x.read()[start : start + 40], np.arange(start, start + 40).reshape(-1, 4)[:, ::-1].ravel())


def test_and_or_and_conditionals_do_not_evaluate_what_they_skip(device):
    @al.kernel
    def k(x: Ints, out: Ints):
        i = al.global_id()
        out[i] = (i < 2 and x[i] > 0) + 2 * (i >= 2 or x[i] > 0) + 4 * (x[i] if i < 2 else 0) + 100 * (2 > i > x[i])

    out = device.alloc(4, "int32")
    k(device.upload(np.int32([5, 0])), out, threads=4)
    assert out.read().tolist() == [23, 100, 2, 2]


def test_a_function_gives_its_value_to_the_host(device):
    @al.func
    def gcd(a: int, b: int) -> int:
        while b:
            a, b = b, a % b
        return a

    @al.kernel
    def mean(x: Floats) -> al.f32:
        if x.size == 0:
            return math.nan
        total = 0.0
        for i in range(x.size):
            total += x[i]
        return total / gcd(x.size, 0)

    assert gcd(12, 18, device=device) == 6
    assert mean(device.upload(np.float32([1, 2, 6]))) == 3
    assert math.isnan(mean(device.alloc(0, "float32")))


def test_a_factory_takes_constants_types_tables_and_helpers(device):
    def make(dtype, weights, activation, options):
        @al.kernel(block=options["block"])
        def k(x: "al.Array[dtype]"):
            total: al.f32 = 0
            for row in range(2):
                total += activation(x[0] * weights[row, 1] * options["scale"])
            x[0] = total

        return k

    @al.func
    def relu(x):
        return max(x, 0)

    x = device.upload(np.float32([2]))
    make(np.float32, np.float32([[0, 3], [0, -4]]), relu, {"block": 1, "scale": 10})(x, threads=1)
    assert x.read() == 60
    make("float32", np.array([[0, 1], [0, -1]]), al.abs, {"block": 2, "scale": al.f32(0.5)})(x, threads=1)
    assert x.read() == 60


def test_attributes_of_captured_objects_are_constants(device):
    tiling, options = collections.namedtuple("Tiling", "rows wide")(3, False), types.SimpleNamespace(scale=10)

    @al.func
    def area(shape):
        rows, _ = shape
        return rows * (100 if shape.wide else shape.rows)

    @al.kernel
    def k():
        return area(tiling) * options.scale

    assert k(device=device) == 90


def test_a_cast_outside_a_kernel_gives_a_constant_its_type():
    def result(constant):
        @al.kernel
        def k():
            return constant

        return k.info.result

    constants = (al.i64(1), al.f64(1), al.u32(-1), np.float16(1), np.int64(1), np.float64(1))
    assert list(map(result, constants)) == ["int64", "float64", "uint32", "float16", "int32", "float32"]
    assert al.u32(-1) == 2**32 - 1


def test_a_function_of_the_language_refuses_the_host():
    with pytest.raises(registry.StateError, match="al.global_id works only in a kernel"):
        al.global_id(0)
