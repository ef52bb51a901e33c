"""To be written."""

from .. import ir


def lower(kernel: ir.Kernel) -> ir.Kernel:
    return kernel
