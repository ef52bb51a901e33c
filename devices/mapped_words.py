"""Error words in the host's memory, for launches on other libraries' arrays and streams.

Their users may never read or sync through us, and their graphs replay unseen. A word that the host can look at without
a wait serves both: it needs no command to clear it or to fetch it.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import tasks
from .api import DeviceAPI
from .error_words import WORD_BYTES, SiteTable
from .failures import as_error

_WORDS = 1024


class MappedWord(NamedTuple):
    arg: tuple[int, int, int]
    cell: memoryview  # Of its uint64s. If the first is 0, the word is clear.


def _word(memory: np.ndarray, index: int) -> MappedWord:
    own = memory[index * WORD_BYTES :][:WORD_BYTES]
    return MappedWord((own.ctypes.data, 0, WORD_BYTES), own.data.cast("Q"))


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.word = _word(np.zeros(WORD_BYTES, np.uint8), 0)


THREADS = _OfThread()  # For a call on the host's arrays, which waits for its work, and so clears and reads its own.


def error_in(word: MappedWord, sites: SiteTable) -> Exception:
    return as_error([sites.describe(word.cell)])


class MappedWords:
    """One for each task and function that launches on a GPU. Past `_WORDS` of them, some share."""

    def __init__(self, api: DeviceAPI, sites: SiteTable) -> None:
        self.given: dict[tuple[tasks.TaskKey, int], MappedWord] = {}  # By the number of the function's first site.
        # They differ if a launch has failed. With the bytearray on the left, that is one `memcmp`.
        self.clean, self.used = bytearray(), memoryview(b"")
        self._api, self._sites = api, sites
        self._memory: np.ndarray | None = None
        self._lock = threading.RLock()

    def word(self, site: int) -> MappedWord:
        key = tasks.current().key, site
        with self._lock:
            if key not in self.given:
                self.given[key] = self._unused()
            return self.given[key]

    def _unused(self) -> MappedWord:
        if self._memory is None:
            self._memory = self._api.alloc_pinned(_WORDS * WORD_BYTES)
            self._memory[:] = 0
        if (count := len(self.clean) // WORD_BYTES) < _WORDS:
            self.clean = bytearray((count + 1) * WORD_BYTES)
            self.used = self._memory.data[: len(self.clean)]
            return _word(self._memory, count)
        sound = [key for key, word in self.given.items() if not word.cell[0]] or list(self.given)
        return self.given.pop(next((key for key in sound if key[0].has_ended()), sound[0]))

    def raise_earlier(self, stream: object) -> None:
        """For a launch that is about to go on `stream`. A wait would spoil a capture there."""
        if stream is None or not self._api.is_capturing(stream):
            own = tasks.caller().own
            note = "\nThat was an earlier launch. This call has not run."
            self.raise_due(lambda task: task in own or task.has_ended(), note)

    def raise_due(self, is_due: Callable[[tasks.TaskKey], bool], note: str = "") -> None:
        """Only if there is a failure does it wait, so that a kernel that still runs cannot report it again."""
        if self.clean == self.used:
            return
        with self._lock:
            due = [word for (task, _), word in self.given.items() if is_due(task)]
            if not any(word.cell[0] for word in due):
                return
            self._api.stream_sync(None)
            found = [(word, self._sites.describe(word.cell)) for word in due if word.cell[0]]
            for word, _ in found:
                np.asarray(word.cell)[:] = 0  # All of it, as `clean` is compared with all.
        if found:
            raise as_error([failure for _, failure in found], note)

    def clear(self) -> None:
        """Once all work is done."""
        if self._memory is not None:
            self._memory[:] = 0
