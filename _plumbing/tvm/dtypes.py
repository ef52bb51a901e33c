"""DLPack's device types and dtypes, which are TVM's."""

import importlib

import numpy as np

from ...registry import NotSupported

CPU, CUDA, WEBGPU = 1, 2, 15

# By code and bits. Of the three for bool, the last is the one to write.
NAMES: dict[tuple[int, int], str] = {
    **{(0, bits): f"int{bits}" for bits in (8, 16, 32, 64)},
    **{(1, bits): f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{(2, bits): f"float{bits}" for bits in (16, 32, 64)},
    (4, 16): "bfloat16",
    **dict.fromkeys([(1, 1), (6, 1), (6, 8)], "bool"),
}


def numpy_dtype(code: int, bits: int, lanes: int) -> np.dtype:
    if lanes != 1 or (code, bits) not in NAMES:
        raise NotSupported(f"the library uses a dtype that NumPy lacks (code {code}, {bits} bits, {lanes} lanes).")
    if NAMES[code, bits] == "bfloat16":
        importlib.import_module("ml_dtypes")  # Only now, as it can take a second.
    return np.dtype(NAMES[code, bits])
