"""The GPU as a library sees it: numbered buffers, copies and shaders, on top of our devices and modules."""

import contextvars
import itertools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import modules
from ..devices import Buffer, Device
from .errors import GuestError

if TYPE_CHECKING:
    from .sandbox import Sandbox

_PADDING = 16  # A shader may see any buffer as an array of vec4.


class Typed(NamedTuple):
    """A host function whose arguments are known, so that one `struct` call decodes them all.

    `layout` has a letter for each: I for a pointer, q for an integer, d for a float.
    """

    layout: str
    function: Callable[..., Any]


class _Buffers(dict[int, Buffer]):
    def __missing__(self, number: int) -> Buffer:
        raise GuestError(f"the library used the buffer {number}, which it has freed or never had.")


class Gpu:
    def __init__(self, device: Device, kernels: modules.Module, sandbox: "Sandbox") -> None:
        self.device = device
        self.buffers = _Buffers()  # Each as flat bytes.
        self.adopted: Buffer | None = None  # What the next allocation gives, in place of new memory.
        self.allocated_bytes = 0  # Ever, at the library's own request.
        self._kernels, self._sandbox = kernels, sandbox
        self._numbers = itertools.count()

    def global_functions(self) -> dict[str, Callable[..., Any]]:
        operations = {
            "deviceAllocDataSpace": Typed("q", self._alloc),
            "deviceFreeDataSpace": Typed("I", self._free),
            "deviceCopyToGPU": Typed("IIqq", self._copy_to),
            "deviceCopyFromGPU": Typed("IqIq", self._copy_from),
            "deviceCopyWithinGPU": Typed("IqIqq", self._copy_within),
        }
        return {
            "wasm.WebGPUDeviceAPI": lambda name=None, *_: operations.get(str(name)),
            "wasm.WebGPUCreateShader": self._create_shader,
            "__asyncify.WebGPUWaitForTasks": lambda *_: self.device.sync(),
        }

    def span(self, number: int, offset: int, nbytes: int) -> Buffer:
        buffer = self.buffers[number]
        if offset < 0 or nbytes < 0 or offset + nbytes > buffer.nbytes:
            raise GuestError(f"the library used {nbytes:,} bytes at {offset:,} of a buffer of {buffer.nbytes:,}.")
        return buffer[offset : offset + nbytes]

    def _alloc(self, nbytes: int) -> float:
        buffer, self.adopted = self.adopted, None
        if buffer is None:
            # Zeroed, as a browser's buffers are. The library keeps it from call to call, so it is made in an empty
            # context, where no `device.scope()` of the caller's will free it.
            padded = max(-(-nbytes // _PADDING), 1) * _PADDING
            buffer = contextvars.Context().run(self.device.alloc, padded, "uint8")
            self.allocated_bytes += buffer.nbytes
        # A number is the library's 32-bit pointer, and 0 is its null.
        number = next(n for count in self._numbers if (n := count % 0x7FFFFFFF + 1) not in self.buffers)
        self.buffers[number] = buffer
        return float(number)

    def _free(self, number: int) -> None:
        self.buffers.pop(number, None)

    def _copy_to(self, address: int, number: int, offset: int, nbytes: int) -> None:
        self.span(number, offset, nbytes).write(np.frombuffer(self._sandbox.view(address, nbytes), np.uint8))

    def _copy_from(self, number: int, offset: int, address: int, nbytes: int) -> None:
        self.span(number, offset, nbytes).read(out=np.frombuffer(self._sandbox.view(address, nbytes), np.uint8))

    def _copy_within(self, source: int, source_offset: int, target: int, target_offset: int, nbytes: int) -> None:
        self.span(target, target_offset, nbytes).write(self.span(source, source_offset, nbytes))

    def _create_shader(self, record: Any = None, *_code: Any) -> Typed:
        # The record and the code are those of the library's own module, which modules.load has read already. Going
        # by name lets compiled shaders outlive a restart of the library.
        try:
            kernel = self._kernels[json.loads(record)["name"]]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise GuestError(f"the library asked for a shader that it does not hold: {record!r:.200}.") from None
        letters = ["I" if p.kind == "buffer" else "d" if p.dtype == "float32" else "q" for p in kernel.info.params]
        layout = "".join(letter for letter, p in zip(letters, kernel.info.params, strict=True) if not p.hidden)
        places = [index for index, letter in enumerate(layout) if letter == "I"]
        buffers, device = self.buffers, self.device

        def launch(*values: Any) -> None:
            args = list(values)
            for place in places:
                args[place] = buffers[args[place]]
            kernel(*args) if places else kernel(*args, device=device)

        return Typed(layout + "q" * len(kernel.info.launch_tags), launch)
