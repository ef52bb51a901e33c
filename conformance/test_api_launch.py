"""The raw backend: loading code and launching it."""

import functools

import numpy as np
import pytest

from anydevice import devices, registry
from anydevice.conformance.support import BLOCK, Raw, RawProbe, in_threads, repeats, rule, same, words


@pytest.fixture
def launch(raw, probe):
    return RawProbe(raw.api, probe)


def whole(raw, data):
    return raw.put(data), 0, data.nbytes


def read(raw, argument, stream=None):
    return raw.get(argument[0], argument[2] // 4, np.uint32, stream)


@rule("load")
def test_good_code_gives_a_launcher(launch):
    assert callable(launch.launcher)


@rule("load")
def test_bad_code_is_a_compile_error(raw, probe, launch):
    code = probe.source("probe", launch.format)
    junk = "} this is not ( code" if isinstance(code, str) else b"} this is not ( code"
    with pytest.raises(registry.CompileError, match=r"\w"):
        raw.api.load(launch.format, junk, launch.info)
    same(read(raw, whole(raw, words(4))), words(4))
    assert callable(RawProbe(raw.api, probe).launcher)


@rule("launch-arguments")
@pytest.mark.parametrize(("a", "b"), [(3, 5.0), (2**32 - 1, 16_777_215.0), (2**31 + 1, 0.0)])
def test_buffers_and_scalars_arrive_in_order(raw, launch, a, b):
    y, x = whole(raw, words(16, 1)), whole(raw, words(16, 2))
    launch(y, x, a, b, (11, 1, 1))
    expected = words(16, 1)
    expected[:11] += np.uint32(a) * words(16, 2)[:11] + np.uint32(b)
    same(read(raw, y), expected)
    same(read(raw, x), words(16, 2), "the launch changed its input")


@rule("launch-offset")
def test_buffers_start_at_their_offsets(raw, launch):
    step = max(raw.api.attrs.alignment // 4, 1)
    size = 3 * step + 16
    y, x, expected = whole(raw, words(size, 1)), whole(raw, words(size, 2)), words(size, 1)
    for at_y, at_x in [(step, 0), (0, step), (3 * step, 2 * step), (0, 0)]:
        launch((y[0], 4 * at_y, 40), (x[0], 4 * at_x, 40), 1, 0.0, (10, 1, 1))
        expected[at_y : at_y + 10] += words(size, 2)[at_x : at_x + 10]
        same(read(raw, y), expected, f"byte offsets {4 * at_y} and {4 * at_x}")


@rule("launch-offset")
def test_an_empty_buffer_is_a_good_argument(raw, launch):
    y = whole(raw, words(4))
    launch(y, (raw.alloc(4), 0, 0), 1, 1.0, (1, 1, 1), guard=(0, 0, 0))
    same(read(raw, y), words(4))


@rule("launch-grid")
@pytest.mark.parametrize("extent", [(16, 4, 2), (1000, 1, 1), (1, 13, 1), (1, 1, 7), (70, 9, 3), (20, 30, 41)], ids=str)
def test_each_thread_runs_once(raw, launch, extent):
    count = int(np.prod(extent))
    y, x = whole(raw, words(count + 8, 1)), whole(raw, words(count + 8, 2))
    launch(y, x, 1, 0.0, extent)
    expected = words(count + 8, 1)
    expected[:count] += words(count + 8, 2)[:count]
    same(read(raw, y), expected)


@rule("launch-grid")
def test_no_block_runs_beyond_the_grid(raw, launch):
    guard = tuple(3 * size for size in BLOCK)
    shape = guard[::-1]
    y, x = whole(raw, np.zeros(np.prod(shape), np.uint32)), whole(raw, np.ones(np.prod(shape), np.uint32))
    launch(y, x, 1, 0.0, (2 * BLOCK[0], BLOCK[1], 2 * BLOCK[2]), guard=guard)
    expected = np.zeros(shape, np.uint32)
    expected[: 2 * BLOCK[2], : BLOCK[1], : 2 * BLOCK[0]] = 1
    same(read(raw, y).reshape(shape), expected)


@rule("launch-order")
def test_each_launch_keeps_its_own_arguments(raw, launch):
    ys, x = [whole(raw, np.zeros(8, np.uint32)) for _ in range(3)], whole(raw, words(8))
    for k in range(300):
        launch(ys[k % 3], x, k * k, float(k), (8, 1, 1))
    for first, y in enumerate(ys):
        turns = np.arange(first, 300, 3, dtype=np.uint32)
        same(read(raw, y), (turns * turns).sum(dtype=np.uint32) * words(8) + turns.sum(dtype=np.uint32))


@rule("launch-order")
@pytest.mark.parametrize("own_stream", [False, True], ids=["default stream", "own stream"])
def test_launches_and_copies_take_turns(raw, launch, own_stream):
    stream = raw.api.create_stream() if own_stream else None
    (y, x, z), expected = (whole(raw, words(40)) for _ in range(3)), words(40)
    for turn in range(10):
        raw.write(x[0], words(40, turn), stream=stream)
        launch(y, x, 3, 0.0, (40, 1, 1), stream)
        raw.api.fill(z[0], 0, 160, stream)
        launch(z, y, 5, 1.0, (40, 1, 1), stream)
        raw.api.copy_from_to(z[0], 0, y[0], 0, 160, stream)
        expected = 5 * (expected + 3 * words(40, turn)) + 1
    same(read(raw, y, stream), expected)


@rule("launch-order")
def test_no_launch_is_left_after_a_sync(raw, launch):
    y, x = (whole(raw, words(128 * 64 * 16, k)) for k in range(2))
    small, large = (functools.partial(launch, y, x, 1, 0.0, (128, 64, depth)) for depth in (2, 16))
    wait = functools.partial(raw.get, y[0], 1)
    is_slow = repeats(small, wait, seconds=0.05) == 1  # An interpreter takes that long.
    steps = [small] if is_slow else [large] * max(12, repeats(large, wait))
    raw.check_sync_waits(lambda: [step() for step in steps], None, None)


@rule("launch-order")
def test_a_launch_does_not_use_memory_that_an_earlier_one_had(raw, launch):
    for turn in range(6):  # A cache keyed by address, or by id(), meets the same key again here.
        with Raw(raw.api) as own:
            y, x = whole(own, words(8, turn)), whole(own, words(8, turn + 10))
            launch(y, x, 1, 0.0, (8, 1, 1))
            same(read(own, y), words(8, turn) + words(8, turn + 10))


@rule("launch-order")
def test_threads_launch_at_once(raw, launch):
    def work(k):
        y, x = whole(raw, np.zeros(100, np.uint32)), whole(raw, words(100, k))
        for _ in range(50):
            launch(y, x, k + 1, 0.0, (100, 1, 1))
        same(read(raw, y), 50 * (k + 1) * words(100, k))

    in_threads(4, work)


@rule("launch-alias")
def test_one_range_twice(raw, launch):
    y = whole(raw, words(20))
    launch(y, y, 1, 0.0, (20, 1, 1))
    same(read(raw, y), 2 * words(20))


@rule("launch-alias")
def test_two_ranges_of_one_allocation(raw, launch):
    half = max(raw.api.attrs.alignment // 4, 8)
    both, expected = whole(raw, words(2 * half)), words(2 * half)
    low, high = (both[0], 0, 4 * half), (both[0], 4 * half, 4 * half)
    launch(low, high, 1, 0.0, (half, 1, 1))
    launch(high, low, 2, 0.0, (half, 1, 1))
    expected[:half] += expected[half:]
    expected[half:] += 2 * expected[:half]
    same(read(raw, both), expected)


@rule("graph")
def test_a_graph_of_launches(raw, launch):
    y, x, z = (whole(raw, words(40, k)) for k in range(3))
    commands = [launch.command(y, x, k, 1.0, (40, 1, 1)) for k in range(1, 5)]
    commands += [devices.Fill(z[0], 0, 160), launch.command(z, y, 2, 0.0, (8, 5, 1))]
    replay, expected = raw.api.build_graph(commands), words(40, 0)
    same(read(raw, y), expected, "building the graph ran it")
    for turn in range(3):
        raw.write(x[0], words(40, turn))
        launch(y, x, 7, 0.0, (40, 1, 1))
        replay(None)
        replay(None)
        expected += 27 * words(40, turn) + 8
    same(read(raw, z), 2 * expected)
