"""Atomics on i64 and f64."""

import numpy as np
import pytest
from helpers.devices import compile_cuda, nvrtc_or_skip
from helpers.ir_kernels import PlainC, kernel_of

from anydevice import lang as al
from anydevice import registry
from anydevice.devices.cuda import nvrtc
from anydevice.lang import cuda

DTYPES = {"i64": "int64", "f64": "float64"}
FUNCTIONS = {"add": np.add, "sub": np.subtract, "min": np.minimum, "max": np.maximum}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
BLOCK, SLOTS = 64, 5


@pytest.fixture(params=DTYPES)
def type(request, device):
    if f"atomic_{request.param}" not in device.attrs.features:
        pytest.skip(f"{device.name} has no atomics on {request.param}")
    return request.param


def values(type, shape, seed=0):
    """Both halves of each matter, and the floats add up exactly in any order."""
    bits = 63 if type == "i64" else 36
    return np.random.default_rng(seed).integers(-(2**bits), 2**bits, shape).astype(DTYPES[type])


def functions(type):
    return FUNCTIONS | BITWISE if type == "i64" else FUNCTIONS


def every_operation(type):
    """Each goes to its own row: of a buffer, and of a shared array that is then copied out."""
    names = list(functions(type))
    calls = "".join(
        f"\n    al.atomic_{name}(totals, ({k}, i % {SLOTS}), x[i])\n    al.atomic_{name}(own, ({k}, i % {SLOTS}), x[i])"
        for k, name in enumerate(names)
    )
    return f"""
@al.kernel(block={BLOCK})
def k(x: Array[{type}], start: Array2D[{type}], totals: Array2D[{type}], by_block: Array3D[{type}]):
    i, me, own = al.global_id(), al.local_id(), al.shared(({len(names)}, {SLOTS}), {type})
    if me < {len(names) * SLOTS}:
        own[me // {SLOTS}, me % {SLOTS}] = start[me // {SLOTS}, me % {SLOTS}]
    al.barrier(){calls}
    al.barrier()
    if me < {len(names) * SLOTS}:
        by_block[al.block_id(), me // {SLOTS}, me % {SLOTS}] = own[me // {SLOTS}, me % {SLOTS}]
"""


def exchanges(type):
    return f"""
def k(x: Array[{type}], slot: Array[{type}], olds: Array[{type}]):
    i = al.global_id()
    olds[i] = al.atomic_exchange(slot, 0, x[i])
"""


LOCKLESS = """
def k(total: Array[i64], step: i64):
    seen = al.i64(0)
    while True:
        found = al.atomic_cas(total, 0, seen, seen + step)
        if found == seen:
            break
        seen = found
"""


def test_every_operation_on_buffers_and_shared_arrays(device, type):
    x, start = values(type, 6 * BLOCK), values(type, (len(functions(type)), SLOTS), seed=1)
    totals, by_block = device.upload(start), device.alloc((6, *start.shape), start.dtype)
    al.compile(every_operation(type))["k"](device.upload(x), device.upload(start), totals, by_block, grid=6)

    def expected(threads):
        result = start.copy()
        for row, function in zip(result, functions(type).values(), strict=True):
            function.at(row, threads % SLOTS, x[threads])
        return result

    np.testing.assert_array_equal(totals.read(), expected(np.arange(x.size)), strict=True)
    np.testing.assert_array_equal(by_block.read(), [expected(each) for each in np.arange(x.size).reshape(6, -1)])


def test_an_exchange_loses_no_value(device, type):
    x = values(type, 1000)
    slot, olds = device.upload(x[:1] + 1), device.alloc(x.size, x.dtype)
    al.compile(exchanges(type))["k"](device.upload(x), slot, olds, threads=x.size)
    assert sorted([*olds.read(), *slot.read()]) == sorted([*x, x[0] + 1])


@pytest.mark.parametrize("type", ["i64"], indirect=True)
def test_compare_and_swap_looks_at_all_64_bits(device, type):
    total = device.alloc(1, "int64")
    al.compile(LOCKLESS)["k"](total, 2**32, threads=300)
    assert total.read() == [300 * 2**32]


def test_each_thread_is_given_the_sum_before_its_own(device, type):
    source = (
        f"def k(total: Array[{type}], olds: Array[{type}]):\n    olds[al.global_id()] = al.atomic_add(total, 0, 2**33)"
    )
    total, olds = device.alloc(1, DTYPES[type]), device.alloc(1001, DTYPES[type])
    al.compile(source)["k"](total, olds, threads=1001)
    np.testing.assert_array_equal([*np.sort(olds.read()), *total.read()], np.arange(1002) * 2**33)


@pytest.mark.parametrize("bins", [1, 37, 2**14, 2**14 + 1])  # A CPU sums up to 2**14 in a copy of its own.
def test_a_histogram_and_a_total(device, type, bins):
    source = f"""
def k(x: Array[{type}], places: Array[i32], sums: Array[{type}], total: Array[{type}], counts: Array[i32]):
    i = al.global_id()
    al.atomic_add(sums, places[i], x[i])
    al.atomic_add(total, 0, x[i])
    al.atomic_add(counts, places[i], 1)
"""
    count = 2**17 if device.name in ("cpu", "wasm") else 2000
    x, places = values(type, count), np.random.default_rng(2).integers(0, bins, count, "int32")
    x[places == 3] = 2**32  # Sums whose low word is 0.
    start = values(type, bins, seed=3)
    sums, total, counts = device.upload(start), device.alloc(1, x.dtype), device.alloc(bins, "int32")
    al.compile(source)["k"](device.upload(x), device.upload(places), sums, total, counts, threads=count)
    np.add.at(start, places, x)
    np.testing.assert_array_equal(sums.read(), start)
    np.testing.assert_array_equal(counts.read(), np.bincount(places, minlength=bins))
    assert total.read() == [x.sum()]


@pytest.mark.parametrize("type", ["f64"], indirect=True)
def test_nan_wins_and_does_not_hang(device, type):
    source = "def k(x: Array[f64], out: Array[f64]):\n    v = x[al.global_id()]\n"
    source += "".join(f"    al.atomic_{name}(out, {k}, v)\n" for k, name in enumerate(FUNCTIONS))
    x, out = np.arange(500.0), device.alloc(4, "float64")
    x[123] = np.nan
    al.compile(source)["k"](device.upload(x), out, threads=x.size)
    assert np.isnan(out.read()).all()


def test_an_index_out_of_range_touches_nothing(device, type):
    whole = device.alloc(8, DTYPES[type])
    al.compile(f"def k(x: Array[{type}]):\n    al.atomic_add(x, al.global_id(), 2**40)")["k"](whole[1:4], threads=6)
    with pytest.raises(IndexError, match="line 2"):
        device.sync()
    np.testing.assert_array_equal(whole.read(), np.array([0, 1, 1, 1, 0, 0, 0, 0]) * 2**40)


@pytest.mark.parametrize("name", DTYPES)
def test_a_device_without_them_names_the_line(open_device, name):
    pytest.importorskip("anydevice_opencl")
    device = open_device("opencl")
    x = device.alloc(4, DTYPES[name])
    with pytest.raises(registry.NotSupported, match=rf"(?s)atomic_{name}.*line 4.*al.atomic_exchange\(slot"):
        al.compile(exchanges(name))["k"](x, x, x, threads=4)


@pytest.mark.parametrize("name", DTYPES)
def test_a_printer_does_not_use_its_32_bit_forms_for_them(name):
    class Narrow(PlainC):
        forms = {"atomic_exchange": "atomic_xchg($a, $b)", "atomic_cas": "atomic_cmpxchg($a, $b, $c)"}

    with pytest.raises(registry.CompileError, match=rf"needs atomic_{name} .*line 4"):
        Narrow.generate(kernel_of(exchanges(name)))


@pytest.mark.parametrize("source", [*map(every_operation, DTYPES), *map(exchanges, DTYPES), LOCKLESS], ids=range(5))
def test_cuda_compiles(source):
    code = cuda.generate(kernel_of(source))
    assert compile_cuda(code, "sm_90") and nvrtc.compile_source(code, "sm_50", nvrtc_or_skip(12))
