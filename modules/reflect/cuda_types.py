"""The C++ types that a kernel's parameters may have, and how to read one from a declaration."""

import ctypes
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...devices.info import MAX_RECORD_BYTES
from .cuda_syntax import outermost, position

_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_IGNORED = {"volatile", "__restrict__", "__restrict", "restrict", "register", "struct", "class", "enum", "typename"}
_IGNORED |= {"union", "__grid_constant__", "static", "extern", "inline", "constexpr", "mutable"}
_IGNORED |= {"__device__", "__constant__", "__managed__"}
_MAX_FIELDS = 4096
_LIKE_VECTORS = {"dim3": "uint3", "cuComplex": "float2", "cuFloatComplex": "float2", "cuDoubleComplex": "double2"}
_LONG_BITS = 8 * ctypes.sizeof(ctypes.c_long)


Field = tuple[str, str, int, int]  # As in `Param.fields`.


class Layout(NamedTuple):
    size: int
    align: int
    fields: tuple[Field, ...]
    is_vector: bool = False  # A number, a vector, or an array of either.

    def lanes(self) -> tuple[str, int] | None:
        """The dtype and count of a vector's numbers."""
        return (self.fields[0][1], sum(count for *_, count in self.fields)) if self.is_vector else None

    def within(self, name: str, start: int) -> list[Field]:
        """The fields, as those of the member `name` at that offset."""
        return [(f"{name}.{path}".replace(".[", "["), dtype, start + at, n) for path, dtype, at, n in self.fields]


class Type(NamedTuple):
    """A type, or where `pointers` is above 0, the type at the end of that many pointers."""

    dtype: str | None  # Of the number, or of a vector's lanes.
    is_number: bool = False
    align: int = 1  # Beyond what the dtype implies.
    const: bool = False  # Of what the outermost pointer points to, or else of the type itself.
    pointers: int = 0
    is_char: bool = False  # Plain char, which behind a pointer stands for bytes of any kind.
    layout: Layout | None = None  # Of a vector or a struct.
    extents: tuple[int, ...] = ()  # Of an array of all the above. 0 is one that is not known.
    forced_align: int | None = None  # By an attribute. 0 is one that is not known.


# No load from a struct needs more alignment than this, and asking for too much costs only a copy.
UNKNOWN = Type(None, align=16)


def _number(dtype: str | None) -> Layout:
    size = np.dtype(dtype).itemsize
    return Layout(size, size, (("", str(dtype), 0, 1),), is_vector=True)


def _vector(dtype: str, count: int, align: int) -> Type:
    size = np.dtype(dtype).itemsize
    fields = tuple((letter, dtype, i * size, 1) for i, letter in enumerate("xyzw"[:count]))
    return Type(dtype, align=align, layout=Layout(count * size, max(align, size), fields, is_vector=True))


def _builtins() -> dict[str, Type]:
    numbers = {"bool": "bool", "float": "float32", "double": "float64"}
    numbers |= dict.fromkeys(("half", "__half", "__nv_half", "nv_half"), "float16")
    numbers |= dict.fromkeys(("size_t", "uintptr_t", "CUdeviceptr"), "uint64")
    numbers |= dict.fromkeys(("cudaTextureObject_t", "cudaSurfaceObject_t"), "uint64")
    numbers |= dict.fromkeys(("ptrdiff_t", "intptr_t", "ssize_t"), "int64")
    numbers |= {f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    numbers |= {"uint": "uint32", "ushort": "uint16", "ulong": f"uint{_LONG_BITS}"}
    types = {name: Type(dtype, True) for name, dtype in numbers.items()}
    lanes = {"float": ("float32", 4), "double": ("float64", 8)}
    for name, bits in {"char": 8, "short": 16, "int": 32, "long": _LONG_BITS, "longlong": 64}.items():
        lanes |= {name: (f"int{bits}", bits // 8), f"u{name}": (f"uint{bits}", bits // 8)}
    for name, (dtype, size) in lanes.items():
        aligns = {"1": 1, "2": 2 * size, "3": 1, "4": min(4 * size, 16), "4_16a": 16, "4_32a": 32}
        types |= {name + suffix: _vector(dtype, int(suffix[0]), align) for suffix, align in aligns.items()}
    types |= dict.fromkeys(("half2", "__half2"), _vector("float16", 2, 4))
    for name, like in _LIKE_VECTORS.items():
        types[name] = UNKNOWN._replace(layout=types[like].layout)
    types |= dict.fromkeys(("nv_bfloat16", "__nv_bfloat16"), Type(None, align=2))
    types |= dict.fromkeys(("nv_bfloat162", "__nv_bfloat162"), Type(None, align=4))
    types |= dict.fromkeys(("void", "__nv_fp8_e4m3", "__nv_fp8_e5m2"), Type(None))
    return types


BUILTINS = _builtins()


def layout_of(declared: Type) -> Layout | None:
    """How a value of that type lies in memory, if that is known."""
    is_scalar = declared.pointers or declared.is_number
    item = _number("uint64" if declared.pointers else declared.dtype) if is_scalar else declared.layout
    count = math.prod(declared.extents)
    if item is None or declared.forced_align == 0 or not 0 < count * item.size <= MAX_RECORD_BYTES:
        return None
    item = item._replace(align=max(item.align, declared.forced_align or 1))
    if not declared.extents:
        return item
    if lanes := item.lanes():
        return Layout(count * item.size, item.align, (("", lanes[0], 0, count * lanes[1]),), is_vector=True)
    if count * len(item.fields) > _MAX_FIELDS:
        return None
    fields = [field for i in range(count) for field in item.within(f"[{i}]", i * item.size)]
    return Layout(count * item.size, item.align, tuple(fields))


def struct_of(members: list[tuple[str, Layout]], align: int) -> Layout | None:
    fields: list[Field] = []
    size = 0
    for name, member in members:
        size += -size % member.align
        if lanes := member.lanes():
            fields.append((name, lanes[0], size, lanes[1]))
        else:
            fields += member.within(name, size)
        size, align = size + member.size, max(align, member.align)
        if size > MAX_RECORD_BYTES or len(fields) > _MAX_FIELDS:
            return None
    return Layout(size + -size % align, align, tuple(fields)) if fields else None


def read_base(tokens: list[str], lookup: Callable[[str], Type]) -> tuple[Type, list[str]]:
    """The type that a declaration starts with, and the tokens after it."""
    words: list[str] = []
    name, const, end = "", False, len(tokens)
    for at, token in outermost(tokens):
        if token == "const":
            const = True
        elif token in _INTEGER_WORDS or (token == "double" and words):
            words.append(token)
        elif token in ("::", "<", ">") or (token == "(" and name == "decltype") or token == ")":
            name += token
        elif token.isidentifier() and not words and (not name or name.endswith("::")):
            name += "" if token in _IGNORED else token
        elif token not in _IGNORED:
            end = at
            break
    base = _integer(words) if words else lookup(name)
    return base._replace(const=base.const or (const and not base.pointers)), tokens[end:]


def read_declarator(
    base: Type, tokens: list[str], evaluate: Callable[[list[str]], int | None] = lambda _: None
) -> tuple[Type, str | None]:
    """The type and name that, say, `* const x[4]` declares."""
    tokens = tokens[: position(tokens, "=", "{")]
    opening, closing = position(tokens, "("), position(tokens, ")")
    inner, after = tokens[opening + 1 : closing], tokens[closing + 1 : closing + 2]
    if after == ["("] and inner[:1] == ["*"]:  # A pointer to a function is a number that only the GPU can give.
        base, tokens = Type("uint64", True), inner[1:]
    elif after == ["["] and inner[:1] == ["*"]:  # `(*x)[4]` points to rows of numbers.
        tokens = tokens[:opening] + inner
    elif opening < len(tokens):
        is_named = opening and tokens[opening - 1].isidentifier()
        if is_named or after:  # A function, or a reference to an array.
            return UNKNOWN, _name(tokens[:opening] if is_named else inner)
        tokens = tokens[:opening] + inner
    head = tokens[: position(tokens, "[")]
    if "&" in head or "&&" in head or "..." in head or "(" in head:
        return UNKNOWN, _name(head)
    brackets = [at for at, token in outermost(tokens) if token in ("[", "]")]
    pairs = zip(brackets[::2], brackets[1::2], strict=False)
    extents = [max(evaluate(tokens[start + 1 : end]) or 0, 0) for start, end in pairs]
    if pointers := head.count("*"):
        base = base._replace(pointers=base.pointers + pointers, extents=(), forced_align=None)
    return base._replace(extents=(*extents, *base.extents)[:64]), _name(head)


def _name(tokens: list[str]) -> str | None:
    return next((token for token in tokens[::-1] if token.isidentifier() and token not in {"const", *_IGNORED}), None)


def _integer(words: list[str]) -> Type:
    if words == ["char"]:
        return Type("int8", True, is_char=True)
    if "double" in words:
        return UNKNOWN
    bits = 8 if "char" in words else 16 if "short" in words else (32, _LONG_BITS, 64)[min(words.count("long"), 2)]
    return Type(f"{'u' * ('unsigned' in words)}int{bits}", True)
