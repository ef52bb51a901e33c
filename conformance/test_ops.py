"""`anydevice.ops` on this backend. Its `attrs` choose the kernels, and each size here has several blocks."""

import numpy as np
import pytest

from anydevice import ops
from anydevice.conformance.support import noise, rule, same

pytestmark = pytest.mark.usefixtures("lang")


def small(*shape, seed=0):
    """Whole numbers, of which every sum is exact."""
    return noise(int(np.prod(shape)), seed).reshape(shape).astype(np.float32) % 9 - 4


@rule("kernel-ops")
@pytest.mark.parametrize(("shape", "axis"), [((9001,), 0), ((130, 17), 0)])
def test_sums_scans_and_extremes(dev, shape, axis):
    x = small(*shape)
    same(ops.sum(dev.upload(x), axis).read(), x.sum(axis))
    same(ops.cumsum(dev.upload(x), axis).read(), x.cumsum(axis))
    x.flat[[700, 2001]] = np.nan
    same(ops.argmax(dev.upload(x), axis).read(), x.argmax(axis).astype(np.int32))


@rule("kernel-ops")
@pytest.mark.parametrize("count", [50, 9001])
def test_a_sort_is_stable(dev, count):
    x = small(count).astype(np.int16) * 99
    same(ops.argsort(dev.upload(x)).read(), x.argsort(stable=True).astype(np.int32))


@rule("kernel-ops")
@pytest.mark.parametrize("rows", [1, 19])
def test_a_product_of_matrices(dev, rows):
    a, b = small(rows, 130), small(21, 130, seed=1)
    same(ops.matmul(dev.upload(a), dev.upload(b).T).read(), a @ b.T)
