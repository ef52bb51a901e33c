"""A kernel of tiles from the text of its body."""

from anydevice import lang as al


def kernel_of(body, block=32, dtype="f32"):
    lines = "\n".join(f"    {line}" for line in body.strip().splitlines())
    return al.compile(
        f"@al.kernel(block={block})\ndef k(x: Array2D[{dtype}], y: Array2D[f32]):\n{lines}\nimport numpy as np"
    )["k"]
