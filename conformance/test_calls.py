"""The core on this backend: calling functions, recovering from errors, limits and threads."""

import pickle

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules
from anydevice.conformance.support import BLOCK, in_threads, refused, rule, same, words

# y[i] += x[i], as a person would write it. Generated code can take an offset, and this cannot.
BY_HAND = {
    "wgsl": """
        @group(0) @binding(0) var<storage, read_write> y: array<u32>;
        @group(0) @binding(1) var<storage, read> x: array<u32>;
        @compute @workgroup_size(1) fn bump(@builtin(workgroup_id) id: vec3<u32>) { y[id.x] += x[id.x]; }""",
    "cuda": "__global__ void bump(unsigned* y, const unsigned* x) { y[blockIdx.x] += x[blockIdx.x]; }",
    "wat": """(module (import "env" "memory" (memory 1))
        (func (export "bump") (param $y i32) (param $x i32) (param $grid i32) (param $block i32)
          (loop $next
            (i32.store (local.get $y) (i32.add (i32.load (local.get $y)) (i32.load (local.get $x))))
            (local.set $y (i32.add (local.get $y) (i32.const 4)))
            (local.set $x (i32.add (local.get $x) (i32.const 4)))
            (br_if $next (local.tee $grid (i32.sub (local.get $grid) (i32.const 1)))))))""",
}


@pytest.fixture(params=["probe", "by hand"])
def bump(request, dev, add):
    if request.param == "probe":
        return add
    format = next((format for format in dev.attrs.formats if format in BY_HAND), None)
    if format is None:
        pytest.skip(f"the backend declares none of the formats {tuple(BY_HAND)}")
    function = modules.from_source(BY_HAND[format])["bump"]
    return lambda y, x: function(y, x, grid=(y.size,), block=(1,))


@rule("call")
def test_any_slices_are_good_arguments(dev, bump):
    expected, other = words(200), words(200, 1)
    a, b, at = dev.upload(expected), dev.upload(other), np.s_
    for y, x in [(at[1:], at[:-1]), (at[:5], at[3:8]), (at[64:128], at[128:192]), (at[199:], at[199:])]:
        bump(a[y], b[x])
        expected[y] += other[x]
        same(a.read(), expected, f"a[{y}] += b[{x}]")
    for y, x in [(at[:], at[:]), (at[:4], at[4:8]), (at[64:128], at[:64]), (at[3:9], at[3:9]), (at[101:], at[1:100])]:
        bump(a[y], a[x])
        expected[y] += expected[x]
        same(a.read(), expected, f"a[{y}] += a[{x}]")
    same(b.read(), other)


@rule("call")
def test_a_view_at_any_byte_is_a_good_argument(dev, bump):
    expected = words(10).view(np.uint8)
    buffer = dev.upload(expected)
    bump(buffer[1:33].view("uint32"), dev.upload(words(8, 1)))
    expected[1:33] = (expected[1:33].copy().view(np.uint32) + words(8, 1)).view(np.uint8)
    same(buffer.read(), expected)


@rule("call")
def test_each_launch_sees_its_own_scalar(dev, add):
    y, x = dev.alloc((100, 4), "uint32"), dev.upload(words(4))
    for k in range(100):
        add(y[k], x, k)
    same(y.read(), np.arange(100, dtype=np.uint32)[:, None] * words(4))


@rule("call")
def test_big_endian_values_are_numbers(dev, add):
    y = dev.upload(np.array([1, 2], ">u4"))
    add(y, dev.upload(np.ones(2, np.uint32)))
    same(y.read(), [2, 3])


@rule("call")
def test_nothing_is_a_good_size(dev, probe):
    y, empty = dev.upload(words(4)), dev.alloc(0, "uint32")
    for grid in [(0,), (1, 0), (1, 1, 0)]:
        probe["probe"](y, y, 1, 1.0, 4, 1, 1, grid=grid)
    probe["probe"](empty, y[2:2], 1, 1.0, 0, 1, 1, grid=(1,))
    same(y.read(), words(4))
    same(empty.read(), np.zeros(0, np.uint32))


@rule("call")
def test_saved_and_pickled_modules_run(dev, probe):
    y = dev.upload(words(4))
    for copy in (modules.load(probe.to_bytes()), pickle.loads(pickle.dumps(probe))):
        copy.prebuild(dev)
        copy["probe"](y, y, 1, 0.0, 4, 1, 1, grid=(1,), block=BLOCK)
    same(y.read(), 4 * words(4))


@rule("call")
def test_scalars_of_any_fitting_type(dev, lang):
    @al.kernel(block=1)
    def store(f: al.f32, i: al.i32, u: al.u32, flag: bool, out: al.Array[al.u32]):
        out[0], out[1], out[2], out[3] = al.bitcast(f, al.u32), al.u32(i), u, al.u32(flag)

    out = dev.alloc(4, "uint32")
    floats = [2.5, np.float64(2.5), np.float32(2.5), 2, -0.0, -np.inf]
    signed = [np.int64(3), -1, -(2**31), 2**31 - 1, np.uint8(200), 0]
    for k, (f, i, u) in enumerate(zip(floats, signed, [0, 1, 2**31, 2**32 - 1, np.int8(5), 7], strict=True)):
        store(f, i, u, k % 2 == 1, out, threads=1)
        same(out.read(), [np.float32(f).view(np.uint32), int(i) % 2**32, u, k % 2], f"{f!r}, {i!r}, {u!r}")


@rule("call")
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_more_blocks_than_one_launch_may_have(dev, lang, axis):
    out = dev.alloc(65_540, "int32")
    count_blocks(out, grid=(1,) * axis + (65_537,))
    same(out.read(), [*range(1, 65_538), 0, 0, 0])


@al.kernel(block=1)
def count_blocks(out: al.Array[al.i32]):
    i = al.block_id(0) + al.block_id(1) + al.block_id(2)
    out[i] += i + 1


@rule("recovery")
def test_a_refused_call_runs_nothing_and_loses_nothing(dev, open_private, probe, add):
    function, y, x = probe["probe"], dev.alloc(4, "uint32"), dev.upload(words(4))
    freed, elsewhere = dev.alloc(4, "uint32"), open_private().alloc(4, "uint32")
    freed.free()
    good = {"y": y, "x": x, "a": 1, "b": 0.0, "nx": 4, "ny": 1, "nz": 1}
    cases = [
        (OverflowError, r"\bnx\b", {"nx": 2**32 + 1}),
        (OverflowError, r"\ba\b", {"a": -1}),
        (TypeError, r"\bnx\b", {"nx": 4.0}),
        (TypeError, r"\bx\b", {"x": dev.alloc(4, "int64")}),
        (TypeError, "upload", {"x": words(4).tolist()}),
        (ValueError, "freed", {"x": freed}),
        ((ValueError, TypeError), r"\bx\b", {"x": elsewhere}),
    ]
    for kind, match, change in cases:
        add(y, x)  # Still queued when the error comes.
        with refused(kind, match):
            function(*(good | change).values(), grid=(1,))
    for launch in ({"grid": (-1,)}, {"grid": (2**40,)}, {"grid": (1,), "block": (dev.attrs.max_threads + 1,)}):
        with refused((ValueError, OverflowError)):
            function(*good.values(), **launch)
    same(y.read(), len(cases) * words(4))


@rule("recovery")
def test_code_that_cannot_run_loses_nothing(dev, probe, add):
    y = dev.upload(words(4))
    for format in (dev.attrs.formats[0], "a-format-of-no-device"):
        add(y, y)
        with refused((ValueError, NotImplementedError)):
            broken = modules.Module(probe.fmap, {format: {"probe": "} this is not ( code"}})
            broken["probe"](y, y, 1, 0.0, 4, 1, 1, grid=(1,))
    same(y.read(), 4 * words(4))


def summing(count):
    """A kernel with `count` buffers, the first of which gets the sum of the others."""
    params = ", ".join(f"b{k}: al.Array[al.u32]" for k in range(count))
    body = "".join(f"    b0[0] += b{k}[0]\n" for k in range(1, count))
    return al.compile(f"@al.kernel(block=1, checked=False)\ndef total({params}):\n    pass\n{body}")["total"]


@rule("limits")
def test_many_buffers(dev, lang):
    count = min(dev.attrs.max_buffers, 32)
    buffers = [dev.upload(words(1, k)) for k in range(count)]
    summing(count)(*buffers, threads=1)
    same(buffers[0].read(), sum(words(1, k) for k in range(count)))
    if dev.attrs.max_buffers <= 128:
        with refused(ValueError, str(dev.attrs.max_buffers)):
            summing(dev.attrs.max_buffers + 1)(*buffers[:1] * (dev.attrs.max_buffers + 1), threads=1)


def reversing(block, items):
    @al.kernel(block=block)
    def reverse(out: al.Array[al.i32]):
        tile = al.shared(items, al.i32)
        t = al.local_id(0)
        tile[items - 1 - t] = t
        al.barrier()
        out[t] = tile[items - block + t]

    return reverse


@rule("limits")
def test_the_largest_block_and_most_shared_memory(dev, lang):
    # CUDA allows more than 48 KiB only as dynamic shared memory, which the language does not use.
    items = min(dev.attrs.max_shared_bytes, 48 * 1024) // 4
    block = min(dev.attrs.max_threads, dev.attrs.max_block[0], items, 1024)
    out = dev.alloc(block, "int32")
    reversing(block, items)(out, grid=(1,))
    same(out.read(), np.arange(block, dtype=np.int32)[::-1])
    with refused(ValueError, "shared"):
        reversing(block, dev.attrs.max_shared_bytes // 4 + 1)(out, grid=(1,))


@rule("core-threads")
def test_four_threads_count_to_a_thousand(dev, add):
    one = dev.upload(np.ones(1, np.uint32))

    def count(_):
        total = dev.alloc(1, "uint32")
        for _ in range(1000):
            add(total, one)
        return total.read()[0]

    assert in_threads(4, count) == [1000] * 4


@rule("core-threads")
def test_sixteen_threads_allocate_launch_and_read(dev, add):
    def work(k):
        for turn in range(10):
            count = 1 + 37 * ((k + turn) % 5)
            y = dev.alloc(count, "uint32")
            add(y, dev.upload(words(count, 100 * k + turn)), k)
            same(y.read(), k * words(count, 100 * k + turn))
            if turn == k:
                dev.trim()

    in_threads(16, work)
