"""NVIDIA GPUs, through cuda-bindings and NVRTC. Neither is imported until a device opens or source is compiled."""

from .api import CudaAPI

__all__ = ["CudaAPI"]
