"""The nodes that gang code has besides the IR's."""

from .. import ir
from ..ir.declare import Expression, Statement, node


@node
class Address(Expression):
    """Where a global array starts, in bytes."""

    array: ir.Array
    type: str = "int64"


@node
class First(Expression, operands="value"):
    """What lane 0 has, be it idle or not. All that goes into the value has a lane stride."""

    type: str
    value: Expression


@node
class Widened(Expression, operands="value"):
    """An int32 as an int64 that keeps its lane stride. It is right in the lanes where the int32 is not negative."""

    value: Expression
    type: str = "int64"


@node
class Usual(ir.If):
    """Its arms do the same wherever the condition holds, as it does for most gangs. `then` is the quicker."""

    @property
    def tests(self) -> list[Expression]:
        tests = [self.condition]
        while isinstance(both := tests[0], ir.Op) and both.op == "and":
            tests[:1] = both.args
        return tests


@node
class ShortLoop(ir.Loop):
    """A loop that ends too soon to be worth asking whether the launch is cancelled. Its first statement is its test.

    With `turns`, it is written out that many times, and the addresses that become constants need no bounds check.
    """

    turns: int = 0
    count: int = 0  # Its turns, where they are known and no jump cuts one short.


@node
class Phase(Statement, bodies="body", effects=()):
    """Code with no barrier, which every gang runs before any gang goes on."""

    body: tuple[Statement, ...]
