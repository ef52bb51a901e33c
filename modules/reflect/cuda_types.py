"""The C++ types that a kernel's parameters may have, and how to read one from a declaration."""

import ctypes
from collections.abc import Callable, Iterator
from typing import NamedTuple

_OPENS, _CLOSES = {"(", "[", "{", "<"}, {")", "]", "}", ">"}
_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_IGNORED = {"volatile", "__restrict__", "__restrict", "restrict", "register", "struct", "class", "enum", "typename"}
_IGNORED |= {"union", "__grid_constant__"}
_LONG_BITS = 8 * ctypes.sizeof(ctypes.c_long)


class Type(NamedTuple):
    """A type, or where `pointers` is above 0, the type at the end of that many pointers."""

    dtype: str | None  # Of the number, or of a vector's lanes.
    is_number: bool = False
    align: int = 1  # Beyond what the dtype implies.
    const: bool = False  # Of what the outermost pointer points to, or else of the type itself.
    pointers: int = 0
    is_char: bool = False  # Plain char, which behind a pointer stands for bytes of any kind.


# A struct's alignment is not worked out. None that a kernel reads needs more than this, and asking for too much
# costs only a copy.
UNKNOWN = Type(None, align=16)


def _builtins() -> dict[str, Type]:
    numbers = {"bool": "bool", "float": "float32", "double": "float64"}
    numbers |= dict.fromkeys(("half", "__half", "__nv_half", "nv_half"), "float16")
    numbers |= dict.fromkeys(("size_t", "uintptr_t", "CUdeviceptr"), "uint64")
    numbers |= dict.fromkeys(("ptrdiff_t", "intptr_t", "ssize_t"), "int64")
    numbers |= {f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    types = {name: Type(dtype, True) for name, dtype in numbers.items()}
    lanes = {"float": ("float32", 4), "double": ("float64", 8)}
    for name, bits in {"char": 8, "short": 16, "int": 32, "long": _LONG_BITS, "longlong": 64}.items():
        lanes |= {name: (f"int{bits}", bits // 8), f"u{name}": (f"uint{bits}", bits // 8)}
    for name, (dtype, size) in lanes.items():
        aligns = {"1": 1, "2": 2 * size, "3": 1, "4": min(4 * size, 16), "4_16a": 16, "4_32a": 32}
        types |= {name + suffix: Type(dtype, align=align) for suffix, align in aligns.items()}
    types |= dict.fromkeys(("half2", "__half2"), Type("float16", align=4))
    types |= dict.fromkeys(("nv_bfloat16", "__nv_bfloat16"), Type(None, align=2))
    types |= dict.fromkeys(("nv_bfloat162", "__nv_bfloat162"), Type(None, align=4))
    types |= dict.fromkeys(("void", "__nv_fp8_e4m3", "__nv_fp8_e5m2"), Type(None))
    return types


BUILTINS = _builtins()


def outermost(tokens: list[str]) -> Iterator[tuple[int, str]]:
    """Each token that is inside no brackets, with its position. A bracket counts as outside its own pair."""
    closers: list[str] = []
    for at, token in enumerate(tokens):
        if token in _CLOSES and closers and (token != ">" or closers[-1] == "<"):
            closers.pop()
        if not closers:
            yield at, token
        if token in _OPENS and (token != "<" or closers[-1:] in ([], ["<"])):  # Elsewhere it may be less-than.
            closers.append(token)


def split(tokens: list[str]) -> list[list[str]]:
    """The parts between the outermost commas."""
    cuts = [-1, *(at for at, token in outermost(tokens) if token == ","), len(tokens)]
    return [tokens[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]


def read_base(tokens: list[str], lookup: Callable[[str], Type]) -> tuple[Type, list[str]]:
    """The type that a declaration starts with, and the tokens after it."""
    words: list[str] = []
    name, const, end = "", False, len(tokens)
    for at, token in outermost(tokens):
        if token == "const":
            const = True
        elif token in _INTEGER_WORDS or (token == "double" and words):
            words.append(token)
        elif token in ("::", "<", ">", "{", "}") or (token == "(" and name == "decltype") or token == ")":
            name += token
        elif token.isidentifier() and not words and (not name or name.endswith("::")):
            name += "" if token in _IGNORED else token
        elif token not in _IGNORED:
            end = at
            break
    base = _integer(words) if words else lookup(name)
    return base._replace(const=base.const or (const and not base.pointers)), tokens[end:]


def read_declarator(base: Type, tokens: list[str]) -> tuple[Type, str | None]:
    """The type and name that, say, `* const x[4]` declares. An array counts as a pointer, as it does in a call."""
    tokens = tokens[: next((at for at, token in outermost(tokens) if token == "="), len(tokens))]
    sized = tokens.index("[") if "[" in tokens else len(tokens)
    head = tokens[:sized]
    name = next((token for token in head[::-1] if token.isidentifier() and token not in {"const", *_IGNORED}), None)
    if "&" in head or "&&" in head or "..." in head or (")", "(") in zip(head, head[1:], strict=False):
        return UNKNOWN, name
    # `(*x)[4]` points to rows of numbers, and `*x[4]` to pointers.
    added = head.count("*") + (sized < len(tokens) and "(" not in head)
    return base._replace(pointers=base.pointers + added), name


def _integer(words: list[str]) -> Type:
    if words == ["char"]:
        return Type("int8", True, is_char=True)
    if "double" in words:
        return UNKNOWN
    bits = 8 if "char" in words else 16 if "short" in words else (32, _LONG_BITS, 64)[min(words.count("long"), 2)]
    return Type(f"{'u' * ('unsigned' in words)}int{bits}", True)
