"""`Reading`: a read in progress."""

import threading
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..registry import StateError

if TYPE_CHECKING:
    from .device import Device


class Reading:
    """A read in progress. Call `result()`, or `await` it."""

    def __init__(
        self, array: np.ndarray, finish: Callable[[], None], device: "Device", waits: Sequence[Callable[[], None]] = ()
    ) -> None:
        self._array, self._device, self._steps = array, device, [*waits, finish]
        self._error: BaseException | None = None
        self._lock = threading.Lock()

    def result(self) -> np.ndarray:
        """Wait for the values."""
        self._advance(0)
        if self._error:
            raise self._error
        return self._array

    def __await__(self) -> Generator[Any, None, np.ndarray]:
        import asyncio  # Slow to import, and whoever awaits has it already.

        # The last step takes the failed checks. The thread would take them even for a task that was cancelled.
        yield from asyncio.to_thread(self._advance, 1).__await__()
        return self.result()

    def _advance(self, steps_to_leave: int) -> None:
        with self._lock:
            try:
                while len(self._steps) > steps_to_leave:
                    self._device._queue.wait(self._steps.pop(0))
            except Exception as error:
                self._error, self._steps = error, []
            except BaseException:
                self._error = StateError("this read was interrupted, and has no values: read the buffer again.")
                self._steps = []
                raise
