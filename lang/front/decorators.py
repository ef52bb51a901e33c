"""`@al.kernel` and `@al.func`."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, overload

from ...registry import ArgumentError, ArgumentTypeError
from .annotations import is_open
from .assemble import Options, signature
from .definition import Definition, define
from .kernels import Generic, Kernel, compiled
from .types import dtype_of, i32
from .values import Inlinable

MAX_THREADS = 2**16  # In a block. Each device has its own, lower limit.


def block_shape(block: Any) -> tuple[int, int, int] | None:
    if block is None:
        return None
    try:
        given = tuple(block) if isinstance(block, Sequence) else (block,)
        sizes = [operator.index(size) for size in given if not isinstance(size, bool)]
    except TypeError:
        raise ArgumentTypeError(f"block is a count of threads, or a tuple of up to three, not {block!r}.") from None
    if not 1 <= len(sizes) == len(given) <= 3 or min(sizes) < 1 or math.prod(sizes) > MAX_THREADS:
        raise ArgumentError(f"block is one to three counts from 1, whose product is at most {MAX_THREADS}: {block!r}.")
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z


def index_type(index: Any) -> str:
    if (dtype := dtype_of(index)) not in ("int32", "int64"):
        raise ArgumentTypeError(f"index is al.i32 or al.i64, not {index!r:.100}.")
    return str(dtype)


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(
    *, block: int | Sequence[int] | None = None, checked: bool = True, index: Any = i32
) -> Callable[..., Kernel]: ...
def kernel(function: Any = None, /, *, block: Any = None, checked: bool = True, index: Any = i32) -> Any:
    """Compile a Python function to a kernel, whose blocks have `block` threads (256 unless given).

    A parameter that has no type, or a `TypeVar`, takes that of its argument at each call. `index` is the type of ids
    and shapes. With `checked=False` indices are not checked, and one that is out of range may corrupt any memory.
    """
    options = Options(block_shape(block), checked, index_type(index))
    if not isinstance(checked, bool):
        raise ArgumentTypeError(f"checked is True or False, not {checked!r}.")
    if function is None:
        return functools.partial(kernel, block=options.block, checked=checked, index=index)
    definition = define(function)
    if any(map(is_open, (kinds := signature(definition)).values())):
        from .snapshot import snapshot  # Few programs need it, and a first call waits for each import.

        made = Generic(snapshot(definition), options)
    else:
        made = compiled(definition, options, kinds=kinds)
    vars(made).update(__name__=function.__name__, __doc__=function.__doc__ or made.__doc__)
    return made


class Func(Inlinable):
    """A helper. A call from the host compiles it as a kernel, for which it needs annotations."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self.__name__ = definition.node.name

    @functools.cached_property
    def _kernel(self) -> Kernel:
        assert self._definition
        return compiled(self._definition, Options())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._kernel(*args, **kwargs)

    def __reduce__(self) -> str:
        return vars(self).get("__qualname__", self.__name__)  # By name, as a plain function pickles.

    def __repr__(self) -> str:
        return f"<al.func {self.__name__}>"


def func(function: Callable[..., Any], /) -> Callable[..., Any]:
    """Make a Python function a helper, which is compiled into each kernel that calls it."""
    helper = Func(define(function))
    # A wrapper of another helper has that one's attributes, and so its definition.
    vars(helper).update(item for item in vars(function).items() if item[0] not in ("_definition", "_kernel"))
    return functools.update_wrapper(helper, function, updated=())
