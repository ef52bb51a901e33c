"""`load`, and the `Model` that it gives."""

import contextvars
import json
import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from .. import devices, modules
from .._plumbing import urls
from .._plumbing.files import read_whole
from .._plumbing.tvm import library
from .._plumbing.tvm.dtypes import CUDA, WEBGPU
from .._plumbing.tvm.executable import COMPILED, Executable
from .._plumbing.tvm.kernels import untyped
from .._plumbing.tvm.weights import Weights
from ..devices import Device
from ..registry import ArgumentTypeError, FormatError, MissingFile, NotSupported, StateError
from . import linking, shaders, weights
from .calls import Calls
from .cpu_host import CpuHost
from .host import Host
from .vm import Machine

Source = str | os.PathLike[str] | bytes

# The device that runs each target, and a format that tells such a device.
_TARGETS = {"llvm": ("cpu", "llvm-cpu"), "webgpu": ("webgpu", "wgsl"), "cuda": ("cuda", "cuda")}


def load(source: Source, device: Device | str | None = None) -> "Model":
    """The model in a `.so` or `.tar` from TVM's `export_library`, by default on the device of its target.

    This runs native code from the file, as importing an extension module does. Load only files that you trust.
    """
    return Model(source, device)


class Model:
    """`functions` has the names of each function's parameters. Any number of threads may call it at once."""

    def __init__(self, source: Source, device: Device | str | None = None) -> None:
        image = _read(source)
        linking.check(image)
        program, target = library.program(image), library.device_kind(image) or "llvm"
        signatures = library.host_functions(image)
        functions = library.entries(program, signatures)
        self.functions: Mapping[str, tuple[str, ...]] = MappingProxyType(functions)
        if not self.functions:
            raise FormatError(
                f"there is no model in these {len(image):,} bytes, which start {image[:16]!r}. Pass the .so or .tar "
                "that export_library wrote, in TVM 0.26 or 0.27."
            )
        self.device = _device(target, device)
        host = _host(image, signatures, program, target, self.device)
        # Out of any scope or capture of the caller's, as the constants must last.
        machine = contextvars.Context().run(Machine, program or Executable([], []), host)
        self._calls: Calls | None = Calls(host, machine, functions, {})

    def bind(self, source: Weights) -> None:
        """Upload weights, which calls then leave out: a mapping from names to arrays, or a tensor-cache folder."""
        calls = self._open()
        params = dict.fromkeys(param for params in self.functions.values() for param in params)
        packed = self._packed_names() if weights.PACKED in params else []
        self._calls = calls.bound(contextvars.Context().run(weights.upload, source, params, packed, self.device))

    def call(self, name: str, *args: Any) -> Any:
        """Call a function, wait for it, and read the tensors that it returns into NumPy arrays."""
        return self._open().call(name, args, waits=True)

    def run(self, name: str, *args: Any) -> Any:
        """As `call`, but it does not wait, and tensors come as Buffers."""
        return self._open().call(name, args, waits=False)

    def close(self) -> None:
        """Give back its constants, weights and scratch, as dropping it does."""
        self._calls = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise NotSupported("a loaded model cannot be pickled: send the file's path, and load it there.")

    def __repr__(self) -> str:
        return f"<relax.Model {', '.join(self.functions):.200} on {self.device}>"

    def _open(self) -> Calls:
        if (calls := self._calls) is None:
            raise StateError("this model is closed: load it again.")
        return calls

    def _packed_names(self) -> list[str]:
        """As MLC records them."""
        try:
            params = json.loads(self.call("_metadata"))["params"] if "_metadata" in self.functions else []
            return [str(param["name"]) for param in params]
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise FormatError(f"the model's _metadata does not name its weights: {error!r}.") from None


def _read(source: Source) -> bytes:
    if urls.is_url(source):
        raise MissingFile("a model is native code, and does not load from a URL: fetch it, if you trust it.")
    if isinstance(source, str | os.PathLike):
        source = read_whole(Path(os.fsdecode(source)), library.MAX_BYTES, "a model")
    if not isinstance(source, bytes | bytearray | memoryview):
        raise ArgumentTypeError(f"relax.load takes a path or bytes, not {type(source).__name__}.")
    data = bytes(source)
    return library.unpack(data) if data.startswith(library.GZIP_MAGIC) else data


def _device(target: str, device: Any) -> Device:
    if target not in _TARGETS:
        raise NotSupported(f"this model has a module for {target}: compile it for {', '.join(_TARGETS)} alone.")
    name, format = _TARGETS[target]
    device = devices.get(name if device is None else device) if isinstance(device, str | None) else device
    if not isinstance(device, Device):
        raise ArgumentTypeError(f"device must be a Device or the name of one, not {device!r:.100}.")
    if format not in device.attrs.formats:
        raise NotSupported(f"this model is compiled for {target}, which {device} cannot run: load it on {name}.")
    return device


def _host(
    image: bytes, signatures: library.Signatures, program: Executable | None, target: str, device: Device
) -> Host:
    if program and (compiled := [each.name for each in program.functions if each.kind == COMPILED]):
        raise NotSupported(f'{compiled[0]!r:.100} has exec_mode="compiled": build the model with "bytecode".')
    if target == "llvm":
        return CpuHost(image, signatures, device)
    module = modules.load(image, target)
    module, device_type = (untyped(module), CUDA) if target == "cuda" else (untyped(module, shaders.mended), WEBGPU)
    return Host(image, signatures, device, device_type, {name: module[name] for name in module})
