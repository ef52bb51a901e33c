"""The host's arrays as arguments: in place on cpu, and copied in and back elsewhere."""

import array
import gc
import subprocess
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
from helpers.devices import library_or_skip

from anydevice import devices, modules, registry
from anydevice import lang as al

SOURCE = """
def saxpy(a: f32, x: Array[f32], y: Array[f32]):
    y[al.global_id()] += a * x[al.global_id()]

@al.kernel(block=1)
def chain(a: Array[i32], b: Array[i32]):
    for i in range(len(a)):
        b[i] = a[i] + 1
"""
WAT = """(module (import "env" "memory" (memory 1))
  (func (export "move") (param i32 i32 i32 i32) (i32.store (local.get 1) (i32.load (local.get 0)))))"""


@pytest.fixture
def saxpy():
    return al.compile(SOURCE)["saxpy"]


def floats(count):
    return np.arange(count, dtype="float32")


def general_calls(function, monkeypatch):
    """A list that grows with each call that no launcher recognises."""
    calls, general = [], function._call
    monkeypatch.setattr(function, "_call", lambda *call: calls.append(call) or general(*call))
    return calls


AWKWARD = {
    "contiguous": lambda: floats(6),
    "stepped": lambda: floats(20)[17:1:-3],
    "big-endian": lambda: floats(6).astype(">f4"),
    "unaligned": lambda: np.frombuffer(bytearray(b"\0" + floats(6).tobytes()), "f4", offset=1),
    "a packed field": lambda: np.array([(1, k) for k in range(6)], "u1, f4")["f1"],
    "memmap's kin": lambda: floats(6).view(np.recarray),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_any_numpy_array_is_read_and_written(device, saxpy, name):
    x, y = AWKWARD[name](), AWKWARD[name]()
    expected = y + 3 * 2 * x
    for _ in range(3):
        saxpy(2.0, x, y, threads=6, device=device)
    np.testing.assert_array_equal(y, expected)


def test_each_kind_of_call_takes_the_general_path_once(open_device, saxpy, monkeypatch):
    dev, calls = devices.get(open_device("cpu").name), general_calls(saxpy, monkeypatch)
    for count in (5, 9, 700, 3):
        x, y, buffer = floats(2 * count), floats(count), dev.upload(floats(2 * count))
        for arguments in [(x[:count], y), (x[::2], y), (buffer[::2], y), (buffer[::2], buffer[1::2]), (y, buffer)]:
            before = [np.array(each) for each in arguments]
            saxpy(2.0, *arguments, threads=count)
            np.testing.assert_array_equal(np.array(arguments[1])[:count], before[1][:count] + 2 * before[0][:count])
    assert len(calls) == 5


def test_a_launcher_refuses_what_the_general_path_does(open_device, saxpy):
    open_device("cpu")
    x, y, frozen = floats(4), floats(4), np.frombuffer(floats(4).tobytes(), "f4")
    saxpy(1.0, frozen, y, threads=4)
    for first, second, error, text in [
        (x, frozen, ValueError, "'y'.*read-only"),
        (x, np.broadcast_arrays(floats(4), np.ones((1, 4)))[0].reshape(4), ValueError, "'y'.*read-only"),
        (x.astype("f8"), y, TypeError, "'x'.*float32, not of float64"),
        (x.reshape(2, 2), y, TypeError, "'x'.*1 axes"),
        (x.astype(object), y, TypeError, "'x'.*cannot hold"),
        (np.ma.array(x, mask=[0, 1, 0, 0]), y, TypeError, "'x'.*mask"),
        (x.tolist(), y, TypeError, "'x'.*np.array"),
    ]:
        with pytest.raises(error, match=text) as caught:
            saxpy(1.0, first, second, threads=4)
        assert isinstance(caught.value, registry.Error)
    with pytest.raises(TypeError, match="'a'.*mask"):
        saxpy(np.ma.array(1.0, mask=True), x, y, threads=4)
    assert y.tolist() == [0, 2, 4, 6]


def test_a_call_raises_its_own_failure_once_and_keeps_what_it_wrote(device, saxpy):
    for _ in range(2):
        y = floats(4)
        with pytest.raises(IndexError, match="out of range"):
            saxpy(1.0, floats(4), y, threads=5, device=device)
        assert y.tolist() == [0, 2, 4, 6]
        saxpy(1.0, floats(4), y, threads=4, device=device)
    with pytest.raises(IndexError):
        saxpy(1.0, floats(0), floats(0), threads=1, device=device)
    device.sync()


@pytest.mark.parametrize("name", ["cpu", "wasm"])
def test_it_raises_the_failure_that_made_its_buffer(open_device, saxpy, name):
    buffer = open_device(name).alloc(4)
    for _ in range(2):
        saxpy(1.0, buffer, buffer, threads=5)
        with pytest.raises(IndexError):
            saxpy(1.0, buffer, floats(4), threads=4)


@pytest.mark.parametrize("views", [lambda a: (a[:-1], a[1:]), lambda a: (a[::-1], a), lambda a: (a[:6], a[1::2])])
def test_arguments_that_overlap_keep_their_meaning(device, views):
    actual, expected = np.arange(12, dtype="int32") * 10, np.arange(12, dtype="int32") * 10
    al.compile(SOURCE)["chain"](*views(actual), threads=1, device=device)
    a, b = views(expected)
    for i in range(len(a)):
        b[i] = a[i] + 1
    np.testing.assert_array_equal(actual, expected)


def test_items_that_are_one_in_memory_stay_so(device):
    total = np.zeros(1, "int32")
    repeated = np.lib.stride_tricks.as_strided(total, (50,), (0,))
    count = al.compile("def count(x: Array[i32]): al.atomic_add(x, al.global_id(), 1)")["count"]
    count(repeated, threads=50, device=device)
    assert total.tolist() == [50]


def test_beside_a_gpus_buffer_a_host_array_needs_asking_for(open_device, saxpy):
    dev, y = open_device("webgpu"), floats(4)
    x = dev.upload(floats(4))
    with pytest.raises(TypeError, match="'y'.*upload.*device="):
        saxpy(1.0, x, y, threads=4)
    saxpy(1.0, x, y, threads=4, device=dev)
    assert y.tolist() == [0, 2, 4, 6]
    with dev.capture(), pytest.raises(registry.StateError, match="capturing"):
        saxpy(1.0, x, y, threads=4, device=dev)
    shader = (
        "@group(0) @binding(0) var<storage, read_write> x: array<f32>; @compute @workgroup_size(1) fn f() {x[0]=1;}"
    )
    with pytest.raises(TypeError, match="device="):
        modules.from_source(shader)["f"](y, grid=1)


def test_a_graph_on_cpu_holds_its_arrays(open_device, saxpy):
    dev, y = open_device("cpu"), floats(4)
    with dev.capture() as graph:
        saxpy(1.0, floats(4), y, threads=4, device=dev)
    gc.collect()
    assert y.tolist() == [0, 1, 2, 3] and np.full(4, 9, "f4").all()
    graph.replay()
    assert y.tolist() == [0, 2, 4, 6]


def test_a_call_keeps_neither_its_arrays_nor_its_device(open_device, saxpy):
    dev, y = devices.open(open_device("cpu").name), floats(4)
    for _ in range(2):
        saxpy(1.0, y, y, threads=4, device=dev)
    gone = weakref.ref(y), weakref.ref(dev._queue)
    del y, dev
    gc.collect()
    assert [each() for each in gone] == [None, None]


def test_hand_written_code_takes_a_read_only_array_unless_it_writes_it():
    move, frozen, out = modules.from_source(WAT)["move"], np.frombuffer(b"\7\0\0\0", "i4"), np.zeros(4, "i4")
    move(frozen, out[2::-2], grid=1, block=1)
    assert out.tolist() == [0, 0, 7, 0]
    with pytest.raises(ValueError, match="read-only"):
        move(out, frozen, grid=1, block=1)


class Interface:
    def __init__(self, values):
        self.values, self.__array_interface__ = values, values.__array_interface__


class DLPack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return floats(4)


@pytest.mark.parametrize("wrap", [Interface, DLPack, memoryview, lambda a: library_or_skip("tvm_ffi").from_dlpack(a)])
def test_whatever_has_a_protocol_is_an_argument_and_uploads(device, saxpy, wrap):
    y = floats(8)
    saxpy(1.0, wrap(floats(4)), wrap(y[::2]), threads=4, device=device)
    assert y.tolist() == [0, 1, 3, 3, 6, 5, 9, 7] and device.upload(wrap(y[::2])).read().tolist() == [0, 3, 6, 9]


def test_what_gives_only_a_copy_is_an_input(saxpy):
    y = array.array("f", [1] * 4)
    saxpy(1.0, Convertible(), y, threads=4)
    assert y.tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="'y'.*Convertible is read-only"):
        saxpy(1.0, y, Convertible(), threads=4)


def test_bfloat16_is_rounded_once_and_never_unasked(device):
    values = [1 + 2**-8 + 2**-40, 1 + 2**-8, -(2**24 + 2**16 + 1)]
    buffer = device.upload(values, "bfloat16")
    assert buffer.dtype == ml_dtypes.bfloat16 and buffer.read().tolist() == [1 + 2**-7, 1, -(2**24 + 2**17)]
    assert device.upload(buffer.read(), "float64").read()[0] == 1 + 2**-7
    for target, source in [(buffer, np.ones(3, "f4")), (device.alloc(3, "float16"), buffer.read())]:
        with pytest.raises(TypeError, match="lose precision"):
            target.write(source)
    with pytest.raises(OverflowError, match="does not fit"):
        buffer.write([0, 1e39, 0])


def run(program):
    done = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


PROGRAM = f"""
import sys, numpy as np
from anydevice import devices, lang as al
saxpy, y = al.compile({SOURCE!r})["saxpy"], np.ones(3, "f4")
"""


def test_without_llvmlite_it_runs_on_wasm_and_no_other_library_is_imported():
    program = """
sys.modules["llvmlite"] = None
saxpy(2.0, y, y, threads=3)
print(y.tolist(), {"torch", "cupy", "jax", "tvm_ffi", "ml_dtypes"} & sys.modules.keys())"""
    assert run(PROGRAM + program) == "[3.0, 3.0, 3.0] set()"


@pytest.mark.slow
def test_a_jax_array_is_an_input():
    library_or_skip("jax", load=False)
    program = """
import os
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax.numpy as jnp
x = jnp.arange(3.0)
out = devices.get("cuda").upload(y) if "cuda" in str(x.device) else y
saxpy(2.0, x, out, threads=3)
try:
    saxpy(2.0, out, x, threads=3)
except ValueError as error:
    halves = devices.get("wasm").upload(x.astype("bfloat16"))
    print(np.asarray(out).tolist(), halves.read().tolist(), "read-only" in str(error))"""
    assert run(PROGRAM + program) == "[1.0, 3.0, 5.0] [0.0, 1.0, 2.0] True"


def test_what_numpy_can_read_is_uploaded_though_dlpack_refuses(device):
    class Sharded:
        def __array__(self, dtype=None, copy=None):
            return floats(2)

        def __dlpack_device__(self):
            raise BufferError("it is on several devices")

        __dlpack__ = __dlpack_device__

    buffer = device.upload(Sharded())
    assert buffer.read().tolist() == [0, 1]
    buffer.write(array.array("d", [0.1, 0.5]))
    buffer[1:] = np.float64(0.1)
    assert buffer.read().tolist() == [np.float32(0.1)] * 2
