"""Who is calling: an asyncio task, or else a thread. `asyncio.to_thread` acts for the task that called it."""

import sys
import threading
import weakref
from contextvars import ContextVar
from typing import Any


class Task:
    """A caller. Only its context refers to it strongly, so it goes when its thread does."""

    __slots__ = ("__weakref__", "key", "runs", "words")

    def __init__(self, running: Any) -> None:
        self.runs = running and weakref.ref(running)  # Its asyncio task.
        self.key: TaskKey = weakref.ref(self)
        self.words = 0  # How many its latest page of error words was given room for.


TaskKey = weakref.ref[Task]

of_context: ContextVar[Task] = ContextVar("anydevice.task")


def current() -> Task:
    if (task := _known(running := _running())) is None:
        of_context.set(task := Task(running))
    return task


def caller() -> tuple[TaskKey | None, bool]:
    """The calling task, if it has launched anything, and whether it waits on behalf of all others."""
    task = _known(running := _running())
    return task and task.key, not running and (not task or threading.get_ident() == threading.main_thread().ident)


def has_ended(key: TaskKey | None) -> bool:
    task = key and key()
    return task is None or (task.runs is not None and ((running := task.runs()) is None or running.done()))


def _known(running: Any) -> Task | None:
    task = of_context.get(None)
    inherited = task and running and (task.runs and task.runs()) is not running
    return None if inherited else task


def _running() -> Any:
    asyncio: Any = sys.modules.get("asyncio")  # Slow to import, and whoever has tasks has it already.
    try:
        return asyncio and asyncio._get_running_loop() and asyncio.current_task()
    except AttributeError:  # Another thread is still importing it.
        return None
