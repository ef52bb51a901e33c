"""Rows, many axes, bfloat16, scalars in a device's memory, and arrays that int32 cannot count."""

import mmap
from fractions import Fraction

import numpy as np
import pytest
from helpers.devices import compile_cuda, need

from anydevice import lang as al
from anydevice import modules, registry


@al.func
def total(row: al.Array[al.f32]):
    result = 0.0
    for k in range(len(row)):
        result += row[k]
    return result


def test_a_row_is_an_array_and_keeps_its_place(device):
    @al.kernel
    def sums(cube: al.Array3D[al.f32], out: al.Array2D[al.f32]):
        i = al.global_id()
        plane, row, tile = cube[i], out[i], al.local((2, 4), al.f32)
        i += 1
        al.store4(tile[1], 0, al.load4(plane[0], 1))
        row[0] = total(plane[1]) + total(cube[i - 1, 0]) + plane.size + plane[1].shape[0]
        al.atomic_add(row, 1, total(tile[1]))
        out[i - 1][1] += 1

    cube = np.arange(30, dtype="f4").reshape(3, 2, 5)
    for view in (cube, np.asfortranarray(cube), cube[:, :, ::-1]):
        sums(view, out := np.zeros((3, 2), "f4"), threads=3, device=device)
        assert out.T.tolist() == [(view.sum((1, 2)) + 15).tolist(), (view[:, 0, 1:].sum(1) + 1).tolist()]


def test_four_items_of_a_strided_row_fail_together(device):
    @al.kernel
    def mark(x: al.Array[al.i32], at: int):
        al.store4(x, at, (1, 2, 3, 4))

    x = device.alloc(12, "int32")
    for at in (-1, 3, 2**31 - 2):
        mark(x[::2], at, threads=1)
        with pytest.raises(IndexError):
            device.sync()
    mark(x[::-2], 2, threads=1)
    assert x.read().tolist() == [0, 4, 0, 3, 0, 2, 0, 1, 0, 0, 0, 0]


def nearest_bfloat16(number):
    exact = Fraction(number)
    step = Fraction(2) ** (int(abs(exact)).bit_length() - 8)
    return float(round(exact / step) * step)


@al.kernel
def narrow(x, stored, cast):
    i = al.global_id()
    stored[i] = x[i]
    cast[i] = al.bf16(x[i])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint32", "int64"])
def test_any_number_is_rounded_to_bfloat16_once(device, dtype):
    need(device, dtype)
    bits = 23 if dtype == "float32" else 52 if dtype == "float64" else 8 * np.dtype(dtype).itemsize - 2
    halves = [odd << shift for odd in (257, 259, 511) for shift in range(1, bits - 7)]
    numbers = [sign * (half + k) for half in halves for k in (-1, 0, 1) for sign in (1, -1)[: 1 + (dtype[0] != "u")]]
    stored, cast = device.alloc(len(numbers), "bfloat16"), device.alloc(len(numbers))
    narrow(device.upload(np.array(numbers, dtype)), stored, cast, threads=len(numbers))
    expected = list(map(nearest_bfloat16, numbers))
    assert stored.read().tolist() == cast.read().tolist() == expected
    assert device.upload(np.array(numbers, dtype), "bfloat16").read().tolist() == expected
    assert [float(al.bf16(number)) for number in numbers] == expected


def test_bfloat16_in_constants_parameters_and_shared_arrays(device):
    third = al.bf16(1 / 3)

    @al.kernel(block=2)
    def turn(x: al.Array[al.bf16], by: al.bf16):
        tile, i = al.shared(2, x.dtype), al.local_id()
        tile[i] = x[i] * 257
        al.barrier()
        x[i] = tile[1 - i] / 256
        x[2 + i] = third if i else (by - 1) * 1000

    x = device.upload([1, 2, 9, 9], "bfloat16")
    turn(x, 1.001, grid=1)
    assert x.read().tolist() == [2, 1, 0, 171 / 512]
    assert compile_cuda(turn.module.source("turn", "cuda"))


@al.kernel(block=32)
def add_up(x: al.Array[al.f32], by: al.f32, turns: int):
    for _ in range(turns):
        x[al.global_id()] += by
        al.barrier()


def test_a_buffer_of_no_axes_is_read_when_the_kernel_runs(device):
    x, by, turns = device.alloc(32), device.upload(1, "bfloat16"), device.upload(2, "uint8")
    with device.capture() as graph:
        add_up(x, by, turns, grid=1)
    graph.replay()
    by.fill(10)
    turns.fill(3)
    graph.replay()
    for _ in range(2):
        add_up(x, x[5], 2, grid=1)
    assert x.read().tolist() == [32 * 9] * 32
    for wrong, text in [(by, "int32, not of bfloat16"), (device.alloc((), "int64"), "not of int64"), (x, "shape")]:
        with pytest.raises(TypeError, match=f"'turns'.*{text}"):
            add_up(x, 1.0, wrong, grid=1)


def test_hand_written_code_gets_its_value(open_device):
    dev = open_device("wasm")
    half = modules.from_source('(module (func (export "f") (param f32) (result f32) (f32.neg (local.get 0))))')["f"]
    assert half(dev.upload(2.5, "float32")) == -2.5


def test_a_loop_over_the_grid_takes_each_item_once_with_wide_ids(device):
    need(device, "i64")

    @al.kernel(block=64, index=al.i64)
    def count(x: al.Array[al.u8], counts: al.Array[al.i32]):
        for i in range(al.global_id(), x.size, al.grid_dim() * al.block_dim()):
            al.atomic_add(counts, x[i], 1)

    x, counts = (np.arange(50_000) % 7).astype("u1"), np.zeros(7, "i4")
    count(x, counts, threads=1000, device=device)
    assert counts.tolist() == np.bincount(x).tolist()


@pytest.fixture
def large(device):
    """2**32 + 2**20 bytes of zeros. On cpu, only the pages that are touched take memory."""
    count = 2**32 + 2**20
    if device.name == "cpu":
        return device.from_dlpack(np.frombuffer(mmap.mmap(-1, count, flags=mmap.MAP_PRIVATE), "u1"))
    return device.alloc(count, "uint8")


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_several_axes_reach_past_int32_by_themselves(device, large):
    @al.kernel
    def corner(x: al.Array2D[al.u8], out: al.Array[al.i32]):
        i, j = x.shape[0] - 1, x.shape[1] - 1 - al.global_id()
        x[i, j] += j % 251
        out[al.global_id()] = x[i, j] + x[i - j % 2, j * 7 % 1000]

    grid, out = large.reshape(-1, 2**20), device.alloc(100, "int32")
    corner(grid, out, threads=100)
    expected = np.arange(2**20 - 100, 2**20) % 251
    assert large[-100:].read().tolist() == expected.tolist() == out.read()[::-1].tolist()
    assert grid[::-1, -1].read().tolist() == [expected[-1]] + [0] * 4096

    @al.kernel
    def size(x: al.Array2D[al.u8]) -> al.f32:
        return x.size

    assert size(grid[:, :4]) == 4 * len(grid)
    row = al.compile("def f(x: Array3D[u8]) -> f32: return x[0].size")["f"]
    first = al.compile("def f(x: Array[u8]): x[0] = 1")["f"]
    for call in (lambda: size(grid), lambda: row(grid[None]), lambda: first(large, threads=1)):
        with pytest.raises(registry.LimitError, match="index=al.i64"):
            call()


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_one_axis_does_with_wide_ids(device, large):
    @al.kernel(index=al.i64)
    def mark(x, first):
        i = al.global_id()
        if i >= first:
            x[i] = i % 251 + (len(x) > 2**32)

    mark(large, large.size - 1000, threads=large.size + 1)
    with pytest.raises(IndexError):
        device.sync()
    assert large[-1001:].read().tolist() == [0, *(np.arange(large.size - 1000, large.size) % 251 + 1)]


def test_other_devices_say_that_they_cannot(open_device):
    dev = open_device("wasm")
    with pytest.raises(registry.LimitError, match="'x'.*cpu or cuda"):
        al.compile("def f(x: Array2D[u8]): x[0, 0] = 1")["f"](dev.empty((2, 2**30), "uint8"), threads=1)


@pytest.mark.parametrize(
    "make", [lambda: al.Array[al.f32, 7], lambda: al.Array[al.f32, 0], lambda: al.kernel(index=al.f32)]
)
def test_other_counts_of_axes_and_types_of_index_are_refused(make):
    with pytest.raises(registry.ArgumentTypeError, match="1 to 6 axes|al.i32 or al.i64"):
        make()
