"""The quirk "cut_loops": lavapipe allows a thread 65,535 turns in all, and then ends every loop after its first.

That cannot be mended, but it can be noticed: a loop of four turns then takes fewer. A checked kernel tries one wherever
it may have run out, and fails at the site of the loop.
"""

from .. import ir
from ..ir.build import Rewriter, op
from ..ir.declare import REPEATS
from ..ir.walk import Body, effects, exits, has_effect, map_bodies, site_of, subexpressions
from ..passes.context import Context
from ..passes.nodes import Access, Counted, HasFailed, each_version

_SHORT_LOOPS = 4096  # Turns that are sure to be run. The loops that the generator adds count too.
_HIDDEN_TURNS = 256  # What to allow for the loop in a remainder of floats, or in an atomic operation that retries.
_MOST_CHECKS = 4  # Later loops share the check at the end: the driver's time grows with the cube of the count of loops.


def check(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    applies = "cut_loops" in context.quirks and context.has("loops_were_cut", "uint32")
    if not (applies and kernel.info.sites and has_effect(kernel.body, REPEATS)):
        return kernel
    return each_version(kernel, lambda body: _TurnCounter(context).checked(body))


def _check_at(site: int) -> ir.Stmt:
    """An earlier failure stands, as it may be why the loop ran so long."""
    were_cut = ir.Op("bool", "loops_were_cut", (op("opaque", ir.Const("uint32", 4)),))
    return ir.If(op("not", HasFailed()), (ir.If(were_cut, (ir.Fail(site),)),))


def _hidden_loops(stmt: ir.Stmt) -> int:
    ops = (expr for expr in subexpressions(stmt) if isinstance(expr, ir.Op))
    remainders = sum(each.op in ("floordiv", "mod") and each.type in ir.FLOATS for each in ops)
    if isinstance(stmt, Access) and stmt.op not in ("load", "store"):
        return remainders + (stmt.op == "cas" or stmt.array.dtype in ir.FLOATS)
    return remainders


class _TurnCounter(Rewriter):
    def __init__(self, context: Context) -> None:
        super().__init__(context.fresh)
        self._turns, self._repeats = 0, 1  # At most: of all loops so far, and of the present statement.
        self._checks = 0
        self._open: list[int | None] = []  # The sites of the loops that we are in.
        self._long: int | None = None  # The site of the last loop that may have been cut short.

    def checked(self, body: Body) -> Body:
        self.body = list(self.rewrite(body))
        if not exits(body):
            self._before_the_end()
        return tuple(self.body)

    def statement(self, stmt: ir.Stmt) -> None:
        self._turns += self._repeats * _HIDDEN_TURNS * _hidden_loops(stmt)
        if REPEATS in effects(stmt):
            self._loop(stmt)
            return
        if isinstance(stmt, ir.Return):
            self._before_the_end()
        self.emit(map_bodies(stmt, self.rewrite))

    def _loop(self, loop: ir.Stmt) -> None:
        site, outer = site_of(loop), self._repeats
        most = loop.trip.most if isinstance(loop, Counted) else _SHORT_LOOPS
        self._repeats = min(outer * (most + 1), _SHORT_LOOPS + 1)
        self._turns += self._repeats
        self._open.append(site)
        self.emit(map_bodies(loop, self.rewrite))
        self._open.pop()
        self._repeats = outer
        if not self._open and self._turns > _SHORT_LOOPS and site is not None:
            self._long = site
            self._checks += 1
            if self._checks <= _MOST_CHECKS:
                self.emit(_check_at(site))

    def _before_the_end(self) -> None:
        """Once one loop is cut all are, so even the loop of an atomic after the last check may have been."""
        site = next((site for site in (*self._open, self._long) if site is not None), None)
        if site is not None and self.body[-1:] != [_check_at(site)]:
            self.emit(_check_at(site))
