"""The text of a kernel's `print`, of an `assert` that shows values, and of a failure. The device sends only numbers.

A template is JSON: a list of strings, which are shown as they are, and of `[dtype, format spec]`, each for one value.
"""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .dtypes import DTYPES

KINDS = {"print": 256, "values": 8}  # Each kind of site whose message is a template, and the most values in one.

Part = str | tuple[str, str]
UNSOUND = (TypeError, ValueError, LookupError, ArithmeticError, RecursionError)  # What any other text may raise.

_LONG_NUMBER = re.compile(r"\d{4}")


def dumps(parts: Sequence[Part]) -> str:
    return json.dumps(parts, separators=(",", ":"))


def types_of(kind: str, text: str) -> list[str]:
    """Of its values. One that is not sound raises one of `UNSOUND`."""
    fields = [part for part in _parts(text) if not isinstance(part, str)]
    if len(fields) > KINDS[kind]:
        raise ValueError(f"this shows {len(fields)} numbers, and the most is {KINDS[kind]}")
    for dtype, spec in fields:
        check_spec(spec)
        _shown(dtype, spec, 0)
    return [dtype for dtype, _ in fields]


def check_spec(spec: str) -> None:
    """Refuse one that could take any amount of memory, or fail for some values."""
    if _LONG_NUMBER.search(spec) or spec.endswith("c"):
        raise ValueError("a width or a precision has up to three digits, and no number is shown as a character")


def filled(text: str, values: Sequence[Any]) -> str:
    given = iter(values)
    return "".join(part if isinstance(part, str) else _shown(*part, next(given)) for part in _parts(text))


def with_facts(
    message: str,
    thread: Sequence[int],
    index: Sequence[int] = (),
    shape: Sequence[int] = (),
    items: int = 1,
    item_axes: int = 0,
) -> str:
    """A site's message, with the thread that failed there: its global id on each axis that the launch's tags name.

    A bad access also has an index for each axis of `shape`, and takes so many `items` along the last. The last
    `item_axes` lie within one item of the array, as the user sees it.
    """
    facts = []
    for axis, (first, extent) in enumerate(zip(index, shape, strict=True)):
        last = first + (items - 1 if axis == len(shape) - 1 else 0)
        if first < 0 or last >= extent:
            own = len(shape) - item_axes
            which = f"index {first}" if first == last else f"index {first} to {last}"
            facts.append(f"{which} on axis {axis} of shape {tuple(shape[:own] if axis < own else shape)}")
            break
    if thread:
        facts.append(f"in thread {tuple(thread) if len(thread) > 1 else thread[0]}")
    if not facts:
        return message
    return f"{message} It was {', '.join(facts)}." if message.endswith(".") else f"{message} ({', '.join(facts)})"


@functools.lru_cache(1024)
def _parts(text: str) -> list[Part]:
    return [part if isinstance(part, str) else (part[0], part[1]) for part in json.loads(text)]


def _shown(dtype: str, spec: str, value: Any) -> str:
    """With no spec, a float has the fewest digits that tell it from others of its type."""
    if value is None:  # It did not arrive.
        return "?"
    number = np.dtype(DTYPES[dtype].name).type(value)
    return format(number.item(), spec) if spec else str(number)
