"""Cutting C++ tokens into declarations, and those into their parts."""

import re
from collections.abc import Callable, Iterator

from ...registry import CompileError

_OPENS, _CLOSES = {"(", "[", "{", "<"}, {")", "]", "}", ">"}
KEYS = ("struct", "class", "union", "enum")
# Words whose brackets are not a function's parameters.
_ATTRIBUTES = {"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__block_size__", "__attribute__"}
_ATTRIBUTES |= {"__align__", "alignas", "__declspec", "noexcept", "_Pragma", "__builtin_align__"}
_ALIGNS = {"__align__", "alignas", "aligned", "__aligned__", "align", "__builtin_align__"}
_UNKNOWN_LAYOUTS = {"packed", "__packed__", "no_unique_address", "vector_size"}


def outermost(tokens: list[str]) -> Iterator[tuple[int, str]]:
    """Each token that is inside no brackets, with its position. A bracket counts as outside its own pair."""
    closers: list[str] = []
    for at, token in enumerate(tokens):
        if token in _CLOSES and closers and (token != ">" or closers[-1] == "<"):
            closers.pop()
        if not closers:
            yield at, token
        if token in _OPENS and (token != "<" or (closers[-1:] in ([], ["<"]) and _opens_arguments(tokens, at))):
            closers.append(token)


def _opens_arguments(tokens: list[str], at: int) -> bool:
    """Whether a `<` may be a template's, and not less-than or half of a shift."""
    return (not at or tokens[at - 1].isidentifier()) and tokens[at + 1 : at + 2] != ["<"]


def position(tokens: list[str], *wanted: str) -> int:
    """Of the first outermost token among `wanted`, or else the end."""
    return next((at for at, token in outermost(tokens) if token in wanted), len(tokens))


def split(tokens: list[str]) -> list[list[str]]:
    """The parts between the outermost commas."""
    cuts = [-1, *(at for at, token in outermost(tokens) if token == ","), len(tokens)]
    return [tokens[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]


def spell(tokens: list[str], limit: int | None = 200) -> str:
    return re.sub(r" (?=\W)|(?<=\W) ", "", " ".join(tokens))[:limit]


def declarations(tokens: list[str]) -> Iterator[tuple[list[str], str]]:
    """Each declaration and how it ends: ";", "body" for a function's, or the "{" or "}" of a namespace.

    The braces of a type's definition stay in it whole, and those of an initialiser as an empty pair.
    """
    head: list[str] = []
    braces = brackets = 0
    keeps = goes_on = False
    for token in tokens:
        if braces:
            braces += (token == "{") - (token == "}")
            head += [token] * keeps
        elif token in (";", "}"):
            yield head, token
            head, brackets, goes_on = [], 0, False
        elif token != "{":
            if token == "__global__" and goes_on and not brackets:  # A macro that is not known here had a body.
                head, goes_on = [], False
            brackets += (token == "(") - (token == ")")
            head.append(token)
        elif brackets or goes_on:
            head += ["{", "}"]
            braces, keeps = 1, False
        elif "namespace" in head[:2] or (len(head) == 2 and head[0] == "extern"):
            yield head, "{"
            head = []
        elif head[:1] in ([], [","]) or is_function(without_attributes(head)):  # The first two follow `S(): a{1}`.
            yield head, "body"
            head, braces, keeps = [], 1, False
        else:
            keeps = position(head, *KEYS) < len(head) == position(head, "=")
            head += ["{"] if keeps else ["{", "}"]
            braces, goes_on = 1, True
    if braces or "__global__" in head:
        raise CompileError("this CUDA source ends inside a declaration or a body: a bracket is never closed.")


def is_function(head: list[str]) -> bool:
    at = position(head, "(", "=", "{", "operator", "__global__")
    if head[at : at + 1] != ["("]:
        return head[at : at + 1] in (["operator"], ["__global__"])
    if head[at - 1] in ("decltype", "typeof", "__typeof__"):
        return is_function(head[at + position(head[at:], ")") + 1 :][:64])
    return head[at + 1 : at + 2] not in (["*"], ["&"])


def without_attributes(tokens: list[str], evaluate: Callable[[list[str]], int | None] | None = None) -> list[str]:
    """With `evaluate`, an alignment stays as a token such as "@16", and packing and its kin as "@0"."""
    kept: list[str] = []
    inside: list[str] = []
    depth = braces = 0
    for token, after in zip(tokens, [*tokens[1:], ""], strict=False):
        opens = (token, after) == ("[", "[") or (token == "(" and kept[-1:] and kept[-1] in _ATTRIBUTES)
        if braces or not (depth or opens):  # A type's members are read later, each by itself.
            braces += (token == "{") - (token == "}")
            kept.append(token)
            continue
        if not depth:
            inside = [kept.pop()] if token == "(" else []
        inside.append(token)
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if not depth and evaluate and (_ALIGNS | _UNKNOWN_LAYOUTS) & set(inside):
            amount = [each for each in inside if each not in (*_ALIGNS, *_ATTRIBUTES)]
            kept.append(f"@{evaluate(amount) or 0}")
    return kept[:-1] if kept[-1:] == ["noexcept"] else kept
