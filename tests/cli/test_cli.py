"""The `anydevice` command. `doctor` has tests of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from helpers import TESTS
from helpers.kit_backends import Absent, Lazy

import anydevice
from anydevice import lang as al
from anydevice import modules, registry
from anydevice.cli import main

KERNELS = """\
from anydevice import lang as al
from neighbour import STEP

def adding(dtype):
    @al.kernel(block=32)
    def add(x: al.Array[dtype]):
        x[al.global_id(0)] += STEP
    return add

add_ints, größe = adding(al.i32), adding(al.f32)
extra = al.compile("def first(x: al.Array2D[al.i32]) -> al.i32:\\n    return x[0, 0]")

if __name__ == "__main__":
    raise SystemExit("this must not run")
"""
WGSL = """\
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(8, 2) fn one() { y[0] = x[0]; }
@compute @workgroup_size(1) fn two() { y[1] = x[0]; }
"""


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANYDEVICE_TRACEBACK", raising=False)


def run(*args, status=0):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def process(*args, **environment):
    command = [sys.executable, "-m", "anydevice", *args]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def install(name, source):
    """A plugin in the current folder, which `python -m` puts on the path."""
    Path(f"{name}.py").write_text(source)
    Path(f"{name}-1.dist-info").mkdir()
    Path(f"{name}-1.dist-info/METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    Path(f"{name}-1.dist-info/entry_points.txt").write_text(f"[anydevice]\n{name} = {name}\n")


@pytest.fixture
def offer():
    """`offer(name=Backend)` registers backends for the test."""
    names = []
    hook = registry.hookimpl
    yield lambda **table: names.append(registry.register(SimpleNamespace(anydevice_backends=hook(lambda: table))))
    for name in names:
        registry.unregister(name)


def test_version_and_help():
    assert process("--version").stdout == f"anydevice {anydevice.__version__}\n"
    listed = run("--help").partition("Commands:")[2].splitlines()
    commands = " ".join(line.split()[0] for line in listed if line)
    assert commands == "bench build conformance devices doctor export inspect"


def test_devices_lists_what_works_and_why_the_rest_does_not(offer):
    class Two(Lazy):
        def __init__(self, index=0):
            super().__init__() if index < 2 else Absent()

    offer(two=Two, absent=Absent, buggy=lambda: 1 / 0)
    listed = {device["name"]: device for device in json.loads(run("devices", "--json"))["devices"]}
    assert [listed[name]["available"] for name in ("wasm", "two", "two:1", "absent")] == [True, True, True, False]
    assert "two:2" not in listed and listed["two"]["attrs"]["alignment"] == 16
    text = run("devices")
    assert "absent is unavailable: there is no such card" in text and "buggy is unavailable: ZeroDivisionError" in text
    assert "128 MiB" in next(line for line in text.splitlines() if "memory_bytes" in line)


@pytest.mark.slow
def test_a_plugin_that_fails_to_load_is_named():
    install("wrecked", "raise ImportError('no [bold]driver')")
    listing, other = process("devices"), process("bench", "wrecked")
    assert (listing.returncode, listing.stderr) == (0, "")
    assert "The plugin wrecked failed to load: ImportError: no [bold]driver" in listing.stdout
    assert other.returncode == 1 and [line.split(":")[0] for line in other.stderr.splitlines()] == ["Warning", "Error"]


def test_built_kernels_run_and_build_the_same_each_time(device):
    Path("source").mkdir()
    Path("source/kernels.py").write_text(KERNELS, encoding="utf-8")
    Path("source/neighbour.py").write_text("STEP = 3")
    text = run("build", "source/kernels.py", "-o", "a.adm")
    assert "add_ints(x: int32[:])" in text and "first(x: const int32[:, :]) -> int32" in text
    module = modules.load("a.adm")
    assert set(module.fmap) == {"add_ints", "größe", "first"} and set(module.formats) == {"ir", "wat", "wgsl", "cuda"}
    ints, floats = device.upload([1, 2], "int32"), device.upload([0.5], "float32")
    module["add_ints"](ints, threads=2)
    module["größe"](floats, threads=1)
    assert (module["first"](ints.reshape(1, 2)), floats.read()[0]) == (4, 3.5)
    with pytest.raises(IndexError, match=r"kernels\.py.*7"):
        module["add_ints"](ints, threads=3)
        ints.read()
    assert process("build", "source/kernels.py", "-o", "b.adm", PYTHONIOENCODING="ascii").returncode == 0
    assert Path("a.adm").read_bytes() == Path("b.adm").read_bytes()


@pytest.mark.parametrize("options", [[], ["--no-run"]])
def test_a_generic_kernel_is_built_as_its_named_instances(options):
    text = "import anydevice.lang as al\n@al.kernel\ndef halve(x, by):\n    x[0] /= by\n"
    Path("k.py").write_text(text)
    line = "halve_f32 = halve.instance(x=al.Array[al.f32], by=al.f32)"
    assert line in " ".join(run("build", "k.py", "-o", "k.adm", *options, status=1).split())
    Path("k.py").write_text(text + line)
    run("build", "k.py", "-o", "k.adm", *options)
    assert list(modules.load("k.adm").fmap) == ["halve_f32"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_build_without_running(encoding):
    Path("k.py").write_text("def halve(x: al.Array[al.f32]):\r\n    x[0] /= 2  # größe\r\n", encoding=encoding)
    run("build", "k.py", "-o", "k.adm", "--no-run")
    assert list(modules.load("k.adm").fmap) == ["halve"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "no global of k.py holds a kernel"),
        ("x = 1\n1 / 0", "k.py, line 2: ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("raise ValueError('\\x1b[2J')", r"ValueError: \x1b[2J"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("def f(x: al.i32): pass", "--no-run"),
        ("import anydevice.lang as al\n@al.kernel\ndef f(x: al.i32):\n    y = [x, {}]", "y = [x, {}]"),
        ("import anydevice.lang as al\na, b = (al.compile('def f(x: al.i32): pass') for _ in 'ab')", "two functions"),
    ],
)
def test_a_build_that_fails_says_why_and_keeps_the_old_file(source, message):
    Path("k.py").write_text(source)
    Path("k.adm").write_text("old")
    assert message in run("build", "k.py", "-o", "k.adm", status=1)
    assert Path("k.adm").read_text() == "old"


def test_inspect_shows_signatures_and_each_source_once():
    Path("two.wgsl").write_text(WGSL)
    text = run("inspect", "two.wgsl")
    assert "one(x: const float32[...], y: float32[...])\n  block: 8 x 2 x 1" in text and "@compute" not in text
    assert run("inspect", "two.wgsl", "--source").count(WGSL) == 1
    assert "one(" not in run("inspect", "two.wgsl", "two")
    record = json.loads(run("inspect", "two.wgsl", "--json", "--source"))["functions"]["one"]
    assert modules.FunctionInfo.from_json(json.dumps(record["info"])) == modules.load("two.wgsl").fmap["one"]
    assert record["source"] == {"wgsl": WGSL}


def test_inspect_picks_one_format_of_a_saved_kernel():
    al.compile("def wide(x: al.Array[al.f64]):\n    x[0] += 1").save("k.adm")
    text = run("inspect", "k.adm", "--format", "cuda")
    assert "needs: f64" in text and "__global__" in text and "@compute" not in text


def test_inspect_reads_tvm_modules_and_binary_code():
    info = modules.FunctionInfo("k", [modules.Param("x", "buffer", "float32")])
    modules.Module({"k": info}, {"cubin": {"k": b"\x7fELF\x1b\xff"}}).save("k.bin", format="tvm")
    text = run("inspect", "k.bin", "--source")
    assert "k(arg0: any[...])" in text and "6 bytes of binary code" in text


def test_text_from_a_file_stays_text():
    name, code = "[red]k[/oops]\x1b[2J\nfake()", "a\x1b]0;title\x07\r\x9b\u202e [bold]b :smile:\n\tc"
    modules.Module({name: modules.FunctionInfo(name)}, {"wgsl": {name: code}}, kind="\x1b[5m").save("k.adm")
    shown = process("inspect", "k.adm", "--source").stdout
    assert r"[red]k[/oops]\x1b[2J\nfake()" in shown
    assert r"a\x1b]0;title\x07\r\x9b\u202e [bold]b :smile:" + "\n\tc" in shown
    assert r"[red]k[/oops]\x1b[2J" in run("inspect", "k.adm", "missing", status=1)


def test_bench_gives_every_figure(device):
    figures = json.loads(run("bench", device.name, "--mib", "1", "--json"))[device.name]
    assert figures.pop("name") == device.attrs.name
    assert len(figures) == 8 and all(figure > 0 for figure in figures.values())


def test_bench_does_without_a_generator_but_not_without_right_values(offer):
    class Forgetful(Lazy):
        def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
            super().copy_from_to(src, src_offset, dst, dst_offset, nbytes // 2, stream)

    offer(lazy=Lazy, forgetful=Forgetful)
    text = run("bench", "lazy", "--mib", "1")
    assert text.count("no generator") == 3 and "upload (GB/s)" in text
    assert "wrong values" in run("bench", "forgetful", "--mib", "1", status=1)


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("inspect missing.adm", 1, "there is no file"),
        ("inspect .", 1, "regular file"),
        ("inspect junk", 1, "not a module"),
        ("inspect cut.adm", 1, "offset"),
        ("inspect two.wgsl three", 1, "one, two"),
        ("inspect two.wgsl --format cuda", 1, "wgsl"),
        ("inspect two.wgsl --loader none", 1, "no loader"),
        ("build missing.py -o k.adm", 2, "does not exist"),
        ("build k.py -o k.py --no-run", 1, "the source itself"),
        ("build k.py -o no/such/k.adm --no-run", 1, "cannot save"),
        ("build cut.adm -o k.adm", 1, "cut.adm"),
        ("bench nothing", 1, "wasm"),
        ("bench absent", 1, "Plug it in"),
        ("bench buggy", 1, "ZeroDivisionError"),
        ("bench --mib 0", 2, "--mib"),
        ("conformance nothing", 1, "The known ones are"),
        ("conformance wasm --json junk/report.json", 1, "cannot write"),
    ],
)
def test_an_error_is_one_message(offer, args, status, message):
    offer(absent=Absent, buggy=lambda: 1 / 0)
    Path("junk").write_text("no module")
    Path("two.wgsl").write_text(WGSL)
    Path("k.py").write_text("def f(x: al.i32): pass")
    Path("cut.adm").write_bytes(modules.from_source(WGSL).to_bytes()[:-40])
    text = run(*args.split(), status=status)
    assert "Error: " in text and message in text and "Traceback" not in text


def test_the_traceback_can_be_had(monkeypatch):
    monkeypatch.setenv("ANYDEVICE_TRACEBACK", "1")
    with pytest.raises(FileNotFoundError):
        run("inspect", "missing.adm")


@pytest.mark.slow
def test_conformance_ignores_the_project_around_it():
    Path("conftest.py").write_text("raise RuntimeError")
    Path("pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    done = process("conformance", "wasm", "-k", "test_fill", "--junit", "out/junit.xml", PYTEST_ADDOPTS="--neither")
    assert done.returncode == 0 and "wasm passed: 1 tests run" in done.stdout, done.stdout + done.stderr
    assert len(list(ElementTree.parse("out/junit.xml").iter("testcase"))) == 1
    nothing = process("conformance", "wasm", "-k", "no_such_test")
    assert nothing.returncode == 1 and "no test matches" in nothing.stderr


@pytest.mark.slow
@pytest.mark.parametrize("fill", ["os.kill(os.getpid(), 9)", "time.sleep(60)"])
def test_conformance_names_the_rule_under_which_a_backend_died(fill):
    source = "import os, time\nfrom anydevice import registry\nfrom helpers.kit_backends import Lazy\n"
    source += "class Dying(Lazy):\n"
    source += (
        f"    def fill(self, *args): {fill}\n@registry.hookimpl\ndef anydevice_backends(): return {{'dying': Dying}}"
    )
    install("dying", source)
    options = ["-k", "test_opens or test_fill", "--timeout", "4", "--json", "report.json"]
    path = os.pathsep.join([str(TESTS), os.environ.get("PYTHONPATH", "")])
    done = process("conformance", "dying", *options, PYTHONPATH=path)
    assert done.returncode == 1 and "dying crashed or hung the process" in done.stderr and "rule fill" in done.stderr
    report = json.loads(Path("report.json").read_text())
    assert not report["finished"] and report["devices"]["dying"]["rules"] == {"open": "passed", "fill": "failed"}
