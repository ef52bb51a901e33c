"""Failed checks that have reached the host, and the rule for which call raises each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..registry import BoundsError, DeviceError, Error
from . import tasks
from .error_words import Place, Word

_MAX_SHOWN = 8  # Messages in one error, and failures whose effects are followed.


@dataclass(eq=False)
class Read:
    """A read of a place, or with none a sync, as it was when it began."""

    time: int
    place: Place | None
    stream: Any
    task: tasks.TaskKey | None = None
    oversees: bool = False


class Failure:
    def __init__(self, kind: str, message: str, word: Word, task: tasks.TaskKey | None, time: int) -> None:
        self.kind, self.message, self.task = kind, message, task
        self.time = time  # That of the earliest read that could see it.
        self._outputs = list(zip(word.blocks, word.outputs(), strict=False))
        self._spoilt: dict[int, Place] = {}  # By lease: its outputs, and what has been made from them.
        self._spoil(word)

    def spoils(self, place: Place | None) -> bool:
        return place is not None and place.lease in self._spoilt and place.overlaps(self._spoilt[place.lease])

    def has_live_output(self) -> bool:
        return any(block.lease == place.lease for block, place in self._outputs)

    def follow(self, words: Sequence[Word]) -> None:
        """Add the outputs of the launches that took something spoilt."""
        before = None
        while before != self._spoilt:
            before = self._spoilt.copy()
            for word in words:
                if any(map(self.spoils, word.places())):
                    self._spoil(word)

    def _spoil(self, word: Word) -> None:
        for place in word.outputs():
            self._spoilt[place.lease] = place.joined(self._spoilt.get(place.lease, place))


def follow(failures: Sequence[Failure], words: Sequence[Word]) -> None:
    for failure in failures[:_MAX_SHOWN]:
        failure.follow(words)


def due(failures: Iterable[Failure], read: Read, pending: Sequence[Read]) -> list[Failure]:
    """Those that `read` raises. `pending` are the other reads whose results may yet be asked for."""
    earlier = [failure for failure in failures if failure.time <= read.time]
    if read.place is None:
        return [each for each in earlier if read.oversees or each.task is read.task or tasks.has_ended(each.task)]
    own = [failure for failure in earlier if failure.task is read.task]
    if spoiling := [failure for failure in earlier if failure.spoils(read.place)]:
        return spoiling + [each for each in own if not each.has_live_output()]  # The rest await reads of their own.
    return [each for each in own if not any(each.time <= other.time and each.spoils(other.place) for other in pending)]


def as_error(failures: Sequence[Failure]) -> Error:
    first, *others = dict.fromkeys(failure.message for failure in failures)
    more = [f"Another launch failed too: {message}" for message in others[:_MAX_SHOWN]]
    more += [f"So did {len(others) - _MAX_SHOWN} more."] * (len(others) > _MAX_SHOWN)
    return (BoundsError if failures[0].kind == "index" else DeviceError)("\n".join([first, *more]))
