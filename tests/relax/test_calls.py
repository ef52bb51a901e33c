"""Calls of a model: their arguments and weights, and what repeating them must not change."""

import gc
import itertools
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import DATA
from helpers.devices import library_or_skip
from helpers.relax import TARGETS, WEIGHTS, assert_forward, load, on_each_target, rows
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import devices, registry

pytestmark = on_each_target


@pytest.fixture(scope="module")
def loaded(device):
    return load("block", device)


@pytest.fixture
def block(loaded):
    loaded.bind(WEIGHTS)  # This also forgets its plans and graphs.
    return loaded


@pytest.fixture(params=["so", "tar"])
def plain(device, request):
    return load("plain", device, suffix=request.param)


@pytest.fixture
def replays(monkeypatch):
    """The graphs that have been replayed."""
    seen, replay = [], devices.Graph.replay
    monkeypatch.setattr(devices.Graph, "replay", lambda graph: (seen.append(len(graph)), replay(graph)))
    return seen


def test_what_a_model_shows(block):
    assert block.functions["forward"] == ("x", *WEIGHTS)
    assert list(block.functions) == ["_metadata", "forward", "packed"]
    assert repr(block).startswith("<relax.Model _metadata, forward, packed on <Device")
    with pytest.raises(registry.NotSupported, match="send the file's path"):
        pickle.dumps(block)


@pytest.mark.parametrize("kind", ["array", "one buffer", "new buffers", "strided", "unaligned", "big-endian"])
def test_a_repeated_call_becomes_a_graph_and_sees_new_values(block, kind, replays):
    device, results = block.device, []
    kept = {"one buffer": device.empty((6, 16)), "strided": device.empty((16, 6)).T}
    kept["unaligned"] = device.empty(97)[1:].reshape(6, 16)
    for seed in range(8):
        x = given = rows(6, seed)
        if kind in kept:
            (given := kept[kind]).write(x)
        given = device.upload(x) if kind == "new buffers" else x.astype(">f4") if kind == "big-endian" else given
        results.append((block.run("forward", given), x))
        assert_forward(block.call("forward", given), x)
    for buffer, x in results:
        assert_forward(buffer.read(), x)
    assert len(replays) > 8


def test_weights_that_change_between_calls(block):
    x, buffers = rows(3), [block.device.upload(weight) for weight in WEIGHTS.values()]
    for turn in range(24):
        weights = WEIGHTS | {"out.bias": np.full(4, turn, "f4")}
        if turn % 6:
            buffers[-1].write(weights["out.bias"])
        else:
            buffers[-1] = block.device.upload(weights["out.bias"])
        assert_forward(block.call("forward", x, *buffers), x, weights)


def test_other_libraries_arrays(block):
    torch, x = library_or_skip("torch"), rows(4)
    tensors = [torch.tensor(x), torch.tensor(x.T.copy()).T, torch.tensor(x, requires_grad=True)]
    for given in [*tensors, np.broadcast_to(x, x.shape), memoryview(x)] * 2:
        assert_forward(block.call("forward", given), x)
    block.bind({name: torch.nn.Parameter(torch.tensor(weight)) for name, weight in WEIGHTS.items()})
    assert_forward(block.call("forward", x), x)


def tensor_on(device, values, **options):
    torch = library_or_skip("torch")
    on_cuda = device.name == "cuda" and torch.cuda.is_available()
    return torch.tensor(values, device="cuda" if on_cuda else "cpu", **options)


def test_autograd_is_told_of_what_is_written_and_no_more(block, plain):
    for turn in range(5):  # Through the VM, by a plan, and by a graph.
        leaf = tensor_on(block.device, rows(4, turn).ravel(), requires_grad=True)
        x, y = leaf.exp(), leaf + 1
        block.call("forward", x.reshape(4, 16))
        plain.call("saxpy", 2.0, x, y)
        x.sum().backward(retain_graph=True)
        assert_array_equal(leaf.grad.cpu(), x.detach().cpu())
        with pytest.raises(registry.StateError, match="'saxpy', which has no backward"):
            y.sum().backward()


@pytest.mark.parametrize("how", ["leaf", "no_grad", "chunk", "detached"])
def test_a_written_tensor_that_a_backward_pass_has_saved(plain, how):
    if how == "detached" and plain.device.name == "cpu":
        pytest.skip("nothing tells what code for llvm writes")
    leaf = tensor_on(plain.device, [1.0, 2.0, 3.0, 4.0], requires_grad=True)
    saved = leaf if how == "leaf" else leaf * 1
    loss = (saved * saved).sum()
    with library_or_skip("torch").set_grad_enabled(how != "no_grad"):
        plain.call("mirror", {"chunk": saved.chunk(2)[0], "detached": saved.detach()}.get(how, saved))
    assert saved[0] > 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_autograd_and_a_function_of_the_caller_s(device):
    torch, tour = library_or_skip("torch"), load("tour", device)
    y = torch.zeros(4, requires_grad=True).exp()
    tour.call("apply", lambda buffer: buffer, y)
    y.sum().backward(retain_graph=True)
    with pytest.raises(ZeroDivisionError):
        tour.call("apply", lambda buffer: (buffer.zero(), 1 / 0), y)
    if device.name == "cpu":  # Elsewhere it wrote a copy.
        with pytest.raises(registry.StateError, match="'apply', which has no backward"):
            y.sum().backward()


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
def test_tensors_that_cannot_be_read_are_refused(block):
    torch = library_or_skip("torch")
    for x, words in [
        (torch.tensor(rows(2)).to_sparse().requires_grad_(), "to_dense"),
        (torch.empty(2, 16, device="meta", requires_grad=True), "where its memory is"),
        (torch.zeros(2, 16, dtype=torch.complex64).conj().imag, "resolve_neg"),
        (torch.float32, "cannot take a dtype"),
    ]:
        with pytest.raises(registry.Error, match=words):
            block.call("forward", x)
    with pytest.raises(registry.StateError, match="PyTorch is tracing"):
        torch.jit.trace(lambda x: torch.tensor(block.call("forward", x)), torch.tensor(rows(2)))


def test_cuda_tensors_on_a_side_stream(block):
    torch = library_or_skip("torch")
    if block.device.name != "cuda" or not torch.cuda.is_available():
        pytest.skip("it needs CUDA in PyTorch too")
    plain, large = load("plain", block.device), torch.ones(8192, 8192, device="cuda")
    for seed in range(5):
        x = torch.tensor(rows(4, seed), device="cuda")
        with torch.cuda.stream(torch.cuda.Stream()):
            late, y = x * (large @ large)[0, 0] / 8192, torch.zeros(64, device="cuda")
            result = block.run("forward", late)
            plain.run("saxpy", 2.0, late.ravel(), y)
            assert_array_equal(y.cpu(), 2 * rows(4, seed).ravel())
        assert_forward(result.read(), rows(4, seed))
    x, y, graph = torch.ones(64, device="cuda"), torch.zeros(64, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        plain.run("saxpy", 2.0, x, y)
    graph.replay(), graph.replay()
    assert_array_equal(y.cpu(), 4)


def test_an_entered_stream_wins_over_a_library_s_and_is_in_order_with_it(plain):
    torch = library_or_skip("torch")
    if plain.device.name != "cuda" or not torch.cuda.is_available():
        pytest.skip("it needs CUDA in PyTorch too")
    x, y, side = torch.zeros(64, device="cuda"), torch.zeros(64, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    for turn, theirs in enumerate([None, None, side, torch.cuda.Stream()], 1):
        with torch.cuda.stream(side), plain.device.stream(theirs):
            torch.cuda._sleep(5 * 10**7)
            plain.run("saxpy", 2.0, x.fill_(turn), y.zero_())
            assert_array_equal(y.cpu(), 2 * turn)


def test_a_buffer_that_is_freed_once_it_is_in_a_graph(block, replays):
    x = block.device.upload(rows(4))
    for _ in range(4):
        block.call("forward", x)
    assert replays
    x.free()
    with pytest.raises(registry.StateError, match="has been freed"):
        block.call("forward", x)


def test_a_buffer_of_another_device(block):
    with pytest.raises(ValueError, match=r"a buffer is on .*wasm.*move it with to\(\)"):
        block.call("forward", devices.get("wasm").upload(rows(2)))


@pytest.mark.parametrize("rename", [lambda name: name.replace(".", "_"), str.upper])
def test_names_of_weights(block, rename):
    block.bind({rename(name): 2 * weight for name, weight in WEIGHTS.items()} | {"unused": 0, 5: 0})
    assert_forward(block.call("forward", x := rows(2)), x, {name: 2 * weight for name, weight in WEIGHTS.items()})


def test_packed_weights(block):
    x = rows(3)
    expected = x @ WEIGHTS["out.weight"].T + WEIGHTS["out.bias"]
    for _ in range(4):
        assert_allclose(block.call("packed", x), expected, atol=1e-5)
        assert_allclose(block.call("packed", x, list(WEIGHTS.values())), expected, atol=1e-5)
    block.bind({"packed_params": [-weight for weight in WEIGHTS.values()]})
    assert_allclose(block.call("packed", x), -expected, atol=1e-5)


def test_a_bind_that_fails_keeps_the_earlier_weights(block):
    for weights, error, message in [
        ({"other": 0}, KeyError, "such as other, lack the model's parameters: norm.weight"),
        ({"out.bias": WEIGHTS["out.bias"]}, KeyError, "norm.weight, norm.bias, mix.weight, out.weight[.]"),
        ({"out_bias": 0, "out/bias": 0}, ValueError, "'out_bias' and 'out/bias' both fit out.bias"),
        (WEIGHTS | {"out.bias": "text"}, TypeError, "the weight 'out.bias'"),
        (DATA / "tvm" / "tensor_cache", KeyError, "lack"),
        ("model.safetensors", TypeError, "load_file"),
        (list(WEIGHTS.values()), TypeError, "mapping or a folder"),
    ]:
        with pytest.raises(error, match=message):
            block.bind(weights)
    assert_forward(block.call("forward", x := rows(2)), x)


def test_the_library_s_own_checks_name_the_weight(block):
    block.bind(WEIGHTS | {"mix.weight": np.zeros((16, 15), "f4")})
    with pytest.raises(registry.ArgumentError, match=r"expected 16. It was given float32\[16, 15\], from the weight"):
        block.call("forward", rows(2))
    with pytest.raises(registry.ArgumentTypeError, match=r"expected float32. It was given float64\[4\], from out.bias"):
        block.call("forward", rows(2), *list(WEIGHTS.values())[:-1], np.zeros(4))


def test_the_profiler_sees_each_launch_of_every_call(block):
    seen = []
    for _ in range(3):
        with block.device.profile() as profile:
            block.call("forward", rows(2))
        seen.append([record.name for record in profile.records if record.kind != "copy"])
        for _ in range(4):
            block.call("forward", rows(2))
    assert seen[0] == seen[1] == seen[2]
    assert len(seen[0]) >= 9 and "layer_norm" in seen[0][0]


@pytest.mark.parametrize("earlier", [0, 5])
def test_a_captured_call_outlives_its_model(device, earlier):
    model, x = load("block", device), device.upload(rows(4))
    model.bind(WEIGHTS)
    for _ in range(earlier):
        model.run("forward", x)
    with device.capture() as graph:
        y = model.run("forward", x)
    del model
    gc.collect()
    for seed in range(3):
        x.write(rows(4, seed))
        graph.replay()
        assert_forward(y.read(), rows(4, seed))


def test_scopes_and_streams(device):
    with device.scope():
        model = load("block", device)
        model.bind(WEIGHTS)
    for seed in range(6):
        with device.scope():
            assert_forward(model.run("forward", x := rows(4, seed)).read(), x)
    streams, results = [device.stream() for _ in range(3)], []
    for seed in range(6):
        with streams[seed % 3]:
            results.append(model.run("forward", rows(4, seed)))
    for seed, result in enumerate(results):
        assert_forward(result.read(), rows(4, seed))


def test_threads_and_a_second_load_are_independent(block):
    other, doubled = load("block", block.device), {name: 2 * weight for name, weight in WEIGHTS.items()}
    other.bind(doubled)

    def work(seed):
        model, weights = (block, WEIGHTS) if seed % 2 else (other, doubled)
        for turn in range(25):
            assert_forward(model.call("forward", x := rows(2 + seed // 4, 100 * seed + turn)), x, weights)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(6)))


def test_memory_is_flat_and_comes_back(device, open_device):
    device = open_device(device.name)
    with load("block", device) as model:
        model.bind(WEIGHTS)
        figures = []
        for turn in range(1000):
            model.call("forward", rows(1 + turn // 10 % 4))
            figures.append(device.memory())
    assert max(each.used for each in figures[500:]) <= max(each.used for each in figures[:500])
    assert figures[-1].misses == figures[500].misses
    assert device.memory().used == 0
    with pytest.raises(registry.StateError, match="closed"):
        model.call("forward", rows(1))


def test_a_reset_of_its_device(device, open_device):
    model = load("block", open_device(device.name))
    model.bind(WEIGHTS)
    model.device.reset()
    with pytest.raises(registry.StateError, match="load the model again"):
        model.call("forward", rows(1))


def test_a_graph_lets_go_of_a_buffer_that_is_dropped(block):
    before, large = block.device.memory().used, block.device.alloc((2**18, 16))
    x = large[:4]
    for _ in range(4):
        block.call("forward", x)
    del large, x
    assert block.device.memory().used < before + 2**22
    assert_forward(block.call("forward", x := block.device.upload(rows(4))), x.read())


def test_plain_primfuncs(plain):
    assert plain.functions["saxpy"] == ("a", "x", "y")
    for count in (1, 0, 1000, 1000, 1000, 1000):
        x, y = np.arange(count, dtype="f4"), np.ones(count, "f4")
        assert plain.call("saxpy", 2.0, np.broadcast_to(x, count), y) is None
        assert_array_equal(y, 2 * x + 1)
        plain.run("mirror", buffer := plain.device.upload(y))
        assert_array_equal(buffer.read(), y[::-1])


def test_a_graph_holds_no_copy_of_a_large_argument(block, replays, monkeypatch):
    monkeypatch.setattr("anydevice.relax.replays._MOST_SCRATCH_BYTES", sum(w.nbytes for w in WEIGHTS.values()))
    for _ in range(4):
        assert_forward(block.call("forward", x := rows(1), *WEIGHTS.values()), x)
    assert not replays


def test_a_graph_of_few_launches_holds_no_large_array(plain, replays):
    x, y = np.ones((2, 2**19), "f4")
    for _ in range(4):
        plain.call("saxpy", 1, x, y)
    assert not replays and (y == 5).all()


def test_a_graph_that_was_made_for_an_array_copies_no_large_buffer(block, replays):
    for _ in range(3):
        block.call("forward", x := rows(520))
    replays.clear()
    assert_forward(block.call("forward", block.device.upload(x)), x)
    assert not replays
    assert_forward(block.call("forward", x), x)
    assert replays


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("step", [1, -2])
def test_the_least_change_to_a_long_array_comes_back(plain, dtype, step):
    x, y = np.full(50_000, -0.0, dtype), np.full(100_000, -0.0, dtype)[::step][:50_000]
    x[-1] = 0.0
    x.flags.writeable = False  # So it is an error to take this one for changed.
    plain.call("saxpy", 1, x, y)
    assert np.flatnonzero(~np.signbit(y)).tolist() == [49_999]


@pytest.mark.parametrize("name", ["norm.bias", "out.bias"])  # Only the first is in one launch with x.
def test_arguments_that_a_graph_cannot_hold(block, name):
    whole = block.device.upload(rows(2).ravel())
    x, bias = whole[1:17].reshape(1, 16), whole[: WEIGHTS[name].size]
    weights = WEIGHTS | {name: bias.read()}
    for _ in range(8):
        assert_forward(block.call("forward", x, *(WEIGHTS | {name: bias}).values()), x.read(), weights)


def test_copies_that_overlap_lose_no_write(plain):
    for both in (np.ones(8, "f4"), plain.device.upload(np.ones(8, "f4"))):
        for turn in (1, 2):
            plain.call("saxpy", 1, both[::-1], both)
            assert_array_equal(np.asarray(both), np.full(8, 2**turn))


def test_a_primfunc_s_errors(plain):
    x = np.ones(4, "f4")
    for args, error, message in [
        ((1.0, x, x[:3].copy()), ValueError, r"y.shape\[0\] on argument #2 when calling: `saxpy\(a: float32, x"),
        (("one", x, x), TypeError, "expected float. It was given 'one'"),
        (([1.0], x, x), TypeError, "a PrimFunc takes arrays, numbers and str, not a list of 1"),
        ((1.0, 2, 3), TypeError, "expected Tensor"),
        ((1.0, x, np.broadcast_to(x.copy(), 4)), ValueError, "read-only"),
    ]:
        with pytest.raises(error, match=message):
            plain.call("saxpy", *args)
    plain.device.sync()
    assert_array_equal(x, 1)


def test_what_only_code_for_llvm_can_do(plain):
    if TARGETS[plain.device.name] != "llvm":
        pytest.skip("a GPU's host code cannot see its tensors")
    cpu, y = plain.device, np.ones(4, "f4")
    with cpu.capture():
        plain.run("first", cpu.alloc(4))
    plain.call("saxpy", 1.0, y, cpu.from_dlpack(y))
    assert plain.call("first", cpu.from_dlpack(np.broadcast_to(y, 4))) == 2
    assert [plain.call("first", np.full(4, k, "f4")) for k in range(4)] == [0, 1, 2, 3]
    x = plain.device.alloc(10_000)
    with plain.device.capture() as graph:
        plain.run("check", x)
    for place in (0, 9999):  # One is another thread's.
        plain.call("check", x)
        x[place] = -1
        with pytest.raises(registry.DeviceError, match="x has a negative item"):
            plain.call("check", x)
        graph.replay()
        with pytest.raises(registry.DeviceError, match="check failed one of its checks"):
            plain.device.sync()
        x.zero()


def test_a_primfunc_that_only_sometimes_gives_a_value(device, replays):
    if TARGETS[device.name] != "llvm":
        pytest.skip("a GPU's host code cannot see its tensors")
    model, places = load("search", device), [None, 2, 0, None, 3]
    assert [model.call("find", np.float32([-(k == place) for k in range(4)])) for place in places] == places
    assert replays


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_never_loses_a_launch(device):
    """Python itself drops one that comes in a finaliser."""
    plain, x, stopped = load("plain", device), np.arange(5000, dtype="f4"), 0
    for turn in range(30):
        timer = threading.Timer(0.002 + turn / 3000, signal.raise_signal, [signal.SIGINT])
        try:
            timer.start()
            for count in itertools.takewhile(lambda _, timer=timer: timer.is_alive(), itertools.count(1)):
                plain.call("mirror", y := x[: (count * 30 + turn) % 5000].copy())
                assert_array_equal(y, x[: y.size][::-1])
        except KeyboardInterrupt:
            stopped += 1
        timer.join()
    assert stopped > 10
