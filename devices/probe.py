"""A backend's own stages for `anydevice doctor`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

Facts = Mapping[str, str | int | float | bool] | None


class Probe:
    """One run of the doctor's check on one device. `DeviceAPI.diagnose` returns a new one each time.

    The stages run in the order below, and each may return facts for the report. One that raises ends the run:
    `DeviceUnavailable` from the first three says that the device is absent, and anything else that it is broken.

    Define `library`, `driver` or both to add to the general stages. Define `context` and all that follows it to
    run the check yourself, and the device is not opened.
    """

    formats: ClassVar[tuple[str, ...]] = ()  # In which `compile` can judge a user's own build of the kernel.

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Evidence for `--output`, by file name."""
        return {}

    @cached_property
    def releases(self) -> list[tuple[str, Callable[[], object]]]:
        """Append (what, release) for each thing taken. They run last first, whatever has failed."""
        return []

    def library(self) -> Facts:
        """Import the backend's library."""

    def driver(self) -> Facts:
        """Find the driver and the hardware."""

    def context(self) -> Facts:
        """Open the device."""
        raise NotImplementedError

    def compile(self, image: tuple[str, bytes] | None) -> Facts:
        """Build `vector_add(a, b, out, n)`, which adds n uint32s, or check the user's (format, code) for it."""
        raise NotImplementedError

    def load(self) -> Facts:
        """Put the kernel on the device."""
        raise NotImplementedError

    def allocate(self, arrays: Sequence[np.ndarray]) -> Facts:
        """Copy the three arrays to the device, whole."""
        raise NotImplementedError

    def launch(self, start: int, count: int, block: int) -> Facts:
        """Run the kernel on `count` elements from `start` of each array, in blocks of that size, and wait for it."""
        raise NotImplementedError

    def read(self) -> Sequence[np.ndarray]:
        """The three arrays as the device has them now, whole."""
        raise NotImplementedError
