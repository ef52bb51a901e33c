"""A kernel as JSON text, which is the format "ir" of a module. docs/format.md specifies it.

Each kind of node is written and read by a case of its own, so the text does not follow the layout of the classes.
"""

import json
import math
import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

from ...devices import FunctionInfo
from ...devices.hidden import HIDDEN, INDEXING, OF_ARGUMENT
from ...devices.info import MAX_AXES, index_type
from ...registry import FormatError
from . import nodes
from .declare import Expression, Location, Statement, UnknownNode, place
from .operators import ATOMIC_FEATURES, ITEMS, OPERATORS, PREDICATES, SAVED_OPERATORS, VALUES
from .tiles import OnTiles, Tile
from .verify import Invalid, need, verify
from .walk import Body, byte_count, extents, statements, subexpressions

VERSION = 2
MAX_CHARACTERS = 2**25
MAX_NESTING = 60  # Of statements. WGSL compilers stop at 127 braces, and generators add some of their own.
MAX_DEPTH = 64  # Of an expression.
# Of all such arrays in a kernel. Each device has its own, lower limit for shared memory.
MAX_BYTES = {"shared": 2**24, "local": 2**14}

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*_([0-9]+|kernel)")
_BARE = {"break": nodes.Break, "continue": nodes.Continue, "return": nodes.Return, "barrier": nodes.Barrier}
_BARE["breakpoint"] = nodes.Breakpoint
_NEW_STATEMENTS = frozenset([nodes.Collective, nodes.Report, nodes.Breakpoint])
_BARE_KINDS = {kind: word for word, kind in _BARE.items()}


class Fresh(str):
    """The text of a kernel that was compiled in this process, with its `origin`, which no copy of the text keeps."""

    origin: Any

    def __new__(cls, kernel: nodes.Kernel) -> "Fresh":
        self = super().__new__(cls, dumps(kernel))
        self.origin = kernel.origin
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def dumps(kernel: nodes.Kernel) -> str:
    body = _encode_body(kernel.body)
    sources: dict[tuple[str, str], int] = {}
    locations = [stmt.location for stmt in statements(kernel.body)]
    lines = [at and [sources.setdefault((at.file, at.function), len(sources)), at.line] for at in locations]
    fields = {
        "version": 2 if _is_new(kernel) else 1,
        "params": [param.name for param in kernel.params],
        "variables": {variable.name: variable.type for variable in kernel.variables},
        "arrays": {array.name: [array.space, array.dtype, extents(array)] for array in kernel.arrays},
        **({"tiles": {tile.name: [tile.dtype, tile.shape] for tile in kernel.tiles}} if kernel.tiles else {}),
        "body": body,
        "sources": list(sources),
        "lines": lines,
    }
    return json.dumps(fields, separators=(",", ":"), allow_nan=False)


def _is_new(kernel: nodes.Kernel) -> bool:
    """Whether it has anything that version 1 lacks."""
    arrays = [each for each in (*kernel.params, *kernel.arrays) if isinstance(each, nodes.Array)]
    stmts = list(statements(kernel.body))
    return (
        any(array.dtype == "bfloat16" or len(array.shape) > 3 for array in arrays)
        or bool(kernel.tiles)
        or index_type(kernel.info) == "int64"
        or any(param.item for param in kernel.info.params)
        or any(feature in ATOMIC_FEATURES.values() for feature, _ in kernel.info.requires)
        or not _NEW_STATEMENTS.isdisjoint(map(type, stmts))
        or any(type(expr) is nodes.Op and expr.op not in OPERATORS for expr in subexpressions(*stmts))
    )


def _encode_body(body: Sequence[Statement]) -> list[Any]:
    return list(map(_encode_statement, body))


def _encode_all(exprs: Sequence[Expression]) -> list[Any]:
    return list(map(_encode, exprs))


def _encode(expr: Expression) -> Any:
    match expr:
        case nodes.Var():
            return expr.name
        case nodes.Const():
            return [expr.type, expr.value if math.isfinite(expr.value) else repr(expr.value)]
        case nodes.Op():
            return [expr.op, *_encode_all(expr.args)]
        case nodes.Id():
            return ["id", expr.of, expr.axis]
        case nodes.Cast():
            return ["cast", expr.type, _encode(expr.value)]
        case nodes.Bitcast():
            return ["bitcast", expr.type, _encode(expr.value)]
        case nodes.Select():
            return ["select", *_encode_all((expr.condition, expr.if_true, expr.if_false))]
    raise UnknownNode(expr, "the file format")


def _encode_statement(stmt: Statement) -> list[Any]:
    match stmt:
        case nodes.Assign():
            return ["assign", stmt.target.name, _encode(stmt.value)]
        case nodes.Load():
            return ["load", _encode_all(stmt.targets), stmt.array.name, _encode_all(stmt.indices), stmt.site]
        case nodes.Store():
            return ["store", _encode_all(stmt.values), stmt.array.name, _encode_all(stmt.indices), stmt.site]
        case nodes.Atomic():
            place = stmt.array.name, _encode_all(stmt.indices), stmt.site
            return ["atomic", stmt.target and stmt.target.name, stmt.op, _encode_all(stmt.values), *place]
        case nodes.If():
            return ["if", _encode(stmt.condition), _encode_body(stmt.then), _encode_body(stmt.otherwise)]
        case nodes.For():
            ends = _encode_all((stmt.start, stmt.stop, stmt.step))
            return ["for", stmt.var.name, *ends, _encode_body(stmt.body), stmt.site]
        case nodes.Loop():
            return ["loop", _encode_body(stmt.body), stmt.site]
        case nodes.Reduce():
            return ["reduce", stmt.target.name, stmt.op, _encode(stmt.value), stmt.width]
        case nodes.Collective():
            return ["collective", stmt.target.name, stmt.op, _encode_all(stmt.values), stmt.width]
        case nodes.Report():
            return ["report", _encode_all(stmt.values), stmt.site]
        case nodes.Fail():
            return ["fail", stmt.site]
        case OnTiles():
            from . import tile_rules

            return tile_rules.encode(stmt, _encode, _encode_body)
        case _ if type(stmt) in _BARE_KINDS:
            return [_BARE_KINDS[type(stmt)]]
    raise UnknownNode(stmt, "the file format")


def loads(text: str | bytes, info: FunctionInfo) -> nodes.Kernel:
    """The kernel that `dumps` wrote, given its calling convention. It is verified."""
    try:
        need(len(text) <= MAX_CHARACTERS, f"at most {MAX_CHARACTERS:,} characters", len(text))
        fields = json.loads(text)
        if type(fields["version"]) is int and fields["version"] > VERSION:
            raise FormatError(f"the kernel {info.name!r} was saved by a later release: upgrade anydevice.")
        need(fields["version"] in (1, VERSION), "a known version", fields["version"])
        kernel = _Decoder(fields, info).kernel(fields["body"])
        verify(kernel)
        return kernel
    except FormatError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        problem = f"nothing is called {error}" if isinstance(error, KeyError) else str(error)
        raise FormatError(f"the IR of {info.name!r} is damaged ({problem[:200]}): build the module again.") from None


def _list(value: Any) -> list[Any]:
    need(type(value) is list, "a list", value)
    return value


def _locations(fields: dict[str, Any]) -> Iterator[Location | None]:
    sources = dict(enumerate(_list(fields.get("sources", []))))
    for entry in _list(fields.get("lines", [])):
        if entry is None:
            yield None
            continue
        source, line = _list(entry)
        file, function = _list(sources[source])
        need((type(file), type(line), type(function)) == (str, int, str), "a location", entry)
        yield Location(file, line, function)


class _Decoder:
    """Checks the shape of the text, the names that will go into code, and the limits. `verify` does the rest."""

    def __init__(self, fields: dict[str, Any], info: FunctionInfo) -> None:
        self._info, self._locations = info, _locations(fields)
        need(0 < math.prod(info.block or (0,)) <= 2**16, "a fixed block", info.block)
        need(_NAME.fullmatch(info.entry) and info.entry.endswith("_kernel"), "a safe entry point", info.entry)
        names = [*_list(fields["params"]), *fields["variables"], *fields["arrays"], *fields.get("tiles", {})]
        for name in names:
            need(len(name) < 64 and _NAME.fullmatch(name) and name[-1] != "l", "a safe name", name)
        need(len(set(names)) == len(names), "names that differ", names)
        self._params = self._parameters(fields["params"])
        self._variables = {name: nodes.Var(dtype, name) for name, dtype in fields["variables"].items()}
        self._owned = [self._array(name, *rest) for name, rest in fields["arrays"].items()]
        self._tiles = {name: self._tile(name, *rest) for name, rest in fields.get("tiles", {}).items()}
        self._readable = self._variables | {each.name: each for each in self._params if isinstance(each, nodes.Var)}
        self._arrays = {each.name: each for each in (*self._params, *self._owned) if isinstance(each, nodes.Array)}
        for space, limit in MAX_BYTES.items():
            nbytes = sum(byte_count(array) for array in self._owned if array.space == space)
            need(nbytes <= limit, f"smaller arrays, of {limit:,} bytes in all", nbytes)
            need(space != "shared" or nbytes <= info.shared_bytes, "smaller arrays, or more info.shared_bytes", nbytes)

    def _parameters(self, names: list[str]) -> tuple[nodes.Var | nodes.Array, ...]:
        need(len(names) == len(self._info.params), "a name for each of info.params", names)
        pairs = list(zip(names, self._info.params, strict=True))
        scalars = {name: nodes.Var(str(param.dtype), name) for name, param in pairs if param.kind == "scalar"}
        hidden = {(p.hidden, p.of, p.axis): scalars[name] for name, p in pairs if p.hidden in OF_ARGUMENT}
        params, index = list[nodes.Var | nodes.Array](), index_type(self._info)
        for of, (name, param) in enumerate(pairs):
            plain = param.binding is None and param.offset is None and not param.uniform and param.kind != "either"
            need(plain and param.dtype in ITEMS, "a parameter of the language", param.name)
            if param.hidden and (dtype := index if param.hidden in INDEXING else HIDDEN[param.hidden].dtype):
                need(param.dtype == dtype, f"a {param.hidden} of {dtype}", param.dtype)
            if name in scalars:
                params.append(scalars[name])
            elif param.hidden:
                need(param.writable, "a writable buffer", param.name)
                params.append(nodes.Array(name, str(param.dtype), "global", (nodes.Const("int32", 1),)))
            else:
                need(1 <= (param.ndim or 0) <= MAX_AXES, f"1 to {MAX_AXES} axes", param.ndim)
                wanted = [
                    ("offset", of, 0),
                    *(("shape", of, axis) for axis in range((param.ndim or 0) - len(param.item))),
                ]
                need(hidden.keys() >= set(wanted), "a hidden offset and shape for each buffer", param.name)
                offset, *shape = (hidden[key] for key in wanted)
                whole = (*shape, *(nodes.Const(index, extent) for extent in param.item))
                params.append(nodes.Array(name, str(param.dtype), "global", whole, offset, param.writable))
        return tuple(params)

    def _array(self, name: str, space: str, dtype: str, shape: list[int]) -> nodes.Array:
        need(space in MAX_BYTES and dtype in ITEMS, "an array's space and type", (space, dtype))
        need(1 <= len(shape) <= 3 and all(type(n) is int and n > 0 for n in shape), "a shape", shape)
        return nodes.Array(name, dtype, space, tuple(nodes.Const("int32", n) for n in shape))

    def _tile(self, name: str, dtype: str, shape: Any) -> Tile:
        from .tile_rules import is_sound_tile

        need(is_sound_tile(tile := Tile(name, dtype, tuple(_list(shape)))), "a tile's type and shape", tile)
        return tile

    def kernel(self, stmts: Any) -> nodes.Kernel:
        info, body = self._info, self._body(stmts, 0)
        hidden: dict[Any, Any] = {param.hidden: each for param, each in zip(info.params, self._params, strict=True)}
        need(not info.sites or {"status", "site"} <= hidden.keys(), "a hidden status and site", "sites alone")
        status, site_base = (hidden["status"], hidden["site"]) if info.sites else (None, None)
        parts = self._params, tuple(self._variables.values()), tuple(self._owned), body
        return nodes.Kernel(info, *parts, status, site_base, hidden.get("log"), tiles=tuple(self._tiles.values()))

    def _all(self, items: Any, depth: int = 0) -> tuple[Expression, ...]:
        return tuple(self._expression(item, depth) for item in _list(items))

    def _expression(self, item: Any, depth: int = 0) -> Expression:
        if type(item) is str:
            return self._readable[item]
        need(depth < MAX_DEPTH, f"expressions at most {MAX_DEPTH} deep", depth + 1)
        match _list(item):
            case [op, *rest] if op in SAVED_OPERATORS:
                need(len(rest) == SAVED_OPERATORS[op][0], f"the operands of {op}", rest)
                args = self._all(rest, depth + 1)
                return nodes.Op("bool" if op in PREDICATES else args[0].type, op, args)
            case [dtype, value] if dtype in VALUES:
                return nodes.Const(dtype, float(value) if value in ("nan", "inf", "-inf") else value)
            case ["id", of, axis]:
                return nodes.Id(of, axis)
            case ["cast", dtype, value]:
                return nodes.Cast(dtype, self._expression(value, depth + 1))
            case ["bitcast", dtype, value]:
                return nodes.Bitcast(dtype, self._expression(value, depth + 1))
            case ["select", *rest] if len(rest) == 3:
                condition, if_true, if_false = self._all(rest, depth + 1)
                return nodes.Select(if_true.type, condition, if_true, if_false)
        raise Invalid(f"expected an expression, not {reprlib.repr(item)}")

    def _body(self, stmts: Any, depth: int) -> Body:
        need(depth <= MAX_NESTING, f"statements at most {MAX_NESTING} deep", depth)
        return tuple(self._statement(_list(stmt), depth + 1) for stmt in _list(stmts))

    def _statement(self, item: list[Any], depth: int) -> Statement:
        at, variables, arrays = next(self._locations, None), self._variables, self._arrays
        match item:
            case ["assign", name, value]:
                return nodes.Assign(variables[name], self._expression(value), location=at)
            case ["load", list(names), array, indices, site]:
                targets = tuple(variables[name] for name in names)
                return nodes.Load(targets, arrays[array], self._all(indices), site, location=at)
            case ["store", values, array, indices, site]:
                return nodes.Store(self._all(values), arrays[array], self._all(indices), site, location=at)
            case ["atomic", name, op, values, array, indices, site]:
                target = None if name is None else variables[name]
                return nodes.Atomic(target, op, self._all(values), arrays[array], self._all(indices), site, location=at)
            case ["if", condition, then, otherwise]:
                arms = self._body(then, depth), self._body(otherwise, depth)
                return nodes.If(self._expression(condition), *arms, location=at)
            case ["for", name, start, stop, step, body, site]:
                start, stop, step = self._all([start, stop, step])
                return nodes.For(variables[name], start, stop, step, self._body(body, depth), site, location=at)
            case ["loop", body, site]:
                return nodes.Loop(self._body(body, depth), site, location=at)
            case ["reduce", name, op, value, width]:
                return nodes.Reduce(variables[name], op, self._expression(value), width, location=at)
            case ["collective", name, op, values, width]:
                return nodes.Collective(variables[name], op, self._all(values), width, location=at)
            case ["report", values, site]:
                return nodes.Report(self._all(values), site, location=at)
            case ["fail", site]:
                return nodes.Fail(site, location=at)
            case [word] if word in _BARE:
                return _BARE[word](location=at)
            case [_, _, list(), *_] if self._tiles:
                from .tile_rules import decode

                names = self._tiles, arrays, variables
                if stmt := decode(item, names, self._expression, lambda body: self._body(body, depth)):
                    place(stmt, at)
                    return stmt
        raise Invalid(f"expected a statement, not {reprlib.repr(item)}")
