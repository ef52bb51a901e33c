"""Sums, extremes, scans, sorts and matrix products on every device, with NumPy's names and meanings."""

from .products import matmul
from .reductions import argmax, argmin, max, min, sum
from .scans import cumsum
from .sorts import argsort, sort

__all__ = ["argmax", "argmin", "argsort", "cumsum", "matmul", "max", "min", "sort", "sum"]
