"""The IR's text form."""

import contextlib
import dataclasses
import functools
import importlib
import json
import random
import subprocess
import sys

import pytest
from helpers.devices import compile_cuda

from anydevice import lang as al
from anydevice import modules, registry
from anydevice.lang import ir
from anydevice.lang.ir import serial

SOURCE = """
@al.kernel(block=(8, 4))
def k(x: Array2D[f32], n: Array[u32], b: Array[u8], scale: f32):
    t, part, own = al.local_id(), al.shared(32, f32), al.local(3, i32)
    for i in range(0, x.shape[0], 2):
        if i == 5:
            continue
        part[t] += sum(al.load4(x, (i, 0))) * scale
        al.barrier()
    while own[t % 3] < 2:
        own[t % 3] += b[t]
    assert t < 99
    al.atomic_cas(n, 0, al.bitcast(al.block_max(part[0], 4), u32), 1)
    if t > 3:
        return
    x[0, t] = -math.inf if t else math.nan
"""
MODULE = al.compile(SOURCE)
TEXT, INFO = MODULE.source("k", "ir"), MODULE.fmap["k"]

# As the first release wrote it. Every later one must run it.
VERSION_1 = (
    '{"version":1,"params":["n_1","result_1"],"variables":{"total_1":"int32","i_1":"int32"},"arrays":{},"body":['
    '["for","i_1",["int32",0],"n_1",["int32",1],[["assign","total_1",["add","total_1","i_1"]]],null],'
    '["store",["total_1"],"result_1",[["int32",0]],null]]}'
)


def test_text_round_trips():
    assert serial.dumps(serial.loads(TEXT, INFO)) == TEXT


@pytest.mark.parametrize(
    ("text", "total"),
    [(VERSION_1, 10), (VERSION_1.replace('["assign","total_1",["add","total_1","i_1"]]', ""), 0)],
    ids=["as it was written", "with a variable that is never set"],
)
def test_the_first_version_runs(device, text, total):
    params = (modules.Param("n", "scalar", "int32"), modules.Param("out", "buffer", "int32", hidden="result"))
    info = modules.FunctionInfo("k", params, (), block=(1, 1, 1), symbol="k_kernel", result="int32")
    assert modules.Module({"k": info}, {"ir": {"k": text}})["k"](5, device=device) == total


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":3', "upgrade anydevice"),
        ("scale_1", "scale; evil()_1", "a safe name"),
        ("scale_1", "while", "a safe name"),
        ("scale_1", "x_1", "names that differ"),
        ('["int32",5]', '["int32","5); evil("]', "a number"),
        ('["int32",5]', '["int32",4294967296]', "a constant of int32"),
        ('["int32",5]', '["int32",true]', "a constant of int32"),
        ('["int32",5]', '["float32",5.0]', "a value of int32"),
        ('["int32",5]', '["neg",' * 99 + '["int32",5]' + "]" * 99, "at most 64 deep"),
        ('["int32",5]', "[" * 100_000, "damaged"),
        ('["int32",5]', '["id","local",0]', "barriers that all threads reach"),
        ('["int32",5]', '["cast","int32",["float64",5.0]]', "features to be declared"),
        ('["barrier"]', '["loop",[' * 70 + "],null]" * 70, "at most 60 deep"),
        ('["barrier"]', '["assign","i_1",["int32",0]]', "a free variable"),
        ('["barrier"]', '["assign","scale_1",["float32",0.0]]', "nothing is called 'scale_1'"),
        ('["barrier"]', '["store",[["int32",0]],"b_1",[["int32",0]],null]', "a writable array"),
        ('["barrier"]', '["fail",99]', "a site"),
        ('["return"]', '["break"]', "a statement"),
        ('"float32",[32]', '"float32",[3200]', "smaller arrays"),
    ],
    ids=lambda value: value[:30],
)
def test_damage_is_named(old, new, message):
    assert old in TEXT
    with pytest.raises(registry.FormatError, match=message):
        serial.loads(TEXT.replace(old, new), INFO)


@pytest.mark.parametrize("change", [{"symbol": "main() {}"}, {"block": None}, {"params": INFO.params[:-1]}])
def test_info_that_does_not_fit_is_refused(change):
    with pytest.raises(registry.FormatError, match="damaged"):
        serial.loads(TEXT, dataclasses.replace(INFO, **change))


def damaged(seed):
    """The IR with one node replaced by another, or by junk."""
    rng, tree, slots = random.Random(seed), json.loads(TEXT), []
    todo = [tree]
    while todo:
        if isinstance(node := todo.pop(), list | dict):
            keys = list(node) if isinstance(node, dict) else range(len(node))
            slots += [(node, key) for key in keys]
            todo += [node[key] for key in keys]
    node, key = rng.choice(slots)
    alike = [other[k] for other, k in slots if type(other[k]) is type(node[key])]
    node[key] = json.loads(json.dumps(rng.choice(rng.choice([alike, alike, [None, -1, 2**70, 0.5, True, "", [], {}]]))))
    return json.dumps(tree)


@functools.cache
def survivors():
    """The damaged texts that are still a kernel, and another one."""
    kept, whole = [], repr(serial.loads(TEXT, INFO))
    for text in map(damaged, range(400)):
        with contextlib.suppress(registry.FormatError):
            if repr(serial.loads(text, INFO)) != whole:
                kept.append(text)
    return kept


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["wasm", "webgpu", "nvrtc"])
def test_damaged_ir_is_refused_or_its_code_compiles(backend, open_device):
    assert len(survivors()) >= 20
    device = backend == "nvrtc" or open_device(backend)
    for text in survivors():
        module = modules.Module({"k": INFO}, {"ir": {"k": text}})
        if backend == "nvrtc":
            assert compile_cuda(module.source("k", "cuda")).startswith(b"\x7fELF")
        else:
            module.prebuild(device)


def test_statements_keep_their_places_in_the_source():
    kernel = serial.loads(modules.load(MODULE.to_bytes()).source("k", "ir"), INFO)
    places = {type(stmt): stmt.location for stmt in ir.statements(kernel.body)}
    assert [places[kind].line for kind in (ir.For, ir.Continue, ir.Barrier, ir.Atomic)] == [5, 7, 9, 13]
    assert (places[ir.For].file, places[ir.For].function) == ("<source>", "k")


def test_the_places_may_be_left_out():
    fields = json.loads(TEXT)
    bare = serial.loads(json.dumps({key: fields[key] for key in fields.keys() - {"sources", "lines"}}), INFO)
    assert repr(bare) == repr(serial.loads(TEXT, INFO))
    assert {stmt.location for stmt in ir.statements(bare.body)} == {None}


def test_importing_the_language_imports_no_generator():
    code = (
        "import sys; from anydevice import lang; print([m for m in sys.modules if m.endswith(('clike', 'wasmtime'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).strip() == "[]"
    assert al.Printer is importlib.import_module("anydevice.lang.clike").Printer
