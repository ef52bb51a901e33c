"""What can be told of compiled CUDA code without a driver: whether it is whole, and what its symbols name."""

import re
import struct
from collections.abc import Collection, Iterable

from ...registry import CompileError
from .strays import stray

_ELF_HEADER = struct.Struct("<4sBB12xH12xQQ6xHHHH2x")
_SECTION = struct.Struct("<4xI16xQQ24x")
_SEGMENT = struct.Struct("<8xQ16xQ16x")
_FATBIN_HEADER = struct.Struct("<I2xHQ")
_FATBIN_MAGIC = 0xBA55ED50
_EM_CUDA = 190
_SHT_NOBITS = 8
_SHT_LOPROC = 0x70000000
_NAME_LENGTH = re.compile(r"L?([1-9][0-9]{0,5})")


def checked(format: str, code: str | bytes) -> bytes:
    """`code` as the driver wants it. The driver is given no length, so it would read past the end of a cut image."""
    image = code.encode(errors="replace") if isinstance(code, str) else bytes(code)
    if format == "cubin":
        check_cubin(image)
    elif format == "fatbin":
        _check_fatbin(image)
    else:
        image = image.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0")
        if b"\0" in image or b".version" not in image:
            raise CompileError("this is not PTX, which is text with a .version directive. Check the code's format.")
        if not image.isascii() and (problem := stray(image.decode(errors="replace"))):
            raise CompileError(f"this is not valid PTX. {problem}")
        # The driver refuses other letters even in comments, the only place where they can be.
        image = re.sub(rb"[^\x00-\x7f]", b"?", image) + b"\0"
    return image


def check_cubin(image: bytes) -> None:
    """Refuse all but a whole 64-bit ELF file for CUDA."""
    if len(image) < _ELF_HEADER.size or not image.startswith(b"\x7fELF"):
        raise _bad("cubin", "it has no ELF header")
    _, width, order, machine, segments_at, sections_at, *sizes = _ELF_HEADER.unpack_from(image)
    if (width, order, machine) != (2, 1, _EM_CUDA):
        raise _bad("cubin", f"it is an ELF file for machine {machine}, not a 64-bit one for CUDA ({_EM_CUDA})")
    spans = [
        (offset, size)
        for kind, offset, size in _table(image, _SECTION, sections_at, *sizes[2:])
        if kind != _SHT_NOBITS and kind < _SHT_LOPROC  # Some of NVIDIA's own kinds have a size and no bytes.
    ]
    if not spans:
        raise _bad("cubin", "it has no sections")
    for offset, size in (*spans, *_table(image, _SEGMENT, segments_at, *sizes[:2])):
        _check_span("cubin", image, offset, size)


def _table(image: bytes, row: struct.Struct, offset: int, row_size: int, count: int) -> list[tuple[int, ...]]:
    if count and row_size != row.size:
        raise _bad("cubin", f"a table has rows of {row_size} bytes, not {row.size}")
    _check_span("cubin", image, offset, count * row.size)
    return list(row.iter_unpack(image[offset : offset + count * row.size]))


def _check_fatbin(image: bytes) -> None:
    if len(image) < _FATBIN_HEADER.size or _FATBIN_HEADER.unpack_from(image)[0] != _FATBIN_MAGIC:
        raise _bad("fatbin", "it has no fatbin header")
    _check_span("fatbin", image, *_FATBIN_HEADER.unpack_from(image)[1:])


def _check_span(format: str, image: bytes, offset: int, size: int) -> None:
    if size and offset + size > len(image):
        raise _bad(format, f"it has {len(image):,} bytes, but names {size:,} at offset {offset:,}")


def _bad(format: str, why: str) -> CompileError:
    return CompileError(f"this is not a whole {format}: {why}. Build or copy it again.")


def source_name(symbol: str) -> str:
    """What C++ calls a kernel, such as `ns::add` for `_ZN2ns3addEPf`. Template arguments are left out."""
    if not symbol.startswith("_Z"):
        return symbol
    nested = symbol.startswith("_ZN")
    at, names = 3 if nested else 2, []
    while (length := _NAME_LENGTH.match(symbol, at)) and (nested or not names):
        at = length.end() + int(length[1])
        names.append(symbol[length.end() : at])
    # Unnamed namespaces, and the one that nvcc puts round static functions, have no name in the source.
    return "::".join(name for name in names if not name.startswith(("_GLOBAL__N", "_INTERNAL_"))) or symbol


def named(symbols: Iterable[str], entry: str) -> list[str]:
    """The symbols that `entry` names, with or without its namespaces."""
    names = {symbol: source_name(symbol) for symbol in sorted(symbols)}
    exact = [symbol for symbol, name in names.items() if entry in (symbol, name)]
    return exact or [symbol for symbol, name in names.items() if name.endswith(f"::{entry}")]


def pick_symbol(symbols: Collection[str], entry: str) -> str:
    """The one kernel that `entry` names."""
    found = named(symbols, entry)
    if len(found) > 1:
        raise CompileError(f"{entry!r} names several kernels: set FunctionInfo.symbol to one of {', '.join(found)}.")
    if not found:
        raise CompileError(
            f"the code has no kernel {entry!r}; it has {', '.join(map(source_name, sorted(symbols)[:20])) or 'none'}. "
            "For a template, name an instance, such as 'scale<float>'."
        )
    return found[0]
