"""Chat with a Llama-style language model, from its bf16 safetensors, on any device.

    pip install huggingface_hub jinja2 tokenizers
    python examples/chat.py [PROMPT] [--model NAME_OR_FOLDER] [--context TOKENS] [--max-tokens N] [--device NAME]

With no prompt, each line that you type is a turn. Decoding is greedy. Weights stay bf16, and all else is f32. It shows
fused kernels, tiles, views, and a step that is one replay of a graph.
"""

import argparse
import functools
import itertools
import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from huggingface_hub import snapshot_download
from jinja2.sandbox import SandboxedEnvironment
from tokenizers import Tokenizer, decoders

from anydevice import devices, ops, registry
from anydevice import lang as al

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHUNK = 64  # The tokens of a prompt that go through the layers together.
Row, Table, Table3D, Table4D = (al.Array[al.f32, ndim] for ndim in (1, 2, 3, 4))
Integers, Words = al.Array[al.i32], al.Array3D[al.u32]


class Tuning(NamedTuple):
    """`threads`, `lanes` and `splits` are powers of two."""

    threads: int  # In a block of a linear layer.
    lanes: int  # The most of those that share a pair of rows.
    unroll: int  # The most loads of weights that a thread has under way.
    keys: int  # In a tile of attention.
    splits: int  # The blocks that share one head's keys.


GPU = Tuning(threads=32, lanes=32, unroll=12, keys=32, splits=16)
CPU = Tuning(threads=16, lanes=1, unroll=1, keys=64, splits=4)


class Heads(NamedTuple):
    """What a layer attends with. The cache has the heads of keys, and then those of values."""

    queries: Table3D  # Token, head, channel.
    cache: Table3D  # Head, position, channel.
    rope: al.Array2D[al.vec2]  # The cosine and sine for each position and pair of channels.
    position: Integers  # That of the first token.


@al.func
def unpack(word: al.u32) -> al.vec2:
    return al.vec2(al.bitcast(word << 16, al.f32), al.bitcast(word & 0xFFFF0000, al.f32))


@al.func
def rotate(out: Heads, token: int, pair: int, y: al.vec2) -> None:
    heads, half, position = out.queries.shape[1], out.rope.shape[1], out.position[0] + token
    head, i = divmod(pair, half)
    if head < heads + len(out.cache) // 2:
        cos, sin = out.rope[position, i]
        y = al.vec2(y.x * cos - y.y * sin, y.y * cos + y.x * sin)
    if head < heads:
        out.queries[token, head, i], out.queries[token, head, i + half] = y
    else:
        out.cache[head - heads, position, i], out.cache[head - heads, position, i + half] = y


@al.func
def swiglu(out: Table, token: int, pair: int, y: al.vec2) -> None:
    out[token, pair] = y.x / (1 + al.exp(-y.x)) * y.y


@al.func
def add(out: Table, token: int, pair: int, y: al.vec2) -> None:
    out[token, 2 * pair] += y.x
    out[token, 2 * pair + 1] += y.y


@al.func
def store(out: Table, token: int, pair: int, y: al.vec2) -> None:
    out[token, 2 * pair], out[token, 2 * pair + 1] = y


@functools.cache
def make_linear(pairs: int, width: int, tuning: Tuning, epsilon: float | None, finish: Any) -> tuple[al.Kernel, int]:
    """A kernel that hands `finish` the products of x with each pair of rows, after an RMS norm if it has an epsilon.

    With it comes the count of pairs that a block takes.
    """
    threads, lanes = tuning.threads, math.gcd(width // 4, tuning.lanes)  # No remainder, and so no branch.
    unroll = max(n for n in range(1, tuning.unroll + 1) if width % (4 * lanes * n) == 0)

    @al.kernel(block=threads, checked=False)  # Llama checks each shape as it loads.
    def linear(x: Table, gain: Row, words: Words, out: Heads if finish is rotate else Table) -> None:
        token, panel = al.block_id(0), al.block_id(1)
        row, lane = divmod(al.local_id(), lanes)
        y, squares = al.vec2(0), 0.0
        for start in range(0, width, 4 * lanes * unroll):
            for turn in al.unroll(unroll):
                k = start + 4 * (turn * lanes + lane)
                values = al.vec4(al.load4(x, (token, k)))
                if epsilon is not None:
                    squares += al.dot(values, values)
                    values *= al.load4(gain, k)
                y += sum(unpack(word) * values[j] for j, word in enumerate(al.load4(words, (panel, row, k))))
        y = al.block_sum(y, lanes)
        if epsilon is not None:
            y *= al.rsqrt(al.block_sum(squares, lanes) / width + epsilon)
        pair = panel * (threads // lanes) + row
        if lane == 0 and pair < pairs:
            finish(out, token, pair, y)

    return linear, threads // lanes


class Linear:
    """A matrix in pairs of rows, those that `finish` needs together. A word has one bf16 of each."""

    def __init__(self, model: "Llama", first: np.ndarray, second: np.ndarray, finish: Any, gain: Any = None) -> None:
        (pairs, width), self.threads = first.shape, model.tuning.threads
        self.kernel, rows = make_linear(pairs, width, model.tuning, None if gain is None else model.epsilon, finish)
        words = np.zeros((pairs + -pairs % rows, width), "uint32")
        words[: len(second)] = second.view("uint16")
        words <<= 16
        words[:pairs] |= first.view("uint16")
        # Each block has a panel of rows, laid out so that its threads read it in order.
        order = (0, 2, 1) if rows == self.threads else (0, 1, 2)
        self.words = model.dev.upload(words.reshape(-1, rows, width).transpose(order)).transpose(order)
        self.gain = model.dev.upload([1] if gain is None else gain, "float32")

    def __call__(self, x: devices.Buffer, out: devices.Buffer | Heads) -> None:
        self.kernel(x, self.gain, self.words, out, threads=(len(x) * self.threads, len(self.words)))


@functools.cache
def make_attention(group: int, size: int, keys: int, splits: int) -> tuple[al.Kernel, al.Kernel]:
    """For `group` heads of queries, of `size` channels, to each head of keys. A long cache keeps many blocks busy."""

    @al.kernel(block=128)
    def attend(layer: Heads, parts: Table4D, log_totals: Table3D) -> None:
        """The softmax over one split of the keys, with the scores never in memory."""
        split, head, token = al.block_id(0), al.block_id(1), al.block_id(2)
        end, values = layer.position[0] + token + 1, layer.cache[len(layer.cache) // 2 + head]
        query = al.load_tile(layer.queries, (token, head * group, 0), (group, size)) * size**-0.5
        peak, total, acc = al.zeros((group, 1)) - math.inf, al.zeros((group, 1)), al.zeros((group, size))
        for start in range(split * keys, end, splits * keys):
            scores = query @ al.load_tile(layer.cache[head], (start, 0), (keys, size)).T
            scores = al.where(start + al.arange(keys) < end, scores, -math.inf)
            higher = max(peak, scores.max(axis=1, keepdims=True))
            weights, fade = al.exp(scores - higher), al.exp(peak - higher)
            total = total * fade + weights.sum(axis=1, keepdims=True)
            acc = acc * fade + weights @ al.load_tile(values, (start, 0), (keys, size))
            peak = higher
        total = max(total, 1)  # It is less only in a split that has no keys.
        al.store_tile(parts[token, split], (head * group, 0), acc / total)
        al.store_tile(log_totals, (token, head * group, split), peak + al.log(total))

    @al.kernel(block=(splits, 128 // splits))
    def merge(parts: Table4D, log_totals: Table3D, out: Table) -> None:
        split, i, token = al.local_id(0), al.global_id(1), al.block_id(2)
        head, channel = divmod(min(i, out.shape[1] - 1), size)
        log, part = log_totals[token, head, split], parts[token, split, head, channel]
        share = al.exp(log - al.block_max(log, splits))
        acc, total = al.block_sum((share * part, share), splits)
        if split == 0 and i < out.shape[1]:
            out[token, i] = acc / total

    return attend, merge


@al.kernel
def embed(tokens: Integers, words: Words, x: Table) -> None:
    k, token = al.global_id(0), al.global_id(1)
    pair, which = divmod(tokens[token], 2)
    x[token, k] = unpack(words[pair // words.shape[1], pair % words.shape[1], k])[which]


@al.kernel
def advance(position: Integers, count: int) -> None:
    position[0] += count


def rope_table(config: dict[str, Any], size: int, context: int) -> np.ndarray:
    """In f32, as transformers has it. Its version 5 writes `rope_parameters`, and earlier ones `rope_scaling`."""
    rope = {"rope_theta": 10000} | config | (config.get("rope_scaling") or config.get("rope_parameters") or {})
    kind = rope.get("rope_type", rope.get("type", "default"))
    require("rope_type", kind, "default", "linear", "llama3")
    require("partial_rotary_factor", rope.get("partial_rotary_factor") or 1, 1)
    speeds = 1 / rope["rope_theta"] ** (np.arange(0, size, 2, "float32") / size)
    if kind == "linear":
        speeds /= rope["factor"]
    elif kind == "llama3":
        turns = speeds * rope["original_max_position_embeddings"] / math.tau
        speeds *= np.interp(turns, (rope["low_freq_factor"], rope["high_freq_factor"]), (1 / rope["factor"], 1))
    angles = np.outer(np.arange(context, dtype="float32"), speeds)
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def require(what: str, value: object, *known: object) -> None:
    if value not in known:
        raise ValueError(f"this model's {what} is {value}: choose one where it is {' or '.join(map(str, known))}")


class Llama:
    """The model on a device, with a cache for `context` tokens. It takes the tensors out of `weights`."""

    def __init__(
        self, dev: devices.Device, config: dict, weights: dict, context: int, tuning: Tuning | None = None
    ) -> None:
        require("model_type", config.get("model_type"), "llama", "mistral")
        for key, value in {"hidden_act": "silu", "attention_bias": False, "mlp_bias": False}.items():
            require(key, config.get(key, value), value)
        width, inner, heads = config["hidden_size"], config["intermediate_size"], config["num_attention_heads"]
        kv_heads, size = config.get("num_key_value_heads") or heads, config.get("head_dim") or width // heads
        for name, count in {"hidden_size": width, "intermediate_size": inner, "head_dim": size}.items():
            require(f"{name} % 4", count % 4, 0)
        require("num_attention_heads % num_key_value_heads", heads % kv_heads, 0)
        self.dev, self.tuning = dev, tuning or (CPU if dev.attrs.vector_bits or dev.attrs.software else GPU)
        self.vocabulary, self.epsilon = config["vocab_size"], config["rms_norm_eps"]
        self.context = min(context, config["max_position_embeddings"], config.get("sliding_window") or context)
        self.rope = dev.upload(rope_table(config, size, self.context))

        def take(name: str, *shape: int) -> np.ndarray:
            if (tensor := weights.pop(f"{name}.weight", None)) is None:
                raise ValueError(f"this model has no {name}.weight: see that all its safetensors are there")
            require(f"shape of {name}", tensor.shape, shape)
            if tensor.ndim == 2:
                require(f"dtype of {name}", tensor.dtype.name, "bfloat16")
            return tensor

        def linear(matrix: np.ndarray, finish: Any, gain: np.ndarray | None = None) -> Linear:
            return Linear(self, matrix[::2], matrix[1::2], finish, gain)

        self.layers = []
        for at in (f"model.layers.{n}" for n in range(config["num_hidden_layers"])):
            counts = {"q": heads, "k": kv_heads, "v": kv_heads}
            qkv = np.concatenate([take(f"{at}.self_attn.{k}_proj", n * size, width) for k, n in counts.items()])
            halves = qkv.reshape(-1, 2, size // 2, width).swapaxes(0, 1).reshape(2, -1, width)
            gate, up = (take(f"{at}.mlp.{name}_proj", inner, width) for name in ("gate", "up"))
            layer = (
                dev.alloc((2 * kv_heads, self.context, size)),
                Linear(self, *halves, rotate, take(f"{at}.input_layernorm", width)),
                linear(take(f"{at}.self_attn.o_proj", width, heads * size), add),
                Linear(self, gate, up, swiglu, take(f"{at}.post_attention_layernorm", width)),
                linear(take(f"{at}.mlp.down_proj", width, inner), add),
            )
            self.layers.append(layer)
        norm = take("model.norm", width)
        self.embedding = self.head = linear(take("model.embed_tokens", self.vocabulary, width), store, norm)
        if not config.get("tie_word_embeddings"):
            self.head = linear(take("lm_head", self.vocabulary, width), store, norm)

        *_, keys, splits = self.tuning
        self.attend, self.merge = make_attention(heads // kv_heads, size, keys, splits)
        shapes = (width,), (heads, size), (splits, heads, size), (heads, splits), (heads * size,), (inner,)
        self.activations = [dev.alloc((CHUNK, *shape)) for shape in shapes]
        self.logits = dev.alloc((1, self.vocabulary + self.vocabulary % 2))
        self.tokens, self.position = dev.alloc(CHUNK, "int32"), dev.alloc(1, "int32")
        self.cached: list[int] = []  # The tokens whose keys and values the cache has.
        with dev.capture() as self.step:
            self.forward(1)

    def forward(self, count: int) -> None:
        """Put that many of `tokens` in the cache at `position`, and leave in both what the next step needs."""
        x, queries, parts, log_totals, attended, inner = (each[:count] for each in self.activations)
        embed(self.tokens, self.embedding.words, x, threads=x.shape[::-1])
        for cache, qkv, output, gate_up, down in self.layers:
            layer = Heads(queries, cache, self.rope, self.position)
            qkv(x, layer)
            self.attend(layer, parts, log_totals, grid=(self.tuning.splits, len(cache) // 2, count))
            self.merge(parts, log_totals, attended, threads=(self.tuning.splits, attended.shape[1], count))
            output(attended, x)
            gate_up(x, inner)
            down(inner, x)
        self.head(x[-1:], self.logits)
        ops.argmax(self.logits[0, : self.vocabulary], out=self.tokens[0])
        advance(self.position, count, threads=1)

    def generate(self, prompt: list[int]) -> Iterator[int]:
        """The tokens that follow, until the context is full. What an earlier call has cached is not done again."""
        if not prompt or not 0 <= min(prompt) <= max(prompt) < self.vocabulary:
            raise ValueError(f"a prompt must have one token or more, each from 0 to {self.vocabulary - 1}")
        self.check_room(len(prompt))
        same = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(self.cached, prompt[:-1], strict=False))
        self.cached = [token for token, _ in same]
        self.position.fill(len(self.cached))
        for start in range(len(self.cached), len(prompt), CHUNK):
            chunk = prompt[start : start + CHUNK]
            self.tokens[: len(chunk)] = chunk
            self.forward(len(chunk))
            self.cached += chunk
        while True:
            yield (token := self.tokens[0].item())
            self.check_room(len(self.cached) + 1)
            self.step.replay()
            self.cached.append(token)

    def check_room(self, count: int) -> None:
        if count > self.context:
            remedy = "start a shorter chat, or raise --context if the model allows"
            raise ValueError(f"{count} tokens do not fit a context of {self.context}: {remedy}")


def locate(name: str) -> Path:
    wanted = ["*config.json", "tokenizer.json", "chat_template.jinja", "model*.safetensors"]
    return Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=wanted))


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def load(dev: devices.Device, folder: Path, context: int, tuning: Tuning | None = None) -> Llama:
    shards = map(safetensors.numpy.load_file, folder.glob("model*.safetensors"))
    weights = {name: each for shard in shards for name, each in shard.items()}
    return Llama(dev, json.loads((folder / "config.json").read_bytes()), weights, context, tuning)


class Chat:
    def __init__(self, model: Llama, folder: Path) -> None:
        self.model, self.messages = model, []
        self.tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        settings, file = read_json(folder / "tokenizer_config.json"), folder / "chat_template.jinja"
        template = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
        if not isinstance(template, str):
            raise ValueError(f"this model has no single chat template: choose an instruct model, or write {file}")
        names = {key: settings.get(key) or "" for key in ("bos_token", "eos_token")}
        names = {key: each["content"] if isinstance(each, dict) else each for key, each in names.items()}
        jinja = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
        self.template = jinja.from_string(template, names | {"strftime_now": time.strftime})
        ends = (read_json(folder / name).get("eos_token_id") for name in ("config.json", "generation_config.json"))
        self.ends = {self.tokenizer.token_to_id(names["eos_token"]), *np.hstack(list(ends))}

    def reply(self, text: str, max_tokens: int) -> Iterator[str]:
        """Pieces of the reply, each of whole characters."""
        self.messages.append({"role": "user", "content": text})
        prompt = self.template.render(messages=self.messages, add_generation_prompt=True, tools=None)
        tokens = self.model.generate(self.tokenizer.encode(prompt, add_special_tokens=False).ids)
        self.messages.append(reply := {"role": "assistant", "content": ""})
        stream = decoders.DecodeStream(skip_special_tokens=True)
        for token in itertools.takewhile(lambda token: token not in self.ends, itertools.islice(tokens, max_tokens)):
            if piece := stream.step(self.tokenizer, token):
                reply["content"] += piece
                yield piece


def main() -> None:
    parser = argparse.ArgumentParser(description="Chat with a Llama-style language model.")
    parser.add_argument("prompt", nargs="?", help="one question; without it, each line of input is a turn")
    parser.add_argument("--model", default=MODEL, help="a name on the Hugging Face Hub, or a folder")
    parser.add_argument("--context", type=int, default=4096, help="the most tokens in the whole chat")
    parser.add_argument("--max-tokens", type=int, default=512, help="the most in one reply")
    parser.add_argument("--device", help="the best one here, unless given")
    options = parser.parse_args()
    if min(options.context, options.max_tokens) < 1:
        parser.error("--context and --max-tokens must be 1 or more")
    try:
        folder = locate(options.model)
    except (OSError, ValueError) as error:
        parser.error(f"--model must be a folder, or a name that the Hub serves: {error}")
    try:
        chat = Chat(load(devices.get(options.device), folder, options.context), folder)
        for text in sys.stdin if options.prompt is None else [options.prompt]:
            for piece in chat.reply(text.rstrip("\n").encode(errors="surrogateescape").decode(), options.max_tokens):
                print(piece, end="", flush=True)
            print(flush=True)
    except (OSError, ValueError, KeyboardInterrupt, registry.Error, safetensors.SafetensorError) as error:
        sys.exit(f"\n{error}")


if __name__ == "__main__":
    main()
