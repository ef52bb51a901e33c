"""Failed checks that have reached the host, and the rule for which call raises each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..registry import BoundsError, DeviceError, Error
from .error_words import Page, Place, Told, Word
from .tasks import Caller

_MAX_SHOWN = 8  # Messages in one error.
_MAX_FOLLOWED = 16  # The latest failures, whose effects are followed. Each may take a pass over all launches.

_Taker = tuple[float, Place, Word]  # A launch's time, a buffer that it took, and its word.


class Read:
    """A read of a place, or with none a sync, as it was when it began."""

    __slots__ = ("__weakref__", "caller", "place", "stream", "time")

    def __init__(self, time: int, place: Place | None, stream: Any, caller: Caller) -> None:
        self.time, self.place, self.stream, self.caller = time, place, stream, caller


class Failure:
    def __init__(self, told: Told, word: Word, page: Page, time: int) -> None:
        self.told, self.task = told, page.task
        self.time = time  # That of the earliest read that could see it.
        self._outputs = list(zip(word.blocks, word.outputs(), strict=False))
        # By lease: its outputs and what has been made from them, each with the time until which it was sound.
        self._spoilt: dict[int, tuple[Place, int]] = {}
        self._spoil(word, page.clean_at)

    def spoils(self, place: Place | None) -> bool:
        return place is not None and place.lease in self._spoilt and place.overlaps(self._spoilt[place.lease][0])

    def has_live_output(self) -> bool:
        return any(block.lease == place.lease for block, place in self._outputs)

    def follow(self, takers: dict[int, list[_Taker]]) -> None:
        """Add the outputs of the launches that took something spoilt."""
        leases = self._spoilt.keys() & takers.keys()
        while leases:
            for time, place, word in takers.get(leases.pop(), ()):
                spoilt, since = self._spoilt[place.lease]
                if time >= since and place.overlaps(spoilt):
                    leases.update(self._spoil(word, since))

    def _spoil(self, word: Word, since: int) -> list[int]:
        """Returns the leases of which that is news."""
        since, news = max(since, word.first), []
        for place in word.outputs():
            known = self._spoilt.get(place.lease)
            spoilt = (place.joined(known[0]), min(since, known[1])) if known else (place, since)
            if spoilt != known:
                self._spoilt[place.lease] = spoilt
                news.append(place.lease)
        return news


def follow(failures: Sequence[Failure], pages: Iterable[Page]) -> None:
    takers: dict[int, list[_Taker]] = defaultdict(list)
    for page in pages:
        for time, word in page.launches():
            for place in word.places():
                takers[place.lease].append((time, place, word))
    for failure in failures[-_MAX_FOLLOWED:]:
        failure.follow(takers)


def due(failures: Iterable[Failure], read: Read, pending: Sequence[Read]) -> list[Failure]:
    """Those that `read` raises. `pending` are the other reads whose results may yet be asked for."""
    earlier = [failure for failure in failures if failure.time <= read.time]
    if read.place is None:
        return [failure for failure in earlier if read.caller.answers_for(failure.task)]
    own = [failure for failure in earlier if failure.task in read.caller.own]
    if spoiling := [failure for failure in earlier if failure.spoils(read.place)]:
        return spoiling + [each for each in own if not each.has_live_output()]  # The rest await reads of their own.
    return [each for each in own if not any(each.time <= other.time and each.spoils(other.place) for other in pending)]


def as_error(failures: Sequence[Told], note: str = "") -> Error:
    """With the first at each site."""
    messages: dict[str, str] = {}
    for each in failures:
        messages.setdefault(each.site, each.message)
    first, *others = messages.values()
    more = [f"Another launch failed too: {message}" for message in others[:_MAX_SHOWN]]
    more += [f"So did {len(others) - _MAX_SHOWN} more."] * (len(others) > _MAX_SHOWN)
    return (BoundsError if failures[0].kind == "index" else DeviceError)("\n".join([first, *more]) + note)
