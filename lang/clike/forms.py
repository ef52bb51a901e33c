"""The forms of plain C. `clike.Printer` says how they are looked up and filled in."""

_INFIX = {
    **{symbol: symbol for symbol in ("+", "-", "*", "/", "%", "<<", ">>")},
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "&", "or": "|", "xor": "^"},
    **{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="},
    **{"and.bool": "&&", "or.bool": "||", "xor.bool": "!="},
}
_LIBRARY = ("sqrt", "floor", "ceil", "trunc", "exp", "exp2", "log", "log2", "sin", "cos", "tan", "tanh", "atan", "erf")

TYPES = {
    "bool": "bool",
    **{"int8": "signed char", "int16": "short", "int32": "int", "int64": "long long"},
    **{"uint8": "unsigned char", "uint16": "unsigned short", "uint32": "unsigned", "uint64": "unsigned long long"},
    **{"float32": "float", "float64": "double"},
}

FORMS = {
    # Declarations and statements.
    "kernel": "void $name($params)",
    "function": "static inline $R $name($params)",
    "parameter": "$T $name",
    "pointer": "$T*",
    "array.local": "$T $name[$size] = {0};",
    "table": "const $T $name[$size] = {$items};",
    "offset": "$a += $b;",
    "variable": "$T $name = $a",
    "constant": "const $T $name = $a",
    "forever": "while (true)",
    # Values.
    "literal": "$a",
    "literal.uint32": "${a}u",
    "literal.int64": "($T)$a",
    "literal.float32": "${a}f",
    "item": "$a[$b]",
    "select": "$a ? $b : $c",
    "cast": "($R)$a",
    "bitcast": "union { $T from; $R to; } both;\nboth.from = a;\nreturn both.to;",
    "saturate": "return a != a ? 0 : a <= $low ? $min : a >= $high ? $max : ($R)a;",
    # Rounding to float32 so, and then to float16, is the same as rounding once.
    "round_to_odd": """
        union { $R value; unsigned bits; } near;
        near.value = ($R)a;
        if (near.value != a && a == a) near.bits = (near.bits - (fabs(($T)near.value) > fabs(a))) | 1;
        return near.value;""",
    "to_float16": "return $unpack($pack(a));",
    **{op: f"$a {symbol} $b" for op, symbol in _INFIX.items()},
    "not": "~$a",
    "not.bool": "!$a",
    "min": "return a < b ? a : b;",
    "max": "return a > b ? a : b;",
    # Signed overflow is undefined in C, so what may wrap is done without sign.
    **{f"{op}.signed": f"return ($T)(($U)a {_INFIX[op]} ($U)b);" for op in ("add", "sub", "mul")},
    "neg.int": "return ($T)(0 - ($U)a);",
    "abs.uint32": "$a",
    "abs.signed": "return a < 0 ? ($T)(0 - ($U)a) : a;",
    "floordiv.uint32": "return b == 0 ? 0 : a / b;",
    "mod.uint32": "return b == 0 ? 0 : a % b;",
    "floordiv.signed": """
        if (b == 0) return 0;
        const $U top = a < 0 ? 0 - ($U)a : ($U)a, bottom = b < 0 ? 0 - ($U)b : ($U)b;
        const $U size = ((a ^ b) < 0 ? top + bottom - 1 : top) / bottom;
        return (a ^ b) < 0 ? $neg(($T)size) : ($T)size;""",
    "mod.signed": """
        if (b == 0) return 0;
        const $U top = a < 0 ? 0 - ($U)a : ($U)a, bottom = b < 0 ? 0 - ($U)b : ($U)b, rest = top % bottom;
        const $U size = rest != 0 && (a ^ b) < 0 ? bottom - rest : rest;
        return b < 0 ? $neg(($T)size) : ($T)size;""",
    "shl": "return ($U)b < $bits ? ($T)(($U)a << b) : 0;",
    "shr.uint32": "return b < 32 ? a >> b : 0;",
    "shr.signed": "return a >> (($U)b < $bits ? b : $bits - 1);",
    "popcount": "$T count = 0;\nfor ($U rest = a; rest != 0; rest &= rest - 1) count++;\nreturn count;",
    "clz": "$T count = $bits;\nfor ($U rest = a; rest != 0; rest >>= 1) count--;\nreturn count;",
    "dot4": """
        $U sum = c;
        for (int at = 0; at < 32; at += 8) sum += (signed char)(a >> at) * (signed char)(b >> at);
        return ($T)sum;""",
    # The length of range(a, b, c), which may not fit the type: only its bits count.
    "turns": """
        if (c > 0 && a < b) return ($T)((($U)b - ($U)a - 1) / ($U)c + 1);
        if (c != 0 && !(c > 0) && a > b) return ($T)((($U)a - ($U)b - 1) / (0 - ($U)c) + 1);
        return 0;""",
    **{op: f"{op}($a)" for op in _LIBRARY},
    **{op: f"{op}($a, $b)" for op in ("pow", "atan2", "copysign")},
    "neg.float": "-$a",
    "abs.float": "fabs($a)",
    "round": "rint($a)",
    "rsqrt": "1 / sqrt($a)",
    "fma": "fma($a, $b, $c)",
    "isnan": "(bool)isnan($a)",
    "isinf": "(bool)isinf($a)",
    "min.float": "return a < b || a != a ? a : b;",
    "max.float": "return a > b || a != a ? a : b;",
    # As NumPy does them, from the exact remainder.
    "mod.float": """
        const $T rest = fmod(a, b);
        if (rest == 0) return copysign(($T)0, b);
        return (rest < 0) != (b < 0) ? rest + b : rest;""",
    "floordiv.float": """
        if (b == 0) return a / b;
        const $T rest = fmod(a, b);
        const $T quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
        if (quotient == 0) return copysign(($T)0, a / b);
        return floor(quotient) + (quotient - floor(quotient) > ($T)0.5);""",
}
