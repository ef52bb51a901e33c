"""Splits WGSL into tokens and top-level declarations. Types and expressions are read later, where they are needed."""

import re
from dataclasses import dataclass, field

from ...devices.webgpu.shader import blank_comments
from ...registry import CompileError, LimitError

MAX_CHARACTERS = 2**24

_WORD = r"[^\x00-/:-@\[-^`{-\x7f\s\u200e\u200f]"  # \w would miss combining marks.
_TOKEN = re.compile(
    rf"0[xX][0-9a-fA-F.]+(?:[pP][+-]?[0-9]+)?\w*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\w*|{_WORD}+"
    r"|<<|->|[^\s\u200e\u200f\ufeff]"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NAMED = ("alias", "const", "fn", "override", "struct", "var")

Attributes = dict[str, int]  # Name -> where its arguments start.


@dataclass
class Declaration:
    kind: str
    name: str
    at: int  # The token after the name.
    end: int
    attributes: Attributes
    space: list[str] = field(default_factory=list)  # Of a `var`: its address space and access mode.


class Source:
    """Positions are indices into `tokens`, which ends with a few empty ones so that looking ahead is safe."""

    def __init__(self, code: str) -> None:
        if len(code) > MAX_CHARACTERS:
            raise LimitError(f"WGSL may have up to {MAX_CHARACTERS:,} characters, not {len(code):,}. Split it.")
        self._code = blank_comments(code.removeprefix("\ufeff"))
        self.tokens: list[str] = [*_TOKEN.findall(self._code), "", "", ""]
        self.closer = self._match_brackets()
        self.declarations: dict[str, Declaration] = {}
        self.enabled: list[str] = []
        at = 0
        while self.tokens[at]:
            at = self._declaration(at)

    def error(self, at: int, problem: str) -> CompileError:
        starts = (match.start() for i, match in enumerate(_TOKEN.finditer(self._code)) if i == at)
        line = self._code.count("\n", 0, next(starts, len(self._code))) + 1
        return CompileError(f"line {line} of the WGSL: {problem}. Mend it, or describe the function with fmap=.")

    def expect(self, at: int, token: str) -> int:
        if self.tokens[at] != token:
            raise self.error(at, f"expected {token!r}, not {self.tokens[at][:40] or 'the end'!r}")
        return at + 1

    def name(self, at: int) -> str:
        if not self.tokens[at].isidentifier():
            raise self.error(at, f"expected a name, not {self.tokens[at][:40] or 'the end'!r}")
        return self.tokens[at]

    def attributes(self, at: int) -> tuple[Attributes, int]:
        found = {}
        while self.tokens[at] == "@":
            found[self.name(at + 1)] = at + 3
            at = self.closer[at + 2] + 1 if self.tokens[at + 2] == "(" else at + 2
        return found, at

    def uses(self, function: Declaration) -> set[str]:
        """The top-level names that a function's body mentions, leaving out those that a local name hides."""
        tokens, used = self.tokens, set()
        header_end = self.closer[function.at]
        parameters = [tokens[at - 1] for at in range(function.at, header_end) if tokens[at] == ":"]
        hidden = dict.fromkeys(parameters, 1)  # Name -> how many open scopes declare it.
        scopes: list[list[str]] = [[]]
        loop_heads: list[int] = []  # The depths of the scopes that a `for` opened, which end with its body.
        declared, declared_at = None, -1
        for at in range(header_end, function.end):
            token = tokens[at]
            if token in self.declarations:
                if at != declared_at and tokens[at - 1] not in (".", "@") and not hidden.get(token):
                    used.add(token)
            elif token in ("let", "var", "const"):
                declared_at = at + (4 if tokens[at + 1] == "<" else 1)
                declared = tokens[min(declared_at, function.end)]
            elif token == ";" and declared:  # Not sooner: `let n = n;` reads the outer one.
                scopes[-1].append(declared)
                hidden[declared] = hidden.get(declared, 0) + 1
                declared = None
            elif token in ("{", "for"):
                scopes.append([])
                if token == "for":
                    loop_heads.append(len(scopes))
            elif token == "}":
                closing = scopes.pop()
                if loop_heads and loop_heads[-1] == len(scopes):
                    loop_heads.pop()
                    closing += scopes.pop()
                for name in closing:
                    hidden[name] -= 1
        return used

    def _match_brackets(self) -> dict[int, int]:
        closer, opened = {}, []
        for at, token in enumerate(self.tokens):
            if token in _CLOSERS:
                opened.append(at)
            elif token in (")", "]", "}"):
                if not opened or _CLOSERS[self.tokens[opened[-1]]] != token:
                    raise self.error(at, f"{token!r} closes nothing")
                closer[opened.pop()] = at
        if opened:
            raise self.error(opened[-1], f"{self.tokens[opened[-1]]!r} is never closed")
        return closer

    def _skip_to(self, at: int, token: str) -> int:
        start = at
        while self.tokens[at] != token:
            if not self.tokens[at]:
                raise self.error(start, f"expected {token!r} after this")
            at = self.closer.get(at, at) + 1
        return at

    def _declaration(self, at: int) -> int:
        """Reads one, and returns where the next starts."""
        attributes, at = self.attributes(at)
        kind = self.tokens[at]
        if kind in (";", "enable", "requires", "diagnostic", "const_assert"):
            end = self._skip_to(at, ";")
            if kind == "enable":
                self.enabled += self.tokens[at + 1 : end : 2]
            return end + 1
        if kind not in _NAMED:
            raise self.error(at, f"expected a declaration, not {kind[:40] or 'the end'!r}")
        at, space = at + 1, []
        if kind == "var" and self.tokens[at] == "<":
            end = self._skip_to(at, ">")
            at, space = end + 1, self.tokens[at + 1 : end : 2]
        name = self.name(at)
        if name in self.declarations:
            raise self.error(at, f"{name[:40]!r} is declared twice")
        if kind in ("fn", "struct"):
            self.expect(at + 1, "(" if kind == "fn" else "{")
            end = self.closer[self._skip_to(at + 1, "{")]
        else:
            end = self._skip_to(at, ";")
        self.declarations[name] = Declaration(kind, name, at + 1, end, attributes, space)
        return end + 1
