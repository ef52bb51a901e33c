"""Runs the passes, and puts their code in a module."""

import re

from ...devices.wasm.binary import PAGE, PARALLEL_MARK, SCRATCH_PAGES
from ...registry import CompileError
from .. import ir
from ..analysis.definitions import Definitions
from ..ir.walk import subexpressions
from ..passes import small_floats as half
from ..passes import softmath
from ..simd import cost, strides
from ..simd.gangs import Gangs
from ..simd.plan import Plan
from .blocks import BlockWriter
from .instructions import SCALAR
from .lower import Lowered

_SCRATCH_BYTES = SCRATCH_PAGES * PAGE - 256  # A whole load may end just past an array.
_MOST_LOCALS = 50_000  # wasmtime's limit.


def generate(kernel: ir.Kernel) -> str:
    """The WAT text of a module that exports the kernel."""
    values = [value for stmt in ir.statements(kernel.body) for value in (*subexpressions(stmt), *ir.assigned(stmt))]
    if any(value.type == "float16" for value in values):
        kernel = half.remove(kernel)
    if any(isinstance(value, ir.Op) and _is_soft(value.op, value.type) for value in values):
        kernel = softmath.expand(kernel, _is_soft)
    _check_locals(kernel, len(kernel.variables))
    definitions = Definitions(kernel)
    gangs = Gangs(kernel, vector_bits=128)
    lowered = Lowered(strides.take_turns(kernel, definitions), gangs, definitions)
    block = BlockWriter(kernel, lowered, gangs, Plan(lowered.stmts, gangs, lowered.phased))
    block.write()
    if lowered.top > _SCRATCH_BYTES:
        raise CompileError(
            f"kernel {kernel.info.name!r} needs {lowered.top:,} bytes for the arrays and variables of one block, and "
            f"wasm has {_SCRATCH_BYTES:,}. Use smaller local arrays, or fewer threads in a block."
        )
    v = block.v
    _check_locals(kernel, len(kernel.params) + 4 + len(v.locals))
    code, locals_ = _indented(v.lines), _declared(v.locals)
    v.lines, v.locals = [], {}
    v.emit(v.scalar(cost.block_ns(kernel, definitions, gangs.threads)))
    entry = _quoted(kernel.info.entry)
    params = " ".join(f"(param ${p.name} {_wasm_type(p)})" for p in kernel.params)
    return f"""(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "{PARALLEL_MARK}") i32 (i32.const 1))
  (func (export "{entry}") {params}
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    {locals_}
{code})
  (func (export "{entry}.cost") {params} (result f32)
    {_declared(v.locals)}
{_indented(v.lines)}))
"""


def _check_locals(kernel: ir.Kernel, count: int) -> None:
    if count > _MOST_LOCALS:
        raise CompileError(
            f"kernel {kernel.info.name!r} is too long for wasm: with its maths written out it has {count:,} "
            f"intermediate values or more, and the limit is {_MOST_LOCALS:,}. Unroll less, or split it."
        )


def _is_soft(op: str, dtype: str) -> bool:
    return dtype in ir.FLOATS and op in softmath.OPERATORS and op != "rsqrt"


def _wasm_type(param: ir.Var | ir.Array) -> str:
    return "i32" if isinstance(param, ir.Array) else SCALAR.get(param.type, "f32")


def _declared(locals_: dict[str, str]) -> str:
    return " ".join(f"(local {name} {kind})" for name, kind in locals_.items())


def _quoted(name: str) -> str:
    return re.sub(rb"[^\w.]", lambda match: b"\\%02x" % match[0][0], name.encode()).decode()


def _indented(lines: list[str]) -> str:
    depth, result = 2, []
    for line in filter(None, lines):
        depth -= line in ("end", "else")
        result.append("  " * depth + line)
        depth += line.startswith(("block", "loop", "if", "else"))
    return "\n".join(result)
