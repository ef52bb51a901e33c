"""Where an operand needs brackets. A form is plain text, so this goes by how the text looks."""

import re

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_PRODUCTS = {"*", "/", "%"}
_SUMS = _PRODUCTS | {"+", "-"}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}
# Operator -> those that need no brackets in its left operand, and in its right. C and WGSL agree on these.
_TIGHTER = {
    **dict.fromkeys("+-", (_SUMS, _PRODUCTS)),
    **dict.fromkeys(_COMPARISONS, (_SUMS, _SUMS)),
    **{each: (_SUMS | _COMPARISONS | {each},) * 2 for each in ("&&", "||")},
    **{each: ({each}, set()) for each in "*&|"},
}


def bracketed(text: str, before: str, after: str) -> str:
    """An operand as it must stand between two parts of a form."""
    if text.isidentifier():
        return text
    outline, found = text, " " in text
    while found:
        outline, found = _BRACKETS.subn("_", outline)
    operators = set(outline.split()[1::2])
    if (not before or before.endswith(("(", "[", ", ", " = "))) and after[:1] in ("", ")", "]", ",", ";"):
        bare = "<" not in operators or after[:1] != ","  # WGSL reads `f(a < b, c > d)` as a template.
    elif not operators:
        spaced = before[-1:] in ("", " ") and after[:1] in ("", " ", ")", ",", ";")
        bare = spaced or text[0] not in "-~!&*("
    else:
        whole = (before + "$_" + after).split()  # Only a form that is one operator is known to bind as it looks.
        bare = len(whole) == 3 and "$_" in whole and operators <= _TIGHTER.get(whole[1], (set(), set()))[bool(before)]
    return text if bare else f"({text})"
