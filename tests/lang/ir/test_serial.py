"""The IR's text form."""

import contextlib
import dataclasses
import importlib
import json
import random
import subprocess
import sys

import pytest

from anydevice import lang as al
from anydevice import modules, registry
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


def test_the_first_version_runs(device):
    params = (modules.Param("n", "scalar", "int32"), modules.Param("out", "buffer", "int32", hidden="result"))
    info = modules.FunctionInfo("k", params, (), block=(1, 1, 1), symbol="k_kernel", result="int32")
    assert modules.Module({"k": info}, {"ir": {"k": VERSION_1}})["k"](5, device=device) == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "upgrade anydevice"),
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


def test_damaged_ir_is_refused_or_is_good_for_every_generator():
    generate, accepted = registry.get_function("lang.generate"), 0
    for seed in range(400):
        for format in ("wat", "wgsl", "cuda"):
            with contextlib.suppress(registry.FormatError, registry.CompileError):
                accepted += "k_kernel" in generate(damaged(seed), INFO, format)
    assert 0 < accepted < 600


def test_importing_the_language_imports_no_generator():
    code = (
        "import sys; from anydevice import lang; print([m for m in sys.modules if m.endswith(('clike', 'wasmtime'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).strip() == "[]"
    assert al.Printer is importlib.import_module("anydevice.lang.clike").Printer
