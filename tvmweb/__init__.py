"""Runs the `.wasm` model libraries that MLC publishes for web-llm, with no browser. See docs/tvmweb.md."""

from .errors import GuestError
from .model import Model, load
from .objects import Function, Object, Tensor

__all__ = ["Function", "GuestError", "Model", "Object", "Tensor", "load"]
