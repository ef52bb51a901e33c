"""Python kernels on this backend: each operator and cast, at the edges of each type, beside NumPy."""

import itertools
import math

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import registry
from anydevice.conformance.support import needs, refused, rule, same

pytestmark = pytest.mark.usefixtures("lang")

TYPES = {"int32": "i32", "uint32": "u32", "int64": "i64", "float16": "f16", "float32": "f32", "float64": "f64"}
OPTIONAL = ("i64", "f16", "f64")


def of(*dtypes):
    return [pytest.param(dtype, marks=needs(TYPES[dtype]) if TYPES[dtype] in OPTIONAL else ()) for dtype in dtypes]


def evaluate(dev, expressions, a, b=None, result=None):
    """Each expression of `a` and `b`, on all their items. One kernel does them all, as compiling is what takes time."""
    source, target = TYPES[a.dtype.name], TYPES[result or a.dtype.name]
    rows = "".join(f"    out[{row}, i] = al.{target}({text})\n" for row, text in enumerate(expressions))
    function = al.compile(
        f"@al.kernel(block=64)\ndef each(x: al.Array2D[al.{source}], out: al.Array2D[al.{target}]):\n"
        f"    i = al.global_id(0)\n    a, b = x[0, i], x[1, i]\n{rows}"
    )["each"]
    out = dev.empty((len(expressions), a.size), result or a.dtype)
    function(dev.upload([a, a if b is None else b]), out, threads=a.size)
    return dict(zip(expressions, out.read(), strict=True))


def agree(text, actual, expected, *operands, rtol=0.0, atol=0.0):
    __tracebackhide__ = True
    expected = np.asarray(expected).astype(actual.dtype)
    right = actual == expected
    if actual.dtype.kind == "f":
        right = np.isclose(actual.astype(np.float64), expected.astype(np.float64), rtol, atol, equal_nan=True)
    wrong = [f"{[x[k].item() for x in operands]}: {actual[k]}, not {expected[k]}" for k in np.flatnonzero(~right)]
    assert not wrong, f"{text} on {operands[0].dtype}, in {len(wrong)} cases, such as " + "; ".join(wrong[:4])


def edges(dtype):
    if np.dtype(dtype).kind == "f":
        return np.array([0, -0.0, 1, -1, 0.5, 1.5, -2.5, 3, -9, 4, 0.1, 1000.5, np.inf, -np.inf, np.nan], dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [0, 1, 2, 4, 9, 31, 32, 33, 63, 64, 768, -1, -4, -8, -9, most // 2 + 1, most - 1, most, least, 0x12345678]
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


def pairs(dtype):
    return np.array(list(itertools.product(edges(dtype), repeat=2))).T


COMPARISONS = [f"a {operator} b" for operator in ("==", "!=", "<", "<=", ">", ">=")]
IN_NUMPY = {"min": np.minimum, "max": np.maximum, "al": np}


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@rule("kernel-integers")
@pytest.mark.parametrize("dtype", of("int32", "uint32", "int64"))
def test_integer_operators(dev, dtype):
    (a, b), bits = pairs(dtype), np.iinfo(dtype).bits
    texts = [f"a {operator} b" for operator in ("+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>")]
    texts += [*COMPARISONS, "-a", "~a", "abs(a)", "min(a, b)", "max(a, b)", "a // 4", "a % 768", "a + 1 > a"]
    expected = {text: eval(text, IN_NUMPY | {"a": a, "b": b}) for text in texts}
    unsigned = [value % 2**bits for value in a.tolist()]
    expected["al.popcount(a)"] = [value.bit_count() for value in unsigned]
    expected["al.clz(a)"] = [bits - value.bit_length() for value in unsigned]
    expected["a if a < b and b != 4 or not a else b"] = np.where((a < b) & (b != 4) | (a == 0), a, b)
    for text, actual in evaluate(dev, list(expected), a, b).items():
        agree(text, actual, expected[text], a, b)


@rule("kernel-integers")
def test_constants_mean_the_same_as_values_from_buffers(dev):
    a, b = pairs("int32")
    expected = {"-9 // 4": -3, "-9 % 4": 3, "9 % -4": -3, "al.i32(1) << 32": 0, "-8 >> 1": -4, "a // 0": 0, "a % 0": 0}
    expected |= {"al.u32(0x80000000) >> 31": 1, "a << 32": 0, "a >> 40": a >> 31, "a // -1": -a, "a % -4": a % -4}
    expected["min(a, -2147483648)"] = -(2**31)
    packed = [np.ascontiguousarray(x).view(np.int8).reshape(-1, 4).astype(np.int32) for x in (a, b)]
    expected["al.dot4(a, b, 5)"] = (packed[0] * packed[1]).sum(1) + 5
    for text, actual in evaluate(dev, list(expected), a, b).items():
        agree(text, actual, np.broadcast_to(expected[text], a.shape), a, b)


@rule("kernel-floats")
@pytest.mark.parametrize("dtype", of("float32", "float64", "float16"))
def test_float_operators(dev, dtype):
    a, b = pairs(dtype)
    exact = [*COMPARISONS, "a + b", "a - b", "a * b", "a * 0.1", "-a", "abs(a)", "min(a, b)", "max(a, b)"]
    exact += [f"al.{name}(a)" for name in ("floor", "ceil", "trunc", "round", "isnan", "isinf")]
    exact += ["al.copysign(a, -2.0)", "al.copysign(2.0, a)"]
    expected = {text: eval(text, IN_NUMPY | {"a": a, "b": b}) for text in [*exact, "a / b", "al.sqrt(a)"]}
    expected |= {
        "math.nan": np.full_like(a, np.nan),
        "-math.inf": np.full_like(a, -np.inf),
        "al.fma(a, 2.0, b)": a + a + b,
    }
    for text, actual in evaluate(dev, list(expected), a, b).items():
        agree(text, actual, expected[text], a, b, rtol=0 if text in exact else 3 * float(np.finfo(dtype).eps))


@rule("kernel-floats")
def test_float_division_rounds_down(dev):
    a, b = np.array(list(itertools.product([-9, -7.5, 0, 0.75, 8, 1001], [-4, -0.5, 2, 16])), np.float32).T
    for text, actual in evaluate(dev, ["a // b", "a % b"], a, b).items():
        agree(text, actual, eval(text), a, b)


# The manual's most error, in units in the last place. Each `a` is positive, and each `b` is between -3 and 3.
MATHS = {
    **dict.fromkeys(["rsqrt(a)", "exp(b)", "exp2(b)", "log(a)", "log2(a)", "tanh(b)", "erf(b)"], 3),
    **dict.fromkeys(["sin(b)", "cos(b)", "sin(a * 4096)", "atan(b)", "atan2(a, b)"], 4),
    **dict.fromkeys(["pow(a, b)", "pow(-a, al.round(b))"], 4),
    "tan(a)": 6,
    **dict.fromkeys(["log10(a)", "log1p(a)", "expm1(b)", "sinh(b)", "cosh(b)", "hypot(a, b)"], 8),
    **dict.fromkeys(["asin(b * 0.25)", "acos(b * 0.25)"], 8),
}


@rule("kernel-floats")
@pytest.mark.parametrize("dtype", of("float32", "float64", "float16"))
def test_maths_is_within_the_bounds_of_the_manual(dev, dtype):
    a, b = np.linspace(0.05, 1.5, 250).astype(dtype), np.linspace(-3, 3, 250).astype(dtype)
    try:
        results = evaluate(dev, [f"al.{text}" for text in MATHS], a, b)
    except (registry.CompileError, registry.NotSupported) as refusal:
        assert dtype == "float64", f"only f64 maths may be refused: {refusal}"
        assert "f64" in str(refusal) or "float64" in str(refusal)
        pytest.skip("the backend refuses maths functions in f64")
    names = vars(np) | {"al": np, "rsqrt": lambda x: 1 / np.sqrt(x), "erf": np.vectorize(math.erf)}
    names |= {"a": a.astype(np.longdouble), "b": b.astype(np.longdouble)}
    for (text, most), actual in zip(MATHS.items(), results.values(), strict=True):
        exact = eval(text, names)
        errors = np.abs(actual.astype(np.longdouble) - exact) / np.spacing(np.abs(exact).astype(dtype))
        worst, most = np.argmax(errors), 1 if dtype == "float16" else most  # Which is done in f32, and rounded.
        assert errors[worst] <= most, (
            f"al.{text} in {dtype} is off by {errors[worst]:.1f} units in the last place at a={a[worst]}, "
            f"b={b[worst]}, and may be by {most}. In a Printer, a form of None brings one that is close enough."
        )


def cast(values, dtype):
    if values.dtype.kind != "f" or np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([0 if x != x else int(min(max(x, least), most)) for x in values.tolist()], dtype)


@rule("kernel-casts")
@pytest.mark.parametrize("dtype", of(*TYPES))
def test_casts(dev, dtype):
    a = edges(dtype)
    if a.dtype.kind == "f":
        a = np.append(a, np.array([-0.9, 2**31 - 128, 2**31, -(2**31), 2**32 - 256, 2**32, 2**63, -1e30]).astype(dtype))
    # Each value goes to the other type and back, so that one kernel with one output serves for all.
    others = [other for other, name in TYPES.items() if name not in OPTIONAL or name in dev.attrs.features]
    expected = {f"al.{TYPES[other]}(a)": cast(cast(a, other), dtype) for other in others}
    expected["bool(a)"] = a != 0
    if a.dtype.itemsize == 4:
        other = "int32" if dtype == "uint32" else "uint32"
        expected[f"al.bitcast(a, al.{TYPES[other]}) >> 23 & 255"] = a.view(other) >> 23 & 255
    for text, actual in evaluate(dev, list(expected), a).items():
        agree(text, actual, expected[text], a)


@rule("kernel-features")
@pytest.mark.parametrize("dtype", ["int64", "float16", "float64"])
def test_a_type_works_or_is_refused_as_declared(dev, dtype):
    values = np.array([1, -2], dtype)
    if TYPES[dtype] in dev.attrs.features:
        same(evaluate(dev, ["a + b"], values)["a + b"], values + values)
    else:
        with refused((NotImplementedError, ValueError), TYPES[dtype]):
            evaluate(dev, ["a + b"], values)
