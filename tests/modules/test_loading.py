import gzip
import os
import random
import time

import numpy as np
import pytest
import wasmtime
from helpers.tvm_cases import CASES, DATA, cuda_module, library_mblob, string, u64, wat_data, webgpu_module

from anydevice import modules, registry
from anydevice.modules import FunctionInfo, Module, Param

# Each mentions the other languages in a comment, and has a letter that is not ASCII.
SOURCES = {
    "wgsl": """// Größe: as __global__ void fill(...) in CUDA
@group(0) @binding(0) var<storage, read_write> out: array<i32>;
@compute @workgroup_size(1)
fn fill() { out[0] = 7; }
""",
    "cuda": """/* Größe: like @compute in WGSL,
.version 2 */
#define SEVEN \\
    7
extern "C" __global__ void fill(int* out) { out[0] = SEVEN; }
""",
    "ptx": """// Größe: from __global__ void fill(int*)
.version 8.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 out) {
    .reg .b64 %rd<2>;
    ld.param.u64 %rd1, [out];
    st.u32 [%rd1], 7;
    ret;
}
""",
    "wat": """;; Größe: no @compute here
(module
  (import "env" "memory" (memory 1))
  (func (export "fill") (param $out i32) (param i32 i32) (i32.store (local.get $out) (i32.const 7))))
""",
}
SAVED_AS = {
    "utf-8": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-32-be": lambda text: f"\ufeff{text}".encode("utf-32-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "terminated": lambda text: text.encode() + b"\0",
}


@pytest.fixture
def add_loader():
    plugins = []

    def add(name, loader):
        hook = staticmethod(registry.hookimpl(lambda: {name: loader}))
        plugins.append(type("Plugin", (), {"anydevice_loaders": hook})())
        registry.register(plugins[-1])

    yield add
    for plugin in plugins:
        registry.unregister(plugin)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", SOURCES)
def test_a_code_file_is_told_by_content_however_it_was_saved(tmp_path, format, saved_as):
    path = tmp_path / "kernel.txt"
    path.write_bytes(SAVED_AS[saved_as](SOURCES[format]))
    for module in (modules.load(path), modules.load(str(path), format), modules.from_source(path.read_bytes())):
        assert (list(module.fmap), module.kind) == (["fill"], "source")
        assert module.source("fill", format).replace("\ufffd\ufffd", "öß") == SOURCES[format]


@pytest.mark.parametrize(
    ("device", "format"), [("webgpu", "wgsl"), ("cuda", "cuda"), ("cuda", "ptx"), ("wasm", "wat")], indirect=["device"]
)
def test_source_with_a_bom_and_crlf_runs(device, format):
    out = device.alloc(1, "int32")
    modules.from_source("\ufeff" + SOURCES[format].replace("\n", "\r\n"))["fill"](out, grid=1, block=1)
    assert out.read().tolist() == [7]


@pytest.mark.parametrize("device", ["wasm"], indirect=True)
@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_a_wasm_binary_runs(device, kind):
    out = device.alloc(1, "int32")
    modules.load(kind(wasmtime.wat2wasm(SOURCES["wat"])))["fill"](out, grid=1, block=1)
    np.testing.assert_array_equal(out.read(), [7])


def test_fmap_replaces_reflection_for_its_names_only():
    code = SOURCES["wgsl"] + "@compute @workgroup_size(2) fn other() { out[1] = 1; }"
    mine = FunctionInfo("fill", (Param("mine", "buffer"),))
    fmap = modules.from_source(code, fmap={"fill": mine}).fmap
    assert (fmap["fill"].params, fmap["fill"].block) == (mine.params, (1, 1, 1))
    assert fmap["other"] == modules.from_source(code).fmap["other"]


def test_fmap_serves_where_reflection_cannot():
    cubin = b"\x7fELF\2\1\1\x33\7" + bytes(9) + b"\xbe\0"
    with pytest.raises(registry.FormatError, match="fmap="):
        modules.load(cubin)
    assert modules.from_source(cubin, fmap={"k": FunctionInfo("k")}).source("k", "cubin") == cubin


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: modules.load("no/such.adm"), FileNotFoundError, "no/such.adm"),
        (lambda: modules.load(DATA), registry.FileError, "not a regular file"),
        (lambda: modules.load("a\0b"), registry.FileError, "null"),
        (lambda: modules.load(SOURCES["cuda"]), FileNotFoundError, "from_source"),
        (lambda: modules.load(3), TypeError, "path or bytes"),
        (lambda: modules.load(b""), registry.FormatError, "0 bytes"),
        (lambda: modules.load(b"<!DOCTYPE html>"), registry.FormatError, "DOCTYPE.*anydevice, tvm"),
        (lambda: modules.load(b"@vertex fn main() {}"), registry.FormatError, "no `@compute`"),
        (lambda: modules.load(b"```\n(module)\n```"), registry.FormatError, "`.module` .WAT. at its start"),
        (lambda: modules.load(b"\n// a\0\n" + SOURCES["wgsl"].encode()), registry.FormatError, "line 2 has a NUL"),
        (lambda: modules.load(b"x", format="metal"), LookupError, "metal.*wgsl"),
        (lambda: modules.load(b"x", format=["wgsl"]), LookupError, "choose one of"),
        (lambda: modules.load(DATA / "webgpu_f16.bin", format="anydevice"), registry.FormatError, "format anydevice"),
        (lambda: modules.load(DATA / "webgpu_f16.bin", format="cuda"), registry.NotSupported, "holds webgpu"),
        (lambda: modules.load(DATA / "cuda_matmul.tvm_meta.json"), registry.FormatError, "beside it"),
        (lambda: modules.from_source("kernel.wgsl"), registry.FormatError, "modules.load"),
        (lambda: modules.from_source(DATA), TypeError, "modules.load"),
        (lambda: modules.from_source("x", "glsl"), ValueError, "glsl.*wgsl"),
        (lambda: modules.from_source("x", "cubin"), TypeError, "bytes"),
        (lambda: modules.from_source("fn helper() {}", "wgsl"), registry.Error, "entry point"),
        (lambda: modules.from_source(SOURCES["wgsl"], fmap={"fill": 1}), TypeError, "FunctionInfo"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words) as caught:
        call()
    assert isinstance(caught.value, registry.Error)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(registry.FileError, match="not a regular file"):
        modules.load(tmp_path / "pipe")


@pytest.mark.slow
def test_sizes_past_the_limits_are_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**31 + 1)
    far = wasmtime.wat2wasm(f'(module (memory 1) (func (export "TVMWasmAllocSpace")) {wat_data(2**30, b"x")})')
    for source in (tmp_path / "huge", far, gzip.compress(bytes(2**28 + 1), 1)):
        with pytest.raises(registry.LimitError, match="limit"):
            modules.load(source)


def test_a_plugins_loader_goes_before_a_guess_at_source_code(add_loader):
    def load_mine(data):
        return Module({"k": FunctionInfo("k")}, {"wgsl": {"k": data[7:].decode()}}, "mine") if b"mine" in data else None

    add_loader("mine", load_mine)
    data = b"// mine\n" + SOURCES["wgsl"].encode()
    assert modules.load(data).kind == modules.load(data, "mine").kind == "mine"
    assert modules.load(data, "wgsl").kind == "source"


@pytest.mark.parametrize("loader", [lambda data: 1 / 0, lambda data: "a module"])
def test_a_broken_loader_is_named_and_takes_no_other_down(add_loader, loader):
    add_loader("broken", loader)
    assert list(modules.load(SOURCES["wgsl"].encode()).fmap) == ["fill"]
    with pytest.raises(registry.FormatError, match="the loader 'broken' failed"):
        modules.load(b"unknown")


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), rng.choice([64, 400, 10**6])) + 1)
        patch = rng.choice(
            [rng.randbytes(1), b"", u64(rng.choice([0, 1, 2, 255, 2**31, 2**64 - 1])), data[at // 2 : at]]
        )
        data[at : at + rng.choice([len(patch), len(patch), 1, 8])] = patch
    return bytes(data)


def test_only_our_errors_come_out_of_damaged_files(tmp_path):
    rng = random.Random(0)
    seeds = [(DATA / case["file"]).read_bytes() for case in CASES if case["container"] != "meta_json"]
    library = f'(module (memory 1) (func (export "TVMWasmAllocSpace")) {wat_data(64, seeds[3])})'
    seeds += [wasmtime.wat2wasm(library), modules.load(seeds[0]).to_bytes(), (DATA / "cuda_exported.tar").read_bytes()]
    meta = (DATA / "cuda_matmul.tvm_meta.json").read_bytes()
    (tmp_path / "k.ptx").write_text("code")
    refused = 0
    for turn in range(int(os.environ.get("ANYDEVICE_FUZZ_TURNS", 4000))):
        if turn % 10 == 0:
            (tmp_path / "k.tvm_meta.json").write_bytes(mutated(meta, rng))
        try:
            modules.load(mutated(rng.choice(seeds), rng) if turn % 10 else tmp_path / "k.ptx").to_bytes()
        except registry.Error as error:
            assert "the loader" not in str(error), "an error that is not ours was wrapped"
            refused += 1
    assert refused > 2000


def many_shaders(count):
    shader = modules.load(DATA / "webgpu_vector_add.bin").source("vector_add_kernel")
    smap = {f"k{i}": shader.replace("vector_add_kernel", f"k{i}") for i in range(count)}
    return webgpu_module(dict.fromkeys(smap, (["handle"] * 3 + ["int32"], ["blockIdx.x"])), smap)


def many_cuda_kernels(count):
    code = "".join(f'extern "C" __global__ void k{i}(float* __restrict__ x) {{}}\n' for i in range(count))
    return cuda_module({f"k{i}": (["handle"], []) for i in range(count)}, code, "cuda")


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        many_shaders,
        many_cuda_kernels,
        lambda count: modules.load(many_shaders(count)).to_bytes(),
        lambda count: library_mblob(("other", string("webgpu") * 100 * count)),
        lambda count: b"/* /" * 500 * count,
        lambda count: b"@" + b" " * 2000 * count,
    ],
    ids=["webgpu", "cuda", "ours", "false starts", "open comments", "spaces"],
)
def test_load_time_grows_linearly(make):
    def seconds(data):
        start = time.thread_time()
        try:
            assert modules.load(data).fmap
        except registry.FormatError as error:
            assert "offset" in str(error)
        return time.thread_time() - start

    small, large = (min(seconds(data) for _ in range(3)) for data in (make(100), make(1000)))
    assert large < 30 * small + 0.01  # Quadratic growth would give 100.
