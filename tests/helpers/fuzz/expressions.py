"""Random expressions of a given type, as Python source."""

import math

from helpers.fuzz.numbers import DTYPES, FLOATS, RANGES

INTEGERS = ("i32", "u32", "i64")
NARROW = ("i8", "u8", "i16", "u16")

_NARROWER = {"i64": ["i32"], "f16": ["i32"], "f32": ["f16", "i32", "u32"], "f64": ["f16", "f32", "i32", "u32", "i64"]}
_SAME_WIDTH = {"i32": ["u32", "f32"], "u32": ["i32", "f32"], "f32": ["i32", "u32"], "i64": ["f64"], "f64": ["i64"]}
_FLOAT_EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 2.0, 255.5, 65504.0, 65520.0, 2049.0, 6e-8, 1e-5]
_FLOAT_EDGES += [
    2.0**24 + 1,
    2.0**31,
    -(2.0**31),
    2.0**32,
    2.0**63,
    -(2.0**63),
    1e30,
    1e-30,
    1e-40,
    3.4e38,
    88.5,
    -100.0,
]
_FLOAT_EDGES += [1e300, 1e-310, math.pi, math.pi / 2, math.inf, -math.inf, math.nan]
_UNARY = "sqrt rsqrt exp exp2 log log2 log10 sin cos tan tanh atan erf asin acos sinh cosh"


def value_type(type):
    return "i32" if type in NARROW else type


def random_number(rng, type, edges=0.4):
    """A Python number that `type` can hold or round. `edges` is the share of awkward ones."""
    if type == "bool":
        return rng.random() < 0.5
    if type in FLOATS:
        if rng.random() < edges:
            return rng.choice(_FLOAT_EDGES)
        return rng.choice([rng.randint(-40, 40) / 4, rng.uniform(-4, 4), rng.gauss(0, 1) * 10 ** rng.uniform(-4, 4)])
    low, high = RANGES[type]
    if rng.random() < edges:
        power = 2 ** rng.randrange(high.bit_length())
        value = rng.choice([0, 1, -1, low, high, low + 1, high - 1, 31, 32, 33, 63, 64, power, power - 1, -power, 768])
    else:
        value = rng.choice([rng.randint(-9, 9), rng.randint(-300, 300), rng.randint(low, high)])
    return (value - low) % (high - low + 1) + low


class Expressions:
    """The subclass supplies `variables` (name -> type), `load(type, depth)` and `call(type, depth)`."""

    def __init__(self, rng, types):
        self.rng, self.types = rng, types
        self.variables = {}
        self.exact = False  # Whether to leave out the float operations on which devices may differ.

    def pick(self, *options):
        """Call one of (weight, function), and others in turn while they give None."""
        while True:
            (make,) = self.rng.choices([make for _, make in options], [weight for weight, _ in options])
            if (made := make()) is not None:
                return made

    def of(self, kinds):
        """One of this kernel's types among `kinds`, or None."""
        found = [type for type in self.types if type in kinds]
        return self.rng.choice(found) if found else None

    def literal(self, type):
        value = random_number(self.rng, type)
        if type in FLOATS and not abs(value) <= float(FLOATS[type].max):
            return "math.nan" if value != value else "math.inf" if value > 0 else "(-math.inf)"
        if type in FLOATS and abs(value) < FLOATS[type].smallest_normal:  # Else it would widen its operation.
            value = float(DTYPES[type].type(value))
        return f"({value!r})" if repr(value)[0] == "-" else repr(value)

    def variable(self, type):
        names = [name for name, its in self.variables.items() if its == type]
        return self.rng.choice(names) if names else None

    def leaf(self, type):
        constant = self.literal(type)
        return self.pick(
            (6, lambda: self.variable(type)),
            (4, lambda: self.load(type, 0)),
            (1, lambda: constant if type == "bool" else f"al.{type}({constant})"),
        )

    def expression(self, type, depth):
        if depth <= 0 or self.rng.random() < 0.1:
            return self.leaf(type)
        depth -= 1
        own = self._boolean if type == "bool" else self._float if type in FLOATS else self._integer
        return self.pick(
            (20, lambda: own(type, depth)),
            (
                2,
                lambda: (
                    f"({self.expression(type, depth)} if {self.condition(depth)} else {self.expression(type, depth)})"
                ),
            ),
            (3, lambda: self._cast(type, depth)),
            (2, lambda: self.load(type, depth)),
            (2, lambda: self.call(type, depth)),
        )

    def condition(self, depth):
        if self.rng.random() < 0.15:
            return self._decisive(self.of(INTEGERS + tuple(FLOATS)), depth)
        return self._boolean("bool", depth)

    def _decisive(self, type, depth):
        """An expression on which a decision hangs."""
        was, self.exact = self.exact, self.exact or self.rng.random() < 0.7
        made = self.expression(type, depth)
        self.exact = was
        return made

    def _operands(self, type, depth, make=None):
        """Two, of which one has the type and the other takes it."""
        make, narrower = make or self.expression, self.of(_NARROWER.get(type, ()))
        other = self.pick(
            (6, lambda: make(type, depth)),
            (3, lambda: self.literal(type)),
            (1, lambda: narrower and make(narrower, depth)),
            (0.5, lambda: f"({self.rng.randrange(9)} if {self.condition(0)} else {self.rng.randrange(9)})"),
        )
        pair = [make(type, depth), other]
        return pair if self.rng.random() < 0.7 else pair[::-1]

    def _binary(self, type, depth, symbols):
        return "({} {symbol} {})".format(*self._operands(type, depth), symbol=self.rng.choice(symbols.split()))

    def _function(self, names, *args):
        name = self.rng.choice(names.split())
        in_math = name in _UNARY and hasattr(math, name) and "f64" not in self.types  # Those of `math` would give f64.
        homes = ["al."] + [""] * (name in ("abs", "min", "max")) + ["math."] * in_math
        return f"{self.rng.choice(homes)}{name}({', '.join(args)})"

    def _cast(self, type, depth):
        to = self.rng.choice(NARROW) if type == "i32" and self.rng.random() < 0.3 else type
        if self.rng.random() < 0.15 and (source := self.of(_SAME_WIDTH.get(type, ()))):
            if source not in FLOATS or not self.exact:
                return f"al.bitcast({self.leaf(source)}, al.{type})"
            return None
        value = self._decisive(self.rng.choice(self.types), depth)
        return f"bool({value})" if type == "bool" else f"al.{to}({value})"

    def _integer(self, type, depth):
        def e():
            return self.expression(type, depth)

        rng = self.rng
        return self.pick(
            (8, lambda: self._binary(type, depth, "+ - * & | ^")),
            (4, lambda: self._binary(type, depth, "// %")),
            (1, lambda: f"({e()} {rng.choice(['//', '%'])} {rng.choice([1, 2, 3, 7, 8, 10, 256, 768])})"),
            (1, lambda: f"al.{type}{self._binary(type, depth, '<< >>')}"),
            (2, lambda: f"({e()} {rng.choice(['<<', '>>'])} {rng.choice([rng.randrange(70), f'({e()} % 70)'])})"),
            (2, lambda: f"({rng.choice('-~')}{e()})"),
            (2, lambda: self._function("abs popcount clz", e())),
            (2, lambda: self._function("min max", *self._operands(type, depth))),
            (0.5, lambda: self._function("clamp min max", e(), e(), e())),
            (0.5, lambda: f"({e()} ** {rng.choice([rng.randrange(6), f'({e()} & 7)'])})"),
            (0.5, lambda: f"({e()} + {self.expression('bool', depth)})"),
            (0.5, lambda: f"({self.leaf(type)}, {self.leaf(type)}, {self.leaf(type)})[{self.leaf('i32')} % 3]"),
            (type == "i32", lambda: self._function("dot4", *(e() for _ in range(rng.randint(2, 3))))),
        )

    def _float(self, type, depth):
        def e():
            return self.expression(type, depth)

        loose, whole = not self.exact, self.of(INTEGERS)
        return self.pick(
            (1, lambda: f"(-{e()})"),
            (3, lambda: self._function("abs floor ceil trunc round", e())),
            (2, lambda: self._function("min max", *self._operands(type, depth))),
            (0.5, lambda: self._function("clamp", e(), e(), e())),
            (2, lambda: self._binary(type, 0, "+ - *")),
            (loose, lambda: self._function("copysign", e(), e())),
            (5 * loose, lambda: self._binary(type, depth, "+ - * /")),
            (loose, lambda: self._binary(type, 0, "// %")),
            (loose, lambda: self._function("fma", e(), e(), e())),
            (5 * loose, lambda: self._function(_UNARY, self.expression(type, min(depth, 1)))),
            (1.5 * loose, lambda: self._function("atan2 pow hypot", self.leaf(type), self.leaf(type))),
            (0.5 * loose, lambda: f"({self.leaf(type)} ** {self.rng.choice([2, 3, 5, -1, -2, 1.5])})"),
            (loose and type == "f32", lambda: f"({self._as_f32(whole, depth)} / {self.expression(whole, depth)})"),
        )

    def _as_f32(self, type, depth):
        return f"al.f32({self.expression(type, depth)})"

    def _boolean(self, type, depth):
        def e():
            return self.expression("bool", depth)

        def sign():
            return self.rng.choice(["==", "!=", "<", "<=", ">", ">="])

        number, real = self.of(INTEGERS + tuple(FLOATS)), self.of(FLOATS)
        return self.pick(
            (8, lambda: "({} {sign} {})".format(*self._operands(number, depth, self._decisive), sign=sign())),
            (2, lambda: f"({self.expression('i32', depth)} % {self.rng.randint(2, 5)} {sign()} 1)"),
            (1, lambda: f"({self.leaf(number)} {sign()} {self._decisive(number, depth)} {sign()} {self.leaf(number)})"),
            (3, lambda: f"({e()} {self.rng.choice(['and', 'or', 'and', 'or', '&', '|', '^', '==', '!='])} {e()})"),
            (1, lambda: f"(not {e()})"),
            (1, lambda: real and self._function("isnan isinf isfinite", self._decisive(real, depth))),
        )
