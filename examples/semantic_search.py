"""Semantic search over a text file, with a model library that MLC publishes for the browser.

    pip install huggingface_hub tokenizers
    python examples/semantic_search.py LIBRARY notes.txt "how do I free memory?" "what runs on the CPU?"

LIBRARY is the path or URL of snowflake-arctic-embed-s-q0f32-ctx512_cs512_batch4-webgpu.wasm, from
web-llm-models/v0_2_80 in github.com/mlc-ai/binary-mlc-llm-libs. It holds no weights; those of intfloat/e5-small-v2,
which has the same architecture, come from Hugging Face.
"""

import argparse
import io
import json
import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from anydevice import registry, tvmweb

MODEL = "intfloat/e5-small-v2"
HEAD_WIDTH = 32


def library_weights(model: tvmweb.Model, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Hugging Face's BERT weights as the library wants them: query, key and value as one matrix."""
    # The fused attention shader of v0_2_80 does not scale its scores, so the query must. Earlier libraries lack it.
    scale = 1 / math.sqrt(HEAD_WIDTH) if "batch_sequence_prefill_kv_kernel" in model.module else 1
    fused = dict(weights)
    for name, query in weights.items():
        if ".query." in name:
            key, value = (weights[name.replace("query", part)] for part in ("key", "value"))
            fused[name.replace("query", "qkv")] = np.concatenate([query * scale, key, value])
    return fused


def embed(model: tvmweb.Model, tokenized: list[list[int]]) -> np.ndarray:
    """One vector of length 1 for each text: the mean of its tokens' states."""
    # The library takes an attention mask and ignores it, so padding would change the answer. Only texts of one length
    # share a batch.
    by_length: dict[int, list[int]] = {}
    for index, tokens in enumerate(tokenized):
        by_length.setdefault(len(tokens), []).append(index)
    most = model.metadata["max_batch_size"]
    means = {}
    for batch in (same[start : start + most] for same in by_length.values() for start in range(0, len(same), most)):
        ids = np.array([tokenized[index] for index in batch])
        means.update(zip(batch, model.call("prefill", ids, np.ones_like(ids)).mean(axis=1), strict=True))
    vectors = np.array([means[index] for index in range(len(tokenized))])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def read_passages(path: Path) -> list[str]:
    """The paragraphs of a file, or its lines if it has only one."""
    data = path.read_bytes()
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace").read().strip()
    paragraphs = re.split(r"\n\s*\n", text)
    return [" ".join(passage.split()) for passage in (paragraphs if len(paragraphs) > 1 else text.splitlines())]


def load_tokenizer(path: str, most: int) -> Any:
    """One that cuts a text to `most` tokens, and does not pad."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled one encodes.
        tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(most), None
        return tokenizer.compile()
    tokenizer.enable_truncation(most)
    tokenizer.no_padding()
    return tokenizer


def search(library: str, passages: list[str], queries: list[str], top: int) -> None:
    from huggingface_hub import hf_hub_download

    model = tvmweb.load(library)
    model.bind(library_weights(model, load_file(hf_hub_download(MODEL, "model.safetensors"))))
    tokenizer = load_tokenizer(hf_hub_download(MODEL, "tokenizer.json"), model.metadata["context_window_size"])

    # E5 was trained with these two prefixes.
    index = embed(model, [tokenizer.encode(f"passage: {passage}").ids for passage in passages])
    for query in queries:
        scores = index @ embed(model, [tokenizer.encode(f"query: {query}").ids])[0]
        print(f"\n{query}")
        for best in np.argsort(-scores)[:top]:
            print(f"  {scores[best]:.3f}  {passages[best][:200]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", help="path or URL of the .wasm library")
    parser.add_argument("file", type=Path, help="the text to search: paragraphs, or one passage a line")
    parser.add_argument("query", nargs="+")
    parser.add_argument("--top", type=int, default=3, help="passages to show for each query")
    args = parser.parse_args()
    try:
        passages = read_passages(args.file)
        if not passages:
            sys.exit(f"{args.file} is empty.")
        search(args.library, passages, args.query, args.top)
    except (registry.Error, OSError) as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: pip install huggingface_hub tokenizers")


if __name__ == "__main__":
    main()
