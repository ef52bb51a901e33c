"""What is special to the WebGPU backend. Each test runs on wgpu's private calls and on the public fallback."""

import gc
import signal
import subprocess
import sys
import threading
import time
import types
import weakref

import numpy as np
import pytest
from helpers.devices import open_or_skip

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.devices.webgpu import batch, events, transfer

wgpu = pytest.importorskip("wgpu")

AXPY = """
struct Scalars { a: i32 }
@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&y) { y[id.x] += scalars.a * x[id.x]; }
}
"""
OUT = "@group(0) @binding(0) var<storage, read_write> out: array<i32>;\n"
SHARED = "STORAGE|COPY_SRC|COPY_DST"


def function(code):
    return modules.from_source(code)["main"]


axpy = function(AXPY)


@pytest.fixture(params=["private", "public"], scope="module")
def dev(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANYDEVICE_WGPU_PUBLIC", str(int(request.param == "public")))
        with open_or_skip("webgpu") as opened:
            from anydevice.devices.webgpu import private

            if request.param == "private" and not private.is_known():
                pytest.skip(f"the private calls are not made on wgpu {wgpu.__version__}")
            assert type(opened.api._driver).__name__ == {"private": "PrivateDriver", "public": "Driver"}[request.param]
            yield opened


@pytest.fixture
def plain(dev):
    """A user's own wgpu device, with WebGPU's default of 8 storage bindings and no optional feature."""
    return dev.api.device.adapter.request_device_sync(required_limits={"max-storage-buffers-per-shader-stage": 8})


def ints(dev, *values):
    return dev.upload(np.array(values, "int32"))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def test_importing_the_backend_does_not_import_wgpu():
    code = "import sys, anydevice.devices.webgpu, anydevice.modules.reflect.wgsl; sys.exit('wgpu' in sys.modules)"
    assert run_python(code).returncode == 0


def test_a_real_gpu_ranks_first_and_is_listed_once():
    from anydevice.devices.webgpu.adapter import ranked

    kinds = [("CPU", "Vulkan"), ("DiscreteGPU", "OpenGL"), ("IntegratedGPU", "Vulkan"), ("DiscreteGPU", "Vulkan")]
    found = [types.SimpleNamespace(info={"adapter_type": kind, "backend_type": api}) for kind, api in kinds]
    assert ranked(found) == [found[3], found[2], found[0]]
    assert ranked(found[:2]) == [found[1]]


def test_bad_options_are_refused(dev):
    with pytest.raises(registry.DeviceUnavailable, match="webgpu:0"):
        devices.open("webgpu:99")
    with pytest.raises(TypeError, match="wgpu.GPUDevice"):
        devices.open("webgpu", device="gpu")


@pytest.mark.parametrize(
    ("version", "newer"),
    [("wgpu.__version__", "0.33.1"), ("anydevice.devices.webgpu.private.lib_version_info", (29, 0, 2, 0))],
)
def test_an_unknown_wgpu_falls_back_to_its_public_api(open_device, monkeypatch, version, newer):
    monkeypatch.setenv("ANYDEVICE_WGPU_PUBLIC", "0")
    monkeypatch.setattr(version, newer)
    own = open_device("webgpu")
    x = ints(own, 4)
    axpy(x, x, 2, grid=1)
    assert (type(own.api._driver).__name__, x.read().tolist()) == ("Driver", [12])


@pytest.mark.slow
def test_wgpus_variables_choose_the_adapter(dev):
    """In a process of its own, since OpenGL, once started, stays."""
    done = run_python(f"""
import os, pytest, wgpu
from anydevice import devices, modules, registry

def backend(**variables):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        with devices.open("webgpu") as dev:
            x = dev.upload([3], "int32")
            modules.from_source({AXPY!r})["main"](x, x, 2, grid=1)
            assert x.read() == 9
            return dev.api.device.adapter.info["backend_type"]

best = backend()
with pytest.raises(registry.DeviceUnavailable, match="WGPU_BACKEND_TYPE='D3D11'"):
    backend(WGPU_BACKEND_TYPE="D3D11")
with pytest.warns(RuntimeWarning, match="Vulkan, Metal"):
    assert backend(WGPU_BACKEND_TYPE="vulcan") == best
for each in sorted({{adapter.info["backend_type"] for adapter in wgpu.gpu.enumerate_adapters_sync()}}):
    try:
        assert backend(WGPU_BACKEND_TYPE=each) == each
    except registry.DeviceUnavailable as error:  # wgpu lists an OpenGL that is too old for it to open.
        assert each == "OpenGL" and "Request device failed" in str(error) and backend() == best
        continue
    assert backend(WGPUPY_WGPU_ADAPTER_NAME=f"via {{each}}", WGPU_BACKEND_TYPE="D3D11") == each
    for _ in range(12):  # OpenGL aborts if adapters are listed while wgpu's thread still polls an earlier device.
        assert (backend(WGPU_BACKEND_TYPE=each), backend()) == (each, best)
""")
    assert done.returncode == 0, done.stderr


def test_limits_are_the_adapters(dev):
    limits = dev.api.device.adapter.limits
    assert dev.attrs.max_buffers == limits["max-storage-buffers-per-shader-stage"]
    assert dev.attrs.max_threads == limits["max-compute-invocations-per-workgroup"]


def test_a_write_does_not_overtake_batched_launches(dev):
    x, y = ints(dev, 0), ints(dev, 0)
    for value in range(1, 700):
        x.write(np.array([value], "int32"))
        axpy(x, y, 1, grid=1)
    assert y.read().tolist() == [sum(range(700))]


def test_scalars_without_immediates_each_reach_their_launch(plain):
    with devices.open("webgpu", device=plain) as own:
        x, ys = ints(own, 1), [ints(own, 0), ints(own, 0)]
        for a in range(1000):
            axpy(x, ys[a % 2], a // 3, grid=1)
        assert [y.read().item() for y in ys] == [sum(a // 3 for a in range(k, 1000, 2)) for k in (0, 1)]


def test_large_uniforms_and_uploads_spill_into_further_batches(dev):
    code = OUT + "struct P { @size(60000) a: i32, b: i32 } @group(0) @binding(1) var<uniform> p: P;"
    code += "@group(2) @binding(0) var<uniform> c: i32;"
    add = function(code + "@compute @workgroup_size(1) fn main() { out[0] += p.a * p.b + c; }")
    out, others = ints(dev, 0), [dev.empty(batch.MAX_OP_BYTES // 4, "int32") for _ in range(12)]
    for i in range(60):
        add(out, i, 2, 1, grid=1)
    for i, other in enumerate(others):
        other.write(np.full(other.shape, i, "int32"))
    assert out.read().item() == sum(2 * i + 1 for i in range(60))
    assert all((other.read() == i).all() for i, other in enumerate(others))


def test_batches_are_bounded_and_start_unasked(dev):
    x, y, queue = ints(dev, 1), ints(dev, 0), dev.api._batcher
    for _ in range(3 * batch.BATCH_OPS + 5):
        axpy(x, y, 1, grid=1)
        assert len(queue.ops) <= batch.BATCH_OPS
    for _ in range(2):  # The second time, the timer has to start again.
        deadline = time.monotonic() + 30
        while (queue.ops or queue.room) and time.monotonic() < deadline:
            time.sleep(0.005)
        assert not queue.ops and not queue.room
        axpy(x, y, 1, grid=1)


def test_a_profiled_launch_is_submitted_with_both_its_timestamps(dev, monkeypatch):
    x, y, queue, submitted = ints(dev, 1), ints(dev, 0), dev.api._batcher, []
    submit = queue._submit

    def watched(commands, ops, count):
        submitted.append("".join("L" if isinstance(op[0], batch.Bound) else "-" for op in ops[:count]))
        submit(commands, ops, count)

    axpy(x, y, 1, grid=1)
    dev.event().sync()
    if not dev.api._clock.on_device:
        pytest.skip("this driver has no timestamps")
    monkeypatch.setattr(queue, "_submit", watched)
    with dev.profile():
        for _ in range(400):
            axpy(x, y, 1, grid=1)
    assert sum(ops.count("-L-") for ops in submitted) == 400  # Else the wait for the host would count as its time.


@pytest.mark.parametrize(("source", "target"), [(0, 0), (1, 1), (1, 2), (0, 3), (3, 0)])
def test_copies_of_several_chunks_at_any_alignment(dev, source, target):
    count = 2 * transfer._CHUNK_BYTES + 4 + source
    expected = np.random.default_rng(0).integers(0, 256, 2 * count + 64, "uint8")
    buffer, start = dev.upload(expected), (count + 16) // 4 * 4 + target
    buffer[start : start + count].write(buffer[source : source + count])
    expected[start : start + count] = expected[source : source + count]
    assert np.array_equal(buffer[target:].read(), expected[target:])


def test_a_large_asynchronous_read_sees_the_values_of_its_turn(dev):
    buffer = dev.upload(np.full(5 * transfer._CHUNK_BYTES, 7, "uint8"))
    pending = buffer.read_async()
    buffer.zero()
    assert not buffer[-4:].read().any()
    assert (pending.result() == 7).all()


def test_one_buffer_may_be_read_only_and_writable_at_once(dev):
    both = dev.upload(np.arange(256, dtype="int32"))
    axpy(both[:64], both[128:192], 2, grid=1)
    axpy(both[:64], both[:64], 1, grid=1)
    assert both.read()[[1, 129]].tolist() == [2, 131]


def test_one_buffer_may_be_a_uniform_and_written(dev):
    code = OUT + "@group(0) @binding(1) var<uniform> table: array<vec4i, 2>;"
    reverse = function(
        code
        + "@compute @workgroup_size(1) fn main() { for (var i = 0; i < 8; i++) { out[7 - i] = table[i / 4][i % 4]; } }"
    )
    values = ints(dev, *range(8))
    for _ in range(3):
        reverse(values, values, grid=1)
    assert values.read().tolist() == list(range(8))[::-1]


def test_vectors_are_bound_only_where_a_buffer_has_room_for_whole_ones(dev, monkeypatch):
    module = al.compile("def k(y: Array[i32]):\n    al.store4(y, y.size - 4, al.load4(y, 0))")
    shaders, compile_shader = [], dev.api._driver.shader
    monkeypatch.setattr(dev.api._driver, "shader", lambda code: shaders.append(code) or compile_shader(code))
    tight = dev.wrap(dev.api.device.create_buffer(size=36, usage=SHARED), 9, "int32")
    for y in (dev.alloc(8, "int32"), dev.alloc(9, "int32"), tight[:8], tight):
        y.write(range(y.size))
        module["k"](y, threads=1)
        assert y.read().tolist() == [*range(y.size - 4), 0, 1, 2, 3]
        if "lane_stores" not in dev.attrs.quirks:
            assert ("vec4" in shaders[-1]) == (y is not tight)


@pytest.mark.parametrize(
    "comment",
    [
        "float atomics: not needed here",
        "wide: @group(0) @binding(0) y[0] = 2;",
        "override n: u32; /* var<immediate> texture_2d",
    ],
)
def test_a_comment_stays_a_comment(dev, comment):
    y = ints(dev, 0)
    function(f"""
    @group(0) @binding(0) var<storage, read_write> y: array<i32>;
    const LOOPS_MAY_BE_CUT = true;
    @compute @workgroup_size(1) fn main() {{
        y[0] = i32(LOOPS_MAY_BE_CUT); // {comment}
    }}""")(y, grid=1)
    assert y.read().tolist() == [1]


def test_an_info_may_disagree_with_the_code_about_access(dev):
    params = [modules.Param("x", "buffer"), modules.Param("y", "buffer"), modules.Param("a", "scalar", "int32")]
    y = ints(dev, 1)
    modules.from_source(AXPY, fmap={"main": modules.FunctionInfo("main", params)})["main"](ints(dev, 2), y, 3, grid=1)
    assert y.read().tolist() == [7]


def test_a_buffer_smaller_than_an_element_fails_alone_and_an_empty_one_is_fine(dev):
    code = OUT + "@group(0) @binding(1) var<storage> rows: array<mat4x4f>;"
    count = function(code + "@compute @workgroup_size(1) fn main() { out[0] += 1 + i32(rows[0][0][0]); }")
    out = ints(dev, 0)
    count(out, dev.alloc(16), grid=1)
    count(out, dev.alloc(0), grid=1)
    with pytest.raises(registry.ArgumentError, match="main cannot take these buffers"):
        count(out, dev.alloc(4), grid=1)
    assert out.read().tolist() == [2]


def test_an_operation_that_wgpu_refuses_does_not_take_the_batch_with_it(dev):
    x, y = ints(dev, 1), ints(dev, 0)
    launch = dev.api.load("wgsl", AXPY, axpy.info)
    for blocks in (1, dev.attrs.max_grid[1] + 1, 1):
        launch((x._arg, y._arg, 1), (1, blocks, 1), (64, 1, 1), 0, None)
    with pytest.raises(registry.DeviceError, match="refused"):
        dev.sync()
    assert y.read().tolist() == [2]


def test_an_operation_on_a_freed_handle_does_not_block_the_queue(dev):
    y, api, freed = ints(dev, 3), dev.api, dev.api.alloc(4)
    api.free(freed)
    api._batcher.put([(batch.ENCODE, transfer._clear, (freed.buffer, 0, 4))])
    axpy(y, y, 1, grid=1)
    with pytest.raises(registry.DeviceError, match="refused"):
        dev.sync()
    assert y.read().tolist() == [6]


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGUSR1"), reason="this system has no SIGUSR1")
def test_ctrl_c_during_a_read_is_raised_and_loses_nothing(dev):
    done = run_python(f"""
import os, signal, threading
from anydevice import devices, modules
signal.signal(signal.SIGUSR1, signal.default_int_handler)
dev, f = devices.get("webgpu"), modules.from_source({AXPY!r})["main"]
x, y = dev.upload([1] * 2**18, "int32"), dev.alloc(2**18, "int32")
for turn in range(1, 6):
    for _ in range(20):
        f(x, y, 1, threads=x.size)
    try:
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        for _ in range(1000):
            y[:1].read()
    except KeyboardInterrupt:
        assert y[:1].read() == 20 * turn
        print("raised")
""")
    assert done.returncode == 0 and "raised" in done.stdout, done.stderr


def test_cached_bind_groups_keep_no_freed_buffer(dev):
    x, y = ints(dev, 1), dev.alloc(12345, "int32")
    axpy(x, y, 1, grid=1)
    y.view("uint8")[1:2].zero()
    gc.collect()
    dev.trim()
    groups, freed = wgpu.diagnostics.object_counts.get_dict()["BindGroup"]["count"], weakref.ref(y._arg[0].buffer)
    y.free()
    dev.trim()
    assert freed() is None
    assert wgpu.diagnostics.object_counts.get_dict()["BindGroup"]["count"] == groups - 2


def test_no_command_buffer_is_left_unsubmitted(dev):
    """wgpu would keep it, and its buffers, for ever."""

    def kept():
        return wgpu.diagnostics.wgpu_native_counts.get_dict()["CommandBuffer"]["count"]

    before, x = kept(), dev.upload(np.ones(2**18, "int32"))
    for count in (3, 2, 1):
        axpy(x[:count], x[:count], 1, grid=1)
        dev.sync()
    assert x[:4].read().tolist() == [8, 4, 2, 1]
    assert kept() == before


def test_block_sets_an_override_that_has_no_default(dev):
    code = OUT + "@id(3) override side: u32; @compute @workgroup_size(side, side)"
    mark = function(code + "fn main(@builtin(local_invocation_index) i: u32) { out[i] += 1; }")
    out = dev.alloc(10, "int32")
    mark(out, grid=1, block=(2, 2))
    with dev.capture() as graph:
        mark(out, grid=1, block=(3, 3))
    graph.replay()
    for block in [(2, 3), (2, 2, 2)]:
        with pytest.raises(ValueError, match="does not fit"):
            mark(out, grid=1, block=block)
    assert out.read().tolist() == [2] * 4 + [1] * 5 + [0]


def test_enable_subgroups_is_accepted(dev):
    if "subgroups" not in dev.attrs.features:
        pytest.skip("this adapter has no subgroups")
    out = ints(dev, 0)
    function(f"enable subgroups; {OUT} @compute @workgroup_size(4) fn main() {{ out[0] = subgroupAdd(1); }}")(
        out, grid=1
    )
    assert out.read().tolist() == [4]


def test_a_compile_error_quotes_the_users_line(dev):
    with pytest.raises(registry.CompileError, match=r"(?s):10:.*scalars\.b"):
        function("/* two\nlines */" + AXPY.replace("{ y[", "{\ny[").replace("scalars.a", "scalars.b")).__call__(
            ints(dev, 1), ints(dev, 1), 1, grid=1
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        f"out[0] = {'(' * 5000}1{')' * 5000};",
        f"out[0] = {'~ ' * 40000}out[1];",
        f"out[0] = {'max(1, out[1]) + ' * 40000}1;",
        f"var a: {'array<' * 5000}i32{', 1>' * 5000};",
        "if out[0] == 0 {}" + " else if out[0] == 1 {}" * 40000,
    ],
    ids=["brackets", "unary", "chain", "types", "else-if"],
)
def test_code_that_would_overflow_the_compilers_stack_is_refused(dev, body):
    with pytest.raises(registry.LimitError, match="2,000"):
        function(f"{OUT} @compute @workgroup_size(1) fn main() {{ {body} }}")(ints(dev, 0, 0), grid=1)


def test_eight_storage_bindings_limit_only_the_kernels_that_need_more(plain):
    def total(count):
        code = "".join(f"@group(0) @binding({i}) var<storage> x{i}: array<i32>;" for i in range(1, count))
        terms = " + ".join(f"x{i}[0]" for i in range(1, count))
        return function(f"{OUT} {code} @compute @workgroup_size(1) fn main() {{ out[0] = {terms}; }}")

    with devices.open("webgpu", device=plain) as own:
        out, one = ints(own, 0), ints(own, 1)
        total(8)(out, *[one] * 7, grid=1)
        with pytest.raises(registry.LimitError, match=r"\b9\b.*\b8\b"):
            total(9)(out, *[one] * 8, grid=1)
        assert out.read().tolist() == [7]


def test_work_on_a_wrapped_buffer_is_in_order_with_its_owners(plain):
    theirs = plain.create_buffer(size=4, usage=SHARED)
    with devices.open("webgpu", device=plain) as own:
        assert own.api.device is plain
        x, y = own.wrap(theirs, 1, "int32"), ints(own, 0)
        for value in (1, 10, 100):
            plain.queue.write_buffer(theirs, 0, np.int32([value]))
            axpy(x, y, 1, grid=1)
        axpy(own.wrap(theirs, 1, "int32"), x, 1, grid=1)
        assert plain.queue.read_buffer(theirs).cast("i")[0] == 200
        assert y.read().tolist() == [111]
    assert plain.queue.read_buffer(theirs).cast("i")[0] == 200


@pytest.mark.parametrize(("source", "target"), [(0, 4), (4, 0), (1, 5), (5, 1), (0, 1), (3, 2)])
def test_two_wrappers_of_one_buffer_may_overlap(dev, source, target):
    count = transfer._CHUNK_BYTES + 16
    expected = np.random.default_rng(0).integers(0, 256, count + 8, "uint8")
    theirs = dev.api.device.create_buffer_with_data(data=expected, usage=SHARED)
    first, second = (dev.wrap(theirs, expected.shape, "uint8") for _ in range(2))
    second[target : target + count].write(first[source : source + count])
    expected[target : target + count] = expected[source : source + count].copy()
    assert np.array_equal(first.read(), expected)


def test_a_native_buffer_shows_earlier_and_later_work(dev):
    x, y, queue = ints(dev, 1), ints(dev, 0), dev.api.device.queue
    axpy(x, y, 1, grid=1)
    with dev.capture() as graph:
        axpy(x, y, 100, grid=1)
    native = y.native
    assert queue.read_buffer(native, 0, 4).cast("i")[0] == 1
    axpy(x, y, 10, grid=1)
    assert queue.read_buffer(native, 0, 4).cast("i")[0] == 11
    graph.replay()
    assert queue.read_buffer(native, 0, 4).cast("i")[0] == 111
    graph.release()
    y.free()
    dev.trim()


def test_buffers_that_cannot_be_wrapped(dev, plain):
    make = dev.api.device.create_buffer
    for native, message in [
        (1234, "wgpu.GPUBuffer"),
        (make(size=4, usage=SHARED), "need 8"),
        (make(size=8, usage="VERTEX"), "STORAGE"),
        (make(size=8, usage=SHARED, mapped_at_creation=True), "unmap"),
        (plain.create_buffer(size=8, usage=SHARED), "of this device"),
    ]:
        with pytest.raises(registry.Error, match=message):
            dev.wrap(native, 2, "int32")
    with pytest.raises(ValueError, match="COPY_SRC"):
        dev.wrap(make(size=8, usage="STORAGE"), 2, "int32").read()


def test_a_wrapped_buffer_that_was_destroyed_never_reaches_the_queue(dev):
    theirs = dev.api.device.create_buffer(size=4, usage=SHARED)
    x, y, wrapped = ints(dev, 1), ints(dev, 0), dev.wrap(theirs, 1, "int32")
    axpy(x, wrapped, 1, grid=1)
    with dev.capture() as graph:
        wrapped.zero()
    theirs.destroy()
    axpy(x, y, 5, grid=1)
    for use in (
        lambda: axpy(x, wrapped, 1, grid=1),
        wrapped.read,
        wrapped.zero,
        lambda: y.write(wrapped),
        graph.replay,
    ):
        with pytest.raises(ValueError, match="destroyed"):
            use()
    assert y.read().tolist() == [5]


def test_a_lost_device_is_reported_as_such(plain):
    with devices.open("webgpu", device=plain) as own:
        x, y = ints(own, 1), ints(own, 0)
        axpy(x, y, 1, grid=1)
        own.sync()
        plain.destroy()
        axpy(x, y, 1, grid=1)
        for use in (y.read, own.sync, lambda: own.alloc(10**6), lambda: own.api.load("wgsl", AXPY, axpy.info)):
            with pytest.raises(registry.DeviceLost, match="devices.open"):
                use()


def test_events_time_the_device_across_pages_of_queries(dev):
    x, y = dev.alloc(2**20, "int32"), dev.alloc(2**20, "int32")
    axpy(x, y, 1, threads=x.size)
    dev.sync()
    start, marks = time.perf_counter(), [dev.event()]
    axpy(x, y, 1, threads=x.size)
    marks += [dev.event() for _ in range(600)]
    first, whole = marks[0].elapsed(marks[1]), marks[0].elapsed(marks[-1])
    assert 0 < first <= whole <= time.perf_counter() - start


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("from_the_start", [True, False])
def test_timestamps_that_resolve_to_zero_give_way_to_the_hosts_clock(dev, monkeypatch, from_the_start):
    with devices.open("webgpu") as own:
        x = ints(own, 1)
        if not from_the_start:
            own.event()
        monkeypatch.setattr(events, "_resolve", lambda *_: None)  # Its buffer stays as zeros.
        if own.api._clock.on_device:
            with pytest.warns(RuntimeWarning, match="lost a timestamp"):
                assert own.event().elapsed(own.event()) > 0
        start = own.event()
        axpy(x, x, 1, grid=1)
        end = own.event()
        assert not own.api._batcher.ops  # The host has waited for the launch.
        assert start.elapsed(end) > 0


def test_sixteen_threads_share_the_queue_and_its_staging(dev):
    results = {}

    def work(k):
        x, y = dev.upload(np.full(100_000, k, "int32")), dev.alloc(64, "int32")
        for _ in range(20):
            for _ in range(10):
                axpy(x, y, 1, grid=1)
            y.view("uint8")[5:6].write(np.uint8([k]))
            results[k] = y.read()[0], y.view("uint8").read()[5]

    threads = [threading.Thread(target=work, args=(k,)) for k in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {k: (200 * k, k) for k in range(16)}


@pytest.mark.slow
def test_exit_with_queued_work_is_quiet(dev):
    done = run_python(f"""
import os
os.environ.pop("XDG_RUNTIME_DIR", None)
from anydevice import devices, modules
dev, f = devices.get("webgpu"), modules.from_source({AXPY!r})["main"]
x, y = dev.alloc(2**21, "int32"), dev.alloc(2**21, "int32")
reads, event = [x[:4].read_async(), x.read_async()], dev.event()
for _ in range(300):
    f(x, y, 1, grid=64)
""")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.slow
def test_out_of_memory_is_a_memory_error(dev):
    if not (dev.attrs.software and sys.platform == "linux"):
        pytest.skip("only a software adapter's memory can be limited from outside")
    done = run_python("""
import resource
from anydevice import devices
dev = devices.get("webgpu")
kept = dev.upload([1, 2])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, -1))
try:
    dev.empty(dev.attrs.max_buffer_bytes, "uint8")
except MemoryError:
    print(kept.read())
""")
    assert done.stdout == "[1 2]\n", done.stderr


@pytest.mark.parametrize("dev", ["private"], indirect=True)  # The public API leaves the device in a cycle.
def test_a_dropped_device_is_released_without_a_collection(dev):
    gc.disable()
    try:
        own = open_or_skip("webgpu")
        device, x = weakref.ref(own._queue.api.device), own.upload(np.ones(2**20 + 1, "int32"))
        axpy(x, x, 1, grid=1)
        x.view("uint8")[1:2].zero()
        x.read()
        del own, x
        deadline = time.monotonic() + 10
        while device() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert device() is None
    finally:
        gc.enable()
