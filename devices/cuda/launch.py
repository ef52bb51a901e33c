"""The launch path, generated for each signature.

It calls three of the driver's C functions through ctypes, with arguments that were converted beforehand. That takes
half the time of the same calls through cuda-bindings.

In a thread that also uses PyTorch or CuPy, our context is current already. A launch there skips pushing it, and even
asking: if the context has changed, the driver refuses the launch, which is then made again the long way.
"""

import ctypes
import itertools
import struct
import threading
from collections.abc import Callable, Sequence
from typing import Any

from ..api import Launcher, Triple
from ..info import Param
from . import driver

_CONFIG = "@7I4xP16x"  # CUlaunchConfig: grid, block, shared bytes, stream, and no attributes.
_CONFIG_BYTES = struct.calcsize(_CONFIG)
_SLOT_BYTES = 8  # Each argument starts at a multiple of this.
_CODES = {
    **{"bool": "?", "int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"},
}
_VALUES = {"buffer": "a#[0] + a#[1]", "scalar": "a#", "either": "a#[0] + a#[1] if type(a#) is tuple else a#"}
_TEMPLATE = """
def launch(args, grid, block, shared, stream):
    [{names}], (gx, gy, gz), (bx, by, bz) = args, grid, block
    memory, config, table, pushes = blocks.mine
    pack_into(memory, 0, gx, gy, gz, bx, by, bz, shared{more}, 1 if stream is None else int(stream.handle), {values})
    if pushes[0] > 1:
        pushes[0] -= 1
    elif pushes[0] or launch_kernel(config, function, table, None):
        pushes[0] = 0 if is_current() else PUSHES_PER_LOOK
    else:
        return
    try:
        status = push(context) or launch_kernel(config, function, table, None)
    finally:
        pop(None)
    if status:
        raise refusal(status, block, shared{more})
"""


class _Blocks(threading.local):
    """A launch's configuration and arguments, and the table of the arguments' addresses. Each thread has its own."""

    def __init__(self, sizes: list[int]) -> None:
        memory = (ctypes.c_char * (_CONFIG_BYTES + sum(sizes)))()
        *slots, _ = itertools.accumulate(sizes, initial=ctypes.addressof(memory) + _CONFIG_BYTES)
        self.table = (ctypes.c_void_p * len(slots))(*slots) if slots else None
        pushes = [1]  # The launches until the next look at the current context; 0 while that is taken to be ours.
        self.mine = memory, ctypes.byref(memory), self.table and ctypes.byref(self.table), pushes


class Signature:
    """Packs the arguments of one kernel."""

    def __init__(self, params: Sequence[Param]) -> None:
        self._kinds = [param.kind for param in params]
        codes = [
            "P" if p.kind == "buffer" else f"{p.min_bytes}s" if p.fields else _CODES[p.dtype or ""] for p in params
        ]
        slots = [code + "x" * (-struct.calcsize(code) % _SLOT_BYTES) for code in codes]
        self._pack_into = struct.Struct(_CONFIG + "".join(slots)).pack_into
        self._blocks = _Blocks([struct.calcsize(slot) for slot in slots])

    def table(self, args: tuple[Any, ...]) -> int:
        """The address of a table of `args`, which holds until this thread's next launch of the kernel."""
        values = [arg[0] + arg[1] if type(arg) is tuple else arg for arg in args]
        self._pack_into(self._blocks.mine[0], 0, *[0] * 8, *values)
        return ctypes.addressof(self._blocks.table) if self._blocks.table else 0

    def launcher(
        self, context: driver.Context, function: Any, refusal: Callable[[int, Triple, int], Exception], shared: int
    ) -> Launcher:
        scope: dict[str, Any] = {
            "blocks": self._blocks,
            "pack_into": self._pack_into,
            "context": ctypes.c_void_p.from_param(int(context.handle)),
            "function": ctypes.c_void_p.from_param(int(function)),
            "refusal": refusal,
            "is_current": lambda: int(driver.call(context.cu, "cuCtxGetCurrent")) == int(context.handle),
            "PUSHES_PER_LOOK": 100,
            # These two return at once, so they keep the GIL. A launch waits when the GPU's queue is full.
            "push": driver.entry(context.cu, "cuCtxPushCurrent", ctypes.PYFUNCTYPE),
            "pop": driver.entry(context.cu, "cuCtxPopCurrent", ctypes.PYFUNCTYPE),
            "launch_kernel": driver.entry(context.cu, "cuLaunchKernelEx"),
        }
        names = ", ".join(f"a{i}" for i in range(len(self._kinds)))
        values = ", ".join(_VALUES[kind].replace("#", str(i)) for i, kind in enumerate(self._kinds))
        exec(_TEMPLATE.format(names=names, values=values, more=f" + {shared}" if shared else ""), scope)
        return scope.pop("launch")
