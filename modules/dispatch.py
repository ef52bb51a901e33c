"""`Dispatcher`: a callable that keeps one generated launcher for each kind of call that it has had."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Self

from ..devices.queue import Queue
from .geometry import Request

# What a launcher calls with all that it does not recognise: the arguments, the request, `device=` and other keywords.
Missed = Callable[[Sequence[Any], Request, Any, dict[str, Any]], Any]
Make = Callable[[Missed], Callable[..., Any]]

_MOST_KINDS = 64
_MISSED = object()


class _Launcher(NamedTuple):
    entry: Callable[..., Any]
    attempt: Callable[..., Any]  # The same code, which gives `_MISSED` for a call of another kind.
    queue: Queue | None  # The only one that it serves.


class Dispatcher(functools.partial[Any]):
    """It is a partial, of no arguments, because that calls a launcher from C, with no Python frame between.

    That launcher is the one that served last. So no kind of call pays for the others, unless they take turns.
    """

    _first: Make
    _launchers: dict[Hashable, _Launcher]
    _latest: list[_Launcher]  # The same, the last used first.

    @classmethod
    def _new(cls, first: Make) -> Self:
        self = functools.partial.__new__(cls, first(lambda *call: self._missed(*call)))
        self._first, self._launchers, self._latest = first, {}, []
        return self

    def __get__(self, *_: Any) -> Self:  # type: ignore[override]
        return self  # In a class, a partial would become a method.

    def _call(self, given: Sequence[Any], request: Request, device: Any, named: dict[str, Any]) -> Any:
        """The general path, with every check."""
        raise NotImplementedError

    def _missed(self, given: Sequence[Any], request: Request, device: Any, named: dict[str, Any]) -> Any:
        grid, block, threads, shared, packed = request
        for each in () if named else self._latest:
            if each.entry is not self.func:
                result = each.attempt(
                    *given, *packed, grid=grid, block=block, threads=threads, shared_bytes=shared, device=device
                )
                if result is not _MISSED:
                    self._prefer(each)
                    return result
        return self._call(given, request, device, named)

    def _learn(self, kind: Hashable, make: Make, queue: Queue | None) -> None:
        if kind not in self._launchers:
            launchers = dict(self._launchers) or {None: _Launcher(self.func, self._first(_miss), None)}
            launchers[kind] = _Launcher(make(self._missed), make(_miss), queue)
            self._keep(launchers, lambda each: each not in self._latest[_MOST_KINDS - 1 :] or each is launchers[None])
            self._prefer(launchers[kind])
            if queue is not None:
                queue.on_reset[self] = type(self)._forget

    def _forget(self, queue: Queue) -> None:
        if queue.pool.closed and self._launchers:
            self._keep(self._launchers, lambda each: each.queue is not queue)
            self._prefer(self._latest[0])

    def _keep(self, launchers: dict[Hashable, _Launcher], is_kept: Callable[[_Launcher], bool]) -> None:
        """Other threads may be going through the old ones."""
        self._launchers = kept = {kind: each for kind, each in launchers.items() if is_kept(each)}
        self._latest = [each for each in dict.fromkeys([*self._latest, *kept.values()]) if each in kept.values()]

    def _prefer(self, launcher: _Launcher) -> None:
        self._latest = [launcher, *[each for each in self._latest if each is not launcher]]
        functools.partial.__setstate__(self, (launcher.entry, (), {}, self.__dict__))  # type: ignore[attr-defined]


def _miss(*_: Any) -> object:
    return _MISSED
