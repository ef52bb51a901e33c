"""Arrays in WGSL, which has no bytes, no bools in memory, and atomics only in arrays of their own type."""

import contextlib

import numpy as np

from . import ir
from .clike import Printer
from .clike_nodes import Access, array_size, plain

_PACKED = ("bool", *ir.NARROW)  # These are parts of u32 words.

# A driver moves 16 bytes at once only in an array of vectors. That cannot reach the end of every binding, and on Metal
# a store to one lane may disturb the others. So it is a variant: a backend that finds it safe replaces each line that
# has a comment "wide:" by that comment.
_WIDE_ACCESSORS = {
    "get": """\
fn $name(at: i32) -> $T {
    return $array[at]; // wide: return $array[at >> 2u][at & 3];
}""",
    "set": """\
fn $name(at: i32, value: $T) {
    $array[at] = value; // wide: $array[at >> 2u][at & 3] = value;
}""",
    "get4": """\
fn $name(at: i32, aligned: bool) -> vec4<$T> {
    // wide: if (aligned || (at & 3) == 0) { return $array[at >> 2u]; }
    return vec4($one(at), $one(at + 1), $one(at + 2), $one(at + 3));
}""",
    "set4": """\
fn $name(at: i32, aligned: bool, four: vec4<$T>) {
    // wide: if (aligned || (at & 3) == 0) { $array[at >> 2u] = four; return; }
    $one(at, four.x); $one(at + 1, four.y); $one(at + 2, four.z); $one(at + 3, four.w);
}""",
}

# Likewise with "float atomics:", for a device that can add floats itself. Retrying takes time quadratic in the threads.
_FLOAT_ACCESSORS = {
    "get": """\
fn $name(at: i32) -> f32 {
    return bitcast<f32>(atomicLoad(&$array[at])); // float atomics: return atomicLoad(&$array[at]);
}""",
    "set": """\
fn $name(at: i32, value: f32) {
    atomicStore(&$array[at], bitcast<u32>(value)); // float atomics: atomicStore(&$array[at], value);
}""",
    "add": """\
fn $name(at: i32, value: f32) -> f32 {
    var old = atomicLoad(&$array[at]); // float atomics:
    loop { // float atomics:
        let sum = bitcast<u32>(bitcast<f32>(old) + value); // float atomics:
        let seen = atomicCompareExchangeWeak(&$array[at], old, sum); // float atomics:
        if (seen.exchanged) { break; } // float atomics:
        old = seen.old_value; // float atomics:
    } // float atomics:
    return bitcast<f32>(old); // float atomics: return atomicAdd(&$array[at], value);
}""",
}


class MemoryPrinter(Printer):
    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._atomics: set[str] = set()
        self._wide: set[str] = set()
        for stmt in ir.statements(kernel.body):
            if not isinstance(stmt, ir.Load | ir.Store | ir.Atomic) or stmt.array.space == "local":
                continue
            # Threads that write parts of one word must not undo each other, so packed arrays are atomic too.
            if isinstance(stmt, ir.Atomic) or (isinstance(stmt, ir.Store) and stmt.array.dtype in _PACKED):
                self._atomics.add(stmt.array.name)
            elif stmt.array.dtype.endswith("32"):
                items = stmt.targets if isinstance(stmt, ir.Load) else stmt.values
                self._wide |= {stmt.array.name} if len(items) == 4 else set()
        self._wide -= self._atomics
        atomics = [stmt for stmt in ir.statements(kernel.body) if isinstance(stmt, ir.Atomic)]
        self._float_sums = {s.array.name for s in atomics if (s.array.dtype, s.array.space) == ("float32", "global")}
        self._float_sums -= {stmt.array.name for stmt in atomics if stmt.op != "add"}

    def _array(self, array: ir.Array, binding: int = 0) -> str:
        def declaration(element: str, items: int) -> str:
            if array.space != "global":
                size = max(1, -(-array_size(array) // items))
                for length in self._inner_axes(array):
                    element, size = f"array<{element}, {length}>", size // length
                return self._fill("array", array.space, T=element, name=array.name, size=size)
            access = "read_write" if array.writable else "read"
            return f"@group(0) @binding({binding}) var<storage, {access}> {array.name}: array<{element}>;"

        element = self._element(array)
        line = declaration(element, _per_word(array))
        if array.name in self._float_sums:
            return f"{line} // float atomics: {declaration('atomic<f32>', 1)}"
        return f"{line} // wide: {declaration(f'vec4<{element}>', 4)}" if array.name in self._wide else line

    def _element(self, array: ir.Array) -> str:
        if array.name in self._atomics:
            return "atomic<i32>" if array.dtype == "int32" else "atomic<u32>"
        return "u32" if array.dtype in _PACKED else "f16" if array.dtype == "float16" else self._type(array.dtype)

    def _at(self, array: ir.Array, index: ir.Expr) -> ir.Expr:
        return plain("+", array.offset, index) if array.offset else index

    def _item(self, array: ir.Array, index: ir.Expr) -> str:
        if isinstance(index, ir.Op) and index.op == "place" and self._inner_axes(array):
            indices = index.args[1:]
        else:
            indices = (self._at(array, index),)
            for length in self._inner_axes(array):
                indices = (plain("/", indices[0], length), plain("%", indices[0], length), *indices[1:])
        return array.name + "".join(f"[{self._expr(each)}]" for each in indices)

    def _inner_axes(self, array: ir.Array) -> list[int]:
        """The lengths of the arrays within an array, innermost first.

        wgpu clamps each index. On a flat one, that keeps a driver from seeing that the items of a row are neighbours.
        """
        if array.space == "global" or array.dtype in _PACKED or array.name in self._wide or not array_size(array):
            return []
        return [int(extent.value) for extent in array.shape[:0:-1] if isinstance(extent, ir.Const)]

    def _read(self, array: ir.Array, item: str) -> str:
        return f"atomicLoad(&{item})" if array.name in self._atomics else item

    def _part(self, array: ir.Array, index: ir.Expr) -> tuple[str, str]:
        """The word that holds an item of a packed array, and the item's first bit in it."""
        at, count = self._let("uint32", "at", f"u32({self._expr(self._at(array, index))})"), _per_word(array)
        return f"{array.name}[{at} / {count}u]", f"({at} % {count}u) * {32 // count}u"

    def _accessor(self, array: ir.Array, kind: str) -> str:
        """The name of a function that accesses the array in the way of whichever variant is chosen."""
        text = (_WIDE_ACCESSORS if array.name in self._wide else _FLOAT_ACCESSORS)[kind]
        text = text.replace("$array", array.name).replace("$T", self._type(array.dtype))
        if kind.endswith("4"):
            text = text.replace("$one", self._accessor(array, kind[:-1]))
        return self._define(f"{array.name}_{kind}", text)

    def _load(self, array: ir.Array, index: ir.Expr) -> str:
        if array.name in self._wide or array.name in self._float_sums:
            return f"{self._accessor(array, 'get')}({self._expr(self._at(array, index))})"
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
        if array.name in self._wide or array.name in self._float_sums:
            self._line(f"{self._accessor(array, 'set')}({self._expr(self._at(array, index))}, {value});")
        elif array.dtype in _PACKED:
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
        if access.array.dtype in _PACKED:
            self._four_packed(access)
        elif access.array.name in self._wide:
            self._four_wide(access)
        else:
            super()._four(access)

    def _four_wide(self, access: Access) -> None:
        place = f"{self._expr(self._at(access.array, access.index))}, {str(access.aligned).lower()}"
        if access.op == "store":
            vector = f"vec4({', '.join(self._expr(value) for value in access.values)})"
            self._line(f"{self._accessor(access.array, 'set4')}({place}, {vector});")
            return
        name = self._names.new("four")
        self._line(f"let {name} = {self._accessor(access.array, 'get4')}({place});")
        for target, letter in zip(access.targets, "xyzw", strict=True):
            self._assign(target, f"{name}.{letter}")

    def _four_packed(self, access: Access) -> None:
        array, count = access.array, _per_word(access.array)
        bits, at = 32 // count, self._let("uint32", "at", f"u32({self._expr(self._at(array, access.index))})")
        words = [f"{array.name}[{at} / {count}u{f' + {k}u' if k else ''}]" for k in range(4 // count)]
        if access.op == "load":
            words = [self._let("uint32", "word", self._read(array, word)) for word in words]
            if (
                not access.aligned
            ):  # Shift the items to the start of the first word, from as far as the word of the last.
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
        with contextlib.nullcontext() if access.aligned else self._inside(f"if ({at} % {count}u == 0u)"):
            for k, word in enumerate(words):
                self._write(array, word, " | ".join(parts[k * count : (k + 1) * count]))
        if not access.aligned:
            with self._inside("else"):
                for k, value in enumerate(values):
                    self._store(array, plain("+", access.index, k), value)

    def _write(self, array: ir.Array, item: str, value: str) -> None:
        self._line(f"atomicStore(&{item}, {value});" if array.name in self._atomics else f"{item} = {value};")

    def _atomic(self, access: Access) -> None:
        array, values = access.array, [self._expr(value) for value in access.values]
        if array.name in self._float_sums:
            at = self._expr(self._at(array, access.index))
            self._keep(access, f"{self._accessor(array, 'add')}({at}, {values[0]})")
            return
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
