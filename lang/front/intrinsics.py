"""The functions of `al` for ids, memory and teamwork, and the Python built-ins that kernels may call."""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...devices.dtypes import DTYPES
from ...registry import StateError
from .. import ir
from . import memory
from .arithmetic import apply, cast, is_whole, shared_form, to_int, truth
from .builder import TRUE, Builder
from .generators import Generator, any_holds, steps
from .operators import operate
from .promotion import as_type, count, weak
from .source import Refusal
from .types import short
from .values import Held, Range, Value, constant_dtype, constant_int, default_type, describe, held


class Intrinsic:
    """A function that exists only inside kernels. Calling it there runs `lower(builder, ...)` at compile time."""

    def __init__(self, lower: Callable[..., Value], name: str = "", doc: str = "") -> None:
        self._lower = lower
        self.__name__ = self.__qualname__ = name or lower.__name__.strip("_")
        self.__doc__ = doc or lower.__doc__

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        parameters = list(inspect.signature(self._lower).parameters.values())[1:]
        return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])

    def __repr__(self) -> str:
        return f"al.{self.__name__}{self.__signature__}"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"anydevice.lang:{self.__name__}",)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise StateError(f"al.{self.__name__} works only in a kernel: decorate its caller with @al.kernel or @al.func.")


def call(b: Builder, function: Intrinsic, args: list[Value], kwargs: dict[str, Value]) -> Value:
    try:
        return function._lower(b, *args, **kwargs)
    except TypeError:
        try:  # Only now, since signatures are slow to make.
            function.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise Refusal(f"{error}: write {function.__name__}{function.__signature__}.") from None
        raise


def _axis(axis: Value) -> int:
    number = constant_int(axis, "an axis")
    if number not in (0, 1, 2):
        raise Refusal(f"an axis is 0, 1 or 2, not {describe(number)}.")
    return number


@Intrinsic
def global_id(b: Builder, /, axis: Value = 0) -> Value:
    """The thread's index in the whole launch."""
    return count(b, b.id("global", _axis(axis)))


@Intrinsic
def local_id(b: Builder, /, axis: Value = 0) -> Value:
    """The thread's index in its block."""
    return weak(b, b.id("local", _axis(axis)))


@Intrinsic
def block_id(b: Builder, /, axis: Value = 0) -> Value:
    """The block's index in the launch."""
    return count(b, b.id("block", _axis(axis)))


@Intrinsic
def block_dim(b: Builder, /, axis: Value = 0) -> Value:
    """The count of threads in a block, which is a constant."""
    return held(b.block[_axis(axis)])


@Intrinsic
def grid_dim(b: Builder, /, axis: Value = 0) -> Value:
    """The count of blocks in the launch."""
    return count(b, b.launch_value("grid", _axis(axis)))


@Intrinsic
def shared(b: Builder, /, shape: Value, dtype: Value) -> Value:
    """An array of constant shape that the threads of a block share. It starts as zeros."""
    return memory.declare(b, "shared", shape, dtype)


@Intrinsic
def local(b: Builder, /, shape: Value, dtype: Value) -> Value:
    """An array of constant shape for this thread alone. It starts as zeros."""
    return memory.declare(b, "local", shape, dtype)


@Intrinsic
def barrier(b: Builder, /) -> None:
    """Wait for every thread of the block, and see what they have written."""
    b.cooperative = True
    b.emit(ir.Barrier(location=b.place.location()))


def _atomic(op: str, effect: str) -> Intrinsic:
    def lower(b: Builder, /, array: Value, index: Value, value: Value) -> Value:
        return memory.atomic(b, op, array, index, value)

    return Intrinsic(lower, f"atomic_{op}", f"Set `array[index]` to `{effect}` in one step, and return the old item.")


atomic_add = _atomic("add", "old + value")
atomic_sub = _atomic("sub", "old - value")
atomic_min = _atomic("min", "min(old, value)")
atomic_max = _atomic("max", "max(old, value)")
atomic_and = _atomic("and", "old & value")
atomic_or = _atomic("or", "old | value")
atomic_xor = _atomic("xor", "old ^ value")
atomic_exchange = _atomic("exchange", "value")


@Intrinsic
def atomic_cas(b: Builder, /, array: Value, index: Value, expected: Value, value: Value) -> Value:
    """Set `array[index]` to `value` if it is `expected`, in one step, and return the old item."""
    return memory.atomic(b, "cas", array, index, expected, value)


@Intrinsic
def load4(b: Builder, /, array: Value, index: Value) -> Value:
    """The four neighbours from `index` along the last axis, as a tuple. It is fastest at a multiple of four."""
    return memory.load4(b, array, index)


@Intrinsic
def store4(b: Builder, /, array: Value, index: Value, values: Value) -> None:
    """Write a tuple of four to the neighbours from `index` along the last axis."""
    if not isinstance(values, tuple) or len(values) != 4:
        raise Refusal(f"store4 takes a tuple of four values, not {describe(values)}.")
    memory.store4(b, array, index, values)


@Intrinsic
def dot4(b: Builder, /, x: Value, y: Value, total: Value = 0) -> Value:
    """`total` plus the dot product of the four signed bytes of the word `x` with those of `y`, as an i32."""
    for value in (x, y, total):
        if default_type(value) not in ("int32", "uint32"):
            raise Refusal(f"dot4 takes i32 or u32 words, not {describe(value)}: cast with al.i32(...).")
    return b.op("dot4", *(cast(b, value, "int32") for value in (x, y, total)))


@Intrinsic
def bitcast(b: Builder, /, value: Value, dtype: Value) -> Value:
    """The bits of `value` as another type of the same width, 32 or 64."""
    target = constant_dtype(dtype)
    if not isinstance(value, ir.Expr):  # A Python number takes the width of the target.
        if DTYPES[target].bits == 64:
            own = "float64" if default_type(value) == "float32" else "int64"
        else:
            own = "uint32" if isinstance(value, int) and 2**31 <= value < 2**32 else default_type(value)
        value = as_type(b, value, own, wraps=isinstance(value, Held))
    if not DTYPES[value.type].bits == DTYPES[target].bits >= 32:
        raise Refusal(
            f"bitcast is between types of 32 bits, or of 64, not from {short(value.type)} to {short(target)}: "
            "cast the value first."
        )
    return b.bitcast(value, target)


def _range(b: Builder, /, *ends: Value) -> Range:
    if not 1 <= len(ends) <= 3:
        raise Refusal("a range is range(stop), range(start, stop) or range(start, stop, step).")
    ends = tuple(to_int(b, end) if is_whole(end) else end for end in ends)
    for end in ends:
        if default_type(end) not in ir.INTEGERS:
            raise Refusal(f"a range counts in integers, not {describe(end)}: cast with al.i32(...), or use `while`.")
    start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3]
    if (step.value if isinstance(step, ir.Const) else step) == 0:
        raise Refusal("the step of a range cannot be 0.")
    return Range(shared_form(b, (start, stop, step), snapshot=True, hint="end"))


@Intrinsic
def unroll(b: Builder, /, *ends: Value) -> Value:
    """As `range`, with constant ends. A loop over it is written out turn by turn, and its variable is a constant."""
    return _items(b, _range(b, *ends))


def _items(b: Builder, /, values: Value = ()) -> tuple[Value, ...]:
    return tuple(steps(b, values))


def _len(b: Builder, /, value: Value) -> Value:
    return count(b, value.shape[0]) if isinstance(value, ir.Array) else len(_items(b, value))


def _sum(b: Builder, /, values: Value, start: Value = 0) -> Value:
    terms = _items(b, values)
    if type(start) is int and start == 0 and terms and getattr(terms[0], "type", None) != "bool":
        start, terms = terms[0], terms[1:]
    return functools.reduce(functools.partial(operate, b, "add"), terms, start)


def _zip(b: Builder, /, *tuples: Value, strict: Value = None) -> Value:
    def produce(*columns: Iterable[Value]) -> Iterator[Value]:
        try:
            yield from zip(*columns, strict=strict == TRUE)
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            raise Refusal("these tuples differ in length.") from None

    return _lazily(b, produce, tuples)


def _enumerate(b: Builder, /, values: Value, start: Value = 0) -> Value:
    return _lazily(b, functools.partial(enumerate, start=constant_int(start, "the start")), (values,))


def _lazily(b: Builder, produce: Callable[..., Iterator[Value]], values: tuple[Value, ...]) -> Value:
    """A generator if it draws on one, and else a tuple."""
    inputs = [steps(b, each) for each in values]
    lazy = any(isinstance(each, Generator) for each in inputs)
    return Generator(b, produce, *inputs) if lazy else tuple(produce(*inputs))


def _reversed(b: Builder, /, values: Value) -> Value:
    if isinstance(values, Range) and isinstance(step := values.ends[2], int) and step > 0:
        return Range(values.ends, not values.backwards)
    return _items(b, values)[::-1]


def _any(b: Builder, /, values: Value) -> Value:
    return any_holds(b, (truth(b, each) for each in steps(b, values)), functools.partial(b.op, "or"))


def _all(b: Builder, /, values: Value) -> Value:
    tests = (b.op("not", truth(b, each)) for each in steps(b, values))
    return b.op("not", any_holds(b, tests, functools.partial(b.op, "or")))


def _divmod(b: Builder, /, x: Value, y: Value) -> Value:
    x, y = shared_form(b, (x, y))
    return apply(b, "floordiv", x, y), apply(b, "mod", x, y)


BUILTINS: dict[Any, Intrinsic] = {
    function: Intrinsic(lower, function.__name__)
    for function, lower in (
        *((range, _range), (len, _len), (sum, _sum), (tuple, _items), (zip, _zip)),
        *((enumerate, _enumerate), (reversed, _reversed), (divmod, _divmod), (any, _any), (all, _all)),
    )
}
TAKE_GENERATORS = (any, all, zip, enumerate)  # Any other is given a generator's items as a tuple.
