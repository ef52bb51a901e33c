"""Whatever a program does with a device, its process neither hangs, crashes nor leaks."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.slow

PRELUDE = """
import faulthandler, gc, os, signal, sys, threading, warnings
import numpy as np
from anydevice import devices, lang as al, registry

name = sys.argv[1]

@al.kernel(block=64)
def bump(x: al.Array[al.i32]):
    x[al.global_id(0)] += 1

def child(work):
    warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, about forking with threads.
    if not (pid := os.fork()):
        faulthandler.register(signal.SIGALRM, chain=True)  # A hang ends with its traceback.
        signal.alarm(int(os.environ.get("CHILD_SECONDS", 120)))
        work()
        sys.exit(7)  # The whole way out, with finalisers and exit handlers.
    assert (status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])) == 7, status
"""
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")


@pytest.fixture
def run(device, tmp_path):
    def run_quietly(body):
        script = tmp_path / "program.py"
        script.write_text(PRELUDE + textwrap.dedent(body))
        done = subprocess.run([sys.executable, script, device.name], capture_output=True, text=True, timeout=200)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout.split()

    return run_quietly


def test_exit_with_live_objects_and_queued_work_is_quiet(run):
    output = run("""
        import atexit
        atexit.register(lambda: print(x.read()[0]))
        dev = devices.get(name)
        x, stream, cycle = dev.alloc(2**16, "int32"), dev.stream(), [dev.alloc(9)]
        cycle.append(cycle)
        with dev.capture() as graph:
            bump(x, threads=x.size)
        shared = x.__dlpack__() if "dlpack" in dev.attrs.features else None
        pinned, event, reading = dev.pinned(8), dev.event(), x.read_async()
        with stream:
            for _ in range(100):
                graph.replay()
        other = devices.open(name).alloc(2**16, "int32")
        bump(other, threads=other.size)
    """)
    assert output == ["100"]


@needs_fork
def test_a_child_forked_before_any_device_was_opened_can_open_one(run):
    output = run("""
        def work():
            x = devices.get(name).upload([1], "int32")
            bump(x, threads=1)
            print(x.read()[0])
        child(work)
    """)
    assert output == ["2"]


@needs_fork
def test_a_child_is_told_to_use_spawn_and_the_parent_is_unharmed(run):
    output = run("""
        dev = devices.get(name)
        x = dev.alloc(4, "int32")
        with dev.capture() as graph:
            bump(x, threads=4)
        stream, reading = dev.stream(), x.read_async()
        bump(x, threads=4)

        def work():
            global x
            uses = [x.read, x.zero, dev.sync, dev.trim, dev.reset, dev.stream, dev.event, graph.replay, stream.sync]
            uses += [reading.result, lambda: dev.alloc(4), lambda: bump(x, threads=4), lambda: x[:1]]
            for use in uses:
                try:
                    use()
                except registry.StateError as error:
                    assert "spawn" in str(error), error
                else:
                    raise AssertionError(use)
            try:
                assert devices.get(name).upload([5]).read() == 5
            except registry.DeviceUnavailable as error:
                assert "spawn" in str(error), error
            x.free()
            x = None
            dev.close()
            gc.collect()

        child(work)
        graph.replay()
        print(*x.read())
    """)
    assert output == ["2"] * 4


@needs_fork
def test_a_backend_that_a_function_opens_is_guarded_like_its_class(run):
    output = run("""
        import types
        backend = registry.get_function(f"device_api.{name}")
        table = {"indirect": lambda: backend()}
        registry.register(types.SimpleNamespace(anydevice_backends=registry.hookimpl(lambda: table)))
        dev = devices.open("indirect")

        def work():
            try:
                print(devices.open("indirect").upload([5]).read()[0] == 5 and backend.fork_safe)
            except registry.DeviceUnavailable as error:
                print("spawn" in str(error))

        child(work)
    """)
    assert output == ["True"]


def test_finalisers_run_anywhere_without_deadlock(run):
    output = run("""
        class Owner:
            def __init__(self):
                self.buffer, self.cycle = dev.empty(64, "int32"), self
            def __del__(self):
                self.buffer.free()

        def work(k):
            x = dev.alloc(64, "int32")
            for turn in range(150):
                cycle = [dev.empty(1 + turn * 37 % 5000), Owner(), dev.stream()]
                cycle.append(cycle)
                bump(x, threads=64)
            results[k] = x.read()[63]

        dev, results = devices.get(name), [0] * 4
        gc.set_threshold(3, 2, 10_000)
        sys.setswitchinterval(1e-5)
        threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        gc.collect()
        print(*results, dev.memory().used)
    """)
    assert output == ["150"] * 4 + ["0"]


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="resident memory is read from Linux's /proc")
def test_dropped_devices_are_released_without_a_collection(run):
    (growth,) = run("""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        def use():
            x = devices.open(name).upload(np.ones(2**22, np.int32))
            bump(x, threads=64)
            assert x[:1].read() == 2

        gc.disable()
        for _ in range(3):
            use()
        before = resident()
        for _ in range(12):
            use()
        print((resident() - before) // 2**20)
    """)
    assert int(growth) < 64  # MiB. Keeping each device would take 192.


def test_an_array_outlives_the_device_whose_memory_it_shares(run, device):
    if "host_view" not in device.attrs.features:
        pytest.skip(f"{device.name} has no memory that the host can see")
    output = run("""
        dropped = devices.open(name).upload([1, 2]).numpy()
        with devices.open(name) as dev:
            closed = np.from_dlpack(dev.upload([3, 4]))
        del dev
        gc.collect()
        devices.open(name).upload(np.full(2**20, 9))
        print(*dropped, *closed)
    """)
    assert output == ["1", "2", "3", "4"]
