"""Where work goes, for the code that makes many launches of one call."""

import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from .libraries import library_of

# The open `with` blocks of streams, captures and profiles, on all devices. With none, all work is in one order.
diverting: weakref.WeakSet[Any] = weakref.WeakSet()
capturing: weakref.WeakSet[Any] = weakref.WeakSet()  # Those of captures alone.
# The caller's `with stream:` blocks, the latest first. Several threads or tasks may be inside one stream's at once.
entered: ContextVar[tuple[tuple[Any, AbstractContextManager[None]], ...]] = ContextVar("anydevice.streams", default=())

_AS_IT_IS = nullcontext()


def stream_of(device: Any, arrays: Iterable[Any]) -> AbstractContextManager[Any]:
    """A launch on scratch buffers alone would not find the library's stream, or the graph that it is capturing."""
    if (theirs := _side_stream(arrays)) is None:
        return _AS_IT_IS
    ours = next((stream for stream, _ in entered.get() if stream.device is device), None)
    return device.stream(theirs) if ours is None else _between(ours, device.stream(theirs))


def _side_stream(arrays: Iterable[Any]) -> Any:
    """The current stream of the first library among them, unless that is the default one."""
    for array in arrays:
        if (library := library_of(array)) == "torch":
            stream = sys.modules[library].cuda.current_stream(array.device)
            return stream if stream.cuda_stream else None
        if library == "cupy":
            stream = sys.modules[library].cuda.get_current_stream(array.device.id)
            return stream if stream.ptr else None
    return None


@contextmanager
def _between(ours: Any, theirs: Any) -> Iterator[None]:
    ours.wait(theirs)
    try:
        yield
    finally:
        theirs.wait(ours)
