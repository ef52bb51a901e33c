"""Makes the gangs of a block take turns at a loop that strides by the block or the grid.

Such a loop suits a GPU, where all threads step together. One gang running it alone would touch a cache line here and
a line there, and the processor would prefetch none. With a barrier after each turn, memory is read in order.
"""

from .. import ir
from ..analysis.definitions import Definitions
from ..ir.build import Names, Rewriter, int32, op, select
from ..passes.context import Context

_LEAST_THREADS = 64
_MOST_STATEMENTS = 40  # A longer body is bound by its arithmetic.
_MOST_DEPTH = 8
_X = ir.Id("local", 0)


def take_turns(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    threads, rows, layers = kernel.info.block or (1, 1, 1)
    if threads < _LEAST_THREADS or rows * layers > 1 or not any(isinstance(stmt, ir.For) for stmt in kernel.body):
        return kernel
    return _Strides(kernel, threads, Definitions(kernel)).run(kernel)


class _Strides(Rewriter):
    def __init__(self, kernel: ir.Kernel, threads: int, definitions: Definitions) -> None:
        super().__init__(Names(pattern="stride.{count}", one_count=True).numbered)
        self._threads, self._definitions = threads, definitions
        self._params = {param.name for param in kernel.params}
        self._defined: dict[str, ir.Expr] = {}

    def statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.Assign) and stmt.target.name in self._definitions:
            self._defined[stmt.target.name] = stmt.value
        elif isinstance(stmt, ir.For) and (first := self._first_index(stmt)):
            self._in_turns(stmt, first)
            if isinstance(stmt.step, ir.Const):
                return
            stmt = ir.If(op("lt", stmt.step, 0), (stmt,))
        self.emit(stmt)

    def _first_index(self, loop: ir.For) -> ir.Expr | None:
        """Thread 0's start, if this is a simple loop in which thread t starts t further on."""
        inside = list(ir.statements(loop.body))
        plain = all(isinstance(stmt, ir.Assign | ir.If | ir.Load | ir.Store | ir.Atomic | ir.Fail) for stmt in inside)
        streams = any(isinstance(stmt, ir.Load | ir.Store) and stmt.array.space == "global" for stmt in inside)
        if not (plain and streams and len(inside) <= _MOST_STATEMENTS and loop.var.type == "int32"):
            return None
        if isinstance(loop.step, ir.Const) and loop.step.value < self._threads:
            return None
        shared = self._is_shared(loop.stop, _MOST_DEPTH) and self._is_shared(loop.step, _MOST_DEPTH)
        return self._less_x(loop.start, _MOST_DEPTH) if shared else None

    def _is_shared(self, value: ir.Expr, depth: int) -> bool:
        if isinstance(value, ir.Var) and value.name not in self._params:
            return depth > 0 and value.name in self._defined and self._is_shared(self._defined[value.name], depth - 1)
        return value != _X and all(depth > 0 and self._is_shared(arg, depth - 1) for arg in ir.operands(value))

    def _less_x(self, value: ir.Expr, depth: int) -> ir.Expr | None:
        if isinstance(value, ir.Var) and depth and value.name in self._defined:
            return self._less_x(self._defined[value.name], depth - 1)
        if isinstance(value, ir.Op) and value.op == "add":
            for shared, other in (value.args, value.args[::-1]):
                if self._is_shared(shared, _MOST_DEPTH) and (rest := self._less_x(other, depth)):
                    return shared if rest == int32(0) else op("add", shared, rest)
        return int32(0) if value == _X else None

    def _in_turns(self, loop: ir.For, start: ir.Expr) -> None:
        """Append the loop for a positive step. `stop` comes nearer at each turn, as a sum could wrap round."""
        first, at, stop = self.let(start), self.let(start), self.let(ir.Cast("int64", loop.stop))
        wraps = op("gt", first, 2**31 - self._threads)
        least = ir.Cast("int64", select(wraps, int32(-(2**31)), first))  # Of the threads' starts.
        goes_on = op("lt", op("add", first, _X), ir.Cast("int32", stop))
        turn = (
            ir.If(op("or", op("ge", least, stop), op("le", loop.step, 0)), (ir.Break(),)),
            ir.If(goes_on, (ir.Assign(loop.var, op("add", at, _X)), *loop.body)),
            ir.Barrier(),
            ir.Assign(at, op("add", at, loop.step)),
            ir.Assign(stop, op("sub", stop, ir.Cast("int64", loop.step))),
        )
        self.emit(ir.Loop(turn, None))
