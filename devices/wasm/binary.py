"""Reads the outline of a WebAssembly binary: its sections, signatures, memory, globals and data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...registry import CompileError, FormatError, LimitError

MAGIC = b"\0asm\1\0\0\0"
PAGE = 2**16
MAX_CODE_BYTES = 2**26

CUSTOM, TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT, START, ELEMENT, CODE, DATA = range(12)
_VALUE_TYPES = {0x7F: "i32", 0x7E: "i64", 0x7D: "f32", 0x7C: "f64", 0x7B: "v128", 0x70: "funcref", 0x6F: "externref"}
_KINDS = ("function", "table", "memory", "global", "tag")

# The convention for code that runs on several host threads, which docs/wasm.md describes. Saved modules rely on all
# of it, so a change needs a new version, with the old one still served.
PARALLEL_MARK = "anydevice.parallel"
PARALLEL_VERSION = 1
PARALLEL_TAIL = ("i32",) * 4  # first, end, y, z
SCRATCH_PAGES = 1024  # Of env.scratch, a second memory that is each thread's own.
CANCEL = 0x400000  # The address of the cancel word. All below it is for modules' own data and stacks.
CANCELS = CANCEL + 4  # A count of the times that it was set; no part of the convention.


class Signature(NamedTuple):
    params: tuple[str, ...]
    results: tuple[str, ...]


class Global(NamedTuple):
    mutable: bool
    value: int | None  # None unless it starts as a constant i32.


class Reader:
    """A cursor over `data[at:end]`."""

    def __init__(self, data: bytes, at: int, end: int) -> None:
        self.data, self.at, self.end = data, at, end

    def error(self, cause: str) -> FormatError:
        return FormatError(f"cannot read this WebAssembly module at offset {self.at}: {cause}.")

    def byte(self) -> int:
        if self.at >= self.end:
            raise self.error("it is cut short")
        self.at += 1
        return self.data[self.at - 1]

    def number(self, signed: bool = False) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value - (0x80 << shift) if signed and byte & 0x40 else value
        raise self.error("a number is longer than ten bytes")

    def take(self, size: int) -> "Reader":
        if size > self.end - self.at:
            raise self.error(f"{size:,} bytes are called for and {self.end - self.at:,} are left")
        self.at += size
        return Reader(self.data, self.at - size, self.at)

    def sized(self) -> "Reader":
        return self.take(self.number())

    def rest(self) -> bytes:
        return self.data[self.at : self.end]

    def name(self) -> str:
        try:
            return self.sized().rest().decode()
        except UnicodeDecodeError:
            raise self.error("a name is not UTF-8") from None

    def items(self) -> range:
        """One turn for each item of a vector. Each takes at least a byte, so an absurd count ends soon."""
        return range(self.number())

    def value_type(self) -> str:
        if (code := self.byte()) not in _VALUE_TYPES:
            raise self.error(f"value type {code:#x} is not supported")
        return _VALUE_TYPES[code]

    def kind(self) -> str:
        if (code := self.byte()) >= len(_KINDS):
            raise self.error(f"import or export kind {code:#x} is not supported")
        return _KINDS[code]

    def limits(self) -> int:
        """The least size of a memory or table."""
        if (flags := self.byte()) > 3:
            raise self.error("only 32-bit memories and tables, with pages of 64 KiB, are supported")
        least = self.number()
        if flags & 1:
            self.number()
        return least

    def constant(self) -> int | None:
        """The value of an initialiser, if that is one `i32.const`."""
        values: list[int | None] = []
        while (opcode := self.byte()) != 0x0B:
            if opcode in (0x43, 0x44, 0xFD):
                self.take({0x43: 4, 0x44: 8, 0xFD: 17}[opcode])
            number = self.number(signed=True) if opcode in (0x23, 0x41, 0x42, 0xD0, 0xD2) else 0
            values.append(number % 2**32 if opcode == 0x41 else None)
        return values[0] if len(values) == 1 else None


@dataclass
class Outline:
    """What a module declares. Lists are indexed as the module indexes them, imports first."""

    sections: list[tuple[int, bytes]] = field(default_factory=list)
    functions: list[Signature] = field(default_factory=list)
    imports: list[tuple[str, str]] = field(default_factory=list)  # Kind and name, of all but memories.
    memories: list[int] = field(default_factory=list)  # The least pages of each, but for the scratch.
    has_scratch: bool = False
    globals: list[Global] = field(default_factory=list)
    exports: dict[str, tuple[str, int]] = field(default_factory=dict)  # Kind and index.
    data_ends: list[int | None] = field(default_factory=list)  # 0 for a passive segment, None for a computed address.
    custom: dict[str, bytes] = field(default_factory=dict)

    def signature(self, export: str) -> Signature | None:
        kind, index = self.exports.get(export, ("", 0))
        return self.functions[index] if kind == "function" and index < len(self.functions) else None

    def constant(self, export: str) -> int | None:
        kind, index = self.exports.get(export, ("", 0))
        return self.globals[index].value if kind == "global" and index < len(self.globals) else None

    def is_parallel(self, export: str) -> bool:
        return PARALLEL_MARK in self.exports and f"{export}.cost" in self.exports

    def local_names(self) -> dict[int, dict[int, str]]:
        """Function -> local -> name, as far as the name section is sound: a broken one is no error."""
        names: dict[int, dict[int, str]] = {}
        section = self.custom.get("name", b"")
        try:
            for code, part in _sections(Reader(section, 0, len(section))):
                for _ in part.items() if code == 2 else ():
                    function = part.number()
                    names[function] = {part.number(): part.name() for _ in part.items()}
        except FormatError:
            pass
        return names


def assemble(code: str | bytes) -> bytes:
    """The binary of WAT text, or of a binary."""
    if len(code) > MAX_CODE_BYTES:
        raise LimitError(f"this WebAssembly module has {len(code):,} bytes; the limit is {MAX_CODE_BYTES:,}. Split it.")
    if not isinstance(code, str):
        return bytes(code)
    import wasmtime

    try:
        return bytes(wasmtime.wat2wasm(code.removeprefix("\ufeff").encode(errors="replace")))
    except wasmtime.WasmtimeError as error:
        raise CompileError(f"this is not valid WAT: {error}") from None


def read(data: bytes) -> Outline:
    """The outline of a binary. Whether its code is valid is for wasmtime to say."""
    reader = Reader(data, 0, len(data))
    if not data.startswith(MAGIC):
        raise reader.error("it does not start as a core module of version 1 does")
    reader.take(len(MAGIC))
    module = Outline()
    types: list[Signature] = []
    for code, section in _sections(reader):
        module.sections.append((code, section.rest()))
        if code == CUSTOM:
            name = section.name()
            module.custom[name] = section.rest()
        elif code in (TYPE, IMPORT, FUNCTION, MEMORY, GLOBAL, EXPORT, DATA):
            for _ in section.items():
                _read_item(code, section, module, types)
    return module


def _sections(reader: Reader) -> Iterator[tuple[int, Reader]]:
    while reader.at < reader.end:
        yield reader.byte(), reader.sized()


def _read_item(code: int, reader: Reader, module: Outline, types: list[Signature]) -> None:
    def function() -> None:
        if (index := reader.number()) >= len(types):
            raise reader.error(f"there is no type {index}")
        module.functions.append(types[index])

    if code == TYPE:
        if reader.byte() != 0x60:
            raise reader.error("the types of garbage-collected code are not supported")
        params = tuple(reader.value_type() for _ in reader.items())
        types.append(Signature(params, tuple(reader.value_type() for _ in reader.items())))
    elif code == IMPORT:
        name, kind = f"{reader.name()}.{reader.name()}", reader.kind()
        if (kind, name) == ("memory", "env.scratch") and module.memories and not module.has_scratch:
            module.has_scratch = reader.limits() <= SCRATCH_PAGES
            module.imports += [(kind, name)] * (not module.has_scratch)
            return
        if kind == "memory":
            module.memories.append(reader.limits())
            return
        module.imports.append((kind, name))
        if kind == "function":
            function()
        elif kind == "table":
            reader.value_type()
            reader.limits()
        elif kind == "global":
            reader.value_type()
            module.globals.append(Global(bool(reader.byte()), None))
        else:
            reader.byte()
            reader.number()
    elif code == FUNCTION:
        function()
    elif code == MEMORY:
        module.memories.append(reader.limits())
    elif code == GLOBAL:
        reader.value_type()
        module.globals.append(Global(bool(reader.byte()), reader.constant()))
    elif code == EXPORT:
        name = reader.name()
        module.exports[name] = (reader.kind(), reader.number())
    else:
        mode = reader.number()
        if mode == 2:
            reader.number()
        start = 0 if mode == 1 else reader.constant()
        size = len(reader.sized().rest())
        module.data_ends.append(start if start is None or mode == 1 else start + size)
