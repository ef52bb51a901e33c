"""The code that prints and that tells of failures: what plugins get, and what it costs kernels that pass."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA
from helpers.devices import compile_cuda, open_or_skip
from helpers.own_backend import Plain, open_as

from anydevice import lang as al
from anydevice import modules, registry
from anydevice.devices import records
from anydevice.devices.error_words import SiteTable
from anydevice.lang import ir
from anydevice.lang.cuda import CudaPrinter

MODULE = al.compile("""
@al.kernel(block=(8, 8), index=al.i64)
def talks(x: Array2D[f64], h: Array[f16], at: Array[i64]):
    i, j = al.global_id(0), al.global_id(1)
    for k in range(x.shape[1]):
        print(f"*/ {i} {x[j, k]:.3f}", h[at[k]], i > j, al.u32(k))
        assert x[i, k] < 1, f"{x[i, k]} at {k}"
        if h[k] > 0:
            return

def product(starts: Array[i32], columns: Array[i32], x: Array[f32], y: Array[f32]):
    i = al.global_id()
    for k in range(starts[i], starts[i + 1]):
        y[i] += x[columns[k]]

def leaves(x: Array[i32]):
    for n in al.unroll(20):
        if x[x[n]] == n:
            return
    x[0] = 1
""")


@pytest.mark.parametrize("name", list(MODULE))
def test_the_cuda_compiles_and_keeps_nothing_in_local_memory(name):
    assert compile_cuda(MODULE.source(name, "cuda")).startswith(b"\x7fELF")
    assert b".local" not in compile_cuda(MODULE.source(name, "cuda"), "compute_75")


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_the_longest_line_fits_at_the_end_of_the_log(device, capsys):
    fields = ", ".join(f"al.i64(i) + {k}" for k in range(256))
    al.compile(f"@al.kernel(index=al.i64)\ndef k():\n    i = al.global_id()\n    print({fields})")["k"](
        threads=600, device=device
    )
    device.sync()
    *lines, last = capsys.readouterr().out.splitlines()
    assert all(np.array_equal(np.diff(np.int64(line.split())), [1] * 255) for line in lines)
    assert len(lines) == -(-records.ROOM // 520) and last.startswith(f"[{600 - len(lines)} more")


def test_a_check_in_a_loop_sets_one_variable_and_zeroes_its_target():
    loop = MODULE.source("product", "cuda").partition("for (")[2].partition("\n        }\n")[0]
    arms = re.findall(r"else \{\n(.*?)\}", loop, re.S)
    notes = [[line for line in arm.splitlines()[:-1] if not re.search(r"= 0(\.0f)?;", line)] for arm in arms]
    assert len(notes) >= 2 and all(len(lines) == 1 for lines in notes)


@pytest.mark.parametrize(("format", "exchange"), [("cuda", "atomicExch"), ("wgsl", "atomicExch"), ("wat", "rmw.xchg")])
def test_the_error_word_is_written_in_one_place(format, exchange):
    assert [MODULE.source(name, format).count(exchange) for name in ("product", "leaves")] == [1, 1]


@pytest.fixture
def generated():
    """`generated(name, generate)` is what a plugin's generator makes of a kernel."""

    def run(name, generate):
        class Plugin:
            @registry.hookimpl
            def anydevice_generators(self):
                return {"toy": generate}

        registry.register(plugin := Plugin(), "toy-generator")
        try:
            return MODULE.source(name, "toy")
        finally:
            registry.unregister(plugin)

    return run


def test_a_plugin_gets_only_statements_of_version_1(generated):
    kinds = generated("talks", lambda kernel: " ".join(type(stmt).__name__ for stmt in ir.statements(kernel.body)))
    assert set(kinds.split()) == {"Assign", "Load", "Store", "Atomic", "If", "For", "Return"}


def test_a_printer_with_no_atomics_still_stores_the_site(generated):
    class Mine(CudaPrinter):
        forms = dict.fromkeys(key for key in CudaPrinter.forms if key.startswith("atomic"))

    text = generated("product", Mine.generate)
    assert "atomic" not in text and re.search(r"status_1\[0\] = site;", text)
    assert compile_cuda(text).startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("site", "message"),
    [
        (("index", "too far."), "too far."),
        (("values", '["x is ",["float32",".2f"]]'), "x is ?"),
        (("values", "no template"), "no template"),
        (("print", '[["nothing",""]]'), '[["nothing",""]]'),
    ],
)
def test_code_may_store_just_the_number_of_its_site(site, message):
    hidden = [("buffer", "status"), ("scalar", "site")]
    params = [modules.Param(name, kind, "uint32", hidden=name) for kind, name in hidden]
    module = modules.Module({"fail": modules.FunctionInfo("fail", params, (), sites=[site])}, {"text": {"fail": ""}})
    with open_as(Plain) as dev, pytest.raises((IndexError, registry.DeviceError)) as caught:
        module["fail"](device=dev)
        dev.sync()
    assert str(caught.value) == message


@pytest.mark.filterwarnings("ignore:overflow encountered")  # In a float32 that should hold a float16.
def test_any_bits_in_an_error_word_give_a_message():
    table, rng = SiteTable(), np.random.default_rng(0)
    table.number((("index", "far."), ("values", '["far",["float16",""],["bool","d"],["int64","x"]]')))
    for word in rng.integers(0, 2**32, (300, records.WORD_ITEMS), dtype="uint32"):
        word[:2] = rng.integers(1, 3), rng.integers(0, 3)
        assert table.describe(word).message.startswith("far")


def test_a_kernel_of_the_last_release_tells_its_facts(device):
    add_up = modules.load(DATA / "saved" / "v1_kernels.adm")["add_up"]
    where = np.zeros(128, "int32")
    where[70] = -5
    add_up(1.0, device.alloc(3), device.upload(where), device.alloc(2), threads=128)
    with pytest.raises(IndexError, match=r"index -5 on axis 0 of shape \(3,\), in thread 70"):
        device.sync()


@pytest.mark.slow
def test_the_last_releases_plugin_prints_and_tells_facts():
    pytest.importorskip("anydevice_opencl", reason="the example plugin is not installed")
    open_or_skip("opencl").close()
    tests = [Path(__file__).parents[1] / name for name in ("test_print.py", "test_failure_facts.py")]
    chosen = "opencl and (come_by_launch or each_replay or whole_message or shows_its_values or told_whole)"
    path = os.pathsep.join([str(DATA / "release" / "433afa3" / "plugin"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *map(str, tests)]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert "6 passed" in done.stdout, done.stdout


@pytest.mark.slow
def test_a_kernel_that_does_not_print_imports_nothing_for_it():
    program = """
import sys
from anydevice import devices, lang as al
al.compile("def k(x: Array[i32]): x[0] = 1")["k"](x := devices.get("wasm").alloc(1, "int32"), threads=1)
print(x.item(), [name for name in sys.modules if name.endswith(("devices.printing", "passes.reports"))])
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1 []\n"
