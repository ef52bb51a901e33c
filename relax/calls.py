"""The way of a call: through the VM the first time, by its plan from then on, and by a graph if it keeps coming."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from .._plumbing.streams import capturing, diverting
from .._plumbing.tvm import library
from ..devices import Buffer, Reading
from ..registry import ArgumentTypeError, NotFound, StateError
from .arguments import Arguments
from .copies import Copies
from .host import Host, Work
from .plans import Plan
from .replays import Replays
from .trace import Trace
from .values import Closure, Tensor, each_leaf, leaves
from .vm import Machine

_MOST_PLANS = 256


class Calls:
    """Of a model with one set of bound weights."""

    def __init__(self, host: Host, machine: Machine, functions: library.Signatures, bound: dict[str, Any]) -> None:
        self._host, self._machine, self._functions, self._bound = host, machine, functions, bound
        self._witness = contextvars.Context().run(host.device.empty, 1)  # A reset frees it.
        self._works: dict[Any, Work] = {}
        self._plans: dict[Any, Plan] = {}
        self._replays = {name: Replays() for name in functions}

    def bound(self, weights: dict[str, Any]) -> Self:
        return type(self)(self._host, self._machine, self._functions, weights)

    def call(self, name: str, args: Sequence[Any], waits: bool) -> Any:
        if not isinstance(name, str):
            raise ArgumentTypeError(f"the first argument is a function's name, not a {type(name).__name__}.")
        if name not in self._functions:
            raise NotFound(f"the model has no function {name!r}. It has: {', '.join(self._functions):.1000}.")
        arguments = Arguments(self._host.device, args, name)
        try:
            return self._call(name, arguments, waits)
        except StateError:
            self._check_device()
            raise
        finally:
            arguments.close()

    def _call(self, name: str, arguments: Arguments, waits: bool) -> Any:
        arrays, replays = arguments.arrays, self._replays[name]
        if (plan := self._plans.get((name, arguments.key))) is None:
            return self._finished(self._interpret(name, arguments), waits)
        # A graph has one set of buffers, so its replays must all be in one order. A profile could not see into it.
        if not diverting and not replays.lock.locked():
            with replays.lock:
                if replay := replays.find(plan, arrays):
                    said, arguments.written = replay.run(self._host, arrays)
                    outputs = replay.outputs if waits else [each.copy() for each in replay.outputs]
                    return self._finished(plan.result(arrays, outputs, said), waits)
        copies, outputs = Copies.of(plan.device, arrays), plan.outputs()
        said = plan.launch(copies.buffers, outputs)
        arguments.written = copies.write_back(plan.written)
        return self._finished(plan.result(copies.buffers, outputs, said), waits)

    def _check_device(self) -> None:
        try:
            self._witness[:]
        except StateError:
            raise StateError("the model's device has been reset or closed: load the model again.") from None

    def _finished(self, result: Any, waits: bool) -> Any:
        if not waits:
            return result
        if type(result) is Buffer and result.nbytes:
            return result.read()
        readings = each_leaf(lambda leaf: leaf.read_async() if type(leaf) is Buffer else leaf, result)
        self._host.device.sync()
        return each_leaf(lambda leaf: leaf.result() if isinstance(leaf, Reading) else leaf, readings)

    def _interpret(self, callee: str | Closure, arguments: Arguments) -> Any:
        device, trace = self._host.device, Trace(self._host, self._works)
        params = self._functions[callee] if isinstance(callee, str) else ("...",)
        free = self._free(str(callee), params, len(arguments.key))
        copies = Copies.of(device, arguments.arrays)
        values = arguments.values(copies.buffers, free, self._foreign)
        given, left = [leaf.slot for leaf in leaves(values) if type(leaf) is Tensor], iter(values)
        if free != params:  # The VM may empty a list, so it gets a new one.
            values = [each_leaf(lambda leaf: leaf, self._bound[p]) if p in self._bound else next(left) for p in params]
        result = self._machine.run(trace, callee, values, self._foreign)
        written = {k for k, slot in enumerate(given) if slot in trace.written}
        arguments.written = copies.write_back(written)
        is_plain = all(isinstance(leaf, Tensor | int | float | str | tuple | None) for leaf in leaves(result))
        # Code for cpu that is only captured has neither made its checks nor given its results.
        if trace.steps is not None and is_plain and isinstance(callee, str) and not capturing:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            self._plans[callee, arguments.key] = Plan(device, given, trace.steps, result, written)
        return each_leaf(self._given_out, result)

    def _free(self, name: str, params: tuple[str, ...], count: int) -> tuple[str, ...]:
        """The parameters that so many arguments are for: all, or those with no weight bound."""
        free = tuple(param for param in params if param not in self._bound)
        if count == len(params) or params == ("...",):
            return params
        if count != len(free):
            wanted = f"{len(free)} argument{'s' * (len(free) != 1)}"
            hint = " Pass any weights too, or bind() them." * (0 < count < len(free) - 1)
            raise ArgumentTypeError(f"{name}({', '.join(free):.1000}) takes {wanted}, not {count}.{hint}")
        return free

    def _given_out(self, value: Any) -> Any:
        if type(value) is Tensor:
            return value.buffer if value.slot.kept is None else value.buffer.copy()
        if isinstance(value, np.ndarray):
            return self._host.device.upload(value)
        if isinstance(value, Closure):
            return lambda *args: self._call_closure(value, args)
        return value.args[0] if isinstance(value, functools.partial) else value

    def _call_closure(self, closure: Closure, args: Sequence[Any]) -> Any:
        with contextlib.closing(Arguments(self._host.device, args, "a closure")) as arguments:
            return self._interpret(closure, arguments)

    def _foreign(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(self._call_out, function)

    def _call_out(self, function: Callable[..., Any], trace: Trace, *args: Any) -> Any:
        """The caller's own function gets Buffers, which it may write, and may return all that a call takes."""
        trace.steps = None
        trace.written.update(leaf.slot for leaf in leaves(list(args)) if type(leaf) is Tensor)
        returned = Arguments(trace.device, [function(*each_leaf(self._given_out, list(args)))])
        with contextlib.closing(returned):
            return returned.values(Copies.of(trace.device, returned.arrays).buffers, (), self._foreign)[0]
