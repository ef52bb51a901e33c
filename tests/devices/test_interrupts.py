"""Ctrl-C may come between any two steps of the core's bookkeeping."""

import contextlib
import random
import sys
import threading

import pytest

from anydevice import lang as al
from anydevice.registry.errors import BoundsError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")]


@al.kernel
def put(out: al.Array[al.i32], at: al.i32):
    out[at] = 1


@contextlib.contextmanager
def interrupt_at(count):
    """Raise KeyboardInterrupt where Python would deliver one: as a function starts, or after a call of C returns."""

    def count_down(frame, event, function):
        nonlocal count
        if event == "c_return" and function.__name__ == "__enter__":  # 3.15 reports it, but takes no signal there.
            return
        core = frame.f_code.co_filename.replace("\\", "/").split("/")[-2:]
        if event in ("call", "c_return") and (core[0] in ("devices", "modules") or "contextlib.py" in core):
            count -= 1
            if count == 0:
                raise KeyboardInterrupt

    try:
        sys.setprofile(count_down)
        yield
    finally:
        sys.setprofile(None)


def interrupted(work, count):
    try:
        with interrupt_at(count):
            work()
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt.__context__, BoundsError):  # It was on its way up, and the traceback shows it.
            raise interrupt.__context__ from None
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize("block", ["profile", "stream", "scope", "capture"])
def test_a_reset_mends_whatever_interrupts_have_left(device, open_device, block):
    dev, rng, seen = open_device(device.name), random.Random(0), []

    def work():
        with getattr(dev, block)() as entered:
            out = dev.alloc(rng.choice([4, 400, 4000]), "int32")
            put(out, 0, threads=1)
            out.free()
        seen[:] = [entered]

    work()
    assert sum(interrupted(work, count) for count in range(1, 400)) > 50
    dev.reset()
    seen.clear()
    assert (dev.memory().used, dev.memory().pooled) == (0, 0)
    assert (dev._queue.special, dev._queue.profiles) == (0, [])
    other = threading.Thread(target=lambda: seen.append(dev.upload([1, 2]).read().tolist()), daemon=True)
    other.start()
    other.join(60)
    assert seen == [[1, 2]], "a lock is still held"


def test_an_interrupted_read_does_not_lose_a_failure(device, open_device):
    dev = open_device(device.name)
    out = dev.alloc(4, "int32")
    for count in range(1, 200):
        put(out, 9, threads=1)
        with pytest.raises(IndexError):
            interrupted(out.read, count)
            dev.sync()
        dev.sync()
