"""A function's calling convention, as data. Backends read it, so it lives below `modules`, which exports it."""

import dataclasses
import json
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..registry import ArgumentError, FormatError
from .dtypes import DTYPES
from .hidden import HIDDEN, INDEXING, OF_ARGUMENT

SHARED_TAGS = ("tir.use_dyn_shared_memory", "tirx.use_dyn_shared_memory")
LAUNCH_TAGS = (*(f"{kind}.{axis}" for kind in ("blockIdx", "threadIdx") for axis in "xyz"), *SHARED_TAGS)
MAX_PARAMS = 4096
MAX_AXES = 6  # Whose extents a function can be told.
MAX_RECORD_BYTES = 2**16
_HIDDEN_BY_KIND = {kind: tuple(name for name in HIDDEN if HIDDEN[name].kind == kind) for kind in ("scalar", "buffer")}


def _need(holds: object, what: str, value: object) -> None:
    if not holds:
        raise ArgumentError(f"{what}, not {reprlib.repr(value)}.")


def _is_count(value: object, least: int = 0, most: int = 2**32) -> bool:
    return type(value) is int and least <= value <= most


def _dtype_name(dtype: Any) -> str | None:
    if dtype is None or (isinstance(dtype, str) and dtype in DTYPES):
        return dtype
    name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else None
    _need(name in DTYPES, f"a dtype must be one of {', '.join(DTYPES)}", dtype)
    return name


def _tuple(value: Any, what: str) -> tuple[Any, ...]:
    _need(isinstance(value, list | tuple), f"{what} must be a list or tuple", value)
    return tuple(value)


@dataclass(frozen=True)
class Param:
    """One parameter of a device function.

    CUDA takes a scalar at its own width. WGSL and wasm widen one narrower than 32 bits to i32, u32 or f32.
    Where no parameter has a `binding`, WGSL follows TVM: in group 0, the i-th buffer is binding i, and the
    next binding is a uniform struct of the scalars, in order, each aligned to its own size.
    """

    name: str
    kind: str  # "buffer", "scalar", or "either": wasm's i32, which is an integer or any buffer's address.
    dtype: str | None = None  # Of the scalar or of the elements. None: a buffer of any dtype.
    _: dataclasses.KW_ONLY
    writable: bool = True
    ndim: int | None = None  # None: any shape.
    align: int = 1  # A buffer at an offset that is no multiple of this is copied in and back.
    min_bytes: int = 0  # The least that the code needs of a buffer; in WGSL, also the size of a scalar's uniform.
    binding: tuple[int, int] | None = None  # WGSL: group and binding of the buffer, or of a scalar's uniform.
    offset: int | None = None  # WGSL: a scalar's byte offset in its uniform. With one, a float16 is not widened.
    uniform: bool = False  # WGSL: the buffer is bound as a uniform.
    # WGSL: the bytes of data in each item of the array, and the greater distance from one item to the next.
    stride: tuple[int, int] | None = None
    # A scalar that is given by keyword alone, as WGSL's `override`. A backend gets None for one that is left out.
    override: bool = False
    optional: bool = False
    # A vector or struct by value: the (path, dtype, byte offset, count) of each member. A backend gets `min_bytes`.
    fields: tuple[tuple[str, str, int, int], ...] = ()
    item: tuple[int, ...] = ()  # The extents that a buffer's last axes must have, as each item is a vector or a matrix.
    is_complex: bool = False  # The caller's array is of complex numbers, which the code takes as an `item` of (2,).
    # The way to it from one of the caller's arguments, whose name is first: by attributes, and by indices.
    part: tuple[str | int, ...] = ()
    hidden: str | None = None  # Filled in by the launcher; see `hidden.HIDDEN`.
    of: int = 0
    axis: int = 0

    def __post_init__(self) -> None:
        _need(isinstance(self.name, str), "a parameter's name must be a str", self.name)
        its = f"parameter {self.name!r}:"
        _need(self.kind in ("buffer", "scalar", "either"), f"{its} kind must be buffer, scalar or either", self.kind)
        object.__setattr__(self, "dtype", _dtype_name(self.dtype))
        if self.kind != "buffer" or self.hidden:
            _need(self.dtype, f"{its} a scalar or hidden parameter needs a dtype", self.dtype)
        _need(self.kind == "buffer" or self.dtype != "bfloat16", f"{its} bfloat16 must be in a buffer", self.kind)
        for flag in (self.writable, self.uniform, self.override, self.optional):
            _need(isinstance(flag, bool), f"{its} writable, uniform, override and optional must be bools", flag)
        _need(self.ndim is None or _is_count(self.ndim, 0, 64), f"{its} ndim must be None or 0 to 64", self.ndim)
        _need(self.align in [2**k for k in range(9)], f"{its} align must be a power of two up to 256", self.align)
        for count in (self.align, self.min_bytes, self.of, 0 if self.offset is None else self.offset):
            _need(_is_count(count), f"{its} sizes and offsets must be integers from 0 to 2**32", count)
        last = MAX_AXES - 1 if self.hidden in tuple(OF_ARGUMENT) else 2
        _need(_is_count(self.axis, 0, last), f"{its} axis must be from 0 to {last}", self.axis)
        for field, what, least in (("binding", "(group, binding)", 0), ("stride", "(data, distance)", 1)):
            if (pair := getattr(self, field)) is not None:
                pair = _tuple(pair, f"{its} {field}")
                _need(len(pair) == 2 and all(_is_count(n, least) for n in pair), f"{its} {field} must be {what}", pair)
                object.__setattr__(self, field, pair)
        if self.fields != () or self.override or self.optional:
            self._check_scalar(its)
        if self.item != () or self.part != () or self.is_complex is not False:
            self._check_part(its)
        choices = _HIDDEN_BY_KIND.get(self.kind, ())
        _need(self.hidden in (None, *choices), f"{its} hidden must be None or one of {choices}", self.hidden)
        if self.hidden and self.kind == "scalar":
            counts = self.dtype in ("int32", "uint32", "int64")
            _need(counts, f"{its} a hidden scalar must be int32, uint32 or int64", self.dtype)

    def _check_part(self, its: str) -> None:
        item, part = _tuple(self.item, f"{its} item"), _tuple(self.part, f"{its} part")
        fits = len(item) < (self.ndim or 0) and all(_is_count(extent, 1, 2**16) for extent in item)
        _need(fits or not item, f"{its} item must be extents, for fewer axes than ndim", item)
        steps = all(_is_count(step, 0, MAX_PARAMS) or type(step) is str and step.isidentifier() for step in part)
        named = not part or (type(part[0]) is str and len(part) <= 32 and not (self.hidden or self.override))
        _need(steps and named, f"{its} part must be a visible argument's name, then names and indices", part)
        pairs = self.is_complex is True and item == (2,) and self.dtype in ("float32", "float64")
        _need(pairs or self.is_complex is False, f"{its} complex numbers are pairs of float32 or float64", item)
        object.__setattr__(self, "item", item)
        object.__setattr__(self, "part", part)

    def _check_scalar(self, its: str) -> None:
        _need(self.kind == "scalar" and not self.hidden, f"{its} only a visible scalar may be that", self.kind)
        _need(self.override or not self.optional, f"{its} an optional parameter must be an override", self.override)
        fields = tuple(_tuple(field, f"{its} each of fields") for field in _tuple(self.fields, f"{its} fields"))
        for field in fields:
            sound = [type(part) for part in field] == [str, str, int, int] and field[1] in DTYPES.keys() - {"bfloat16"}
            sound = sound and 0 <= field[2] < field[2] + field[3] * np.dtype(field[1]).itemsize <= self.min_bytes
            _need(sound, f"{its} a field is (path, dtype, offset, count), within min_bytes", field)
        _need(self.min_bytes <= MAX_RECORD_BYTES, f"{its} it may take {MAX_RECORD_BYTES:,} bytes", self.min_bytes)
        object.__setattr__(self, "fields", fields)


@dataclass(frozen=True)
class FunctionInfo:
    """The whole calling convention of one device function. A backend gets one argument for each of `params`."""

    name: str
    params: tuple[Param, ...] = ()
    # What the values after the arguments mean, in a call of TVM's packed style.
    launch_tags: tuple[str, ...] = ("blockIdx.x", "threadIdx.x")
    _: dataclasses.KW_ONLY
    block: tuple[int, int, int] | None = None  # Set where the code fixes it.
    symbol: str | None = None  # The entry point's name in the code, where that is not `name`.
    # The dtype that a call returns: from the hidden "result" buffer if there is one, else from the backend's launch.
    result: str | None = None
    shared_bytes: int = 0  # Static shared memory, where known.
    # (kind, message) of each place where the code can fail. Kind "index" raises IndexError, any other DeviceError.
    sites: tuple[tuple[str, str], ...] = ()
    # (feature, where the code uses it): a device without that feature refuses the function.
    requires: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        _need(isinstance(self.name, str) and self.name, "a function's name must be a str", self.name)
        its = f"function {self.name!r}:"
        for field in ("params", "launch_tags"):
            object.__setattr__(self, field, _tuple(getattr(self, field), f"{its} {field}"))
        for field in ("sites", "requires"):
            pairs = tuple(_tuple(pair, f"{its} each of {field}") for pair in _tuple(getattr(self, field), field))
            _need(all([type(x) for x in pair] == [str, str] for pair in pairs), f"{its} {field} are str pairs", pairs)
            object.__setattr__(self, field, pairs)
        if self.block is not None:
            block = (self.block,) if isinstance(self.block, int) else _tuple(self.block, f"{its} block")
            _need(1 <= len(block) <= 3 and all(_is_count(n, 1) for n in block), f"{its} block is 1 to 3 counts", block)
            object.__setattr__(self, "block", (*block, 1, 1)[:3])
        object.__setattr__(self, "result", _dtype_name(self.result))
        _need(isinstance(self.symbol, str | None), f"{its} symbol must be a str", self.symbol)
        _need(_is_count(self.shared_bytes), f"{its} shared_bytes must be a count", self.shared_bytes)
        for tag in self.launch_tags:
            _need(tag in LAUNCH_TAGS, f"{its} a launch tag must be one of {', '.join(LAUNCH_TAGS)}", tag)
        _need(len(set(self.launch_tags)) == len(self.launch_tags), f"{its} launch tags must differ", self.launch_tags)
        _need(len(self.params) <= MAX_PARAMS, f"{its} there may be up to {MAX_PARAMS} parameters", len(self.params))
        for param in self.params:
            _need(isinstance(param, Param), f"{its} each parameter must be a Param", param)
        for param in self.params:
            self._check_hidden(param, its)

    def _check_hidden(self, param: Param, its: str) -> None:
        if param.hidden in OF_ARGUMENT:
            array = self.params[param.of] if param.of < len(self.params) else None
            sound = array and array.kind == "buffer" and array.dtype and not array.hidden
            sound = sound and array and (param.hidden not in ("shape", "stride") or param.axis < (array.ndim or 0))
            _need(sound, f"{its} {param.name!r} must be of a buffer that has a dtype and that axis", param.of)
        if param.hidden == "result":
            _need(param.dtype == self.result, f"{its} the result buffer must be of {self.result}", param.dtype)

    @property
    def entry(self) -> str:
        """The entry point's name in the code."""
        return self.symbol or self.name

    def to_json(self) -> str:
        """This convention as JSON. Fields at their defaults are left out."""
        return json.dumps(_changed(self) | {"params": [_changed(param) for param in self.params]}, sort_keys=True)

    @classmethod
    def from_json(cls, text: str | bytes) -> "FunctionInfo":
        """The inverse of `to_json`."""
        try:
            fields = {"params": []} | json.loads(text)
            return cls(**fields | {"params": [Param(**param) for param in fields["params"]]})
        except (TypeError, ValueError, RecursionError) as error:
            raise FormatError(f"this is not a function's info as to_json writes it: {error}") from None


def index_type(info: FunctionInfo) -> str:
    """That of a function's ids and shapes."""
    return "int64" if any(param.hidden in INDEXING and param.dtype == "int64" for param in info.params) else "int32"


def _changed(record: Param | FunctionInfo) -> dict[str, Any]:
    return {f.name: value for f in dataclasses.fields(record) if (value := getattr(record, f.name)) != f.default}
