"""WGSL's `override` constants, which a call sets by keyword."""

import gc
import pickle

import numpy as np
import pytest

from anydevice import modules, registry
from anydevice.devices.webgpu import variants

pytestmark = pytest.mark.parametrize("device", ["webgpu"], indirect=True)

OUT = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n"
GAIN = "override gain: f32; @id(2 + 5) override bias = gain + 1;"


def function(declarations, body, size="1", enable=""):
    header = f"@compute @workgroup_size({size}) fn main(@builtin(global_invocation_id) id: vec3u)"
    return modules.from_source(f"{enable}{OUT}{declarations} {header} {{ {body} }}")["main"]


def result(device, f, *args, **keywords):
    out = device.alloc(1)
    f(out, *args, grid=1, **keywords)
    return out.read().item()


def test_values_defaults_and_ids(device):
    f = function(GAIN, "out[0] = 10 * gain + bias;")
    assert [result(device, f, gain=gain) for gain in (3.0, 2, np.float32(3))] == [34, 23, 34]
    assert result(device, f, gain=3.0, bias=0.5) == 30.5
    with pytest.raises(TypeError, match="gain=value"):
        result(device, f)
    with pytest.raises(ValueError, match="'gain' must be finite"):
        result(device, f, gain=np.nan)


@pytest.mark.parametrize(
    ("declared", "dtype", "value", "bad"),
    [
        ("x: bool", "bool", True, 0.5),
        ("x = 1 < 0", "bool", True, 0.5),
        ("x = 1", "int32", -(2**31), 2**31),
        ("x = other / (other - 1)", "uint32", 2**32 - 256, -1),
        ("x = sqrt(2.0)", "float32", 0.25, 1e39),
        ("x: Real", "float32", 0.25, "1"),
        ("x = 1h", "float16", 1.5, 1e6),
    ],
)
def test_each_type(device, declared, dtype, value, bad):
    if dtype == "float16" and "f16" not in device.attrs.features:
        pytest.skip("this adapter has no f16")
    declarations = f"override {declared}; override other: u32; alias Real = f32;"
    f = function(declarations, "out[0] = f32(x);", enable="enable f16;" * (dtype == "float16"))
    assert f.info.params[1].dtype == dtype
    assert result(device, f, x=value, other=2) == value
    with pytest.raises(registry.Error, match="'x'"):
        result(device, f, x=bad, other=2)


def test_the_two_zeros_have_a_pipeline_each(device):
    f = function("override x: f32;", "let y = x; out[0] = f32(bitcast<u32>(y) >> 31);")
    assert [result(device, f, x=x) for x in (0.0, -0.0, 0.0)] == [0, 1, 0]


def test_a_name_that_a_call_already_uses_gets_a_prefix(device):
    declarations = "struct P { n: f32 } @group(0) @binding(1) var<uniform> p: P; override n = 1.0; override grid = 1.0;"
    f = function(declarations, "out[0] = p.n + n + grid;")
    assert result(device, f, n=100, override_n=20, override_grid=3) == 123


def test_each_entry_point_needs_only_its_own(device):
    code = OUT + "override a: f32; override b: f32; var<private> twice = 2 * b;"
    code += "@compute @workgroup_size(1) fn first() { let b = 1.0; out[0] = a + b; }"
    mod = modules.from_source(code + "@compute @workgroup_size(1) fn second() { out[0] = twice; }")
    assert (result(device, mod["first"], a=4), result(device, mod["second"], b=4)) == (5, 8)
    lone = function("override unused: f32;", "out[0] = 1;")
    assert result(device, lone) == result(device, lone, unused=2) == 1


def test_the_size_of_a_workgroup_array_is_checked(device):
    declarations = "override n = 1 << 20; alias Tile = array<f32, n * 2>; var<workgroup> tile: Tile;"
    f = function(declarations, "for (var i = 0; i < n * 2; i++) { tile[i] = f32(i); } out[0] = tile[n * 2 - 1];")
    assert [result(device, f, n=n) for n in (3, 100)] == [5, 199]
    with pytest.raises(registry.LimitError, match="8,388,608 bytes of shared memory"):
        result(device, f)
    for n in (0, -1, 2**30 - 1):
        with pytest.raises(ValueError, match=f"not valid with n={n}"):
            result(device, f, n=n)


@pytest.mark.parametrize("declared", ["override n: u32;", "override n = 0u;"])
def test_the_block_and_the_keyword_must_agree(device, declared):
    f, out = function(declared, "out[id.x] += f32(n);", "n * 2"), device.alloc(7)
    f(out, grid=1, block=6, n=3)
    with pytest.raises(ValueError, match=r"does not fit.*\(6, 1, 1\) with n=3"):
        f(out, grid=1, block=4, n=3)
    assert out.read().tolist() == [3] * 6 + [0]


def test_a_graph_keeps_its_pipelines_and_the_cache_is_bounded(device, monkeypatch):
    monkeypatch.setattr(variants, "MAX_KERNELS", 4)
    f, out = function(GAIN, "out[0] += gain;"), device.alloc(1)
    with device.capture() as graph:
        for gain in range(10):
            f(out, grid=1, gain=gain)
    for gain in range(10):
        f(out, grid=1, gain=100 * gain)
    gc.collect()
    assert sum(kernel._info is f.info for kernel in device.api._kernels) == 4
    graph.replay()
    assert out.read().item() == 4545


def test_they_survive_saving_and_pickling(device, tmp_path):
    f = function(GAIN, "out[0] = 10 * gain + bias;")
    f.module.save(tmp_path / "saved")
    for copy in (modules.load(tmp_path / "saved")["main"], pickle.loads(pickle.dumps(f))):
        assert (copy.info, result(device, copy, gain=2)) == (f.info, 23)


def test_errors_in_the_code_do_not_wait_for_values(device):
    with pytest.raises(registry.CompileError, match="missing"):
        function(GAIN, "out[0] = gain + missing;").module.prebuild(device)
