"""One call as it runs: its work is done at once, and noted so that a plan can repeat it."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..devices import Buffer
from ..registry import ArgumentError, ArgumentTypeError
from .host import FAILED, Host, Operand, Work
from .values import Slot, Tensor, described, part, storage

Step = tuple[Callable[..., Any], tuple[Any, ...]]  # A kernel, and its arguments with a Slot for each buffer.

_MOST_WORKS = 16384
_MOST_STEPS = 100_000


class Trace:
    """`works` is the model's memory of its host functions' answers."""

    def __init__(self, host: Host, works: dict[Any, Work]) -> None:
        self.device, self.device_type, self._host, self._works = host.device, host.device_type, host, works
        self.steps: list[Step] | None = []  # None once the call is known to depend on more than its shapes.
        self.written: set[Slot] = set()

    def call(self, name: str, args: Sequence[Any]) -> Any:
        """Call a host function."""
        try:
            return self._do(self._work(name, args), args)
        except (ArgumentError, ArgumentTypeError) as error:
            error.args = (f"{error}{_culprit(str(error), args)}",)
            raise

    def copy(self, tensor: Tensor) -> Tensor:
        target = storage(self.device, tensor.nbytes)
        self._launch(_copy, [tensor, target, tensor.offset, tensor.nbytes])
        return Tensor(target.whole, target.slot, tensor.shape, tensor.dtype)

    def read(self, value: Tensor | np.ndarray) -> np.ndarray:
        self.steps = None
        return value.buffer.read() if isinstance(value, Tensor) else value

    def upload(self, array: np.ndarray) -> Tensor:
        self.steps = None
        return Tensor.of(self.device.upload(array))

    @functools.cached_property
    def _failed(self) -> Tensor:
        self._launch(_zero, [word := storage(self.device, 4)])
        return word

    def _work(self, name: str, args: Sequence[Any]) -> Work:
        if not all(isinstance(arg, Tensor | int | float | str) for arg in args):
            return self._host.work(name, args)
        key = name, *((a.shape, a.dtype, a.offset) if isinstance(a, Tensor) else repr(a) for a in args)
        if (work := self._works.get(key)) is None:
            if len(self._works) >= _MOST_WORKS:
                self._works.clear()
            work = self._works[key] = self._host.work(name, args)
        return work

    def _do(self, work: Work, args: Sequence[Any]) -> Any:
        tensors = [arg for arg in args if isinstance(arg, Tensor)]
        tensors += [storage(self.device, nbytes) for nbytes in work.workspaces]
        result = work.result
        for kernel, given, writes in work.launches:
            self.written.update(tensors[k].slot for k in writes)
            values = [self._failed if a is FAILED else tensors[a] if type(a) is Operand else a for a in given]
            if (returned := self._launch(kernel, values)) is not None:
                self.steps, result = None, returned
        return result

    def _launch(self, kernel: Callable[..., Any], args: list[Any]) -> Any:
        if self.steps is not None:
            self.steps.append((kernel, tuple(arg.slot if type(arg) is Tensor else arg for arg in args)))
            self.steps = self.steps if len(self.steps) < _MOST_STEPS else None
        return kernel(*(arg.whole if type(arg) is Tensor else arg for arg in args), device=self.device)


def _zero(buffer: Buffer, device: object) -> None:
    buffer[:4].zero()


def _copy(source: Buffer, target: Buffer, offset: int, nbytes: int, device: object) -> None:
    byte = np.dtype("uint8")
    part(target, (nbytes,), byte, 0).write(part(source, (nbytes,), byte, offset))


def _culprit(message: str, args: Sequence[Any]) -> str:
    """The library knows an argument by its number alone."""
    match = re.search(r"argument #(\d+)", message)
    if not match or int(match[1]) >= len(args):
        return ""
    arg = args[int(match[1])]
    name = f", from {arg.slot.name}" if isinstance(arg, Tensor) and arg.slot.name else ""
    return f". It was given {described(arg)}{name}."
