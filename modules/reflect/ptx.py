"""The kernels of PTX and their parameters.

PTX keeps less than C++ had: a pointer has no element type, and compilers write every integer as unsigned. What was
lost is taken from the mangled name where there is one, and else from how the code uses each parameter.
"""

import dataclasses
import re
from collections import Counter

from ...devices.cuda.images import source_name
from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...registry import CompileError, LimitError
from .cuda import ADVICE, by_short_name

MAX_CHARS = 64 * 2**20
_COMMENT = re.compile(r'//[^\r\n]*|/\*.*?(?:\*/|\Z)|"[^"\r\n]*"?', re.DOTALL)
_HEAD = re.compile(r"\s*+([\w$%]++)\s*+(?:\(([^(){};]*+)\))?([^(){};]*+)([{;])")
_PARAM = re.compile(
    r"""\s*+ \.param \s*+ \.(?!f8)([busf])(8|16|32|64)\b
        (\s*+ \.ptr (?:\s*+ \.(?:global|const|local|shared))? (?:\s*+ \.align \s++ ([0-9]{1,9}))?)?
        \s++ ([a-zA-Z_$%][\w$]*+) \s*+""",
    re.VERBOSE,
)
_BLOCK = re.compile(r"\.reqntid\s++([1-9][0-9]{0,8})(?:\s*+,\s*+([1-9][0-9]{0,8}))?(?:\s*+,\s*+([1-9][0-9]{0,8}))?")
_INSTRUCTION = re.compile(r"(?<![\w.%$@!])([a-z]\w{0,20}+\.[\w.:]{1,100}+)\s([^;]*+)")
_OPERAND = re.compile(r"[\w%$]+")
_UNSIGNED_USE = re.compile(r"(?:setp\.[lg]|div|rem|min|max|shr|(?:mul|mad)\.(?:wide|hi)|cvt\.rn).*\.u(?:16|32|64)")
# One parameter in a mangled name: qualifiers, then a built-in type, a repeat of an earlier one, or a name's length.
_MANGLED = re.compile(r"([PKVr]*+)(?:([a-z])|S[0-9A-Z]*+_|([1-9][0-9]{0,3}))")
_MANGLED_KINDS = {"b": "bool"} | dict.fromkeys("acsilx", "int") | dict.fromkeys("htjmy", "uint")


def reflect(code: str) -> dict[str, FunctionInfo]:
    """Each `.entry`. One with a mangled name goes by its name in C++, unless another has that too."""
    if len(code) > MAX_CHARS:
        raise LimitError(f"reflection reads up to {MAX_CHARS:,} characters of PTX, not {len(code):,}. {ADVICE}")
    found: dict[str, list[Param]] = {}
    blocks = {}
    for entry in re.split(r"\.entry\b", _COMMENT.sub(" ", code))[1:]:
        head = _HEAD.match(entry)
        if not head:
            raise CompileError(f"cannot read the PTX at `.entry {entry.strip()[:100]}`. {ADVICE}")
        symbol, params, directives, end = head.groups()
        if end == "{":
            found[symbol] = _params(symbol, params or "", entry[head.end() :])
            if block := _BLOCK.search(directives):
                blocks[symbol] = tuple(int(extent or 1) for extent in block.groups())
    counts = Counter(map(source_name, found))
    names = {symbol: name if counts[name := source_name(symbol)] == 1 else symbol for symbol in found}
    fmap = by_short_name({names[symbol]: (symbol, params) for symbol, params in found.items()})
    return {name: dataclasses.replace(info, block=blocks.get(info.entry)) for name, info in fmap.items()}


def _params(symbol: str, text: str, body: str) -> list[Param]:
    declarations = text.split(",") if text.strip() else []
    if len(declarations) > MAX_PARAMS:
        raise LimitError(f"the kernel {symbol!r} has {len(declarations):,} parameters; there may be {MAX_PARAMS:,}.")
    used = _kinds_by_use(body)
    params = []
    for declaration, mangled in zip(declarations, _kinds_by_symbol(symbol, len(declarations)), strict=True):
        match = _PARAM.fullmatch(declaration)
        if not match:
            raise CompileError(
                f"cannot tell how to pass `{declaration.strip()[:100]}` to the kernel {symbol!r}: a parameter must be "
                f"an address or a number. {ADVICE}"
            )
        letter, bits, pointer, align, name = match.groups()
        kind = "pointer" if pointer else mangled or used.get(name)
        may_point = bits == "64" and letter != "f"
        if may_point and kind == "pointer":
            params.append(Param(name, "buffer", align=max(n for n in (1, 2, 4, 8, 16) if int(align or 1) % n == 0)))
        elif (kind, bits, letter) == ("bool", "8", "u"):
            params.append(Param(name, "scalar", "bool"))
        else:
            # Under a name that a compiler made up, "unsigned" says nothing, and most integers in C++ are signed.
            signed = letter == "s" or kind == "int" or (kind != "uint" and name.startswith(f"{symbol}_param_"))
            dtype = ("float" if letter == "f" else "int" if signed else "uint") + bits
            params.append(Param(name, "either" if may_point and not mangled else "scalar", dtype))
    return params


def _kinds_by_symbol(symbol: str, count: int) -> list[str | None]:
    """For each parameter, "pointer", "int", "uint" or "bool" if the mangled name tells."""
    last = source_name(symbol).rpartition(":")[2]
    end_of_name = f"{len(last)}{last}{'E' * symbol.startswith('_ZN')}"
    types = symbol.partition(end_of_name)[2] if symbol.startswith("_Z") else ""
    at, kinds, named = 0, [], False
    while match := _MANGLED.match(types, at):
        named = named or bool(match[3])
        repeats_pointer = not match[2] and not named  # Built-in types are never written as repeats.
        kinds.append("pointer" if "P" in match[1] or repeats_pointer else _MANGLED_KINDS.get(match[2]))
        at = match.end() + int(match[3] or 0)
    return kinds if at == len(types) and len(kinds) == count else [None] * count


def _kinds_by_use(body: str) -> dict[str, str]:
    """The parameters that the code uses straight away as a "pointer" or a "uint"."""
    holds: dict[str, str | None] = {}  # The parameter that each register was last loaded with.
    kinds: dict[str, str] = {}
    for instruction in _INSTRUCTION.finditer(body):
        operation = instruction[1]
        target, *sources = _OPERAND.findall(instruction[2]) or [""]
        for param in filter(None, map(holds.get, sources[:8])):
            if operation.startswith("cvta.to.global"):
                kinds[param] = "pointer"
            elif _UNSIGNED_USE.fullmatch(operation):
                kinds.setdefault(param, "uint")
        holds[target] = sources[0] if operation.startswith("ld.param") and sources else None
    return kinds
