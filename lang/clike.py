"""One printer for all targets that look like C. A target is a subclass of `Printer` that says how it differs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from ..devices import FunctionInfo
from . import clike_forms, ir
from .clike_lower import Lowering
from .clike_nodes import Access, Branch, CheckLoops, Count, Forever, Let, Names, Report, Step, Sync, array_size, plain
from .clike_values import INDENT, ValuePrinter, braced
from .passes import softmath

__all__ = ["Printer"]


class Printer(ValuePrinter):
    """Turns an `ir.Kernel` into C99, or C++, with exactly the IR's meaning. `MyPrinter.generate` is a generator.

    A subclass sets the four attributes below. Its `types` and `forms` are added to those that it inherits.

    A form is a template under a key. For an operator of the IR on int32, the keys tried are "add.int32", "add.signed",
    "add.int" and "add"; uint32 is only "int", and the floats are "float". A subclass's keys all come before its base's.
    `$a`, `$b` and `$c` are the operands, each to be used once; `$T` is their type, `$U` the unsigned type of that
    width, `$bits` the width, and `$R` the result's type. A form that has `return` in it is the body of a function of
    `a`, `b` and `c`, which is printed if it is used. A form of None takes away the inherited one: a function of
    floats is then printed from `softmath`, and anything else is a `CompileError` in the kernels that need it.

    Plain C has a form for every operator, and for these:

        kernel          void $name($params)                 also $x, $y, $z and $threads, of the block
        function        static inline $R $name($params)
        pointer         $T*                                 or by space: "pointer.global" and "pointer.shared"
        array.local     $T $name[$size] = {0};
        bitcast         through a union                     by the operand's type
        to_int32 ...    a cast that saturates               by the operand's type

    It has none for these, which OpenCL C would spell so:

        local_id        (int)get_local_id($axis)            also $letter: x, y or z
        block_id        (int)get_group_id($axis)
        array.shared    __local $T $name[$size];
        barrier         barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);        "barrier.shared" may be cheaper
        atomic_add ...  atomic_add($a, $b)                  $a is the item's address; float32 defaults to a loop
        atomic_cas      atomic_cmpxchg($a, $b, $c)
        pack, unpack    from float32 to the uint16 bits of the nearest float16, and back; only for float16
        shuffle_xor     the $a of the lane whose number differs in the bits $b; only with a `warp`

    The kernel takes each of `kernel.params` in order: a pointer, or a scalar at its own width (bool as a byte).
    """

    prelude: ClassVar[str] = "#include <stdbool.h>\n#include <tgmath.h>"  # The text starts with this.
    types: ClassVar[Mapping[str, str | None]] = clike_forms.TYPES  # By NumPy's names. None: the target lacks it.
    forms: ClassVar[Mapping[str, str | None]] = clike_forms.FORMS
    warp: ClassVar[int] = 0  # Threads in a row that can shuffle. With 0, reductions go through shared memory.

    @classmethod
    def generate(cls, kernel: ir.Kernel) -> str:
        """The whole text of one kernel. Raises `CompileError` if it needs a type or form that the target lacks."""
        return cls(kernel)._text()

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._block = kernel.info.block or (1, 1, 1)
        self._failed = self._names.var("uint32", "failed")  # The last site that failed, plus one.
        self._named: set[str] = set()  # Variables that are declared where they are set.
        self._lines: list[str] = []
        self._depth = 0

    def _text(self) -> str:
        lowered = Lowering(self._kernel, self._names, self.warp, lambda op, type: self._entry("forms", op, type))
        self._named = lowered.named
        self._steps(lowered.body)
        parts = self._parts(lowered.arrays, self._declared((*self._kernel.variables, self._failed)))
        return "\n\n".join(part for part in parts if part) + "\n"

    def _parts(self, arrays: Sequence[ir.Array], body: Sequence[str]) -> list[str]:
        params, opening = [], [self._array(array) for array in arrays]
        for param in self._kernel.params:
            if isinstance(param, ir.Array):
                params.append(f"{'' if param.writable else 'const '}{self._pointer(param)} {param.name}")
                if param.offset and param.name in self._used:
                    opening.append(self._fill("offset", "", param.name, param.offset.name))
            elif param.type in ("bool", "float16"):
                bits = self._names.new(f"{param.name}_bits")
                params.append(f"{self._stored(param.type)} {bits}")
                opening.append(self._declare("constant", param, self._unpack(param.type, bits)) + ";")
            else:
                params.append(f"{self._type(param.type)} {param.name}")
        fields = dict(zip("xyz", self._block, strict=True), threads=math.prod(self._block))
        head = self._fill("kernel", "", name=self._kernel.info.entry, params=self._list(params), **fields)
        return [self.prelude, *self._definitions, braced(head, [*filter(None, opening), *body])]

    def _declared(self, variables: Sequence[ir.Var]) -> list[str]:
        """The lines so far, after the declarations that they need."""
        needed = (var for var in variables if var.name in self._used and var.name not in self._named)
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
        return self._type({"bool": "uint8", "float16": "uint16"}.get(dtype, dtype))

    def _pointer(self, array: ir.Array, dtype: str | None = None) -> str:
        return self._fill("pointer", array.space, T=self._stored(dtype or array.dtype))

    def _array(self, array: ir.Array) -> str:
        size = max(array_size(array), 1)
        return self._fill("array", array.space, T=self._stored(array.dtype), name=array.name, size=size)

    def _declare(self, kind: str, var: ir.Var, value: str) -> str:
        return self._fill(kind, var.type, value, name=var.name)

    def _routine(self, routine: softmath.Routine) -> list[str]:
        kernel = ir.Kernel(FunctionInfo("routine"), (), routine.variables, (), routine.body)
        lowered = Lowering(kernel, Names(var.name for var in routine.variables))
        outer = self._lines, self._depth, self._used, self._named
        self._lines, self._depth, self._used, self._named = [], 0, set(), lowered.named
        self._steps(lowered.body)
        self._line(f"return {self._expr(routine.result)};")
        lines = self._declared(routine.variables)
        self._lines, self._depth, self._used, self._named = outer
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
        var = self._names.var(type, hint)
        self._line(self._declare(kind, var, value) + ";")
        return var.name

    def _assign(self, target: ir.Var, value: str) -> None:
        if target.name in self._named:
            self._line(self._declare("constant", target, value) + ";")
        else:
            self._line(f"{self._expr(target)} = {value};")

    def _steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            match step:
                case ir.Assign():
                    self._assign(step.target, self._expr(step.value))
                case Let():
                    self._line(self._declare("constant", step.target, self._expr(step.value)) + ";")
                case Access():
                    self._access(step)
                case Branch():
                    self._if(step)
                case Count():
                    self._count(step)
                case Forever():
                    with self._inside(self._fill("forever", "")):
                        self._steps(step.body)
                case Sync():
                    self._line(self._fill("barrier", step.space))
                case ir.Fail():
                    self._line(f"{self._expr(self._failed)} = {step.site + 1}u;")
                case CheckLoops():
                    self._check_loops(step.site)
                case Report():
                    self._report()
                case _:
                    self._line(type(step).__name__.lower() + ";")

    def _if(self, step: Branch) -> None:
        head = f"if ({self._expr(step.condition)})"
        while True:
            with self._inside(head):
                self._steps(step.then)
            match step.otherwise:
                case [Branch() as step]:
                    head = f"else if ({self._expr(step.condition)})"
                case rest:
                    break
        if rest:
            with self._inside("else"):
                self._steps(rest)

    def _count(self, step: Count) -> None:
        var = step.var
        if step.step is None:
            advance = f"{var.name} = {self._expr(ir.Op(var.type, 'add', (var, ir.Const(var.type, 1))))}"
        else:
            advance = f"{var.name} += {self._expr(step.step)}"
        start = self._declare("variable", var, self._expr(step.start))
        with self._inside(f"for ({start}; {self._expr(step.condition)}; {advance})"):
            self._steps(step.body)

    def _check_loops(self, site: int) -> None:
        """Only a target whose drivers cut loops short has anything to do."""

    def _report(self) -> None:
        status, base = self._kernel.status, self._kernel.site_base
        if status and base:
            code = ir.Op("uint32", "+", (ir.Cast("uint32", base), self._failed))
            code = ir.Cast(status.dtype, ir.Op("uint32", "-", (code, ir.Const("uint32", 1))))
            with self._inside(f"if ({self._expr(self._failed)} != 0u)"):
                self._access(Access("store", status, ir.Const("int32", 0), (code,)))

    # Memory.

    def _access(self, access: Access) -> None:
        self._used.add(access.array.name)
        if access.op not in ("load", "store"):
            self._atomic(access)
        elif len(access.targets + access.values) == 4:
            self._four(access)
        elif access.op == "load":
            self._assign(access.targets[0], self._load(access.array, access.index))
        else:
            self._store(access.array, access.index, self._expr(access.values[0]))

    def _four(self, access: Access) -> None:
        index = ir.Var("int32", self._let("int32", "at", self._expr(access.index)))  # A target may be part of it.
        for k, target in enumerate(access.targets):
            self._assign(target, self._load(access.array, plain("+", index, k)))
        for k, value in enumerate(access.values):
            self._store(access.array, plain("+", index, k), self._expr(value))

    def _item(self, array: ir.Array, index: ir.Expr) -> str:
        return f"{array.name}[{self._expr(index)}]"

    def _load(self, array: ir.Array, index: ir.Expr) -> str:
        return self._unpack(array.dtype, self._item(array, index))

    def _store(self, array: ir.Array, index: ir.Expr, value: str) -> None:
        self._line(f"{self._item(array, index)} = {self._pack(array.dtype, value)};")

    def _unpack(self, dtype: str, stored: str) -> str:
        if dtype == "float16":
            return self._apply("unpack", "float32", ["uint16"], stored)
        return f"{stored} != 0" if dtype == "bool" else stored

    def _pack(self, dtype: str, value: str) -> str:
        if dtype == "float16":
            return self._apply("pack", "uint16", ["float32"], value)
        return self._fill("cast", "int32", value, result=dtype) if dtype in ir.NARROW else value

    def _atomic(self, access: Access) -> None:
        array, op, values = access.array, f"atomic_{access.op}", [self._expr(value) for value in access.values]
        item = self._item(array, access.index)
        # A form without a type is for the integers alone.
        if array.dtype != "float32" or self._entry("forms", f"{op}.float32"):
            old = self._fill(op, array.dtype, f"&{item}", *values)
            self._keep(access, old)
            return
        pointer, address = self._pointer(array, "uint32"), self._names.new("address")
        self._line(f"{pointer} {address} = ({pointer})&{item};")
        self._retry(access, values[0], f"*{address}", address)

    def _keep(self, access: Access, old: str) -> None:
        if access.targets:
            self._assign(access.targets[0], old)
        else:
            self._line(f"{old};")

    def _retry(self, access: Access, value: str, first_guess: str, address: str) -> None:
        """An atomic operation on a float32, by swapping its bits until no other thread has come between."""
        operand = ir.Var("float32", self._let("float32", "operand", value))
        bits = ir.Var("uint32", self._let("uint32", "old", first_guess, "variable"))
        old = ir.Bitcast("float32", bits)
        new = operand if access.op == "exchange" else ir.Op("float32", access.op, (old, operand))
        with self._inside(self._fill("forever", "")):
            seen, swapped = self._swap(address, bits.name, self._expr(ir.Bitcast("uint32", new)))
            self._line(f"if ({swapped}) {{ break; }}")
            self._line(f"{bits.name} = {seen};")
        for target in access.targets:
            self._assign(target, self._expr(old))

    def _swap(self, address: str, expected: str, new: str) -> tuple[str, str]:
        """Print one try at a compare-and-swap. Returns the value found there, and whether it was replaced."""
        seen = self._let("uint32", "seen", self._fill("atomic_cas", "uint32", address, expected, new))
        return seen, f"{seen} == {expected}"
