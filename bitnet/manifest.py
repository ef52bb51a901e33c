"""The browser bundle, version 1: a JSON manifest and one raw file for each tensor."""

import hashlib
import json
import math
import re
import reprlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._plumbing.files import write_whole
from ..registry import FormatError, LimitError, NotSupported
from .files import File, about, field, file_errors, relative_path
from .weights import ZEROS, Weights, check_size, clean

MANIFEST = "manifest.json"
FORMAT = "model-stack-browser-bitnet"
LAYER_FORMAT = "bitnet_w2a8"
MAX_TENSOR_BYTES = 2**32

# The format has no mode that scales each row at run time, so the last is ours. Such a layer has no act_scale tensor,
# which makes the browser runtime fail on it: that would otherwise take any mode it does not know for static_int8.
_MODES = {"none": "float", "static_int8": "static_int8", "anydevice_row_int8": "int8"}
_DTYPES = {
    "packed_weight": "uint8",
    "scale_values": "float32",
    "segment_offsets": "int32",
    "act_scale": "float32",
    "layout_header": "int32",
    "bias": "float32",
    "rms_norm_weight": "float32",
}
_MATRIX, _SEGMENTS, _GROUPS = range(3)


class Entry:
    """One layer of a manifest, checked as far as it can be without its files."""

    def __init__(self, record: dict[str, Any]) -> None:
        _expect(record, "format", LAYER_FORMAT)
        mode = field(record, "act_quant_mode", str)
        if mode not in _MODES:
            raise FormatError(f"the activation mode {mode[:100]!r} is unknown; known are {', '.join(_MODES)}.")
        self.activations = _MODES[mode]
        self.bits = field(record, "act_quant_bits", int) if mode == "static_int8" else 8
        if not 2 <= self.bits <= 8:
            raise FormatError(f"act_quant_bits must be 2 to 8, not {reprlib.repr(self.bits)}.")
        self._read_header(field(record, "layout_header", list))
        _expect(record, "out_features", self.outs)
        _expect(record, "in_features", self.ins)

        self.files: dict[str, File] = {}
        shapes = {}
        for role, tensor in field(record, "tensors", dict).items():
            if role in _DTYPES and tensor is not None:
                with about(f"tensor {role}"):
                    self.files[role], shapes[role] = _read_tensor(tensor, _DTYPES[role])
        self._check_shapes(shapes)
        self.files.pop("layout_header", None)  # It only repeats the manifest.
        self.norm_eps = field(record, "rms_norm_eps", float) if "rms_norm_weight" in shapes else 0.0

    def _read_header(self, header: list[Any]) -> None:
        if len(header) < 13 or not all(type(entry) is int and abs(entry) < 2**63 for entry in header):
            raise FormatError(f"layout_header must be at least 13 integers, not {reprlib.repr(header)}.")
        if (layout := (*header[:3], header[9])) != (1, 16, 32, 1):
            raise FormatError(f"layout_header's version, tile and interleave must be (1, 16, 32, 1), not {layout}.")
        self.outs, self.ins, padded_outs, self.padded_ins, self.granularity, self.group = header[3:9]
        self.segments = header[11]
        check_size(self.outs, self.ins)
        if padded_outs < self.outs or padded_outs % 16 or self.padded_ins < self.ins or self.padded_ins % 32:
            raise FormatError(
                f"layout_header's padded size {padded_outs} x {self.padded_ins} must be multiples of 16 and 32 "
                f"that hold {self.outs} x {self.ins}."
            )
        if self.granularity not in (_MATRIX, _SEGMENTS, _GROUPS):
            raise FormatError(f"layout_header's scale granularity must be 0, 1 or 2, not {self.granularity}.")
        if self.granularity == _GROUPS and self.group < 1:
            raise FormatError(f"layout_header's scale group size must be positive, not {self.group}.")
        if self.segments < 1:
            raise FormatError(f"layout_header's segment count must be positive, not {self.segments}.")

    def _check_shapes(self, shapes: dict[str, tuple[int, ...]]) -> None:
        def need(role: str, holds: Callable[[int], bool], what: str) -> None:
            if role not in shapes:
                raise FormatError(f"the tensor {role} is missing.")
            if not holds(math.prod(shapes[role])):
                raise FormatError(f"the tensor {role} has the shape {list(shapes[role])}, but needs {what}.")

        stride = self.padded_ins // 4
        need(
            "packed_weight",
            lambda size: size >= self.outs * stride and shapes["packed_weight"][1:] in ((), (stride,)),
            f"at least {self.outs} rows of {stride} bytes",
        )
        if self.granularity == _MATRIX:
            need("scale_values", lambda size: size >= 1, "a value")
        else:
            count = self.segments if self.granularity == _SEGMENTS else -(-self.outs // self.group)
            need("scale_values", lambda size: size == count, f"{count} values")
        need("segment_offsets", lambda size: size == self.segments + 1, f"{self.segments + 1} values")
        if self.activations == "static_int8":
            need("act_scale", lambda size: size >= 1, "a value")
        if "bias" in shapes:
            need("bias", lambda size: size in (0, self.outs), f"{self.outs} values")

    def decode(self, contents: dict[str, bytes]) -> Weights:
        """The layer, given the checked content of each of `files`."""
        arrays = {
            role: np.frombuffer(data, np.dtype(_DTYPES[role]).newbyteorder("<")) for role, data in contents.items()
        }
        offsets = arrays["segment_offsets"].astype(np.int64)
        if offsets[0] != 0 or offsets[-1] != self.outs or (np.diff(offsets) < 0).any():
            shown = reprlib.repr(offsets[:100].tolist())
            raise FormatError(f"segment_offsets must go from 0 to {self.outs} and never decrease, but are {shown}.")
        if self.granularity == _SEGMENTS:
            scales = np.repeat(arrays["scale_values"], np.diff(offsets))
        else:
            group = self.group if self.granularity == _GROUPS else self.outs
            scales = arrays["scale_values"][np.arange(self.outs) // group]
        words = arrays["packed_weight"][: self.outs * self.padded_ins // 4].view("<u4").reshape(self.outs, -1)
        return Weights(
            clean(words, self.ins),
            self.ins,
            scales,
            arrays["bias"] if contents.get("bias") else None,
            self.activations,
            input_scale=arrays["act_scale"][:1] if self.activations == "static_int8" else None,
            bits=self.bits,
            norm=arrays.get("rms_norm_weight"),
            norm_eps=self.norm_eps,
        )


def parse(manifest: dict[str, Any]) -> dict[str, Entry]:
    """The layers of a manifest by name, in its order."""
    _expect(manifest, "format", FORMAT)
    _expect(manifest, "format_version", 1)
    entries = {}
    for record in field(manifest, "layers", list):
        if not isinstance(record, dict):
            raise FormatError(f"each of 'layers' must be an object, not {reprlib.repr(record)}.")
        name = field(record, "name", str)
        with about(f"layer {name[:200]!r}"):
            if name in entries:
                raise FormatError("two layers have this name.")
            entries[name] = Entry(record)
    return entries


def _expect(record: dict[str, Any], key: str, value: object) -> None:
    if (found := field(record, key, type(value))) != value:
        raise FormatError(f"{key!r} must be {value!r}, not {reprlib.repr(found)}.")


def _read_tensor(tensor: object, dtype: str) -> tuple[File, tuple[int, ...]]:
    if not isinstance(tensor, dict):
        raise FormatError(f"it must be an object, not {reprlib.repr(tensor)}.")
    path = relative_path(field(tensor, "path", str))
    _expect(tensor, "dtype", dtype)
    shape = tuple(field(tensor, "shape", list))
    if len(shape) > 8 or not all(type(length) is int and 0 <= length < 2**63 for length in shape):
        raise FormatError(f"'shape' must be up to 8 lengths, not {reprlib.repr(list(shape))}.")
    nbytes = math.prod(shape) * np.dtype(dtype).itemsize
    if field(tensor, "bytes", int) != nbytes:
        raise FormatError(f"'bytes' is {reprlib.repr(tensor['bytes'])}, but the shape {list(shape)} takes {nbytes}.")
    if nbytes > MAX_TENSOR_BYTES:
        raise LimitError(f"it has {nbytes:,} bytes, and the most is {MAX_TENSOR_BYTES:,}.")
    sha256 = field(tensor, "sha256", str).lower()
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise FormatError(f"'sha256' must be 64 hexadecimal digits, not {reprlib.repr(sha256)}.")
    return File(f"layers/{path}", nbytes, sha256), shape


def write(folder: Path, layers: Iterable[tuple[str, Weights]]) -> None:
    """The manifest goes last and file names follow content, so a failure leaves an older bundle there whole."""
    with file_errors("write the bundle", folder):
        manifest = {
            "format": FORMAT,
            "format_version": 1,
            "layers": [_write_layer(folder / "layers", name, weights) for name, weights in layers],
            "runtime": {"files": {"wgsl": "runtime/bitnet_linear.wgsl"}},  # Where a browser looks for its shader.
        }
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / MANIFEST, json.dumps(manifest, indent=2, sort_keys=True).encode() + b"\n")


def _write_layer(folder: Path, name: str, weights: Weights) -> dict[str, Any]:
    if weights.input_scale is not None and weights.input_scale.size > 1:
        raise NotSupported(f"layer {name!r} has an input scale for each row, but a bundle holds only one. Pickle it.")
    outs, ins = weights.out_features, weights.in_features
    words = np.pad(weights.words, ((0, -outs % 16), (0, weights.words.shape[1] % 2)), constant_values=ZEROS)
    uniform = (weights.scales == weights.scales[0]).all()
    granularity, group = (_MATRIX, outs) if uniform else (_GROUPS, 1)
    header = [1, 16, 32, outs, ins, len(words), words.shape[1] * 16, granularity, group, 1, 80, 1, 0]
    input_scale = 1.0 if weights.input_scale is None else weights.input_scale[0]
    arrays = {
        "packed_weight": words.astype("<u4", copy=False).view(np.uint8),
        "scale_values": weights.scales[::group],
        "segment_offsets": [0, outs],
        "act_scale": None if weights.activations == "int8" else input_scale,
        "layout_header": header,
        "bias": weights.bias,
        "rms_norm_weight": weights.norm,
    }
    stem = re.sub("[^A-Za-z0-9]", "_", name)[:100]
    return {
        "name": name,
        "format": LAYER_FORMAT,
        "in_features": ins,
        "out_features": outs,
        "layout_header": header,
        "act_quant_mode": next(mode for mode, meaning in _MODES.items() if meaning == weights.activations),
        "act_quant_bits": int(weights.bits),
        "act_quant_method": "absmax",
        "act_quant_percentile": 0.999,
        "tensors": {role: _write_tensor(folder, stem, role, a) for role, a in arrays.items() if a is not None},
    } | ({} if weights.norm is None else {"rms_norm_eps": float(weights.norm_eps)})


def _write_tensor(folder: Path, stem: str, role: str, values: Any) -> dict[str, Any]:
    array = np.asarray(values, np.dtype(_DTYPES[role]).newbyteorder("<"))
    data = array.tobytes()
    sha256 = hashlib.sha256(data).hexdigest()
    path = f"{stem}_{sha256[:16]}.{role}.bin"
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    write_whole(folder / path, data)
    return {"path": path, "dtype": _DTYPES[role], "shape": array.shape, "bytes": len(data), "sha256": sha256}
