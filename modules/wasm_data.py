"""The initial memory of a wasm module, read without running it. TVM's web libraries keep their shaders there."""

import itertools

from .._plumbing import wasm
from ..registry import LimitError

_MAX_IMAGE_BYTES = 2**28
_MAX_SEGMENTS = 100_000  # The limit of the WebAssembly JavaScript API.
_TRIMMED_ZEROS = 4096  # The linker drops the zeros after the last segment too.


def initial_memory(data: bytes) -> bytes:
    """Memory from address 0. The linker cuts data into thousands of segments, at each run of zeros."""
    segments: list[tuple[int, bytes]] = []
    for code, section in itertools.islice(wasm.sections(data), _MAX_SEGMENTS):
        if code == wasm.DATA:
            segments = _segments(section)
    size = max((address + len(content) for address, content in segments), default=0)
    if size > _MAX_IMAGE_BYTES:
        raise LimitError(f"the wasm file has data up to address {size:,}, past the limit of {_MAX_IMAGE_BYTES:,}.")
    image = bytearray(size + _TRIMMED_ZEROS)
    for address, content in segments:
        image[address : address + len(content)] = content
    return bytes(image)


def _segments(reader: wasm.Reader) -> list[tuple[int, bytes]]:
    count = reader.number()
    if count > _MAX_SEGMENTS:
        raise reader.error(f"the number of data segments is {count:,}, past the limit of {_MAX_SEGMENTS:,}")
    segments = []
    for _ in range(count):
        address, content = reader.data_segment()
        if address is None or address == wasm.PASSIVE:
            raise reader.error("a data segment is not at a fixed address")
        segments.append((address, content))
    return segments
