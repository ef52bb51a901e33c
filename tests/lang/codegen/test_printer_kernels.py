"""Memory, loops, reductions and checks, as each generator does them."""

import contextlib
import functools
import itertools

import numpy as np
import pytest
from helpers.devices import compile_cuda, need

from anydevice import lang as al
from anydevice import modules, registry

SHORT = {"bool": "bool", "int8": "al.i8", "uint8": "al.u8", "int16": "al.i16", "uint16": "al.u16", "int32": "al.i32"}
SHORT |= {"uint32": "al.u32", "int64": "al.i64", "float16": "al.f16", "float32": "al.f32", "float64": "al.f64"}

SOURCES = {
    "four": """
def k(x: al.Array2D[{T}], y: al.Array2D[{T}], skew: al.i32):
    i, row = al.local_id(0), al.block_id(0)
    tile = al.shared(44, {T})
    mine = al.local(8, {T})
    if 4 * i + 4 <= x.shape[1]:
        al.store4(tile, 4 * i, al.load4(x, (row, 4 * i)))
    al.barrier()
    if 4 * i + 4 + skew <= x.shape[1]:
        al.store4(mine, skew, al.load4(tile, 4 * i + skew))
        al.store4(y, (row, 4 * i + skew), al.load4(mine, skew))
    if i == 10:
        al.store4(y, (x.shape[0] + row, 0), al.load4(x, (row, skew + 1)))
""",
    "copy": """
def k(x: al.Array[{T}], y: al.Array[{T}]):
    i = al.global_id(0)
    tile = al.shared(64, {T})
    if i < x.shape[0]:
        tile[63 - al.local_id(0)] = x[i]
    al.barrier()
    if i < x.shape[0]:
        y[i] = tile[63 - al.local_id(0)]
""",
    "reduce": """
def k(x: al.Array[{T}], out: al.Array2D[{T}], rounds: al.i32):
    me = (al.local_id(2) * al.block_dim(1) + al.local_id(1)) * al.block_dim(0) + al.local_id(0)
    i = al.block_id(0) * al.block_dim(0) * al.block_dim(1) * al.block_dim(2) + me
    out[0, i] = al.block_min(x[i], {width})
    out[1, i] = al.block_max(x[i], {width})
    for turn in range(rounds):
        out[2, i] += al.block_sum(x[i] + {T}(turn), {width})
""",
    "range": """
def k(ends: al.Array2D[{T}], out: al.Array2D[{T}]):
    i = al.global_id(0)
    for v in range(ends[i, 0], ends[i, 1], {step}):
        out[i, 0] += 1
        out[i, 1] = v
        if out[i, 0] == 5:
            break
""",
    "atomics": """
def k(x: al.Array[{T}], out: al.Array[{T}], olds: al.Array[{T}]):
    i, total = al.global_id(0), al.shared(2, {T})
    al.atomic_add(total, 1, x[i])
    al.atomic_min(out, 1, x[i])
    al.atomic_max(out, 2, x[i])
    olds[i] = al.atomic_exchange(out, 3, x[i])
    out[4 + i] = out[4 + i] + al.atomic_add(out, 4 + i, x[i]) + x[i]
    al.barrier()
    if al.local_id(0) == 0:
        al.atomic_add(out, 0, total[1])
""",
}


@functools.cache
def build(source, block=64, checked=True, dtype="int32", **fields):
    text = SOURCES.get(source, source).format(T=SHORT[dtype], **fields)
    return al.compile(f"@al.kernel(block={block}, checked={checked})\n{text.strip()}")


def kernel(*args, **options):
    return build(*args, **options)["k"]


def sample(count, dtype, seed=0):
    low, high = (0, 2) if dtype == "bool" else (0 if dtype.startswith("u") else -100, 100)
    return np.random.default_rng(seed).integers(low, high, count).astype(dtype)


@pytest.mark.parametrize("dtype", SHORT)
def test_every_item_arrives_and_its_neighbours_stay(device, dtype):
    need(device, dtype)
    x, before = sample(1003, dtype), sample(1010, dtype, seed=1)
    y = device.upload(before)
    kernel("copy", dtype=dtype)(device.upload(x)[1:], y[3:1005], grid=(16,))
    before[3:1005] = x[1:]
    np.testing.assert_array_equal(y.read(), before)


@pytest.mark.parametrize("dtype", SHORT)
def test_four_wide_access_at_every_alignment(device, dtype):
    need(device, dtype)
    for start, width, skew in [(0, 40, 0), (4, 40, 1), (1, 40, 0), (2, 41, 3), (0, 42, 0)]:
        x, before = sample(3 * width + start, dtype), sample(6 * width + start, dtype, seed=1)
        y = device.upload(before)
        rows = device.upload(x)[start:].reshape((3, width))
        kernel("four", 11, dtype=dtype)(rows, y[start:].reshape((6, width)), skew, grid=(3,))
        x, expected, end = x[start:].reshape(3, width), before[start:].reshape(6, width), skew + (width - skew) // 4 * 4
        expected[:3, skew:end] = np.where(np.arange(width) < width // 4 * 4, x, 0)[:, skew:end]
        expected[3:, :4] = x[:, skew + 1 : skew + 5]
        np.testing.assert_array_equal(y.read(), before)


def test_neighbours_store_single_items_to_an_array_that_is_also_read_four_wide(device):
    source = """
def k(x: al.Array[al.i32], out: al.Array[al.i32]):
    i, tile = al.local_id(0), al.shared(256, al.i32)
    tile[i], x[i] = i, 1000 * i
    al.barrier()
    if i < 64:
        out[i] = sum(al.load4(tile, 4 * i)) + sum(al.load4(x, 4 * i))
"""
    out = device.alloc((64,), "int32")
    kernel(source, 256)(device.alloc((256,), "int32"), out, grid=(1,))
    np.testing.assert_array_equal(out.read(), 1001 * np.arange(256).reshape(64, 4).sum(1))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "int64"])
def test_shared_and_local_arrays_of_three_axes(device, dtype):
    need(device, dtype)
    source = """
def k(out: al.Array3D[{T}], one: al.i32):
    x, y, z = al.local_id(0), al.local_id(1), al.local_id(2)
    tile, mine = al.shared((3, 3, 8), {T}), al.local((2, 3, 4), {T})
    al.store4(mine, (one, y, 0), (1, 2, 3, 4))
    tile[z, y, x] = mine[1, y * one, x] + mine[0, y, x] + {T}(10 * y + 100 * z)
    al.barrier()
    out[z, y, x], out[z + one + 1, y, x] = tile[z, 2 - y, x], tile[z + one, y, x + 4] + tile[1, 2, 3]
"""
    out = device.alloc((4, 3, 4), dtype)
    kernel(source, (4, 3, 2), dtype=dtype)(out, 1, grid=(1,))
    z, y, x = np.indices((2, 3, 4))
    np.testing.assert_array_equal(out.read(), [*(x + 1 + 10 * (2 - y) + 100 * z), *np.full(x.shape, 124)])


REDUCTIONS = [(256, None), (256, 32), (256, 64), (64, 4), (1024, None), (1024, 512), (96, None), (352, None)]
REDUCTIONS += [(100, None), (100, 4), (1, None), (7, None), (48, 16), ((16, 8, 2), None), ((8, 8), 16), (73, None)]
REDUCTIONS = [(*each, "float32") for each in REDUCTIONS] + [(128, 64, dtype) for dtype in list(SHORT)[5:]]


@pytest.mark.slow
@pytest.mark.parametrize(("block", "width", "dtype"), REDUCTIONS)
def test_reductions(device, block, width, dtype):
    need(device, dtype)
    threads = int(np.prod(block))
    x, out = sample(3 * threads, dtype), device.alloc((3, 3 * threads), dtype)
    x = x % 4 if dtype == "float16" else x
    if x.dtype.kind == "f":
        x[-1] = np.nan
    kernel("reduce", block, dtype=dtype, width=width)(device.upload(x), out, 3, grid=(3,))
    groups = x.reshape(-1, width or threads)
    expected = [groups.min(1), groups.max(1), (3 * groups + 3).sum(1)]
    np.testing.assert_array_equal(out.read(), np.repeat(expected, groups.shape[1], axis=1))


RANGES = [("int32", step) for step in (1, -1, 3, -3, 2**31 - 1, "ends[i, 2]")]
RANGES += [(dtype, step) for dtype in ("uint32", "int64") for step in (1, 4, "ends[i, 2]")]


@pytest.mark.parametrize(("dtype", "step"), RANGES)
def test_a_range_does_not_wrap_at_the_ends_of_its_type(device, dtype, step):
    need(device, dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    places = sorted({low, low + 1, low + 4, max(low, -3), 0, 1, 4, high - 4, high - 1, high})
    cases = list(itertools.product(places, places, [step] if isinstance(step, int) else places))
    out = device.alloc((len(cases), 2), dtype)
    kernel("range", checked=False, dtype=dtype, step=step)(
        device.upload(np.array(cases, dtype)), out, threads=len(cases)
    )
    turns = [list(itertools.islice(range(*case), 5)) if case[2] else [] for case in cases]
    assert out.read().tolist() == [[len(each), each[-1] if each else 0] for each in turns]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "float32"])
def test_atomics_beside_plain_accesses(device, dtype):
    x = sample(512, dtype)
    out, olds = device.upload(np.full(516, 7, dtype)), device.alloc((512,), dtype)
    kernel("atomics", dtype=dtype)(device.upload(x), out, olds, grid=(8,))
    got = out.read()
    assert got[:3].tolist() == [7 + x.sum(), x.min(), x.max()]
    assert sorted([*olds.read(), got[3]]) == sorted([*x, 7])
    np.testing.assert_array_equal(got[4:], 14 + x)


@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
def test_wgsl_is_right_for_the_device_and_for_one_that_is_not_known(device):
    source = """
def k(x: al.Array[al.f32], out: al.Array[al.f32]):
    i = al.global_id(0)
    al.atomic_add(out, 0, sum(al.load4(x, i)))
    out[1 + i] = out[1 + i] + al.atomic_add(out, 1 + i, 2.0)
    al.store4(x, 68 + 4 * i, al.load4(x, 0))
"""
    module, values = build(source), sample(324, "float32")
    text = module.source("k", "wgsl")
    assert "vec4" not in text and "atomic<f32>" not in text
    for each in (module, modules.Module(module.fmap, {"wgsl": {"k": text}})):
        x, out = device.upload(values), device.upload(np.ones(65, "float32"))
        each["k"](x, out, grid=(1,))
        assert out.read().tolist() == [1 + sum(values[i : i + 4].sum() for i in range(64)), *[2] * 64]
        np.testing.assert_array_equal(x.read()[68:], np.tile(values[:4], 64))


def test_one_thread_wins_a_compare_and_swap(device):
    source = """
def k(lock: al.Array[al.i32], seen: al.Array[al.i32]):
    seen[al.global_id(0)] = al.atomic_cas(lock, 0, -5, al.global_id(0))
"""
    lock, seen = device.upload(np.array([-5], "int32")), device.alloc((256,), "int32")
    kernel(source)(lock, seen, grid=(4,))
    winner = lock.read()[0]
    np.testing.assert_array_equal(seen.read(), np.where(np.arange(256) == winner, -5, winner))


def test_overlapping_arguments_are_accessed_in_order(device):
    source = """
def k(x: al.Array[al.i32], y: al.Array[al.i32], z: al.Array[al.f32], out: al.Array2D[al.i32]):
    i = al.local_id(0)
    first = x[i]
    y[i] = first + 1
    out[0, i] = x[i]
    z[i] = al.f32(i)
    out[1, i] = x[i]
    al.barrier()
    other = x[63 - i]
    al.barrier()
    y[i] = other
"""
    x, out = device.upload(np.arange(64, dtype="int32")), device.alloc((2, 64), "int32")
    kernel(source, checked=False)(x, x, x.view("float32"), out, grid=(1,))
    bits = np.arange(64, dtype="float32").view("int32")
    np.testing.assert_array_equal(out.read(), [np.arange(1, 65), bits])
    np.testing.assert_array_equal(x.read(), bits[::-1])


FILLS = {
    "tile[i] = 1": False,
    "tile[63 - i] = 1": False,
    "if i < n:\n        tile[i] = 1\n    else:\n        tile[i] = 2": False,
    "for j in range(i % 32, 64, 32):\n        tile[j] = 1": False,
    "if i < 16:\n        al.store4(tile, 4 * i, (1, 1, 1, 1))": False,
    "tile[i] += 1": True,
    "tile[i // 2] = 1": True,
    "if i < n:\n        tile[i] = 1": True,
    "if i > 0:\n        tile[i] = 1": True,
    "for j in range(n - 40):\n        tile[i] = 1": True,
    "for j in range(2):\n        if i >= n:\n            break\n        tile[i] = 1": True,
    "j = i\n    if i >= n:\n        j = 0\n    tile[j] = 1": True,
    "al.atomic_add(tile, i, 1)": True,
}
FILLED = """
def k(out: al.Array2D[al.i32], n: al.i32):
    i, tile, mine = al.local_id(0), al.shared(64, al.i32), al.local(9, al.i32)
    {fill}
    al.barrier()
    out[al.block_id(0), i] = tile[(i + 1) % 64] + mine[n % 9]
    al.barrier()
    tile[i], mine[n % 9] = 1000, 1000
    al.barrier()
    out[al.block_id(0), i] += tile[n] - mine[i % 9] * al.i32(i % 9 != n % 9) - 1000
"""


@pytest.mark.parametrize("fill", FILLS)
def test_no_block_sees_what_another_left_in_its_arrays(device, fill):
    out = device.alloc((2000, 64), "int32")
    kernel(FILLED, fill=fill)(out, 40, grid=(2000,))
    got = out.read()
    assert (got == got[0]).all() and {*got[0]} <= {0, 1, 2}


@pytest.mark.parametrize("fill", FILLS)
def test_shared_arrays_are_zeroed_only_where_that_can_be_seen(fill):
    assert build(FILLED, checked=False, fill=fill).source("k", "cuda").count("__syncthreads") == 3 + FILLS[fill]


@pytest.mark.parametrize(("end", "zeroed"), [(8, False), (9, True), ("n", True)])
def test_padding_is_zeroed_only_if_it_may_be_read(end, zeroed):
    source = """
def k(x: al.Array[al.f32], n: al.i32):
    i, j, tile = al.local_id(0), al.local_id(1), al.shared((8, 9), al.f32)
    for turn in range(n):
        tile[j, i] = x[turn]
        al.barrier()
        for m in range({end}):
            x[i] += tile[i, m]
        al.barrier()
"""
    assert build(source, (8, 8), checked=False, end=end).source("k", "cuda").count("__syncthreads") == 2 + zeroed


LONG_LOOPS = [
    "for j in range(n):\n        total += j",
    "j = 0\n    while True:\n        total += j\n        j += 1\n        if j == n:\n            break",
    "for j in range(n // 1000):\n        for m in range(1000):\n            total += j * 1000 + m",
    "for j in range(9):\n        for m in range(n):\n            total += m\n        out[0] = total\n        return",
]


@pytest.mark.parametrize("loop", LONG_LOOPS)
@pytest.mark.parametrize("turns", [30_000, 200_000])
def test_a_long_loop_is_right_or_an_error(device, loop, turns):
    source = "def k(out: al.Array[al.i32], n: al.i32):\n    total = 0\n    {loop}\n    out[0] = total"
    out = device.alloc((1,), "int32")
    kernel(source, 1, loop=loop)(out, turns, grid=(1,))
    try:
        assert out.read()[0] == np.arange(turns).sum(dtype="int32")
    except registry.DeviceError as error:
        assert device.attrs.software and turns > 65535 and "cut this loop short" in str(error)


def test_a_clamp_written_with_if_lets_nan_through(device):
    source = """
def k(x: al.Array[al.f32], out: al.Array[al.f32]):
    value, twice = x[0], 1.0
    if value > 5.0:
        value = 5.0
    if not x[0] * 2 >= 1.0:
        twice = x[0] * 2
    out[0], out[1], out[2] = value, twice, x[1] if x[0] + x[1] < x[1] else x[0] + x[1]
"""
    out = device.alloc((3,), "float32")
    kernel(source, 1, checked=False)(device.upload(np.array([np.nan, 1], "float32")), out, grid=(1,))
    assert np.isnan(out.read()).all()


@pytest.mark.parametrize(("n", "width"), [(4, 2), (5, 2), (4, 1)])
def test_checks_that_are_made_once_for_a_whole_loop_still_fail(device, n, width):
    source = "def k(x: al.Array2D[al.i32], n: al.i32):\n    for j in range(n):\n        x[j, 1] = 1"
    memory = device.alloc((20,), "int32")
    kernel(source, 1)(memory[: 4 * width].reshape((4, width)), n, grid=(1,))
    with contextlib.nullcontext() if (n, width) == (4, 2) else pytest.raises(IndexError):
        device.sync()
    assert np.flatnonzero(memory.read()).tolist() == ([1, 3, 5, 7] if width == 2 else [])


def test_compensated_summation_is_not_optimised_away(device):
    source = """
def k(x: al.Array[al.f32]):
    total, lost = 0.0, 0.0
    for j in range(x.shape[0]):
        term = x[j] - lost
        more = total + term
        lost = (more - total) - term
        total = more
    x[0] = total
"""
    x = device.upload(np.array([2**24] + [1] * 1000, "float32"))
    kernel(source, 1)(x, grid=(1,))
    assert x.read()[0] == 2**24 + 1000


# Whether `x[index]` can be out of range under each guard, for some values of n and sizes of x.
GUARDS = {
    ("i < x.shape[0]", "i"): False,
    ("0 < i < x.shape[0] - 1", "i + 1"): False,
    ("0 < i < x.shape[0]", "i - 1"): False,
    ("not (n < 0 or n >= x.shape[0])", "n"): False,
    ("i < x.shape[0]", "i // 3"): False,
    ("x.shape[0] > 7", "n & 7"): False,
    ("i < min(n, x.shape[0])", "i"): False,
    ("i <= x.shape[0]", "i"): True,
    ("n < x.shape[0]", "n"): True,
    ("i < x.shape[0]", "i - 1"): True,
    ("i < x.shape[0]", "i + 1"): True,
    ("n >= 0 and n + 2 < x.shape[0]", "n"): True,
    ("i < x.shape[0] or n > 0", "i"): True,
    ("i < max(n, x.shape[0])", "i"): True,
    ("n != 0", "min(max(n, 0), x.shape[0] - 1)"): True,
    ("n != 0", "i % x.shape[0]"): True,
    ("i < x.shape[0]", "i * n"): True,
}
GUARDED = "def k(x: al.Array[al.i32], n: al.i32):\n    i = al.global_id(0)\n    if {guard}:\n        x[{index}] = 1"


@pytest.mark.parametrize(("guard", "index"), GUARDS)
def test_a_check_is_dropped_only_if_it_cannot_fail(device, guard, index):
    failures = 0
    for size, n in itertools.product((0, 9), (-(2**31), -1, 5, 20, 2**31 - 1)):
        memory = device.alloc((200,), "int32")
        kernel(GUARDED, guard=guard, index=index)(memory[64 : 64 + size], n, grid=(1,))
        try:
            device.sync()
        except IndexError:
            failures += 1
        assert not np.delete(memory.read(), range(64, 64 + size)).any()
    assert bool(failures) == GUARDS[guard, index]
    assert ("failed" in build(GUARDED, guard=guard, index=index).source("k", "cuda")) == GUARDS[guard, index]


def test_nvrtc_takes_every_kind_of_statement():
    built = [build("four", 11, dtype=dtype) for dtype in ("bool", "int8", "float16", "float32", "int64")]
    built += [build("reduce", block, dtype=dtype, width=width) for block, width, dtype in REDUCTIONS[3::4]]
    built += [build("atomics", dtype=dtype) for dtype in ("int32", "uint32", "float32")]
    built += [build("range", checked=False, dtype=dtype, step="ends[i, 2]") for dtype in ("uint32", "int64")]
    texts = [compile_cuda(module.source("k", "cuda"), "compute_90") for module in built]
    assert all(b".entry k_kernel(" in text for text in texts)
    assert b"ld.global.v4.f32" in texts[3] or b"ld.global.v4.b32" in texts[3]
