"""Random kernels that mix Python's own numbers with arrays of every width, as a scientist writes them.

Every number is positive and nothing is subtracted, so rounding errors stay small and a lost digit shows. An expression
is made for a column of the output, and holds nothing less precise than that column.
"""

import random
from dataclasses import dataclass

import numpy as np

THREADS, COLUMNS = 8, 6
# How near to Python each output must be. One rounding to f32 is 3,000 times the first.
TOLERANCES = {"out_f64": 1e-11, "out_f32": 1e-4, "out_f16": 1e-2, "out_i64": 0}

_SMALL, _LARGE = 2**15, 2**44  # The most that a small integer is, and an integer variable.
_HELPERS = """
@al.func
def blend(a, b=0.3):
    return a * 0.7 + b

@al.func
def damp(a: float, rate: float) -> float:
    if a > 1e9:
        return 0.1
    return a / (1 + rate)

@al.func
def stride(a: int, b) -> int:
    for _ in range(2):
        a += b
    return a

@al.func
def weight(i):
    if i % 3 == 0:
        return 0.1
    return 0.7 if i % 3 == 1 else 1 / 3
"""


@dataclass(frozen=True)
class Mixed:
    source: str
    arguments: dict
    features: tuple


def make_mixed(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    features = rng.choice([("f64",), ("i64",), ("f64", "i64"), ("f64", "i64"), ("f64", "i64", "f16"), ("f64", "f16")])
    arguments = {"dt": rng.uniform(0.1, 2), "n": rng.randrange(3, 30000)}
    arguments["in_i32"] = numbers.integers(1, 40, THREADS).astype("i4")
    for name in ("f32", *features):
        dtype = f"{name[0]}{int(name[1:]) // 8}"
        values = numbers.integers(1, _LARGE, THREADS) if name == "i64" else numbers.uniform(0.5, 2, THREADS)
        arguments |= {f"in_{name}": values.astype(dtype), f"out_{name}": np.zeros((THREADS, COLUMNS), dtype)}
    return Mixed(_Writer(rng, features).module(arguments), arguments, features)


class _Writer:
    """A variable's name says what it may become: `p` stays Python's float, `d` f64, `s` f32, `c` an integer."""

    def __init__(self, rng, features):
        self.rng, self.features, self.lines, self.counters = rng, features, [], []
        self.kinds = ["p", "s", *["d"] * ("f64" in features), *["c"] * ("i64" in features)]

    def module(self, arguments):
        rng = self.rng
        given = [f"{name}: Array{'2D' * (name[0] == 'o')}[{name[-3:]}]" for name in arguments if "_" in name]
        for kind in self.kinds:
            for k in range(2):
                whole = kind == "c" or rng.random() < 0.2
                self.line(1, f"{kind}{k} = {rng.randrange(1, 9) if whole else self.literal()}")
        self.statements(1, rng.randint(3, 6))
        for name in ("f32", *self.features):
            for column in range(COLUMNS):
                make = {"f64": self.double, "f32": self.single, "f16": self.half}.get(name)
                self.line(1, f"out_{name}[i, {column}] = {make(2) if make else self.long(2)[0]}")
        reals, wholes = tuple(rng.uniform(0.1, 3) for _ in range(3)), [rng.randrange(1, 2**40) for _ in range(3)]
        head = f"def k(dt: float, n: int, {', '.join(given)}):\n    i = al.global_id()"
        return "\n".join([f"REALS, WHOLES = {reals}, {wholes}", _HELPERS, head, *self.lines, ""])

    def line(self, depth, text):
        self.lines.append("    " * depth + text)

    def one(self, *makers):
        return self.rng.choice([make for make in makers if make])()

    def variable(self, kind):
        return kind in self.kinds and (lambda: f"{kind}{self.rng.randrange(2)}")

    def statements(self, depth, count):
        for _ in range(count):
            form = self.rng.choice(["set", "set", "add", "add", "swap", *["if", "for", "while"] * (depth < 3)])
            kind = self.rng.choice(self.kinds)
            name = self.variable(kind)()
            if form == "if":
                for head in (f"if {self.condition()}:", "else:")[: self.rng.randint(1, 2)]:
                    self.line(depth, head)
                    self.statements(depth + 1, self.rng.randint(1, 2))
            elif form in ("for", "while"):
                self.loop(depth, form)
            elif form == "swap":
                self.line(depth, f"{kind}0, {kind}1 = {kind}1, {kind}0")
            elif kind == "c":
                value = f"({name} + {self.long(1)[0]})" if form == "add" else self.long(2)[0]
                self.line(depth, f"{name} = {value} % {self.rng.randrange(_LARGE // 2, _LARGE)} + 1")
            else:
                value = {"p": self.plain, "d": self.double, "s": self.single}[kind](2)
                self.line(depth, f"{name} {'+' * (form == 'add')}= al.clamp({value}, 0.01, 9.7)")

    def loop(self, depth, form):
        name = f"j{depth}"
        if form == "for":
            steps = self.rng.choice(["range(1, i % 4 + 1)", "range(1, 3)", "al.unroll(1, 3)"])
            self.line(depth, f"for {name} in {steps}:")
        else:
            self.line(depth, f"{name} = 0")
            self.line(depth, f"while {name} < i % 3:")
            self.line(depth + 1, f"{name} += 1")
        self.counters.append(name)
        self.statements(depth + 1, self.rng.randint(1, 3))
        self.counters.pop()

    def condition(self):
        return self.one(
            lambda: f"i % {self.rng.randint(2, 3)} == 1",
            lambda: f"in_f32[i] > {self.rng.uniform(0.5, 2)}",
            lambda: f"i + 99999996 {self.rng.choice(['<', '<=', '==', '>'])} 1e8",
            "i64" in self.features and (lambda: f"in_i64[i] > {self.whole(1)[0]}"),
        )

    def literal(self):
        return self.rng.choice(["0.1", "0.7", "math.pi", "(1 / 3)", repr(self.rng.uniform(0.1, 3))])

    def small(self):
        return self.rng.choice(["(i + 1)", "n", "int(in_i32[i])", "len(in_i32)", "3", *self.counters])

    def whole(self, depth):
        """Python's int, and the most that it can be."""
        if depth <= 0:
            return self.one(
                lambda: (self.small(), _SMALL),
                lambda: (self.small(), _SMALL),
                lambda: (self.rng.choice(["100003", "10**10", "2**31", "3000000019"]), 2**34),
                lambda: ("WHOLES[i % 3]", 2**40),
                lambda: ("(1 << int(in_i32[i]))", 2**40),
                lambda: (f"(7 if {self.condition()} else 2**40)", 2**40),
                "f64" in self.features and (lambda: ("int(in_f64[i] * 1e12)", 2**41)),
            )
        return self.combined(self.whole(depth - 1), self.whole(depth - 1))

    def long(self, depth):
        """The same, or an i64."""
        if depth <= 0:
            return self.rng.choice([self.whole(0), ("in_i64[i]", _LARGE), (self.variable("c")(), _LARGE)])
        return self.combined(self.long(depth - 1), self.long(depth - 1))

    def combined(self, left, right):
        (a, most_a), (b, most_b) = left, right
        forms = [
            *[(f"({a} * {b})", most_a * most_b)] * 3,
            (f"({a} + {b})", most_a + most_b),
            (f"({a} // {b} + 1)", most_a + 1),
            (f"({a} % {b} + 1)", most_b),
            (f"{self.rng.choice(['min', 'max'])}({a}, {b})", max(most_a, most_b)),
            (f"({a} if {self.condition()} else {b})", max(most_a, most_b)),
            (f"stride({a}, {b})", most_a + 2 * most_b),
        ]
        return self.rng.choice([form for form in forms if form[1] < 2**62])

    def real(self, make, other, depth):
        a, b = make(depth - 1), other(depth - 1)
        a, b = (a, b) if self.rng.random() < 0.5 else (b, a)
        return self.rng.choice(
            [
                *(f"({a} {symbol} {b})" for symbol in "+*/*"),
                *(f"{name}({a}, {b})" for name in ("min", "max", "blend", "damp", "math.hypot")),
                *(f"{name}({a})" for name in ("math.sqrt", "math.log1p", "math.atan", "np.tanh", "blend", "float")),
                f"({a} if {self.condition()} else {b})",
                f"({a} ** {self.rng.choice([2, 0.5, -1, 0.3])})",
            ]
        )

    def plain(self, depth):
        """Python's float."""
        if depth > 0:
            return self.real(self.plain, self.plain, depth)
        wide, forms = "f64" in self.features, ["({} * 0.1)", "(1 / {})", "math.sqrt({})", "(in_i32[i] / {})"]
        return self.one(
            self.literal,
            self.variable("p"),
            lambda: self.rng.choice(["dt", "REALS[i % 3]", "REALS[1]", "weight(i)", "float(in_f32[i])"]),
            lambda: self.rng.choice(forms).format(self.small()),
            wide and (lambda: f"({self.whole(1)[0]} / {self.whole(1)[0]})"),
        )

    def double(self, depth):
        if depth > 0:
            return self.real(self.double, self.rng.choice([self.double, self.plain]), depth)
        return self.one(
            lambda: self.rng.choice(["in_f64[i]", "(in_f64[i] * in_f32[i])", "math.exp(in_f32[i])"]),
            self.variable("d"),
            lambda: self.plain(0),
            "i64" in self.features and (lambda: self.rng.choice(["({} / 7)", "math.sqrt({})"]).format(self.long(1)[0])),
        )

    def single(self, depth):
        if depth > 0:
            return self.real(self.single, lambda depth: self.rng.choice([self.single, self.plain])(0), depth)
        scaled = f"(in_f32[i] * ({self.small()} * 10**10) / 1e12)"
        return self.rng.choice(["in_f32[i]", self.variable("s")(), scaled])

    def half(self, depth):
        return f"in_f16[i] {self.rng.choice('+*/')} al.clamp({self.plain(depth - 1)}, 0.01, 9.7)"
