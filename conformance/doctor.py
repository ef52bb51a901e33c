"""Whether a device really works here: one vector add, taken stage by stage so that a failure has a place."""

import contextlib
import dataclasses
import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import devices, lang, registry
from ..devices.opening import _find as find
from ..devices.probe import Facts, Probe
from ..registry.manager import offered

STAGES = ("library", "driver", "context", "compile", "load", "allocate", "launch", "verify", "clean-up")
SIGNATURE = 'extern "C" __global__ void vector_add(const unsigned* a, const unsigned* b, unsigned* out, unsigned n)'
COUNT, BLOCK = 4099, 128
GUARD = 1024  # Words on each side of each array: more than a block, so that a kernel which ignores n stays inside.
BUDGET_BYTES = 16 * 2**20

_SOURCE = f"""
@al.kernel(block={BLOCK}, checked=False)
def vector_add(a: al.Array[al.u32], b: al.Array[al.u32], out: al.Array[al.u32], n: al.i32):
    i = al.global_id(0)
    if i < n:
        out[i] = a[i] + b[i]
"""
# Metal lowers the size of block that a kernel may have as it takes more registers, and skips a larger one in silence.
_LIVE_VALUES = 64
_HEAVY_SOURCE = """
@al.kernel(block={block}, checked=False)
def heavy(out: al.Array[al.u32], turns: al.i32):
    {values} = {loads}
    for _ in range(turns):
        {values} = {mixed}
    out[al.local_id(0)] = {total}
"""
_REMEDIES = {
    "library": "Install or reinstall the backend's library.",
    "driver": "Install or update the device's driver, and check that this process may use the hardware.",
    "context": "Check that no other process has the device to itself or has filled its memory.",
    "compile": "Reinstall the backend's compiler and driver; if that does not help, report the log to its author.",
    "load": "Update the driver; if that does not help, report the log to the backend's author.",
    "allocate": "Free some of the device's memory, which other processes may hold.",
    "launch": "Look for a fault in the driver's or the system's log, and try again in a new process.",
    "verify": "Do not trust this device. `anydevice conformance NAME` narrows the fault down.",
    "clean-up": "What was not released is freed when this process ends.",
}
_BLOCK_REMEDY = "Keep blocks below that size here. On Metal, MTL_DEBUG_LAYER=1 reports each launch that it would skip."
_IMAGE_REMEDY = (
    f"Build the image for this GPU from `{SIGNATURE}`, which sets out[i] = a[i] + b[i] for each i < n and writes "
    "nothing else. Run the doctor without the image to check the device alone."
)


@dataclass
class Stage:
    name: str
    status: str = "not run"  # Or "passed", "failed", "unavailable" or "skipped".
    seconds: float = 0.0
    facts: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    remedy: str | None = None


@dataclass
class Report:
    device: str
    seed: int
    stages: list[Stage]
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def status(self) -> str:
        """Of the whole: "failed", "unavailable", "partial" (memory works, and no kernel could be tried) or "passed"."""
        found = {stage.status for stage in self.stages}
        worst = next((status for status in ("failed", "unavailable", "skipped") if status in found), "passed")
        return "partial" if worst == "skipped" else worst

    def as_json(self) -> dict[str, Any]:
        stages = [dataclasses.asdict(stage) for stage in self.stages]
        return {"device": self.device, "status": self.status, "seed": self.seed, "stages": stages}


class _NoKernel(Exception):
    """The stage needs a kernel, and none can be generated for this backend."""


class _BlockSkipped(registry.DeviceError):
    """A launch that the device took did not run."""


class _General(Probe):
    """The stages for any backend, through the public API."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._opened: devices.Device | Exception | None = None

    def library(self) -> Facts:
        # Opening is one call, so what went wrong in it tells which stage to blame.
        cause = self._open()
        while isinstance(cause, BaseException) and not isinstance(cause, ImportError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ImportError):
            self._device()
        kind = find(self._name)[1]
        return {"plugin": next(plugin.name for plugin in registry.plugins() if kind in plugin.backends)}

    def driver(self) -> Facts:
        opened = self._open()
        if isinstance(opened, registry.DeviceUnavailable):
            raise opened
        return None if isinstance(opened, Exception) else {"name": opened.attrs.name, "software": opened.attrs.software}

    def context(self) -> Facts:
        self._device().sync()
        return {"formats": " ".join(self._device().attrs.formats)}

    def compile(self, image: tuple[str, bytes] | None) -> Facts:
        formats = self._device().attrs.formats
        format = next((format for format in formats if format in offered("generators")), None)
        self._module = None
        if format is None:
            raise _NoKernel(f"no plugin generates code in the device's formats ({', '.join(formats) or 'none'}).")
        self._module = lang.compile(_SOURCE)
        code = self._module.source("vector_add", format, target=self._device().attrs.target)
        code = self.files[f"vector_add.{format}"] = code.encode() if isinstance(code, str) else code
        return {"format": format, "code_bytes": len(code), "sha256": hashlib.sha256(code).hexdigest()}

    def load(self) -> Facts:
        if self._module is None:
            raise _NoKernel("there is no kernel to load.")
        self._module.prebuild(self._device())

    def allocate(self, arrays: Sequence[np.ndarray]) -> Facts:
        self._buffers = []
        for name, array in zip(("a", "b", "out"), arrays, strict=True):
            self._buffers.append(self._device().upload(array))
            self.releases.append((f"the array {name}", self._buffers[-1].free))

    def launch(self, start: int, count: int, block: int) -> Facts:
        a, b, out = (buffer[start : start + count] for buffer in self._buffers)
        if self._module is None:
            out.write(self._device().upload(a.read() + b.read()))
            raise _NoKernel("the host did the sum, and the device copied it into place.")
        self._module["vector_add"](a, b, out, count, grid=(-(-count // block),))
        self._device().sync()

    def read(self) -> Sequence[np.ndarray]:
        return [buffer.read() for buffer in self._buffers]

    def large_block(self) -> Facts:
        """Run a kernel that needs many registers in the largest block that the device takes."""
        if self._module is None:
            return None
        attrs, wrong = self._device().attrs, []
        block = min(attrs.max_threads, attrs.max_block[0])
        while block > BLOCK:
            try:
                if self._heavy_is_right(block):
                    break
                wrong.append(block)
            except registry.DeviceLost:
                raise
            except Exception:  # To refuse the block, in whatever way, is no fault.
                pass
            block //= 2
        if wrong:
            raise _BlockSkipped(
                f"a kernel that needs many registers was skipped, or wrong, in a block of {wrong[-1]} threads or more, "
                "and the driver reported nothing."
            )
        return {"large_block": block}

    def _heavy_is_right(self, block: int) -> bool:
        names = [f"v{k}" for k in range(_LIVE_VALUES)]
        source = _HEAVY_SOURCE.format(
            block=block,
            values=", ".join(names),
            loads=", ".join(f"out[al.local_id(0) + {k * block}]" for k in range(_LIVE_VALUES)),
            mixed=", ".join(f"{name} * {names[k - 1]} + 1" for k, name in enumerate(names)),
            total=" + ".join(names),
        )
        values = np.arange(_LIVE_VALUES * block, dtype=np.uint32).reshape(-1, block)
        out = self._device().upload(values.ravel())
        lang.compile(source)["heavy"](out, 2, grid=1)
        for _ in range(2):
            values = values * np.roll(values, 1, axis=0) + 1
        return np.array_equal(out[:block].read(), values.sum(axis=0, dtype=np.uint32))

    def _open(self) -> devices.Device | Exception:
        if self._opened is None:
            try:
                self._opened = devices.open(self._name, max_memory=BUDGET_BYTES)
                self.releases.append(("the device", self._opened.close))
            except Exception as error:
                self._opened = error
        return self._opened

    def _device(self) -> devices.Device:
        opened = self._open()
        if isinstance(opened, Exception):
            raise opened
        return opened


def _own_probe(name: str) -> Probe | None:
    factory, _, index = find(name)
    return getattr(factory, "diagnose", lambda _: None)(index)


def judges(name: str, format: str) -> bool:
    """Whether the doctor can check a user's image of that format on that device."""
    find(name)
    with contextlib.suppress(Exception):  # A broken probe is reported when it is run.
        return format in getattr(_own_probe(name), "formats", ())
    return False


def examine(name: str, seed: int, image: tuple[str, bytes] | None = None) -> Report:
    """Check one device. `image` is the (format, code) of a user's own build of the kernel."""
    if image and not judges(name, image[0]):
        raise registry.ArgumentError(f"{name} cannot run a {image[0]} file: name a device that can, or name none.")
    find(name)  # An unknown name is the caller's mistake, and no fault of a device.
    report = Report(name, seed, [Stage(stage) for stage in STAGES])
    general = _General(name)
    probes: list[Probe] = [general]
    arrays = _arrays(seed)

    def probe_for(method: str) -> Probe:
        return probes[-1] if getattr(type(probes[-1]), method) is not getattr(Probe, method) else general

    def library() -> Facts:
        if (own := _own_probe(name)) is not None:
            probes.append(own)
        return probe_for("library").library()

    def allocate() -> Facts:
        facts = probe_for("context").allocate([array.copy() for array in arrays])
        return {"bytes": sum(array.nbytes for array in arrays), **(facts or {})}

    def verify() -> Facts:
        facts = _verify(arrays, probe_for("context").read()) or {}
        return {**facts, **(general.large_block() or {})} if probe_for("context") is general else facts

    steps: list[Callable[[], Facts]] = [
        library,
        lambda: probe_for("driver").driver(),
        lambda: probe_for("context").context(),
        lambda: probe_for("context").compile(image),
        lambda: probe_for("context").load(),
        allocate,
        lambda: {"count": COUNT, "block": BLOCK, **(probe_for("context").launch(GUARD, COUNT, BLOCK) or {})},
        verify,
    ]
    try:
        for stage, step in zip(report.stages, steps, strict=False):
            _run(stage, step)
            if stage.status in ("failed", "unavailable"):
                if image and stage.name in ("compile", "load", "launch", "verify"):
                    stage.remedy = _IMAGE_REMEDY
                break
    finally:
        if releases := [release for probe in probes for release in probe.releases]:
            _run(report.stages[-1], lambda: _release(releases))
    report.files = {file: content for probe in probes for file, content in probe.files.items()}
    return report


def _run(stage: Stage, step: Callable[[], Facts]) -> None:
    start = time.perf_counter()
    try:
        stage.facts, stage.status = dict(step() or {}), "passed"
    except _NoKernel as why:
        stage.status, stage.error = "skipped", str(why)
    except _BlockSkipped as error:
        stage.status, stage.error, stage.remedy = "failed", str(error), _BLOCK_REMEDY
    except Exception as error:
        absent = isinstance(error, registry.DeviceUnavailable | ImportError) and stage.name in STAGES[:3]
        stage.status, stage.error = "unavailable" if absent else "failed", _message(error)
        # A backend that cannot open says itself what to install.
        stage.remedy = None if absent and isinstance(error, registry.Error) else _REMEDIES[stage.name]
    stage.seconds = time.perf_counter() - start


def _message(error: Exception) -> str:
    return str(error) if isinstance(error, registry.Error) else f"{type(error).__name__}: {error}"


def _release(releases: list[tuple[str, Callable[[], object]]]) -> Facts:
    errors = []
    for what, release in reversed(releases):
        try:
            release()
        except Exception as error:
            errors.append(f"{what}: {_message(error)}")
    if errors:
        raise registry.DeviceError("\n".join(errors))
    return {"released": ", ".join(what for what, _ in reversed(releases))}


def _arrays(seed: int) -> list[np.ndarray]:
    a, b = np.random.default_rng(seed).integers(0, 2**32, (2, COUNT + 2 * GUARD), np.uint32)
    a[GUARD], b[GUARD] = 2**32 - 1, 2  # At least one sum wraps, whatever the seed.
    return [a, b, ~(a + b)]  # No word of the output starts as its sum, so a missed or a stray store always shows.


def _verify(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> Facts:
    inside = slice(GUARD, GUARD + COUNT)
    wanted = [array.copy() for array in before]
    wanted[2][inside] = (before[0] + before[1])[inside]
    faults = []
    for name, right, found in zip(("a", "b", "out"), wanted, after, strict=True):
        if found.shape != right.shape:
            raise registry.DeviceError(f"{name} came back with the shape {found.shape}, not {right.shape}.")
        wrong = np.flatnonzero(found != right) - GUARD
        within = (wrong >= 0) & (wrong < COUNT)
        content = "sums are wrong" if name == "out" else "input words have changed"
        for what, where in ((content, wrong[within]), ("guard words have changed", wrong[~within])):
            if where.size:
                first = where[0] + GUARD
                faults.append(
                    f"{where.size} {what}: {name}[{where[0]}] is {found[first]:#010x}, not {right[first]:#010x}."
                )
    if faults:
        raise registry.DeviceError("\n".join(faults))
    return {"sums": COUNT, "wrapped": int((wanted[2] < before[0])[inside].sum()), "guard_words": 6 * GUARD}
