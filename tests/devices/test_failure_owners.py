"""Who is told of a failed check when tasks, threads and streams hand work and buffers to each other."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.failures import ints, put, raises
from helpers.lazy_backend import Lazy
from helpers.own_backend import open_as

from anydevice import lang as al


@al.kernel
def add(source: al.Array[al.i32], target: al.Array[al.i32]):
    target[0] += source[0]


@al.kernel
def put_at(out: al.Array[al.i32], at: al.Array[al.i32]):
    out[at[0]] = 1


@pytest.fixture
def dev(device, open_device):
    opened = open_device(device.name)
    put(opened.alloc(4, "int32"), 0, threads=1)  # As a warm-up does, whose context every task then inherits.
    yield opened
    opened.sync()


@pytest.fixture
def lazy():
    with open_as(Lazy) as opened:
        yield opened
        opened.sync()


@pytest.fixture
def worker():
    """Runs a function in another thread, which lives on."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda work, *args, **options: pool.submit(work, *args, **options).result()


@pytest.mark.parametrize("wait", ["read", "sync"])
@pytest.mark.parametrize("parent_launches", [False, True])
def test_calls_of_to_thread_keep_their_failures_apart(dev, wait, parent_launches):
    launched, waited = threading.Barrier(2), threading.Event()

    def serve(at):
        put(out := dev.alloc(4, "int32"), at, threads=1)
        launched.wait(60)
        if at:
            waited.wait(60)
        try:
            return raises(out.read if wait == "read" else dev.sync)
        finally:
            waited.set()

    async def both():
        if parent_launches:
            put(*ints(dev, 1), 0, threads=1)
        return await asyncio.gather(asyncio.to_thread(serve, 9), asyncio.to_thread(serve, 0))

    assert asyncio.run(both()) == [True, False]


def test_a_read_through_to_thread_leaves_another_tasks_failure(dev):
    turn = asyncio.Barrier(2)

    async def serve(at):
        await asyncio.to_thread(put, out := dev.alloc(4, "int32"), at, threads=1)
        await turn.wait()
        seen = not at and await asyncio.to_thread(raises, out.read)
        await turn.wait()
        return seen or await asyncio.to_thread(raises, out.read)

    async def both():
        return await asyncio.gather(serve(9), serve(0))

    assert asyncio.run(both()) == [True, False]


@pytest.mark.parametrize("helper", ["thread", "task"])
def test_a_helpers_failure_passes_to_the_task_that_started_it(dev, helper):
    turn = asyncio.Barrier(2)

    async def launch(out, at):
        put(out, at, threads=1)

    async def serve(at):
        await launch(out := dev.alloc(4, "int32"), 0)
        await (asyncio.create_task(launch(out, at)) if helper == "task" else asyncio.to_thread(put, out, at, threads=1))
        await turn.wait()
        seen = not at and raises(dev.sync)
        await turn.wait()
        return seen or raises(dev.sync)

    async def both():
        return await asyncio.gather(serve(9), serve(0))

    assert asyncio.run(both()) == [True, False]


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_tasks_sync_raises_what_it_had_an_executor_launch(dev, worker, in_a_thread):
    async def main():
        worker(put, *ints(dev, 1), 9, threads=1)
        return await asyncio.to_thread(raises, dev.sync) if in_a_thread else raises(dev.sync)

    assert asyncio.run(main())


def test_an_await_that_is_cancelled_loses_nothing(dev):
    async def main():
        asyncio.get_running_loop().set_default_executor(pool := ThreadPoolExecutor(1))
        pool.submit((cancelled := threading.Event()).wait, 60)  # Or the read might end before it is cancelled.
        put(out := dev.alloc(4, "int32"), 9, threads=1)
        waiting = asyncio.ensure_future(out.read_async())
        await asyncio.sleep(0)
        assert waiting.cancel()
        cancelled.set()
        pool.shutdown()  # The thread does its part all the same: it hears of the cancel only when the loop turns.
        return out

    assert raises(asyncio.run(main()).read)


@pytest.mark.parametrize("between", ["nothing", "a read", "a read in progress", "many failures"])
@pytest.mark.parametrize("how", ["kernel", "copy", "replayed copy"])
def test_a_failure_follows_its_values_to_another_threads_results(dev, worker, how, between):
    a, b, sound, *others = ints(dev, 23)
    with dev.capture() as graph:
        b.write(a)
    for other in others * (between == "many failures"):
        worker(put, other, 9, threads=1)
    worker(put, a, 9, threads=1)
    reading = worker(sound.read_async) if between == "a read in progress" else None
    {"kernel": lambda: add(a, b, threads=1), "copy": lambda: b.write(a), "replayed copy": graph.replay}[how]()
    if between == "a read":
        sound.read()
    assert [raises(b.read), raises(a.read), bool(reading) and raises(reading.result)] == [True, False, False]
    assert raises(dev.sync) == (between == "many failures")


def test_a_sum_is_wrong_if_any_of_its_terms_was(dev, worker):
    terms, total = dev.alloc((3, 64), "int32"), dev.alloc(4, "int32")
    worker(put, terms[1], 99, threads=1)
    for k in range(3):
        worker(add, terms[k], total, threads=1)
    assert raises(total.read)


def test_a_failure_follows_a_long_chain_through_one_buffer(dev, worker):
    rows = dev.alloc((2000, 64), "int32")
    put(rows[0], 99, threads=1)
    for k in range(1, len(rows)):
        add(rows[k - 1], rows[k], threads=1)
    assert worker(raises, rows[-1].read)


@pytest.mark.parametrize("again", [False, True])
def test_what_was_made_before_a_failure_is_sound(dev, worker, again):
    a, b = ints(dev, 2)
    if again:
        worker(put, a, 0, threads=1)
    worker(add, a, b, threads=1)
    if again:
        worker(dev.sync)
    worker(put, a, 9, threads=1)
    assert [raises(b.read), worker(raises, a.read)] == [False, True]


def test_a_read_sees_a_failure_while_its_owner_waits_for_another_buffer(lazy, monkeypatch):
    bad, sound = ints(lazy, 2)
    waiting, told, event_sync = threading.Event(), threading.Event(), lazy.api.event_sync

    def slowly(event):
        if threading.current_thread() is not threading.main_thread():
            waiting.set()
            told.wait(60)
        event_sync(event)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(put, bad, 9, threads=1).result()
        monkeypatch.setattr(lazy.api, "event_sync", slowly)
        owner = pool.submit(raises, sound.read)
        waiting.wait(60)
        seen = raises(bad.read)
        told.set()
    assert [seen, owner.result()] == [True, False]


def test_a_slow_streams_read_does_not_see_a_later_replays_failure(lazy):
    out, at, sound = ints(lazy, 3)
    fast, slow = lazy.stream(), lazy.stream()
    with lazy.capture() as graph:
        put_at(out, at, threads=1)
    with fast:
        graph.replay()
    with slow:
        reading = sound.read_async()
    with fast:
        at.write([9] * 4)
        graph.replay()
    assert [raises(call) for call in (fast.sync, reading.result, lazy.sync)] == [True, False, False]
