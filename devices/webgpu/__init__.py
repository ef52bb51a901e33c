"""The WebGPU backend, on wgpu. Importing it does not import wgpu: opening a device does."""

from .api import WebGPUAPI

__all__ = ["WebGPUAPI"]
