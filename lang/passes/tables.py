"""A table that is indexed at run time becomes one load from memory.

The front end writes it as a search by halves: a tree of choices between constants, on tests of the index against
constants. Any such tree is a function of its indices that is constant past the outermost tests, and so has a table.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import Rewriter, cast, int32, op
from ..ir.walk import Body, array_of, bodies, subexpressions, with_operands
from .context import Context
from .nodes import Table
from .simplify import prune

_LEAST_LEAVES = 34  # Up to 32 items, and the 0 that is given for a bad index, stay in registers.
_MOST_CELLS = 2**16
_MOST_CELLS_A_LEAF = 64  # The front end merges equal neighbours, so a sparse table has few leaves.
_FAR = 2**30
_TRUE, _FALSE = ir.Const("bool", True), ir.Const("bool", False)


class _Tree:
    """`inside if low <= index < high else outside`. `spans` has the least and greatest bound on each index in it."""

    __slots__ = ("high", "index", "inside", "leaves", "low", "outside", "spans")

    def __init__(self, index: str, low: int | None, high: int, inside: "_Part", outside: "_Part") -> None:
        self.index, self.low, self.high, self.inside, self.outside = index, low, high, inside, outside
        self.leaves, self.spans = 0, {index: (high if low is None else low, high)}
        for arm in (inside, outside):
            self.leaves += arm.leaves if isinstance(arm, _Tree) else 1
            for each, (least, most) in arm.spans.items() if isinstance(arm, _Tree) else ():
                known = self.spans.get(each, (least, most))
                self.spans[each] = min(least, known[0]), max(most, known[1])

    def shape(self) -> list[int]:
        return [most - least + 2 for least, most in self.spans.values()]

    def cells(self, dtype: str) -> np.ndarray:
        """Along each axis, cell 0 is for all indices below the least bound."""
        cells, axes = np.zeros(self.shape(), dtype), {index: axis for axis, index in enumerate(self.spans)}

        def fill(part: _Part, box: tuple[slice, ...]) -> None:
            if not isinstance(part, _Tree):
                cells[box] = part.value
                return
            axis, first = axes[part.index], self.spans[part.index][0] - 1
            start, stop = box[axis].start, box[axis].stop
            low, high = start if part.low is None else part.low - first, part.high - first
            for arm, begin, end in ((part.outside, start, low), (part.inside, low, high), (part.outside, high, stop)):
                if (begin := max(begin, start)) < (end := min(end, stop)):
                    fill(arm, (*box[:axis], slice(begin, end), *box[axis + 1 :]))

        fill(self, tuple(slice(0, extent) for extent in cells.shape))
        return cells.reshape(-1)


_Part = _Tree | ir.Const


def tabulate(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    exprs = subexpressions(*ir.statements(kernel.body))
    tabulator = _Tabulator(kernel, context, Counter(each.name for each in exprs if type(each) is ir.Var))
    body = tabulator.rewrite(kernel.body)
    if not tabulator.tables:
        return kernel
    stmts = list(ir.statements(body := prune(body)))
    named = {var.name for stmt in stmts for var in ir.assigned(stmt)}
    named |= {each.name for each in subexpressions(*stmts) if isinstance(each, ir.Var)}
    variables = tuple(var for var in (*kernel.variables, *tabulator.variables) if var.name in named)
    tables = {array.name: array for array in map(array_of, stmts) if isinstance(array, Table)}
    return replace(kernel, body=body, variables=variables, arrays=(*kernel.arrays, *tables.values()))


class _Tabulator(Rewriter):
    def __init__(self, kernel: ir.Kernel, context: Context, reads: Counter[str]) -> None:
        super().__init__(context.fresh)
        self._context, self._reads = context, reads
        self._writes = Counter(var.name for stmt in ir.statements(kernel.body) for var in ir.assigned(stmt))
        self._trees: dict[str, _Tree] = {}  # What variables hold here, in the order in which they were set.
        self._copies: dict[str | ir.Id, str] = {}  # Of indices, which may change between a test and its use.
        self._last: _Part | None = None
        self.tables: dict[bytes, Table] = {}

    def rewrite(self, body: Iterable[ir.Stmt]) -> Body:
        known, copies, self._copies = len(self._trees), self._copies, {}
        body = super().rewrite(body)
        while len(self._trees) > known:
            self._trees.popitem()
        self._copies = copies
        return body

    def statement(self, stmt: ir.Stmt) -> None:
        super().statement(stmt)
        if isinstance(stmt, ir.Assign) and isinstance(tree := self._last, _Tree):
            name = stmt.target.name  # To follow a large tree to each of many uses would take quadratic time.
            if self._writes[name] == 1 and (tree.leaves == 2 or self._reads[name] == 1):
                self._trees[name] = tree
        for each in ir.statements([stmt]) if bodies(stmt) else (stmt,):
            for var in ir.assigned(each):
                self._copies.pop(var.name, None)

    def value(self, expr: ir.Expr) -> ir.Expr:
        expr, self._last = self._visit(expr)
        return self._settled(expr, self._last)

    def _visit(self, expr: ir.Expr) -> tuple[ir.Expr, _Part | None]:
        """The expression with its tables loaded, or, if it is all one tree, as it was and with that tree."""
        if isinstance(expr, ir.Const):
            return expr, expr
        if isinstance(expr, ir.Var):
            return expr, self._trees.get(expr.name)
        if test := self._test(expr):
            return expr, test
        visited = [self._visit(operand) for operand in ir.operands(expr)]
        parts = [part for _, part in visited]
        if isinstance(expr, ir.Op) and expr.type == "bool" and expr.op in ("and", "or"):
            parts = [parts[0], parts[1], _FALSE] if expr.op == "and" else [parts[0], _TRUE, parts[1]]
        elif not isinstance(expr, ir.Select):
            parts = []
        match parts:
            case [_Tree(leaves=2) as test, a, b] if a and b:
                if test.inside is _TRUE and test.outside is _FALSE:
                    tree = _Tree(test.index, test.low, test.high, a, b)
                    if len(tree.spans) == 1 or math.prod(tree.shape()) <= _MOST_CELLS:
                        return expr, tree
        return with_operands(expr, [self._settled(*each) for each in visited]), None

    def _test(self, expr: ir.Expr) -> _Tree | None:
        if not (isinstance(expr, ir.Op) and expr.op == "lt" and isinstance(bound := expr.args[1], ir.Const)):
            return None
        index, low = expr.args[0], None
        if isinstance(index, ir.Cast) and index.type == "uint32":
            index, low = index.value, 0
        if not (isinstance(index, ir.Var | ir.Id) and index.type == "int32" and abs(bound.value) < _FAR):
            return None
        if (key := index.name if isinstance(index, ir.Var) else index) not in self._copies:
            self._copies[key] = self.let(index, "index").name
        return _Tree(self._copies[key], low, int(bound.value), _TRUE, _FALSE)

    def _settled(self, expr: ir.Expr, tree: _Part | None) -> ir.Expr:
        if not isinstance(tree, _Tree) or tree.leaves < _LEAST_LEAVES or isinstance(expr, ir.Var):
            return expr
        wide, most = DTYPES[expr.type].bits == 64, min(_MOST_CELLS, _MOST_CELLS_A_LEAF * tree.leaves)
        if math.prod(tree.shape()) > most or not self._context.has("table", "int64" if wide else "int32"):
            return expr
        held = {"bool": "int32", "float16": "float32"}.get(expr.type) or str(expr.type)
        cells = tree.cells(held)
        words = cells.astype(cells.dtype.newbyteorder("<")).tobytes()
        if words not in self.tables:
            shape = (int32(len(words) // 4),)
            self.tables[words] = Table(self.fresh("table"), "uint32", "constant", shape, None, False, words)
        at = None
        for (index, (least, most)), extent in zip(tree.spans.items(), tree.shape(), strict=True):
            cell = op("sub", op("min", op("max", ir.Var("int32", index), least - 1), most), least - 1)
            at = cell if at is None else op("add", op("mul", at, extent), cell)
        assert at
        if wide:
            first = self.let(op("mul", at, 2))
            low, high = (ir.Cast("int64", self._word(words, each)) for each in (first, op("add", first, 1)))
            bits = op("or", op("shl", high, 32), low)
        else:
            bits = self._word(words, at)
        return cast(bits if bits.type == held else ir.Bitcast(held, bits), expr.type)

    def _word(self, words: bytes, at: ir.Expr) -> ir.Var:
        target = self.variable("uint32", "word")
        self.emit(ir.Load((target,), self.tables[words], (at,), None))
        return target
