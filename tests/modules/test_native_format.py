import hashlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA
from helpers.devices import need

from anydevice import modules, registry
from anydevice.modules import FunctionInfo, Module, Param

HERE = Path(__file__).parent


def sample(order=1):
    params = (Param("größe", "buffer", "float32", ndim=1), Param("n", "scalar", "int32", hidden="shape"))
    fmap = [("a", FunctionInfo("a", params, block=64, sites=[("index", "line 3")])), ("b", FunctionInfo("b"))]
    smaps = [("wgsl", {"a": "// ü\r\n" * 50, "b": "// ü\r\n" * 50}), ("cubin", {"b": b"same"}), ("ptx", {"a": "same"})]
    return Module(dict(fmap[::order]), dict(smaps[::order]), "mine")


def resealed(data):
    return data[:-32] + hashlib.sha256(data[:-32]).digest()


def test_everything_comes_back_with_text_and_bytes_apart():
    module = modules.load(sample().to_bytes())
    assert (dict(module.fmap), module.kind) == (dict(sample().fmap), "mine")
    assert sorted(module.formats) == ["cubin", "ptx", "wgsl"]
    assert (module.source("b", "cubin"), module.source("a", "ptx")) == (b"same", "same")
    assert module.source("b", "wgsl") == "// ü\r\n" * 50


def test_shared_code_is_stored_once():
    assert sample().to_bytes().count("ü".encode()) == 50


def test_the_bytes_depend_on_neither_order_nor_process():
    assert sample().to_bytes() == sample(-1).to_bytes()
    script = "import sys, test_native_format as t; sys.stdout.buffer.write(t.sample().to_bytes())"
    environment = os.environ | {"PYTHONHASHSEED": "123", "PYTHONPATH": os.pathsep.join([str(HERE.parent), *sys.path])}
    other = subprocess.run([sys.executable, "-c", script], cwd=HERE, env=environment, stdout=subprocess.PIPE)
    assert other.stdout == sample().to_bytes()


def test_every_cut_and_every_changed_byte_is_refused_with_an_offset():
    data = sample().to_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :]):
            with pytest.raises(registry.FormatError, match=r"offset \d+"):
                modules.load(damaged)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:12] + b"\xff" * 8 + data[20:], "offset 12: the length of the module's kind is 18,446"),
        (lambda data: data[:-1], "the checksum needs 32 bytes, but 31 are left"),
        (lambda data: data + b"!!", "2 bytes follow its end"),
        (lambda data: data.replace(b"line 3", b"line 4"), "checksum there does not match"),
        (lambda data: data.replace(b"\r\n", b"\n"), "text mode"),
        (lambda data: data[:8] + b"\3" + data[9:], "version 3.*Upgrade"),
        (lambda data: resealed(data.replace(b'"buffer"', b'"butter"')), r"offset \d+.*butter"),
        (lambda data: resealed(data[:-40] + b"\7" + data[-39:]), "index is 7, but there are 3 codes"),
    ],
)
def test_the_cause_is_named(damage, cause):
    with pytest.raises(registry.FormatError, match=cause):
        modules.load(damage(sample().to_bytes()))


def test_text_that_utf8_cannot_hold_is_refused():
    with pytest.raises(registry.ArgumentError, match="surrogate"):
        Module({"a": FunctionInfo("a")}, {"wgsl": {"a": "// \ud800"}}).to_bytes()


@pytest.mark.parametrize("device", ["wasm", "webgpu", "cuda"], indirect=True)
def test_a_file_of_version_1_still_runs(device):
    """These files are never written again: they stand for what users have saved."""
    x, y = device.upload(np.arange(5, dtype="float32")), device.upload(np.ones(5, "float32"))
    modules.load(DATA / "saved" / "v1_handwritten.adm")["saxpy"](x, y, 2.0, 4, threads=4)
    assert y.read().tolist() == [1, 3, 5, 7, 1]


@pytest.mark.parametrize("code", ["as saved", "from the IR"])
def test_kernels_saved_in_version_1_still_run(device, code):
    module = modules.load(DATA / "saved" / "v1_kernels.adm")
    if code == "from the IR":  # As on a plugin that the file's maker lacked.
        module = Module(module.fmap, {"ir": {name: module.source(name, "ir") for name in module.fmap}})
    x, total = device.upload(np.arange(101, dtype="float32"))[1:], device.alloc(2, "float32")

    module["add_up"](0.5, x, device.upload(np.arange(100, dtype="int32")), total, threads=100)

    assert total.read().tolist() == [sum(range(1, 65)) / 2, sum(range(65, 101)) / 2]
    assert module["modulo"](-9, 4, device=device) == 3
    with pytest.raises(IndexError, match=r"add_up.*\b6\b"):
        module["add_up"](1.0, x, device.upload(np.array([100], "int32")), total, threads=1)
        device.sync()


def test_kernels_saved_in_version_2_still_run(device):
    need(device, "i64")
    data, out = (DATA / "saved" / "v2_kernels.adm").read_bytes(), device.alloc(2, "bfloat16")
    modules.load(data)["last"](device.upload([[[[1, 1 + 2**-7]]]], "float32"), out, threads=2)
    assert out.read().tolist() == [1, 1 + 2**-6] and data[8] == modules.load(data).to_bytes()[8] == 2


def test_saved_tiles_still_run(device):
    a, b = np.arange(64).reshape(2, 4, 8) % 5
    out, p = device.alloc((4, 4)), a @ b.T
    scores = modules.load(DATA / "saved" / "v2_tiles.adm")["scores"]
    scores(device.upload(a, "bfloat16"), device.upload(b, "bfloat16"), out, grid=1)
    assert out.read().tolist() == (p - p.max(axis=1, keepdims=True) + np.arange(4) + p.sum()).tolist()


def test_a_pickled_generic_kernel_still_runs(device):
    x = device.upload([0, 5], "int32")
    pickle.loads((DATA / "saved" / "v1_generic.pickle").read_bytes())(x, 10, threads=2)
    assert x.read().tolist() == [11, 15]
