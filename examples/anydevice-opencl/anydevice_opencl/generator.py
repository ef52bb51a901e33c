"""OpenCL C from a Python kernel. The printer knows C; this says only how OpenCL C differs."""

from anydevice.lang.clike import Printer


class OpenCLPrinter(Printer):
    prelude = ""
    types = {"int8": "char", "int64": "long", "uint64": "ulong"}
    forms = {
        "kernel": "__kernel __attribute__((reqd_work_group_size($x, $y, $z))) void $name($params)",
        "pointer.global": "__global $T*",
        "pointer.shared": "__local $T*",
        "array.shared": "__local $T $name[$size];",
        "local_id": "(int)get_local_id($axis)",
        "block_id": "(int)get_group_id($axis)",
        "barrier": "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        **{f"atomic_{op}": f"atomic_{op}($a, $b)" for op in ("add", "min", "max", "and", "or", "xor")},
        "atomic_exchange": "atomic_xchg($a, $b)",
        "atomic_cas": "atomic_cmpxchg($a, $b, $c)",
        # Every OpenCL device can load and store halves, even one that cannot compute with them.
        "pack": "ushort bits;\nvstore_half_rte(a, 0, (half*)&bits);\nreturn bits;",
        "unpack": "return vload_half(0, (const half*)&a);",
        "popcount": "popcount($a)",
        "clz": "clz($a)",
        "rsqrt": "rsqrt($a)",
    }
