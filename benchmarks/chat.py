"""examples/chat.py beside transformers in eager mode: python benchmarks/chat.py [DEVICE ...] [--random] [--profile]

Each side decodes greedily after the same prompt, and hands each token to the host. The peer is the quicker of float32
and bfloat16, in a bare loop. Our logits and tokens are checked against its float32. The bandwidth is that of the
quicker of two sums, PyTorch's and ours, over as many bytes as the weights have. `--random` takes random weights of the
model's shapes, and needs no network. `--profile` also shows where a step's time goes.
"""

import copy
import itertools
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch
from harness import best_of, heading, is_cpu, is_gpu, opened, report

from anydevice import devices, ops

chat = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "chat.py"))

SHAPES = {
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_hidden_layers": 30,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "vocab_size": 49152,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": True,
}
SHORT, LONG, STEPS, ROUNDS = 64, 2048, 16, 3
Generate = Callable[[list[int]], Iterator[int]]


def reference() -> Any:
    """The model in float32, with weights that bfloat16 holds."""
    del sys.path[0]  # transformers would take this folder's kernels.py for the package of that name.
    import transformers

    if "--random" not in sys.argv:
        return transformers.LlamaForCausalLM.from_pretrained(chat["MODEL"]).float()
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SHAPES)).eval()
    for weight in model.parameters():
        weight.copy_(weight.bfloat16())
    return model


def theirs(model: Any, prompt: list[int]) -> Iterator[int]:
    tokens, cache = torch.tensor([prompt], device=model.device), None
    while True:
        output = model(tokens, None, None, cache, logits_to_keep=1)  # Versions differ in their name for the cache.
        tokens, cache = output[0].argmax(-1), output[1]
        yield tokens.item()


def ours(model: Any, prompt: list[int]) -> Iterator[int]:
    model.cached.clear()
    return model.generate(prompt)


def check(model: Any, exact: Any, prompt: list[int]) -> None:
    tokens = list(itertools.islice(ours(model, prompt), STEPS))
    logits = exact(torch.tensor([prompt + tokens[:-1]], device=exact.device), logits_to_keep=STEPS).logits[0]
    logits = logits.cpu().numpy()
    errors = np.abs(model.logits.read()[0] - logits[-1]).max(), (logits.max(1) - logits[range(STEPS), tokens]).max()
    if not np.max(errors) < 1e-4 * np.abs(logits).max():
        raise SystemExit("wrong result")


def timed(generate: Generate, prompt: list[int]) -> np.ndarray:
    """The seconds to the first token, and those of the quickest step after it."""
    time.sleep(0.05)  # The other side's threads spin for a while.
    start, tokens = time.perf_counter(), generate(prompt)
    next(tokens)
    marks = [time.perf_counter(), *(time.perf_counter() for _ in itertools.islice(tokens, STEPS))]
    return np.array([marks[0] - start, np.diff(marks).min()])


def reading(dev: devices.Device, count: int) -> float:
    """The seconds that all cores take to read that many bytes."""
    tensor, times = torch.ones(count // 4), []
    for side in (tensor.sum, partial(ops.sum, tensor, device=dev)):
        time.sleep(0.05)
        times += best_of(side, rounds=20)
    return min(times)


def measure(dev: devices.Device, exact: Any, weights: dict[str, np.ndarray], cuda: dict[int, np.ndarray]) -> None:
    """`cuda` has our times there, for each length of prompt, once it has been measured."""
    is_cuda, is_native = "cuda" in dev.attrs.formats, "llvm-cpu" in dev.attrs.formats
    model = chat["Llama"](dev, exact.config.to_dict(), dict(weights), LONG + STEPS + 1)
    exact.to("cuda" if is_gpu(dev) and torch.cuda.is_available() else "cpu")
    peers = {} if cuda and is_gpu(dev) else {"f32": exact, "bf16": copy.deepcopy(exact).bfloat16()}
    sides = [partial(ours, model), *(partial(theirs, peer) for peer in peers.values())]
    for length in (SHORT, LONG) if is_gpu(dev) or is_native else (SHORT,):
        prompt = np.random.default_rng(0).integers(model.vocabulary, size=length).tolist()
        check(model, exact, prompt)
        rounds = [
            [timed(side, prompt) for side in sides] for _ in range(ROUNDS if length == SHORT or is_gpu(dev) else 1)
        ]
        mine, *others = np.min(rounds, axis=0)
        beside = dict(zip((f"transformers, {name}" for name in peers), others, strict=True)) or {
            "our cuda": cuda[length]
        }
        target = None if length != SHORT else 8 if is_cuda else 2 if is_native else None if peers else 0.5
        for k, what in enumerate([f"prefill of {length} tokens", f"decode after {length} tokens"]):
            least, peer = min((times[k], peer) for peer, times in beside.items())
            report(what, mine[k], peer, least, target if k else None)
        if is_cuda:
            cuda[length] = mine
        if is_native and length == SHORT:
            count = sum(weight.nbytes for weight in weights.values())
            least = reading(dev, count)
            report(what, mine[1], f"the weights at {count / least / 1e9:.0f} GB/s", least, 0.6)
    if "--profile" in sys.argv:
        model.position.fill(SHORT)
        with dev.profile() as profile:
            model.forward(1)
        print(f"\n{profile}")


@torch.no_grad()
def main() -> None:
    exact, cuda = reference(), {}
    weights = {name: each.detach().numpy().astype(ml_dtypes.bfloat16) for name, each in exact.named_parameters()}
    for dev in opened(sys.argv[1:], ("wasm", "cpu", "cuda", "webgpu")):
        heading(f"{chat['MODEL']}{', random weights,' * ('--random' in sys.argv)} on {dev.name}: {dev.attrs.name}")
        if is_cpu(dev) or is_gpu(dev):
            measure(dev, exact, weights, cuda)
        else:
            print("It is passed over, as it is no GPU.")


if __name__ == "__main__":
    main()
