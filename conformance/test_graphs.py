"""The core on this backend: capture and replay."""

import numpy as np
import pytest

from anydevice.conformance.support import in_threads, noise, refused, rule, same, words

pytestmark = rule("capture")


def test_a_replay_uses_what_the_buffers_hold_then(dev, add):
    y, x, out = dev.alloc(70, "uint32"), dev.upload(words(70)), dev.alloc(70, "uint32")
    with dev.capture() as graph:
        for a in range(1, 201):
            add(y, x, a)
        out.write(y)
    same(y.read(), 0, "the capture ran its work")
    for turn in range(3):
        x.write(words(70, turn))
        y.zero()
        graph.replay()
        with dev.stream():
            graph.replay()
        same(out.read(), 2 * 20_100 * words(70, turn))


def test_unaligned_and_overlapping_copies_replay(dev):
    expected = noise(100)
    buffer = dev.upload(expected)
    with dev.capture() as graph:
        buffer[1:98].write(buffer[:97])
        buffer[50:53].zero()
        buffer[:1].write([7])
    for _ in range(3):
        graph.replay()
        expected[1:98] = expected[:97].copy()
        expected[50:53], expected[0] = 0, 7
    same(buffer.read(), expected)


def test_slices_as_arguments_replay(dev, add):
    expected = words(41)
    buffer = dev.upload(expected)
    with dev.capture() as graph:
        add(buffer[1:21], buffer[21:])
    for _ in range(2):
        graph.replay()
        expected[1:21] += expected[21:]
    same(buffer.read(), expected)


def test_a_graph_keeps_its_memory_until_it_is_released(open_private, add):
    own = open_private()
    y = own.alloc(64, "uint32")
    alone, x = own.memory().used, own.upload(words(64))
    with own.capture() as graph, own.workspace(64, "uint32") as scratch:
        temporary = own.alloc(64, "uint32")
        add(temporary, x, 3)
        scratch.write(temporary)
        add(y, scratch)
    x.free()
    del temporary
    own.trim()
    others = [own.upload(words(64, k)) for k in range(1, 6)]
    graph.replay()
    graph.replay()
    graph.release()  # With its work still queued.
    same([other.read() for other in others], np.array([words(64, k) for k in range(1, 6)]))
    others.clear()
    own.trim()
    same(y.read(), 6 * words(64))
    assert own.memory().used == alone
    with refused(ValueError, "released"):
        graph.replay()


def test_graphs_nest_and_may_be_empty(dev, add):
    y = dev.upload(words(8))
    with dev.capture() as empty:
        pass
    with dev.capture() as inner:
        add(y, y)
    with dev.capture() as outer:
        for graph in (inner, empty, inner):
            graph.replay()
    inner.release()
    empty.replay()
    outer.replay()
    same(y.read(), 4 * words(8))


def test_reading_back_during_a_capture_is_refused(dev):
    buffer = dev.upload(noise(8))
    with dev.capture() as graph:
        buffer.zero()
        for wait in (buffer.read, buffer.read_async, dev.sync):
            with refused(RuntimeError, "captur"):
                wait()
    same(buffer.read(), noise(8))
    graph.replay()
    same(buffer.read(), 0)


def test_a_capture_that_fails_runs_nothing(dev):
    buffer = dev.upload(noise(8))
    with pytest.raises(ZeroDivisionError), dev.capture() as graph:
        buffer.zero()
        raise ZeroDivisionError
    with refused(RuntimeError):
        graph.replay()
    same(buffer.read(), noise(8))


def test_other_threads_are_not_captured(dev, add):
    mine, theirs = dev.upload(words(8)), dev.upload(words(8, 1))
    with dev.capture() as graph:
        add(mine, mine)
        [seen] = in_threads(1, lambda _: (add(theirs, theirs), theirs.read())[1])
    in_threads(1, lambda _: graph.replay())
    same(seen, 2 * words(8, 1))
    same(theirs.read(), seen)
    same(mine.read(), 2 * words(8))


def test_threads_replay_their_graphs_at_once(dev, add):
    def work(k):
        y, x = dev.alloc(32, "uint32"), dev.upload(words(32, k))
        with dev.capture() as graph:
            add(y, x)
            add(y, x, 2)
        for _ in range(25):
            graph.replay()
        same(y.read(), 75 * words(32, k))

    in_threads(4, work)


@pytest.mark.parametrize("block", ["scope", "stream"])
def test_a_generator_that_ends_its_block_does_not_end_the_capture(dev, block):
    def batches():
        with getattr(dev, block)():
            yield

    buffer, generator = dev.upload(noise(8)), batches()
    next(generator)
    with dev.capture() as graph, dev.stream():
        generator.close()
        buffer.zero()
    same(buffer.read(), noise(8))
    graph.replay()
    same(buffer.read(), 0)
