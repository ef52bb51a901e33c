"""The types that users write in annotations and casts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ...devices.convert import as_dtype
from ...devices.dtypes import DTYPES
from ...devices.info import MAX_AXES
from ...registry import ArgumentTypeError
from ..ir import evaluate
from ..ir.operators import ITEMS

MAX_COMPONENTS = 16  # Along one axis of a vector or a matrix.


class _Int64(np.int64):
    pass


class _Float64(np.float64):
    pass


# A 32-bit kernel takes NumPy's own 64-bit scalars for plain numbers. These keep their type in any.
WIDE: dict[str, Any] = {"int64": _Int64, "float64": _Float64}


class _NumPyType:
    """What NumPy reads to take a type for a dtype. It is looked up late, as bfloat16's needs an import."""

    def __get__(self, _: object, owner: type["Scalar"]) -> np.dtype:
        return as_dtype(owner._name)


class Scalar:
    """Inside a kernel a call of a type is a cast. Outside, it makes a NumPy scalar, which a kernel may capture."""

    _name: ClassVar[str]
    dtype = _NumPyType()

    def __new__(cls, value: Any = 0) -> Any:
        number = value.item() if isinstance(value, np.generic) else value
        if not isinstance(number, int | float):
            raise ArgumentTypeError(f"al.{cls.__name__} takes one number, not {value!r}.")
        return WIDE.get(cls._name, cls.dtype.type)(evaluate.constant(number, cls._name).value)


def _scalar(dtype: str, doc: str) -> Any:
    fields = {"_name": dtype, "__doc__": doc, "__module__": "anydevice.lang"}
    return type(short(dtype), (Scalar,), fields)


def short(dtype: str) -> str:
    """The language's name for one of NumPy's: "f32" for "float32"."""
    return DTYPES[dtype].short


def spelt(dtype: str) -> str:
    """A type as a user writes it."""
    return dtype if dtype == "bool" else f"al.{short(dtype)}"


i32 = _scalar("int32", "A signed 32-bit integer.")
u32 = _scalar("uint32", "An unsigned 32-bit integer.")
i64 = _scalar("int64", "A signed 64-bit integer, on devices that have it.")
f16 = _scalar("float16", "A 16-bit float, on devices that have it.")
f32 = _scalar("float32", "A 32-bit float.")
f64 = _scalar("float64", "A 64-bit float, on devices that have it.")
bf16 = _scalar("bfloat16", "A bfloat16 in an array, on any device. Its value is an f32.")
i8 = _scalar("int8", "A signed byte in an array. Its value is an i32.")
u8 = _scalar("uint8", "An unsigned byte in an array. Its value is an i32.")
i16 = _scalar("int16", "A signed 16-bit integer in an array. Its value is an i32.")
u16 = _scalar("uint16", "An unsigned 16-bit integer in an array. Its value is an i32.")

BY_DTYPE: dict[str, type] = {t._name: t for t in (i32, u32, i64, f16, f32, f64, bf16, i8, u8, i16, u16)} | {
    "bool": bool
}
CHOICES = ", ".join(map(spelt, BY_DTYPE))


class Plain(str):
    """What `int` and `float` stand for: 32 bits as the items of an array, and elsewhere a Python number."""


_BUILTINS = {bool: "bool", int: Plain("int32"), float: Plain("float32")}


def type_named(dtype: str) -> type:
    return (float if dtype == "float32" else int) if isinstance(dtype, Plain) else BY_DTYPE[dtype]


def dtype_of(thing: object) -> str | None:
    """NumPy's name for a type of ours, of Python's or of NumPy's, or None if the language has no such type."""
    if isinstance(thing, type):
        if issubclass(thing, Scalar):
            return thing._name
        thing = thing.__name__ if issubclass(thing, np.generic) else _BUILTINS.get(thing)
    elif isinstance(thing, np.dtype):
        thing = thing.name
    return thing if isinstance(thing, str) and thing in ITEMS else None


def _kinds_of(bound: Any) -> list[str]:
    """The types that a `TypeVar`'s bound or constraint stands for. With none, any will do."""
    floats, integers = ([name for name in ITEMS if DTYPES[name].is_float == kind] for kind in (True, False))
    if bound is float or bound is np.floating:
        return floats
    if bound is int or bound is np.integer:
        return [name for name in integers if name != "bool"]
    return [str(dtype)] if (dtype := dtype_of(bound)) else []


@dataclass(frozen=True)
class TypeParameter:
    """A `TypeVar`, in a form that pickles by value."""

    name: str
    choices: tuple[str, ...]  # With none, any type will do.

    @classmethod
    def of(cls, variable: TypeVar) -> "TypeParameter":
        given = variable.__constraints__ or getattr(variable.__bound__, "__args__", None) or [variable.__bound__]
        return cls(variable.__name__, tuple(dict.fromkeys(dtype for each in given for dtype in _kinds_of(each))))

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Shaped:
    """A type of vectors, matrices or complex numbers. Outside a kernel its call makes NumPy's, for a kernel to read."""

    shape: tuple[int, ...]
    scalar: Any  # NumPy's name, or a `TypeParameter`.
    is_complex: bool = False

    @property
    def dtype(self) -> np.dtype:
        """With it, `np.zeros(n, al.vec3)` has the shape (n, 3)."""
        if self.is_complex:
            return np.result_type(self.scalar, np.complex64)
        return np.dtype((as_dtype(str(self.scalar)), self.shape))

    def __call__(self, *values: Any) -> Any:
        try:
            if self.is_complex:
                return self.dtype.type(complex(*values))
            numbers = self.arranged([np.asarray(value).tolist() for value in values])
            return np.array([BY_DTYPE[self.scalar](each) for each in numbers], self.dtype.base).reshape(self.shape)
        except (TypeError, ValueError) as error:
            raise ArgumentTypeError(f"cannot make an {self} of these: {error}") from None

    def arranged(self, values: Sequence[Any]) -> list[Any]:
        """The numbers of a vector or a matrix, row by row, from the arguments of its call. It raises ValueError."""
        count, flat = math.prod(self.shape), list(values)
        if len(self.shape) == 2 and any(map(_is_nested, flat)):
            flat = list(flat[0]) if len(flat) == 1 and any(map(_is_nested, flat[0])) else flat
            if any(not _is_nested(row) or len(row) != self.shape[1] for row in flat):
                raise ValueError(f"each of its rows has {self.shape[1]} numbers.")
        flat = [each for value in flat for each in (value if _is_nested(value) else [value])]
        if len(values) < 2 and not any(map(_is_nested, values)):
            if len(self.shape) == 2 and flat and getattr(flat[0], "value", flat[0]) != 0:
                raise ValueError("one number might fill it, or only its diagonal. Write np.eye(n) * x, or its rows.")
            return (flat or [0]) * count
        if len(flat) != count or any(map(_is_nested, flat)):
            raise ValueError(f"it has {count} numbers, and not {len(flat)}.")
        return flat

    def __repr__(self) -> str:
        if self.is_complex:
            return "complex" if isinstance(self.scalar, Plain) else {"float32": "al.c64"}.get(self.scalar, "complex128")
        kind = "vec" if len(self.shape) == 1 else "mat"
        if self.scalar == "float32" and len(set(self.shape)) == 1 and 2 <= self.shape[0] <= 4:
            return f"al.{kind}{self.shape[0]}"
        return f"al.{kind}({', '.join(map(str, self.shape))}, {_named(self.scalar)})"


def _is_nested(value: Any) -> bool:
    return isinstance(value, tuple | list)


def _named(dtype: Any) -> str:
    return spelt(dtype) if isinstance(dtype, str) else repr(dtype)


def _shaped(shape: tuple[Any, ...], items: Any) -> Any:
    scalar = TypeParameter.of(items) if isinstance(items, TypeVar) else items
    if not isinstance(scalar, TypeParameter) and (scalar := dtype_of(items)) is None:
        raise ArgumentTypeError(f"the components of a vector or a matrix are one of {CHOICES}, not {items!r:.100}.")
    if not all(isinstance(n, int | np.integer) and 1 <= n <= MAX_COMPONENTS for n in shape):
        raise ArgumentTypeError(f"each size of a vector or a matrix is from 1 to {MAX_COMPONENTS}, not {shape!r:.100}.")
    return Shaped(tuple(map(int, shape)), str(scalar) if isinstance(scalar, str) else scalar)


def vec(n: int, dtype: Any = f32) -> Any:
    """The type of vectors of `n` numbers."""
    return _shaped((n,), dtype)


def mat(rows: int, columns: int, dtype: Any = f32) -> Any:
    """The type of matrices of that size. They are stored row by row."""
    return _shaped((rows, columns), dtype)


vec2, vec3, vec4 = vec(2), vec(3), vec(4)
mat2, mat3, mat4 = mat(2, 2), mat(3, 3), mat(4, 4)
c64: Any = Shaped((2,), "float32", True)

_COMPLEX = {"complex": Plain("float32"), "complex64": "float32", "complex128": "float64"}


def shaped_of(thing: object) -> Shaped | None:
    """As `dtype_of`, for the types that have several numbers."""
    if isinstance(thing, type) and (thing is complex or issubclass(thing, np.complexfloating)):
        thing = thing.__name__
    elif isinstance(thing, np.dtype):
        thing = thing.name
    if isinstance(thing, str) and thing in _COMPLEX:
        return Shaped((2,), _COMPLEX[thing], True)
    return thing if isinstance(thing, Shaped) else None


@dataclass(frozen=True)
class ArrayType:
    dtype: Any  # NumPy's name, or a `TypeParameter`.
    ndim: int
    item: tuple[int, ...] = ()  # These two are those of its items' `Shaped`, whose axes come after its own.
    is_complex: bool = False

    @classmethod
    def of(cls, items: Any, ndim: int) -> "ArrayType":
        if isinstance(items, Shaped):
            scalar = str(items.scalar) if isinstance(items.scalar, str) else items.scalar
            return cls(scalar, ndim, items.shape, items.is_complex)
        return cls(items, ndim)

    @property
    def shaped(self) -> Shaped | None:
        return Shaped(self.item, self.dtype, self.is_complex) if self.item else None

    def __repr__(self) -> str:
        items = self.shaped or _named(self.dtype)
        if self.ndim > 3:
            return f"al.Array[{items}, {self.ndim}]"
        return f"al.Array{'' if self.ndim == 1 else f'{self.ndim}D'}[{items}]"


class Array:
    """`Array[T]` annotates an array of one dimension, and `Array[T, ndim]` one of up to six."""

    _ndim = 1

    if TYPE_CHECKING:  # What a parameter of this type offers inside a kernel.
        shape: tuple[int, ...]
        size: int
        ndim: int
        dtype: Any

        def __len__(self) -> int: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...

    def __class_getitem__(cls, item: Any) -> Any:
        item, ndim = item if cls is Array and isinstance(item, tuple) and len(item) == 2 else (item, cls._ndim)
        if not isinstance(ndim, int) or isinstance(ndim, bool) or not 1 <= ndim <= MAX_AXES:
            raise ArgumentTypeError(f"an al.Array has 1 to {MAX_AXES} axes, not {ndim!r}.")
        if isinstance(item, TypeVar | TypeParameter):
            return ArrayType(TypeParameter.of(item) if isinstance(item, TypeVar) else item, int(ndim))
        if shaped := shaped_of(item):
            if ndim + len(shaped.shape) > MAX_AXES:
                raise ArgumentTypeError(f"with those of its items, an al.Array has up to {MAX_AXES} axes.")
            return ArrayType.of(shaped, int(ndim))
        if (dtype := dtype_of(item)) is None:
            raise ArgumentTypeError(
                f"the items of an al.{cls.__name__} are one of {CHOICES}, or vectors, matrices or complex numbers, "
                f"not {item!r}.{' Make a class of arrays, with one for each field.' * isinstance(item, type)}"
            )
        return ArrayType(str(dtype), int(ndim))


class Array2D(Array):
    """`Array2D[T]` annotates a buffer of two dimensions, indexed as `a[row, column]`."""

    _ndim = 2


class Array3D(Array):
    """`Array3D[T]` annotates a buffer of three dimensions."""

    _ndim = 3
