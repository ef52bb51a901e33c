"""The built-in loaders, as a plugin. Each returns None for bytes that are not of its format."""

import contextlib
from collections.abc import Callable
from functools import partial

from .._plumbing import wasm
from .._plumbing.binary import Malformed
from .._plumbing.tvm import library
from ..registry import NotSupported, hookimpl
from . import native, source, tvm, wasm_data
from .module import Module

_WEB_LIBRARY_EXPORT = b"TVMWasmAllocSpace"  # Every version of TVM's web runtime has it.


def _load_native(data: bytes) -> Module | None:
    return Module(*native.parse(data)) if native.looks_like(data) else None


def _load_tvm(data: bytes, kinds: tuple[str, ...] = tvm.KINDS) -> Module | None:
    if data.startswith(wasm.MAGIC):
        return _from_library(wasm_data.initial_memory(data), kinds) if _is_wasm_library(data) else None
    is_packed = data.startswith(library.GZIP_MAGIC)
    image = library.unpack(data) if is_packed else data
    # A .so, .dylib, .dll, .o or .tar.
    if b"\0" in image[:512] and (library.has_blob(image) or (kinds is tvm.KINDS and library.is_plain(image))):
        return _from_library(image, kinds)
    return Module(*tvm.parse(data, kinds)) if not is_packed and tvm.looks_like(data) else None


def _from_library(image: bytes, kinds: tuple[str, ...]) -> Module:
    entries: library.Signatures = {}
    with contextlib.suppress(NotSupported):  # The kernels of any version can be had.
        entries = library.entries(library.program(image), library.host_functions(image))
    try:
        module = Module(*tvm.search(image, kinds))
    except (NotSupported, Malformed):  # A model for llvm may have the word "cuda" among its constants.
        if entries and (kind := library.device_kind(image)) and kind not in tvm.KINDS:
            raise NotSupported(f"this TVM library is for {kind}: compile it for {' or '.join(kinds)}.") from None
        if not entries or kinds is not tvm.KINDS or library.launches(image):
            raise
        module = Module({}, {}, "llvm")
    module._entries = entries
    return module


def _is_wasm_library(data: bytes) -> bool:
    return _WEB_LIBRARY_EXPORT in data or library.has_blob(data)


def _load_cuda(data: bytes) -> Module | None:
    module = _load_tvm(data, ("cuda",))
    if module is None and source.binary_format(data) in ("cubin", "fatbin") and _is_cuda_image(data):
        return Module(*source.parse(data, None, None))  # This raises the error that says what such a file needs.
    return _load_text("cuda", data) if module is None else module


def _is_cuda_image(data: bytes) -> bool:
    return not data.startswith(b"\x7fELF") or data[18:20] == (190).to_bytes(2, "little")  # ELF's EM_CUDA.


def _load_wasm(data: bytes) -> Module | None:
    is_kernel = data.startswith(wasm.MAGIC) and not _is_wasm_library(data)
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
