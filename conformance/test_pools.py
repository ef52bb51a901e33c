"""The core on this backend: the pool, budgets, scopes, workspaces, reset and close."""

import contextlib
import gc
import logging
import time

import numpy as np
import pytest

from anydevice import devices
from anydevice.conformance.support import MIB, in_threads, noise, refused, rule, same, words


@pytest.fixture
def logged(caplog):
    """`logged("alloc")` counts the backend calls of that kind so far."""
    caplog.set_level(logging.DEBUG, "anydevice")
    return lambda word: sum(message.startswith(word) for message in caplog.messages)


@rule("pool")
def test_the_figures_follow_the_buffers(open_private):
    own = open_private()
    first = own.empty(100_000, "uint8")
    used = own.memory().used
    assert 100_000 <= used <= 125_000
    first.free()
    assert (own.memory().used, own.memory().pooled, own.memory().peak) == (0, used, used)
    second = own.empty(99_999, "uint8")
    assert (own.memory().hits, own.memory().misses, own.memory().pooled) == (1, 1, 0)
    del second
    assert own.memory().used == 0
    own.trim()
    assert (own.memory().pooled, own.memory().peak) == (0, used)


@rule("pool")
def test_waste_is_at_most_a_quarter(dev):
    for nbytes in (4097, 5121, 8193, 65_537, MIB + 1, 3 * MIB - 1):
        before = dev.memory().used
        buffer = dev.empty(nbytes, "uint8")
        assert dev.memory().used - before <= 1.25 * nbytes
        buffer.free()


@rule("pool")
def test_backend_calls_are_logged(open_private, logged):
    own = open_private()
    own.upload(noise(100)).read()
    own.trim()
    assert (logged("alloc"), logged("copy"), logged("free")) == (1, 2, 1)


@rule("pool")
def test_a_steady_loop_of_mixed_sizes_stops_allocating(open_private):
    own = open_private()

    def turn():
        for nbytes in (1, 300, 5000, 70_000):
            own.empty(nbytes, "uint8").write(own.alloc(nbytes, "uint8"))
        return own.memory()

    warm, *_, last = (turn() for _ in range(50))
    assert (last.misses, last.pooled, last.used) == (warm.misses, warm.pooled, 0)


@rule("pool")
@pytest.mark.parametrize("then", ["reused on the default stream", "reused on a third stream", "destroyed"])
def test_a_freed_buffer_lasts_for_the_work_queued_on_it(dev, stall, then):
    source, target = dev.upload(noise(7000)), dev.alloc(7000, "uint8")
    third = dev.stream() if "third" in then else contextlib.nullcontext()
    dev.sync()
    with dev.stream():
        stall()
        target.write(source)
    source.free()
    if then == "destroyed":
        dev.trim()
    with third:
        dev.empty(7000, "uint8").write(np.full(7000, 9, np.uint8))
    same(target.read(), noise(7000))


@rule("budget")
def test_the_pool_gives_way_to_a_request(open_private):
    own = open_private(max_memory=4 * MIB)
    own.alloc(2 * MIB, "uint8").free()
    same(own.upload(noise(3 * MIB)).read(), noise(3 * MIB))
    same(own.alloc(4 * MIB, "uint8")[-5:].read(), 0, "the whole budget can be had")


@rule("budget")
def test_the_budget_is_hard_and_nothing_is_lost(open_private):
    own, held = open_private(max_memory=4 * MIB), []
    with refused(MemoryError, "max_memory"):
        for k in range(20):
            held.append(own.upload(noise(300_000, k)))
    assert 3 * MIB < own.memory().peak <= 4 * MIB
    with refused(MemoryError), own.workspace(MIB, "uint8"):
        pass
    for k, buffer in enumerate(held):
        same(buffer.read(), noise(300_000, k))
    held.clear()
    same(own.alloc(3 * MIB, "uint8")[:9].read(), 0)


@rule("budget")
def test_buffers_in_reference_cycles_give_way_to_a_request(open_private):
    own = open_private(max_memory=4 * MIB)
    for _ in range(3):
        cycle: list[object] = [own.empty(3 * MIB, "uint8")]
        cycle.append(cycle)
        del cycle
    assert own.memory().peak <= 4 * MIB


@rule("lifetime")
def test_a_scope_frees_what_was_made_inside(dev):
    outside = dev.upload(noise(10))
    with dev.scope():
        outer = dev.alloc(10, "uint8")
        with pytest.raises(ZeroDivisionError), dev.scope() as scope:
            inner, view, kept = dev.upload(noise(10, 1)), outside[2:], scope.keep(dev.upload(noise(10, 2)))
            [elsewhere] = in_threads(1, lambda _: dev.upload(noise(10, 3)))
            outer.write(inner)
            raise ZeroDivisionError
        with refused(ValueError, "freed"):
            inner.read()
        same(outer.read(), noise(10, 1))
        same(kept.read(), noise(10, 2))
    for gone in (outer, kept):
        with refused(ValueError, "freed"):
            gone.read()
    same(view.read(), noise(10)[2:])
    same(elsewhere.read(), noise(10, 3))


@rule("lifetime")
def test_a_reset_ends_all_buffers_and_graphs_of_that_device_alone(dev, open_private):
    own, elsewhere = open_private(), dev.upload(noise(64, 1))
    buffer = own.upload(noise(64))
    with own.capture() as graph:
        buffer.zero()
    own.reset()
    assert (own.memory().used, own.memory().pooled) == (0, 0)
    fresh = own.upload(noise(64, 2))
    for use in (buffer.read, buffer.zero, graph.replay):
        with refused(ValueError, "reset"):
            use()
    buffer.free()
    own.alloc(64, "uint8")
    same(fresh.read(), noise(64, 2))
    same(elsewhere.read(), noise(64, 1))


@rule("lifetime")
def test_functions_outlive_a_reset(open_private, add):
    own = open_private()
    for turn in range(2):
        y = own.upload(words(8, turn))
        add(y, y)
        same(y.read(), 2 * words(8, turn))
        add(y, y)
        own.reset()


@rule("lifetime")
def test_close_releases_everything_even_with_work_queued(open_private, logged):
    own = open_private()
    buffer, stream = own.upload(noise(MIB)), own.stream()
    with own.capture() as graph:
        own.alloc(MIB, "uint8").write(buffer)
    with stream:
        graph.replay()
    own.close()
    own.close()
    assert logged("free") == logged("alloc") > 0
    for use in (buffer.read, graph.replay, stream.sync, own.sync, lambda: own.alloc(1, "uint8")):
        with refused(ValueError, "closed"):
            use()


@rule("lifetime")
def test_dropped_devices_give_their_memory_back(backend, dev, logged):
    data = noise(MIB)
    for _ in range(8):
        same(devices.open(backend).upload(data)[:4].read(), data[:4])
        gc.collect()
    assert logged("free") == logged("alloc") == 8


@rule("core-workspace")
def test_a_steady_loop_of_workspaces_allocates_nothing(dev):
    result, misses = dev.alloc((20, 100), "uint8"), []
    for turn in range(20):
        with dev.workspace((10, 10), "uint8") as small, dev.workspace(MIB, "uint8") as large:
            assert (small.shape, small.dtype) == ((10, 10), np.uint8)
            small.write(noise(100, turn))
            large.zero()
            result[turn].write(small.reshape(100))
        misses.append(dev.memory().misses)
    assert misses[0] == misses[-1]
    same(result.read(), np.array([noise(100, turn) for turn in range(20)]))
    with refused(ValueError, "freed"):
        small.read()


@rule("core-workspace")
def test_threads_get_separate_workspaces(dev):
    def work(k):
        for turn in range(15):
            with dev.workspace(1000, "uint8") as scratch:
                scratch.write(noise(1000, 100 * k + turn))
                time.sleep(0)
                same(scratch.read(), noise(1000, 100 * k + turn))

    in_threads(8, work)
