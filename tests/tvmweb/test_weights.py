import json
import random
import shutil

import numpy as np
import pytest
from helpers import DATA

from anydevice import registry, tvmweb
from anydevice.tvmweb import weights

VALUES = {
    "a": np.arange(6, dtype="float32").reshape(2, 3) / 4,
    "b": np.arange(4, dtype="uint32"),
    "c": np.ones(3, "f2"),
}
PARAMS = [
    {"name": "c", "shape": ["width"], "dtype": "float16"},
    {"name": "a", "shape": [2, "width"], "dtype": "float32"},
    {"name": "b", "shape": [4], "dtype": "uint32"},
]

pytestmark = pytest.mark.parametrize("device", ["webgpu"], indirect=True)


@pytest.fixture
def cache(tmp_path):
    return shutil.copytree(DATA / "tvm" / "tensor_cache", tmp_path / "cache")


def assert_uploads(source, device):
    for param, buffer in zip(PARAMS, weights.upload(PARAMS, source, device), strict=True):
        np.testing.assert_array_equal(buffer.read(), VALUES[param["name"]], strict=True)


def test_a_folder_that_tvm_wrote_is_read_under_each_of_its_names(device, cache):
    assert_uploads(cache, device)
    assert_uploads(str(cache / "tensor-cache-b16.json"), device)
    (cache / "tensor-cache.json").rename(cache / "ndarray-cache.json")
    assert_uploads(cache, device)


def test_an_index_may_be_saved_as_windows_and_other_writers_do(device, cache):
    index = json.loads((cache / "tensor-cache.json").read_text(), parse_int=float)
    (cache / "tensor-cache.json").write_text(json.dumps(index), "utf-16")
    assert_uploads(cache, device)


def test_a_mapping_may_hold_buffers_lists_and_other_floats(device):
    assert_uploads({"a": VALUES["a"].tolist(), "b": device.upload(VALUES["b"]), "c": device.upload(np.ones(3))}, device)


def test_a_model_binds_a_folder_with_a_progress_bar_on_a_terminal(device, cache, monkeypatch, capsys):
    index = json.loads((cache / "tensor-cache.json").read_text())
    index["records"][0]["records"][0] |= {"name": "bias", "shape": [6]}
    (cache / "tensor-cache.json").write_text(json.dumps(index))
    with tvmweb.load(DATA / "tvmweb" / "tiny.wasm", device) as model:
        model.bind(cache)
        assert capsys.readouterr().err == ""
        monkeypatch.setenv("FORCE_COLOR", "1")  # Which rich takes for a terminal.
        monkeypatch.setenv("TERM", "xterm")
        model.bind(cache)
        assert "Loading weights" in capsys.readouterr().err
        with pytest.raises(LookupError):
            model.bind({})
        np.testing.assert_array_equal(model.call("forward", np.zeros(6)), VALUES["a"].ravel() + 1)


@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        ({"a": VALUES["a"]}, LookupError, "lack 2 of the model's 3 parameters, such as 'c', 'b'"),
        (VALUES | {"a": np.zeros((2, 4))}, ValueError, r"'a' has shape \(2, 4\), but the model takes \(2, 3\)"),
        (VALUES | {"a": np.zeros(2)}, ValueError, r"'a' has shape \(2,\)"),
        (VALUES | {"b": np.zeros(4)}, TypeError, "'b' is of float64, but the model takes uint32"),
        (VALUES | {"c": np.full(3, 1e6)}, OverflowError, "'c' has values too large for float16"),
        (VALUES | {"c": [1, [2]]}, TypeError, "'c' is not an array"),
        ([VALUES["a"]], TypeError, "mapping or a folder"),
        ("https://ann:secret@127.0.0.1/model", FileNotFoundError, "^weights load from a folder, not a URL"),
        (DATA, FileNotFoundError, "tensor-cache.json"),
        (DATA / "tvmweb" / "tiny.wasm", ValueError, "not a tensor cache's index"),
    ],
)
def test_weights_that_do_not_fit_are_named(device, source, error, words):
    with pytest.raises(error, match=words) as caught:
        weights.upload(PARAMS, source, device)
    assert isinstance(caught.value, registry.Error)


@pytest.mark.parametrize(
    ("file", "damage", "words"),
    [
        ("params_shard_0.bin", lambda data: data[:-1], "33 bytes, not 34"),
        ("params_shard_0.bin", lambda data: b"version git-lfs\n", "Git LFS"),
        ("params_shard_0.bin", lambda data: b"!" + data[1:], "checksum"),
        ("tensor-cache.json", lambda data: data.replace(b"params_shard_0", b"other"), "no file .*other.bin"),
        ("tensor-cache.json", lambda data: data.replace(b"params_", b"../cache/params_"), "outside its folder"),
        ("tensor-cache.json", lambda data: data.replace(b'"byteOffset": 28', b'"byteOffset": 30'), "'c' do not fit"),
        ("tensor-cache.json", lambda data: data.replace(b"float16", b"float8_e5m2"), "float8_e5m2"),
        ("tensor-cache.json", lambda data: data.replace(b"byteOffset", b"offset"), "lacks the field 'byteOffset'"),
    ],
)
def test_a_damaged_folder_is_refused(device, cache, file, damage, words):
    (cache / file).write_bytes(damage((cache / file).read_bytes()))
    with pytest.raises(registry.Error, match=words):
        weights.upload(PARAMS, cache, device)


def test_only_our_errors_come_out_of_a_damaged_index(device, cache):
    text, rng = (cache / "tensor-cache.json").read_text(), random.Random(0)
    odd_values = [None, True, -1, 0, 2**70, 1.5, "", "x\0", "x" * 5000, [], [[]], [0, 2**62], {}, {"name": "a"}]
    refused = 0
    for _ in range(500):
        holder = index = json.loads(text)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = rng.choice(odd_values)
        (cache / "tensor-cache.json").write_text(json.dumps(index))
        try:
            assert_uploads(cache, device) if key != "byteOffset" else weights.upload(PARAMS, cache, device)
        except registry.Error:
            refused += 1
    assert refused > 150
