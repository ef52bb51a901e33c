"""Random kernels of tiles, and their results as NumPy gives them when it runs the same text.

Every item is a whole number that is small enough for each sum to be exact in any order. So results must be equal.
"""

import random
from types import SimpleNamespace
from typing import NamedTuple

import ml_dtypes
import numpy as np

from anydevice import lang as al

DTYPES = {"f32": "float32", "f16": "float16", "bf16": ml_dtypes.bfloat16, "i8": "int8", "i32": "int32"}
BLOCKS = 2
_SIZES = {
    "tiny": (1, 2, 3, 4, 5, 8),
    "small": (1, 3, 4, 8, 12, 16, 17, 24, 32),
    "large": (1, 7, 16, 16, 32, 32, 40, 48, 64, 64, 64, 96, 100, 128, 128),
}
_THREADS = {
    "tiny": (1, 3, 4, (2, 3), 8),
    "small": (8, 20, 32, 64, (8, 8), 96, 128),
    "large": (128, 128, 128, (32, 4), 256, 256, 160, 384),
}
_HELPER = "@al.func\ndef tame(t):\n    return (al.i32(t) & 7) - 3\n\n"


class Case(NamedTuple):
    source: str
    block: object
    arrays: dict


class _Tile(NamedTuple):
    text: str
    shape: tuple
    dtype: str
    most: int  # No item is further from 0.


class _Writer:
    def __init__(self, seed, size, types):
        self.rng, self.data, self.types = random.Random(seed), np.random.default_rng(seed), types
        self.sizes = [self.rng.choice(_SIZES[size]) for _ in range(3)]
        self.factor = self.rng.choice([each for each in types if each != "i32"])
        self.lines, self.arrays, self.tiles, self.indent, self.counter = [], {}, [], 1, None
        self.is_tidy = self.rng.random() < 0.5  # With aligned rows and corners, as most real kernels have.

    def line(self, text):
        self.lines.append("    " * self.indent + text)

    def named(self, tile):
        self.line(f"t{len(self.lines)} = {tile.text}")
        self.tiles.append(tile._replace(text=f"t{len(self.lines) - 1}"))
        return self.tiles[-1]

    def array(self, shape, dtype):
        self.arrays[name := f"a{len(self.arrays)}"] = self.data.integers(-3, 4, shape).astype(DTYPES[dtype])
        return name

    def extent(self, size):
        return (
            -(-self.rng.choice((size, 2 * size, 3 * size)) // 16) * 16
            if self.is_tidy
            else self.rng.randint(1, 3 * size)
        )

    def corner(self, size):
        steps = [f"{self.counter} * {size}"] * 3 if self.counter else []
        odd = ["16", "-16"] if self.is_tidy else ["1", "-2", "block - 1", f"{size // 2}"]
        return self.rng.choice(["0", "0", f"block * {size}", *steps, self.rng.choice(odd)])

    def load(self, shape, dtype):
        rng, corner = self.rng, [self.corner(size) for size in shape]
        extents, fill = [self.extent(size) for size in shape], rng.choice(["", "", "", ", fill=2", ", fill=block"])
        if (lead := rng.random()) < 0.2:
            name = self.array([BLOCKS, *extents], dtype)
            name, corner = (f"{name}[block]", corner) if lead < 0.1 else (name, ["2 * block", *corner])
        else:
            name = self.array(extents, dtype)
        return _Tile(f"al.load_tile({name}, ({', '.join(corner)},), {shape}{fill})", shape, dtype, 3)

    def tamed(self, tile):
        return _Tile(f"tame({tile.text})", tile.shape, "i32", 4) if tile.most > 4 else tile

    def cast(self, tile, dtype):
        if tile.dtype == dtype:
            return tile
        tile = self.tamed(tile) if dtype == "i8" or tile.most > 30_000 else tile
        text = self.rng.choice([f"al.{dtype}({tile.text})", f"({tile.text}).astype(al.{dtype})"])
        return _Tile(text, tile.shape, dtype, 2 * tile.most if tile.most > 256 else tile.most)

    def small(self, shape, depth, dtype=None):
        tile = self.tamed(self.tile(shape, depth, dtype))
        return self.cast(tile, dtype) if dtype else tile

    def product(self, shape, depth):
        inner = self.rng.choice(self.sizes)
        types = [self.factor if self.rng.random() < 0.9 else self.rng.choice(["f32", "i8"]) for _ in "ab"]
        left = self.small((*shape[:-1], inner), self.rng.choice((0, 0, depth)), types[0])
        right = self.small((inner, shape[-1]), self.rng.choice((0, 0, 0, depth)), types[1])
        return _Tile(f"({left.text} @ {right.text})", shape, "i32" if types == ["i8", "i8"] else "f32", 16 * inner)

    def tile(self, shape, depth, dtype=None):
        rng, known = self.rng, [tile for tile in self.tiles if tile.shape == shape]
        if known and rng.random() < 0.3:
            return rng.choice(known)
        if len(shape) == 2 and rng.random() < 0.25:
            flipped = self.tile(shape[::-1], depth, dtype)
            return flipped._replace(text=f"({flipped.text}).T", shape=shape)
        if depth <= 0:
            return self.load(shape, dtype or rng.choice(self.types))
        kind = rng.choice(["product"] * 3 + ["pair"] * 3 + ["where", "fold", "fold", "arange", "cast", "name"])
        if kind == "product":
            return self.product(shape, depth - 1)
        if kind == "name":
            return self.named(self.tile(shape, depth - 1))
        if kind == "cast":
            return self.cast(self.tile(shape, depth - 1), rng.choice(self.types))
        if kind == "arange" and len(shape) == 1:
            return _Tile(f"(al.arange(2, {2 + 3 * shape[0]}, 3) - block)", shape, "i32", 3 * shape[0] + 2)
        if kind == "fold" and (len(shape) == 1 or 1 in shape):
            return self.fold(shape, depth - 1)
        first, second = self.wide(self.tile(shape, depth - 1)), self.spread(shape, depth - 1)
        dtype = "i32" if {first.dtype, second.dtype} <= {"i8", "i32"} else "f32"
        if kind == "where":
            test = f"({self.spread(shape, depth - 1).text} > 0) | ~({first.text} != 1)"
            return _Tile(f"al.where({test}, {first.text}, {second.text})", shape, dtype, max(first.most, second.most))
        form = rng.choice(["({} + {})", "({} + {})", "({} - {})", "({} * {})", "max({}, {})", "min({}, {})"])
        first, second = (self.tamed(each) if "*" in form else each for each in (first, second))
        dtype = "i32" if {first.dtype, second.dtype} <= {"i8", "i32"} else "f32"
        most = 16 if "*" in form else first.most + second.most
        return _Tile(form.format(*(first.text, second.text)[:: rng.choice((1, -1))]), shape, dtype, most)

    def wide(self, tile):
        """Arithmetic on f16 would round."""
        tile = self.tamed(tile) if tile.most > 2**16 else tile
        return self.cast(tile, "f32") if tile.dtype == "f16" else tile

    def spread(self, shape, depth):
        """Something that broadcasts to a shape."""
        choice = self.rng.choice([shape, shape, shape[-1:], (shape[0], 1)[-len(shape) :], "column", "number"])
        if choice == "number":
            whole = self.small(tuple(self.rng.sample(self.sizes, self.rng.randint(1, 2))), 0)
            return _Tile(
                f"al.i32({whole.text}.{self.rng.choice(['sum', 'max'])}())", (), "i32", 4 * np.prod(whole.shape)
            )
        if choice == "column" and len(shape) == 2:
            line = self.wide(self.tile(shape[:1], depth))
            return line._replace(text=f"({line.text})[:, None]", shape=(shape[0], 1))
        return self.wide(self.tile(shape if choice == "column" else choice, depth))

    def fold(self, shape, depth):
        size, name = self.rng.choice(self.sizes), self.rng.choice(["sum", "max", "min"])
        axis = self.rng.randrange(2) if len(shape) == 1 else shape.index(1)
        source = self.tile((size, shape[-1]) if axis == 0 else (shape[0], size), depth)
        source = self.tamed(source) if source.most > 2**12 else source
        text = f"({source.text}).{name}(axis={axis - 2 * self.rng.randrange(2)}, keepdims={len(shape) == 2})"
        dtype = source.dtype if name != "sum" else "i32" if source.dtype[0] == "i" else "f32"
        return _Tile(text, shape, dtype, source.most * size)

    def shape(self):
        return tuple(self.rng.choice(self.sizes) for _ in range(self.rng.choice((1, 2, 2, 2, 2))))

    def loop(self):
        rng, shape, known = self.rng, self.shape(), len(self.tiles)
        dtype = "i32" if self.factor == "i8" else "f32"
        start = self.cast(self.small(shape, 1), dtype).text if rng.random() < 0.3 else f"al.zeros({shape}, al.{dtype})"
        total, known = self.named(_Tile(start, shape, dtype, 2**18)), len(self.tiles)
        ends = rng.choice(["3", "turns", "turns", "block * 5", "1, turns, 2", "turns - 1, -1, -1", "0, 4, block + 1"])
        self.line(f"for k in range({ends}):")
        self.indent, self.counter = 2, "k"
        for _ in range(rng.choice((1, 1, 2))):
            if rng.random() < 0.2:
                self.line("if k == 2:")
                self.line("    " + rng.choice(["continue", "break", f"{total.text} = {total.text} * 2"]))
            more = self.product(shape, rng.randrange(2)) if rng.random() < 0.8 else self.small(shape, 2)
            form = rng.choice(["{0} += {1}"] * 4 + ["{0} = {1} + {0}", "{0} = {1} - {0}"])
            self.line(form.format(total.text, self.cast(more, dtype).text))
        self.indent, self.counter, self.tiles[known:] = 1, None, []
        return total

    def store(self, tile):
        """Each block has a part of its own, which it may read again."""
        dtype = self.rng.choice(self.types) if self.rng.random() < 0.6 else "f32"
        tile = self.cast(tile, dtype) if dtype[0] == "i" or tile.most > 30_000 else tile
        name = self.array([BLOCKS, *map(self.extent, tile.shape)], dtype)
        corner = [self.rng.choice(["0", "0", "0", self.corner(size)]) for size in tile.shape]
        self.line(f"al.store_tile({name}[block], ({', '.join(corner)},), {tile.text})")
        if self.rng.random() < 0.25:
            again = f"al.load_tile({name}[block], {(0,) * len(tile.shape)}, {tile.shape})"
            self.store(self.tamed(self.named(_Tile(again, tile.shape, dtype, 2**20))))


def make_case(seed, size, types=tuple(DTYPES)):
    writer = _Writer(seed, size, list(types))
    writer.line("block = al.block_id()")
    for _ in range(writer.rng.randint(1, 2)):
        writer.store(writer.loop() if writer.rng.random() < 0.6 else writer.tile(writer.shape(), 2))
    params = [f"{name}: Array['{array.dtype.name}', {array.ndim}]" for name, array in writer.arrays.items()]
    source = "\n".join([f"def fuzz({', '.join(params)}, turns: int):", *writer.lines])
    return Case(source, writer.rng.choice(_THREADS[size]), writer.arrays)


def compiled(case, index="i32"):
    return al.compile(f"{_HELPER}@al.kernel(block={case.block}, index=al.{index})\n{case.source}")["fuzz"]


class _Array(np.ndarray):
    """Its items are float64, whatever type they stand for."""

    def astype(self, cast):
        return cast(self)


def _overlap(array, corner, shape):
    """Where a tile is in range: in the array, and in the tile."""
    shape = (1,) * (array.ndim - len(shape)) + tuple(shape)
    ends = [(max(at, 0), max(min(at + n, size), at, 0)) for at, n, size in zip(corner, shape, array.shape, strict=True)]
    inside = [slice(low - at, high - at) for (low, high), at in zip(ends, corner, strict=True)]
    return tuple(slice(*each) for each in ends), tuple(inside), shape


def _load_tile(array, corner, shape, fill=0):
    there, here, whole = _overlap(array, corner, shape)
    tile = np.full(whole, float(fill))
    tile[here] = array[there]
    return tile.reshape(shape).view(_Array)


def _store_tile(array, corner, tile):
    there, here, whole = _overlap(array, corner, tile.shape)
    array[there] = np.asarray(tile).reshape(whole)[here]


def expected(case, turns):
    def cast(dtype):
        return lambda tile: np.asarray(np.asarray(tile).astype(dtype), "float64").view(_Array)

    arrays = {name: array.copy() for name, array in case.arrays.items()}
    numpy = SimpleNamespace(**{name: cast(dtype) for name, dtype in DTYPES.items()})
    vars(numpy).update(load_tile=_load_tile, store_tile=_store_tile, where=lambda *args: np.where(*args).view(_Array))
    vars(numpy).update(
        zeros=lambda shape, _: numpy.f32(np.zeros(shape)), arange=lambda *ends: numpy.f32(np.arange(*ends))
    )
    names = {"al": numpy, "max": np.maximum, "min": np.minimum, "tame": lambda tile: tile % 8 - 3}
    exec(f"from __future__ import annotations\n{case.source}", names)
    for block in range(BLOCKS):
        numpy.block_id = lambda block=block: block
        names["fuzz"](*arrays.values(), turns)
    return arrays


def check(device, case, place=None, index="i32"):
    kernel = compiled(case, index)
    for turns in (6, 0):
        buffers = [(place or device.upload)(array) for array in case.arrays.values()]
        kernel(*buffers, turns, grid=BLOCKS)
        for (name, array), buffer in zip(expected(case, turns).items(), buffers, strict=True):
            note = f"{name}, with turns={turns} and block={case.block}, of\n{case.source}"
            np.testing.assert_array_equal(buffer.read().astype("float64"), array.astype("float64"), note)
