"""The CPU, through wasmtime, which is imported only when a device is opened."""

from .api import WasmAPI

__all__ = ["WasmAPI"]
