"""OpenCL C from a Python kernel. The printer knows C; this says only how OpenCL C differs."""

from dataclasses import replace

from anydevice import devices
from anydevice import lang as al
from anydevice.lang import ir


class OpenCLPrinter(al.Printer):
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


def generate(kernel: ir.Kernel, target: devices.Target | None = None) -> str:
    return OpenCLPrinter.generate(replace(kernel, body=tuple(map(_closed, kernel.body))), target)


def _closed(stmt: ir.Stmt) -> ir.Stmt:
    """After a barrier inside an `if`, PoCL 3.1 sends all threads one way at a branch, unless a barrier follows."""

    def arm(body: tuple[ir.Stmt, ...]) -> tuple[ir.Stmt, ...]:
        kinds = set(map(type, ir.statements(body)))
        all_arrive = kinds & {ir.Barrier, ir.Reduce} and not kinds & {ir.Return, ir.Break, ir.Continue}
        return (*map(_closed, body), *([ir.Barrier()] if all_arrive else []))

    if isinstance(stmt, ir.If):
        return replace(stmt, then=arm(stmt.then), otherwise=arm(stmt.otherwise))
    return replace(stmt, body=tuple(map(_closed, stmt.body))) if isinstance(stmt, ir.For | ir.Loop) else stmt
