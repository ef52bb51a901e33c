"""The quirk "branch_barriers": after a barrier inside an `if`, PoCL can send all threads one way at a branch.

The two versions of a kernel are the arms of such an `if`, and the report of a failed check is such a branch.
"""

from dataclasses import replace

from .. import ir
from ..ir.declare import WAITS
from ..ir.walk import has_effect
from ..passes.context import Context
from ..passes.nodes import Versions


def keep_one_version(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    match kernel.body:
        case [Versions(general=general)] if "branch_barriers" in context.quirks and has_effect(general, WAITS):
            return replace(kernel, body=general)
    return kernel
