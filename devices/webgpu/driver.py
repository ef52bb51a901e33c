"""The calls into wgpu that run often, through its public API, and the translation of its errors."""

from collections.abc import Callable
from typing import Any

import wgpu

from ...registry import DeviceError, DeviceLost, Error, OutOfMemory


class Driver:
    """Works with any wgpu. `private.PrivateDriver` does the same faster."""

    failure: type[Exception] = wgpu.GPUError
    buffer_class: type = wgpu.GPUBuffer
    tick_seconds: float | None = None  # Of a timestamp query. The public API does not tell.

    # What a compute pass records. Each takes objects as `raw` gives them, and sizes as `size` does.
    set_pipeline: Callable[..., None]
    set_bind_group: Callable[..., None]
    set_immediates: Callable[..., None]
    dispatch: Callable[..., None]

    def __init__(self, device: Any) -> None:
        self.device = device
        self.set_pipeline = lambda compute, pipeline: compute.set_pipeline(pipeline)
        self.set_bind_group = lambda compute, index, group, _, offsets: compute.set_bind_group(index, group, offsets)
        self.set_immediates = lambda compute, at, data, size: compute.set_immediates(at, data, 0, size)
        self.dispatch = lambda compute, x, y, z: compute.dispatch_workgroups(x, y, z)

    def raw(self, thing: Any) -> Any:
        """`thing` as the recording calls take it. It is good for as long as `thing` lives."""
        return thing

    def size(self, count: int) -> Any:
        return count

    def offsets(self, offset: int, count: int) -> Any:
        """`count` equal dynamic offsets."""
        return (offset,) * count

    def shader(self, code: str) -> Any:
        return self.device.create_shader_module(code=code)

    def encoder(self) -> Any:
        return self.device.create_command_encoder()

    def begin_pass(self, encoder: Any) -> Any:
        return encoder.begin_compute_pass()

    def finish(self, encoder: Any) -> Any:
        return encoder.finish()

    def submitter(self, commands: Any) -> Callable[[], int]:
        """What submits a command buffer, and returns a ticket for `wait`. Any error in it aborts the process."""
        return lambda: self.device.queue.submit([commands]) or 0

    def wait(self, ticket: int | None) -> None:
        """Return once that submission is done: for None, all of them."""
        self.check_alive()  # On a lost device the wait would never end.
        self.device.queue.on_submitted_work_done_sync()

    def read_staged(self, staging: Any, ticket: int, pieces: list[tuple[int, memoryview]]) -> None:
        """Once the submission is done, fill each memoryview from its offset in `staging`."""
        self.check_alive()
        staging.map_sync("READ")
        try:
            mapped = staging.read_mapped(copy=False)
            for offset, host in pieces:
                host[:] = mapped[offset : offset + host.nbytes]
        finally:
            staging.unmap()

    def write_staged(self, staging: Any, ticket: int, host: memoryview) -> None:
        """Once the submission is done, copy `host` to the start of `staging`."""
        self.check_alive()
        staging.map_sync("WRITE")
        try:
            staging.write_mapped(host)
        finally:
            staging.unmap()

    def check_alive(self) -> None:
        """Raises wgpu's error if the device is lost."""
        self.device.create_bind_group_layout(entries=[])

    def buffer(self, nbytes: int, usage: str) -> Any:
        try:
            return self.device.create_buffer(size=nbytes, usage=usage)
        except self.failure as error:
            raise self.translate(error, f"cannot allocate {nbytes:,} bytes") from None

    def translate(self, error: Exception, what: str, otherwise: type[Error] = DeviceError) -> Error:
        """Our error for one of wgpu's, which calls them all validation errors."""
        text = str(error).removeprefix("Validation Error").strip().removeprefix("Caused by:").strip()
        cause = text.rpartition("\n")[2].strip()  # The lines before it may quote the user's code.
        if cause.endswith("device is lost"):
            return DeviceLost(
                "the WebGPU device is lost, and its buffers with it: it was destroyed, or its driver was reset, as "
                "happens when a kernel runs too long. Open a new one with devices.open() and upload again."
            )
        if isinstance(error, wgpu.GPUOutOfMemoryError) or cause.startswith("Not enough memory"):
            return OutOfMemory(f"{what}: the WebGPU device is out of memory. Free some buffers, or use smaller ones.")
        return otherwise(f"{what}: {text}")
