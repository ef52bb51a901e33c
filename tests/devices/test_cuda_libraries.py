"""Launches on real PyTorch and CuPy arrays: on their streams, in their graphs, and with no failure lost."""

import gc
import subprocess
import sys
import threading
import types
from contextlib import contextmanager

import numpy as np
import pytest
from helpers.devices import library_or_skip, open_or_skip

from anydevice import devices, modules, registry
from anydevice import lang as al

SOURCE = "def add(x: Array[f32], y: Array[f32]): y[al.global_id()] += x[al.global_id()]"
SLEEP = 'extern "C" __global__ void wait(const float* x) { for (int i = 0; i < 30; ++i) __nanosleep(1000000); }'


def use_torch():
    torch = library_or_skip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")

    @contextmanager
    def side():
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            yield stream

    @contextmanager
    def capture(graphs):
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            yield torch.cuda.current_stream()
        graphs.append(graph.replay)

    ones = lambda count: torch.ones(count, device="cuda")  # noqa: E731
    stall = lambda: torch.cuda._sleep(5 * 10**7)  # noqa: E731
    return types.SimpleNamespace(ones=ones, side=side, capture=capture, stall=stall, sync=torch.cuda.synchronize)


def use_cupy():
    cupy = library_or_skip("cupy")
    wait, sync = cupy.RawKernel(SLEEP, "wait"), cupy.cuda.runtime.deviceSynchronize

    @contextmanager
    def capture(graphs):
        sync()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                yield stream
            finally:
                graphs.append(stream.end_capture().launch)

    ones = lambda count: cupy.ones(count, "float32")  # noqa: E731
    side, stall = (lambda: cupy.cuda.Stream(non_blocking=True)), (lambda: wait((1,), (1,), (np.uint64(0),)))
    return types.SimpleNamespace(ones=ones, side=side, capture=capture, stall=stall, sync=sync)


@pytest.fixture
def dev():
    open_or_skip("cuda").close()
    yield devices.get("cuda")
    devices.get("cuda").sync()


@pytest.fixture(params=[use_torch, use_cupy], ids=["torch", "cupy"])
def peer(request, dev):
    return request.param()


@pytest.fixture
def add():
    return al.compile(SOURCE)["add"]


@pytest.mark.parametrize("step", [1, 3])
def test_a_launch_is_in_order_on_a_side_stream(peer, add, step):
    for _ in range(4):
        with peer.side():
            x, y = peer.ones(1000 * step)[::step], peer.ones(1000)
            peer.stall()
            x *= 2
            add(x, y, threads=1000)
            y *= 5
            assert y.tolist() == [15] * 1000


def test_the_usual_call_is_on_their_stream_and_waits_for_nothing(peer, add, monkeypatch):
    x = peer.ones(4)
    add(x, x, threads=4)
    peer.sync()
    monkeypatch.setattr(add, "_call", None)
    with peer.side() as stream:
        for _ in range(10):
            peer.stall()
        add(x, x, threads=4)
        assert not (stream.done if hasattr(stream, "done") else stream.query())
        assert x.tolist() == [4] * 4


def test_buffers_in_the_same_call_stay_in_order_and_safe_to_free(dev, peer, add):
    wait = modules.from_source(SLEEP)["wait"]
    for _ in range(3):
        source, target, tensor = dev.upload(np.ones(100, "f4")), dev.alloc(100), peer.ones(100)
        peer.sync()
        wait(source, grid=1, block=1)
        add(source, source, threads=100)
        with peer.side():
            add(source, tensor, threads=100)
            peer.stall()
            add(source, tensor, threads=100)
            add(tensor, target, threads=100)
        source.free()
        dev.alloc(100)
        assert target.read().tolist() == [5] * 100


@pytest.mark.parametrize("warm", [False, True])
def test_launches_are_captured_in_their_graph(dev, peer, warm):
    add, graphs = al.compile(SOURCE + f"\n# {warm}")["add"], []
    x, y, buffer = peer.ones(40), peer.ones(20), dev.upload(np.full(20, 10, "f4"))
    for _ in range(2 * warm):
        add(x, peer.ones(20), threads=20)
    with peer.capture(graphs):
        add(x, y, threads=20)
        add(x[::2], y, threads=20)
        add(buffer, y, threads=20)
    del buffer, add
    dev.alloc(20)
    peer.sync()
    assert y.tolist() == [1] * 20
    for _ in range(2):
        graphs[0]()
    peer.sync()
    assert y.tolist() == [25] * 20


def test_their_graph_takes_copies_for_hand_written_code_and_outlasts_the_collector(dev, peer):
    source = 'extern "C" __global__ void bump(float* x) { x[threadIdx.x] += 1; }'
    x, graphs = peer.ones(200), []
    gc.collect()
    modules.from_source(f"{source} // dropped")["bump"](dev.alloc(1), grid=1, block=1)
    with peer.capture(graphs):
        gc.collect()
        modules.from_source(source)["bump"](x[::2], grid=1, block=100)
    graphs[0]()
    peer.sync()
    assert x.tolist() == [2, 1] * 100


def test_the_first_call_of_a_process_may_be_captured(dev):
    use_torch()
    program = f"""if 1:
        import torch
        from anydevice import lang
        x = torch.ones(4, device="cuda")
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            lang.compile({SOURCE!r})["add"](x, x, threads=4)
        graph.replay()
        print(x.tolist())"""
    assert subprocess.check_output([sys.executable, "-P", "-c", program], text=True).strip() == str([2.0] * 4)


def test_a_copy_is_in_order_on_a_side_stream(dev, peer):
    wait, buffer = modules.from_source(SLEEP)["wait"], dev.alloc(4)
    with peer.side():
        x = peer.ones(4)
        wait(buffer, grid=1, block=1)
        buffer.write(x)
        x *= 9
    assert buffer.read().tolist() == [1] * 4


def test_a_launch_on_tvm_ffis_tensors_is_on_its_stream(dev, add):
    torch, ffi = use_torch(), library_or_skip("tvm_ffi")
    with torch.side() as stream, ffi.use_raw_stream(ffi.device("cuda", 0), stream.cuda_stream):
        tensor = ffi.from_dlpack(x := torch.ones(4))
        torch.stall()
        x *= 3
        add(tensor, tensor, threads=4)
        assert x.tolist() == [6] * 4


def test_a_failure_is_raised_once_by_a_later_call(dev, peer, add):
    x = peer.ones(4)
    for later in (lambda: add(x, x, threads=4), lambda: add(x, x, threads=4), dev.sync, dev.alloc(1).read):
        add(x, x, threads=5)
        peer.sync()
        with pytest.raises(IndexError, match="'add'.*out of range"):
            later()
        dev.sync()
    assert x.tolist() == [16] * 4


def test_each_replay_of_their_graph_reports_its_failure(dev, peer, add):
    x, graphs = peer.ones(4), []
    with peer.capture(graphs):
        add(x, x, threads=5)
    for _ in range(2):
        graphs[0]()
        with pytest.raises(IndexError):
            dev.sync()


def test_a_failure_is_not_given_to_another_threads_launch(peer, add):
    x, done = peer.ones(4), []
    add(x, x, threads=5)
    peer.sync()
    (other := threading.Thread(target=lambda: done.append(add(x, x, threads=4)))).start()
    other.join()
    with pytest.raises(IndexError):
        add(x, x, threads=4)
    assert done == [None]


def test_a_failure_that_nothing_raises_is_reported_at_exit(dev):
    use_cupy()
    program = "import cupy\nfrom anydevice import lang\nx = cupy.ones(4, 'f')\n"
    program += f"lang.compile({SOURCE!r})['add'](x, x, threads=5)"
    assert (
        "out of range" in subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True).stderr
    )


def test_an_adopted_stream_is_theirs_and_ours(dev, peer, add):
    for _ in range(2):
        with peer.side() as theirs:
            tensor = peer.ones(8)
            buffer, out = dev.from_dlpack(tensor), dev.alloc(8)
            peer.stall()
            tensor *= 3
            with dev.stream(theirs) as stream:
                add(buffer, out, threads=8)
                add(out, buffer, threads=8)
            assert tensor.tolist() == [6] * 8
            stream.sync()
        assert out.read().tolist() == [3] * 8


def test_buffers_alone_are_captured_on_an_adopted_stream(dev, peer, add):
    x, graphs = dev.upload(np.ones(4, "f4")), []
    with peer.capture(graphs) as theirs, dev.stream(theirs):
        add(x, x, threads=4)
        with pytest.raises(registry.StateError, match="captures a graph"):
            x.read()
    graphs[0]()
    dev.sync()
    assert x.read().tolist() == [2] * 4


def test_our_capture_wins_and_holds_their_arrays(dev, peer, add):
    y = peer.ones(4)
    with peer.side(), dev.capture() as graph:
        add(peer.ones(4) * 2, y, threads=4)
    peer.sync()
    graph.replay()
    dev.sync()
    assert y.tolist() == [3] * 4


def test_two_libraries_on_their_own_streams(dev, add):
    torch, cupy = use_torch(), use_cupy()
    for _ in range(2):
        with torch.side(), cupy.side():
            x, y = torch.ones(4), cupy.ones(4)
            cupy.stall()
            y *= 2
            torch.stall()
            add(x, y, threads=4)
            assert y.tolist() == [3] * 4


def test_an_array_on_another_device_is_named(dev, peer, add):
    with pytest.raises(TypeError, match="'x'.*host.*device="):
        add(np.ones(4, "f4"), peer.ones(4), threads=4)
    with pytest.raises(registry.NotSupported, match="'x'.*cuda:0.*wasm"):
        add(peer.ones(4), np.ones(4, "f4"), threads=4, device="wasm")
    add(peer.ones(4), y := np.ones(4, "f4"), threads=4, device="cuda")
    assert y.tolist() == [2] * 4 == devices.get("wasm").upload(peer.ones(8)[::2] * 2).read().tolist()
