"""examples/chat.py beside transformers in float32: on tiny random models, and on the real one."""

import itertools
import json
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT
from helpers.devices import compile_cuda, library_or_skip

torch, transformers = library_or_skip("torch"), library_or_skip("transformers")
EXAMPLE = ROOT / "examples" / "chat.py"
chat = SimpleNamespace(**runpy.run_path(EXAMPLE))

# Nothing here fills a block or a tile, and the heads together are wider than the model.
TINY = {
    "vocab_size": 259,
    "hidden_size": 60,
    "intermediate_size": 100,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 12,
    "max_position_embeddings": 300,
    "initializer_range": 0.2,
}
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
PROMPT = np.random.default_rng(0).integers(259, size=280).tolist()
on_cpu = pytest.mark.parametrize("device", ["cpu"], indirect=True)


def edit(path, **changes):
    """Change a JSON file. None takes a key out."""
    changed = json.loads(path.read_text()) | changes
    path.write_text(json.dumps({key: value for key, value in changed.items() if value is not None}))


def save_tiny(folder, shard="1GB", **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**{"model_type": "llama"} | TINY | changes)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for gain in (each for each in model.parameters() if each.ndim == 1):
        torch.nn.init.uniform_(gain, 0.5, 1.5)
    model.bfloat16().save_pretrained(folder, max_shard_size=shard)
    return folder


def reference(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)


def assert_agrees(model, theirs, prompt, count):
    """The logits of each step are theirs, and so is each token, unless two are as near as those may be wrong."""
    steps = [(token, model.logits.read()[0]) for token in itertools.islice(model.generate(prompt), count)]
    tokens, logits = (list(each) for each in zip(*steps, strict=True))
    expected = theirs(torch.tensor([prompt + tokens[:-1]]), logits_to_keep=count).logits[0].numpy()
    tolerance = 2e-5 * np.abs(expected).max()
    np.testing.assert_allclose(np.array(logits)[:, : model.vocabulary], expected, rtol=0, atol=tolerance)
    assert (expected.max(1) - expected[range(count), tokens]).max() <= 2 * tolerance
    return tokens


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("tiny"), shard="40KB")


def test_a_tiny_model_in_shards(device, tiny):
    assert len(list(tiny.glob("*.safetensors"))) > 1
    model, theirs = chat.load(device, tiny, 4096), reference(tiny)
    tokens = assert_agrees(model, theirs, PROMPT, 8)
    assert_agrees(model, theirs, PROMPT + tokens + [258], 2)
    assert_agrees(model, theirs, PROMPT[:60] + [7], 8)  # The cache is now stale past its end.
    assert_agrees(model, theirs, [258], 2)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
def test_the_launch_shapes_of_a_gpu(device, tmp_path):
    save_tiny(tmp_path, hidden_size=192, intermediate_size=1024, head_dim=64, initializer_range=0.05)
    assert_agrees(chat.load(device, tmp_path, 300, chat.GPU), reference(tmp_path), PROMPT[:33], 3)


@pytest.mark.slow
def test_nvrtc_takes_the_kernels():
    layers = (576, 1e-5, chat.rotate), (576, 1e-5, chat.swiglu), (1536, None, chat.add), (576, 1e-5, chat.store)
    kernels = [chat.make_linear(288, width, chat.GPU, *more)[0] for width, *more in layers]
    for kernel in (*kernels, *chat.make_attention(3, 64, chat.GPU.keys, chat.GPU.splits), chat.embed):
        assert compile_cuda(kernel.module.source(kernel.__name__, "cuda"))


@on_cpu
@pytest.mark.parametrize(
    "made, written",
    [
        ({"tie_word_embeddings": True}, {}),
        ({"model_type": "mistral"}, {}),
        ({}, {"rope_parameters": {"rope_type": "llama3", "rope_theta": 500.0, **LLAMA3}}),
        ({}, {"rope_parameters": None, "rope_theta": 500, "rope_scaling": {"rope_type": "llama3", **LLAMA3}}),
        ({}, {"rope_parameters": None, "rope_scaling": {"type": "linear", "factor": 4.0}}),
        ({"hidden_size": 72, "num_key_value_heads": 6}, {"head_dim": None, "num_key_value_heads": None}),
    ],
    ids=["tied", "mistral", "rope_parameters", "rope_scaling", "linear", "defaults"],
)
def test_other_configurations(device, tmp_path, made, written):
    edit(save_tiny(tmp_path, **made) / "config.json", **written)
    assert_agrees(chat.load(device, tmp_path, 300), reference(tmp_path), PROMPT[:70], 3)


@on_cpu
@pytest.mark.parametrize(
    "changes, message",
    [
        ({"model_type": "gemma"}, "model_type is gemma: choose one where it is llama or mistral"),
        ({"rope_scaling": {"type": "yarn", "factor": 2}}, "rope_type is yarn"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "rope_type is dynamic"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor is 0.5"),
        ({"attention_bias": True}, "attention_bias is True"),
        ({"hidden_act": "gelu"}, "hidden_act is gelu"),
        ({"intermediate_size": 102}, "intermediate_size % 4 is 2"),
        ({"intermediate_size": 104}, r"gate_proj is \(100, 60\)"),
        ({"num_key_value_heads": 4}, "num_attention_heads % num_key_value_heads is 2"),
        ({"num_hidden_layers": 3}, "no model.layers.2.self_attn.q_proj.weight"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(device, tiny, tmp_path, changes, message):
    edit(shutil.copytree(tiny, tmp_path / "copy") / "config.json", **changes)
    with pytest.raises(ValueError, match=message):
        chat.load(device, tmp_path / "copy", 300)


@on_cpu
def test_weights_of_another_type_are_refused(device, tiny, tmp_path):
    reference(tiny).half().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="q_proj is float16: choose one where it is bfloat16"):
        chat.load(device, tmp_path, 300)


@on_cpu
def test_the_ends_of_the_context(device, tmp_path):
    model = chat.load(device, save_tiny(tmp_path, model_type="mistral", sliding_window=20), 4096)
    assert_agrees(model, reference(tmp_path), PROMPT[:18], 3)
    for length, count in (18, 4), (21, 1):
        with pytest.raises(ValueError, match="21 tokens do not fit a context of 20"):
            list(itertools.islice(model.generate(PROMPT[:length]), count))
    for prompt in [], [259], [-1]:
        with pytest.raises(ValueError, match="one token or more, each from 0 to 258"):
            next(model.generate(prompt))


@on_cpu
def test_cut_weights_are_a_message(device, tiny, tmp_path, monkeypatch):
    shard = next(shutil.copytree(tiny, tmp_path / "copy").glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-9])
    monkeypatch.setattr(sys, "argv", ["chat.py", "hi", f"--model={shard.parent}", "--device=cpu"])
    with pytest.raises(SystemExit, match="deserializing"):
        chat.main()


@pytest.fixture(scope="module")
def smol():
    try:
        return chat.locate(chat.MODEL)
    except OSError as error:
        pytest.skip(f"{chat.MODEL} cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def peer(smol):
    return transformers.AutoTokenizer.from_pretrained(smol), reference(smol)


@pytest.mark.slow
def test_the_real_model(device, smol, peer):
    tokenizer, theirs = peer
    prompt, count = tokenizer.encode("The capital of France is"), 4 if device.attrs.software else 24
    tokens = assert_agrees(chat.load(device, smol, 64), theirs, prompt, count)
    assert tokenizer.decode(tokens).startswith(" Paris")


@pytest.mark.slow
@on_cpu
def test_a_chat_of_two_turns_as_a_user_runs_it(device, smol, peer):
    (tokenizer, theirs), messages, replies = peer, [], []
    turns = ["Name a colour. 🙂", "What did I just ask?"]
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        tokens = theirs.generate(**prompt, max_new_tokens=16, do_sample=False)[0, prompt["input_ids"].shape[1] :]
        replies.append(tokenizer.decode(tokens, skip_special_tokens=True))
        messages.append({"role": "assistant", "content": replies[-1]})
    command = [sys.executable, "-Xutf8", EXAMPLE, "--model", smol, "--device", device.name, "--context", "128"]
    lines = "\n".join([*turns, "long " * 99])
    done = subprocess.run([*command, "--max-tokens", "16"], input=lines, capture_output=True, encoding="utf-8")
    assert done.stdout == "".join(f"{reply}\n" for reply in replies)
    assert done.returncode == 1 and "do not fit a context of 128" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
@on_cpu
def test_a_prompt_that_is_not_utf_8_is_a_message(device, smol, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["chat.py", "caf\udce9", f"--model={smol}", "--device=cpu"])
    with pytest.raises(SystemExit, match="can't decode byte 0xe9"):
        chat.main()


@on_cpu
def test_a_template_in_a_file_several_end_tokens_and_a_character_of_four(device, tiny, tmp_path):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    folder, model = shutil.copytree(tiny, tmp_path / "copy"), chat.load(device, tiny, 300)
    *smile, letter, end = assert_agrees(model, reference(folder), [1, 20], 6)
    [(spelling, _)] = pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str("🙂")
    tokenizer = Tokenizer(models.BPE({"^": 1, "?": 20, "a": letter, **dict(zip(spelling, smile, strict=True))}, []))
    tokenizer.decoder = decoders.ByteLevel()
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), "utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"bos_token": {"content": "^"}}))
    with pytest.raises(ValueError, match="no single chat template"):
        chat.Chat(model, folder)
    (folder / "chat_template.jinja").write_text("{{ bos_token }}{{ messages[0].content }}")
    edit(folder / "generation_config.json", eos_token_id=[0, end])
    assert list(chat.Chat(model, folder).reply("?", 999)) == ["🙂", "a"]
    assert model.cached == [1, 20, *smile, letter]
