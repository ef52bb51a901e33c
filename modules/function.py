"""`Function`: one function of a module, callable on any device that can run it."""

import functools
import inspect
import itertools
import numbers
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import devices
from ..devices import Buffer, Device, FunctionInfo, Param
from ..devices.opening import chosen, ranked
from ..devices.queue import Queue
from ..registry import ArgumentTypeError, DeviceUnavailable, NotFound, NotSupported
from . import arguments, launcher, parts, staging
from .binding import Binding, check_fit
from .dispatch import Dispatcher
from .generated import Forms
from .geometry import Request
from .loan import Loan
from .recognition import Guard, Kind, taken
from .variants import Variants

if TYPE_CHECKING:
    from .module import Module

_FOR_HOST_ARRAYS = ("cpu", "wasm")
_KEYWORDS = {"threads": None, "grid": None, "block": None, "shared_bytes": 0, "device": None}


class _Signature:
    """What `help` and `inspect.signature` show of a function. Its class keeps its own."""

    def __get__(self, function: "Function | None", _: type) -> inspect.Signature | None:
        try:
            return function and function._signature()
        except (ValueError, IndexError):  # Hand-written code may have names that Python cannot.
            return inspect.signature(lambda *args, **keywords: None)


class Text(str):
    """An annotation that is shown as it is."""

    __repr__ = str.__str__


class Function(Dispatcher):
    """Call it with its arguments, then the launch size: `threads=`, or `grid=` and `block=`, or TVM's trailing values.

    It runs on the device of its arrays, or on `device=`. Unless one is the host's, it may return before it is done.
    """

    __signature__: Any = _Signature()
    _bindings: dict[Forms, dict[Queue, Binding]]
    _flat: "Function | None" = None  # If its arguments have parts: the function that takes those.

    def __new__(cls, module: "Module", name: str) -> Self:
        info, bindings = module.fmap[name], dict[Queue, Binding]()
        if cls is not _Flat and parts.has_parts(info):
            flat = _Flat(module, name)
            self = cls._new(functools.partial(parts.generate, info, flat))
            self._flat = flat
        else:
            self = cls._new(functools.partial(launcher.generate, info, bindings, None))
        self._bindings = {(): bindings}
        return self

    def __init__(self, module: "Module", name: str) -> None:
        self.module = module
        self.info: FunctionInfo = module.fmap[name]
        self.__name__ = name
        self._shown = [p for p in self.info.params if not p.hidden] if type(self) is _Flat else parts.shown(self.info)
        self._locks: dict[Queue, threading.Lock] = {}  # One each, so that a forked child's new device finds none held.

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
        params = ", ".join(f"{param.name}: {parts.type_of(self.info, param, _type_of)}" for param in self._shown)
        result = f" -> {self.info.result}" if self.info.result else ""
        return f"<{type(self).__name__} {self.info.name}({params}){result}>"

    def _annotations(self) -> dict[str, str | None]:
        return {param.name: parts.type_of(self.info, param, _type_of) for param in self._shown}

    def _signature(self) -> inspect.Signature:
        each, types = inspect.Parameter, self._annotations()
        keywords = {param.name: None if param.optional else each.empty for param in self._shown if param.override}
        notes = {name: Text(text) if text else each.empty for name, text in types.items()}
        placed = [
            each(name, each.POSITIONAL_OR_KEYWORD, annotation=notes[name]) for name in types if name not in keywords
        ]
        keywords |= {name: value for name, value in _KEYWORDS.items() if name not in types}
        named = [
            each(k, each.KEYWORD_ONLY, default=v, annotation=notes.get(k, each.empty)) for k, v in keywords.items()
        ]
        return inspect.Signature([*placed, *named])

    def _call(self, given: Sequence[Any], request: Request, device: Any, named: dict[str, Any]) -> Any:
        values = arguments.arrange(self.info, self._shown, given, request[-1], named)
        if named:
            return self._call_in_order(values, request, device)
        return self._run(values, request, device, self, {})

    def _call_in_order(self, values: Sequence[Any], request: Request, device: Any) -> Any:
        """With all in their places, the generated code can take them."""
        pairs = list(zip(self._shown, values, strict=True))
        keywords = {param.name: value for param, value in pairs if param.override} | {"device": device}
        keywords.update(zip(("grid", "block", "threads", "shared_bytes"), request, strict=False))
        return self(*(value for param, value in pairs if not param.override), *request[-1], **keywords)

    def _run(
        self, given: Sequence[Any], request: Request, asked: Any, caller: Dispatcher, guards: Mapping[int, Guard]
    ) -> Any:
        """`caller` learns this kind of call, for which its scalars must pass `guards`."""
        if self._flat:
            return self._call_in_order(given, request, asked)
        info, shown = self.info, self._shown
        values, places = arguments.sorted_out(info, shown, given)
        device = arguments.device_of(info, shown, values, places, asked)
        device = device or (self._host_device(shown[min(places)]) if places else None)
        with ExitStack() as stack:
            loan = None
            if places and device:
                loan = Loan(info, shown, values, places, device, self._is_generated(device), stack)
            values = loan.values if loan else values
            values = [arguments.checked(info, *pair, device) for pair in zip(shown, values, strict=True)]
            device = device or self._best_device()
            binding = self._bind(device._queue)
            staged = staging.Staged(binding.info, values, binding.variants.is_generated, stack)
            if forms := staged.forms:
                binding = self._bind(device._queue, forms)
            sizes = binding.sizes and binding.sizes(*[v._shape if type(v) is Buffer else v for v in staged.values])
            if not (plan := binding.variants.plan(request, sizes)):
                return None
            with loan.launching(binding) if loan else ExitStack():
                result = binding.run(device, staged.values, values, plan, loan and loan.word)
                staged.copy_back()
        if (loan or forms or caller is not self) and staged.is_direct:
            self._teach(caller, given, asked, binding, forms, guards, loan)
        return result

    def _teach(
        self,
        caller: Dispatcher,
        given: Sequence[Any],
        asked: Any,
        binding: Binding,
        forms: Forms,
        guards: Mapping[int, Guard],
        loan: Loan | None,
    ) -> None:
        if (loan and not loan.is_direct) or (arrays := taken(binding.info, given, forms)) is None:
            return
        if any(k not in dict(arrays) and not isinstance(given[k], numbers.Number | np.generic) for k in guards):
            return  # An array of no axes was read on the host, and its class does not tell its dtype.
        queue = loan and loan.device._queue
        kind = Kind(arrays, tuple(guards.items()), queue, asked if queue and isinstance(asked, str | None) else Device)
        make = functools.partial(launcher.generate, binding.info, self._bindings[forms], kind)
        caller._learn((id(self), kind), make, queue)

    def _is_generated(self, device: Device) -> bool:
        format = self.module._format_for(self.info.name, device.attrs.formats)
        return bool(format and self.module._generator(self.info.name, format))

    def _bind(self, queue: Queue, forms: Forms = ()) -> Binding:
        if self._flat:
            return self._flat._bind(queue, forms)
        queue.check_open()
        bindings = self._bindings.get(forms) or self._bindings.setdefault(forms, {})
        if binding := bindings.get(queue):
            return binding
        queue.on_reset[self] = Function._forget
        with self._locks.setdefault(queue, threading.Lock()):
            if queue not in bindings:
                info, formats = self.info, queue.api.attrs.formats
                format = self.module._format_for(info.name, formats)
                if format is None:
                    raise NotSupported(
                        f"{info.name} cannot run on {queue.label}, which takes {' or '.join(formats) or 'no code'}: "
                        f"the module has it as {self._formats()}. Use another device, or add code of such a format."
                    )
                source = self.module._generator(info.name, format)
                if source and forms:
                    source = source.specialised(forms)
                    info = source.info
                check_fit(info, queue)
                variants = Variants(info, queue.api, format, source or self.module.source(info.name, format))
                bindings[queue] = Binding(info, queue, variants)
            return bindings[queue]

    def _forget(self, queue: Queue) -> None:
        super()._forget(queue)
        if queue.pool.closed:
            for bindings in list(self._bindings.values()):
                bindings.pop(queue, None)
            self._locks.pop(queue, None)

    def _host_device(self, param: Param) -> Device:
        if (device := chosen()) and self.module._format_for(self.info.name, device.attrs.formats):
            return device
        for name in _FOR_HOST_ARRAYS:
            try:
                device = devices.get(name)
            except (DeviceUnavailable, NotFound):
                continue
            if self.module._format_for(self.info.name, device.attrs.formats):
                return device
        raise ArgumentTypeError(
            f"{arguments.where(self.info, param)} is on the host, which does not run {self._formats()}. Name a device "
            "to copy it to and back, with device=, or copy it there once, with dev.upload(array)."
        )

    def _best_device(self) -> Device:
        reasons: list[str] = []
        able = None
        for device in itertools.chain(filter(None, [chosen()]), ranked(reasons)):
            if self.module._format_for(self.info.name, device.attrs.formats):
                if all(feature in device.attrs.features for feature, _ in self.info.requires):
                    return device
                able = able or device
        if able:
            return able  # Which will say what it lacks.
        raise NotSupported(f"no device here runs {self.info.name}, which is {self._formats()}. {' '.join(reasons)}")

    def _formats(self) -> str:
        return " and ".join(format for format in self.module.formats if self.module._holds(self.info.name, format))


class _Flat(Function):
    """It takes each part of an argument by itself."""


def _type_of(param: Param) -> str:
    if param.fields:
        return f"({', '.join(path for path, *_ in param.fields)})"
    form = {"buffer": "{}[]", "scalar": "override {}" if param.override else "{}", "either": "{} | buffer"}[param.kind]
    item = "complex " if param.is_complex else "".join(f"{extent} x " for extent in param.item)
    return form.format(f"({item}{param.dtype})" if item else param.dtype or "any")
