"""One device layer over CPUs, wasm, WebGPU and CUDA. Start from `devices`, `modules` and `lang`."""

__version__ = "0.1.0"
