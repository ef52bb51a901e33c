"""What a kernel tells the host in words: f-strings, `print` and a failed `assert`. And `breakpoint`."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...devices import templates
from .. import ir
from ..ir.nodes import Breakpoint, Report
from .arithmetic import settle
from .builder import Builder
from .choices import opened
from .intrinsics import Intrinsic
from .source import Refusal
from .types import dtype_of
from .values import NUMBER, Complex, Record, Tile, Value, Vector, Weak, describe

_MOST_CHARACTERS = 4096
_CONVERSIONS = {"": lambda value: value, "s": str, "r": repr, "a": ascii}


@dataclass(frozen=True)
class Text:
    """A string with numbers in it that are known only at run time. Each has its format spec."""

    parts: tuple[str | tuple[ir.Expr, str], ...]
    __name__ = "f-string"


def joined(texts: Sequence[str | Text]) -> str | Text:
    parts = [part for text in texts for part in (text.parts if isinstance(text, Text) else (text,))]
    runs = itertools.groupby(parts, lambda part: isinstance(part, str))
    parts = [each for is_text, run in runs for each in (["".join(map(str, run))] if is_text else run)]
    if sum(len(part) if isinstance(part, str) else 1 for part in parts) > _MOST_CHARACTERS:
        raise Refusal(f"a string in a kernel has at most {_MOST_CHARACTERS:,} characters: shorten it.")
    return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else Text(tuple(parts))


def formatted(b: Builder, value: Value, spec: str | Text = "", conversion: str = "") -> str | Text:
    """A field of an f-string. The spec of a vector, or of any other value that has parts, is that of each number."""
    b.budget.spend()
    if isinstance(spec, Text):
        raise Refusal("a format spec must be known at compile time: write its width and precision as constants.")
    if isinstance(value, Text) and not spec:
        return value
    if isinstance(value := opened(b, value), Record):
        pairs = zip(value.kind.fields, value, strict=True)
        items = [each for name, item in pairs for each in (", ", f"{name}=", _inner(b, item, spec))]
        return joined([f"{value.kind}(", *items[1:], ")"])
    if isinstance(value, Complex):
        return joined(["complex", formatted(b, tuple(value), spec)])
    if isinstance(value, tuple):
        start, end = "[]" if isinstance(value, Vector) else ("(", ",)" if len(value) == 1 else ")")
        items = [each for item in value for each in (", ", _inner(b, item, spec))]
        return joined([start, *items[1:], end])
    try:
        if isinstance(value, int | float | str | None):
            templates.check_spec(spec)
            return format(_CONVERSIONS[conversion](value.real if isinstance(value, int | float) else value), spec)
        if isinstance(value, NUMBER):
            if conversion and spec:
                raise ValueError(f"a number that is known only at run time takes a spec or !{conversion}, and not both")
            number = b.copy(value.expr if isinstance(value, Weak) else settle(b, value))
            templates.types_of("print", templates.dumps([(number.type, spec)]))
            return Text(((number, spec),))
    except (TypeError, ValueError, OverflowError) as error:
        raise Refusal(f"{describe(value)} cannot be shown as {spec!r:.40}: {error}.") from None
    if dtype := dtype_of(value):
        return str(dtype)
    hint = "store it, or stop at a breakpoint() on the device debug" if isinstance(value, Tile) else "pass its items"
    raise Refusal(f"a kernel shows numbers, strings and what is made of those, not {describe(value)}: {hint}.")


def _inner(b: Builder, value: Value, spec: str) -> str | Text:
    """A part of a value. A spec that is meant for its floats does not suit a string, or a bool."""
    is_word = isinstance(value, str | None) or getattr(value, "type", None) == "bool"
    return formatted(b, value, "" if is_word else spec, "r" * isinstance(value, str))


def fail(b: Builder, message: Value) -> None:
    """Where an assertion does not hold."""
    text = "" if message is None else formatted(b, message)
    if isinstance(text, Text):
        _report(b, "values", joined([b.heading(), "an assertion failed: ", text]))
    elif (site := b.site("assert", f"an assertion failed{f': {text[:500]}' if text else '.'}")) is not None:
        b.emit(ir.Fail(site))


def _report(b: Builder, kind: str, text: str | Text) -> None:
    parts = text.parts if isinstance(text, Text) else (text,)
    template = templates.dumps([part if isinstance(part, str) else (part[0].type, part[1]) for part in parts])
    try:
        templates.types_of(kind, template)
    except ValueError as error:
        raise Refusal(f"{error}: show fewer.") from None
    values = tuple(part[0] for part in parts if not isinstance(part, str))
    b.emit(Report(values, b.sites.setdefault((kind, template), len(b.sites))))


def _print(b: Builder, /, *values: Value, sep: Value = None, end: Value = None, flush: Value = None) -> None:
    if not isinstance(sep, str | None) or not isinstance(end, str | None):
        raise Refusal("`sep` and `end` must be strings that are known at compile time.")
    pieces = [each for value in values for each in (" " if sep is None else sep, formatted(b, value))]
    _report(b, "print", joined([*pieces[1:], "\n" if end is None else end]))


BUILTINS: dict[Any, Intrinsic] = {
    print: Intrinsic(_print, "print"),
    breakpoint: Intrinsic(lambda b, /: b.emit(Breakpoint()), "breakpoint"),
}
