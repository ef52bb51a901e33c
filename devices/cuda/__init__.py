"""NVIDIA GPUs, through cuda-bindings and NVRTC. Neither is imported until a device opens or source is compiled."""

from .backend import CudaAPI

__all__ = ["CudaAPI"]
