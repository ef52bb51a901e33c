"""Edits of WGSL text: the variants of a shader that the backend compiles."""

import re

from ...registry import CompileError, LimitError

MAX_DEPTH = 2000
IMMEDIATE = (0, 999)  # The binding that stands for a `var<immediate>`: the last that every device has.

_COMMENT_MARK = re.compile(r"//|/\*|\*/")
_LINE_END = re.compile("[\n\v\f\r\x85\u2028\u2029]|\\Z")
_ENABLE = re.compile(r"\benable\s[\w\s,]{1,500};")
# wgpu has subgroups but refuses the directive. The others are for drawing, whose code `Entry` leaves out.
_DRAWING = ("clip_distances", "dual_source_blending", "primitive_index", "draw_index", "wgpu_mesh_shader")
_NOT_ENABLED = ("subgroups", *_DRAWING)
_NOT_PLAIN = re.compile(
    r"override|immediate|texture|sampler|binding_array|acceleration_structure|@\s*(?:vertex|fragment|mesh|task)"
)
_IMMEDIATE = re.compile(r"\bvar\s*<\s*immediate[\s,]*>")
_BARRIER = re.compile(r"\bworkgroupBarrier\s*\(\s*\)\s*;")
_STORAGE = re.compile(r"\bvar\s*<\s*storage\b[\w\s,]{0,200}>")
_CHAINS = (  # What can be chained, each to the next, and how many of it there may be.
    (re.compile(r"\belse\s+if\b"), "`else if`s", MAX_DEPTH),
    (re.compile(r"\b(?:alias|struct)\b"), "named types", 1000),
    (re.compile(r"\b(?:const|fn|override)\b"), "constants and functions", 10_000),
)
_DEPTH_MARK = re.compile(r"[-+*/%&|^~!<>,()\[\]]|\.(?!\d)")
_VEC4_BINDING = re.compile(r"@binding\((\d+)\) var<storage, \w+> \w+: array<vec4<")
_TABLES = re.compile(r"@binding\((\d+)\) var<storage, read> \w+: array<u32>; // Contents: ([0-9a-f]+)")
_UNIFORM = re.compile(r"@(group|binding)\((\d+)\)\s*@(?:group|binding)\((\d+)\)\s*var<uniform>")


def blank_comments(code: str) -> str:
    """`code` with spaces for its comments, so that lines and columns stay. Block comments nest."""
    parts, position, start, depth = [], 0, 0, 0
    while mark := _COMMENT_MARK.search(code, position):
        position = mark.end()
        if depth == 0:
            if mark[0] == "*/":
                position -= 1
                continue
            parts.append(code[start : mark.start()])
            start = mark.start()
        if mark[0] != "//":
            depth += 1 if mark[0] == "/*" else -1
        elif depth:
            position -= 1
        elif end := _LINE_END.search(code, position):
            position = end.start()
        if depth == 0:
            parts.append(blank(code[start:position]))
            start = position
    if depth:
        line = code.count("\n", 0, start) + 1
        raise CompileError(f"the WGSL comment that opens on line {line} never ends. Close it with */.")
    return "".join(parts) + code[start:]


def for_wgpu(code: str | bytes) -> str:
    """`code` without comments, and without the extensions that wgpu need not, or cannot, enable."""

    def needed(directive: re.Match[str]) -> str:
        names = [name for name in re.findall(r"\w+", directive[0])[1:] if name not in _NOT_ENABLED]
        return (f"enable {', '.join(names)};" if names else "") + "\n" * directive[0].count("\n")

    code = code if isinstance(code, str) else code.decode(errors="replace")
    code = blank_comments(code.removeprefix("\ufeff"))
    _check_depth(code)
    return _ENABLE.sub(needed, code)


def all_writable(code: str) -> str:
    """The variant for aliased arguments: one buffer cannot be bound both read-only and writable."""
    code = _STORAGE.sub("var<storage, read_write>", code)
    # Code leaves out the storage barrier after reading what it takes to be read-only.
    return _BARRIER.sub(r"\g<0> storageBarrier();", code)


def vec4_bindings(code: str) -> set[tuple[int, int]]:
    """Those that generated code declares as arrays of vec4, and so needs in multiples of 16 bytes."""
    return {(0, int(number)) for number in _VEC4_BINDING.findall(code)}


def tables(code: str | bytes) -> dict[tuple[int, int], bytes]:
    """The bindings of generated code that the backend fills, with their contents."""
    return {(0, int(number)): bytes.fromhex(words) for number, words in _TABLES.findall(str(code))}


def with_immediates(code: str, binding: tuple[int, int]) -> str | None:
    """The variant that takes the uniform at `binding` as immediates, or None unless it is plainly declared, once."""
    found = [
        match
        for match in _UNIFORM.finditer(code)
        if (match[2], match[3])[:: 1 if match[1] == "group" else -1] == tuple(map(str, binding))
    ]
    return f"{code[: found[0].start()]}var<immediate>{code[found[0].end() :]}" if len(found) == 1 else None


def needs_parsing(code: str) -> bool:
    """Whether it may have overrides, immediates, or what only drawing uses."""
    return bool(_NOT_PLAIN.search(code))


def bind_immediates(code: str, space: str) -> str:
    """The variant that takes its `var<immediate>` as a binding, which `with_immediates` may turn back."""
    return _IMMEDIATE.sub(f"@group({IMMEDIATE[0]}) @binding({IMMEDIATE[1]}) var<{space}>", code)


def _check_depth(code: str) -> None:
    """wgpu's compiler recurses without a limit, and a stack overflow ends the process."""
    for pattern, what, most in _CHAINS:
        if len(pattern.findall(code)) > most:
            raise LimitError(f"WGSL may have up to {most:,} {what}. Split the code.")
    for statement in re.split("[;{}]", code):
        if len(statement) > MAX_DEPTH // 2 and _depth(statement) > MAX_DEPTH:
            raise LimitError(
                f"a WGSL expression may nest {MAX_DEPTH:,} operators, or half as many brackets, and "
                f"`{statement.strip()[:30]}...` nests more. Split it with `let`."
            )


def _depth(statement: str) -> int:
    # For each open bracket: the operators of its current argument, the deepest bracket in that, its deepest argument.
    levels = [[0, 0, 0]]
    for mark in _DEPTH_MARK.findall(statement):
        level = levels[-1]
        if mark in "([":
            levels.append([0, 0, 0])
        elif mark == ",":
            level[:] = 0, 0, max(level[2], level[0] + level[1])
        elif mark in ")]" and len(levels) > 1:
            levels.pop()
            levels[-1][0] += mark == "]"
            levels[-1][1] = max(levels[-1][1], 2 + max(level[2], level[0] + level[1]))
        else:
            level[0] += 2 if mark == "<" else 1
    return sum(2 + max(deepest, operators + inner) for operators, inner, deepest in levels) - 2


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
