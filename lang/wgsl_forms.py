"""How WGSL differs from C, as forms for `clike.Printer`."""

from .passes import softmath

TYPES = {"int32": "i32", "uint32": "u32", "int64": "i64", "uint64": "u64", "float32": "f32", "float64": "f64"}


def _division(bits: int, ending: str) -> str:
    """Each operand is changed, in its own way, where the other is one certain NaN. For if they can prove the case,
    NVIDIA's driver takes 0 / b for 0 and a / a for 1, and lavapipe takes a / 0 for anything."""
    a, b = (f"bitcast<i{bits}>({name})" for name in "ab")
    return f"let x = bitcast<$T>({a} | i{bits}({b} == -1));\nlet y = bitcast<$T>({b} | i{bits}({a} == -2));\n{ending}"


def _copysign(magnitude: str) -> str:
    """One of the two masks is hidden: `wgsl_hiding` says why."""
    return f"""
        let given = bitcast<$U>(b);
        let sign = given & (~{magnitude} ^ $U(given * given == 5));
        return bitcast<$T>((bitcast<$U>(a) & {magnitude}) | sign);"""


FORMS = {
    "function": "fn $name($params) -> $R",
    "parameter": "$name: $T",
    "array.local": "var $name: array<$T, $size>;",
    "array.shared": "var<workgroup> $name: array<$T, $size>;",
    "variable": "var $name: $T = $a",
    "constant": "let $name: $T = $a",
    "forever": "loop",
    "barrier.shared": "workgroupBarrier();",
    "barrier.global": "workgroupBarrier(); storageBarrier();",
    "literal.int64": "${a}li",
    "literal.float64": "${a}lf",
    "run_time": "return a;",
    # No algebra sees through this minimum, which changes only one NaN into another.
    "settled.float32": "return bitcast<f32>(min(bitcast<i32>(a), 0x7ffffffe));",
    "settled.float64": "return bitcast<f64>(min(bitcast<i64>(a), 0x7ffffffffffffffeli));",
    "settled.int64": "return a ^ i64(u32(a) * u32(a) == 5);",  # No square is 5.
    "aligned": "($b & 3) == 0",
    **dict.fromkeys(("aligned.float16", "aligned.float64", "aligned.int64")),  # These gain nothing by it.
    "select": "select($c, $b, $a)",
    "cast": "$R($a)",
    "to_int64.uint32": "i64(u64($a))",  # wgpu would extend the sign.
    # Mesa 22 wrongly orders a constant and an integer whose sign it has seen extended.
    "to_int64.int32": "return i64(u64(u32(a) ^ 0x80000000u)) - 0x80000000li;",
    "bitcast": "bitcast<$R>($a)",
    # An operator that stops early would be a branch.
    "and.bool": "$a & $b",
    "or.bool": "$a | $b",
    # Integers wrap by themselves.
    "add": "$a + $b",
    "sub": "$a - $b",
    "mul": "$a * $b",
    # NVIDIA's driver drops a negation that it merges into a minimum or maximum of three.
    "neg.int": "return ~a + $T(a * a != 5);",
    "neg.int64": "-$a",
    "neg": "-$a",
    "abs": "abs($a)",
    "min.int": "min($a, $b)",
    "max.int": "max($a, $b)",
    "floordiv.uint32": "return select(a / b, 0u, b == 0u);",
    "mod.uint32": "return a % b;",
    # NVIDIA's driver takes the operands of a signed % as unsigned, so remainders come from the quotient.
    "floordiv.signed": """
        let quotient = a / b;
        let rest = a - quotient * b;
        return select(quotient - $T((rest != 0) & ((rest ^ b) < 0)), $T(0), b == 0);""",
    "mod.signed": """
        let rest = a - (a / b) * b;
        return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), $T(0), (b == 0) | (b == -1));""",
    "shl": "return select($T(0), a << u32(b), $U(b) < $bits);",
    "shr.uint32": "return select(0u, a >> b, b < 32u);",
    "shr.signed": "return a >> u32(min($U(b), $U($bits - 1)));",
    "popcount": "countOneBits($a)",
    "clz": "countLeadingZeros($a)",
    # Vulkan counts the bits of 32-bit words only.
    "popcount.int64": "return i64(u64(countOneBits(u32(a)) + countOneBits(u32(a >> 32u))));",
    "clz.int64": """
        let high = u32(a >> 32u);
        return i64(u64(select(countLeadingZeros(high), 32u + countLeadingZeros(u32(a)), high == 0u)));""",
    "dot4": "return dot4I8Packed(u32(a), u32(b)) + c;",
    "turns": """
        if (c > 0 && a < b) { return $T(($U(b) - $U(a) - 1) / $U(c) + 1); }
        if (c != 0 && !(c > 0) && a > b) { return $T(($U(a) - $U(b) - 1) / ($U(0) - $U(c)) + 1); }
        return $T(0);""",
    # A driver may assume that there is no NaN, and lavapipe's != is false for one. So they are told by their bits.
    # Unless the sign is shifted out and the number hidden, NVIDIA's driver can take an infinite one for finite.
    "isnan.float32": "(bitcast<u32>($a) << 1u) > 0xff000000u",
    "isinf.float32": "(bitcast<u32>($settled($a)) << 1u) == 0xff000000u",
    "isnan.float64": "(bitcast<u64>($a) << 1u) > 0xffe0000000000000lu",
    "isinf.float64": "(bitcast<u64>($settled($a)) << 1u) == 0xffe0000000000000lu",
    "ne.float": "!($a == $b)",
    "min.float": "return select(b, a, (a < $settled(b)) | $isnan(a));",
    "max.float": "return select(b, a, (a > $settled(b)) | $isnan(a));",
    "hidden_and": "return a & (b ^ $T(a * a == 5));",
    "copysign.float32": _copysign("0x7fffffffu"),
    "copysign.float64": _copysign("0x7ffffffffffffffflu"),
    # A driver may multiply by the inverse, which for the largest divisors is flushed to zero.
    "div.float32": _division(32, "let by = select(1.0f, 0.25f, abs(b) > 8e37f);\nreturn (x * by) / (y * by);"),
    "div.float64": _division(64, "return x / y;"),
    "round": "round($a)",
    # lavapipe's is wrong. The sum has no bits of fraction, and the minimum keeps it from being cancelled.
    "round.float64": """
        const whole = 4503599627370496.0lf;
        let sum = bitcast<f64>(min(bitcast<i64>(abs(a) + whole), 0x7ffffffffffffffeli));
        let sign = bitcast<i64>(a) & ~0x7fffffffffffffffli;
        return select(a, bitcast<f64>(bitcast<i64>(sum - whole) | sign), abs(a) < whole);""",
    "trunc.float64": "return select(floor(a), ceil(a), a < 0.0lf);",  # lavapipe's is wrong too.
    "saturate": "return select(select(select($R(a), $min, a <= $low), $max, a >= $high), $R(0), $isnan(a));",
    # Drivers differ in how they round to f16, and may drop a conversion there and back.
    "to_float16": """
        let sign = bitcast<u32>(a) & 0x80000000u;
        let size = bitcast<u32>(a) ^ sign;
        let normal = (size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u;
        let tiny = bitcast<u32>(round(abs(a) * 16777216.0f) * 5.9604645e-08f);
        let huge = select(0x7f800000u, 0x7fc00000u, size > 0x7f800000u);
        return bitcast<f32>(sign | select(select(normal, tiny, size < 0x38800000u), huge, size >= 0x477ff000u));""",
    "round_to_odd": """
        let near = f32(a);
        let sign = bitcast<u32>(near) & 0x80000000u;
        let size = bitcast<i64>(a) & 0x7fffffffffffffffli;
        let odd = u32((size >> 29u) - (896li << 23u)) | u32((size & 0x1fffffffli) != 0);
        return select(near, bitcast<f32>(sign | odd), (abs(a) > 1e-30lf) & (abs(a) < 1e30lf));""",
    # WGSL promises little of these, and nothing away from 0 or at the ends. lavapipe's float64 ones are plain wrong.
    **{f"{op}.float": None for op in softmath.OPERATORS},
    "rsqrt.float32": "inverseSqrt($a)",
}
