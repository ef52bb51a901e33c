"""The initial memory of a wasm module, read without running it. TVM's web libraries keep their shaders there."""

from ..registry import LimitError
from .binary import Reader

MAGIC = b"\0asm"
_DATA_SECTION = 11
_I32_CONST, _END = 0x41, 0x0B
_MAX_IMAGE_BYTES = 2**28
_MAX_SEGMENTS = 100_000  # The limit of the WebAssembly JavaScript API.
_TRIMMED_ZEROS = 4096  # The linker drops the zeros after the last segment too.


def initial_memory(data: bytes) -> bytes:
    """Memory from address 0. The linker cuts data into thousands of segments, at each run of zeros."""
    reader = Reader(data, "the wasm file")
    reader.skip(8, "the header")
    segments: list[tuple[int, bytes]] = []
    for _ in range(_MAX_SEGMENTS):
        if not reader.left:
            break
        section_id = reader.uint("a section's id", 1)
        section = reader.window(_leb(reader, "a section's size"), "a section")
        if section_id == _DATA_SECTION:
            segments = _segments(section)
    size = max((address + len(content) for address, content in segments), default=0)
    if size > _MAX_IMAGE_BYTES:
        raise LimitError(f"the wasm file has data up to address {size:,}, past the limit of {_MAX_IMAGE_BYTES:,}.")
    image = bytearray(size + _TRIMMED_ZEROS)
    for address, content in segments:
        image[address : address + len(content)] = content
    return bytes(image)


def _segments(reader: Reader) -> list[tuple[int, bytes]]:
    count = _leb(reader, "the number of data segments")
    if count > _MAX_SEGMENTS:
        raise reader.error(f"the number of data segments is {count:,}, past the limit of {_MAX_SEGMENTS:,}")
    segments = []
    for _ in range(count):
        if reader.take(2, "a data segment") != bytes([0, _I32_CONST]):
            raise reader.error("a data segment is not at a fixed address", reader.at - 2)
        address = _leb(reader, "a data segment's address")
        if reader.uint("a data segment's address", 1) != _END:
            raise reader.error("a data segment is not at a fixed address", reader.at - 1)
        segments.append((address, reader.take(_leb(reader, "a data segment's size"), "a data segment")))
    return segments


def _leb(reader: Reader, what: str) -> int:
    value = 0
    for shift in range(0, 35, 7):
        byte = reader.uint(what, 1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise reader.error(f"{what} is longer than 32 bits")
