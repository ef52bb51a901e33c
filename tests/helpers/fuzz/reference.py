"""Runs a kernel's source on Python's own interpreter, one thread after another, over `differential_numbers`."""

import ast
import collections
import functools
import itertools
import math
import operator
import re
import sys
import types

import numpy as np

from helpers.fuzz.numbers import (
    DTYPES,
    RANGES,
    Int,
    Machine,
    Real,
    apply,
    bitcast,
    cast,
    common_type,
    decide,
    flushed,
    from_numpy,
)

MAX_TURNS = 200_000
_LITERAL = re.compile(r"-?(?:[0-9][0-9.e+-]*|math\.inf|math\.nan)")
_COLLECTIVE = ("barrier", "block_sum", "block_min", "block_max", "block_scan", "shuffle", "ballot")
_FUNCTIONS = (
    "abs sqrt rsqrt exp exp2 log log2 log10 sin cos tan tanh atan atan2 erf pow floor ceil trunc round copysign"
)
_FUNCTIONS += " asin acos sinh cosh hypot"


class Invalid(Exception):
    """The kernel has no one meaning: it has a race or a divergent barrier, or it does not end."""


class Type:
    def __init__(self, name):
        self.name = name

    def __call__(self, x):
        return cast(x, self.name)


class Array:
    """Items are made when first used. Two threads may use one only with a barrier between, or in the same way."""

    def __init__(self, run, type, initial):
        self.type, self.initial, self.items = type, initial, {}
        self.shape = tuple(Int("i32", n) for n in initial.shape)
        self.size = Int("i32", initial.size)
        self._run, self._uses = run, collections.defaultdict(dict)

    def item(self, position):
        if position not in self.items:
            self.items[position] = from_numpy(self.initial[position], self.type)
        return self.items[position]

    def positions(self, index, how, width=1):
        """None, and the failure is noted, if any is out of range."""
        *first, last = map(operator.index, index if isinstance(index, tuple) else (index,))
        positions = [(*first, last + k) for k in range(width)]
        if not all(0 <= i < n for p in positions for i, n in zip(p, self.initial.shape, strict=True)):
            frame = sys._getframe()
            while frame.f_code.co_filename != "<kernel>":
                frame = frame.f_back
            self._run.failed_lines.add(frame.f_lineno)
            return None
        now = (self._run.block, self._run.phase, Machine.thread)
        for position in positions:
            uses = self._uses[position]
            for other in uses if how == "write" else uses.keys() - {how}:
                if any(b != now[0] or (phase == now[1] and t != now[2]) for b, phase, t in uses[other]):
                    raise Invalid(f"threads race to {how} and to {other} item {position}")
            uses.setdefault(how, set()).add(now)
        return positions

    def load(self, index, width):
        positions = self.positions(index, "read", width)
        return tuple(map(self.item, positions)) if positions else (cast(0, self.type),) * width

    def store(self, index, values):
        values = [cast(value, self.type) for value in values]
        self.items.update(zip(self.positions(index, "write", len(values)) or (), values, strict=False))

    def atomic(self, op, index, *values):
        values = [cast(value, self.type) for value in values]
        positions = self.positions(index, {"exchange": "write", "cas": "write", "sub": "add"}.get(op, op))
        if not positions:
            return cast(0, self.type)
        old = self.item(positions[0])
        if op == "exchange" or (op == "cas" and old == values[0]):
            self.items[positions[0]] = values[-1]
        elif self.type == "f32" and op in ("add", "sub"):  # CUDA flushes subnormals here.
            self.items[positions[0]] = flushed(apply(op, flushed(old), flushed(values[0])))
        elif op != "cas":
            self.items[positions[0]] = apply(op, old, values[0])
        return old

    def __getitem__(self, index):
        return self.load(index, 1)[0]

    def __setitem__(self, index, value):
        self.store(index, [value])


class _AsGenerators(ast.NodeTransformer):
    """A thread stops at each collective call by yielding, and so do the helpers that it calls."""

    def __init__(self, helpers):
        self._helpers = helpers

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        node.decorator_list, node.returns = [], None
        for parameter in node.args.args:
            parameter.annotation = None
        node.body.append(ast.Expr(ast.YieldFrom(ast.Tuple([], ast.Load()))))
        return node

    def visit_Assign(self, node):
        """A bare literal takes the type of the variable that it is assigned to."""
        self.generic_visit(node)
        target = node.targets[0]
        if isinstance(target, ast.Name) and _LITERAL.fullmatch(text := ast.unparse(node.value)):
            node.value = ast.parse(f"_like({target.id}, {text})", mode="eval").body
        return node

    def visit_While(self, node):
        self.generic_visit(node)
        node.body.insert(0, ast.parse("_turn()").body[0])
        return node

    def visit_Call(self, node):
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in _COLLECTIVE:
            return ast.Yield(node)
        return ast.YieldFrom(node) if isinstance(node.func, ast.Name) and node.func.id in self._helpers else node


class Run:
    """One launch. Afterwards, `arrays` hold its results, `failed_lines` its bad indices, `unsure` its vague threads."""

    def __init__(self, case, relaxed):
        Machine.relaxed, Machine.unsure = relaxed, set()
        self.unsure, self.failed_lines = Machine.unsure, set()
        self.block, self.phase, self._turns = None, 0, 0
        self._case, self._ids, self._shared = case, {}, {}
        tree = ast.parse(case.source)
        helpers = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
        scope = self._names()
        exec(compile(ast.fix_missing_locations(_AsGenerators(helpers).visit(tree)), "<kernel>", "exec"), scope)
        self.arrays, arguments = {}, []
        with np.errstate(all="ignore"):
            for name, (type, value) in case.arguments.items():
                if value.ndim:
                    self.arrays[name] = Array(self, type, value)
                arguments.append(self.arrays[name] if value.ndim else from_numpy(value, type))
            for self.block in itertools.product(*map(range, case.grid)):
                self._run_block(lambda: scope["fuzz"](*arguments))

    def _run_block(self, start):
        case, threads, self._shared = self._case, [], {}
        for z, y, x in itertools.product(*map(range, case.block[::-1])):
            place = [b * n + i for b, n, i in zip(self.block, case.block, (x, y, z), strict=True)]
            if all(map(operator.lt, place, case.threads)):
                number = (place[2] * case.threads[1] + place[1]) * case.threads[0] + place[0]
                threads.append((number, {"local_id": (x, y, z), "global_id": place}, start()))
        replies = [None] * len(threads)
        while True:
            requests = []
            for (Machine.thread, self._ids, thread), reply in zip(threads, replies, strict=True):
                try:
                    requests.append(thread.send(reply))
                except StopIteration:
                    requests.append(None)
            if not any(requests):
                return
            if len({request and request[0] for request in requests}) > 1:
                raise Invalid("threads do not all reach the same barrier")
            (_, op, width), values = requests[0][0], [request[1] for request in requests]
            self.phase += op is None
            groups = [values[i : i + (width or len(values))] for i in range(0, len(values), width or len(values))]
            replies = [reply for group in groups for reply in _replies(op, group)]

    def _turn(self):
        self._turns += 1
        if self._turns > MAX_TURNS:
            raise Invalid("a loop does not end")

    def _range(self, *ends):
        start, stop, step = map(operator.index, (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3])
        for value in range(start, stop, step) if step else ():
            self._turn()
            yield Int(common_type(ends), value)

    def _new_array(self, shape, type):
        return Array(self, type.name, np.zeros(shape, DTYPES[type.name]))

    def _shared_array(self, shape, type):
        line = sys._getframe(1).f_lineno
        return self._shared.get(line) or self._shared.setdefault(line, self._new_array(shape, type))

    def _names(self):
        def collective(op):
            return lambda x=None, width=None: ((sys._getframe(1).f_lineno, op, width), x)

        def extreme(op):
            return lambda *args: functools.reduce(functools.partial(apply, op), args)

        def test(holds):
            return lambda x: decide([holds(point) for point in x.points]) if isinstance(x, Real) else holds(0)

        def identifier(values):
            return lambda axis=0: Int("i32", values()[axis])

        al = {name: functools.partial(apply, name) for name in _FUNCTIONS.split()}
        al |= {name: Type(name) for name in DTYPES}
        al |= {name: test(getattr(math, name)) for name in ("isnan", "isinf", "isfinite")}
        al |= {f"block_{name}": collective(op) for name, op in (("sum", "add"), ("min", "min"), ("max", "max"))}
        al |= {"block_scan": collective("scan"), "ballot": collective("ballot")}
        al["shuffle"] = lambda x, source, width=None: ((sys._getframe(1).f_lineno, "shuffle", width), (x, source))
        for op in ("add", "sub", "min", "max", "and", "or", "xor", "exchange", "cas"):
            al[f"atomic_{op}"] = lambda array, *args, op=op: array.atomic(op, *args)
        al |= {
            "min": extreme("min"),
            "max": extreme("max"),
            "clamp": lambda x, low, high: apply("min", apply("max", x, low), high),
            "fma": lambda x, y, z: x * y + z,
            "popcount": lambda x: Int(x.type, _unsigned(x).bit_count()),
            "clz": lambda x: Int(x.type, int(x.type[1:]) - _unsigned(x).bit_length()),
            "dot4": lambda a, b, c=0: Int("i32", sum(map(operator.mul, _bytes(a), _bytes(b))) + operator.index(c)),
            "bitcast": lambda x, type: bitcast(x, type.name),
            "barrier": collective(None),
            "global_id": identifier(lambda: self._ids["global_id"]),
            "local_id": identifier(lambda: self._ids["local_id"]),
            "block_id": identifier(lambda: self.block),
            "block_dim": identifier(lambda: self._case.block),
            "grid_dim": identifier(lambda: self._case.grid),
            "shared": self._shared_array,
            "local": self._new_array,
            "load4": lambda array, index: array.load(index, 4),
            "store4": lambda array, index, values: array.store(index, values),
            "unroll": range,
            "inf": math.inf,
            "nan": math.nan,
        }
        module = types.SimpleNamespace(**al)
        builtins = {name: al[name] for name in ("abs", "min", "max", "round", "bool")}
        builtins["_like"] = lambda old, value: cast(value, old.type)
        return {"al": module, "math": module, "range": self._range, "_turn": self._turn, **builtins}


def _replies(op, group):
    """What each thread of a group gets from a collective call."""
    if op == "scan":
        return itertools.accumulate(group, functools.partial(apply, "add"))
    if op == "shuffle":
        return [group[operator.index(source) % len(group)][0] for _, source in group]
    if op == "ballot":
        return [Int("u32", sum(bool(vote) << k for k, vote in enumerate(group)))] * len(group)
    return [op and functools.reduce(functools.partial(apply, op), group)] * len(group)


def _unsigned(x):
    low, high = RANGES[x.type]
    return x.value % (high - low + 1)


def _bytes(x):
    return [Int("i8", x.value >> shift).value for shift in (0, 8, 16, 24)]


def differences(run, name, actual, owner):
    """Messages for the items of `actual` that the run does not allow, and how many items were truly put to the test.

    `owner(position)` is the thread that alone writes an item.
    """
    array, messages, tested = run.arrays[name], [], 0
    unchanged = (actual == array.initial) | ((actual != actual) & (array.initial != array.initial))
    for position in {*array.items, *map(tuple, np.argwhere(~unchanged).tolist())}:
        if owner(position) not in run.unsure:
            expected, got = array.item(position), actual[position].item()
            tested += not (isinstance(expected, Real) and expected.is_vague())
            value = expected.value if isinstance(expected, Int) else expected
            if not (expected.allows(got) if isinstance(expected, Real) else value == got):
                messages.append(f"{name}{list(position)} (thread {owner(position)}) is {got!r}, not {expected!r}")
    return sorted(messages), tested
