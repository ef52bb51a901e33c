"""MLC's own libraries, which CI cannot have. Each test runs when an environment variable gives a path or URL.

ANYDEVICE_TVMWEB_LIBRARY  v0_2_80/snowflake-arctic-embed-s-q0f32-ctx512_cs512_batch4-webgpu.wasm
ANYDEVICE_TVMWEB_GPT2     v0_2_48/gpt2-q0f16-ctx1k_cs1k-webgpu.wasm
"""

import itertools
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, bert
from helpers.devices import open_or_skip
from safetensors.numpy import load_file

from anydevice import tvmweb

EXAMPLES = ROOT / "examples"
# "query: how much protein should a female eat" and "passage: the summit is the top of a hill", as BERT's tokens.
IDS = np.array(
    [
        [101, 23032, 1024, 2129, 2172, 5250, 2323, 1037, 2931, 4521, 1029, 102],
        [101, 6019, 1024, 1996, 6465, 2003, 1996, 2327, 1997, 1037, 2940, 102],
    ]
)


def named_by(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} does not name a published library")


@pytest.fixture(scope="module")
def weights():
    named_by("ANYDEVICE_TVMWEB_LIBRARY")
    return bert.load_weights()


@pytest.fixture(scope="module")
def model(weights):
    with open_or_skip("webgpu") as device, tvmweb.load(named_by("ANYDEVICE_TVMWEB_LIBRARY"), device) as model:
        model.bind(runpy.run_path(EXAMPLES / "semantic_search.py")["library_weights"](model, weights))
        yield model


def prefill(model, ids):
    return model.call("prefill", ids, np.ones_like(ids))


@pytest.mark.parametrize("ids", [IDS, IDS[:1, :5], np.tile(IDS, (2, 3))], ids=["2x12", "1x5", "4x36"])
def test_embeddings_match_numpy(model, weights, ids):
    error = np.abs(prefill(model, ids) - bert.encode(weights, ids)).max()
    print(f"largest error on {model.device}: {error:.2g}")
    assert error < 1e-4


def test_a_forward_pass_is_127_launches(model):
    with model.device.profile() as profile:
        prefill(model, IDS[:1, :3])
    assert sum(record.kind == "launch" for record in profile.records) == 127
    assert (len(model.module.fmap), len(model.metadata["params"])) == (38, 149)


def test_a_failed_check_has_its_message_and_the_model_goes_on(model):
    before = prefill(model, IDS[:1, :3])
    with pytest.raises(tvmweb.GuestError, match="expect Tensor with dtype int32 but get float32"):
        prefill(model, IDS.astype("float32"))
    np.testing.assert_array_equal(prefill(model, IDS[:1, :3]), before)


def test_the_librarys_pool_can_be_emptied_between_calls(model):
    """The host does this by itself when the pool grows, which this model's static memory plan never makes it do."""
    before, used = prefill(model, IDS[:1, :3]), model.device.memory().used
    model.call("vm.builtin.memory_manager.clear")
    assert model.device.memory().used < used
    np.testing.assert_array_equal(prefill(model, IDS[:1, :3]), before)


def test_memory_is_flat(model):
    def levels():
        sandbox = model._runtime.sandbox
        heap_top = sandbox.call("TVMWasmAllocSpace", 2**23)  # Too large for any hole, so it lands at the top.
        sandbox.call("TVMWasmFreeSpace", heap_top)
        memory = model.device.memory()
        return memory.used + memory.pooled, heap_top, len(model._runtime._handlers)

    for _ in range(3):
        prefill(model, IDS)
    before = levels()
    for _ in range(5 if model.device.attrs.software else 1000):  # A pass takes a second on a software adapter.
        prefill(model, IDS)
    assert levels() == before


def test_the_search_example_finds_the_passage(tmp_path):
    library = named_by("ANYDEVICE_TVMWEB_LIBRARY")
    if "ANYDEVICE_TVMWEB_WEIGHTS" in os.environ:
        pytest.skip("the example downloads its weights, and ANYDEVICE_TVMWEB_WEIGHTS says that this machine cannot")
    text = tmp_path / "notes.txt"
    text.write_text("Knead the dough and let it rise.\nJupiter is the largest planet.\nThe striker scored twice.\n")
    command = [sys.executable, EXAMPLES / "semantic_search.py", library, text, "astronomy", "baking bread", "--top=1"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n")
    assert "Jupiter" in lines[2]
    assert "dough" in lines[5]


def test_gpt2_continues_a_prompt_as_pytorch_does(open_device):
    library = named_by("ANYDEVICE_TVMWEB_GPT2")
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    example = runpy.run_path(EXAMPLES / "generate_text.py")
    if os.environ.get("ANYDEVICE_TVMWEB_WEIGHTS"):  # A machine that cannot download.
        torch.manual_seed(0)
        reference = transformers.GPT2LMHeadModel(transformers.GPT2Config(initializer_range=0.04)).eval()
        weights = {name: tensor.numpy() for name, tensor in reference.transformer.state_dict().items()}
    else:
        from huggingface_hub import hf_hub_download

        reference = transformers.GPT2LMHeadModel.from_pretrained(example["MODEL"])
        weights = load_file(hf_hub_download(example["MODEL"], "model.safetensors"))
    prompt = [464, 3139, 286, 4881, 318]  # "The capital of France is"

    with tvmweb.load(library, open_device("webgpu")) as model:
        model.bind(example["library_weights"](weights))
        tokens = list(itertools.islice(example["generate"](model, prompt), 16))  # Into the cache's second page.

    with torch.no_grad():
        logits = reference(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1].numpy()
    # In half precision a near tie may go either way. GPT-2's logits are near -100, where f16 steps by 1/16.
    shortfall = logits.max(axis=1) - logits[np.arange(16), tokens]
    print(f"tokens {tokens}, {np.count_nonzero(shortfall == 0)} of 16 PyTorch's likeliest")
    assert shortfall.max() < 0.01 * np.abs(logits).max()
    assert np.count_nonzero(shortfall) <= 2
