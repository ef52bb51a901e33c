"""What the kit's tests share: their marks, their data, the probe kernel and a thin handle on a raw backend."""

import functools
import math
import mmap
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier
from typing import Any

import numpy as np
import pytest

from .. import devices, lang, modules, registry
from ..devices.hidden import HIDDEN, Call
from .report import MARK

Triple = tuple[int, int, int]

MIB = 2**20
BLOCK = (16, 4, 2)

# The one function that the tests of launches need. A backend that has no generator writes it in its own format.
PROBE_SOURCE = f"""
@al.kernel(block={BLOCK}, checked=False)
def probe(y: al.Array[al.u32], x: al.Array[al.u32], a: al.u32, b: al.f32, nx: al.i32, ny: al.i32, nz: al.i32):
    ix, iy, iz = al.global_id(0), al.global_id(1), al.global_id(2)
    if ix < nx and iy < ny and iz < nz:
        i = (iz * ny + iy) * nx + ix
        y[i] += a * x[i] + al.u32(b)
"""


def rule(name: str) -> pytest.MarkDecorator:
    """Mark a test with the rule that it checks."""
    return getattr(pytest.mark, MARK)(name)


def needs(feature: str) -> pytest.MarkDecorator:
    """Skip a test where the backend does not declare `feature`."""
    return pytest.mark.anydevice_needs(feature)


def same(actual: Any, expected: Any, note: str = "") -> None:
    """Values must agree, and shape and dtype too where `expected` is an array."""
    __tracebackhide__ = True
    strict = isinstance(expected, np.ndarray)
    if not (strict and np.asarray(actual).dtype == expected.dtype and np.array_equal(actual, expected)):  # Far quicker.
        np.testing.assert_array_equal(actual, expected, err_msg=note, strict=strict)


@contextmanager
def refused(kind: type[Exception] | tuple[type[Exception], ...], match: str | None = None) -> Iterator[None]:
    """The block must raise an error that is both ours and of the built-in class that a user would catch."""
    __tracebackhide__ = True
    with pytest.raises(kind, match=match) as caught:
        yield
    assert isinstance(caught.value, registry.Error), f"{caught.value!r} does not derive from registry.Error"


def noise(nbytes: int, seed: int = 0) -> np.ndarray:
    """Bytes from 1 to 255 with no period, so that neither a shifted copy nor a missing one can pass."""
    random = np.random.PCG64([nbytes, seed]).random_raw(nbytes // 8 + 1)
    return np.maximum(random.view(np.uint8)[:nbytes], 1)


def words(count: int, seed: int = 0) -> np.ndarray:
    return noise(4 * count, seed).view(np.uint32)


def in_threads(count: int, work: Callable[[int], Any]) -> list[Any]:
    """`work(k)` on `count` threads that start together."""
    start = Barrier(count)

    def run(k: int) -> Any:
        start.wait()
        return work(k)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


def resident_bytes() -> int:
    """The memory that this process holds, or 0 on a system that does not say."""
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[1]) * mmap.PAGESIZE if statm.exists() else 0


def generated_format(attrs: devices.Attrs) -> str | None:
    """The first of a device's formats that Python kernels can be turned into."""
    offered = {"ir", *(name for plugin in registry.plugins() for name in plugin.generators)}
    return next((name for name in attrs.formats if name in offered), None)


@functools.cache
def _generated_probe() -> modules.Module:
    return lang.compile(PROBE_SOURCE)


def find_probe(api: devices.DeviceAPI) -> modules.Module | None:
    code = getattr(api, "conformance_probe", None)
    if code is None:
        return _generated_probe() if generated_format(api.attrs) else None
    scalars = {"a": "uint32", "b": "float32", "nx": "int32", "ny": "int32", "nz": "int32"}
    params = (
        devices.Param("y", "buffer", "uint32"),
        devices.Param("x", "buffer", "uint32", writable=False),
        *(devices.Param(name, "scalar", dtype) for name, dtype in scalars.items()),
    )
    info = devices.FunctionInfo("probe", params, block=BLOCK)
    return modules.Module({"probe": info}, {api.attrs.formats[0]: {"probe": code}})


def slow_bytes(attrs: devices.Attrs) -> int:
    """The size of a copy that takes the device longer to do than the host to queue."""
    wanted = 128 * MIB if "streams" in attrs.features else 4 * MIB
    return min(wanted, attrs.max_buffer_bytes, (attrs.memory_bytes or 2**40) // 32 * 4)


def repeats(step: Callable[[], object], sync: Callable[[], object], seconds: float = 0.02) -> int:
    """How many calls of `step` keep the device busy for about that long."""
    step()  # The first pays for touching the memory.
    sync()
    start = time.perf_counter()
    step()
    sync()
    return min(math.ceil(seconds / (time.perf_counter() - start)), 300)


class Raw:
    """A backend, called as the core would call it. What a test allocates is freed when it ends."""

    def __init__(self, api: devices.DeviceAPI) -> None:
        self.api = api
        self.handles: list[Any] = []

    def __enter__(self) -> "Raw":
        return self

    def __exit__(self, *_: object) -> None:
        self.api.stream_sync(None)
        while self.handles:
            self.api.free(self.handles.pop())

    def alloc(self, nbytes: int) -> Any:
        handle = self.api.alloc(nbytes)
        self.handles.append(handle)
        return handle

    def free(self, handle: Any) -> None:
        self.api.stream_sync(None)
        self.handles = [other for other in self.handles if other is not handle]
        self.api.free(handle)

    def write(self, handle: Any, data: np.ndarray, offset: int = 0, stream: Any = None) -> None:
        self.api.copy_from_to(data.view(np.uint8).data, 0, handle, offset, data.nbytes, stream)

    def put(self, data: np.ndarray) -> Any:
        handle = self.alloc(data.nbytes)
        self.write(handle, data)
        return handle

    def get(self, handle: Any, count: int, dtype: Any = np.uint8, stream: Any = None) -> np.ndarray:
        out = np.zeros(count, dtype)
        self.api.copy_from_to(handle, 0, out.view(np.uint8).data, 0, out.nbytes, stream)
        return out

    def staller(self, seconds: float = 0.02, least: int = 1) -> Callable[[Any], None]:
        """`stall(stream)`, which queues enough work that what follows it cannot be done by luck."""
        nbytes = slow_bytes(self.api.attrs)
        src, dst = self.alloc(nbytes), self.alloc(nbytes)
        self.api.fill(src, 0, nbytes, None)
        copy = functools.partial(self.api.copy_from_to, src, 0, dst, 0, nbytes)
        count = max(least, repeats(lambda: copy(None), lambda: self.get(dst, 1), seconds))

        def stall(stream: Any) -> None:
            for _ in range(count):
                copy(stream)

        return stall

    def check_sync_waits(self, queue_work: Callable[[], object], stream: Any, synced: Any) -> None:
        """A read waits by itself, so right values prove nothing. An early return shows as a read that is left to wait.

        A busy machine can slow one read, so the fault has to show on every try.
        """
        small, tries = self.put(noise(4)), []
        for _ in range(5):
            times = [time.perf_counter()]
            queue_work()
            self.api.stream_sync(synced)
            for _ in range(2):
                times.append(time.perf_counter())
                self.get(small, 4, stream=stream)
            waited, first_read, idle_read = np.diff([*times, time.perf_counter()])
            if first_read < max(waited, 4 * idle_read, 1e-3):
                return
            tries.append(f"{waited:.2g}, {first_read:.2g}, {idle_read:.2g}")
        pytest.fail(f"seconds for the work and its sync, the next read, and another read: {'; '.join(tries)}")


class RawProbe:
    """The probe, loaded straight into a backend. It fills in the hidden parameters as the core would."""

    def __init__(self, api: devices.DeviceAPI, module: modules.Module) -> None:
        self.info = module.fmap["probe"]
        own = hasattr(api, "conformance_probe")
        self.format = (None if own else generated_format(api.attrs)) or api.attrs.formats[0]
        self.launcher = api.load(self.format, module.source("probe", self.format, target=api.attrs.target), self.info)

    def command(self, y: Any, x: Any, a: int, b: float, extent: Triple, guard: Triple | None = None) -> devices.Launch:
        """`y` and `x` are (handle, offset, nbytes). The grid just covers `extent`; nx, ny, nz are that or `guard`."""
        gx, gy, gz = (-(-n // size) for n, size in zip(extent, BLOCK, strict=True))
        grid = (gx, gy, gz)
        given = iter((y, x, a, b, *(guard or extent)))
        threads = [blocks * size for blocks, size in zip(grid, BLOCK, strict=True)]
        call = Call(threads, grid, (0, 0, 0), shapes=[(y[2] // 4,), (x[2] // 4,)], offsets=(0, 0))
        args = [HIDDEN[p.hidden].value(call, p.of, p.axis) if p.hidden else next(given) for p in self.info.params]
        return devices.Launch(self.launcher, tuple(args), grid, BLOCK, 0)

    def __call__(self, y: Any, x: Any, a: int, b: float, extent: Triple, stream: Any = None, **more: Triple) -> None:
        self.launcher(*self.command(y, x, a, b, extent, **more)[1:], stream)
