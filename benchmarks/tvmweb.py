"""A published embedding library under our host: its overhead, and its speed beside PyTorch on the CPU.

    ANYDEVICE_TVMWEB_LIBRARY=snowflake-arctic-embed-s-q0f32-ctx512_cs512_batch4-webgpu.wasm python benchmarks/tvmweb.py

The library is that of web-llm's v0_2_80, with the weights of tests/helpers/bert.py. A pass is timed from NumPy
token ids to NumPy hidden states. Its budget, which applies on a GPU, is twice the device time of its 127 kernels, or
5 ms if that is more. That time is the profiler's sum or a replayed graph's, whichever is less. PyTorch runs the same
weights and ids in float32 on all its threads, and the two results must agree within 1e-4.
"""

import os
import runpy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import best_of, duration, heading, report

from anydevice import devices, registry, tvmweb

ROOT = Path(__file__).parents[1]
SHAPES = [(1, 16), (4, 32), (4, 128)]  # Sentences, and tokens in each.
LEAST_BUDGET = 5e-3
LAYER_PARTS = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def kernel_seconds(model: tvmweb.Model, ids: np.ndarray) -> float:
    """Either measure can only be too long, so the shorter counts."""
    dev = model.device
    with dev.profile() as profile:
        forward(model, ids)
    with dev.capture() as graph:
        model.run("prefill", ids, np.ones_like(ids))
    start = dev.event()
    for _ in range(3):
        graph.replay()
    replayed = start.elapsed(dev.event()) / 3
    return min(replayed, sum(record.seconds for record in profile.records if record.kind == "launch"))


def queueing_seconds(model: tvmweb.Model, ids: np.ndarray) -> float:
    """The host's own share: from the call until the last launch is queued."""
    model.device.sync()
    start = time.perf_counter()
    model.run("prefill", ids, np.ones_like(ids))
    return time.perf_counter() - start


def forward(model: tvmweb.Model, ids: np.ndarray) -> np.ndarray:
    return model.call("prefill", ids, np.ones_like(ids))


def overhead(model: tvmweb.Model, batches: list[np.ndarray], rounds: int) -> None:
    heading(f"A forward pass on {model.device.attrs.name}, beside its budget")
    for ids in batches:
        [ours] = best_of(partial(forward, model, ids), rounds=rounds)
        kernels = min(kernel_seconds(model, ids) for _ in range(min(rounds, 3)))
        queueing = min(queueing_seconds(model, ids) for _ in range(rounds))
        what = f"{len(ids)} x {ids.shape[1]} tokens (queued in {duration(queueing)})"
        target = None if model.device.attrs.software else 1
        report(what, ours, f"budget (kernels: {duration(kernels)})", max(2 * kernels, LEAST_BUDGET), target)


def pytorch_bert(weights: dict[str, np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """BERT as PyTorch's own encoder layers, which take its fused inference path."""
    import torch

    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    layers = torch.nn.Sequential()
    for prefix in (f"encoder.layer.{index}." for index in range(12)):
        state = {}
        for kind in ("weight", "bias"):
            qkv = [tensors[f"{prefix}attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            state[f"self_attn.in_proj_{kind}"] = torch.cat(qkv)
            state |= {f"{theirs}.{kind}": tensors[f"{prefix}{ours}.{kind}"] for theirs, ours in LAYER_PARTS.items()}
        layers.append(torch.nn.TransformerEncoderLayer(384, 12, 1536, 0, "gelu", 1e-12, batch_first=True))
        layers[-1].load_state_dict(state)
    layers.eval()
    words, places, kinds = (tensors[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    norm = (tensors["embeddings.LayerNorm.weight"], tensors["embeddings.LayerNorm.bias"], 1e-12)

    @torch.inference_mode()
    def encode(ids: np.ndarray) -> np.ndarray:
        embedded = words[torch.from_numpy(ids)] + places[: ids.shape[1]] + kinds[0]
        return layers(torch.nn.functional.layer_norm(embedded, (384,), *norm)).numpy()

    return encode


def beside_pytorch(model: tvmweb.Model, weights: dict[str, Any], batches: list[np.ndarray], rounds: int) -> None:
    try:
        import torch
    except ImportError as error:
        print(f"\nPyTorch is passed over: {error}")
        return
    theirs = pytorch_bert(weights)
    heading(f"Beside PyTorch on {torch.get_num_threads()} CPU threads")
    for ids in batches:
        np.testing.assert_allclose(forward(model, ids), theirs(ids), atol=1e-4, rtol=0)
        # One side after the other: PyTorch's threads spin on after a call, and a GPU that waits for them slows down.
        [ours], [other] = (best_of(partial(side, ids), rounds=rounds) for side in (partial(forward, model), theirs))
        what = f"{len(ids)} x {ids.shape[1]} tokens: {len(ids) / ours:,.1f} sentences/s"
        report(what, ours, f"PyTorch: {len(ids) / other:,.1f} sentences/s", other)


def main() -> None:
    library = os.environ.get("ANYDEVICE_TVMWEB_LIBRARY")
    if not library:
        print("tvmweb is passed over: ANYDEVICE_TVMWEB_LIBRARY does not name a library.")
        return
    weights = runpy.run_path(str(ROOT / "tests/helpers/bert.py"))["load_weights"]()
    fuse = runpy.run_path(str(ROOT / "examples/semantic_search.py"))["library_weights"]
    rng = np.random.default_rng(0)
    for name in sys.argv[1:] or ["webgpu"]:
        try:
            model = tvmweb.load(library, devices.get(name))
        except (registry.DeviceUnavailable, registry.NotSupported) as absent:
            print(f"{name} is passed over: {absent}")
            continue
        with model:
            model.bind(fuse(model, weights))
            batches = [rng.integers(1000, 30000, shape) for shape in SHAPES]
            rounds = 2 if model.device.attrs.software else 15
            overhead(model, batches, rounds)
            beside_pytorch(model, weights, batches, rounds)


if __name__ == "__main__":
    main()
