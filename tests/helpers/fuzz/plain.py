"""Runs a kernel's own source in Python, on NumPy's arrays. It knows nothing of the language's rules of types."""

import math
import types

import numpy as np

_TYPES = {"i32": np.int32, "u32": np.uint32, "i64": np.int64, "f16": np.float16, "f32": np.float32, "f64": np.float64}


def in_python(source, arguments, threads):
    """The arguments of the function `k` after each thread has run it."""
    arguments = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    al = types.SimpleNamespace(**_TYPES, func=lambda f: f, unroll=range, clamp=lambda x, a, b: min(max(x, a), b))
    names = {"al": al, "math": math, "np": np, **_TYPES}
    exec(f"from __future__ import annotations\n{source}", names)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for thread in range(threads):
            al.global_id = lambda thread=thread: thread
            names["k"](*arguments)
    return arguments


def on_device(device, kernel, arguments, threads):
    """As `in_python`."""
    given = [device.upload(each) if isinstance(each, np.ndarray) else each for each in arguments]
    kernel(*given, threads=threads)
    return [each.read() if hasattr(each, "read") else each for each in given]
