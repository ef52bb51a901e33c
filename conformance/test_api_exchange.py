"""The raw backend: memory that the host or another library can see."""

import gc

import numpy as np
import pytest

from anydevice import registry
from anydevice.conformance.support import MIB, needs, noise, rule, same


@rule("host-view")
@needs("host_view")
def test_a_view_is_the_memory_itself(raw):
    expected = noise(100)
    handle = raw.put(expected)
    raw.api.stream_sync(None)
    view = raw.api.host_view(handle, 3, 50)
    same(view, expected[3:53])
    raw.alloc(min(256 * MIB, raw.api.attrs.max_buffer_bytes, (raw.api.attrs.memory_bytes or 2**40) // 2))
    view[0] = expected[3] = 0
    same(raw.get(handle, 100), expected)
    raw.write(handle, noise(100, 1))
    raw.api.stream_sync(None)
    same(view, noise(100, 1)[3:53])


@rule("pinned")
@pytest.mark.parametrize("nbytes", [1, 3 * MIB + 1])
def test_pinned_memory_copies_like_any_other(raw, nbytes):
    # A driver that copies pinned memory in the background has to be waited for, in both directions.
    host, handle, stall = raw.api.alloc_pinned(nbytes), raw.alloc(nbytes), raw.staller(0.005)
    assert (host.dtype, host.shape, host.flags.writeable) == (np.uint8, (nbytes,), True)
    host[:] = noise(nbytes)
    stall(None)
    raw.write(handle, host)
    host[:] = 0
    stall(None)
    raw.api.copy_from_to(handle, 0, host.data, 0, nbytes, None)
    same(host.copy(), noise(nbytes))
    tail = host[-1:]
    del host
    gc.collect(1)
    raw.api.alloc_pinned(nbytes)[:] = 0
    same(tail, noise(nbytes)[-1:], "a slice did not keep its memory")


@rule("wrap")
@needs("wrap")
def test_wrapping_shares_memory_and_does_not_own_it(raw):
    handle = raw.put(noise(256))
    for turn in (1, 2):
        wrappers = [raw.api.wrap(raw.api.native(handle, 0), 256) for _ in range(2)]
        raw.write(wrappers[0][0], noise(256, turn), wrappers[0][1])
        raw.api.unwrap(wrappers[0][0])
        out = np.zeros(256, np.uint8)
        raw.api.copy_from_to(*wrappers[1], out.data, 0, 256, None)
        raw.api.unwrap(wrappers[1][0])
        same(out, noise(256, turn))
        raw.put(noise(256, 9))
        same(raw.get(handle, 256), noise(256, turn))


@rule("wrap")
@needs("wrap")
def test_wrapping_refuses_what_is_not_memory(raw):
    for native, nbytes in [("memory", 4), (None, 4), (raw.api.native(raw.alloc(256), 0), 2**46)]:
        with pytest.raises((registry.ArgumentError, registry.ArgumentTypeError)):
            raw.api.wrap(native, nbytes)


@rule("dlpack")
@needs("dlpack")
def test_dlpack_numbers(raw):
    kind, index = raw.api.dlpack_device()
    assert kind > 0 and index >= 0
    handle = raw.alloc(256)
    assert raw.api.native(handle, 12) - raw.api.native(handle, 0) == 12
    assert isinstance(raw.api.dlpack_stream(None), int | None)


@rule("addresses")
@needs("addresses")
def test_an_address_serves_as_a_handle(raw):
    handle, host = raw.put(noise(256)), raw.api.alloc_pinned(64)
    raw.api.copy_from_to(raw.api.native(handle, 64), 1, host.ctypes.data, 0, 64, None)
    raw.api.stream_sync(None)
    same(host, noise(256)[65:129])
