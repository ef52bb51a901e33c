"""Random kernels as Python source, with their arguments. None has a race, and each loop ends.

Every number has a type, or meets one at once: `mixed.py` tries those that have none.

Thread `t` of `n` owns `out[t, k]` or `out[k * n + t]` of each output, and reads inputs anywhere.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from helpers.fuzz.expressions import INTEGERS, NARROW, Expressions, random_number, value_type
from helpers.fuzz.numbers import DTYPES, FLOATS, RANGES

CELLS = 6  # Of each output, for each thread.
_ATOMIC = ("i32", "u32", "i64", "f32", "f64")
_BLOCKS = [(1,), (3,), (8,), (16,), (16,), (20,), (32,), (32,), (64,), (4, 4), (16, 2), (5, 3), (8, 2, 2), (2, 3, 4)]

_SCAN = """@al.func
def scan(rows, me, value):
    row, step = al.i32(0), al.i32(1)
    while step < rows.shape[1]:
        rows[row, me] = value
        al.barrier()
        if me >= step:
            value += rows[row, me - step]
        row, step = 1 - row, step * 2
    al.barrier()
    return value, value % 2 == 0
"""


@dataclass(frozen=True)
class Case:
    seed: int
    source: str
    arguments: dict  # Name -> (type, array); a scalar is an array with no axes.
    block: tuple
    threads: tuple
    together: bool  # Whether threads see one another's work.

    @property
    def grid(self):
        return tuple(-(-count // each) for count, each in zip(self.threads, self.block, strict=True))


def make_case(seed, edges=0.4):
    """The source depends only on the seed. `edges` is the share of awkward floats among the arguments."""
    writer, rng = _Writer(random.Random(seed)), random.Random(f"{seed} {edges}")
    source, arguments = writer.module(), {}
    for name, (type, shape) in writer.parameters.items():
        values = [random_number(rng, type, edges if type in FLOATS else 0.4) for _ in range(math.prod(shape))]
        with np.errstate(over="ignore"):
            array = np.array(values, DTYPES[type]).reshape(shape)
        arguments[name] = (type, np.zeros_like(array) if name.startswith("total") else array)
    return Case(seed, source, arguments, writer.block, writer.threads, writer.together)


def _annotation(type):
    return "bool" if type == "bool" else f"al.{type}"


class _Writer(Expressions):
    def __init__(self, rng):
        others = rng.sample(["u32", "u32", "f32", "f32", "f32", "i64", "f64", "f16"], rng.randint(1, 3))
        super().__init__(rng, ["i32", "bool", *dict.fromkeys(others)])
        self.barriers, self.atomics = rng.random() < 0.3, rng.random() < 0.25
        self.together = self.exact = self.barriers or self.atomics
        self.wild = rng.random() < 0.25  # Whether indices may be out of range.
        self.block = (*rng.choice(_BLOCKS), 1, 1)[:3]
        grid = [rng.randint(1, 3 if each > 1 or axis == 0 else 1) for axis, each in enumerate(self.block)]
        grid[0] = 1 if math.prod(grid) * math.prod(self.block) > 128 else grid[0]
        ragged = [0 if self.barriers else rng.choice([0, rng.randrange(each)]) for each in self.block]
        self.threads = tuple(g * b - r for g, b, r in zip(grid, self.block, ragged, strict=True))
        self.n, self.width = math.prod(self.threads), math.prod(self.block)

        self.parameters, self.lines, self.helpers, self.count = {}, [], [], 0
        stored = [*self.types[2:], "i32", rng.choice([*NARROW, "bool"])]
        for type in stored:
            self.parameters[f"in_{type}"] = (type, rng.choice([(self.n + 8,), (self.n + 8,), (5, 7), (3, 2, 6)]))
            self.parameters[f"out_{type}"] = (type, rng.choice([(self.n, CELLS), (CELLS * self.n,)]))
            self.parameters[f"s_{value_type(type)}"] = (value_type(type), ())
        self.arrays = {name: array for name, array in self.parameters.items() if array[1]}  # Those that may be used.
        self.assignable, self.declarations = [], []
        self.depth, self.in_loop, self.uniform, self.result = 1, False, True, None

    def module(self):
        rng = self.rng
        for _ in range(rng.choice([0, 1, 1, 2])):
            self._helper()
        self.variables = {name: type for name, (type, shape) in self.parameters.items() if not shape}
        x, y, _ = self.threads
        self.line("t = al.i32(al.global_id(0))" + f" + {x} * (al.global_id(1) + {y} * al.global_id(2))" * (x < self.n))
        x, y, _ = self.block
        rows = f" + {x} * (al.local_id(1) + {y} * al.local_id(2))"
        self.line("me = al.i32(al.local_id(0))" + rows * (x < self.width))
        uniform = f"al.{rng.choice(['block_id', 'block_id', 'grid_dim', 'block_dim'])}({rng.choice([0, 0, 1, 2])})"
        self.line(f"u = al.i32({uniform})")
        self.variables |= dict.fromkeys(("t", "me", "u"), "i32")
        if rng.random() < 0.4:
            type, shape = rng.choice(self.types + ["u8", "i16"]), rng.choice([(4,), (7,), (2, 5)])
            self.line(f"own = al.local({shape}, {_annotation(type)})")
            self.arrays["own"] = (type, shape)
        for type in self.types * 2:
            self._declare(type)
        self.statements(rng.randint(4, 9))
        for name in self.assignable:
            if out := self._array(self.variables[name], ("out",)):
                self.line(
                    f"{out}[{self._index(out, 0, cell=self.assignable.index(name) // len(self.types) % 3)}] = {name}"
                )
        checked = self.wild or rng.random() < 0.6
        signature = ", ".join(f"{name}: {self._parameter_type(name)}" for name in self.parameters)
        head = [f"@al.kernel(block={self.block}, checked={checked})", f"def fuzz({signature}):"]
        helpers = [text for *_, text in self.helpers] + [_SCAN] * any("scan(" in line for line in self.lines)
        return "\n".join(helpers + head + self.declarations + self.lines) + "\n"

    def _parameter_type(self, name):
        type, shape = self.parameters[name]
        return f"al.Array{['', '2D', '3D'][len(shape) - 1]}[{_annotation(type)}]" if shape else _annotation(type)

    def line(self, text):
        self.lines.append("    " * self.depth + text)
        return text

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    @contextmanager
    def changed(self, **state):
        """Set attributes for a while. Variables that are declared meanwhile end with it."""
        state = {"variables": dict(self.variables), "assignable": list(self.assignable)} | state
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def under(self, header, uniform=False, **state):
        self.line(header)
        return self.changed(depth=self.depth + 1, uniform=uniform and self.uniform, **state)

    # Helpers and arrays.

    def _helper(self):
        rng, name = self.rng, self.fresh("helper")
        result, scalars = rng.choice(self.types), {self.fresh("p"): rng.choice(self.types) for _ in range(2)}
        arrays = {each: self.arrays[each] for each in rng.sample(sorted(self.arrays), 2)}
        variables, lines = {**scalars, "t": "i32"}, ["@al.func"]
        with self.changed(variables=variables, assignable=list(scalars), arrays=arrays, lines=lines, result=result):
            given = [f"{p}: {_annotation(type)}" if rng.random() < 0.5 else p for p, type in scalars.items()]
            lines.append(f"def {name}({', '.join([*given, 't', *arrays])}):")
            with self.changed(uniform=False, atomics=False):
                self.statements(rng.randint(0, 2))
                self.line(f"return {self.expression(result, 2)}")
        self.helpers.append((name, result, list(scalars.values()), list(arrays), "\n".join(lines) + "\n"))

    def call(self, type, depth):
        usable = [h for h in self.helpers if h[1] == type and set(h[3]) <= self.arrays.keys()]
        if not usable:
            return None
        name, _, types, arrays, _ = self.rng.choice(usable)
        return f"{name}({', '.join([*(self.expression(each, depth - 1) for each in types), 't', *arrays])})"

    def _array(self, type, stems):
        found = [n for n, (its, _) in self.arrays.items() if value_type(its) == type and n.startswith(stems)]
        return self.rng.choice(found) if found else None

    def _within(self, count, depth):
        """An index below `count`, or in a wild kernel now and then any."""
        rng = self.rng

        def any_integer():
            return self.expression(self.of(INTEGERS), depth - 1) if depth else self.variable("i32")

        return self.pick(
            (3, lambda: str(rng.randrange(count))),
            (4, lambda: f"{any_integer()} % {count}"),
            (
                12 * (count >= self.n),
                lambda: rng.choice(["t", f"t + {rng.randint(0, count - self.n)}", f"{count - 1} - t"]),
            ),
            (
                self.wild,
                lambda: rng.choice([any_integer(), f"t + {rng.randint(-3, 12)}", f"{any_integer()} % {count + 2}"]),
            ),
        )

    def _index(self, name, depth, width=1, cell=None):
        shape = self.arrays[name][1]
        if not name.startswith("out"):
            return ", ".join(self._within(count, depth) for count in (*shape[:-1], shape[-1] - width + 1))
        if len(shape) == 2:
            return f"t, {self._within(CELLS - width + 1, depth) if cell is None else cell}"
        cell = self.rng.randrange(3, CELLS + self.wild) if cell is None else cell
        return f"{cell * self.n} + t"

    def load(self, type, depth):
        name = self._array(type, ("in", "in", "own", "shared") if self.rng.random() < 0.8 else ("out",))
        return name and f"{name}[{self._index(name, depth)}]"

    # Statements.

    def statements(self, count):
        rng, nests = self.rng, self.depth < 4
        for _ in range(count):
            self.pick(
                (2, lambda: self._declare(rng.choice(self.types))),
                (6, self._assign),
                (6, self._store),
                (1, self._four),
                (1, self._own_atomic),
                (3 * nests, self._if),
                (2 * nests, self._for),
                (1 * nests, self._while),
                (3 * self.in_loop, lambda: self._jump(rng.choice(["break", "continue"]))),
                (0.5 * (not self.barriers and not self.result), lambda: self._jump("return")),
                (2 * bool(self.result), lambda: self._jump(f"return {self.expression(self.result, 1)}")),
                (4 * self.atomics, self._atomic),
                (3 * (self.barriers and self.uniform), self._exchange),
                (6 * (self.barriers and self.uniform), self._collective),
                (1 * (self.barriers and self.uniform), self._exchange_globally),
                (1 * (self.barriers and self.uniform), self._scan),
                (0.3 * (self.barriers and self.uniform), lambda: self._jump("return", "(u + s_i32) % 4 == 1")),
                (2 * (self.barriers and self.uniform and nests), self._uniform_flow),
            )

    def _declare(self, type, value=None):
        name = self.fresh("v")
        self.line(f"{name} = {value or self.expression(type, 2)}")
        self.variables[name] = type
        self.assignable.append(name)
        return name

    def _symbol(self, type):
        symbols = "& | ^" if type == "bool" else "+ - *" if type in FLOATS else "+ - * // % & | ^ << >>"
        return self.rng.choice(symbols.split()) if self.rng.random() < 0.35 else ""

    def _assign(self):
        name = self.rng.choice(self.assignable)
        type, other = self.variables[name], self.rng.choice(self.assignable)
        if other != name and self.rng.random() < 0.2:
            second = name if self.variables[other] == type else self.expression(self.variables[other], 1)
            return self.line(f"{name}, {other} = {self.expression(type, 1)}, {second}")
        symbol = self._symbol(type)
        return self.line(f"{name} {symbol}= {self._value(type, bare=symbol or type not in ('i32', 'f32'))}")

    def _value(self, type, bare):
        if self.rng.random() < 0.1:
            return self.literal(type) if bare else f"al.{type}({self.literal(type)})"
        return self.expression(type, 3)

    def _store(self):
        type = self.rng.choice(self.types)
        if name := self._array(type, ("out", "own")):
            with self.changed(exact=self.exact and type not in FLOATS):
                return self.line(f"{name}[{self._index(name, 1)}] {self._symbol(type)}= {self.expression(type, 3)}")

    def _four(self):
        type = self.rng.choice(self.types)
        source, target = self._array(type, ("in", "own")), self._array(type, ("out", "own"))
        if source and target and (target == "own" or len(self.arrays[target][1]) == 2):
            names = [self.fresh("q") for _ in range(4)]
            self.line(f"{', '.join(names)} = al.load4({source}, ({self._index(source, 1, 4)}))")
            self.variables |= dict.fromkeys(names, type)
            values = ", ".join(self.rng.choice([name, self.expression(type, 1)]) for name in names[::-1])
            return self.line(f"al.store4({target}, ({self._index(target, 1, 4)}), ({values}))")

    def _jump(self, text, condition=None):
        with self.under(f"if {condition or self.condition(1)}:"):
            self.statements(self.rng.choice([0, 0, 1]))
            return self.line(text)

    def _if(self):
        heads = ["if", *["elif"] * self.rng.choice([0, 0, 1, 2]), *["else"] * self.rng.randint(0, 1)]
        for head in heads:
            with self.under("else:" if head == "else" else f"{head} {self.condition(2)}:"):
                self.statements(self.rng.randint(1, 2))
        return True

    def _for(self):
        rng, name, type = self.rng, self.fresh("k"), self.of(INTEGERS)
        low, high = RANGES[type]

        def small(type):
            return f"{self.expression(type, 1)} % {rng.randint(2, 5)}"

        type, steps = self.pick(
            (2, lambda: ("i32", f"range({rng.randint(0, 4)})")),
            (3, lambda: (type, f"range({small(type)})")),
            (1, lambda: ("i32", f"range({rng.randint(-2, 5)}, {small('i32')}, {rng.choice([-2, -1, 2, 3])})")),
            (2, lambda: ("i32", f"range({small('i32')}, {small('i32')}, (t + {small('i32')}) % 4 - 1)")),
            (1, lambda: (type, f"range({high - 4} + {small(type)}, {high}, {rng.choice([1, 3, high])})")),
            (type != "u32", lambda: (type, f"range({low} + {small(type)}, {low}, {rng.choice([-1, -3, low])})")),
            (1, lambda: (type, f"range({self.leaf(type)}, {self.leaf(type)}, {high // 2})")),
            (1, lambda: (None, f"al.unroll({rng.randint(1, 3)})")),
        )
        with self.under(f"for {name} in {steps}:", in_loop=True):
            self.variables[name if type in ("u32", "i64") else f"al.i32({name})"] = type or "i32"
            self.statements(rng.randint(1, 3))
        return True

    def _while(self):
        name, limit = self.fresh("w"), self.rng.randint(1, 4)
        self.line(f"{name} = al.i32(0)")
        self.variables[name] = "i32"
        forever = self.rng.random() < 0.3
        with self.under("while True:" if forever else f"while {name} < {limit} and {self.condition(1)}:", in_loop=True):
            self.line(f"{name} += 1")
            if forever:
                with self.under(f"if {name} > {limit}:"):
                    self.line("break")
            self.statements(self.rng.randint(1, 3))
        return True

    # Statements by which threads work together.

    def _summand(self, type):
        """Floats are small whole numbers, whose sum does not depend on the order."""
        return f"al.{type}({self.expression('i32', 2)} % 9 - 4)" if type in FLOATS else self.expression(type, 2)

    def _own_atomic(self):
        type = self.of(_ATOMIC)
        if (name := f"out_{type}") in self.arrays:
            op = self.rng.choice(
                ["add", "sub", "min", "max", "exchange"] + ["and", "or", "xor", "cas"] * (type not in FLOATS)
            )
            index = self._index(name, 1)
            expected = [self.rng.choice([f"{name}[{index}]", self.leaf(type)])] * (op == "cas")
            values = ", ".join([*expected, self.expression(type, 1)])
            return self._declare(type, f"al.atomic_{op}({name}, ({index}), {values})")

    def _atomic_call(self, type, op, name, count):
        op = self.rng.choice(["add", "sub"]) if op == "add" else op
        value = self._summand(type) if op in ("add", "sub") else self.expression(type, 2)
        return self.line(f"al.atomic_{op}({name}, {self._within(count, 1)}, {value})")

    def _atomic(self):
        type = self.of(_ATOMIC)
        op = self.rng.choice(["add", "add", "min", "max"] + ["and", "or", "xor", "ticket"] * (type not in FLOATS))
        name = f"{'total' if op in ('add', 'ticket') else 'best'}_{op}_{type}"
        if name not in self.parameters and len(self.parameters) > 17:
            return None
        self.parameters[name] = (type, (5,))
        if op == "ticket":  # Whoever gets which, each old value is seen once.
            return self.line(f"al.atomic_xor({name}, 1, al.atomic_add({name}, 0, 1) * 2654435)")
        return self._atomic_call(type, op, name, 5)

    def _exchange(self):
        rng, name = self.rng, self.fresh("shared")
        type = rng.choice([*self.types, *self.types, *NARROW])
        self.declarations.append(f"    {name} = al.shared({self.width + 2}, {_annotation(type)})")
        if type in _ATOMIC and rng.random() < 0.4:
            self._atomic_call(type, rng.choice(["add", "min", "max"]), name, self.width + 2)
        elif rng.random() < 0.3:
            with self.under(f"if {self.condition(1)}:"):
                self.line(f"{name}[{self.width} - me] = {self.expression(value_type(type), 2)}")
        else:
            self.line(f"{name}[me] = {self.expression(value_type(type), 2)}")
        self.line("al.barrier()")
        with self.changed(arrays=self.arrays | {name: (type, (self.width + 2,))}):
            target = self._target(type)
            self.line(f"{target} = {name}[{rng.choice(['me + 1', f'{self.width} - me', self._index(name, 1)])}]")
            self.statements(rng.randint(0, 1))
        return self.line("al.barrier()") if self.depth > 1 or rng.random() < 0.5 else True

    def _target(self, type):
        return self.rng.choice([each for each in self.assignable if self.variables[each] == value_type(type)])

    def _exchange_globally(self):
        """Read what the thread next along x, in the same block, has written."""
        name = self.rng.choice([each for each in self.arrays if each.startswith("out")])
        type, shape = self.arrays[name]
        if type in FLOATS:  # They may hold results on which devices differ.
            return None
        other = f"t - al.local_id(0) + (al.local_id(0) + 1) % {self.block[0]}"
        own, theirs = (f"{who}, 5" if len(shape) == 2 else f"{5 * self.n} + {who}" for who in ("t", other))
        self.line(f"{name}[{own}] = {self.expression(value_type(type), 2)}")
        self.line("al.barrier()")
        self.line(f"{self._target(type)} = {name}[{theirs}]")
        return self.line("al.barrier()")

    def _scan(self):
        """A helper that has barriers in a loop, takes a shared array and returns a tuple."""
        type, name = self.of(INTEGERS), self.fresh("shared")
        self.declarations.append(f"    {name} = al.shared((2, {self.width}), al.{type})")
        return self.line(f"{self._target(type)}, {self._target('bool')} = scan({name}, me, {self.expression(type, 2)})")

    def _collective(self):
        rng, op = self.rng, self.rng.choice(["block_sum", "block_min", "block_max", "block_scan", "shuffle", "ballot"])
        type = rng.choice(self.types) if op == "shuffle" else self.of(INTEGERS + tuple(FLOATS))
        width = rng.choice([f", {width}" for width in (1, 2, 4, 8, 16, 32) if self.width % width == 0])
        width = "" if rng.random() < 0.5 and (op != "ballot" or self.width <= 32) else width
        if op == "ballot":
            return self.line(f"{self._target('i32')} = al.i32(al.ballot({self.condition(2)}{width}))")
        value = self._summand(type) if op in ("block_sum", "block_scan") else self.expression(type, 2)
        source = f", {self.expression('i32', 1)}" * (op == "shuffle")
        return self.line(f"{self._target(type)} = al.{op}({value}{source}{width})")

    def _uniform_flow(self):
        count = f"{self.rng.choice(['u', 's_i32', '(u + s_i32)'])} % 3"
        header = self.rng.choice([f"if {count} != 1:", f"for {self.fresh('k')} in range({count} + 1):"])
        with self.under(header, uniform=True, in_loop=False):
            self.rng.choice([self._exchange, self._collective])()
            self.statements(self.rng.randint(0, 2))
            if header.startswith("for") and self.rng.random() < 0.3:
                with self.under("if u == 1:"):
                    self.line(self.rng.choice(["break", "continue"]))
                self._collective()
        return True
