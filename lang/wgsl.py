"""WGSL from the IR. The text is the same for every device, and right on each driver that we know."""

import contextlib
import itertools
from collections.abc import Sequence

import numpy as np

from . import ir, wgsl_forms
from .clike import Printer
from .clike_nodes import Access, Let, Step, array_size, plain
from .clike_values import braced

__all__ = ["generate"]

_PACKED = ("bool", *ir.NARROW)  # WGSL has no such arrays, so these are parts of u32 words.

_CUT_LOOPS = """\
// lavapipe allows a thread 65,535 turns in all, and from then on ends every loop after its first.
const LOOPS_MAY_BE_CUT = true;

fn $name(few: u32) -> bool {
    if (!LOOPS_MAY_BE_CUT) { return false; }
    var turns = 0u;
    while (turns < few) { turns++; }
    return turns < few;
}"""


class WgslPrinter(Printer):
    types = wgsl_forms.TYPES
    forms = wgsl_forms.FORMS

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._ids = {of: self._names.new(f"{of}_index") for of in ("local", "block")}
        self._sums: set[str] = set()  # Variables that have held a sum or a difference.
        # Threads that write parts of one word must not undo each other, so packed arrays are atomic too.
        self._atomics = {
            stmt.array.name
            for stmt in ir.statements(kernel.body)
            if isinstance(stmt, ir.Atomic)
            or (isinstance(stmt, ir.Store) and stmt.array.dtype in _PACKED and stmt.array.space != "local")
        }

    def _parts(self, arrays: Sequence[ir.Array], body: Sequence[str]) -> list[str]:
        buffers = [param for param in self._kernel.params if isinstance(param, ir.Array)]
        scalars = [param for param in self._kernel.params if isinstance(param, ir.Var)]
        shared = [
            f"@group(0) @binding({k}) var<storage, {'read_write' if array.writable else 'read'}> "
            f"{array.name}: array<{self._element(array)}>;"
            for k, array in enumerate(buffers)
        ]
        struct, opening = "", []
        if scalars:
            layout, uniform = self._names.new("Scalars"), self._names.new("scalars")
            fields = [f"{var.name}: {'u32' if var.type == 'bool' else self._type(var.type)}," for var in scalars]
            struct = braced(f"struct {layout}", fields)
            shared.append(f"@group(0) @binding({len(buffers)}) var<uniform> {uniform}: {layout};")
            for var in (var for var in scalars if var.name in self._used):
                source = {"bool": "uint32", "float16": "float32"}.get(var.type, var.type)
                opening.append(f"let {var.name} = {self._cast(f'{uniform}.{var.name}', source, var.type)};")
        for array in arrays:
            (shared if array.space == "shared" else opening).append(self._array(array))
        builtins = {"local": "local_invocation_id", "block": "workgroup_id"}
        params = [f"@builtin({builtins[of]}) {id}: vec3<u32>" for of, id in self._ids.items() if id in self._used]
        head = f"@compute @workgroup_size{self._block}\nfn {self._kernel.info.entry}({self._list(params)})"
        enable = "enable f16;" if any(array.dtype == "float16" for array in (*buffers, *arrays)) else ""
        return [enable, struct, "\n".join(shared), *self._definitions, braced(head, [*opening, *body])]

    def _element(self, array: ir.Array) -> str:
        if array.name in self._atomics:
            return "atomic<i32>" if array.dtype == "int32" else "atomic<u32>"
        return "u32" if array.dtype in _PACKED else "f16" if array.dtype == "float16" else self._type(array.dtype)

    def _array(self, array: ir.Array) -> str:
        size = -(-array_size(array) // _per_word(array))
        return self._fill("array", array.space, T=self._element(array), name=array.name, size=max(size, 1))

    # Expressions.

    def _expr(self, expr: ir.Expr) -> str:
        if isinstance(expr, ir.Id):
            self._used.add(self._ids[expr.of])
            return f"i32({self._ids[expr.of]}.{'xyz'[expr.axis]})"
        if isinstance(expr, ir.Op) and expr.op == "mul" and expr.type in ir.FLOATS:
            for factors in (expr.args, expr.args[::-1]):
                if factors[1] == ir.Const(expr.type, 0):
                    return super()._expr(ir.Op(expr.type, "times_zero", factors))
        return super()._expr(expr)

    def _operands(self, expr: ir.Expr) -> list[str]:
        texts, operands = super()._operands(expr), ir.operands(expr)
        # In a constant expression, overflow, NaN and infinity are errors. A call of our own function is not one.
        if all(isinstance(operand, ir.Const) for operand in operands):
            texts = [self._at_run_time(operand.type, text) for operand, text in zip(operands, texts, strict=True)]
        if isinstance(expr, ir.Op) and expr.op in ("sub", "div") and expr.type in ir.FLOATS:
            # A driver would cancel (a + b) - a, which is how a sum's rounding error is found, and a - a, even of NaN.
            hidden = [texts[0] == texts[1], False]
            for k, (operand, other) in enumerate((operands, operands[::-1]) if expr.op == "sub" else ()):
                hidden[k] |= self._is_sum(operand) and (self._is_sum(other) or not isinstance(other, ir.Op))
            for k in itertools.compress(range(2), hidden):
                texts[k] = self._apply("settled", expr.type, [expr.type], texts[k])
        return texts

    def _is_sum(self, expr: ir.Expr) -> bool:
        return expr.name in self._sums if isinstance(expr, ir.Var) else getattr(expr, "op", "") in ("add", "sub")

    def _steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            super()._steps([step])
            if isinstance(step, ir.Assign | Let) and self._is_sum(step.value):
                self._sums.add(step.target.name)

    def _at_run_time(self, type: str, text: str) -> str:
        return self._apply("run_time", type, [type], text)

    def _check_loops(self, site: int) -> None:
        if ("cut",) not in self._functions:
            name = self._functions["cut",] = self._names.new("loops_were_cut")
            self._definitions.append(_CUT_LOOPS.replace("$name", name))
        # The compiler must not know the count. No site's number is so large that this is anything but 4.
        assert self._kernel.site_base
        few = f"4u + u32(u32({self._expr(self._kernel.site_base)}) == 0xffffffffu)"
        with self._inside(f"if ({self._expr(self._failed)} == 0u && {self._functions['cut',]}({few}))"):
            self._steps([ir.Fail(site)])

    # Memory.

    def _at(self, array: ir.Array, index: ir.Expr) -> ir.Expr:
        return plain("+", array.offset, index) if array.offset else index

    def _item(self, array: ir.Array, index: ir.Expr) -> str:
        return super()._item(array, self._at(array, index))

    def _read(self, array: ir.Array, item: str) -> str:
        return f"atomicLoad(&{item})" if array.name in self._atomics else item

    def _part(self, array: ir.Array, index: ir.Expr) -> tuple[str, str]:
        """The word that holds an item of a packed array, and the item's first bit in it."""
        at, count = self._let("uint32", "at", f"u32({self._expr(self._at(array, index))})"), _per_word(array)
        return f"{array.name}[{at} / {count}u]", f"({at} % {count}u) * {32 // count}u"

    def _load(self, array: ir.Array, index: ir.Expr) -> str:
        if array.dtype in _PACKED:
            word, shift = self._part(array, index)
            return self._extract(array, self._read(array, word), shift)
        item = self._read(array, self._item(array, index))
        if array.dtype == "float32" and array.name in self._atomics:
            return f"bitcast<f32>({item})"
        return f"f32({item})" if array.dtype == "float16" else item

    def _extract(self, array: ir.Array, word: str, shift: str) -> str:
        bits = 32 // _per_word(array)
        if array.dtype.startswith("int"):
            return f"extractBits(i32({word}), {shift}, {bits}u)"
        part = f"extractBits({word}, {shift}, {bits}u)"
        return f"{part} != 0u" if array.dtype == "bool" else f"i32({part})"

    def _store(self, array: ir.Array, index: ir.Expr, value: str) -> None:
        atomic = array.name in self._atomics
        if array.dtype in _PACKED:
            (word, shift), mask = self._part(array, index), f"{2 ** (32 // _per_word(array)) - 1:#x}u"
            value = self._let(ir.value_type(array.dtype), "value", value)
            bits = self._let("uint32", "bits", f"(u32({value}) & {mask}) << ({shift})")
            if atomic:  # In this order, threads that store one value to one item do not disturb it.
                self._line(f"atomicAnd(&{word}, {bits} | ~({mask} << ({shift})));")
                self._line(f"atomicOr(&{word}, {bits});")
            else:
                self._line(f"{word} = ({word} & ~({mask} << ({shift}))) | {bits};")
        elif array.dtype == "float32" and atomic:
            self._write(array, self._item(array, index), f"bitcast<u32>({value})")
        else:
            self._write(array, self._item(array, index), f"f16({value})" if array.dtype == "float16" else value)

    def _four(self, access: Access) -> None:
        if access.array.dtype not in _PACKED:
            super()._four(access)
            return
        array, count = access.array, _per_word(access.array)
        bits, at = 32 // count, self._let("uint32", "at", f"u32({self._expr(self._at(array, access.index))})")
        words = [f"{array.name}[{at} / {count}u{f' + {k}u' if k else ''}]" for k in range(4 // count)]
        known = access.aligned and not array.offset
        if access.op == "load":
            words = [self._let("uint32", "word", self._read(array, word)) for word in words]
            if not known:  # Shift the items to the start of the first word, from as far as the word of the last.
                shift = self._let("uint32", "shift", f"({at} % {count}u) * {bits}u")
                later = [*words[1:], self._read(array, f"{array.name}[({at} + 3u) / {count}u]")]
                joined = (
                    f"({a} >> {shift}) | (({b} << 1u) << (31u - {shift}))" for a, b in zip(words, later, strict=True)
                )
                words = [self._let("uint32", "word", each) for each in joined]
            for k, target in enumerate(access.targets):
                self._assign(target, self._extract(array, words[k // count], f"{k % count * bits}u"))
            return
        values = [self._let(value.type, "value", self._expr(value)) for value in access.values]
        parts = [f"((u32({value}) & {2**bits - 1:#x}u) << {k % count * bits}u)" for k, value in enumerate(values)]
        with contextlib.nullcontext() if known else self._inside(f"if ({at} % {count}u == 0u)"):
            for k, word in enumerate(words):
                self._write(array, word, " | ".join(parts[k * count : (k + 1) * count]))
        if not known:
            with self._inside("else"):
                for k, value in enumerate(values):
                    self._store(array, plain("+", access.index, k), value)

    def _write(self, array: ir.Array, item: str, value: str) -> None:
        self._line(f"atomicStore(&{item}, {value});" if array.name in self._atomics else f"{item} = {value};")

    def _atomic(self, access: Access) -> None:
        array, values = access.array, [self._expr(value) for value in access.values]
        address = f"&{self._item(array, access.index)}"
        if access.op == "cas" or (array.dtype == "float32" and access.op != "exchange"):
            pointer = self._names.new("address")
            self._line(f"let {pointer} = {address};")
            if access.op != "cas":
                self._retry(access, values[0], f"atomicLoad({pointer})", pointer)
                return
            expected, new = (self._let(array.dtype, "operand", value) for value in values)
            old = self._let(array.dtype, "old", expected, "variable")
            with self._inside("loop"):  # WGSL's exchange may fail for no reason.
                seen, swapped = self._swap(pointer, expected, new)
                self._line(f"{old} = {seen};")
                self._line(f"if ({swapped} || {old} != {expected}) {{ break; }}")
            if not access.targets:
                return
        elif array.dtype == "float32":
            old = f"atomicExchange({address}, bitcast<u32>({values[0]}))"
            old = f"bitcast<f32>({old})" if access.targets else old
        else:
            old = f"atomic{access.op.title()}({address}, {values[0]})"
        self._keep(access, old)

    def _swap(self, address: str, expected: str, new: str) -> tuple[str, str]:
        seen = self._names.new("seen")
        self._line(f"let {seen} = atomicCompareExchangeWeak({address}, {expected}, {new});")
        return f"{seen}.old_value", f"{seen}.exchanged"


def _per_word(array: ir.Array) -> int:
    return 4 // np.dtype(array.dtype).itemsize if array.dtype in _PACKED else 1


def generate(kernel: ir.Kernel) -> str:
    """WGSL for one kernel. In group 0, its i-th array is binding i, and the next is a uniform of its scalars."""
    return WgslPrinter.generate(kernel)
