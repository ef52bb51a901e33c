"""Tells LLVM's IR that we wrote, and nobody has edited, from any other. It guards against mistakes, not malice."""

import zlib


def sealed(text: str) -> str:
    return f"{text}; generated {zlib.crc32(text.encode(errors='replace')):08x}\n"


def is_sealed(text: str) -> bool:
    return text == sealed(text.rpartition("; generated ")[0])
