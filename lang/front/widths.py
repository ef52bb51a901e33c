"""Decides how Python's numbers are held at run time, from what they go on to meet.

The front end reads a kernel once, in order, and so has to guess: that 32 bits will do, and that a loop leaves each
variable's type alone. It notes how numbers flow as it goes. If that shows a guess to be wrong, `Widths.learn` corrects
every guess that the flow reaches, and the kernel is compiled again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ...devices.dtypes import DTYPES
from .. import ir

# What a number may be, besides a value of a type.
INT, FLOAT = "Python's int", "Python's float"
BIG = "big"  # An INT that was made from something that 32 bits cannot hold.
UNFIT = {"int32": "no int32", "uint32": "no uint32"}  # A constant that the type cannot hold.
EXTREME = "no float32"  # A constant that is 0 or infinite as an f32.
CLASH = "clash"  # No one type will do.


@dataclass(eq=False, slots=True)
class Node:
    """A number in the flow: the result of an operation, an assigned value, or a variable where paths meet."""

    tags: frozenset[str]  # All that it may be.
    sources: list["Node"]
    held_as: str  # Its type in the IR.
    key: Hashable = None  # Finds it again in the next compilation.
    grows: bool = False  # Whether it may need 64 bits where its sources do not.
    stops: frozenset[str] = frozenset()  # The tags that it does not take from its sources.


def kind_of(tags: frozenset[str]) -> str:
    """The type of a variable that may be any of these, or INT, BIG, FLOAT or CLASH."""
    if len(tags) == 1:
        return next(iter(tags))
    floats, integers = tags.intersection(ir.FLOATS), tags.intersection(ir.INTEGERS)
    if "bool" in tags or (integers and (floats or FLOAT in tags)):
        return CLASH
    if floats:
        return max(floats | {"float32"}, key=lambda dtype: DTYPES[dtype].bits)
    if "int64" in integers or any(UNFIT[dtype] in tags for dtype in integers):
        return "int64"
    if integers:
        return CLASH if len(integers) > 1 else next(iter(integers))
    return FLOAT if FLOAT in tags else BIG if BIG in tags else INT


class Widths:
    def __init__(self) -> None:
        self.types: set[str] = set()  # The 64-bit types that the kernel has.
        self.strict = True  # Whether to refuse at once what a better guess might allow.
        self.wide: set[Hashable] = set()  # The keys of the integers that are held in 64 bits.
        self.copies: defaultdict[Hashable, set[str]] = defaultdict(set)  # More types in which a variable is kept.
        # For a name at the start of a loop: the other arrays that a turn may leave it. None: other values too.
        self.arrays: dict[Hashable, set[str] | None] = {}
        self._tags: dict[Hashable, frozenset[str]] = {}
        self._calls: dict[Hashable, int] = {}
        self.start()

    def start(self) -> None:
        """Begin a compilation."""
        self.doubted = self.found_arrays = False
        self.needs_f64 = self.float_of_i64 = self.float_to_integer = False
        self._needed: list[Node] = []
        self._merges: list[tuple[Node, Hashable, str]] = []  # With the variable, and the kind that was guessed.
        self._counts: Counter[Hashable] = Counter()

    @property
    def real(self) -> str:
        """The type that holds a Python float."""
        return "float64" if "float64" in self.types else "float32"

    def call(self, site: Hashable) -> int:
        """A number for one place where a helper is inlined."""
        return self._calls.setdefault(site, len(self._calls) + 1)

    def excuses(self) -> bool:
        """Whether to pass over a fault that may come from a wrong guess. The last compilation does not."""
        self.doubted = True
        return not self.strict

    def need(self, node: Node | None) -> None:
        """All 64 bits of this integer matter."""
        if node:
            self._needed.append(node)

    def meeting(self, variable: Hashable) -> Hashable:
        """A key for one place where a variable's paths meet."""
        self._counts[variable] += 1
        return variable, self._counts[variable]

    def merge(self, variable: Hashable, sources: list[Node]) -> Node:
        """A variable where paths meet. A loop adds its own sources later."""
        key = self.meeting(variable)
        tags = self._tags.get(key, frozenset()).union(*[source.tags for source in sources])
        kind = kind_of(tags)
        wide = key in self.wide or "int64" in [source.held_as for source in sources]
        node = Node(tags, sources, self._holder(kind, wide), key)
        self._merges.append((node, variable, kind))
        return node

    def _holder(self, kind: str, wide: bool) -> str:
        return self.real if kind == FLOAT else ("int64" if wide else "int32") if kind in (INT, BIG) else kind

    def _is_plain(self) -> bool:
        """Whether each variable kept one type, in a kernel where it is all one if that is Python's or not."""
        return not (self._needed or self.types) and all(
            source.held_as == node.held_as and (BIG not in source.tags or kind == BIG)
            for node, _, kind in self._merges
            for source in node.sources
        )

    def learn(self) -> bool:
        """Whether this compilation guessed wrong. If so, the next one will know better."""
        to_f64 = self.real == "float32" and (self.needs_f64 or (self.float_of_i64 and self.float_to_integer))
        if to_f64:
            self.types.add("float64")
        if self._is_plain():
            return self.found_arrays
        users: defaultdict[Node, list[Node]] = defaultdict(list)
        nodes = _reached([*self._needed, *(node for node, _, _ in self._merges)], lambda node: node.sources)
        for node in nodes:
            for source in node.sources:
                users[source].append(node)
        _spread_tags(nodes, users)
        integers = {node for node in nodes if kind_of(node.tags) in (INT, BIG)}
        for node, _, _ in self._merges:
            if kind_of(node.tags) == "int64":  # No cast asks this of a source that is held in 64 bits already.
                self._needed += node.sources
        needed = _reached(self._needed, lambda node: node.sources if node in integers else ())
        growing = [node for node in integers if node.held_as == "int64" or (node.grows and node in needed)]
        wide = _reached(growing, lambda node: integers.intersection(users[node]))
        wrong = to_f64 or any(node.key and node.held_as != "int64" for node in wide)
        self.wide.update(node.key for node in wide if node.key)
        holders = {node: self._holder(kind_of(node.tags), node in wide) for node, _, _ in self._merges}
        for node, variable, guess in self._merges:
            self._tags[node.key], holder = node.tags, holders[node]
            wrong |= kind_of(node.tags) != guess
            apart = any(holders.get(source, source.held_as) != holder for source in node.sources)
            if apart and holder != CLASH and holder not in self.copies[variable]:
                self.copies[variable].add(holder)
                wrong = True
        return wrong or self.found_arrays


def _reached(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(starts)
    todo = list(found)
    while todo:
        new = set(neighbours(todo.pop())) - found
        found |= new
        todo += new
    return found


def _spread_tags(nodes: Iterable[Node], users: dict[Node, list[Node]]) -> None:
    """There are few tags, and so each node changes only a few times."""
    todo = list(nodes)
    while todo:
        source = todo.pop()
        for user in users[source]:
            if new := source.tags - user.stops - user.tags:
                user.tags |= new
                todo.append(user)
