"""The interpreter of a model's functions."""

import functools
from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np

from .. import registry
from .._plumbing.tvm import executable as format
from .._plumbing.tvm.executable import Executable, Function
from ..registry import ArgumentTypeError, Error, FormatError, LimitError, NotSupported
from .builtins import BUILTINS
from .host import Host
from .trace import Trace
from .values import Closure, Tensor, described

Foreign = Callable[[Callable[..., Any]], Callable[..., Any]]  # Makes a user's function one that takes a Trace first.
_Frame = Generator[tuple[Any, Sequence[Any]], Any, Any]  # It yields each call, and is sent the result.

_MOST_FRAMES = 100_000
# Builtins that only pass a call on: what they call, and with what. A model's own CUDA graphs give way to ours.
_CALLERS: dict[str, Callable[..., tuple[Any, Sequence[Any]]]] = {
    "vm.builtin.invoke_closure": lambda _vm, callee, *args: (callee, args),
    "vm.builtin.call_tir_dyn": lambda callee, *args: (callee, (*args[:-1], *args[-1])),
    "vm.builtin.cuda_graph.run_or_capture": lambda _vm, callee, args, *_: (callee, args),
    "vm.builtin.cuda_graph.get_cached_alloc": lambda _vm, callee, _: (callee, ()),
    "vm.builtin.call_py_func": lambda call: (call[0], call[1]),
    "vm.builtin.invoke_debug_func": lambda _effect, name, *args: (name, args),
}
_MISUSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, MemoryError)


class Machine:
    """A callee is a `Closure`, a function of a Trace and arguments, or the name of any function."""

    def __init__(self, program: Executable, host: Host) -> None:
        self._functions, self._host_functions = program.functions, host.signatures
        self._numbers = {each.name: k for k, each in enumerate(program.functions) if each.kind == format.BYTECODE}
        known = {*self._numbers, *host.signatures, *BUILTINS, *_CALLERS, *registry.list_functions()}
        if unknown := [each.name for each in program.functions if each.name not in known]:
            raise NotSupported(
                f"this model calls {', '.join(unknown[:8]):.1000}, which anydevice does not have. Compile it with "
                "TVM's default pipeline, or first give a function of that name to registry.register_function."
            )
        self._constants = [
            Tensor.of(host.device.upload(each), kept=True) if isinstance(each, np.ndarray) else each
            for each in program.constants
        ]

    def run(self, trace: Trace, callee: Any, args: Sequence[Any], foreign: Foreign) -> Any:
        """A model loops by recursion, so its frames are not on Python's stack."""
        frames: list[_Frame] = []
        while True:
            callee, args = self._resolved(callee, args, foreign)
            if not isinstance(callee, Function):
                value = callee(trace, *args)
            elif len(frames) < _MOST_FRAMES:
                frames.append(self._frame(trace, callee, list(args)))
                value = None
            else:
                raise LimitError(f"the calls of {callee.name!r:.100} nest past the limit of {_MOST_FRAMES:,}.")
            while frames:
                try:
                    callee, args = frames[-1].send(value)
                    break
                except StopIteration as end:
                    frames.pop()
                    value = end.value
            else:
                return value

    def _frame(self, trace: Trace, function: Function, registers: list[Any]) -> _Frame:
        registers += [None] * (function.registers - len(registers))
        at = 0
        while True:
            opcode, register, target, operands = function.code[at]
            at += 1
            if opcode == format.CALL:
                value = yield Closure(target), [self._operand(registers, *each) for each in operands]
                if register != format.VOID:
                    registers[register] = value
                continue
            value = self._operand(registers, format.REGISTER, register)
            if opcode == format.RETURN:
                return value
            if opcode == format.GOTO or not _checked("an if", BUILTINS["vm.builtin.read_if_cond"], trace, value):
                at = target

    def _operand(self, registers: list[Any], kind: int, value: int) -> Any:
        match kind:
            case format.REGISTER:
                return registers[value] if value < format.VOID else None
            case format.CONSTANT:
                return self._constants[value]
        return Closure(value) if kind == format.FUNCTION else value

    def _resolved(self, callee: Any, args: Sequence[Any], foreign: Foreign) -> tuple[Any, Sequence[Any]]:
        """As a function of bytecode or of Python."""
        if isinstance(callee, str) and callee in self._numbers:
            callee = Closure(self._numbers[callee])
        if isinstance(callee, Closure):
            function, args = self._functions[callee.number], (*args, *callee.captured)
            if function.kind == format.BYTECODE:
                if len(args) != len(function.params):
                    raise ArgumentTypeError(f"{function.name} takes {len(function.params)} values, not {len(args)}.")
                return function, args
            callee = function.name
        if not isinstance(callee, str):
            if not callable(callee):
                raise ArgumentTypeError(f"the model calls {described(callee)}: pass a function there.")
            return callee, args
        if callee in self._host_functions:
            return lambda trace, *args: trace.call(callee, args), args
        if callee in _CALLERS:
            callee, args = _checked(callee, _CALLERS[callee], *args)
            return self._resolved(callee, args, foreign)
        if callee in BUILTINS:
            return functools.partial(_checked, callee, BUILTINS[callee]), args
        return foreign(registry.get_function(callee)), args


def _checked(name: str, builtin: Callable[..., Any], *args: Any) -> Any:
    try:
        return builtin(*args)
    except _MISUSE as error:
        if isinstance(error, Error):
            raise
        given = ", ".join(described(arg) for arg in args[:8] if not isinstance(arg, Trace))
        raise FormatError(
            f"the model gives {name} values that it cannot take ({given}): {error}. An argument or a weight is of "
            "the wrong kind, or the file is corrupt."
        ) from None
