"""The forms that take the place of CUDA's own, by quirk."""

from ..ir.operators import ORDERINGS


def _ordering(op: str) -> str:
    return f'int holds;\nasm("set.{op}.s32.f32 %0, %1, %2;" : "=r"(holds) : "f"(a), "f"(b));\nreturn holds;'


FORMS = {
    # ptxas 13.0 drops a `neg` that it merges into a minimum or maximum of three, and takes the result of its `abs` to
    # be never negative, which that of the least integer is. With negation spelt so, it sees neither.
    # No operand is both read and written ("+r"): NVRTC may give it the result's register, and not copy the value there.
    "lost_negation": {
        "neg.int": '$R minus;\nasm("not.b32 %0, %1; add.s32 %0, %0, 1;" : "=r"(minus) : "r"(a));\nreturn minus;',
        "neg.int64": '$R minus;\nasm("neg.s64 %0, %1;" : "=l"(minus) : "l"(a));\nreturn minus;',
        "abs.signed": "return max(a, $neg(a));",
    },
    # ptxas takes a plain `fabs(a) >= 0` or `a * a + 1 > 0` for true, as if there were no NaN. This costs the same.
    "nan_in_range": {f"{op}.float32": _ordering(op) for op in ORDERINGS},
}
