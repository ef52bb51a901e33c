"""Follows one thread through the IR of a kernel for tensor cores, and finds the waits that its shared memory lacks.

A race there is won by the right thread in almost every run, so a GPU does not show it.
"""

import contextlib
import operator
from dataclasses import dataclass

from anydevice.lang import ir
from anydevice.lang.passes.nodes import Call

_OPERATORS = {"and": operator.and_, "or": operator.or_, "not": operator.not_, "min": min, "max": max}
_OPERATORS |= {"shl": operator.lshift, "shr": operator.rshift}


class _Jump(Exception):
    pass


@dataclass
class _Access:
    span: range
    group: int | None  # Of copies or of wgmma, until that has been awaited.
    is_fenced: bool = False
    is_past_a_barrier: bool = False


class _Thread:
    def __init__(self, kernel, n):
        self.values = {param.name: n if param.name.startswith("n_") else 512 for param in kernel.params}
        self.writes, self.reads, self.found = [], [], set()
        self.groups = {"copies": 0, "wgmma": 0}

    def value(self, expr):
        """Floats steer nothing, and count as 0."""
        if expr.type in ir.FLOATS or isinstance(expr, ir.Id):
            return 0
        args = [self.value(each) for each in ir.operands(expr)]
        match expr:
            case ir.Const():
                return expr.value
            case ir.Var():
                return self.values.get(expr.name, 0)
            case ir.Select():
                return args[1] if args[0] else args[2]
            case ir.Op():
                return (_OPERATORS.get(expr.op) or getattr(operator, expr.op))(*args)
        return args[0]

    def run(self, body):
        for stmt in body:
            match stmt:
                case ir.Assign():
                    self.values[stmt.target.name] = self.value(stmt.value)
                case ir.If():
                    self.run(stmt.then if self.value(stmt.condition) else stmt.otherwise)
                case ir.For():
                    self.loop(stmt)
                case ir.Break() | ir.Continue() | ir.Return():
                    raise _Jump(type(stmt))
                case ir.Barrier():
                    self.reads = [read for read in self.reads if read.group is not None]
                    for write in self.writes:
                        write.is_past_a_barrier |= write.group is None
                case Call():
                    self.call(stmt)

    def loop(self, loop):
        for counter in range(*map(self.value, ir.operands(loop))):
            self.values[loop.var.name] = counter
            try:
                self.run(loop.body)
            except _Jump as jump:
                if jump.args[0] is ir.Return:
                    raise
                if jump.args[0] is ir.Break:
                    return

    def call(self, stmt):
        name, _, rest = stmt.function.partition("<")
        constants, args = [int(each) for each in rest[:-1].split(",") if each], [*map(self.value, stmt.values)]
        match name.split("_"):
            case ["copy"]:
                self.write(range(args[0], args[0] + constants[2] * constants[3] * constants[4]), self.groups["copies"])
            case ["put4"]:
                self.write(range(args[0], args[0] + 4), None)
            case ["commit", kind]:
                self.groups[kind] += 1
            case ["await", kind]:
                for access in self.writes if kind == "copies" else self.reads:
                    if access.group is not None and access.group < self.groups[kind] - constants[0]:
                        access.group = None
            case ["show", *_]:
                for write in self.writes:
                    if write.group is None and not write.is_fenced:
                        write.is_fenced, write.is_past_a_barrier = True, False
            case ["load", *_]:
                self.read(args[0], None)
            case ["wgmma", _, _, *sides]:
                for descriptor in args[-len(sides) :]:
                    self.read(descriptor % 2**14 * 16, self.groups["wgmma"])

    def write(self, span, group):
        def overlaps(access):
            return access.span.start < span.stop and span.start < access.span.stop

        if any(map(overlaps, self.reads)):
            self.found.add("a factor is overwritten while others may read it")
        if any(overlaps(write) and write.group is not None for write in self.writes):
            self.found.add("two copies are on their way to one place")
        self.writes = [*(write for write in self.writes if not overlaps(write)), _Access(span, group)]

    def read(self, address, group):
        for write in (write for write in self.writes if address in write.span):
            if not write.is_past_a_barrier or (group is not None and not write.is_fenced):
                self.found.add("a factor is read before it is sure to be there")
        self.reads.append(_Access(range(address, address + 1), group))


def hazards(kernel, n):
    """Where the parameter `n` has that value."""
    thread = _Thread(kernel, n)
    with contextlib.suppress(_Jump):
        thread.run(kernel.body)
    return thread.found
