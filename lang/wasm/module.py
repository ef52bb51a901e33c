"""Runs the passes, and puts their code in a module."""

import re

from ...devices import Target
from ...devices.dtypes import DTYPES
from ...devices.wasm.binary import PAGE, PARALLEL_MARK, SCRATCH_PAGES
from ...registry import CompileError
from .. import ir, pipeline
from ..analysis.definitions import Definitions
from ..ir.build import Names
from ..passes import rare, softmath
from ..passes.context import Context
from ..simd import cost, passes
from ..simd.gangs import Gangs
from ..simd.plan import Plan
from . import baseline
from .blocks import BlockWriter
from .instructions import SCALAR
from .lower import Lowering
from .values import BEGIN, END

_SLACK = 256  # A whole load may end just past an array.
_SCRATCH_BYTES = SCRATCH_PAGES * PAGE - _SLACK
_LONG = 12_000  # Instructions. A shorter function is left whole.
_VECTOR_BITS = 128


def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
    """The WAT text of a module that exports the kernel. It is the same for every target but the baseline."""
    context = Context(_has, Names(pattern="{hint}.{count}").numbered, simd=True)
    kernel = pipeline.run(pipeline.EXPAND, kernel, context)
    passes.check_length(kernel, "wasm")
    definitions, gangs = Definitions(kernel), Gangs(kernel, _VECTOR_BITS)
    steps = (*passes.LOOPS, *pipeline.LOWER, rare.flag_continues)
    shared = pipeline.run(steps, kernel, context._replace(warp=gangs.lanes))
    lowering = Lowering(shared, gangs, definitions, kernel.arrays)
    body = pipeline.run([lowering.for_gangs], shared, context).body
    block = BlockWriter(shared, lowering, gangs, Plan(body, gangs, lowering.phased))
    block.write()
    if lowering.top > _SCRATCH_BYTES:
        raise CompileError(
            f"kernel {kernel.info.name!r} needs {lowering.top:,} bytes for the arrays and variables of one block, and "
            f"wasm has {_SCRATCH_BYTES:,}. Use smaller local arrays, or fewer threads in a block."
        )
    v = block.v
    passed = {f"${p.name}": _wasm_type(p) for p in kernel.params}
    lines, own, fields = v.lines, v.locals, []
    if "".join(lines).count("(") > _LONG:
        from .outline import outline

        lines, own, fields = outline(lines, passed | dict.fromkeys(("$x", "$end", "$y", "$z"), "i32"), own)
    code, locals_, parts = _indented(lines), _declared(own), "".join(f"\n  {line}" for line in fields if line)
    v.lines, v.locals = [], {}
    v.emit(v.scalar(cost.block_ns(kernel, definitions, gangs)))
    entry = _quoted(kernel.info.entry)
    params = " ".join(f"(param {name} {kind})" for name, kind in passed.items())
    scratch_bytes = lowering.top + _SLACK
    text = f"""(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch {-(-scratch_bytes // PAGE)}))
  (global (export "{PARALLEL_MARK}") i32 (i32.const 1))
  (func (export "{entry}") {params}
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    {locals_}
{code}){parts}
  (func (export "{entry}.cost") {params} (result f32)
    {_declared(v.locals)}
{_indented(v.lines)}))
"""
    is_baseline = target and baseline.HINT in target.features
    return baseline.for_baseline(text, kernel.info.name, scratch_bytes) if is_baseline else text


def _has(op: str, type: str) -> bool:
    if op == "transpose":
        return DTYPES[type].bits == 32
    return op in ("rsqrt", "table", "fence") or (op in ir.OPERATORS and not softmath.is_soft(op, type))


def _wasm_type(param: ir.Var | ir.Array) -> str:
    return "i32" if isinstance(param, ir.Array) else SCALAR[param.type]


def _declared(locals_: dict[str, str]) -> str:
    return " ".join(f"(local {name} {kind})" for name, kind in locals_.items())


def _quoted(name: str) -> str:
    return re.sub(rb"[^\w.]", lambda match: b"\\%02x" % match[0][0], name.encode()).decode()


def _indented(lines: list[str]) -> str:
    depth, result = 2, []
    for line in [line for line in lines if line not in ("", BEGIN, END)]:
        depth -= line in ("end", "else")
        result.append("  " * depth + line)
        depth += line.startswith(("block", "loop", "if", "else"))
    return "\n".join(result)
