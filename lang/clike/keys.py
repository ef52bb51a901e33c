"""The keys that a printer's tables may have. Any other is never looked up, and so is likely to be misspelt."""

from collections.abc import Iterable, Iterator

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.operators import ATOMICS, INTERNAL, SAVED_OPERATORS
from .forms import FORMS

_HEADS = {
    *(key.partition(".")[0] for key in FORMS),
    *SAVED_OPERATORS,
    *INTERNAL,
    *(f"atomic_{op}" for op in ATOMICS),
    *(f"to_{type}" for type in ir.VALUES),
    *("local_id", "block_id", "barrier", "fence", "pack", "unpack", "aligned", "rem", "run_time"),
    *("shuffle", "ballot", "mulhi_by_64"),
}
_TAILS = {*DTYPES, "signed", "int", "float", "global", "shared", "local"}


def complaints(forms: Iterable[str], types: Iterable[str]) -> Iterator[str]:
    for key in forms:
        head, dot, tail = str(key).partition(".")
        if head not in _HEADS:
            yield f"the key {key!r} of its `forms` is never used.{_suggestion(head, _HEADS)}"
        elif dot and tail not in _TAILS:
            yield f"the key {key!r} of its `forms` is never used.{_suggestion(tail, _TAILS)}"
    for key in types:
        if key not in DTYPES:
            yield f"the key {key!r} of its `types` is never used.{_suggestion(str(key), DTYPES)}"


def _suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, sorted(known), 1)
    return f" Did you mean {close[0]!r}?" if close else ""
