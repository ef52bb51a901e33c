"""`Function`: one function of a module, callable on any device that can run it."""

import functools
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from ..devices import Device, FunctionInfo, Param
from ..devices.opening import ranked
from ..devices.queue import Queue
from ..registry import NotSupported
from . import arguments, launcher
from .binding import Binding, check_fit
from .geometry import Request
from .variants import Variants

if TYPE_CHECKING:
    from .module import Module


class Function(functools.partial[Any]):
    """Call it with its arguments, then the launch size: `threads=`, or `grid=` and `block=`, or TVM's trailing values.

    It runs on the device of its buffers, or on `device=`, and may return before the work is done.
    """

    _bindings: dict[Queue, Binding]

    # It is a partial, of no arguments, because that calls the generated code from C, with no Python frame between.
    def __new__(cls, module: "Module", name: str) -> Self:
        bindings: dict[Queue, Binding] = {}
        self = super().__new__(cls, launcher.generate(module.fmap[name], bindings, lambda *call: self._call(*call)))
        self._bindings = bindings
        return self

    def __init__(self, module: "Module", name: str) -> None:
        self.module = module
        self.info: FunctionInfo = module.fmap[name]
        self._shown = [param for param in self.info.params if not param.hidden]
        self._locks: dict[Queue, threading.Lock] = {}  # One each, so that a forked child's new device finds none held.

    def __get__(self, *_: Any) -> Self:  # type: ignore[override]
        return self  # In a class, a partial would become a method.

    if TYPE_CHECKING:

        def __call__(
            self,
            *args: Any,
            grid: int | Sequence[int] | None = None,
            block: int | Sequence[int] | None = None,
            threads: int | Sequence[int] | None = None,
            shared_bytes: int = 0,
            device: Device | str | None = None,
            **named: Any,
        ) -> Any: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.module, self.info.name)

    def __repr__(self) -> str:
        params = ", ".join(f"{param.name}: {_type_of(param)}" for param in self._shown)
        result = f" -> {self.info.result}" if self.info.result else ""
        return f"<{type(self).__name__} {self.info.name}({params}){result}>"

    def _call(self, given: Sequence[Any], request: Request, device: Any, named: dict[str, Any]) -> Any:
        """The general path, with every check."""
        info, shown = self.info, self._shown
        values = arguments.arrange(info, shown, given, request[-1], named)
        if named:  # With all in their places, the generated code can take them.
            pairs = list(zip(shown, values, strict=True))
            keywords = {param.name: value for param, value in pairs if param.override} | {"device": device}
            keywords.update(zip(("grid", "block", "threads", "shared_bytes"), request, strict=False))
            return self(*(value for param, value in pairs if not param.override), *request[-1], **keywords)
        device = arguments.device_of(info, shown, values, device)
        values = [arguments.checked(info, param, value, device) for param, value in zip(shown, values, strict=True)]
        device = device or self._best_device()
        binding = self._bind(device._queue)
        parts = binding.variants.plan(request, binding.sizes and binding.sizes(*values))
        return binding.run(device, values, parts) if parts else None

    def _bind(self, queue: Queue) -> Binding:
        queue.check_open()
        if binding := self._bindings.get(queue):
            return binding
        queue.on_reset[self] = Function._forget
        with self._locks.setdefault(queue, threading.Lock()):
            if queue not in self._bindings:
                name, formats = self.info.name, queue.api.attrs.formats
                format = self.module._format_for(name, formats)
                if format is None:
                    raise NotSupported(
                        f"{name} cannot run on {queue.label}, which takes {' or '.join(formats) or 'no code'}: the "
                        f"module has it as {self._formats()}. Use another device, or add code of such a format."
                    )
                check_fit(self.info, queue)
                source = self.module._generator(name, format) or self.module.source(name, format)
                self._bindings[queue] = Binding(self.info, queue, Variants(self.info, queue.api, format, source))
            return self._bindings[queue]

    def _forget(self, queue: Queue) -> None:
        if queue.pool.closed:
            self._bindings.pop(queue, None)
            self._locks.pop(queue, None)

    def _best_device(self) -> Device:
        reasons: list[str] = []
        able = None
        for device in ranked(reasons):
            if self.module._format_for(self.info.name, device.attrs.formats):
                if all(feature in device.attrs.features for feature, _ in self.info.requires):
                    return device
                able = able or device
        if able:
            return able  # Which will say what it lacks.
        raise NotSupported(f"no device here runs {self.info.name}, which is {self._formats()}. {' '.join(reasons)}")

    def _formats(self) -> str:
        return " and ".join(format for format in self.module.formats if self.module._holds(self.info.name, format))


def _type_of(param: Param) -> str:
    if param.fields:
        return f"({', '.join(path for path, *_ in param.fields)})"
    form = {"buffer": "{}[]", "scalar": "override {}" if param.override else "{}", "either": "{} | buffer"}[param.kind]
    return form.format(param.dtype or "any")
