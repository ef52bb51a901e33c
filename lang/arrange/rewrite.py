"""Makes the kernel of an arrangement: its ids come from other axes, and some of its parameters are constants."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from ...devices import Param
from ...devices.api import Triple
from ...devices.info import MAX_PARAMS
from .. import ir
from ..analysis.definitions import Definitions
from ..ir.build import Names, int32, op
from ..ir.declare import WAITS
from ..ir.walk import Body, array_of, has_effect, map_bodies, map_operands, subexpressions, substituted
from ..passes import faults, rare

_ROLES = ("base", "threads")


class Free(NamedTuple):
    """A kernel's body, less the statements that work out its global ids and end the threads past the last."""

    ids: dict[int, ir.Var]
    body: Body


def _geometric(kernel: ir.Kernel) -> dict[tuple[str | None, int], ir.Var]:
    pairs = zip(kernel.info.params, kernel.params, strict=True)
    return {(p.hidden, p.axis): var for p, var in pairs if p.hidden in (*_ROLES, "grid") and isinstance(var, ir.Var)}


def _guard(ids: Mapping[int, ir.Var], threads: Mapping[int, ir.Var]) -> list[ir.Stmt]:
    past = [op("ge", ids[axis], count) for axis, count in threads.items()]
    return [ir.If(reduce(partial(op, "or"), past), (ir.Return(),))] if past else []


def freed(kernel: ir.Kernel) -> Free | None:
    """None unless the order of its threads, and their blocks, can make no difference to it."""
    shares = has_effect(kernel.body, WAITS) or any(array.space == "shared" for array in kernel.arrays)
    if shares or rare.may_spin(kernel) or kernel.info.result or len(kernel.params) + 6 > MAX_PARAMS:
        return None
    block, hidden, once = kernel.info.block or (1, 1, 1), _geometric(kernel), Definitions(kernel)
    bases = {axis: var for (role, axis), var in hidden.items() if role == "base"}
    blocks: dict[ir.Expr, int] = {op("add", ir.Id("block", axis), base): axis for axis, base in bases.items()}
    ids, globals_, body, spent = dict[int, ir.Var](), dict[ir.Expr, int](), list(kernel.body), set[ir.Expr]()
    for stmt in kernel.body:
        if not isinstance(stmt, ir.Assign):
            break
        if stmt.value in blocks and block[axis := blocks[stmt.value]] > 1 and stmt.target.name in once:
            globals_[op("add", op("mul", stmt.target, block[axis]), ir.Id("local", axis))] = axis
            spent.add(stmt.target)
        elif stmt.value in globals_ or (stmt.value in blocks and block[blocks[stmt.value]] == 1):
            ids[(blocks | globals_).pop(stmt.value)] = stmt.target
        else:
            continue
        body.remove(stmt)
    counts = {axis: hidden.get(("threads", axis)) for axis in range(3) if block[axis] > 1}
    if not (counts and counts.keys() <= ids.keys() and all(counts.values())):
        return None
    (guard,) = _guard(ids, {axis: count for axis, count in counts.items() if count})
    if next((stmt for stmt in body if not isinstance(stmt, ir.Assign)), None) != guard:
        return None
    body.remove(guard)
    spent.update(var for (role, _), var in hidden.items() if role != "threads")
    exprs = subexpressions(*ir.statements(body))
    if any(isinstance(each, ir.Id) or (isinstance(each, ir.Var) and each in spent) for each in exprs):
        return None
    return Free(ids, tuple(body))


def reordered(kernel: ir.Kernel, free: Free, axes: Triple, block: Triple) -> ir.Kernel:
    """The hidden parameters that it lacks come after all the others."""
    hidden, fresh, params, variables = (
        _geometric(kernel),
        Names(kernel).new,
        list(kernel.params),
        list(kernel.variables),
    )
    described = [replace(p, axis=axes.index(p.axis)) if p.hidden in _ROLES else p for p in kernel.info.params]

    def given(role: str, axis: int) -> ir.Var:
        if (role, axes[axis]) not in hidden:
            hidden[role, axes[axis]] = ir.Var("int32", fresh(role))
            params.append(hidden[role, axes[axis]])
            described.append(Param(params[-1].name, "scalar", "int32", hidden=role, axis=axis))
        return hidden[role, axes[axis]]

    def let(hint: str, value: ir.Expr) -> ir.Var:
        variables.append(ir.Var("int32", fresh(hint)))
        start.append(ir.Assign(variables[-1], value))
        return variables[-1]

    start, ids = list[ir.Stmt](), dict[int, ir.Var]()
    for axis in (axis for axis in range(3) if axes[axis] in free.ids or block[axis] > 1):
        ids[axis] = let("block", op("add", ir.Id("block", axis), given("base", axis)))
        if block[axis] > 1:
            ids[axis] = let("thread", op("add", op("mul", ids[axis], block[axis]), ir.Id("local", axis)))
    start += [ir.Assign(free.ids[axes[axis]], id) for axis, id in ids.items() if axes[axis] in free.ids]
    named = {axis: free.ids.get(axes[axis], id) for axis, id in ids.items()}
    guard = _guard(named, {axis: given("threads", axis) for axis in range(3) if block[axis] > 1})
    info = replace(kernel.info, params=tuple(described), block=block)
    kernel = replace(
        kernel, info=info, params=tuple(params), variables=tuple(variables), body=(*start, *guard, *free.body)
    )
    thread = faults.thread_of(kernel)
    return replace(kernel, thread=tuple(thread[axes.index(axis)] for axis in range(3)))


def with_constants(kernel: ir.Kernel, fixed: Mapping[int, int]) -> ir.Kernel:
    """`fixed` has the value of some int32 parameters, by their indices."""
    values: dict[object, ir.Expr] = {kernel.params[index]: int32(value) for index, value in fixed.items()}
    arrays = {
        each: replace(each, shape=tuple(values.get(extent, extent) for extent in each.shape))
        for each in kernel.params
        if isinstance(each, ir.Array)
    }

    def changed(stmt: ir.Stmt) -> ir.Stmt:
        stmt = map_operands(stmt, lambda expr: substituted(expr, values))
        if (array := array_of(stmt)) in arrays:
            stmt = replace(stmt, array=arrays[array])
        return map_bodies(stmt, lambda body: tuple(map(changed, body)))

    body, once = [], Definitions(kernel)
    for stmt in kernel.body:
        body.append(stmt := changed(stmt))
        if isinstance(stmt, ir.Assign) and stmt.value in values.values() and stmt.target.name in once:
            values[stmt.target] = stmt.value
    params = tuple(arrays[each] if isinstance(each, ir.Array) else each for each in kernel.params)
    return replace(kernel, params=params, body=tuple(body))
