"""The cost of one fully checked launch of a small kernel: python benchmarks/launch.py [DEVICE ...]

Each side launches y += a * x on 32 items 2,000 times, then waits for the device; the time is the best of 21 such runs,
taken in turns, over the count. Our side runs the peer's own source, and then the same kernel as an `@al.kernel` with
its bounds checks. The peers are a wasmtime-py call; wgpu-py with a bind group and a submit for each launch (its
uniform is written only once); and a CuPy RawKernel with ready-made NumPy scalars. On cpu the `@al.kernel` alone is
timed, beside the same on wasm. Every y is checked at the end.
"""

import struct
import sys
from collections.abc import Callable

import numpy as np
from harness import best_of, heading, opened, report
from saxpy import CUDA, ITEMS, SOURCES, WAT, WGSL

from anydevice import devices, modules
from anydevice import lang as al

LAUNCHES = 2000
ROUNDS = 21
X = np.arange(ITEMS, dtype="float32")

# A function that does all the launches and waits, and one that reads y.
Side = tuple[Callable[[], None], Callable[[], np.ndarray]]


@al.kernel(block=ITEMS)
def saxpy(x: al.Array[al.f32], y: al.Array[al.f32], a: al.f32, n: al.i32) -> None:
    i = al.global_id(0)
    if i < n:
        y[i] += a * x[i]


def by_hand(dev: devices.Device) -> Side:
    function, x, y = modules.from_source(SOURCES[dev.name])["saxpy"], dev.upload(X), dev.alloc(ITEMS)

    def run() -> None:
        for _ in range(LAUNCHES):
            function(x, y, 2.0, ITEMS, grid=(1,), block=(ITEMS,))
        dev.sync()

    return run, y.read


def generated(dev: devices.Device) -> Side:
    x, y = dev.upload(X), dev.alloc(ITEMS)

    def run() -> None:
        for _ in range(LAUNCHES):
            saxpy(x, y, 2.0, ITEMS, threads=ITEMS)
        dev.sync()

    return run, y.read


def with_wasmtime(dev: devices.Device) -> Side:
    import wasmtime

    store = wasmtime.Store()
    memory = wasmtime.Memory(store, wasmtime.MemoryType(wasmtime.Limits(1, None)))
    function = wasmtime.Instance(store, wasmtime.Module(store.engine, WAT), [memory]).exports(store)["saxpy"]
    x, y = 1024, 2048
    memory.write(store, X.tobytes(), x)

    def run() -> None:
        for _ in range(LAUNCHES):
            function(store, x, y, 2.0, ITEMS, 1, ITEMS)

    return run, lambda: np.frombuffer(memory.read(store, y, y + X.nbytes), "float32")


def with_wgpu(dev: devices.Device) -> Side:
    device = dev.api.device
    shader = device.create_shader_module(code=WGSL)
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": shader, "entry_point": "saxpy"})
    layout = pipeline.get_bind_group_layout(0)
    x, y = (device.create_buffer_with_data(data=data, usage="STORAGE|COPY_SRC") for data in (X, X * 0))
    scalars = device.create_buffer_with_data(data=struct.pack("fi", 2.0, ITEMS), usage="UNIFORM")
    entries = [{"binding": i, "resource": buffer} for i, buffer in enumerate((x, y, scalars))]

    def run() -> None:
        for _ in range(LAUNCHES):
            encoder = device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
            compute.dispatch_workgroups(1)
            compute.end()
            device.queue.submit([encoder.finish()])
        device.queue.on_submitted_work_done_sync()

    return run, lambda: np.frombuffer(device.queue.read_buffer(y), "float32")


def with_cupy(dev: devices.Device) -> Side:
    import cupy

    kernel, x, y = cupy.RawKernel(CUDA, "saxpy"), cupy.asarray(X), cupy.zeros(ITEMS, "float32")
    a, n = np.float32(2), np.int32(ITEMS)

    def run() -> None:
        for _ in range(LAUNCHES):
            kernel((1,), (ITEMS,), (x, y, a, n))
        cupy.cuda.runtime.deviceSynchronize()

    return run, y.get


def with_wasm(dev: devices.Device) -> Side:
    return generated(devices.get("wasm"))


def main() -> None:
    for dev in opened(sys.argv[1:]):
        peer, make_peer, target = {
            "wasm": ("wasmtime-py", with_wasmtime, 12),
            "cpu": ("ours on wasm", with_wasm, 1),
            "webgpu": ("wgpu-py", with_wgpu, 4 if dev.attrs.software else 8),
            "cuda": ("CuPy RawKernel", with_cupy, 1),
        }[dev.name]
        makers = ({"written by hand": by_hand} if dev.name in SOURCES else {}) | {"`@al.kernel`, checked": generated}
        try:
            sides = [make(dev) for make in (*makers.values(), make_peer)]
        except ImportError as missing:
            print(f"\n{dev.name} is passed over: {missing}")
            continue
        *ours, theirs = (time / LAUNCHES for time in best_of(*(run for run, _ in sides), rounds=ROUNDS))
        for _, read in sides:
            np.testing.assert_array_equal(read(), X * 2 * LAUNCHES * (ROUNDS + 1))
        heading(f"One launch on {dev.name}: {dev.attrs.name}")
        for what, time in zip(makers, ours, strict=True):
            report(what, time, peer, theirs, target)


if __name__ == "__main__":
    main()
