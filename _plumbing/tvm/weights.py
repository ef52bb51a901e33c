"""A model's weights by name: from a mapping, or from the tensor-cache folder that TVM and MLC write."""

import hashlib
import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...registry import ArgumentTypeError, FileError, FormatError, MissingFile
from .. import urls
from ..files import from_json

_INDEX_NAMES = ("tensor-cache.json", "ndarray-cache.json")  # The second is the name up to TVM 0.21.
_MAX_INDEX_BYTES = 2**26
_DTYPES = ("bfloat16", "float16", "float32", "float64", *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)))

Weights = Mapping[str, Any] | str | os.PathLike[str]


class Source:
    def __init__(self, weights: Weights) -> None:
        if urls.is_url(weights):
            raise MissingFile(
                "weights load from a folder, not a URL: fetch it, as with huggingface_hub.snapshot_download."
            )
        if not isinstance(weights, Mapping | str | os.PathLike):
            raise ArgumentTypeError(f"weights are a name-to-array mapping or a folder, not {type(weights).__name__}.")
        if not isinstance(weights, Mapping) and Path(weights).suffix in (".safetensors", ".npz", ".pt", ".pth"):
            raise ArgumentTypeError("pass what that file holds, as from safetensors.numpy.load_file or np.load.")
        self._held = weights if isinstance(weights, Mapping) else _TensorCache(Path(weights))
        self.names: Collection[str] = self._held.names if isinstance(self._held, _TensorCache) else self._held.keys()

    def read(self, names: Collection[str]) -> Iterable[tuple[str, Any]]:
        """The weights of those names, with a progress bar on a terminal."""
        from rich.console import Console
        from rich.progress import track

        held, console = self._held, Console(stderr=True)
        pairs = held.read(set(names)) if isinstance(held, _TensorCache) else ((name, held[name]) for name in names)
        if console.is_terminal or console.is_jupyter:  # With disable=, rich 13 still prints an empty line.
            return track(pairs, "Loading weights", len(names), console=console, transient=True)
        return pairs


class _TensorCache:
    """The folder that `mlc_llm convert_weight` writes: an index, and shards that each hold several tensors."""

    def __init__(self, path: Path) -> None:
        indexes = [path / name for name in _INDEX_NAMES] if os.path.isdir(path) else [path]
        self._index = next((index for index in indexes if os.path.exists(index)), indexes[0])
        try:
            self._shards = from_json(_read(self._index, _MAX_INDEX_BYTES))["records"]
            self.names = {record["name"] for shard in self._shards for record in shard["records"]}
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise self._corrupt(error) from None

    def read(self, names: set[str]) -> Iterator[tuple[str, np.ndarray]]:
        """The tensors of those names, with one shard at a time in memory."""
        try:
            for shard in self._shards:
                if records := [record for record in shard["records"] if record["name"] in names]:
                    content = self._read_shard(shard)
                    yield from ((record["name"], _tensor(record, content)) for record in records)
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            raise (error if isinstance(error, FormatError) else self._corrupt(error)) from None

    def _read_shard(self, shard: dict[str, Any]) -> bytes:
        relative = Path(shard["dataPath"])
        # By name alone, because the files of a Hugging Face snapshot are links that lead out of the folder.
        if relative.anchor or ".." in relative.parts:
            raise ValueError(f"the shard {str(relative)!r} is outside its folder")
        if type(shard["nbytes"]) is not int:
            raise ValueError(f"nbytes of {str(relative)!r} is {shard['nbytes']!r}, not a count")
        path = self._index.parent / relative
        content = _read(path, shard["nbytes"])
        if len(content) != shard["nbytes"]:
            raise FormatError(
                f"{path} has {len(content):,} bytes, not {shard['nbytes']:,}: download it again (with Git LFS, "
                "if it comes from a clone)."
            )
        if "md5sum" in shard and hashlib.md5(content, usedforsecurity=False).hexdigest() != shard["md5sum"]:
            raise FormatError(f"{path} does not match its checksum: download it again.")
        return content

    def _corrupt(self, error: Exception) -> FormatError:
        cause = f"it lacks the field {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        return FormatError(f"{self._index} is not a tensor cache's index: {cause}. Download or convert it again.")


def _tensor(record: dict[str, Any], shard: bytes) -> np.ndarray:
    name, dtype, shape, start = record["name"], record["dtype"], record["shape"], record["byteOffset"]
    if dtype not in _DTYPES or record["format"] not in ("raw", "f32-to-bf16"):
        raise ValueError(f"{name!r} has the dtype {dtype!r} and format {record['format']!r}, which are not read")
    is_bfloat = dtype == "bfloat16" or (dtype, record["format"]) == ("float32", "f32-to-bf16")
    stored = np.dtype("uint16" if is_bfloat else dtype).newbyteorder("<")
    if len(shape) > 64 or not all(type(size) is int and 0 <= size < 2**63 for size in (*shape, start)):
        raise ValueError(f"the shape and byteOffset of {name!r} must be whole numbers")
    count = math.prod(shape)
    if count * stored.itemsize != record["nbytes"] or start + record["nbytes"] > len(shard):
        raise ValueError(f"the bytes of {name!r} do not fit its shape or its shard")
    array = np.frombuffer(shard, stored, count, start).reshape(shape)
    return (array.astype(np.uint32) << 16).view(np.float32) if is_bfloat else array


def _read(path: Path, most: int) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        if path.stat().st_size > most:
            raise FormatError(f"{path} is longer than the {most:,} bytes that it can be: download it again.")
        return path.read_bytes()
    except FileNotFoundError:
        raise MissingFile(f"there is no file {path}: pass the folder of an MLC model, with all its shards.") from None
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}.") from None
