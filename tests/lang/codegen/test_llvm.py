"""The LLVM generator at each level of instructions: run where this machine has it, and compiled for Arm."""

import numpy as np
import pytest
from helpers.devices import open_or_skip
from helpers.fuzz import ordinary
from helpers.fuzz.kernels import make_case
from helpers.fuzz.reference import Run
from helpers.fuzz.running import check

from anydevice import devices, registry
from anydevice import lang as al
from anydevice.devices import Target
from anydevice.devices.cpu import processor

ARM = "aarch64-unknown-linux-gnu"
LEVELS = ["sse4", "avx2", "avx512", "neon"]
SPECIAL = """
def k(a: Array[i32], b: Array[i32], h: Array[f16], d: Array[f64], out: Array2D[i32]):
    i = al.global_id()
    out[0, i] = al.dot4(a[i], b[i], i)
    out[1, i] = al.dot4(a[i], b[i] & 0x7F7F7F7F, i)
    h[i] = h[i] * 3 + al.f16(d[i])
"""


@pytest.fixture(params=LEVELS, scope="module")
def forced(request):
    open_or_skip("cpu").close()
    try:
        opened = devices.open("cpu", level=request.param)
    except registry.DeviceUnavailable as absent:
        pytest.skip(str(absent))
    with opened:
        yield opened


def test_dot_products_and_halves(forced):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-128, 128, (2, 100, 4), "int8")
    a[0], b[0], b[1] = -128, -128, 127
    h, d = rng.standard_normal(100).astype("f2"), rng.standard_normal(100)
    halves, out = forced.upload(h), forced.alloc((2, 100), "int32")
    words = [forced.upload(each.view("int32").ravel()) for each in (a, b)]
    al.compile(SPECIAL)["k"](*words, halves, forced.upload(d), out, threads=100)
    assert (out.read() == [(a.astype(int) * each).sum(1) + np.arange(100) for each in (b, b & 127)]).all()
    assert (halves.read() == h * np.float16(3) + d.astype("f2")).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 50))
def test_a_random_kernel_is_right_at_every_level(forced, seed):
    case = make_case(seed, 0.0)
    check(forced, case, Run(case, False))


@pytest.mark.slow
@pytest.mark.parametrize("lengths", [(0, 10**9), (0, 0)])
def test_code_that_is_too_long_to_optimise_is_right(forced, lengths, monkeypatch, tmp_path, request):
    """Each seed meets each level, and each degree of optimisation at one level or another."""
    monkeypatch.setenv("ANYDEVICE_CACHE_DIR", str(tmp_path))
    for user in ("devices.cpu.compiler", "lang.llvm.module"):
        monkeypatch.setattr(f"anydevice.{user}.LONG", lengths)
    test_dot_products_and_halves(forced)
    first = (LEVELS.index(request.node.callspec.params["forced"]) + any(lengths)) % 2
    for seed in range(first, 6, 2):
        ordinary.check(forced, ordinary.make_case(seed))
        test_a_random_kernel_is_right_at_every_level(forced, seed)


@pytest.mark.slow
@pytest.mark.parametrize("extensions", [[], ["dotprod", "lse"]])
def test_code_compiles_for_arm_and_calls_no_library(extensions):
    open_or_skip("cpu").close()
    from llvmlite import binding

    from anydevice.devices.cpu import compiler, scheduler

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    arm = processor.choose(ARM, extensions)
    target = Target(features=arm.features, vector_bits=arm.vector_bits)
    sources = [SPECIAL, *(make_case(seed).source for seed in range(6))]
    sources += [ordinary.make_case(seed).source for seed in range(6)]
    texts = [module.source(*module, "llvm-cpu", target=target) for module in map(al.compile, sources)]
    assert ("sdot" in texts[0]) == bool(extensions)
    for text in (scheduler.SOURCE, *texts):
        built = binding.ObjectFileRef.from_data(compiler.build(text, ARM, arm))
        names = next(section for section in built.sections() if section.name() == b".strtab").data().split(b"\0")
        assert not [name for name in names if name.startswith(b"__")]
