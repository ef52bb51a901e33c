"""Characters that get into CUDA C++ or PTX from a web page or a terminal. Most are invisible in a compiler's log."""

import re
import unicodedata

_PIECE = re.compile(
    r"""//[^\r\n]* | /\*.*?(?:\*/|\Z) | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.){0,8}+' | (\x1b|[^\x00-\x7f\w])""",
    re.VERBOSE | re.DOTALL,
)


def stray(code: str) -> str | None:
    """A sentence on the first one outside comments and literals."""
    match = next((each for each in _PIECE.finditer(code) if each[1]), None)
    if match is None:
        return None
    line = code[code.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
    name = unicodedata.name(match[1], "a control character").lower()
    return f"U+{ord(match[1]):04X} ({name}) is not code: retype it, or take it out of the line {line!r:.200}."
