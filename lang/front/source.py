"""The user's text: where a node is in it, and errors that point there."""

import ast
import functools
import os
import threading
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...registry import CompileError
from ..ir.declare import Location

_SHOWN = 160  # The most characters of one line that an error shows.
parsing = threading.RLock()  # In some versions of Python, two threads in `ast.parse` spoil its count of depth.


class Refusal(Exception):
    """A fault in the user's code, raised where its place is unknown. The nearest node makes it a `CompileError`."""


@dataclass(frozen=True)
class Source:
    filename: str
    lines: Sequence[str]

    @functools.cached_property
    def basename(self) -> str:
        """No folder, so that a saved kernel has the same bytes wherever it was built."""
        return os.path.basename(self.filename)

    def parse(self, text: str, first_line: int = 1) -> ast.Module:
        """The tree of `text`, which starts at `first_line` of this source."""
        try:
            with parsing, warnings.catch_warnings(action="ignore"):
                return ast.parse("\n" * (first_line - 1) + text)
        except SyntaxError as error:
            number, column = error.lineno or 1, max((error.offset or 1) - 1, 0)
            raise CompileError(f"this is not Python: {error.msg}.\n{self.excerpt(number, column, column)}") from None
        except (RecursionError, MemoryError):  # Both are how Python's parser says that its stack is full.
            raise CompileError(f"{self.filename} is nested too deeply: split its longest expression.") from None
        except ValueError as error:
            raise CompileError(f"{self.filename} is not Python source: {error}.") from None

    def line(self, number: int) -> str:
        return self.lines[number - 1].rstrip() if 0 < number <= len(self.lines) else ""

    def excerpt(self, number: int, start: int, end: int, function: str = "") -> str:
        """A line as a traceback shows it, with carets under the characters from `start` to `end`."""
        line = self.line(number).replace("\t", " ")
        left = max(len(line) - len(line.lstrip()), start - _SHOWN // 2)
        shown, marked = line[left : left + _SHOWN], line[start : min(end, left + _SHOWN)]
        carets = " " * _width(line[left:start]) + "^" * max(_width(marked), 1)
        return f'  File "{self.filename}", line {number}{function and f", in {function}"}\n    {shown}\n    {carets}'


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


@dataclass(frozen=True)
class Place:
    """A node of the user's code, and the call through which it was inlined."""

    source: Source
    node: Any
    function: str = ""
    caller: "Place | None" = None
    # For a debugger: the front end's value for each name, as this statement starts. Keys that are no str mean nothing.
    variables: Mapping[Any, Any] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.source.basename}, line {self.node.lineno}"

    def location(self) -> Location:
        return Location(self.source.basename, self.node.lineno, self.function, origin=self)

    def text(self) -> str:
        return self.source.line(self.node.lineno).strip()[:_SHOWN]

    def excerpt(self) -> str:
        node, line = self.node, self.source.line(self.node.lineno).encode(errors="replace")
        stop = node.end_col_offset if node.end_lineno == node.lineno else len(line)
        start, end = (len(line[:offset].decode(errors="ignore")) for offset in (node.col_offset, stop))
        return self.source.excerpt(node.lineno, start, end, self.function)

    def error(self, message: object) -> CompileError:
        parts, caller = [str(message), self.excerpt()], self.caller
        while caller:
            parts += ["called from", caller.excerpt()]
            caller = caller.caller
        return CompileError("\n".join(parts))
