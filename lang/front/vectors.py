"""NumPy's operators on vectors, matrices and captured arrays: item by item, with broadcasting."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import ir
from .arithmetic import shared_form
from .builder import Builder
from .source import Refusal
from .values import Complex, Either, Table, Value, Vector, shape_of


def has_array(args: Sequence[Value]) -> bool:
    kinds = set(map(type, args))
    if Either in kinds:
        raise Refusal(
            "this may be a NumPy array or a tuple, say, whose operators differ: give it one kind on all paths."
        )
    return Vector in kinds or Table in kinds


def by_items(b: Builder, host: Callable[..., Any] | None, one: Callable[..., Value], *args: Value) -> Value:
    """What `host` gives for NumPy's arrays. With no `host`, or anything unknown till run time, `one` does each item."""
    known = [_on_host(arg) for arg in args]
    if host is None or any(each is None for each in known):
        return _broadcast(b, one, args)
    try:
        with np.errstate(all="ignore"):
            return b.capture(host(*known))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Refusal(f"NumPy refuses this: {error}") from None


def _on_host(value: Value) -> Any:
    if isinstance(value, Table):
        return value.original
    if isinstance(value, ir.Const):
        return np.dtype(value.type).type(value.value)
    if isinstance(value, tuple) and not isinstance(value, Vector | Complex):
        parts = [_on_host(item) for item in value]
        return None if any(part is None for part in parts) else tuple(parts)
    return value.real if isinstance(value, int | float) else None


def _broadcast(b: Builder, one: Callable[..., Value], args: Sequence[Value]) -> Value:
    b.budget.spend()
    axes = [len(shape_of(arg)) for arg in args]
    if not max(axes):
        return one(*args)
    rows = [arg if count == max(axes) else (arg,) for arg, count in zip(args, axes, strict=True)]
    if len(sizes := set(map(len, rows)) - {1}) > 1:
        raise Refusal(f"arrays of {' and '.join(map(str, sorted(sizes)))} items do not broadcast: slice the longer.")
    size = max(sizes, default=1)
    # Only what is repeated goes into variables, so that a product is fused with a sum as that of scalars is.
    rows = [row if len(row) == size else shared_form(b, row) for row in rows]
    return Vector(_broadcast(b, one, [row[k % len(row)] for row in rows]) for k in range(size))
