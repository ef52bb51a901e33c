"""A BERT encoder in NumPy, as the reference for the published embedding library. Weights have Hugging Face's names."""

import math
import os

import numpy as np
from safetensors.numpy import load_file

LAYERS, HEADS, WIDTH, INNER, VOCABULARY, POSITIONS = 12, 12, 384, 1536, 30522, 512


def random_weights(seed=0):
    """Weights of e5-small-v2's shapes, for a machine that cannot download it."""
    rng = np.random.default_rng(seed)
    shapes = {
        "embeddings.word_embeddings": (VOCABULARY, WIDTH),
        "embeddings.position_embeddings": (POSITIONS, WIDTH),
        "embeddings.token_type_embeddings": (2, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    for layer in range(LAYERS):
        parts = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
        parts |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
        parts |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER), "output.LayerNorm": (WIDTH,)}
        shapes |= {f"encoder.layer.{layer}.{name}": shape for name, shape in parts.items()}
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.standard_normal(shape, np.float32) * 0.04 + ("LayerNorm" in name)
        if not name.endswith("_embeddings"):
            weights[f"{name}.bias"] = rng.standard_normal(shape[0], np.float32) * 0.04
    return weights


def encode(weights, ids):
    """The last hidden states, in float64."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T.astype(np.float64) + weights[f"{name}.bias"]

    def norm(x, name):
        normal = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return normal * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def heads(x):
        return x.reshape(*ids.shape, HEADS, -1).swapaxes(1, 2)

    x = weights["embeddings.word_embeddings.weight"][ids].astype(np.float64)
    x += weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        q, k, v = (heads(linear(x, f"{layer}.attention.self.{part}")) for part in ("query", "key", "value"))
        scores = q @ k.swapaxes(2, 3) / math.sqrt(q.shape[-1])
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape)
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm")
        inner = linear(x, f"{layer}.intermediate.dense")
        inner *= 0.5 * (1 + np.vectorize(math.erf)(inner / math.sqrt(2)))
        x = norm(x + linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return x


def load_weights():
    """Those of e5-small-v2, unless ANYDEVICE_TVMWEB_WEIGHTS is "random" or names a .safetensors file."""
    source = os.environ.get("ANYDEVICE_TVMWEB_WEIGHTS")
    if source == "random":
        return random_weights()
    if source is None:
        from huggingface_hub import hf_hub_download

        source = hf_hub_download("intfloat/e5-small-v2", "model.safetensors")
    return load_file(source)
