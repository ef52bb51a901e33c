"""How WGSL differs from C, as forms for `clike.Printer`."""

from ..passes import softmath

TYPES = {"int32": "i32", "uint32": "u32", "int64": "i64", "uint64": "u64", "float32": "f32", "float64": "f64"}


def _in_halves(shuffle: str) -> str:
    """Vulkan shuffles 64-bit integers only with a feature that wgpu does not promise."""
    return f"""
        let bits = bitcast<u64>(a);
        let halves = {shuffle}(vec2(u32(bits), u32(bits >> 32u)), u32(b));
        return bitcast<$T>(u64(halves.x) | (u64(halves.y) << 32u));"""


_SHUFFLES = {"shuffle": "subgroupShuffle", "shuffle_xor": "subgroupShuffleXor"}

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
    **{op: f"{name}($a, u32($b))" for op, name in _SHUFFLES.items()},
    **{f"{op}.{type}": _in_halves(name) for op, name in _SHUFFLES.items() for type in ("int64", "float64")},
    "ballot": "return subgroupBallot(a)[b >> 5u] >> u32(b & 31);",
    "literal.int64": "${a}li",
    "literal.float64": "${a}lf",
    "run_time": "return a;",  # A call of our own function is no constant expression.
    # `$zero` is 0, although no driver can prove it: see `printer`.
    "opaque": "return bitcast<$T>(bitcast<u32>(a) + $zero);",
    **dict.fromkeys(
        ("opaque.int64", "opaque.float64"), "return bitcast<$T>(bitcast<u64>(a) + u64($zero) * 0x100000001lu);"
    ),
    "aligned": "($b & 3) == 0",
    **dict.fromkeys(("aligned.float16", "aligned.float64", "aligned.int64")),  # These gain nothing by it.
    "select": "select($c, $b, $a)",
    "cast": "$R($a)",
    "bitcast": "bitcast<$R>($a)",
    # An operator that stops early would be a branch.
    "and.bool": "$a & $b",
    "or.bool": "$a | $b",
    # Integers wrap by themselves.
    "add": "$a + $b",
    "sub": "$a - $b",
    "mul": "$a * $b",
    "neg": "-$a",
    "neg.uint32": "0u - $a",
    "abs": "abs($a)",
    "min.int": "min($a, $b)",
    "max.int": "max($a, $b)",
    "floordiv.uint32": "return select(a / b, 0u, b == 0u);",
    "mod.uint32": "return a % b;",
    "rem": "$a % $b",  # With the sign of a.
    "floordiv.signed": """
        let rest = $rem(a, b);
        return select(a / b - $T((rest != 0) & ((rest ^ b) < 0)), $T(0), b == 0);""",
    "mod.signed": """
        let rest = $rem(a, b);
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
    "mulhi": """
        let low = (a & 0xffffu) * (b & 0xffffu);
        let middle = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
        let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
        return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u);""",
    "mulhi_by_64": "return u32((u64(a) * u64(b)) >> 32u);",
    "dot4": "return dot4I8Packed(u32(a), u32(b)) + c;",
    "turns": """
        if (c > 0 && a < b) { return $T(($U(b) - $U(a) - 1) / $U(c) + 1); }
        if (c != 0 && !(c > 0) && a > b) { return $T(($U(a) - $U(b) - 1) / ($U(0) - $U(c)) + 1); }
        return $T(0);""",
    # WGSL has no test for NaN or infinity, and its min and max may drop NaN.
    "isnan.float32": "(bitcast<u32>($a) << 1u) > 0xff000000u",
    "isinf.float32": "(bitcast<u32>($a) << 1u) == 0xff000000u",
    "isnan.float64": "(bitcast<u64>($a) << 1u) > 0xffe0000000000000lu",
    "isinf.float64": "(bitcast<u64>($a) << 1u) == 0xffe0000000000000lu",
    "min.float": "return select(b, a, (a < b) | $isnan(a));",
    "max.float": "return select(b, a, (a > b) | $isnan(a));",
    "copysign": """
        let sign = $U(1) << ($bits - 1);
        return bitcast<$T>((bitcast<$U>(a) & ~sign) | (bitcast<$U>(b) & sign));""",
    # WGSL lets a driver multiply by the inverse, which for the largest divisors is flushed to zero.
    "div.float32": "let by = select(1.0f, 0.25f, abs(b) > 8e37f);\nreturn (a * by) / (b * by);",
    "round": "round($a)",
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
