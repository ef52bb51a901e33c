"""Puts together the code, what it calls, and what a debugger needs to know of it."""

import functools
import itertools
import math
from types import CodeType
from typing import Any

from ...devices.debug.program import Code, Locals, Program
from ...registry import CompileError
from .. import ir
from ..ir.nodes import Breakpoint
from ..ir.walk import item_count
from . import numbers
from .places import Places
from .writer import Writer


def generate(kernel: ir.Kernel) -> Code:
    writer, names = Writer(), vars(numbers) | {"math": math, "count": itertools.count, "partial": functools.partial}
    writer.thread(kernel)
    lines, defined = writer.lines.copy(), set[tuple[str, str]]()

    def define_routines() -> str:
        start = len(writer.texts)
        for routine in sorted(writer.routines - defined):
            writer.routine(*routine)
            defined.add(routine)
        return "\n".join(writer.texts[start:])

    def evaluate(expr: ir.Expr | str, variables: Locals) -> Any:
        if isinstance(expr, ir.Var):
            return variables[expr.name]
        text = expr if isinstance(expr, str) else writer.text(expr)
        if writer.routines - defined:
            exec(define_routines(), names)
        return eval(_expression(text), names, variables)

    define_routines()
    code = Code("\n".join(writer.texts) + "\n")
    try:
        exec(compile(code, "<anydevice debug>", "exec"), names)
    except (SyntaxError, RecursionError, MemoryError):
        raise CompileError(f"{kernel.info.name} is nested too deeply for Python to run it: flatten it.") from None
    places = Places(kernel, lines, evaluate)
    code.program = Program(
        kernel.info,
        names["thread"],
        [(item_count(array), array.dtype) for array in kernel.arrays if array.space == "shared"],
        any(isinstance(line.stmt, Breakpoint) for line in lines),
        bool(writer.signals.released),
        any(isinstance(line.stmt, ir.Atomic) and line.stmt.target for line in lines),
        places.of,
        places.where,
        places.accesses(),
    )
    return code


@functools.lru_cache(1024)
def _expression(text: str) -> CodeType:
    return compile(text, "<anydevice debug>", "eval")
