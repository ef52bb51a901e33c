"""The functions of `al` for vectors and matrices."""

import cmath
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import ir
from . import complexes
from .arithmetic import apply, cast, shared_form
from .builder import Builder
from .intrinsics import BUILTINS, Intrinsic
from .operators import matmul, operate, sum_of_products
from .promotion import common_type
from .source import Refusal
from .types import MAX_COMPONENTS, Plain, mat, vec
from .values import Complex, Tile, Value, Vector, constant_dtype, constant_int, describe, items, shape_of
from .vectors import by_items

_MOST_ROWS = 4  # Past this, cofactors are too many, and too inexact.


def as_vector(value: Value) -> Value:
    """A tuple, of tuples too, as a vector or a matrix."""
    if not shape_of(value):
        return value
    if len(set(map(shape_of, value))) > 1:
        raise Refusal("these rows differ in length.")
    return Vector(map(as_vector, value))


def _vectors(b: Builder, *values: Value) -> tuple[Vector, ...]:
    for value in values:
        if len(shape_of(value)) != 1 or not value:
            hint = "write a @ b, or a[:, None] * b" if isinstance(value, Tile) else "make one, as with al.vec3(x, y, z)"
            raise Refusal(f"a vector is needed here, not {describe(value)}: {hint}.")
    return shared_form(b, tuple(map(as_vector, values)))


def transposed(value: Vector) -> Vector:
    return Vector(map(Vector, zip(*as_vector(value), strict=True))) if len(shape_of(value)) == 2 else value


@Intrinsic
def dot(b: Builder, /, u: Value, v: Value) -> Value:
    """The sum of the products of two vectors' components."""
    return matmul(b, *_vectors(b, u, v))


@Intrinsic
def cross(b: Builder, /, u: Value, v: Value) -> Value:
    """The cross product of two vectors of 3. Of two of 2, it is a number."""
    u, v = _vectors(b, u, v)
    if len(u) != len(v) or len(u) not in (2, 3):
        raise Refusal(f"cross takes two vectors of 3 or of 2, not of {len(u)} and of {len(v)}.")
    pairs = [(1, 2), (2, 0), (0, 1)] if len(u) == 3 else [(0, 1)]
    parts = [operate(b, "sub", operate(b, "mul", u[i], v[j]), operate(b, "mul", u[j], v[i])) for i, j in pairs]
    return Vector(parts) if len(u) == 3 else parts[0]


def _square(b: Builder, v: Vector) -> Value:
    """Of its length. Integers become floats first, so that they do not wrap."""
    parts = [x for each in v for x in complexes.as_complex(b, each)[: 1 + isinstance(each, Complex)]]
    return sum_of_products(b, parts, parts)


@Intrinsic
def length(b: Builder, /, v: Value) -> Value:
    """`sqrt(dot(v, v))`."""
    return apply(b, "sqrt", _square(b, *_vectors(b, v)))


@Intrinsic
def normalize(b: Builder, /, v: Value) -> Value:
    """The vector of length 1 along `v`. That of zeros is NaN."""
    [v] = _vectors(b, v)
    return operate(b, "mul", v, apply(b, "rsqrt", _square(b, v)))


@Intrinsic
def outer(b: Builder, /, u: Value, v: Value) -> Value:
    """The matrix of each `u[i] * v[j]`."""
    u, v = _vectors(b, u, v)
    return Vector(operate(b, "mul", v, each) for each in u)


class _Minors:
    """Determinants of parts of a square matrix. Each is worked out once."""

    def __init__(self, b: Builder, m: Value) -> None:
        if len(shape := shape_of(m)) != 2 or shape[0] != shape[1] or shape[0] > _MOST_ROWS:
            raise Refusal(f"a square matrix of up to {_MOST_ROWS} rows is needed here, not {describe(m)}.")
        self._b, self._m, self.all = b, shared_form(b, as_vector(m)), tuple(range(len(m)))
        self.of = functools.cache(self._of)

    def _of(self, rows: tuple[int, ...], columns: tuple[int, ...]) -> Value:
        if len(rows) < 2:
            return self._m[rows[0]][columns[0]] if rows else 1
        total = None
        for k, column in enumerate(columns):
            term = operate(self._b, "mul", self._m[rows[0]][column], self.of(rows[1:], _without(columns, k)))
            total = term if total is None else operate(self._b, "sub" if k % 2 else "add", total, term)
        return shared_form(self._b, total)

    def cofactor(self, row: int, column: int) -> Value:
        minor = self.of(_without(self.all, row), _without(self.all, column))
        return operate(self._b, "neg", minor) if (row + column) % 2 else minor


def _without(places: tuple[int, ...], k: int) -> tuple[int, ...]:
    return places[:k] + places[k + 1 :]


@Intrinsic
def det(b: Builder, /, m: Value) -> Value:
    """The determinant of a matrix of up to 4 x 4."""
    minors = _Minors(b, m)
    return minors.of(minors.all, minors.all)


@Intrinsic
def inverse(b: Builder, /, m: Value) -> Value:
    """The inverse of a matrix of up to 4 x 4, by cofactors. That of a singular one is infinite or NaN."""
    minors = _Minors(b, m)
    adjugate = Vector(Vector(minors.cofactor(column, row) for column in minors.all) for row in minors.all)
    return operate(b, "mul", adjugate, operate(b, "div", 1, minors.of(minors.all, minors.all)))


def _type_maker(make: Callable[..., Any], sizes: int) -> Intrinsic:
    """`al.vec` or `al.mat`, as a kernel calls it."""

    def lower(b: Builder, /, *args: Value, **named: Value) -> Value:
        try:
            return make(*(constant_int(size, "a size") for size in args[:sizes]), *args[sizes:], **named)
        except TypeError as error:
            raise Refusal(error) from None

    return Intrinsic(lower, make.__name__)


def flat(value: Value) -> tuple[Value, ...]:
    return tuple(each for part in value for each in flat(part)) if shape_of(value) else (value,)


def _array(b: Builder, /, values: Value, dtype: Value = None) -> Value:
    """Its numbers get one type."""
    vector = as_vector(items(values))
    if dtype is None and Complex in map(type, flat(vector)):
        return by_items(b, None, functools.partial(complexes.as_complex, b), vector)
    if dtype is None:
        numbers = flat(vector)
        typed = any(isinstance(each, ir.Expr) for each in numbers)
        kind = common_type(numbers) if typed else Plain("float32" if common_type(numbers) in ir.FLOATS else "int32")
    else:
        kind = constant_dtype(dtype)
    return by_items(b, None, lambda x: cast(b, x, kind), vector)


def _zeros(b: Builder, /, shape: Value, dtype: Value = None) -> Value:
    value: Value = 0.0
    for size in reversed(shape if isinstance(shape, tuple) and len(shape) < 3 else (shape,)):
        value = (value,) * _size(size)
    return _array(b, value, dtype)


def _size(size: Value) -> int:
    if not 1 <= (count := constant_int(size, "a size")) <= MAX_COMPONENTS:
        raise Refusal(
            f"each size of a vector or a matrix is from 1 to {MAX_COMPONENTS}: for more, use al.local, or al.zeros "
            "for a tile."
        )
    return count


def _trace(b: Builder, /, m: Value) -> Value:
    if len(shape := shape_of(m)) != 2:
        raise Refusal(f"a matrix is needed here, not {describe(m)}.")
    return _over_all(sum)(b, tuple(m[k][k] for k in range(min(shape))))


def _over_all(function: Callable[..., Any]) -> Callable[..., Value]:
    return lambda b, /, values: BUILTINS[function]._lower(b, flat(values))


def _eye(b: Builder, /, n: Value, *, dtype: Value = None) -> Value:
    places = range(_size(n))
    return _array(b, tuple(tuple(float(i == j) for j in places) for i in places), dtype)


_FORMULAS: dict[Any, Callable[..., Value]] = {
    np.array: _array,
    np.zeros: _zeros,
    np.trace: _trace,
    np.transpose: lambda b, /, m: transposed(m),
    **dict.fromkeys((np.eye, np.identity), _eye),
    **{getattr(np, each.__name__): _over_all(each) for each in (sum, any, all)},
    **dict.fromkeys((np.dot, np.matmul), lambda b, /, x, y: matmul(b, as_vector(x), as_vector(y))),
    np.conjugate: complexes.conjugate,
    **dict.fromkeys((np.angle, cmath.phase), complexes.phase),
    cmath.rect: complexes.rect,
    **{getattr(cmath, name): complexes.FUNCTIONS[name] for name in ("exp", "log", "sqrt", "sin", "cos")},
}
NAMESAKES: dict[Any, Intrinsic] = {
    **{np.cross: cross, np.outer: outer, np.linalg.norm: length, np.linalg.det: det, np.linalg.inv: inverse},
    **{vec: _type_maker(vec, 1), mat: _type_maker(mat, 2)},
    **{key: Intrinsic(lower, key.__name__) for key, lower in _FORMULAS.items()},
}
