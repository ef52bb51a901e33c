"""The core on other libraries' streams, with a backend whose streams lag. test_cuda_libraries.py has the real ones."""

import threading
from functools import partial

import numpy as np
import pytest
from helpers.devices import open_or_skip
from helpers.lazy_backend import GuestArray, LazyWithGuests
from helpers.own_backend import open_as

from anydevice import lang as al
from anydevice import registry

add = al.compile("def add(x: Array[f32], y: Array[f32]): y[al.global_id()] += x[al.global_id()]")["add"]


@pytest.fixture
def dev():
    open_or_skip("cpu").close()
    with open_as(LazyWithGuests) as opened:
        yield opened


@pytest.fixture
def theirs(dev):
    return dev.api.create_stream(is_lent=True)


def later(dev, stream, array, factor):
    """Queue some of the library's own work."""
    dev.api.queue(stream, lambda: np.multiply(array.values, factor, out=array.values))


@pytest.mark.parametrize("entered", ["scope", "stream"])
def test_a_launch_is_between_their_earlier_and_later_work(dev, theirs, entered):
    x, y = GuestArray(np.ones(8, "f4")[::2], theirs), GuestArray([1] * 4, theirs)
    later(dev, theirs, x, 2)
    with getattr(dev, entered)():
        add(x, y, threads=4, device=dev)
    later(dev, theirs, y, 5)
    dev.api.stream_sync(theirs)
    assert y.values.tolist() == [15] * 4


def test_arrays_on_two_streams(dev, theirs):
    x, y = GuestArray([1], theirs), GuestArray([1], other := dev.api.create_stream(is_lent=True))
    later(dev, other, y, 3)
    later(dev, theirs, x, 2)
    add(x, y, threads=1, device=dev)
    dev.api.stream_sync(other)
    assert y.values.tolist() == [5]


def test_buffers_in_the_call_stay_in_order_and_safe_to_free(dev, theirs):
    source, target, array = dev.upload([2], "float32"), dev.alloc(1), GuestArray([1], theirs)
    add(source, array, threads=1)
    add(array, target, threads=1)
    source.free()
    assert dev.alloc(1).read().tolist() == [0] and target.read().tolist() == [3]


def test_a_copy_of_their_array_is_between_their_earlier_and_later_work(dev, theirs):
    array, buffer = GuestArray([1], theirs), dev.alloc(1)
    later(dev, theirs, array, 2)
    buffer.write(array)
    later(dev, theirs, array, 3)
    uploaded = dev.upload(array)
    later(dev, theirs, array, 5)
    dev.api.stream_sync(theirs)
    assert (buffer.item(), uploaded.item()) == (2, 6)


def test_nothing_waits_while_they_capture(dev, theirs):
    large, buffer = GuestArray(np.zeros(2**24, "f4"), theirs), dev.alloc(1)
    add(large, large, threads=1, device=dev)
    theirs.recorded = []
    add(large, large, threads=1, device=dev)
    for _ in range(70):
        with dev.stream(theirs):
            add(buffer, buffer, threads=1)
    for entered in (dev.stream, dev.capture):
        with pytest.raises(registry.StateError, match="captures a graph"), entered():
            add(buffer, large, threads=1)
    with pytest.raises(registry.StateError, match="captures a graph"):
        dev.upload(large)
    recorded, theirs.recorded = theirs.recorded, None
    assert len(recorded) == 71


def test_an_adopted_stream_is_in_order_with_theirs_and_ours(dev, theirs):
    array, out = GuestArray([1], theirs), dev.upload([10], "float32")
    buffer = dev.wrap(array.values, 1)
    later(dev, theirs, array, 3)
    with dev.stream(theirs) as stream:
        add(buffer, out, threads=1)
    assert out.read().tolist() == [13]
    later(dev, theirs, array, 2)
    stream.record().sync()
    assert array.values.tolist() == [6]
    with dev.stream() as ours:
        add(out, buffer, threads=1)
    stream.wait(ours)
    dev.api.stream_sync(theirs)
    assert array.values.tolist() == [19]


def test_their_graph_holds_our_buffers_and_reports_each_failure(dev, theirs):
    array, buffer = GuestArray([1], theirs), dev.upload([2], "float32")
    dev.sync()
    theirs.recorded = graph = []
    add(buffer, array, threads=1)
    with dev.stream(theirs):
        add(buffer, buffer, threads=2)
        for refused in (buffer.read, dev.sync, dev.event, partial(buffer.write, [1])):
            with pytest.raises(registry.StateError, match="captures a graph"):
                refused()
    theirs.recorded = None
    del buffer, refused
    dev.alloc(1)
    for expected in (3, 7):
        for work in graph:
            dev.api.queue(theirs, work)
        with pytest.raises(IndexError):
            dev.sync()
        assert array.values.tolist() == [expected]


def test_a_failure_is_raised_once_to_its_own_thread(dev, theirs):
    x, done = GuestArray([1], theirs), []
    for wait in (lambda: add(x, x, threads=1, device=dev), dev.sync, dev.alloc(1).read):
        add(x, x, threads=2, device=dev)
        dev.api.stream_sync(theirs)
        (other := threading.Thread(target=lambda: done.append(add(x, x, threads=1, device=dev)))).start()
        other.join()
        with pytest.raises(IndexError, match="out of range"):
            wait()
        dev.sync()
    assert len(done) == 3 and x.values.tolist() == [64]


def test_one_that_nothing_raises_is_a_warning(dev, theirs):
    add(x := GuestArray([1], theirs), x, threads=2, device=dev)
    with pytest.warns(RuntimeWarning, match="out of range"):
        dev.close()


def test_more_threads_than_words(dev, theirs, monkeypatch):
    monkeypatch.setattr("anydevice.devices.mapped_words._WORDS", 4)
    x = GuestArray([0], theirs)
    for count in (1, 1, 1, 1, 1, 1, 2):
        (thread := threading.Thread(target=lambda n=count: add(x, x, threads=n, device=dev))).start()
        thread.join()
    with pytest.raises(IndexError):
        dev.sync()


def test_only_a_stream_is_adopted_and_only_where_there_are_such(dev, theirs, open_device):
    with pytest.raises(TypeError, match="__cuda_stream__"):
        dev.stream(12345678)
    with pytest.raises(registry.NotSupported, match="another library's stream"):
        open_device("cpu").stream(theirs)
