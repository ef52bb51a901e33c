"""The accuracy of each float function: of `softmath` itself, and of whatever each device uses."""

import math
import os

import numpy as np
import pytest
from helpers.ir_kernels import applied, combinations, edges, elementwise, evaluate, operand

from anydevice.lang import ir
from anydevice.lang.passes import softmath

COUNT = int(os.environ.get("ANYDEVICE_SAMPLES", "3000"))  # Of each kind of argument.

# The most units in the last place by which a result may be off, on any device. docs/language.md promises these.
BOUNDS = {"div": 3, "sqrt": 3, "rsqrt": 3, "exp": 3, "exp2": 3, "log": 3, "log2": 3, "sin": 4, "cos": 4, "tan": 6}
BOUNDS |= {"tanh": 3, "atan": 4, "atan2": 4, "erf": 3, "pow": 4, "mod": 0}

NUMPY = {"div": np.divide, "rsqrt": lambda x: 1 / np.sqrt(x), "atan": np.arctan, "atan2": np.arctan2, "pow": np.power}
NUMPY["erf"] = lambda x: np.array([math.erf(each) for each in x.astype("float64").tolist()])

# The floats that lie nearest to a multiple of pi/2.
HARDEST = {"float32": 16367173 * 2.0**72, "float64": 6381956970095103 * 2.0**797, "float16": 355}


def arguments(name, type):
    random, limits = np.random.default_rng(5), np.finfo(type)

    def anywhere():
        return random.integers(0, 256, COUNT * limits.bits // 8, "uint8").view(type)

    def around(middle, least, most):
        return middle + random.choice([-1, 1], COUNT) * 2 ** random.uniform(least, most, COUNT)

    def between(low, high):
        return random.uniform(low, high, COUNT)

    reach = limits.maxexp + limits.nmant + 2
    if ir.OPERATORS[name][0] == 2:
        pairs = [combinations(type, 2), (anywhere(), anywhere()), (between(-9, 9), between(-9, 9))]
        pairs += [(between(-9, 9), between(-30, 30).round()), (around(0, -9, 30), around(0, -9, 9))]
        for x in (abs(anywhere()), between(0.5, 2), around(1, -limits.nmant, -1)):
            pairs.append((x, between(-reach, reach) / np.log2(x.astype("float64"))))
        return [np.concatenate([side.astype(type) for side in sides]) for sides in zip(*pairs, strict=True)]
    kinds = [*combinations(type, 1), anywhere(), between(-1, 1), between(-7, 7), between(-reach, reach)]
    kinds += [around(0, -12, 24), around(1, -limits.nmant, 0), np.arange(COUNT) * (np.pi / 2)]
    kinds += [between(0, 2**20).round() * (np.pi / 2), np.array([HARDEST[type], limits.max, limits.tiny])]
    return [np.concatenate([kind.astype(type) for kind in kinds])]


def worst_error(name, got, inputs, flushes):
    """In units in the last place, with the arguments. A wrong NaN, infinity or sign of zero is infinitely far off."""
    limits = np.finfo(got.dtype)
    exact = NUMPY.get(name, getattr(np, name, None))(*(each.astype(np.longdouble) for each in inputs))
    if name == "mod":
        exact = np.mod(*inputs)
    if name == "pow":  # glibc's powl is wrong at some infinities.
        exact = np.where(np.isinf(inputs[0]), np.power(*inputs), exact)
    right = exact.astype(got.dtype)
    ends = np.longdouble(limits.max) * (1 + np.longdouble(limits.epsneg))
    unit = np.spacing(np.minimum(abs(right), np.nextafter(limits.max, 0)))
    errors = abs(np.clip(got.astype(np.longdouble), -ends, ends) - np.clip(exact, -ends, ends)) / unit
    errors[np.isnan(errors) | (np.signbit(got) != np.signbit(right)) | (np.isinf(exact) & (got != right))] = np.inf
    errors[np.isnan(got) & np.isnan(right)] = 0
    if flushes:
        for each in (*inputs, exact):
            errors[(each != 0) & (abs(each) < limits.tiny * 1.001)] = 0
        if name == "mod":
            errors[(np.fmod(*inputs) != 0) & (abs(np.fmod(*inputs)) < limits.tiny)] = 0
    at = errors.argmax()
    return round(float(errors[at]), 2), *(each[at] for each in (*inputs, got, right))


def check(target, name, type, change):
    with np.errstate(all="ignore"):
        inputs = arguments(name, type)
        (got,) = evaluate(target, [applied(name, *(operand(type, k) for k in range(len(inputs))))], inputs, change)
        worst = worst_error(name, got, inputs, getattr(target, "name", "") == "webgpu" and type != "float16")
    print(f"\nULP {getattr(target, 'name', target)} {type} {name}", *worst)
    # Where long double is no wider than float64, and for erf, the reference is itself a little off.
    slack = type == "float64" and (name == "erf" or np.finfo(np.longdouble).nmant == 52)
    assert worst[0] <= (min(BOUNDS[name], 1) if type == "float16" else BOUNDS[name] + slack), worst


@pytest.mark.slow
@pytest.mark.parametrize("type", ir.FLOATS)
@pytest.mark.parametrize("name", BOUNDS)
def test_each_device_is_within_the_bounds(device, name, type):
    check(device, name, type, lambda kernel: kernel)


@pytest.mark.slow
@pytest.mark.parametrize("type", ["float32", "float64"])
@pytest.mark.parametrize("name", sorted({*BOUNDS} & {*softmath.OPERATORS}))
def test_softmath_is_within_the_bounds_with_fused_arithmetic(name, type):
    check("c", name, type, lambda kernel: softmath.expand(kernel, lambda op, type: True))


@pytest.mark.parametrize("name", ["pow", "atan2"])
def test_special_cases_hold_where_a_compiler_sees_a_constant(device, name):
    values, x, cases, expressions = edges("float32"), operand("float32", 0), [], []
    for number in (0.0, 1.0, 2.0, 0.5, -1.0, math.inf, -math.inf, math.nan):
        const, column = ir.Const("float32", number), np.full_like(values, number)
        expressions += [applied(name, x, const), applied(name, const, x)]
        cases += [(values, column), (column, values)]
    with np.errstate(all="ignore"):
        results = zip(evaluate(device, expressions, [values]), cases, strict=True)
        errors = [worst_error(name, got, inputs, device.name == "webgpu") for got, inputs in results]
    assert not [each for each in errors if each[0] > BOUNDS[name]]


def nodes(kernel):
    found = [operand for stmt in ir.statements(kernel.body) for operand in ir.operands(stmt)]
    for expr in found:
        found += ir.operands(expr)
    return found


@pytest.mark.parametrize("type", ir.FLOATS)
def test_expand_leaves_only_plain_operators_and_computes_each_once(type):
    x = operand(type, 0)
    calls = [applied(name, *[applied("exp", x), x][: ir.OPERATORS[name][0]]) for name in softmath.OPERATORS]
    kernel = softmath.expand(elementwise([type], calls), lambda op, type: True)
    operations = [expr for expr in nodes(kernel) if isinstance(expr, ir.Op)]
    assert not [expr.op for expr in operations if expr.op in softmath.OPERATORS and expr.type in ir.FLOATS]
    assert all(expr.args[0].type in ir.OPERATORS[expr.op][1] for expr in operations)
    assert all(len({arg.type for arg in expr.args}) == 1 for expr in operations)
    assert len(set(map(id, operations))) == len(operations)
    assert len({var.name for var in kernel.variables}) == len(kernel.variables)
    assert type == "float64" or not {"int64", "float64"} & {expr.type for expr in nodes(kernel)}


def test_expand_rewrites_only_what_is_wanted():
    kernel = elementwise(["float32"], [applied("sin", applied("exp", operand("float32", 0)))])
    assert softmath.expand(kernel, lambda op, type: False) == kernel
    left = {getattr(expr, "op", "") for expr in nodes(softmath.expand(kernel, lambda op, type: op == "exp"))}
    assert left & {"sin", "exp"} == {"sin"}
