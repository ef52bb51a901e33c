"""`print` in a kernel: what it shows, in which order, and when."""

import asyncio
import contextlib
import dataclasses
import io
import math
import pickle
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers.devices import library_or_skip, need, open_or_skip
from helpers.every_device import on_every_device

from anydevice import lang as al
from anydevice import modules, registry

Ints = al.Array[al.i32]
pytestmark = on_every_device


@al.kernel(block=64)
def count(tag: int):
    print(tag, al.global_id(0))


@al.kernel(block=4)
def items(x: Ints):
    print("item", x[al.global_id(0)])


def counted(*launches):
    return "".join(f"{tag} {i}\n" for tag, threads in launches for i in range(threads))


@pytest.fixture
def shown(device, capsys):
    """What has been printed by a sync."""

    def sync():
        device.sync()
        return capsys.readouterr().out

    return sync


def test_lines_come_by_launch_then_by_thread_then_in_their_order(device, shown):
    @al.kernel(block=32)
    def turns(tag: int):
        i = al.global_id(0)
        for k in range(i % 3):
            print(f"{tag}: {i} turn {k}")
        if i % 2:
            print(tag, i, sep="-", end=";")

    expected = ""
    for tag, threads in (2, 1000), (1, 70):
        turns(tag, threads=threads, device=device)
        for i in range(threads):
            expected += "".join(f"{tag}: {i} turn {k}\n" for k in range(i % 3)) + f"{tag}-{i};" * (i % 2)
    assert shown() == expected
    assert shown() == ""


@pytest.mark.parametrize("shape", [(3, 70, 2), (40, 2, 3)])
@pytest.mark.parametrize("index", [al.i32, al.i64])
def test_the_order_is_the_users_however_threads_are_arranged(device, shown, shape, index):
    need(device, str(index))

    @al.kernel(block=(4, 4, 2), index=index)
    def cells(x: al.Array3D[al.i32]):
        i, j, k = al.global_id(0), al.global_id(1), al.global_id(2)
        print(x[i, j, k])

    values = np.arange(math.prod(shape), dtype="int32").reshape(shape)
    for buffer in device.upload(values), device.upload(values.T).T:
        cells(buffer, threads=shape)
        assert shown().split() == list(map(str, values.T.flat))


def test_a_thread_with_long_loops_prints_once(device, shown):
    @al.kernel
    def totals(x: al.Array2D[al.i32]):
        total = 0
        for k in range(x.shape[1]):
            total += x[al.global_id(0), k]
        print(total)

    values = np.arange(3 * 500, dtype="int32").reshape(3, 500)
    totals(device.upload(values), threads=3)
    assert shown().split() == list(map(str, values.sum(1)))


def test_threads_that_wait_for_one_another_print(device, shown):
    @al.kernel(block=8)
    def neighbours():
        t, tile = al.local_id(0), al.shared(8, al.i32)
        tile[t] = al.global_id(0)
        print("a", end="")
        al.barrier()
        print(tile[7 - t], al.block_sum(t))

    neighbours(grid=2, device=device)
    assert shown() == "".join(f"a{i ^ 7} 28\n" for i in range(16))


def test_threads_that_take_a_lock_print_once_each(device, shown):
    @al.kernel(block=8)
    def locked():
        lock = al.shared(1, al.i32)
        while al.atomic_cas(lock, 0, 0, 1) != 0:
            pass
        print(al.global_id(0), end=" ")
        al.atomic_exchange(lock, 0, 0)

    locked(grid=2, device=device)
    assert shown().split() == list(map(str, range(16)))


def test_vectors_and_matrices_are_shown(device, shown):
    @al.kernel
    def k(x: al.Array[al.vec2]):
        print(x[0], f"{al.outer(x[0], x[0]):.1f}", (x[0].y, "a"))

    k(device.upload([[1, 0.5]], "float32"), threads=1)
    assert shown() == "[1.0, 0.5] [[1.0, 0.5], [0.5, 0.2]] (0.5, 'a')\n"


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("bool", [False, True]),
        ("int8", [-128, 127]),
        ("int32", [-(2**31), -1, 2**31 - 1]),
        ("uint32", [0, 2**32 - 1]),
        ("int64", [-(2**63), -1, 2**32, 2**63 - 1]),
        ("float16", [0.1, -65504, math.inf]),
        ("float32", [0.1, -0.0, 1e38, math.nan, -math.inf]),
        ("float64", [0.1, 1 / 3, -1e300, math.nan]),
    ],
)
def test_each_type_is_shown_as_numpy_shows_it(device, shown, dtype, values):
    need(device, dtype)
    source = f'def k(x: Array["{dtype}"]):\n    v = x[al.global_id()]\n    print(v, f"{{v:>12.3e}}|")'
    values = np.array(values, dtype)
    al.compile(source)["k"](device.upload(values), threads=len(values))
    assert shown() == "".join(f"{value!s} {value.item():>12.3e}|\n" for value in values)


def test_typed_constants_are_shown(device, shown):
    need(device, "int64")

    @al.kernel
    def k():
        print(al.f32(math.nan), al.i32(-1), al.i64(-(2**40)), al.u32(7), al.f32(1) > 0)

    k(threads=1, device=device)
    assert shown() == f"nan -1 {-(2**40)} 7 True\n"


HOSTILE = ["*/ } // \\", "\"); '", "{} {0} %s %n $a ${b}", ";) (;", "\0\n\r\t", "é π 🙂 \u2028", '["int32",""]', "??/"]


def test_text_stays_text(device, shown):
    lines = "".join(f"    print({text!r}, i, end={text!r})\n" for text in HOSTILE)
    module = al.compile(f"def k():\n    i = al.global_id()\n{lines}    assert i < 0, ({''.join(HOSTILE)!r}, i)[0]")
    module["k"](threads=1, device=device)
    with pytest.raises(registry.DeviceError, match=re.escape("".join(HOSTILE))):
        device.sync()
    assert shown() == "".join(f"{text} 0{text}" for text in HOSTILE)
    assert not any(text in module.source("k", format) for format in ("cuda", "wgsl", "wat") for text in HOSTILE)


def test_what_stdout_cannot_encode_is_escaped(device):
    kernel = al.compile(r'def k(): print("\ud800 é", al.global_id())')["k"]
    for encoding, expected in ("utf-8", "\\ud800 é 0\n"), ("ascii", "\\ud800 \\xe9 0\n"):
        with contextlib.redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), encoding)):
            kernel(threads=1, device=device)
            device.sync()
        assert out.buffer.getvalue().decode() == expected


def test_past_the_bound_lines_are_counted(device, shown):
    count(1, threads=300_000, device=device)
    count(2, threads=1000, device=device)
    *lines, last = shown().splitlines()
    ids = [int(line.removeprefix("1 ")) for line in lines]
    assert 30_000 < len(ids) < 50_000 and ids == sorted(set(ids))
    assert last.startswith(f"[{301_000 - len(ids):,} more printed lines were left out.")
    count(3, threads=5, device=device)
    assert shown() == counted((3, 5))


def test_long_lines_are_bounded_too(device, shown):
    al.compile(f"def k(): print({'x' * 4000!r}, end='')")["k"](threads=20_000, device=device)
    text, last = shown().splitlines()
    assert len(text) < 2**23 and last.startswith(f"[{20_000 - len(text) // 4000:,} more")


def test_the_count_of_lines_left_out_does_not_wrap(device, shown):
    count(1, threads=60_000, device=device)
    api, handle = device._queue.api, device._queue.printed.arg[0]
    api.copy_from_to(np.uint32([2**32 - 3]).data.cast("B"), 0, handle, 8, 4, None)
    count(1, threads=10, device=device)
    assert f"[{2**32 + 7:,} more" in shown()


def test_a_damaged_log_is_no_error(device, shown):
    count(1, threads=1, device=device)
    device._queue.api.copy_from_to(memoryview(b"\xff" * 4), 0, device._queue.printed.arg[0], 16, 4, None)
    assert "is damaged" in shown()


@pytest.mark.parametrize("wait", ["read", "item", "result", "await", "event", "stream", "reset"])
def test_each_kind_of_wait_shows_the_lines(device, open_device, capsys, wait):
    dev = open_device(device.name) if wait == "reset" else device
    other = dev.alloc(1)

    async def awaiting():
        await other.read_async()

    waits = {"read": other.read, "item": other.item, "result": lambda: other.read_async().result()}
    waits |= {"await": lambda: asyncio.run(awaiting()), "event": lambda: dev.event().sync()}
    waits |= {"stream": lambda: dev.stream().sync(), "reset": dev.reset}
    count(1, threads=2, device=dev)
    assert capsys.readouterr().out == ""
    waits[wait]()
    assert capsys.readouterr().out == counted((1, 2))


def test_lines_come_before_the_error_of_their_launch(device, capsys):
    items(x := device.upload([7], "int32"), threads=2)
    with pytest.raises(IndexError):
        x.read()
    assert capsys.readouterr().out == "item 7\nitem 0\n"


def test_closing_shows_the_lines(device, capsys):
    with open_or_skip(device.name) as dev:
        count(1, threads=2, device=dev)
    assert capsys.readouterr().out == counted((1, 2))


def test_a_closed_stdout_does_not_keep_a_device_open(device):
    with contextlib.redirect_stdout(out := io.StringIO()), open_or_skip(device.name) as dev:
        count(1, threads=2, device=dev)
        out.close()
    assert "closed" in repr(dev)


@pytest.mark.slow
def test_leaving_python_shows_the_lines(device):
    kernel = "al.compile('def k(): print(al.global_id())')['k']"
    program = f"from anydevice import lang as al; {kernel}(threads=2, device={device.name!r})"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "0\n1\n"


@pytest.mark.parametrize("library", ["numpy", pytest.param("torch", marks=pytest.mark.slow)])
def test_a_call_on_host_arrays_shows_its_lines_at_once(device, capsys, library):
    x = library_or_skip(library).asarray(np.int32([4, 5]))
    for _ in range(3):  # A later call may take a quicker path.
        items(x, threads=2, device=device)
        assert capsys.readouterr().out == "item 4\nitem 5\n"


def test_unchecked_saved_and_pickled_kernels_print(device, shown, tmp_path):
    module = al.compile("@al.kernel(checked=False)\ndef k(x: Array[i32]): print(f'{x[al.global_id()]:03}')")
    module.save(tmp_path / "k.adm")
    for kernel in module["k"], modules.load(tmp_path / "k.adm")["k"], pickle.loads(pickle.dumps(module["k"])):
        kernel(device.upload([1, 2, 3], "int32")[::-2], threads=2)
        assert shown() == "003\n001\n"


def test_a_function_that_returns_a_value_prints(device, capsys):
    @al.kernel
    def twice(n: al.i32) -> al.i32:
        print("of", n)
        return 2 * n

    assert twice(4, device=device) == 8 and capsys.readouterr().out == "of 4\n"


def test_each_replay_prints_again(device, shown):
    with device.capture() as graph:
        count(1, threads=3, device=device)
        count(2, threads=2, device=device)
    with device.capture() as outer:
        graph.replay()
    assert shown() == ""
    graph.replay()
    count(3, threads=2, device=device)
    graph.replay()
    assert shown() == counted((1, 3), (2, 2), (3, 2), (1, 3), (2, 2))
    outer.replay()
    assert shown() == counted((1, 3), (2, 2))


def test_a_launch_in_parts_is_one_launch(device, open_device, capsys):
    @al.kernel(block=(2, 1))
    def ids():
        print(al.global_id(0), al.block_id(1), al.local_id(0))

    if device.name == "debug":
        pytest.skip("no launch runs in parts on debug")
    dev = open_device(device.name)
    dev._queue.api.attrs = dataclasses.replace(dev.attrs, max_grid=(2, 2, 2))
    with dev.profile() as profile:
        ids(threads=(10, 3), device=dev)
    dev.sync()
    assert capsys.readouterr().out == "".join(f"{x} {y} {x % 2}\n" for y in range(3) for x in range(10))
    assert sum(each.kind == "launch" for each in profile.records) == 6


def test_threads_and_streams_lose_no_line_and_mix_no_launches(device, shown):
    def work(first):
        with device.stream() as stream:
            for tag in range(first, first + 20):
                count(tag, threads=70, device=device)
                if tag % 3 == 0:
                    stream.sync()

    workers = [threading.Thread(target=work, args=[first]) for first in (0, 100, 200)]
    for each in workers:
        each.start()
    for each in workers:
        each.join()
    text = shown()
    tags = [int(line.split()[0]) for line in text.splitlines()[::70]]
    assert text == counted(*((tag, 70) for tag in tags))
    assert sorted(tags, key=lambda tag: tag // 100) == [first + k for first in (0, 100, 200) for k in range(20)]


def test_printing_takes_none_of_a_budget_and_a_quiet_device_has_no_log(device, open_device, capsys):
    dev = open_device(device.name, max_memory=2**20)
    al.compile("def k(x: Array[i32]): x[0] = 1")["k"](x := dev.alloc(1, "int32"), threads=1)
    assert x.item() == 1 and dev._queue.printed is None
    before = dev.memory().used
    items(x, threads=1)
    assert (x.item(), dev.memory().used, capsys.readouterr().out) == (1, before, "item 1\n")
