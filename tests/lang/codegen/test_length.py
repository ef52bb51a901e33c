"""Long kernels: wasm's are cut into functions, and the drivers that would be slow are warned of."""

import re
import warnings

import numpy as np
import pytest
from helpers.fuzz.kernels import make_case
from helpers.fuzz.reference import Run
from helpers.fuzz.running import check
from helpers.ir_kernels import count_calls

from anydevice import lang as al
from anydevice.devices import Target, quirks
from anydevice.lang.wasm import outline

LAVAPIPE = Target(quirks=quirks.LAVAPIPE)


def unrolled(count, *lines):
    head = f"def k(x: Array[i32]):\n    i = al.global_id()\n    v = x[i]\n    for n in al.unroll({count}):"
    return al.compile("\n        ".join([head, *lines]) + "\n    x[i] = v", "job.py")


def ifs(count):
    return unrolled(count, "if x[i] > n:", "    x[i] -= 1", "    v += n")


@pytest.mark.slow
def test_no_function_of_wasm_grows_with_the_kernel(open_device):
    short, long = ifs(100), ifs(400)
    work = [count_calls(lambda module=module: module.source("k", "wat")) for module in (short, long)]
    assert work[1] < 4.4 * work[0]
    longest = [max(each.count("(") for each in m.source("k", "wat").split("(func")[1:]) for m in (short, long)]
    assert longest[1] < 1.2 * longest[0] < 4000
    start = np.arange(0, 900, 9, dtype="int32")
    x, left, expected = open_device("wasm").upload(start), start.copy(), start.copy()
    long["k"](x, threads=100)
    for n in range(400):
        expected += n * (left > n)
        left -= left > n
    assert np.array_equal(x.read(), expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_kernel_may_be_cut_anywhere(open_device, monkeypatch, seed):
    monkeypatch.setattr("anydevice.lang.wasm.module._LONG", 0)
    monkeypatch.setattr(outline, "_PIECE", 60)
    case = make_case(seed, 0.0)
    assert "(call $part" in al.compile(case.source).source("fuzz", "wat")
    check(open_device("wasm"), case, Run(case, False))


@pytest.mark.parametrize(
    ("count", "line", "cause"),
    [
        (100, "v += al.block_sum(v)", "accesses to memory"),
        (40, "for j in range(v): v += j", "41 loops"),
        (150, "v = al.i32(al.sin(al.f32(v)) * 9)", "operations"),
        (1, "a = al.local(4096, i32); a[v] = 1; v = a[i]", "16,384 bytes of local arrays"),
    ],
)
def test_what_lavapipe_is_slow_over_is_named(count, line, cause):
    module = unrolled(count, line)
    with pytest.warns(RuntimeWarning, match=f"lavapipe may take minutes.*{cause}") as caught:
        module.source("k", "wgsl", target=LAVAPIPE)
    assert [(each.filename, each.lineno) for each in caught] == [("job.py", 5)]
    with warnings.catch_warnings(action="error"):
        module.source("k", "wgsl", target=Target(quirks=quirks.NVIDIA_VULKAN))


def test_lavapipe_is_slow_over_returns_only_within_a_loop():
    leave = "if x[i + n] == v: return"
    looped = unrolled(1, "for turn in range(v):", "    for n in al.unroll(40):", f"        {leave}")
    with pytest.warns(RuntimeWarning, match="returns from within loops"):
        looped.source("k", "wgsl", target=LAVAPIPE)
    with warnings.catch_warnings(action="error"):
        unrolled(40, leave).source("k", "wgsl", target=LAVAPIPE)


@pytest.mark.slow
def test_what_nvrtc_is_slow_over_is_named():
    with pytest.warns(RuntimeWarning, match="NVRTC may take minutes.*accesses to buffers"):
        ifs(600).source("k", "cuda")


def test_many_loops_share_a_check_for_having_been_cut():
    text = unrolled(20, "for j in range(v): v += j").source("k", "wgsl", target=LAVAPIPE)
    assert len(re.findall(r"if \(loops_were_cut", text)) == 5
