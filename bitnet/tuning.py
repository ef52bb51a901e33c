"""Which kernels run a call, and how they are tiled: by its sizes and the formats that the device takes.

The numbers are the best of sweeps on an H200 and on x86 processors. No kernel depends on a layer's exact size, so
layers share them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..devices import Buffer, Device
from ..modules import Function
from . import simd, tensorcore, tiled
from .layout import TILE
from .product import Tiling, fused, product
from .quantise import Rule, quantiser
from .tensorcore import Warps
from .tiled import Tiles
from .weights import words_in

Launch = Callable[[Buffer, Buffer, float, Buffer, Buffer, Buffer], object]  # x, factors, level, weights, affine, y
Multiply = Callable[[Buffer, Buffer, Buffer, Buffer], object]  # x or its quantised rows, weights, affine, y

_BLOCKS = 132  # Enough to fill a large GPU.


class Shape(NamedTuple):
    rows: int
    outs: int
    ins: int

    @property
    def ragged(self) -> bool:
        return self.ins % 16 > 0

    @property
    def narrow(self) -> bool:
        """Too few tiles to fill a GPU, so each needs many threads."""
        return self.outs <= 4096


def plan(device: Device, shape: Shape, activations: str, norm: bool) -> Launch:
    """Choose and compile the kernels."""
    on_cpu, on_cuda = not {"wat", "llvm-cpu"}.isdisjoint(device.attrs.formats), "cuda" in device.attrs.formats
    if activations == "float":
        multiply = _multiply(device, shape, False, on_cpu)
        return lambda x, factors, level, weights, affine, y: multiply(x, weights, affine, y)
    rule = Rule(activations == "static_int8", norm, shape.ragged, ieee=on_cpu or on_cuda)
    longest = 2560 if device.attrs.software else 8192  # To hold in registers. lavapipe takes seconds to compile more.
    # Quantising again in each block costs less than a second launch if blocks are few, or on CUDA if rows are short.
    worth_fusing = shape.narrow or (on_cuda and shape.ins <= 4096)
    if shape.rows == 1 and shape.ins <= longest and worth_fusing and not (on_cpu or shape.ragged):
        splits, ahead = (32, 5) if shape.ins <= 2560 else (32, 8) if shape.ins <= 4096 else (64, 8)
        return at_once(device, shape, rule, Tiling(lanes=4, outs=4, splits=splits, rows=1, ahead=ahead))
    threads, keep = (16, 1) if on_cpu else (256, 3 if min(shape.ins, longest) <= 3072 or shape.ragged else 8)
    quantise = _built(quantiser(rule, threads, keep), device)
    return in_turn(shape, quantise, _multiply(device, shape, True, on_cpu))


def _multiply(device: Device, shape: Shape, quantised: bool, on_cpu: bool) -> Multiply:
    if quantised and "wat" in device.attrs.formats:
        return by_hand(device, shape, simd.product(), shape.rows * -(-shape.outs // TILE), 1)
    if not quantised and (tiles := _tiles(device, shape)):
        return in_tiles(device, shape, tiles)
    if on_cpu:
        rows = 1 if shape.rows < 3 else 8 if shape.rows > 4 and device.attrs.vector_bits == 512 else 4
        return portable(device, shape, quantised, Tiling(lanes=16, outs=1, splits=1, rows=rows, ahead=1))
    if "mma" in device.attrs.features and (warps := _warps(shape, quantised)):
        kernel = tensorcore.product(warps, quantised)
        return by_hand(device, shape, kernel, warps.blocks(shape.rows, shape.outs), 32 * warps.splits)
    return portable(device, shape, quantised, _tiling(shape, quantised))


def _tiles(device: Device, shape: Shape) -> Tiles | None:
    """None where too few rows share the cost of decoding, or where `product` is already near the device's peak."""
    rows = 32 if shape.rows <= 32 else 64 if shape.rows <= 64 else 128
    if shape.rows > 16 and "mma" in device.attrs.features:
        tiles = Tiles(rows, outs=128, threads=256, on_tensor_cores=True)
        across, down, _ = tiles.grid(shape.rows, shape.outs)
        blocks = _BLOCKS * (2 if rows == 32 else 1)  # Two of the smallest fit a multiprocessor.
        return tiles._replace(splits=max(1, min(blocks // (across * down), shape.ins // 256)))
    if shape.rows > 24 and "wat" in device.attrs.formats:
        return Tiles(rows, outs=64, threads=16)
    return None


def _tiling(shape: Shape, quantised: bool) -> Tiling:
    if shape.rows > 16 and (quantised or not shape.ragged):
        return Tiling(lanes=16, outs=4, splits=8, rows=8, ahead=1)
    if shape.rows > 1:
        lanes = 4 if quantised else 8
        return Tiling(lanes=lanes, outs=4, splits=128 // lanes, rows=4, ahead=1)
    splits = 64 if shape.narrow or shape.ins > 2560 else 32
    return Tiling(lanes=4, outs=4, splits=splits, rows=1, ahead=4 if quantised and shape.ins > 4096 else 1)


def _warps(shape: Shape, quantised: bool) -> Warps | None:
    """None where tensor cores cannot do it, or gain too little."""
    if shape.ragged and not quantised:
        return None
    if shape.rows == 1:
        return None if quantised or shape.outs <= 16384 else Warps(m=4, n=1, splits=8, ahead=1, alone=True)
    if shape.rows <= 16:
        return Warps(m=1, n=1, splits=16, ahead=3) if shape.narrow else Warps(1 if quantised else 2, 1, 8, 1)
    return Warps(m=2, n=2, splits=4, ahead=1) if shape.narrow else Warps(2, 4, 2, 1)


def portable(device: Device, shape: Shape, quantised: bool, tiling: Tiling) -> Multiply:
    kernel = _built(product(tiling, quantised, shape.ragged and not quantised), device)
    return partial(kernel, grid=tiling.grid(shape.rows, shape.outs))


def in_tiles(device: Device, shape: Shape, tiles: Tiles) -> Multiply:
    multiply = partial(_built(tiled.product(tiles._replace(splits=1)), device), grid=tiles.grid(shape.rows, shape.outs))
    if not tiles.on_tensor_cores:
        return lambda x, weights, affine, y: multiply(x[None], weights, affine, y[None])
    split, add = _built(tiled.bitnet_split, device), _built(tiled.bitnet_add, device)
    ins = 16 * words_in(shape.ins)

    def launch(x: Buffer, weights: Buffer, affine: Buffer, y: Buffer) -> None:
        split(x, pieces := device.empty((3, shape.rows, ins), "bfloat16"), threads=(ins, shape.rows))
        parts = device.empty((tiles.splits, *y.shape)) if tiles.splits > 1 else y[None]
        multiply(pieces, weights, affine, parts)
        if tiles.splits > 1:
            add(parts, y, threads=(shape.outs, shape.rows))

    return launch


def by_hand(device: Device, shape: Shape, kernel: Function, blocks: int, threads: int) -> Multiply:
    _built(kernel, device)
    sizes = shape.rows, shape.outs, words_in(shape.ins)
    return lambda *arrays: kernel(*arrays, *sizes, grid=blocks, block=threads)


def at_once(device: Device, shape: Shape, rule: Rule, tiling: Tiling) -> Launch:
    return partial(_built(fused(tiling, rule), device), grid=tiling.grid(shape.rows, shape.outs))


def in_turn(shape: Shape, quantise: Function, multiply: Multiply) -> Launch:
    rows, scratch = shape.rows, (shape.rows, 4 * words_in(shape.ins) + 4)

    def launch(x: Buffer, factors: Buffer, level: float, weights: Buffer, affine: Buffer, y: Buffer) -> None:
        q = x.device.empty(scratch, "int32")  # The call's own, so that calls may overlap. The pool gets it back.
        quantise(x, factors, level, q, grid=rows)
        multiply(q, weights, affine, y)

    return launch


def _built(kernel: Function, device: Device) -> Function:
    kernel.module.prebuild(device)
    return kernel
