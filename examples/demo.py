"""One Python kernel on every device that is here, then a module that TVM compiled. NumPy checks both."""

import time
from pathlib import Path

import numpy as np

from anydevice import devices, modules, registry
from anydevice import lang as al

TVM_MODULES = Path(__file__).parent.parent / "tests" / "data" / "tvm"


@al.kernel(block=256)
def saxpy(a: al.f32, x: al.Array[al.f32], y: al.Array[al.f32]) -> None:
    i = al.global_id(0)
    y[i] = a * x[i] + y[i]


def run_kernel(dev: devices.Device, x: np.ndarray, y: np.ndarray) -> None:
    on_x, on_y = dev.upload(x), dev.upload(y)
    saxpy(2.0, on_x, on_y, threads=x.size)
    np.testing.assert_allclose(on_y.read(), 2.0 * x + y, rtol=1e-6)

    start = time.perf_counter()
    for _ in range(20):
        saxpy(2.0, on_x, on_y, threads=x.size)
    dev.sync()
    each = (time.perf_counter() - start) / 20
    print(f"  {dev.name:<7} matches NumPy, {each * 1e6:7,.0f} µs a launch  {dev.attrs.name}")


def run_tvm_matmul(dev: devices.Device, file: str, a: np.ndarray, b: np.ndarray) -> None:
    matmul = modules.load(TVM_MODULES / file)["matmul_kernel"]
    c = dev.empty((len(a), b.shape[1]), "float32")
    matmul(dev.upload(a), dev.upload(b), c, 4, 6, 8, 8)  # TVM's style: blocks and threads follow the arguments.
    np.testing.assert_allclose(c.read(), a @ b, rtol=1e-4)
    print(f"  {dev.name:<7} matches NumPy, from {file}")


def main() -> None:
    random = np.random.default_rng(0).random
    present = []
    for name in registry.backend_names():
        if name == "debug":  # It would take many minutes.
            continue
        try:
            present.append(devices.get(name))
        except registry.DeviceUnavailable as why:
            print(f"Not here: {name}. {why}\n")

    x, y = random((2, 2**22), np.float32)
    print(f"saxpy, written once in Python, over {x.size:,} floats:")
    for dev in present:
        run_kernel(dev, x, y)

    print("\nA matrix product that TVM compiled:")
    files = {"wgsl": "webgpu_matmul.blob", "ptx": "cuda_matmul.ptx"}
    runs = [(dev, files[format]) for dev in present for format in dev.attrs.formats if format in files]
    for dev, file in runs:
        run_tvm_matmul(dev, file, random((32, 64), np.float32), random((64, 48), np.float32))
    if not runs:
        print("  not run: it needs webgpu or cuda")


if __name__ == "__main__":
    main()
