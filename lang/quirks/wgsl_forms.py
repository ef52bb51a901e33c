"""The forms that take the place of WGSL's own, by quirk. Each hides a value by adding `$zero` to its bits."""


def _copysign(magnitude: str) -> str:
    return f"""
        let sign = bitcast<$U>(b) & (~{magnitude} + $U($zero));
        return bitcast<$T>((bitcast<$U>(a) & {magnitude}) | sign);"""


FORMS = {
    "fast_maths": {
        "sqrt.float": "return $opaque(sqrt(a), $zero);",  # Else its square is taken for abs(a).
        # Else these may become the hardware's own, which drop NaN.
        "min.float": "return select(b, a, (a < $opaque(b, $zero)) | $isnan(a));",
        "max.float": "return select(b, a, (a > $opaque(b, $zero)) | $isnan(a));",
    },
    # Unless the number is hidden, NVIDIA's driver can take an infinite one for finite.
    "known_infinity": {
        "isinf.float32": "(bitcast<u32>($opaque($a, $zero)) << 1u) == 0xff000000u",
        "isinf.float64": "(bitcast<u64>($opaque($a, $zero)) << 1u) == 0xffe0000000000000lu",
    },
    # A driver takes 0 / b for 0, a / 0 for anything and a / a for 1, wherever it can prove the case. So both operands
    # are hidden, and not alike: else it would still see that the two of a / a are equal.
    "known_quotient": {
        "div.float32": """
            let by = select(1.0f, 0.25f, abs(b) > 8e37f);
            return ($opaque(a, 2u * $zero) * by) / ($opaque(b, $zero) * by);""",
        "div.float64": "return $opaque(a, 2u * $zero) / $opaque(b, $zero);",
    },
    # wgpu would extend the sign.
    "u32_extension": {"to_int64.uint32": "i64(u64($a))"},
    # wgpu's != is false for NaN.
    "nan_equals": {"ne.float": "!($a == $b)"},
    # NVIDIA's driver drops a negation that it merges into a minimum or maximum of three.
    "lost_negation": {
        **dict.fromkeys(("neg.int32", "neg.uint32"), "return $opaque($T(0), $zero) - a;"),
        "abs.signed": "return $opaque(abs(a), $zero);",  # It also forgets that the least integer's is negative.
    },
    # It takes the operands of a signed % as unsigned.
    "signed_remainder": {"rem": "return a - (a / b) * b;"},
    # On AVX-512, lavapipe can lose the two masks of a merge.
    "merged_masks": {
        "copysign.float32": _copysign("0x7fffffffu"),
        "copysign.float64": _copysign("0x7ffffffffffffffflu"),
    },
    # Mesa 22 wrongly orders a constant and an integer whose sign it has seen extended.
    "i32_extension": {"to_int64.int32": "return i64(u64(u32(a) ^ 0x80000000u)) - 0x80000000li;"},
    # lavapipe's are wrong. The sum has no bits of fraction.
    "f64_rounding": {
        "round.float64": """
            const whole = 4503599627370496.0lf;
            let sum = $opaque(abs(a) + whole, $zero);
            let sign = bitcast<i64>(a) & ~0x7fffffffffffffffli;
            return select(a, bitcast<f64>(bitcast<i64>(sum - whole) | sign), abs(a) < whole);""",
        "trunc.float64": "return select(floor(a), ceil(a), a < 0.0lf);",
    },
    "cut_loops": {
        "loops_were_cut": """
            var turns = 0u;
            while (turns < a) { turns++; }
            return turns < a;""",
    },
}
