"""Text from GPT-2, through the model library that MLC publishes for the browser.

    pip install huggingface_hub tokenizers
    python examples/generate_text.py LIBRARY "The capital of France is"

LIBRARY is the path or URL of gpt2-q0f16-ctx1k_cs1k-webgpu.wasm, from web-llm-models/v0_2_48 in
github.com/mlc-ai/binary-mlc-llm-libs. It needs a WebGPU adapter with f16. The weights come from Hugging Face.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator, Mapping

import numpy as np
from safetensors.numpy import load_file

from anydevice import registry, tvmweb

MODEL = "openai-community/gpt2"
END_OF_TEXT = 50256
PAGE_TOKENS = 16  # The library's attention shaders were compiled for pages of this size.


def library_weights(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Hugging Face's GPT-2 weights as the library wants them: with the matrices of its linear layers transposed."""
    renamed = {f"transformer.{name}": array.T if ".c_" in name else array for name, array in weights.items()}
    return renamed | {"lm_head.weight": weights["wte.weight"]}


def generate(model: tvmweb.Model, prompt: list[int]) -> Iterator[int]:
    """The likeliest next token, again and again, until the context is full."""
    context, chunk = model.metadata["context_window_size"], model.metadata["prefill_chunk_size"]
    # One sequence, of up to `context` tokens, with no sliding window. A tuple of integers is a TVM shape.
    cache = model.run("create_tir_paged_kv_cache", (1,), (context,), (chunk,), (PAGE_TOKENS,), (0,))
    model.run("vm.builtin.kv_state_add_sequence", cache, 0)
    tokens, step = prompt, "prefill"
    for _ in range(context - len(prompt)):
        embedded = model.run("embed", np.array(tokens))  # It stays on the device.
        batch = model.run("vm.builtin.reshape", embedded, (1, *embedded.shape))
        model.run("vm.builtin.kv_state_begin_forward", cache, (0,), (len(tokens),))
        logits, _ = model.call(step, batch, cache)
        model.run("vm.builtin.kv_state_end_forward", cache)
        tokens, step = [int(logits.argmax())], "decode"
        if tokens == [END_OF_TEXT]:
            return
        yield tokens[0]


def complete(library: str, prompt: str, count: int) -> None:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    model = tvmweb.load(library)
    model.bind(library_weights(load_file(hf_hub_download(MODEL, "model.safetensors"))))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled one encodes.
        tokenizer = tokenizer.compile()
    print(prompt, end="", flush=True)
    pending = []  # A character may span tokens.
    for token in itertools.islice(generate(model, tokenizer.encode(prompt).ids or [END_OF_TEXT]), count):
        pending.append(token)
        if not (text := tokenizer.decode(pending)).endswith("\N{REPLACEMENT CHARACTER}"):
            print(text, end="", flush=True)
            pending.clear()
    print(tokenizer.decode(pending))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", help="path or URL of the .wasm library")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=30, help="how many to generate, at most")
    args = parser.parse_args()
    try:
        complete(args.library, args.prompt, max(args.tokens, 0))
    except (registry.Error, OSError) as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: pip install huggingface_hub tokenizers")


if __name__ == "__main__":
    main()
