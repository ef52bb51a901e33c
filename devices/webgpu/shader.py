"""Edits of WGSL text: the variants of a shader that the backend compiles."""

import re

from ...registry import CompileError

_COMMENT_MARK = re.compile(r"//|/\*|\*/")
_LINE_END = re.compile("[\n\v\f\r\x85\u2028\u2029]|\\Z")
_ENABLE = re.compile(r"\benable\s[\w\s,]{1,500};")
_STORAGE = re.compile(r"\bvar\s*<\s*storage\b[\w\s,]{0,200}>")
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
            parts.append(_blank(code[start:position]))
            start = position
    if depth:
        line = code.count("\n", 0, start) + 1
        raise CompileError(f"the WGSL comment that opens on line {line} never ends. Close it with */.")
    return "".join(parts) + code[start:]


def for_wgpu(code: str) -> str:
    """`code` without comments, and without `enable subgroups`: wgpu has the functions but refuses the directive."""

    def without_subgroups(directive: re.Match[str]) -> str:
        names = [name for name in re.findall(r"\w+", directive[0])[1:] if name != "subgroups"]
        return (f"enable {', '.join(names)};" if names else "") + "\n" * directive[0].count("\n")

    return _ENABLE.sub(without_subgroups, blank_comments(code.removeprefix("\ufeff")))


def all_writable(code: str) -> str:
    """The variant for aliased arguments: one buffer cannot be bound both read-only and writable."""
    code = _STORAGE.sub("var<storage, read_write>", code)
    # Code leaves out the storage barrier after reading what it takes to be read-only.
    return code.replace("workgroupBarrier();", "workgroupBarrier(); storageBarrier();")


def with_whole_loops(code: str) -> str:
    """The variant for a driver that never cuts a loop short. Generated code then does not look out for it."""
    return code.replace("const LOOPS_MAY_BE_CUT = true;", "const LOOPS_MAY_BE_CUT = false;")


def with_immediates(code: str, binding: tuple[int, int]) -> str | None:
    """The variant that takes the uniform at `binding` as immediates, or None unless it is plainly declared, once."""
    found = [
        match
        for match in _UNIFORM.finditer(code)
        if (match[2], match[3])[:: 1 if match[1] == "group" else -1] == tuple(map(str, binding))
    ]
    return f"{code[: found[0].start()]}var<immediate>{code[found[0].end() :]}" if len(found) == 1 else None


def block_overrides(code: str, entry: str) -> dict[str, int]:
    """Pipeline constant -> axis, for each workgroup size of `entry` that is just the name of an `override`."""
    function = "override" in code and re.search(rf"\bfn\s+{re.escape(entry)}\s*\(", code)
    if not function:
        return {}
    attributes = code[max(code.rfind(end, 0, function.start()) for end in ";}") + 1 : function.start()]
    sizes = re.search(r"@\s*workgroup_size\s*\(([\w\s,]*)\)", attributes)
    overrides = {name: id or name for id, name in re.findall(r"(?:@id\((\d+)u?\)\s*|\b)override\s+(\w+)", code)}
    names = [size.strip() for size in sizes[1].split(",")[:3]] if sizes else []
    return {overrides[name]: axis for axis, name in enumerate(names) if name in overrides}


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
