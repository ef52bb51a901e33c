"""Arrays in WGSL, which has no bytes, no bools in memory, and atomics only in arrays of their own type."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..clike import Printer
from ..clike.printer import word_of
from ..ir.build import op
from ..ir.tiles import Scratch
from ..ir.walk import extents, item_count
from ..passes.arithmetic import flat_index, index_op
from ..passes.nodes import Access, Table, flattened

_PACKED = ("bool", *ir.NARROW)  # These are parts of u32 words.

_Indices = Sequence[ir.Expr]

# For an array of vectors, in which a driver can move four items at once.
_WIDE_ACCESSORS = {
    "get": """\
fn $name(at: i32) -> $T {
    return $array[at >> 2u][at & 3];
}""",
    "set": """\
fn $name(at: i32, value: $T) {
    $array[at >> 2u][at & 3] = value;
}""",
    "get4": """\
fn $name(at: i32, aligned: bool) -> vec4<$T> {
    if (aligned || (at & 3) == 0) { return $array[at >> 2u]; }
    return vec4($one(at), $one(at + 1), $one(at + 2), $one(at + 3));
}""",
    "set4": """\
fn $name(at: i32, aligned: bool, four: vec4<$T>) {
    if (aligned || (at & 3) == 0) { $array[at >> 2u] = four; return; }
    $one(at, four.x); $one(at + 1, four.y); $one(at + 2, four.z); $one(at + 3, four.w);
}""",
}


def _four_wide(kernel: ir.Kernel) -> Iterator[ir.Array]:
    for stmt in ir.statements(kernel.body):
        match stmt:
            case ir.Load(targets=[_, _, _, _]) | ir.Store(values=[_, _, _, _]) if stmt.array.space != "local":
                yield stmt.array


class MemoryPrinter(Printer):
    def _prepare(self, kernel: ir.Kernel) -> None:
        """Choose the type of each array's elements."""
        accesses = [s for s in ir.statements(kernel.body) if isinstance(s, Access) and s.array.space != "local"]
        atomics = [each for each in accesses if each.op not in ("load", "store")]
        # Threads that write parts of one word must not undo each other, so packed arrays are atomic too.
        packed_stores = [each for each in accesses if each.op == "store" and each.array.dtype in _PACKED]
        self._atomics = {each.array.name for each in atomics + packed_stores}
        self._float_sums: set[str] = set()  # Arrays of atomic<f32>. Retrying takes time quadratic in the threads.
        if "atomic_f32" in self._target.features:
            floats = {
                each.array.name for each in atomics if (each.array.dtype, each.array.space) == ("float32", "global")
            }
            self._float_sums = floats - {each.array.name for each in atomics if each.op != "add"}
        # Those of the kernel as it was written: the stores that zero an array are no reason to reshape it.
        fours = set(_four_wide(self._kernel))
        fours = {array for array in fours if DTYPES[array.dtype].bits == 32 and array.name not in self._atomics}
        # On Metal, a store to one lane of a vector may rewrite its neighbours, which are other threads'.
        can = "vec4_storage" in self._target.features and "lane_stores" not in self._quirks
        worthwhile = can and any(array.space == "global" for array in fours)
        self._wide = {array.name for array in fours if worthwhile and not isinstance(array, Scratch)}
        # The buffers of a product keep their axes, and only the last is of vectors.
        factors = (each for each in fours if isinstance(each, Scratch) and extents(each)[-1] % 4 == 0)
        self._rows_of_vectors = {array.name for array in factors if "lane_stores" not in self._quirks}
        tables = [array for array in kernel.arrays if isinstance(array, Table)]
        starts = itertools.accumulate(map(item_count, tables), initial=0)
        self._table_starts = dict(zip(tables, starts, strict=False))  # They lie one after another in one buffer.
        self._tables = self._names.new("tables") if tables else ""

    def _has_tables(self) -> bool:
        """Only in a buffer. A constant array is copied for each thread, which lavapipe takes minutes over."""
        buffers = sum(isinstance(param, ir.Array) for param in self._kernel.params)
        return "table_buffer" in self._target.features and buffers < self._target.max_buffers

    def _table_buffer(self, binding: int) -> str:
        """The backend that has asked for it fills it from the comment."""
        words = b"".join(table.words for table in self._table_starts).hex()
        return f"@group(0) @binding({binding}) var<storage, read> {self._tables}: array<u32>; // Contents: {words}"

    def _array(self, array: ir.Array, binding: int = 0) -> str:
        element, items = self._element(array), 4 if array.name in self._wide else _per_word(array)
        if array.space == "global":
            access = "read_write" if array.writable else "read"
            return f"@group(0) @binding({binding}) var<storage, {access}> {array.name}: array<{element}>;"
        size = max(1, -(-item_count(array) // items))
        if array.name in self._rows_of_vectors:
            element, size = f"vec4<{element}>", size // 4
        for length in self._inner_axes(array):
            element, size = f"array<{element}, {length}>", size // length
        return self._fill("array", array.space, T=element, name=array.name, size=size)

    def _element(self, array: ir.Array) -> str:
        if array.name in self._wide:
            return f"vec4<{self._type(array.dtype)}>"
        if array.name in self._float_sums:
            return "atomic<f32>"
        if array.name in self._atomics:
            return f"atomic<{self._type('int32' if array.dtype == 'int32' else word_of(array))}>"
        return "u32" if array.dtype in _PACKED else "f16" if array.dtype == "float16" else self._type(array.dtype)

    def _at(self, array: ir.Array, indices: _Indices) -> ir.Expr:
        flat = flat_index(array, indices)
        return index_op("+", array.offset, flat) if array.offset else flat

    def _item(self, array: ir.Array, indices: _Indices) -> str:
        if isinstance(array, Table):
            return f"{self._tables}[{self._expr(index_op('+', indices[0], self._table_starts[array]))}]"
        if array.name in self._rows_of_vectors:
            return f"{self._vector(array, indices)}[{self._expr(op('and', indices[-1], 3))}]"
        inner = self._inner_axes(array)
        if not inner or len(indices) == 1:
            indices = (self._at(array, indices),)
            for length in inner:
                indices = (index_op("/", indices[0], length), index_op("%", indices[0], length), *indices[1:])
        return array.name + "".join(f"[{self._expr(each)}]" for each in indices)

    def _vector(self, array: ir.Array, indices: _Indices) -> str:
        return array.name + "".join(f"[{self._expr(each)}]" for each in (*indices[:-1], op(">>", indices[-1], 2)))

    def _inner_axes(self, array: ir.Array) -> list[int]:
        """The lengths of the arrays within an array, innermost first.

        wgpu clamps each index. On a flat one, that keeps a driver from seeing that the items of a row are neighbours.
        """
        if array.space == "global" or array.dtype in _PACKED or array.name in self._wide or not item_count(array):
            return []
        *outer, last = extents(array)
        return [*outer, last // 4 if array.name in self._rows_of_vectors else last][:0:-1]

    def _holds_bits(self, array: ir.Array) -> bool:
        """Whether its floats are in atomic integers."""
        return array.dtype in ir.FLOATS and array.name in self._atomics and array.name not in self._float_sums

    def _bitcast(self, type: str, value: str) -> str:
        return f"bitcast<{self._type(type)}>({value})"

    def _read(self, array: ir.Array, item: str) -> str:
        return f"atomicLoad(&{item})" if array.name in self._atomics else item

    def _part(self, array: ir.Array, indices: _Indices) -> tuple[str, str]:
        """The word that holds an item of a packed array, and the item's first bit in it."""
        at, count = self._let("uint32", "at", f"u32({self._expr(self._at(array, indices))})"), _per_word(array)
        return f"{array.name}[{at} / {count}u]", f"({at} % {count}u) * {32 // count}u"

    def _accessor(self, array: ir.Array, kind: str) -> str:
        text = _WIDE_ACCESSORS[kind].replace("$array", array.name).replace("$T", self._type(array.dtype))
        if kind.endswith("4"):
            text = text.replace("$one", self._accessor(array, kind[:-1]))
        return self._define(f"{array.name}_{kind}", text)

    def _load(self, array: ir.Array, indices: _Indices) -> str:
        if array.name in self._wide:
            return f"{self._accessor(array, 'get')}({self._expr(self._at(array, indices))})"
        if array.dtype in _PACKED:
            word, shift = self._part(array, indices)
            return self._extract(array, self._read(array, word), shift)
        item = self._read(array, self._item(array, indices))
        if self._holds_bits(array):
            return self._bitcast(array.dtype, item)
        return f"f32({item})" if array.dtype == "float16" else item

    def _extract(self, array: ir.Array, word: str, shift: str) -> str:
        bits = 32 // _per_word(array)
        if DTYPES[array.dtype].kind == "signed":
            return f"extractBits(i32({word}), {shift}, {bits}u)"
        part = f"extractBits({word}, {shift}, {bits}u)"
        return f"{part} != 0u" if array.dtype == "bool" else f"i32({part})"

    def _store(self, array: ir.Array, indices: _Indices, value: str) -> None:
        atomic = array.name in self._atomics
        if array.name in self._wide:
            self._line(f"{self._accessor(array, 'set')}({self._expr(self._at(array, indices))}, {value});")
        elif array.dtype in _PACKED:
            (word, shift), mask = self._part(array, indices), f"{2 ** (32 // _per_word(array)) - 1:#x}u"
            value = self._let(ir.value_type(array.dtype), "value", value)
            bits = self._let("uint32", "bits", f"(u32({value}) & {mask}) << ({shift})")
            if atomic:  # In this order, threads that store one value to one item do not disturb it.
                self._line(f"atomicAnd(&{word}, {bits} | ~({mask} << ({shift})));")
                self._line(f"atomicOr(&{word}, {bits});")
            else:
                self._line(f"{word} = ({word} & ~({mask} << ({shift}))) | {bits};")
        elif self._holds_bits(array):
            self._write(array, self._item(array, indices), self._bitcast(word_of(array), value))
        else:
            self._write(array, self._item(array, indices), f"f16({value})" if array.dtype == "float16" else value)

    def _four(self, access: Access) -> None:
        if access.array.dtype in _PACKED:
            self._four_packed(access)
        elif access.array.name in self._wide:
            self._four_wide(access)
        elif isinstance(access.array, Scratch):
            self._four_in_a_row(access)
        else:
            super()._four(access)

    def _four_wide(self, access: Access) -> None:
        place = f"{self._expr(self._at(access.array, access.indices))}, {str(access.aligned).lower()}"
        if access.op == "store":
            vector = f"vec4({', '.join(self._expr(value) for value in access.values)})"
            self._line(f"{self._accessor(access.array, 'set4')}({place}, {vector});")
            return
        name = self._names.new("four")
        self._line(f"let {name} = {self._accessor(access.array, 'get4')}({place});")
        for target, letter in zip(access.targets, "xyzw", strict=True):
            self._assign(target, f"{name}.{letter}")

    def _four_in_a_row(self, access: Access) -> None:
        array, (*row, first) = access.array, access.indices
        if array.name not in self._rows_of_vectors:
            for k, target in enumerate(access.targets):
                self._assign(target, self._load(array, [*row, index_op("+", first, k)]))
            for k, value in enumerate(access.values):
                self._store(array, [*row, index_op("+", first, k)], self._expr(value))
        elif access.values:
            self._line(f"{self._vector(array, access.indices)} = vec4({', '.join(map(self._expr, access.values))});")
        else:
            self._line(f"let {(name := self._names.new('four'))} = {self._vector(array, access.indices)};")
            for target, letter in zip(access.targets, "xyzw", strict=True):
                self._assign(target, f"{name}.{letter}")

    def _four_packed(self, access: Access) -> None:
        array, count = access.array, _per_word(access.array)
        bits, at = 32 // count, self._let("uint32", "at", f"u32({self._expr(self._at(array, access.indices))})")
        words = [f"{array.name}[{at} / {count}u{f' + {k}u' if k else ''}]" for k in range(4 // count)]
        if access.op == "load":
            words = [self._let("uint32", "word", self._read(array, word)) for word in words]
            if not access.aligned:  # Shift the items to the start of the first word, from as far as the last's.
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
                    self._store(flattened(array), [index_op("+", flat_index(array, access.indices), k)], value)

    def _write(self, array: ir.Array, item: str, value: str) -> None:
        self._line(f"atomicStore(&{item}, {value});" if array.name in self._atomics else f"{item} = {value};")

    def _atomic(self, access: Access) -> None:
        array, values = access.array, [self._expr(value) for value in access.values]
        address = f"&{self._item(array, access.indices)}"
        if access.op == "cas" or (self._holds_bits(array) and access.op != "exchange"):
            pointer = self._names.new("address")
            self._line(f"let {pointer} = {address};")
            if access.op != "cas":
                self._retry(access, values[0], f"atomicLoad({pointer})", pointer)
                return
            expected, new = (self._let(array.dtype, "operand", value) for value in values)
            old = self._let(array.dtype, "old", expected, "variable")
            with self._inside("loop"):  # WGSL's exchange may fail for no reason.
                seen, swapped = self._swap(array, pointer, expected, new)
                self._line(f"{old} = {seen};")
                self._line(f"if ({swapped} || {old} != {expected}) {{ break; }}")
            if not access.targets:
                return
        elif self._holds_bits(array):
            old = f"atomicExchange({address}, {self._bitcast(word_of(array), values[0])})"
            old = self._bitcast(array.dtype, old) if access.targets else old
        else:
            old = f"atomic{access.op.title()}({address}, {values[0]})"
        self._keep(access, old)

    def _swap(self, array: ir.Array, address: str, expected: str, new: str) -> tuple[str, str]:
        seen = self._names.new("seen")
        self._line(f"let {seen} = atomicCompareExchangeWeak({address}, {expected}, {new});")
        return f"{seen}.old_value", f"{seen}.exchanged"


def _per_word(array: ir.Array) -> int:
    return 4 // DTYPES[array.dtype].itemsize if array.dtype in _PACKED else 1
