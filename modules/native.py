"""Our own file format, which docs/format.md specifies. Every version that was ever written must stay readable."""

import hashlib
from collections.abc import Mapping

from .._plumbing.binary import Reader, blob, u64, vector
from ..devices.info import FunctionInfo
from ..registry import FormatError

MAGIC = b"\x89ADM\r\n\x1a\n"  # As in PNG: a transfer that changes line ends, or drops the top bit, breaks it.
VERSION = 2
MAX_FUNCTIONS = 100_000
UNNAMED = ""  # In a shader map, the key of code that has only templates, and so no function to be held under.
_MAX_FORMATS = 256
_DIGEST_BYTES = 32

Code = str | bytes
Parts = tuple[dict[str, FunctionInfo], dict[str, dict[str, Code]], str]  # fmap, smaps, kind


def dumps(fmap: Mapping[str, FunctionInfo], smaps: Mapping[str, Mapping[str, Code]], kind: str) -> bytes:
    """The file. Names are sorted, so that equal modules give equal bytes however they were put together."""
    codes: dict[Code, int] = {}
    formats = [
        blob(format) + vector(blob(name) + u64(codes.setdefault(smap[name], len(codes))) for name in sorted(smap))
        for format, smap in sorted(smaps.items())
    ]
    body = b"".join(
        [
            MAGIC,
            _version(fmap).to_bytes(4, "little"),
            blob(kind),
            vector(blob(name) + blob(fmap[name].to_json()) for name in sorted(fmap)),
            vector(bytes([isinstance(code, str)]) + blob(code) for code in codes),
            vector(formats),
        ]
    )
    return body + hashlib.sha256(body).digest()


def _version(fmap: Mapping[str, FunctionInfo]) -> int:
    """The earliest that can describe these functions, so that earlier releases open all that they can."""
    params = [param for info in fmap.values() for param in info.params]
    hidden_i64 = ("scalar", "int64", True)
    new = (p.dtype == "bfloat16" or p.axis > 2 or (p.kind, p.dtype, bool(p.hidden)) == hidden_i64 for p in params)
    return 2 if any(new) or any(p.item or p.part or p.hidden == "log" for p in params) else 1


def looks_like(data: bytes) -> bool:
    """Whether this is our format, though perhaps cut or damaged within the magic number itself."""
    head = data[: len(MAGIC)]
    return bool(head) and (MAGIC.startswith(head) or head[:4] == MAGIC[:4] or head[1:] == MAGIC[1:])


def parse(data: bytes) -> Parts:
    reader = Reader(data, "the anydevice module")
    if reader.take(len(MAGIC), "the magic number") != MAGIC:
        raise reader.error("the magic number is wrong, as after a transfer in text mode", 0)
    version = reader.uint("the version", 4)
    if not 1 <= version <= VERSION:
        raise FormatError(
            f"the anydevice module has format version {version} (at offset {len(MAGIC)}), and this release reads "
            f"up to version {VERSION}. Upgrade anydevice; if it is the latest, the file is corrupt."
        )
    kind = reader.text("the module's kind")
    records = [
        (reader.text("a function's name"), reader.at, reader.blob("a function's info"))
        for _ in range(reader.count("the number of functions", 16, MAX_FUNCTIONS))
    ]
    codes = [_read_code(reader) for _ in range(reader.count("the number of codes", 9, _MAX_FORMATS * MAX_FUNCTIONS))]
    smaps = {
        reader.text("a format's name"): _read_smap(reader, codes)
        for _ in range(reader.count("the number of formats", 16, _MAX_FORMATS))
    }
    # The framing is walked first, because it can say where a file is cut, which a checksum cannot.
    body_end = reader.at
    if reader.take(_DIGEST_BYTES, "the checksum") != hashlib.sha256(memoryview(data)[:body_end]).digest():
        raise reader.error("the checksum there does not match the bytes before it", body_end)
    reader.finish()
    fmap = {}
    for name, at, info in records:
        try:
            fmap[name] = FunctionInfo.from_json(info)
        except FormatError as error:
            raise reader.error(str(error).rstrip("."), at) from None
    return fmap, smaps, kind


def _read_code(reader: Reader) -> Code:
    is_text = reader.uint("a code's type", 1)
    if is_text > 1:
        raise reader.error(f"a code's type is {is_text}, where 0 is bytes and 1 is text", reader.at - 1)
    return reader.text("a code") if is_text else reader.blob("a code")


def _read_smap(reader: Reader, codes: list[Code]) -> dict[str, Code]:
    smap = {}
    for _ in range(reader.count("a format's number of functions", 16, MAX_FUNCTIONS)):
        name, index = reader.text("a function's name"), reader.uint("a code's index")
        if index >= len(codes):
            raise reader.error(f"a code's index is {index:,}, but there are {len(codes):,} codes", reader.at - 8)
        smap[name] = codes[index]
    return smap
