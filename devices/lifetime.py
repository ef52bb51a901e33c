"""How a device ends: closed, dropped, at exit, or inherited by a forked child."""

import atexit
import contextlib
import ctypes
import os
import threading
import warnings
import weakref

from ..registry import BoundsError, DeviceError, DeviceLost
from .guard import GONE
from .queue import Queue

FORK_ADVICE = "Start processes with multiprocessing.get_context('spawn'), or open devices only after the fork."

started: set[object] = set()  # What has opened a backend that is not `fork_safe`: its class, or a function.
unusable: set[object] = set()  # Those that this process's parent had started before it forked.
_open: weakref.WeakSet[Queue] = weakref.WeakSet()


def watch(device: object, queue: Queue) -> weakref.finalize:
    """Close `queue` when `device` is dropped: by then no buffer, stream or graph refers to it."""
    _open.add(queue)
    release = weakref.finalize(device, close, queue)
    release.atexit = False  # Other exit handlers may still want the device.
    return release


def close(queue: Queue) -> None:
    with contextlib.suppress(Exception):  # Neither a lost device nor a closed `sys.stdout` may keep it open.
        queue.show_printed()
    with queue.pool.lock:
        if queue.pool.closed:
            return
        unraised = _unraised(queue)
        with contextlib.suppress(DeviceError):  # A lost device must still close.
            queue.reset()
        queue.pool.close(f"the device {queue.label} is closed: open it again with devices.open or devices.get.")
    queue.forget_dependants()
    _open.discard(queue)
    # The backend has to outlive the arrays that share its memory: each holds this token, and the last lets it go.
    token = _Token()
    weakref.finalize(token, _finish, queue, os.getpid()).atexit = False
    for pin in queue.pool.shared:
        weakref.finalize(pin, lambda _: None, token).atexit = False
    _warn(unraised)


def _unraised(queue: Queue) -> str | None:
    """The failed checks that no read or sync has raised, and now none will."""
    errors = []

    def raise_mapped() -> None:
        queue.api.stream_sync(None)
        queue.mapped.raise_due(lambda task: True)

    for raise_all in (queue.checks.raise_all, raise_mapped):
        try:
            raise_all()
        except (DeviceLost, MemoryError, *GONE):
            break
        except (BoundsError, DeviceError) as error:
            errors.append(str(error))
    told = "\n".join(errors)
    return told and f"a kernel failed on {queue.label}, and no read or sync came after it: {told}"


def _warn(unraised: str | None) -> None:
    if unraised:
        warnings.warn(unraised, RuntimeWarning, stacklevel=4)


class _Token:
    pass


def _finish(queue: Queue, pid: int) -> None:
    if pid != os.getpid():
        return
    with contextlib.suppress(DeviceError):
        queue.pool.destroy_all()
        if queue.printed:
            queue.printed.free()
    with contextlib.suppress(DeviceError):
        queue.api.close()
    vars(queue.backend).pop("_anydevice_pool", None)  # Breaks their cycle, so the backend goes without a collection.


@atexit.register
def _wait_for_work() -> None:
    """Drivers crash if the process takes its libraries down under running work."""
    for queue in list(_open):
        with contextlib.suppress(Exception):
            queue.api.stream_sync(None)
            with contextlib.suppress(OSError, ValueError):  # `sys.stdout` may be closed.
                queue.show_printed()
            _warn(_unraised(queue))


def _after_fork() -> None:
    """The drivers' threads do not exist in the child, so that any call, even from a finaliser, could hang."""
    unusable.update(started)
    for queue in list(_open):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(queue))  # Never finalised, not even at exit.
        queue.pool.lock = threading.RLock()  # One of the parent's threads may have held it.
        queue.pool.close(f"the device {queue.label} was opened before a fork, and belongs to the parent. {FORK_ADVICE}")
        queue.special += 1  # Sends every launch, even one with no buffer, through a check.
    _open.clear()
    libc = ctypes.CDLL(None)
    if unusable and hasattr(libc, "on_exit"):
        # A driver's C exit handlers would wait for those threads too. This one runs first, once Python has finished.
        libc.on_exit(libc._exit, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
