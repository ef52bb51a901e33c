"""Each way round a driver's fault is there, is only where its quirk is named, and is listed. None needs a GPU."""

import re

import pytest
from helpers import ROOT, TESTS
from helpers.devices import compile_cuda, need
from helpers.ir_kernels import kernel_of

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Target, quirks
from anydevice.devices.webgpu.adapter import quirks_of

DRIVERS = {"CUDA": quirks.CUDA, "NVIDIA": quirks.NVIDIA_VULKAN, "lavapipe": quirks.LAVAPIPE}
DRIVERS["PoCL"] = {"branch_barriers"}

# Quirk -> the type of `a`, `b` and `x`, and a body that needs the way round.
CASES = {
    "fast_maths": ("f32", "x[0] = (a + b) - a"),
    "nan_in_range": ("f32", "x[0] = al.f32(abs(a) + 1.0 > 0.0)"),
    "known_infinity": ("f32", "x[0] = a + math.inf"),
    "known_quotient": ("f32", "x[0] = a / b"),
    "u32_extension": ("u32", "x[0] = al.u32(al.i64(a) >> 33)"),
    "nan_equals": ("f32", "x[0] = al.f32(a != b)"),
    "lost_negation": ("i32", "x[0] = max(-a, b, 3)"),
    "unroll_overflow": ("i32", "for k in range(a, b >> 2, 2**29): x[0] += k"),
    "signed_remainder": ("i32", "x[0] = a % b"),
    "i64_last_bit": ("i64", "x[0] = a // b & 1"),
    "i64_sign": ("i64", "x[0] = a + a"),
    "i64_product": ("i32", "x[0] = al.i32(al.i64(a) * 2**31 // b)"),
    "cut_loops": ("i32", "for k in range(a): x[0] += k"),
    "uniform_chains": ("f32", "x[0] = al.pow(scalar, 1.5)"),
    "merged_masks": ("u32", "x[0] = a & 0xFF | b & 0xFFFFFF00"),
    "i32_extension": ("i32", "x[0] = al.i32(al.i64(a) < 60)"),
    "f64_rounding": ("f64", "x[0] = al.round(a)"),
    "lane_stores": ("i32", "al.store4(x, 0, (a, b, a, b))"),
}


def source(type, body):
    return f"def k(x: Array[{type}], scalar: {type}):\n    a, b = x[1], x[2]\n    {body}"


def code(case, format, named):
    return al.compile(source(*case)).source("k", format, target=Target(features={"vec4_storage"}, quirks=named))


@pytest.mark.parametrize(
    ("format", "quirk"), [*(("wgsl", quirk) for quirk in CASES), *(("cuda", quirk) for quirk in sorted(quirks.CUDA))]
)
def test_a_quirk_changes_the_code_that_it_concerns(format, quirk):
    case, known = CASES[quirk], quirks.CUDA if format == "cuda" else quirks.UNKNOWN_WEBGPU
    assert code(case, format, {quirk}) != code(case, format, ())
    assert code(case, format, known) == code(case, format, None)


@pytest.mark.parametrize("format", ["wgsl", "cuda"])
def test_no_quirk_changes_plain_code(format):
    assert code(("i32", "x[0] = a * b + scalar"), format, None) == code(("i32", "x[0] = a * b + scalar"), format, ())


@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
@pytest.mark.parametrize("quirk", CASES)
def test_a_driver_with_no_faults_gets_code_that_hides_nothing(device, quirk):
    need(device, CASES[quirk][0], "i64")
    text = code(CASES[quirk], "wgsl", ())
    assert "zero" not in text and "opaque" not in text
    if quirk != "uniform_chains":  # Which lavapipe would take minutes over.
        modules.Module(al.compile(source(*CASES[quirk])).fmap, {"wgsl": {"k": text}}).prebuild(device)


@pytest.mark.parametrize("quirk", sorted(quirks.CUDA))
def test_cuda_compiles_without_its_ways_round(quirk):
    assert compile_cuda(code(CASES[quirk], "cuda", ())).startswith(b"\x7fELF")


def test_wgsl_hides_values_in_one_way_that_keeps_them_uniform():
    """A browser refuses a barrier under anything that was read from a private variable, or from a thread's id."""
    for case in CASES.values():
        text = code(case, "wgsl", None)
        assert "var<private>" not in text
        assert re.findall(r"let zero = (.*?);", text) in (
            [],
            ["select(0u, ~block_index.x, block_index.x * block_index.x == 5u)"],
        )


@pytest.mark.parametrize("quirk", sorted(quirks.UNKNOWN_C))
def test_a_plugins_printer_works_round_what_its_target_names_or_with_none_all(quirk):
    body = "for k in range(scalar): a += x[k]\n    x[0] = al.block_sum(a)"
    kernel = kernel_of(source(*CASES.get(quirk, ("i32", body))))

    class Toy(al.Printer):
        forms = {"local_id": "me", "block_id": "us", "barrier": "meet();", "array.shared": "our $T $name[$size];"}

    spared, plain = (Toy.generate(kernel, Target(quirks=named)) for named in ({quirk}, ()))
    assert Toy.generate(kernel) == spared != plain


@pytest.mark.parametrize(
    ("backend", "vendor", "type", "expected"),
    [
        ("Vulkan", "NVIDIA", "DiscreteGPU", quirks.NVIDIA_VULKAN),
        ("Vulkan", "llvmpipe", "CPU", quirks.LAVAPIPE),
        ("Vulkan", "radv", "DiscreteGPU", quirks.OTHER_GPU),
        ("D3D12", "NVIDIA", "DiscreteGPU", quirks.OTHER_GPU),
        ("Metal", "", "IntegratedGPU", quirks.METAL),
        ("Vulkan", "SwiftShader driver", "CPU", quirks.NVIDIA_VULKAN | quirks.LAVAPIPE),
    ],
)
def test_an_adapter_has_the_quirks_of_its_driver(backend, vendor, type, expected):
    assert quirks_of({"backend_type": backend, "vendor": vendor, "adapter_type": type}) == expected


@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
def test_a_driver_that_has_been_tried_is_recognised(device):
    name = device.attrs.name
    expected = {"llvmpipe": quirks.LAVAPIPE, "NVIDIA": quirks.NVIDIA_VULKAN}.get(name.split()[0])
    if expected is None or not name.endswith("(Vulkan)"):
        pytest.skip(f"{name} has not been tried")
    assert device.attrs.quirks == expected


def test_the_manual_lists_each_quirk_with_its_drivers_and_a_test():
    page = (ROOT / "docs" / "compiler.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([^|]+) \|.*\| `(\w+)` \|$", page.partition("\n## Quirks")[2], re.M)
    assert [quirk for quirk, _, _ in rows] == [*CASES, "branch_barriers"]
    assert {quirk for quirk, _, _ in rows} == quirks.ALL
    tests = "".join(
        path.read_text(encoding="utf-8")
        for path in [*TESTS.glob("*/**/test_*.py"), *ROOT.glob("conformance/test_*.py")]
    )
    for quirk, listed, test in rows:
        named = set(listed.replace("any WebGPU", "NVIDIA, lavapipe").split(", ")) - {"Metal"}
        assert named == {driver for driver, faults in DRIVERS.items() if quirk in faults}, quirk
        assert f"def {test}(" in tests or (TESTS / "data" / "traps" / f"{test}.txt").exists(), quirk
