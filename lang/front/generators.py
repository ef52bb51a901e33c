"""Generators. An item is compiled when it is asked for, so that loads and atomics happen as they would in Python."""

from collections.abc import Callable, Iterable, Iterator

from .. import ir
from .arithmetic import shared_form
from .builder import FALSE, TRUE, Builder
from .values import MAX_ITEMS, Value, items, limited


class Generator:
    def __init__(self, b: Builder, produce: Callable[..., Iterator[Value]], *inputs: Value) -> None:
        """`produce` is given an iterator over each of `inputs`."""
        self._b, self._produce, self._inputs = b, produce, inputs
        self._body, self._loops = b.body, b.loops
        self._used = self._empty = False

    def keep(self) -> None:
        """Allow for assignments between now and its use."""
        for each in self._inputs:
            if isinstance(each, Generator):
                each.keep()
        self._inputs = shared_form(self._b, self._inputs, snapshot=True)

    def __iter__(self) -> Iterator[Value]:
        b = self._b
        if self._empty:
            return
        if self._used or b.loops > self._loops:
            b.warn("Python gives a generator's items only once, and a kernel gives them again here: make it a tuple.")
        self._used, certain = True, b.body is self._body
        for count, item in enumerate(self._produce(*map(iter, self._inputs))):
            if count == MAX_ITEMS:
                limited((None,) * (count + 1))
            yield item
        self._empty = certain and b.body is self._body


def steps(b: Builder, value: Value) -> Iterable[Value]:
    """The items of a tuple, a range or a generator."""
    if isinstance(value, Generator):
        return value
    b.budget.spend(len(found := items(value)))
    return found


def any_holds(b: Builder, tests: Iterator[ir.Expr], either: Callable[[ir.Expr, ir.Expr], ir.Expr]) -> ir.Expr:
    """Whether a test holds. Those after the first that does are not run, unless that makes no difference."""
    found = FALSE
    while True:
        with b.nested() as body:
            test = next(tests, None)
        if test is None and not body:
            return found
        if found == FALSE or all(isinstance(stmt, ir.Assign) for stmt in body):
            b.body += body
            found = either(found, test or FALSE)
        else:
            flag = b.let(found, "found")
            b.emit(ir.If(b.op("not", flag), (*body, ir.Assign(flag, test or FALSE))))
            found = flag
        if test is None or test == TRUE:
            return TRUE if test else found
