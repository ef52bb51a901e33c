"""The profiler: each launch and copy with its time on the device."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..registry import FileError
from .queue import Queue, Span


@dataclass(frozen=True)
class Record:
    """One operation. Times are seconds on the device, from the start of the profile."""

    kind: str  # "launch", "copy" or "graph"
    name: str  # The function, or "upload", "read", "copy" or "zero".
    start: float
    seconds: float
    nbytes: int  # Of a copy.
    stream: int  # 0 is the default stream; the others count from 1 in order of first use.


class Profile:
    """What `with dev.profile() as p:` saw. `records` is filled when the block ends; `print(p)` gives a table."""

    def __init__(self, label: str) -> None:
        self.records: list[Record] = []
        self._label = label

    def table(self) -> str:
        """Calls and time for each name, the most costly first."""
        groups: dict[tuple[str, str], list[Record]] = {}
        for record in self.records:
            groups.setdefault((record.kind, record.name), []).append(record)
        total = sum(record.seconds for record in self.records) or 1.0
        width = max([4, *(len(name) for _, name in groups)])
        lines = [f"{'name':<{width}}  kind     calls     total µs      mean µs   share        bytes"]
        for (kind, name), group in sorted(groups.items(), key=lambda item: -sum(r.seconds for r in item[1])):
            seconds, nbytes = sum(r.seconds for r in group), sum(r.nbytes for r in group)
            lines.append(
                f"{name:<{width}}  {kind:<6} {len(group):>7} {seconds * 1e6:>12.1f} "
                f"{seconds * 1e6 / len(group):>12.1f} {seconds / total:>7.1%} {f'{nbytes:,}' if nbytes else '':>12}"
            )
        return "\n".join(line.rstrip() for line in lines)

    __str__ = table

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the records in Chrome's trace format, which Perfetto opens."""
        events: list[dict[str, object]] = [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": self._label}}]
        for stream in sorted({record.stream for record in self.records}):
            name = f"stream {stream}" if stream else "default stream"
            events.append({"ph": "M", "name": "thread_name", "pid": 1, "tid": stream + 1, "args": {"name": name}})
        for r in self.records:
            times = {"ts": r.start * 1e6, "dur": r.seconds * 1e6, "pid": 1, "tid": r.stream + 1}
            events.append({"ph": "X", "name": r.name, "cat": r.kind, **times, "args": {"bytes": r.nbytes}})
        try:
            Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")
        except (OSError, TypeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise FileError(f"cannot write the trace to {path}: {reason}. Choose another path.") from None


@contextmanager
def profile(queue: Queue) -> Iterator[Profile]:
    api, result = queue.api, Profile(queue.label)
    spans: list[Span] = []
    origin = api.record_event(queue.stream_to_wait_on("begin a profile"))
    with queue.within(spans):
        yield result
    queue.check_open()
    api.stream_sync(None)
    api.event_sync(origin)
    streams = {id(None): 0}
    for span in spans:
        api.event_sync(span.start)
        api.event_sync(span.end)
        start, seconds = api.elapsed(origin, span.start), api.elapsed(span.start, span.end)
        stream = streams.setdefault(id(span.stream), len(streams))
        result.records.append(Record(span.kind, span.name, start, seconds, span.nbytes, stream))
