"""Every exact operator and cast, at edge values, from each generator. NumPy gives the answers."""

import math

import numpy as np
import pytest
from helpers.devices import compile_cuda, open_or_skip
from helpers.ir_kernels import applied, combinations, edges, elementwise, evaluate, operand

from anydevice.lang import cuda, ir

NUMPY = {
    **{"neg": np.negative, "abs": np.abs, "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.mod, "min": np.minimum, "max": np.maximum, "copysign": np.copysign},
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater},
    **{"ge": np.greater_equal, "isnan": np.isnan, "isinf": np.isinf, "not": np.invert, "and": np.bitwise_and},
    **{"or": np.bitwise_or, "xor": np.bitwise_xor, "shl": np.left_shift, "shr": np.right_shift, "sqrt": np.sqrt},
    **{"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "round": np.rint},
    "popcount": lambda a: np.bitwise_count(a.view(f"u{a.itemsize}")).astype(a.dtype),
    "clz": lambda a: np.array([8 * a.itemsize - int(n).bit_length() for n in a.view(f"u{a.itemsize}")], a.dtype),
}


@pytest.fixture(params=["c", "wasm", "cpu", "webgpu", "cuda"], scope="module")
def target(request):
    if request.param == "c":
        yield "c"
    else:
        with open_or_skip(request.param) as opened:
            yield opened


def target_name(target):
    return getattr(target, "name", target)


def exact_operators(type):
    return [name for name in NUMPY if type in ir.OPERATORS[name][1]]


def mismatches(target, name, got, inputs, zero_signs=True):
    inputs = inputs[: ir.OPERATORS[name][0]]
    with np.errstate(all="ignore"):
        expected = NUMPY[name](*inputs)
        right = got == expected
        if got.dtype.kind == "f":
            if name not in ("min", "max") and zero_signs:
                right &= np.signbit(got) == np.signbit(expected)
            if name in ("div", "sqrt") and target_name(target) == "webgpu":
                right |= (expected != 0) & (abs(got - expected) <= 3 * np.spacing(abs(expected)))
            if name == "floordiv":  # Past this, NumPy's own result depends on how its division rounds.
                right |= (abs(expected) > 2**21) & (abs(got - expected) <= 3 * np.spacing(abs(expected)))
            right |= np.isnan(got) & np.isnan(expected)
    return [(name, *(each[k].item() for each in (*inputs, got, expected))) for k in np.flatnonzero(~right)[:4]]


@pytest.mark.parametrize("type", ir.VALUES)
def test_operators_on_loaded_values(target, type):
    names, inputs = exact_operators(type), combinations(type, 2)
    expressions = [applied(name, *(operand(type, k) for k in range(ir.OPERATORS[name][0]))) for name in names]
    results = evaluate(target, expressions, inputs)
    assert not [bad for name, got in zip(names, results, strict=True) for bad in mismatches(target, name, got, inputs)]


@pytest.mark.slow
@pytest.mark.parametrize("type", ir.INTEGERS)
def test_integer_operators_with_a_constant_on_either_side(target, type):
    values, limits = edges(type), np.iinfo(type)
    cases, expressions = [], []
    for number in sorted({0, 1, 4, 31, 32, 768, limits.max, limits.min, max(-1, limits.min), max(-4, limits.min)}):
        const, column = ir.Const(type, number), np.full_like(values, number)
        for name in ("add", "mul", "floordiv", "mod", "shl", "shr"):
            expressions += [applied(name, operand(type, 0), const), applied(name, const, operand(type, 0))]
            cases += [(name, [values, column]), (name, [column, values])]
    results = zip(cases, evaluate(target, expressions, [values]), strict=True)
    assert not [bad for (name, inputs), got in results for bad in mismatches(target, name, got, inputs)]


@pytest.mark.slow
@pytest.mark.parametrize("type", ir.FLOATS)
def test_float_operators_with_a_constant_on_either_side(target, type):
    values, cases, expressions = edges(type), [], []
    for number in (0.0, 1.0, math.inf, -math.inf, math.nan):
        const, column = ir.Const(type, number), np.full_like(values, number)
        for name in ("add", "sub", "mul", "div", "min", "max", "lt", "ge", "eq", "ne", "floordiv", "mod"):
            expressions += [applied(name, operand(type, 0), const), applied(name, const, operand(type, 0))]
            cases += [(name, [values, column]), (name, [column, values])]
    results, signs = zip(cases, evaluate(target, expressions, [values]), strict=True), target_name(target) != "webgpu"
    assert not [bad for (name, inputs), got in results for bad in mismatches(target, name, got, inputs, signs)]


@pytest.mark.slow
@pytest.mark.parametrize("type", ir.VALUES)
def test_constants_alone_may_overflow_or_divide_by_zero(target, type):
    values = edges(type)
    pairs = [(values.max(), values.max()), (values[-1], values.dtype.type(0)), (values[0], values[len(values) // 2])]
    if type in ir.FLOATS:
        most = np.finfo(type).max
        pairs = [(most, most), (-most, most), *np.array([(1, 0), (0, 0), (-1, np.nan), (-np.inf, 1)], type)]
    names = [name for name in exact_operators(type) if type not in ir.FLOATS or name not in ("mod", "floordiv")]
    cases = [(name, pair[: ir.OPERATORS[name][0]]) for name in names for pair in pairs]
    expressions = [applied(name, *(ir.Const(type, each.item()) for each in args)) for name, args in cases]
    results = zip(cases, evaluate(target, expressions, [values[:1]]), strict=True)
    wrong = [mismatches(target, name, got, [np.array([each]) for each in args]) for (name, args), got in results]
    assert not [bad for some in wrong for bad in some]


@pytest.mark.parametrize("type", ir.VALUES)
def test_constants_keep_their_value(target, type):
    values = edges(type)
    results = np.concatenate(evaluate(target, [ir.Const(type, value.item()) for value in values], [values[:1]]))
    assert [repr(each) for each in results] == [repr(each) for each in values]


def converted(values, type):
    if values.dtype.kind == "f" and type in ir.INTEGERS:
        limits = np.iinfo(type)
        whole = (0 if math.isnan(x) else int(min(max(x, limits.min), limits.max)) for x in values.tolist())
        return np.array(list(whole), type)
    with np.errstate(all="ignore"):
        return values.astype(type)


@pytest.mark.slow
@pytest.mark.parametrize("source", ir.VALUES)
@pytest.mark.parametrize("types", [("bool", "int32", "uint32", "float32"), ("int64",), ("float16",), ("float64",)])
def test_casts(target, source, types):
    values = edges(source)
    results = evaluate(target, [ir.Cast(type, operand(source, 0)) for type in types], [values])
    for type, got in zip(types, results, strict=True):
        pairs = zip(values, got, converted(values, type), strict=True)
        assert not [(type, *each) for each in pairs if repr(each[1]) != repr(each[2])]


def test_every_tie_rounds_to_float16_as_in_numpy(target):
    halves = np.arange(0x7C00, dtype="uint16").view("float16").astype("float32")
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    back = ir.Cast("float32", ir.Cast("float16", operand("float32", 0)))
    narrow, wide = evaluate(target, [back.value, back], [values])
    np.testing.assert_array_equal(narrow, values.astype("float16"))
    np.testing.assert_array_equal(wide, values.astype("float16"))


@pytest.mark.parametrize(("source", "type"), [("int32", "float32"), ("float32", "uint32"), ("float64", "int64")])
def test_bitcasts(target, source, type):
    values = edges(source)
    there = ir.Bitcast(type, operand(source, 0))
    got, back = evaluate(target, [there, ir.Bitcast(source, there)], [values])
    np.testing.assert_array_equal(got, values.view(type))
    np.testing.assert_array_equal(back, values)


@pytest.mark.parametrize("type", ["int32", "int64"])
def test_the_absolute_value_of_the_least_integer_is_negative(target, type):
    a, b = combinations(type, 2)
    x, other = operand(type, 0), operand(type, 1)
    spelt_out = ir.Select(type, applied("lt", x, ir.Const(type, 0)), applied("neg", x), x)
    cases, expressions = [], []
    for name in ("mod", "floordiv", "lt", "shr", "max"):
        for size in (applied("abs", x), spelt_out):
            expressions += [applied(name, size, other), applied(name, other, size)]
            cases += [(name, [abs(a), b]), (name, [b, abs(a)])]
    results = zip(cases, evaluate(target, expressions, [a, b]), strict=True)
    assert not [bad for (name, inputs), got in results for bad in mismatches(target, name, got, inputs)]


@pytest.mark.parametrize("type", ["int32", "uint32"])
def test_a_negation_survives_in_a_maximum_of_three(target, type):
    (a, b, c), (x, y, z) = combinations(type, 3), (operand(type, k) for k in range(3))
    minus = [ir.Const(type, np.array(n).astype(type).item()) for n in (-1, -7)]
    with np.errstate(all="ignore"):
        negations = [(applied("neg", x), -a), (applied("sub", ir.Const(type, 0), x), -a), (applied("abs", x), abs(a))]
        negations += [(applied("mul", minus[0], x), -a), (applied("mod", x, minus[1]), a % minus[1].value)]
        negations += [(applied("floordiv", x, each), a // each.value) for each in minus]
    for negation, values in negations:  # One to a kernel: the fault needs a negation that has no other use.
        (got,) = evaluate(target, [applied("max", applied("max", y, negation), z)], [a, b, c])
        np.testing.assert_array_equal(got, np.maximum.reduce([b, values, c]))


def test_dot4_wraps(target):
    a, b, c = combinations("int32", 3)
    (got,) = evaluate(target, [applied("dot4", *(operand("int32", k) for k in range(3)))], [a, b, c])
    products = a.view("int8").astype("int32") * b.view("int8")
    np.testing.assert_array_equal(got, products.reshape(-1, 4).sum(1, dtype="int32") + c)


@pytest.mark.parametrize("type", ir.FLOATS)
def test_fma_select_and_negated_comparisons(target, type):
    a, b = combinations(type, 2)
    x, y, two = operand(type, 0), operand(type, 1), ir.Const(type, 2.0)
    expressions = [applied("not", applied(name, x, y)) for name in ("lt", "ge", "eq", "ne")]
    expressions += [applied("ne", x, x), applied("eq", x, x), ir.Select(type, applied("lt", x, y), x, y)]
    expressions += [ir.Select(type, applied("ge", x, y), x, y), applied("fma", x, two, y)]
    with np.errstate(all="ignore"):
        expected = [~(a < b), ~(a >= b), a != b, a == b, a != a, a == a, np.where(a < b, a, b), np.where(a >= b, a, b)]
        expected.append((a.astype("float64") * 2 + b).astype(type))
    for got, right in zip(evaluate(target, expressions, [a, b]), expected, strict=True):
        np.testing.assert_array_equal(got, right)


@pytest.mark.parametrize("type", ir.FLOATS)
def test_algebra_that_is_wrong_for_nan_and_infinity_is_not_done(target, type):
    values, x, zero = edges(type), operand(type, 0), ir.Const(type, 0.0)
    expressions = [applied("mul", x, zero), applied("mul", zero, x), applied("sub", x, x), applied("div", x, x)]
    with np.errstate(all="ignore"):
        expected = [values * 0, values * 0, values - values, values / values]
    for got, right in zip(evaluate(target, expressions, [values]), expected, strict=True):
        np.testing.assert_allclose(got, right, rtol=2 * np.finfo(type).eps)


def test_operators_nest_without_changing_their_meaning(target):
    """Brackets are left out only where both languages agree, and deep expressions are cut."""
    random, inputs = np.random.default_rng(1), combinations("int32", 3)

    def build(type, depth):
        if type == "int32" and depth == 0:
            k = int(random.integers(4))
            return (operand(type, k), inputs[k]) if k < 3 else (ir.Const(type, -3), np.full_like(inputs[0], -3))
        names = [name for name in exact_operators("int32") if (name in ir.PREDICATES) == (type == "bool")]
        name, inner = random.choice(names), "int32"
        if type == "bool" and depth:
            name, inner = random.choice(exact_operators("bool")), "bool"
        args, values = zip(*(build(inner, max(depth - 1, 0)) for _ in range(ir.OPERATORS[name][0])), strict=True)
        with np.errstate(all="ignore"):
            return applied(str(name), *args), NUMPY[name](*values)

    cases = [build(type, 3) for type in ("int32", "bool") * 20]
    deep, total = operand("int32", 0), inputs[0]
    for _ in range(150):
        deep, total = applied("sub", operand("int32", 1), deep), inputs[1] - total
    cases.append((deep, total))
    for got, (_, right) in zip(evaluate(target, [expr for expr, _ in cases], inputs), cases, strict=True):
        np.testing.assert_array_equal(got, right)


@pytest.mark.parametrize("type", ir.VALUES)
def test_nvrtc_takes_every_operator_and_cast(type):
    names = [name for name, (_, types) in ir.OPERATORS.items() if type in types]
    expressions = [applied(name, *(operand(type, k) for k in range(ir.OPERATORS[name][0]))) for name in names]
    expressions += [ir.Cast(other, operand(type, 0)) for other in ir.VALUES]
    expressions += [ir.Const(type, value.item()) for value in edges(type)]
    text = cuda.generate(elementwise([type] * 3, expressions))
    assert b".entry each(" in compile_cuda(text, "compute_75" if type == "float16" else "compute_90")
