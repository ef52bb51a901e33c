"""Runs whole models that TVM exported, with no TVM. Loading one runs native code from it. See docs/relax.md."""

from .model import Model, load

__all__ = ["Model", "load"]
