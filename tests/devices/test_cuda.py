"""What is particular to CUDA, on a real GPU. What holds on every backend is in the conformance kit."""

import contextlib
import gc
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from anydevice import devices, modules, registry
from anydevice.devices import FunctionInfo, Param
from anydevice.devices.cuda import driver, nvrtc
from anydevice.devices.cuda.transfers import CHUNK_BYTES

pytestmark = pytest.mark.parametrize("device", ["cuda"], indirect=True)

ADD = "namespace demo { __global__ void add(int* x, int by) { x[threadIdx.x] += by; } }"
SOURCE = f"""
#include <cuda_fp16.h>
{ADD}
__global__ void stall(int milliseconds) {{ for (int i = 0; i < milliseconds; ++i) __nanosleep(1000000); }}
__global__ void widths(double* out, bool a, signed char b, double c, unsigned short d, long long e, half f, float g,
                       unsigned long long h) {{
    double all[] = {{double(a), double(b), c, double(d), double(e), double(float(f)), g, double(h)}};
    out[threadIdx.x] = all[threadIdx.x];
}}
__global__ void reverse(int* x, int n) {{
    extern __shared__ int big[];
    __shared__ int length;
    length = n;
    for (int i = threadIdx.x; i < n; i += blockDim.x) big[i] = x[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = big[length - 1 - i];
}}
__global__ void __launch_bounds__(64) bounded(int* x) {{ *x = 1; }}
__global__ void twice(float4* x) {{ float4 v = *x; *x = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w); }}
__device__ int remembered;
__global__ void remember(int value) {{ remembered = value; }}
__global__ void recall(int* out) {{ *out = remembered; }}
template <class T> __global__ void negate(T* x) {{ *x = -*x; }}
template __global__ void negate<float>(float*);
"""
ONE = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def mod():
    return modules.from_source(SOURCE)


@pytest.fixture
def cu(device):
    return driver.import_bindings()


def noise(nbytes, seed=0):
    return np.frombuffer(np.random.default_rng(seed).bytes(nbytes), np.uint8)


def in_a_process(code):
    start = "import numpy as np\nfrom anydevice import devices, modules, registry\ndev = devices.get('cuda')\n"
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", start + code], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def build(device, format, tmp_path):
    capability, toolkit = device.api._context.capability, device.api._context.toolkit
    if format != "fatbin":
        return nvrtc.compile_source(ADD, f"{'sm' if format == 'cubin' else 'compute'}_{capability}", toolkit)
    if not shutil.which("nvcc"):
        pytest.skip("making a fatbin needs nvcc")
    (tmp_path / "k.cu").write_text(ADD)
    subprocess.run(["nvcc", "--fatbin", f"-arch=sm_{capability}", "k.cu"], cwd=tmp_path, check=True)
    return (tmp_path / "k.fatbin").read_bytes()


@pytest.mark.parametrize("format", ["cuda", "ptx", "cubin", "fatbin"])
def test_each_format_runs_a_kernel_by_its_name_in_the_source(device, format, tmp_path):
    code = ADD if format == "cuda" else build(device, format, tmp_path)
    info = FunctionInfo("add", [Param("x", "buffer", "int32"), Param("by", "scalar", "int32")])
    x = device.upload([1, 2], "int32")
    modules.from_source(code, fmap={"add": info} if "bin" in format else None)["add"](x, -5, grid=1, block=2)
    assert x.read().tolist() == [-4, -3]


def test_scalars_arrive_at_their_own_widths(device, mod):
    values = [True, -128, 0.1, 65535, -(2**53), 1.5, -2.25, 2**63]
    out = device.alloc(8, "float64")
    mod["widths"](out, *values, grid=1, block=8)
    assert out.read().tolist() == values


def test_a_ptx_word_is_a_buffer_or_an_integer(device):
    store = modules.from_source("""
        .version 7.0
        .target sm_75
        .address_size 64
        .entry store(.param .u64 to, .param .u64 value) {
            .reg .u64 a, b;
            ld.param.u64 a, [to];
            ld.param.u64 b, [value];
            st.u64 [a], b;
        }""")["store"]
    out = device.alloc(2, "uint64")
    store(out, 2**64 - 1, **ONE)
    store(out[1:], out, **ONE)
    assert out.read().tolist() == [2**64 - 1, out.native]


def test_templates_vectors_and_shared_variables(device, mod):
    x = device.upload([1, 2, 3, 4, 5], "float32")
    mod["negate<float>"](x, **ONE)
    mod["twice"](x[1:], **ONE)  # Not aligned for a float4.
    out = device.alloc(1, "int32")
    mod["remember"](7, device=device, **ONE)
    mod["recall"](out, **ONE)
    assert (x.read().tolist(), out.read().tolist()) == ([-1, 4, 6, 8, 10], [7])


@pytest.mark.parametrize("in_graph", [False, True])
def test_vectors_and_structs_by_value(device, in_graph):
    spread = modules.from_source("""
        struct Body { char tag; double mass; float3 at; short steps[2]; };
        __global__ void spread(double* out, float3 v, char gap, Body b, uint n) {
            out[0] = v.x, out[1] = v.y, out[2] = v.z, out[3] = gap, out[4] = b.tag, out[5] = b.mass;
            out[6] = b.at.x, out[7] = b.at.y, out[8] = b.at.z, out[9] = b.steps[0], out[10] = b.steps[1], out[11] = n;
        }""")["spread"]
    body = [("tag", "i1"), ("mass", "f8"), ("at", "f4", 3), ("steps", "i2", 2)]
    values = (5, 6, (7, 8, 9), (10, 11))
    for given in (values, np.array([values], body)[0]):
        out = device.alloc(12, "float64")
        with device.capture() if in_graph else contextlib.nullcontext() as graph:
            spread(out, (1, 2, 3), 4, given, 12, **ONE)
        if graph:
            graph.replay()
        assert out.read().tolist() == list(range(1, 13))


VARIABLES = """
namespace n { static __constant__ float weights[2][2] = {{9}}; }
__device__ int calls;
__global__ void plain(float* x) { *x = n::weights[1][0]; ++calls; }
template <class T> __global__ void scaled(T* x) { *x = 2 * n::weights[1][0]; ++calls; }
template __global__ void scaled<int>(int*);
"""


@pytest.mark.parametrize("way", ["default", "stream", "graph"])
def test_the_host_and_all_kernels_of_a_file_see_one_variable(device, way):
    module = modules.from_source(f"{VARIABLES}// {way}")
    assert module.variable("weights", device).read().tolist() == [[9, 0], [0, 0]]
    module.variable("n::weights", device).write([[1, 2], [3, 4]])
    module.variable("calls", device).write(100)
    gc.collect()
    outs = {"plain": "float32", "scaled<int>": "int32", "scaled<double>": "float64", "scaled<short>": "int16"}
    outs = {name: device.alloc(1, dtype) for name, dtype in outs.items()}
    with {"default": contextlib.nullcontext, "stream": device.stream, "graph": device.capture}[way]() as graph:
        for name, out in outs.items():
            module[name](out, **ONE)
    if way == "graph":
        graph.replay()
    assert [out.read()[0] for out in outs.values()] == [3, 6, 6, 6]
    assert module.variable("calls", device).read() == 104
    with pytest.raises(registry.NotFound, match="the code has .*calls"):
        module.variable("absent", device)


def test_a_variable_of_ptx_is_bytes_and_may_be_an_argument(device, mod):
    ptx = nvrtc.compile_source(VARIABLES, "compute_75", device.api._context.toolkit)
    calls = modules.from_source(ptx).variable("calls", device)
    gc.collect()
    mod["add"](calls.view("int32"), 258, **ONE)
    assert calls.read().tolist() == [2, 1, 0, 0]


def test_a_file_of_templates_alone_with_its_header(device, tmp_path):
    (tmp_path / "by.h").write_text("#include <cmath>\n__constant__ float by = 4;")
    (tmp_path / "k.cu").write_text(
        '#include "by.h"\ntemplate <class T> __global__ void f(T* x) { *x *= std::sqrt(by); }'
    )
    module, x = modules.load(modules.load(tmp_path / "k.cu").to_bytes()), device.upload([1], "float32")
    module["f<float>"](x, **ONE)
    module.variable("by", device).write(9)
    module["f<float>"](x, **ONE)
    assert x.read()[0] == 6


@pytest.mark.parametrize("in_graph", [False, True])
def test_dynamic_shared_memory_up_to_the_limit(device, mod, in_graph):
    n = (device.attrs.max_shared_bytes - 1024) // 4
    x = device.upload(np.arange(n, dtype="int32"))

    def run(shared_bytes):
        if not in_graph:
            return mod["reverse"](x, n, grid=1, block=256, shared_bytes=shared_bytes)
        with device.capture() as graph:
            mod["reverse"](x, n, grid=1, block=256, shared_bytes=shared_bytes)
        graph.replay()

    with pytest.raises(registry.LimitError, match="static bytes"):
        run(device.attrs.max_shared_bytes)
    run(4 * n)
    np.testing.assert_array_equal(x.read(), np.arange(n)[::-1])


def test_a_block_past_the_kernels_own_limit(device, mod):
    x = device.alloc(1, "int32")
    with pytest.raises(registry.LimitError, match="allow 64 threads"):
        mod["bounded"](x, grid=1, block=128)
    assert x.read()[0] == 0


@pytest.mark.parametrize("dtypes", [[], ["int64"], ["int32", "int32"]])
def test_a_wrong_fmap_is_an_error(device, dtypes):
    info = FunctionInfo("add", [Param("x", "buffer"), *(Param("by", "scalar", dtype) for dtype in dtypes)])
    with pytest.raises(registry.CompileError, match=r"takes 2 parameters, of \[8, 4\] bytes"):
        modules.Module({"add": info}, {"cuda": {"add": ADD}}).prebuild(device)


def test_code_that_the_driver_refuses(device):
    def load(format, code, name="add"):
        device.api.load(format, code, FunctionInfo(name))

    context = device.api._context
    ptx = nvrtc.compile_source(ADD, "compute_75", context.toolkit).decode()
    with pytest.raises(registry.CompileError, match=r"(?s)INVALID_PTX.*line \d+"):
        load("ptx", ptx.replace("ret;", "nonsense;"))
    with pytest.raises(registry.CompileError, match="newer than the driver"):
        load("ptx", re.sub(r"\.version \S+", ".version 99.0", ptx))
    with pytest.raises(registry.CompileError, match="for sm_"):
        load("cubin", nvrtc.compile_source(ADD, "sm_75" if context.capability >= 80 else "sm_90", context.toolkit))
    with pytest.raises(registry.CompileError, match="no kernel 'sub'; it has demo::add"):
        load("cuda", ADD, "sub")
    with pytest.raises(registry.CompileError, match="it has none"):
        load("cuda", "")


def test_a_gpu_that_is_not_there(device):
    with pytest.raises(registry.DeviceUnavailable, match="no cuda:99"):
        devices.open("cuda:99")


def test_a_device_that_cannot_compile_does_not_open(device):
    code = """
from anydevice import devices
from anydevice.conformance.doctor import examine
from anydevice.devices.cuda import nvrtc
nvrtc.installed = lambda newest: []
report = examine("cuda", 1)
print(devices.get().name != "cuda", report.status, "pip install" in report.stages[1].error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout == "True unavailable True\n", done.stderr


@pytest.mark.parametrize("format", ["cuda", "ptx", "cubin", "fatbin"])
def test_what_a_driver_before_12_4_cannot_list_is_read_from_the_code(device, format, tmp_path, monkeypatch):
    code = ADD if format == "cuda" else build(device, format, tmp_path)
    monkeypatch.setattr(device.api._context, "version", 12000)
    _, found = device.api._loader.find(format, code, "add")
    assert found.sizes == [8, 4]


@pytest.mark.parametrize("has_context", [False, True])
def test_the_callers_context_is_left_as_it_was(device, mod, cu, has_context):
    def work():
        theirs = driver.create_context(cu, 0) if has_context else 0
        seen = set()

        def look(result=None):
            seen.add(int(driver.call(cu, "cuCtxGetCurrent")))
            return result

        with look(devices.open("cuda")) as own:
            x = look(own.upload(np.zeros(CHUNK_BYTES, "int32")))
            with look(own.stream()), own.capture() as graph:
                mod["add"](x, 1, **ONE)
            look(graph.replay())
            look(mod["add"](x, 1, **ONE))
            with pytest.raises(registry.LimitError):
                mod["bounded"](x, grid=1, block=128)
            assert look(x.read())[0] == 2
            look(own.pinned(4))
        del graph
        look(gc.collect())
        if has_context:
            driver.call(cu, "cuCtxDestroy", theirs)
        assert seen == {int(theirs)}

    with ThreadPoolExecutor(1) as thread:
        thread.submit(work).result()


def test_launches_follow_a_context_that_keeps_changing(device, mod, cu):
    def work():
        x, other = device.alloc(1, "int32"), driver.create_context(cu, 0)
        ours = device.api._context.handle
        for current in (ours, other, ours, cu.CUcontext(0), ours):
            driver.call(cu, "cuCtxSetCurrent", current)
            for stream in (device.scope(), device.stream()):
                with stream:
                    for _ in range(150):
                        mod["add"](x, 1, **ONE)
            assert int(driver.call(cu, "cuCtxGetCurrent")) == int(current)
        driver.call(cu, "cuCtxDestroy", other)
        return x.read()[0]

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work).result() == 1500


def test_threads_do_not_share_an_argument_block(device, mod):
    def work(by):
        x = device.alloc(1, "int32")
        for _ in range(2000):
            mod["add"](x, by, **ONE)
        return x.read()[0]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(8))) == [2000 * by for by in range(8)]


@pytest.mark.parametrize("nbytes", [5, 2**16 + 1, CHUNK_BYTES, CHUNK_BYTES + 1, 40 * CHUNK_BYTES + 3])
@pytest.mark.parametrize("pinned", [False, True])
def test_copies_of_each_route_leave_the_host_free_at_once(device, mod, nbytes, pinned):
    data = noise(nbytes)
    host = device.pinned(nbytes, "uint8") if pinned else np.empty(nbytes, np.uint8)
    buffer = device.alloc(nbytes + 2, "uint8")
    host[:] = data
    mod.prebuild(device)
    with device.stream():
        mod["stall"](20, device=device, **ONE)
        buffer[1:-1].write(host)
        host[:] = 0
        assert np.array_equal(buffer[1:-1].read(out=host), data)
    assert (buffer[:1].read()[0], buffer[-1:].read()[0]) == (0, 0)


def test_threads_and_streams_share_the_staging_memory(device):
    def work(seed):
        data = noise(9 * CHUNK_BYTES + seed, seed)
        with device.stream():
            return all(np.array_equal(device.upload(data).read(), data) for _ in range(3))

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(work, range(6)))


@pytest.mark.parametrize("count", [4, CHUNK_BYTES])
def test_an_asynchronous_read_neither_waits_nor_sees_later_work(device, mod, cu, count):
    x = device.alloc(count, "int32")
    mod.prebuild(device)
    for _ in range(4):  # Pinning the staging memory may itself wait for the GPU.
        x.read()
    mod["stall"](500, device=device, **ONE)
    mod["add"](x, 1, **ONE)
    reading = x.read_async()
    assert device.api._context.attempt("cuStreamQuery", 1)[0] == cu.CUresult.CUDA_ERROR_NOT_READY
    mod["add"](x, 1, **ONE)
    assert (reading.result()[0], x.read()[0]) == (1, 2)


def test_streams_run_side_by_side_and_events_time_them(device, mod, cu):
    mod.prebuild(device)
    x = device.alloc(1, "int32")
    x.read()
    began = time.perf_counter()
    with device.stream() as slow:
        start = device.event()
        mod["stall"](500, device=device, **ONE)
        end = device.event()
    with device.stream():
        mod["add"](x, 1, **ONE)
        assert x.read()[0] == 1
    assert device.api._context.attempt("cuStreamQuery", slow._native.handle)[0] == cu.CUresult.CUDA_ERROR_NOT_READY
    assert 0.1 < start.elapsed(end) <= time.perf_counter() - began


def test_a_graph_outlives_its_module(device):
    x = device.alloc(1, "int32")
    with device.capture() as graph:
        modules.from_source(ADD + "// Loaded by no other test.")["add"](x, 3, **ONE)
    gc.collect()
    graph.replay()
    assert x.read()[0] == 3


def test_pinned_memory_outlives_its_device_and_then_goes(device):
    with devices.open("cuda") as own:
        tail = own.pinned(2**20, "uint8")[5:]
    tail[:] = 7
    is_pinned, address = device.api._transfers._is_pinned, tail.ctypes.data
    assert is_pinned(address)
    assert (device.upload(tail).read() == 7).all()
    del tail
    assert not is_pinned(address)


def test_wrap_checks_the_pointer(device, cu):
    context = device.api._context
    pointer = context.call("cuMemAlloc", 1024)
    device.wrap(pointer, 256, "int32").write(np.arange(256, dtype="int32"))
    assert device.wrap(int(pointer) + 1020, 1, "int32").read().tolist() == [255]
    with pytest.raises(registry.ArgumentError, match="ends after 1,020"):
        device.wrap(int(pointer) + 4, 256, "int32")
    pageable, pinned = np.zeros(4), device.pinned(4)
    context.call("cuMemFree", pointer)
    for bad in (pointer, 0, pageable.ctypes.data, pinned.ctypes.data, -1, 2**64, 1.5, "1", None, pageable):
        with pytest.raises(registry.ArgumentError):
            device.wrap(bad, 1, "int32")


def test_a_number_that_is_no_stream(device):
    with pytest.raises(registry.ArgumentError, match="no CUDA stream"):
        device.alloc(1).__dlpack__(stream=7)


def test_a_sticky_error_is_reported_as_such_and_exit_is_quiet(device):
    output = in_a_process("""
x, pinned, stream = dev.upload(np.zeros(2**23, "int32")), dev.pinned(4), dev.stream()
trap = modules.from_source("__global__ void trap(int* x) { __trap(); }")["trap"]
trap(x, grid=1, block=1)
attempts = [dev.sync, x.read, x[:1].read, lambda: x.write(np.zeros(2**23, "int32")), lambda: dev.alloc(12345)]
for attempt in [*attempts, lambda: trap(x, grid=1, block=1), lambda: devices.open("cuda")]:
    try:
        attempt()
    except registry.Error as error:
        print(type(error).__name__, "start a new process" in str(error))
dev.close()
print(devices.get("wasm").upload([1]).read())
""")
    assert output == "DeviceLost True\n" * 6 + "DeviceUnavailable True\n[1]\n"


def test_finalisers_in_a_forked_child_and_at_exit(device):
    output = in_a_process(f"""
import atexit, gc, os
x, add = dev.upload(np.zeros(2**23, "int32")), modules.from_source({ADD!r})["add"]
with dev.capture() as graph:
    add(x, 1, grid=1, block=1)
held = [dev.pinned(4), dev.stream(), dev.event(), x.read_async(), graph]
if not (child := os.fork()):
    del held, graph, add, x
    gc.collect()
    try:
        devices.open("cuda")
    except registry.DeviceUnavailable as error:
        raise SystemExit(0 if "spawn" in str(error) else 1)
print(os.waitpid(child, 0)[1])
graph.replay()
atexit.register(lambda: print(x.read()[0]))
""")
    assert output == "0\n1\n"
