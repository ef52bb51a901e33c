"""The target `llvm`, whose host functions do the work themselves. Each is one launch of a kernel that calls it."""

import contextvars
import ctypes
import functools
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any

from .._plumbing.tvm.dtypes import CPU
from .._plumbing.tvm.library import Signatures
from ..devices import Device, FunctionInfo, Param
from ..modules import Module
from . import cpu_kernels, shim
from .host import FAILED, Host, Launch, Operand, Work
from .packing import Packed, unpacked
from .values import Tensor

_ALIGN = 64  # TVM's code takes it for granted.
_TASKS_A_CORE = 8  # With one each, a loop would wait for the thread that is the last to wake, or the slowest.


class _Listener(threading.local):
    outcomes: list[Any] | None = None  # The errors and results of launches, while somebody waits for them.


class CpuHost(Host):
    def __init__(self, image: bytes, signatures: Signatures, device: Device) -> None:
        super().__init__(image, signatures, device, CPU, {})
        self._listener, self._ask = _Listener(), self._linked.addresses["ask"]
        self._callers: dict[tuple[str, int], Callable[..., Any]] = {}
        self._loops = itertools.count()
        self._failed_loops: dict[int, BaseException] = {}
        self._tasks = 1 if b"__TVMBackendParallelBarrier" in image else _TASKS_A_CORE * (os.cpu_count() or 1)
        if b"__TVMBackendParallelLaunch" in image:
            # The backend's own launcher, as a loop is part of the launch that it is in, also to a profile or a graph.
            info = FunctionInfo("tasks", tuple(Param(f"a{k}", "scalar", "uint64") for k in range(5)))
            self._launch_tasks = device.api.load("llvm-cpu", cpu_kernels.SOURCE, info)

    def replay(self, replay: Callable[[], None]) -> Any:
        return _listening(self._listener, replay)

    def work(self, name: str, args: Sequence[Any]) -> Work:
        count = sum(isinstance(arg, Tensor) for arg in args)
        if not count:
            return super().work(name, args)
        if (name, count) not in self._callers:
            self._callers[name, count] = functools.partial(_listening, self._listener, _invoker(name, count))
        packed: Any = Packed(args, CPU).memory
        packed.keeps = self  # A graph holds its buffers, and so the code that it calls.
        buffer = contextvars.Context().run(self.device.wrap, packed, len(packed), "uint8")
        given = (self._ask, self._address(name), len(args), buffer, FAILED, *map(Operand, range(count)))
        return Work([], [Launch(self._callers[name, count], given, tuple(range(count)))])

    def _asked(self, question: int, a: int, b: int, c: int) -> int | None:
        match question:
            case shim.PARALLEL:
                loop, count = next(self._loops), self._tasks
                self._launch_tasks((self._ask, a, b, count, loop), (count, 1, 1), (1, 1, 1), 0, None)
                if error := self._failed_loops.pop(loop, None):
                    raise error
            case shim.TASK_FAILED:
                self._failed_loops.setdefault(b, self._failure(ctypes.c_int(a).value))
            case shim.FINISHED:
                outcome = self._failure(ctypes.c_int(a).value) if a else unpacked(b, 1)[0]
                if (outcomes := self._listener.outcomes) is not None:
                    outcomes.append(outcome)
                return cpu_kernels.HEARD if outcomes is not None or not a else None
            case _:
                return super()._asked(question, a, b, c)


def _invoker(name: str, count: int) -> Callable[..., Any]:
    params = (
        Param("word", "buffer", "uint32", hidden="status"),
        Param("site", "scalar", "uint32", hidden="site"),
        *(Param(each, "scalar", "uint64") for each in ("ask", "function", "count")),
        Param("values", "buffer", writable=False),
        Param("failed", "buffer"),
        *(Param(f"tensor {k}", "buffer", align=_ALIGN) for k in range(count)),
    )
    site = "assert", f"{name} failed one of its checks. To see which, call the model outside of a graph."
    info = FunctionInfo(name, params, (), symbol="invoke", sites=(site,))
    return Module({name: info}, {"llvm-cpu": {name: cpu_kernels.SOURCE}})[name]


def _listening(listener: _Listener, launch: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """On cpu a launch is done when it returns, so it can raise the library's error, or give its result."""
    outcomes = listener.outcomes = []
    try:
        launch(*args, **keywords)
    finally:
        listener.outcomes = None
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return outcomes[0] if outcomes else None
