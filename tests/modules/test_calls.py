"""Every call is checked before anything runs, on the general path and on the generated one alike."""

import json
import math
import pickle

import numpy as np
import pytest
from helpers import DATA

from anydevice import devices, modules, registry
from anydevice.modules import FunctionInfo, Module, Param

# Stores its scalars, grid and block in `out`, so that a test sees what arrived.
ECHO = """
(module
  (import "env" "memory" (memory 1))
  (func (export "echo") (param $out i32) (param $a f32) (param $i i32) (param $u i32)
    (param $grid i32) (param $block i32)
    (f64.store (local.get $out) (f64.promote_f32 (local.get $a)))
    (f64.store offset=8 (local.get $out) (f64.convert_i32_s (local.get $i)))
    (f64.store offset=16 (local.get $out) (f64.convert_i32_u (local.get $u)))
    (f64.store offset=24 (local.get $out) (f64.convert_i32_s (local.get $grid)))
    (f64.store offset=32 (local.get $out) (f64.convert_i32_s (local.get $block)))))
"""
PARAMS = [
    Param("out", "buffer", "float64", min_bytes=40),
    Param("a", "scalar", "float32"),
    Param("i", "scalar", "int32"),
    Param("u", "scalar", "uint32"),
]
SIZE = {"grid": 4, "block": 8}


def echo_module():
    return Module({"echo": FunctionInfo("echo", PARAMS)}, {"wat": {"echo": ECHO}})


@pytest.fixture
def out():
    return devices.get("wasm").alloc(5, "float64")


@pytest.fixture(params=["first call", "later call"])
def echo(request, out):
    function = echo_module()["echo"]
    if request.param == "later call":
        function(out, 1.0, 1, 1, **SIZE)
        function(out, 1.0, 1, 1, 4, 8)
        out.zero()
    return function


@pytest.mark.parametrize(
    "values",
    [
        (2.5, -(2**31), 2**32 - 1),
        (np.float64(2.5), np.int64(3), np.uint8(200)),
        (np.float32(2.5), np.array(3), True),
        (2, 2**31 - 1, 0),
        (-math.inf, 0, 0),
        (math.nan, 0, 0),
        (3.4028235e38, 0, 0),
    ],
)
def test_scalars_arrive(echo, out, values):
    echo(out, *values, **SIZE)
    np.testing.assert_array_equal(out.read(), [float(np.float32(values[0])), *map(int, values[1:]), 4, 8])


@pytest.mark.parametrize(
    ("packed", "keywords"),
    [
        ((4, 8), {}),
        ((np.int32(4), np.int64(8)), {}),
        ((), {"grid": (4,), "block": [8, 1, 1]}),
        ((), {"grid": np.array([4, 1]), "block": np.int8(8)}),
        ((), {"threads": 25, "block": 8}),
        ((), {"threads": 32, "block": 8, "device": "wasm"}),
    ],
)
def test_each_way_to_give_the_size(echo, out, packed, keywords):
    echo(out, 0.0, 0, 0, *packed, **keywords)
    assert out.read()[3:].tolist() == [4, 8]


def test_a_size_that_changes_in_place_is_read_again(echo, out):
    for grid in ([4], np.array([4])):
        echo(out, 0.0, 0, 0, grid=grid, block=8)
        grid[0] = 5
        echo(out, 0.0, 0, 0, grid=grid, block=8)
        assert out.read()[3] == 5
    refused(TypeError, "integers", out[:0], lambda: echo(out, 0.0, 0, 0, 4.0, 8))


def test_a_function_in_a_class_is_no_method(echo):
    assert type("Holder", (), {"echo": echo})().echo is echo


def test_arguments_by_name(echo, out):
    echo(out, 1.5, u=3, i=2, **SIZE)
    assert out.read().tolist() == [1.5, 2, 3, 4, 8]


@pytest.mark.parametrize("size", [{"grid": 0}, {"grid": (3, 0)}, {"threads": 0}])
def test_an_empty_grid_does_nothing(echo, out, size):
    assert echo(out, 1.0, 1, 1, block=8, **size) is None
    assert not out.read().any()


def refused(error, text, out, call):
    with pytest.raises(error, match=text) as caught:
        call()
    assert isinstance(caught.value, registry.Error)
    assert "echo" in str(caught.value)
    assert not out.read().any()


@pytest.mark.parametrize(
    ("values", "error", "text"),
    [
        ((1.0, 2**32 + 1, 0), OverflowError, "'i'.*int32"),
        ((1.0, 2**31, 0), OverflowError, "'i'"),
        ((1.0, 10**5000, 0), OverflowError, "'i'"),
        ((1.0, 0, -1), OverflowError, "'u'.*uint32"),
        ((1e39, 0, 0), OverflowError, "'a'.*float32"),
        ((10**400, 0, 0), OverflowError, "'a'"),
        ((1.0, 2.0, 0), TypeError, "'i'.*int32"),
        ((1.0, np.float32(2), 0), TypeError, "'i'"),
        (("1", 0, 0), TypeError, "'a'"),
        ((1j, 0, 0), TypeError, "'a'"),
        ((None, 0, 0), TypeError, "'a'"),
        ((np.ones(2), 0, 0), TypeError, "'a'"),
        ((1.0, 0), TypeError, "takes 4 arguments.*missing u"),
        ((1.0, 0, 0, 4), TypeError, "takes 4 arguments"),
        ((1.0, 0, 0, 4, 8), TypeError, "not both"),
    ],
    ids=lambda value: "" if isinstance(value, tuple) else None,
)
def test_bad_scalars_and_counts(echo, out, values, error, text):
    refused(error, text, out, lambda: echo(out, *values, **SIZE))


@pytest.mark.parametrize(
    ("keywords", "error", "text"),
    [
        ({}, TypeError, "threads=n"),
        ({"grid": 4}, TypeError, "block="),
        ({"grid": 4.0, "block": 8}, TypeError, "integers"),
        ({"grid": (4.0,), "block": 8}, TypeError, "integers"),
        ({"grid": object(), "block": 8}, TypeError, "integers"),
        ({"grid": -1, "block": 8}, ValueError, "negative"),
        ({"grid": (), "block": 8}, ValueError, "1 to 3"),
        ({"grid": (1, 1, 1, 1), "block": 8}, ValueError, "1 to 3"),
        ({"grid": 2**40, "block": 8}, ValueError, "limit"),
        ({"grid": 10**5000, "block": 8}, ValueError, "limit"),
        ({"grid": 4, "block": 0}, ValueError, "no threads"),
        ({"grid": 4, "block": 2**32}, ValueError, "limit"),
        ({"grid": 4, "block": 8, "threads": 32}, TypeError, "not both"),
        (SIZE | {"shared_bytes": 2**40}, ValueError, "shared memory"),
        (SIZE | {"gird": 4}, TypeError, "no parameter 'gird'"),
        (SIZE | {"a": 1.0}, TypeError, "'a' twice"),
        (SIZE | {"device": 0}, TypeError, "device="),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_bad_keywords(echo, out, keywords, error, text):
    refused(error, text, out, lambda: echo(out, 1.0, 1, 1, **keywords))


def test_bad_buffers(echo, out, open_device):
    freed, other = out.device.alloc(5, "float64"), open_device("wasm")
    stale_view = freed[:]
    freed.free()
    reused = out.device.alloc(5, "float64")
    was_reset = other.alloc(5, "float64")
    other.reset()
    for value, options, error, text in [
        (np.zeros(4), {}, ValueError, "'out'.*40"),
        ([0.0] * 5, {}, TypeError, "'out'.*upload"),
        (4096, {}, TypeError, "'out' must be a buffer"),
        (out.view("int64"), {}, TypeError, "'out'.*float64, not of int64"),
        (out[:4], {}, ValueError, "'out'.*40"),
        (freed, {}, ValueError, "'out'.*freed"),
        (stale_view, {}, ValueError, "'out'.*freed"),
        (was_reset, {}, ValueError, "'out'.*reset"),
        (out, {"device": other}, ValueError, "'out'.*another device"),
    ]:
        refused(error, text, out, lambda: echo(value, 1.0, 1, 1, **SIZE, **options))  # noqa: B023
    refused(TypeError, "'a'.*scalar", out, lambda: echo(out, out, 1, 1, **SIZE))
    assert not reused.read().any()


def test_a_view_that_is_not_aligned_for_its_dtype_is_copied_in_and_back(echo, out):
    raw = out.device.upload(np.full(43, 255, np.uint8))
    echo(raw[1:41].view("float64"), 1.5, 2, 3, **SIZE)
    assert raw.read().tobytes() == b"\xff" + np.array([1.5, 2, 3, 4, 8]).tobytes() + b"\xff\xff"


def test_names_are_never_code(out):
    name = "x'); import os; os._exit(1) #\n{0}"
    params = [Param(name + str(k), param.kind, param.dtype) for k, param in enumerate(PARAMS)]
    function = Module({name: FunctionInfo(name, params, symbol="echo")}, {"wat": {name: ECHO}})[name]
    for _ in range(2):
        function(out, 1.0, 2, 3, 4, 8)
    assert out.read().tolist() == [1, 2, 3, 4, 8]


def test_a_module_without_the_devices_format_says_what_it_has(out):
    module = Module({"echo": FunctionInfo("echo", PARAMS)}, {"wgsl": {"echo": ""}})
    refused(registry.NotSupported, "has it as wgsl", out, lambda: module["echo"](out, 1.0, 1, 1, **SIZE))


def test_lookup():
    module = echo_module()
    assert module["echo"] is module.get("echo")
    assert module.get("absent") is module.get("webgpu.get_fmap") is None
    assert ("echo" in module, "absent" in module, list(module)) == (True, False, ["echo"])
    with pytest.raises(KeyError, match="It has: echo"):
        module["absent"]
    with pytest.raises(LookupError, match="one of: wat"):
        module.source("echo", "wgsl")
    module.update_prebuild("echo", len)
    assert module["echo"] is len


def test_tvms_special_names():
    module = modules.load(DATA / "tvm/webgpu_vector_add.bin")
    assert list(json.loads(module["webgpu.get_fmap"]())) == ["vector_add_kernel"]
    assert "@compute" in module["webgpu.get_shader"]("vector_add_kernel")
    module["webgpu.update_prebuild"]("vector_add_kernel", len)
    assert module["vector_add_kernel"] is len


def test_prebuild_finds_a_compile_error_before_any_call():
    with pytest.raises(registry.CompileError):
        Module({"f": FunctionInfo("f")}, {"wat": {"f": "(module (func"}}).prebuild("wasm")


@pytest.mark.parametrize(
    ("fmap", "smaps", "error"),
    [
        ({"f": FunctionInfo("f")}, {}, ValueError),
        ({}, {"wat": {"f": ""}}, ValueError),
        ({"f": {}}, {"wat": {"f": ""}}, TypeError),
        ({"f": FunctionInfo("f")}, {"f": "code without a format"}, TypeError),
    ],
)
def test_a_module_that_does_not_hang_together_is_refused(fmap, smaps, error):
    with pytest.raises(error) as caught:
        Module(fmap, smaps)
    assert isinstance(caught.value, registry.Error)


def test_a_function_pickles_without_what_it_has_compiled(echo, out):
    pickle.loads(pickle.dumps(echo))(out, 1.0, 2, 3, **SIZE)
    assert out.read().tolist() == [1, 2, 3, 4, 8]


def test_info_survives_json():
    params = [*PARAMS, Param("n", "scalar", np.int32, hidden="threads", axis=1, binding=(1, 2), offset=4)]
    info = FunctionInfo("größe", params, (), block=(2, 4), sites=[("index", "line 3")], requires=[("f64", "x")])
    assert FunctionInfo.from_json(info.to_json()) == info


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"name": 1}', '{"name": "f", "block": [0]}', '{"name": "f", "params": [{}]}', "[" * 100_000],
    ids=range(7),
)
def test_bad_json_is_refused(text):
    with pytest.raises(registry.FormatError):
        FunctionInfo.from_json(text)


def test_a_failed_save_loses_nothing(tmp_path):
    module = echo_module()
    module.save(tmp_path / "echo.adm")
    for path in (tmp_path, tmp_path / "no" / "folder.adm"):
        with pytest.raises(OSError, match="cannot save"):
            module.save(path)
    with pytest.raises(registry.Error):
        module.save(tmp_path / "echo.adm", format="tvm")
    assert [path.name for path in tmp_path.iterdir()] == ["echo.adm"]
    assert modules.load(tmp_path / "echo.adm").fmap == module.fmap


def test_overlapping_slices_that_are_copied_in_and_back_lose_no_store(open_device):
    dev = open_device("webgpu")
    mark = modules.from_source("""
        @group(0) @binding(0) var<storage, read_write> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<u32>;
        @compute @workgroup_size(1) fn mark() { a[2] = 7u; b[0] = 9u; }""")["mark"]
    for start, expected in [(0, [1, 9, 7, 1, 1, 1]), (2, [1, 9, 1, 1, 7, 1])]:
        x = dev.upload([1] * 6, "uint32")
        mark(x[start:], x[1:], grid=1)
        assert x.read().tolist() == expected
    with pytest.raises(registry.StateError, match="overlaps"), dev.capture():
        mark(x, x[1:], grid=1)
