"""Tiles on this backend. A plugin's generator gets them as the statements of single threads."""

import ml_dtypes
import numpy as np
import pytest

from anydevice import lang as al
from anydevice.conformance.support import noise, rule, same

pytestmark = pytest.mark.usefixtures("lang")


@al.kernel(block=32)
def multiply(a, b, c):
    i, j = al.block_id(1) * 16, al.block_id(0) * 24
    acc = al.zeros((16, 24), c.dtype)
    for k in range(0, a.shape[1], 16):
        acc += al.load_tile(a, (i, k), (16, 16)) @ al.load_tile(b, (j, k), (24, 16)).T
    al.store_tile(c, (i, j), acc)


@al.kernel(block=16)
def spread(x: al.Array2D[al.f32], out: al.Array2D[al.f32]):
    tile = al.load_tile(x, (-1, 2), (8, 12), fill=-9)
    tile = al.where(al.arange(8)[:, None] < al.arange(12), tile - tile.max(axis=0), tile.sum(axis=1, keepdims=True))
    al.store_tile(out, (1, -2), tile.T + tile.min())


def small(rows, columns, seed):
    """Whole numbers, of which every sum is exact."""
    return noise(rows * columns, seed).reshape(rows, columns).astype(int) % 9 - 4


@rule("kernel-tiles")
@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, np.int8])
def test_a_product_of_tiles_is_right_at_ragged_edges(dev, dtype):
    a, b, sums = small(19, 37, 1), small(29, 37, 2), np.int32 if dtype is np.int8 else np.float32
    c = dev.alloc((20, 30), sums)
    multiply(dev.upload(a.astype(dtype)), dev.upload(b.T.astype(dtype, "C")).T, c[:19, :29], grid=(2, 2))
    same(c.read(), np.pad(a @ b.T, (0, 1)).astype(sums))


@rule("kernel-tiles")
def test_tiles_broadcast_and_fold(dev):
    x, out = small(6, 11, 3).astype(np.float32), dev.alloc((12, 7))
    spread(dev.upload(x), out, grid=1)
    tile = np.pad(x[:, 2:], ((1, 1), (0, 3)), constant_values=-9)
    tile = np.where(np.arange(8)[:, None] < np.arange(12), tile - tile.max(axis=0), tile.sum(axis=1, keepdims=True))
    same(out.read(), np.pad((tile.T + tile.min())[:11, 2:], ((1, 0), (0, 1))))
