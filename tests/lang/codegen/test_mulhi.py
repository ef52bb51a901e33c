"""The upper half of a product, which only the front end's own code writes."""

import numpy as np
import pytest
from helpers.devices import compile_cuda, open_or_skip
from helpers.ir_kernels import applied, combinations, elementwise, evaluate, operand

from anydevice import devices, modules
from anydevice.lang import builtin, cuda, ir, wgsl
from anydevice.lang.passes import baseline

A, B = (operand("uint32", k) for k in range(2))
FACTOR = 0xD2511F53
PRODUCTS = [applied("mulhi", A, B), applied("mulhi", A, ir.Const("uint32", FACTOR))]
PRODUCTS.append(applied("mulhi", PRODUCTS[0], applied("add", A, B)))
RANDOM = np.random.default_rng(0).integers(0, 2**32, (2, 1000), "uint32")
INPUTS = [np.concatenate(pair) for pair in zip(combinations("uint32", 2), RANDOM, strict=True)]


def upper(a, b):
    return (a.astype("uint64") * b >> 32).astype("uint32")


def expected(a, b):
    return [upper(a, b), upper(a, FACTOR), upper(upper(a, b), a + b)]


@pytest.mark.parametrize("name", ["wasm", "cpu", "webgpu", "cuda"])
def test_it_is_the_upper_half(name):
    with open_or_skip(name) as device:
        np.testing.assert_array_equal(evaluate(device, PRODUCTS, INPUTS), expected(*INPUTS))


def test_a_plugin_gets_it_in_other_operators():
    np.testing.assert_array_equal(evaluate("c", PRODUCTS, INPUTS, baseline.lower), expected(*INPUTS))


@pytest.mark.parametrize("name", ["wasm", "cpu", "webgpu"])
def test_one_lane_and_no_64_bit_integers(name):
    """Blocks of one thread are scalar code on a CPU, and the default target has no features."""
    kernel, count = elementwise(["uint32"] * 2, PRODUCTS, block=1), len(INPUTS[0])
    with open_or_skip(name) as device:
        format = device.attrs.formats[0]
        code = builtin.anydevice_generators()[format](kernel, devices.Target())
        out = device.alloc((len(PRODUCTS), count), "uint32")
        function = modules.Module({"each": kernel.info}, {format: {"each": code}})["each"]
        function(*map(device.upload, INPUTS), out, count, grid=count)
        np.testing.assert_array_equal(out.read(), expected(*INPUTS))
    assert "u64" not in wgsl.generate(kernel)


def test_cuda_has_an_instruction_for_it():
    assert b"mul.hi.u32" in compile_cuda(cuda.generate(elementwise(["uint32"] * 2, PRODUCTS)), "compute_75")
