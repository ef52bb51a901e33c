"""A node says once what it is made of, and whatever does not know a node says so."""

import copy
import dataclasses
import pickle

import pytest
from helpers.ir_kernels import PlainC, kernel_of

from anydevice import registry
from anydevice.lang import cuda, ir, wasm, wgsl
from anydevice.lang.analysis.zeroing import arrays_to_zero
from anydevice.lang.ir import serial, walk
from anydevice.lang.ir.declare import READS, WRITES, Expression, Statement, node
from anydevice.lang.passes.simplify import prune

KERNEL = kernel_of("""
def k(x: Array[i32]):
    i = al.global_id()
    for j in range(x[i]):
        x[i] += j
""")
READERS = {
    **{"wat": wasm.generate, "wgsl": wgsl.generate, "cuda": cuda.generate, "c": PlainC.generate},
    "file": serial.dumps,
}
ONE, A, B = ir.Const("int32", 1), ir.Var("int32", "a_1"), ir.Var("int32", "b_1")


@node
class Print(Statement, operands="*values", effects=(WRITES,)):
    values: tuple


@node
class Clock(Expression):
    type: str = "int32"


@dataclasses.dataclass(frozen=True)
class Undeclared:
    type: str = "int32"


def with_one_more(stmt, in_a_loop):
    def add(body):
        return [dataclasses.replace(s, body=(*s.body, stmt)) if isinstance(s, ir.For) else s for s in body]

    return dataclasses.replace(KERNEL, body=walk.each_body(KERNEL.body, add) if in_a_loop else (stmt, *KERNEL.body))


@pytest.mark.parametrize("verified", ["", "verify"])
@pytest.mark.parametrize("in_a_loop", [False, True])
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("stranger", [Print((ONE,)), Undeclared()], ids=["declared", "undeclared"])
def test_an_unknown_statement_is_named(stranger, reader, in_a_loop, verified, monkeypatch):
    monkeypatch.setenv("ANYDEVICE_IR", verified)
    with pytest.raises(registry.CompileError, match=f"does not know {type(stranger).__name__}"):
        READERS[reader](with_one_more(stranger, in_a_loop))


@pytest.mark.parametrize("verified", ["", "verify"])
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("stranger", [Clock(), Undeclared()], ids=["declared", "undeclared"])
def test_an_unknown_expression_is_named(stranger, reader, verified, monkeypatch):
    monkeypatch.setenv("ANYDEVICE_IR", verified)
    with pytest.raises(registry.CompileError, match=f"does not know {type(stranger).__name__}"):
        READERS[reader](with_one_more(ir.Store((stranger,), KERNEL.params[0], (ONE,), None), in_a_loop=True))


@pytest.mark.parametrize("walker", [ir.operands, ir.assigned, lambda stmt: list(ir.statements([stmt]))])
def test_a_walk_refuses_what_is_no_node(walker):
    with pytest.raises(registry.CompileError, match="does not know Undeclared"):
        walker(Undeclared())


def test_a_new_statement_keeps_what_it_reads_alive():
    body = (ir.Assign(A, ONE), ir.Assign(B, ONE), Print((A,)))
    assert prune(body) == (ir.Assign(A, ONE), Print((A,)))


def test_a_new_statement_that_reads_a_shared_array_finds_it_zeroed():
    @node
    class Show(Statement, effects=(READS,)):
        array: ir.Array

    kernel = kernel_of("def k(x: Array[i32]):\n    s = al.shared(8, i32)\n    al.atomic_add(s, 0, 1)")
    assert arrays_to_zero(dataclasses.replace(kernel, body=())) == []
    assert arrays_to_zero(dataclasses.replace(kernel, body=(Show(kernel.arrays[0]),))) == list(kernel.arrays)


def test_a_statement_must_declare_its_effects():
    with pytest.raises(TypeError, match="must declare its effects"):

        class Vague(Statement, operands="value"):
            pass


def test_parts_come_in_the_order_of_evaluation_and_can_be_replaced():
    array = KERNEL.params[0]
    atomic = ir.Atomic(None, "cas", (A, B), array, (ONE,), None)
    assert (ir.operands(atomic), ir.assigned(atomic)) == ((ONE, A, B), ())
    assert walk.with_operands(atomic, [B, ONE, A]) == ir.Atomic(None, "cas", (ONE, A), array, (B,), None)
    inner = ir.If(A, (ir.Break(),), (ir.Continue(),))
    body = [ir.Loop((inner, atomic), None), ir.Return()]
    assert list(ir.statements(body)) == [body[0], inner, ir.Break(), ir.Continue(), atomic, ir.Return()]


def test_a_statement_can_be_rebuilt_from_its_fields_or_its_vars():
    for stmt in ir.statements(KERNEL.body):
        fields = [getattr(stmt, field.name) for field in dataclasses.fields(stmt)]
        assert type(stmt)(*fields) == type(stmt)(*vars(stmt).values()) == copy.deepcopy(stmt) == stmt
        assert dataclasses.replace(stmt).location is walk.map_operands(stmt, copy.copy).location is stmt.location
    assert dataclasses.astuple(ir.Fail(3, location=KERNEL.body[-1].location)) == (3,)


@pytest.mark.parametrize("reader", READERS)
def test_generating_code_leaves_the_kernel_as_it_was(reader):
    READERS[reader](with_one_more(bare := ir.Break(), in_a_loop=True))
    assert bare.location is None


def test_nodes_are_values():
    again = pickle.loads(pickle.dumps(KERNEL))
    assert again == KERNEL and hash(again.body) == hash(KERNEL.body)
    assert ir.Break() != ir.Continue() and ir.Assign(A, ONE) != ir.Assign(B, ONE)
    assert repr(ir.Assign(A, ONE)) == "Assign(target=Var(type='int32', name='a_1'), value=Const(type='int32', value=1))"
    with pytest.raises(dataclasses.FrozenInstanceError):
        KERNEL.body[0].value = ONE
