"""The core on this backend: streams, events, asynchronous reads and the profiler."""

import asyncio
import json
import time

import numpy as np
import pytest

from anydevice.conformance.support import MIB, in_threads, noise, rule, same, words


@rule("core-streams")
@pytest.mark.parametrize("joined_by", ["stream", "event", "stream.sync", "event.sync", "dev.sync"])
def test_one_stream_hands_over_to_another(dev, stall, joined_by):
    a, b, c = (dev.upload(noise(100, k)) for k in range(3))
    first, then = dev.stream(), dev.stream()
    with first:
        stall()
        b.write(a)
        event = dev.event()
    joins = {"stream": lambda: then.wait(first), "event": lambda: then.wait(event), "dev.sync": dev.sync}
    (joins | {"stream.sync": first.sync, "event.sync": first.record().sync})[joined_by]()
    with then:
        c.write(b)
        same(c.read(), noise(100, 0))


@rule("core-streams")
def test_work_outside_a_stream_is_in_order_with_it(dev, stall, add):
    y, x = dev.alloc(50, "uint32"), dev.upload(words(50))
    stall()
    add(y, x, 2)
    with dev.stream():
        add(y, y)
        stall()
        with dev.stream() as inner:
            dev.alloc(4, "uint8")
        inner.sync()
        add(y, y)
    add(y, x)
    same(y.read(), 9 * words(50))


@rule("core-streams")
def test_threads_with_a_stream_each(dev, add):
    def work(k):
        with dev.stream():
            y, x = dev.alloc(64, "uint32"), dev.upload(words(64, k))
            for _ in range(20):
                add(y, x.to(dev))
            same(y.read(), 20 * words(64, k))

    in_threads(4, work)


@rule("core-streams")
def test_events_time_the_work_between_them(dev, stall):
    began, start = time.perf_counter(), dev.event()
    stall()
    middle, end = dev.event(), dev.event()
    assert 0 < start.elapsed(middle) <= start.elapsed(end) < 1.5 * (time.perf_counter() - began)


@rule("core-streams")
def test_pinned_arrays_are_ordinary_arrays(dev):
    host = dev.pinned((3, MIB // 4), "uint32")
    same(host, np.zeros((3, MIB // 4), np.uint32))
    host[1] = words(MIB // 4)
    with dev.stream():
        buffer = dev.upload(host[1])
        host[1] = 0
        buffer.read(out=host[2])
    same(host[2], words(MIB // 4))
    assert dev.pinned(0, "float32").shape == (0,)


@rule("read-async")
def test_a_slow_read_sees_the_values_of_its_time(dev, stall):
    buffer = dev.upload(noise(5001))
    with dev.stream():
        stall()
        reading = buffer.read_async()
    buffer.free()
    dev.empty(5001, "uint8").write(np.full(5001, 9, np.uint8))
    same(reading.result(), noise(5001))
    same(reading.result(), noise(5001), "asked a second time")


@rule("read-async")
def test_reads_can_be_awaited_together(dev):
    async def main():
        buffer, readings = dev.empty((5, 3), "uint8"), []
        for k in range(6):
            buffer.write(noise(15, k))
            readings.append(buffer[1:].read_async())
        buffer.read_async()  # Dropped unfinished.
        return await asyncio.gather(*readings, buffer[:0].read_async())

    *results, empty = asyncio.run(main())
    same(np.array(results), np.array([noise(15, k).reshape(5, 3)[1:] for k in range(6)]))
    assert empty.shape == (0, 3)


@rule("profile")
def test_a_profile_lists_copies_in_order(dev, tmp_path):
    target = dev.empty(MIB, "uint8")
    began = time.perf_counter()
    with dev.profile() as profile:
        target.write(dev.upload(noise(MIB)))
        same(target.read(), noise(MIB))
        target.zero()
    host = time.perf_counter() - began
    target.zero()
    records = profile.records
    assert [(record.name, record.nbytes) for record in records] == [
        (n, MIB) for n in ("upload", "copy", "read", "zero")
    ]
    assert all(record.seconds >= 0 for record in records)
    assert [record.start for record in records] == sorted(record.start for record in records)
    assert 0 < sum(record.seconds for record in records) < 1.5 * host
    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event["ph"] == "X"] == [record.name for record in records]


@rule("profile")
def test_a_profile_lists_launches_and_replays(dev, add):
    y, x = dev.alloc(100, "uint32"), dev.upload(words(100))
    with dev.capture() as graph:
        add(y, x)
    with dev.profile() as profile:
        add(y, x)
        with dev.stream():
            add(y, x)
        graph.replay()
    assert [record.kind for record in profile.records] == ["launch", "launch", "graph"]
    assert profile.records[0].name == "probe" and "probe" in str(profile)
    same(y.read(), 3 * words(100))
