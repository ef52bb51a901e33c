"""Compiles a whole kernel: its parameters, its body, and the calling convention that the launcher follows."""

import ast
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...devices.dtypes import DTYPES
from ...devices.hidden import HIDDEN
from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...registry import CompileError
from .. import ir
from ..ir import serial, uniformity
from ..ir.build import int32, op
from ..ir.tiles import OnTiles
from ..ir.walk import Body, array_of, byte_count, each_body, nesting, site_of, subexpressions, written_arrays
from ..passes import collectives, simplify
from . import annotations
from .arithmetic import settle
from .builder import Budget, Builder, stem
from .definition import Definition
from .parameters import Parameters, leaves
from .source import Place, Refusal
from .statements import FunctionCompiler
from .values import NUMBER, Weak, describe
from .widths import Widths

DEFAULT_BLOCK = (256, 1, 1)
_MAX_TRIES = 12  # Two or three are enough, unless one variable's type hangs on another's through many casts.
_WIDE = {"int64", "float64"}


class Options(NamedTuple):
    """Those of `al.kernel`."""

    block: tuple[int, int, int] | None = None
    checked: bool = True
    index_type: str = "int32"


class Unpruned(NamedTuple):
    """`Kernel.origin`: the body with every variable that the user wrote, and the builder's sites and arrays for it."""

    body: Body
    builder: Builder


def signature(definition: Definition) -> dict[str, Any]:
    """The type of each parameter, as its annotation has it."""
    b = Builder(definition.node.name, definition.place(), DEFAULT_BLOCK, False, Budget(), Widths())
    return _declared(FunctionCompiler(b, definition))


def _declared(function: FunctionCompiler) -> dict[str, Any]:
    definition, kinds = function.definition, {}
    defaults = [each for each in (*definition.node.args.defaults, *definition.node.args.kw_defaults) if each]
    if defaults and not definition.returns_value():  # That may be a helper, whose defaults are for other kernels.
        raise definition.place(defaults[0]).error("a kernel's parameter has no default: pass it at each call.")
    if extra := definition.node.args.vararg or definition.node.args.kwarg:
        raise definition.place(extra).error("a kernel or helper has a fixed list of parameters: name each one.")
    for each in definition.parameters:
        if each.arg in kinds:
            raise definition.place(each).error(f"two parameters are called {each.arg!r}: rename one.")
        kinds[each.arg] = annotations.of(function, each.arg, each.annotation)
    return kinds


def assemble(
    definition: Definition,
    options: Options,
    types: Mapping[str, Any] = {},
    budget: Budget | None = None,
    inlined: set[object] | None = None,
) -> ir.Kernel:
    """The kernel of a function, with `types` for the parameters that it leaves open.

    The definitions of the helpers that it used are added to `inlined`.
    """
    block, checked, index = options
    place, gives_result = definition.place(), definition.returns_value()
    if gives_result and block not in (None, (1, 1, 1)):
        raise place.error("a function that returns a value runs as one thread: drop `block=`, or write to an array.")
    block = (1, 1, 1) if gives_result else block or DEFAULT_BLOCK
    budget, widths = budget or Budget(), Widths()
    steps, widths.strict = budget.left, False
    try:
        for _ in range(_MAX_TRIES):
            budget.left = steps
            b = Builder(definition.node.name, place, block, checked, budget, widths, index)
            if kernel := _Assembly(b, definition, types, gives_result).kernel():
                break
        else:
            raise Refusal("the types of these variables hang on one another: start each with a cast, as in al.f64(0).")
    except CompileError as error:
        raise error.with_traceback(None) from None  # The compiler's own frames would bury the user's line.
    except Refusal as refusal:
        raise place.error(refusal) from None
    except RecursionError:
        raise place.error("this code is nested too deeply: split its longest expression, or flatten it.") from None
    for filename, line, message in b.warnings:
        warnings.warn_explicit(message, RuntimeWarning, filename, line)
    if inlined is not None:
        inlined |= b.inlined
    return kernel


def _with_probe(body: Body, atomic: ir.Atomic) -> Body:
    """With barriers in its place, which are safe only if all threads come there with the same operands."""
    probe = [ir.If(op("eq", each, each), (ir.Barrier(),)) for each in (*atomic.indices, *atomic.values)]
    return each_body(body, lambda stmts: (new for old in stmts for new in (probe if old is atomic else [old])))


def _shared_bytes(arrays: Sequence[ir.Array], stmts: Sequence[ir.Stmt], threads: int) -> int:
    """With the most scratch that a generator takes for reductions, since wgpu does not check a device's limit."""
    own = sum(byte_count(array) for array in arrays if array.space == "shared")
    return own + collectives.scratch_bytes(stmts, threads)


class _Assembly:
    def __init__(self, b: Builder, definition: Definition, types: Mapping[str, Any], gives_result: bool) -> None:
        self._b, self._definition, self._types, self._gives_result = b, definition, types, gives_result
        self._parameters = Parameters(b)
        self._params: list[tuple[Param, ir.Var | ir.Array]] = []

    def kernel(self) -> ir.Kernel | None:
        """None if it has to be compiled again, with what `Widths` has learnt."""
        b, function = self._b, FunctionCompiler(self._b, self._definition)
        b.widths.start()
        value = function.run(self._arguments(function), ends_thread=not self._gives_result)
        result = self._store_result(value) if self._gives_result and value is not None else None
        if b.widths.learn():
            return None
        guard = self._guard()
        whole = Unpruned((*b.ids.values(), *guard, *b.body), b)
        body = simplify.scalarise(whole.body, b.arrays, self._item_of)
        body = simplify.prune(self._with_uniform_barriers(body))
        if b.tiles and math.prod(b.block) > 1:
            self._warn_of_repeated_sums(body)
        if nesting(body) > serial.MAX_NESTING:
            raise Refusal(f"with its helpers, this has over {serial.MAX_NESTING} nested `if`s and loops: flatten them.")
        stmts = list(ir.statements(body))
        written = written_arrays(body)
        for param, each in self._parameters.flat:
            if isinstance(each, ir.Array) and each.name not in written:
                param, each = replace(param, writable=False), replace(each, writable=False)
            self._params.append((param, each))
        body, sites = self._relabelled(body, {each.name: each for _, each in self._params})
        exprs = subexpressions(*stmts)
        self._list_hidden({expr.name for expr in exprs if isinstance(expr, ir.Var)})
        if result:
            self._hide(result, "result")
        status = site_base = log = None
        if sites:
            status = self._hidden_array("status")
            site_base = self._hide(b.variable(str(HIDDEN["site"].dtype), "site"), "site")
        if any(kind == "print" for kind, _ in sites):
            log = self._hidden_array("log")
        if len(self._params) > MAX_PARAMS:
            raise Refusal(f"with the shapes of its arrays, this has over {MAX_PARAMS} parameters: pack them in arrays.")
        touched = {array.name for array in map(array_of, stmts) if array}
        arrays = tuple(array for array in b.arrays if array.name in touched)
        variables = tuple({target.name: target for stmt in stmts for target in ir.assigned(stmt)}.values())
        types = {each.type for each in (*exprs, *variables)} | {each.dtype for each in (*arrays, *b.tiles)}
        if found := (_WIDE & types).intersection(b.first_use) - b.widths.types:
            b.widths.types |= found
            return None
        if b.widths.doubted and not b.widths.strict:
            b.widths.strict = True
            return None
        info = FunctionInfo(
            b.name,
            tuple(param for param, _ in self._params),
            self._launch_tags(),
            block=b.block,
            symbol=f"{stem(b.name)}_kernel",
            result=result and result.dtype,
            shared_bytes=_shared_bytes(arrays, stmts, math.prod(b.block)),
            sites=sites,
            requires=self._requires(types | {str(param.dtype) for param, _ in self._params}),
        )
        params = tuple(each for _, each in self._params)
        return ir.Kernel(info, params, variables, arrays, body, status, site_base, log, whole, tiles=tuple(b.tiles))

    def _item_of(self, array: ir.Array) -> ir.Var:
        return self._b.variable(array.dtype, self._b.labels.get(array.name, "item"))

    def _arguments(self, function: FunctionCompiler) -> dict[str, Any]:
        b, definition, kinds = self._b, self._definition, _declared(function)
        if self._types:
            annotations.bind(function.types, [(name, kinds[name], given) for name, given in self._types.items()])
            kinds: dict[str, Any] = {name: kind or self._types.get(name) for name, kind in _declared(function).items()}
        uses: dict[str, Place] = {}
        for parameter, (name, kind) in zip(definition.parameters, kinds.items(), strict=True):
            try:
                uses = {
                    annotations.scalar_of(leaf): definition.place(parameter) for _, leaf in leaves(b, kind, (name,))
                } | uses
            except Refusal as refusal:
                raise definition.place(parameter).error(refusal) from None
        b.first_use |= uses
        b.widths.types |= _WIDE.intersection([b.index, *uses])
        return {name: self._parameters.declare(kind, (name,)) for name, kind in kinds.items()}

    def _store_result(self, value: Any) -> ir.Array:
        if not isinstance(value, NUMBER):
            raise Refusal(f"the host can be given one number, not {describe(value)}: write the rest to an array.")
        self._b.widths.float_to_integer |= isinstance(value, Weak)  # The host sees all of its digits.
        value = settle(self._b, value)
        result = ir.Array(self._b.fresh("result"), value.type, "global", (int32(1),))
        self._b.emit(ir.Store((value,), result, (int32(0),), None))
        return result

    def _guard(self) -> list[ir.Stmt]:
        """Ends the threads past `threads=`."""
        b = self._b
        axes = [axis for axis in range(3) if b.block[axis] > 1 and not b.cooperative]
        past = [b.op("ge", b.id("global", axis), b.launch_value("threads", axis)) for axis in axes]
        while len(past) > 1:
            past[:2] = [b.op("or", *past[:2])]
        return [ir.If(test, (ir.Return(),)) for test in past]

    def _with_uniform_barriers(self, body: Body) -> Body:
        threads = math.prod(self._b.block)
        if not uniformity.divergent(body, threads):
            return body
        from ..passes.same_in_block import without_ids  # Few kernels need it, and a first call waits for each import.

        if self._b.index == "int32" and not self._b.tiles:
            body = without_ids(body, self._b.block, self._b)
        if found := uniformity.divergent(body, threads):
            stmt, tests = found
            if tests and tests[0] is stmt and stmt.location:
                raise stmt.location.origin.error(
                    "a tile belongs to the whole block, and a number here can differ between its threads: it comes "
                    "from a thread's id, an atomic, or an array that the kernel writes. Use al.block_id and al.arange, "
                    "or take one thread's with al.shuffle(value, 0)."
                )
            # Branches that the compiler adds have the place of a whole statement.
            places = [test.location.origin for test in tests if test.location]
            causes = [place for place in places if isinstance(place.node, ast.expr)]
            cause = f"`{ast.unparse(causes[0].node)[:80]}` ({causes[0]})" if causes else "a condition"
            what = "reduction" if isinstance(stmt, ir.Reduce) else getattr(stmt, "op", "barrier")
            what = "work on a tile" if isinstance(stmt, OnTiles) else what
            assert stmt.location
            raise stmt.location.origin.error(
                f"not all threads of a block may reach this {what}: {cause} can differ between them. Move it out of "
                "that branch or loop, and guard the other work with `if` in place of an early `return` or `break`."
            )
        return body

    def _warn_of_repeated_sums(self, body: Body) -> None:
        """Code of tiles reads as if a block ran it once, and so does an atomic sum that all its threads make alike."""
        b, threads = self._b, math.prod(self._b.block)
        sums = [each for each in ir.statements(body) if isinstance(each, ir.Atomic) and each.op == "add"]
        for atomic in {each.location: each for each in sums if each.target is None}.values():
            if atomic.location and not uniformity.divergent(_with_probe(body, atomic), threads):
                b.place = atomic.location.origin
                b.warn(
                    f"each of the block's {threads} threads adds this same number to the same item. To add it once, "
                    "work it out first, and put the atomic under `if al.local_id() == 0:`."
                )

    def _relabelled(self, body: Body, params: dict[str, Any]) -> tuple[Body, tuple[Any, ...]]:
        """The body with its arrays as the parameters have them, and only the sites that are left, renumbered."""
        numbers: dict[int, int] = {}

        def change(stmts: Sequence[Any]) -> Iterator[ir.Stmt]:
            for stmt in stmts:
                fields = {}
                if (site := site_of(stmt)) is not None:
                    fields["site"] = numbers.setdefault(site, len(numbers))
                if array := array_of(stmt):
                    fields["array"] = params.get(array.name, array)
                yield replace(stmt, **fields) if fields else stmt

        body, sites = each_body(body, change), list(self._b.sites)
        return body, tuple(sites[site] for site in numbers)

    def _list_hidden(self, read: set[str]) -> None:
        for of, (_, array) in enumerate(list(self._params)):
            if isinstance(array, ir.Array):
                for axis, extent in enumerate(array.shape):
                    if isinstance(extent, ir.Var):
                        self._hide(extent, "shape", of=of, axis=axis)
                self._hide(array.offset, "offset", of=of)
        for (kind, axis), variable in sorted(self._b.hidden.items()):
            if variable.name in read:
                self._hide(variable, kind, axis=axis)

    def _hide(self, value: Any, hidden: str, **which: Any) -> Any:
        dtype = value.dtype if isinstance(value, ir.Array) else value.type
        self._params.append((Param(value.name, HIDDEN[hidden].kind, dtype, hidden=hidden, **which), value))
        return value

    def _hidden_array(self, hidden: str) -> ir.Array:
        return self._hide(ir.Array(self._b.fresh(hidden), str(HIDDEN[hidden].dtype), "global", (int32(1),)), hidden)

    def _launch_tags(self) -> tuple[str, ...]:
        if self._gives_result:
            return ()
        used = [axis for _, axis in self._b.hidden] + [axis for axis in range(3) if self._b.block[axis] > 1]
        axes = "xyz"[: max(used, default=0) + 1]
        return tuple(f"{kind}.{axis}" for kind in ("blockIdx", "threadIdx") for axis in axes)

    def _requires(self, types: set[str]) -> tuple[tuple[str, str], ...]:
        features = sorted((feature, dtype) for dtype in types if (feature := DTYPES[dtype].feature))
        uses = self._b.widened | self._b.first_use
        places = {feature: uses.get(dtype, self._definition.place()) for feature, dtype in features}
        return tuple((feature, f"{place}: {place.text()}") for feature, place in (places | self._b.features).items())
