"""The WGSL generator."""

from .printer import generate

__all__ = ["generate"]
