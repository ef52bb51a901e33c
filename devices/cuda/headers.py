"""Stand-ins for the C and C++ libraries. NVRTC has neither, yet real kernels use a few of their names."""

import math
import re

from .toolkits import Series


def _defines(**macros: str) -> str:
    return "".join(f"#ifndef {name}\n#define {name} {value}\n#endif\n" for name, value in macros.items())


def _in_std(names: str, scope: str = "") -> str:
    return "namespace std {\n" + "".join(f"using {scope}::{name};\n" for name in names.split()) + "}\n"


def _limits(signed: str, unsigned: str, bits: int) -> dict[str, str]:
    long = "LL" * (bits == 64)
    most = f"{2 ** (bits - 1) - 1}{long}"
    largest = f"{2**bits - 1}{'U' * (bits >= 32)}{long}"
    return {f"{signed}_MIN": f"(-{most} - 1)", f"{signed}_MAX": most, f"{unsigned}_MAX": largest}


def _stdint() -> str:
    """The types are those of `cuda/std/cstdint`, so that a kernel may include both."""
    types = {8: "char", 16: "short", 32: "int", 64: "long long"}
    widths = {f"int{kind}{bits}": bits for kind in ("", "_least", "_fast") for bits in types}
    text = ""
    for name, bits in (widths | {"intptr": 64, "intmax": 64}).items():
        text += f"typedef signed {types[bits]} {name}_t;\ntypedef unsigned {types[bits]} u{name}_t;\n"
        text += _in_std(f"{name}_t u{name}_t") + _defines(**_limits(name.upper(), f"U{name.upper()}", bits))
    for name, suffix in {"8": "", "16": "", "32": "", "64": "LL", "MAX": "LL"}.items():
        for sign in ("", "U"):
            literal = f"n##{sign}{suffix}" if suffix or (sign and name == "32") else "n"
            text += f"#ifndef {sign}INT{name}_C\n#define {sign}INT{name}_C(n) {literal}\n#endif\n"
    return text + _defines(SIZE_MAX="UINT64_MAX", PTRDIFF_MIN="INT64_MIN", PTRDIFF_MAX="INT64_MAX")


_MATHS = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor
    fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf
    nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc"""
# As in C++, arguments that fit no overload exactly, such as integers, are taken as doubles.
_PROMOTING = """namespace std {
template <class... A> auto $(A... a) -> decltype(::$(static_cast<double>(a)...)) { return ::$(double(a)...); }
}
"""
# CCCL's <complex> brings its own maths of real numbers, which would clash with NVRTC's. So it is taken name by name.
_COMPLEX_NAMES = "complex arg conj imag norm polar proj real"
_COMPLEX_MATHS = "abs acos acosh asin asinh atan atanh cos cosh exp log log10 pow sin sinh sqrt tan tanh"
_OF_COMPLEX = """namespace std {
template <class... A, ::cuda::std::enable_if_t<!(::cuda::std::is_convertible<A, double>::value && ...), int> = 0>
auto $(A... a) -> decltype(::cuda::std::$(a...)) { return ::cuda::std::$(a...); }
}
"""
_CONSTANTS = {
    **{"E": math.e, "LOG2E": math.log2(math.e), "LOG10E": math.log10(math.e), "LN2": math.log(2), "LN10": math.log(10)},
    **{"PI": math.pi, "PI_2": math.pi / 2, "PI_4": math.pi / 4, "1_PI": 1 / math.pi, "2_PI": 2 / math.pi},
    **{"2_SQRTPI": 2 / math.sqrt(math.pi), "SQRT2": math.sqrt(2), "SQRT1_2": math.sqrt(0.5)},
}
_ORDER = """
template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> constexpr const T& clamp(const T& a, const T& low, const T& high) { return min(max(a, low), high); }
"""
_OF_CCCL = ("array", "functional", "limits", "tuple", "type_traits", "utility")
_STAND_INS = {
    ("stdint.h", "cstdint", "inttypes.h", "cinttypes"): _stdint(),
    ("stddef.h", "cstddef"): _in_std("size_t ptrdiff_t")
    + "#if __has_include(<cuda/std/cstddef>)\n#include <cuda/std/cstddef>\n#endif\n",
    ("float.h", "cfloat"): _defines(
        **{"FLT_MAX": "0x1.fffffep127f", "FLT_MIN": "0x1p-126f", "FLT_EPSILON": "0x1p-23f", "FLT_MANT_DIG": "24"},
        **{"DBL_MAX": "0x1.fffffffffffffp1023", "DBL_MIN": "0x1p-1022", "DBL_EPSILON": "0x1p-52", "DBL_MANT_DIG": "53"},
    ),
    ("limits.h", "climits"): _defines(
        **_limits("SCHAR", "UCHAR", 8) | _limits("SHRT", "USHRT", 16),
        **_limits("INT", "UINT", 32) | _limits("LLONG", "ULLONG", 64),
        **{"LONG_MIN": "(-LONG_MAX - 1)", "LONG_MAX": "((long)(~0UL >> 1))", "ULONG_MAX": "(~0UL)"},
        **{"CHAR_BIT": "8", "CHAR_MIN": "((char)-1 < 0 ? -128 : 0)", "CHAR_MAX": "((char)-1 < 0 ? 127 : 255)"},
    ),
    ("math.h", "cmath"): _in_std(" ".join(f"{name} {name}f" for name in _MATHS.split()))
    + "".join(_PROMOTING.replace("$", name) for name in _MATHS.split())
    + _in_std("abs isfinite isinf isnan signbit")
    + _defines(INFINITY="__int_as_float(0x7f800000)", NAN="__int_as_float(0x7fc00000)")
    + _defines(HUGE_VALF="INFINITY", HUGE_VAL="((double)INFINITY)")
    + _defines(**{f"M_{name}": repr(value) for name, value in _CONSTANTS.items()}),
    ("sys/types.h",): "typedef unsigned char u_char;\ntypedef long long ssize_t;\n"
    + "".join(f"typedef unsigned {name} u{name};\n" for name in ("short", "int", "long")),
    ("stdio.h", "cstdio"): _in_std("printf"),
    ("stdlib.h", "cstdlib"): _in_std("abs labs llabs malloc free size_t"),
    ("string.h", "cstring", "memory.h"): _in_std("memcpy memset size_t"),
    ("assert.h", "cassert", "stdbool.h"): "",
    ("complex",): "#include <cuda/std/complex>\n#include <cmath>\n"
    + _in_std(_COMPLEX_NAMES, "::cuda::std")
    + "".join(_OF_COMPLEX.replace("$", name) for name in _COMPLEX_MATHS.split()),
    ("algorithm",): f"namespace std {{{_ORDER}}}\n",
    **{(name,): f"#include <cuda/std/{name}>\nnamespace std {{ using namespace ::cuda::std; }}\n" for name in _OF_CCCL},
}
# A header's other names include the first, so that what it defines is defined once.
HEADERS = {
    name: f"#pragma once\n{text}" if name == names[0] else f"#include <{names[0]}>\n"
    for names, text in _STAND_INS.items()
    for name in names
}
# nvcc includes these in every file, and kernels that were written for it count on that.
_IMPLIED = ("stdint.h", "limits.h", "float.h", "math.h", "sys/types.h")
_DEFINED = re.compile(r"^(?:#define|typedef [\w ]+) (\w+)", re.MULTILINE)
# NVRTC 12.1 declares these but does not define them. By their symbols.
_DP4A = (
    '__device__ {0} __dp4a({0} a, {0} b, {0} c) {{ asm("dp4a.{1}.{1} %0, %1, %2, %3;" '
    ': "=r"(c) : "r"(a), "r"(b), "r"(c)); return c; }}'
)
_UNRESOLVED = {"_Z6__dp4aiii": _DP4A.format("int", "s32"), "_Z6__dp4ajjj": _DP4A.format("unsigned", "u32")}
_PARTS = {
    "cccl": r"(cuda|cub|thrust|nv)/",
    "crt": r"crt/",
    "curand": r"curand",
    "runtime": r"cuda(\.h|_)|cuComplex|mma\.h|cooperative_groups|(vector|device|driver|builtin|math)_\w+\.h",
}


def is_known(header: str) -> bool:
    """Whether it is a stand-in, or by its name one of NVIDIA's."""
    return header in HEADERS or any(re.match(pattern, header) for pattern in _PARTS.values())


def implied(log: str) -> list[str]:
    """What nvcc would have known of the names that a log calls undefined, as lines to put before the source."""
    unknown = set(re.findall(r'identifier "(\w+)" is undefined', log))
    lines = [f"#include <{name}>" for name in _IMPLIED[:-1] if unknown & set(_DEFINED.findall(HEADERS[name]))]
    lines += [line for symbol, line in _UNRESOLVED.items() if f"Unresolved extern function '{symbol}'" in log]
    # These come one by one, since a kernel may give another of them a meaning of its own.
    return lines + [line for line in HEADERS["sys/types.h"].splitlines() if unknown & set(_DEFINED.findall(line))]


def advice(log: str, series: Series) -> str:
    """What to do about a header that a log says is missing."""
    missing = re.search(r'open source file "([^"]*)"', log)
    if not missing:
        return ""
    for part, pattern in _PARTS.items():
        if re.match(pattern, missing[1]):
            return f"\n{missing[1]} is one of NVIDIA's headers: pip install {series.packages[part]}"
    return (
        f"\nIf {missing[1]} is yours, name its folder in include_dirs= when you load the source. "
        "If it is the host's, take out host code and its includes."
    )
