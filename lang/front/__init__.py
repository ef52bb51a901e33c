"""The front end: Python's syntax tree in, `ir.Kernel` out."""
