"""The generator for the device `debug`: a thread as a Python generator, and the way back to the user's text."""

from .program import generate

__all__ = ["generate"]
