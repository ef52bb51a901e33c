"""The built-in loaders, as a plugin. Each returns None for bytes that are not of its format."""

import zlib
from collections.abc import Callable
from functools import partial

from .._plumbing import wasm
from ..registry import FormatError, LimitError, hookimpl
from . import native, source, tvm, wasm_data
from .module import Module

_WEB_LIBRARY_EXPORT = b"TVMWasmAllocSpace"  # Every version of TVM's web runtime has it.
_LIBRARY_SYMBOLS = (b"__tvm_dev_mblob", b"__tvm_ffi_library_bin", b"__tvm_ffi__library_bin")
_GZIP_MAGIC = b"\x1f\x8b\x08"
_MAX_UNPACKED_BYTES = 2**28


def _load_native(data: bytes) -> Module | None:
    return Module(*native.parse(data)) if native.looks_like(data) else None


def _load_tvm(data: bytes, kinds: tuple[str, ...] = tvm.KINDS) -> Module | None:
    if data.startswith(wasm.MAGIC):
        return Module(*tvm.search(wasm_data.initial_memory(data), kinds)) if _WEB_LIBRARY_EXPORT in data else None
    is_packed = data.startswith(_GZIP_MAGIC)  # The .tar that TVM exports is compressed.
    image = _unpack(data) if is_packed else data
    if b"\0" in image[:512] and any(symbol in image for symbol in _LIBRARY_SYMBOLS):  # A .so, .dylib, .dll, .o or .tar.
        return Module(*tvm.search(image, kinds))
    return Module(*tvm.parse(data, kinds)) if not is_packed and tvm.looks_like(data) else None


def _unpack(data: bytes) -> bytes:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        image = stream.decompress(data, _MAX_UNPACKED_BYTES)
    except zlib.error as error:
        raise FormatError(f"the gzip stream at offset 0 is corrupt: {error}. Copy or build it again.") from None
    if len(image) == _MAX_UNPACKED_BYTES:
        raise LimitError(f"this archive unpacks past the limit of {_MAX_UNPACKED_BYTES:,} bytes: load its devc.o.")
    if not stream.eof:
        raise FormatError(f"the gzip stream is cut at offset {len(data)}. Copy or build it again.")
    return image


def _load_cuda(data: bytes) -> Module | None:
    module = _load_tvm(data, ("cuda",))
    if module is None and source.binary_format(data) in ("cubin", "fatbin") and _is_cuda_image(data):
        return Module(*source.parse(data, None, None))  # This raises the error that says what such a file needs.
    return _load_text("cuda", data) if module is None else module


def _is_cuda_image(data: bytes) -> bool:
    return not data.startswith(b"\x7fELF") or data[18:20] == (190).to_bytes(2, "little")  # ELF's EM_CUDA.


def _load_wasm(data: bytes) -> Module | None:
    is_kernel = data.startswith(wasm.MAGIC) and _WEB_LIBRARY_EXPORT not in data
    return Module(*source.parse(data, "wasm", None)) if is_kernel else None


def _load_text(format: str, data: bytes) -> Module | None:
    if not source.is_text(data):
        return None
    text = source.decode(data)
    return Module(*source.parse(text, format, None)) if source.language(text) == format else None


@hookimpl
def anydevice_loaders() -> dict[str, Callable[[bytes], Module | None]]:
    return {
        "anydevice": _load_native,
        "tvm": _load_tvm,
        "webgpu": partial(_load_tvm, kinds=("webgpu",)),
        "cuda": _load_cuda,
        "wasm": _load_wasm,
        "wgsl": partial(_load_text, "wgsl"),
        "ptx": partial(_load_text, "ptx"),
        "wat": partial(_load_text, "wat"),
    }
