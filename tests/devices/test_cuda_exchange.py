"""Sharing GPU memory with real PyTorch and CuPy."""

import gc
import types
import weakref

import numpy as np
import pytest

from anydevice import devices, modules, registry

pytestmark = pytest.mark.parametrize("device", ["cuda"], indirect=True)

# Late enough that a consumer which does not wait sees the old values.
SLOW_ADD = """
extern "C" __global__ void add(float* x, float by, int milliseconds) {
    for (int i = 0; i < milliseconds; ++i) __nanosleep(1000000);
    x[threadIdx.x] += by;
}"""
FOUR = {"grid": 1, "block": 4}


def use_torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return types.SimpleNamespace(
        array=lambda values: torch.tensor(values, device="cuda"),
        from_dlpack=torch.from_dlpack,
        from_interface=lambda holder: torch.as_tensor(holder, device="cuda"),
        pointer=torch.Tensor.data_ptr,
        stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        stall=lambda: torch.cuda._sleep(10**8),
        sync=torch.cuda.synchronize,
    )


def use_cupy():
    cupy = pytest.importorskip("cupy")
    add, scratch = cupy.RawKernel(SLOW_ADD, "add"), cupy.zeros(1, "float32")
    return types.SimpleNamespace(
        array=cupy.array,
        from_dlpack=cupy.from_dlpack,
        from_interface=cupy.asarray,
        pointer=lambda array: array.data.ptr,
        stream=lambda: cupy.cuda.Stream(non_blocking=True),
        stall=lambda: add((1,), (1,), (scratch, np.float32(0), np.int32(50))),
        sync=cupy.cuda.runtime.deviceSynchronize,
    )


@pytest.fixture(params=[use_torch, use_cupy], ids=["torch", "cupy"])
def peer(request, device):
    return request.param()


@pytest.fixture
def add(device):
    module = modules.from_source(SLOW_ADD)
    module.prebuild(device)
    return module["add"]


def floats(*shape):
    return np.arange(np.prod(shape), dtype="float32").reshape(shape)


class InterfaceOnly:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_both_ways_without_a_copy(device, peer, dtype, protocol):
    values = floats(3, 4).astype(dtype)
    ours, theirs = device.upload(values)[1:], peer.array(values)[1:]
    lent = peer.from_dlpack(ours) if protocol == "dlpack" else peer.from_interface(InterfaceOnly(ours))
    borrowed = device.from_dlpack(theirs if protocol == "dlpack" else InterfaceOnly(theirs))
    assert (peer.pointer(lent), borrowed.native) == (ours.native, peer.pointer(theirs))
    assert lent.tolist() == values[1:].tolist()
    np.testing.assert_array_equal(borrowed.read(), values[1:], strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0)])
def test_empty_and_scalar_shapes(device, peer, shape):
    values = np.ones(shape, "float32")
    assert tuple(peer.from_dlpack(device.upload(values)).shape) == shape
    np.testing.assert_array_equal(device.from_dlpack(peer.array(values)).read(), values, strict=True)


def test_their_stream_waits_for_our_work(device, peer, add):
    for _ in range(2):  # The first turn loads the peer's kernels, which waits for everything.
        x, theirs = device.alloc(4), peer.stream()
        with device.stream():
            add(x, 1.0, 50, **FOUR)
        with theirs:
            assert (peer.from_dlpack(x) + 1).tolist() == [2] * 4


@pytest.mark.parametrize("own_stream", [False, True])
def test_our_stream_waits_for_their_work(device, peer, add, own_stream):
    for _ in range(2):
        x, ours = peer.array(floats(4)), device.stream() if own_stream else device.scope()
        peer.sync()
        with peer.stream(), ours:
            peer.stall()
            x *= 2
            add(x, 1.0, 0, device=device, **FOUR)
        peer.sync()
        assert x.tolist() == [1, 3, 5, 7]


def test_the_interfaces_stream_is_waited_for(device):
    peer = use_cupy()
    for _ in range(2):
        x = peer.array(floats(4))
        peer.sync()
        with peer.stream():
            peer.stall()
            x *= 2
            assert device.from_dlpack(InterfaceOnly(x)).read().tolist() == [0, 2, 4, 6]


def test_a_tensor_goes_straight_to_a_function(device, peer, add):
    x = peer.array(floats(6))
    add(x[2:], 10.0, 20, **FOUR)  # It names its own device.
    assert x.tolist() == [0, 1, 12, 13, 14, 15]
    with pytest.raises(registry.ArgumentTypeError, match="float32, not of int64"):
        add(peer.array(np.arange(4)), 1.0, 0, **FOUR)
    add((square := peer.array(floats(2, 2))).T, 1.0, 0, grid=1, block=2)
    assert square.tolist() == [[1, 1], [3, 3]]


def test_an_exported_buffer_stays_out_of_the_pool(device, peer):
    with devices.open("cuda") as own:
        x = own.upload(floats(4))
        theirs = peer.from_dlpack(x)
        x.free()
        own.alloc(4)
        assert theirs.tolist() == [0, 1, 2, 3]
    assert theirs.tolist() == [0, 1, 2, 3]


def test_a_borrowed_tensor_lives_as_long_as_its_buffer(device, peer):
    ours = device.from_dlpack(peer.array(floats(4)))
    others = [peer.array(np.zeros(4, "float32")) for _ in range(8)]
    assert ours.native not in map(peer.pointer, others)
    assert ours.read().tolist() == [0, 1, 2, 3]
    holder = InterfaceOnly(others[0])
    ours, alive = device.from_dlpack(holder), weakref.ref(holder)
    del holder
    assert alive()
    del ours
    gc.collect()
    device.sync()
    assert not alive()


def test_wrap_leaves_their_memory_alone(device, peer, add):
    x = peer.array(floats(4))
    first, second = (device.wrap(peer.pointer(x), 4) for _ in range(2))
    with device.capture() as graph:
        add(second, 1.0, 0, **FOUR)
    first.free()
    del second
    graph.replay()
    graph.release()
    device.trim()
    assert x.tolist() == [1, 2, 3, 4]


def test_torchs_pinned_memory_is_free_again_after_a_write(device, add):
    use_torch()
    host = pytest.importorskip("torch").ones(4).pin_memory().numpy()
    x = device.alloc(4)
    add(x, 1.0, 50, **FOUR)
    x.write(host)
    host[:] = 9
    assert x.read().tolist() == [1] * 4
