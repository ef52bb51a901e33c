"""The debug device: how it is chosen, its arithmetic, and what it has of the core."""

import pickle
import types
from fractions import Fraction

import numpy as np
import pytest
from helpers import own_backend
from helpers.ir_kernels import applied, combinations, evaluate, operand

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.lang import ir
from anydevice.lang.passes import softmath
from anydevice.lang.python import numbers


@pytest.fixture
def dev(open_device):
    return open_device("debug")


def kernel(*lines, params="x: Array[i32]", options="block=64"):
    return al.compile("\n    ".join([f"@al.kernel({options})\ndef k({params}):", "i = al.global_id()", *lines]))["k"]


def test_it_opens_by_name_only(monkeypatch):
    monkeypatch.delenv("ANYDEVICE_DEVICE", raising=False)
    assert devices.get("debug").name == "debug" != devices.get().name
    assert "debug" in registry.backend_names() and "debug" not in devices.available()


def test_the_environment_may_name_the_default_device(monkeypatch):
    monkeypatch.setenv("ANYDEVICE_DEVICE", "debug")
    with devices.open() as private:
        assert devices.get().name == private.name == "debug" and "debug" not in devices.available()
    with pytest.raises(registry.DeviceError, match="race"):
        kernel("x[0] = i")(np.zeros(1, "int32"), threads=2)
    with pytest.raises(registry.DeviceError, match="race"):
        kernel("s = al.shared(1, i32)", "s[0] = i", params="")(threads=2)
    kernel("x[0] = i")(np.zeros(1, "int32"), threads=2, device="wasm")
    monkeypatch.setenv("ANYDEVICE_DEVICE", "degub")
    with pytest.raises(registry.NotFound, match="ANYDEVICE_DEVICE is 'degub'.*debug"):
        devices.get()


def test_host_arrays_go_elsewhere_for_code_that_the_default_cannot_run(monkeypatch):
    monkeypatch.setenv("ANYDEVICE_DEVICE", "debug")
    own = kernel("x[i] = 7")
    module = modules.Module({"k": own.info}, {"wat": {"k": own.module.source("k", "wat")}})
    module["k"](x := np.zeros(2, "int32"), threads=2)
    assert x.tolist() == [7, 7]


def test_no_python_in_a_file_is_run(dev):
    own = kernel("x[i] = 7")
    text = pickle.loads(pickle.dumps(own.module.source("k", dev.attrs.formats[0])))
    assert "def thread(" in text
    with pytest.raises(registry.CompileError, match="only the code that it generates"):
        modules.Module({"k": own.info}, {dev.attrs.formats[0]: {"k": text}})["k"](dev.alloc(1, "int32"), threads=1)


def same_bits(ours, theirs):
    """Devices differ on which NaN they give."""
    numbers = theirs == theirs
    return (ours == ours).tolist() == numbers.tolist() and ours[numbers].tobytes() == theirs[numbers].tobytes()


@pytest.mark.parametrize("type", ir.VALUES)
def test_every_operator_and_cast_gives_the_bits_of_cpu(dev, open_device, type):
    cpu = open_device("cpu")
    names = [name for name, (_, types) in ir.OPERATORS.items() if type in types]
    if type in ir.FLOATS:
        left_out = ["min", "max"]  # Of two zeros they give either, and the differential test has them.
        left_out += ["fma", *softmath.OPERATORS] * ("sse4" in cpu.attrs.name)  # It has no fused product.
        left_out += ["rsqrt"] * ("avx512" in cpu.attrs.name)  # That is an estimate.
        names = [name for name in names if name not in left_out]
    rng, (a, b) = np.random.default_rng(0), combinations(type, 2)
    noise = rng.normal(0, 9, (2, 300)) if type in ir.FLOATS else rng.integers(-(2**62), 2**62, (2, 300))
    a, b = (np.append(edges, more.astype(type)) for edges, more in zip((a, b), noise, strict=True))
    expressions = [applied(name, *(operand(type, k) for k in range(ir.OPERATORS[name][0]))) for name in names]
    expressions += [ir.Cast(other, operand(type, 0)) for other in ir.VALUES if other != type]
    results = (evaluate(each, expressions, [a, b, a[::-1].copy()]) for each in (dev, cpu))
    assert [expr for expr, *both in zip(expressions, *results, strict=True) if not same_bits(*both)] == []


def test_sums_of_products_give_the_bits_of_cpu(dev, open_device):
    cpu, given = open_device("cpu"), np.random.default_rng(0).normal(size=(2, 200)).astype("float32")
    if "sse4" in cpu.attrs.name:
        pytest.skip("this processor has no fused product")
    lines = ["a, b = x[0, i], x[1, i]", "x[0, i], x[1, i] = a * b + a * a - b, al.f64(a) - al.exp(al.f64(b)) * a"]
    for x, device in ((ours := given.copy(), dev), (given, cpu)):
        kernel(*lines, params="x: Array2D[f32]")(x, threads=200, device=device)
    assert same_bits(ours, given)


def test_a_fused_product_is_rounded_once():
    a, b, c = 1 + 2**-12, 1 + 2**-12, 2**-80  # The product is half way between two float32s.
    assert [float(np.float32(numbers.fma_to_odd(a, b, each))) for each in (c, -c)] == [1 + 2**-11 + 2**-23, 1 + 2**-11]
    assert numbers.fma(0.1, 10.0, -1.0) == float(Fraction(0.1) * 10 - 1)
    assert (numbers.fma(1e308, 2.0, -1e308), numbers.fma(1e308, -9.0, 1.0)) == (1e308, -np.inf)


@pytest.mark.parametrize(("type", "word"), [("f16", "uint16"), ("f32", "uint32"), ("f64", "uint64")])
def test_a_copy_keeps_the_bits_of_any_nan(dev, type, word):
    floats = f"float{type[1:]}"
    bits = np.array([np.inf, -np.inf, np.nan], floats).view(word) + np.array([1, 5, 3], word)
    out = np.zeros(3, floats)
    kernel("y[i] = x[i]", params=f"x: Array[{type}], y: Array[{type}]")(bits.view(floats), out, threads=3, device=dev)
    assert out.view(word).tolist() == bits.tolist()


def test_collectives_and_wide_atomics_agree_with_wasm(dev):
    lines = ["v = i * 37 % 11", "x[i, 0] = al.block_scan(v)", "x[i, 1] = al.block_scan(v, 8)"]
    lines += ["x[i, 2] = al.shuffle(v, v - 3, 16)", "x[i, 3] = al.ballot(v > 4, 32)", "x[i, 4] = al.block_max(v, 2)"]
    lines += ["al.atomic_add(x, (0, 5), al.i64(v) << 59)", "al.atomic_min(x, (1, 5), -al.i64(v) << 40)"]
    ours, theirs = np.zeros((2, 128, 6), "int64")
    for x, device in ((ours, dev), (theirs, "wasm")):
        kernel(*lines, params="x: Array2D[i64]")(x, grid=2, device=device)
    assert ours.tolist() == theirs.tolist() and ours.any(0).all()


def test_lines_are_printed_as_on_wasm(dev, open_device, capsys):
    lines = ["print('a', i, f'{al.f32(i) / 3} {al.i64(i) << 40:>16} {i == 1}')", "al.barrier()", "print('b', i)"]
    printed = []
    for device in (dev, open_device("wasm")):
        x = device.alloc(1, "int32")
        for _ in range(2):
            kernel(*lines, options="block=2")(x, grid=2)
        assert capsys.readouterr().out == ""
        x.read()
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] and printed[0].count("\n") == 16


def test_printing_is_bounded(dev, capsys):
    kernel("for j in range(70_000): print(j)")(dev.alloc(1, "int32"), threads=1)
    dev.sync()
    *lines, last = capsys.readouterr().out.splitlines()
    assert lines == list(map(str, range(len(lines)))) and last.startswith(f"[{70_000 - len(lines):,} more")


@pytest.mark.parametrize(
    "line",
    [
        "x[i, 2] = 1",
        "x[al.i64(i) << 33, 0] = 1",
        "al.store4(x, (0, 2 * i), (1, 2, 3, 4))",
        "al.atomic_add(x, (0, -i), 1)",
        "x[0, i] = (1, 2, 3)[3 * i]",
        "assert i == 0, f'{i} and {al.f16(i) / 3} and {i > 0}'",
    ],
)
def test_a_failure_has_the_words_that_it_has_on_wasm(dev, line):
    messages = []
    for device in (dev, "wasm"):
        with pytest.raises(registry.Error) as caught:
            kernel(line, params="x: Array2D[i32]")(np.zeros((5, 1), "int32").T[:, ::-1], threads=2, device=device)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_an_unchecked_index_out_of_range_is_an_error_at_once(dev):
    whole = dev.alloc(8, "int32")
    with pytest.raises(IndexError, match=r"line 4.*'x'.*index 4 on axis 0 of shape \(4,\), in thread 4"):
        kernel("x[i] = 1", options="checked=False")(whole[:4], threads=8)
    assert whole.read().tolist() == [1] * 4 + [0] * 4


def test_loops_and_expressions_may_be_deeper_than_pythons(dev):
    loops = [f"{' ' * k}for j{k} in range({1 + (k % 12 == 0)}):" for k in range(40)]
    deep = "(" * 60 + "x[i]" + " * 3 + 1)" * 60
    work = [" " * 40 + line for line in ("al.barrier()", f"x[i] = {deep}", "if j0 + j36 == 2: return")]
    ours, theirs = np.arange(4, dtype="int32").reshape(2, 2) % 2
    for x, device in ((ours, dev), (theirs, "wasm")):
        kernel(*loops, *work, options="block=2")(x, grid=1, device=device)
    assert ours.tolist() == theirs.tolist()


def test_a_loop_that_strides_by_the_grid_skips_nothing_in_a_short_block(dev):
    x = dev.alloc(200, "int32")
    kernel("for j in range(i, x.size, al.grid_dim() * al.block_dim()): x[j] += 1")(x, threads=70)
    assert x.read().tolist() == [1] * 200


def test_a_failure_keeps_no_buffer_alive(dev):
    kernel("x[i] = 1")(dev.alloc(1, "int32"), threads=2)
    assert dev.memory().used == 0
    with pytest.raises(IndexError):
        dev.sync()


def test_any_backend_can_have_what_it_has_of_the_core():
    fresh, trace = [], types.TracebackType(None, (frame := (x for x in ()).gi_frame), frame.f_lasti, 1)

    class Watchful(own_backend.Plain):
        by_name_only, priority = True, 99
        mark_unwritten = staticmethod(fresh.append)

        def trace_failure(self, error):
            return trace

    plugin = registry.register(types.SimpleNamespace(anydevice_backends=registry.hookimpl(lambda: {"mine": Watchful})))
    try:
        with devices.open("mine") as dev:
            assert "mine" not in devices.available()
            dev.empty(4).free()
            dev.empty(4)
            assert len(fresh) == 2 and len(set(fresh)) == 1
            own_backend.failing()(grid=1, device=dev)
            with pytest.raises(registry.Error) as caught:
                dev.sync()
            assert caught.traceback[-1].frame.raw is frame
    finally:
        registry.unregister(plugin)
