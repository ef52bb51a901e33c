"""The backend `debug`: plain Python, under which pdb works and races are errors."""

from .api import DebugAPI

__all__ = ["DebugAPI"]
