"""Buffers over other libraries' arrays, and those libraries' arrays over buffers."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._plumbing.libraries import library_of
from ..registry import ArgumentError, ArgumentTypeError
from . import dlpack, libraries
from .api import DeviceAPI
from .dlpack import CUDA, HOST, CannotShare, Foreign, Place
from .layout import extent_of
from .pool import Borrowed

if TYPE_CHECKING:
    from .buffer import Buffer
    from .device import Device
    from .queue import Queue

OPENERS: list[Callable[[str], "Device"]] = []  # `opening`, which is above this file, adds its `get`.

_ALIGNMENT = 256  # The core tells alignment from the offset.


def place_of(api: DeviceAPI) -> Place | None:
    return api.dlpack_device() if "dlpack" in api.attrs.features else None


def reaches(api: DeviceAPI, place: Place) -> bool:
    return (here := place_of(api)) is not None and place in (here, (here[0], -1))


def takes_addresses(queue: "Queue") -> bool:
    """A backend may pass on another's features, and know nothing of this one."""
    api = queue.api
    if not {"dlpack", "addresses"} <= api.attrs.features or api.attrs.alignment > 1:
        return False
    return api.dlpack_stream(None) is None or type(queue.backend).wrap_stream is not DeviceAPI.wrap_stream


def name_of(place: Place) -> str:
    return f"cuda:{max(place[1], 0)}" if place[0] == CUDA else f"DLPack device {place}"


def borrowed(device: "Device", array: Foreign, briefly: bool = False) -> "Buffer":
    """A buffer over an array at a place that the device reaches. It raises `ArgumentError` if the backend refuses.

    One that is borrowed `briefly` is let go without a wait for the device, so its library must see to the order.
    """
    if not array.dtype.isnative:
        raise ArgumentError(f"this array is big-endian: convert it, with .astype('{array.dtype.name}').")
    if 0 in array.shape:
        return device.empty(array.shape, array.dtype)
    first, nbytes = extent_of(array.shape, array.strides, array.dtype.itemsize)
    low = array.address - first
    if briefly and takes_addresses(device._queue):
        block, offset = Borrowed(low - low % _ALIGNMENT, array.owner), low % _ALIGNMENT
    else:
        block, offset = device._adopt(low, nbytes, array.owner)
    block.read_only = array.read_only
    return device._over(block, offset + first, array.shape, array.dtype, array.strides)


def from_dlpack(device: "Device", tensor: Any, copy: bool | None) -> "Buffer":
    queue, place = device._queue, dlpack.place_of(tensor)
    if place is None:
        raise ArgumentTypeError(f"a {type(tensor).__name__} does not offer DLPack: use upload().")
    is_tensor = library_of(tensor) == "torch"
    if is_tensor and tensor.requires_grad:
        raise CannotShare("this tensor requires grad: share its .detach(), or copy it with upload().")
    is_lazy = is_tensor and tensor.is_neg()  # Its capsule would have the other sign.
    if reaches(queue.api, place) and not is_lazy:
        try:
            buffer = borrowed(device, _shared(tensor, place, queue.api, queue.stream_number()))
            return buffer.copy() if copy else buffer
        except (ArgumentError, CannotShare):
            if place != HOST:
                raise
    if (place == HOST or is_lazy) and copy is not False:
        return device.upload(tensor)
    raise CannotShare(
        f"{queue.label} cannot reach this tensor's memory (DLPack device {place}): "
        + ("allow a copy, or start from buffer.numpy()." if place == HOST else "move it, or use the device it is on.")
    )


def _shared(tensor: Any, place: Place, api: DeviceAPI, ours: int | None) -> Foreign:
    if library_of(tensor) == "numpy":
        return libraries.describe(tensor, place)
    if hasattr(tensor, "__dlpack__"):
        with libraries.on_its_device(tensor):
            return dlpack.consume(tensor, ours)
    if ours is not None and (theirs := libraries.stream_of(tensor, place)) not in (None, ours):
        api.order_streams(theirs, ours)
    return libraries.describe(tensor, place)


def foreign_place(values: Any) -> Place | None:
    """Where another library's array is. None for what is best left to `np.asarray`."""
    if not hasattr(values, "__dlpack__") and not hasattr(values, "__cuda_array_interface__"):
        return None
    if library_of(values) or not hasattr(values, "__array__"):
        return libraries.place_of(values)
    try:
        place = dlpack.place_of(values)
    except CannotShare:  # It may lie on several devices.
        return None
    return place if place and place[0] == CUDA else None


@contextmanager
def readable(device: "Device", values: Any, place: Place) -> Iterator[Any]:
    """Another library's array as a NumPy array, or if it is on a GPU, as a buffer in the order of its stream."""
    if place == HOST:
        yield libraries.describe(values, place).array()
        return
    home = device if reaches(device._queue.api, place) else home_of(place)
    array = libraries.describe(values, place, home._queue.stream_number())
    with home._queue.between(filter(None, [libraries.stream_of(values, place)])):
        yield borrowed(home, array)


def home_of(place: Place) -> "Device":
    """The shared device at a place other than the host."""
    if place[0] != CUDA:
        raise CannotShare(f"no device here reaches {name_of(place)}: move the array to the host.")
    return OPENERS[0](name_of(place))


def device_of(api: DeviceAPI) -> Place:
    if (place := place_of(api)) is None:
        raise CannotShare(f"{api.attrs.name} cannot share memory by DLPack: use read() and upload().")
    return place


def export(buffer: "Buffer", stream: Any, max_version: Any, dl_device: Any, copy: bool | None) -> Any:
    queue = buffer._live()
    queue.stream_to_wait_on("share a buffer")
    api = queue.api
    wanted = None if dl_device is None else tuple(dl_device)
    if wanted == HOST and "host_view" not in api.attrs.features and copy is not False:
        return dlpack.of_array(buffer.read()).capsule(max_version)
    place = device_of(api)
    if wanted not in (None, place):
        raise CannotShare(f"this buffer is on DLPack device {place}, not {wanted}: copy it with buffer.to(device).")
    if copy:
        buffer = buffer.copy()
    _check_shareable(buffer)
    if "host_view" in api.attrs.features:
        return dlpack.of_array(buffer.numpy()).capsule(max_version)
    ours = api.dlpack_stream(None)  # The default stream comes after the work of all our others.
    if ours is None:
        api.stream_sync(None)
    elif stream not in (None, -1, ours):
        if type(stream) is not int or stream <= 0:
            raise CannotShare(f"stream must be None, -1 or a stream's number (1 is the default), not {stream!r}.")
        api.order_streams(ours, stream)
    return described(buffer, buffer.native, place, buffer._pin()).capsule(max_version)


def cuda_interface(buffer: "Buffer") -> dict[str, Any]:
    api = buffer.device._queue.api
    if (place := place_of(api)) is None or place[0] != CUDA:
        raise AttributeError("only a buffer on a CUDA device has __cuda_array_interface__")
    buffer._live()
    _check_shareable(buffer)
    interface = described(buffer, buffer.native if buffer.nbytes else 0, place, None).interface()
    return interface | {"stream": api.dlpack_stream(None)}


def described(buffer: "Buffer", address: int, place: Place, keep: object) -> Foreign:
    # Nothing steps along an axis of one item, and some libraries refuse a negative stride even there.
    strides = tuple(abs(step) if count < 2 else step for count, step in zip(buffer.shape, buffer.strides, strict=True))
    return Foreign(address, buffer.shape, strides, buffer.dtype, buffer._block.read_only, place, keep)


def _check_shareable(buffer: "Buffer") -> None:
    steps = [step for count, step in zip(buffer.shape, buffer.strides, strict=True) if count > 1 and buffer.nbytes]
    on_gpu = "host_view" not in buffer.device.attrs.features
    if any(each % buffer.dtype.itemsize for each in (*steps, buffer.native if on_gpu else 0)):
        raise CannotShare(f"this view is not aligned for {buffer.dtype}: share a copy, buffer.copy().")
    if min(steps, default=0) < 0 and _asker().partition(".")[0] == "torch":  # It would abort the process.
        raise CannotShare("PyTorch has no negative strides: give it buffer.copy().")


def _asker() -> str:
    """The module whose code has called into ours."""
    frame, package = inspect.currentframe(), __name__.partition(".")[0]
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == package:
        frame = frame.f_back
    return frame.f_globals.get("__name__", "") if frame else ""
