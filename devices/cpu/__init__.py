"""The backend `cpu`: native code, from LLVM's IR, on ordinary host memory."""

from .api import CpuAPI

__all__ = ["CpuAPI"]
