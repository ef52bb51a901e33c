"""A function as the front end needs it, and the making of that from a live Python function."""

import ast
import builtins
import contextlib
import inspect
import re
from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any

from ...registry import ArgumentTypeError, CompileError
from .enclosing import surroundings
from .retrieval import find
from .source import Place, Source

Path = tuple[str, tuple[ast.expr, ...]]  # A name, or "", and each attribute and subscript that leads on from it.


def path_of(target: ast.expr) -> Path:
    steps = []
    while isinstance(target, ast.Attribute | ast.Subscript):
        steps.append(target)
        target = target.value
    return getattr(target, "id", ""), tuple(steps[::-1])


def _are_names(steps: tuple[ast.expr, ...]) -> bool:
    return all(isinstance(step, ast.Attribute) for step in steps)


def _targets(node: ast.AST) -> Iterator[ast.expr]:
    todo: list[Any] = [node]
    while todo:
        child = todo.pop()
        if isinstance(child, ast.Tuple | ast.List):
            todo += child.elts
        elif isinstance(child, ast.stmt):
            todo += [target] if (target := getattr(child, "target", None)) else getattr(child, "targets", ())
            todo += (*getattr(child, "body", ()), *getattr(child, "orelse", ()))
        elif isinstance(child, ast.expr):
            yield child


@dataclass(eq=False)
class Definition:
    node: ast.FunctionDef
    source: Source
    names: Mapping[str, Any]  # What the function sees outside itself.
    # Python's own values for these. Any that is missing, or is a string, is worked out from its text.
    annotations: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    signature_names: Mapping[str, Any] | None = None  # What a live function's signature sees: its class's names too.
    _stored: dict[ast.AST, Any] = field(default_factory=dict)
    _last_reads: dict[tuple[str, bool], tuple[int, int]] = field(default_factory=dict)
    _read: dict[ast.AST, set[str]] = field(default_factory=dict)

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @property
    def doc(self) -> str | None:
        return ast.get_docstring(self.node)

    @cached_property
    def reads_underscore(self) -> bool:
        return any(isinstance(n, ast.Name) and n.id == "_" and type(n.ctx) is ast.Load for n in ast.walk(self.node))

    def place(self, node: ast.AST | None = None) -> Place:
        return Place(self.source, node or self.node, self.node.name)

    @property
    def takes_self(self) -> bool:
        return [each.arg for each in self.parameters[:1]] == ["self"]

    def _assigned(self, node: ast.AST) -> tuple[tuple[str, ...], tuple[Path, ...]]:
        if node not in self._stored:
            targets = list(_targets(node))
            names = dict.fromkeys(each.id for each in targets if isinstance(each, ast.Name))
            paths = (path_of(each) for each in targets if not isinstance(each, ast.Name))
            self._stored[node] = tuple(names), tuple(paths)
        return self._stored[node]

    def stored(self, node: ast.AST) -> tuple[str, ...]:
        """The names that are assigned in `node`, but for those that belong to a comprehension."""
        return self._assigned(node)[0]

    def paths(self, node: ast.AST) -> tuple[Path, ...]:
        """The items and attributes that are assigned there."""
        return self._assigned(node)[1]

    def changes(self, name: str) -> bool:
        """Whether a name, or a part of what it stands for, is assigned again once it has a value."""
        return self._assignments[name] > 1

    @cached_property
    def _assignments(self) -> Counter[str]:
        return Counter([*(each.arg for each in self.parameters), *(path_of(each)[0] for each in _targets(self.node))])

    def last_read(self, name: str, holds_array: bool) -> tuple[int, int]:
        """The line and column up to which a name may yet be read, other than to change a part of it."""
        if (name, holds_array) not in self._last_reads:
            self._last_reads[name, holds_array] = max(self._reaches(name, holds_array), default=(0, 0))
        return self._last_reads[name, holds_array]

    def _reaches(self, name: str, holds_array: bool) -> Iterator[tuple[int, int]]:
        """A read in a loop reaches to the loop's end, unless each turn first assigns the name."""
        todo: list[tuple[Any, tuple[int, int]]] = [(self.node, (0, 0))]
        while todo:
            node, end = todo.pop()
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
                yield max(end, (node.lineno, node.col_offset))
            elif isinstance(node, ast.For | ast.While):
                first = next((stmt for stmt in node.body if name in self.reads(stmt)), None)
                is_fresh = isinstance(first, ast.Assign) and name in {*self.stored(first)} - self.reads(first.value)
                if not is_fresh or name in self.reads(getattr(node, "test", ast.Pass())):
                    end = max(end, (node.end_lineno or 0, node.end_col_offset or 0))
            elif isinstance(node, ast.Assign | ast.AugAssign):
                paths = [path_of(target) for target in _targets(node)]
                if all(root == name and steps and (_are_names(steps) or not holds_array) for root, steps in paths):
                    continue
            todo += ((child, end) for child in ast.iter_child_nodes(node))

    def reads(self, node: ast.AST) -> set[str]:
        """All the names in it."""
        if node not in self._read:
            self._read[node] = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        return self._read[node]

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


class _NotPlain(ArgumentTypeError, CompileError):
    pass


def define(function: Any) -> Definition:
    """The definition of a live function."""
    function = _plain(function)
    code = function.__code__
    source, node = find(function)
    cells = [_Cells(function)]
    annotations = {}
    if not hasattr(function, "__wrapped__"):  # A wrapper has been given those of another function.
        if type(annotate := getattr(function, "__annotate__", None)) is FunctionType:
            cells.append(_Cells(annotate))
        with contextlib.suppress(Exception):  # From Python 3.14 they run now. Their text will show what is at fault.
            annotations = function.__annotations__
    elif node.args.vararg or node.args.kwarg:
        raise Place(source, node, node.name).error(
            f"this wraps {function.__name__} and takes any arguments, which a kernel or helper cannot: name each "
            "one, or take away the decorator that made it."
        )
    members, variables = surroundings(function, _words(node, annotations), source.lines)
    parameters = {each.__name__: each for each in getattr(function, "__type_params__", ())}
    scopes: list[Any] = [*cells, parameters, variables, function.__globals__, vars(builtins)]
    names = ChainMap(*scopes)
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    return Definition(node, source, names, annotations, defaults, names.new_child(members))


def _plain(function: Any) -> FunctionType:
    """Only `staticmethod` is sure to mean what it wraps. A proxy can fool `isinstance`."""
    while type(function) is staticmethod:
        function = function.__func__
    if type(function) is not FunctionType:
        wanted = f"al.kernel and al.func decorate a function made by `def`, not {function!r}."
        if callable(function) or isinstance(function, classmethod):
            raise _NotPlain(f"{wanted} What that adds to a function cannot be compiled: decorate the function itself.")
        raise ArgumentTypeError(f"{wanted} Options go by keyword, as in @al.kernel(block=64).")
    code = function.__code__
    if code.co_name == "<lambda>" or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise CompileError(f"{code.co_filename}, line {code.co_firstlineno}: write a plain `def`, not lambda or async.")
    return function


def _words(node: ast.FunctionDef, known: Mapping[str, Any]) -> set[str]:
    """The names in the annotations that Python has not worked out, quoted ones too."""
    signature = {each.arg: each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    signature["return"] = node.returns
    texts = [each for name, each in signature.items() if isinstance(known.get(name, ""), str)]
    texts += (each.annotation for each in ast.walk(node) if isinstance(each, ast.AnnAssign))
    return set(re.findall(r"(?<![.\w])\w+", " ".join(ast.unparse(each) for each in texts if each)))
