"""From a line of the generated code back to the user's: its file, line and callers, and the variables there."""

import ast
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...devices.convert import as_dtype
from ...devices.debug.program import Access, Function, Locals, Place
from ...devices.dtypes import DTYPES
from .. import ir
from ..front import source
from ..front.shown import on_host
from ..ir.declare import Location
from ..ir.walk import array_of, site_of
from ..passes.nodes import Strided
from .writer import Line

_VERBS = {ir.Load: "reads", ir.Store: "writes", ir.Atomic: "atomically changes"}
_SITE = re.compile(r"kernel .*? \((.*?, line \d+)\): an index of '(.*?)' is")
_NUMBER = re.compile(r"(?<!^t)_\d+$")

Evaluate = Callable[[ir.Expr | str, Locals], Any]


class Places:
    """Of one kernel. Lines of the generated code count from 1."""

    def __init__(self, kernel: ir.Kernel, lines: Sequence[Line], evaluate: Evaluate) -> None:
        self._kernel, self._lines, self._evaluate = kernel, lines, evaluate
        self._arrays = {each.name: each for each in (*kernel.params, *kernel.arrays) if isinstance(each, ir.Array)}
        self._given = [
            (p.name, each) for p, each in zip(kernel.info.params, kernel.params, strict=True) if not p.hidden
        ]
        self._labels = {each.name: name for name, each in self._given}
        self._labels |= kernel.origin.builder.labels if kernel.origin else {}
        self._functions: dict[tuple[Any, ...], Function] = {}
        self._heads: dict[tuple[str, str], list[int]] = {}  # The lines of a file that define a name.

    def of(self, number: int) -> Sequence[Place]:
        return self._all[number - 1]

    def where(self, number: int) -> str:
        if site := self._site(number):  # It knows which line of a long statement.
            return site[1]
        place = self.of(number)[-1]
        return f"{os.path.basename(place.function.file)}, line {place.line}"

    def accesses(self) -> dict[int, Access]:
        found = {}
        for number, line in enumerate(self._lines, 1):
            if line.indices and isinstance(stmt := line.stmt, ir.Load | ir.Store | ir.Atomic):
                site, indices = self._site(number), functools.partial(self._evaluate, f"{', '.join(line.indices)},")
                label = self._labels.get(stmt.array.name) or (site[2] if site else stmt.array.name)
                found[number] = Access(label, stmt.array.space, _VERBS[type(stmt)], indices)
        return found

    def _site(self, number: int) -> re.Match[str] | None:
        stmt = self._lines[number - 1].stmt
        site = site_of(stmt) if stmt and array_of(stmt) else None
        return None if site is None else _SITE.match(self._kernel.info.sites[site][1][:2000])

    @functools.cached_property
    def _all(self) -> list[Sequence[Place]]:
        """A line that the compiler has added is at the place of the latest before it, or else of the first."""
        first = next((line for line in self._lines if line.location), None)
        latest = first or Line(None, Location("<kernel>", 1, self._kernel.info.name), ())
        found, made, outer, names = list[Sequence[Place]](), None, (), dict[str, Any](self._given)
        for line in self._lines:
            latest = line if line.location else latest
            assert (location := latest.location)
            if made != (made := (id(location), len(latest.loops))):
                if location.origin:
                    places = self._fresh(location.origin, latest.loops)
                else:
                    places = (self._saved(location, names.copy()),)
                    if location.function == self._kernel.info.name or not outer:
                        outer = places
                    else:
                        places = (*outer, *places)
            found.append(places)  # pyright: ignore[reportPossiblyUnboundVariable]
            if line.stmt and not self._kernel.origin:
                names |= self._named_by(line.stmt, len(found))
        return found

    def _function(self, file: str, name: str, line: int, text: Sequence[str]) -> Function:
        if (file, name) not in self._heads:
            head = re.compile(rf"\s*def {re.escape(name)}\b")
            self._heads[file, name] = [number for number, each in enumerate(text, 1) if head.match(each)]
        first = max((number for number in self._heads[file, name] if number <= line), default=None)
        function = self._functions.setdefault((file, name, first), Function(file, name, first or line, text))
        function.lines.add(line)
        return function

    # A kernel that was compiled in this process.

    def _fresh(self, place: source.Place, loops: Sequence[ir.For | ir.Loop]) -> tuple[Place, ...]:
        line, variables = place.node.lineno, place.variables
        for loop in loops:
            if loop.location and loop.location.origin.variables is variables:
                variables = _at_each_turn(loop, place)
        function = self._function(place.source.filename, place.function, line, place.source.lines)
        shown = functools.partial(self._shown, variables)
        value = place.node.value if isinstance(place.node, ast.Return) else None
        result = value and functools.partial(_returned, value)
        own = Place(function, line, place.caller, id(place.node), id(place.variables), shown, result)
        return (*self._fresh(place.caller, loops), own) if place.caller else (own,)

    # A saved kernel, which has only the stems of its variables' names, and nothing of who calls whom.

    def _saved(self, location: Location, names: dict[str, Any]) -> Place:
        file, line = os.path.basename(location.file.replace("\0", "")), max(min(location.line, 2**30), 1)
        function = self._function(file, location.function, line, ())
        return Place(function, line, function, None, None, functools.partial(self._shown, names))

    def _named_by(self, stmt: ir.Stmt, number: int) -> dict[str, Any]:
        """The compiler's own variables have the stem "t", so those keep their numbers."""
        names: dict[str, Any] = {_NUMBER.sub("", var.name): var for var in ir.assigned(stmt)}
        if (array := array_of(stmt)) and array.space != "global":
            names[site[2] if (site := self._site(number)) else array.name] = array
        return names

    def _shown(self, variables: Any, known: Locals, lasting: bool) -> dict[str, Any]:
        def number(expr: ir.Expr) -> Any:
            return self._evaluate(expr, known)

        @functools.cache
        def array(name: str) -> np.ndarray:
            own, memory = self._arrays[name], known[name]
            data, size = memory.lasting() if lasting else memory.data, DTYPES[own.dtype].itemsize
            shape, dtype = tuple(map(number, own.shape)), as_dtype(own.dtype)
            if not isinstance(own, Strided):
                return np.ndarray(shape, dtype, data)
            return np.ndarray(shape, dtype, data, number(own.origin) * size, [number(k) * size for k in own.strides])

        shown = {}
        for name in (name for name in variables if isinstance(name, str)):
            try:
                shown[name] = on_host(variables[name], number, lambda each: array(each.name))
            except (LookupError, ValueError, TypeError) as error:  # As of a row that is out of range.
                shown[name] = error
        return shown


class _Source(str):
    def __repr__(self) -> str:
        return f"<{self}>"


def _returned(value: ast.expr, variables: Mapping[str, Any]) -> Any:
    """A result that has no name has no variable either, so its source stands for it."""
    match value:
        case ast.Name() if value.id in variables:
            return variables[value.id]
        case ast.Constant():
            return value.value
        case ast.Tuple():
            return tuple(_returned(each, variables) for each in value.elts)
    return _Source(ast.unparse(value))


def _at_each_turn(loop: ir.For | ir.Loop, head: source.Place) -> Any:
    """The variables at a loop's head are those from before it, where one that it changes may still be a constant."""
    for stmt in ir.statements(loop.body):
        place = stmt.location and stmt.location.origin
        while place and place.caller is not head.caller:
            place = place.caller
        if place and place.variables is not head.variables:
            return place.variables
    return head.variables
