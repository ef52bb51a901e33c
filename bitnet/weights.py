"""A layer's parameters on the host, in the one form that every file format and every device is converted to and from.

A weight of -1, 0 or +1 is the two-bit code 0, 1 or 2. Sixteen neighbours along the input axis make one 32-bit word,
lowest bits first. Code 3 never occurs, and the spare codes of a row's last word are 1.
"""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..registry import ArgumentError, ArgumentTypeError, LimitError

ACTIVATIONS = ("float", "int8", "static_int8")
MAX_IN_FEATURES = 2**20  # A sum then fits 32 bits, and no loop is as long as those that lavapipe cuts short.
MAX_OUT_FEATURES = 2**22
MAX_WEIGHTS = 2**33

ZEROS = np.uint32(0x55555555)  # Sixteen weights of 0, and also the low bit of every code.
_CHUNK = 2**18  # Weights converted at a time: temporaries then stay in the CPU's cache.


@dataclass(frozen=True)
class Weights:
    """Checked on creation, so that whatever holds one may trust its sizes."""

    words: np.ndarray  # uint32 [out_features, ceil(in_features / 16)]
    in_features: int
    scales: np.ndarray  # float32 [out_features]
    bias: np.ndarray | None  # float32 [out_features]
    activations: str
    input_scale: np.ndarray | None = None  # For "static_int8": float32, one value or one for each input row.
    bits: int = 8
    norm: np.ndarray | None = None  # For "int8": float32 [in_features], the gains of an RMS norm before quantising.
    norm_eps: float = 0.0

    def __post_init__(self) -> None:
        check_size(self.out_features, self.in_features)
        if not isinstance(self.activations, str) or self.activations not in ACTIVATIONS:
            choices = ", ".join(map(repr, ACTIVATIONS))
            raise ArgumentError(f"activations must be one of {choices}, not {reprlib.repr(self.activations)}.")
        outs = (self.out_features,)
        for what, array, shape in (
            ("packed weights", self.words, (*outs, words_in(self.in_features))),
            ("scale", self.scales, outs),
            ("bias", self.bias, outs),
            ("RMS norm's weight", self.norm, (self.in_features,)),
        ):
            if array is not None and array.shape != shape:
                raise ArgumentError(f"the {what} must have the shape {shape}, not {array.shape}.")
        for what, array in (("scale", self.scales), ("input scale", self.input_scale), ("RMS norm", self.norm)):
            if array is not None and not np.isfinite(array).all():
                raise ArgumentError(f"the {what} must be finite in float32, but holds NaN or infinity.")
        self._check_quantisation()

    def _check_quantisation(self) -> None:
        static = self.activations == "static_int8"
        if static != (self.input_scale is not None):
            raise ArgumentError("activations='static_int8' needs an input_scale, and no other mode takes one.")
        if self.input_scale is not None and (self.input_scale.ndim != 1 or not self.input_scale.size):
            raise ArgumentError(f"input_scale must be one number or one for each row, not {self.input_scale.shape}.")
        if not isinstance(self.bits, int | np.integer) or self.bits not in (range(2, 9) if static else (8,)):
            raise ArgumentError(f"bits must be 2 to 8 for 'static_int8', and else 8, not {reprlib.repr(self.bits)}.")
        if self.norm is not None and (self.activations != "int8" or not 0 <= self.norm_eps <= 1):
            raise ArgumentError(f"an RMS norm needs 'int8' activations and an epsilon of 0 to 1, not {self.norm_eps}.")

    @property
    def out_features(self) -> int:
        return len(self.words)


def words_in(features: int) -> int:
    return -(-features // 16)


def check_size(outs: int, ins: int) -> None:
    if outs < 1 or ins < 1:
        raise ArgumentError(f"a layer needs at least one output and one input, not {outs} x {ins}.")
    if outs > MAX_OUT_FEATURES or ins > MAX_IN_FEATURES or outs * ins > MAX_WEIGHTS:
        raise LimitError(
            f"a layer of {outs:,} x {ins:,} is too large: it may have {MAX_OUT_FEATURES:,} outputs, "
            f"{MAX_IN_FEATURES:,} inputs and {MAX_WEIGHTS:,} weights. Split it."
        )


def numbers(value: Any, what: str) -> np.ndarray:
    """`value` as an array of real numbers, of whatever dtype it has."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # PyTorch raises the last for a tensor with a gradient.
        raise ArgumentTypeError(f"{what} must be an array of real numbers: {error}") from None
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise ArgumentTypeError(f"{what} must be an array of real numbers, not of {array.dtype}.")
    return array


def floats(value: Any, what: str) -> np.ndarray:
    with np.errstate(over="ignore"):
        return numbers(value, what).astype(np.float32, copy=False)


def pack(ternary: Any) -> np.ndarray:
    """The words of a matrix of -1, 0 and +1."""
    matrix = _matrix(ternary)
    words = np.empty((len(matrix), words_in(matrix.shape[1])), "<u4")
    for rows in chunks(matrix):
        part = matrix[rows]
        whole = part.dtype.kind != "f" or (part == np.rint(part)).all()
        if not (whole and part.min() >= -1 and part.max() <= 1):
            raise ArgumentError("ternary weights must all be -1, 0 or 1. Linear.from_dense takes any others.")
        words[rows] = pack_codes(part.astype(np.int8) + 1)
    return words


def ternarise(dense: Any) -> tuple[np.ndarray, np.float32]:
    """The words and scale m of BitNet b1.58's rule: m = max(mean |w|, 1e-5), W = clamp(round(w / m), -1, 1)."""
    matrix = _matrix(dense)
    total = sum(np.abs(floats(matrix[rows], "weight")).sum(dtype=np.float64) for rows in chunks(matrix))
    if not np.isfinite(total):
        raise ArgumentError("the weights must be finite in float32, but hold NaN or infinity.")
    scale = np.float32(max(total / matrix.size, 1e-5))
    words = np.empty((len(matrix), words_in(matrix.shape[1])), "<u4")
    for rows in chunks(matrix):
        part = floats(matrix[rows], "weight")
        words[rows] = pack_codes((part > scale / 2).view(np.uint8) + (part >= -scale / 2))  # A half rounds to 0.
    return words, scale


def pack_codes(codes: np.ndarray) -> np.ndarray:
    """The words of a matrix that has one code in each byte."""
    padded = np.ones((len(codes), words_in(codes.shape[1]) * 16), np.uint8)
    padded[:, : codes.shape[1]] = codes
    fours = padded.view("<u4")
    fours |= fours >> 6
    fours |= fours >> 12
    return fours.astype(np.uint8).view("<u4")


def clean(words: np.ndarray, in_features: int) -> np.ndarray:
    """A copy of words from a file, whose rows may be too long and may hold code 3, which counts as a weight of 0."""
    words = words[:, : words_in(in_features)].copy()
    for rows in chunks(words):
        part = words[rows]
        part ^= (part & (part >> 1) & ZEROS) << 1
    if used := in_features % 16:
        keep = np.uint32(4**used - 1)
        words[:, -1] = words[:, -1] & keep | ZEROS & ~keep
    return words


def chunks(matrix: np.ndarray) -> list[slice]:
    step = max(1, _CHUNK // max(1, matrix[0].size))
    return [slice(start, min(start + step, len(matrix))) for start in range(0, len(matrix), step)]


def _matrix(value: Any) -> np.ndarray:
    matrix = numbers(value, "weight")
    if matrix.ndim != 2:
        raise ArgumentError(f"weight must have the shape (out_features, in_features), not {matrix.shape}.")
    check_size(*matrix.shape)
    return matrix
