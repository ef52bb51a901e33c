"""What an operation takes, where it runs, and what it gives."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.devices import library_or_skip, open_or_skip

from anydevice import devices, ops, registry

X = np.random.default_rng(0).integers(-9, 9, (3, 300)).astype("float32")
LONG = np.tile(X.ravel(), 99)


def everything(x):
    return [ops.sum(x), ops.argmax(x), ops.cumsum(x), ops.sort(x), ops.argsort(x), ops.matmul(x, x)]


def check_everything(results, x):
    expected = [x.sum(), x.argmax(), x.cumsum(), np.sort(x), x.argsort(stable=True), x @ x]
    for got, each in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got.read(), each)


def read_only(x):
    return np.broadcast_to(x, x.shape)


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


HOST = {
    "NumPy": lambda x: x,
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda x: x.astype(">f4"),
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "memoryview": memoryview,
    "matrix": lambda x: x.view(np.matrix),
    "only __array__": lambda x: SimpleNamespace(__array__=lambda *_, **__: x),
    "torch": lambda x: library_or_skip("torch").tensor(x, requires_grad=True),
    "jax": lambda x: (jax := library_or_skip("jax")).device_put(x, jax.devices("cpu")[0]),
}


@pytest.mark.parametrize("make", HOST.values(), ids=HOST)
def test_host_arrays_give_numpy_s(make):
    assert type(total := ops.sum(make(X))) is np.float32 and total == X.sum()
    assert type(sums := ops.cumsum(make(X), 1)) is np.ndarray
    np.testing.assert_array_equal(sums, X.cumsum(1))


def test_lists_and_numbers():
    assert ops.argsort([3, 1, 2]).tolist() == [1, 2, 0] and ops.max(2.5) == 2.5
    assert ops.sum(range(4)) == 6 and ops.sort(b"ba").tolist() == [97, 98]


def test_host_arrays_run_on_the_device_that_is_named(device):
    with device.profile() as profile:
        np.testing.assert_array_equal(ops.sum(X, 1, device=device), X.sum(1))
    assert any("reduce" in record.name for record in profile.records)
    np.testing.assert_array_equal(ops.matmul(device.upload(X), X[0], device=device).read(), X @ X[0])


def test_a_host_array_is_not_copied_to_a_gpu_in_silence(open_device):
    with pytest.raises(registry.ArgumentTypeError, match="dev.upload"):
        ops.matmul(open_device("webgpu").upload(X), X[0])


def test_buffers_of_two_devices_are_refused(open_device):
    with pytest.raises(registry.Error, match="wasm.*cpu|cpu.*wasm"):
        ops.matmul(open_device("wasm").upload(X), open_device("cpu").upload(X[0]))


def test_out_may_be_strided_or_an_input(device):
    for name, expected in [("cumsum", X.cumsum(1)), ("sort", np.sort(X))]:
        x, wide = device.upload(X), device.alloc((3, 600))
        getattr(ops, name)(x, 1, out=wide[:, ::2])
        assert getattr(ops, name)(x, 1, out=x) is x
        np.testing.assert_array_equal(
            [x.read(), wide.read()[:, ::2], wide.read()[:, 1::2]], [expected, expected, X * 0]
        )
    square = device.upload(x := X[:, :3].copy())
    np.testing.assert_array_equal(ops.matmul(square, square, out=square.T).read(), x @ x)


def test_out_may_be_the_host_s(device):
    for out in [np.zeros(3, "f4"), np.zeros(3, ">f4"), np.zeros(6, "f4")[::-2], library_or_skip("torch").zeros(3)]:
        assert ops.max(device.upload(X), 1, out=out, device=device) is out
        np.testing.assert_array_equal(out, X.max(1))


def test_out_may_be_a_subclass_with_many_axes(tmp_path):
    x = X.ravel()[:128].reshape((2,) * 7)
    np.testing.assert_array_equal(ops.sort(x, out=np.memmap(tmp_path / "out", "f4", "w+", shape=x.shape)), np.sort(x))


def test_a_broadcast_out_is_refused(open_device):
    cpu, row = open_device("cpu"), X[0].copy()
    same = np.lib.stride_tricks.as_strided(row, row.shape, (0,))
    for out in [same, cpu.from_dlpack(same), library_or_skip("torch").zeros(1).expand(300)]:
        for x in (X[0], row):
            with pytest.raises(registry.ArgumentError, match="out is broadcast"):
                ops.cumsum(x, out=out, device=cpu)
    assert ops.sort(X[:0], out=np.empty((0, 300), "f4")).shape == (0, 300)


def test_an_out_that_its_library_protects_is_refused():
    with pytest.raises(registry.ArgumentError, match="read-only"):
        ops.sort(X, out=HOST["jax"](X))
    with pytest.raises(registry.StateError, match="this is a leaf that requires grad"):
        ops.sort(X, out=HOST["torch"](X))


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
def test_tensors_that_cannot_be_read_are_refused():
    torch = library_or_skip("torch")
    for call, words in [
        (lambda x: ops.sum(x.to("meta")), "where its memory is"),
        (lambda x: ops.sum(x.to_sparse()), "to_dense"),
        (torch.vmap(ops.sum), "where its memory is"),
        (lambda x: torch.jit.trace(lambda x: x * float(ops.sum(x)), x), "PyTorch is tracing"),
    ]:
        with pytest.raises(registry.Error, match=words):
            call(torch.tensor(X))


def test_host_arrays_leave_nothing_in_a_graph(device):
    x = device.upload(X)
    with device.capture() as graph:
        for given, out in [(X, None), (x, np.empty((), "f4"))]:
            with pytest.raises(registry.StateError, match="dev.upload"):
                ops.sum(given, out=out, device=device)
    assert len(graph) == 0


def test_out_may_widen_indices_and_sums():
    assert ops.argsort(X, out=np.empty(X.shape, "int64")).tolist() == X.argsort(stable=True).tolist()
    assert ops.sum(np.full(4, 2**30, "int32"), out=np.empty((), "int64")) == 2**32


REFUSED = [
    (lambda: ops.sum(X, 2), np.exceptions.AxisError, "axis 2 is out of bounds"),
    (lambda: ops.sum(X, (0, -2)), ValueError, "name one twice"),
    (lambda: ops.argmax(X, (0, 1)), TypeError, "an axis is an integer"),
    (lambda: ops.sum(X.astype("complex64")), TypeError, "not complex64: convert it first"),
    (lambda: ops.sum(X, (0, None)), TypeError, "give axis=None"),
    (lambda: ops.sum(X.astype(object)), TypeError, "not object: convert it first"),
    (lambda: ops.sort(X.astype("T")), TypeError, "not StringDType(): convert it first"),
    (lambda: ops.sum(X, dtype="bf16"), TypeError, "'bf16', which is no dtype"),
    (lambda: ops.sum(X, dtype="f4,,"), TypeError, "'f4,,', which is no dtype"),
    (lambda: ops.sort(["a"]), TypeError, "cannot read ['a'] as numbers"),
    (lambda: ops.sum([[1], [2, 3]]), TypeError, "cannot read this list"),
    (lambda: ops.sum(library_or_skip("scipy.sparse").csr_array(X)), TypeError, "pass its .toarray()"),
    (lambda: ops.sort(X, out=np.ma.array(X)), TypeError, "cannot see a mask"),
    (lambda: ops.sum(None), TypeError, "cannot read None as numbers"),
    (lambda: ops.sum(each for each in X), TypeError, "cannot read <generator"),
    (lambda: ops.sum(np.ma.array(X)), TypeError, "filled()"),
    (lambda: ops.sum(X, 0, out=np.empty(3, "f4")), ValueError, "shape, (300,), not (3,)"),
    (lambda: ops.sum(X, out=np.empty((), "i4")), TypeError, "give dtype="),
    (lambda: ops.sort(X, out=X.astype("f8")), TypeError, "out must be of float32"),
    (lambda: ops.sort(X, out=[]), TypeError, "out is an array"),
    (lambda: ops.sort(X, out=read_only(X)), ValueError, "out is read-only"),
    (lambda: ops.sort(X, kind="quick"), ValueError, "kind is None or one of"),
    (lambda: ops.sum(X, device=0), TypeError, "device is a Device or its name"),
    (lambda: ops.matmul(X, X), ValueError, "(3, 300) and (3, 300) do not suit"),
    (lambda: ops.matmul(X, 2.0), ValueError, "one axis or more"),
    (lambda: ops.matmul(X, X.T, dtype="int32"), TypeError, "give a float type"),
]


@pytest.mark.parametrize(("call", "kind", "words"), REFUSED, ids=[each[2] for each in REFUSED])
def test_a_bad_call_names_its_cause(call, kind, words):
    with pytest.raises(kind, match=re.escape(words)) as caught:
        call()
    assert isinstance(caught.value, registry.Error)


def test_a_steady_call_takes_all_its_memory_from_the_pool(device):
    x = device.upload(LONG)
    everything(x), everything(x)
    misses = device.memory().misses
    everything(x)
    assert device.memory().misses == misses


def test_a_graph_replays_each_operation(device):
    x = device.alloc(LONG.shape)
    with device.capture() as graph:
        results = everything(x)
    for values in (LONG, LONG[::-1] - 1):
        x.write(values)
        graph.replay()
        check_everything(results, values)
    graph.release()


@pytest.mark.slow
@pytest.mark.parametrize("device_name", ["cpu", "cuda"])
def test_more_items_than_32_bits_count(open_device, device_name):
    dev, count = open_device(device_name), 2**31 + 9
    # NumPy's zeros take no memory until they are written.
    x = dev.from_dlpack(np.zeros(count, "int8")) if device_name == "cpu" else dev.alloc(count, "int8")
    x[-4:].write(np.int8([1, 3, 3, 2]))
    assert (ops.argmax(x).item(), ops.sum(x).item()) == (2**31 + 6, 9)


@pytest.fixture
def cuda():
    open_or_skip("cuda").close()
    yield devices.get("cuda")
    devices.get("cuda").sync()


def test_tensors_on_a_side_stream_are_in_order_with_their_library_s_work(cuda):
    torch = library_or_skip("torch")
    given = torch.tensor(LONG, device="cuda")
    everything(x := torch.zeros_like(given)), torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(5 * 10**7)
        results = everything(x.copy_(given))
        ops.sort(x, out=x)
        assert x.tolist() == sorted(LONG)
    check_everything(results, LONG)


def test_an_entered_stream_wins_over_a_library_s_and_is_in_order_with_it(cuda):
    torch = library_or_skip("torch")
    given = torch.tensor(LONG, device="cuda")
    ops.sort(x := torch.zeros_like(given), out=x), torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cuda.stream(), cuda.profile() as profile:
        torch.cuda._sleep(5 * 10**7)
        cuda.alloc(4).copy()
        ops.sort(x.copy_(given), out=x)
        assert x.tolist() == sorted(LONG)
    assert len({record.stream for record in profile.records}) == 1


def test_pytorch_s_graph_replays_each_operation(cuda):
    torch = library_or_skip("torch")
    everything(x := torch.zeros(len(LONG), device="cuda")), cuda.sync()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        results = everything(x)
    x.copy_(torch.tensor(LONG)), graph.replay(), torch.cuda.synchronize()
    check_everything(results, LONG)


def test_views_of_cupy_s_arrays_on_its_stream(cuda):
    cupy = library_or_skip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        check_everything(everything(cupy.asarray(LONG)[::-1]), LONG[::-1])
        x, out = cupy.asarray(X), cupy.zeros((300, 3), "float32")
        ops.cumsum(x, 1, out=out.T)
        np.testing.assert_array_equal(out.get(), X.cumsum(1).T)
        np.testing.assert_array_equal(ops.matmul(x.T[None], x).read()[0], X.T @ X)
