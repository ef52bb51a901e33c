"""Our backends, as a plugin like any other. None imports its library until it is opened."""

from ..registry import hookimpl
from .api import DeviceAPI


@hookimpl
def anydevice_backends() -> dict[str, type[DeviceAPI]]:
    from .cpu import CpuAPI
    from .cuda import CudaAPI
    from .debug import DebugAPI
    from .wasm import WasmAPI
    from .webgpu import WebGPUAPI

    return {"cuda": CudaAPI, "webgpu": WebGPUAPI, "wasm": WasmAPI, "cpu": CpuAPI, "debug": DebugAPI}
