"""All of the CUDA backend that needs no GPU: NVRTC, its cache, and the checks of compiled images."""

import os
import random
import struct
import subprocess
import sys

import pytest
from helpers import DATA

from anydevice import modules, registry
from anydevice.devices.cuda import cache, images, nvrtc

pytestmark = pytest.mark.slow

KERNEL = 'extern "C" __global__ void k(int* x) { *x = 1; }'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setenv("ANYDEVICE_CACHE_DIR", str(tmp_path))
    return tmp_path / "nvrtc"


@pytest.fixture
def compiler(folder):
    try:
        nvrtc.version()
    except registry.DeviceUnavailable as absent:
        pytest.skip(str(absent))
    return nvrtc.compile_source


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_import_loads_no_cuda_and_a_missing_package_is_named():
    output = python("""
import sys
from anydevice import devices, registry
from anydevice.devices.cuda import nvrtc
assert "cuda.bindings" not in sys.modules
sys.modules["cuda"] = None
for attempt in (lambda: devices.open("cuda"), lambda: nvrtc.compile_source("")):
    try:
        attempt()
    except registry.DeviceUnavailable as error:
        print(error)
""").communicate(timeout=60)[0]
    assert output.count("pip install cuda-bindings nvidia-cuda-nvrtc") == 2, output


def test_machine_code_and_ptx(compiler):
    images.check_cubin(compiler(KERNEL, "sm_80"))
    assert b".target sm_90" in images.checked("ptx", compiler(KERNEL, "compute_90"))


def test_a_gpu_newer_than_the_compiler_gets_ptx(compiler):
    assert nvrtc.best_arch(90) == "sm_90"
    assert b".entry k" in compiler(KERNEL, nvrtc.best_arch(990))


def test_an_error_carries_the_log(compiler):
    with pytest.raises(registry.CompileError, match=r'kernel.cu\(2\).*"missing" is undefined'):
        compiler("__global__ void k(int* x) {\n*x = missing; } // größe")
    with pytest.raises(registry.CompileError, match="take out host code"):
        compiler("#include <vector>")
    with pytest.raises(registry.CompileError, match="NUL at offset 2"):
        compiler("//\0" + KERNEL)


def test_a_deep_expression_does_not_overflow_the_stack(compiler):
    child = python("""
import threading
from anydevice.devices.cuda.nvrtc import compile_source
print(compile_source("__global__ void k(int* x) { *x = " + "(" * 30_000 + "1" + ")" * 30_000 + "; }")[1:4])
print(threading.stack_size())
""")
    assert child.communicate(timeout=120)[0] == "b'ELF'\n0\n"


def test_the_usual_headers(compiler):
    includes = "".join(f"#include <{name}>\n" for name in nvrtc._HEADERS)
    kernel = "__global__ void k(uint8_t* a, std::int64_t, half* h) { *h = FLT_MAX < INFINITY; a[INT_MAX] = UINT8_MAX; }"
    images.check_cubin(compiler(f"{includes}#include <cuda_fp16.h>\n#include <cuda/std/limits>\n{kernel}"))


def test_tvm_source(compiler, folder):
    module = modules.load(DATA / "tvm/cuda_scalars.blob")
    images.check_cubin(compiler(module.source(next(iter(module)), "cuda")))
    assert len(list(folder.iterdir())) == 1


def test_a_template_instance(compiler):
    source = "template <class T> __global__ void f(T* x) { *x = 1; }"
    for _ in ("compiled", "cached"):
        image, symbol = nvrtc.build(source, "compute_90", "f<float>")
        assert f".entry {symbol}(".encode() in image


def test_a_second_compile_is_read_from_disk(compiler, folder):
    compiler(KERNEL)
    (entry,) = folder.iterdir()
    cache.put(entry.stem, b"\0planted")
    assert compiler(KERNEL) == b"planted"


def test_the_key_covers_source_target_options_and_compiler(compiler, folder, monkeypatch):
    compiler(KERNEL)
    compiler(KERNEL.replace("1", "2"))
    compiler(KERNEL, "sm_80")
    monkeypatch.setattr(nvrtc, "_OPTIONS", (*nvrtc._OPTIONS, "--fmad=false"))
    compiler(KERNEL)
    upgraded = nvrtc._compiler()._replace(identity=["another"])
    monkeypatch.setattr(nvrtc, "_compiler", lambda: upgraded)
    compiler(KERNEL)
    assert len(list(folder.iterdir())) == 5


@pytest.mark.parametrize("include", ['#include "{path}"', '#include "value.h"', '#define H "value.h"\n# include H'])
def test_an_edited_header_is_seen(compiler, tmp_path, monkeypatch, include):
    monkeypatch.chdir(tmp_path)
    source = include.format(path=tmp_path / "value.h") + "\n" + KERNEL.replace("1", "VALUE")
    for value in ("12345", "54321"):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        assert value.encode() in compiler(source, "compute_90")


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:-1], lambda b: b[:99] + b"spoilt" + b[105:]])
def test_a_corrupt_entry_is_rebuilt(compiler, folder, spoil):
    image = compiler(KERNEL)
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(spoil(whole))
    assert compiler(KERNEL) == image
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_no_error(compiler, folder):
    folder.write_text("a file in the folder's place")
    images.check_cubin(compiler(KERNEL))


@pytest.mark.parametrize("limit, value", [("MAX_BYTES", 3500), ("MAX_ENTRIES", 3)])
def test_the_entry_unused_longest_goes_first(folder, monkeypatch, limit, value):
    monkeypatch.setattr(cache, limit, value)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(1000))
        os.utime(folder / f"{key}.nvrtc", (age, age))
    (folder / "not-ours").write_bytes(bytes(9000))
    cache.get("a")
    cache.put("d", bytes(1000))
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c", "d", "not-ours"]


def test_processes_share_the_cache(folder):
    code = """
from anydevice.devices.cuda import cache
cache.MAX_ENTRIES = 4
hits = 0
for turn in range(300):
    key = str(turn % 6)
    cache.put(key, key.encode() * 50_000)
    found = cache.get(key)
    assert found in (None, key.encode() * 50_000)
    hits += found is not None
print(hits > 0)
"""
    assert [child.communicate(timeout=120)[0] for child in [python(code) for _ in range(3)]] == ["True\n"] * 3


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_a_cut_cubin_never_reaches_the_driver(compiler, arch):
    source = "__device__ int g[99999]; __global__ void k(int* x) { __shared__ int s[9999]; s[*x] = g[*x]; *x = s[1]; }"
    cubin = compiler(source, arch)
    assert images.checked("cubin", cubin) == cubin
    for length in [*range(0, len(cubin), 37), len(cubin) - 1]:
        with pytest.raises(registry.CompileError, match="not a whole cubin"):
            images.checked("cubin", cubin[:length])


def test_fuzzed_cubins_give_only_our_errors(compiler):
    cubin, rng, refused = compiler(KERNEL), random.Random(3), 0
    for _ in range(2000):
        mutant = bytearray(cubin)
        mutant[rng.choice([rng.randrange(64), -rng.randrange(1, 1000)])] = rng.randrange(256)
        try:
            images.check_cubin(bytes(mutant))
        except registry.CompileError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "format, code, why",
    [
        ("cubin", b"\x7fELF\x02\x01" + bytes(12) + b"\x3e\0" + bytes(44), "machine 62"),
        ("cubin", KERNEL, "no ELF header"),
        ("fatbin", struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 2**60), "names 1,152,921"),
        ("fatbin", b"", "no fatbin header"),
        ("ptx", b"\x7fELF\0.version", "not PTX"),
        ("ptx", "", "not PTX"),
    ],
)
def test_code_of_another_kind_is_refused(format, code, why):
    with pytest.raises(registry.CompileError, match=why):
        images.checked(format, code)


def test_ptx_reaches_the_driver_as_terminated_ascii():
    assert images.checked("ptx", "\ufeff.version 8.0 // é\r\n") == b".version 8.0 // ??\r\n\0"


def test_symbols_are_found_by_their_names_in_the_source():
    symbols = ["plain", "_Z3addPf", "_ZN1a3addEPf", "_ZN1a1b4deepEv", "_ZL4mineiv", "_Z3twoi", "_Z3twof"]
    entries = ["plain", "add", "a::add", "deep", "mine", "_Z3twoi"]
    assert [images.pick_symbol(symbols, entry) for entry in entries] == symbols[:6]
    with pytest.raises(registry.CompileError, match="_Z3twof, _Z3twoi"):
        images.pick_symbol(symbols, "two")
    with pytest.raises(registry.CompileError, match="no kernel 'three'; it has .*a::b::deep"):
        images.pick_symbol(symbols, "three")
