"""The own paths of code for gangs: lanes that part, each way to reach memory, and phases. NumPy gives the answers."""

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules, registry

pytestmark = pytest.mark.parametrize("device", ["wasm", "cpu"], indirect=True)
INTS = "x: al.Array[al.i32], out: al.Array[al.i32]"
BLOCKS = [1, 3, 8, 20, 64]  # No vectors; 4, 8 and 16 lanes; and idle lanes.


def kernel(body, params=INTS, **options):
    settings = ", ".join(f"{name}={value}" for name, value in options.items())
    return al.compile(f"@al.kernel({settings})\ndef k({params}):{body}")["k"]


def output(device, k, x, out, **launch):
    out = device.upload(out)
    k(device.upload(x), out, **launch)
    return out.read()


def numbers(count, most=40):
    return np.random.default_rng(0).integers(0, most, count, np.int32)


def test_plain_kernels_use_whole_vectors_and_no_lane_at_a_time(device):
    source = kernel("\n  i = al.global_id(0)\n  out[i] = x[i] * 3").module.source("k", "wat")
    assert "i32x4.mul" in source and "v128.store $data offset=48" in source
    assert "replace_lane" not in source


@pytest.mark.parametrize("block", BLOCKS)
def test_lanes_leave_nested_loops_in_every_way(device, block):
    body = """
    i = al.global_id(0)
    n, total, turns = x[i], 0, 0
    for a in range(n):
        if (a + n) % 5 == 0:
            continue
        b = 0
        while True:
            b += 1
            turns += 1
            if b * n % 7 == 3:
                continue
            if total > 3000 + n:
                out[i] = -turns
                return
            if b > a:
                break
            total += b
        if n % 4 == 1 and a > 9:
            break
        total += b
    out[i] = total * 1000 + turns"""
    x, expected = numbers(200), np.zeros(200, "i4")
    scope = {}
    exec(f"def k(al, x, out):{body}", scope)
    for i in range(200):
        scope["k"](type("al", (), {"global_id": lambda axis, i=i: i}), x.tolist(), expected)
    assert (expected < 0).any() and (expected > 0).any()
    np.testing.assert_array_equal(output(device, kernel(body, block=block), x, x * 0, threads=200), expected)


@pytest.mark.parametrize(
    ("start", "stop", "step"),
    [(2**31 - 40, 2**31 - 1, 7), (-(2**31) + 20, -(2**31), -9), (-(2**31), 2**31 - 1, 2**30), (0, 9, 0), (9, 0, 1)],
)
def test_a_range_does_not_wrap_at_the_ends_of_its_type(device, start, stop, step):
    k = kernel("\n  i = al.global_id(0)\n  for _ in range(x[0] + i, x[1], x[2]):\n    out[i] += 1", block=32)
    expected = [len(range(start + i, stop, step)) if step else 0 for i in range(32)]
    assert output(device, k, np.array([start, stop, step], "i4"), np.zeros(32, "i4"), threads=32).tolist() == expected


@pytest.mark.parametrize("relation", ["<", "<=", ">", ">=", "==", "!="])
@pytest.mark.parametrize(("cast", "dtype"), [("al.i32", "i4"), ("al.u32", "u4")])
def test_comparisons_of_rising_lanes_hold_where_they_wrap(device, relation, cast, dtype):
    k = kernel(f"""
    i = al.global_id(0)
    if {cast}(i + x[0]) {relation} {cast}(x[1]):
        out[i] += 1
    if {cast}(i + x[0] * 16) {relation} {cast}(x[1]):
        return
    out[i] += 2""")
    edges = np.array([0, 5, -7, -1, 2**31 - 9, 2**31 - 1, -(2**31), -(2**31) + 3, 2**27 - 1], "i4")
    for x in np.stack(np.meshgrid(edges, edges), -1).reshape(-1, 2):
        i = np.arange(40, dtype="i4")
        a, b = (eval(f"a {relation} b", {"a": (i + x[:1] * n).view(dtype), "b": x[1:].view(dtype)}) for n in (1, 16))
        np.testing.assert_array_equal(output(device, k, x, i * 0, threads=40), a + 2 * ~b, str(x))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float16", "int32", "float64"])
@pytest.mark.parametrize("index", ["i - 3", "i * 2", "90 - i", "min(i, 50) + i // 60 * i", "i * 37 % 128"])
def test_each_pattern_of_access_skips_just_the_items_out_of_range(device, dtype, index):
    array = f"al.Array[{'bool' if dtype == 'bool' else f'al.{dtype[0]}{np.dtype(dtype).itemsize * 8}'}]"
    x, i = (numbers(110) + 1).astype(dtype), np.arange(100)
    at = eval(index, {"i": i, "min": np.minimum})
    inside = (at >= 0) & (at < 110)
    scattered = np.zeros(112, dtype)
    scattered[1:-1][at[inside]] = x[at[inside]]
    for line, expected in (
        (f"out[i] = x[{index}]", np.pad(np.where(inside, x[at % 110], x.dtype.type(0)), (1, 11))),
        (f"out[{index}] = x[{index}]", scattered),
    ):
        out = device.alloc(112, dtype)
        kernel(f"\n  i = al.global_id(0)\n  {line}", f"x: {array}, out: {array}")(
            device.upload(x), out[1:-1], threads=100
        )
        with pytest.raises(IndexError):
            device.sync()
        np.testing.assert_array_equal(out.read(), expected, strict=True)


def test_a_kernel_with_many_gathers_loops_over_lanes_instead(device):
    k = kernel("\n  i = al.global_id(0)\n  for k in al.unroll(30):\n    out[i] += x[(i * 7 + k) % 50]", block=32)
    x, i = numbers(50), np.arange(45)
    expected = sum(x[(i * 7 + k) % 50] for k in range(30))
    np.testing.assert_array_equal(output(device, k, x, np.zeros(45, "i4"), threads=45), expected)


def test_a_small_power_of_a_float16_is_rounded_once(device):
    x = np.linspace(-3, 3, 256).astype("f2")
    k = kernel("\n  out[al.global_id(0)] = x[al.global_id(0)] ** 3", "x: al.Array[al.f16], out: al.Array[al.f16]")
    np.testing.assert_array_equal(output(device, k, x, x, threads=256), (x.astype("f8") ** 3).astype("f2"))


def test_every_float16_is_loaded_rounded_and_stored_as_numpy_does(device):
    halves = np.arange(2**16, dtype="u2").view("f2")
    finite = np.sort(halves[np.isfinite(halves)].astype("f8"))
    ties = np.concatenate([(finite[1:] + finite[:-1]) / 2, [65520, 1e300, np.inf, np.nan]])
    doubles = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    with np.errstate(over="ignore", invalid="ignore"):
        for x, dtype in ((halves, "f4"), (halves, "f2"), (doubles, "f2"), (doubles.astype("f4"), "f2")):
            source, target = (f"al.f{8 * np.dtype(each).itemsize}" for each in (x.dtype, dtype))
            k = kernel(
                f"\n  i = al.global_id(0)\n  out[i] = {target}(x[i])", f"x: al.Array[{source}], out: al.Array[{target}]"
            )
            actual, expected = output(device, k, x, np.zeros(x.size, dtype), threads=x.size), x.astype(dtype)
            np.testing.assert_array_equal(actual, expected)
            np.testing.assert_array_equal(np.signbit(actual[x == x]), np.signbit(expected[x == x]))


def test_dot4_is_exact_with_and_without_the_relaxed_instruction(device):
    x = np.random.default_rng(0).integers(-128, 128, (65, 4), np.int8)
    x[:2] = [[-128] * 4, [127] * 4]
    for mask, relaxed in ((0x7F7F7F7F, True), (0x7F7F7FFF, False)):
        k = kernel(f"""
        i = al.global_id(0)
        for j in al.unroll(2):
            small = x[i + j] & {mask}
            out[i] = al.dot4(x[i], small, i)""")
        words = x.view("i4").ravel()
        expected = (x[:-1].astype("i4") * (words[1:] & mask).view("i1").reshape(-1, 4)).sum(1) + np.arange(64)
        np.testing.assert_array_equal(output(device, k, words, np.zeros(64, "i4"), threads=64), expected)
        assert ("relaxed_dot" in k.module.source("k", "wat")) == relaxed


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("dtype, checked", [("i32", True), ("i32", False), ("i8", True), ("i64", False)])
def test_loads_that_overlap_share_their_vectors_until_the_index_changes(device, block, dtype, checked):
    shifts = [1, 0, -1, 2, 3, 4, 5, -3, -7, 12, 15, 17]
    body = f"""
    i = al.global_id(0) + 8
    total = {" + ".join(f"x[i + {shift}] * {k + 1}" for k, shift in enumerate(shifts))}
    i += 2
    total += x[i - 1] * 100
    out[i] = total"""
    k = kernel(body, f"x: al.Array[al.{dtype}], out: al.Array[al.i64]", block=block, checked=checked)
    x, i = numbers(130).astype(f"int{dtype[1:]}"), np.arange(100) + 8
    expected = sum(x[i + shift].astype("i8") * (k + 1) for k, shift in enumerate(shifts)) + x[i + 1].astype("i8") * 100
    assert output(device, k, x, np.ones(110, "i8"), threads=100)[10:].tolist() == expected.tolist()


def test_a_load_sees_a_store_that_follows_an_overlapping_load(device):
    k = kernel("\n  i = al.global_id(0)\n  old = out[i]\n  out[i] = x[i]\n  out[i] += old", checked=False)
    assert output(device, k, numbers(256), np.ones(256, "i4"), threads=256).tolist() == (numbers(256) + 1).tolist()


@pytest.mark.parametrize("size", [0, 100, 128, 5000, 5120])
def test_a_grid_stride_loop_covers_each_item_once_though_threads_have_returned(device, size):
    body = """
    if al.local_id(0) % 50 < 20:
        return
    total = 0
    for i in range(al.global_id(0), x.shape[0], al.grid_dim(0) * 128):
        total += x[i]
    out[al.global_id(0)] = total"""
    x, threads = numbers(size), np.arange(384)
    expected = [x[t::384].sum() * (t < 300 and t % 128 % 50 >= 20) for t in threads]
    with pytest.warns(RuntimeWarning, match="may skip items"):
        assert output(device, kernel(body, block=128), x, np.zeros(384, "i4"), threads=300).tolist() == expected


@pytest.mark.parametrize("block", [64, 72])
@pytest.mark.parametrize("fixed", [False, True])
def test_gangs_that_take_turns_at_a_loop_keep_to_its_range(device, block, fixed):
    top, x = 2**31 - 1, numbers(7)
    ranges = [(0, 1000, 128), (5, 40, 128), (9, 9, 128), (-300, -11, 128), (top - 300, top, 128)]
    ranges += [(top - 20, -top + 500, 128), (-top - 1, -top + 10, 128)]  # In the first, later threads' starts wrap.
    ranges += [] if fixed else [(900, -5, -128), (0, 50, 0), (0, 90, 3), (-top, top, 2**30 + 1), (top - 20, 5, top)]
    body = f"""
    total = 0
    for i in range(start + al.local_id(0), stop, {128 if fixed else "step"}):
        total = total * 3 + x[i % 7] + i
    out[al.local_id(0)] = total"""
    k = kernel(body, f"{INTS}, start: al.i32, stop: al.i32, step: al.i32", block=block)
    for start, stop, step in ranges:
        out, expected = device.empty(block, "int32"), np.zeros(block, "i8")
        k(device.upload(x), out, start, stop, step, threads=block)
        for t, first in enumerate((start + np.arange(block)).astype("i4")):
            for i in range(first, stop, step) if step else ():
                expected[t] = (expected[t] * 3 + x[i % 7] + i) % 2**32
        np.testing.assert_array_equal(out.read(), expected.astype("i4"), str((start, stop, step)))


@pytest.mark.parametrize("size", [64, 200, 256])
def test_a_turn_that_meets_an_edge_adds_nothing_twice(device, size):
    body = """
    total = 0
    for i in range(al.local_id(0), 256, 64):
        total += 1
        total += x[i]
        al.atomic_add(out, 64, x[i + 1])
    out[al.local_id(0)] = total"""
    x, out = numbers(size), device.upload(np.zeros(65, "i4"))
    with pytest.raises(IndexError):
        kernel(body, block=64)(device.upload(x), out, threads=64)
        device.sync()
    assert out.read().tolist() == [*(4 + x[t::64].sum() for t in range(64)), x[1:].sum()]


@pytest.mark.parametrize("block", [(20, 3, 1), (4, 2, 3), (1, 24, 1), (1, 2, 4), (32, 2, 1)])
def test_variables_outlive_barriers_in_any_shape_of_block(device, block):
    count = int(np.prod(block))
    body = f"""
    t = (al.local_id(2) * {block[1]} + al.local_id(1)) * {block[0]} + al.local_id(0)
    tile, own = al.shared({count}, al.i32), al.local(3, al.i32)
    if al.block_id(0) == 1:
        return
    value, row, rounds = x[t], al.local_id(1) * 3, 0
    while True:
        tile[t] = value
        own[value % 3] += 1
        al.barrier()
        value += tile[(t + 1) % {count}] + row
        rounds += 1
        if al.block_max(value) > 500:
            break
        al.barrier()
    out[al.block_id(0) * {count} + t] = al.block_sum(value, 4) * 100 + own[t % 3] * 10 + rounds"""
    t, x = np.arange(count), numbers(count)
    value, own, rounds = x.copy(), np.zeros((count, 3), "i4"), 0
    while value.max() <= 500:
        own[t, value % 3] += 1
        value, rounds = value + np.roll(value, -1) + t // block[0] % block[1] * 3, rounds + 1
    one = value.reshape(-1, 4).sum(1).repeat(4) * 100 + own[t, t % 3] * 10 + rounds
    actual = output(device, kernel(body, block=block), x, np.zeros(3 * count, "i4"), grid=3)
    np.testing.assert_array_equal(actual, np.concatenate([one, one * 0, one]))


def test_global_atomics_hold_across_host_threads(open_device, device):
    body = """
    i = al.global_id(0)
    al.atomic_add(out, x[i], 1.0)
    al.atomic_add(out, 4, 1.0)
    al.atomic_max(out, 5, al.f32(i))"""
    k, x = kernel(body, "x: al.Array[al.i32], out: al.Array[al.f32]"), numbers(10**6, 4)
    actual = output(open_device(device.name, threads=4), k, x, np.zeros(6, "f4"), threads=x.size)
    assert actual.tolist() == [*np.bincount(x), 10**6, 10**6 - 1]


def test_generated_code_runs_without_its_ir(device):
    k = kernel("\n  i = al.global_id(0)\n  out[i] = x[i] + 1")
    format = device.attrs.formats[0]
    alone = modules.Module(k.module.fmap, {format: {"k": k.module.source("k", format)}})["k"]
    assert output(device, alone, numbers(5), np.zeros(5, "i4"), threads=5).tolist() == (numbers(5) + 1).tolist()


@pytest.mark.slow
def test_a_kernel_with_too_many_values_is_refused(device):
    k = kernel(
        "\n  v = al.f32(x[al.global_id(0)])\n  for _ in al.unroll(900):\n    v = al.sin(v)\n  out[0] = al.i32(v)"
    )
    with pytest.raises(registry.CompileError, match=f"too long for {device.name}"):
        k.module.prebuild(device)


def test_additions_are_not_held_back_where_the_kernel_could_see_them(device):
    k = kernel("\n  al.atomic_add(out, 0, 1)\n  al.atomic_add(out, 1, x[0])", block=1)
    out = device.alloc(2, "int32")
    k(out, out, grid=100)
    assert out.read().tolist() == [100, 5050]


@pytest.mark.parametrize("rows", [3, 5000])  # Added up in scratch, and too many for that.
@pytest.mark.parametrize("dtype", ["i4", "f4"])
def test_a_histogram_adds_to_what_was_there(open_device, device, rows, dtype):
    body = "\n  i = al.global_id(0)\n  al.atomic_add(out, (x[i] // 4, x[i] % 4), 2)"
    k, x = kernel(body, f"x: al.Array[al.i32], out: al.Array2D[al.{dtype[0]}32]"), numbers(300_001, 4 * rows)
    actual = output(open_device(device.name, threads=4), k, x, np.ones((rows, 4), dtype), threads=x.size)
    np.testing.assert_array_equal(actual.ravel(), 1 + 2 * np.bincount(x, minlength=4 * rows))


def test_a_variable_may_start_as_infinity(device):
    k = kernel("\n  least = math.inf\n  for j in range(3):\n    least = min(least, x[j])\n  out[0] = al.i32(least)")
    assert output(device, k, np.array([4, 2, 3], "i4"), np.zeros(1, "i4"), threads=1) == [2]


@pytest.mark.parametrize("divisor", ["32", "-32", "x[0] * 16", "x[1] * 16", "x[2] * 16"])
def test_ids_divide_by_multiples_of_the_lanes_of_either_sign(device, divisor):
    k = kernel(f"\n  i = al.global_id(0)\n  out[i] = i // ({divisor}) * 1000 + i % ({divisor})")
    x, i = np.array([2, -2, 0], "i4"), np.arange(80, dtype="i4")
    with np.errstate(divide="ignore"):
        expected = i // eval(divisor) * 1000 + i % eval(divisor)
    np.testing.assert_array_equal(output(device, k, x, i * 0, threads=80), expected)


@pytest.mark.parametrize("block", [(16, 1), (64, 4), (8, 2)])
def test_a_row_of_gangs_goes_on_after_each_that_meets_an_edge(device, block):
    body = """
    j, i = al.global_id(0), al.global_id(1)
    if 0 < i < x.shape[0] - 1 and 37 < j < x.shape[1] - 1:
        out[i, j] += x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1]"""
    k, x = kernel(body, "x: al.Array2D[al.i32], out: al.Array2D[al.i32]", block=block), numbers((11, 300))
    expected = x.copy()
    expected[1:-1, 38:-1] += x[:-2, 38:-1] + x[2:, 38:-1] + x[1:-1, 37:-2] + x[1:-1, 39:]
    np.testing.assert_array_equal(output(device, k, x, x, threads=(300, 11)), expected)


@pytest.mark.parametrize("stray", [-1, 40, -(2**31)])
@pytest.mark.parametrize("place", [0, 261, 1999])
def test_a_striding_histogram_skips_only_an_index_out_of_range(device, stray, place):
    body = """
    for i in range(al.global_id(0), x.shape[0], al.grid_dim(0) * 128):
        al.atomic_add(out, x[i], 1)"""
    x, out = numbers(2000), device.alloc(40, "int32")
    x[place] = stray
    kernel(body, block=128)(device.upload(x), out, grid=2)
    with pytest.raises(IndexError):
        device.sync()
    np.testing.assert_array_equal(out.read(), np.bincount(np.delete(x, place)))


@pytest.mark.parametrize("block", BLOCKS)
def test_lanes_break_and_return_from_a_loop_with_no_continue(device, block):
    body = """
    i = al.global_id(0)
    turns = 0
    while True:
        turns += 1
        if turns == 30 - i % 3:
            return
        if turns > x[i]:
            break
    out[i] = turns"""
    x = numbers(200)
    expected = np.where(x + 1 < 30 - np.arange(200) % 3, x + 1, 0)
    np.testing.assert_array_equal(output(device, kernel(body, block=block), x, x * 0, threads=200), expected)


@pytest.mark.parametrize("mask", [127, ~64, ~128, -128, 191])
def test_only_a_mask_of_the_low_bits_is_a_remainder(device, mask):
    k, x = kernel(f"\n  i = al.global_id(0)\n  out[i] = x[(i + 1) & {mask}]"), numbers(601)
    np.testing.assert_array_equal(output(device, k, x, x[1:], threads=600), x[np.arange(1, 601) & mask])


def test_loads_that_overlap_may_lie_on_both_sides_of_a_clamp(device):
    body = """
    i = al.global_id(0)
    for turn in range(len(x) // 500):
        if i >= len(x):
            break
        right = x[i + 1]
        clamped = min(i + 3, len(x) // 2)
        out[i] = right + x[i] * 100 + x[clamped]
        out[i] = x[i] + out[i]"""
    x = numbers(601)
    expected = x[1:] + x[:-1] * 101 + x[np.minimum(np.arange(3, 603), 300)]
    np.testing.assert_array_equal(output(device, kernel(body), x, x[1:], threads=600), expected)
