import json
import random
import shutil

import numpy as np
import pytest
from helpers.bitnet_reference import assert_close, random_case, reference

from anydevice import bitnet, registry

NAME = "model.layers.0.mlp.up_proj"
WEIGHT, _, BIAS, X = random_case(36, 50, 2, 3)
GAINS = np.linspace(-1, 2, 50, dtype=np.float32)
PACKED = sum((band + 1).astype(np.uint8) << 2 * i for i, band in enumerate(np.split(WEIGHT, 4)))
BF16_2_5 = np.uint16([0x4020])


def write_tensors(path, tensors):
    """A safetensors file, in which uint16 stands for bfloat16: the library cannot write that from NumPy."""
    names = {"uint8": "U8", "uint16": "BF16", "float16": "F16", "float32": "F32", "int32": "I32"}
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        span = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": names[array.dtype.name], "shape": array.shape, "data_offsets": span}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def write_model(folder, config=(), **changes):
    config = {"quantization_config": {"quant_method": "bitnet", **dict(config)}}
    (folder / "config.json").write_text(json.dumps(config), "utf-8-sig")
    parts = {"weight": PACKED, "weight_scale": BF16_2_5, "bias": BIAS, "rms_norm.weight": GAINS} | changes
    tensors = {f"{NAME}.{role}": array for role, array in parts.items() if array is not None}
    tensors |= dict.fromkeys(["model.embed_tokens.weight", "lm_head.weight"], np.ones((4, 50), np.float32))
    write_tensors(folder / "model.safetensors", tensors)
    return tensors


@pytest.mark.parametrize(
    ("config", "changes", "scale", "bias"),
    [
        ({}, {}, 1 / 2.5, BIAS),
        ({"quantization_mode": "online"}, {"bias": None, "weight_scale": np.float16([2.5])}, 1 / 2.5, None),
        ({"linear_class": "autobitlinear"}, {}, 2.5, BIAS * 2.5),
        ({"linear_class": "autobitlinear"}, {"weight": WEIGHT.astype(np.float16)}, 2.5, BIAS * 2.5),
        (
            {"linear_class": "autobitlinear", "quantization_mode": "online"},
            {"weight": WEIGHT.astype(np.float32), "weight_scale": None},
            np.abs(WEIGHT).mean(),
            BIAS,
        ),
    ],
)
def test_each_class_and_mode(tmp_path, config, changes, scale, bias):
    write_model(tmp_path, config, **changes)
    for source in (tmp_path, tmp_path / "config.json", tmp_path / "model.safetensors"):
        model = bitnet.load(source)
        assert model.names == [NAME]
        assert_close(model.layer(NAME, "wasm")(X), reference(WEIGHT, scale, bias, X, "int8"))


def test_rms_norm_on_each_device_and_through_save(device, tmp_path):
    write_model(tmp_path, {"use_rms_norm": True, "rms_norm_eps": 0.01})
    x = X * np.float32([[0], [1e-7], [30]])
    normed = GAINS * (x / np.sqrt((x * x).mean(-1, keepdims=True) + np.float32(0.01)))
    layer = bitnet.load(tmp_path).layer(NAME, device)
    bitnet.save(tmp_path / "saved", {NAME: layer})
    for each in (layer, bitnet.load(tmp_path / "saved").layer(NAME, device)):
        assert_close(each(x), reference(WEIGHT, 1 / 2.5, BIAS, normed, "int8"))
        assert_close(each(x[0, 2]), reference(WEIGHT, 1 / 2.5, BIAS, normed[0, 2], "int8"))


def test_a_layer_spread_over_linked_shards(tmp_path):
    tensors, folder = write_model(tmp_path), tmp_path / "snapshot"
    folder.mkdir()
    shutil.copy(tmp_path / "config.json", folder)
    shards = {name: f"model-{number}.safetensors" for number, name in enumerate(tensors)}
    for name, shard in shards.items():
        write_tensors(tmp_path / shard, {name: tensors[name]})
        (folder / shard).symlink_to(tmp_path / shard)
    index = folder / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": shards}))
    assert_close(bitnet.load(folder).layer(NAME, "wasm")(X), reference(WEIGHT, 1 / 2.5, BIAS, X, "int8"))
    with pytest.raises(registry.FormatError, match="weight_scale is missing.*folder"):
        bitnet.load(folder / "model-0.safetensors").layer(NAME, "wasm")
    index.write_text(json.dumps({"weight_map": {"a": "../model.safetensors"}}))
    with pytest.raises(registry.FormatError, match="outside"):
        bitnet.load(index)


@pytest.mark.parametrize(
    ("skipped", "names"),
    [([], [NAME, "lm_head"]), (["up_proj"], ["lm_head"]), (["model.layers.*.mlp"], ["lm_head"])]
    + [(["model.layer"], ["lm_head"])],
)
def test_modules_to_not_convert(tmp_path, skipped, names):
    config = {"linear_class": "autobitlinear", "quantization_mode": "online", "modules_to_not_convert": skipped}
    write_model(tmp_path, config, weight=WEIGHT.astype(np.float32))
    assert sorted(bitnet.load(tmp_path).names) == sorted(names)


ONLINE = {"linear_class": "autobitlinear", "quantization_mode": "online"}


@pytest.mark.parametrize(
    ("key", "by_version"),
    [
        ("model.layers.1", ["1 10", "1 10", "1"]),
        ("model.layers.1.", ["1", "1 10", "1 10"]),
        ("layers.1", ["1 10", "", ""]),
        ("0.mlp.up_proj", ["0 10", "0 10", "0 10"]),
        (r"^model\.layers\.\d\.", ["", "0 1", "0 1"]),
        (".*0.*up", ["", "0 10", ""]),
        (".*" * 100 + "x", ["", "", ""]),
    ],
)
def test_each_version_of_transformers_has_its_own_rule_for_skipping(tmp_path, key, by_version):
    names = {f"model.layers.{n}.mlp.up_proj": n for n in ("0", "1", "10")} | {"other": ""}
    write_tensors(tmp_path / "model.safetensors", {f"{name}.weight": np.ones((4, 4), np.float32) for name in names})
    config = ONLINE | {"quant_method": "bitnet", "modules_to_not_convert": [key]}
    for version, era in {"4.52.0.dev0": 0, "5.20.2": 1, None: 1, "5.21.0": 2}.items():
        (tmp_path / "config.json").write_text(
            json.dumps({"quantization_config": config, "transformers_version": version})
        )
        converted = bitnet.load(tmp_path).names
        assert [n for name, n in names.items() if name not in converted] == by_version[era].split(), version


@pytest.mark.parametrize(
    ("config", "changes", "message"),
    [
        ({"quant_method": "gptq"}, {}, "gptq"),
        ({"linear_class": "other"}, {}, "other"),
        ({"quantization_mode": "later"}, {}, "later"),
        ({"use_rms_norm": True, "rms_norm_eps": "small"}, {}, "rms_norm_eps"),
        ({"use_rms_norm": True}, {"rms_norm.weight": None}, "rms_norm.weight is missing"),
        ({"use_rms_norm": True}, {"rms_norm.weight": BIAS}, "RMS norm"),
        (ONLINE, {}, "packed"),
        (ONLINE | {"modules_to_not_convert": ["(a+)+$"]}, {}, "no pattern"),
        (ONLINE | {"modules_to_not_convert": ["model.layers.1*"]}, {}, "no pattern"),
        ({}, {"weight": PACKED | 0xC0}, "code 3"),
        ({}, {"weight": WEIGHT * np.float32(0.3)}, "-1, 0 or 1"),
        ({}, {"weight": WEIGHT.astype(np.int32)}, "I32"),
        ({}, {"weight": PACKED[:0]}, "matrix"),
        ({}, {"weight": None}, "no ternary layer"),
        ({}, {"weight_scale": np.float32([0])}, "finite"),
        ({}, {"weight_scale": BIAS}, "one number"),
        ({}, {"bias": GAINS}, "bias"),
    ],
)
def test_bad_models_are_refused(tmp_path, config, changes, message):
    write_model(tmp_path, config, **changes)
    with pytest.raises(registry.FormatError, match=message):
        bitnet.load(tmp_path).layer(NAME, "wasm")


def test_the_class_is_never_guessed(tmp_path):
    write_model(tmp_path)
    (tmp_path / "config.json").unlink()
    with pytest.raises(FileNotFoundError, match="multiply or divide"):
        bitnet.load(tmp_path / "model.safetensors")


def test_cut_and_fuzzed_files_give_only_our_errors(tmp_path):
    write_model(tmp_path, {"use_rms_norm": True})
    rng, refused = random.Random(0), 0
    for path in (tmp_path / "model.safetensors", tmp_path / "config.json"):
        sound = path.read_bytes()
        for _ in range(200):
            data = bytearray(sound[: rng.randrange(1, len(sound))] if rng.random() < 0.1 else sound)
            data[rng.randrange(min(len(data), 700))] = rng.choice([rng.randrange(256), *b"019-"])
            path.write_bytes(data)
            try:
                bitnet.load(tmp_path).layers(device="wasm")
            except registry.Error:
                refused += 1
        path.write_bytes(sound)
    assert 100 < refused < 400


@pytest.mark.parametrize("norm", [False, True])
@pytest.mark.parametrize("kind", ["bitlinear", "offline", "online"])
def test_against_the_layers_of_transformers(tmp_path, kind, norm):
    torch = pytest.importorskip("torch")
    theirs = pytest.importorskip("transformers.integrations.bitnet")
    from safetensors.torch import save_file

    torch.manual_seed(0)
    options = {"bias": True, "dtype": torch.float32, "use_rms_norm": norm}
    packed = theirs.pack_weights(torch.tensor(WEIGHT))
    if kind == "bitlinear":
        layer = theirs.BitLinear(50, 36, **options)
    else:
        layer = theirs.AutoBitLinear(50, 36, online_quant=kind == "online", **options)
    state = {role: torch.rand(tensor.shape).bfloat16() + 0.5 for role, tensor in layer.state_dict().items()}
    state["weight"] = torch.randn(36, 50).bfloat16() if kind == "online" else packed
    for role, tensor in layer.state_dict().items():  # Not load_state_dict: only some versions unpack there.
        tensor.copy_(torch.tensor(WEIGHT) if (kind, role) == ("offline", "weight") else state[role])
    config = {} if kind == "bitlinear" else {"linear_class": "autobitlinear", "quantization_mode": kind}
    write_model(tmp_path, config | {"use_rms_norm": norm})
    save_file({f"{NAME}.{role}": tensor for role, tensor in state.items()}, tmp_path / "model.safetensors")
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        expected = layer(torch.tensor(X)).numpy()
    assert_close(bitnet.load(tmp_path).layer(NAME, "wasm")(X), expected)
