"""Scans, shuffles, ballots and reductions, by each way that a device has of doing them. NumPy gives the answers."""

import dataclasses
import json
import math
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers.devices import compile_cuda, need, nvrtc_or_skip, open_or_skip
from helpers.ir_kernels import kernel_of

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.devices.cuda import nvrtc
from anydevice.lang import cuda, ir, wgsl
from anydevice.lang.ir import serial
from anydevice.lang.ir.verify import verify
from anydevice.lang.passes import baseline

TYPES = {"i32": "int32", "u32": "uint32", "i64": "int64", "f16": "float16", "f32": "float32", "f64": "float64"}
# The features that WGSL is written for, where those are not the backend's choice. On lavapipe, whose subgroups have 8
# threads, the second finds them fit and the third too small.
WGSL = {"saved": (), "checking": ("subgroups", "narrow_subgroups"), "wide": ("subgroups",)}
# Blocks and widths. Between them they have short warps, gangs that groups straddle, and trees of each depth.
USUAL = [((20,), [4, 20]), ((16, 4), [1, 32]), ((1000,), [1000]), ((512,), [512])]
UNUSUAL = [((1,), [1]), ((7,), [7]), ((40,), [8, 40]), ((96,), [2, 96]), ((1024,), [128, 1024]), ((6, 4), [2, 8])]
UNUSUAL += [((2, 32), [4]), ((1, 64), [16]), ((24, 4), [8, 16]), ((5, 5), [25]), ((48, 2), [32]), ((4, 4, 4), [8, 64])]
GRID = 3

HEAD = """
@al.kernel(block={block})
def k(x: Array[{type}], picks: Array[i32], out: Array2D[{type}], votes: Array2D[u32], turns: i32):
    me = (al.local_id(2) * al.block_dim(1) + al.local_id(1)) * al.block_dim(0) + al.local_id(0)
    i = al.block_id() * {threads} + me
    mine, pick = x[i], picks[i]
"""


WAYS = ["wasm", "cpu", "webgpu", "webgpu-saved", "cuda", "opencl"]


def on(*ways):
    """Drivers take long to compile, so each test runs only where it can tell something new."""
    return pytest.mark.parametrize("way", ways, indirect=True)


@pytest.fixture(scope="module")
def way(request):
    name, _, variant = request.param.partition("-")
    if name == "opencl":
        pytest.importorskip("anydevice_opencl")
    with open_or_skip(name) as device:
        if WGSL.get(variant) and "subgroups" not in device.attrs.features:
            pytest.skip("this adapter has no subgroups")
        yield device, variant


def source_of(block, type, lines):
    return HEAD.format(block=block, type=type, threads=math.prod(block)) + "".join(f"    {line}\n" for line in lines)


def run(way, block, type, lines, x, picks, rows, turns=0, edit=str):
    device, variant = way
    need(device, type)
    if math.prod(block) > device.attrs.max_threads:
        pytest.skip(f"{device.name} has no block so large")
    module = al.compile(source_of(block, type, lines))
    if variant:
        target = dataclasses.replace(device.attrs.target, features=WGSL[variant])
        module = modules.Module(module.fmap, {"wgsl": {"k": edit(module.source("k", "wgsl", target=target))}})
    out, votes = (device.upload(np.zeros((rows, x.size), dtype)) for dtype in (x.dtype, "uint32"))
    module["k"](device.upload(x), device.upload(picks), out, votes, turns, grid=GRID)
    return out.read(), votes.read()


def inputs(block, type):
    """Floats are whole and small, so that any order of adding gives the same. Integers wrap."""
    rng, count = np.random.default_rng(0), GRID * math.prod(block)
    if type == "bool":
        x = rng.random(count) < 0.5
    elif type[0] == "f":
        x = rng.integers(-9, 10, count).astype(TYPES[type])
    else:
        x = rng.integers(0, 2**64, count, "uint64").astype(TYPES[type])
    return x, rng.integers(-3000, 3000, count, "int32")


def widths(block):
    threads = math.prod(block)
    return sorted({threads, *(2**k for k in range(11) if threads % 2**k == 0)})


def scanned(x, width):
    return x.reshape(-1, width).cumsum(1, x.dtype).ravel()


def shuffled(x, picks, width):
    return np.take_along_axis(x.reshape(-1, width), picks.reshape(-1, width) % width, 1).ravel()


def voted(truths, width):
    return (truths.reshape(-1, width).astype("uint32") << np.arange(width, dtype="uint32")).sum(1).repeat(width)


def reduced(function, x, width):
    return function.reduce(x.reshape(-1, width), 1, x.dtype).repeat(width)


def everything(widths):
    for k, width in enumerate(widths):
        yield f"out[{4 * k}, i] = al.block_scan(mine, {width})"
        yield f"out[{4 * k + 1}, i] = al.shuffle(mine, pick, {width})"
        yield f"out[{4 * k + 2}, i] = al.block_sum(mine, {width})"
        yield f"out[{4 * k + 3}, i] = al.block_min(mine, {width})"
        if width <= 32:
            yield f"votes[{k}, i] = al.ballot(pick > 0, {width})"


def check_everything(way, block, type, chosen, edit=str):
    x, picks = inputs(block, type)
    out, votes = run(way, block, type, everything(chosen), x, picks, 4 * len(chosen), edit=edit)
    for k, width in enumerate(chosen):
        expected = [scanned(x, width), shuffled(x, picks, width)]
        expected += [reduced(np.add, x, width), reduced(np.minimum, x, width)]
        for name, got, wanted in zip(("scan", "shuffle", "sum", "min"), out[4 * k :], expected, strict=False):
            np.testing.assert_array_equal(got, wanted, f"{name} over {width}", strict=True)
        if width <= 32:
            np.testing.assert_array_equal(votes[k], voted(picks > 0, width), f"ballot over {width}")


@on(*WAYS, "webgpu-checking")
@pytest.mark.parametrize(("block", "chosen"), USUAL, ids=str)
def test_usual_blocks(way, block, chosen):
    check_everything(way, block, "i32", chosen)


@pytest.mark.slow
@on("wasm", "cpu", "webgpu", "cuda")
@pytest.mark.parametrize(("block", "chosen"), UNUSUAL, ids=str)
def test_unusual_blocks(way, block, chosen):
    check_everything(way, block, "i32", chosen)


@on("wasm", "cpu", "webgpu", "cuda")
@pytest.mark.parametrize("type", [type for type in TYPES if type != "i32"])
def test_every_type(way, type):
    check_everything(way, (64,), type, [8, 64])


@on(*WAYS)
def test_bools_are_shuffled_as_they_are_and_counted_in_a_scan(way):
    x, picks = inputs((64,), "bool")
    lines = ["out[0, i] = al.shuffle(mine, pick, 4)", "out[1, i] = al.shuffle(mine, pick)"]
    out, votes = run(way, (64,), "bool", [*lines, "votes[0, i] = al.u32(al.block_scan(mine))"], x, picks, 2)
    np.testing.assert_array_equal(out, [shuffled(x, picks, 4), shuffled(x, picks, 64)], strict=True)
    np.testing.assert_array_equal(votes[0], scanned(x.astype("uint32"), 64))


@on(*WAYS)
@pytest.mark.parametrize(("block", "width"), [((128,), 128), ((8, 8), 8)], ids=str)
def test_scratch_is_not_overwritten_in_a_loop_or_a_branch(way, block, width):
    lines = [
        "for turn in range(turns):",
        f"    mine = al.block_scan(mine, {width})",
        f"    mine += al.shuffle(mine, pick + turn, {width})",
        "    if (turn + al.block_id()) % 2 == 0:",
        f"        mine = al.block_scan(mine, {width}) - al.block_max(mine, {width})",
        f"    mine ^= al.i32(al.ballot(mine > 0, {min(width, 32)}))",
        "out[0, i] = mine",
    ]
    x, picks = inputs(block, "i32")
    out, _ = run(way, block, "i32", lines, x, picks, 1, turns=5)
    for turn in range(5):
        x = scanned(x, width)
        x += shuffled(x, picks + turn, width)
        taken = (turn + np.arange(x.size) // math.prod(block)) % 2 == 0
        x = np.where(taken, scanned(x, width) - reduced(np.maximum, x, width), x)
        x ^= voted(x > 0, min(width, 32)).astype("int32")
    np.testing.assert_array_equal(out[0], x)


@on("wasm", "cpu")
@pytest.mark.parametrize("width", [4, 16, 32, 64])
def test_operands_that_are_constant_or_the_threads_own_ids(way, width):
    """A CPU holds such values as one scalar, for a gang or for the whole block."""
    lines = [
        f"a, b = al.block_scan(turns, {width}), al.block_scan(me, {width})",
        f"c, d = al.shuffle((mine, me), 1, {width})",
        f"e, f = al.shuffle(turns, pick, {width}), al.block_sum(turns, {width})",
        "al.barrier()",
        *(f"out[{k}, i] = {name}" for k, name in enumerate("abcdef")),
        f"votes[0, i], votes[1, i] = al.ballot(turns > 0, {min(width, 32)}), al.ballot(me < 35, {min(width, 32)})",
    ]
    x, picks = inputs((64,), "i32")
    out, votes = run(way, (64,), "i32", lines, x, picks, 6, turns=7)
    me, ones = np.arange(x.size) % 64, np.ones_like(x)
    expected = [scanned(7 * ones, width), scanned(me, width), shuffled(x, ones, width), shuffled(me, ones, width)]
    np.testing.assert_array_equal(out, [*expected, 7 * ones, 7 * width * ones])
    np.testing.assert_array_equal(votes[:2], [voted(truths, min(width, 32)) for truths in (ones, me < 35)])


@on("wasm", "cpu", "webgpu", "cuda")
@pytest.mark.parametrize("threads", [40, 512])
def test_a_scan_is_not_spoilt_by_what_comes_later(way, threads):
    x, picks = inputs((threads,), "f32")
    x[[21, threads + 37, 2 * threads + 9]] = np.inf, np.nan, 2.0**60
    out, _ = run(way, (threads,), "f32", ["out[0, i] = al.block_scan(mine)"], x, picks, 1)
    np.testing.assert_array_equal(out[0], scanned(x, threads))


@on("wasm", "cpu", "webgpu", "cuda", "opencl")
def test_a_scan_of_f16_is_rounded_once(way):
    x, picks = np.tile(np.float16([2048, *[1] * 63]), GRID), inputs((64,), "f16")[1]
    out, _ = run(way, (64,), "f16", ["out[0, i] = al.block_scan(mine) - 2048"], x, picks, 1)
    np.testing.assert_array_equal(out[0], scanned(x.astype("float32"), 64).astype("float16") - 2048)


@on("cpu", "webgpu", "cuda")
@pytest.mark.parametrize("threads", [8, 32, 512])
def test_a_whole_block_gets_the_same_bits_of_a_reduction(way, threads):
    x, picks = np.random.default_rng(0).normal(size=GRID * threads).astype("float32"), inputs((threads,), "f32")[1]
    lines = ["out[0, i] = al.block_sum(mine * mine)", "out[1, i] = al.block_min(al.copysign(0.0, mine))"]
    out, _ = run(way, (threads,), "f32", lines, x, picks, 2)
    bits = out.view("uint32").reshape(2, GRID, threads)
    assert (bits == bits[..., :1]).all()
    np.testing.assert_allclose(out[0], reduced(np.add, x * x, threads), rtol=1e-5)


def test_webgpu_is_right_however_threads_are_dealt_to_subgroups(open_device):
    def scrambled(code):
        """As if the driver had put every fifth thread in a subgroup."""
        code, count = re.subn(r"select\(local_invocation_index,", "select(local_invocation_index * 5u % 64u,", code)
        assert count == 1
        return code

    for variant in ("checking", "wide"):
        device = open_device("webgpu")
        if "subgroups" not in device.attrs.features:
            pytest.skip("this adapter has no subgroups")
        check_everything((device, variant), (16, 4), "i32", [4, 64], scrambled)


@pytest.mark.slow
@pytest.mark.parametrize("bits", [128, 512])
def test_lavapipe_with_subgroups_of_other_sizes(open_device, bits):
    if "llvmpipe" not in open_device("webgpu").attrs.name:
        pytest.skip("only lavapipe lets the size be chosen")
    # Mesa's cache of code does not tell the sizes apart.
    env = os.environ | {"LP_NATIVE_VECTOR_WIDTH": str(bits), "MESA_SHADER_CACHE_DISABLE": "true"}
    chosen = [f"{__file__}::test_usual_blocks[(16, 4)-[1, 32]-{way}]" for way in ("webgpu", "webgpu-checking")]
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", *chosen], env=env, capture_output=True, text=True)
    assert f"{len(chosen)} passed" in done.stdout, done.stdout


def test_wgsl_has_subgroups_only_for_a_target_that_does():
    kernel = kernel_of(source_of((64,), "f32", everything([32, 64])))
    assert "subgroup" not in wgsl.generate(kernel)
    code = wgsl.generate(kernel, devices.Target(features={"subgroups"}))
    assert all(word in code for word in ("enable subgroups;", "subgroupShuffle(", "subgroupShuffleXor(", "Ballot("))
    plain = kernel_of("def k(x: Array[f32]):\n    x[al.global_id()] = 1")
    assert "subgroup" not in wgsl.generate(plain, devices.Target(features={"subgroups"}))


@pytest.mark.parametrize("threads", [20, 40, 256])
def test_cuda_exchanges_within_a_warp_with_no_barrier(threads):
    width = min(threads & -threads, 32) if threads > 32 else threads
    lines = [line for line in everything([width]) if "block_min" not in line and "block_sum" not in line]
    code = cuda.generate(kernel_of(source_of((threads,), "f32", lines)))
    assert "__shfl_sync" in code and "__ballot_sync" in code and "__shared__" not in code and "__syncth" not in code


@pytest.mark.parametrize(
    ("block", "type", "arch"),
    [((1024,), "i32", "sm_90"), ((64,), "u32", "sm_75"), ((1000,), "f64", "sm_75"), ((16, 4), "i64", "sm_90")],
)
def test_cuda_compiles(block, type, arch):
    assert compile_cuda(cuda.generate(kernel_of(source_of(block, type, everything([2, math.prod(block)])))), arch)


@pytest.mark.parametrize("arch", ["sm_50", "sm_61"])
def test_cuda_compiles_for_old_gpus(arch):
    code = cuda.generate(kernel_of(source_of((512,), "f64", everything([8, 512]))))
    assert nvrtc.compile_source(code, arch, nvrtc_or_skip(12))


@pytest.mark.parametrize("block", [(7,), (40,), (16, 16)], ids=str)
def test_shared_bytes_covers_the_scratch(block):
    lines = [*everything(widths(block)[-2:]), *["out[0, i] += al.block_sum(mine)"] * 9]
    kernel = kernel_of(source_of(block, "i64", lines))
    targets = [
        devices.Target(features=each, quirks=()) for each in (*WGSL.values(), ("subgroups", "ordered_subgroups"))
    ]
    sizes = {"i64": 8, "u32": 4, "long long": 8, "unsigned": 4}
    declared = [re.findall(r"var<workgroup> \w+: array<(\w+), (\d+)>", wgsl.generate(kernel, each)) for each in targets]
    for each in (kernel, baseline.lower(kernel)):
        declared.append(re.findall(r"__shared__ __align__\(16\) ([\w ]+) \w+\[(\d+)\]", cuda.generate(each)))
    assert all(sum(sizes[type] * int(n) for type, n in found) <= kernel.info.shared_bytes for found in declared)
    assert all(declared)


def test_a_plugin_gets_only_the_nodes_of_version_1():
    kernel = baseline.lower(kernel_of(source_of((16, 4), "f16", everything([4, 32, 64]))))
    verify(kernel)
    assert {type(stmt) for stmt in ir.statements(kernel.body)} <= {
        ir.Assign,
        ir.Load,
        ir.Store,
        ir.If,
        ir.Barrier,
        ir.Reduce,
    }
    assert json.loads(serial.dumps(kernel))["version"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("out[0, i] = al.block_scan(mine, 3)", "a power of two that divides the block's 96"),
        ("out[0, i] = al.shuffle(mine, 0, 64)", "a power of two that divides the block's 96"),
        ("out[0, i] = al.shuffle(mine, 0, turns)", "a width"),
        ("out[0, i] = al.shuffle(mine, 0.5, 32)", "a source is an integer"),
        ("votes[0, i] = al.ballot(pick > 0)", "up to 32 threads, not 96"),
        ("out[0, i] = al.i32(al.block_min(al.c64(mine, 1)).real)", "complex numbers have no order"),
        ("if me < 5: out[0, i] = al.shuffle(mine, 0, 4)", "not all threads of a block may reach this shuffle"),
    ],
)
def test_refusals_name_the_cause_and_the_line(line, message):
    with pytest.raises(registry.CompileError, match=re.escape(message)) as caught:
        al.compile(source_of((96,), "i32", [line]))
    assert line in str(caught.value)


@on("wasm", "webgpu")
def test_vectors_are_taken_number_by_number(way):
    lines = [
        "v = al.shuffle(al.vec2(mine, pick), al.u32(me) - 1, 16) + al.block_scan(al.vec2(1, mine))",
        "out[0, i], out[1, i] = v",
    ]
    x, picks = inputs((32,), "f32")
    out, _ = run(way, (32,), "f32", lines, x, picks, 2)
    me = np.arange(x.size) % 32
    np.testing.assert_array_equal(out, [shuffled(x, me - 1, 16) + me + 1, shuffled(picks, me - 1, 16) + scanned(x, 32)])


def test_a_whole_blocks_vote_or_broadcast_may_steer_a_barrier(device):
    @al.kernel(block=8)
    def count(x: al.Array[al.i32]):
        i, left = al.local_id(), x[al.local_id()]
        while al.ballot(left > 0):
            left -= 1
        if al.shuffle(left, 0) < 0:
            al.barrier()
            x[i] = left

    count(x := np.arange(8, dtype="i4"), grid=1, device=device)
    assert x.tolist() == list(range(-7, 1))
