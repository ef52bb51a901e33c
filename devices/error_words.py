"""The error words in which checked kernels report failure, and what their numbers mean."""

import threading
from typing import Any

from ..registry import BoundsError, DeviceError, Error
from .api import DeviceAPI

Sites = tuple[tuple[str, str], ...]


class Word:
    """Four bytes on the device: 0, or the number of a site that failed."""

    __slots__ = ("arg", "handle", "unread")

    def __init__(self, handle: Any) -> None:
        self.handle = handle  # None after a reset, which a read in progress may outlive.
        self.arg = (handle, 0, 4)
        self.unread = False  # Whether a kernel may have written it since it was last read.


_MAX_SPARE_WORDS = 64  # Past this, a thread inherits a word that may hold an error, rather than add one.


class Status:
    """Each host thread has a word of its own, so that one thread's read does not take another's error."""

    def __init__(self, api: DeviceAPI) -> None:
        self.words: dict[int, Word] = {}
        self._spare: list[Word] = []  # Of threads that have ended, whose numbers the system gives out again.
        self._local = threading.local()
        self._replayed: dict[int, set[Word]] = {}  # By thread, since its last read.
        self._api = api
        self._lock = threading.Lock()
        self._sites: list[tuple[str, str]] = []
        self._bases: dict[Sites, int] = {}

    def word(self) -> Word:
        """The calling thread's word."""
        thread = threading.get_ident()
        if thread not in self.words:
            self._local.tenure = _Tenure(self.words, self._spare, thread, self._free_word())
        return self.words[thread]

    def all(self) -> list[Word]:
        return [*self.words.values(), *self._spare]

    def replayed(self, words: set[Word]) -> None:
        """Note the calling thread's replay of a graph, whose kernels report to the thread that captured them."""
        self._replayed.setdefault(threading.get_ident(), set()).update(words)
        for word in words:
            word.unread = True

    def to_read(self, writer: Word | None) -> set[Word | None]:
        """The words that the calling thread reads along with a buffer."""
        thread = threading.get_ident()
        return {writer, self.words.get(thread), *self._replayed.pop(thread, ())}

    def number(self, sites: Sites) -> int:
        """The number of the first of a function's sites. The rest follow it."""
        with self._lock:
            if sites not in self._bases:
                self._bases[sites] = len(self._sites) + 1
                self._sites += sites
            return self._bases[sites]

    def failure(self, word: Word, number: int) -> Error:
        """The error for a number read from `word`, which is cleared."""
        if word.handle is not None:
            self._api.fill(word.handle, 0, 4, None)
        if number > len(self._sites):
            return DeviceError(f"a kernel wrote {number} to the error word: look for an unchecked store out of range.")
        kind, message = self._sites[number - 1]
        return (BoundsError if kind == "index" else DeviceError)(message)

    def free(self) -> None:
        """Give the words back, once all work is done."""
        while self.words or self._spare:
            word = self.words.popitem()[1] if self.words else self._spare.pop()
            handle, word.handle = word.handle, None
            self._api.free(handle)

    def _free_word(self) -> Word:
        with self._lock:
            for word in self._spare:
                if not word.unread or len(self._spare) >= _MAX_SPARE_WORDS:
                    self._spare.remove(word)
                    return word
        word = Word(self._api.alloc(4))
        self._api.fill(word.handle, 0, 4, None)
        return word


class _Tenure:
    """Keeps a word in `words` for as long as its thread lives."""

    def __init__(self, words: dict[int, Word], spare: list[Word], thread: int, word: Word) -> None:
        self._state = words, spare, thread, word
        words[thread] = word

    def __del__(self) -> None:
        words, spare, thread, word = self._state
        if words.get(thread) is word and words.pop(thread, None):
            spare.append(word)
