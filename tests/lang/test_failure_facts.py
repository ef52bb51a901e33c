"""A failed check tells its index, axis, shape, values and thread, as the user knows them."""

import ast
import re

import numpy as np
import pytest
from helpers.devices import need
from helpers.every_device import on_every_device

from anydevice import lang as al
from anydevice import registry

pytestmark = on_every_device


def failure(device, kernel, *args, **size):
    kernel(*args, **size, device=device)
    with pytest.raises((IndexError, registry.DeviceError)) as caught:
        device.sync()
    return str(caught.value)


def facts(device, kernel, *args, **size):
    return failure(device, kernel, *args, **size).partition(" It was ")[2].removesuffix(".")


def many(device):
    """Enough threads for several to fail at once, where any can."""
    return 100 if device.name == "debug" else 200_000


def compiled(signature, *lines, options=""):
    head = [f"@al.kernel({options})\ndef k({signature}):", "i = al.global_id(0)"]
    return al.compile("\n    ".join([*head, *lines]), "job.py")["k"]


def test_the_whole_message(device):
    kernel = compiled("x: Array[f32]", "x[i] = 1")
    assert failure(device, kernel, device.alloc(1000), threads=1001) == (
        "kernel 'k' (job.py, line 4): an index of 'x' is out of range. Guard the access, or launch fewer threads. "
        "It was index 1000 on axis 0 of shape (1000,), in thread 1000."
    )


@pytest.mark.parametrize("looped", [False, True])
@pytest.mark.parametrize("access", ["y[i] = x[at[i]]", "x[at[i]] = 1", "al.atomic_add(x, at[i], 1.0)"])
def test_an_index_from_memory(device, access, looped):
    lines = ["for turn in range(n):", f"    {access}"] if looped else [access]
    kernel, x, y = (
        compiled("x: Array[f32], at: Array[i32], y: Array[f32], n: int", *lines),
        *map(device.alloc, (9, 600)),
    )
    for thread, index in (0, 9), (37, -1), (599, 2**31 - 1), (300, -(2**31)):
        at = np.zeros(600, "int32")
        at[thread] = index
        found = facts(device, kernel, x, device.upload(at), y, 2, threads=600)
        assert found == f"index {index} on axis 0 of shape (9,), in thread {thread}"
    found = facts(device, kernel, device.alloc(0), device.alloc(1, "int32"), y, 2, threads=1)
    assert found == "index 0 on axis 0 of shape (0,), in thread 0"


@pytest.mark.parametrize("options", ["", "index=al.i64"])
def test_an_index_of_64_bits_is_told_whole(device, options):
    need(device, "int64")
    kernel = compiled("x: Array2D[f32], at: Array[i64]", "x[1, at[i]] += 1", options=options)
    for x in device.alloc((2, 3)), device.alloc((3, 2)).T:
        for index in -7, 2**32 + 1, -(2**63):
            found = facts(device, kernel, x, device.upload([0, index], "int64"), threads=2)
            assert found == f"index {index} on axis 1 of shape (2, 3), in thread 1"


@pytest.mark.parametrize("shape", [(3, 70, 2), (40, 2, 3)])
@pytest.mark.parametrize("transposed", [False, True])
def test_axes_and_threads_are_the_users_in_any_arrangement(device, shape, transposed):
    lines = "j, k = al.global_id(1), al.global_id(2)", "x[i, j + (100 if (i, j, k) == (a, b, c) else 0), k] = 1"
    kernel = compiled("x: Array3D[f32], a: int, b: int, c: int", *lines, options="block=(4, 4, 2)")
    x, thread = device.alloc(shape[::-1]).T if transposed else device.alloc(shape), tuple(n - 1 for n in shape)
    found = facts(device, kernel, x, *thread, threads=shape)
    assert found == f"index {thread[1] + 100} on axis 1 of shape {shape}, in thread {thread}"


def test_a_thread_of_a_block_that_works_together(device):
    @al.kernel(block=(40, 3, 2))
    def k(x: al.Array[al.i32]):
        tile, i, j, z = al.shared((3, 40), al.i32), al.global_id(0), al.global_id(1), al.global_id(2)
        tile[al.local_id(1), al.local_id(0)] = 1
        al.barrier()
        x[0] = tile[0, 40 if (i, j, z) == (79, 4, 3) else 0] // 2

    found = facts(device, k, device.alloc(1, "int32"), grid=(2, 2, 2))
    assert found == "index 40 on axis 1 of shape (3, 40), in thread (79, 4, 3)"


def test_a_local_array_and_one_of_six_axes(device):
    kernel = compiled("n: int", "a = al.local((2, 5), i32)", "a[i % 2, i + n] = 1")
    assert facts(device, kernel, 3, threads=3) == "index 5 on axis 1 of shape (2, 5), in thread 2"
    need(device, "int64")
    lines = "j, k = al.global_id(1), al.global_id(2)", "x[i, j, k, n, n, n + i] = 1"
    kernel = compiled("x: Array[f32, 6], n: int", *lines, options="index=al.i64")
    found = facts(device, kernel, device.alloc((2, 1, 1, 4, 5, 3)), 2, threads=2)
    assert found == "index 3 on axis 5 of shape (2, 1, 1, 4, 5, 3), in thread (1, 0, 0)"


@pytest.mark.parametrize("dtype", ["float32", "uint8", "float16"])
@pytest.mark.parametrize("step", [1, 2])
def test_four_items_at_once(device, dtype, step):
    need(device, dtype)
    kernel = compiled(f'x: Array2D["{dtype}"]', "al.store4(x, (0, 0), al.load4(x, (1, 4 * i)))")
    found = facts(device, kernel, device.alloc((2, 10 * step), dtype)[:, ::step], threads=3)
    assert found == "index 8 to 11 on axis 1 of shape (2, 10), in thread 2"


@pytest.mark.parametrize("body", ["total += x[i, k]", "total = total * 3 + x[i, k]"])
def test_loops_along_rows(device, body):
    """On a CPU, the first is shared out among lanes, and the second goes through a tile."""
    lines = "total = 0", "for k in range(n if i == 21 else 200):", f"    {body}", "y[i] = total"
    x, y = device.alloc((40, 200), "int32"), device.alloc(40, "int32")
    kernel = compiled("x: Array2D[i32], y: Array[i32], n: int", *lines)
    assert facts(device, kernel, x, y, 201, threads=40) == "index 200 on axis 1 of shape (40, 200), in thread 21"
    kernel = compiled("x: Array2D[i32], y: Array[i32], n: int", lines[0], "for k in range(n):", *lines[2:])
    assert facts(device, kernel, x, y, 201, threads=40).startswith("index 200 on axis 1 of shape (40, 200), in thread")


@pytest.mark.parametrize("item", ["vec3", "vec4", "mat2"])
def test_the_axes_of_an_item_are_left_out(device, item):
    x = device.alloc((2, 5, *{"vec3": (3,), "vec4": (4,), "mat2": (2, 2)}[item]))
    for array, extent in (x, 5), (x[:, ::2], 3):
        found = facts(device, compiled(f"x: Array2D[al.{item}]", "x[1, i] = 2 * x[0, 0]"), array, threads=extent + 1)
        assert found == f"index {extent} on axis 1 of shape (2, {extent}), in thread {extent}"


def test_a_bad_component_has_the_axes_of_its_item(device):
    found = facts(device, compiled("x: Array[al.vec3]", "x[1][i] = 1"), device.alloc((2, 3)), threads=4)
    assert found == "index 3 on axis 1 of shape (2, 3), in thread 3"


def test_a_constant_index(device):
    for line, index in ("x[-3] = 1", -3), ("x[0] = al.shared(4, f32)[4]", 4):
        found = facts(device, compiled("x: Array[f32]", line), device.alloc(4), threads=1)
        assert found == f"index {index} on axis 0 of shape (4,), in thread 0"


def test_an_index_that_is_sure_to_fail(device):
    kernel = compiled("x: Array2D[f32]", "x[i, -1 - i] = 1")
    assert facts(device, kernel, device.alloc((2, 3)), threads=1) == "index -1 on axis 1 of shape (2, 3), in thread 0"


@pytest.mark.parametrize("where", range(6))
def test_each_of_many_arrays_and_ways_out(device, where):
    names = [f"x{k}" for k in range(6)]
    lines = [f"if {name}[{k} + 2 * i + n[{k}]] == 0 and n[{k}] > 0: return" for k, name in enumerate(names)]
    lines[2:] = ["for a in range(2):", "    for b in range(2):", *(f"        {line}" for line in lines[2:])]
    kernel = compiled(", ".join(f"{name}: Array[i32]" for name in [*names, "n"]), *lines, "n[6] = 1")
    arrays, n = [device.alloc(10 + k, "int32") for k in range(6)], device.upload(50 * np.eye(7, dtype="int32")[where])
    found = failure(device, kernel, *arrays, n, threads=1)
    assert f"'x{where}'" in found and f"index {50 + where} on axis 0 of shape ({10 + where},), in thread 0" in found
    assert n.read()[6] == 0


def test_the_facts_are_all_of_one_thread(device):
    kernel = compiled("x: Array[f32], y: Array[f32]", "if i % 2: x[3 * i + 9] = 1", "else: y[-1 - 5 * i] = 1")
    for _ in range(5):
        message = failure(device, kernel, device.alloc(2), device.alloc(3), threads=many(device))
        name, index, extent, i = re.search(r"of '(.)'.*index (\S+) .*\((\d+),\), in thread (\d+)", message).groups()
        i = int(i)
        assert (name, int(index), extent) == (("x", 3 * i + 9, "2") if i % 2 else ("y", -1 - 5 * i, "3"))


def test_launches_that_fail_alike_are_told_once(device):
    kernel, arrays = compiled("x: Array[f32]", "x[i] = 1"), [device.alloc(n) for n in (1, 2)]
    kernel(arrays[0], threads=2)
    assert failure(device, kernel, arrays[1], threads=3).count("It was") == 1


def test_each_call_on_host_arrays_has_its_own_facts(device):
    kernel = compiled("x: Array[f32]", "x[i] = 1")
    for n in 3, 5, 4:
        with pytest.raises(IndexError, match=rf"index {n} on axis 0 of shape \({n},\), in thread {n}"):
            kernel(np.zeros(n, "float32"), threads=n + 1, device=device)


def test_a_plain_assert_names_its_thread(device):
    assert failure(device, compiled("", "assert i != 70"), threads=99).endswith("failed. It was in thread 70.")
    assert failure(device, compiled("", "assert i != 3, 'bad'"), threads=9).endswith("failed: bad (in thread 3)")


def test_an_assert_shows_its_values(device):
    need(device, "int64", "float64")
    text = "{x[i]:.1f} {{}} \\ud800 {al.i64(i) << 40} {i > 0}" + " {al.f64(i) / 4}" * 5
    kernel = compiled("x: Array[f32]", "j = al.global_id(2)", f'assert x[i] < 1, f"{text}"', options="index=al.i64")
    message = failure(device, kernel, device.upload([0, 2.5], "float32"), threads=2)
    assert message.endswith(f"failed: 2.5 {{}} \ud800 {2**40} True{' 0.25' * 5} (in thread (1, 0, 0))")


def test_an_asserts_values_are_all_of_one_thread(device):
    kernel = compiled("", "assert i % 2, f'{(i, 2 * i, 3 * i)}'", "assert i % 2 == 0, f'{(i, -i, 7 * i, i)}'")
    for _ in range(5):
        values, i = re.search(
            r"failed: (.*) \(in thread (\d+)\)", failure(device, kernel, threads=many(device))
        ).groups()
        i = int(i)
        assert ast.literal_eval(values) == ((i, -i, 7 * i, i) if i % 2 else (i, 2 * i, 3 * i))


def test_an_assert_in_a_long_loop_names_its_own_thread(device):
    lines = "total = 0", "for k in range(x.shape[1]):", "    assert x[i, k] < 1, f'at {k}'", "    total += x[i, k]"
    values = np.zeros((5, 300), "int32")
    values[3, 277] = 1
    kernel = compiled("x: Array2D[i32], y: Array[i32]", *lines, "y[i] = total")
    message = failure(device, kernel, device.upload(values), device.alloc(5, "int32"), threads=5)
    assert message.endswith("at 277 (in thread 3)")


@pytest.mark.parametrize(
    ("body", "error", "told"),
    [
        ("j = where[i + 10] - 1; x[j] = 1", IndexError, "'where'.*index 10 on"),
        ("a = x[where[0]]; b = x[where[1]]; x[0] = a + b + where[5]", IndexError, "'x'.*index 9 on"),
        ("v = x[where[i]]; assert v > 0, f'v is {v}'", IndexError, "'x'.*index 9 on"),
        ("assert where[i] < len(x), 'mine'; x[where[i]] = 1", registry.DeviceError, "mine"),
        ("assert where[i] < len(x), f'mine is {where[i]}'; x[where[i]] = 1", registry.DeviceError, "mine is 9"),
        ("for k in range(len(where)):\n  j = where[k + 2] - 1\n  x[j] = 1", IndexError, "'where'.*index [23] on"),
        ("for k in range(len(where)): x[0] += x[where[k] % 8] + x[-k]", IndexError, "'x'.*index (4|-1) on"),
    ],
)
def test_a_threads_first_failure_is_told_and_not_what_follows_from_it(device, body, error, told):
    if device.name == "opencl" and "v is" in body:
        pytest.skip("in a plugin, an assert that shows values is told at once")
    kernel = al.compile(f"def k(x: Array[f32], where: Array[i32]):\n i = al.global_id()\n {body}")["k"]
    with pytest.raises(error, match=told):
        kernel(np.ones(3, "f4"), np.array([9, -(2**31) + 4], "i4"), threads=1, device=device)
