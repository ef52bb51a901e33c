"""Ways round the faults of drivers. None changes what a kernel means, and each applies only if a target names it.

`devices/quirks.py` says which driver has which, and docs/compiler.md lists them with their tests.
"""
