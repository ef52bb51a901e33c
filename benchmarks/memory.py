"""Allocation, graph replay and large copies: python benchmarks/memory.py [DEVICE ...] [--flat]

Each time is the best of several runs, taken in turns with the peer's, and ends with a wait for the device.
- Allocation: 4 KiB taken and freed 2,000 times from a warm pool.
- Replay: a graph of 200 launches of a 32-item kernel, beside the same launches one by one. Each side runs 10 times.
- Copies: 256 MiB from an ordinary NumPy array into an existing buffer, and from there into new host memory. wasm has
  no peer library, so it is set beside NumPy's own copy.

--flat runs instead a million rounds of alloc, launch and free in mixed sizes, and prints the process's resident memory
and the device's pool along the way. Neither may grow after the first tenth. Then it opens, fills and drops 100 devices,
which may not grow the process either.
"""

import gc
import random
import resource
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from harness import best_of, heading, opened, report
from saxpy import ITEMS, SOURCES

from anydevice import devices, modules

ALLOCATIONS = 2000
GRAPH_LAUNCHES = 200
REPLAYS = 10
COPY_ITEMS = 2**26
FLAT_ROUNDS = 10**6
DROPPED_DEVICES = 100
MIB = 2**20


class Peer(NamedTuple):
    name: str
    allocate: Callable[[], None]
    upload: Callable[[], object]
    read: Callable[[], Any]
    targets: tuple[float | None, float | None, float | None]  # For those three.


def numpy_peer(dev: devices.Device, host: np.ndarray) -> Peer:
    held = np.empty_like(host)

    def allocate() -> None:
        for _ in range(ALLOCATIONS):
            np.empty(1024, "float32")

    return Peer("NumPy", allocate, lambda: np.copyto(held, host), held.copy, (None, None, None))


def wgpu_peer(dev: devices.Device, host: np.ndarray) -> Peer:
    import wgpu

    device, usage = dev.api.device, wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
    held = device.create_buffer(size=host.nbytes, usage=usage)

    def allocate() -> None:
        for _ in range(ALLOCATIONS):
            device.create_buffer(size=4096, usage=usage).destroy()

    def upload() -> None:
        device.queue.write_buffer(held, 0, host)
        device.queue.submit([])
        device.queue.on_submitted_work_done_sync()

    return Peer("wgpu-py", allocate, upload, lambda: device.queue.read_buffer(held), (4, 1, 2))


def cupy_peer(dev: devices.Device, host: np.ndarray) -> Peer:
    import cupy

    held = cupy.empty(host.shape, host.dtype)

    def allocate() -> None:
        for _ in range(ALLOCATIONS):
            cupy.empty(1024, "float32")

    def upload() -> None:
        held.set(host)
        cupy.cuda.runtime.deviceSynchronize()

    return Peer("CuPy", allocate, upload, held.get, (1, 2, 1.5))


def time_replay(dev: devices.Device) -> None:
    function = modules.from_source(SOURCES[dev.name])["saxpy"]
    x, y = dev.upload(np.ones(ITEMS, "float32")), dev.alloc(ITEMS)

    def launch_all() -> None:
        for _ in range(GRAPH_LAUNCHES):
            function(x, y, 1.0, ITEMS, grid=(1,), block=(ITEMS,))

    with dev.capture() as graph:
        launch_all()

    def repeated(run: Callable[[], None]) -> None:
        for _ in range(REPLAYS):
            run()
        dev.sync()

    rounds = 15
    ours, theirs = best_of(lambda: repeated(graph.replay), lambda: repeated(launch_all), rounds=rounds)
    np.testing.assert_array_equal(y.read(), 2 * (rounds + 1) * REPLAYS * GRAPH_LAUNCHES)
    target = {"cuda": 5, "wasm": 3, "webgpu": 1}[dev.name]
    report(f"replay of {GRAPH_LAUNCHES} launches", ours / REPLAYS, "one by one", theirs / REPLAYS, target)


def time_beside_peer(dev: devices.Device) -> None:
    host = np.arange(COPY_ITEMS, dtype="uint32")
    try:
        peer = {"wasm": numpy_peer, "webgpu": wgpu_peer, "cuda": cupy_peer}[dev.name](dev, host)
    except ImportError as missing:
        print(f"| allocation and copies are passed over: {missing} | | | | | |")
        return

    def allocate() -> None:
        for _ in range(ALLOCATIONS):
            dev.empty(1024, "float32")

    ours, theirs = best_of(allocate, peer.allocate)
    report("`empty` + free", ours / ALLOCATIONS, peer.name, theirs / ALLOCATIONS, peer.targets[0])

    held = dev.empty(host.shape, host.dtype)

    def upload() -> None:
        held.write(host)
        dev.sync()

    ours, theirs = best_of(upload, peer.upload, rounds=4)
    report("upload of 256 MiB", ours, peer.name, theirs, peer.targets[1])
    ours, theirs = best_of(held.read, peer.read, rounds=4)
    report("read of 256 MiB", ours, peer.name, theirs, peer.targets[2])
    for read in (held.read, peer.read):
        assert np.array_equal(np.frombuffer(read(), host.dtype), host)


def stays_flat(dev: devices.Device) -> bool:
    function, rng = modules.from_source(SOURCES[dev.name])["saxpy"], random.Random(0)
    sizes = [int(ITEMS * 2 ** rng.uniform(0, 13)) for _ in range(997)]
    x, total = dev.upload(np.ones(ITEMS, "float32")), dev.alloc(ITEMS)
    live = [dev.alloc(ITEMS) for _ in range(8)]  # Buffers overlap in life, and die in no fixed order.
    print(f"\nFlat memory on {dev.name}: {dev.attrs.name}\n")
    print("| rounds | seconds | peak resident MiB | device MiB |\n|---|---|---|---|")
    start, readings = time.perf_counter(), []
    for tenth in range(1, 11):
        for turn in range(FLAT_ROUNDS // 10):
            y = live[rng.randrange(len(live))] = dev.empty(sizes[turn % len(sizes)], "float32")
            function(x, total if turn % 1000 == 0 else y, 1.0, ITEMS, grid=(1,), block=(ITEMS,))
        np.testing.assert_array_equal(total.read(), tenth * FLAT_ROUNDS // 10_000)
        memory = dev.memory()
        readings.append((peak_resident_mib(), (memory.used + memory.pooled) / MIB))
        seconds = time.perf_counter() - start
        print(f"| {tenth * FLAT_ROUNDS // 10:,} | {seconds:.1f} | {readings[-1][0]:.1f} | {readings[-1][1]:.1f} |")
    growth = max(last - first for first, last in zip(readings[0], readings[-1], strict=True))
    print(f"\nGrowth after the first tenth: {growth:.1f} MiB, {'flat' if growth < 8 else '**not flat**'}", flush=True)
    return growth < 8


def dropped_devices_stay_flat(name: str) -> bool:
    data, peaks = np.ones(8 * MIB, "uint8"), []
    for _ in range(DROPPED_DEVICES):
        assert devices.open(name).upload(data)[:4].read().all()
        gc.collect()
        peaks.append(peak_resident_mib())
    each = (peaks[-1] - peaks[DROPPED_DEVICES // 2 - 1]) / (DROPPED_DEVICES // 2)
    print(f"Growth for each dropped device that held 8 MiB: {each:.2f} MiB, {'flat' if each < 1 else '**not flat**'}")
    return each < 1


def peak_resident_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MIB


def main() -> None:
    if "--flat" in sys.argv:
        sys.exit(
            not all(
                [stays_flat(dev) & dropped_devices_stay_flat(dev.name) for dev in opened(sys.argv[1:], tuple(SOURCES))]
            )
        )
    for dev in opened(sys.argv[1:], tuple(SOURCES)):
        if dev.name not in SOURCES:
            print(f"\n{dev.name} is passed over: it has no peer here.")
            continue
        heading(f"Memory on {dev.name}: {dev.attrs.name}")
        time_replay(dev)
        time_beside_peer(dev)


if __name__ == "__main__":
    main()
