"""A function as the front end needs it, and the search for the source of a live Python function."""

import ast
import builtins
import contextlib
import inspect
import linecache
import os
import re
import sys
import time
import tokenize
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

from ...registry import ArgumentTypeError, CompileError
from .source import Place, Source

_IMPORTED_AT = time.time()


@dataclass(eq=False)
class Definition:
    node: ast.FunctionDef
    source: Source
    names: Mapping[str, Any]  # What the function sees outside itself.
    # Python's own values for these. Any that is missing, or is a string, is worked out from its text.
    annotations: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    _stored: dict[ast.AST, tuple[str, ...]] = field(default_factory=dict)

    _circular: dict[ast.AST, bool] = field(default_factory=dict)

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @cached_property
    def reads_underscore(self) -> bool:
        return any(isinstance(n, ast.Name) and n.id == "_" and type(n.ctx) is ast.Load for n in ast.walk(self.node))

    def place(self, node: ast.AST | None = None) -> Place:
        return Place(self.source, node or self.node, self.node.name)

    def stored(self, node: ast.AST) -> tuple[str, ...]:
        """The names that are assigned in `node`, but for those that belong to a comprehension."""
        if node not in self._stored:
            names: dict[str, None] = {}
            todo: list[Any] = [node]
            while todo:
                child = todo.pop()
                if isinstance(child, ast.Name):
                    names[child.id] = None
                elif isinstance(child, ast.Tuple | ast.List):
                    todo += child.elts
                elif isinstance(child, ast.stmt):
                    todo += [target] if (target := getattr(child, "target", None)) else getattr(child, "targets", ())
                    todo += (*getattr(child, "body", ()), *getattr(child, "orelse", ()))
            self._stored[node] = tuple(names)
        return self._stored[node]

    def reads_its_targets(self, node: ast.Assign) -> bool:
        if node not in self._circular:
            read = (each.id for each in ast.walk(node.value) if isinstance(each, ast.Name))
            self._circular[node] = not set(self.stored(node)).isdisjoint(read)
        return self._circular[node]

    def returns_value(self) -> bool:
        todo: list[ast.AST] = [self.node]
        while todo:
            match node := todo.pop():
                case ast.Return(value=None | ast.Constant(value=None)):
                    pass
                case ast.Return():
                    return True
                case ast.stmt():
                    todo += (*getattr(node, "body", ()), *getattr(node, "orelse", ()))
        return False


class _Cells(Mapping[str, Any]):
    """A closure's variables, read late, since a helper may name one that is defined after it."""

    def __init__(self, function: FunctionType) -> None:
        self._cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))

    def __getitem__(self, name: str) -> Any:
        try:
            return self._cells[name].cell_contents
        except ValueError:
            return UNSET

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


UNSET = object()


def define(function: object) -> Definition:
    """The definition of a live function."""
    if not isinstance(function, FunctionType):
        raise ArgumentTypeError(
            f"al.kernel and al.func decorate a function made by `def`, not {function!r}. "
            "Options go by keyword, as in @al.kernel(block=64)."
        )
    code = function.__code__
    if code.co_name == "<lambda>" or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise CompileError(f"{code.co_filename}, line {code.co_firstlineno}: write a plain `def`, not lambda or async.")
    source, node = _find(function)
    scopes: list[Any] = [_Cells(function), _annotation_names(code, node), function.__globals__, vars(builtins)]
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    return Definition(node, source, ChainMap(*scopes), function.__annotations__, defaults)


def _annotation_names(code: CodeType, node: ast.FunctionDef) -> dict[str, Any]:
    """A factory's variables that only annotations mention, for which Python makes no closure."""
    frame = inspect.currentframe()
    while frame and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    if frame is None or not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        return {}
    variables = frame.f_locals
    annotations = (getattr(each, "annotation", None) or getattr(each, "returns", None) for each in ast.walk(node))
    words = re.findall(r"\w+", " ".join(ast.unparse(each) for each in annotations if each))  # Quoted ones too.
    return {word: variables[word] for word in words if word in variables}


def _find(function: FunctionType) -> tuple[Source, ast.FunctionDef]:
    code = function.__code__
    start, last = code.co_firstlineno - 1, max(line or 0 for _, _, line in code.co_lines())
    for lines in _candidates(function):
        source = Source(code.co_filename, lines)
        # The tokenizer is slow to start, and is needed only where a string or a bracket has a line that is outdented.
        for block in (_by_indentation, lambda lines, _: inspect.getblock(lines)):
            with contextlib.suppress(CompileError, IndexError, SyntaxError, tokenize.TokenError):
                text = "".join(block(lines[start:], last - start))
                # An `if` keeps the columns of an indented function, which dedenting would lose.
                indented = text[:1].isspace()
                node = source.parse("if 1:\n" * indented + text, start + 1 - indented).body[0]
                node = node.body[0] if isinstance(node, ast.If) else node
                if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                    return source, node
    raise CompileError(
        f"Python has kept no source for {code.co_name!r} ({code.co_filename}), so it cannot be compiled. "
        f"Put it in a file, or pass its text: al.compile(text)[{code.co_name!r}]."
    )


def _by_indentation(lines: list[str], count: int) -> list[str]:
    """The first `count` lines, and those after them that are indented further than the first."""
    margin = len(lines[0]) - len(lines[0].lstrip())
    while count < len(lines) and (lines[count][: margin + 1].isspace() or lines[count].lstrip().startswith("#")):
        count += 1
    return lines[:count]


def _candidates(function: FunctionType) -> Iterator[list[str]]:
    """The lines of each text that may hold the function."""
    code = function.__code__
    if code.co_filename != "<string>":
        linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename, function.__globals__)
        if _may_be_edited(function) and not _compiles_to("".join(lines), code):
            raise CompileError(
                f"{code.co_filename} has changed since Python read {code.co_name!r} from it, so its source is gone. "
                "Reload the module, or start the program again."
            )
        yield lines
    with contextlib.suppress(OSError, TypeError):
        lines = inspect.findsource(function)[0]  # It is slow, but it knows the prompt from Python 3.13 on.
        if code.co_filename != "<string>" or _compiles_to("".join(lines), code):
            yield lines
    if code.co_filename == "<string>":  # `python -c`, unless it is `exec`.
        for argument in sys.orig_argv[1:]:
            if _compiles_to(argument, code):
                yield argument.splitlines(keepends=True)
    if code.co_filename == "<stdin>" and (readline := sys.modules.get("readline")):  # The prompt before Python 3.13.
        count = readline.get_current_history_length()
        history = [f"{readline.get_history_item(k + 1)}\n" for k in range(max(count - 500, 0), count)]
        for first in reversed(range(len(history))):
            if history[first].startswith(("@", "def ")):
                lines = inspect.getblock(history[first:])
                if _compiles_to("".join(lines), code):
                    yield lines


def _may_be_edited(function: FunctionType) -> bool:
    """A factory can run long after its file was read."""
    path = function.__code__.co_filename
    with contextlib.suppress(OSError):
        if "<locals>" in function.__qualname__ and function.__globals__.get("__file__") == path:
            return os.stat(path).st_mtime > _IMPORTED_AT
    return False


def _compiles_to(text: str, code: CodeType) -> bool:
    """Whether `text` holds the very function that `code` is."""
    try:
        todo = [compile(text, code.co_filename, "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return False
    while todo:
        found = todo.pop()
        if found.replace(co_flags=code.co_flags) == code:  # The flags hold `from __future__` imports.
            return True
        todo += (constant for constant in found.co_consts if isinstance(constant, CodeType))
    return False
