"""Mends what TVM's WGSL has that WGSL does not, or leaves undefined. It goes by the one way in which TVM prints."""

import re
from dataclasses import dataclass, field

_NARROW = r"[iu](?:8|16)"  # bool is held as i8, and bfloat16 as u16.
_NEEDS_MENDING = re.compile(rf"\b(?:{_NARROW}|pow|(?:inf|nan)[fh])\b| != |\^")
_ARRAY = re.compile(rf"var<storage, (read|read_write)> (\w+) : array<({_NARROW})>;")
_VARIABLE = re.compile(rf"(\w+) : (?:array<)?({_NARROW}|bool)\b")
_TOKEN = re.compile(r"(?:(?:vec\d|bitcast)<[\w<>]+>|\w*)[\[(]|\w+|<<|>>|&&|\|\||[=!]=|.", re.S)
_TESTS = {"<", ">", "==", "!=", "&&", "||", "!"}
_SAME_TYPE = ("(", "min(", "max(", "abs(", "select(")  # As their operands'.
_CASTS = {f"{kind}(": kind for kind in ("i8", "u8", "i16", "u16")}
_CONSTANTS = {"inff": "from_bits(0x7f800000u)", "nanf": "from_bits(0x7fc00000u)"}
_CONSTANTS |= {f"{name[:3]}h": f"f16({text})" for name, text in _CONSTANTS.items()}
_HELPERS = """
alias i8 = i32;
alias u8 = u32;
alias i16 = i32;
alias u16 = u32;
fn as_i8(value : i32) -> i32 { return extractBits(value, 0u, 8u); }
fn as_u8(value : i32) -> u32 { return u32(value & 255); }
fn as_i16(value : i32) -> i32 { return extractBits(value, 0u, 16u); }
fn as_u16(value : i32) -> u32 { return u32(value & 65535); }
fn from_bits(bits : u32) -> f32 { return bitcast<f32>(bits); }
"""
_LOAD = "fn load_{name}(at : i32) -> {kind} {{ return as_{kind}(bitcast<i32>({loaded} >> {shift})); }}\n"
# Other threads write the rest of the word.
_STORE = """fn store_{name}(at : i32, value : i32) {{
  atomicAnd(&{word}, ~({mask}u << {shift}));
  atomicOr(&{word}, (bitcast<u32>(value) & {mask}u) << {shift});
}}
"""
_SCAN_STEP = re.compile(r"^  if \(\d+i <= i32\(threadIdx\.x\)\) \{\n(?:    (?:let |shared_buf\[).*\n)+  \}\n", re.M)
_SCAN_STORE = re.compile(r"(shared_buf\[.*?\]) = (.*);")


def mended(code: str) -> str:
    code = _SCAN_STEP.sub(_in_two_phases, code)
    if not _NEEDS_MENDING.search(code):
        return code
    variables, calls, helpers = _VARIABLE.findall(code), {cast: f"as_{kind}" for cast, kind in _CASTS.items()}, _HELPERS
    for access, name, kind in _ARRAY.findall(code):
        bits = int(kind[1:])
        word, shift = f"{name}[at / {32 // bits}]", f"u32(at % {32 // bits} * {bits})"
        item, loaded = ("u32", word) if access == "read" else ("atomic<u32>", f"atomicLoad(&{word})")
        if access != "read":
            code = re.sub(rf"(?m)^( *){name}\[(.*)\] = (.*);$", rf"\1store_{name}(i32(\2), i32(\3));", code)
            helpers += _STORE.format(name=name, word=word, shift=shift, mask=2**bits - 1)
        code, calls[f"{name}["] = code.replace(f" {name} : array<{kind}>", f" {name} : array<{item}>"), f"load_{name}"
        helpers += _LOAD.format(name=name, kind=kind, loaded=loaded, shift=shift)
    kinds = {name + end: kind for name, kind in variables for end in ("", "[")} | _CASTS | {"bool(": "bool"}
    return _rewritten(code, kinds, calls) + helpers


def _in_two_phases(step: re.Match[str]) -> str:
    """A step of TVM's scan reads what other threads write in it, which is safe only if 32 run in lockstep."""
    stores, loading, storing = _SCAN_STORE.findall(step[0]), step[0], step[0]
    for k, (place, value) in enumerate(stores):
        loading = loading.replace(f"{place} = {value};", f"held{k} = {value};")
        storing = storing.replace(f"{place} = {value};", f"{place} = held{k};")
    held = "".join(f"  var held{k} = shared_buf[0];\n" for k in range(len(stores)))
    return f"  {{\n{held}{loading}  workgroupBarrier();\n{storing}  }}\n"


@dataclass
class _Bracket:
    opener: str
    parts: list[str] = field(default_factory=list)  # Its tokens, and the text of the brackets within it.
    kind: str | None = None  # Of its first operand that is narrow or bool.


def _rewritten(code: str, kinds: dict[str, str], calls: dict[str, str]) -> str:
    open_ = [_Bracket("")]
    for token in _TOKEN.findall(code):
        if token[-1] in "[(":
            open_.append(_Bracket(token))
            continue
        text, kind = _CONSTANTS.get(token) or token, kinds.get(token)
        if token in "])" and len(open_) > 1:
            inner = open_.pop()
            if inner.opener in calls:
                text, kind = f"{calls[inner.opener]}(i32({''.join(inner.parts)}))", kinds[inner.opener]
            else:
                text, kind = _closed(inner, token, kinds.get(inner.opener))
        open_[-1].parts.append(text)
        open_[-1].kind = open_[-1].kind or kind
    return "".join(open_[0].parts)


def _closed(bracket: _Bracket, closer: str, kind: str | None) -> tuple[str, str | None]:
    """Its text and kind. TVM puts each operation in brackets of its own."""
    opener, parts = bracket.opener, bracket.parts
    text = opener + "".join(parts) + closer
    if opener == "pow(":  # WGSL's is undefined for a negative base.
        x, y = _around(",", parts)
        signed = f"pow(abs({x}), {y}) * (1.0 - 2.0 * abs({y} % 2.0))"
        return f"select({text}, {signed}, ({x} != abs({x})) & ({y} == floor({y})))", None
    if opener == "(" and "!=" in parts and len(set(sides := _around("!=", parts))) == 1 and "vec" not in text:
        return f"((bitcast<u32>(f32({sides[0]})) << 1u) > 0xff000000u)", "bool"  # A driver may take it for false.
    if opener == "(" and (bracket.kind == "bool" or not _TESTS.isdisjoint(parts)):
        return f"({''.join('!=' if part == '^' else part for part in parts)})", "bool"
    if opener in _SAME_TYPE and bracket.kind not in (None, "bool"):
        return f"as_{bracket.kind}(i32({text}))", bracket.kind
    return text, kind


def _around(separator: str, parts: list[str]) -> tuple[str, str]:
    at = parts.index(separator)
    return "".join(parts[:at]).strip(), "".join(parts[at + 1 :]).strip()
