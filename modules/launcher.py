"""Writes the code that runs when a function is called, as `dataclasses` writes `__init__`.

A launcher only recognises one kind of call, of sound arguments on a device where the function is compiled. It hands
anything else, and so every error, to its dispatcher. The first kind is that of contiguous buffers.

Besides the fields that `recognition` lists, it reads a device's `_queue`, and of that `special`, `submit`, `mode`,
`lent`, `mapped` and `checks`. It inlines the usual case of `word` for the last two.
"""

import functools
import sys
import textwrap
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from ..devices import Device, FunctionInfo, Launch, Param, exchange, libraries, tasks
from ..devices.checks import page_key
from ..devices.dlpack import HOST
from ..devices.guard import GONE, lost
from ..devices.hidden import GEOMETRIC, HIDDEN
from ..devices.mapped_words import THREADS
from . import arguments, recognition
from .dispatch import Missed
from .loan import finish
from .recognition import Kind, Taken

_TEMPLATE = """
def call({params}*packed, grid=None, block=None, threads=None, shared_bytes=0, device=None, **named):
    {overrides}
    while not named:
        try:
{recognise}
            binding = bindings[queue]
            grid_, block_, threads_, shared_, packed_, sizes_, parts = binding.latest
            sizes = binding.sizes and binding.sizes({sized})
            if not ({same_size} and shared_bytes is shared_ and sizes == sizes_):
                parts = binding.plan((grid, block, threads, shared_bytes, packed), sizes)
        except ({refusals}):
            break
{before}
        result = None
        try:
            for launch, grid_, block_, shared_, {geometry} more in parts:
{launch}
        except GONE as error:
            raise lost(queue.api, error) from error
{after}
        return result
    return missed(({given}), (grid, block, threads, shared_bytes, packed), device, named)
"""
_LAUNCH = "result = launch(({args}) + more, grid_, block_, shared_, {stream})"
_LAUNCH_OR_SUBMIT = f"""\
if queue.special:
    blocks = [a._block for a in ({{buffers}}) if type(a) is Buffer]
    result = queue.submit(Launch(launch, ({{args}}) + more, grid_, block_, shared_), blocks, info.name)
else:
    {_LAUNCH}"""
_TASK = """\
try:
    in_loop = "asyncio" in imported and imported["asyncio"]._get_running_loop()
    task = current_task() if in_loop else task_of_context()
    if task.thread != get_ident(): raise LookupError
"""
# Until the time of the checks goes on, a launch that repeats the last has its word, and nothing to note there.
_PAGE_WORD = f"""\
checks = queue.checks
{_TASK}\
    launched, word, page = binding.repeated
    if launched != (now := (checks, checks.time, task.key, {{used}})) or queue.special:
        page = checks.open[page_key(task.key, queue.mode.get()) if queue.special else task.key]
        word = page.by_launch[binding, {{places}}]
        word.latest, word.used = now[1], now[3:]
        binding.repeated = page.key is task.key and now, word, page
except (AttributeError, LookupError):
    if queue.mode.get().theirs is not None: break
    word, page = binding.word(checks, ({{buffers}}), writes, queue.mode.get())"""
_MAPPED_WORD = f"""\
{_TASK}\
    word = mapped.given[task.key, binding.site]
except (AttributeError, LookupError):
    word = mapped.word(binding.site)"""
# Equal is not enough, since 4.0 equals 4 and must be refused.
_SAME = "({0} is {0}_ or type(sum({0}) if isinstance({0}, tuple) else {0}) is int and {0} == {0}_)"

_SCOPE = recognition.SCOPE | {
    "Device": Device,
    "Launch": Launch,
    "MISSING": arguments.MISSING,
    "GONE": GONE,
    "THREADS": THREADS,
    "current_task": tasks.current,
    "task_of_context": tasks.of_context.get,
    "finish": finish,
    "get_ident": threading.get_ident,
    "imported": sys.modules,
    "lost": lost,
    "page_key": page_key,
}


def generate(info: FunctionInfo, bindings: dict[Any, Any], kind: Kind | None, missed: Missed) -> Callable[..., Any]:
    """The launcher of a function whose compiled forms, by queue, are in `bindings`."""
    writer = _Writer(info, kind or Kind((), (), None, Device))
    scope = _SCOPE | {"bindings": bindings, "missed": missed, "info": info}
    text = writer.text()
    exec(_compiled(text), scope := scope | writer.scope)
    return scope.pop("call")


@functools.lru_cache(256)
def _compiled(text: str) -> CodeType:
    return compile(text, "<anydevice launcher>", "exec")


def _indented(lines: list[str], depth: int) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


class _Writer:
    def __init__(self, info: FunctionInfo, kind: Kind) -> None:
        self._info, self._kind, self.scope = info, kind, dict[str, Any]()
        self._shown = [(i, param) for i, param in enumerate(info.params) if not param.hidden]
        self._taken = {i: Taken() for i, _ in self._shown} | dict(kind.arrays)
        self._arrays = [(i, param) for i, param in self._shown if param.kind == "buffer"]
        self._buffers = "".join(f"a{i}, " for i, p in self._shown if p.kind != "scalar" and not self._taken[i].library)
        self._on_host = bool(kind.queue) and exchange.place_of(kind.queue.api) == HOST
        self._is_checked = any(param.hidden == "status" for param in info.params)
        self._args = "".join(f"{_arg(i, param)}, " for i, param in enumerate(info.params))

    def text(self) -> str:
        placed = [i for i, param in self._shown if not param.override]
        overrides = [(i, param) for i, param in self._shown if param.override]
        self.scope |= {f"name{i}": param.name for i, param in overrides}
        before, launch, after = self._on_theirs() if self._kind.queue else self._on_ours()
        return _TEMPLATE.format(
            params="".join(f"a{i}=MISSING, " for i in placed) + ("/, " if placed else ""),
            overrides="; ".join(
                f"a{i} = named.pop(name{i}, {None if p.optional else 'MISSING'})" for i, p in overrides
            ),
            recognise=_indented(self._recognise() if self._can_launch() else ["break"], 3),
            sized="".join(
                f"s{i}, " if p.ndim is not None and p.kind == "buffer" else f"v{i}, " for i, p in self._shown
            ),
            same_size=" and ".join(map(_SAME.format, ("grid", "block", "threads", "packed"))),
            # PyTorch raises the last for a tensor that has no memory or no strides.
            refusals="AttributeError, KeyError, TypeError, ValueError" + ", RuntimeError" * bool(self._kind.queue),
            before=_indented(before, 2),
            geometry="".join(f"h{i}, " for i, param in enumerate(self._info.params) if param.hidden in GEOMETRIC),
            launch=_indented([launch], 4),
            after=_indented(after, 2),
            given="".join(f"a{i}, " for i, _ in self._shown),
        )

    def _can_launch(self) -> bool:
        """Whether it can work out each hidden parameter."""
        hidden = [param for param in self._info.params if param.hidden and param.hidden not in GEOMETRIC]
        inlines = [(HIDDEN[str(param.hidden)].inline, param.of) for param in hidden]
        return all(inline and (inline[0] != "l" or self._taken[of].form) for inline, of in inlines)

    def _recognise(self) -> list[str]:
        kind, guards = self._kind, dict(self._kind.guards)
        offsets = {param.of for param in self._info.params if param.hidden == "offset"}
        lines = ["dev = device"]
        if kind.device is not Device:
            self.scope["asked"] = kind.device
            lines = ["dev = None", "if device is not asked and (type(device) is not str or device != asked): break"]
        for i, param in self._shown:
            self.scope |= recognition.scope_of(i, param, self._taken[i], guards.get(i))
            lines += recognition.lines(i, param, self._taken[i], guards.get(i), i in offsets, self._on_host)
        outputs = [i for i, param in self._arrays if param.writable]
        for i in (i for i, param in self._arrays if param.ndim == 0 and not param.writable):  # It may be a scalar.
            self.scope["may_overlap"] = _may_overlap
            lines += [f"if may_overlap(v{i}, v{output}): break" for output in outputs]
        if not kind.queue:
            return [*lines, "queue = dev._queue"]
        self.scope["queue"] = kind.queue
        ours = "dev._queue is not queue" if kind.device is Device else "dev is not None and dev._queue is not queue"
        faults = ["queue.special", ours]
        if any(array.library == "torch" for array in self._taken.values()):
            torch = sys.modules["torch"]
            self.scope |= {"is_tracing": torch._C._is_tracing, "modes": torch._C._len_torch_dispatch_stack}
            self.scope["forward_ad"] = torch.autograd.forward_ad
            faults.append("is_tracing() or modes() or forward_ad._current_level >= 0")
        return [*lines, f"if {' or '.join(faults)}: break"]

    def _on_ours(self) -> tuple[list[str], str, list[str]]:
        """The lines before the launches, the launch, and the lines after the `except` that follows."""
        waits = " or queue.special" if self._info.result else ""  # A capture cannot give a result.
        before, after = [f"if type(dev) is not Device{waits}: break"], []
        if self._is_checked:
            self.scope["writes"] = [param.writable for _, param in self._arrays]
            each = {"places": "a#._block, a#._arg[1], ", "used": "a#._lease, a#._arg, ", "buffers": "a#, "}
            lists = {name: "".join(text.replace("#", str(i)) for i, _ in self._arrays) for name, text in each.items()}
            before.append(_PAGE_WORD.format(**lists))
            after += ["finally:", "    if page.key is not None: checks.unread.add(page)"]
        return before, _LAUNCH_OR_SUBMIT.format(args=self._args, buffers=self._buffers, stream=None), after

    def _on_theirs(self) -> tuple[list[str], str, list[str]]:
        """As `_on_ours`, with other libraries' arrays. It does what a `Loan` would."""
        assert (queue := self._kind.queue)
        used, writes = {array.library for array in self._taken.values()} - {None}, []
        if "torch" in used:
            torch = sys.modules["torch"]
            self.scope |= {"is_grad_enabled": torch.is_grad_enabled, "changed": torch.autograd.graph.increment_version}
            outputs = [i for i, param in self._arrays if param.writable and self._taken[i].library == "torch"]
            writes = [f"if parts: changed(a{i})" for i in outputs]
        if self._on_host:
            before = ["word = THREADS.word", "word.cell[0] = 0", *writes]
            return before, _LAUNCH.format(args=self._args, stream=None), [f"finish(queue, word, ({self._buffers}))"]
        self.scope |= {"index": queue.api.dlpack_device()[1], "current": libraries.current_stream(str(used.pop()))}
        self.scope |= {"lent": queue.lent, "mapped": queue.mapped}
        before = [
            "stream = lent[current(index)]",
            *["if stream is not None: break"] * bool(self._buffers),
            "if mapped.clean != mapped.used: mapped.raise_earlier(stream)",
            *[_MAPPED_WORD] * self._is_checked,
        ]
        return [*before, *writes], _LAUNCH.format(args=self._args, stream="stream"), []


def _arg(i: int, param: Param) -> str:
    if param.hidden in GEOMETRIC:
        return f"h{i}"
    return (HIDDEN[param.hidden].inline or "None").format(of=param.of, axis=param.axis) if param.hidden else f"v{i}"


def _may_overlap(item: tuple[Any, int, int], array: tuple[Any, int, int]) -> bool:
    if isinstance(item[0], int):
        return -item[2] < item[0] + item[1] - array[0] - array[1] < array[2]
    return item[0] is array[0]
