"""The host, with a small library of our own in each ABI. tests/data/tvmweb/guest.c has its functions."""

import functools
import gc
import http.server
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import wasmtime
from helpers import DATA
from helpers.devices import open_or_skip

from anydevice import modules, registry, tvmweb
from anydevice.tvmweb import crossing, sandbox

pytestmark = pytest.mark.slow

TINY = DATA / "tvmweb" / "tiny.wasm"
BIAS = np.arange(300, dtype="float32")
X = np.linspace(-1, 1, 300, dtype="float32")
EXPECTED = 2 * X + BIAS + 1


@pytest.fixture(scope="module")
def gpu():
    with open_or_skip("webgpu") as device:
        yield device


@pytest.fixture(params=["tiny.wasm", "tiny_c_api.wasm"])
def model(request, gpu):
    with tvmweb.load(DATA / "tvmweb" / request.param, gpu) as model:
        model.bind({"bias": BIAS, "unused": None})
        yield model


def assert_works(model):
    np.testing.assert_allclose(model.call("forward", X), EXPECTED, rtol=1e-6, strict=True)


def test_a_model_runs_from_numpy_to_numpy(model):
    assert model.metadata["model_type"] == "tiny"
    assert list(model.module.fmap) == ["scale_shift_kernel"]
    assert_works(model)


def test_wasmtimes_public_calls_give_the_same(gpu, monkeypatch):
    monkeypatch.delattr(wasmtime._bindings, "wasmtime_val_raw_t")
    with tvmweb.load(TINY, gpu) as model:
        assert not any(hasattr(function, "keeps") for function in model._runtime.sandbox._imports)
        model.bind({"bias": BIAS})
        assert_works(model)
        with pytest.raises(ZeroDivisionError):
            model.call("test.call", lambda: 1 / 0)
        with pytest.raises(tvmweb.GuestError, match="as long as bias"):
            model.call("forward", X[:5])


def test_this_wasmtime_has_the_fast_calls():
    i32, store = wasmtime.ValType.i32(), wasmtime.Store()
    function = crossing._unchecked_import(store, wasmtime.FuncType([i32, i32], [i32]), lambda a, b: a // b)
    assert crossing._unchecked_export(store, function)(-2, 2**16) == 2**16 - 1


def test_tensors_and_buffers_stay_on_the_device(model, gpu):
    x = gpu.upload(X.reshape(3, 100))
    with gpu.profile() as profile:
        twice = model.run("forward", model.run("forward", x))
    assert not {"upload", "read"} & {record.name for record in profile.records}
    assert (twice.shape, twice.dtype, twice.buffer.device) == ((3, 100), np.float32, gpu)
    np.testing.assert_allclose(np.asarray(twice).ravel(), 2 * EXPECTED + BIAS + 1, rtol=1e-6)


def test_slices_and_any_numpy_layout_are_taken(model, gpu):
    for x in (gpu.upload(np.r_[X[:1], X])[1:], X.astype(">f8"), np.repeat(X, 2)[::2]):
        np.testing.assert_allclose(model.call("forward", x), EXPECTED, rtol=1e-6)


def test_a_pass_can_be_captured_and_replayed(model, gpu):
    x = gpu.alloc(300)
    with gpu.capture() as graph:
        y = model.run("forward", x)
    x.write(X)
    graph.replay()
    np.testing.assert_allclose(y.read(), EXPECTED, rtol=1e-6)


def test_a_scope_does_not_free_what_the_library_keeps(model, gpu):
    with gpu.scope():
        assert_works(model)
    assert_works(model)


VALUES = [
    None,
    -(2**63),
    2**63 - 1,
    0.1,
    "",
    "größe",
    "x" * 200_000,
    b"\0\xff",
    (),
    (3, 2**40),
    [],
    ["a", [(1,), None]],
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: repr(value)[:20])
def test_values_cross_in_both_directions(model, value):
    seen = []
    for result in (model.call("test.echo", value), model.call("test.call", lambda v: seen.append(v) or v, value)):
        assert (result, type(result)) == (value, type(value))
    assert seen == [value]


def test_numpy_scalars_bools_devices_and_small_strings(model, gpu):
    assert [model.call("test.echo", v) for v in (np.uint8(3), np.float32(0.5), True, gpu)] == [3, 0.5, 1, gpu]
    if model._abi.namespace == "ffi":
        assert model.call("test.small_string") == "short"


@pytest.mark.parametrize("array", [np.arange(3, dtype="uint8"), np.ones((), "float16"), np.zeros((2, 0), "int32")])
def test_tensors_of_any_size_move_between_the_gpu_and_the_librarys_memory(model, array):
    on_cpu = model.run("test.move", array)
    np.testing.assert_array_equal(on_cpu.read(), array, strict=True)
    np.testing.assert_array_equal(model.call("test.move", on_cpu), array, strict=True)
    with pytest.raises(registry.NotSupported, match="read"):
        _ = on_cpu.buffer


def test_callbacks_nest_and_may_keep_their_arguments(model):
    kept = []

    def double(tensor):
        kept.append(tensor)
        return model.run("forward", tensor).read() * 2

    model.register("mine.double", double)
    np.testing.assert_allclose(model.call("test.call_global", "mine.double", X), 2 * EXPECTED, rtol=1e-6)
    np.testing.assert_array_equal(kept[0].read(), X)
    assert model.call("test.echo", lambda a: a + 1)(41) == 42


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("test.fail", "no such größe"), "^no such größe$"),
        (("forward", X[:5]), "stopped: forward: x must be as long as bias$"),
        (("test.trap",), "stopped: .*unreachable"),
        (("test.wild_pointer",), "outside its memory"),
        (("test.copy_to_gpu", 0, 12345, 0, 4), "buffer 12345"),
        (("test.copy_to_gpu", 0, 1, 2**40, 4), "4 bytes at 1,099,511,627,776 of a buffer"),
        (("test.copy_to_gpu", 2**31, 1, 0, 4), "outside its memory"),
        (("test.copy_to_gpu", 0), "passed 1 values"),
    ],
)
def test_a_guests_failure_is_an_exception_and_the_model_goes_on(model, call, words):
    assert_works(model)
    with pytest.raises(tvmweb.GuestError, match=words):
        model.call(*call)
    assert_works(model)


def test_an_endless_loop_is_stopped(model, monkeypatch):
    monkeypatch.setattr(sandbox, "FUEL", 10**7)
    with pytest.raises(tvmweb.GuestError, match="more than 10,000,000 instructions"):
        model.call("test.spin")
    assert_works(model)


def test_a_restart_keeps_registered_functions_and_refuses_old_objects(model, gpu):
    model.register("mine.one", lambda: 1)
    assert_works(model)
    used = gpu.memory().used
    old = model.run("forward", X)
    with pytest.raises(tvmweb.GuestError):
        model.call("test.trap")
    assert model.call("test.call_global", "mine.one") == 1
    for use in (old.read, lambda: model.call("forward", old)):
        with pytest.raises(registry.StateError, match="again"):
            use()
    assert_works(model)
    assert gpu.memory().used == used


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
@pytest.mark.parametrize("through", ["a status", "an exit"])
def test_a_callbacks_exception_comes_out_as_itself(model, error, through):
    def fail():
        raise error

    model.register("mine.fail", fail)
    with pytest.raises(type(error)) as caught:
        model.call(*(("test.call", fail) if through == "a status" else ("test.call_global", "mine.fail")))
    assert caught.value is error
    assert_works(model)


@pytest.mark.skipif(threading.current_thread() is not threading.main_thread(), reason="signals go to the main thread")
def test_ctrl_c_waits_for_the_library_and_loses_nothing(model):
    kept, steps = model.run("forward", X), []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.call("test.call", lambda: steps.append(signal.raise_signal(signal.SIGINT)))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert steps == [None]
    np.testing.assert_allclose(kept.read(), EXPECTED, rtol=1e-6)


def test_running_out_of_device_memory_is_a_memory_error(open_device):
    with tvmweb.load(TINY, open_device("webgpu", max_memory=3 * 2**20)) as model:
        model.bind({"bias": BIAS})
        with pytest.raises(MemoryError):
            model.call("test.use_scratch", np.zeros(2**19, "float32"))
        assert_works(model)


def test_the_guest_sees_no_environment_input_or_file(model, capfd):
    assert model.call("test.look_around") == (0, 8, 8)  # No variables, and "bad file" twice.
    with pytest.raises(tvmweb.GuestError):
        model.call("forward", X[:5])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"\x07fd_read", b"\x07fd_tell", "imports wasi_snapshot_preview1.fd_tell"),
        (b"TVMFFIFunctionCall", b"TVMFFIFunctionRun2", "neither TVMFFIFunctionCall nor TVMFuncCall"),
        (b"TVMFFIObjectDecRef", b"TVMFFIObjectFree00", "tvm-ffi ABI without TVMFFIObjectDecRef"),
        (b"vm_load_executable", b"vm_load_xxxxxxxxxx", "no 'vm_load_executable'"),
    ],
)
def test_what_is_not_hosted_is_refused_by_name_and_still_loads_as_a_module(gpu, old, new, words):
    library = TINY.read_bytes().replace(old, new)
    with pytest.raises(registry.NotSupported, match=words):
        tvmweb.load(library, gpu)
    assert list(modules.load(library).fmap) == ["scale_shift_kernel"]


def test_only_our_errors_come_out_of_a_damaged_library(gpu, monkeypatch):
    monkeypatch.setattr(sandbox, "FUEL", 10**6)
    rng, libraries = random.Random(0), [path.read_bytes() for path in sorted(TINY.parent.glob("*.wasm"))]
    outcomes = set()
    for _ in range(int(os.environ.get("ANYDEVICE_FUZZ_TURNS", 60))):
        library = bytearray(rng.choice(libraries))
        library[rng.randrange(len(library))] ^= 1 << rng.randrange(7)
        try:
            with tvmweb.load(library, gpu) as model:
                model.bind({"bias": BIAS})
                model.call("test.call", lambda *args: list(args), model.call("forward", X), "text", (1, 2))
            outcomes.add("ran")
        except registry.Error as error:
            outcomes.add(type(error))
    assert {"ran", registry.FormatError, tvmweb.GuestError} <= outcomes


def test_memory_is_flat_over_1000_calls(model, gpu):
    def levels():
        memory = gpu.memory()
        return model.call("test.blocks"), memory.used + memory.pooled, len(model._runtime._handlers)

    def work():
        model.call("forward", X)
        model.call("test.call", lambda *args: list(args), "text", (1, 2))

    for _ in range(3):
        work()
    before = levels()
    for _ in range(500):
        work()
    assert levels() == before


def test_inputs_of_many_sizes_do_not_grow_the_librarys_pool_for_ever(model, gpu):
    x = gpu.alloc(2**19 + 100)
    for extra in range(100):  # 200 MiB in all.
        model.run("test.use_scratch", x[: 2**19 + extra])
        assert gpu.memory().used < 32 * 2**20


@pytest.mark.parametrize("ending", ["close", "drop"])
def test_a_model_gives_its_memory_back(open_device, ending):
    device = open_device("webgpu")
    model = tvmweb.load(TINY.read_bytes(), device)
    model.bind({"bias": BIAS})
    assert_works(model)
    if ending == "close":
        model.close()
        with pytest.raises(registry.StateError, match="closed"):
            model.call("forward", X)
    else:
        del model
        gc.collect()
    assert device.memory().used == 0


def test_threads_share_a_model(model):
    def work(scale):
        return all(np.allclose(model.call("forward", X * scale), 2 * X * scale + BIAS + 1) for _ in range(10))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def test_wrong_calls_are_named(model, gpu, open_device):
    endless = []
    endless.append(endless)
    for call, error, words in [
        (("nothing",), LookupError, "no function 'nothing'.*forward"),
        ((3,), TypeError, "name is a str"),
        (("forward",), TypeError, r"forward\(x\) takes 1 arguments, not 0"),
        (("forward", {}), TypeError, "cannot take a dict"),
        (("forward", np.array([2**40])), OverflowError, "int32"),
        (("forward", open_device("webgpu").alloc(300)), ValueError, r"to\(\)"),
        (("test.echo", 2**63), OverflowError, "64 bits"),
        (("test.echo", "a\0b"), ValueError, "NUL"),
        (("test.echo", "\ud800"), ValueError, "surrogate"),
        (("test.echo", endless), registry.LimitError, "nest"),
    ]:
        with pytest.raises(error, match=words) as caught:
            model.call(*call)
        assert isinstance(caught.value, registry.Error)
    for thing in (model, model.run("forward", X)):
        with pytest.raises(registry.NotSupported, match="pickled"):
            pickle.dumps(thing)
    with pytest.raises(registry.StateError, match="bind"):
        tvmweb.load(TINY, gpu).call("forward", X)
    assert_works(model)


def test_wrong_libraries_and_devices_are_named(gpu, open_device):
    for source, device, error, words in [
        ("no/such.wasm", gpu, FileNotFoundError, "no/such.wasm"),
        (DATA, gpu, OSError, "not a regular file"),
        (b"<!DOCTYPE html>", gpu, ValueError, "raw file"),
        (TINY.read_bytes()[:2000], gpu, ValueError, "not valid WebAssembly"),
        (None, gpu, TypeError, "a path, a URL or bytes"),
        (TINY, 3, TypeError, "Device"),
        (TINY, open_device("wasm"), NotImplementedError, "WGSL"),
        (TINY, "wasm", NotImplementedError, "WGSL"),
    ]:
        with pytest.raises(error, match=words) as caught:
            tvmweb.load(source, device)
        assert isinstance(caught.value, registry.Error)


def test_a_library_loads_from_a_url_at_the_second_attempt(gpu, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    faults = [503]

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            return self.send_error(faults.pop()) if faults else super().do_GET()

    handler = functools.partial(Handler, directory=TINY.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            assert tvmweb.load(f"{url}/tiny.wasm", gpu).metadata["model_type"] == "tiny"
            with pytest.raises(registry.MissingFile, match="other.wasm"):
                tvmweb.load(f"{url}/other.wasm", gpu)
        finally:
            server.shutdown()


def test_exit_with_a_live_model_is_quiet(gpu):
    script = (
        "import sys, numpy as np; from anydevice import tvmweb; assert 'wasmtime' not in sys.modules\n"
        f"model = tvmweb.load({str(TINY)!r}); x = np.ones(3); model.bind({{'bias': x}}); y = model.run('forward', x)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert (result.returncode, result.stderr) == (0, "")
