"""Splits WGSL into tokens and top-level declarations. Types and expressions are read later, where they are needed."""

import re
from collections.abc import Set
from dataclasses import dataclass, field

from ...registry import CompileError, LimitError
from .shader import blank, blank_comments

MAX_CHARACTERS = 2**24

_WORD = r"[^\x00-/:-@\[-^`{-\x7f\s\u200e\u200f]"  # \w would miss combining marks.
_TOKEN = re.compile(
    rf"0[xX][0-9a-fA-F.]+(?:[pP][+-]?[0-9]+)?\w*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\w*|{_WORD}+"
    r"|<<|->|[^\s\u200e\u200f\ufeff]"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NAMED = ("alias", "const", "fn", "override", "struct", "var")
_WORDS_ONLY = ("builtin", "diagnostic", "interpolate")  # Attributes whose arguments name no declaration.

Attributes = dict[str, int]  # Name -> where its arguments start.


@dataclass
class Declaration:
    kind: str
    name: str
    start: int  # Its first attribute.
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
        self.assertions: list[Declaration] = []
        self.enabled: list[str] = []
        self._uses: dict[int, set[str]] = {}
        self._varying: set[str] | None = None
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

    def kind(self, name: str) -> str | None:
        return self.declarations[name].kind if name in self.declarations else None

    def resource(self, declaration: Declaration) -> str | None:
        """The type of a variable that is bound to something other than one buffer."""
        if declaration.kind != "var":
            return None
        name = self.tokens[declaration.at + 1]
        return name if not declaration.space or (name == "binding_array" and not self.kind(name)) else None

    def block_overrides(self, entry: Declaration) -> list[str | None]:
        """For each axis, the override that is its whole size in `@workgroup_size`, if one is."""
        sizes: list[list[str]] = [[]]
        at = entry.attributes.get("workgroup_size", 0)
        end = self.closer.get(at - 1, 0)
        while at < end:
            if self.tokens[at] == ",":
                sizes.append([])
            else:
                sizes[-1].append(self.tokens[at])
            at = self.closer.get(at, at) + 1
        names = [size[0] if len(size) == 1 and self.kind(size[0]) == "override" else None for size in sizes]
        return [*names, None, None][:3]

    def varies(self, name: str) -> bool:
        """Whether it is an override, or a variable or alias whose size depends on one."""
        if self._varying is None:
            self._varying, users = set(), {}
            for declaration in self.declarations.values():
                for used in self.uses(declaration) if declaration.kind in ("var", "alias") else ():
                    users.setdefault(used, []).append(declaration.name)
            stack = [d.name for d in self.declarations.values() if d.kind == "override"]
            while stack:
                self._varying.add(found := stack.pop())
                stack += users.pop(found, ())
        return name in self._varying

    def reached(self, *roots: Declaration) -> list[Declaration]:
        """They, and all that they use, directly or not, in the order of the code."""
        found, stack = {root.name: root for root in roots}, list(roots)
        while stack:
            new = {name: self.declarations[name] for name in self.uses(stack.pop()) if name not in found}
            found |= new
            stack += new.values()
        return sorted(found.values(), key=lambda declaration: declaration.start)

    def only(self, names: Set[str]) -> str:
        """The code with spaces for all other declarations."""
        spans, parts, kept = [match.span() for match in _TOKEN.finditer(self._code)], [], 0
        for declaration in self.declarations.values():
            if declaration.name not in names:
                start, end = spans[declaration.start][0], spans[declaration.end][1]
                parts += self._code[kept:start], blank(self._code[start:end])
                kept = end
        return "".join(parts) + self._code[kept:]

    def attribute_uses(self, declaration: Declaration, attribute: str) -> set[str]:
        at = declaration.attributes.get(attribute, 0)
        return self._mentions(at, self.closer.get(at - 1, 0))

    def uses(self, declaration: Declaration) -> set[str]:
        """The top-level names that it mentions, leaving out those that a local name hides."""
        if declaration.start not in self._uses:
            is_function = declaration.kind == "fn"
            body = self._skip_to(declaration.at, "{") if is_function else declaration.end
            used = self._mentions(declaration.start, body)
            if is_function:
                used |= self._body_uses(declaration, body)
            self._uses[declaration.start] = used - {declaration.name}
        return self._uses[declaration.start]

    def _mentions(self, start: int, end: int) -> set[str]:
        """The top-level names in a stretch that has no statements."""
        tokens, used, at = self.tokens, set(), start
        while at < end:
            if tokens[at] == "@" and tokens[at + 1] in _WORDS_ONLY:
                at = self.closer.get(at + 2, at)
            elif tokens[at] in self.declarations and tokens[at - 1] not in (".", "@") and tokens[at + 1] != ":":
                used.add(tokens[at])
            at += 1
        return used

    def _body_uses(self, function: Declaration, body: int) -> set[str]:
        tokens, used = self.tokens, set()
        parameters = [tokens[at - 1] for at in range(function.at, body) if tokens[at] == ":"]
        hidden = dict.fromkeys(parameters, 1)  # Name -> how many open scopes declare it.
        scopes: list[list[str]] = [[]]
        loop_heads: list[int] = []  # The depths of the scopes that a `for` opened, which end with its body.
        declared, declared_at = None, -1
        for at in range(body, function.end):
            token = tokens[at]
            if token in self.declarations:
                if at != declared_at and tokens[at - 1] not in (".", "@") and not hidden.get(token):
                    used.add(token)
            elif token in ("let", "var", "const"):
                declared_at = at + (4 + (tokens[at + 3] == ",") if tokens[at + 1] == "<" else 1)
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
        start = at
        attributes, at = self.attributes(at)
        kind = self.tokens[at]
        if kind in (";", "enable", "requires", "diagnostic", "const_assert"):
            end = self._skip_to(at, ";")
            if kind == "enable":
                self.enabled += self.tokens[at + 1 : end : 2]
            elif kind == "const_assert":
                self.assertions.append(Declaration(kind, "", start, at + 1, end, attributes))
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
        self.declarations[name] = Declaration(kind, name, start, at + 1, end, attributes, space)
        return end + 1
