"""A library's host functions, which check their arguments and say what to launch."""

import ctypes
import functools
import itertools
import re
import struct
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._plumbing.tvm import library
from .._plumbing.tvm.dtypes import CPU
from ..devices import Device
from ..registry import ArgumentError, ArgumentTypeError, DeviceError, NotSupported, OutOfMemory
from . import shim
from .linking import Linked, ffi
from .packing import SPACING, VALUE, Address, Packed, fake, unpacked
from .sorts import SORTS
from .values import Tensor
from .writes import written

_SET_DEVICE = "__tvm_set_device"
_Function = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_Task = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)
_ONE_TASK = struct.pack("=Qi4x", 0, 1)


class Operand(int):
    """In a launch, the place of a buffer among the call's tensors and then its workspaces."""


FAILED = Operand(-1)  # Stands for a word of the whole call's, which is 0 until one of its launches has failed.


class Launch(NamedTuple):
    kernel: Callable[..., Any]  # It takes the `args`, and device=.
    args: tuple[Any, ...]
    writes: tuple[int, ...]  # The Operands that it may write.


class Work(NamedTuple):
    """What a call of a host function comes to, whatever its device tensors hold."""

    workspaces: list[int]
    launches: list[Launch]
    result: Any = None


class _Local(threading.local):
    error: BaseException | None = None  # Of ours, on its way out through the library.
    work: Work
    count: int  # Of the call's tensors.


class Host:
    """It runs a host function on made-up addresses, and notes the launches of `kernels` that it asks for."""

    def __init__(
        self, image: bytes, signatures: library.Signatures, device: Device, device_type: int, kernels: dict[str, Any]
    ) -> None:
        self.device, self.device_type, self._kernels = device, device_type, kernels
        self.signatures = signatures
        self._callees = [_SET_DEVICE, *SORTS, *kernels]  # A handle is a place here, plus 1.
        if unknown := library.callees(image).difference(self._callees):
            raise _unknown(sorted(unknown))
        self._local, self._written = _Local(), functools.cache(written)
        answer: Any = weakref.WeakMethod(self._answer)
        self._linked = Linked(image, [library.PREFIX + name for name in self.signatures], lambda *a: answer()(*a))

    def replay(self, replay: Callable[[], None]) -> Any:
        """Replay a graph of its launches. Only on cpu can one of them give a value."""
        return replay()

    def work(self, name: str, args: Sequence[Any]) -> Work:
        """What it does to the host's arrays among `args`, it does now."""
        packed, result, local = Packed(args, self.device_type), ctypes.create_string_buffer(VALUE.size), self._local
        local.work, local.count = Work([], []), sum(isinstance(arg, Tensor) for arg in args)
        if status := _Function(self._address(name))(None, packed.address, len(args), result):
            raise self._failure(status)
        return local.work._replace(result=unpacked(ctypes.addressof(result), 1)[0])

    def _address(self, name: str) -> int:
        return self._linked.addresses[library.PREFIX + name]

    def _failure(self, status: int) -> BaseException:
        """Why the library has just failed on this thread."""
        error, self._local.error, raised = self._local.error, None, ctypes.c_void_p()
        ffi().TVMFFIErrorMoveFromRaised(ctypes.byref(raised))
        if raised.value:
            kind, size, text, length = struct.unpack("24xPNPN", ctypes.string_at(raised, 56))
            said = ctypes.string_at(kind, size), ctypes.string_at(text, length).decode(errors="replace")
            ffi().TVMFFIObjectDecRef(raised)
            classes = {b"TypeError": ArgumentTypeError, b"ValueError": ArgumentError}
            error = error or classes.get(said[0], DeviceError)(re.sub(r"\s*\n\s*", " ", said[1]))
        if error is None and threading.current_thread() is threading.main_thread():  # See `shim.UNANSWERED`.
            return KeyboardInterrupt()
        return error or DeviceError(f"the library failed with the status {status}, and gave no reason.")

    # The shim's questions. An answer is a status.

    def _answer(self, question: int, a: int, b: int, c: int, answer: int) -> None:
        """Nothing may be raised through the library's frames."""
        try:
            status = self._asked(question, a, b, c) or 0
        except BaseException as error:
            self._local.error, status = error, -1
        ctypes.c_int64.from_address(answer).value = status

    def _asked(self, question: int, a: int, b: int, c: int) -> int | None:
        match question:
            case shim.LOOK_UP:
                if (name := ctypes.string_at(a).decode(errors="replace")) not in self._callees:
                    raise _unknown([name])
                ctypes.c_void_p.from_address(b).value = self._callees.index(name) + 1
            case shim.CALL:
                self._called(self._callees[a - 1], unpacked(b, c))
            case shim.PARALLEL:
                return _Task(a)(0, _ONE_TASK, b)
            case shim.ALLOCATE:
                if a == CPU or b >= SPACING:
                    raise OutOfMemory(f"there is no room for a workspace of {b:,} bytes: use smaller arguments.")
                ctypes.c_void_p.from_address(c).value = fake(self._local.count + len(self._local.work.workspaces))
                self._local.work.workspaces.append(b)

    def _called(self, name: str, values: list[Any]) -> None:
        if name in SORTS:
            SORTS[name](*values)
        elif name != _SET_DEVICE:
            kernel, work = self._kernels[name], self._local.work
            places = {fake(k): Operand(k) for k in range(self._local.count + len(work.workspaces))}
            if any(type(value) is Address and value not in places for value in values):
                raise NotSupported(f"{name} is given a pointer that is not the start of a tensor on the device.")
            args = tuple(places[value] if type(value) is Address else value for value in values)
            work.launches.append(Launch(kernel, args, tuple(itertools.compress(args, self._written(kernel)))))


def _unknown(names: list[str]) -> NotSupported:
    return NotSupported(
        f"this library's host code calls {', '.join(names[:5])}, which anydevice does not have. Compile it with TVM's "
        "default pipeline, and with no libraries in the target."
    )
