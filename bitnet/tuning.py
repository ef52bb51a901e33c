"""Which kernels run a call, and how they are tiled. The choice goes by what a device can do, never by its name."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..devices import Buffer, Device
from ..modules import Function
from ..registry import CompileError
from . import tensorcore
from .product import Tiling, fused, product
from .quantise import Rule, quantiser
from .tensorcore import Warps
from .weights import words_in


class Shape(NamedTuple):
    rows: int
    outs: int
    ins: int


# launch(x, factors, level, weights, affine, y). No kernel depends on a layer's exact size, so layers share them.
Launch = Callable[[Buffer, Buffer, float, Buffer, Buffer, Buffer], object]
Multiply = Callable[[Buffer, Buffer, Buffer, Buffer], object]  # x or its quantised rows, weights, affine, y


def plan(device: Device, shape: Shape, activations: str, norm: bool) -> Launch:
    """Choose and compile the kernels."""
    on_cpu, on_cuda = (format in device.attrs.formats for format in ("wat", "cuda"))
    quantised, ragged = activations != "float", shape.ins % 16 > 0
    rule = Rule(activations == "static_int8", norm, ragged, ieee=on_cpu or on_cuda)
    if quantised and not on_cpu and shape.rows == 1 and shape.ins <= 8192 and shape.outs <= 4096 and not ragged:
        return at_once(device, shape, rule, _tiling(shape, quantised, on_cpu))
    multiply = None
    if on_cuda and shape.rows > 1 and (quantised or not ragged):
        with contextlib.suppress(CompileError):  # The GPU is too old for the instruction.
            multiply = on_tensor_cores(device, shape, quantised, _warps(shape, quantised))
    multiply = multiply or portable(device, shape, quantised, _tiling(shape, quantised, on_cpu))
    if quantised:
        threads, keep = (16, 1) if on_cpu else (256, 3 if shape.ins <= 3072 else 8)
        return in_turn(shape, _built(quantiser(rule, threads, keep), device), multiply)
    return lambda x, factors, level, weights, affine, y: multiply(x, weights, affine, y)


def _tiling(shape: Shape, quantised: bool, on_cpu: bool) -> Tiling:
    if on_cpu:
        return Tiling(lanes=16, outs=1, splits=1, rows=1 if shape.rows < 4 else 4, ahead=1)
    if shape.rows > 16:
        return Tiling(lanes=16, outs=4, splits=8, rows=8, ahead=1)
    if shape.rows > 1:
        return Tiling(lanes=4, outs=4, splits=32, rows=4, ahead=1)
    if shape.outs > 4096 or shape.ins % 16:
        return Tiling(lanes=4, outs=4, splits=32, rows=1, ahead=1)
    if shape.ins <= 2560:
        return Tiling(lanes=4, outs=4, splits=32, rows=1, ahead=5)
    return Tiling(lanes=4, outs=4, splits=64, rows=1, ahead=8)


def _warps(shape: Shape, quantised: bool) -> Warps:
    if shape.rows <= 16:
        return Warps(m=1, n=1, splits=8, ahead=2)
    return Warps(m=2, n=4, splits=4, ahead=1)


def portable(device: Device, shape: Shape, quantised: bool, tiling: Tiling) -> Multiply:
    kernel = _built(product(tiling, quantised, not quantised and shape.ins % 16 > 0), device)
    return partial(kernel, grid=tiling.grid(shape.rows, shape.outs))


def on_tensor_cores(device: Device, shape: Shape, quantised: bool, warps: Warps) -> Multiply:
    kernel, blocks = _built(tensorcore.product(warps, quantised), device), warps.blocks(shape.rows, shape.outs)
    sizes = shape.rows, shape.outs, words_in(shape.ins)
    return lambda *arrays: kernel(*arrays, *sizes, grid=blocks, block=32 * warps.splits)


def at_once(device: Device, shape: Shape, rule: Rule, tiling: Tiling) -> Launch:
    return partial(_built(fused(tiling, rule), device), grid=tiling.grid(shape.rows, shape.outs))


def in_turn(shape: Shape, quantise: Function, multiply: Multiply) -> Launch:
    scratch = shape.rows, 4 * words_in(shape.ins) + 4

    def launch(x: Buffer, factors: Buffer, level: float, weights: Buffer, affine: Buffer, y: Buffer) -> None:
        with x.device.workspace(scratch, "int32") as q:  # The call's own, so that calls may overlap.
            quantise(x, factors, level, q, grid=shape.rows)
            multiply(q, weights, affine, y)

    return launch


def _built(kernel: Function, device: Device) -> Function:
    kernel.module.prebuild(device)
    return kernel
