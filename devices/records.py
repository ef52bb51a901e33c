"""The uint32s that generated kernels leave for the host: the facts of a failure, and the lines that they print.

A value of 64 bits takes two, the low one first. A float16 comes as a float32. A *thread* is its global id on each axis.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import templates
from .dtypes import DTYPES

# An error word. Any code that fails stores its site's number at `SITE`. Ours exchanges it, and the one thread that
# finds 0 there writes the rest, and `OWN_SITE` last. From `FACTS` come the thread, and then the values of an `assert`,
# or an extent and an index for each axis of an array.
SITE, OWN_SITE, FORM, FACTS = range(4)
WORD_ITEMS = 34

# A log. Its lines start after `LINES`, and each is: its site's number, twice the `LAUNCH` plus 1 if its ids have 64
# bits, the thread on all three axes, and its values. `LAUNCH` is what `USED` was when the latest launch began.
USED, LAUNCH, LEFT_OUT, LEFT_OUT_HIGH, LINES = range(5)
ROOM = 2**18  # A line is kept if it starts within so many.
LOG_ITEMS = LINES + ROOM + 8 + 2 * templates.KINDS["print"]


class Form(NamedTuple):
    """What the facts in an error word are. Each field takes four bits, and the last all that are left."""

    thread_axes: int
    axes: int  # These three are of an access, as `templates.with_facts` takes them.
    items: int
    item_axes: int
    wide: int  # A bit for each id, extent and index in turn, which is set for an int64. The others are int32s.

    def packed(self) -> int:
        return sum(field << 4 * k for k, field in enumerate(self))

    @classmethod
    def unpacked(cls, bits: int) -> "Form":
        return cls(bits & 15, bits >> 4 & 15, bits >> 8 & 15, bits >> 12 & 15, bits >> 16)


def take(words: Iterator[int], dtypes: Sequence[str]) -> list[Any]:
    """The next values. Past the end of `words` they are 0."""
    values = []
    for dtype in map(DTYPES.__getitem__, dtypes):
        size = max(dtype.itemsize, 4)
        bits = next(words, 0) | (next(words, 0) << 32 if size == 8 else 0)
        data = bits.to_bytes(size, "little")
        if dtype.is_float:
            values.append(np.frombuffer(data, f"<f{size}")[0])
        else:
            values.append(int.from_bytes(data, "little", signed=dtype.kind == "signed"))
    return values


def told(kind: str, text: str, word: Sequence[int]) -> str:
    """The message of a site, with the facts in an error word, if it has any."""
    form, facts = Form.unpacked(word[FORM] if word[OWN_SITE] else 0), iter(word[FACTS:])
    numbers = take(facts, ["int64" if form.wide >> k & 1 else "int32" for k in range(form.thread_axes + 2 * form.axes)])
    thread, pairs = numbers[: form.thread_axes], numbers[form.thread_axes :]
    if kind in templates.KINDS:
        try:
            dtypes = templates.types_of(kind, text)
            text = templates.filled(text, take(facts, dtypes) if word[OWN_SITE] else [None] * len(dtypes))
        except templates.UNSOUND:  # Hand-written code may give its sites any kind.
            pass
    return templates.with_facts(text, thread, pairs[1::2], pairs[::2], form.items, form.item_axes)
