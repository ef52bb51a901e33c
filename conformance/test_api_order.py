"""The raw backend: the order of work, waiting for it, threads, streams, events and graphs."""

import time

import numpy as np
import pytest

from anydevice import devices
from anydevice.conformance.support import Raw, in_threads, needs, noise, rule, same


@pytest.fixture(params=["default stream", "own stream"])
def stream(request, raw):
    return raw.api.create_stream() if request.param == "own stream" else None


@rule("order")
def test_a_host_write_does_not_overtake_a_queued_copy(raw, stream):
    source, results = raw.alloc(64), [raw.alloc(64) for _ in range(8)]
    for k, result in enumerate(results):
        raw.write(source, noise(64, k), stream=stream)
        raw.api.copy_from_to(source, 0, result, 0, 64, stream)
    for k, result in enumerate(results):
        same(raw.get(result, 64, stream=stream), noise(64, k))


@rule("order")
def test_a_long_random_sequence_of_writes_copies_and_fills(raw, stream):
    random = np.random.default_rng(0)
    model = [noise(512, k) for k in range(3)]
    handles = [raw.put(data) for data in model]
    for step in range(600):  # Longer than a batch, on a backend that batches.
        (a, b), unit = random.permutation(3)[:2], int(random.choice([1, 4]))
        src, dst, nbytes = (unit * int(n) for n in random.integers([0, 0, 1], 64))
        kind = random.choice(["write", "copy", "fill"], p=[0.3, 0.6, 0.1])
        if kind == "write":
            raw.write(handles[b], data := noise(nbytes, step), dst, stream)
        elif kind == "copy":
            raw.api.copy_from_to(handles[a], src, handles[b], dst, nbytes, stream)
            data = model[a][src : src + nbytes]
        else:
            raw.api.fill(handles[b], dst, nbytes, stream)
            data = 0
        model[b][dst : dst + nbytes] = data
        if step % 300 == 299:
            same([raw.get(handle, 512, stream=stream) for handle in handles], np.array(model), f"after step {step}")


@rule("sync")
def test_a_source_can_be_freed_after_a_sync(raw, stream):
    source, target, stall = raw.api.alloc(4096), raw.alloc(4096), raw.staller()
    raw.write(source, noise(4096))
    stall(stream)
    raw.api.copy_from_to(source, 0, target, 0, 4096, stream)
    raw.api.stream_sync(stream)
    raw.api.free(source)
    raw.put(noise(4096, 1))
    same(raw.get(target, 4096), noise(4096))


@rule("sync")
@pytest.mark.parametrize("synced", ["its stream", "all"])
def test_no_work_is_left_after_a_sync(raw, stream, synced):
    stall = raw.staller(least=12)
    raw.check_sync_waits(lambda: stall(stream), stream, stream if synced == "its stream" else None)


@rule("sync")
@needs("host_view")
def test_the_host_sees_all_work_after_a_sync(raw, stream):
    source, target, stall = raw.put(noise(64)), raw.put(noise(64, 1)), raw.staller()
    view = raw.api.host_view(target, 0, 64)
    stall(stream)
    raw.api.copy_from_to(source, 0, target, 0, 64, stream)
    raw.api.stream_sync(None)
    same(view.copy(), noise(64))


@rule("begin-read")
def test_a_read_in_several_parts(raw, stream):
    data = [noise(70_001), noise(9)]
    handles = [raw.put(each) for each in data]
    ranges = [(0, 0, 70_001), (1, 1, 3), (0, 65_535, 6), (1, 8, 1)]
    outs = [np.zeros(nbytes, np.uint8) for _, _, nbytes in ranges]
    parts = [(handles[k], offset, out.data) for (k, offset, _), out in zip(ranges, outs, strict=True)]
    raw.api.begin_read(parts, stream)()
    for (k, offset, nbytes), out in zip(ranges, outs, strict=True):
        same(out, data[k][offset : offset + nbytes])


@rule("begin-read")
def test_reads_keep_their_place_and_are_awaited_in_any_order_on_any_thread(raw, stream):
    handle, outs, waits = raw.alloc(256), np.zeros((5, 256), np.uint8), []
    for k, out in enumerate(outs):
        raw.write(handle, noise(256, k), stream=stream)
        waits.append(raw.api.begin_read([(handle, 0, out.data)], stream))
    raw.api.fill(handle, 0, 256, stream)
    waits[4]()
    in_threads(3, lambda k: waits[k + 1]())  # The first is never waited for.
    same(outs[1:], np.array([noise(256, k) for k in range(1, 5)]))


@rule("threads")
def test_threads_allocate_and_copy_at_once(raw):
    def work(k):
        for turn in range(10):
            with Raw(raw.api) as own:
                data = noise(20_001 + 4099 * k, turn)
                source, target, scratch = own.put(data), own.alloc(data.size), raw.api.alloc_workspace(data.size)
                raw.api.copy_from_to(source, 0, scratch, 0, data.size, None)
                raw.api.copy_from_to(scratch, 0, target, 0, data.size, None)
                raw.api.free_workspace(scratch)
                same(own.get(target, data.size), data, f"thread {k}, turn {turn}")

    in_threads(8, work)


@rule("threads")
def test_memory_passes_between_threads(raw):
    [handle] = in_threads(1, lambda _: raw.put(noise(100)))
    same(raw.get(handle, 100), noise(100))
    in_threads(1, lambda _: raw.free(handle))


@rule("close")
def test_closing_one_device_leaves_another_working(raw, open_private):
    kept, other = raw.put(noise(100)), open_private()
    with Raw(other.api) as second:
        same(second.get(second.put(noise(100, 1)), 100), noise(100, 1))
    other.close()
    same(raw.get(kept, 100), noise(100))
    same(raw.get(raw.put(noise(100, 2)), 100), noise(100, 2))


def relay(raw, first, then, between):
    """Copy behind slow work on `first`, call `between`, and copy the result on `then`."""
    a, b, c = (raw.put(noise(64, k)) for k in range(3))
    stall = raw.staller()
    for stream in (first, then):  # A backend might order only a stream's first work.
        raw.get(a, 1, stream=stream)
    stall(first)
    raw.api.copy_from_to(a, 0, b, 0, 64, first)
    between()
    raw.api.copy_from_to(b, 0, c, 0, 64, then)
    same(raw.get(c, 64, stream=then), noise(64, 0))


@rule("stream-default")
def test_the_default_stream_waits_for_others(raw):
    relay(raw, raw.api.create_stream(), None, lambda: None)


@rule("stream-default")
def test_other_streams_wait_for_the_default(raw):
    relay(raw, None, raw.api.create_stream(), lambda: None)


@rule("event-wait")
def test_a_stream_waits_for_an_event(raw):
    first, then = raw.api.create_stream(), raw.api.create_stream()
    relay(raw, first, then, lambda: raw.api.wait_event(then, raw.api.record_event(first)))


@rule("event-wait")
def test_the_host_waits_for_an_event(raw):
    first, then = raw.api.create_stream(), raw.api.create_stream()
    relay(raw, first, then, lambda: raw.api.event_sync(raw.api.record_event(first)))


@rule("event-time")
def test_elapsed_time_is_in_seconds(raw, stream):
    api, stall, shares = raw.api, raw.staller(), []
    for _ in range(5):  # The host may lose its core for a while, which makes the device's share look small.
        api.stream_sync(None)
        began = time.perf_counter()
        start = api.record_event(stream)
        stall(stream)
        end = api.record_event(stream)
        api.event_sync(end)
        api.event_sync(start)
        host = time.perf_counter() - began
        shares.append(api.elapsed(start, end) / host)
        if 0.01 < shares[-1] < 1.5:
            return
    pytest.fail(f"the time between the events was {shares} times what the host's clock gave")


@rule("graph")
def test_a_graph_of_copies_and_fills(raw, stream):
    a, b, c = (raw.put(noise(64, k)) for k in range(3))
    commands = [devices.Copy(a, 1, b, 2, 61), devices.Fill(b, 5, 6), devices.Copy(b, 0, c, 0, 64)]
    replay = raw.api.build_graph([*commands, devices.Copy(c, 0, c, 32, 16)])
    same(raw.get(c, 64), noise(64, 2), "building the graph ran it")
    for turn in range(3, 6):
        raw.write(a, noise(64, turn), stream=stream)
        replay(stream)
        raw.api.fill(a, 0, 64, stream)
        expected = noise(64, 1)
        expected[2:63], expected[5:11] = noise(64, turn)[1:62], 0
        expected[32:48] = expected[:16]
        same(raw.get(c, 64, stream=stream), expected)
