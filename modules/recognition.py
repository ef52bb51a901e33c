"""A kind of call, and the lines by which a launcher recognises each of its arguments.

For the parameter `i` they set `v{i}`, as a backend takes it; and for an array its shape `s{i}`, its offset `o{i}` and,
if it is strided, its layout `l{i}`. They `break` at anything else. No name from a module goes into their text.

For speed they read private fields, where no type checker sees it. Those are one contract with `devices`:

    Buffer    _device, _dtype, _shape, _strides, _dense; _arg, as a backend takes it; _plain, that any code can take
              `_arg` as it is; _block and _lease, which equals `_block.lease` while the buffer lives; `_block.read_only`
"""

import ctypes
import numbers
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._plumbing.libraries import library_of
from ..devices import Buffer, FunctionInfo, Param
from ..devices.convert import as_dtype
from ..devices.dtypes import DTYPES
from ..devices.layout import Form, layout_of
from ..devices.queue import Queue
from . import arguments
from .binding import shifted
from .generated import Forms

_CONTIGUOUS, _ALIGNED, _WRITABLE, _WARNS_OF_WRITES = 0x1, 0x100, 0x400, 0x80000000  # NumPy's flags.
_POINTER = ctypes.sizeof(ctypes.c_void_p)
# An ndarray's address is the first field after its header, in NumPy's C ABI. To ask for it takes twenty times as long.
_POINTERS = memoryview((ctypes.c_ubyte * (sys.maxsize // _POINTER * _POINTER)).from_address(0)).cast("B").cast("P")
_ADDRESS = {
    "numpy": f"POINTERS[(id(a#) + {object.__basicsize__}) // {_POINTER}]",
    "torch": "a#.data_ptr()",
    "cupy": "a#.data.ptr",
}

SCOPE: dict[str, Any] = {
    "Buffer": Buffer,
    "Number": numbers.Number,
    "POINTERS": _POINTERS,
    "lacks_padding": arguments.lacks_padding,
    "layout_of": layout_of,
    "scalar": arguments.scalar,
    "shifted": shifted,
}


class Taken(NamedTuple):
    """An array argument of some kind of call."""

    library: str | None = None  # None: a Buffer.
    form: Form | None = None
    type: Any = Buffer
    dtype: Any = None  # These two are set for a library's array. This is the library's own object.
    itemsize: int = 0


class Guard(NamedTuple):
    """The scalars for which a generic kernel has one instance."""

    type: type
    is_long: bool  # Whether they are integers that no i32 holds.


class Kind(NamedTuple):
    arrays: tuple[tuple[int, Taken], ...]  # By the index of the parameter, as are the guards.
    guards: tuple[tuple[int, Guard], ...]
    queue: Queue | None  # With any library's array, the one device that it serves,
    device: Any  # and what `device=` was: None, a name, or for a device, their class.


def taken(info: FunctionInfo, given: Sequence[Any], forms: Forms) -> tuple[tuple[int, Taken], ...] | None:
    """None if no launcher could read these arguments."""
    found, shown = [], [(i, param) for i, param in enumerate(info.params) if not param.hidden]
    for (i, param), value, form in zip(shown, given, forms or [None] * len(shown), strict=True):
        form = form if isinstance(form, Form) else None
        if form and form.large:
            return None
        if type(value) is Buffer:
            found.append((i, Taken(None, form)))
        elif param.kind == "buffer" or (param.kind == "either" and not isinstance(value, numbers.Number)):
            library = library_of(value)
            if not library or param.kind == "either" or param.stride or "complex" in str(value.dtype):
                return None
            itemsize = value.element_size() if library == "torch" else value.itemsize
            found.append((i, Taken(library, form, type(value), value.dtype, itemsize)))
    return tuple(found)


def scope_of(i: int, param: Param, array: Taken, guard: Guard | None) -> dict[str, Any]:
    dtype = array.dtype if array.library else param.dtype and as_dtype(param.dtype)
    return {
        f"dtype{i}": dtype,
        f"form{i}": array.form,
        f"type{i}": guard.type if guard and param.kind == "scalar" else array.type,
    }


def lines(i: int, param: Param, array: Taken, guard: Guard | None, takes_offset: bool, on_host: bool) -> list[str]:
    if array.library:
        found = _library_lines(param, array, on_host)
    elif param.kind == "scalar":
        found = _scalar_lines(param, guard)
    elif param.kind == "buffer":
        found = _buffer_lines(param, array.form, takes_offset)
    else:
        found = [
            "if type(a#) is Buffer:",
            *(f"    {line}" for line in _buffer_lines(param, None, False)),
            "elif type(a#) is int or isinstance(a#, Number):",
            *(f"    {line}" for line in _scalar_lines(param, None)),
            "else: break",
        ]
    return [line.replace("#", str(i)) for line in found]


def _buffer_lines(param: Param, form: Form | None, takes_offset: bool) -> list[str]:
    faults = ["type(a#) is not Buffer", *([] if takes_offset else ["not a#._plain"]), "a#._lease != a#._block.lease"]
    if param.writable:
        faults.append("a#._block.read_only")
    if param.dtype and param.kind == "buffer":
        faults.append("a#._dtype is not dtype#")
    if param.ndim is not None:
        faults += [f"len(s# := a#._shape) != {param.ndim}", *_item_faults(param)]
    if param.align > 1:
        faults.append(f"a#._arg[1] % {param.align}")
    if param.min_bytes:
        faults.append(f"a#._arg[2] < {param.min_bytes}")
    if param.stride:
        faults.append(f"lacks_padding(a#, {param.stride[0]}, {param.stride[1]})")
    if form:
        layout = "layout_of(s#, a#._strides, a#._dtype.itemsize)"
        faults.append(f"a#._dense or not (l# := {layout}) or l#.form != form# or not (pair := shifted(a#))")
        argument = ["v#, o# = pair"]
    elif takes_offset:
        argument = [
            "if a#._plain: v#, o# = a#._arg, 0",
            "elif a#._dense and (pair := shifted(a#)): v#, o# = pair",
            "else: break",
        ]
    else:
        argument = ["v# = a#._arg"]
    on_the_device = ["if a#._device is not dev:", "    if dev is not None: break", "    dev = a#._device"]
    return [f"if {' or '.join(faults)}: break", *on_the_device, *argument]


def _library_lines(param: Param, array: Taken, on_host: bool) -> list[str]:
    size, is_dense = array.itemsize, not array.form
    faults = ["type(a#) is not type#"]
    if array.library == "torch":
        faults += ["a#.dtype is not dtype#", "not a#.is_cpu" if on_host else "a#.get_device() != index", "a#.is_neg()"]
        faults += ["not a#.is_contiguous()"] * is_dense + ["a#.requires_grad and is_grad_enabled()"] * param.writable
    else:
        faults.append("a#.dtype is not dtype# and a#.dtype != dtype#")
    if array.library == "numpy":
        flags = _ALIGNED | _CONTIGUOUS * is_dense | _WRITABLE * param.writable
        faults.append(f"a#.flags.num & {flags | _WARNS_OF_WRITES * param.writable} != {flags}")
    elif array.library == "cupy":
        faults += ["a#.data.device_id != index"] + ["not a#.flags.c_contiguous"] * is_dense
    if param.ndim is not None:
        faults += [f"len(s# := a#.shape) != {param.ndim}", *_item_faults(param)]
    # A tensor whose storage has been resized to nothing keeps its offset.
    null = f"a#.storage_offset() * {size}" if array.library == "torch" else "0"
    faults.append(f"(p# := {_ADDRESS[str(array.library)]}) == {null}")
    if (align := max(param.align, 1 if array.library == "numpy" else size)) > 1:
        faults.append(f"p# % {align}")
    if is_dense:
        faults.append(f"not {max(param.min_bytes, 1)} <= (n# := a#.nbytes) < {2**31 * size}")
        return [f"if {' or '.join(faults)}: break", "v#, o# = (p#, 0, n#), 0"]
    strides = "a#.stride(), 1" if array.library == "torch" else f"a#.strides, {size}"
    faults.append(f"not (l# := layout_of(s#, {strides})) or l#.dense or l#.form != form#")
    return [f"if {' or '.join(faults)}: break", f"v#, o# = (p# - l#.origin * {size}, 0, l#.span * {size}), 0"]


def _item_faults(param: Param) -> list[str]:
    return [f"s#[{axis}] != {extent}" for axis, extent in enumerate(param.item, -len(param.item))]


def _scalar_lines(param: Param, guard: Guard | None) -> list[str]:
    faults = ["type(a#) is not type#", *[f"{-(2**31)} <= a# < {2**31}"] * guard.is_long] if guard else []
    return [
        *([f"if {' or '.join(faults)}: break"] if guard else []),
        f"if {_in_range(param)}{' or a# is None' * param.optional}: v# = a#",
        "else:",
        "    try: v# = scalar(info, info.params[#], a#)",
        "    except (TypeError, OverflowError): break",
    ]


def _in_range(param: Param) -> str:
    if param.fields:
        return "False"
    if param.dtype == "bool":
        return "type(a#) is bool"
    dtype = DTYPES[str(param.dtype)]
    return f"type(a#) is {type(dtype.most).__name__} and {dtype.least!r} <= a# <= {dtype.most!r}"
