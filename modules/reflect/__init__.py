"""Reflection: one `reflect(code)` for each language, which finds the entry points and their signatures."""
