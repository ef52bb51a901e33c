"""All of the CUDA backend that needs no GPU: NVRTC, its cache, and the checks of compiled images."""

import os
import random
import struct
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import DATA, ROOT
from helpers.devices import nvrtc_or_skip
from packaging.requirements import Requirement

from anydevice import modules, registry
from anydevice._plumbing import cache
from anydevice.devices.cuda import headers, images, nvrtc, symbols

pytestmark = pytest.mark.slow

KERNEL = 'extern "C" __global__ void k(int* x) { *x = 1; }'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setenv("ANYDEVICE_CACHE_DIR", str(tmp_path))
    return tmp_path / "nvrtc"


@pytest.fixture(params=[12, 13])
def toolkit(request):
    return nvrtc_or_skip(request.param)


@pytest.fixture
def compiler(folder, toolkit):
    def compile(source, arch="sm_90"):
        if int(arch.partition("_")[2]) > toolkit.archs[-1]:
            pytest.skip(f"{toolkit} is older than {arch}")
        return nvrtc.compile_source(source, arch, toolkit)

    return compile


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_import_loads_no_cuda_and_a_missing_package_is_named():
    output = python("""
import os, sys
from anydevice import devices, registry
from anydevice.devices.cuda import nvrtc
assert "cuda.bindings" not in sys.modules
sys.modules["cuda"] = None
sys.path[:] = [folder for folder in sys.path if not os.path.isdir(f"{folder}/nvidia")]
for attempt in (lambda: devices.open("cuda"), lambda: nvrtc.compile_source(""), lambda: nvrtc.choose(90, 13000)):
    try:
        attempt()
    except registry.DeviceUnavailable as error:
        print(error)
""").communicate(timeout=60)[0]
    assert output.count("pip install cuda-bindings nvidia-cuda-nvrtc") == 3, output


@pytest.mark.parametrize(
    "capability, driver, series", [(90, 13000, 13), (90, 12000, 12), (120, 12080, 12), (70, 13000, 12), (61, 12020, 12)]
)
def test_the_compiler_fits_the_gpu_and_the_driver(capability, driver, series, monkeypatch):
    both = [nvrtc_or_skip(13), nvrtc_or_skip(12)]
    monkeypatch.setattr(nvrtc, "installed", lambda _: both)
    assert nvrtc.choose.__wrapped__(capability, driver).version[0] == series


@pytest.mark.parametrize(
    "capability, driver, why",
    [(61, 13000, "starts at sm_75"), (70, 13000, "this GPU is sm_70"), (90, 12080, "this one is for CUDA 12")],
)
def test_where_nvrtc_13_cannot_serve_the_remedy_is_12(capability, driver, why, monkeypatch):
    only = [nvrtc_or_skip(13)]
    monkeypatch.setattr(nvrtc, "installed", lambda _: only)
    with pytest.raises(registry.DeviceUnavailable, match=f"{why}.*nvidia-cuda-nvrtc-cu12.*'cuda12'"):
        nvrtc.choose.__wrapped__(capability, driver)
    with pytest.raises(registry.DeviceUnavailable, match="starts at sm_50"):
        nvrtc.choose(37, driver)


@pytest.mark.skipif(sys.platform != "linux", reason="it asks Linux's loader")
def test_the_builtins_are_loaded_before_nvrtc_asks_for_them(toolkit):
    code = f"""
import ctypes, os
from anydevice.devices.cuda import toolkits
list(toolkits.installed())
ctypes.CDLL("libnvrtc-builtins.so.{toolkit.version[0]}.{toolkit.version[1]}", os.RTLD_NOLOAD)
"""
    assert python(code).communicate(timeout=60)[0] == ""


def test_a_damaged_nvrtc_is_not_chosen(toolkit, tmp_path, monkeypatch):
    """A library that is cut short is passed over, and one whose built-ins are fails the trial."""
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    builtins = "libnvrtc-builtins.so.{}.{}".format(*toolkit.version)
    if not python(f"import ctypes; ctypes.CDLL({builtins!r})").communicate(timeout=60)[0]:
        pytest.skip("the system has sound built-ins of its own")
    for site, size in (("cut", 40), ("alone", None)):
        library = tmp_path / site / toolkit.series.libraries[0]
        library.parent.mkdir(parents=True)
        library.write_bytes(Path(toolkit.identity[0][0]).read_bytes()[:size])
    library.with_name(builtins).write_bytes(b"cut")
    output = python(f"""
import sys
from anydevice.devices.cuda import nvrtc
sys.modules["cuda"] = None
sys.path[:] = [{str(tmp_path / "cut")!r}, {str(tmp_path / "alone")!r}]
nvrtc.choose(90, 13000)
""").communicate(timeout=60)[0]
    library.unlink()
    assert f"DeviceUnavailable: cuda has no compiler: {toolkit} is damaged" in output


def test_the_extras_take_in_what_pytorch_pins():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    ours = {extra: {each.name: each.specifier for each in map(Requirement, extras[extra])} for extra in extras}
    for extra, name, versions in [
        ("cuda", "cuda-bindings", ["12.9.4", "13.0.3"]),
        ("cuda", "nvidia-cuda-nvrtc", ["13.0.48", "13.0.88", "13.2.86"]),
        ("cuda", "nvidia-cuda-runtime", ["13.0.48", "13.0.96", "13.2.86"]),
        ("cuda12", "cuda-bindings", ["12.9.4"]),
        ("cuda12", "nvidia-cuda-nvrtc-cu12", ["12.1.105", "12.4.127", "12.8.93"]),
        ("cuda12", "nvidia-cuda-runtime-cu12", ["12.1.105", "12.4.127", "12.8.90"]),
    ]:
        assert list(ours[extra][name].filter(versions)) == versions


def test_machine_code_and_ptx(compiler):
    images.check_cubin(compiler(KERNEL, "sm_80"))
    assert b".target sm_90" in images.checked("ptx", compiler(KERNEL, "compute_90"))


def test_a_gpu_newer_than_the_compiler_gets_ptx(folder, toolkit):
    assert nvrtc.best_arch(90, toolkit) == "sm_90a"
    assert b".entry k" in nvrtc.compile_source(KERNEL, nvrtc.best_arch(990, toolkit), toolkit)


def test_an_error_carries_the_log(compiler):
    with pytest.raises(registry.CompileError, match=r'kernel.cu\(2\).*"missing" is undefined'):
        compiler("__global__ void k(int* x) {\n*x = missing; } // größe")
    with pytest.raises(registry.CompileError, match="take out host code"):
        compiler("#include <vector>")
    with pytest.raises(registry.CompileError, match="NUL at offset 2"):
        compiler("//\0" + KERNEL)


def test_a_deep_expression_does_not_overflow_the_stack(folder):
    nvrtc_or_skip(13)
    child = python("""
import threading
from anydevice.devices.cuda.nvrtc import compile_source
print(compile_source("__global__ void k(int* x) { *x = " + "(" * 30_000 + "1" + ")" * 30_000 + "; }")[1:4])
print(threading.stack_size())
""")
    assert child.communicate(timeout=120)[0] == "b'ELF'\n0\n"


def kernel(body, *includes):
    return "".join(f"#include <{name}>\n" for name in includes) + f"__global__ void k(float* x) {{ {body} }}"


@pytest.mark.parametrize(
    "source",
    [
        kernel(
            "std::array<uint8_t, 2> a{}; *x = half(std::max(std::numeric_limits<float>::max(), FLT_MAX)) + half(a[0]);",
            *headers.HEADERS,
            *("cuda_fp16.h", "cuda/std/limits", "cuda/std/cstdint", "cuda/std/cmath"),
        ),
        kernel(
            "static_assert(sizeof(std::sqrt(*x)) == 4 && sizeof(std::sqrt(2)) == 8 && sizeof(std::pow(*x, 2.0)) == 8);"
            "using namespace std; *x = sqrt(*x) + std::abs(*x) + std::isnan(*x) + M_PI_2;",
            "cmath",
        ),
        kernel(
            "static_assert(INT64_MIN == -INT64_C(9223372036854775807) - 1 && UINT32_MAX + 1 == 0 && UINT8_MAX == 255);"
            "static_assert(INT_MIN < 0 && sizeof(INT_MIN) == 4 && SIZE_MAX == size_t(-1) && std::int16_t(1));",
            *("cstdint", "climits"),
        ),
        "typedef int ulong;" + kernel("uint a = INT_MAX; ushort b = 1; int64_t c = a; ulong d = 0; *x = INFINITY;"),
        kernel(
            "std::complex<float> z(*x, 1); *x = std::abs(std::exp(z) + std::pow(z, 2.f)) + std::sqrt(*x) + std::exp(2);"
            "using namespace std; *x += real(sqrt(z)) + abs(z) + ssize_t(cos(*x));",
            *("cmath", "cstdlib", "complex", "sys/types.h"),
        ),
        kernel("*x = __dp4a(int(x[1]), int(x[2]), 1) + __dp4a(unsigned(x[3]), unsigned(x[4]), 1u);"),
    ],
    ids=["all", "cmath", "integers", "implied", "complex", "dp4a"],
)
def test_the_usual_headers(compiler, source):
    images.check_cubin(compiler(source))


@pytest.mark.parametrize(
    "header, file, part, body",
    [
        ("mma.h", "crt/mma.h", "crt", "nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> c;"),
        ("curand_kernel.h", "curand_kernel.h", "curand", "curandState s; curand_init(1, 0, 0, &s); *x = curand(&s);"),
        ("cooperative_groups.h", "nv/target", "cccl", "cooperative_groups::this_thread_block().sync();"),
    ],
)
def test_a_header_compiles_or_its_package_is_named(compiler, toolkit, header, file, part, body, monkeypatch):
    having = [folder for folder in toolkit.folders if Path(folder, file).exists()]
    if having:
        images.check_cubin(compiler(kernel(body, header)))
    monkeypatch.setattr(toolkit, "folders", [folder for folder in toolkit.folders if folder not in having])
    with pytest.raises(registry.CompileError, match=f"pip install {toolkit.series.packages[part]}$"):
        compiler(kernel("", file))


def test_an_error_keeps_its_line_after_an_implied_header(compiler):
    with pytest.raises(registry.CompileError, match=r'kernel.cu\(2\).*"missing" is undefined'):
        compiler(kernel("uint a;\nmissing;"))


@pytest.mark.parametrize("arch", ["sm_75", "sm_120", "compute_90"])
def test_kernels_and_variables_are_read_without_a_driver(compiler, arch):
    found = symbols.read(
        compiler(
            """
            struct Big { char bytes[5000]; };
            static __constant__ float table[4];
            namespace n { __device__ int count = 1; }
            extern "C" __global__ void none() { printf("%f", sinf(n::count)); }
            extern "C" __global__ void small(float* x, float3 v, char c, double d) {}
            extern "C" __global__ void big(Big big, short s) {}
            """,
            arch,
        )
    )
    assert found.kernels == {"none": [], "small": [8, 12, 1, 8], "big": [5000, 2]}
    names = sorted(map(images.source_name, found.variables))
    assert [name for name in names if not name.startswith("nv::target::")] == ["n::count", "table"]  # Those are 12.1's.


def test_the_variables_that_a_kernel_reaches(compiler):
    source = """
        __constant__ float gain;
        __device__ int direct, called, others;
        __noinline__ __device__ void helper() { ++called; }
        extern "C" __global__ void other() { ++others; }
        extern "C" __global__ void k() { direct = gain; helper(); }
    """
    assert symbols.used_by(compiler(source, "compute_90"), "k") == {"gain": False, "direct": True, "called": True}


def test_tvm_source(compiler, folder):
    module = modules.load(DATA / "tvm/cuda_scalars.blob")
    images.check_cubin(compiler(module.source(next(iter(module)), "cuda")))
    assert len(list(folder.iterdir())) == 1


def test_a_template_instance(folder, toolkit):
    source = "template <class T> __global__ void f(T* x) { *x = 1; }"
    for _ in ("compiled", "cached"):
        image, symbol = nvrtc.build(source, "compute_90", "f<float>", toolkit)
        assert f".entry {symbol}(".encode() in image


def test_a_second_compile_is_read_from_disk(compiler, folder):
    compiler(KERNEL)
    (entry,) = folder.iterdir()
    cache.put("nvrtc", entry.stem, b"\0planted")
    assert compiler(KERNEL) == b"planted"


def test_the_key_covers_source_target_options_and_compiler(compiler, toolkit, folder, monkeypatch):
    compiler(KERNEL)
    compiler(KERNEL.replace("1", "2"))
    compiler(KERNEL, "sm_80")
    monkeypatch.setattr(nvrtc, "_OPTIONS", (*nvrtc._OPTIONS, "--fmad=false"))
    compiler(KERNEL)
    monkeypatch.setattr(toolkit, "identity", ["another"])
    compiler(KERNEL)
    assert len(list(folder.iterdir())) == 5


@pytest.mark.parametrize("include", ['#include "{path}"', '#define H "{path}"\n# include H'])
def test_an_edited_header_is_seen(compiler, tmp_path, include):
    source = include.format(path=tmp_path / "value.h") + "\n" + KERNEL.replace("1", "VALUE")
    for value in ("12345", "54321"):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        assert value.encode() in compiler(source, "compute_90")


@pytest.mark.parametrize("include", ['"value.h"', "<value.h>", '"./value.h"'])
def test_the_compiler_does_not_search_the_current_folder(compiler, tmp_path, monkeypatch, include):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "value.h").write_text("")
    with pytest.raises(registry.CompileError, match="include_dirs="):
        compiler(f"#include {include}\n{KERNEL}")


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
        cache.put("nvrtc", key, bytes(1000))
        os.utime(folder / f"{key}.nvrtc", (age, age))
    (folder / "not-ours").write_bytes(bytes(9000))
    cache.get("nvrtc", "a")
    cache.put("nvrtc", "d", bytes(1000))
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c", "d", "not-ours"]


def test_processes_share_the_cache(folder):
    code = """
from anydevice._plumbing import cache
cache.MAX_ENTRIES = 4
hits = 0
for turn in range(300):
    key = str(turn % 6)
    cache.put("nvrtc", key, key.encode() * 50_000)
    found = cache.get("nvrtc", key)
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
            symbols.read(bytes(mutant))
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
