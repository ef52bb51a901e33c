"""Fits a module to the device: it gets the device's memory, room for its own data, and loops that can be stopped."""

from ..._plumbing import wasm
from ..._plumbing.wasm import Reader
from ...registry import CompileError
from . import binary
from .binary import CANCEL, PAGE, Outline

LEAST_PAGES = CANCEL // PAGE + 1
MOST_PAGES = 2**16


def _number(value: int) -> bytes:
    """A count in LEB128. The bytes mean the same to a signed reader."""
    digits = bytearray()
    while value >= 0x40:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(digits + bytes([value]))


def _sized(payload: bytes) -> bytes:
    return _number(len(payload)) + payload


_MEMORY = b"\3env\6memory\2\3" + _number(LEAST_PAGES) + _number(MOST_PAGES)
_SCRATCH = b"\3env\7scratch\2\1" + _number(binary.SCRATCH_PAGES) * 2  # A fixed size makes its checks cheap.
_POLL = b"\x41" + _number(CANCEL) + b"\xfe\x10\2\0\x04\x40\0\x0b"  # (if (i32.atomic.load CANCEL) (then unreachable))
_REFUSE_GROWTH = b"\x1a\x41\x7f"  # drop, i32.const -1

_LOOP, _TAIL_CALLS, _MEMORY_SIZE, _MEMORY_GROW = 0x03, (0x12, 0x13), 0x3F, 0x40

# What follows each opcode: "n" is a number, "m" a memory argument, "v" a vector of numbers, and "b" one byte.
_IMMEDIATES: dict[int | tuple[int, int], str] = {
    **dict.fromkeys((0x02, 0x03, 0x04, 0x0C, 0x0D, 0x10, 0x12, *range(0x20, 0x27), *range(0x3F, 0x43)), "n"),
    **dict.fromkeys((0xD0, 0xD2, *((0xFC, k) for k in (9, 11, 13, 15, 16, 17))), "n"),
    **dict.fromkeys((0x11, 0x13, *((0xFC, k) for k in (8, 10, 12, 14))), "nn"),
    **dict.fromkeys((*range(0x28, 0x3F), *((0xFD, k) for k in (*range(12), 92, 93))), "m"),
    **dict.fromkeys(((0xFE, k) for k in (0, 1, 2, *range(0x10, 0x4F))), "m"),
    **dict.fromkeys(((0xFD, k) for k in range(84, 92)), "mb"),
    **dict.fromkeys(((0xFE, 3), *((0xFD, k) for k in range(21, 35))), "b"),
    **{0x0E: "vn", 0x1C: "v", 0x43: "b" * 4, 0x44: "b" * 8, (0xFD, 12): "b" * 16, (0xFD, 13): "b" * 16},
}


def check(module: Outline) -> None:
    """Refuse what the device cannot link."""
    if module.imports:
        kind, name = module.imports[0]
        raise CompileError(
            f"this module imports the {kind} {name!r}, and the wasm device supplies only env.memory. "
            "Define it in the module: link statically, without WASI."
        )
    if len(module.memories) > 1:
        raise CompileError(f"this module has {len(module.memories)} memories. Import env.memory, and use that.")
    if binary.PARALLEL_MARK in module.exports:
        version = module.constant(binary.PARALLEL_MARK)
        if version != binary.PARALLEL_VERSION:
            raise CompileError(
                f"this module follows version {version} of {binary.PARALLEL_MARK}, and this release knows version "
                f"{binary.PARALLEL_VERSION}. Upgrade anydevice, or correct that exported i32 constant."
            )
        if module.data_ends or _has_start(module):
            raise CompileError(
                f"a module that exports {binary.PARALLEL_MARK} has an instance on each thread, so it can have no data "
                "segment and no start function. Pass tables as buffers."
            )


def own_bytes(module: Outline) -> int | None:
    """How much memory, from address 0, a module takes for its own; None if it keeps no state between calls."""
    if binary.PARALLEL_MARK in module.exports:
        return None
    if None in module.data_ends:
        raise CompileError("a data segment of this module has a computed address. Give it a constant one.")
    claims = {"data segment": max(filter(None, module.data_ends), default=0), "stack": _stack_top(module)}
    if _is_linked(module):
        # Zeroed statics leave no trace in a binary: only the size of memory that the linker asked for covers them.
        claims["initial memory, with its data and stack,"] = sum(module.memories) * PAGE
    for what, end in claims.items():
        if end > CANCEL:
            raise CompileError(
                f"this module's {what} ends at address {end:,}, where it could overwrite buffers: only the first "
                f"{CANCEL:,} bytes are kept for modules. Pass large tables as buffers, or link with a smaller stack."
            )
    stateful = module.data_ends or _has_start(module) or any(each.mutable for each in module.globals)
    return max(claims.values()) if stateful or any(claims.values()) else None


def adapt(module: Outline) -> bytes:
    """The binary that the device compiles in place of `module`, which wasmtime has found valid."""
    sections = [section for section in module.sections if section[0] not in (wasm.IMPORT, wasm.MEMORY)]
    after_types = next((k + 1 for k, (code, _) in enumerate(sections) if code == wasm.TYPE), 0)
    sections.insert(after_types, (wasm.IMPORT, b"\2" + _MEMORY + _SCRATCH))
    if binary.PARALLEL_MARK not in module.exports:
        # Debugging sections and branch hints point into code that moves.
        sections = [(code, data) for code, data in sections if code != wasm.CUSTOM or data.startswith(b"\4name")]
        pages = sum(module.memories) if _is_linked(module) else None
        sections = [(code, _adapt_code(data, pages) if code == wasm.CODE else data) for code, data in sections]
    return wasm.HEADER + b"".join(bytes([code]) + _sized(data) for code, data in sections)


def _has_start(module: Outline) -> bool:
    return any(code == wasm.START for code, _ in module.sections)


def _stack_top(module: Outline) -> int:
    """A linker's stack pointer is the first mutable global, aligned to 16. Its name is often stripped."""
    first = next((each.value for each in module.globals if each.mutable), None)
    return first if first and first % 16 == 0 and module.memories else 0


def _is_linked(module: Outline) -> bool:
    return bool(_stack_top(module)) or "producers" in module.custom


def _adapt_code(section: bytes, pages: int | None) -> bytes:
    reader = Reader(section, 0, len(section))
    bodies = [_sized(_adapt_body(reader.sized(), pages)) for _ in reader.items()]
    return _number(len(bodies)) + b"".join(bodies)


def _adapt_body(body: Reader, pages: int | None) -> bytes:
    """Poll the cancel word wherever code can go round, and keep a module's own allocator away from the buffers."""
    data, copied, parts = body.data, body.at, []
    for _ in body.items():
        body.number()
        body.byte()
    while (start := body.at) < body.end:
        opcode = _skip_instruction(body)
        if opcode == _LOOP:
            replacement = data[start : body.at] + _POLL
        elif opcode in _TAIL_CALLS:
            replacement = _POLL + data[start : body.at]
        elif opcode == _MEMORY_GROW:
            replacement = _REFUSE_GROWTH
        elif opcode == _MEMORY_SIZE and pages is not None:
            replacement = b"\x41" + _number(pages)
        else:
            continue
        parts += (data[copied:start], replacement)
        copied = body.at
    return b"".join(parts) + data[copied : body.end]


def _skip_instruction(body: Reader) -> int:
    opcode = body.byte()
    for immediate in _IMMEDIATES.get((opcode, body.number()) if opcode >= 0xFC else opcode, ""):
        if immediate == "b":
            body.byte()
            continue
        first = body.number()
        for _ in range({"n": 0, "v": first, "m": 2 if first & 0x40 else 1}[immediate]):
            body.number()
    return opcode
