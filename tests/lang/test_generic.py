"""Kernels whose types come from their arguments."""

import dataclasses
import inspect
import pickle
import pydoc
import subprocess
import sys
import types
from typing import TypeVar

import numpy as np
import pytest
from helpers.devices import need

from anydevice import devices, modules, registry
from anydevice import lang as al

T = TypeVar("T")
Real = TypeVar("Real", al.f32, al.f64)


@al.kernel
def scale(x, by):
    """Multiply in place."""
    x[al.global_id(0)] *= by


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_a_python_number_takes_the_arrays_precision(device, dtype):
    need(device, dtype)
    x = device.upload([1, 3, 7], dtype)
    expected = x.read()
    for by in (0.1, 3, np.float64(0.1), 0.1):
        scale(x, by, threads=3)
        wide = "float64" if dtype == "float64" else "float32"
        expected = (expected.astype(wide) * np.dtype(wide).type(by)).astype(dtype)
    np.testing.assert_array_equal(x.read(), expected, strict=True)


def test_each_type_of_scalar_has_its_own_instance(open_device):
    @al.kernel
    def put(out, value):
        out[0] = value * value

    dev, out = open_device("cpu"), np.zeros(1)
    cases = [
        (3, 9),
        (2**31, 2.0**62),
        (np.uint32(2**16 + 1), 2**17 + 1),
        (0.1, 0.1 * 0.1),
        (True, 1),
        (np.int8(100), 1e4),
    ]
    cases += [(each, np.float32(0.1) ** 2) for each in (np.float32(0.1), np.array(0.1, "f4"), dev.upload(0.1, "f4"))]
    for value, square in [*cases, (np.array(0.1), 0.1 * 0.1), *cases[::-1]]:
        put(out, value, threads=1, device=dev)
        assert out[0] == square, repr(value)


@al.func
def larger(a: T, b: T) -> T:
    return a if a > b else b


@al.func
def first_two(row: al.Array[T]) -> tuple[T, T]:
    return T(row[0]), row[1]


@al.kernel(block=8)
def raise_to(x: al.Array[T, 2], out: al.Array[T], least: T):
    i, best = al.global_id(), al.local(1, T)
    best[0] = larger(*first_two(x[i]))
    result: T = larger(best[0], least)
    out[i] = result


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_type_variable_is_one_type_in_signatures_and_bodies(device, dtype):
    out = np.zeros(2, dtype)
    raise_to(least=4, out=out, x=np.array([[1, 2], [9, 3]], dtype), threads=2, device=device)
    assert out.tolist() == [4, 9]


def test_wrong_arguments_are_named():
    @al.kernel
    def real(x: al.Array[Real]):
        x[0] = 1

    square, line = np.zeros((2, 2), "f4"), np.zeros(2, "f4")
    for call, text in [
        (lambda: raise_to(square, line.astype("i4"), 0, threads=1), "'out'.*i32.*made T al.f32"),
        (lambda: raise_to(line, line, 0, threads=1), r"'x' must be al.Array2D\[T\]"),
        (lambda: raise_to(square.astype("i4"), line.astype("i4"), 0.5, threads=1), "'least'.*int32"),
        (lambda: real(line.astype("f2"), threads=1), "al.f32 or al.f64, and not al.f16"),
        (lambda: scale(line.astype("u8"), 1, threads=1), "'x' is of uint64"),
        (lambda: scale(np.zeros((1,) * 7), 1, threads=1), "'x' has 7 axes"),
        (lambda: scale(line, "2", threads=1), "'by'.*number or an array"),
        (lambda: scale(line, threads=1), "missing by"),
        (lambda: scale.instance(x=al.Array[al.f32]), r"'by' needs a type.*scale.instance\(x="),
        (lambda: scale.instance(x=al.Array[al.f32], by=3), "takes a type"),
        (lambda: scale.instance(al.f32), r"by name.*scale.instance\(x="),
        (lambda: scale.instance(y=al.f32), "no open parameter 'y'"),
    ]:
        with pytest.raises(registry.ArgumentTypeError, match=text):
            call()
    with pytest.raises(registry.CompileError, match=r"(?s)cast it.*\*= by.*x: al.Array\[al.i32\], by: float"):
        scale(line.astype("i4"), 0.5, threads=1)


def test_an_instance_is_a_kernel_that_saves(device):
    instance = scale.instance(x=al.Array[al.f32], by=al.f32)
    assert instance is scale.instance(by=np.float32, x=al.Array["float32"]) is instance.instance()
    assert isinstance(scale, al.Kernel) and "int32" in repr(raise_to.instance(x=al.Array2D[al.u8]))
    data, x = instance.module.to_bytes(), device.upload([1, 2], "float32")
    modules.load(data)["scale"](x[::-1], 3.0, threads=1)
    assert x.read().tolist() == [1, 6] and data[8] == 1
    with pytest.raises(registry.StateError, match=r"scale_f32 = scale.instance\(x=al.Array\[al.f32\], by=al.f32\)"):
        _ = scale.module


def made():
    """A kernel, and a way to change all that it has read from outside."""
    gain, table, words = 2, np.array([10, 20]), {"bias": 100}
    settings = types.SimpleNamespace(inner=types.SimpleNamespace(step=1000))

    @al.func
    def stepped(value, of=settings):
        return value * gain + of.inner.step

    @al.kernel
    def kernel(x: "al.Array[T]"):
        i = al.global_id()
        x[i] = stepped(x[i]) + table[i] + words["bias"] + np.sign(al.abs(x[i]))

    def change():
        nonlocal gain
        gain = table[0] = words["bias"] = settings.inner.step = 0

    return kernel, change


def test_names_from_outside_are_read_when_it_is_defined():
    kernel, change = made()
    change()
    kernel(x := np.ones(2, "i4"), threads=2)
    assert x.tolist() == [1113, 1123]


def test_objects_keep_their_meaning():
    @dataclasses.dataclass
    class Layer:
        eps: float

        def __call__(self):
            pass

    layer, twin, other, nothing, helpers = Layer(1.0), Layer(1.0), Layer(2.0), set(), []
    for dtype in (al.f64, al.f16):

        @al.func
        def thirds() -> tuple[dtype, dtype]:
            return 1 / 3, 2 / 3

        helpers.append(thirds)

    @al.kernel
    def kernel(x):
        x[0], x[1], x[2], x[3], x[4] = layer.eps, layer == twin, layer == other, not nothing, helpers[0]()[0]

    layer.eps = 5.0
    for each in (kernel, pickle.loads(pickle.dumps(kernel))):
        each(x := np.zeros(5), threads=1)
        assert x.tolist() == [1, 1, 0, 1, 1 / 3]


def test_a_variable_a_parameter_and_a_result_of_bfloat16_round():
    @al.kernel
    def kernel(x: al.Array[T], out: al.Array[al.f32]):
        near: T = 1.001
        out[0], out[1] = near, first_two(x)[1]

    kernel(devices.get("wasm").upload([1, 1], "bfloat16"), out := np.zeros(2, "f4"), threads=1)
    assert out.tolist() == [1, 1]


def test_it_pickles_by_value(tmp_path):
    program = """
import pickle, sys, numpy as np
kernel, raise_to = pickle.load(sys.stdin.buffer)
kernel(x := np.ones(2), threads=2)
raise_to(np.ones((1, 2)), x, 5, threads=1)
print(x.tolist())
kernel(x, threads=3)"""
    data = pickle.dumps((made()[0], raise_to))
    done = subprocess.run([sys.executable, "-P", "-c", program], input=data, capture_output=True, cwd=tmp_path)
    assert done.stdout.strip() == b"[5.0, 1123.0]", done.stderr
    assert f"(test_generic.py, line {inspect.getsourcelines(made)[1] + 12})" in done.stderr.decode()


def test_a_text_names_its_instances():
    text = "@al.kernel\ndef twice(x):\n    x[al.global_id()] *= 2\n"
    with pytest.raises(registry.CompileError, match=r"twice_f32 = twice.instance\(x=al.Array\[al.f32\]\)"):
        al.compile(text)
    module = al.compile(text + "bytes_ = twice.instance(x=Array[u8])\nhalves = twice.instance(x=Array[bf16])")
    modules.load(module.to_bytes())["bytes_"](x := np.ones(2, "u1"), threads=2)
    assert list(module) == ["bytes_", "halves"] and x.tolist() == [2, 2]


def test_a_text_has_type_variables_and_the_advice_on_instances_compiles():
    text = "from typing import TypeVar\nT = TypeVar('T', bound=float)\n@al.kernel\ndef f(a, x, y: Array[T]):\n"
    text += "    y[0] = a * x[0][1] + T(1)\n"
    with pytest.raises(registry.CompileError) as caught:
        al.compile(text)
    advice = str(caught.value).split("`")[1]
    al.compile(text + advice.replace("y=al.Array[al.f32]", "y=al.Array[al.f64]"))["f_f32"](
        2, np.ones((1, 2), "f4"), y := np.zeros(1), threads=1
    )
    assert y[0] == 3
    with pytest.raises(registry.CompileError, match="and not al.i32"):
        al.compile(text + advice.replace("y=al.Array[al.f32]", "y=al.Array[al.i32]"))


def test_help_shows_the_signature():
    fixed = scale.instance(x=al.Array[al.f32], by=float)
    assert str(inspect.signature(fixed)).startswith("(x: al.Array[al.f32], by: float, *, threads=None, grid=None")
    assert str(inspect.signature(raise_to)).startswith("(x: al.Array2D[T], out: al.Array[T], least: T, *, threads")
    text = pydoc.plain(pydoc.render_doc(scale))
    assert "scale(x,by" in "".join(text.split()) and "Multiply in place." in text and "partial" not in text
