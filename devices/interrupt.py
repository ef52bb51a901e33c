"""Lets Ctrl-C stop a CPU device's code on the main thread.

Python runs a signal's handler only between bytecodes, and wasmtime's own interruption makes hot loops several times
slower. So a thread reads the signal wakeup descriptor and sets the cancel word, which loops poll. The code returns,
and Python raises KeyboardInterrupt as usual.
"""

import contextlib
import math
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from threading import get_ident
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

_CANCEL, _CANCELS = 0, 4  # The cancel word, and a count of the times that it was set.

# Setting the descriptor costs more than a launch, so it stays set. Event loops and IPython's prompt replace it, so it
# is set again once it has been trusted for this long.
_TRUST_SECONDS = 0.001
_GRACE_SECONDS = 0.05  # Code that ends by itself this soon after the signal is left to do so.


class Watch:
    def __init__(self) -> None:
        self.main = threading.main_thread().ident
        self._ends: tuple[socket.socket, socket.socket] | None = None
        self._lock = threading.RLock()
        self._trusted_until = 0.0
        self._displaced = -1  # Another library's descriptor, while ours stands in for it.
        self._running: list[memoryview] | None = None  # A new list for each call, which tells one from the next.

    def run(self, call: Callable[..., T], words: memoryview, *args: object) -> T:
        """Make a call into code that polls the first of these two words."""
        if get_ident() != self.main:
            return call(*args)
        if monotonic() > self._trusted_until:
            try:
                self._listen()
            except (OSError, RuntimeError, ValueError):  # No descriptors, threads or signals here: the code still runs.
                self._trusted_until = math.inf
        running = self._running = [words]
        try:
            return call(*args) if args else call()  # Python makes a plain call in far less time.
        finally:
            self._running = None
            if not running:
                with self._lock:
                    words[_CANCELS] = (words[_CANCELS] + 1) % 256
                    words[_CANCEL] = 0
            if self._displaced != -1:
                displaced, self._displaced = self._displaced, -1
                signal.set_wakeup_fd(displaced)

    def after_fork(self) -> None:
        if self._ends and (other := signal.set_wakeup_fd(-1)) != self._ends[1].fileno():
            signal.set_wakeup_fd(other)
        for end in self._ends or ():
            end.close()
        self.__init__()

    def _listen(self) -> None:
        if self._ends is None:
            self._ends = socket.socketpair()
            self._ends[1].setblocking(False)
            threading.Thread(target=self._watch, args=self._ends, name="anydevice-watch", daemon=True).start()
        ours = self._ends[1].fileno()
        previous = signal.set_wakeup_fd(ours, warn_on_full_buffer=False)
        if previous in (-1, ours):
            self._trusted_until = monotonic() + _TRUST_SECONDS
        else:
            self._displaced = previous

    def _watch(self, reader: socket.socket, _writer: socket.socket) -> None:
        warned = None
        while number := reader.recv(1):
            running = self._running
            if self._displaced != -1:
                with contextlib.suppress(OSError):
                    os.write(self._displaced, number)
            if number[0] != signal.SIGINT or not running:
                continue
            # A handler of the user's may want the work finished, so with one it takes a second Ctrl-C.
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler or warned is running:
                time.sleep(_GRACE_SECONDS)
                with self._lock:
                    words = running.pop()
                    if self._running is running:
                        words[_CANCEL] = 1
            warned = running


WATCH = Watch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=WATCH.after_fork)
