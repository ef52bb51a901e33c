"""The core on this backend: strided views, bfloat16, and the host's arrays as arguments."""

import ml_dtypes
import numpy as np
import pytest

from anydevice import lang as al
from anydevice.conformance.support import needs, noise, refused, rule, same, words

VIEWS = {
    "cropped": lambda a: a[3:-2, 5:-7],
    "stepped": lambda a: a[::3, 1::2],
    "reversed": lambda a: a[::-1, 20:2:-1],
    "transposed": lambda a: a.T,
    "column": lambda a: a[:, 4, None],
}


@al.kernel
def add_places(source, target):
    i, j = al.global_id(1), al.global_id(0)
    target[i][j] = source[i, j] + 7 * i + j


@rule("buffer-views")
@pytest.mark.parametrize("name", VIEWS)
def test_a_view_is_read_written_and_copied(dev, name):
    view, expected = VIEWS[name], noise(2 * 37 * 41).view(np.uint16).reshape(37, 41)
    buffer = dev.upload(expected)
    assert (view(buffer).shape, view(buffer).strides) == (view(expected).shape, view(expected).strides)
    same(view(buffer).read(), view(expected))
    same(view(buffer).copy().read(), view(expected))
    view(buffer).write(view(expected) // 3)
    view(expected)[...] //= 3
    same(buffer.read(), expected)
    view(buffer).fill(5)
    view(expected).fill(5)
    same(buffer.read(), expected)


@rule("kernel-views")
@pytest.mark.usefixtures("lang")
@pytest.mark.parametrize("name", VIEWS)
def test_a_kernel_works_on_a_view_in_place(dev, name):
    view, source, expected = VIEWS[name], *(words(37 * 41, k).view(np.int32).reshape(37, 41) for k in range(2))
    arguments, (rows, columns) = (view(dev.upload(source)), view(target := dev.upload(expected))), view(source).shape
    view(expected)[...] = view(source) + np.add.outer(7 * np.arange(rows), np.arange(columns))
    add_places(*arguments, threads=(columns, rows))
    same(target.read(), expected)
    add_places(*arguments, threads=(columns + 1, rows + 1))  # The view's neighbours are in the buffer, and not in it.
    with refused(IndexError):
        dev.sync()
    same(target.read(), expected)


@rule("kernel-views")
@pytest.mark.usefixtures("lang")
def test_six_axes_and_a_scalar_in_memory(dev):
    @al.kernel
    def scale(x: al.Array[al.i32, 6], by: al.i32):
        i = al.global_id(0)
        x[i % 2, 0, i // 2 % 3][1, i // 6, 2] *= by

    expected = np.arange(2 * 1 * 3 * 2 * 4 * 3, dtype=np.int32).reshape(2, 1, 3, 2, 4, 3)
    buffer = dev.upload(expected)
    scale(buffer, dev.upload([0, 3], "int32")[1], threads=25)
    with refused(IndexError):
        dev.sync()
    expected[:, 0, :, 1, :, 2] *= 3
    same(buffer.read(), expected)


@rule("kernel-views")
@needs("i64")
@pytest.mark.usefixtures("lang")
def test_ids_and_shapes_of_64_bits(dev):
    @al.kernel(index=al.i64)
    def spread(out: al.Array[al.i64], skip: int):
        i = al.global_id(0)
        out[i + skip] = i * 2**31 + out.size

    out = dev.alloc(300, "int64")
    spread(out, 0, threads=300)
    spread(out, 2**32, threads=300)
    with refused(IndexError):
        dev.sync()
    same(out.read(), np.arange(300) * 2**31 + 300)


@rule("kernel-bfloat16")
@pytest.mark.usefixtures("lang")
def test_bfloat16_loads_exactly_and_rounds_to_even(dev):
    @al.kernel
    def convert(wide: al.Array[al.f32], narrow: al.Array[al.bf16], back: al.Array[al.f32]):
        i = al.global_id(0)
        narrow[i] = wide[i]
        back[i] = narrow[i]

    # Each sign and exponent, with the fractions at and next to a half. A device may take subnormals for 0.
    tops = np.add.outer(np.arange(512) << 7, [0, 1, 126, 127]).ravel()
    wide = np.add.outer(tops[tops & 0x7F80 > 0] << 16, [0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF]).astype("u4").view("f4")
    narrow, back = dev.alloc(wide.size + 1, "bfloat16")[1:], dev.alloc(wide.size)
    convert(dev.upload(wide.ravel()), narrow, back, threads=wide.size)
    with np.errstate(invalid="ignore"):
        expected = wide.ravel().astype(ml_dtypes.bfloat16).astype("f4")
    same(narrow.read().astype("f4"), expected)
    same(back.read(), expected)


@rule("host-arrays")
def test_host_arrays_go_in_and_come_back(dev, probe):
    y, x = words(40), words(20, 1)
    expected = y.copy()
    expected[::2] += 3 * x
    x.flags.writeable = False
    probe["probe"](y[::2], x, 3, 0.0, 20, 1, 1, grid=2, device=dev)
    same(y, expected)
