"""BitNet's ternary linear layers, on any device. They use only the public API of devices and kernels."""

from .bundle import Bundle, load, save
from .linear import Linear
from .progress import Progress

__all__ = ["Bundle", "Linear", "Progress", "load", "save"]
