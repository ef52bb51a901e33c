"""Puts a tile's loads and stores in order with the block's other accesses, by barriers. Any two buffers may overlap."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..ir.declare import READS, REPEATS, WRITES
from ..ir.tiles import OnTiles
from ..ir.walk import Body, array_of, effects, map_bodies

_Kinds = frozenset[tuple[str, bool, bool]]  # Of accesses: the space, whether it writes, and whether it is a tile's.


def with_barriers(kernel: ir.Kernel) -> ir.Kernel:
    return replace(kernel, body=_ordered(kernel.body, frozenset(), frozenset()))


def _kinds(body: Sequence[ir.Stmt]) -> _Kinds:
    accesses = ((stmt, array_of(stmt)) for stmt in ir.statements(body) if effects(stmt) & {READS, WRITES})
    kinds = {(array.space, WRITES in effects(stmt), isinstance(stmt, OnTiles)) for stmt, array in accesses if array}
    return frozenset(kind for kind in kinds if kind[0] != "local")


def _clash(own: _Kinds, others: _Kinds) -> bool:
    """Whether a tile's access among `own` must not overtake one of the others, or be overtaken by it."""
    return any(
        is_tile and space == other[0] and (writes or other[1]) for space, writes, is_tile in own for other in others
    )


def _ordered(body: Sequence[ir.Stmt], before: _Kinds, after: _Kinds) -> Body:
    """`before` are the accesses that may have come since the last barrier, and `after` those that may follow the body.

    Only a tile's statement is sure to be reached by all threads, so a barrier goes just before one or just after it. A
    loop's first loads may be made before it, so what they wait for is met there. One that only reads has no barrier
    inside, where it would hold up the loads of later turns.
    """
    kinds, ordered, owed = [_kinds([stmt]) for stmt in body], list[ir.Stmt](), _Kinds()
    later = list(itertools.accumulate(reversed(kinds[1:]), _Kinds.union, initial=after))[::-1]
    for k, (stmt, own, rest) in enumerate(zip(body, kinds, later, strict=False)):
        is_a_loop_of_tiles = isinstance(stmt, ir.For) and _has_tiles(stmt)
        if (isinstance(stmt, OnTiles) or is_a_loop_of_tiles) and _clash(own, before):
            ordered.append(ir.Barrier())
            before = owed = _Kinds()
        if isinstance(stmt, OnTiles) or (is_a_loop_of_tiles and not _clash(own, own)):
            ordered.append(stmt)
            before, owed = before | own, owed | own
            following = next((body[j] for j in range(k + 1, len(body)) if not isinstance(body[j], ir.Assign)), None)
            if not isinstance(following, OnTiles) and _clash(owed, _Kinds(kind for kind in rest if not kind[2])):
                ordered.append(ir.Barrier())
                before = owed = _Kinds()
        else:
            again = own if REPEATS in effects(stmt) else _Kinds()
            ordered.append(map_bodies(stmt, functools.partial(_ordered, before=before | again, after=rest | again)))
            before = _Kinds() if isinstance(stmt, ir.Barrier) else before | own
    return tuple(ordered)


def _has_tiles(loop: ir.For) -> bool:
    """Whether all threads are sure to reach it and to leave it together."""
    returns = any(isinstance(stmt, ir.Return) for stmt in ir.statements(loop.body))
    return not returns and any(isinstance(stmt, OnTiles) for stmt in loop.body)
