"""Puts a library's native code into this process, as a copy with globals of its own, and links it to the shim."""

import ctypes
import functools
import importlib.util
import io
import itertools
import os
import re
import struct
import sys
import tarfile
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .._plumbing import wasm
from ..registry import DeviceUnavailable, FormatError, NotSupported
from . import shim

_ELF = b"\x7fELF"
_SET_ERROR = "TVMFFIErrorSetRaisedFromCStr"
_names = itertools.count()


@functools.cache
def ffi() -> ctypes.CDLL:
    """A library needs some global definition of how to set an error. To import `tvm_ffi` would import PyTorch too."""
    spec = importlib.util.find_spec("tvm_ffi")
    found = sorted(Path(spec.origin).parent.glob("lib/libtvm_ffi.*")) if spec and spec.origin else []
    if not found or not importlib.util.find_spec("llvmlite"):
        raise DeviceUnavailable("relax needs apache-tvm-ffi and llvmlite. Run: pip install 'anydevice[tvm]'")
    return ctypes.CDLL(str(found[0]), ctypes.RTLD_GLOBAL)


@functools.cache
def _jit() -> tuple[Any, Any, bytes]:
    """llvmlite, a linker that outlives all that it links, and the shim as an object file."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=1, reloc="pic", codemodel="small")
    with llvm.create_context() as context, llvm.parse_assembly(shim.SOURCE, context) as module:
        # Unlike the default linker, JITLink keeps an object's sections within reach of one another.
        return llvm, llvm.create_lljit_compiler(use_jit_link=True, suppress_errors=True), machine.emit_object(module)


class Linked:
    """`addresses` has the `symbols`, and the shim's `ask`. They are valid for as long as this lives."""

    def __init__(self, image: bytes, symbols: Iterable[str], python: Callable[..., None]) -> None:
        hooks = {_SET_ERROR: ctypes.cast(ffi()[_SET_ERROR], ctypes.c_void_p).value}
        self._python = ctypes.CFUNCTYPE(None, ctypes.c_int, *[ctypes.c_uint64] * 3, ctypes.c_void_p)(python)
        self._shim = _link([_jit()[2]], ["ask", *shim.HOOKS], self._python)
        hooks |= {name: self._shim[name] for name in shim.HOOKS}
        pointers = {f"__{name}": address for name, address in hooks.items() if f"__{name}\0".encode() in image}
        symbols = [*symbols, *pointers]
        if _is_archive(image):
            self._objects = _link([*_objects(image).values()], symbols, self._python)
            self.addresses = {name: self._objects[name] for name in symbols}
        else:
            self.addresses = self._open(image, symbols)
        for name, address in pointers.items():
            ctypes.c_void_p.from_address(self.addresses[name]).value = address
        self.addresses["ask"] = self._shim["ask"]

    def _open(self, image: bytes, symbols: list[str]) -> dict[str, int]:
        try:
            # The system would give a second load of one file the globals of the first.
            with tempfile.NamedTemporaryFile(prefix="anydevice-") as copy:
                copy.write(image)
                copy.flush()
                library = ctypes.CDLL(copy.name, os.RTLD_LOCAL)
            weakref.finalize(self, ctypes.CDLL(None).dlclose, ctypes.c_void_p(library._handle)).atexit = False
            return {name: ctypes.addressof(ctypes.c_char.in_dll(library, name)) for name in symbols}
        except (OSError, ValueError) as error:
            raise NotSupported(
                f"the system cannot load this library: {error}. It must be a .so or .tar that needs nothing but the C "
                "library, and TMPDIR must have room for a copy, and let it run."
            ) from None


def _link(objects: list[bytes], symbols: list[str], python: Any) -> Any:
    llvm, linker, _ = _jit()
    builder = llvm.JITLibraryBuilder().add_current_process()
    builder.import_symbol("python", ctypes.cast(python, ctypes.c_void_p).value)
    for content in objects:
        builder.add_object_img(content)
    for name in symbols:
        builder.export_symbol(name)
    try:
        return builder.link(linker, f"relax{next(_names)}")
    except RuntimeError as error:
        process = ctypes.CDLL(None)
        lacking = ", ".join(name for content in objects for name in _undefined(content) if not hasattr(process, name))
        cause = f"it needs {lacking}" if lacking else str(error)
        raise NotSupported(f"this archive cannot be linked: {cause:.500}. Export it as a .so.") from None


def _undefined(content: bytes) -> list[str]:
    """The symbols that an ELF object file takes from elsewhere."""
    sections = {section.name(): section.data() for section in _jit()[0].ObjectFileRef.from_data(content).sections()}
    symbols = struct.iter_unpack("<I2xH16x", sections.get(b".symtab", b""))
    return [sections[b".strtab"][at:].partition(b"\0")[0].decode() for at, section in symbols if at and not section]


def _is_archive(image: bytes) -> bool:
    return image[257:262] == b"ustar"


def _objects(image: bytes) -> dict[str, bytes]:
    """The host code, which is not in devc.o."""
    try:
        with tarfile.open(fileobj=io.BytesIO(image)) as archive:
            members = [m for m in archive if re.fullmatch(r"(.*/)?lib\d+\.\w+", m.name)]
    except tarfile.TarError as error:
        raise FormatError(f"the archive is cut or corrupt: {error}. Copy or build it again.") from None
    if not members:
        raise FormatError("the archive has no lib0.o: it is cut, or is not the one that export_library wrote.")
    return {member.name: image[member.offset_data : member.offset_data + member.size] for member in members}


def check(image: bytes) -> None:
    """Refuse what the linkers would crash on, or be vague about."""
    ffi()
    for name, content in _objects(image).items() if _is_archive(image) else [(".o", image)]:
        if not name.endswith(".o"):  # As for a model with no PrimFuncs.
            raise NotSupported(f"this archive has source text, in {name!r:.100}: export the model as a .so.")
        if content.startswith(wasm.MAGIC):
            raise NotSupported("this library's host code is wasm, as for tvmweb.load: compile it for a native host.")
        if content.startswith(_ELF):
            _check_elf(content)
    if b"TVMFFIEnvModRegisterSystemLibSymbol" in image:
        raise NotSupported("this is a system library, made to be linked into a program: compile without system_lib.")


def _check_elf(content: bytes) -> None:
    machine, table, size, count = struct.unpack_from("<18xH20xQ10xHH", content[:64].ljust(64))
    if len(content) >= 64 and machine != (ours := struct.unpack_from("<18xH", _jit()[2])[0]):
        names = {3: "x86", 40: "32-bit Arm", 62: "x86-64", 183: "64-bit Arm", 243: "RISC-V"}
        raise NotSupported(
            f"this library is for Linux on {names.get(machine, f'machine {machine}')}, and this is {sys.platform} on "
            f"{names.get(ours, 'another')}. Compile it with this machine as the host."
        )
    if len(content) < table + size * count:
        raise FormatError(f"the library is cut at offset {len(content)}. Copy or build it again.")
