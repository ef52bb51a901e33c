"""The statements that gang code has besides the IR's."""

from .. import ir
from ..ir.declare import Statement, node


@node
class ShortLoop(ir.Loop):
    """A loop that ends too soon to be worth asking whether the launch is cancelled. Its first statement is its test.

    With `turns`, it is written out that many times, and the addresses that become constants need no bounds check.
    """

    turns: int = 0


@node
class Phase(Statement, bodies="body", effects=()):
    """Code with no barrier, which every gang runs before any gang goes on."""

    body: tuple[Statement, ...]
