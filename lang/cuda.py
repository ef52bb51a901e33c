"""CUDA C++ from the IR. It includes no header, which keeps NVRTC quick."""

from . import ir
from .clike import Printer
from .clike_nodes import Access

__all__ = ["generate"]


def _nan_wins(op: str, relation: str) -> str:
    return f"""
        #if __CUDA_ARCH__ >= 800
        asm("{op}.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
        #else
        return a {relation} b || a != a ? a : b;
        #endif"""


class CudaPrinter(Printer):
    prelude = ""
    warp = 32
    forms = {
        "kernel": 'extern "C" __global__ void __launch_bounds__($threads) $name($params)',
        "function": "static __device__ __forceinline__ $R $name($params)",
        "array.shared": "__shared__ __align__(16) $T $name[$size];",
        "array.local": "__align__(16) $T $name[$size] = {};",
        "offset": "",  # A CUDA pointer may be to any item, so each offset is 0.
        "literal.int64": "${a}LL",
        "local_id": "(int)threadIdx.$letter",
        "block_id": "(int)blockIdx.$letter",
        "barrier": "__syncthreads();",
        "shuffle_xor": "__shfl_xor_sync(0xffffffff, $a, $b)",
        **{f"atomic_{op}": f"atomic{op.title()}($a, $b)" for op in ("add", "min", "max", "and", "or", "xor")},
        "atomic_exchange": "atomicExch($a, $b)",
        "atomic_cas": "atomicCAS($a, $b, $c)",
        "atomic_add.float32": "atomicAdd($a, $b)",
        "atomic_exchange.float32": "atomicExch($a, $b)",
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
        "dot4": "__dp4a($a, $b, $c)",
        "rsqrt": "rsqrt($a)",
    }

    def _four(self, access: Access) -> None:
        array = access.array
        stored = self._stored(array.dtype)
        kind = "aligned" if access.aligned and array.space != "global" else "any"
        if ("four",) not in self._functions:
            name = self._functions["four",] = self._names.new("Four")
            self._definitions.append(_FOUR.replace("Four", name))
        four, address = f"{self._functions['four',]}<{stored}>", f"&{self._item(array, access.index)}"
        if kind == "aligned":
            wide = "true"
        else:
            # Where the index is a multiple of four, the test is of the array alone, and can move out of loops.
            wide = f"{four}::fits({array.name if access.aligned else address})"
        if access.op == "store":
            items = ", ".join(f"({stored})({self._pack(array.dtype, self._expr(value))})" for value in access.values)
            self._line(f"{four}{{{items}}}.store({address}, {wide});")
            return
        name = self._names.new("four")
        self._line(f"const auto {name} = {four}::load({address}, {wide});")
        for target, letter in zip(access.targets, "xyzw", strict=True):
            self._line(f"{self._expr(target)} = {self._unpack(array.dtype, f'{name}.{letter}')};")


_FOUR = """\
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Four {
    T x, y, z, w;
    static __device__ __forceinline__ bool fits(const T* at) { return (size_t)at % alignof(Four) == 0; }
    static __device__ __forceinline__ Four load(const T* at, bool wide) {
        return wide ? *(const Four*)at : Four{at[0], at[1], at[2], at[3]};
    }
    __device__ __forceinline__ void store(T* at, bool wide) const {
        if (wide) *(Four*)at = *this; else at[0] = x, at[1] = y, at[2] = z, at[3] = w;
    }
};"""


def generate(kernel: ir.Kernel) -> str:
    """CUDA C++ for one kernel: an `extern "C"` function that takes each of `kernel.params` in order."""
    return CudaPrinter.generate(kernel)
