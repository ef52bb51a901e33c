"""The test kit for backends, and the driver check.

Every pytest run on the machine imports this package for `plugin`, so it imports nothing itself.
"""

__all__: list[str] = []
