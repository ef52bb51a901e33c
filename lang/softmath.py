"""Transcendental functions in plain arithmetic."""

OPERATORS = ()
