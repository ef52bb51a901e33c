"""BitNet's ternary linear layers, on any device. They are written on anydevice's public API alone."""

from .bundle import Bundle, load, save
from .linear import Linear
from .progress import Progress

__all__ = ["Bundle", "Linear", "Progress", "load", "save"]
