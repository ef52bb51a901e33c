import copy
import json
import os
import pickle
import random
import re

import numpy as np
import pytest
from helpers.bitnet_reference import BUNDLE, CASES, Copy, assert_close, assert_right, random_case, reference

from anydevice import bitnet, registry
from anydevice.bitnet import files


@pytest.fixture
def bundle(tmp_path):
    return Copy(tmp_path / "bundle")


def opened(bundle):
    return bitnet.load(bundle.saved()).layer(bundle.name, "wasm")


@pytest.mark.parametrize("source", [BUNDLE, str(BUNDLE), BUNDLE / "manifest.json", BUNDLE.as_uri()])
def test_a_folder_or_its_manifest_loads(source):
    assert sorted(bitnet.load(source).names) == sorted(CASES)


def test_a_bundle_outlives_a_change_of_folder_and_pickles(monkeypatch, tmp_path):
    monkeypatch.chdir(BUNDLE)
    loaded = bitnet.load("manifest.json")
    monkeypatch.chdir(tmp_path)
    assert_right(pickle.loads(pickle.dumps(loaded)).layer("plain.segments", "wasm"), "plain.segments")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_byte_order_marks_and_crlf(bundle, encoding):
    path = bundle.saved() / "manifest.json"
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert_right(bitnet.load(path).layer(bundle.name, "wasm"), bundle.name)


def test_what_a_bundle_may_leave_out_or_add(bundle):
    whole = np.fromfile(bundle.file("packed_weight"), np.uint8).reshape(80, -1)
    bundle.put("packed_weight", whole[:67])
    bundle.file("layout_header").unlink()
    bundle.layer["layout_header"] = [*map(float, bundle.layer["layout_header"]), 5]
    bundle.layer["novelty"] = bundle.tensors["novelty"] = {"path": "missing.bin"}
    bundle.tensors["bias"]["sha256"] = bundle.tensors["bias"]["sha256"].upper()
    assert_right(opened(bundle), bundle.name)
    bias = np.fromfile(bundle.file("bias"), "<f4")
    bundle.put("bias", [])
    x, y = CASES[bundle.name]
    assert_close(opened(bundle)(x), y - bias)


def header(index, value):
    return lambda b: b.layer["layout_header"].__setitem__(index, value)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda b: b.manifest.update(format="gguf"), "gguf"),
        (lambda b: b.manifest.update(format_version=2), "format_version"),
        (lambda b: b.manifest.update(format_version=True), "format_version"),
        (lambda b: b.manifest.update(layers={}), "layers"),
        (lambda b: b.manifest["layers"].append(b.layer), "two layers"),
        (lambda b: b.layer.update(format="bitnet_w4"), "bitnet_w4"),
        (lambda b: b.layer.update(act_quant_mode="dynamic_int8"), "segments_code3.*mode 'dynamic_int8'"),
        (lambda b: b.layer.update(act_quant_bits=1), "act_quant_bits"),
        (lambda b: b.layer.update(act_quant_bits=9), "act_quant_bits"),
        (lambda b: b.layer.update(in_features=258), "in_features"),
        (lambda b: b.layer.update(out_features=80), "out_features"),
        (lambda b: b.layer["layout_header"].pop(), "13 integers"),
        *((header(index, 2), "version, tile") for index in (0, 1, 2, 9)),
        (header(3, 0), "at least one"),
        (header(4, -1), "at least one"),
        (header(4, 2.5), "integers"),
        (header(5, 64), "padded"),
        (header(5, 81), "padded"),
        (header(6, 256), "padded"),
        (header(6, 304), "padded"),
        (header(6, 320), "rows of 80 bytes"),
        (header(7, 3), "granularity"),
        (header(7, 2), "group size"),
        (header(11, 0), "segment count"),
        (header(11, 2), "scale_values"),
        (lambda b: b.put("packed_weight", np.ones((66, 72))), "67 rows"),
        (lambda b: b.put("packed_weight", np.ones((72, 80))), "72 bytes"),
        (lambda b: b.put("scale_values", [1, 2]), "3 values"),
        (lambda b: b.put("scale_values", [1, 2, np.nan]), "finite"),
        (lambda b: b.put("segment_offsets", [0, 67]), "4 values"),
        (lambda b: b.put("segment_offsets", [1, 2, 3, 67]), "from 0 to 67"),
        (lambda b: b.put("segment_offsets", [0, 2, 3, 68]), "from 0 to 67"),
        (lambda b: b.put("segment_offsets", [0, 2**31 - 1, -5, 67]), "never decrease"),
        (lambda b: b.put("bias", np.ones(66)), "67 values"),
        (lambda b: b.put("act_scale", []), "act_scale"),
        (lambda b: b.put("act_scale", np.nan), "finite"),
        (lambda b: b.tensors.pop("act_scale"), "act_scale is missing"),
        (lambda b: b.tensors["bias"].update(dtype="float16"), "float16"),
        (lambda b: b.tensors["bias"].update(bytes=4), "'bytes' is 4"),
        (lambda b: b.tensors["bias"].update(shape=[-1, -67]), "shape"),
        (lambda b: b.tensors["bias"].update(sha256="../../x"), "hexadecimal"),
        (lambda b: b.tensors["bias"].update(sha256="0" * 64), "checksum"),
        (lambda b: b.file("packed_weight").write_bytes(b"U" * 100), "100 bytes"),
        (lambda b: b.file("bias").write_bytes(bytes(272)), "272 bytes"),
    ],
)
def test_damage_is_refused_with_its_cause(bundle, damage, message):
    damage(bundle)
    with pytest.raises(registry.FormatError, match=message):
        opened(bundle)


@pytest.mark.parametrize(
    "path", ["../bias", "a/../../b", "{}/bias", "..\\bias", "C:bias", "file:///bias", "//host/b", "", "a\0", ".. /b", 5]
)
def test_a_path_cannot_leave_the_bundle(bundle, path, tmp_path):
    bundle.tensors["bias"]["path"] = path.format(tmp_path) if isinstance(path, str) else path
    with pytest.raises(registry.FormatError, match="path"):
        bitnet.load(bundle.saved())


def test_a_link_may_lead_only_inside_the_bundle(bundle, tmp_path):
    link = bundle.file("bias")
    link.symlink_to(link.rename(bundle.folder / "inside"))
    assert_right(opened(bundle), bundle.name)
    (bundle.folder / "inside").symlink_to((bundle.folder / "inside").rename(tmp_path / "outside"))
    with pytest.raises(registry.FormatError, match="outside the bundle"):
        opened(bundle)


def test_missing_files_and_pipes(bundle, tmp_path):
    with pytest.raises(FileNotFoundError, match="manifest.json"):
        bitnet.load(tmp_path)
    bundle.file("bias").unlink()
    with pytest.raises(FileNotFoundError, match="bias"):
        opened(bundle)
    os.mkfifo(bundle.file("bias"))
    with pytest.raises(registry.FileError, match="not a regular file"):
        opened(bundle)


def test_limits(bundle, monkeypatch):
    bundle.tensors["bias"].update(shape=[2**40], bytes=2**42)
    with pytest.raises(registry.LimitError, match="the most is"):
        bitnet.load(bundle.saved())
    bundle.layer["layout_header"][4] = 2**31
    with pytest.raises(registry.LimitError, match="too large"):
        bitnet.load(bundle.saved())
    (bundle.folder / "manifest.json").write_text("[" * 10**6)
    with pytest.raises(registry.FormatError, match="JSON"):
        bitnet.load(bundle.folder)
    monkeypatch.setattr(files, "MAX_JSON_BYTES", 100)
    with pytest.raises(registry.LimitError, match="100 bytes"):
        bitnet.load(bundle.folder)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bitnet.load(BUNDLE).layer("plain.segment"), KeyError, "'plain.segments'"),
        (lambda: bitnet.load(BUNDLE).layer(0), TypeError, "str"),
        (lambda: bitnet.load(BUNDLE).layers("plain.wide"), TypeError, "layer"),
        (lambda: bitnet.load(None), TypeError, "path"),
        (lambda: bitnet.load("a\0b"), OSError, "cannot read"),
        (lambda: bitnet.load("ftp://"), ValueError, "ftp://"),
        (lambda: bitnet.load("http://"), ValueError, "no host"),
        (lambda: bitnet.load(BUNDLE, timeout=0), ValueError, "timeout"),
        (lambda: bitnet.load(BUNDLE, progress="yes"), TypeError, "progress"),
        (lambda: bitnet.load(BUNDLE / "cases.npz"), ValueError, "JSON"),
        (lambda: bitnet.save({}, "folder"), TypeError, "a folder and a dict"),
        (lambda: bitnet.save(BUNDLE / "cases.npz", {}), OSError, "cannot write"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message) as raised:
        call()
    assert isinstance(raised.value, registry.Error)


def test_fuzzed_manifests_give_only_our_errors(bundle):
    rng, sound = random.Random(0), copy.deepcopy(bundle.manifest)
    values = [None, True, -1, 0, 1, 2, 3, 16, 64, 2**31, 10**30, 0.5, float("nan"), "", "none", "\ud800", [], [0], {}]
    x, loaded = CASES[bundle.name][0], 0
    for _ in range(600):
        manifest = {key: copy.deepcopy(sound[key]) for key in ("format", "format_version", "layers")}
        node = manifest["layers"][0] if rng.random() < 0.9 else manifest
        while True:
            key = rng.choice(
                list(node) + ["tensors"] * 5 * ("tensors" in node) if type(node) is dict else range(len(node))
            )
            if not (isinstance(node[key], dict | list) and node[key]) or rng.random() < 0.1:
                break
            node = node[key]
        node.pop(key) if rng.random() < 0.2 else node.__setitem__(key, rng.choice(values))
        text = bytearray(json.dumps(manifest).encode())
        if rng.random() < 0.1:
            text[rng.randrange(len(text))] = rng.randrange(256)
        (bundle.folder / "manifest.json").write_bytes(text)
        try:
            layers = bitnet.load(bundle.folder).layers(device="wasm")
        except registry.Error:
            continue
        loaded += sum(layer(x).shape == (len(x), 67) for layer in layers.values())
    assert 20 < loaded < 400


def test_saved_layers_load_again_and_match_the_exporter(tmp_path):
    bitnet.save(tmp_path, bitnet.load(BUNDLE).layers(device="wasm"))
    again = bitnet.load(tmp_path)
    assert again.names == bitnet.load(BUNDLE).names
    for name, layer in again.layers(device="wasm").items():
        assert_right(layer, name)
    ours, theirs = (
        {layer["name"]: layer for layer in json.loads((folder / "manifest.json").read_bytes())["layers"]}
        for folder in (tmp_path, BUNDLE)
    )
    for name in ("plain.aligned", "plain.odd_row_scales", "int8.large", "int2.ties"):
        for layer in (ours[name], theirs[name]):
            for tensor in layer["tensors"].values():
                del tensor["path"]
        assert ours[name] == theirs[name]


def test_save_keeps_int8_layers_and_awkward_names(device, tmp_path):
    cases = {name: random_case(5, 9, 2, seed=seed) for seed, name in enumerate(["a.b", "a_b", "A.b", "../ö" * 90, ""])}
    bitnet.save(tmp_path, {n: bitnet.Linear(*case[:3], device=device, activations="int8") for n, case in cases.items()})
    for name, case in cases.items():
        assert_close(bitnet.load(tmp_path).layer(name, device)(case[3]), reference(*case, "int8"))
    assert all(re.fullmatch(r"[\w.]+", path.name) for path in tmp_path.rglob("*"))
    assert "act_scale" not in (tmp_path / "manifest.json").read_text()  # So a browser fails, and does not misread.


def test_a_failed_save_leaves_the_old_bundle(tmp_path):
    bitnet.save(tmp_path, {"a": bitnet.Linear([[1]], device="wasm")})
    by_row = bitnet.Linear([[1]], device="wasm", activations="static_int8", input_scale=[1, 2])
    with pytest.raises(registry.NotSupported, match="each row"):
        bitnet.save(tmp_path, {"a": bitnet.Linear([[-1]], device="wasm"), "b": by_row})
    assert bitnet.load(tmp_path).layer("a", "wasm")([3]) == 3
