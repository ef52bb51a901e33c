"""Which of its buffers a kernel may write. TVM records that for WebGPU alone."""

import re

from ..modules import Function

_POINTER = re.compile(r"\w\s*\*\s*(?:__restrict__\s+)?\w+\s*$")  # A declaration of one, before its `=`.


def written(kernel: Function) -> list[bool]:
    """For each parameter. In CUDA's source, all but a plain read counts as a write."""
    params, name = kernel.info.params, kernel.info.name
    if "cuda" not in kernel.module.formats:
        return [param.kind == "buffer" and param.writable for param in params]
    code = str(kernel.module.source(name, "cuda"))
    start = re.search(rf" {re.escape(name)}\(.*\) \{{\n", code)
    body = code[start.end() : code.find("\n}", start.end())] if start else ""
    return [param.kind == "buffer" and not _is_only_read(param.name, body) for param in params]


def _is_only_read(name: str, body: str) -> bool:
    lines = re.findall(rf"^.*\b{re.escape(name)}\b.*", body, re.M)
    for line in lines:
        target, _, value = (
            ("", "", line) if re.match(r"\s*(?:\} else )?(?:if|for|while) \(", line) else line.partition(" = ")
        )
        if name in target or _POINTER.search(target) or re.search(r"&\(*\w|atomic|asm|store", value):
            return False
    return bool(lines)
