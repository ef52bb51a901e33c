"""CUDA C++ from the IR. It includes no header, which keeps NVRTC quick."""

from ..devices import Target, quirks
from . import ir
from .clike import Printer, length
from .passes.nodes import Access, Call, Residents
from .quirks import cuda_forms

__all__ = ["generate"]


def _nan_wins(op: str, relation: str) -> str:
    return f"""
        #if __CUDA_ARCH__ >= 800
        asm("{op}.NaN.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
        return a;
        #else
        return a {relation} b || a != a ? a : b;
        #endif"""


def _whole_warp(op: str) -> str:
    combined = "($T)(($U)a + ($U)other)" if op == "add" else f"{op}(a, other)"
    return f"""
        #if __CUDA_ARCH__ >= 800
        return __reduce_{op}_sync(0xffffffff, a);
        #else
        for (int gap = 16; gap > 0; gap /= 2) {{
            const $T other = __shfl_xor_sync(0xffffffff, a, gap);
            a = {combined};
        }}
        return a;
        #endif"""


_ADD_DOUBLE = """
    #if __CUDA_ARCH__ >= 600
    return atomicAdd(a, b);
    #else
    $U old, seen = *($U*)a;
    do {
        old = seen;
        seen = atomicCAS(($U*)a, old, ($U)__double_as_longlong(__longlong_as_double(old) + b));
    } while (seen != old);
    return __longlong_as_double(old);
    #endif"""


class CudaPrinter(Printer):
    prelude = ""
    warp = 32
    _bounds = ""
    _usual_quirks = quirks.CUDA
    _work_rounds = cuda_forms.FORMS
    forms = {
        "kernel": 'extern "C" __global__ void __launch_bounds__($threads$bounds) $name($params)',
        "function": "static __device__ __forceinline__ $R $name($params)",
        "array.shared": "__shared__ __align__(16) $T $name[$size];",
        "array.local": "__align__(16) $T $name[$size] = {};",
        "table": "static const $T $name[$size] = {$items};",
        "offset": "",  # A CUDA pointer may be to any item, so each offset is 0.
        "aligned": "(size_t)$a % 16 == 0",
        "literal.int64": "${a}LL",
        "local_id": "(int)threadIdx.$letter",
        "block_id": "(int)blockIdx.$letter",
        "barrier": "__syncthreads();",
        "fence": "__threadfence();",
        "shuffle_xor": "__shfl_xor_sync(0xffffffff, $a, $b)",
        "shuffle": "__shfl_sync(0xffffffff, $a, $b)",
        "ballot": "__ballot_sync(0xffffffff, $a) >> $b",
        **{f"warp_{op}.{type}": _whole_warp(op) for op in ("add", "min", "max") for type in ("int32", "uint32")},
        **{f"atomic_{op}": f"atomic{op.title()}($a, $b)" for op in ("add", "min", "max", "and", "or", "xor")},
        "atomic_exchange": "atomicExch($a, $b)",
        "atomic_cas": "atomicCAS($a, $b, $c)",
        "atomic_add.float32": "atomicAdd($a, $b)",
        "atomic_exchange.float32": "atomicExch($a, $b)",
        **{f"atomic_{op}.int64": f"atomic{op.title()}($a, $b)" for op in ("min", "max")},
        **{f"atomic_{op}.int64": f"($T)atomic{op.title()}(($U*)$a, ($U)$b)" for op in ("add", "and", "or", "xor")},
        "atomic_exchange.int64": "($T)atomicExch(($U*)$a, ($U)$b)",
        "atomic_cas.int64": "($T)atomicCAS(($U*)$a, ($U)$b, ($U)$c)",
        "atomic_add.float64": _ADD_DOUBLE,
        "atomic_exchange.float64": "return __longlong_as_double(atomicExch(($U*)a, ($U)__double_as_longlong(b)));",
        "bitcast": "$R to;\nmemcpy(&to, &a, sizeof to);\nreturn to;",
        # Only these two conversions give 0 for NaN.
        "to_int32.float32": "__float2int_rz($a)",
        "to_uint32.float32": "__float2uint_rz($a)",
        "pack": '$R bits;\nasm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(a));\nreturn bits;',
        "unpack": '$R value;\nasm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(a));\nreturn value;',
        "min.int": "min($a, $b)",
        "max.int": "max($a, $b)",
        "min.float32": _nan_wins("min", "<"),
        "max.float32": _nan_wins("max", ">"),
        "popcount": "($T)__popc($a)",
        "popcount.int64": "($T)__popcll($a)",
        "clz": "($T)__clz($a)",
        "clz.int64": "($T)__clzll($a)",
        "mulhi": "__umulhi($a, $b)",
        "dot4": "__dp4a($a, $b, $c)",
        "rsqrt": "rsqrt($a)",
    }

    def _patience(self) -> length.Patience:
        return length.NVRTC

    def _field(self, name: str, type: str, result: str) -> str:
        return self._bounds if name == "bounds" else super()._field(name, type, result)

    def _other(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, Residents):
            self._bounds = f", {stmt.blocks}"
            return
        if not isinstance(stmt, Call):
            return super()._other(stmt)
        texts = (f"namespace tiles {{\n{text}\n}}" for text in stmt.definitions)
        self._definitions += [text for text in texts if text not in self._definitions]
        self._line(f"tiles::{stmt.function}({', '.join(map(self._expr, ir.operands(stmt)))});")

    def _four(self, access: Access) -> None:
        array = access.array
        four = f"{self._define('Four', _FOUR)}<{self._stored(array.dtype)}>"
        address = f"&{self._item(array, access.indices)}"
        wide = "true" if access.aligned else f"{four}::fits({address})"
        if access.op == "store":
            items = ", ".join(self._pack(array.dtype, self._expr(value)) for value in access.values)
            self._line(f"{four}::store({address}, {wide}, {items});")
            return
        name = self._names.new("four")
        self._line(f"const auto {name} = {four}::load({address}, {wide});")
        for target, letter in zip(access.targets, "xyzw", strict=True):
            self._assign(target, self._unpack(array.dtype, f"{name}.{letter}"))


_FOUR = """\
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) $name {
    T x, y, z, w;
    static __device__ __forceinline__ bool fits(const T* at) { return (size_t)at % alignof($name) == 0; }
    static __device__ __forceinline__ $name load(const T* at, bool wide) {
        return wide ? *(const $name*)at : $name{at[0], at[1], at[2], at[3]};
    }
    static __device__ __forceinline__ void store(T* at, bool wide, T x, T y, T z, T w) {
        if (wide) *($name*)at = $name{x, y, z, w}; else at[0] = x, at[1] = y, at[2] = z, at[3] = w;
    }
};"""


def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
    """CUDA C++ for one kernel: an `extern "C"` function that takes each of `kernel.params` in order."""
    return CudaPrinter.generate(kernel, target)
