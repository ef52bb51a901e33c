"""Memory that its owner shares read-only is never written, and stays read-only when it is shared on."""

import numpy as np
import pytest

from anydevice import lang as al

pytestmark = pytest.mark.parametrize("device", ["wasm", "cpu", "cuda"], indirect=True)


@al.kernel
def move(source: al.Array[al.i32], target: al.Array[al.i32]):
    target[al.global_id()] = source[al.global_id()]


class ReadOnly:
    """A buffer's memory, as a library would offer it that allows no writes."""

    def __init__(self, buffer):
        self.buffer = buffer
        if hasattr(buffer, "__cuda_array_interface__"):
            self.__cuda_array_interface__ = buffer.__cuda_array_interface__ | {"data": (buffer.native, True)}


@pytest.fixture(params=["offered", "offered again by DLPack"])
def frozen(request, device):
    original = device.upload(np.arange(4, dtype="int32"))
    if device.name != "cuda":
        tensor = original.numpy()
        tensor.flags.writeable = False
    else:
        tensor = ReadOnly(original)
    buffer = device.from_dlpack(tensor, copy=False)
    if request.param != "offered":
        members = {name: staticmethod(getattr(buffer, name)) for name in ("__dlpack__", "__dlpack_device__")}
        buffer = device.from_dlpack(type("Tensor", (), members)(), copy=False)
    yield buffer
    assert original.read().tolist() == [0, 1, 2, 3]


def test_no_write_goes_through(device, frozen):
    other = device.alloc(4, "int32")
    move(other, device.alloc(4, "int32"), threads=4)  # So that the next calls take the generated path.
    writes = [
        lambda: move(other, frozen, threads=4),
        lambda: move(other, frozen[1:], threads=3),
        lambda: frozen.write([9, 9, 9, 9]),
        lambda: frozen.write(other),
        lambda: frozen.view("uint8")[2:].zero(),
    ]
    for write in writes:
        with pytest.raises(ValueError, match="read-only"):
            write()


def test_it_can_be_read_and_copied(device, frozen):
    other = device.alloc(4, "int32")
    move(frozen, other, threads=4)
    copy = frozen.to(device)
    copy[:1].write([7])
    assert (other.read().tolist(), copy.read().tolist()) == ([0, 1, 2, 3], [7, 1, 2, 3])


def test_the_flag_is_passed_on(device, frozen):
    if device.name != "cuda":
        assert not frozen.numpy().flags.writeable and not np.from_dlpack(frozen).flags.writeable
    else:
        assert frozen.__cuda_array_interface__["data"][1] is True
    with pytest.raises(BufferError):  # A capsule from before DLPack 1.0 has no flags.
        frozen.__dlpack__()
