"""Faults that users of kernel languages meet, each with its right result."""

import math
import pickle
import runpy
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from anydevice import lang as al
from anydevice import modules, registry

Floats, Ints = al.Array[al.f32], al.Array[al.i32]
C = 1


@pytest.mark.filterwarnings("ignore:.*keeps only the low bits:RuntimeWarning")  # Of 1 << 32.
def test_division_rounds_down_and_shifts_empty_out(device):
    @al.kernel
    def k(x: Ints, u: al.Array[al.u32], out: Ints):
        out[0], out[1], out[2], out[3], out[4] = -9 // 4, -9 % 4, 9 % -4, 1 << 32, -8 >> 1
        out[5], out[6], out[7], out[8], out[9] = x[0] // x[1], x[0] % x[1], -x[0] % -x[1], 1 << x[2], (x[0] + 1) >> 1
        out[10], out[11] = al.u32(0x80000000) >> 31, u[0] >> 31

    out = device.alloc(12, "int32")
    k(device.upload(np.int32([-9, 4, 32])), device.upload(np.uint32([0x80000000])), out, threads=1)
    assert out.read().tolist() == [-3, 3, -3, 0, -4] * 2 + [1, 1]


def test_special_floats_are_stored(device):
    @al.kernel
    def k(out: Floats):
        out[0], out[1], out[2], out[3], out[4] = math.nan, -math.inf, max(math.nan, 1.0), float("inf"), -0.0

    out = device.alloc(5, "float32")
    k(out, threads=1)
    assert_array_equal(out.read(), [math.nan, -math.inf, math.nan, math.inf, 0])
    assert np.signbit(out.read()[4])


def test_continue_and_break_in_both_loops(device):
    @al.kernel
    def sums() -> al.i32:
        first, second, j = 0, 0, -1
        for k in range(9):
            if k == 1:
                continue
            if k == 4:
                break
            first += k
        while j < 8:
            j += 1
            if j == 1:
                continue
            if j == 4:
                break
            second += j
        return first * 10 + second

    assert sums(device=device) == 55


def test_a_captured_value_is_read_when_the_kernel_is_defined(device, monkeypatch):
    def define():
        @al.kernel
        def k() -> al.i32:
            return C

        return k

    before = define()
    monkeypatch.setitem(globals(), "C", 2)
    assert (before(device=device), define()(device=device)) == (1, 2)


@pytest.mark.slow
def test_an_edited_helper_is_seen_by_a_new_process(device, tmp_path):
    script = tmp_path / "job.py"
    for value in (1, 2):
        script.write_text(
            f"from anydevice import lang as al\n@al.func\ndef helper(): return {value}\n"
            f"@al.kernel\ndef k(): return helper()\nprint(k(device={device.name!r}))"
        )
        assert subprocess.check_output([sys.executable, script], text=True, timeout=120).strip() == str(value)


def test_any_python_name_is_a_good_identifier(device):
    module = al.compile("""
        def switch(storage: Array[i32], loop: i32, _: i32, threadIdx: i32):
            __x, x_1, X, x, self = 1, 2, 3, 4, 5
            storage[0] = loop * 100 + _ * 10 + threadIdx + 1000 * (__x + x_1 + X + x + self)
        def größe(grid: i32, threads: i32, device: i32, self: i32):
            α, β = grid + device, threads + self
            return α * 10 + β
    """)
    out = device.alloc(1, "int32")
    module["switch"](out, 1, 2, 3, threads=1)
    assert out.read() == 15123
    assert module["größe"](1, 2, 0, 0, device=device) == 12


def test_f64_exp_is_right_or_refused(device):
    function = al.compile("def k(x: f64): return math.exp(x)")["k"]
    try:
        assert function(1.0, device=device) == pytest.approx(math.e, rel=1e-14)
    except registry.CompileError as refusal:
        assert "f64" in str(refusal) or "float64" in str(refusal)


def test_a_long_loop_is_right_or_reported(device):
    function = al.compile("def k(n: i32):\n    x = 0\n    for i in range(n):\n        x = x * 3 + i\n    return x")["k"]
    expected = 0
    for i in range(200_000):
        expected = (expected * 3 + i) % 2**32
    try:
        assert function(200_000, device=device) % 2**32 == expected
    except registry.DeviceError as error:
        assert device.attrs.software and "'k' (<source>, line 3): the driver cut this loop short" in str(error)


@al.kernel
def fetch(a: Ints, index: al.i32, out: Ints):
    out[0] = a[index]
    out[1] = 7


FETCH_LINE = fetch.info.sites[0][1].partition("line ")[2].partition(")")[0]


@pytest.mark.parametrize("form", [lambda k: k, lambda k: modules.load(k.module.to_bytes())["fetch"], pickle.dumps])
@pytest.mark.parametrize("index", [3, -1, 2**31 - 1])
def test_an_index_out_of_range_names_kernel_and_line(device, form, index):
    kernel = pickle.loads(made) if isinstance(made := form(fetch), bytes) else made
    a, out = device.upload(np.int32([1, 2, 3, 4])), device.upload(np.int32([9, 9]))
    with pytest.raises(IndexError, match=rf"'fetch' \(test_faults.py, line {FETCH_LINE}\): an index of 'a'"):
        kernel(a[:3], index, out, threads=1)
        device.sync()
    assert out.read().tolist() == [0, 7]
    with open(__file__, encoding="utf-8") as file:
        assert file.readlines()[int(FETCH_LINE) - 1].strip() == "out[0] = a[index]"


@pytest.mark.parametrize(
    "statement",
    [
        *("a[0, n + 3] = 1", "a[n + 1, 0] = 1", "a[-1, 0] = 1", "a[0, 2**32] = 1", "a[0, u32(n) << 31] = 1"),
        *("a[0, i64(n) << 32] = 1", "a[0, -(i64(n) << 32)] = 1", "al.store4(a, (0, n), (1, 1, 1, 1))"),
        *("al.atomic_add(a, (0, -n), 1)", "a[0, 0] = al.load4(a, (0, n))[0]", "a[0, 0] = (4, 5)[n + 1]"),
        *("al.shared(2, i32)[n + 1] = 1", "al.local(2, i32)[2] = 1", "a[0, 0] = al.local((2, 2), i32)[0, n + 1]"),
    ],
)
def test_every_kind_of_access_is_checked_and_touches_nothing(device, statement):
    kernel = al.compile(f"def k(a: Array2D[i32], n: i32):\n    {statement}")["k"]
    if kernel.info.requires and "i64" not in device.attrs.features:
        pytest.skip(f"{device.name} lacks i64")
    whole = device.alloc((4, 4), "int32")
    with pytest.raises(IndexError, match="line 2"):
        kernel(whole[1:3], 1, threads=1)
        device.sync()
    assert not whole.read().any()


def test_assert_reports_its_text_as_text(device):
    text = '*/ " \\ {x} é'
    module = al.compile(f"def k(n: i32):\n    assert n > 0, {text!r}\n    return 2 ** (n - 2)")
    assert module["k"](5, device=device) == 8
    with pytest.raises(registry.DeviceError) as caught:
        module["k"](1, device=device)
    assert "line 3): an integer has no negative power" in str(caught.value)
    with pytest.raises(registry.DeviceError) as caught:
        al.compile(f"def k(n: i32):\n    assert n > 0, {text!r}\n    return n")["k"](0, device=device)
    assert f"line 2): an assertion failed: {text}" in str(caught.value)


def test_a_kernel_has_only_the_hidden_parameters_that_it_uses():
    @al.kernel(block=(8, 1), checked=False)
    def k(x: Floats, y: Floats):
        assert x.size
        for _ in range(3):
            y[al.global_id()] += x[0]

    assert [(p.hidden, p.writable) for p in k.info.params[:2]] == [(None, False), (None, True)]
    assert [p.hidden for p in k.info.params[2:]] == ["shape", "offset"] * 2 + ["base", "threads"]
    assert (k.info.sites, k.info.requires, k.info.launch_tags) == ((), (), ("blockIdx.x", "threadIdx.x"))


@al.kernel
def add(a: Floats, b: Floats, out: Floats):
    i = al.global_id()
    out[i] = a[i] + b[i]


def test_aliased_and_sliced_arguments(device):
    a = device.upload(np.float32([1, 2]))
    add(a, a, a, threads=2)
    assert a.read().tolist() == [2, 4]
    b = device.upload(np.arange(9, dtype="f4"))
    add(b[1:4], b[4:7], b[4:7], threads=3)
    add(b[:1], b[8:], b[:1], threads=1)
    assert b.read().tolist() == [8, 1, 2, 3, 5, 7, 9, 7, 8]


def test_no_threads_and_empty_arrays(device):
    empty = device.alloc(0, "float32")
    add(empty, empty, empty, threads=0)
    assert empty.read().shape == (0,)


@pytest.mark.parametrize("axis", [0, 1])
def test_more_blocks_than_one_dispatch_holds(device, axis):
    @al.kernel(block=1)
    def k(out: Ints):
        i = al.global_id(axis)
        out[i] += i + 1 + (al.grid_dim(axis) - 65_537)

    out = device.alloc(65_540, "int32")
    k(out, threads=(1, 65_537) if axis else 65_537)
    assert_array_equal(out.read(), [*range(1, 65_538), 0, 0, 0])


def test_a_pickled_kernel_runs_where_it_cannot_be_imported():
    code = "import pickle, sys; k = pickle.load(sys.stdin.buffer); print(type(k).__name__, k(20, device='wasm'))"

    @al.kernel
    def double(n: int) -> int:
        return n * 2

    answer = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(double), timeout=120)
    assert answer.split() == [b"Kernel", b"40"]


def test_a_factory_does_not_compile_an_edit_that_python_has_not_read(tmp_path):
    lines = ["def make():", "    @al.kernel", "    def k() -> int:", "        return 1", "    return k"]
    text = "\n".join(["from anydevice import lang as al", *lines])
    path = tmp_path / "factory.py"
    path.write_text(text)
    make = runpy.run_path(str(path))["make"]
    assert make()(device="wasm") == 1
    path.write_text(text.replace("1", "22"))
    with pytest.raises(registry.CompileError, match="has changed"):
        make()
