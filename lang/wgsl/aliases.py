"""Code in which any two arrays of one dtype can be made one binding, as a browser needs of those in one buffer."""

from dataclasses import replace
from typing import Any

from .. import ir
from ..ir.walk import array_of, each_body
from ..passes.context import Context

HINT = "aliased_arrays"


def all_writable(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    def writable(array: Any) -> Any:
        return replace(array, writable=True) if isinstance(array, ir.Array) and array.space == "global" else array

    def changed(stmt: Any) -> ir.Stmt:
        return replace(stmt, array=writable(array)) if (array := array_of(stmt)) else stmt

    body = each_body(kernel.body, lambda stmts: map(changed, stmts))
    return replace(kernel, body=body, params=tuple(map(writable, kernel.params)))


def with_their_like(names: set[str], kernel: ir.Kernel) -> set[str]:
    """Those arrays, and the parameters that have the dtype of one."""
    arrays = [each for each in kernel.params if isinstance(each, ir.Array) and each not in (kernel.status, kernel.log)]
    dtypes = {array.dtype for array in arrays if array.name in names}
    return names | {array.name for array in arrays if array.dtype in dtypes}


def with_storage_barriers(text: str) -> str:
    return text.replace("workgroupBarrier();\n", "workgroupBarrier(); storageBarrier();\n")
