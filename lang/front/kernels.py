"""What `@al.kernel` makes: a `Kernel`, or for a function that leaves types open, a `Generic` one."""

import ast
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from ... import modules
from ...devices import FunctionInfo, Param
from ...devices.info import MAX_AXES
from ...modules import arguments, launcher
from ...modules.geometry import Request
from ...modules.recognition import Guard
from ...registry import ArgumentTypeError, CompileError, StateError
from .. import ir
from ..ir import serial
from .annotations import bind, is_open, scalar_of
from .assemble import Options, assemble, signature
from .classes import record_type
from .definition import Definition
from .source import Refusal
from .types import CHOICES, ArrayType, Plain, Shaped, TypeParameter, dtype_of, shaped_of, spelt, type_named
from .values import Inlinable

if TYPE_CHECKING:
    from .snapshot import Helper


_UNDOCUMENTED = "A kernel. After its arguments, give the size of the launch, as threads=n."


def module_of(kernels: Iterable[ir.Kernel]) -> modules.Module:
    by_name = {kernel.info.name: kernel for kernel in kernels}
    fmap = {name: kernel.info for name, kernel in by_name.items()}
    return modules.Module(fmap, {"ir": {name: serial.Fresh(kernel) for name, kernel in by_name.items()}})


class Kernel(modules.Function, Inlinable):
    """What `@al.kernel` makes: the one function of its `.module`. It pickles by value, with no need of its source."""

    __module__ = "anydevice.lang"

    _kinds: Mapping[str, Any] = {}  # Its parameters' annotations. One that was unpickled has only its `info`.

    def instance(self, /, *placed: Any, **types: Any) -> "Kernel":
        """The one kernel that a generic one is for these types of its open parameters, to save or export."""
        if types or placed:
            raise ArgumentTypeError(f"{self.__name__} is not generic: each of its parameters has a type already.")
        return self

    def _annotations(self) -> dict[str, str | None]:
        held = {param.name: _held_as(param) for param in self._shown}
        return {name: kind and _shown(kind) for name, kind in (self._kinds or held).items()}


def _held_as(param: Param) -> Any:
    if param.ndim is None:
        return param.dtype
    return ArrayType(param.dtype, param.ndim - len(param.item), param.item, param.is_complex)


def compiled(
    definition: Definition, options: Options, types: Mapping[str, Any] = {}, kinds: Mapping[str, Any] = {}
) -> Kernel:
    kernel = Kernel(module_of([assemble(definition, options, types)]), definition.node.name)
    kernel._definition, kernel.__doc__ = definition, definition.doc or _UNDOCUMENTED
    kernel._kinds = {**kinds, **types}
    return kernel


class _NotOne(StateError, AttributeError):
    pass


class Generic(Kernel):
    """A kernel that is compiled for the types of each call's arguments. `instance` gives one of those."""

    _outline: FunctionInfo  # Its parameters' names, for the first launcher, which recognises no call.

    def __new__(cls, function: "Helper", options: Sequence[Any]) -> Self:
        assert function._definition
        names = [each.arg for each in function._definition.parameters]
        outline = FunctionInfo(function._definition.node.name, tuple(Param(name, "buffer") for name in names), ())
        self = cls._new(functools.partial(launcher.generate, outline, {}, None))
        self._outline, self._bindings = outline, {}
        return self

    def __init__(self, function: "Helper", options: Sequence[Any]) -> None:
        assert (definition := function._definition)
        self._function, self._definition, self._options = function, definition, Options(*options)
        self.__name__, self.__doc__ = definition.node.name, definition.doc or _UNDOCUMENTED
        self._shown, self._kinds, self._locks = list(self._outline.params), signature(definition), {}
        self._instances: dict[tuple[Any, ...], Kernel] = {}

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("module", "info"):
            raise _NotOne(self._advice())
        raise AttributeError(f"the kernel {self.__name__} has no attribute {name!r}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Generic, (self._function, tuple(self._options))

    def __repr__(self) -> str:
        params = ", ".join(f"{name}: {text}" if text else name for name, text in self._annotations().items())
        return f"<Kernel {self.__name__}({params}), generic>"

    def instance(self, /, *placed: Any, **types: Any) -> Kernel:
        assert self._definition
        if placed:
            raise ArgumentTypeError(f"instance takes types by name: write {_example(self._definition, self._kinds)}.")
        return self._instance(instance_types(self._definition, self._kinds, types))

    def _advice(self) -> str:
        assert self._definition
        return unnamed(self._definition, self._kinds)

    def _instance(self, types: Mapping[str, Any]) -> Kernel:
        key = tuple((name, kind, type(kind)) for name, kind in sorted(types.items()))
        if key not in self._instances:
            assert self._definition
            try:
                self._instances.setdefault(key, compiled(self._definition, self._options, types, self._kinds))
            except CompileError as error:
                given = ", ".join(f"{name}: {_shown(kind)}" for name, kind in types.items())
                raise type(error)(f"{error}\nThat is for the arguments {given}.").with_traceback(None) from None
        return self._instances[key]

    def _call(self, given: Sequence[Any], request: Request, device: Any, named: dict[str, Any]) -> Any:
        values = arguments.arrange(self._outline, self._shown, given, (), named)
        if named:
            return self._call_in_order(values, request, device)
        types, guards = {}, dict[int, Guard]()
        for k, (param, value) in enumerate(zip(self._shown, values, strict=True)):
            if is_open(declared := self._kinds[param.name]) and not isinstance(declared, Shaped):
                kind = types[param.name] = _with_items(self._type_of(param, value), declared)
                if isinstance(kind, str):
                    guards[k] = Guard(type(value), kind == "int64")
        assert self._definition
        instance = self._instance(_checked(self._definition, self._kinds, types))
        arguments.arrange(instance.info, instance._shown, values, request[-1], {})
        return instance._run(values, request, device, self, guards)

    def _type_of(self, param: Param, value: Any) -> Any:
        """NumPy makes 64-bit scalars unasked, so those count as Python's own numbers."""
        where = arguments.where(self._outline, param)
        if isinstance(value, bool | np.bool_):
            return "bool"
        if isinstance(value, int) or type(value) is np.int64:
            return Plain("int32") if -(2**31) <= value < 2**31 or self._options.index_type == "int64" else "int64"
        if isinstance(value, float):
            return Plain("float32")
        if kind := record_type(type(value)) or (shaped_of(complex) if isinstance(value, complex) else None):
            return kind
        if isinstance(value, tuple | list):
            raise ArgumentTypeError(
                f"{where} must be a number or an array, not a {type(value).__name__}. Make an array of it, with "
                "np.array(), or annotate it as a vector, such as al.vec3."
            )
        dtype, ndim = arguments.type_of(self._outline, param, value)
        if (shaped := shaped_of(dtype)) and ndim < MAX_AXES:
            return ArrayType.of(shaped, ndim) if ndim else shaped
        if dtype_of(dtype) is None:
            raise ArgumentTypeError(f"{where} is of {dtype}, which the language lacks. It has {CHOICES}.")
        if ndim > MAX_AXES:
            raise ArgumentTypeError(f"{where} has {ndim} axes, and a kernel takes up to {MAX_AXES}. Use .reshape().")
        return ArrayType(dtype, ndim) if ndim else ir.value_type(dtype)


def _with_items(kind: Any, declared: Any) -> Any:
    """An argument's type, where its annotation says that its last axes are those of each item."""
    if (
        isinstance(declared, ArrayType)
        and isinstance(kind, ArrayType)
        and kind.ndim > len(declared.item)
        and not kind.item
    ):
        return ArrayType(kind.dtype, kind.ndim - len(declared.item), declared.item)
    return kind


def instance_types(definition: Definition, kinds: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The types for the open parameters of a kernel, from the arguments of `instance`."""
    name, types = definition.node.name, {}
    for param, annotation in given.items():
        kind = dtype_of(annotation) or shaped_of(annotation) or record_type(annotation)
        kind = types[param] = annotation if isinstance(annotation, ArrayType) else kind
        if param not in kinds or not (is_open(kinds[param]) or kinds[param] == kind):
            raise ArgumentTypeError(f"{name} has no open parameter {param!r}. Write {_example(definition, kinds)}.")
        if is_open(kind) or kind in ir.NARROW:
            raise ArgumentTypeError(
                f"{name}: {param}= takes a type such as al.f32 or al.Array[al.f32], not {annotation!r:.100}."
            )
    return _checked(definition, kinds, {param: kind for param, kind in types.items() if is_open(kinds[param])})


def _checked(definition: Definition, kinds: Mapping[str, Any], types: dict[str, Any]) -> dict[str, Any]:
    name = definition.node.name
    for param, kind in types.items():
        if kinds[param] and _outline(kinds[param]) != _outline(kind):
            raise ArgumentTypeError(f"{name}: argument {param!r} must be {_shown(kinds[param])}, not {_shown(kind)}.")
    bound: dict[TypeParameter, str] = {}
    try:
        bind(bound, [(param, kinds[param], kind) for param, kind in types.items()])
    except Refusal as refusal:
        raise ArgumentTypeError(f"{name}: {refusal} Convert the argument.") from None
    for param, kind in kinds.items():
        if is_open(kind) and param not in types and scalar_of(kind) not in bound:
            raise ArgumentTypeError(f"{name}: {param!r} needs a type too. Write {_example(definition, kinds)}.")
    return types


def _outline(kind: Any) -> Any:
    """What a type variable in it cannot change."""
    if isinstance(kind, ArrayType | Shaped):
        return replace(kind, dtype="") if isinstance(kind, ArrayType) else replace(kind, scalar="")
    return isinstance(kind, str | TypeParameter)


def unnamed(definition: Definition, kinds: Mapping[str, Any]) -> str:
    name = definition.node.name
    return (
        f"{name} is generic, and only its instances can be saved. Name each that you need, as in "
        f"`{name}_f32 = {_example(definition, kinds)}`, or give each parameter a type."
    )


def _example(definition: Definition, kinds: Mapping[str, Any]) -> str:
    """A parameter with no annotation has as many axes as the body gives it indices."""
    axes = dict[str, int]()
    for node in ast.walk(definition.node):
        count = 0
        while isinstance(node, ast.Subscript):
            count, node = count + len(getattr(node.slice, "elts", "1")), node.value
        if isinstance(node, ast.Name):
            axes[node.id] = max(axes.get(node.id, 0), count)
    shown = []
    for param, kind in kinds.items():
        if is_open(kind) and not isinstance(kind, Shaped):
            ndim = 0 if kind else min(axes.get(param, 0), MAX_AXES)
            guess = replace(kind, dtype="float32") if isinstance(kind, ArrayType) else ArrayType("float32", ndim)
            shown.append(f"{param}={_shown(guess if guess.ndim else 'float32')}")
    return f"{definition.node.name}.instance({', '.join(shown)})"


def _shown(kind: Any) -> str:
    if isinstance(kind, str):
        return type_named(kind).__name__ if isinstance(kind, Plain) else spelt(kind)
    return f"tuple[{', '.join(map(_shown, kind))}]" if isinstance(kind, tuple) else repr(kind)
