"""BitNet b1.58 checkpoints of Hugging Face `transformers`: a config.json beside one or more safetensors files."""

import json
import math
import re
import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors

from ..registry import FormatError, LimitError, MissingFile
from .files import about, field, file_errors, read_json, relative_path, size_of
from .weights import Weights, check_size, chunks, floats, pack, pack_codes, ternarise, words_in

CONFIG = "config.json"
MAX_PATTERNS = 4096
_INDEX = "model.safetensors.index.json"
_DTYPES = {"U8": "u1", "I8": "i1", "BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_DEFAULTS = {"linear_class": "bitlinear", "quantization_mode": "offline", "use_rms_norm": False, "rms_norm_eps": 1e-6}


class _Tensor(NamedTuple):
    file: Path
    start: int
    dtype: str
    shape: tuple[int, ...]


class Checkpoint:
    """The ternary layers of a model's folder, or of one safetensors file in it."""

    def __init__(self, path: Path) -> None:
        folder = path if path.is_dir() else path.parent
        config = _read_config(folder / CONFIG)
        self._auto = config["linear_class"] == "autobitlinear"
        self._online = self._auto and config["quantization_mode"] == "online"
        self._norm_eps = config["rms_norm_eps"] if config["use_rms_norm"] else None
        self._tensors = {name: tensor for file in _shards(folder, path) for name, tensor in _read_header(file).items()}
        matrices = {
            name.removesuffix(".weight"): tensor
            for name, tensor in self._tensors.items()
            if name.endswith(".weight") and len(tensor.shape) == 2
        }
        if self._online:
            with about(str(folder / CONFIG)):
                self.names = _converted(list(matrices), config.get("modules_to_not_convert"), config["version"])
        else:
            self.names = [n for n, t in matrices.items() if t.dtype == "U8" or f"{n}.weight_scale" in self._tensors]
        if not self.names:
            raise FormatError(f"{path} has no ternary layer: no packed <name>.weight, and no <name>.weight_scale.")

    def weights(self, name: str) -> Weights:
        weight = self._read(f"{name}.weight")
        if weight.dtype == np.uint8 and self._online:
            raise FormatError("its weight is packed, but config.json says that it is quantised 'online'.")
        bias = self._floats(f"{name}.bias") if f"{name}.bias" in self._tensors else None
        if self._online:
            words, scale = ternarise(weight)
        else:
            words = _unband(weight) if weight.dtype == np.uint8 else pack(weight)
            stored = self._floats(f"{name}.weight_scale")
            if stored.size != 1:
                raise FormatError(f"weight_scale must be one number, not of the shape {stored.shape}.")
            scale = stored.flat[0]
            with np.errstate(all="ignore"):  # What is not finite is refused below.
                if not self._auto:
                    scale = 1 / scale
                elif bias is not None:
                    bias = bias * scale
        scales = np.full(len(words), scale, np.float32)
        norm = None if self._norm_eps is None else self._floats(f"{name}.rms_norm.weight")
        return Weights(words, weight.shape[1], scales, bias, "int8", norm=norm, norm_eps=self._norm_eps or 0.0)

    def _floats(self, name: str) -> np.ndarray:
        return floats(self._read(name), name)

    def _read(self, name: str) -> np.ndarray:
        """By offset, since the safetensors library cannot give NumPy a bfloat16 tensor, nor its bytes."""
        if name not in self._tensors:
            raise FormatError(f"the tensor {name} is missing. If the model has several files, load its folder.")
        file, start, dtype, shape = self._tensors[name]
        if dtype not in _DTYPES or len(shape) > 2 or 0 in shape:
            raise FormatError(f"{name} must be a vector or matrix of {', '.join(_DTYPES)}, not {dtype} {shape[:8]}.")
        with file_errors("read", file):
            array = np.fromfile(file, _DTYPES[dtype], math.prod(shape), offset=start).reshape(shape)
        return np.left_shift(array, 16, dtype=np.uint32).view(np.float32) if dtype == "BF16" else array


def _read_config(path: Path) -> dict[str, Any]:
    try:
        model = read_json(path)
    except MissingFile:
        raise MissingFile(
            f"{path} is missing. Put the model's config.json beside its weights: only that tells whether their "
            "scales multiply or divide."
        ) from None
    with about(str(path)):
        config = _DEFAULTS | field(model, "quantization_config", dict)
        for key, choices in (
            ("quant_method", ("bitnet",)),
            ("linear_class", ("bitlinear", "autobitlinear")),
            ("quantization_mode", ("offline", "online")),
        ):
            if field(config, key, str) not in choices:
                raise FormatError(f"{key} must be {' or '.join(choices)}, not {reprlib.repr(config[key])}.")
        eps = config["rms_norm_eps"]
        if field(config, "use_rms_norm", bool) and not (isinstance(eps, int | float) and 0 <= eps <= 1):
            raise FormatError(f"rms_norm_eps must be a number from 0 to 1, not {reprlib.repr(eps)}.")
        version = re.match(r"(\d{1,9})\.(\d{1,9})", str(model.get("transformers_version")))
        return config | {"version": (int(version[1]), int(version[2])) if version else (5, 0)}


def _shards(folder: Path, path: Path) -> list[Path]:
    if path.suffix == ".safetensors" and path != folder:
        return [path]
    if not (folder / _INDEX).exists():
        return sorted(folder.glob("*.safetensors")) or [folder / "model.safetensors"]
    index = read_json(folder / _INDEX)
    with about(str(folder / _INDEX)):
        # Links are followed, wherever they lead: the hub's cache is made of them.
        return sorted({folder / relative_path(name) for name in field(index, "weight_map", dict).values()})


def _read_header(file: Path) -> dict[str, _Tensor]:
    with file_errors("read", file):
        size_of(file)
        try:
            with safetensors.safe_open(file, "numpy") as checked:  # It checks each offset against the file's size.
                names = checked.keys()
        except safetensors.SafetensorError as error:
            raise FormatError(f"{file} is not a whole safetensors file ({error}). Download it again.") from None
        with file.open("rb") as stream:
            size = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(size))
    with about(str(file)):
        records = {name: field(header, name, dict) for name in names}
    return {
        name: _Tensor(file, 8 + size + record["data_offsets"][0], record["dtype"], tuple(record["shape"]))
        for name, record in records.items()
    }


def _converted(names: list[str], skipped: object, version: tuple[int, int]) -> list[str]:
    """Which float matrices are ternary layers. Only the model's code can be sure: embeddings are told by name."""
    skipped = ["lm_head"] if skipped is None else skipped
    if not isinstance(skipped, list) or not all(isinstance(pattern, str) for pattern in skipped):
        raise FormatError(f"modules_to_not_convert must be a list of names, not {reprlib.repr(skipped)}.")
    if len(skipped) > MAX_PATTERNS or any(len(pattern) > 256 for pattern in skipped):
        raise LimitError(f"modules_to_not_convert may have {MAX_PATTERNS} names of up to 256 characters.")
    skips = _skips(skipped, version)
    return [name for name in names if not ("embed" in name or name.endswith(("wte", "wpe")) or skips(name))]


def _skips(keys: list[str], version: tuple[int, int]) -> Callable[[str], bool]:
    """Whether that version of transformers, with which the model was trained, leaves a layer as it is."""
    if version < (5, 0) or not keys:
        return lambda name: any(key in name for key in keys)
    boundary = r"(?:(?<=\.)|(?=\.|$))" if version >= (5, 21) else ""
    start, endings = re.compile(f"(?:{'|'.join(map(_bounded, keys))}){boundary}"), tuple(keys)
    return lambda name: bool(start.match(name)) or name.endswith(endings)


def _bounded(pattern: str) -> str:
    """The same regular expression in a form that cannot run for ever, as a stranger's might."""
    if not re.fullmatch(r"\^?(?:[\w-]|\\[.d]|\.\*?)*\$?", pattern):
        raise FormatError(
            rf"modules_to_not_convert may use no pattern but ^ $ . .* \. and \d, yet has {pattern!r}. List names."
        )
    first, *rest = re.split(r"(?<!\\)\.\*", pattern)
    return first + "".join(f"(?>.*?{part})" for part in rest[:-1]) + "".join(f".*{part}" for part in rest[-1:])


def _unband(packed: np.ndarray) -> np.ndarray:
    """Words from bytes whose four codes belong to outputs a quarter of the matrix apart."""
    quarter, ins = packed.shape
    check_size(4 * quarter, ins)
    words = np.empty((4, quarter, words_in(ins)), "<u4")
    for rows in chunks(packed):
        part = packed[rows]
        if (part & (part >> 1) & 0x55).any():
            raise FormatError("its weight holds code 3, which would be +2: it is damaged, or not packed for BitNet.")
        for band in range(4):
            words[band, rows] = pack_codes((part >> 2 * band) & 3)
    return words.reshape(4 * quarter, -1)
