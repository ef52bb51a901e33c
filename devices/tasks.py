"""Who is calling: an asyncio task, a call of `asyncio.to_thread`, or else a thread. Each is a `Task` here."""

import sys
import weakref
from contextvars import ContextVar
from threading import get_ident, main_thread
from typing import Any, NamedTuple


class TaskKey(weakref.ref["Task"]):
    """What is still known of a task when it has gone."""

    __slots__ = ("elders", "is_worker", "runs")

    elders: tuple["TaskKey", ...]  # The tasks whose context it inherited, the nearest first.
    is_worker: bool  # Neither an asyncio task nor the main thread.
    runs: weakref.ref[Any] | None  # Its asyncio task.

    def has_ended(self) -> bool:
        return self() is None or (self.runs is not None and ((running := self.runs()) is None or running.done()))


class Task:
    """A caller that has launched. Only its context refers to it strongly, so it goes when its thread or call does."""

    __slots__ = ("__weakref__", "caller", "key", "thread", "words")

    def __init__(self, running: Any, parent: "Task | None") -> None:
        self.thread = get_ident()
        self.words = 0  # How many its latest page of error words was given room for.
        self.key = key = TaskKey(self)
        key.elders = tuple(each for each in parent.caller.line if not each.has_ended()) if parent else ()
        key.is_worker = not running and self.thread != main_thread().ident
        key.runs = running and weakref.ref(running)
        line = (key, *key.elders)
        self.caller = Caller(line[: 2 if key.is_worker else 1], line, key.is_worker, not (running or key.is_worker))


class Caller(NamedTuple):
    """Who began a read or a sync."""

    own: tuple[TaskKey, ...] = ()  # Itself, and the task for which `to_thread` runs it.
    line: tuple[TaskKey, ...] = ()  # Itself and its elders.
    is_worker: bool = False  # One that has launched.
    oversees: bool = False  # Whether it waits on behalf of all.

    def answers_for(self, task: TaskKey) -> bool:
        """Whether its sync raises that task's failures. Python does not say for whom a worker works, or until when."""
        if self.oversees or task in self.own:
            return True
        if task.has_ended() or (task.is_worker and not self.is_worker):
            return next((elder in self.line for elder in task.elders if not elder.has_ended()), True)
        return False


of_context: ContextVar[Task] = ContextVar("anydevice.task")


def known() -> Task | None:
    """The calling task, if it has launched anything. A context may hold one that it only inherited."""
    task = of_context.get(None)
    if task is None or task.thread != get_ident():
        return None
    running = _running()
    return task if not running or ((runs := task.key.runs) and runs() is running) else None


def current() -> Task:
    if (task := known()) is None:
        of_context.set(task := Task(_running(), of_context.get(None)))
    return task


def caller() -> Caller:
    if task := known():
        return task.caller
    running, inherited = _running(), of_context.get(None)
    if inherited is None:
        return Caller(oversees=not running)
    return Caller(() if running else inherited.caller.own, inherited.caller.line)


def _running() -> Any:
    asyncio: Any = sys.modules.get("asyncio")  # Slow to import, and whoever has tasks has it already.
    try:
        return asyncio and asyncio._get_running_loop() and asyncio.current_task()
    except AttributeError:  # Another thread is still importing it.
        return None
