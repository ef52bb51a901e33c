"""The passes as a whole: what is checked and shown between them, and what they leave."""

import dataclasses

import pytest
from helpers import DATA
from helpers.ir_kernels import kernel_of

from anydevice import lang as al
from anydevice.lang import cuda, ir, pipeline
from anydevice.lang.ir import serial
from anydevice.lang.ir.build import Names
from anydevice.lang.ir.dump import dump
from anydevice.lang.ir.walk import each_body
from anydevice.lang.passes.context import Context

KERNEL = kernel_of("""\
@al.kernel(block=8)
def k(x: Array[f32]):
    for i in range(al.local_id(), x.size, 8):
        if x[i] > 0:
            x[i] = 2.0
""")
A_FLOAT = ir.Const("float32", 1.0)
MISTAKES = {
    "a declared variable": lambda stmt: dataclasses.replace(stmt, condition=ir.Var("bool", "lost_1")),
    "a value of bool": lambda stmt: dataclasses.replace(stmt, condition=A_FLOAT),
    "the operands of not": lambda stmt: dataclasses.replace(stmt, condition=ir.Op("bool", "not", (A_FLOAT,))),
    "the operands of place": lambda stmt: dataclasses.replace(stmt, condition=ir.Op("bool", "place", (A_FLOAT,))),
    "a site": lambda stmt: ir.Fail(99),
}


def context_for(kernel):
    return Context(lambda op, type: op in ir.OPERATORS or op == "to_float16", Names(kernel).new)


@pytest.mark.parametrize("expected", MISTAKES)
def test_a_pass_that_breaks_a_kernel_is_named(expected):
    def careless(kernel, context):
        def change(body):
            return [MISTAKES[expected](stmt) if isinstance(stmt, ir.If) else stmt for stmt in body]

        return dataclasses.replace(kernel, body=each_body(kernel.body, change))

    with pytest.raises(AssertionError, match=f"careless has broken the kernel 'k': expected {expected}"):
        pipeline.run([careless], KERNEL, context_for(KERNEL))


def test_the_dump_reads_as_a_program():
    assert dump(KERNEL).splitlines()[1:] == [
        "    block_x_1: i32 = add(block.x, base_x_1)",
        "    global_x_1: i32 = add(mul(block_x_1, 8), local.x)",
        "    If(ge(global_x_1, threads_x_1)):",
        "        Return()",
        "    end_1: i32 = local.x  # k, line 3",
        "    end_2: i32 = x_shape0_1",
        "    i_1: i32 = For(end_1, end_2, 8, site=2):",
        "        t_1: f32 = Load(i_1, array=x_1, site=1)  # k, line 4",
        "        If(gt(t_1, 0.0)):",
        "            Store(i_1, 2.0, array=x_1, site=0)  # k, line 5",
    ]


def test_each_pass_that_changes_a_kernel_can_be_watched(monkeypatch, capsys):
    monkeypatch.setenv("ANYDEVICE_IR", "dump")
    cuda.generate(KERNEL)
    heads = [line for line in capsys.readouterr().err.splitlines() if line.startswith("# ")]
    passes = ["passes.ranges.annotate", "passes.bounds.place_checks", "passes.loops.count", "clike.lower.lower"]
    assert heads == ["# As it was written", *(f"# After {name}" for name in passes)]


def test_a_misspelt_mode_is_refused(monkeypatch):
    monkeypatch.setenv("ANYDEVICE_IR", "DUMP")
    with pytest.raises(ValueError, match="set it to verify or dump"):
        cuda.generate(KERNEL)


def test_lowering_leaves_nothing_for_a_generator_to_decide():
    module = al.compile((DATA / "generated" / "kernels.txt").read_text(encoding="utf-8"))
    for name, info in module.fmap.items():
        kernel = serial.loads(module.source(name, "ir"), info)
        lowered = pipeline.run((*pipeline.EXPAND, *pipeline.LOWER), kernel, context_for(kernel))
        assert not {ir.Load, ir.Store, ir.Atomic, ir.For, ir.Reduce} & set(map(type, ir.statements(lowered.body)))
        assert all(var.type != "float16" for var in lowered.variables)
        assert dump(lowered).startswith(f"kernel {info.entry}(")
