"""The host's evaluator, which folds constants, gives what a device gives."""

import numpy as np
import pytest
from helpers.ir_kernels import applied, combinations, evaluate, operand
from numpy.testing import assert_array_equal

from anydevice.lang import ir
from anydevice.lang.ir import evaluate as host
from anydevice.lang.passes import softmath

pytestmark = pytest.mark.parametrize("device", ["wasm"], indirect=True)


@pytest.mark.parametrize("type", ir.VALUES)
def test_exact_operators(device, type):
    inputs = combinations(type, 2)
    names = [name for name, (count, types) in ir.OPERATORS.items() if type in types and count < 3]
    names = [name for name in names if not softmath.is_soft(name, type)]
    counts = [ir.OPERATORS[name][0] for name in names]
    exprs = [applied(name, *(operand(type, k) for k in range(n))) for name, n in zip(names, counts, strict=True)]
    for name, count, got in zip(names, counts, evaluate(device, exprs, inputs), strict=True):
        assert_array_equal(host.apply(name, type, inputs[:count]), got, name)


@pytest.mark.parametrize("type", ir.VALUES)
def test_casts(device, type):
    (values,) = combinations(type, 1)
    results = evaluate(device, [ir.Cast(to, operand(type, 0)) for to in ir.VALUES], [values])
    for to, got in zip(ir.VALUES, results, strict=True):
        assert_array_equal(np.array([host.constant(value, to).value for value in values.tolist()], to), got, to)
