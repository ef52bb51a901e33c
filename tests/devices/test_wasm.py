"""The wasm backend: its memory, hand-written modules, worker threads and Ctrl-C."""

import gc
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.ctrl_c import interrupted

from anydevice import modules, registry
from anydevice.devices import FunctionInfo, Param
from anydevice.devices.wasm import binary, engine, memory, program
from anydevice.modules.reflect.wasm import reflect

MEMORY = '(import "env" "memory" (memory 1))'
ADD = """(func (export "add") (param $x i32) (param $n i32) (param $grid i32) (param $block i32)
  (i32.store (local.get $x) (i32.add (i32.load (local.get $x))
    (i32.mul (local.get $n) (i32.mul (local.get $grid) (local.get $block))))))"""

# Each block adds 1 to its item. The block numbered $bad traps.
PARALLEL = f"""(module {MEMORY}
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "count.cost") (param i32 i32 f32) (result f32) (local.get 2))
  (func (export "count") (param $out i32) (param $bad i32) (param $cost f32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32) (local $at i32)
    (loop $next
      (local.set $at (i32.add (local.get $x) (i32.mul (i32.const 1000)
        (i32.add (local.get $y) (i32.mul (local.get $z) (i32.const 7))))))
      (if (i32.eq (local.get $at) (local.get $bad)) (then unreachable))
      (drop (i32.atomic.rmw.add (i32.add (local.get $out) (i32.shl (local.get $at) (i32.const 2))) (i32.const 1)))
      (br_if $next (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end))))))"""


@pytest.fixture(params=["private", "public"])
def calls(request):
    if request.param == "private" and not engine._is_known():
        pytest.skip("the private calls are not made on this wasmtime")
    return request.param


@pytest.fixture
def dev(open_device, calls, monkeypatch):
    engine.engine()  # It is made once, for all devices.
    monkeypatch.setattr(engine, "_is_known", lambda: calls == "private")
    return open_device("wasm", threads=4)


def module(*fields, **options):
    return modules.from_source(f"(module {' '.join(fields)})", **options)


def workers():
    return {thread for thread in threading.enumerate() if thread.name.removeprefix("anydevice-wasm-").isdigit()}


# Memory.


def test_freed_blocks_merge_and_are_reused():
    heap, rng, live = memory.Memory(64), random.Random(0), {}
    for _ in range(3000):
        if live and rng.random() < 0.48:
            heap.free(start := rng.choice(list(live)))
            del live[start]
        else:
            size = rng.choice([1, 64, 1000, 70_000, 2**16])
            live[heap.alloc(size)] = size
    ordered = sorted(live.items())
    assert ordered[0][0] >= 64
    assert all(start + size <= following for (start, size), (following, _) in zip(ordered, ordered[1:], strict=False))
    size = heap.size
    for start in rng.sample(list(live), len(live)):
        heap.free(start)
    assert heap.alloc(size - 2**16) == 64
    assert heap.size == size


def test_an_interrupted_change_leaves_the_allocator_sound(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    heap = memory.Memory(64)
    first, second, third = (heap.alloc(256) for _ in range(3))
    heap.free(first)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(memory, "insort", interrupt)
        heap.free(second)
    assert [heap.alloc(512), heap.alloc(64)] == [first, third + 256]


def test_addresses_past_2_gib_work_and_the_end_is_a_memory_error(dev):
    first, second = dev.empty(2**31, "uint8"), dev.empty(2**31 - 2**23, "uint8")
    top = second[-4:].view("int32")
    top.write([5])
    module(MEMORY, ADD)["add"](top, 2, grid=1, block=1)
    assert top.read() == [7]
    with pytest.raises(MemoryError):
        dev.empty(2**24, "uint8")
    first.free()
    assert not dev.alloc(2**24, "uint8").read().any()


def test_a_large_fill_keeps_its_neighbours(dev):
    buffer = dev.empty(2**27 + 9000, "uint8")
    view, marks = buffer.numpy(), [0, 2, 3, 5000, 2**26, -6, -5, -1]
    view[marks] = 9
    buffer[3:-5].zero()
    assert view[marks].tolist() == [9, 9, 0, 0, 0, 0, 9, 9]


def test_only_the_devices_own_memory_can_be_wrapped(dev):
    buffer, outside = dev.upload(np.arange(4, dtype="i4")), np.zeros(4, "i4")
    assert dev.wrap(buffer.native + 4, (2,), "int32").read().tolist() == [1, 2]
    for address, count in ((outside.ctypes.data, 4), (0, 4), (buffer.native, 2**28)):
        with pytest.raises(registry.ArgumentError, match="upload"):
            dev.wrap(address, (count,), "int32")


# Hand-written modules.


@pytest.mark.parametrize(
    "declared",
    [
        MEMORY,
        '(import "env" "memory" (memory 0 1))',
        '(import "env" "memory" (memory 40000 65536 shared))',
        '(import "js" "mem" (memory 1))',
        '(memory (export "memory") 1)',
    ],
)
def test_any_declaration_of_memory_becomes_the_devices(dev, declared):
    x = dev.upload(np.array([1], "i4"))
    module(declared, ADD)["add"](x, 2, grid=(3, 2), block=5)
    assert x.read() == [61]


@pytest.mark.parametrize(
    ("kind", "dtype", "value"),
    [
        ("i32", "int32", -(2**31)),
        ("i32", "uint32", 2**32 - 1),
        ("i32", "int8", -128),
        ("i32", "bool", True),
        ("i64", "int64", -(2**63)),
        ("i64", "uint64", 2**64 - 1),
        ("f32", "float32", 0.1),
        ("f32", "float16", 0.1),
        ("f64", "float64", 0.1),
    ],
)
def test_each_scalar_goes_in_and_comes_back(dev, kind, dtype, value):
    fmap = {"same": FunctionInfo("same", [Param("x", "scalar", dtype)], (), result=dtype)}
    same = module(f'(func (export "same") (param {kind}) (result {kind}) (local.get 0))', fmap=fmap)["same"]
    assert same(value, device=dev) == np.dtype(dtype).type(value).item()


def test_reflection_reads_text_and_binaries_alike():
    source = f"""(module {MEMORY} {ADD}
      (func (export "half") (param i64 f32) (result f64) (f64.const 0))
      (func (export "reset")) (func (export "wide") (param v128)) (func $private))"""
    fmap = reflect(source)
    assert fmap == reflect(binary.assemble(source)) == reflect("\ufeff" + source.replace("\n", "\r\n"))
    scalars = [Param("arg0", "scalar", "int64"), Param("arg1", "scalar", "float32")]
    assert fmap == {
        "add": FunctionInfo("add", [Param("x", "either", "int32"), Param("n", "either", "int32")]),
        "half": FunctionInfo("half", scalars, (), result="float64"),
        "reset": FunctionInfo("reset", (), ()),
    }
    assert [param.name for param in reflect(PARALLEL)["count"].params] == ["out", "bad", "cost"]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ('(import "wasi_snapshot_preview1" "fd_write" (func))', "wasi_snapshot_preview1.fd_write"),
        ("(memory 1)", "2 memories"),
        ('(data (i32.const 0x500000) "x")', "data segment ends at address 5,242,881"),
        ('(data (i32.add (i32.const 1) (i32.const 2)) "x")', "computed address"),
        ("(global (mut i32) (i32.const 0x800000))", "stack ends at address 8,388,608"),
        ('(global (export "anydevice.parallel") i32 (i32.const 2))', "Upgrade"),
        ('(global (export "anydevice.parallel") i32 (i32.const 1)) (data "x")', "no data segment"),
        ("(func (result i32) (f32.const 0))", "type mismatch"),
    ],
)
def test_what_cannot_run_is_refused_by_name(dev, field, message):
    with pytest.raises(registry.CompileError, match=message):
        module(MEMORY, field, ADD).prebuild(dev)


def test_an_fmap_must_fit_the_code(dev):
    with pytest.raises(registry.CompileError, match=r"takes \(i32, i32, i32, i32\).*\(f32\)"):
        module(MEMORY, ADD, fmap={"add": FunctionInfo("add", [Param("x", "scalar", "float32")])}).prebuild(dev)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('(func (export "f") unreachable)', "unreachable"),
        ('(func (export "f") (drop (i32.load (i32.const -4))))', "out of bounds"),
        ('(func (export "f") (drop (i32.div_u (i32.const 1) (i32.const 0))))', "divide by zero"),
        ('(func $f (export "f") (call $f))', "stack exhausted"),
        ('(func $trap unreachable) (start $trap) (func (export "f"))', "cannot start"),
        ('(table 4000000000 funcref) (func (export "f"))', "cannot start"),
    ],
)
def test_a_trap_is_an_error_that_the_device_survives(dev, fields, cause):
    x = dev.upload(np.array([1], "i4"))
    for _ in range(2):
        with pytest.raises(registry.DeviceError, match=cause):
            module(MEMORY, fields)["f"](device=dev)
        module(MEMORY, ADD)["add"](x, 1, grid=1, block=1)
    assert x.read() == [3]


def counter(first):
    """A module laid out as a linker would, which counts in its data segment by way of its stack."""
    return module(
        MEMORY,
        f'(global $stack (mut i32) (i32.const 66560)) (data (i32.const 1024) "\\{first:02x}")',
        """(func (export "next") (param $trap i32) (result i32)
          (global.set $stack (i32.sub (global.get $stack) (i32.const 16)))
          (i32.store (global.get $stack) (i32.add (i32.load (i32.const 1024)) (i32.const 1)))
          (i32.store (i32.const 1024) (i32.load (global.get $stack)))
          (if (local.get $trap) (then unreachable))
          (global.set $stack (i32.add (global.get $stack) (i32.const 16)))
          (i32.load (i32.const 1024)))
        (func (export "grow") (result i32)
          (i32.add (memory.size) (i32.mul (memory.grow (i32.const 1)) (i32.const 8))))""",
    )


def test_modules_with_the_same_addresses_keep_their_own_data_and_spare_the_buffers(dev):
    buffer, a, b = dev.upload(np.full(2**18, 7, "i4")), counter(10), counter(100)
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda mod: mod["next"](0, device=dev), [a, b] * 40))
    assert sorted(counts) == [*range(11, 51), *range(101, 141)]
    assert (buffer.read() == 7).all()
    assert a["grow"](device=dev) == 1 - 8  # It sees only its own page, and gets no more.


def test_a_module_starts_afresh_after_a_trap(dev):
    mod = counter(10)
    assert mod["next"](0, device=dev) == 11
    with pytest.raises(registry.DeviceError):
        mod["next"](1, device=dev)
    assert mod["next"](0, device=dev) == 11


@pytest.mark.skipif(not (shutil.which("clang") and shutil.which("wasm-ld")), reason="clang or lld is not installed")
@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,--import-memory",
        "-g",
        "-Wl,--stack-first,-z,stack-size=1048576,--strip-all",  # Rust's layout.
        "-matomics -mbulk-memory -Wl,--import-memory,--shared-memory,--max-memory=4294967296",
    ],
)
def test_what_clang_makes_runs(dev, tmp_path, flags):
    (tmp_path / "k.c").write_text("""
        static const float table[4] = {10, 20, 30, 40};
        static int calls;
        void look(float *x, int grid, int block) {
            volatile float stack[64];
            for (int i = 0; i < 64; i++) stack[i] = table[i & 3];
            for (int i = 0; i < grid * block; i++) x[i] = x[i] * 0.5f + calls;
            for (int i = 0; i < grid * block; i++) x[i] += stack[i & 63];
            calls++;
        }""")
    command = "clang --target=wasm32 -O3 -msimd128 -nostdlib -Wl,--no-entry,--export=look k.c -o k.wasm"
    subprocess.run([*command.split(), *flags.split()], cwd=tmp_path, check=True)
    look, x = modules.load(tmp_path / "k.wasm")["look"], dev.alloc(100, "float32")
    for _ in range(2):
        look(x, grid=25, block=4)
    assert x.read().tolist() == [16, 31, 46, 61] * 25


def test_immediates_that_look_like_loops_are_not_rewritten(dev):
    """0x03 is `loop` and 0x40 is `memory.grow`."""
    body = """(local v128 i32 i32 i32)
      (local.set 3 (i32.const 3)) (drop (f64.const 0x1.3400340034003p+49)) (drop (i64.const 0x4003))
      (local.set 0 (i8x16.shuffle 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 (v128.const i8x16 3 64 3 64 3 3 3 3 3 3 3 3 3 3 3 3)
        (v128.load8_lane offset=3 3 (i32.atomic.load offset=64 (i32.const 0)) (local.get 0))))
      (block (block (block (block (br_table 3 3 3 (local.get 3))))))
      (memory.fill (i32.const 3) (i32.const 0) (i32.const 3)) (atomic.fence)
      (loop (result i32) (select (result i32) (i8x16.extract_lane_u 3 (local.get 0)) (i32.const 0) (local.get 3)))"""
    assert module(MEMORY, f'(func (export "f") (result i32) {body})')["f"](device=dev) == 64


def test_damaged_binaries_give_only_our_errors():
    rng, seeds = random.Random(0), [binary.assemble(PARALLEL), binary.assemble(counter(1).source("next", "wat"))]
    refused = 0
    for _ in range(1500):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(8, len(data))
            data[at : at + rng.choice([0, 1, 1, 1, 9])] = rng.choice([rng.randbytes(1), b"\xff\xff\xff\xff\x0f", b""])
        try:
            reflect(bytes(data))
            program.Program(bytes(data))
        except registry.Error:
            refused += 1
    assert 1000 < refused < 1500


def test_a_newer_wasmtime_is_called_through_its_public_api(tmp_path):
    (tmp_path / "wasmtime-999.0.0.dist-info").mkdir()
    (tmp_path / "wasmtime-999.0.0.dist-info/METADATA").write_text("Name: wasmtime\nVersion: 999.0.0\n")
    script = f"""
import sys, wasmtime
sys.path.insert(0, {str(tmp_path)!r})
del wasmtime._ffi.dll, wasmtime._ffi.wasmtime_config_wasm_branch_hinting_set
from anydevice import devices, modules
out = devices.open("wasm", threads=2).alloc(1000, "int32")
modules.from_source({PARALLEL!r})["count"](out, -1, 1e3, grid=1000, block=1)
print(out.read().sum())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "1000\n", done.stderr


def test_the_instances_of_dropped_modules_are_let_go(dev):
    x = dev.alloc(1, "int32")
    for k in range(300):
        module(MEMORY, ADD, f"(; {k} ;)")["add"](x, 1, grid=1, block=1)
        if k % 50 == 0:
            gc.collect()
    assert x.read() == [300]
    assert all(len(context.slots) < 200 for context in dev.api._runtime._idle)


def test_a_graph_mixes_modules_with_and_without_state(dev):
    total = """(global $n (mut i32) (i32.const 1)) (func (export "f") (param $x i32) (param i32 i32)
      (i32.store (local.get $x) (i32.mul (i32.load (local.get $x)) (global.get $n)))
      (global.set $n (i32.add (global.get $n) (i32.const 1))))"""
    add, times, count = module(MEMORY, ADD)["add"], module(MEMORY, total)["f"], modules.from_source(PARALLEL)["count"]
    x, out = dev.alloc(1, "int32"), dev.alloc(1000, "int32")
    with dev.capture() as graph:
        add(x, 1, grid=1, block=1)
        times(x, grid=1, block=1)
        out.zero()
        count(out, -1, 1e3, grid=1000, block=1)
        out[:1].write(x)
    for _ in range(3):
        graph.replay()
    assert out.read().tolist() == [15] + [1] * 999


# Worker threads.


def test_workers_start_only_for_a_large_launch_and_end_with_the_device(dev):
    before, out, count = workers(), dev.alloc(1000, "int32"), modules.from_source(PARALLEL)["count"]
    count(out, -1, 1.0, grid=1000, block=1)
    assert workers() <= before
    count(out, -1, 1e3, grid=1000, block=1)
    started = workers() - before
    assert len(started) == 3
    dev.close()
    for thread in started:
        thread.join(10)
        assert not thread.is_alive()


def test_workers_that_are_still_linking_end_with_the_device_too(open_device):
    before = workers()
    for _ in range(20):
        with open_device("wasm", threads=8) as dev:
            modules.from_source(PARALLEL)["count"](dev.alloc(1000, "int32"), -1, 1e3, grid=1000, block=1)
    for thread in workers() - before:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize("cost", [0.0, 30.0, 1e4, 1e9, float("inf"), float("nan"), -1.0])
def test_each_block_runs_once_whatever_its_cost(dev, cost):
    out, count = dev.alloc((3, 7, 1000), "int32"), modules.from_source(PARALLEL)["count"]
    for _ in range(20):
        count(out, -1, cost, grid=(997, 7, 3), block=1)
    assert (out.read()[..., :997] == 20).all() and not out.read()[..., 997:].any()


def test_a_trap_on_any_thread_reaches_the_caller(dev):
    out, count = dev.alloc(10**6, "int32"), modules.from_source(PARALLEL)["count"]
    for bad in list(range(0, 10**6, 125_000)) * 3:
        with pytest.raises(registry.DeviceError, match="'count' trapped on wasm.*unreachable"):
            count(out, bad, 5.0, grid=10**6, block=1)
    out.zero()
    count(out, -1, 5.0, grid=10**6, block=1)
    assert (out.read() == 1).all()


def test_sixteen_threads_share_the_workers(dev):
    count = modules.from_source(PARALLEL)["count"]

    def job(size):
        out = dev.alloc(size, "int32")
        for _ in range(100):
            count(out, -1, 100.0, grid=size, block=1)
        return (out.read() == 100).all()

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(job, range(100, 8000, 500)))


# Ctrl-C.

ENDLESS = """
import signal, socket, sys, time
from anydevice import devices, lang, modules

dev = devices.open("wasm", threads=2)
x = dev.alloc(1, "int32")
kernel = lang.compile('''
@al.kernel(block=32)
def wait(x: al.Array[al.i32], value: al.i32):
    while x[0] != value:
        pass
''')["wait"]

def by_hand(fields):
    function = modules.from_source(f"(module {fields})")["f"]
    function.module.prebuild(dev)
    return lambda: function(device=dev)

def in_graph():
    with dev.capture() as graph:
        kernel(x, 1, grid=1)
    return graph.replay

def another_librarys_descriptor():
    time.sleep(0.01)
    ends = socket.socketpair()
    ends[1].setblocking(False)
    signal.set_wakeup_fd(ends[1].fileno())
    return ends

def stops(launch):
    try:
        print("running", flush=True)
        launch()
    except KeyboardInterrupt:
        kernel(x, 0, grid=64)
    else:
        sys.exit("it returned")

kernel(x, 0, grid=1)
stops(lambda: kernel(x, 1, grid=1))
stops(lambda: kernel(x, 1, grid=10**6))
stops(in_graph())
stops(by_hand('(func (export "f") (loop (br 0)))'))
stops(by_hand('(func $f (export "f") (return_call $f))'))
stops(by_hand('(func $s (loop (br 0))) (start $s) (func (export "f"))'))
ends = another_librarys_descriptor()
stops(lambda: kernel(x, 1, grid=1))
assert ends[0].recv(1)[0] == signal.SIGINT and signal.set_wakeup_fd(-1) == ends[1].fileno()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="there is no sending SIGINT to one process")
def test_ctrl_c_stops_endless_code_and_the_device_goes_on(calls):
    script = "from anydevice.devices.wasm import engine; engine._TESTED.clear();" * (calls == "public")
    script += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + ENDLESS
    assert interrupted(script) == 7
