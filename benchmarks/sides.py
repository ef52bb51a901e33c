"""A side is one way to run a kernel's problem: how it is started, checked and timed, and Numba's sides."""

import gc
import importlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import harness
import numpy as np

from anydevice import devices

NUMBA, FASTMATH = "Numba", "Numba, fastmath"

Check = Callable[[np.ndarray], Any]  # Whether the output is right after one run.


class WrongResult(Exception):
    pass


@dataclass
class Side:
    """One way to run a problem. `build` compiles, or prepares to, and returns the launch."""

    build: Callable[[], Callable[[], object]]
    sync: Callable[[], object]
    read: Callable[[], np.ndarray]
    first_call: float = 0

    def start(self, what: str, is_right: Check) -> "Side":
        self.sync()
        gc.collect()  # A full collection takes 0.1 s once Numba is loaded, and would fall on either side by chance.
        began = time.perf_counter()
        self.launch = self.build()
        self.launch()
        self.sync()
        self.first_call = time.perf_counter() - began
        if not is_right(self.read()):
            raise WrongResult(f"{what} gave a wrong result")
        return self

    def batch(self, launches: int) -> Callable[[], None]:
        def run() -> None:
            for _ in range(launches):
                self.launch()
            self.sync()

        return run


def uploaded(dev: devices.Device, args: Sequence[Any]) -> list[Any]:
    return [dev.upload(arg) if isinstance(arg, np.ndarray) else arg for arg in args]


def numba_peers(without: set[str]) -> list[str]:
    """Those that are wanted and can run."""
    if "numba" in without:
        return []
    try:
        importlib.import_module("numba")
    except ImportError as error:
        print(f"\nNumba is passed over: {error}")
        return []
    return [NUMBA] if "fastmath" in without else [NUMBA, FASTMATH]


_numba_sides: dict[tuple[Callable[..., None], str], Side] = {}


def numba(peer: str, loops: Callable[..., None], args: Sequence[Any], is_right: Check) -> Side:
    """`loops` under `parallel=True`, started. It is compiled once, for all devices. A Python float becomes an f32."""
    if (loops, peer) not in _numba_sides:
        njit = importlib.import_module("numba").njit
        own = [np.float32(a) if type(a) is float else a.copy() if isinstance(a, np.ndarray) else a for a in args]

        def build() -> Callable[[], object]:
            compiled = njit(parallel=True, fastmath=peer == FASTMATH)(loops)
            return lambda: compiled(*own)

        side = Side(build, lambda: None, lambda: own[-1])
        _numba_sides[loops, peer] = side.start(f"{loops.__qualname__} ({peer})", is_right)
    return _numba_sides[loops, peer]


def measure(sides: dict[str, Side], gpu: bool) -> dict[str, float]:
    """The seconds that a launch of each side takes."""
    if gpu:
        times = harness.best_of(*(side.batch(10) for side in sides.values()), rounds=5)
        return {label: taken / 10 for label, taken in zip(sides, times, strict=True)}
    best = dict.fromkeys(sides, float("inf"))
    for label, side in [*sides.items()] * 2:
        time.sleep(0.03)  # Idle threads of the side before spin for a while, and would slow this one.
        best[label] = min(best[label], *harness.best_of(side.batch(1), rounds=3 if label == "Warp" else 10))
    return best
