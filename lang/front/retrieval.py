"""The search for the source of a live Python function."""

import __future__

import ast
import contextlib
import functools
import inspect
import linecache
import os
import sys
import time
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from ...registry import CompileError
from .source import Source, parsing

_IMPORTED_AT = time.time()
_TIMEIT = "<magic-timeit>"
_OF_MAGICS = ("<timed exec>", _TIMEIT, "<string>")  # The file names of IPython's %%time, %%timeit and %%prun.


def find(function: FunctionType) -> tuple[Source, ast.FunctionDef]:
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
    if code.co_filename in _OF_MAGICS and (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        for text in _magic_bodies(shell, _cells()):
            for moved in (text, f"\n{text}"):  # %%prun counts a statement on its own line.
                if _compiles_to(moved, code):
                    yield moved.splitlines(keepends=True)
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


def _cells() -> Iterator[str]:
    """The cells that IPython runs or has run, newest first. It keeps no text for the body of a magic."""
    for frame in running_frames():
        if frame.f_code.co_name == "run_cell_magic" and isinstance(cell := frame.f_locals.get("cell"), str):
            yield f"get_ipython().run_cell_magic('', '', {cell!r})"
    for entry in reversed(list(linecache.cache.values())):
        if len(entry) > 2 and entry[1] is None:  # No file's.
            yield "".join(entry[2])


def _magic_bodies(shell: Any, cells: Iterable[str]) -> Iterator[str]:
    """The Python that the magics in `cells` are given."""
    for cell in (cell for cell in cells if "_magic(" in cell and "def " in cell):
        with contextlib.suppress(CompileError, SyntaxError):
            for node in ast.walk(Source("", ()).parse(cell)):
                match node:
                    case ast.Call(
                        ast.Attribute(attr="run_cell_magic" | "run_line_magic"), [*_, ast.Constant(str(body))]
                    ):
                        yield (text := shell.input_transformer_manager.transform_cell(body))
                        yield from _magic_bodies(shell, [text] if text != cell else [])


def _may_be_edited(function: FunctionType) -> bool:
    """A factory can run long after its file was read."""
    path = function.__code__.co_filename
    with contextlib.suppress(OSError):
        if "<locals>" in function.__code__.co_qualname and function.__globals__.get("__file__") == path:
            return os.stat(path).st_mtime > _IMPORTED_AT
    return False


def _compiles_to(text: str, code: CodeType) -> bool:
    """Whether `text` holds the very function that `code` is."""
    whole = compiled(text, code)
    # The flags hold `from __future__` imports.
    return whole is not None and any(each.replace(co_flags=code.co_flags) == code for each in descendants(whole))


def compiled(text: str, code: CodeType) -> CodeType | None:
    """`text`, compiled as `code` was."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    return _compiled(text, code.co_filename, flags, code.co_freevars if code.co_filename == _TIMEIT else None)


@functools.lru_cache(8)
def _compiled(text: str, filename: str, flags: int, variables: tuple[str, ...] | None) -> CodeType | None:
    """With `variables`, as the body of a function that has them, which is what %%timeit makes of a cell."""
    with contextlib.suppress(CompileError, SyntaxError, ValueError, RecursionError):
        source = Source(filename, ())
        tree: Any = source.parse(text)
        if variables is not None:
            cell, tree = tree, source.parse(f"def inner({', '.join(variables)}): pass")
            tree.body[0].body += cell.body
        with parsing, warnings.catch_warnings(action="ignore"):  # Python has given them once.
            return compile(tree, filename, "exec", flags, dont_inherit=True)
    return None


def constants(code: CodeType) -> Iterator[CodeType]:
    return (each for each in code.co_consts if isinstance(each, CodeType))


def descendants(code: CodeType) -> Iterator[CodeType]:
    for inner in constants(code):
        yield inner
        yield from descendants(inner)


def running_frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame
