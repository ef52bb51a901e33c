"""Each thing that the VM does, in a model that TVM compiled. Calls are repeated, as later ones take other ways."""

import numpy as np
import pytest
from helpers.devices import need
from helpers.relax import WEIGHTS, assert_forward, load, on_each_target, rows
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from anydevice import registry

pytestmark = on_each_target
X, Y = np.array([1, 2, 3, 4], "f4"), np.array([8, -6, 0.5, 1], "f4")


@pytest.fixture(scope="module", params=["0.27", "0.26"])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def tour(device, version):
    return load("tour", device, version=version)


def repeated(model, *args):
    return [model.call(*args) for _ in range(4)]


def test_dynamic_shapes(device, version):
    model = load("block", device, version=version)
    for seed, count in enumerate([5, 1, 70, 5, 5, 5, 5, 70]):
        assert_forward(model.call("forward", x := rows(count, seed), *WEIGHTS.values()), x)


def test_constants_and_nested_tuples(tour):
    x = np.random.default_rng(0).standard_normal((1, 2, 6, 6), "f4")
    weight = np.arange(54, dtype="f4").reshape(3, 2, 3, 3) / 27 - 1
    expected = np.maximum(np.einsum("cyxij,ocij->oyx", sliding_window_view(x[0], (3, 3), (1, 2)), weight), 0)
    for flat, (sums, constant, same) in repeated(tour, "convolve", x):
        assert_allclose(flat, expected.reshape(3, 16), atol=1e-5)
        assert_allclose(sums, expected.sum((1, 2)), atol=1e-4)
        assert_array_equal(constant, weight, strict=True)
        assert_array_equal(same, x, strict=True)
        tour.run("convolve", x)[1][1].zero()


def test_tuples_as_arguments(tour):
    for pair in ([X, Y], (X, Y), [X, Y]):
        assert_array_equal(tour.call("swap", pair), [2 * Y, X])


def test_a_branch_follows_each_call_s_values(tour):
    for flag in (1, 1, 1, 0, 0, 1):
        assert_array_equal(tour.call("choose", np.array(flag, "i4"), X), X + X if flag else X * X)


def test_recursion_goes_deeper_than_python_s(tour):
    assert_array_equal(tour.call("count", np.array(0, "i4"), X), X)
    assert_array_equal(tour.call("count", np.array(1100, "i4"), X), X + 1100)


def test_closures(tour):
    for result in repeated(tour, "both", X, Y):
        assert_array_equal(result, X - 2 * Y)
    less = tour.call("closure", Y)
    assert_array_equal(less(X).read(), X - 2 * Y)
    assert_array_equal(tour.call("apply", less, X), X - 2 * Y)


def test_a_python_function_as_an_argument(tour):
    for k in range(3):
        assert_array_equal(tour.call("apply", lambda x, k=k: x.read() + k, X), X + k)
    with pytest.raises(ZeroDivisionError):
        tour.call("apply", lambda x: 1 / 0, X)
    with pytest.raises(TypeError, match="the model calls 3: pass a function"):
        tour.call("apply", 3, X)


@pytest.mark.parametrize("count", [1, 3, 300])
def test_halves(tour, count):
    need(tour.device, "float16")
    x = (np.arange(count) % 9 / 2).astype("f2")
    for result in repeated(tour, "halves", x):
        assert_array_equal(result, x * (x + 1), strict=True)


@pytest.mark.parametrize("count", [1, 7, 1001])
def test_tensors_of_bytes(tour, count):
    """TVM's WGSL for these has types that WGSL lacks."""
    x, mask, small = np.arange(count, dtype="f4") * 37 - 50, np.arange(count) % 3 > 0, np.arange(count).astype("i1")
    expected = np.where(mask, x, -x), mask & (x < 100), small + small, x.astype("i4").astype("u1")
    for results in repeated(tour, "masked", x, mask, small):
        for result, wanted in zip(results, expected, strict=True):
            assert_array_equal(result, wanted, strict=True)


def test_arithmetic_on_bytes_wraps(tour):
    a, b, x = np.array([1, 200, 255, 0], "u1"), np.array([46, 56, 255, 0], "u1"), X * 100
    difference, half, small = tour.call("wrapped", a, b, x)
    assert_array_equal(difference, a - b)
    assert_array_equal(small, x.astype("i4").astype("i1"))
    if tour.device.name != "cuda":  # TVM's own C++ widens the sum.
        assert_array_equal(half, (a + b) >> 1)


@pytest.mark.parametrize("kind", ["arrays", "buffers"])
def test_a_state_that_is_written_beside_an_output(device, version, kind):
    tour, states = load("tour", device, version=version), [np.zeros(4, "f4") for _ in range(2)]
    states = list(map(device.upload, states)) if kind == "buffers" else states
    for turn in range(12):
        assert_array_equal(tour.call("step", states[turn % 2], X), turn // 2 * (X - 1))
    assert_array_equal(list(map(np.asarray, states)), [6 * X] * 2)


def test_parameters_of_one_name(device, version):
    tour = load("tour", device, version=version)
    tour.bind({"w": X})
    assert_array_equal(tour.call("alike", X, Y), (X - Y) * X)


def test_nothing_runs_after_a_failed_check(device, version):
    if device.name != "cpu":
        pytest.skip("a GPU's kernels have no checks")
    tour, x, total = load("tour", device, version=version), device.upload(X), device.alloc(4)
    with device.capture() as graph:
        tour.run("guarded", x, total)
    for _ in range(5):
        x.write(X)
        before = tour.call("guarded", x, total)
        x.write(-X)
        with pytest.raises(registry.DeviceError, match="negative item"):
            tour.call("guarded", x, total)
        graph.replay()
        with pytest.raises(registry.DeviceError, match="check failed one of its checks"):
            device.sync()
        assert_array_equal(total.read(), before)


@pytest.mark.parametrize("count", [0, 2])
def test_shapes_and_numbers_in_and_out(tour, count):
    for ones, number in repeated(tour, "filled", (count, 3)):
        assert_array_equal(ones, np.ones((2 * count, 3), "f4"), strict=True)
        assert number == count + 1
    assert repeated(tour, "measure", x := np.zeros((count, 2), "f4")) == [(count, 2)] * 4
    for tensor in repeated(tour, "extents", x) if "extents" in tour.functions else ():
        assert_array_equal(tensor, np.array([count, 2]), strict=True)


def test_a_shape_from_a_tensor(tour):
    for shape in [(1, 4), (1, 4), (1, 4), (2, 2)]:
        assert_array_equal(tour.call("reshaped", X, np.array(shape, "i4")), X.reshape(shape), strict=True)
    with pytest.raises(ValueError, match=r"takes float32\[3, 2\] at byte 0 of float32\[4\]"):
        tour.call("reshaped", X, np.array([3, 2], "i4"))


def test_views_at_an_offset(tour):
    for doubled, bits in repeated(tour, "tail", X):
        assert_array_equal(doubled, 2 * X[2:])
        assert_array_equal(bits, X[1:].view("i4"), strict=True)


def test_print_and_assert(tour, capsys):
    repeated(tour, "reported", X)
    assert capsys.readouterr().out == "x is [1. 2. 3. 4.]\n" * 4
    with pytest.raises(registry.DeviceError, match=r"\[-1. -2. -3. -4.\] must sum above 0"):
        tour.call("reported", -X)


def test_unique_and_nonzero(tour):
    parts, places = tour.call("distinct", np.array([7, 0, 7, 3, 0, 7], "i4"))
    assert [each.tolist() for each in parts] == [[7, 0, 3], [0, 1, 3], [0, 1, 0, 2, 1, 0], [3, 2, 1]]
    assert places.tolist() == [[0, 2, 3, 5]]


def test_sorts(tour):
    if "ranked" not in tour.functions:
        pytest.skip("TVM cannot compile them for this target")
    for seed in range(4):
        x = np.random.default_rng(seed).integers(0, 5, (2, 8)).astype("f4")
        ordered, order, (values, indices) = tour.call("ranked", x)
        assert_array_equal(ordered, np.sort(x), strict=True)
        assert_array_equal(order, np.argsort(-x, 0, kind="stable"))
        assert_array_equal(values, -np.sort(-x)[:, :3])
        assert_array_equal(indices, np.argsort(-x, kind="stable")[:, :3])


def test_scans(tour):
    if "running" not in tour.functions:
        pytest.skip("TVM cannot compile them for this target")
    for seed in range(4):
        x = np.random.default_rng(seed).integers(0, 5, (2, 800)).astype("f4")
        assert_array_equal(tour.call("running", x), x.cumsum(1))


def test_what_wgsl_lacks_or_leaves_undefined(tour):
    short = np.array([-3, 200, 1000], "i2")
    cubes, squares, roots, odd, _, same, products = tour.call("awkward", Y, short)
    assert_allclose([cubes, squares, roots], [Y**3, Y**2, abs(Y) ** 0.5], rtol=1e-5)
    assert_array_equal(odd, (Y > 0) ^ (Y > 1))
    assert_array_equal(same, Y)
    assert_array_equal(products, short * short, strict=True)
    assert tour.call("awkward", np.array([1, np.nan, np.inf, 0], "f4"), short)[4].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("kind", ["array", "buffer", "new buffers", "strided"])
def test_an_argument_that_the_model_writes(tour, kind):
    device = tour.device
    total = {"array": np.zeros(4, "f4"), "strided": device.alloc((4, 2))[:, 1]}.get(kind, device.alloc(4))
    for turn in range(1, 12):
        total = total.copy() if kind == "new buffers" else total
        returned = tour.call("accumulate", total, X)
        assert_array_equal(returned, turn * 2 * (30 - X))
        assert_array_equal(np.asarray(total), returned)


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        (("choose", np.array(1, "i4"), X.astype("f8")), TypeError, r"choose: x must be .*float32.*not float64\[4\]"),
        (("choose", np.array(1, "i4"), X[:3]), ValueError, r"not float32\[3\]: axis 0 must have 4"),
        (("choose", np.array(1, "i4"), X[None]), ValueError, r"x must be .*not float32\[1, 4\]"),
        (("choose", 1, X), TypeError, "flag must be .*, not 1: pass an array"),
        (("choose", X), TypeError, r"choose\(flag, x\) takes 2 arguments, not 1"),
        (("filled", [2, 3]), TypeError, "a shape is a tuple of integers"),
        (("filled", (-2, 3)), ValueError, "no extent can be negative"),
        (("filled", (2**58, 3)), (MemoryError, ValueError), "bytes"),
        (("filled", (2**63, 3)), OverflowError, "64 bits"),
        (("swap", [X]), TypeError, "pair must be .*not a list of 1"),
        (("swap", {}), TypeError, "cannot take a dict"),
        (("tail", X.astype("c8")), TypeError, "real numbers"),
        (("tail", np.ma.array(X)), TypeError, "mask"),
        (("forward", X), KeyError, "no function 'forward'. It has: .*choose"),
        ((X,), TypeError, "a function's name"),
    ],
)
def test_bad_arguments(tour, args, error, message):
    with pytest.raises(error, match=message) as caught:
        tour.call(*args)
    assert isinstance(caught.value, registry.Error)
    assert_array_equal(tour.call("both", X, Y), X - 2 * Y)
