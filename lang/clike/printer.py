"""The half of the C-like printer that runs the passes, and prints statements and the kernel around them."""

import functools
import math
import struct
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from ...devices import FunctionInfo, Param, Target, quirks
from ...devices.dtypes import DTYPES, same_width
from ...devices.target import check_target
from .. import ir, pipeline
from ..analysis.zeroing import arrays_to_zero
from ..ir.build import Names, op
from ..ir.declare import UnknownNode
from ..ir.operators import ATOMIC_FEATURES
from ..ir.walk import item_count
from ..passes import softmath
from ..passes.arithmetic import flat_index, index_op
from ..passes.context import Context
from ..passes.nodes import Access, Fence, Sync, Table, Versions, flattened
from . import forms as plain_c
from . import length
from .lower import lower
from .nodes import Count, constants
from .values import INDENT, ValuePrinter, braced

_JUMPS = {ir.Break: "break;", ir.Continue: "continue;", ir.Return: "return;"}


class Printer(ValuePrinter):
    """Turns an `ir.Kernel` into C99, or C++, with exactly the IR's meaning. `MyPrinter.generate` is a generator.

    A subclass sets the four attributes below. Its `types` and `forms` are added to those that it inherits.

    A form is a template under a key. For an operator of the IR on int32, the keys tried are "add.int32", "add.signed",
    "add.int" and "add"; uint32 is only "int", and the floats are "float". A subclass's keys all come before its base's.
    `$a`, `$b` and `$c` are the operands, each to be used once; `$T` is their type, `$U` the unsigned type of that
    width, `$bits` the width, and `$R` the result's type. A form that has `return` in it is the body of a function of
    `a`, `b` and `c`, which is printed if it is used. A form of None takes away the inherited one: a function of
    floats is then printed from `softmath`, and anything else is a `CompileError` in the kernels that need it. A key
    that is never looked up gets a warning.

    Plain C has a form for every operator, and for these:

        kernel          void $name($params)                 also $x, $y, $z and $threads, of the block
        function        static inline $R $name($params)
        pointer         $T*                                 or by space: "pointer.global" and "pointer.shared"
        array.local     $T $name[$size] = {0};
        table           const $T $name[$size] = {$items};   in the kernel; with None, a table is a tree of selects
        bitcast         through a union                     by the operand's type
        to_int32 ...    a cast that saturates               by the operand's type

    It has none for these, which OpenCL C would spell so:

        local_id        (int)get_local_id($axis)            also $letter: x, y or z
        block_id        (int)get_group_id($axis)
        array.shared    __local $T $name[$size];
        barrier         barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);        "barrier.shared" may be cheaper
        atomic_add ...  atomic_add($a, $b)                  $a is the item's address; float32 defaults to a loop
        atomic_cas      atomic_cmpxchg($a, $b, $c)
        atomic_cas.int64                                    with this, any other of 64 bits defaults to a loop
        fence           __threadfence();                    as CUDA has it: orders accesses for other blocks, in a lock
        pack, unpack    from float32 to the uint16 bits of the nearest float16, and back; only for float16
        shuffle_xor     the $a of the lane whose number differs in the bits $b; only with a `warp`

    A `target` that is passed on to `generate` has the code work round just those `quirks` that it names.

    The kernel takes each of `kernel.params` in order: a pointer, or a scalar at its own width (bool as a byte).
    """

    prelude: ClassVar[str] = "#include <stdbool.h>\n#include <tgmath.h>"  # The text starts with this.
    types: ClassVar[Mapping[str, str | None]] = plain_c.TYPES  # By NumPy's names. None: the target lacks it.
    forms: ClassVar[Mapping[str, str | None]] = plain_c.FORMS
    warp: ClassVar[int] = 0  # Threads in a row that can shuffle. With 0, reductions go through shared memory.

    _usual_quirks: ClassVar[frozenset[str]] = quirks.UNKNOWN_C  # For a target that does not know its driver.

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith(__name__.partition(".clike")[0] + "."):  # No first call need wait for ours.
            return
        from .keys import complaints

        for complaint in complaints(vars(cls).get("forms", ()), vars(cls).get("types", ())):
            warnings.warn(f"{cls.__name__}: {complaint} See al.Printer.", RuntimeWarning, stacklevel=3)

    @classmethod
    def generate(cls, kernel: ir.Kernel, target: Target | None = None) -> str:
        """The whole text of one kernel. Raises `CompileError` if it needs a type or form that the target lacks."""
        check_target(target)
        printer = cls(kernel)
        if target is not None:
            printer._target = target
            printer._quirks = cls._usual_quirks if target.quirks is None else target.quirks
        return printer._text()

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._target, self._quirks = Target(), self._usual_quirks
        self._block = kernel.info.block or (1, 1, 1)
        self._constants: set[str] = set()  # Variables that are declared where they are set.
        self._lines: list[str] = []
        self._depth = 0

    def _text(self) -> str:
        kernel = self._lowered(self._kernel, self._names, self._quirks)
        if patience := self._patience():
            length.check(kernel, patience)
        self._prepare(kernel)
        self._constants = constants(kernel.body)
        self._statements(kernel.body)
        return "\n\n".join(part for part in self._parts(kernel, self._declared(kernel.variables)) if part) + "\n"

    def _lowered(self, kernel: ir.Kernel, names: Names, quirks: frozenset[str]) -> ir.Kernel:
        for_c = functools.wraps(lower)(functools.partial(lower, to_zero=arrays_to_zero(kernel)))
        context = self._context(names, quirks)
        return pipeline.run((*pipeline.EXPAND, *pipeline.LOWER, *pipeline.WORK_ROUNDS, for_c), kernel, context)

    def _context(self, names: Names, quirks: frozenset[str]) -> Context:
        return Context(self._has, names.new, quirks, self.warp)

    def _has(self, op: str, type: str) -> bool:
        """What `softmath` offers is printed as a function, and so need not be inlined."""
        if op == "table":
            return self._has_tables() and None not in (self._entry("types", type), self._entry("types", "uint32"))
        return self._entry("forms", op, type) is not None or softmath.is_soft(op, type)

    def _has_tables(self) -> bool:
        """A language that declares a constant in its own way is not taken to have C's initialisers."""
        table, constant = (self._entry("forms", key) for key in ("table", "constant"))
        return table is not None and (table != plain_c.FORMS["table"] or constant == plain_c.FORMS["constant"])

    def _patience(self) -> length.Patience | None:
        """That of the target's driver, if it has been measured."""

    def _prepare(self, kernel: ir.Kernel) -> None:
        """For a subclass to look over the lowered kernel before any of it is printed."""

    def _parts(self, kernel: ir.Kernel, body: Sequence[str]) -> list[str]:
        params, opening = [], [self._array(array) for array in kernel.arrays]
        for param, described in zip(kernel.params, kernel.info.params, strict=True):
            if isinstance(param, ir.Array):
                params.append(f"{'' if param.writable else 'const '}{self._pointer(param)} {param.name}")
                if param.offset and param.name in self._used:
                    opening.append(self._fill("offset", "", param.name, param.offset.name))
            elif DTYPES[dtype := str(described.dtype)].bits < 32:
                bits = self._names.new(f"{param.name}_bits")
                params.append(f"{self._stored(dtype)} {bits}")
                opening.append(self._declare("constant", param, self._unpack(dtype, bits)) + ";")
            else:
                params.append(f"{self._type(param.type)} {param.name}")
        fields = dict(zip("xyz", self._block, strict=True), threads=math.prod(self._block))
        head = self._fill("kernel", "", name=kernel.info.entry, params=self._list(params), **fields)
        return [self.prelude, *self._definitions, braced(head, [*filter(None, opening), *body])]

    def _declared(self, variables: Sequence[ir.Var]) -> list[str]:
        """The lines so far, after the declarations that they need."""
        needed = (var for var in variables if var.name in self._used and var.name not in self._constants)
        return [self._declare("variable", var, self._expr(ir.Const(var.type, 0))) + ";" for var in needed] + self._lines

    def _define(self, hint: str, text: str) -> str:
        """Print a definition before the kernel, once. Returns the name that it gets in place of `$name`."""
        if (hint,) not in self._functions:
            self._functions[hint,] = self._names.new(hint)
            self._definitions.append(text.replace("$name", self._functions[hint,]))
        return self._functions[hint,]

    def _list(self, params: Sequence[str]) -> str:
        if sum(map(len, params)) < 60:
            return ", ".join(params)
        return "".join(f"\n{INDENT}{param}," for param in params)[:-1] + "\n"

    def _stored(self, dtype: str) -> str:
        return self._type(same_width(dtype, "unsigned") if dtype in ("bool", "float16") else dtype)

    def _pointer(self, array: ir.Array, dtype: str | None = None) -> str:
        return self._fill("pointer", array.space, T=self._stored(dtype or array.dtype))

    def _array(self, array: ir.Array) -> str:
        size = max(item_count(array), 1)
        if isinstance(array, Table):
            words = [self._literal(ir.Const("uint32", word)) for word in struct.unpack(f"<{size}I", array.words)]
            rows = "".join(f"\n{INDENT * 2}{', '.join(words[k : k + 8])}," for k in range(0, size, 8))
            return self._fill("table", "uint32", name=array.name, size=size, items=f"{rows[:-1]}\n{INDENT}")
        return self._fill("array", array.space, T=self._stored(array.dtype), name=array.name, size=size)

    def _declare(self, kind: str, var: ir.Var, value: str) -> str:
        return self._fill(kind, var.type, value, name=var.name)

    def _routine(self, op: str, params: Sequence[ir.Var]) -> list[str]:
        has_opaque = self._has("opaque", params[0].type)  # Without it this is a plugin's C, whose flags are not known.
        routine = softmath.routine(op, params, "fast_maths" in self._quirks or not has_opaque, has_opaque)
        info = FunctionInfo(op, tuple(Param(var.name, "scalar", var.type) for var in params))
        kernel = ir.Kernel(info, tuple(params), routine.variables, (), routine.body)
        kernel = self._lowered(kernel, Names(kernel), self._quirks - {"uniform_chains"})  # It has no uniforms.
        outer = self._lines, self._depth, self._constants
        self._lines, self._depth, self._constants = [], 0, constants(kernel.body)
        self._statements(kernel.body)
        self._line(f"return {self._expr(routine.result)};")
        lines = self._declared(kernel.variables)
        self._lines, self._depth, self._constants = outer
        return lines

    # Statements.

    def _line(self, text: str) -> None:
        self._lines.append(INDENT * self._depth + text)

    @contextmanager
    def _inside(self, head: str) -> Iterator[None]:
        """Print `head {`, what is printed meanwhile, and `}`. An `else` joins the line before it."""
        if head.startswith("else"):
            self._lines[-1] += f" {head} {{"
        else:
            self._line(head + " {")
        self._depth += 1
        yield
        self._depth -= 1
        self._line("}")

    def _let(self, type: str, hint: str, value: str, kind: str = "constant") -> str:
        var = ir.Var(type, self._names.new(hint))
        self._line(self._declare(kind, var, value) + ";")
        return var.name

    def _assign(self, target: ir.Var, value: str) -> None:
        if target.name in self._constants:
            self._line(self._declare("constant", target, value) + ";")
        else:
            self._line(f"{self._expr(target)} = {value};")

    def _statements(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            match stmt:
                case ir.Assign():
                    self._assign(stmt.target, self._expr(stmt.value))
                case Access():
                    self._access(stmt)
                case ir.If():
                    self._if(stmt)
                case Versions():
                    self._if(ir.If(stmt.guard, stmt.usual, stmt.general))
                case Count():
                    self._count(stmt)
                case ir.Loop():
                    with self._inside(self._fill("forever", "")):
                        self._statements(stmt.body)
                case Sync():
                    self._line(self._fill("barrier", stmt.space))
                case Fence():
                    self._line(self._fill("fence", ""))
                case _ if type(stmt) in _JUMPS:
                    self._line(_JUMPS[type(stmt)])
                case _:
                    self._other(stmt)

    def _other(self, stmt: ir.Stmt) -> None:
        raise UnknownNode(stmt, type(self).__name__)

    def _if(self, stmt: ir.If) -> None:
        head = f"if ({self._expr(stmt.condition)})"
        while True:
            with self._inside(head):
                self._statements(stmt.then)
            match stmt.otherwise:
                case [ir.If() as stmt]:
                    head = f"else if ({self._expr(stmt.condition)})"
                case rest:
                    break
        if rest:
            with self._inside("else"):
                self._statements(rest)

    def _count(self, loop: Count) -> None:
        var = loop.var
        if loop.step is None:
            advance = f"{var.name} = {self._expr(op('add', var, 1))}"
        else:
            advance = f"{var.name} += {self._expr(loop.step)}"
        start = self._declare("variable", var, self._expr(loop.start))
        with self._inside(f"for ({start}; {self._expr(op(loop.relation, var, loop.stop))}; {advance})"):
            self._statements(loop.body)

    # Memory. Indices are one for each axis, or a single flat one.

    def _access(self, access: Access) -> None:
        self._used.add(access.array.name)
        if access.op not in ("load", "store"):
            self._atomic(access)
        elif access.items == 4:
            self._four(access)
        elif access.op == "load":
            self._assign(access.targets[0], self._load(access.array, access.indices))
        else:
            self._store(access.array, access.indices, self._expr(access.values[0]))

    def _four(self, access: Access) -> None:
        flat, array = flat_index(access.array, access.indices), flattened(access.array)
        first = ir.Var(flat.type, self._let(flat.type, "at", self._expr(flat)))  # A target may be part of the index.
        for k, target in enumerate(access.targets):
            self._assign(target, self._load(array, [index_op("+", first, k)]))
        for k, value in enumerate(access.values):
            self._store(array, [index_op("+", first, k)], self._expr(value))

    def _item(self, array: ir.Array, indices: Sequence[ir.Expr]) -> str:
        return f"{array.name}[{self._expr(flat_index(array, indices))}]"

    def _load(self, array: ir.Array, indices: Sequence[ir.Expr]) -> str:
        return self._unpack(array.dtype, self._item(array, indices))

    def _store(self, array: ir.Array, indices: Sequence[ir.Expr], value: str) -> None:
        self._line(f"{self._item(array, indices)} = {self._pack(array.dtype, value)};")

    def _unpack(self, dtype: str, stored: str) -> str:
        if dtype == "float16":
            return self._apply("unpack", "float32", ["uint16"], stored)
        return f"{stored} != 0" if dtype == "bool" else stored

    def _pack(self, dtype: str, value: str) -> str:
        if dtype == "float16":
            return self._apply("pack", "uint16", ["float32"], value)
        return self._apply("cast", dtype, ["int32"], value) if dtype in ir.NARROW else value

    def _atomic(self, access: Access) -> None:
        array, key, values = access.array, f"atomic_{access.op}", [self._expr(value) for value in access.values]
        item = self._item(array, access.indices)
        # A form without a type is for the integers of 32 bits alone.
        if array.dtype in ("int32", "uint32") or self._entry("forms", f"{key}.{array.dtype}"):
            types = [(array.space, array.dtype), *[array.dtype] * len(values)]
            self._keep(access, self._apply(key, array.dtype, types, f"&{item}", *values))
            return
        if (feature := ATOMIC_FEATURES.get(array.dtype)) and not self._entry("forms", "atomic_cas.int64"):
            raise self._lacks(feature)
        pointer, address = self._pointer(array, word_of(array)), self._names.new("address")
        self._line(f"{pointer} {address} = ({pointer})&{item};")
        self._retry(access, values[0], f"*{address}", address)

    def _keep(self, access: Access, old: str) -> None:
        if access.targets:
            self._assign(access.targets[0], old)
        else:
            self._line(f"{old};")

    def _retry(self, access: Access, value: str, first_guess: str, address: str) -> None:
        """An atomic operation that has no form, by swapping the item's bits until no other thread has come between."""
        type, word = access.array.dtype, word_of(access.array)
        operand = ir.Var(type, self._let(type, "operand", value))
        bits = ir.Var(word, self._let(word, "old", first_guess, "variable"))
        old = ir.Bitcast(type, bits)
        new = operand if access.op == "exchange" else ir.Op(type, access.op, (old, operand))
        with self._inside(self._fill("forever", "")):
            seen, swapped = self._swap(access.array, address, bits.name, self._expr(ir.Bitcast(word, new)))
            self._line(f"if ({swapped}) {{ break; }}")
            self._line(f"{bits.name} = {seen};")
        for target in access.targets:
            self._assign(target, self._expr(old))

    def _swap(self, array: ir.Array, address: str, expected: str, new: str) -> tuple[str, str]:
        """Print one try at a compare-and-swap. Returns the value found there, and whether it was replaced."""
        word = word_of(array)
        swap = self._apply("atomic_cas", word, [(array.space, word), word, word], address, expected, new)
        seen = self._let(word, "seen", swap)
        return seen, f"{seen} == {expected}"


def word_of(array: ir.Array) -> str:
    """The integer type as which its items are swapped."""
    return "int64" if DTYPES[array.dtype].bits == 64 else "uint32"
