"""Timing and reporting for every benchmark: both sides in one run, in turns, so that noise falls on both."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from anydevice import devices, registry


def opened(
    arguments: Sequence[str], default: Sequence[str] = ("wasm", "cpu", "webgpu", "cuda")
) -> Iterator[devices.Device]:
    """The devices named, options aside, or else the usual ones. One that does not open is reported and passed over."""
    for name in [word for word in arguments if not word.startswith("-")] or default:
        try:
            device = devices.open(name)
        except registry.DeviceUnavailable as absent:
            print(f"\n{name} is passed over: {absent}")
            continue
        with device:
            yield device


@contextmanager
def cold_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["ANYDEVICE_CACHE_DIR"] = empty
        yield


def is_cpu(dev: devices.Device) -> bool:
    return not {"wat", "llvm-cpu"}.isdisjoint(dev.attrs.formats)


def is_gpu(dev: devices.Device) -> bool:
    return not is_cpu(dev) and not dev.attrs.software


def best_of(*sides: Callable[[], object], rounds: int = 7) -> list[float]:
    """The least seconds that a call of each side took. Each side waits for its own device before it returns."""
    for side in sides:
        side()
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds):
        for side, taken in zip(sides, times, strict=True):
            start = time.perf_counter()
            side()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def report(what: str, ours: float, peer: str, theirs: float, target: float | None = None) -> float:
    """Print one Markdown table row, and return how many times faster than the peer we are."""
    ratio = theirs / ours
    print(f"| {what} | {duration(ours)} | {peer} | {duration(theirs)} | {verdict(ratio, target)} |", flush=True)
    return ratio


def report_mean(what: str, peer: str, ratios: list[float], target: float | None = None) -> None:
    """Print the row for the geometric mean of several ratios."""
    print(f"| {what} | | {peer} | | {verdict(statistics.geometric_mean(ratios), target)} |", flush=True)


def heading(title: str, columns: Sequence[str] = ("what", "ours", "peer", "theirs", "ratio", "target")) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def verdict(ratio: float, target: float | None) -> str:
    """Two cells of a row: the ratio, and how it stands to its target."""
    goal = "" if target is None else f"{target:g}x {'met' if ratio >= target else '**missed**'}"
    return f"{ratio:.2f}x | {goal}"
