"""A failed check belongs to its launch: one call raises it, in the task that it concerns."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.failures import ints, put, raises

from anydevice import lang as al


@al.kernel
def move(source: al.Array[al.i32], target: al.Array[al.i32]):
    target[0] = source[0]


@al.kernel
def insist(out: al.Array[al.i32]):
    assert out[0] == 7, "not seven"


@pytest.fixture
def dev(device, open_device):
    opened = open_device(device.name)
    yield opened
    opened.sync()


@pytest.fixture(params=["launched", "replayed", "on a stream"])
def fail(request, dev):
    graphs, stream = {}, dev.stream()

    def launch(out):
        if request.param == "launched":
            put(out, -1, threads=1)
        elif request.param == "on a stream":
            with stream:
                put(out, -1, threads=1)
        else:
            if out not in graphs:
                with dev.capture() as graphs[out]:
                    put(out, -1, threads=1)
            graphs[out].replay()

    return launch


@pytest.mark.parametrize("same_output", [False, True])
def test_a_failure_after_an_asynchronous_read_is_not_erased(dev, fail, same_output):
    first, second = ints(dev, 1) * 2 if same_output else ints(dev, 2)
    fail(first)
    reading = first.read_async()
    fail(second)
    assert [raises(call) for call in (reading.result, second.read, second.read, dev.sync)] == [True, True, False, False]


def test_each_output_raises_its_own_launchs_failure(dev, fail):
    outs = ints(dev, 3)
    for out in outs:
        fail(out)
    assert [raises(out.read) for out in outs[::-1] + outs] == [True] * 3 + [False] * 3


def test_two_reads_in_progress_raise_one_failure_once(dev, fail):
    bad, good = ints(dev, 2)
    early = bad.read_async()
    fail(bad)
    first, second, other = bad.read_async(), bad.read_async(), good.read_async()
    assert [raises(each.result) for each in (early, other, second, first)] == [False, False, True, False]


def test_a_read_that_is_dropped_loses_nothing(dev, fail):
    bad, good = ints(dev, 2)
    fail(bad)
    bad.read_async()
    assert raises(good.read)


def test_a_sync_names_every_failure(dev):
    a, b = ints(dev, 2)
    put(a, 9, threads=1)
    insist(b, threads=1)
    with pytest.raises(IndexError, match=r"(?s)put.*Another launch failed too.*not seven"):
        dev.sync()


@pytest.mark.parametrize("wait", ["read", "await", "sync", "in a thread"])
def test_a_task_gets_its_own_failures_alone(dev, fail, wait):
    whole = dev.alloc(8, "int32")
    put(whole, 0, threads=1)  # So that the tasks inherit a context that has launched.

    async def task(out, bad):
        fail(out) if bad else put(out, 0, threads=1)
        for _ in range(1 + 5 * bad):
            await asyncio.sleep(0)
        if wait in ("await", "in a thread"):
            await (out.read_async() if wait == "await" else asyncio.to_thread(dev.sync))
        else:
            out.read() if wait == "read" else dev.sync()

    async def both():
        return await asyncio.gather(task(whole[:4], True), task(whole[4:], False), return_exceptions=True)

    failed, sound = asyncio.run(both())
    assert isinstance(failed, IndexError) and sound is None


def test_a_workers_sync_leaves_another_workers_failure(dev, fail):
    launched, synced = threading.Event(), threading.Event()
    bad, good = ints(dev, 2)

    def failing():
        fail(bad)
        launched.set()
        synced.wait(60)
        return raises(bad.read)

    def sound():
        put(good, 0, threads=1)
        launched.wait(60)
        try:
            return raises(dev.sync)
        finally:
            synced.set()

    with ThreadPoolExecutor(2) as pool:
        assert [each.result() for each in [pool.submit(failing), pool.submit(sound)]] == [True, False]


def test_the_main_threads_sync_raises_an_idle_workers_failure(dev, fail):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(fail, *ints(dev, 1)).result()
        assert raises(dev.sync)


def test_whoever_reads_what_was_made_from_wrong_values_is_told(dev):
    a, b, c, unrelated = ints(dev, 4)

    def produce():
        put(a, 9, threads=1)
        move(a, b, threads=1)
        c.write(b)
        put(unrelated, 0, threads=1)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(produce).result()
        assert [raises(out.read) for out in (unrelated, c, b, a)] == [False, True, False, False]


def test_a_failure_follows_its_values_to_another_stream(dev):
    a, b = ints(dev, 2)
    with dev.stream() as first:
        put(a, 9, threads=1)
    with dev.stream() as second:
        second.wait(first)
        move(a, b, threads=1)
        assert [raises(b.read), raises(b.read)] == [True, False]


@pytest.mark.parametrize("captured", [False, True])
def test_no_failure_is_lost_among_thousands_of_launches(dev, captured):
    rows, bad = dev.alloc((3000, 64), "int32"), (0, 15, 16, 1400, 2999)

    def launch_all():
        for k in range(len(rows)):
            put(rows[k], 64 * (k in bad), threads=1)

    if captured:
        with dev.capture() as graph:
            launch_all()
    graph.replay() if captured else launch_all()
    assert all(raises(rows[k].read) for k in bad)
    assert np.count_nonzero(rows.read()) == len(rows) - len(bad)


def test_threads_that_fail_and_read_at_once_each_count_their_own(dev, fail):
    def work(k):
        out = dev.alloc(4, "int32")
        seen = []
        for turn in range(40):
            fail(out) if turn % 4 == k else put(out, 0, threads=1)
            seen.append(raises(dev.sync if turn % 3 else out.read_async().result))
        everyone.wait(60)
        return seen == [turn % 4 == k for turn in range(40)]

    everyone = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


def test_a_failure_that_nothing_raised_is_reported_when_the_device_closes(device, open_device):
    own = open_device(device.name)
    put(*ints(own, 1), 9, threads=1)
    with pytest.warns(RuntimeWarning, match="(?s)no read or sync came after it.*put"):
        own.close()


@pytest.mark.slow
def test_or_else_at_exit(device):
    program = f"""
from anydevice import devices, lang
put = lang.compile("def put(out: Array[i32]): out[9] = 1")["put"]
put(devices.get({device.name!r}).alloc(4, "int32"), threads=1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("no read or sync came after it")) == (0, 1), done.stderr
