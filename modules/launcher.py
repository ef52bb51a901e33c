"""Writes the code that runs when a function is called, as `dataclasses` writes `__init__`.

The generated code only recognises the usual call: live, aligned buffers of the right dtype on one device where the
function is compiled. It hands anything else, and so every error, to the general path. No name from a module
goes into its text.

For speed it reads private fields, where no type checker sees it. They are one contract with `devices`:

    Buffer    _device, _dtype, _shape; _arg, as a backend takes it; _plain, that any code can take `_arg` as it is;
              _block and _lease, which equals `_block.lease` while the buffer lives; `_block.read_only`
    Device    _queue, and of that `special`, `submit`, `mode` and `checks`, whose `word` it inlines
"""

import functools
import numbers
import sys
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from ..devices import Buffer, Device, FunctionInfo, Launch, Param, tasks
from ..devices.checks import page_key
from ..devices.convert import as_dtype
from ..devices.dtypes import DTYPES
from ..devices.guard import GONE, lost
from ..devices.hidden import GEOMETRIC, HIDDEN
from . import arguments
from .binding import shifted

_TEMPLATE = """
def call({params}*packed, grid=None, block=None, threads=None, shared_bytes=0, device=None, **named):
    dev = device
    {overrides}
    while not named:
        {checks}
        try:
            queue = dev._queue
            binding = bindings[queue]
            grid_, block_, threads_, shared_, packed_, sizes_, parts = binding.latest
            sizes = binding.sizes and binding.sizes({given})
            if not ({same_size} and shared_bytes is shared_ and sizes == sizes_):
                parts = binding.plan((grid, block, threads, shared_bytes, packed), sizes)
        except (AttributeError, KeyError, TypeError, ValueError):
            break
        if type(dev) is not Device{waits}: break
        {word}
        result = None
        try:
            for launch, grid_, block_, shared_, {geometry} more in parts:
                if queue.special:
                    {special}
                else:
                    result = launch(({args}) + more, grid_, block_, shared_, None)
        except GONE as error:
            raise lost(queue.api, error) from error
        {mark}
        return result
    return general(({given}), (grid, block, threads, shared_bytes, packed), device, named)
"""
_WORD = """
        checks = queue.checks
        try:
            in_loop = "asyncio" in imported and imported["asyncio"]._get_running_loop()
            task = current_task() if in_loop else task_of_context()
            if task.thread != get_ident(): raise LookupError
            page = checks.open[page_key(task.key, queue.mode.get()) if queue.special else task.key]
            word = page.by_launch[binding, {places}]
            word.latest = checks.time
            word.used = ({used})
        except (AttributeError, LookupError):
            word, page = checks.word(binding, ({buffers}), writes, queue.mode.get())
"""
_MARK = "finally:\n            if page.key is not None: checks.unread.add(page)"
# Equal is not enough, since 4.0 equals 4 and must be refused.
_SAME = "({0} is {0}_ or type(sum({0}) if type({0}) is tuple else {0}) is int and {0} == {0}_)"
_SUBMIT = (
    "result = queue.submit(Launch(launch, ({args}) + more, grid_, block_, shared_), "
    "[a._block for a in ({buffers}) if type(a) is Buffer], info.name)"
)


def generate(info: FunctionInfo, bindings: dict[Any, Any], general: Callable[..., Any]) -> Callable[..., Any]:
    """The call of a function whose compiled forms, by queue, are in `bindings`."""
    params = list(enumerate(info.params))
    shown = [(i, param) for i, param in params if not param.hidden]
    placed = [i for i, param in shown if not param.override]
    overrides = [(i, param) for i, param in shown if param.override]
    checked = any(param.hidden == "status" for param in info.params)
    fast = all(p.hidden in GEOMETRIC or HIDDEN[p.hidden].inline for p in info.params if p.hidden)
    offsets = {param.of for param in info.params if param.hidden == "offset"}
    args = "".join(f"{_arg(i, param, i in offsets)}, " for i, param in params)
    checks = [line for i, param in shown for line in _checks(i, param, i in offsets)]
    buffers = "".join(f"a{i}, " for i, param in shown if param.kind != "scalar")
    arrays = [(i, param) for i, param in shown if param.kind == "buffer"]
    word = _WORD.format(
        places="".join(f"a{i}._block, a{i}._arg[1], " for i, _ in arrays),
        used="".join(f"a{i}._lease, a{i}._arg, " for i, _ in arrays),
        buffers="".join(f"a{i}, " for i, _ in arrays),
    )
    text = _TEMPLATE.format(
        params="".join(f"a{i}=MISSING, " for i in placed) + ("/, " if placed else ""),
        overrides="; ".join(f"a{i} = named.pop(name{i}, {None if p.optional else 'MISSING'})" for i, p in overrides),
        checks="\n        ".join(checks) if fast else "break",
        same_size=" and ".join(map(_SAME.format, ("grid", "block", "threads", "packed"))),
        geometry="".join(f"h{i}, " for i, param in params if param.hidden in GEOMETRIC),
        word=word if checked else "",
        special=_SUBMIT.format(args=args, buffers=buffers),
        waits=" or queue.special" if info.result else "",  # A capture cannot give a result.
        args=args,
        mark=_MARK if checked else "",
        given="".join(f"a{i}, " for i, _ in shown),
    )
    scope: dict[str, Any] = {
        "Buffer": Buffer,
        "Device": Device,
        "Launch": Launch,
        "MISSING": arguments.MISSING,
        "Number": numbers.Number,
        "bindings": bindings,
        "general": general,
        "GONE": GONE,
        "current_task": tasks.current,
        "task_of_context": tasks.of_context.get,
        "get_ident": threading.get_ident,
        "imported": sys.modules,
        "lost": lost,
        "page_key": page_key,
        "writes": [param.writable for _, param in arrays],
        "info": info,
        "lacks_padding": arguments.lacks_padding,
        "scalar": arguments.scalar,
        "shifted": shifted,
        **{f"name{i}": param.name for i, param in overrides},
        **{f"dtype{i}": as_dtype(param.dtype) for i, param in shown if param.dtype},
    }
    exec(_compiled(text), scope)
    return scope.pop("call")


@functools.lru_cache(256)
def _compiled(text: str) -> CodeType:
    return compile(text, "<anydevice launcher>", "exec")


def _arg(i: int, param: Param, takes_offset: bool) -> str:
    if param.hidden in GEOMETRIC:
        return f"h{i}"
    if param.hidden:
        return (HIDDEN[param.hidden].inline or "None").format(of=param.of, axis=param.axis)
    if takes_offset or param.kind == "either":
        return f"v{i}"
    return f"a{i}._arg" if param.kind == "buffer" else f"a{i}"


def _checks(i: int, param: Param, takes_offset: bool) -> list[str]:
    if takes_offset:
        return [
            *_buffer_checks(i, param, [f"type(a{i}) is not Buffer"]),
            f"if a{i}._plain: v{i}, o{i} = a{i}._arg, 0",
            f"elif pair := shifted(a{i}): v{i}, o{i} = pair",
            "else: break",
        ]
    if param.kind == "buffer":
        return _buffer_checks(i, param, [f"type(a{i}) is not Buffer", f"not a{i}._plain"])
    if param.kind == "scalar":
        return _scalar_checks(i, param)
    as_buffer = [*_buffer_checks(i, param, [f"not a{i}._plain"]), f"v{i} = a{i}._arg"]
    return [
        f"if type(a{i}) is Buffer:",
        *(f"    {line}" for line in as_buffer),
        f"elif type(a{i}) is int or isinstance(a{i}, Number):",
        *(f"    {line}" for line in [*_scalar_checks(i, param), f"v{i} = a{i}"]),
        "else: break",
    ]


def _buffer_checks(i: int, param: Param, faults: list[str]) -> list[str]:
    faults.append(f"a{i}._lease != a{i}._block.lease")
    if param.writable:
        faults.append(f"a{i}._block.read_only")
    if param.dtype and param.kind == "buffer":
        faults.append(f"a{i}._dtype is not dtype{i}")
    if param.ndim is not None:
        faults.append(f"len(a{i}._shape) != {param.ndim}")
    if param.align > 1:
        faults.append(f"a{i}._arg[1] % {param.align}")
    if param.min_bytes:
        faults.append(f"a{i}._arg[2] < {param.min_bytes}")
    if param.stride:
        faults.append(f"lacks_padding(a{i}, {param.stride[0]}, {param.stride[1]})")
    return [
        f"if {' or '.join(faults)}: break",
        f"if a{i}._device is not dev:",
        "    if dev is not None: break",
        f"    dev = a{i}._device",
    ]


def _scalar_checks(i: int, param: Param) -> list[str]:
    return [
        f"if not ({_in_range(i, param)}{f' or a{i} is None' * param.optional}):",
        f"    try: a{i} = scalar(info, info.params[{i}], a{i})",
        "    except (TypeError, OverflowError): break",
    ]


def _in_range(i: int, param: Param) -> str:
    if param.fields:
        return "False"
    if param.dtype == "bool":
        return f"type(a{i}) is bool"
    dtype = DTYPES[str(param.dtype)]
    return f"type(a{i}) is {type(dtype.most).__name__} and {dtype.least!r} <= a{i} <= {dtype.most!r}"
