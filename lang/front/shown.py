"""A value of the front end as a debugger shows it."""

import collections
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from ...devices.convert import as_dtype
from .. import ir
from .random import Generator
from .values import Choice, Chosen, Complex, Record, Row, Tile, Value, Vector, Weak

Rng = collections.namedtuple("Rng", ["seed", "stream", "words_drawn"])


def on_host(value: Value, number: Callable[[ir.Expr], Any], array: Callable[[ir.Array], Any]) -> Any:
    """`number` gives an expression's value, and `array` a whole array as NumPy's. The rest stays as it is."""

    def shown(value: Value) -> Any:
        match value:
            case ir.Const():
                return value.value if value.type == "bool" else np.dtype(value.type).type(value.value)
            case Weak():
                return np.asarray(number(value.expr)).item()
            case Choice():
                return shown(value.if_true if number(value.condition) else value.if_false)
            case Chosen():
                return array(value.among[value.numbers.index(number(value.which))])
            case Row():
                whole = shown(value.whole)
                if value.item and value.item.is_complex:
                    whole = whole[..., 0] + 1j * whole[..., 1]
                return whole[shown(value.leading)]
            case Tile():
                tile = value.view.tile
                items = array(ir.Array(tile.name, tile.dtype, "shared", ())).astype(as_dtype(tile.dtype))
                return (items.T if value.view.transposed else items).reshape(value.shape)
            case ir.Array():
                return array(value)
            case Complex():
                return complex(*map(shown, value))
            case Vector():
                return np.array(list(map(shown, value)))
            case Record():
                make: Any = collections.namedtuple if value.kind.is_tuple else dataclasses.make_dataclass
                return make(value.kind.name, value.kind.fields)(*map(shown, value))
            case Generator():
                seed, stream = (int(shown(low)) | int(shown(high)) << 32 for low, high in (value._key, value._stream))
                return Rng(seed, stream, int(shown(value._drawn)))
            case tuple():
                return tuple(map(shown, value))
            case int() | float():
                return value.real
        return number(value) if isinstance(value, ir.Expr) else value

    return shown(value)
