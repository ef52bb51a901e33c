"""Spells each `Report` in atomics and stores: a line in the log, or an error word. See `devices/records.py`."""

from collections.abc import Sequence
from dataclasses import replace

from ...devices import records
from ...devices.records import FORM, LAUNCH, LEFT_OUT, LEFT_OUT_HIGH, LINES, OWN_SITE, ROOM, SITE, USED
from .. import ir
from ..ir.build import Names, Rewriter, cast, int32, op
from ..ir.nodes import Report
from . import faults
from .nodes import HasFailed


def lower(kernel: ir.Kernel, for_plugin: bool) -> ir.Kernel:
    assert kernel.status
    status = replace(kernel.status, shape=(int32(records.WORD_ITEMS),))
    log = kernel.log and replace(kernel.log, shape=(int32(records.LOG_ITEMS),))
    arrays = {each.name: each for each in (status, log) if each}
    kernel = replace(kernel, params=tuple(arrays.get(p.name, p) for p in kernel.params), status=status, log=log)
    return _Reporter(kernel, for_plugin).run(kernel)


class _Reporter(Rewriter):
    def __init__(self, kernel: ir.Kernel, for_plugin: bool) -> None:
        super().__init__(Names(kernel).numbered)
        self._kernel, self._for_plugin = kernel, for_plugin

    def statement(self, stmt: ir.Stmt) -> None:
        if not isinstance(stmt, Report):
            return super().statement(stmt)
        kernel = self._kernel
        assert kernel.site_base and kernel.status
        site = op("add", cast(kernel.site_base, "uint32"), stmt.site)
        if kernel.log and kernel.info.sites[stmt.site][0] == "print":
            self._print(kernel.log, site, stmt.values)
        elif self._for_plugin:
            self._fail(kernel.status, site, stmt.values)
        else:  # A failure that has only been noted so far came first, and may be the cause.
            with self.nested() as failing:
                self._fail(kernel.status, site, stmt.values)
            self.emit(ir.If(op("not", HasFailed()), tuple(failing)))

    def _print(self, log: ir.Array, site: ir.Expr, values: Sequence[ir.Expr]) -> None:
        """A thread that sees the log full leaves its count alone, which so cannot wrap round."""
        thread, used = faults.thread_of(self._kernel), self._load(log, USED)
        with self.nested() as writing:
            launch = op("add", op("mul", self._load(log, LAUNCH), 2), int(thread[0].type == "int64"))
            words = [site, launch, *self._words([*thread, *values])]
            first = self.let(cast(used, "int32"), "line")
            self.emit(*(ir.Store((word,), log, (op("add", first, LINES + k),), None) for k, word in enumerate(words)))
        with self.nested() as counting:
            self.emit(_add(count := self.variable("uint32", "count"), log, LEFT_OUT, 1))
            self.emit(ir.If(op("eq", count, 2**32 - 1), (_add(None, log, LEFT_OUT_HIGH, 1),)))
        self.emit(ir.If(op("lt", used, ROOM), (_add(used, log, USED, len(words)),)))
        self.emit(ir.If(op("lt", used, ROOM), tuple(writing), tuple(counting)))

    def _fail(self, status: ir.Array, site: ir.Expr, values: Sequence[ir.Expr]) -> None:
        """The load leaves an earlier failure whole, if that has no `OWN_SITE`."""
        earlier = self._load(status, SITE)
        with self.nested() as writing:
            words = enumerate([*faults.facts_of(self._kernel), *self._words(values)], FORM)
            self.emit(*(ir.Store((word,), status, (int32(k),), None) for k, word in (*words, (OWN_SITE, site))))
        self.emit(ir.If(op("eq", earlier, 0), (ir.Atomic(earlier, "exchange", (site,), status, (int32(SITE),), None),)))
        self.emit(ir.If(op("eq", earlier, 0), tuple(writing)))

    def _load(self, array: ir.Array, index: int) -> ir.Var:
        self.emit(ir.Load((item := self.variable("uint32", "item"),), array, (int32(index),), None))
        return item

    def _words(self, values: Sequence[ir.Expr]) -> list[ir.Expr]:
        return [word for value in values for word in faults.words_of(self.reusable(value))]


def _add(target: ir.Var | None, log: ir.Array, index: int, amount: int) -> ir.Stmt:
    return ir.Atomic(target, "add", (ir.Const("uint32", amount),), log, (int32(index),), None)
