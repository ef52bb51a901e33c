"""The core on this backend: host arrays, slices, views and copies."""

import ml_dtypes
import numpy as np
import pytest

from anydevice import devices
from anydevice.conformance.support import noise, refused, rule, same

DTYPES = ["bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64))]
DTYPES += ["float16", "float32", "float64", "complex64", ml_dtypes.bfloat16]
GRID = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
HOST_ARRAYS = {
    "transposed": np.arange(6, dtype="f4").reshape(2, 3).T,
    "fortran": np.asfortranarray(GRID),
    "strided": GRID[:, ::2, 1::2],
    "reversed": GRID[::-1, :, ::-1],
    "broadcast": np.broadcast_to(np.int16(7), (3, 5)),
    "big-endian": np.array([1, 2], ">f4"),
    "read-only": np.frombuffer(b"\x01\x02\x03", np.uint8),
    "unaligned": np.frombuffer(bytes(range(17)), np.int32, offset=1),
    "0-d": np.array(2.5),
    "empty": np.zeros(0, np.float32),
    "empty 2-d": np.zeros((2, 0), np.float32),
}


@rule("buffer-values")
def test_each_dtype_reads_back(dev):
    for dtype in DTYPES:
        values = (np.arange(15) % 7).astype(dtype).reshape(3, 5)
        buffer = dev.upload(values)
        assert (buffer.shape, buffer.dtype, buffer.size, buffer.nbytes) == ((3, 5), values.dtype, 15, values.nbytes)
        assert buffer.device is dev
        same(buffer.read(), values)
        same(np.asarray(buffer), values)


@rule("buffer-values")
@pytest.mark.parametrize("name", HOST_ARRAYS)
def test_any_host_array_is_read_for_its_values(dev, name):
    array = HOST_ARRAYS[name]
    expected = array.astype(array.dtype.newbyteorder("="))
    same(dev.upload(array).read(), expected)
    target = dev.empty(array.shape, array.dtype)
    target.write(array)
    same(target.read(), expected)


@rule("buffer-values")
def test_sequences_and_numbers_upload(dev):
    same(dev.upload([[1, 2], [3, 4]]).read(), np.array([[1, 2], [3, 4]]))
    same(dev.upload(np.float32(1.5)).read(), np.array(1.5, np.float32))
    buffer = dev.alloc(3, "uint8")
    buffer.write([1, 2, 255])
    same(buffer.read(), np.array([1, 2, 255], np.uint8))


@rule("buffer-values")
def test_reading_into_any_writable_array(dev):
    buffer, wide = dev.upload(GRID), np.full((2, 3, 8), -1, np.float32)
    for out in (np.empty_like(GRID), np.empty_like(GRID, order="F"), np.empty(GRID.shape, ">f4"), wide[..., ::2]):
        assert buffer.read(out=out) is out
        same(out.astype(np.float32), GRID)
    same(wide[..., 1::2], -1)


@rule("buffer-values")
def test_uploads_and_reads_are_copies(dev):
    host = noise(64)
    buffer = dev.upload(host)
    host[:] = 0
    first = buffer.read()
    buffer.zero()
    same(buffer.read(), host)
    same(first, noise(64))


@rule("buffer-values")
@pytest.mark.parametrize("nbytes", [0, 1, 3, 16, 4097, 2**21 + 1])
def test_alloc_is_zeroed_after_reuse_too(dev, nbytes):
    for _ in range(3):
        buffer = dev.alloc(nbytes, "uint8")
        same(buffer.read(), np.zeros(nbytes, np.uint8))
        buffer.write(np.full(nbytes, 255, np.uint8))
        buffer.free()


@rule("buffer-slices")
@pytest.mark.parametrize(("start", "nbytes"), [(1, 1), (0, 3), (4, 4), (3, 5), (2, 0), (255, 65_537)])
def test_a_partial_write_leaves_its_neighbours(dev, start, nbytes):
    expected = noise(start + nbytes + 6)
    buffer, part = dev.upload(expected), slice(start, start + nbytes)
    buffer[part].write(noise(nbytes, 1))
    expected[part] = noise(nbytes, 1)
    same(buffer.read(), expected)
    same(buffer[part].read(), expected[part])
    buffer[part].zero()
    expected[part] = 0
    same(buffer.read(), expected)


@rule("buffer-slices")
def test_indices_mean_what_they_do_in_numpy(dev):
    buffer, at = dev.upload(GRID), np.s_
    for key in (
        at[1],
        at[-1],
        at[1:],
        at[:-1],
        at[5:9],
        at[1:0],
        at[1, 1:3],
        at[0, 2, 3],
        at[1, -1, 1:],
        at[:],
        at[...],
    ):
        same(buffer[key].read(), np.asarray(GRID[key]), f"[{key}]")
    same(buffer[1][1:][1][2:].read(), GRID[1][1:][1][2:])


@rule("buffer-slices")
def test_views_share_their_bytes(dev):
    buffer = dev.upload(GRID)
    same(buffer.view("uint32").read(), GRID.view(np.uint32))
    same(buffer[1].view("uint8").read(), GRID[1].view(np.uint8))
    same(buffer.view("float64").read(), GRID.view(np.float64))
    buffer.reshape(-1).view("uint8")[1:9].view("uint32").write([0, 0])
    expected = GRID.copy()
    expected.reshape(-1).view(np.uint8)[1:9] = 0
    same(buffer.reshape((6, 4)).read(), expected.reshape(6, 4))


@rule("buffer-slices")
def test_a_slice_keeps_its_memory(dev):
    tail = dev.upload(noise(64))[32:]
    others = [dev.alloc(64, "uint8") for _ in range(8)]
    same(tail.read(), noise(64)[32:])
    same(others[0].read(), 0)


@rule("buffer-copies")
@pytest.mark.parametrize(("src", "dst"), [(0, 1), (1, 0), (0, 4), (4, 0), (7, 7), (3, 70_000), (0, 70_001)])
def test_copies_within_a_buffer_may_overlap(dev, src, dst):
    expected, count = noise(140_010), 70_001
    buffer = dev.upload(expected)
    buffer[dst : dst + count].write(buffer[src : src + count])
    expected[dst : dst + count] = expected[src : src + count].copy()
    same(buffer.read(), expected)


@rule("buffer-copies")
def test_copies_between_buffers(dev):
    source, target, expected = dev.upload(noise(40)), dev.upload(noise(40, 1)), noise(40, 1)
    copy = source.to(dev)
    target[3:24].write(source[10:31])
    target[5:5].write(source[0:0])
    source.zero()
    expected[3:24] = noise(40)[10:31]
    same(target.read(), expected)
    same(copy.read(), noise(40))


@rule("buffer-copies")
@pytest.mark.parametrize("kind", ["of its own kind", "wasm"])
def test_copies_between_devices(dev, open_private, kind):
    with devices.open("wasm") if kind == "wasm" else open_private() as other:
        there = dev.upload(GRID)[1].to(other)
        assert there.device is other
        same(there.read(), GRID[1])
        back = dev.alloc((2, 3, 4), "float32")
        back[0].write(there)
        same(back.read(), np.stack([GRID[1], np.zeros_like(GRID[1])]))
        same(dev.empty((2, 0), "int8").to(other).read(), np.zeros((2, 0), np.int8))


@rule("buffer-errors")
def test_bad_requests_change_nothing(dev):
    values = np.arange(4, dtype=np.int32)
    buffer = dev.upload(values)
    for kind, match, request in [
        (ValueError, None, lambda: dev.alloc((-2, -3), "float32")),
        (ValueError, None, lambda: buffer.write(values[:1])),
        (ValueError, None, lambda: buffer.write(np.arange(5, dtype=np.int32))),
        (ValueError, None, lambda: buffer.write(buffer[1:])),
        (ValueError, None, lambda: buffer.read(out=np.empty(5, np.int32))),
        (ValueError, "step", lambda: buffer[::0]),
        (IndexError, None, lambda: buffer[4]),
        (TypeError, None, lambda: buffer.write(np.full(4, 0.5))),
        (OverflowError, None, lambda: buffer.write([1, 2, 3, 2**40])),
        (TypeError, "float32", lambda: dev.upload(np.array(["text"]))),
        (MemoryError, None, lambda: dev.empty(dev.attrs.max_buffer_bytes + 1, "uint8")),
    ]:
        with refused(kind, match):
            request()
        same(buffer.read(), values)


@rule("buffer-errors")
def test_a_freed_buffer_cannot_reach_the_next_owner_of_its_memory(dev):
    buffer = dev.upload(noise(64))
    view = buffer[8:]
    buffer.free()
    heir = dev.upload(noise(64, 1))
    buffer.free()
    for use in (buffer.read, view.read, view.zero, lambda: buffer.write(noise(64)), lambda: heir.write(buffer)):
        with refused(ValueError, "freed"):
            use()
    dev.alloc(64, "uint8")
    same(heir.read(), noise(64, 1))


@rule("buffer-slices")
def test_overlap_is_told_by_the_bytes(dev):
    buffer = dev.alloc(16, "uint8")
    assert buffer.overlaps(buffer[15:]) and buffer[4:8].view("uint32").overlaps(buffer[7:])
    assert not buffer[:8].overlaps(buffer[8:]) and not buffer.overlaps(dev.alloc(16, "uint8"))


@rule("buffer-errors")
def test_an_item_does_not_pass_for_its_value(dev):
    flags = dev.upload([0, 1], "int32")
    for use in (lambda: bool(flags[0]), lambda: flags[1] == 1, lambda: flags[1] != 1, lambda: 1 in flags):
        with refused(TypeError, "read"):
            use()
    with pytest.raises(AttributeError):
        flags.shape = (2**20,)


@rule("buffer-values")
def test_upload_converts_only_what_it_can_keep(dev):
    same(dev.upload(np.array([1.0, -2.0]), "int32").read(), np.int32([1, -2]))
    same(dev.upload(np.array([0.1]), "float32").read(), np.float32([0.1]))
    for values, dtype in (([1.5], "int32"), ([np.nan], "int32"), ([300], "uint8"), (np.array([1e300]), "float32")):
        with refused(ValueError, dtype):
            dev.upload(values, dtype)
    with refused(MemoryError, "cannot allocate"):
        dev.upload(np.broadcast_to(1.0, 2**55))


@rule("buffer-values")
def test_python_integers_keep_every_bit(dev):
    values = [2**64 - 1, 2**63 + 1, 1]  # NumPy by itself makes floats of these.
    buffer = dev.upload(values, "uint64")
    assert buffer.read().tolist() == values
    buffer.write(values[::-1])
    assert buffer.read().tolist() == values[::-1]
    for past in ([2**64, 1], [2**63, -1]):
        with refused(OverflowError, "uint64"):
            dev.upload(past, "uint64")


@rule("buffer-errors")
def test_what_only_resembles_a_shape_an_index_or_numbers_is_refused(dev):
    buffer = dev.alloc(4, "uint8")
    for use in (
        lambda: dev.alloc({2, 3}),
        lambda: dev.alloc(b"ab"),
        lambda: buffer[True],
        lambda: buffer[np.arange(2) :],
        lambda: dev.upload(iter([1])),
    ):
        with refused(TypeError):
            use()
