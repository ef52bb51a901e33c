"""`Linear`: a ternary layer on a device."""

import contextvars
import dataclasses
import math
import reprlib
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from .. import devices
from ..devices import Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, LimitError
from . import layout, tuning
from .weights import Weights, floats, numbers, pack, ternarise

_FLOAT32 = np.dtype(np.float32)
_MIN_INPUT_SCALE = 1e-8
_MAX_PLANS = 256
_PART_BYTES = 2**28  # The most of x, or of y, in one launch. It bounds the scratch, and keeps indices in 32 bits.


class _Resident(NamedTuple):
    """What a layer keeps in device memory."""

    weights: Buffer
    affine: Buffer  # [2, out_features]: scale and bias.
    factors: Buffer  # [1, n]: see `quantise.Rule`.


class Linear:
    """y = scale * (x @ weight.T) + bias, where each weight is -1, 0 or 1 and takes two bits on the device.

    `weight` is (out_features, in_features), and `scale` is one number or one for each output. `activations` says what
    becomes of x first: "float" leaves it; "int8" scales each row so that its peak is 127, and rounds; "static_int8"
    rounds x / input_scale to `bits` bits. `input_scale` is one number, or one for each row of x.

    A layer never changes, and any number of threads may call it at once.
    """

    def __init__(
        self,
        weight: Any,
        scale: Any = 1.0,
        bias: Any = None,
        *,
        device: Device | str | None = None,
        activations: str = "float",
        input_scale: Any = None,
        bits: int = 8,
    ) -> None:
        matrix = numbers(weight, "weight")
        self._hold(_checked(pack(matrix), matrix.shape[1], scale, bias, activations, input_scale, bits))
        self._upload(find_device(device))

    @classmethod
    def from_dense(
        cls,
        weight: Any,
        bias: Any = None,
        *,
        device: Device | str | None = None,
        activations: str = "float",
        input_scale: Any = None,
        bits: int = 8,
    ) -> "Linear":
        """Round any weights as BitNet b1.58 does: the scale is their mean absolute value."""
        matrix = numbers(weight, "weight")
        words, scale = ternarise(matrix)
        weights = _checked(words, matrix.shape[1], scale, bias, activations, input_scale, bits)
        return cls._of(weights, find_device(device))

    @property
    def in_features(self) -> int:
        return self._ins

    @property
    def out_features(self) -> int:
        return self._outs

    @property
    def activations(self) -> str:
        return self._settings["activations"]

    @property
    def device(self) -> Device:
        """Where the weights are. An unpickled layer goes to the device of its first Buffer, or else to the best."""
        return self._placed(None).weights.device

    @overload
    def __call__(self, x: Buffer, out: Buffer | None = None) -> Buffer: ...
    @overload
    def __call__(self, x: np.ndarray | Sequence[Any], out: np.ndarray | None = None) -> np.ndarray: ...
    def __call__(self, x: Any, out: Any = None) -> Any:
        """The float32 result for an x of shape (..., in_features): a Buffer for a Buffer, and else a NumPy array."""
        if isinstance(x, Buffer):
            return self._on_device(x, out)
        array = floats(x, "x")
        shape = self._result_shape(array.shape)
        if out is not None:
            _check_out(out, np.ndarray, shape)
        return self._on_device(self.device.upload(array), None).read(out)

    def to(self, device: Device | str | None) -> "Linear":
        """A copy on `device`, which may be this layer's own."""
        device = find_device(device)
        if (weights := self._waiting) is not None:
            return self._of(weights, device)
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, _plans={})
        copy._resident = _Resident(*(buffer.to(device) for buffer in self._placed(None)))
        return copy

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._weights())

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._hold(Weights(**state))

    def __repr__(self) -> str:
        where = self._resident.weights.device.name if self._resident else "no device yet"
        return f"<Linear {self._ins} -> {self._outs}, {self.activations} activations, on {where}>"

    @classmethod
    def _of(cls, weights: Weights, device: Device) -> "Linear":
        layer = object.__new__(cls)
        layer._hold(weights)
        layer._upload(device)
        return layer

    def _hold(self, weights: Weights) -> None:
        self._outs, self._ins = weights.out_features, weights.in_features
        self._settings = {f.name: getattr(weights, f.name) for f in dataclasses.fields(weights) if f.name != "words"}
        self._waiting: Weights | None = weights
        self._resident: _Resident | None = None
        self._placing = threading.Lock()
        self._plans: dict[int, tuning.Launch] = {}
        self._level = float(weights.norm_eps if weights.input_scale is None else 2 ** (weights.bits - 1) - 1)
        self._scaled_rows = 1 if weights.input_scale is None else weights.input_scale.size

    def _upload(self, device: Device) -> None:
        weights = self._waiting
        assert weights is not None
        laid = layout.to_device(weights.words, weights.activations != "float")
        if laid.nbytes > (most := device.attrs.max_binding_bytes):
            raise LimitError(
                f"this layer's weights take {laid.nbytes:,} bytes, and a launch on {device.attrs.name} can take "
                f"{most:,} of one buffer. Split its outputs over several layers, or use another device."
            )
        bias = np.zeros_like(weights.scales) if weights.bias is None else weights.bias
        factors = np.ones(1, np.float32) if weights.norm is None else weights.norm
        if weights.input_scale is not None:
            factors = np.maximum(weights.input_scale, np.float32(_MIN_INPUT_SCALE))
        self._resident = _Resident(*map(device.upload, (laid, np.stack([weights.scales, bias]), factors[None])))
        self._waiting = None

    def _placed(self, device: Device | None) -> _Resident:
        if self._resident is None:
            with self._placing:
                if self._resident is None:
                    # In a context of its own, so that a scope round the first call does not free the weights.
                    contextvars.Context().run(self._upload, find_device(device))
        assert self._resident is not None
        return self._resident

    def _weights(self) -> Weights:
        """The host keeps no copy of the packed weights, so this reads them back."""
        if (weights := self._waiting) is not None:
            return weights
        laid = self._placed(None).weights.read()
        return Weights(layout.from_device(laid, self._outs, self.activations != "float"), **self._settings)

    def _plan(self, rows: int) -> tuning.Launch:
        if (plan := self._plans.get(rows)) is None:
            if len(self._plans) >= _MAX_PLANS:
                self._plans.clear()
            shape, norm = tuning.Shape(rows, self._outs, self._ins), self._settings["norm"] is not None
            plan = self._plans[rows] = tuning.plan(self.device, shape, self.activations, norm)
        return plan

    def _result_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if not shape or shape[-1] != self._ins:
            raise ArgumentError(f"this layer takes an x of the shape (..., {self._ins}), not {shape}.")
        if self._scaled_rows > 1 and math.prod(shape[:-1]) != self._scaled_rows:
            raise ArgumentError(f"this layer has input scales for {self._scaled_rows} rows, but x is {shape}.")
        return (*shape[:-1], self._outs)

    def _on_device(self, x: Buffer, out: Any) -> Buffer:
        shape = self._result_shape(x.shape)
        if x.dtype != _FLOAT32:
            raise ArgumentTypeError(f"x must be a buffer of float32, not of {x.dtype}. Upload it with dtype='float32'.")
        weights, affine, factors = self._resident or self._placed(x.device)
        device = weights.device
        if x.device is not device:
            raise _elsewhere("x", x, device)
        if out is None:
            out = device.empty(shape)
        else:
            _check_out(out, Buffer, shape)
            if out.device is not device:
                raise _elsewhere("out", out, device)
            if out.overlaps(x):
                x = x.to(device)  # Blocks write their outputs while others still read the row.
        y, rows = out, math.prod(shape[:-1])
        if len(shape) != 2:
            try:
                x, y = x.reshape((rows, self._ins)), y.reshape((rows, self._outs))
            except ArgumentError:  # The rows of a strided one may have no view as one matrix.
                out.write(self._on_device(x.copy(), None))
                return out
        if plan := self._plans.get(rows):
            plan(x, factors, self._level, weights, affine, y)
            return out
        most = min(_PART_BYTES, device.attrs.max_binding_bytes - device.attrs.alignment)
        step = max(1, most // (4 * max(self._ins + 32, self._outs)))
        for start in range(0, rows, step):
            part = slice(start, start + step)
            some = factors[0, part].reshape(1, -1) if self._scaled_rows > 1 else factors
            self._plan(len(x[part]))(x[part], some, self._level, weights, affine, y[part])
        return out


def find_device(device: Device | str | None) -> Device:
    if isinstance(device, Device):
        return device
    if not isinstance(device, str | None):
        raise ArgumentTypeError(f"device must be a Device or a device's name, not {reprlib.repr(device)}.")
    return devices.get(device)


def _checked(
    words: np.ndarray, ins: int, scale: Any, bias: Any, activations: str, input_scale: Any, bits: int
) -> Weights:
    """The arrays are copied, since the caller may go on to change them."""
    scales = floats(scale, "scale").copy()
    return Weights(
        words,
        ins,
        np.full(len(words), scales.flat[0]) if scales.size == 1 else scales,
        None if bias is None else floats(bias, "bias").copy(),
        activations,
        None if input_scale is None else np.array(floats(input_scale, "input_scale"), ndmin=1),
        bits,
    )


def _check_out(out: Any, kind: type, shape: tuple[int, ...]) -> None:
    if not isinstance(out, kind) or out.dtype != _FLOAT32:
        raise ArgumentTypeError(f"out must be a float32 {kind.__name__}, as the result is, not {reprlib.repr(out)}.")
    if out.shape != shape:
        raise ArgumentError(f"out must have the result's shape, {shape}, not {out.shape}.")


def _elsewhere(name: str, buffer: Buffer, device: Device) -> ArgumentError:
    return ArgumentError(
        f"{name} is on another device, {buffer.device}, than the layer, {device}. "
        "Copy one with buffer.to(device) or layer.to(device)."
    )
