"""What was written against a release, or stored by it, works unchanged."""

import importlib
import inspect
import json
import operator
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import DATA
from helpers.bitnet_reference import assert_right
from helpers.devices import open_or_skip
from helpers.manual import run_beside_data

RELEASE = DATA / "release" / "433afa3"


class Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        """A pickled bundle holds the path of its folder, which is elsewhere on each machine."""
        return (lambda *parts: DATA / "bitnet") if name == "PosixPath" else super().find_class(module, name)


def unpickled(name):
    with (RELEASE / f"{name}.pickle").open("rb") as file:
        return Unpickler(file).load()


def test_its_names_take_the_same_arguments():
    for path, before in json.loads((RELEASE / "names.json").read_text()).items():
        module, name = path.split(":")
        found = operator.attrgetter(name)(importlib.import_module(f"anydevice.{module}"))
        if before:
            now = {name: each for name, each in inspect.signature(found).parameters.items() if name != "self"}
            assert [name for name in now if name in before] == before, path
            for name in now.keys() - set(before):
                assert now[name].default is not now[name].empty, (path, name)
                assert now[name].kind is now[name].KEYWORD_ONLY or list(now).index(name) >= len(before), (path, name)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted((RELEASE / "manual").iterdir()), ids=lambda page: page.stem)
def test_the_examples_of_its_manual_run(page, tmp_path):
    run_beside_data(page.read_text(encoding="utf-8"), tmp_path)


def test_its_pickled_kernel_runs_and_names_its_line(device):
    gather, x, out = unpickled("kernel"), device.upload([1, 2, 3], "float32"), device.alloc(2)
    gather(x, device.upload([2, 0], "int32"), out, threads=2)
    assert out.read().tolist() == [6, 2]
    gather(x, device.upload([3], "int32"), out, threads=1)
    with pytest.raises(IndexError, match=r"'gather' \(frozen.py, line 12\)"):
        device.sync()


def test_its_pickled_modules_run(device):
    assert unpickled("module")["modulo"](-9, 4, device=device) == unpickled("function")(-9, 4, device=device) == 3


@pytest.mark.parametrize("device", ["wasm", "webgpu", "cuda"], indirect=True)
def test_its_pickled_code_runs(device):
    y = device.upload(np.ones(3, "float32"))
    unpickled("handwritten")["saxpy"](y, y, 2.0, 3, threads=3)
    assert y.read().tolist() == [3, 3, 3]


def test_its_pickled_layers_run(device):
    assert_right(unpickled("layer").to(device), "int8.aligned")
    assert_right(unpickled("bundle").layer("plain.aligned", device), "plain.aligned")


@pytest.mark.slow
def test_its_opencl_plugin_passes_the_kit(tmp_path):
    pytest.importorskip("anydevice_opencl", reason="the example plugin is not installed")
    open_or_skip("opencl").close()
    # The installed example has the same entry point, which now leads to the older code.
    environment = os.environ | {"PYTHONPATH": str(RELEASE / "plugin")}

    def python(*args):
        done = subprocess.run([sys.executable, *args], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert str(RELEASE) in python("-c", "import anydevice_opencl; print(anydevice_opencl.__file__)")
    assert "opencl passed" in python("-m", "anydevice", "conformance", "opencl")
