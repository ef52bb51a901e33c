"""Runs the passes, and puts their code in a module."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...devices import Target
from ...devices.cpu.processor import LONG
from ...devices.cpu.seal import sealed
from .. import ir, pipeline
from ..analysis.definitions import Definitions
from ..ir.build import Names
from ..passes import rare, softmath
from ..passes.context import Context
from ..passes.nodes import Table
from ..simd import cost, passes
from ..simd.gangs import Gangs
from ..simd.plan import Plan
from .blocks import END, FIRST, FRAME, BlockWriter
from .code import WEIGHTS, Code, Slot, Value, kind_of, type_of
from .lower import Lowering
from .values import Values

_ARGUMENTS, _Y, _Z = Value("ptr", 0, "%arguments"), Value("i32", 0, "%y"), Value("i32", 0, "%z")
_INSTRUCTION_SETS = ("sse4", "avx2", "avx512", "vnni", "neon", "dotprod")


def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
    """The text of a module that defines the kernel. For a target that names no instruction set, it runs anywhere."""
    target = target or Target()
    target = replace(target, vector_bits=max(target.vector_bits, 128))

    def has(op: str, type: str) -> bool:
        if op == "to_float16":
            return not target.features.isdisjoint(("avx2", "neon"))
        return op in ("rsqrt", "table", "fence", "transpose") or (op in ir.OPERATORS and not softmath.is_soft(op, type))

    context = Context(has, Names(pattern="{hint}.{count}").numbered, simd=True)
    kernel = pipeline.run(pipeline.EXPAND, kernel, context)
    passes.check_length(kernel, "cpu")
    definitions, gangs = Definitions(kernel), Gangs(kernel, target.vector_bits)
    steps = (*passes.LOOPS, *pipeline.LOWER, rare.flag_continues)
    shared = pipeline.run(steps, kernel, context._replace(warp=gangs.lanes))
    lowering = Lowering(shared, gangs, definitions, kernel.arrays)
    plan = Plan(pipeline.run([lowering.for_gangs], shared, context).body, gangs, lowering.phased, straighten=True)

    v, estimate = Values(plan.divergence, target), Values(plan.divergence, target)
    tables = {f"@table{k}": array for k, array in enumerate(kernel.arrays) if isinstance(array, Table)}
    v.given |= {array.name: Value("ptr", 0, name) for name, array in tables.items()}
    v.given |= {name: Value("ptr", 0, f"%array{k}") for k, name in enumerate(lowering.places)}
    v.given |= {ir.Id("block", 1): _Y, ir.Id("block", 2): _Z}
    for each in (v, estimate):
        _read_arguments(each, shared)
    BlockWriter(v, shared, lowering, gangs, plan).write()
    block_ns = estimate.scalar(cost.block_ns(kernel, definitions, gangs))

    # Each array of the scratch is a parameter of its own, which tells LLVM that it overlaps nothing.
    start = Code()
    places = [start.at(FRAME, "i8", place) for place in lowering.places.values()]
    passed = f"ptr noalias %arguments, ptr noalias %frame, ptr %cancel, {FIRST}, {END}, {_Y}, {_Z}"
    own = "".join(f", ptr noalias align 64 %array{k}" for k in range(len(places)))
    start.emit(f"call void @blocks({passed.replace(' noalias', '')}{''.join(f', {place}' for place in places)})")

    def in_scratch(slot: Slot) -> str:
        """Code that is not optimised keeps its variables in memory, and a thread's stack may be too small for them."""
        return f"getelementptr i8, {FRAME}, i64 {lowering.reserve(8 * max(slot.lanes, 1))}"

    place = in_scratch if sum(map(len, v.lines)) > 0.9 * LONG[-1] else _on_stack
    blocks = _function(f"internal void @blocks({passed}{own}) noinline", v, "void", place)
    entry = _quoted(kernel.info.entry.encode())
    text = "\n".join(
        [
            f"; needs: {' '.join(name for name in _INSTRUCTION_SETS if name in target.features)}",
            f'@"{entry}.scratch" = constant i64 {lowering.top}',
            *(f'{name} = private constant [{len(t.words)} x i8] c"{_quoted(t.words)}"' for name, t in tables.items()),
            _function(f'void @"{entry}.run"({passed.replace(" noalias", "")})', start, "void"),
            _function(f'float @"{entry}.cost"({_ARGUMENTS})', estimate, str(block_ns)),
            blocks,
            *(v.declarations | estimate.declarations),
            f'attributes #0 = {{ nounwind "min-legal-vector-width"="{target.vector_bits}" '
            f'"prefer-vector-width"="{target.vector_bits}" }}',
            WEIGHTS,
            "",
        ]
    )
    return sealed(text)


def _read_arguments(v: Values, kernel: ir.Kernel) -> None:
    """Each has eight bytes: an address, an int64 or a float64."""
    for k, param in enumerate(kernel.params):
        place = v.at(_ARGUMENTS, "i64", k)
        if isinstance(param, ir.Array):
            v.given[param.name] = v.load(place, "ptr")
        elif param.type in ir.FLOATS:
            v.given[param.name] = v.convert("fptrunc", v.load(place, "double"), kind_of(param.type))
        else:
            v.given[param.name] = v.convert("trunc", v.load(place, "i64"), kind_of(param.type))


def _on_stack(slot: Slot) -> str:
    return f"alloca {type_of(slot.kind, slot.lanes)}, align {64 if slot.lanes else 8}"


def _function(head: str, code: Code, result: str, place: Callable[[Slot], str] = _on_stack) -> str:
    slots = (f"  {slot.pointer.name} = {place(slot)}" for slot in code.slots)
    return "\n".join([f"\ndefine {head} #0 {{", *slots, *code.lines, f"  ret {result}", "}"])


def _quoted(data: bytes) -> str:
    return re.sub(rb"[^\w.]", lambda match: b"\\%02X" % match[0][0], data).decode()
