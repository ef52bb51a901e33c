"""The order of a launch's threads is chosen from the accesses, wherever the kernel cannot tell."""

import numpy as np
import pytest
from helpers.devices import compile_cuda

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Attrs, Target
from anydevice.lang import builtin
from anydevice.lang.ir.verify import verify
from anydevice.modules import variants

GPU = Attrs("a GPU", "cuda")
CPU = Attrs("a CPU", "llvm-cpu", frozenset({"avx512"}), vector_bits=512)
LARGE = (1000, 1000, 1)
IDS = "i, j = al.global_id(0), al.global_id(1)"
ROWS = "i = al.global_id()"
CHANNELS = [ROWS, "for c in range(a.shape[1]):", "    b[i, c] = a[i, c] + c"]


def kernel(*lines, block=None, type="i32"):
    body = "".join(f"\n    {line}" for line in lines)
    return al.compile(f"@al.kernel(block={block})\ndef k(a: Array2D[{type}], b: Array2D[{type}]):{body}")["k"]


def arranger(function, attrs):
    return builtin.decode(function.module.source("k", "ir"), function.info).arranger(attrs.formats[0], attrs)


def chosen(function, attrs, threads=LARGE, sizes=()):
    found = arranger(function, attrs)
    if arrangement := found and found.choose(threads, sizes):
        verify(found.kernel(arrangement))
    return arrangement


@pytest.mark.parametrize("attrs", [GPU, CPU])
@pytest.mark.parametrize(
    "lines",
    [
        ["b[i, j] = a[i, j]"],
        ["b[i, j] = a[j, i]"],
        ["b[0, i * b.shape[0] + j] = 1"],
        ["b[i, j] = a[min(max(i - 1, 0), 99), (j + 1) % a.shape[1]]"],
        ["for k in range(a.shape[1]):", "    b[i, j] += a[i, k] * a[k, j]"],
    ],
)
def test_the_axis_that_runs_along_rows_comes_first(attrs, lines):
    assert chosen(kernel(IDS, *lines), attrs).axes == (1, 0, 2)


@pytest.mark.parametrize("block", [None, (16, 16), (32, 8)])
def test_a_good_order_stays_as_it_was_written_on_a_gpu(block):
    assert chosen(kernel(IDS, "b[j, i] = a[j, i]", block=block), GPU) is None


def test_a_short_axis_does_not_leave_threads_idle():
    copy = kernel(IDS, "b[i, j] = a[i, j]")
    assert chosen(copy, GPU, (10**6, 3, 1))[:2] == ((1, 0, 2), (4, 64, 1))
    assert chosen(copy, CPU, (10**6, 2, 1), [2, 2])[:2] == ((0, 1, 2), (32, 1, 1))


@pytest.mark.parametrize(("shape", "block"), [((999, 3, 3), (4, 4, 16)), ((99, 8, 8), (8, 8, 4))])
def test_nor_do_two_short_axes(device, shape, block):
    source = f"def k(x: Array3D[i32]): {IDS}; x[i, j, al.global_id(2)] += i"
    fill = al.compile(source)["k"]
    assert chosen(fill, GPU, shape)[:2] == ((2, 1, 0), block)
    fill(x := device.alloc(shape, "int32"), threads=shape)
    assert (x.read() == np.indices(shape)[0]).all()


@pytest.mark.parametrize(
    "line",
    [
        "b[i, j] = al.local_id(0)",
        "b[i, j] = al.block_id(0)",
        "b[i, j] = al.grid_dim(0)",
        "b[i, j] = al.block_sum(a[i, j])",
        "while al.atomic_cas(a, (0, 0), j, j + 1) != j: b[i, j] += 1",
    ],
)
def test_a_kernel_that_can_tell_keeps_its_blocks(line):
    assert [chosen(kernel(IDS, line), attrs) for attrs in (GPU, CPU)] == [None, None]


def test_sparse_rows_run_one_by_one_on_a_cpu():
    sparse = kernel(ROWS, "for k in range(a[0, i], a[0, i + 1]):", "    b[0, i] += a[1, a[2, k]]")
    assert chosen(sparse, CPU).block == (1, 1, 1)


@pytest.mark.parametrize(
    "lines",
    [
        ["for k in range(i):", "    b[0, i] += a[0, k] * a[1, i]"],
        ["for k in range(a[1, i]):", "    b[0, i] += a[0, k] * 3 + 1"],
        [
            "low, high = 0, a.shape[1]",
            "while low < high:",
            "    middle = (low + high) // 2",
            "    if a[0, middle] < a[1, i]: low = middle + 1",
            "    else: high = middle",
            "b[0, i] = low",
        ],
    ],
)
def test_other_loops_of_uneven_length_keep_their_lanes(lines):
    assert chosen(kernel(ROWS, *lines), Attrs("wasm", "wat", vector_bits=128)).block == (16, 1, 1)


def test_a_backend_that_takes_wat_need_not_name_its_vectors():
    assert chosen(kernel(IDS, "b[i, j] = a[i, j]"), Attrs("a plugin", "wat"))[:2] == ((1, 0, 2), (16, 1, 1))


@pytest.mark.parametrize(
    ("turn", "spreads"),
    [
        ("b[i, j] = a[i, j] + t", True),
        ("t += a[i, j]", True),
        ("t = max(t, a[i, j])", True),
        ("t = t * 3 + a[i, j]", False),
        ("t = a[i, j]", False),
        ("b[i, j] = b[i, j - 1] + a[i, j]", False),
    ],
)
def test_long_loops_of_independent_turns_are_shared_among_lanes(turn, spreads):
    found = arranger(kernel(ROWS, "t = 0", "for j in range(a.shape[1]):", f"    {turn}", "b[i, 0] = t"), CPU)
    assert [found.choose((1000, 1, 1), [n] * len(found.watched)).spread for n in (1000, 10)] == [spreads, False]


def spreads_on_a_cpu(function):
    found = arranger(function, CPU)
    return found.choose((23, 1, 1), [77] * len(found.watched)).spread


@pytest.mark.parametrize(("type", "dtype"), [("f32", "float32"), ("u32", "uint32")])
def test_shared_extremes_keep_nan_and_the_top_bit(device, type, dtype):
    loop = ["for j in range(a.shape[1]):", "    low = min(a[i, j], low)", "    high = max(high, a[i, j])"]
    extremes = kernel(ROWS, "low, high = a[i, 0], a[i, 0]", *loop, "b[i, 0], b[i, 1] = low, high", type=type)
    a = np.random.default_rng(0).integers(2**32, size=(23, 77)).astype(dtype)
    if type == "f32":
        a[np.arange(20), np.arange(20) * 4] = np.nan
    extremes(device.upload(a), b := device.alloc((23, 2), dtype), threads=23)
    assert spreads_on_a_cpu(extremes)
    np.testing.assert_array_equal(b.read(), np.stack([a.min(1), a.max(1)], 1))


def test_a_shared_loop_may_stand_among_jumps(device):
    loop = ["    for j in range(a.shape[1]):", "        v = a[i, j]", "        t += v", "    v = w - 1", "    w = v"]
    jumps = ["    if w == 3:", "        continue", "    if w == i - 9:", "        break", "    n += 1"]
    rounds = kernel(ROWS, "t, n, w = 0, 0, i", "while w > 0:", *loop, *jumps, "b[i, 0], b[i, 1] = n, t")
    a, rows = np.arange(23 * 77, dtype="int32").reshape(23, 77), np.arange(23)
    rounds(device.upload(a), b := device.alloc((23, 2), "int32"), threads=23)
    turns = np.where((rows < 9) | (rows == 12), rows, 9)
    ends = [sum(w not in (3, i - 9) for w in range(i - turns[i], i)) for i in rows]
    assert spreads_on_a_cpu(rounds)
    assert (b.read() == np.stack([ends, turns * a.sum(1)], 1)).all()


def test_a_few_channels_become_a_constant():
    assert [value for _, value in chosen(kernel(*CHANNELS), CPU, sizes=[3, 3]).fixed] == [3, 3]
    assert not chosen(kernel(*CHANNELS), CPU, sizes=[5, 5]).fixed


def test_a_rearranged_kernel_compiles_as_cuda():
    found = arranger(kernel(IDS, "b[i, j] = a[i, j]"), GPU)
    text = builtin.anydevice_generators()["cuda"](found.kernel(found.choose((99, 3, 1), ())), Target())
    assert compile_cuda(text).startswith(b"\x7fELF")


def test_one_kernel_serves_every_shape_in_calls_and_in_a_graph(device, monkeypatch):
    monkeypatch.setattr(variants, "MAX_FIXED", 2)
    add, pairs = kernel(*CHANNELS), []
    for width in (3, 1, 3, 4, 9, 2, 3):
        pairs.append((device.upload(np.arange(50 * width, dtype="int32").reshape(50, width)), np.arange(width)))
    with device.capture() as graph:
        for a, _ in pairs:
            add(a, a, threads=50)
    graph.replay()
    for a, columns in pairs:
        add(a, a, threads=50)
        assert (a.read() == np.arange(a.size).reshape(a.shape) + 2 * columns).all()


@pytest.mark.parametrize("size", [{"threads": (70_000, 65)}, {"grid": (2, 5)}, {"threads": (3, 5, 2)}])
def test_each_thread_runs_once(device, size):
    count = modules.load(kernel(IDS, "al.atomic_add(b, (i, j), 1)").module.to_bytes())["k"]
    rows, columns, *layers = size.get("threads", (512, 5))
    b = device.alloc((rows + 1, columns + 1), "int32")
    count(b, b, **size)
    assert (b.read() == np.pad(np.full((rows, columns), max([1, *layers])), (0, 1))).all()
