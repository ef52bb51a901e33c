"""The same module for engines that have one memory and no relaxed SIMD. It can run on only one thread."""

import re

from ...devices.wasm.binary import CANCEL
from ...registry import CompileError

HINT = "baseline_wasm"

_RENAMED = {"i32x4.relaxed_laneselect": "v128.bitselect", "i64x2.relaxed_laneselect": "v128.bitselect"}
_RENAMED |= {"i8x16.relaxed_swizzle": "i8x16.swizzle"}
# Each of these adds its third operand to a product: what comes before the first operand, and after the second.
_SPLIT = {"(i32x4.relaxed_dot_i8x16_i7x16_add_s": ("(i32x4.add (call $dot", ")")}
for _v in ("f32x4", "f64x2"):
    _SPLIT[f"({_v}.relaxed_madd"] = f"({_v}.add ({_v}.mul", ")"
    _SPLIT[f"({_v}.relaxed_nmadd"] = f"({_v}.add ({_v}.neg ({_v}.mul", "))"
_DOT = """
  (func $dot (param $a v128) (param $b v128) (result v128)
    (i32x4.add
      (i32x4.dot_i16x8_s (i16x8.shr_s (local.get $a) (i32.const 8)) (i16x8.shr_s (local.get $b) (i32.const 8)))
      (i32x4.dot_i16x8_s
        (i16x8.shr_s (i16x8.shl (local.get $a) (i32.const 8)) (i32.const 8))
        (i16x8.shr_s (i16x8.shl (local.get $b) (i32.const 8)) (i32.const 8)))))"""
_BRACKET = re.compile(r"\([\w.]*|\)")


def for_baseline(text: str, name: str, scratch_bytes: int) -> str:
    """The scratch becomes the start of the one memory, which the convention keeps free of buffers."""
    if scratch_bytes > CANCEL:
        raise CompileError(
            f"kernel {name!r} needs {scratch_bytes:,} bytes for the arrays and variables of one block, and an engine "
            f"with one memory has {CANCEL:,}. Use smaller local arrays, or fewer threads in a block."
        )
    text = re.sub(r'\n *\(import "env" "scratch".*', "", text)
    text = re.sub(r"(\.(?:load|store|fill)\w*) \$scratch\b", r"\1 $data", text)
    open_: list[list] = [[0, ""]]  # For each open bracket: its operands so far, and what follows the second.

    def bracket(match: re.Match[str]) -> str:
        if match[0] == ")":
            open_.pop()
            open_[-1][0] += 1
            return ")" + (open_[-1][1] if open_[-1][0] == 2 else "")
        start, after = _SPLIT.get(match[0]) or ("(" + _RENAMED.get(match[0][1:], match[0][1:]), "")
        open_.append([0, after])
        return start

    text = _BRACKET.sub(bracket, text)
    return f"{text.rstrip()[:-1]}{_DOT})\n" if "(call $dot" in text else text
