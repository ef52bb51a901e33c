import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from helpers.bitnet_reference import BUNDLE, CASES, assert_close, assert_right, random_case, reference

from anydevice import bitnet, registry
from anydevice.bitnet import Linear, linear

pytestmark = pytest.mark.slow

MODES = {
    "float": {"activations": "float"},
    "int8": {"activations": "int8"},
    "static": {"activations": "static_int8", "input_scale": 0.02},
}
every_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


@pytest.mark.parametrize("name", CASES)
def test_bundle_layer_gives_the_expected_output(device, name):
    layer = bitnet.load(BUNDLE).layer(name, device=device)
    x, y = CASES[name]
    assert (layer.in_features, layer.out_features, layer.device) == (x.shape[1], y.shape[1], device)
    assert_right(layer, name)
    assert_close(np.stack([layer(row) for row in x]), y)


@every_mode
@pytest.mark.parametrize(
    ("outs", "ins", "rows"),
    [(1, 1, 1), (17, 15, 2), (15, 17, 9), (65, 64, 7), (130, 1040, 33), (33, 8192, 1), (33, 8208, 1), (4200, 80, 1)]
    + [(200, 100, 131), (16, 9001, 3), (20, 4096, 1), (70, 2064, 5), (4100, 48, 5), (4100, 272, 40), (16401, 528, 1)]
    + [(129, 1100, 17), (300, 64, 65)],
)
def test_sizes_on_the_edges_of_tiles(device, mode, outs, ins, rows):
    *parameters, x = random_case(outs, ins, rows)
    assert_close(Linear(*parameters, device=device, **mode)(x), reference(*parameters, x, **mode))


@every_mode
def test_the_longest_rows(device, mode):
    *parameters, x = random_case(3, 2**20, 2)
    layer = Linear(*parameters, device=device, **mode)
    assert_close(layer(x), reference(*parameters, x, **mode))
    assert_close(layer(x[0]), reference(*parameters, x[0], **mode))


@pytest.mark.parametrize("rows", [1, 20, 40])
def test_a_long_float_sum_of_one_sign(device, rows):
    x = np.linspace(0.1, 0.9, rows, dtype=np.float32)[:, None].repeat(6912, axis=1)
    weight = np.ones((2, 6912))
    assert_close(Linear(weight, device=device)(x), reference(weight, 1, None, x))


def test_the_largest_integer_sum(device):
    weight = np.repeat(np.int8([[1], [-1]]), 2**20, axis=1)
    layer = Linear(weight, device=device, activations="static_int8", input_scale=1)
    np.testing.assert_array_equal(layer(np.full((2, 2**20), 127)), [[127 * 2**20, -127 * 2**20]] * 2)


@pytest.mark.parametrize("lead", [(), (1,), (2, 3), (2, 1, 2), (0,), (3, 0)])
def test_leading_dimensions(device, lead):
    *parameters, x = random_case(20, 32, *lead)
    layer = Linear(*parameters, device=device, activations="int8")
    assert_close(layer(x), reference(*parameters, x, "int8"))
    assert_close(layer(device.upload(x)).read(), reference(*parameters, x, "int8"))


@pytest.mark.parametrize("rows", [1, 2, 24])
def test_static_rounding_is_that_of_a_float32_division_at_every_tie(device, rows):
    ties = np.arange(-128, 128) + 0.5
    for step in np.float32([0.1, 1 / 3, 0.0237, 1e-8, 7.7e20, 0.25, 1.9999999, 2e36]):
        near = np.float32(ties * step).view(np.int32) + np.arange(-3, 4, dtype=np.int32)[:, None]
        x = np.resize(near.view(np.float32), (-(-7 // rows), rows, 256))
        layer = Linear(np.eye(256), device=device, activations="static_int8", input_scale=step)
        integers = np.rint(np.float64([layer(part) for part in x]) / step)
        np.testing.assert_array_equal(integers, np.clip(np.rint(x / step), -127, 127))


@pytest.mark.parametrize("rows", [1, 40])
def test_int8_rounding_is_that_of_float32_at_every_tie(device, rows):
    peaks = np.float32(10 ** np.random.default_rng(0).uniform(-4, 30, (40, 1)))
    multipliers = np.float32(127) / peaks
    x = np.hstack([np.float32(np.arange(-127, 127) + 0.5) / multipliers, peaks, -peaks])
    layer = Linear(np.eye(256), device=device, activations="int8")
    y = np.vstack([layer(part) for part in x.reshape(-1, rows, 256)])
    np.testing.assert_array_equal(np.rint(np.float64(y) * multipliers), np.rint(x * multipliers))


def test_a_row_of_zeros_or_tiny_values(device):
    *parameters, x = random_case(8, 32, 2)
    x *= np.float32([[0], [1e-6]])
    layer = Linear(parameters[0], device=device, activations="int8")
    assert_close(layer(x), reference(parameters[0], 1, None, x, "int8"))


@pytest.mark.parametrize(("rows", "copies"), [(1, 1), (2, 1), (40, 1), (1, 520)])
def test_float_activations_keep_every_bit_beside_huge_ones(device, rows, copies):
    x = random_case(1, 32, rows)[3] * np.logspace(-25, 30, 32, dtype=np.float32)
    np.testing.assert_array_equal(Linear(np.tile(np.eye(32), (copies, 1)), device=device)(x), np.tile(x, copies))


@every_mode
def test_nan_in_one_row_stays_there(device, mode):
    *parameters, x = random_case(9, 21, 3)
    expected = reference(*parameters, x, **mode)
    x[1] = np.nan
    assert_close(Linear(*parameters, device=device, **mode)(x)[::2], expected[::2])


def test_an_input_scale_for_each_row_and_calls_in_parts(device, monkeypatch):
    *parameters, x = random_case(9, 21, 7)
    steps = np.linspace(0.01, 0.5, 7, dtype=np.float32)
    layer = Linear(*parameters, device=device, activations="static_int8", input_scale=steps, bits=5)
    expected = reference(*parameters, x, "static_int8", steps[:, None], 5)
    assert_close(layer(x), expected)
    monkeypatch.setattr(linear, "_PART_BYTES", 700)
    in_parts = layer.to(device)
    assert_close(in_parts(x), expected)
    assert sorted(in_parts._plans) == [1, 3]
    with pytest.raises(ValueError, match="7 rows"):
        layer(x[:3])


@pytest.mark.parametrize("activations", ["float", "int8"])
def test_from_dense_follows_the_mean_absolute_rule(device, activations):
    _, _, bias, x = random_case(37, 50, 4)
    dense = np.random.default_rng(1).standard_normal((50, 37)).T
    mean = np.abs(dense).mean()
    layer = Linear.from_dense(dense, bias, device=device, activations=activations)
    assert_close(layer(x), reference(np.clip(np.rint(dense / mean), -1, 1), mean, bias, x, activations))


def test_from_dense_at_ties_and_zeros(device):
    assert Linear.from_dense([[1, -1, 3, -3]], device=device)(np.eye(4)).ravel().tolist() == [0, 0, 2, -2]
    assert Linear.from_dense(np.zeros((2, 3)), device=device)([1, 2, 3]).tolist() == [0, 0]


@every_mode
@pytest.mark.parametrize("rows", [1, 3])
def test_slices_and_overlap_as_input_and_output(device, mode, rows):
    *parameters, x = random_case(512, 512, rows)
    layer, expected = Linear(*parameters, device=device, **mode), reference(*parameters, x, **mode)
    for start in (x.size + 2, 1, 70):
        memory = device.upload(np.concatenate([[7], x.ravel(), np.full(x.size + 2, 7)], dtype=np.float32))
        before = memory.read()
        out = memory[start : start + x.size].reshape(x.shape)
        assert layer(memory[1 : 1 + x.size].reshape(x.shape), out=out) is out
        assert_close(out.read(), expected)
        before[start : start + x.size] = out.read().ravel()
        np.testing.assert_array_equal(memory.read(), before)


def test_host_inputs_of_any_real_dtype_and_order(device):
    *parameters, x = random_case(5, 16, 3)
    layer, out = Linear(*parameters, device=device), np.empty((3, 5), np.float32)
    for given in (x.astype(">f8"), np.asfortranarray(x), x.tolist()):
        assert_close(layer(given), reference(*parameters, x))
    assert layer(x, out=out) is out
    assert_close(out, reference(*parameters, x))


@every_mode
@pytest.mark.parametrize("rows", [1, 5, 40])
def test_a_steady_call_allocates_nothing_and_can_be_captured(device, mode, rows, monkeypatch):
    *parameters, x = random_case(48, 48, rows)
    layer = Linear(*parameters, device=device, **mode)
    source = device.alloc(x.shape)
    with device.capture() as graph:
        y = layer(source)
    for factor in (1, -2):
        source.write(factor * x)
        layer(-x)  # This must not share scratch with the graph.
        graph.replay()
        assert_close(y.read(), reference(*parameters, factor * x, **mode))
    layer(source), layer(x)
    allocations, alloc = [], device.api.alloc
    monkeypatch.setattr(device.api, "alloc", lambda nbytes: allocations.append(nbytes) or alloc(nbytes))
    for _ in range(20):
        layer(source, out=y), layer(source), layer(x)
    assert allocations == []


def test_layers_share_pipelines_and_keep_two_bits_a_weight(device, monkeypatch):
    Linear(np.ones((16, 32)), device=device, activations="int8")(np.ones(32))
    monkeypatch.setattr(device.api, "load", lambda *_: pytest.fail("a second layer compiled a kernel"))
    before = device.memory().used
    layer = Linear(np.ones((1024, 2048), np.int8), device=device, activations="int8")
    assert device.memory().used - before <= 1.05 * 1024 * 2048 / 4
    assert_close(layer(np.ones(2048)), np.full(1024, 2048))


def test_overlapping_calls_from_threads_get_their_own_results(device):
    *parameters, x = random_case(64, 256, 8, 3)
    layer = Linear(*parameters, device=device, activations="int8")

    def work(mine):
        with device.stream():
            for _ in range(10):
                assert_close(layer(mine), reference(*parameters, mine, "int8"))

    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(work, x))) == 8


@every_mode
def test_pickled_layer_goes_to_the_device_of_its_first_buffer(device, mode):
    *parameters, x = random_case(300, 1000, 2)
    data = pickle.dumps(Linear(*parameters, device=device, **mode))
    assert len(data) < 1.1 * 300 * 1000 / 4
    layer = pickle.loads(pickle.dumps(pickle.loads(data)))
    with device.scope():
        assert_close(layer(device.upload(x)).read(), reference(*parameters, x, **mode))
    assert layer.device is device
    assert_close(layer(x), reference(*parameters, x, **mode))


def test_pickled_layer_runs_in_another_process():
    layer = bitnet.load(BUNDLE).layer("int6.groups", "wasm")
    x, y = CASES["int6.groups"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_close(pool.submit(layer, x).result(), y)


def test_to_copies_a_layer_between_devices(device, open_device):
    other = open_device("wasm")
    original = bitnet.load(BUNDLE).layer("int4.ties", other)
    with pytest.raises(ValueError, match=r"another device.*layer\.to"):
        original(device.alloc(original.in_features))
    copy = original.to(device)
    other.close()
    assert_right(copy, "int4.ties")
    with pytest.raises(registry.StateError):
        original(CASES["int4.ties"][0])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Linear([[2]]), ValueError, "from_dense"),
        (lambda: Linear([[0.5]]), ValueError, "from_dense"),
        (lambda: Linear([[np.nan]]), ValueError, "-1, 0 or 1"),
        (lambda: Linear([1, 0]), ValueError, "out_features, in_features"),
        (lambda: Linear([[1], [1, 0]]), TypeError, "real numbers"),
        (lambda: Linear([[1j]]), TypeError, "complex"),
        (lambda: Linear(np.ones((0, 4))), ValueError, "at least one"),
        (lambda: Linear(np.broadcast_to(0, (2**20, 2**20))), registry.LimitError, "too large"),
        (lambda: Linear([[1]], [1, 2]), ValueError, "scale must have the shape"),
        (lambda: Linear([[1]], 1e60), ValueError, "finite"),
        (lambda: Linear([[1]], bias=[1, 2]), ValueError, "bias must have the shape"),
        (lambda: Linear([[1]], activations="int4"), ValueError, "'int4'"),
        (lambda: Linear([[1]], activations="static_int8"), ValueError, "input_scale"),
        (lambda: Linear([[1]], input_scale=1), ValueError, "input_scale"),
        (lambda: Linear([[1]], activations="static_int8", input_scale=[]), ValueError, "input_scale"),
        (lambda: Linear([[1]], activations="static_int8", input_scale=1, bits=9), ValueError, "bits"),
        (lambda: Linear([[1]], device=3), TypeError, "device"),
        (lambda: Linear.from_dense([[np.inf]]), ValueError, "finite"),
    ],
)
def test_bad_parameters_are_refused(make, error, message):
    with pytest.raises(error, match=message) as raised:
        make()
    assert isinstance(raised.value, registry.Error)


def test_bad_calls_are_refused(device):
    layer, x = Linear(np.ones((3, 4)), device=device), device.alloc((2, 4))
    freed = device.alloc((2, 4))
    freed.free()
    for arguments, error, message in [
        ((np.ones(8),), ValueError, r"\(\.\.\., 4\), not \(8,\)"),
        ((1.0,), ValueError, "shape"),
        (("text",), TypeError, "real numbers"),
        ((x.view("int32"),), TypeError, "float32"),
        ((x, device.alloc((3, 2))), ValueError, r"\(2, 3\)"),
        ((x, np.ones((2, 3), np.float32)), TypeError, "Buffer"),
        ((x.read(), np.ones((2, 3))), TypeError, "float32"),
        ((freed,), registry.StateError, "freed"),
    ]:
        with pytest.raises(error, match=message) as raised:
            layer(*arguments)
        assert isinstance(raised.value, registry.Error)
    assert layer([1, 2, 3, 4]).tolist() == [10, 10, 10]


def test_strided_buffers_give_what_contiguous_ones_do(device):
    rng = np.random.default_rng(0)
    layer = bitnet.Linear.from_dense(device.upload(rng.normal(size=(8, 64)), "bfloat16").read(), device=device)
    x, out = device.upload(rng.normal(size=(64, 3, 4)), "float32").T[:, ::2], device.alloc((8, 2, 4)).T
    expected = layer(x.read())
    np.testing.assert_array_equal(layer(x, out).read(), expected)
    np.testing.assert_allclose(layer(x[:, 0], out[::-1, 1]).read(), expected[:, 0], rtol=1e-6)
