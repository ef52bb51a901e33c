"""Weights, checked against what a library's metadata asks for."""

from typing import Any

import numpy as np

from .._plumbing.tvm.weights import Source, Weights
from ..devices import Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, NotFound, RangeError


def upload(params: list[dict[str, Any]], weights: Weights, device: Device) -> list[Buffer]:
    """One buffer for each of the metadata's `params`, in their order."""
    wanted, source = {param["name"]: param for param in params}, Source(weights)
    if missing := [name for name in wanted if name not in source.names]:
        raise NotFound(
            f"the weights lack {len(missing)} of the model's {len(wanted)} parameters, such as "
            f"{', '.join(map(repr, missing[:3]))}: model.metadata['params'] lists the names and shapes."
        )
    sizes: dict[str, int] = {}
    buffers = {name: _upload_one(wanted[name], value, sizes, device) for name, value in source.read(wanted)}
    return [buffers[param["name"]] for param in params]


def _upload_one(param: dict[str, Any], value: Any, sizes: dict[str, int], device: Device) -> Buffer:
    name, dtype = param["name"], param["dtype"]
    try:
        array = value if isinstance(value, Buffer) else np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentTypeError(f"the weight {name!r} is not an array: {error}") from None
    # A size that has a name, such as "vocab_size", may be anything, but is the same wherever the name is.
    shape = tuple(
        sizes.setdefault(want, have) if isinstance(want, str) else have if want == -1 else want
        for want, have in zip(param["shape"], array.shape, strict=False)
    )
    if shape != array.shape or len(shape) != len(param["shape"]):
        wanted = tuple(sizes.get(size, size) for size in param["shape"])
        raise ArgumentError(f"the weight {name!r} has shape {array.shape}, but the model takes {wanted}.")
    have = np.dtype(array.dtype)
    if isinstance(array, Buffer) and have.name == dtype:
        return array if array.device is device else array.to(device)
    if have.name != dtype and not ((have.kind == "f" or have.name == "bfloat16") and dtype in ("float16", "float32")):
        raise ArgumentTypeError(f"the weight {name!r} is of {have}, but the model takes {dtype}.")
    try:
        with np.errstate(over="raise", under="ignore"):
            return device.upload(np.asarray(array, dtype))
    except FloatingPointError:
        raise RangeError(f"the weight {name!r} has values too large for {dtype}, which the model takes.") from None
