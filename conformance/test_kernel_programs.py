"""Python kernels on this backend: ids, control flow, memory, cooperation within a block, and failed checks."""

from pathlib import Path

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules, registry
from anydevice.conformance.support import in_threads, needs, noise, refused, rule, same

pytestmark = pytest.mark.usefixtures("lang")


@al.kernel(block=(4, 3, 2))
def where(out: al.Array3D[al.i32], ids: al.Array2D[al.i32]):
    x, y, z = al.global_id(0), al.global_id(1), al.global_id(2)
    out[z, y, x] += 1
    row = (z * out.shape[1] + y) * out.shape[2] + x
    for axis in al.unroll(3):
        ids[row, axis] = al.local_id(axis) + 100 * al.block_id(axis) + 10_000 * al.grid_dim(axis)


@rule("kernel-ids")
@pytest.mark.parametrize("threads", [(9, 4, 7), (1, 1, 1), (8, 6, 4), (5, 0, 2)], ids=str)
def test_ids_on_three_axes(dev, threads):
    out, ids = dev.alloc((8, 7, 10), "int32"), dev.alloc((560, 3), "int32")
    where(out, ids, threads=threads)
    at, block = np.stack(np.indices((8, 7, 10))[::-1], -1), np.array([4, 3, 2])
    ran = (at < threads).all(-1)
    same(out.read(), ran.astype(np.int32))
    expected = at % block + 100 * (at // block) + 10_000 * -(-np.array(threads) // block)
    same(ids.read(), (expected * ran[..., None]).reshape(-1, 3).astype(np.int32))


@rule("kernel-ids")
def test_a_function_returns_its_value(dev):
    @al.kernel
    def total(x: al.Array2D[al.f32], scale: al.f32) -> al.f32:
        result = 0.0
        for row in range(x.shape[0]):
            result += x[row, x.shape[1] - 1]
        return result * scale + x.size

    assert total(dev.upload(np.arange(12, dtype=np.float32).reshape(4, 3))[1:], 0.5) == 21
    assert total(dev.alloc((0, 3), "float32"), 0.5) == 0


# Python can run this as it stands, and so gives the expected values.
CONTROL = """
def steps_to_one(n):
    steps = 0
    while n > 1:
        if steps == 20:
            return -1
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps

def flow(n, out, i):
    for k in range(9):
        if k == 1:
            continue
        elif k == 4:
            break
        out[i, 0] += k
    k = -1
    while True:
        k += 1
        if k == 1:
            continue
        if k == n % 7:
            break
        if k > 8:
            break
        out[i, 1] += k
    for k in range(n, -3, -(n % 4) - 1):
        for j in range(k % 3, 5, 2):
            if j == k:
                break
            out[i, 2] += j * k
    for k in range(2147483647 - n, 2147483647, 5):
        out[i, 3] += 1
    low, high = 0, 1
    for k in range(n % 10):
        low, high = high, low + high
    out[i, 4] = low + 100 * steps_to_one(n)
    if n % 3 == 0 or (2 < n % 11 <= 6 and out[i, 1] > 5):
        return
    out[i, 5] = 1
"""


@rule("kernel-control")
def test_control_flow_that_differs_between_threads(dev):
    kernel = "def run(out: al.Array2D[al.i32]):\n    flow(al.global_id(0), out, al.global_id(0))"
    out, expected, python = dev.alloc((70, 6), "int32"), np.zeros((70, 6), np.int32), {}
    al.compile(CONTROL.replace("def ", "@al.func\ndef ") + kernel)["run"](out, threads=70)
    exec(CONTROL, python)
    for i in range(70):
        python["flow"](i, expected, i)
    same(out.read(), expected)


@rule("kernel-control")
def test_a_long_loop_is_right_or_an_error(dev):
    @al.kernel(block=1)
    def churn(out: al.Array[al.u32], turns: al.i32):
        for k in range(turns):
            out[0] = out[0] * 3 + al.u32(k)

    out, expected = dev.alloc(1, "uint32"), 0
    for k in range(200_000):
        expected = (expected * 3 + k) % 2**32
    try:
        churn(out, 200_000, threads=1)
        same(out.read(), [expected])
    except registry.DeviceError as error:
        assert "loop" in str(error) and "churn" in str(error)


@rule("kernel-names")
def test_names_that_targets_reserve(dev):
    @al.kernel(block=1)
    def switch(storage: al.Array[al.i32], loop: al.i32, _: al.i32, threadIdx: al.i32):  # noqa: N803
        kernel, float4, __global, main = loop, _, threadIdx, 4
        storage[0] = 1000 * kernel + 100 * float4 + 10 * __global + main

    @al.kernel(block=1)
    def größe(out: al.Array[al.i32], α: al.i32):
        β = α + 1
        out[1] = 10 * α + β

    out = dev.alloc(2, "int32")
    switch(out, 1, 2, 3, threads=1)
    größe(out, 1, threads=1)
    same(out.read(), [1234, 12])


@rule("kernel-storage")
def test_neighbouring_threads_store_narrow_items(dev):
    @al.kernel(block=64)
    def step(a: al.Array[al.u8], b: al.Array[al.i8], c: al.Array[al.u16], d: al.Array[al.i16], mask: al.Array[bool]):
        i = al.global_id(0)
        if mask[i]:
            a[i], b[i], c[i], d[i] = a[i] // 2 + 200, b[i] // 2 + 100, c[i] // 2 + 50_000, d[i] // 2 + 30_000
        mask[i] = not mask[i]

    hosts = [noise(2 * 303, k).view(dtype)[:303] for k, dtype in enumerate(["uint8", "int8", "uint16", "int16"])]
    mask = np.arange(303) % 5 > 0
    buffers = [dev.upload(host) for host in (*hosts, mask)]
    step(*(buffer[1:-1] for buffer in buffers), threads=301)
    changed = np.pad(mask[1:-1], 1)
    for buffer, host, gain in zip(buffers, hosts, [200, 100, 50_000, 30_000], strict=False):
        same(buffer.read(), np.where(changed, host // 2 + gain, host))
    same(buffers[4].read(), mask ^ np.pad(np.ones(301, bool), 1))


@rule("kernel-storage")
@needs("f16")
def test_neighbouring_threads_store_halves(dev):
    @al.kernel(block=64)
    def scale(x: al.Array[al.f16], by: al.f16):
        x[al.global_id(0)] *= by

    expected = np.arange(103, dtype=np.float16)
    buffer = dev.upload(expected)
    scale(buffer[1:-1], -1.5, threads=101)
    expected[1:-1] *= -1.5
    same(buffer.read(), expected)


@rule("kernel-storage")
def test_four_items_at_once_at_any_alignment(dev):
    @al.kernel(block=32)
    def turn(x: al.Array[al.f32], out: al.Array[al.f32], skip: al.i32):
        i = 4 * al.global_id(0) + skip
        a, b, c, d = al.load4(x, i)
        al.store4(out, i, (d, c, b, a))

    x = np.arange(165, dtype=np.float32)
    for start, skip in [(0, 0), (0, 1), (2, 0)]:
        out, expected, part = dev.alloc(165, "float32"), np.zeros_like(x), slice(start + skip, start + skip + 160)
        turn(dev.upload(x)[start:], out[start:], skip, threads=40)
        expected[part] = x[part].reshape(40, 4)[:, ::-1].ravel()
        same(out.read(), expected)


@rule("kernel-storage")
def test_arguments_may_be_the_same_memory(dev):
    @al.kernel
    def add(out: al.Array[al.i32], a: al.Array[al.i32], b: al.Array[al.i32]):
        i = al.global_id(0)
        out[i] = a[i] + b[i]
        out[i] = b[i]  # A compiler that takes the arrays to be separate would use the value from before the store.

    a = dev.upload(np.array([1, 2], np.int32))
    add(a, a, a, threads=2)
    same(a.read(), [2, 4])


@rule("kernel-blocks")
def test_a_scan_with_barriers_in_a_loop(dev):
    @al.kernel(block=128)
    def scan(x: al.Array[al.i32], out: al.Array[al.i32]):
        tile, own = al.shared(128, al.i32), al.local(5, al.i32)
        t, i = al.local_id(0), al.global_id(0)
        if i < x.shape[0]:
            own[x[i] % 5] += x[i]
            for k in range(5):
                tile[t] += own[k]
        reach = 1
        while reach < 128:
            al.barrier()
            before = tile[t - reach] if t >= reach else 0
            al.barrier()
            tile[t] += before
            reach *= 2
        if i < x.shape[0]:
            out[i] = tile[t]

    x, out = noise(5000).astype(np.int32), dev.empty(5000, "int32")
    for _ in range(2):  # The second finds what the first left in shared memory, unless that is zeroed.
        scan(dev.upload(x), out, threads=5000)
    same(out.read(), np.pad(x, (0, 120)).reshape(-1, 128).cumsum(1, dtype=np.int32).ravel()[:5000])


@rule("kernel-blocks")
@pytest.mark.parametrize("block", [(64, 1), (12, 6)], ids=str)
def test_reductions(dev, block):
    @al.kernel(block=block)
    def reduce(x: al.Array2D[al.f32], out: al.Array3D[al.f32]):
        b, t = al.block_id(0), al.local_id(1) * al.block_dim(0) + al.local_id(0)
        out[0, b, t] = al.block_sum(x[b, t])
        out[1, b, t] = al.block_max(x[b, t])
        out[2, b, t] = al.block_min(al.i32(x[b, t]))
        out[3, b, t] = al.block_sum(x[b, t], 8)

    count = block[0] * block[1]
    x, out = noise(3 * count).reshape(3, count).astype(np.float32) - 300, dev.empty((4, 3, count), "float32")
    reduce(dev.upload(x), out, grid=(3,))
    whole = [np.repeat(combine(x, 1, keepdims=True), count, 1) for combine in (np.sum, np.max, np.min)]
    same(out.read(), np.array([*whole, x.reshape(3, -1, 8).sum(2).repeat(8, 1)]))


@rule("kernel-atomics")
def test_atomics(dev):
    @al.kernel(block=64)
    def gather(
        x: al.Array[al.i32], s: al.Array[al.i32], u: al.Array[al.u32], f: al.Array[al.f32], old: al.Array2D[al.i32]
    ):
        i, bins = al.global_id(0), al.shared(1, al.i32)
        value = x[i]
        old[0, i] = al.atomic_add(s, 0, 1)
        old[1, i] = al.atomic_exchange(s, 1, i + 1)
        old[2, i] = al.atomic_cas(s, 2, 0, i + 1)
        al.atomic_min(s, 3, value)
        al.atomic_max(s, 4, value)
        al.atomic_xor(s, 5, value)
        al.atomic_max(u, 0, al.u32(value))
        al.atomic_or(u, 1, al.u32(1) << al.u32(i % 20))
        al.atomic_and(u, 2, ~(al.u32(1) << al.u32(i % 20)))
        al.atomic_add(f, 0, al.f32(value))
        al.atomic_min(f, 1, al.f32(value))
        al.atomic_max(f, 2, al.f32(value))
        al.atomic_add(bins, 0, value)
        al.barrier()
        if al.local_id(0) == 0:
            al.atomic_sub(s, 6, bins[0])

    count = 64 * 40
    x, old = noise(count).astype(np.int32) - 100, dev.empty((3, count), "int32")
    s, u, f = dev.alloc(7, "int32"), dev.upload(np.array([0, 0, 2**32 - 1], np.uint32)), dev.alloc(3, "float32")
    gather(dev.upload(x), s, u, f, old, threads=count)
    (tickets, swapped, compared), s = old.read(), s.read()
    same(np.sort(tickets), np.arange(count, dtype=np.int32), "add")
    same(np.sort([*swapped, s[1]]), list(range(count + 1)), "exchange")
    same(compared, np.where(np.arange(count) == s[2] - 1, 0, s[2]).tolist(), "cas")
    same(s[[0, 3, 4, 5, 6]], [count, x.min(), x.max(), np.bitwise_xor.reduce(x), -x.sum()])
    same(u.read(), [x.view(np.uint32).max(), 2**20 - 1, 2**32 - 2**20])
    same(f.read(), [x.sum(), x.min(), x.max()])


@al.kernel(block=1)
def move(a: al.Array[al.i32], src: al.i32, dst: al.i32, done: al.Array[al.i32]):
    value = a[src]
    a[dst] = value + 1
    done[0] += 1
    assert value != 13, "unlucky"


def at_line(text):
    """A pattern for an error that names the kernel `move` and its line that holds `text`."""
    lines = Path(__file__).read_text(encoding="utf-8").splitlines()
    return rf"(?s)(?=.*\bmove\b)(?=.*\b{lines.index('    ' + text) + 1}\b)"


@rule("kernel-checks")
@pytest.mark.parametrize("index", [3, -1, 2**30, -(2**31)])
def test_an_index_out_of_range_touches_nothing(dev, index):
    whole, done = dev.upload(np.arange(20, 25, dtype=np.int32)), dev.alloc(1, "int32")
    with refused(IndexError, at_line("value = a[src]")):
        move(whole[1:4], index, 0, done, threads=1)
        whole.read()
    with refused(IndexError, at_line("a[dst] = value + 1")):
        move(whole[1:4], 1, index, done, threads=1)
        dev.sync()
    same(whole.read(), [20, 1, 22, 23, 24], "the load gives 0 and the store is skipped")
    same(done.read(), [2], "a failed check does not end the kernel")


@rule("kernel-checks")
@pytest.mark.parametrize("count", [101, 110, 164])
def test_a_failure_of_any_thread_is_reported_after_a_barrier(dev, count):
    @al.kernel(block=64)
    def total(x: al.Array[al.i32], out: al.Array[al.i32], n: al.i32):
        part = 0
        for j in range(al.local_id(), n, 64):
            part += x[j]
        part = al.block_sum(part)
        if al.local_id() == 0:
            out[0], out[1] = part, part

    out = dev.alloc(2, "int32")
    with refused(IndexError, "total"):
        total(dev.upload(np.ones(100, np.int32)), out, count, grid=1)
        dev.sync()
    same(out.read(), [100, 100])


@rule("kernel-checks")
def test_each_axis_is_checked(dev):
    out, ids = dev.alloc((2, 2, 2), "int32"), dev.alloc((20, 3), "int32")
    with refused(IndexError, "where"):
        where(out, ids, threads=(3, 1, 1))
        dev.sync()
    same(out.read().ravel(), [1, 1, 0, 0, 0, 0, 0, 0])


@rule("kernel-checks")
@pytest.mark.parametrize("way", ["saved", "replayed", "on a stream", "read asynchronously", "asserted"])
def test_a_failure_is_raised_once_however_the_kernel_ran(dev, way):
    a, done = dev.upload(np.array([13, 2, 3], np.int32)), dev.alloc(1, "int32")
    function = modules.load(move.module.to_bytes())["move"] if way == "saved" else move
    with refused(*((RuntimeError, "unlucky") if way == "asserted" else (IndexError, at_line("value = a[src]")))):
        if way == "replayed":
            with dev.capture() as graph:
                function(a, 3, 1, done, threads=1)
            dev.sync()
            graph.replay()
        elif way == "on a stream":
            with dev.stream():
                function(a, 3, 1, done, threads=1)
        else:
            function(a, 0 if way == "asserted" else 3, 1, done, threads=1)
        a.read_async().result() if way == "read asynchronously" else a.read()
    function(a, 2, 2, done, threads=1)
    same(a.read()[2:], [4])


@rule("kernel-checks")
def test_a_thread_gets_its_own_failures_alone(dev):
    def work(k):
        a, done, failures = dev.alloc(3, "int32"), dev.alloc(1, "int32"), 0
        for _ in range(10):
            try:
                move(a, 3 * (k % 2), 1, done, threads=1)
                a.read()
            except IndexError:
                failures += 1
        return failures

    assert in_threads(4, work) == [0, 10, 0, 10]


@rule("kernel-checks")
def test_the_thread_that_replays_a_graph_gets_its_failure(dev):
    a, done = dev.alloc(3, "int32"), dev.alloc(1, "int32")
    with dev.capture() as graph:
        move(a, 3, 1, done, threads=1)

    def work(_):
        move(a, 0, 1, done, threads=1)
        with refused(IndexError):
            graph.replay()
            a.read()

    in_threads(1, work)


@rule("kernel-checks")
def test_a_failure_that_is_read_after_a_reset_touches_no_new_buffer(open_private):
    own = open_private()
    a, done = own.alloc(3, "int32"), own.alloc(1, "int32")
    move(a, 3, 1, done, threads=1)
    reading = a.read_async()
    own.reset()
    heirs = [own.upload(noise(16)) for _ in range(4)]
    with refused(IndexError):
        reading.result()
    for heir in heirs:
        same(heir.read(), noise(16))


@rule("kernel-checks")
def test_a_new_thread_does_not_inherit_the_failure_of_one_that_ended(dev):
    def run(index):
        a, done = dev.alloc(3, "int32"), dev.alloc(1, "int32")
        move(a, index, 1, done, threads=1)
        return a if index else a.read()

    [failed] = in_threads(1, lambda _: run(3))
    for _ in range(5):
        in_threads(1, lambda _: run(0))
    with refused(IndexError):
        dev.sync()
    same(failed.read(), [0, 1, 0])
