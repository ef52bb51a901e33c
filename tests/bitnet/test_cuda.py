"""Every kernel that a CUDA device can be given compiles, on a machine without one."""

import itertools

import pytest
from helpers.devices import compile_cuda

from anydevice import devices, registry
from anydevice.bitnet import tuning


class CompilesOnly(devices.DeviceAPI):
    """A device that has NVRTC and nothing else."""

    alloc = free = copy_from_to = None

    def __init__(self, arch):
        self.arch, self.compiled = arch, []
        features = {"sm_75": (), "sm_86": ("mma",), "sm_90a": ("mma", "wgmma")}[arch]
        self.attrs = devices.Attrs("NVRTC", ("cuda",), features, max_shared_bytes=99 * 1024)

    def stream_sync(self, stream):
        pass

    def load(self, format, code, info):
        assert compile_cuda(code, self.arch).startswith(b"\x7fELF")
        self.compiled.append(info.name)


class Plugin:
    @registry.hookimpl
    def anydevice_backends(self):
        return {"nvrtc": CompilesOnly}


@pytest.fixture
def compiled():
    compile_cuda("")  # Skips without NVRTC.

    def plan_all(arch, shapes, activations, norm=False):
        with devices.open("nvrtc", arch=arch) as device:
            for shape in shapes:
                tuning.plan(device, tuning.Shape(*shape), activations, norm)
            return set(device.api.compiled)

    registry.register(plugin := Plugin())
    yield plan_all
    registry.unregister(plugin)


SHAPES = list(itertools.product((1, 8, 128), (64, 30000), (100, 2560, 4096, 8192, 9001, 16384)))


@pytest.mark.parametrize("arch", ["sm_86", "sm_90a"])
def test_float_kernels(compiled, arch):
    names = {"bitnet_product", "bitnet_mma", "bitnet_tiles", "bitnet_split", "bitnet_add"}
    assert compiled(arch, SHAPES, "float") == names


@pytest.mark.slow
@pytest.mark.parametrize(("activations", "norm"), [("int8", False), ("int8", True), ("static_int8", False)])
def test_int8_kernels(compiled, activations, norm):
    names = {"bitnet_fused", "bitnet_quantise", "bitnet_product", "bitnet_mma"}
    assert compiled("sm_90a", SHAPES, activations, norm) == names


def test_a_gpu_without_the_tensor_instruction_gets_the_portable_kernel(compiled):
    assert compiled("sm_75", [(8, 64, 64)], "int8") == {"bitnet_quantise", "bitnet_product"}
