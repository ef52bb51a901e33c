"""One printer for all targets that look like C. A target is a subclass of `Printer` that says how it differs."""

import functools
import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

import numpy as np

from ..registry import CompileError
from . import clike_forms, ir, softmath
from .clike_facts import LIMITS
from .clike_lower import Lowering
from .clike_nodes import Access, CheckLoops, Count, Let, Names, Report, Step, Sync, plain

__all__ = ["Printer"]

_KINDS = {"int32": ("signed", "int"), "int64": ("signed", "int"), "uint32": ("int",)}
_KINDS |= dict.fromkeys(ir.FLOATS, ("float",))
_SHORT = {"int32": "i32", "uint32": "u32", "int64": "i64", "float32": "f32", "float64": "f64"}
# On float16 values these give one, and so need no rounding after.
_EXACT = ("neg", "abs", "min", "max", "floor", "ceil", "trunc", "round", "copysign")
_FIELD = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


class Printer:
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

    _indent: ClassVar[str] = "    "

    @classmethod
    def generate(cls, kernel: ir.Kernel) -> str:
        """The whole text of one kernel. Raises `CompileError` if it needs a type or form that the target lacks."""
        return cls(kernel)._text()

    def __init__(self, kernel: ir.Kernel) -> None:
        self._kernel = kernel
        self._block = kernel.info.block or (1, 1, 1)
        own = (each.name for each in (*kernel.params, *kernel.variables, *kernel.arrays))
        self._names = Names([kernel.info.entry, *own])
        self._failed = self._names.var("uint32", "failed")  # The last site that failed, plus one.
        self._functions: dict[tuple[str, ...], str] = {}
        self._definitions: list[str] = []
        self._used: set[str] = set()
        self._lines: list[str] = []
        self._depth = 0

    def _text(self) -> str:
        lowered = Lowering(self._kernel, self._names, warp=self.warp)
        body = self._body(lowered.body, (*self._kernel.variables, self._failed))
        parts = self._parts(lowered.arrays, body)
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
        return [self.prelude, *self._definitions, self._braced(head, [*filter(None, opening), *body])]

    def _body(self, steps: Sequence[Step], variables: Sequence[ir.Var]) -> list[str]:
        """The lines of a function, with the declarations that they need."""
        outer = self._lines, self._depth
        self._lines, self._depth = [], 0
        (self._main if self._failed in variables else self._steps)(steps)
        lines, (self._lines, self._depth) = self._lines, outer
        needed = [var for var in variables if var.name in self._used]
        return [self._declare("variable", var, self._literal(ir.Const(var.type, 0))) + ";" for var in needed] + lines

    def _main(self, steps: Sequence[Step]) -> None:
        self._steps(steps)

    def _braced(self, head: str, lines: Sequence[str]) -> str:
        return "\n".join([head + " {", *(self._indent + line for line in lines), "}"])

    def _list(self, params: Sequence[str]) -> str:
        if sum(map(len, params)) < 60:
            return ", ".join(params)
        return "".join(f"\n{self._indent}{param}," for param in params)[:-1] + "\n"

    # Tables.

    @classmethod
    @functools.cache
    def _entry(cls, table: str, key: str, type: str = "") -> str | None:
        keys = [*(f"{key}.{kind}" for kind in (type, *_KINDS.get(type, ()))), key]
        for entries in (vars(base).get(table, {}) for base in cls.__mro__):
            for each in keys:
                if each in entries:
                    return entries[each] and textwrap.dedent(entries[each]).strip()
        return None

    def _lacks(self, what: str) -> CompileError:
        info = self._kernel.info
        where = "".join(f" ({place})" for feature, place in info.requires if feature == _SHORT.get(what, what))
        return CompileError(
            f"kernel {info.name!r} needs {what}{where}, which {type(self).__name__} cannot print. "
            "Do without it, or choose another device."
        )

    def _type(self, type: str) -> str:
        """The name of the type that holds a value. A float16 is held, already rounded, in a float32."""
        if name := self._entry("types", _held(type)):
            return name
        raise self._lacks(type)

    def _stored(self, dtype: str) -> str:
        return self._type({"bool": "uint8", "float16": "uint16"}.get(dtype, dtype))

    def _pointer(self, array: ir.Array, dtype: str | None = None) -> str:
        return self._fill("pointer", array.space, T=self._stored(dtype or array.dtype))

    def _array(self, array: ir.Array) -> str:
        size = math.prod(int(extent.value) for extent in array.shape if isinstance(extent, ir.Const))
        return self._fill("array", array.space, T=self._stored(array.dtype), name=array.name, size=max(size, 1))

    def _declare(self, kind: str, var: ir.Var, value: str) -> str:
        return self._fill(kind, var.type, value, name=var.name)

    def _fill(self, key: str, type: str, *operands: str, **fields: object) -> str:
        """A form with its fields filled in, and its operands in brackets where they need them."""
        form = self._entry("forms", key, _held(type))
        if form is None:
            raise self._lacks("float16" if key in ("pack", "unpack") else f"{key} of {type}".removesuffix(" of "))

        def field(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if name in ("a", "b", "c"):
                return _bracketed(operands["abc".index(name)], form[: found.start()], form[found.end() :])
            return str(fields[name]) if name in fields else self._field(name, type, str(fields.get("result", type)))

        return _FIELD.sub(field, form)

    def _field(self, name: str, type: str, result: str) -> str:
        bits = 64 if type.endswith("64") else 32
        match name:
            case "T" | "R" | "U":
                return self._type({"T": type, "R": result, "U": f"uint{bits}"}[name])
            case "bits":
                return str(bits)
            case "min" | "max":
                return self._literal(ir.Const(result, LIMITS[result][name == "max"]))
            case "low" | "high":
                return self._literal(ir.Const(type, float(LIMITS[result][name == "high"] + (name == "high"))))
            case "pack":
                return self._function(name, "uint16", ["float32"])
            case "unpack":
                return self._function(name, "float32", ["uint16"])
            case "isnan":
                return self._function(name, "bool", [type])
        raise CompileError(f"a form of {self.__class__.__name__} has ${name}, which is no field. See clike.Printer.")

    def _apply(self, op: str, result: str, types: Sequence[str], *operands: str) -> str:
        form = self._entry("forms", op, _held(types[0]))
        if "return" in form if form is not None else op in softmath.OPERATORS and types[0] in ir.FLOATS:
            listed = ", ".join(_bracketed(operand, "f(", ",") for operand in operands)
            return f"{self._function(op, result, types)}({listed})"
        return self._fill(op, types[0], *operands, result=result)

    def _function(self, op: str, result: str, types: Sequence[str]) -> str:
        """The name of a function that applies a form, which this defines if it is new."""
        result, types = _held(result), [_held(type) for type in types]
        key = (op, result, *types)
        if key not in self._functions:
            ends = dict.fromkeys((types[0], result) if op in ("bitcast", "saturate") else types[:1])
            name = self._functions[key] = self._names.new("_".join([op, *(_SHORT.get(end, end) for end in ends)]))
            params = [ir.Var(type, letter) for type, letter in zip(types, "abc", strict=False)]
            if self._entry("forms", op, types[0]) is None and op in softmath.OPERATORS:
                lines = self._routine(softmath.routine(op, params))
            else:
                text = self._fill(op, types[0], "a", "b", "c", result=result)
                lines = text.splitlines() if "return" in text else [f"return {text};"]
            listed = ", ".join(self._fill("parameter", param.type, name=param.name) for param in params)
            head = self._fill("function", result, name=name, params=listed)
            self._definitions.append(self._braced(head, lines))
        return self._functions[key]

    def _routine(self, routine: softmath.Routine) -> list[str]:
        outer, self._used = self._used, set()
        kernel = ir.Kernel(type(self._kernel.info)("routine"), (), routine.variables, (), routine.body)
        names = Names(var.name for var in routine.variables)
        lowered = Lowering(kernel, names, warp=0)
        lines = [*self._body(lowered.body, routine.variables), f"return {self._expr(routine.result)};"]
        self._used = outer
        return lines

    # Expressions.

    def _expr(self, expr: ir.Expr) -> str:
        match expr:
            case ir.Const():
                return self._literal(expr)
            case ir.Var():
                self._used.add(expr.name)
                return expr.name
            case ir.Id():
                return self._fill(f"{expr.of}_id", "", axis=expr.axis, letter="xyz"[expr.axis])
        types, operands = [each.type for each in ir.operands(expr)], self._operands(expr)
        match expr:
            case ir.Select():
                return self._fill("select", expr.type, *operands)
            case ir.Cast():
                return self._cast(operands[0], types[0], expr.type)
            case ir.Bitcast():
                return operands[0] if types[0] == expr.type else self._apply("bitcast", expr.type, types, *operands)
        text = self._apply(expr.op, expr.type, types, *operands)
        return self._cast(text, "float32", "float16") if expr.type == "float16" and expr.op not in _EXACT else text

    def _operands(self, expr: ir.Expr) -> list[str]:
        return [self._expr(operand) for operand in ir.operands(expr)]

    def _cast(self, value: str, source: str, target: str) -> str:
        if target in (source, _held(source)):
            return value
        if target == "bool":
            return self._apply("ne", "bool", [source, source], value, self._literal(ir.Const(source, 0)))
        if target == "float16" and source == "float64":
            value, source = self._apply("round_to_odd", "float32", [source], value), "float32"
        elif target == "float16":  # An integer that float32 must round is infinite as a float16 either way.
            value, source = self._cast(value, source, "float32"), "float32"
        op = f"to_{target}"
        if self._entry("forms", op, _held(source)) is None:
            op = "saturate" if source in ir.FLOATS and target in ir.INTEGERS else "cast"
        return self._apply(op, target, [source], value)

    def _literal(self, const: ir.Const) -> str:
        type, value = _held(const.type), const.value
        if type == "bool":
            return "true" if value else "false"
        if type in ir.INTEGERS:
            if value < 0 and value == LIMITS[type][0]:  # Its digits alone do not fit the type.
                return f"{self._literal(ir.Const(type, value + 1))} - 1"
            digits = hex(int(abs(value))) if value >= 2**23 and type == "uint32" else str(int(abs(value)))
        elif math.isfinite(value):
            digits = str(np.dtype(type).type(abs(value)))
        else:
            word = "int64" if type == "float64" else "uint32"
            bits = ir.Const(word, int(np.dtype(type).type(value).view(word)))
            return f"{self._function('bitcast', type, [word])}({self._literal(bits)})"
        return ("-" if math.copysign(1, value) < 0 else "") + self._fill("literal", type, digits)

    # Statements.

    def _line(self, text: str) -> None:
        self._lines.append(self._indent * self._depth + text)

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
        self._line(f"{self._expr(target)} = {value};")

    def _steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            match step:
                case ir.Assign():
                    self._line(f"{self._expr(step.target)} = {self._expr(step.value)};")
                case Let():
                    self._line(self._declare("constant", step.target, self._expr(step.value)) + ";")
                case Access():
                    self._access(step)
                case ir.If():
                    self._if(step)
                case Count():
                    self._count(step)
                case ir.Loop():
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

    def _if(self, step: ir.If) -> None:
        head = f"if ({self._expr(step.condition)})"
        while True:
            with self._inside(head):
                self._steps(step.then)
            match step.otherwise:
                case [ir.If() as step]:
                    head = f"else if ({self._expr(step.condition)})"
                case rest:
                    break
        if rest:
            with self._inside("else"):
                self._steps(rest)

    def _count(self, step: Count) -> None:
        var, was_used = step.var, step.var.name in self._used
        if step.step is None:
            advance = f"{var.name} = {self._expr(ir.Op(var.type, 'add', (var, ir.Const(var.type, 1))))}"
        else:
            advance = f"{var.name} += {self._expr(step.step)}"
        start = self._declare("variable", var, self._expr(step.start))
        with self._inside(f"for ({start}; {self._expr(step.condition)}; {advance})"):
            self._steps(step.body)
        if not was_used:
            self._used.discard(var.name)  # The loop has declared it.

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
            self._line(f"{self._expr(access.targets[0])} = {self._load(access.array, access.index)};")
        else:
            self._store(access.array, access.index, self._expr(access.values[0]))

    def _four(self, access: Access) -> None:
        index = ir.Var("int32", self._let("int32", "at", self._expr(access.index)))  # A target may be part of it.
        for k, target in enumerate(access.targets):
            self._line(f"{self._expr(target)} = {self._load(access.array, plain('+', index, k))};")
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
            self._line(f"{self._expr(access.targets[0])} = {old};" if access.targets else f"{old};")
            return
        pointer, address = self._pointer(array, "uint32"), self._names.new("address")
        self._line(f"{pointer} {address} = ({pointer})&{item};")
        self._retry(access, values[0], f"*{address}", address)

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
            self._line(f"{self._expr(target)} = {self._expr(old)};")

    def _swap(self, address: str, expected: str, new: str) -> tuple[str, str]:
        """Print one try at a compare-and-swap. Returns the value found there, and whether it was replaced."""
        seen = self._let("uint32", "seen", self._fill("atomic_cas", "uint32", address, expected, new))
        return seen, f"{seen} == {expected}"


def _held(type: str) -> str:
    return "float32" if type == "float16" else type


_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def _bracketed(text: str, before: str, after: str) -> str:
    """An operand as it must stand between two parts of a form. Brackets stay wherever C and WGSL might disagree."""
    outline, found = text, 1
    while found:
        outline, found = _BRACKETS.subn("_", outline)
    operators = set(outline.split()[1::2])
    if before.endswith(("(", "[", ", ", " = ")) and after[:1] in ("", ")", "]", ",", ";") or before == after == "":
        bare = "<" not in operators or after[:1] != ","  # WGSL reads `f(a < b, c > d)` as a template.
    elif not operators:
        bare = before.endswith(" ") or (text[0] not in "-~!&*(" if before else after[0] == " " or text[0] != "-")
    elif (before, after[:3]) in (("", " + "), ("", " - ")):
        bare = operators <= {"+", "-", "*", "/"}
    elif before in ("$a + ", "$a - "):
        bare = operators <= {"*", "/"}
    else:
        joined = not before and operators == {after.split()[0]} <= {"*", "&&", "||", "&", "|"}
        bare = joined or (("&&" in before + after or "||" in before + after) and operators <= _COMPARED)
        bare = bare or (bool({*before.split(), *after.split()} & _COMPARISONS) and operators <= {"+", "-", "*", "/"})
    return text if bare else f"({text})"


_COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}
_COMPARED = _COMPARISONS | {"+", "-", "*", "/"}
