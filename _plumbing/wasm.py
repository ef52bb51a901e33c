"""Reads the sections of a WebAssembly binary, and the fields that they are made of."""

from collections.abc import Iterator

from ..registry import FormatError

MAGIC = b"\0asm"
HEADER = MAGIC + b"\1\0\0\0"

CUSTOM, TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT, START, ELEMENT, CODE, DATA = range(12)
_VALUE_TYPES = {0x7F: "i32", 0x7E: "i64", 0x7D: "f32", 0x7C: "f64", 0x7B: "v128", 0x70: "funcref", 0x6F: "externref"}
_KINDS = ("function", "table", "memory", "global", "tag")
_MAX_INITIALISER = 1000
PASSIVE = -1  # In place of the address of a data segment that code has to copy itself.


class Reader:
    """A cursor over `data[at:end]`."""

    def __init__(self, data: bytes, at: int, end: int) -> None:
        self.data, self.at, self.end = data, at, end

    def error(self, cause: str) -> FormatError:
        return FormatError(f"cannot read this WebAssembly module at offset {self.at}: {cause}. Copy or build it again.")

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
            if len(values) == _MAX_INITIALISER:
                raise self.error(f"an initialiser has over {_MAX_INITIALISER:,} instructions")
            if opcode in (0x43, 0x44, 0xFD):
                self.take({0x43: 4, 0x44: 8, 0xFD: 17}[opcode])
            number = self.number(signed=True) if opcode in (0x23, 0x41, 0x42, 0xD0, 0xD2) else 0
            values.append(number % 2**32 if opcode == 0x41 else None)
        return values[0] if len(values) == 1 else None

    def data_segment(self) -> tuple[int | None, bytes]:
        """Its address, which is None if that is computed, and its content."""
        mode = self.number()
        if mode == 2:
            self.number()
        return PASSIVE if mode == 1 else self.constant(), self.sized().rest()

    def sections(self) -> Iterator[tuple[int, "Reader"]]:
        while self.at < self.end:
            yield self.byte(), self.sized()


def sections(data: bytes) -> Iterator[tuple[int, Reader]]:
    """The code and the content of each section of a module."""
    reader = Reader(data, 0, len(data))
    if not data.startswith(HEADER):
        raise reader.error("it does not start as a core module of version 1 does")
    reader.take(len(HEADER))
    return reader.sections()
