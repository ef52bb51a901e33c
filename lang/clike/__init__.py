"""For all targets that look like C: `lower` leaves only C's kinds of statement, and `printer` prints them."""

from .printer import Printer

__all__ = ["Printer"]
