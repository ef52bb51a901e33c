"""DLPack with the real PyTorch on the CPU. The kit covers the protocol itself, and NumPy."""

import gc

import numpy as np
import pytest
from helpers.devices import library_or_skip

from anydevice import lang as al
from anydevice import registry

torch = library_or_skip("torch")


@al.kernel
def double(x: al.Array[al.f32]):
    x[al.global_id(0)] *= 2


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32"])
def test_torch_shares_a_wasm_buffer_both_ways(open_device, dtype):
    dev = open_device("wasm")
    buffer = dev.alloc((3, 2), dtype)
    tensor = torch.from_dlpack(buffer[1:])
    tensor[0, 1] = 1
    dev.from_dlpack(tensor[1], copy=False).write(np.ones(2, dtype))
    assert buffer.read().tolist() == [[0, 0], [0, 1], [1, 1]] and tensor.tolist() == [[0, 1], [1, 1]]


def test_a_tensor_sees_a_kernel_and_outlives_the_device(open_device):
    dev = open_device("wasm")
    buffer = dev.upload([1, 2, 3], "float32")
    tensor = torch.from_dlpack(buffer)
    double(buffer, threads=3)
    dev.close()
    del buffer
    gc.collect()
    assert tensor.tolist() == [2, 4, 6]


@pytest.mark.parametrize("device", ["wasm", "webgpu", "cuda"], indirect=True)
def test_a_tensor_in_host_memory_is_copied_unless_that_is_forbidden(device):
    tensor = torch.arange(6, dtype=torch.float32).reshape(2, 3).T
    assert device.from_dlpack(tensor).read().tolist() == tensor.tolist()
    with pytest.raises(registry.NotSupported, match="copy"):
        device.from_dlpack(tensor.contiguous(), copy=False)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_tensor_is_taken_whichever_gpu_is_current(device):
    if torch.cuda.device_count() < 2:
        pytest.skip("this needs two GPUs that PyTorch can use")
    tensor = torch.ones(4, device="cuda:1")
    with torch.cuda.device(0):
        al.compile("def twice(x: Array[f32]): x[al.global_id()] *= 2")["twice"](tensor, threads=4)
        assert torch.cuda.current_device() == 0
    assert tensor.tolist() == [2] * 4
