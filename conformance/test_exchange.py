"""The core on this backend: live views, wrapped memory and DLPack."""

import logging
import weakref

import numpy as np
import pytest

from anydevice import devices
from anydevice.conformance.support import MIB, needs, noise, refused, rule, same, words


class Foreign:
    """Another library's tensor, as far as the core can tell: it offers DLPack and nothing else."""

    def __init__(self, producer):
        self.__dlpack__, self.__dlpack_device__ = producer.__dlpack__, producer.__dlpack_device__


@pytest.mark.parametrize(
    ("feature", "use"),
    [
        pytest.param("host_view", lambda b: b.numpy().size, marks=rule("core-host-view"), id="host_view"),
        pytest.param("wrap", lambda b: b.device.wrap(b.native, 4, "uint8").size, marks=rule("core-wrap"), id="wrap"),
        pytest.param("dlpack", lambda b: b.device.from_dlpack(Foreign(b)).size, marks=rule("core-dlpack"), id="dlpack"),
    ],
)
def test_a_feature_works_or_is_refused_as_declared(dev, feature, use):
    buffer = dev.upload(noise(4))
    if feature in dev.attrs.features:
        assert use(buffer) == 4
    else:
        with refused(NotImplementedError):
            use(buffer)
    same(buffer.read(), noise(4))


@rule("core-host-view")
@needs("host_view")
def test_a_view_survives_growth(open_private):
    own = open_private()
    buffer = own.upload(np.array([1, 2], np.int32))
    view = buffer.numpy()
    own.empty(min(256 * MIB, own.attrs.max_buffer_bytes, (own.attrs.memory_bytes or 2**40) // 2), "uint8")
    view[0] = 9
    same(buffer.read(), [9, 2])
    buffer[1:].write([5])
    same(buffer[1:].numpy(), np.array([5], np.int32))
    same(view, [9, 5])


@rule("core-host-view")
@needs("host_view")
@pytest.mark.parametrize("end", ["free", "reset", "close"])
def test_a_view_keeps_its_memory(open_private, end):
    own = open_private()
    buffer = own.upload(noise(MIB))
    view = buffer.numpy()[5:]
    getattr(buffer if end == "free" else own, end)()
    if end != "close":
        own.trim()
        own.alloc(MIB, "uint8")
        own.sync()
    same(view, noise(MIB)[5:])


@rule("core-wrap")
@needs("wrap")
def test_wrappers_share_memory_that_they_do_not_own(dev, add):
    owner = dev.upload(words(64))
    used = dev.memory().used
    first, second = dev.wrap(owner.native, 64, "uint32"), dev.wrap(owner.native, (8, 8), "uint32")
    assert dev.memory().used <= used
    add(first, second.reshape(64))
    first.free()
    second[1:].write(second[:7])
    del second
    dev.trim()
    dev.alloc(64, "uint32")
    same(owner.read(), 2 * np.concatenate([words(64)[:8], words(64)[:56]]))


@rule("core-wrap")
@needs("wrap")
def test_a_copy_between_a_wrapper_and_its_owner_may_overlap(dev):
    expected = noise(70_000)
    owner = dev.upload(expected)
    dev.wrap(owner.native, 70_000, "uint8")[4:].write(owner[:-4])
    expected[4:] = expected[:-4].copy()
    same(owner.read(), expected)


@rule("core-wrap")
@needs("wrap")
def test_a_graph_keeps_a_wrapper(dev, add):
    owner = dev.upload(words(64))
    with dev.capture() as graph:
        add(dev.wrap(owner.native, 64, "uint32"), owner)
    dev.trim()
    graph.replay()
    same(owner.read(), 2 * words(64))


@rule("core-dlpack")
def test_host_tensors_come_in_and_go_out_by_a_copy_on_any_device(dev):
    values = words(12).reshape(3, 4)
    buffer = dev.from_dlpack(Foreign(values.T), copy=True)
    same(buffer.read(), values.T)
    same(np.from_dlpack(buffer, device="cpu", copy=True), values.T)


@rule("core-dlpack")
@needs("dlpack")
def test_a_round_trip_shares_memory(dev, stall):
    for dtype in ("bool", "uint8", "int16", "float16", "float32", "int64", "float64"):
        values = (np.arange(12) % 3).astype(dtype).reshape(4, 3)
        owner = dev.alloc((4, 3), dtype)
        shared = dev.from_dlpack(Foreign(owner[1:]), copy=False)
        owner.write(values)
        same(shared.read(), values[1:])
        shared[0].zero()
        values[1] = 0
        same(owner.read(), values)
    source = dev.upload(values[::-1])
    with dev.stream():
        stall()
        owner.write(source)
    with dev.stream():
        same(dev.from_dlpack(Foreign(owner)).read(), values[::-1], "the consumer did not wait for the producer")


@rule("core-dlpack")
@needs("dlpack")
def test_a_consumer_keeps_the_memory_for_as_long_as_it_lives(open_private):
    own = open_private()
    owner = own.upload(noise(256))
    shared, gone = own.from_dlpack(Foreign(owner), copy=False), weakref.ref(owner)
    owner.__dlpack__()  # A capsule that nobody consumes.
    owner.free()
    del owner
    own.trim()
    own.alloc(256, "uint8")
    same(shared.read(), noise(256))
    del shared
    own.sync()
    assert (own.memory().used, gone()) == (0, None)


@rule("core-dlpack")
@needs("dlpack")
def test_numpy_shares_memory_that_is_the_hosts_and_no_other(dev):
    buffer = dev.upload(words(6).reshape(2, 3))
    if buffer.__dlpack_device__()[0] in (1, 3, 11, 13):  # The CPU, and the kinds of GPU memory that it can read.
        array = np.from_dlpack(buffer)
        buffer[0].zero()
        dev.sync()
        same(array, buffer.read())
    else:
        with pytest.raises((BufferError, RuntimeError)):
            np.from_dlpack(buffer)


@rule("core-dlpack")
@needs("dlpack")
def test_a_dropped_device_is_released_though_it_took_back_its_own_memory(backend, dev, caplog):
    caplog.set_level(logging.DEBUG, "anydevice")
    own = devices.open(backend)
    own.from_dlpack(Foreign(own.alloc(256, "uint8")))
    del own
    assert any(message.startswith("free") for message in caplog.messages)
