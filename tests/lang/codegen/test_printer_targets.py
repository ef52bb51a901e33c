"""`clike.Printer` as a third party meets it."""

import numpy as np
import pytest
from helpers.devices import need
from helpers.ir_kernels import PlainC, applied, count_calls, elementwise, kernel_of, operand

from anydevice import lang as al
from anydevice import registry
from anydevice.lang import cuda, ir, wgsl

X = operand("float32", 0)


def printer(**attributes):
    return type("Mine", (PlainC,), attributes)


def test_a_general_key_of_a_subclass_beats_a_special_one_of_its_base():
    text = printer(forms={"abs": "size_of($a)"}).generate(elementwise(["float32"], [applied("abs", X)]))
    assert "size_of(operand_0)" in text and "fabs" not in text


def test_a_form_with_return_is_one_function_for_all_uses():
    twice = applied("sqrt", applied("sqrt", X))
    text = printer(forms={"sqrt.float": "return root(a);"}).generate(elementwise(["float32"], [twice]))
    assert text.count("return root(a);") == 1 and "sqrt_f32(sqrt_f32(operand_0))" in text


def test_a_function_that_is_taken_away_comes_from_softmath():
    kernel = elementwise(["float32"], [applied("tanh", X)])
    assert "= tanh(" in PlainC.generate(kernel)
    text = printer(forms={"tanh": None}).generate(kernel)
    assert "= tanh_f32(" in text and "tanh(" not in text


@pytest.mark.parametrize(
    ("attributes", "line", "message"),
    [
        ({"types": {"float64": None}}, "x[0] = al.i32(al.f64(x[1]) * 0.1)", r"needs float64 \(.*line 3.*Mine"),
        ({"forms": {"pack": None}}, "x[0] = al.i32(al.f16(x[1]))", r"needs float16 \(.*line 3"),
        ({}, "al.atomic_add(x, 0, 1)", "needs atomic_add of int32"),
        ({}, "al.barrier()", "needs barrier"),
        ({"forms": {"popcount": "count($d)"}}, "x[0] = al.popcount(x[1])", r"\$d, which is no field"),
        ({"forms": {"popcount": "count($b)"}}, "x[0] = al.popcount(x[1])", r"\$b, which is no field"),
    ],
)
def test_what_a_target_lacks_is_a_compile_error(attributes, line, message):
    kernel = kernel_of(f"@al.kernel(block=2)\ndef k(x: al.Array[al.i32]):\n    {line}")
    with pytest.raises(registry.CompileError, match=message):
        printer(**attributes).generate(kernel)


def test_names_of_the_printer_give_way_to_those_of_the_kernel(device):
    source = """
@al.kernel(block=64)
def k(failed: al.Array[al.i32], scalars: al.i32, flag: bool):
    partial = al.block_sum(scalars)
    for turn in range(0, scalars, 3):
        partial += turn // scalars + al.i32(flag)
    failed[al.local_id(0)] = partial
"""
    out = device.alloc((64,), "int32")
    al.compile(source)["k"](out, 7, True, grid=(1,))
    assert (out.read() == 64 * 7 + 3).all()


def test_scalars_of_every_width_arrive(device):
    need(device, "float16", "float64", "int64")
    source = """
@al.kernel(block=1)
def k(a: bool, b: al.f64, c: al.f16, d: al.i64, e: al.u32, out: al.Array[al.f64]):
    out[0], out[1], out[2], out[3], out[4] = al.f64(a), b, al.f64(c), al.f64(d), al.f64(e)
"""
    out = device.alloc((5,), "float64")
    al.compile(source)["k"](True, 0.1, 0.1, -(2**40), 2**32 - 1, out, grid=(1,))
    assert out.read().tolist() == [1, 0.1, float(np.float16(0.1)), -(2**40), 2**32 - 1]


def test_a_long_chain_of_else_if(device):
    arms = "".join(f"    elif i == {n}:\n        x[i] = {n * n}\n" for n in range(1, 40))
    source = f"def k(x: al.Array[al.i32]):\n    i = al.global_id(0)\n    if i == 0:\n        return\n{arms}"
    x = device.alloc((40,), "int32")
    al.compile(source)["k"](x, threads=40)
    np.testing.assert_array_equal(x.read(), np.arange(40) ** 2)


@pytest.mark.slow
@pytest.mark.parametrize("generate", [wgsl.generate, cuda.generate])
def test_work_grows_in_step_with_the_kernel(generate):
    def calls(count):
        kernel = kernel_of(f"""
def k(x: al.Array[al.i32]):
    i, tile = al.local_id(0), al.shared(256, al.i32)
    for n in al.unroll({count}):
        if x[n] > i:
            for j in range(i, x[i], 3):
                tile[j] = x[j] + n
        al.barrier()
        x[i] = al.block_sum(tile[i])
""")
        return count_calls(lambda: generate(kernel))

    assert calls(100) < 11 * calls(10)


def test_every_operator_of_the_ir_has_a_form():
    for name, (count, types) in ir.OPERATORS.items():
        for type in types:
            kernel = elementwise([type], [applied(name, *[operand(type, 0)] * count)])
            assert all("$" not in generate(kernel) for generate in (PlainC.generate, wgsl.generate, cuda.generate))
