"""Writes a CUDA source's own headers into it, so that its text alone is what is reflected, cached and saved.

Conditions are left to the compiler, since they may depend on the GPU: a header is written in wherever it is named.
"""

import hashlib
import json
import os
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..registry import LimitError

MAX_CHARS = 16 * 2**20
MAX_DEPTH = 100
_COMMENT = r"//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)"
_LITERAL = r"""R"(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){0,8}+'"""
_PIECE = re.compile(
    rf"""(?P<directive>^(?:[^\S\n]|/\*.*?\*/)*+\#(?:\\\n|{_COMMENT}|"(?:[^"\\\n]|\\.)*+"?|[^\n])*+)"""
    rf"|{_COMMENT}|{_LITERAL}",
    re.MULTILINE | re.DOTALL,
)
_WORDS = re.compile(rf"""{_COMMENT}|("[^"\n]*+"?|<[^<>\s]*+>|\w+|\S)""", re.DOTALL)
_HAS_INCLUDE = re.compile(r"""__has_include\s*+\(\s*+("[^"\n]*+"|<[^<>\s]*+>)\s*+\)""")
_OPENS = ("if", "ifdef", "ifndef")


class _Directive(NamedTuple):
    start: int
    end: int
    name: str
    words: list[str]


def inline(source: str, path: Path | None, folders: Sequence[Path], read: Callable[[Path], str]) -> str:
    """`source`, of the file `path` if any, with the headers that are beside that or in `folders`. Others stay named.

    The current folder is the last place for a name in quotes.
    """
    inliner = _Inliner(folders, read)
    label = path.name if path else "kernel.cu"
    inliner.write(source, path, label, ())
    if path and inliner.in_current_folder:
        problem = (
            f"{path} takes {', '.join(inliner.in_current_folder)} from the current folder, as nothing nearer has that "
            "name. If that is right, name the folder in include_dirs=."
        )
        warnings.warn(problem, RuntimeWarning, stacklevel=4)
    return "".join(inliner.parts) if inliner.changed else source


class _Inliner:
    def __init__(self, folders: Sequence[Path], read: Callable[[Path], str]) -> None:
        self.parts: list[str] = []
        self.changed = False
        self.in_current_folder: dict[str, None] = {}  # The headers that were found only there.
        self._folders, self._read = folders, read
        self._chars = 0
        self._open: list[str] = []  # The files being written, outermost first.
        self._written: dict[str, set[tuple[object, ...]]] = {}  # Each once-only header, and the arms that it is in.
        self._aliases: dict[str, set[str]] = {}  # What each macro was defined as, where that is a header's name.

    def write(self, text: str, path: Path | None, label: str, arms: tuple[object, ...]) -> None:
        """`arms` stands for the arms of the #ifs round this place, leaving out include guards."""
        real = os.path.realpath(path) if path else ""
        directives = _directives(text)
        guarded = _is_guarded(text, directives)
        once = any((each.name, each.words) == ("pragma", ["once"]) for each in directives)
        if guarded or once:
            self._written.setdefault(real, set()).add(arms)
        if once:
            guard = f"INCLUDED_{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
            self._add(f"#ifndef {guard}\n#define {guard}\n")
        self._open.append(real)
        self._add(f"#line 1 {json.dumps(label)}\n")
        at, line, shifted = 0, 1, False
        for start, end, name, words in directives[1:-1] if guarded else directives:
            self._add(text[at:start])
            at, line, directive = end, line + text.count("\n", at, end), text[start:end]
            if name == "include" and (found := self._find(self._header(words), path)):
                self._include(found, self._header(words)[1:-1], arms)
                shifted = True
            elif (name, words) != ("pragma", ["once"]):
                self._add(_HAS_INCLUDE.sub(lambda asked: "1" if self._find(asked[1], path) else asked[0], directive))
            if name == "define" and len(words) == 2:
                self._aliases.setdefault(words[0], set()).add(words[1])
            closes, opens = name.startswith(("el", "endif")), name.startswith(("el", "if"))
            arms = (*arms[: len(arms) - closes], *[object()] * opens)
            if len(arms) > 10 * MAX_DEPTH:
                raise LimitError(f"{label} nests #if more than {10 * MAX_DEPTH:,} deep.")
            if shifted and (closes or name == "include"):  # A #line in an arm that is off has no effect.
                self._add(f"\n#line {line + 1} {json.dumps(label)}")
        self._add(f"{text[at:]}\n\n" + "#endif\n" * once)
        self._open.pop()

    def _include(self, path: Path, label: str, arms: tuple[object, ...]) -> None:
        real = os.path.realpath(path)
        if len(self._open) > MAX_DEPTH:
            raise LimitError(f"{label} is included more than {MAX_DEPTH} deep.")
        # A once-only header that has surely been seen is left out, or a lattice of them would double at each level.
        if real not in self._open and not any(arms[: len(each)] == each for each in self._written.get(real, ())):
            self.write(self._read(path), path, label, arms)

    def _header(self, words: list[str]) -> str:
        """The name that an #include gives, with its quotes. A macro counts if it has had only one meaning."""
        names = self._aliases.get(words[0], words[:1]) if words else ()
        return next(iter(names)) if len(names) == 1 else ""

    def _find(self, header: str, includer: Path | None) -> Path | None:
        if not header.startswith(('"', "<")):
            return None
        name = Path(header[1:-1].replace("\\", "/"))
        beside = [includer.parent] if includer and header[0] == '"' else []
        places = [name] if name.is_absolute() else [folder / name for folder in (*beside, *self._folders)]
        found = next(filter(os.path.isfile, places), None)
        if found is None and header[0] == '"' and os.path.isfile(name):
            found, self.in_current_folder[header] = name, None
        self.changed |= found is not None
        return found

    def _add(self, text: str) -> None:
        self.parts.append(text)
        self._chars += len(text)
        if self.changed and self._chars > MAX_CHARS:
            raise LimitError(f"with its headers this CUDA source has over {MAX_CHARS:,} characters: include fewer.")


def _directives(text: str) -> list[_Directive]:
    found = []
    for match in _PIECE.finditer(text):
        if match["directive"]:
            words = [word for word in _WORDS.findall(match[0].replace("\\\n", "")) if word]
            found.append(_Directive(*match.span(), "".join(words[1:2]), words[2:]))
    return found


def _is_guarded(text: str, directives: list[_Directive]) -> bool:
    """Whether all of the file is inside `#ifndef X`, `#define X` and `#endif`."""
    if len(directives) < 3:
        return False
    first, second, *_, last = directives
    if (first.name, second.name, last.name) != ("ifndef", "define", "endif") or first.words != second.words[:1]:
        return False
    depth = 0
    for each in directives[1:-1]:
        depth += (each.name in _OPENS) - (each.name == "endif")
        ends = depth < 0 or (not depth and each.name.startswith("el"))
        if ends or (each.name, each.words) == ("undef", first.words):
            return False
    return not any(_WORDS.findall(text[: first.start] + text[last.end :]))
