"""Telling a callback, or a terminal, how far a load has come."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What the `progress` callback of `load` gets: as each phase begins, and as the bytes of "tensors" arrive."""

    phase: str  # "manifest"; then for each layer "tensors", "upload" and "compile".
    name: str  # Of the layer, or the manifest's path or URL.
    index: int = 0  # The layer's place among the `total` that were asked for together, from 1.
    total: int = 0
    bytes_done: int = 0  # Of this layer's files.
    bytes_total: int = 0


Callback = Callable[[Progress], object]


@contextlib.contextmanager
def reporter(progress: Callback | bool) -> Iterator[Callback]:
    """A callback for any value of `progress`. True is a bar, where standard error is a terminal."""
    if callable(progress):
        yield progress
    elif progress and sys.stderr is not None and sys.stderr.isatty():
        with _bar() as show:
            yield show
    else:
        yield lambda _: None


@contextlib.contextmanager
def _bar() -> Iterator[Callback]:
    import rich.console
    import rich.progress as bars

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.DownloadColumn()
    with bars.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(now: Progress) -> None:
            place = f" {now.index}/{now.total}" if now.total > 1 else ""
            text = f"{now.phase}{place} {now.name[-60:]!r}"  # Quoted, so that a name cannot steer the terminal.
            bar.update(task, description=text, completed=now.bytes_done, total=now.bytes_total or None)

        yield show
