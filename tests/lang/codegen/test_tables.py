"""A table that is indexed at run time is read from memory."""

import numpy as np
import pytest
from helpers.devices import compile_cuda, need
from helpers.ir_kernels import PlainC, kernel_of

from anydevice import lang as al
from anydevice.devices import Target

RNG = np.random.default_rng(0)
FLOATS = [np.inf, -np.inf, np.nan, -0.0, 0.1]
TABLES = {
    "i32": RNG.integers(-(2**31), 2**31, 70, "int32"),
    "u32": RNG.integers(0, 2**32, 70, "uint32"),
    "i64": RNG.integers(-(2**63), 2**63, 70, "int64"),
    "u8": RNG.integers(0, 256, 70, "uint8"),
    "f16": np.float16([*FLOATS, *RNG.normal(size=65)]),
    "f32": np.float32([*FLOATS, *RNG.normal(size=65)]),
    "f64": np.float64([*FLOATS, *RNG.normal(size=65)]),
    "bool": RNG.random(140) < 0.5,
}


def text(table, *lines):
    return "\n    ".join([f"T = {table}\ndef k(x: Array[i32]):", "i = al.global_id()", *lines])


def run(device, source, count):
    module, x = al.compile(source), device.alloc(count, "int32")
    assert "static const" in module.source("k", "cuda")
    module["k"](x, threads=count)
    return x.read().tolist()


@pytest.mark.parametrize("type", TABLES)
def test_a_table_of_any_type_gives_its_items(device, type):
    table = TABLES[type]
    need(device, table.dtype.name)

    @al.kernel
    def k(x: al.Array[table.dtype.type]):
        x[al.global_id()] = table[al.global_id()]

    x = device.alloc(table.size, table.dtype)
    k(x, threads=table.size)
    np.testing.assert_array_equal(x.read(), table)
    assert "static const" in k.module.source("k", "cuda")


def test_an_index_out_of_range_gives_zero_and_fails(device):
    source = text(tuple(range(1, 51)), "x[i] = T[i - 2]")
    with pytest.raises(IndexError, match="out of range"):
        run(device, source, 54)
    assert run(device, source.replace("def k", "@al.kernel(checked=False)\ndef k"), 54) == [0, 0, *range(1, 51), 0, 0]


def test_a_table_of_tuples_is_a_table_for_each_column(device):
    rows = tuple((k * k, k / 2) for k in range(40))
    assert run(device, text(rows, "a, b = T[i]", "x[i] = a + al.i32(4 * b)"), 40) == [k * k + 2 * k for k in range(40)]


@pytest.mark.parametrize("typed", ["T", "tuple(tuple(al.i32(item) for item in row) for row in T)"])
def test_a_table_of_two_axes_is_one_table(device, typed):
    grid = RNG.integers(0, 1000, (9, 11))
    source = text(grid.tolist(), f"x[i] = {typed}[i // 11][i % 11]")
    assert run(device, source, 99) == grid.reshape(-1).tolist()
    assert " ? " not in al.compile(source).source("k", "cuda").partition("static const")[2].partition("if (failed")[0]


def test_an_index_counts_as_it_was_when_the_table_was_read(device):
    lines = ["j = i", "for n in range(3):", "    item = T[j]", "    j += 1", "    x[i] += item + T[j]"]
    squares = np.arange(50) ** 2
    expected = squares[:40] + 2 * squares[1:41] + 2 * squares[2:42] + squares[3:43]
    assert run(device, text(squares.tolist(), *lines), 40) == expected.tolist()


def test_equal_tables_are_held_once(device):
    source = text(tuple(range(40)), "for n in al.unroll(3):", "    x[i] += T[i + n] + T[::-1][i]")
    assert run(device, source, 30) == [120] * 30
    assert al.compile(source).source("k", "cuda").count("static const") == 2


def test_a_small_table_stays_in_registers():
    assert "static const" not in al.compile(text(tuple(range(1, 33)), "x[i] = T[i]")).source("k", "cuda")


@pytest.mark.slow
def test_the_largest_table_leaves_no_search():
    kernel = al.compile(text(RNG.integers(0, 2**31, 4096).tolist(), "x[i] = T[x[i]]"))
    cuda = kernel.source("k", "cuda")
    assert cuda.count(" ? ") < 9 and compile_cuda(cuda).startswith(b"\x7fELF")
    assert kernel.source("k", "wat").count("local.get") < 500
    assert kernel.source("k", "wgsl", target=Target(features={"table_buffer"})).count("select(") < 9


def test_a_plugins_printer_gets_a_table_if_it_declares_constants_as_c_does():
    class Other(PlainC):
        forms = {"constant": "let $name: $T = $a"}

    kernel = kernel_of(text(tuple(range(1, 41)), "x[i] = T[i]"))
    assert "const unsigned table[42] = {" in PlainC.generate(kernel)
    assert "table" not in Other.generate(kernel)


def test_a_table_goes_with_vectors_and_with_the_same_buffer_twice(device):
    table = RNG.integers(0, 1000, 100)

    @al.kernel
    def k(x: al.Array[al.i32], y: al.Array[al.i32]):
        i = 4 * al.global_id()
        al.store4(y, i, [table[each] for each in al.load4(x, i)])

    for count in (100, 101):
        x, y = device.upload(np.arange(count, dtype="int32")), device.alloc(count, "int32")
        k(x, y, threads=25)
        k(x, x, threads=25)
        assert x.read()[:100].tolist() == y.read()[:100].tolist() == table.tolist()
