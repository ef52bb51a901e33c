"""What a case is, and the inputs and checks that cases share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sides import Check

from anydevice import lang as al

try:
    from numba import prange as prange
except ImportError:  # Our side runs without it.
    prange = range

ROWS_FIRST = "rows on axis 0"
FLAT = "`//` and `%` of an id"
CHANNELS = "u8 channels, clamped"
SPARSE = "sparse rows, f64"
WALK = "a thread walks a row"
OTHER = "other"

Vector, Matrix = al.Array[al.f32], al.Array2D[al.f32]


@dataclass
class Case:
    kind: str
    kernel: al.Kernel
    # The same for Numba. It does the same arithmetic in the same precision, so a float constant is written `f32(c)`.
    loops: Callable[..., None] | None
    args: tuple[Any, ...]  # Host arrays and scalars; a Python float is an f32. The last is the output, before a run.
    threads: int | tuple[int, ...]
    is_right: Check

    @property
    def features(self) -> set[str]:
        """What a device needs for these arguments."""
        names = {"float16": "f16", "float64": "f64", "int64": "i64"}
        return {names[arg.dtype.name] for arg in self.args if hasattr(arg, "dtype") and arg.dtype.name in names}


def uniform(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random(shape, np.float32)


def pixels(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def equal_to(expected: np.ndarray) -> Check:
    return lambda out: np.array_equal(out, expected)


def close_to(expected: np.ndarray, rtol: float = 1e-5, atol: float = 1e-6) -> Check:
    return lambda out: out.shape == expected.shape and np.allclose(out, expected, rtol, atol)
