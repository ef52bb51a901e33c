"""`Module`: a function-info map and, for each code format, a shader map."""

import contextlib
import dataclasses
import os
import reprlib
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType, ModuleType
from typing import Any

import numpy as np

from .. import devices
from .._plumbing.files import write_whole
from ..devices import Attrs, Buffer, Device, DeviceAPI, FunctionInfo, Param, Target
from ..devices.buffer import over
from ..devices.target import check_target
from ..registry import ArgumentError, ArgumentTypeError, CompileError, Error, FileError, NotFound, NotSupported
from ..registry.manager import offered
from . import native, source, tvm
from .function import Function
from .generated import Arranged, Code, Generated

# What a saved kernel carries beside its IR. The list is fixed so that the bytes do not depend on installed plugins.
_SAVED_FORMATS = ("wat", "wgsl", "cuda")


class Module:
    """Plain data, which compiles for a device when one of its functions first runs there.

    `fmap` maps names to `FunctionInfo`s, and `smaps` maps each format to a map from names to code. A function that is
    held as "ir" also has every format for which there is a generator, and runs as that generator writes it today,
    whatever code of the format is held beside it. `kind` says where the module came from.
    """

    def __init__(
        self, fmap: Mapping[str, FunctionInfo], smaps: Mapping[str, Mapping[str, Code]], kind: str = "native"
    ) -> None:
        _check(fmap, smaps, kind)
        self.kind = kind
        self.fmap: Mapping[str, FunctionInfo] = MappingProxyType({name: _named(fmap[name], name) for name in fmap})
        self._smaps = {format: dict(smap) for format, smap in smaps.items() if smap}
        self._generated = {name: Generated(ir, self.fmap[name]) for name, ir in self._smaps.get("ir", {}).items()}
        self._functions: dict[str, Function] = {}
        self._instances: dict[str, Function] = {}
        self._keepers: weakref.WeakKeyDictionary[DeviceAPI, set[object]] = weakref.WeakKeyDictionary()
        self._entries: dict[str, tuple[str, ...]] = {}  # The parameters of the model's functions, in TVM's library.
        self._prebuilt: dict[str, Callable[..., Any]] = {}

    @property
    def formats(self) -> tuple[str, ...]:
        """The formats that it holds code in."""
        return tuple(self._smaps)

    def get(self, name: str) -> Any:
        """The function of that name, or None. For CUDA source, a name such as "scale<float>" makes that instance."""
        if not isinstance(name, str):
            raise ArgumentTypeError(f"a function's name is a str, not {reprlib.repr(name)}.")
        if name in self._prebuilt:
            return self._prebuilt[name]
        if name in self.fmap:
            return self._function(name)
        return self._tvm_functions().get(name) or self._instance(name)

    def __getitem__(self, name: str) -> Function:
        function = self.get(name)
        if function is None:
            raise self._no_such(name)
        return function

    def __contains__(self, name: object) -> bool:
        try:
            return isinstance(name, str) and (name in self.fmap or self.get(name) is not None)
        except Error:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.fmap)

    def source(self, name: str, format: str | None = None, *, target: Target | None = None) -> Code:
        """A function's code. `format` may be left out where the module holds it in only one.

        With a `target`, such as `dev.attrs.target`, a function that is held as "ir" is generated afresh for it.
        """
        if not isinstance(name, str) or name not in self.fmap:
            if isinstance(name, str) and (instance := self._instance(name)):
                return instance.module.source(name, format, target=target)
            raise self._no_such(name)
        check_target(target)
        held = [each for each in self._smaps if self._holds(name, each)]
        if format is None and len(held) == 1:
            format = held[0]
        if isinstance(format, str) and (target or format not in held) and (generated := self._generator(name, format)):
            return generated.code(format, target or Target())
        if format not in held:
            choices = ", ".join(dict.fromkeys([*held, *(offered("generators") if "ir" in held else ())]))
            raise NotFound(f"{name} has no code of the format {format!r}. Ask for one of: {choices}.")
        return self._smaps[format][name]

    def prebuild(self, device: Device | str | None = None) -> None:
        """Compile every function for a device now, so that no first call has to.

        A kernel may yet be compiled again for a launch that is narrow on some axis, or has arrays of few columns.
        """
        if not isinstance(device, Device):
            device = devices.get(device)
        for name in self.fmap:
            if name not in self._prebuilt:
                self._function(name)._bind(device._queue).variants.prebuild()
        for instance in list(self._instances.values()):
            instance._bind(device._queue).variants.prebuild()

    def variable(self, name: str, device: Device | str | None = None) -> Buffer:
        """A buffer over a `__constant__` or `__device__` variable of CUDA code, as its kernels on `device` see it.

        It has the dtype and shape that the source declares, or else is of bytes. The value lasts as long as the module.
        """
        if not isinstance(name, str):
            raise ArgumentTypeError(f"a variable's name is a str, not {reprlib.repr(name)}.")
        if not isinstance(device, Device):
            device = devices.get("cuda" if device is None else device)
        queue, formats = device._queue, device.attrs.formats
        queue.check_open()
        # The code that each function would be loaded from.
        held = {each: self._format_for(each, formats) for each in (*self.fmap, native.UNNAMED)}
        codes = {(f, self._smaps[f][each]): None for each, f in held.items() if f and not self._holds(each, "ir")}
        missing: Error = NotSupported(f"this module has no hand-written code for {queue.label}, and so no variables.")
        for format, code in codes:
            try:
                handle, offset, nbytes, keeper = queue.api.variable(format, code, name)
            except NotFound as error:
                missing = error
                continue
            self._keepers.setdefault(queue.api, set()).add(keeper)
            block = queue.pool.adopt(handle, nbytes, lambda _, _keeper=keeper: None)
            return _as_declared(over(device, block, offset, (nbytes,), np.dtype("uint8")), self._cuda_source(), name)
        raise missing

    def update_prebuild(self, name: str, function: Callable[..., Any]) -> None:
        """Make `function` what this object gives for `name`. It is not saved or pickled with the module."""
        if not isinstance(name, str) or not callable(function):
            raise ArgumentTypeError(f"update_prebuild takes a name and a callable, not {name!r} and {function!r}.")
        self._prebuilt[name] = function

    def to_bytes(self, format: str = "anydevice") -> bytes:
        """The module as a file's content: in our own format, or with `format="tvm"` in TVM's."""
        if format == "tvm":
            return tvm.dumps(self.fmap, self._smaps)
        if format != "anydevice":
            raise ArgumentError(f"a module is saved as 'anydevice' or 'tvm', not as {format!r}.")
        smaps = {each: dict(smap) for each, smap in self._smaps.items()}
        for name in self._smaps.get("ir", ()):
            for each in _SAVED_FORMATS:
                with contextlib.suppress(CompileError):  # That device will refuse it with the reason, from the IR.
                    code = self.source(name, each)
                    smaps.setdefault(each, {})[name] = code
        return native.dumps(self.fmap, smaps, self.kind)

    def save(self, path: str | os.PathLike[str], format: str = "anydevice") -> None:
        """Write `to_bytes(format)` to a file, which is never seen half written."""
        data = self.to_bytes(format)
        if not isinstance(path, str | os.PathLike):
            raise ArgumentTypeError(f"save() takes a path, not a {type(path).__name__}: for bytes, use to_bytes().")
        try:
            target = Path(os.path.realpath(path))
            if target.exists() and not target.is_file():
                raise OSError("it is not a regular file")
            write_whole(target, data, durable=True)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise FileError(f"cannot save the module as {path}: {reason}. Choose another path.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (native.dumps(self.fmap, self._smaps, self.kind),)

    def __repr__(self) -> str:
        model = f"; for relax.load: {reprlib.repr(list(self._entries))}" if self._entries else ""
        return f"<Module {self.kind}: {reprlib.repr(list(self.fmap))} as {', '.join(self._smaps) or 'no code'}{model}>"

    def _function(self, name: str) -> Function:
        return self._functions.get(name) or self._functions.setdefault(name, Function(self, name))

    def _arranged(
        self, name: str, format: str, attrs: Attrs, threads: tuple[int, int, int], size: Callable[[Param], int]
    ) -> Arranged | None:
        """A generated function as such a device would run it, for so many threads and such sizes."""
        generated = self._generator(name, format)
        return generated and generated.arranged(format, attrs, threads, size)

    def _cuda_source(self) -> str:
        """The CUDA C++ that this module was made from, or ""."""
        code = next(iter(self._smaps.get("cuda", {}).values()), "")
        return code if self.kind == "source" and isinstance(code, str) else ""

    def _others(self) -> list[str]:
        """The source's kernels that `fmap` does not have: templates, and those that cannot be read."""
        if code := self._cuda_source():
            with contextlib.suppress(Error):  # Then it was loaded with fmap=.
                return [name for name in _cuda().others(code) if name not in self.fmap]
        return []

    def _instance(self, name: str) -> Function | None:
        """It is the function of a module of its own, so that this one stays as it was made."""
        code = self._cuda_source()
        if name not in self._instances and self._others() and (info := _cuda().instance(code, name)):
            self._instances.setdefault(name, Module({name: info}, {"cuda": {name: code}}, self.kind)[name])
        return self._instances.get(name)

    def _holds(self, name: str, format: str) -> bool:
        return name in self._smaps.get(format, ())

    def _generator(self, name: str, format: str) -> Generated | None:
        """What makes the function's code of that format from its IR, if anything does."""
        if name in self._generated and format in offered("generators"):
            return self._generated[name]
        return None

    def _format_for(self, name: str, formats: Sequence[str]) -> str | None:
        """The first of `formats` in which the function is held, or else can be generated."""
        usable = [format for format in formats if self._holds(name, format)]
        usable = usable or [format for format in formats if self._generator(name, format)]
        return usable[0] if usable else None

    def _tvm_functions(self) -> dict[str, Callable[..., Any]]:
        if "wgsl" not in self._smaps:
            return {}
        return {
            "webgpu.get_fmap": lambda: tvm.fmap_json(self.fmap),
            "webgpu.get_shader": lambda name: self.source(name, "wgsl"),
            "webgpu.update_prebuild": self.update_prebuild,
        }

    def _no_such(self, name: object) -> NotFound:
        if isinstance(name, str) and name in self._entries:
            return NotFound(
                f"{name!r} is no kernel, but a function of the model. Use relax.load(path).call({name!r}, ...), "
                "which runs the file's native code."
            )
        names = [*self.fmap, *self._others()]
        more = f" and {len(names) - 30} more in .fmap" if len(names) > 30 else ""
        return NotFound(f"this module has no function {name!r}. It has: {', '.join(names[:30]) or 'none'}{more}.")


def _cuda() -> ModuleType:
    return source.reflector("cuda")


def _as_declared(raw: Buffer, code: str, name: str) -> Buffer:
    with contextlib.suppress(Error):  # Bytes will do for what reflection cannot read.
        if declared := code and _cuda().variable(code, name):
            raw = raw.view(declared[0])
            return raw.reshape(tuple(extent or -1 for extent in declared[1]))
    return raw


def _unpickle(data: bytes) -> Module:
    return Module(*native.parse(data))


def _named(info: FunctionInfo, name: str) -> FunctionInfo:
    """The key is the function's name, as in TVM."""
    return info if info.name == name else dataclasses.replace(info, name=name)


def _check(fmap: Any, smaps: Any, kind: Any) -> None:
    def is_map(table: Any, values: Any) -> bool:
        return isinstance(table, Mapping) and all(isinstance(k, str) and isinstance(table[k], values) for k in table)

    if not is_map(fmap, FunctionInfo):
        raise ArgumentTypeError(f"fmap must map names to FunctionInfo objects, not {reprlib.repr(fmap)}.")
    if not is_map(smaps, Mapping) or not all(is_map(smap, Code) for smap in smaps.values()):
        raise ArgumentTypeError(f"the code must be given as {{format: {{name: code}}}}, not {reprlib.repr(smaps)}.")
    if not isinstance(kind, str):
        raise ArgumentTypeError(f"kind must be a str, not {reprlib.repr(kind)}.")
    coded = {name for smap in smaps.values() for name in smap} - {native.UNNAMED}
    if odd := sorted(coded ^ fmap.keys()):
        has, lacks = ("code", "FunctionInfo") if odd[0] in coded else ("a FunctionInfo", "code")
        raise ArgumentError(f"the function {odd[0]!r} has {has} but no {lacks}: give each function both.")
