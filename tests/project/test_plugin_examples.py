"""The two outside plugins: the one that docs/plugins.md builds, and examples/anydevice-opencl."""

import ast
import importlib
import json
import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from helpers import ROOT
from helpers.devices import open_or_skip

from anydevice import lang as al
from anydevice import modules, registry

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
OPENCL = ROOT / "examples" / "anydevice-opencl"


def first_block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


def conformance(folder, *args):
    command = [sys.executable, "-m", "anydevice", "conformance", *args, "--json", "report.json"]
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode in (0, 1) and (folder / "report.json").exists(), run.stderr
    return run, json.loads((folder / "report.json").read_text())["devices"]


def test_the_walk_through_goes_from_an_empty_folder_to_a_passing_kit(tmp_path):
    pytest.importorskip("setuptools", reason="pip builds the plugin with it")
    source = tmp_path / "source"
    source.mkdir()
    (source / "anydevice_numpy.py").write_text(first_block("python"))
    (source / "pyproject.toml").write_text(first_block("toml"))
    assert first_block("sh").splitlines() == ["pip install .", "anydevice conformance numpy"]
    alone = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", ".", *alone], cwd=source, check=True)

    run, devices = conformance(tmp_path, "numpy")
    assert run.returncode == 0 and "numpy passed" in run.stdout, run.stdout
    assert {devices["numpy"]["features"][row] for row in ("memory", "launches", "calls")} == {"passed"}

    installed = tmp_path / "site" / "anydevice_numpy.py"
    installed.write_text(first_block("python").replace("[src_offset : src_offset + nbytes]", "[0 : 0 + nbytes]"))
    run, _ = conformance(tmp_path, "numpy", "-x")
    assert run.returncode == 1 and first_block("text") in run.stdout


def test_the_opencl_plugin_uses_public_names_only():
    for path in (OPENCL / "anydevice_opencl").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("anydevice."):
                assert {alias.name for alias in node.names} <= set(importlib.import_module(node.module).__all__)
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                if node.value.id in ("devices", "registry"):
                    assert node.attr in importlib.import_module(f"anydevice.{node.value.id}").__all__
                assert node.value.id == "self" or not node.attr.startswith("_")


@pytest.fixture
def opencl():
    """The installed plugin. The kit runs on it as on any registered backend."""
    if "opencl" not in registry.backend_names() and "opencl" not in os.environ.get("ANYDEVICE_REQUIRE", ""):
        pytest.skip("the example plugin is not installed: pip install ./examples/anydevice-opencl")
    with open_or_skip("opencl") as opened:
        yield opened


def test_the_opencl_plugin_is_found_by_its_entry_point_and_passes_the_kit(opencl, tmp_path):
    [name] = tomllib.loads((OPENCL / "pyproject.toml").read_text())["project"]["entry-points"]["anydevice"]
    assert registry.Plugin(name, backends=("opencl",), generators=("opencl",)) in registry.plugins()
    run, devices = conformance(tmp_path, "opencl")
    assert run.returncode == 0, run.stdout
    assert {devices["opencl"]["features"][row] for row in ("launches", "kernels", "f16")} == {"passed"}


def test_a_saved_kernel_runs_on_a_plugin_whose_code_it_does_not_hold(opencl):
    saved = modules.load(al.compile("def square(x: al.Array[al.i32]):\n    x[al.global_id(0)] **= 2").to_bytes())
    assert "opencl" not in saved.formats
    x = opencl.upload([1, -2, 3], "int32")
    saved["square"](x, threads=3)
    assert x.read().tolist() == [1, 4, 9]


def test_hand_written_opencl_takes_any_slice(opencl):
    info = modules.FunctionInfo("halve", [modules.Param("x", "buffer", "float32")])
    code = "__kernel void halve(__global float* x) { x[get_global_id(0)] /= 2; }"
    halve, x = modules.Module({"halve": info}, {"opencl": {"halve": code}})["halve"], opencl.upload(np.ones(5, "f4"))
    halve(x[1:], grid=2, block=2)
    with pytest.raises(registry.NotSupported, match="__local"):
        halve(x, grid=1, block=1, shared_bytes=16)
    assert x.read().tolist() == [1, 0.5, 0.5, 0.5, 0.5]


def test_a_check_after_a_barrier_in_a_branch_holds_on_opencl(opencl):
    @al.kernel(block=(2, 3, 4))
    def diagonal(out: al.Array2D[al.f32], column: al.i32):
        t = al.global_id(0) + 2 * (al.global_id(1) + 3 * al.global_id(2))
        first = out[t, column]
        if column != 1:
            al.barrier()
            out[t, t] = first + 1

    out = opencl.alloc((48, 6))
    diagonal(out, 0, threads=(2, 3, 8))
    with pytest.raises(IndexError):
        opencl.sync()
    np.testing.assert_array_equal(out.read(), np.eye(48, 6))
