"""What a library from TVM's `export_library` holds, found in its bytes whatever the system that it was linked for."""

import re
import zlib

from ...registry import FormatError, LimitError
from ..binary import Reader, blob
from . import executable
from .executable import Executable

GZIP_MAGIC = b"\x1f\x8b\x08"  # The .tar that TVM exports is compressed.
MAX_BYTES = 2**31
PREFIX = "__tvm_ffi_"  # Of the symbol of each host function.

Signatures = dict[str, tuple[str, ...]]  # The names of each function's parameters.

_BLOB_SYMBOLS = (b"__tvm_dev_mblob", b"__tvm_ffi_library_bin", b"__tvm_ffi__library_bin")
_VM, _HOST = blob("relax.VMExecutable"), blob("_lib")
_HOST_FUNCTION = re.compile(PREFIX.encode() + rb"(?!_?library_(?:bin|ctx)\0|_metadata_|_doc_)([!-~]{1,1000})\0")
_SIGNATURE = re.compile(rb"\0([!-'*-~]{1,1000})\(([ -~]{0,65535})\)(?=\0)")
_CALLEE = re.compile(rb"\.tvm_func\.([!-~]{1,1000})\0")
_NEXT_KIND = re.compile(re.escape(_HOST) + rb"([\1-\x40])\0{7}([\w.]+)")


def unpack(data: bytes) -> bytes:
    """Weights hardly compress, so a small file need not be followed far."""
    stream, most = zlib.decompressobj(zlib.MAX_WBITS | 16), min(max(2**28, 16 * len(data)), MAX_BYTES)
    try:
        image = stream.decompress(data, most)
    except zlib.error as error:
        raise FormatError(f"the gzip stream at offset 0 is corrupt: {error}. Copy or build it again.") from None
    if len(image) == most:
        raise LimitError(f"this archive unpacks past the limit of {most:,} bytes: unpack it first, or export a .so.")
    if not stream.eof:
        raise FormatError(f"the gzip stream is cut at offset {len(data)}. Copy or build it again.")
    return image


def has_blob(image: bytes) -> bool:
    return any(symbol in image for symbol in _BLOB_SYMBOLS)


def is_plain(image: bytes) -> bool:
    """Whether it has checked PrimFuncs. With no model and no kernels, they have no blob beside them."""
    return b"TVMFFIErrorSetRaisedFromCStrParts" in image and PREFIX.encode() in image


def program(image: bytes) -> Executable | None:
    """The Relax VM's part, which a library of plain PrimFuncs lacks."""
    reader = Reader(image, "the model's VM section", image.find(_VM))
    if reader.at < 0:
        if (at := image.find(executable.MAGIC + blob(executable.VERSION))) < 0:
            return None
        raise reader.error("its name is wrong", at)
    reader.skip(len(_VM), "its name")
    if image.startswith(executable.OLD_MAGIC, reader.at + 8):  # Its length may be framed in another way.
        return executable.read(Reader(image, reader.title, reader.at + 8))
    return executable.read(reader.window(reader.count("its length"), "its content"))


def host_functions(image: bytes) -> Signatures:
    """Each has its signature in its error messages. That of a function with no checks is not known, and is `...`."""
    names = {name.decode() for name in _HOST_FUNCTION.findall(image)}
    texts = {name.decode(): text.decode() for name, text in _SIGNATURE.findall(image)} if names else {}
    if len(names) > 1 and "main" not in texts:  # A lone function has that name too.
        names.discard("main")
    return {name: (*re.findall(r"([^ ]+):", texts.get(name, "...:")),) for name in sorted(names)}


def entries(program: Executable | None, host: Signatures) -> Signatures:
    """The functions that are there to be called: the VM's own, and the host functions that those do not use."""
    functions = program.functions if program else []
    used = {function.name for function in functions}
    own = {function.name: function.params for function in functions if function.kind != executable.EXTERNAL}
    return own | {name: params for name, params in host.items() if name not in used and "__vmtir__" not in name}


def callees(image: bytes) -> set[str]:
    """What the host functions look up by name: kernels, mostly. A stripped library does not tell."""
    return {name.decode() for name in _CALLEE.findall(image)}


def launches(image: bytes) -> bool:
    return b"__tvm_set_device" in image


def device_kind(image: bytes) -> str | None:
    """That of the first module that the host code imports."""
    match = _NEXT_KIND.search(image)
    return match[2][: match[1][0]].decode() if match else None
