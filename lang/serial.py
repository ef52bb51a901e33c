"""A kernel's IR as JSON text, which is the format "ir" of a module.

The text is an object. "params" names the parameters, whose types come from the function's info. "variables" maps
names to types, and "arrays" maps the names of shared and local arrays to [space, dtype, shape]. In "body" a
statement is a list that starts with its kind. An expression is a variable's name, [type, constant], or a list that
starts with an operator. Loading checks all that a generator relies on.
"""

import json
import math
import re
import reprlib
from collections.abc import Sequence
from typing import Any

from ..devices import FunctionInfo
from ..registry import FormatError
from . import ir
from .front import fold, memory, uniformity

VERSION = 1
MAX_CHARACTERS = 2**25
MAX_NESTING = 60  # Of statements. WGSL compilers stop at 127 braces, and generators add some of their own.
MAX_DEPTH = 64  # Of an expression.

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*_([0-9]+|kernel)")
_ATOMICS = {"add": 1, "min": 1, "max": 1, "exchange": 1, "and": 1, "or": 1, "xor": 1, "cas": 2}
_SIMPLE = {"break": ir.Break, "continue": ir.Continue, "return": ir.Return, "barrier": ir.Barrier}


def nesting(body: Sequence[ir.Stmt]) -> int:
    inner = (s.then + s.otherwise if isinstance(s, ir.If) else getattr(s, "body", None) for s in body)
    return max((1 + nesting(each) for each in inner if each is not None), default=0)


def dumps(kernel: ir.Kernel) -> str:
    fields = {
        "version": VERSION,
        "params": [param.name for param in kernel.params],
        "variables": {variable.name: variable.type for variable in kernel.variables},
        "arrays": {array.name: [array.space, array.dtype, memory.extents(array)] for array in kernel.arrays},
        "body": _plain(kernel.body),
    }
    return json.dumps(fields, separators=(",", ":"), allow_nan=False)


def _plain(node: Any) -> Any:
    match node:
        case ir.Var() | ir.Array():
            return node.name
        case ir.Const():
            return [node.type, node.value if math.isfinite(node.value) else repr(node.value)]
        case ir.Op():
            return [node.op, *map(_plain, node.args)]
        case tuple():
            return list(map(_plain, node))
        case ir.Id():
            return ["id", node.of, node.axis]
        case ir.Select():
            return ["select", *map(_plain, ir.operands(node))]
        case None | str() | int():
            return node
        case _:
            return [type(node).__name__.lower(), *map(_plain, vars(node).values())]


def loads(text: str | bytes, info: FunctionInfo) -> ir.Kernel:
    """The kernel that `dumps` wrote, given its calling convention."""
    try:
        _need(len(text) <= MAX_CHARACTERS, f"at most {MAX_CHARACTERS:,} characters", len(text))
        fields = json.loads(text)
        if type(fields["version"]) is int and fields["version"] > VERSION:
            raise FormatError(f"the kernel {info.name!r} was saved by a later release: upgrade anydevice.")
        _need(fields["version"] == VERSION, "a known version", fields["version"])
        return _Loader(fields, info).kernel(fields["body"])
    except FormatError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        problem = f"nothing is called {error}" if isinstance(error, KeyError) else str(error)
        raise FormatError(f"the IR of {info.name!r} is damaged ({problem[:200]}): build the module again.") from None


def kernel_of(source: Any, name: str | None = None) -> ir.Kernel:
    """The IR of a decorated kernel, or of the function `name` of a module."""
    module, name = (source, name) if name else (source.module, source.info.name)
    return loads(module.source(name, "ir"), module.fmap[name])


def _need(holds: object, what: str, value: object) -> None:
    if not holds:
        raise ValueError(f"expected {what}, not {reprlib.repr(value)}")


def _list(value: Any) -> list[Any]:
    _need(type(value) is list, "a list", value)
    return value


class _Loader:
    def __init__(self, fields: dict[str, Any], info: FunctionInfo) -> None:
        self._info, self._threads = info, math.prod(info.block or (0,))
        _need(0 < self._threads <= 2**16, "a fixed block", info.block)
        _need(_NAME.fullmatch(info.entry) and info.entry.endswith("_kernel"), "a safe entry point", info.entry)
        names = [*_list(fields["params"]), *fields["variables"], *fields["arrays"]]
        for name in names:
            _need(len(name) < 64 and _NAME.fullmatch(name) and name[-1] != "l", "a safe name", name)
        _need(len(set(names)) == len(names), "names that differ", names)
        self._params = self._parameters(fields["params"])
        self._variables = {name: ir.Var(dtype, name) for name, dtype in fields["variables"].items()}
        self._owned = [self._array(name, *rest) for name, rest in fields["arrays"].items()]
        self._readable = self._variables | {each.name: each for each in self._params if isinstance(each, ir.Var)}
        for variable in self._readable.values():
            _need(variable.type in ir.VALUES, "a value's type", variable.type)
        self._arrays = {each.name: each for each in (*self._params, *self._owned) if isinstance(each, ir.Array)}
        for space, limit in memory.MAX_BYTES.items():
            nbytes = sum(memory.nbytes(array) for array in self._owned if array.space == space)
            _need(nbytes <= (min(limit, info.shared_bytes) if space == "shared" else limit), "smaller arrays", nbytes)
        self._types = {each.type for each in self._readable.values()} | {each.dtype for each in self._arrays.values()}
        self._counters: list[ir.Var | None] = []  # Of the open loops.

    def _parameters(self, names: list[str]) -> tuple[ir.Var | ir.Array, ...]:
        pairs = list(zip(names, self._info.params, strict=True))
        scalars = {name: ir.Var(str(param.dtype), name) for name, param in pairs if param.kind == "scalar"}
        hidden = {(p.hidden, p.of, p.axis): scalars[name] for name, p in pairs if p.hidden in ("shape", "offset")}
        _need(all(each.type == "int32" for each in hidden.values()), "shapes of int32", hidden)
        params: list[ir.Var | ir.Array] = []
        for of, (name, param) in enumerate(pairs):
            plain = param.binding is None and param.offset is None and not param.uniform and param.kind != "either"
            _need(plain and param.dtype in ir.VALUES + ir.NARROW, "a parameter of the language", param.name)
            if name in scalars:
                params.append(scalars[name])
            elif param.hidden:
                _need(param.writable, "a writable buffer", param.name)
                params.append(ir.Array(name, str(param.dtype), "global", (ir.Const("int32", 1),)))
            else:
                _need(param.ndim in (1, 2, 3), "1 to 3 axes", param.ndim)
                shape = tuple(hidden["shape", of, axis] for axis in range(param.ndim or 0))
                offset = hidden["offset", of, 0]
                params.append(ir.Array(name, str(param.dtype), "global", shape, offset, param.writable))
        return tuple(params)

    def _array(self, name: str, space: str, dtype: str, shape: list[int]) -> ir.Array:
        _need(space in memory.MAX_BYTES and dtype in ir.VALUES + ir.NARROW, "an array's space and type", (space, dtype))
        _need(1 <= len(shape) <= 3 and all(type(n) is int and n > 0 for n in shape), "a shape", shape)
        return ir.Array(name, dtype, space, tuple(ir.Const("int32", n) for n in shape))

    def kernel(self, stmts: Any) -> ir.Kernel:
        info, body = self._info, self._body(stmts, 0)
        hidden: dict[Any, Any] = {param.hidden: each for param, each in zip(info.params, self._params, strict=True)}
        status, site_base = (hidden["status"], hidden["site"]) if info.sites else (None, None)
        _need(not status or (status.dtype, site_base and site_base.type) == ("uint32",) * 2, "a status word", status)
        needed = {f"{dtype[0]}{dtype[-2:]}" for dtype in self._types & {"float16", "float64", "int64"}}
        _need(needed <= {feature for feature, _ in info.requires}, "its features to be declared", needed)
        _need(not uniformity.divergent(body, self._threads), "barriers that all threads reach", "one that some miss")
        variables = tuple(self._variables.values())
        return ir.Kernel(info, self._params, variables, tuple(self._owned), body, status, site_base)

    def _expr(self, node: Any, dtype: str | None = None, depth: int = 0) -> ir.Expr:
        expr = self._readable[node] if type(node) is str else self._compound(_list(node), depth + 1)
        _need(dtype in (None, expr.type), f"a value of {dtype}", node)
        self._types.add(expr.type)
        return expr

    def _compound(self, node: list[Any], depth: int) -> ir.Expr:
        _need(depth <= MAX_DEPTH, f"expressions at most {MAX_DEPTH} deep", depth)
        kind, *rest = node
        if kind in ir.OPERATORS:
            count, types = ir.OPERATORS[kind]
            first = self._expr(rest[0], None, depth)
            _need(len(rest) == count and first.type in types, f"the operands of {kind}", rest)
            args = (first, *(self._expr(each, first.type, depth) for each in rest[1:]))
            return ir.Op("bool" if kind in ir.PREDICATES else first.type, kind, args)
        match node:
            case [dtype, value] if dtype in ir.VALUES:
                number: Any = float(value) if value in ("nan", "inf", "-inf") else value
                _need(type(number) in (bool, int, float), "a number", value)
                constant = fold.constant(number, dtype)
                _need(repr(constant.value) == repr(number), f"a constant of {dtype}", value)
                return constant
            case ["id", "local" | "block" as of, 0 | 1 | 2 as axis] if type(axis) is int:
                return ir.Id(of, axis)
            case ["cast", dtype, value] if dtype in ir.VALUES:
                return ir.Cast(dtype, self._expr(value, None, depth))
            case ["bitcast", dtype, value] if dtype in ir.VALUES:
                operand = self._expr(value, None, depth)
                _need(operand.type[-2:] == dtype[-2:] in ("32", "64"), "types of one width", node)
                return ir.Bitcast(dtype, operand)
            case ["select", condition, if_true, if_false]:
                test, first = self._expr(condition, "bool", depth), self._expr(if_true, None, depth)
                return ir.Select(first.type, test, first, self._expr(if_false, first.type, depth))
        raise ValueError(f"expected an expression, not {reprlib.repr(node)}")

    def _target(self, name: str, dtype: str | None = None) -> ir.Var:
        target = self._variables[name]
        _need(dtype in (None, target.type) and target not in self._counters, f"a free variable of {dtype}", name)
        return target

    def _site(self, site: Any) -> Any:
        _need(site is None or (type(site) is int and 0 <= site < len(self._info.sites)), "a site", site)
        return site

    def _access(self, name: str, indices: Any, site: Any, width: int, writes: bool) -> tuple[Any, ...]:
        array = self._arrays[name]
        _need(width in (1, 4) and len(_list(indices)) == len(array.shape), "an index for each axis", indices)
        _need(array.writable or not writes, "a writable array", name)
        return array, tuple(self._expr(index, "int32") for index in indices), self._site(site)

    def _body(self, stmts: Any, depth: int) -> tuple[ir.Stmt, ...]:
        _need(depth <= MAX_NESTING, f"statements at most {MAX_NESTING} deep", depth)
        return tuple(self._stmt(_list(stmt), depth + 1) for stmt in _list(stmts))

    def _loop_body(self, counter: ir.Var | None, stmts: Any, depth: int) -> tuple[ir.Stmt, ...]:
        self._counters.append(counter)
        body = self._body(stmts, depth)
        self._counters.pop()
        return body

    def _stmt(self, node: list[Any], depth: int) -> ir.Stmt:
        match node:
            case ["assign", name, value]:
                target = self._target(name)
                return ir.Assign(target, self._expr(value, target.type))
            case ["load", list(names), array, indices, site]:
                access = self._access(array, indices, site, len(names), writes=False)
                _need(len(set(names)) == len(names), "targets that differ", names)
                return ir.Load(tuple(self._target(name, ir.value_type(access[0].dtype)) for name in names), *access)
            case ["store", list(values), array, indices, site]:
                access = self._access(array, indices, site, len(values), writes=True)
                return ir.Store(tuple(self._expr(value, ir.value_type(access[0].dtype)) for value in values), *access)
            case ["atomic", name, op, list(values), array, indices, site] if _ATOMICS[op] == len(values):
                access = self._access(array, indices, site, 1, writes=True)
                dtype = access[0].dtype
                _need(dtype in memory.atomic_types(op) and access[0].space != "local", "an array for atomics", array)
                target = None if name is None else self._target(name, dtype)
                return ir.Atomic(target, op, tuple(self._expr(value, dtype) for value in values), *access)
            case ["if", condition, then, otherwise]:
                return ir.If(self._expr(condition, "bool"), self._body(then, depth), self._body(otherwise, depth))
            case ["for", name, start, stop, step, body, site]:
                counter = self._target(name)
                _need(counter.type in ir.INTEGERS, "an integer counter", name)
                start, stop, step = (self._expr(end, counter.type) for end in (start, stop, step))
                return ir.For(counter, start, stop, step, self._loop_body(counter, body, depth), self._site(site))
            case ["loop", body, site]:
                return ir.Loop(self._loop_body(None, body, depth), self._site(site))
            case ["reduce", name, "add" | "min" | "max" as op, value, width] if type(width) is int:
                target, threads = self._target(name), self._threads
                fits = width == threads or (width > 0 and width.bit_count() == 1 and threads % width == 0)
                _need(fits and target.type != "bool", "a reduction of numbers over a group", node)
                return ir.Reduce(target, op, self._expr(value, target.type), width)
            case ["fail", int(site)]:
                return ir.Fail(self._site(site))
            case [kind] if self._counters or kind in ("return", "barrier"):
                return _SIMPLE[kind]()
        raise ValueError(f"expected a statement, not {reprlib.repr(node)}")
