"""The cpu backend: its memory, its cache, its worker threads, Ctrl-C, and its neighbours in a process."""

import gc
import importlib.util
import mmap
import os
import subprocess
import sys
import textwrap
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import ROOT
from helpers.ctrl_c import interrupted

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.devices import FunctionInfo, Param
from anydevice.devices.cpu import processor, seal

# Each block adds 1 to its item.
COUNT = """
@count.scratch = constant i64 0

define float @count.cost(ptr %arguments) {
  %place = getelementptr i64, ptr %arguments, i32 1
  %cost = load double, ptr %place
  %narrow = fptrunc double %cost to float
  ret float %narrow
}

define void @count.run(ptr %arguments, ptr %scratch, ptr %cancel, i32 %first, i32 %end, i32 %y, i32 %z) {
start:
  %out = load ptr, ptr %arguments
  br label %next
next:
  %x = phi i32 [%first, %start], [%after, %next]
  %item = getelementptr [7 x [1000 x i32]], ptr %out, i32 %z, i32 %y, i32 %x
  atomicrmw add ptr %item, i32 1 monotonic
  %after = add i32 %x, 1
  %more = icmp ult i32 %after, %end
  br i1 %more, label %next, label %done
done:
  ret void
}
"""
BUMP = "@al.kernel\ndef bump(x: Array[i32]):\n    x[al.global_id()] += 1"


@pytest.fixture
def dev(open_device):
    return open_device("cpu", threads=4)


def by_hand(code=COUNT):
    params = [Param("out", "buffer", "int32"), Param("cost", "scalar", "float32")]
    info = FunctionInfo("count", params, ("blockIdx.x", "blockIdx.y", "blockIdx.z"))
    return modules.Module({"count": info}, {"llvm-cpu": {"count": code}})["count"]


def before_return(instructions):
    return COUNT.replace("ret void", f"{instructions}\nret void")


def workers():
    return {thread for thread in threading.enumerate() if thread.name.startswith("anydevice-cpu-")}


def python(*parts, **env):
    script = "\n".join(map(textwrap.dedent, parts))
    env = os.environ | env | {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), *sys.path])}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=250, env=env)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout.split()


# Opening.


def test_it_ranks_just_after_wasm(dev, open_device):
    assert open_device("wasm").api.priority - 1 == dev.api.priority


def test_without_llvmlite_it_says_what_to_install():
    script = """
        import sys
        sys.modules["llvmlite"] = None
        from anydevice import devices, registry
        try:
            devices.get("cpu")
        except registry.DeviceUnavailable as error:
            print(error)
        print(devices.get("wasm").upload([5]).read()[0])
    """
    assert python(script)[-4:] == ["pip", "install", "'anydevice[cpu]'", "5"]


@pytest.mark.parametrize("first", ["registry.plugins()", "pass"])
def test_a_plugin_that_is_called_cpu_keeps_its_name(first):
    script = f"""
        import types, warnings
        warnings.simplefilter("error")
        from anydevice import devices, registry
        from anydevice.devices.wasm import WasmAPI
        {first}
        registry.register(types.SimpleNamespace(anydevice_backends=registry.hookimpl(lambda: {{"cpu": WasmAPI}})))
        print(type(devices.get("cpu").api).__name__, "webgpu" in registry.backend_names())
    """
    assert python(script) == ["WasmAPI", "True"]


def test_the_level_follows_from_the_features():
    sse4 = "ssse3 sse4.1 sse4.2 popcnt".split()  # noqa: SIM905
    avx2 = [*sse4, *"avx avx2 bmi bmi2 f16c fma lzcnt movbe".split()]  # noqa: SIM905
    assert processor.choose("x86_64-linux", [*sse4, "avx2", "avx512f"])[:2] == ("sse4", 128)
    assert processor.choose("x86_64-linux", [*avx2, "avxvnni"])[:3] == ("avx2", 256, {"sse4", "avx2", "vnni"})
    assert processor.choose("arm64-apple-darwin", ["dotprod"])[:3] == ("neon", 128, {"neon", "dotprod"})
    with pytest.raises(registry.DeviceUnavailable, match="does not have avx512. Choose among: sse4, avx2"):
        processor.choose("x86_64-linux", avx2, "avx512")
    with pytest.raises(registry.ArgumentError, match="level is one of"):
        processor.choose("x86_64-linux", avx2, "fast")
    with pytest.raises(registry.DeviceUnavailable, match="Use wasm"):
        processor.choose("riscv64-linux", [])


# Memory.


def test_arrays_are_shared_without_a_copy_at_any_alignment(dev):
    bump, whole = al.compile(BUMP)["bump"], np.zeros(1001, "int32")
    bump(dev.from_dlpack(whole[1:]), threads=1000)
    bump(dev.wrap(whole[3:], 998, "int32"), threads=998)
    bump(dev.wrap(whole.ctypes.data, 2, "int32"), threads=2)
    dev.sync()
    assert whole.tolist() == [1, 2, 1] + [2] * 998
    own = dev.alloc(100, "int32")
    view = np.from_dlpack(own)
    bump(own, threads=100)
    assert (view == 1).all()


@pytest.mark.parametrize("native", [16, 2**47 + 2**46, np.zeros(8, "int32")[::2], bytes(16), np.zeros(3, "int32")])
def test_memory_that_a_kernel_could_not_use_is_not_wrapped(dev, native):
    with pytest.raises(registry.ArgumentError, match="upload"):
        dev.wrap(native, 4, "int32")


def test_python_objects_are_not_wrapped(dev):
    for dtype in (object, [("n", "int64"), ("item", object)]):
        with pytest.raises(registry.ArgumentTypeError, match="Python objects"):
            dev.wrap(np.zeros(4, dtype), 4, "int32")
    assert dev.wrap(np.ones(2, [("O", "int32")]), 2, "int32").read().tolist() == [1, 1]


def test_wrapped_memory_cannot_be_moved_or_closed_until_its_buffer_ends(dev):
    for owner, end in ((bytearray(64), bytearray.clear), (mmap.mmap(-1, 64), mmap.mmap.close)):
        for buffer in [dev.wrap(owner, 16, "int32") for _ in range(2)]:
            with pytest.raises(BufferError):
                end(owner)
            buffer.free()
            dev.sync()
        end(owner)


def test_a_kernel_gets_aligned_items_of_an_array_that_is_not(dev):
    """An atomic across two lines of the cache ends the process on Arm, and on some x86 systems."""
    odd = np.zeros(9, "uint8")[1:].view("int32")
    tell = before_return("%at = ptrtoint ptr %out to i32\nstore i32 %at, ptr %out, align 1")
    by_hand(tell)(dev.from_dlpack(odd), 0, grid=1)
    assert odd[0] and odd[0] % 4 == 0


@pytest.mark.slow
def test_a_buffer_may_pass_4_gib(dev):
    if (dev.attrs.memory_bytes or 0) < 12 * 2**30:
        pytest.skip("this machine has too little memory")

    @al.kernel
    def fill(x: al.Array2D[al.i32], back: al.Array[al.i32]):
        i = al.global_id()
        x[x.shape[0] - 1, i] = i
        back[i] = x[x.shape[0] - 1, i * i % (i + 1)]

    x, back = dev.empty((5 * 2**18, 1024), "int32"), dev.alloc(32, "int32")
    fill(x, back, threads=32)
    assert x[-1].read()[:32].tolist() == list(range(32)) and back.read().tolist() == [0] + [1] * 31


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no mprotect")
@pytest.mark.parametrize("level", ["sse4", "avx2", "avx512", "neon"])
def test_no_byte_outside_an_array_is_touched(open_device, level):
    try:
        devices.open("cpu", level=level).close()
    except registry.DeviceUnavailable as absent:
        pytest.skip(str(absent))
    script = f"""
        import contextlib, functools, os
        from helpers.fuzz import kernels, ordinary
        from helpers.guarded import guarded
        from anydevice import devices, lang as al

        al.compile = functools.cache(al.compile)  # Each kernel runs twice.
        dev, first = devices.open("cpu", level="{level}"), int(os.environ.get("ANYDEVICE_FUZZ_SEED", 100))
        for seed in range(first, first + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 40))):
            print(seed, flush=True)
            for at_end in (False, True):
                place = functools.partial(guarded, dev, at_end=at_end)
                ordinary.check(dev, ordinary.make_case(seed), place)
                if seed % 8 == 0:
                    case = kernels.make_case(seed)
                    args = [place(value) if value.ndim else value.item() for _, value in case.arguments.values()]
                    with contextlib.suppress(IndexError):
                        al.compile(case.source)["fuzz"](*args, threads=case.threads)
                        dev.sync()
    """
    assert python(script)


# Code.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("nonsense", "expected top-level entity"),
        (COUNT.replace("i32 %after, %end", "i32 %after, %more"), "LLVM cannot compile"),
        (COUNT.replace("constant i64 0", "constant i32 0"), "count.scratch must have the type i64"),
        (COUNT.replace("constant i64 0", "constant i64 -1"), "cannot be -1"),
        (COUNT.replace("ptr %scratch, ", ""), "count.run must have the type"),
        (before_return("call void @llvm.amdgcn.s.barrier()") + "declare void @llvm.amdgcn.s.barrier()", "s.barrier"),
        (before_return("call void @llvm.unheard.of()") + "declare void @llvm.unheard.of()", "llvm.unheard.of"),
        (before_return('call void asm sideeffect "nonsense", ""()'), "nonsense"),
        (COUNT.replace("@count.scratch", "@other"), "must define count.run"),
        (COUNT + "declare float @sinf(float)", "links nothing in"),
        ("; needs: sve\n" + COUNT, "needs sve"),
    ],
)
def test_what_cannot_run_is_refused_by_name(dev, code, message):
    with pytest.raises(registry.CompileError, match=message):
        by_hand(code)(dev.alloc(1, "int32"), 0, grid=1)


def test_only_unedited_code_of_the_generator_is_compiled_in_this_process(dev):
    text = al.compile(BUMP).source("bump", "llvm-cpu", target=dev.attrs.target)
    assert seal.is_sealed(text)
    assert not any(map(seal.is_sealed, (text.replace("add", "sub"), text + "@more = global i32 0", COUNT, "")))


def test_a_second_process_finds_its_kernels_on_disk_and_damage_is_a_miss(dev, tmp_path):
    script = f"""
        from anydevice import devices, lang as al
        from anydevice.devices.cpu import compiler
        build = compiler.build
        compiler.build = lambda *args: print("built") or build(*args)
        al.compile({BUMP!r})["bump"](x := devices.get("cpu").alloc(1, "int32"), threads=1)
        print(x.read()[0])
    """
    first = python(script, ANYDEVICE_CACHE_DIR=str(tmp_path))
    assert first[-2:] == ["built", "1"] and python(script, ANYDEVICE_CACHE_DIR=str(tmp_path)) == ["1"]
    for entry in tmp_path.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert python(script, ANYDEVICE_CACHE_DIR=str(tmp_path)) == first


def test_dropped_kernels_are_collected_in_any_order_and_a_graph_keeps_its_own(dev):
    x = dev.alloc(64, "int32")
    with dev.capture() as graph:
        al.compile(BUMP)["bump"](x, threads=64)
    for _ in range(10):
        cycle = [al.compile(BUMP)["bump"]]
        cycle.append(cycle)
        cycle[0](x, threads=64)
        gc.collect()
    graph.replay()
    assert (x.read() == 11).all()


@pytest.mark.slow
@pytest.mark.parametrize("other", ["numba", "torch"])
@pytest.mark.parametrize("ours_first", [True, False])
def test_it_shares_a_process(dev, other, ours_first):
    if not importlib.util.find_spec(other):
        pytest.skip(f"{other} is absent")
    ours = f"""
        al.compile({BUMP!r})["bump"](devices.get("cpu").from_dlpack(x), threads=x.size)
    """
    theirs = {
        "numba": "import numba; numba.njit(parallel=True)(lambda x: np.add(x, 1, x))(x)",
        "torch": "import torch; torch.from_numpy(x).add_(1)",
    }[other]
    start = "import numpy as np; from anydevice import devices, lang as al; x = np.zeros(10**6, 'int32')"
    turns = [ours, theirs] if ours_first else [theirs, ours]
    assert python(start, *turns, *turns, "print(x.min(), x.max())") == ["4", "4"]


# Worker threads.


def test_workers_start_only_for_a_large_launch_and_end_with_the_device(dev):
    before, out, count = workers(), dev.alloc(1000, "int32"), by_hand()
    count(out, 1.0, grid=1000)
    assert workers() <= before
    count(out, 1e3, grid=1000)
    started = workers() - before
    assert len(started) == 3
    dev.close()
    for thread in started:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize("cost", [0.0, 30.0, 1e4, 1e9, float("inf"), float("nan"), -1.0])
def test_every_block_runs_once(dev, cost):
    out, count = dev.alloc((3, 7, 1000), "int32"), by_hand()
    with dev.capture() as graph:
        count(out, cost, grid=(997, 7, 3))
    for _ in range(10):
        graph.replay()
        count(out, cost, grid=(997, 7, 3))
    assert (out.read()[..., :997] == 20).all() and not out.read()[..., 997:].any()


def test_many_threads_launch_at_once(dev):
    count = by_hand()

    def job(size):
        out = dev.alloc(size, "int32")
        for _ in range(100):
            count(out, 100.0, grid=size)
        return (out.read() == 100).all()

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(job, range(100, 8000, 500)))


@pytest.mark.timeout(60)
def test_python_runs_while_a_kernel_does(dev):
    @al.kernel(block=1)
    def wait(flags: al.Array[al.i32]):
        flags[0] = 1
        while al.atomic_add(flags, 1, 0) == 0:
            pass

    flags = np.zeros(2, "int32")
    thread = threading.Thread(target=wait, args=[dev.from_dlpack(flags)], kwargs={"threads": 1}, daemon=True)
    thread.start()
    while not flags[0]:
        time.sleep(0.01)
    flags[1] = 1
    thread.join(10)
    assert not thread.is_alive()


@pytest.mark.timeout(60)
def test_closing_under_a_kernel_of_another_thread_frees_its_memory_only_afterwards(dev):
    @al.kernel(block=1)
    def wait(flags: al.Array[al.i32], x: al.Array[al.i32]):
        x[0] = flags[0] = 1
        while al.atomic_add(flags, 1, 0) == 0:
            pass

    flags, x = np.zeros(2, "int32"), dev.empty(2**20, "int32")
    memory = weakref.ref(max(dev.api._arrays.values(), key=len))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(wait, dev.from_dlpack(flags), x, threads=1)
        while not flags[0]:
            time.sleep(0.01)
        dev.close()
        kept, flags[1] = memory() is not None, 1
    assert kept and memory() is None


# Ctrl-C.

ENDLESS = """
import signal
from anydevice import devices, lang

signal.signal(signal.SIGINT, signal.default_int_handler)
x = devices.open("cpu", threads=2).alloc(1, "int32")
module = lang.compile('''
@al.kernel(block=32)
def wait(x: Array[i32], value: i32):
    while x[0] != value:
        pass

@al.kernel
def many(x: Array[i32]):
    if al.global_id(0) + al.global_id(1) < x[0]:
        x[0] = 0
''')
wait, many = module['wait'], module['many']
with x.device.capture() as graph:
    wait(x, 1, grid=1)
many(x, threads=(1000, 1000))
endless = lambda: wait(x, 1, grid=1), lambda: wait(x, 1, grid=10**6), graph.replay
for launch in (*endless, lambda: many(x, threads=(2**30, 60000))):
    try:
        print("running", flush=True)
        launch()
    except KeyboardInterrupt:
        wait(x, 0, grid=64)
    else:
        raise SystemExit("it returned")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="there is no sending SIGINT to one process")
def test_ctrl_c_stops_a_kernel_and_the_device_goes_on(dev):
    assert interrupted(ENDLESS) == 4
