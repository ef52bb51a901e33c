"""Each operation gives what NumPy gives. Sums are of whole numbers where they can be, and so are exact in any order."""

import ml_dtypes
import numpy as np
import pytest
from helpers.devices import need

from anydevice import ops

BF16 = np.dtype(ml_dtypes.bfloat16)
DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "float16", BF16, "float32", "float64"]
every_dtype = pytest.mark.parametrize("dtype", [np.dtype(each) for each in DTYPES], ids=str)
# Each side of the sizes at which another kernel, or one more stage, comes in.
SHAPES = [(1,), (63,), (64,), (1025,), (4096,), (70_001,), (2**20 + 3,), (3, 9000), (9000, 3), (70, 300), (2, 130, 33)]


def whole(shape, dtype="float32", most=4, seed=0):
    values = np.random.default_rng(seed).integers(-most * (np.dtype(dtype).kind not in "ub"), most + 1, shape)
    return (values % 2 if dtype == "bool" else values).astype(dtype)


def anything(shape, dtype):
    """Any bits, with many items repeated, and both zeros among floats."""
    rng, dtype = np.random.default_rng(1), np.dtype(dtype)
    pool = rng.integers(0, 2 if dtype == "bool" else 256, 300 * dtype.itemsize, "uint8").view(dtype)
    if dtype.kind in "fV":
        pool[:6] = 0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan
    return rng.choice(pool, shape)


def plain(array):
    with np.errstate(invalid="ignore"):
        return array.astype("float32") if array.dtype == BF16 else array


def same(buffer, expected, dtype):
    assert (buffer.dtype, buffer.shape) == (dtype, expected.shape)
    np.testing.assert_array_equal(plain(buffer.read()), expected)


def summed(dtype):
    return dtype if dtype.itemsize >= 4 else np.dtype("float32" if dtype.kind in "fV" else "int32")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sums_and_scans_along_each_axis(device, shape):
    buffer = device.upload(x := whole(shape))
    for axis in (None, *range(x.ndim)):
        same(ops.sum(buffer, axis), x.sum(axis), "float32")
        same(ops.cumsum(buffer, axis), x.cumsum(axis), "float32")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_first_of_equal_extremes_and_the_first_nan_are_found(device, shape):
    x = whole(shape, most=50)
    for _ in range(2):
        buffer = device.upload(x)
        for axis in (None, *range(x.ndim)):
            same(ops.max(buffer, axis), x.max(axis), "float32")
            same(ops.argmin(buffer, axis), x.argmin(axis), "int32")
        x.flat[[x.size // 2, x.size * 3 // 4]] = np.nan


@pytest.mark.parametrize("value", [-np.inf, np.inf, np.nan])
def test_a_row_of_one_value_has_its_extremes_first(device, value):
    buffer = device.upload(np.full(20_000, value, "float32"))
    assert ops.argmax(buffer).item() == ops.argmin(buffer).item() == 0
    np.testing.assert_array_equal([ops.min(buffer).item(), ops.max(buffer).item()], value)


def test_a_scan_carries_infinity_and_nan_only_forwards(device):
    x = whole(30_000)
    x[[9001, 20_002]] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        same(ops.cumsum(device.upload(x)), x.cumsum(), "float32")


def test_a_long_sum_of_one_sign_is_as_close_as_numpy_s(device):
    x = np.random.default_rng(0).random(2**22, "float32")
    exact = x.cumsum(dtype="float64")
    assert ops.sum(buffer := device.upload(x)).item() == pytest.approx(exact[-1], rel=1e-6)
    np.testing.assert_allclose(ops.cumsum(buffer).read(), exact, rtol=1e-5)


@pytest.mark.slow
@every_dtype
def test_reductions_of_each_type(device, dtype):
    need(device, dtype.name)
    small, wild = whole((2, 5000), dtype), anything((2, 5000), dtype)
    same(ops.sum(device.upload(small), 1), plain(small).sum(1, "float64"), summed(dtype))
    same(ops.cumsum(device.upload(small), 1), plain(small).cumsum(1, "float64"), summed(dtype))
    wild[0] = np.where(plain(wild[0]) == plain(wild[0]), wild[0], wild[0].dtype.type(0))
    same(ops.min(device.upload(wild), 1), plain(wild).min(1), dtype)
    same(ops.argmax(device.upload(wild), 1), plain(wild).argmax(1), "int32")


@pytest.mark.parametrize(
    ("given", "dtype"),
    [("int32", "int64"), ("uint8", "uint8"), ("float32", "int32"), ("int32", "float32"), ("int8", "bool")],
)
def test_dtype_is_that_of_each_item_and_of_the_sum(device, given, dtype):
    need(device, dtype)
    x = (whole(300, given, 100) * {"int64": 2**24, "int32": 0.25}.get(dtype, 1)).astype(given)
    same(ops.sum(device.upload(x), dtype=dtype), x.sum(dtype=dtype), dtype)
    same(ops.cumsum(device.upload(x), dtype=dtype), x.cumsum(dtype=dtype), dtype)


@pytest.mark.parametrize("axis", [(0, 2), (-1, 1, 0), (1, 2), (3, 0), (), -2])
def test_several_axes_and_keepdims(device, axis):
    buffer = device.upload(x := whole((3, 4, 70, 2), "int32"))
    same(ops.sum(buffer, axis), x.sum(axis), "int32")
    same(ops.min(buffer, axis, keepdims=True), x.min(axis, keepdims=True), "int32")


def stably_sorted(device, x, axis):
    buffer, order = device.upload(x), np.argsort(plain(x), axis, stable=True)
    same(ops.argsort(buffer, axis), order, "int32")
    got, expected = plain(ops.sort(buffer, axis).read()), plain(np.take_along_axis(x, order, axis))
    np.testing.assert_array_equal(got, expected)
    if x.dtype.kind in "fV":
        np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize(
    "shape", [(1,), (256,), (257,), (4096,), (4097,), (140_001,), (3, 2100), (2100, 3), (2, 300, 20)], ids=str
)
def test_sorts_are_stable_along_each_axis(device, shape):
    for axis in (None, *range(len(shape))):
        stably_sorted(device, anything(shape, "float32"), axis)


@pytest.mark.slow
@every_dtype
def test_sorts_of_each_type(device, opened, dtype):
    need(device, dtype.name)
    # Shorter rows get a GPU's kernels less unrolled, which cpu compiles far sooner. The widest type tests their room.
    long = (4, 1100) if opened[1] and dtype != "float64" else 9001
    for shape in (50, long):
        stably_sorted(device, anything(shape, dtype), -1)


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (2, 0, 300), ()], ids=str)
def test_arrays_with_no_item_or_no_axis(device, shape):
    buffer = device.upload(x := np.ones(shape, "float32"))
    for axis in (None, *range(x.ndim)):
        for name in ("sum", "cumsum", "sort", "argsort", "max", "argmin"):
            try:
                expected = getattr(np, name)(x, axis)
            except ValueError:
                with pytest.raises(ValueError, match="empty axis"):
                    getattr(ops, name)(buffer, axis)
            else:
                same(getattr(ops, name)(buffer, axis), expected, "int32" if "arg" in name else "float32")


VIEWS = {"T": lambda a: a.T, "stepped": lambda a: a[::2, ::-3], "cropped": lambda a: a[1:, 3:-1]}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views(device, view):
    buffer, x = view(device.upload(whole((40, 900), most=99))), view(whole((40, 900), most=99))
    for axis in (None, 0, 1):
        same(ops.sum(buffer, axis), x.sum(axis), "float32")
        same(ops.argmax(buffer, axis), x.argmax(axis), "int32")
        same(ops.cumsum(buffer, axis), x.cumsum(axis), "float32")
        same(ops.argsort(buffer, axis), x.argsort(axis, stable=True), "int32")


PRODUCTS = [
    *(((130, 70), (70, 150)), ((17, 3000), (3000, 20)), ((600, 40), (40, 1100)), ((5, 1), (1, 300)), ((70, 0), (0, 9))),
    *(((700,), (700, 300)), ((300, 700), (700,)), ((9001,), (9001,)), ((3, 700), (700, 50)), ((0, 4), (4, 4))),
    *(
        ((3, 20, 9), (9, 20)),
        ((2, 1, 20, 9), (3, 9, 20)),
        ((50, 3, 3), (50, 3, 3)),
        ((9,), (2, 9, 4)),
        ((2, 4, 9), (9,)),
    ),
    *(((2, 1, 2, 1, 2, 3), (1, 2, 1, 3, 3, 2)), ((2, 700, 600), (600, 3)), ((9, 70_000), (70_000, 20))),
]


def turned(device, x):
    """The same matrices, with their columns contiguous."""
    return device.upload(x) if x.ndim < 2 else device.upload(x.swapaxes(-1, -2)).transpose(*range(x.ndim - 2), -1, -2)


@pytest.mark.parametrize(("left", "right"), PRODUCTS, ids=str)
def test_products_of_each_shape(device, left, right):
    a, b = whole(left), whole(right, seed=1)
    same(ops.matmul(device.upload(a), device.upload(b)), a @ b, "float32")
    same(ops.matmul(device.upload(a), turned(device, b)), a @ b, "float32")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("left", "right", "result"),
    [(each, each, each) for each in ("float16", BF16, "float64", "int32", "int64")]
    + [
        ("int8", "int8", "int32"),
        ("bool", "uint8", "int32"),
        ("float32", BF16, "float32"),
        ("float16", BF16, "float32"),
    ]
    + [("int8", BF16, BF16), ("int32", "float32", "float64")],
    ids=str,
)
def test_products_of_each_type(device, left, right, result):
    need(device, str(left), str(right), str(result))
    a, b = whole((70, 200), left), whole((200, 90), right, seed=1)
    expected = plain((a.astype("float64") @ b.astype("float64")).astype(result))
    same(ops.matmul(turned(device, a), device.upload(b)), expected, result)
    same(ops.matmul(device.upload(a[0]), turned(device, b)), expected[0], result)


@pytest.mark.parametrize("shape", [(520, 515, 513), (2048, 2200, 72), (2000, 4104, 64)], ids=str)
def test_large_products_of_16_bit_floats_into_float32(device, shape):
    if device.attrs.software:
        pytest.skip("it has one tiling for all sizes")
    a, b = whole(shape[::2]), whole(shape[:0:-1], seed=1)
    same(ops.matmul(device.upload(a, BF16), device.upload(b, BF16), dtype="float32"), a @ b, "float32")
