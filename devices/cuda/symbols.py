"""The kernels and variables in compiled code. No driver lists the variables, nor the kernels before CUDA 12.4."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from ...registry import CompileError

_TABLES = struct.Struct("<40xQ12xHH")  # Of an ELF header: where the sections are, their count, and that of their names.
_SECTION = struct.Struct("<II16xQQI20x")
_SYMBOL = struct.Struct("<IBBH8xQ")
_SHT_SYMTAB, _STT_OBJECT, _STT_FUNC, _STO_CUDA_ENTRY = 2, 1, 2, 0x10
_RECORD = struct.Struct("<BBH")  # In a kernel's `.nv.info` section: its form, what it tells, and a value or a length.
_SIZED_FORM, _PARAM, _LONG_PARAM = 4, 0x17, 0x45
_PTX_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PTX_ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?")
_PTX_PARAM = re.compile(r"\.[busf](\d+)\b[^,\[]*(?:\[(\d+)\])?")
_PTX_VARIABLE = re.compile(
    r"^[ \t]*(?:\.(?:visible|weak|common)\s+)?\.(global|const)\s+(?:\.\S+\s+(?:\d+\s+)?)+([\w$%]+)", re.MULTILINE
)


class Symbols(NamedTuple):
    kernels: dict[str, list[int]]  # The size of each parameter.
    variables: list[str]


def read(image: bytes) -> Symbols:
    """Of a cubin or PTX, or of the first cubin in a fatbin that is not compressed."""
    if (start := image.find(b"\x7fELF")) >= 0:
        try:
            return _of_cubin(image[start:])
        except (struct.error, IndexError, ValueError):
            raise CompileError("this cubin's symbol table is corrupt. Build or copy it again.") from None
    text = _PTX_COMMENT.sub(" ", image.decode("ascii", "replace"))
    kernels = {
        symbol: [int(bits) // 8 * int(count or 1) for bits, count in _PTX_PARAM.findall(params)]
        for symbol, params in _PTX_ENTRY.findall(text)
    }
    return Symbols(kernels, [name for _, name in _PTX_VARIABLE.findall(text) if _is_users(name)])


def used_by(ptx: bytes, kernel: str) -> dict[str, bool]:
    """The variables that a kernel in NVRTC's PTX may reach, and whether it can write each."""
    text = re.sub(rf"(?ms)\.entry (?!{re.escape(kernel)}\().*?^}}", "", ptx.decode("ascii", "replace"))
    named = set(re.findall(r"[\w$%]+", _PTX_VARIABLE.sub("", text)))
    return {name: space == "global" for space, name in _PTX_VARIABLE.findall(text) if name in named and _is_users(name)}


def _is_users(symbol: str) -> bool:
    return not symbol.startswith(("$", ".", "__cudart_", "__nv_"))


def _of_cubin(image: bytes) -> Symbols:
    start, count, names = _TABLES.unpack_from(image)
    rows = list(_SECTION.iter_unpack(image[start : start + count * _SECTION.size]))
    data = [memoryview(image)[offset : offset + size] for _, _, offset, size, _ in rows]

    def name(table: int, at: int) -> str:
        at += rows[table][2]
        return image[at : image.index(b"\0", at)].decode(errors="replace")

    sections = {name(names, row[0]): content for row, content in zip(rows, data, strict=True)}
    found = Symbols({}, [])
    for (_, kind, _, _, strings), content in zip(rows, data, strict=True):
        for at, info, other, section, size in _SYMBOL.iter_unpack(content if kind == _SHT_SYMTAB else b""):
            symbol = name(strings, at)
            if info & 15 == _STT_FUNC and other & _STO_CUDA_ENTRY:
                found.kernels[symbol] = [size for _, size in sorted(_params(sections.get(f".nv.info.{symbol}", b"")))]
            elif info & 15 == _STT_OBJECT and section and size and _is_users(symbol):
                found.variables.append(symbol)
    return found


def _params(records: bytes | memoryview) -> Iterator[tuple[int, int]]:
    """The place and size of each parameter."""
    at = 0
    while at < len(records):
        form, what, length = _RECORD.unpack_from(records, at)
        if what in (_PARAM, _LONG_PARAM):
            place, bits = struct.unpack_from("<4xH2xI", records, at + _RECORD.size)
            yield place, bits >> 18 if what == _PARAM else bits & 0xFFFF
        at += _RECORD.size + length * (form == _SIZED_FORM)
