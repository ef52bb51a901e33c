"""Which kernels run a call, and how they are tiled. The choice goes by what a device can do, never by its name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..devices import Buffer, Device
from ..modules import Function
from ..registry import CompileError
from . import tensorcore
from .product import FUSED_INPUTS, Tiling, fused, product
from .quantise import Rule, quantiser
from .weights import words_in


class Shape(NamedTuple):
    rows: int
    outs: int
    ins: int


# launch(x, factors, level, weights, affine, y). No kernel depends on a layer's exact size, so layers share them.
Launch = Callable[[Buffer, Buffer, float, Buffer, Buffer, Buffer], object]


def plan(device: Device, shape: Shape, activations: str, norm: bool) -> Launch:
    """Choose and compile the kernels."""
    formats = device.attrs.formats
    on_cpu, on_cuda = "wat" in formats, "cuda" in formats
    if activations == "float":
        return floats(device, shape, _tiling(on_cpu, shape.rows, False))
    rule = Rule(activations == "static_int8", norm, shape.ins % 16 > 0, ieee=on_cpu or on_cuda)
    if not on_cpu and shape.rows == 1 and shape.ins <= FUSED_INPUTS and shape.outs <= 4096:
        return at_once(device, shape, rule, Tiling(lanes=4, outs=4, splits=64, rows=1, ahead=4))
    quantise = _built(quantiser(rule, 16 if on_cpu else 256), device)
    if on_cuda and shape.rows > 1:
        try:
            warps = tensorcore.Warps(1, 1, 8, 4) if shape.rows <= 16 else tensorcore.Warps(2, 4, 4, 2)
            return on_tensor_cores(device, shape, quantise, warps)
        except CompileError:
            pass  # The GPU is too old for the instruction.
    return in_turn(device, shape, quantise, _tiling(on_cpu, shape.rows, True))


def _tiling(on_cpu: bool, rows: int, quantised: bool) -> Tiling:
    if on_cpu:
        return Tiling(lanes=16, outs=1, splits=1, rows=1 if rows == 1 else 2, ahead=1)
    if rows == 1:
        return Tiling(lanes=4, outs=4, splits=32, rows=1, ahead=4 if quantised else 2)
    return Tiling(lanes=8, outs=4, splits=16, rows=8, ahead=1)


def floats(device: Device, shape: Shape, tiling: Tiling) -> Launch:
    kernel, grid = _built(product(tiling, False, shape.ins % 16 > 0), device), tiling.grid(shape.rows, shape.outs)
    return lambda x, factors, level, weights, affine, y: kernel(x, weights, affine, y, grid=grid)


def at_once(device: Device, shape: Shape, rule: Rule, tiling: Tiling) -> Launch:
    return partial(_built(fused(tiling, rule), device), grid=tiling.grid(shape.rows, shape.outs))


def in_turn(device: Device, shape: Shape, quantise: Function, tiling: Tiling) -> Launch:
    kernel = _built(product(tiling, True, False), device)
    return _after(quantise, shape, partial(kernel, grid=tiling.grid(shape.rows, shape.outs)))


def on_tensor_cores(device: Device, shape: Shape, quantise: Function, warps: tensorcore.Warps) -> Launch:
    kernel, blocks = _built(tensorcore.product(warps), device), warps.blocks(shape.rows, shape.outs)
    sizes = shape.rows, shape.outs, words_in(shape.ins)
    return _after(quantise, shape, lambda *arrays: kernel(*arrays, *sizes, grid=blocks, block=32 * warps.splits))


def _after(quantise: Function, shape: Shape, multiply: Callable[..., object]) -> Launch:
    scratch = shape.rows, 4 * words_in(shape.ins) + 4

    def launch(x: Buffer, factors: Buffer, level: float, weights: Buffer, affine: Buffer, y: Buffer) -> None:
        with x.device.workspace(scratch, "int32") as q:  # The call's own, so that calls may overlap.
            quantise(x, factors, level, q, grid=shape.rows)
            multiply(q, weights, affine, y)

    return launch


def _built(kernel: Function, device: Device) -> Function:
    kernel.module.prebuild(device)
    return kernel
