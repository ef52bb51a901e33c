"""`al.compile`: a module from source text, which is read and never run."""

import ast
import builtins
import cmath
import dataclasses
import functools
import importlib
import math
import re
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ... import modules
from ...registry import ArgumentTypeError, CompileError, Error, LimitError
from .. import ir
from . import annotations, calls, intrinsics
from .assemble import DEFAULT_BLOCK, Options, assemble, signature
from .attributes import Namespace
from .builder import MAX_STEPS, Budget, Builder
from .classes import Known, Property, RecordType
from .decorators import Func, block_shape, func, index_type, kernel
from .definition import Definition
from .expressions import Outside
from .kernels import instance_types, module_of, unnamed
from .source import Place, Refusal, Source
from .statements import FunctionCompiler
from .types import Array, Shaped, TypeParameter, dtype_of, shaped_of
from .values import Value, Weak, constant_int
from .widths import Widths

MAX_CHARACTERS = 2**20


@functools.cache
def _modules() -> dict[str, Namespace]:
    """What a text may import."""

    def usable(value: Any) -> bool:
        if isinstance(value, type):
            return bool(dtype_of(value) or shaped_of(value)) or issubclass(value, Array) or value in intrinsics.BUILTINS
        known = callable(value) and value in calls.FUNCTIONS
        return (
            known or isinstance(value, float | Shaped | intrinsics.Intrinsic) or any(value is f for f in (kernel, func))
        )

    lang = importlib.import_module("..", __package__)
    chosen = {"anydevice.lang": lang, "builtins": builtins, "math": math, "cmath": cmath, "numpy": np}
    chosen |= {"numpy.linalg": np.linalg, "dataclasses": dataclasses}
    spaces = {
        name: Namespace(name, {key: value for key, value in vars(m).items() if key[0] != "_" and usable(value)})
        for name, m in chosen.items()
    }
    spaces["typing"] = Namespace("typing", {"TypeVar": TypeVar, "NamedTuple": NamedTuple})
    vars(spaces["numpy"]).update(linalg=spaces["numpy.linalg"], newaxis=None)
    vars(spaces["dataclasses"]).update(dataclass=dataclasses.dataclass)
    vars(spaces["builtins"]).update(property=property)
    return spaces | {"anydevice": Namespace("anydevice", {"lang": spaces["anydevice.lang"]})}


def _members(module: str) -> dict[str, Any]:
    return {name: value for name, value in vars(_modules()[module]).items() if name[0] != "_"}


def compile(text: str, filename: str = "<source>") -> modules.Module:
    """The module of the kernels in `text`, which holds imports, constants and functions. The text is never run."""
    if not isinstance(text, str) or not isinstance(filename, str):
        raise ArgumentTypeError(
            f"al.compile takes source text and a file's name as str, not {type(text).__name__} and "
            f"{type(filename).__name__}. For a function, use al.kernel."
        )
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"this source has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}: split it.")
    lines = re.split("\r\n|\r|\n", text.removeprefix("\ufeff"))
    # A text in an indented string literal is as good as any other.
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    source = Source(filename, [line.removeprefix(indent) for line in lines])
    reader = _Reader(source, Budget(MAX_STEPS + len(text)))
    for node in source.parse("\n".join(source.lines)).body:
        reader.read(node)
    return module_of(reader.kernels())


class _Reader:
    def __init__(self, source: Source, budget: Budget) -> None:
        self._source, self._budget = source, budget
        types = {name: value for name, value in _members("anydevice.lang").items() if isinstance(value, type | Shaped)}
        self._names = Outside(_members("builtins") | types, al=_modules()["anydevice.lang"], math=_modules()["math"])
        self._entries: dict[str, tuple[Definition, Options]] = {}
        self._instances: dict[str, tuple[str, dict[str, Any]]] = {}  # With the generic kernel's name, and the types.
        self._others: dict[str, tuple[Definition, bool]] = {}  # With whether each is marked as a helper.
        self._defined: set[str] = set()
        top = source.parse("def f(): pass").body[0]
        assert isinstance(top, ast.FunctionDef)
        top.name = "<module>"
        self._b = Builder(top.name, Place(source, top), DEFAULT_BLOCK, False, budget, Widths())
        self._top = FunctionCompiler(self._b, Definition(top, source, self._names))

    def read(self, node: ast.stmt) -> None:
        try:
            self._read(node)
        except Refusal as refusal:
            raise self._top.place(node).error(refusal) from None
        except RecursionError:
            raise self._top.place(node).error("this is nested too deeply: split it.") from None

    def _read(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef():
                self._define(node)
            case ast.ClassDef():
                self._bind(node.name, self._class(node))
            case ast.AsyncFunctionDef():
                raise Refusal("a kernel cannot pause: write a plain `def`.")
            case ast.ImportFrom(module="__future__") | ast.Expr(value=ast.Constant()) | ast.Pass():
                pass
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
                pass  # A script's own entry point.
            case ast.Import():
                for alias in node.names:
                    _check_import(alias.name)
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._names[alias.asname or name] = _modules()[name]
            case ast.ImportFrom():
                members = _members(_check_import("." * node.level + (node.module or "")))
                for alias in node.names:
                    if alias.name != "*" and alias.name not in members:
                        raise Refusal(f"a kernel has no use for {alias.name!r} of {node.module}: remove it.")
                    self._names |= members if alias.name == "*" else {alias.asname or alias.name: members[alias.name]}
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name(maker)) as call) if self._names.get(maker) is TypeVar:
                self._bind(name, self._type_variable(call))
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(ast.Name(of), "instance"), [], keywords)):
                self._instance(name, of, keywords)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if isinstance(node, ast.AnnAssign):
                    targets, constant = [node.target], annotations.declared(self._top, node, self._constant(value))
                else:
                    targets, constant = node.targets, self._constant(value)
                for target, part in (pair for each in targets for pair in self._top.unpack(each, constant)):
                    self._bind(target.id if isinstance(target, ast.Name) else None, part)
            case _:
                raise Refusal(
                    "al.compile runs nothing, so a text holds only imports, constants, classes and functions."
                )

    def _instance(self, name: str, of: str, keywords: list[ast.keyword]) -> None:
        if of not in self._entries:
            raise Refusal(f"{of!r} is no @al.kernel above this line.")
        definition, given = self._entries[of][0], {str(each.arg): self._constant(each.value) for each in keywords}
        try:
            self._instances[name] = of, instance_types(definition, signature(definition), given)
        except ArgumentTypeError as error:
            raise Refusal(error) from None
        self._bind(name, self._names[of])

    def _class(self, node: ast.ClassDef) -> RecordType:
        marks = [self._top.value(getattr(each, "func", each)) for each in (*node.decorator_list, *node.bases)]
        if len(marks) != 1 or not (marks[0] is NamedTuple or marks[0] is dataclasses.dataclass) or node.keywords:
            raise Refusal("a class here is a @dataclass or a NamedTuple, with no other base or decorator.")
        options = {each.arg: each.value for mark in node.decorator_list for each in getattr(mark, "keywords", ())}
        is_tuple, fields, defaults, members = marks[0] is NamedTuple, {}, {}, {}
        for each in node.body:
            match each:
                case ast.AnnAssign(ast.Name(name), annotation, default):
                    fields[name] = annotations.of(self._top, name, annotation)
                    defaults |= {name: Known(self._constant(default))} if default else {}
                case ast.FunctionDef(name=name):
                    helper = Func(Definition(each, self._source, self._names))
                    decorators = [self._top.value(mark) for mark in each.decorator_list]
                    if any(mark is not func and mark is not property for mark in decorators):
                        raise self._top.place(each).error("the decorators of a method are @property and @al.func.")
                    members[name] = Property(helper) if property in decorators else helper
                case ast.Expr(value=ast.Constant()) | ast.Pass():
                    pass
                case _:
                    raise self._top.place(each).error("a class here holds only annotated fields, and methods.")
        if special := {"__init__", "__new__", "__post_init__", "__eq__"}.intersection(members):
            raise Refusal(f"a kernel cannot run a class's own {min(special)}: do that work in a helper.")
        if options.keys() - {"frozen", "slots"}:
            raise Refusal("a dataclass here takes only `frozen=` and `slots=`.")
        is_frozen = is_tuple or bool(getattr(options.get("frozen"), "value", False))
        return RecordType(node.name, tuple(fields), is_tuple, is_frozen, fields, defaults, members)

    def _type_variable(self, call: ast.Call) -> TypeParameter:
        make: Any = TypeVar
        try:
            named = {str(each.arg): self._constant(each.value) for each in call.keywords}
            return TypeParameter.of(make(*map(self._constant, call.args), **named))
        except (TypeError, ValueError) as error:
            raise Refusal(f"Python refuses this: {error}") from None

    def _bind(self, name: str | None, value: Value) -> None:
        if name is None:
            raise Refusal("only a plain name can be a constant.")
        if name in self._defined:
            raise Refusal(f"{name!r} is defined twice, and a kernel could mean either: rename one.")
        self._defined.add(name)
        self._names[name] = value

    def _constant(self, node: ast.expr) -> Value:
        value = self._top.value(node)
        todo = [value]
        while todo:
            self._budget.spend()
            if isinstance(item := todo.pop(), tuple):
                todo += item
            elif isinstance(item, ir.Expr | Weak | ir.Array) and not isinstance(item, ir.Const):
                break
        else:
            if not self._b.cooperative and not self._b.hidden and not self._b.arrays:
                return value
        raise Refusal("this is not a constant: move it into a kernel.")

    def _define(self, node: ast.FunctionDef) -> None:
        definition = Definition(node, self._source, self._names)
        if len(node.decorator_list) > 1:
            raise self._top.place(node.decorator_list[0]).error("a function has one decorator: remove the others.")
        mark = node.decorator_list[0] if node.decorator_list else None
        decorator = mark and self._top.value(mark.func if isinstance(mark, ast.Call) else mark)
        if decorator is kernel:
            self._entries[node.name] = (definition, self._options(mark))
        elif mark is None or (decorator is func and not isinstance(mark, ast.Call)):
            self._others[node.name] = (definition, mark is not None)
        else:
            raise self._top.place(mark).error("the decorators are @al.kernel, @al.kernel(...) and @al.func.")
        self._bind(node.name, Func(definition))

    def _options(self, mark: ast.expr | None) -> Options:
        options: dict[str, Any] = {}
        if not isinstance(mark, ast.Call):
            return Options()
        try:
            if mark.args or any(keyword.arg not in ("block", "checked", "index") for keyword in mark.keywords):
                raise Refusal("al.kernel takes `block=`, `checked=` and `index=`, by name.")
            given = {keyword.arg: self._constant(keyword.value) for keyword in mark.keywords}
            if (block := given.get("block")) is not None:
                sizes = block if isinstance(block, tuple) else (block,)
                options["block"] = block_shape(tuple(constant_int(size, "a block's size") for size in sizes[:4]))
            if "checked" in given:
                if getattr(given["checked"], "type", None) != "bool":
                    raise Refusal("`checked` is True or False.")
                options["checked"] = given["checked"].value
            if "index" in given:
                options["index_type"] = index_type(given["index"])
        except CompileError:
            raise
        except (Refusal, Error) as error:
            raise self._top.place(mark).error(error) from None
        return Options(**options)

    def kernels(self) -> list[ir.Kernel]:
        """The decorated kernels, and each other function that can stand alone, in the order of the text."""
        inlined: set[object] = set()
        built, instances = dict[Definition, ir.Kernel](), list[ir.Kernel]()
        for name, (of, types) in self._instances.items():
            made = assemble(*self._entries[of], types, self._budget, inlined)
            instances.append(replace(made, info=replace(made.info, name=name)))
        for name, (definition, options) in self._entries.items():
            if not any(map(annotations.is_open, (kinds := signature(definition)).values())):
                built[definition] = assemble(definition, options, {}, self._budget, inlined)
            elif not any(of == name for of, _ in self._instances.values()):
                raise definition.place().error(unnamed(definition, kinds))
        failures: dict[Definition, CompileError] = {}
        for definition, is_helper in self._others.values():
            typed = all(parameter.annotation for parameter in definition.parameters)
            if not is_helper or (typed and definition.node.returns and definition.returns_value()):
                try:
                    built[definition] = assemble(definition, Options(), {}, self._budget, inlined)
                except CompileError as error:
                    failures[definition] = error
        for definition, error in failures.items():
            if definition not in inlined:  # Else it is a good helper, and only no kernel.
                raise error
        if not built and not instances:
            raise CompileError(f"{self._source.filename} has no kernel: add a function whose parameters have types.")
        return [built[each] for each in sorted(built, key=lambda definition: definition.node.lineno)] + instances


def _check_import(name: str) -> str:
    if name not in _modules():
        raise Refusal(
            f"al.compile runs nothing, so it cannot import {name}: only anydevice.lang, math, cmath, numpy, "
            "dataclasses and typing."
        )
    return name
