"""Cuts a long function into short ones, as Cranelift's time and memory grow with the square of a function's length.

It works on lines of WAT, in which `BEGIN` and `END` enclose each statement: the stack is empty there, and only a branch
by name leaves it. A run of statements becomes a function. Locals that cross from one function to another go through
globals of the same names, and a branch out of a function is the number that it returns.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from .values import BEGIN, END

_PIECE = 1500  # In instructions.
_CALL = 20  # What to allow for a call.
_LOCAL = re.compile(r"local\.(get|set|tee) (\$[^\s()]+)")
_BRANCH = re.compile(r"\bbr(?:_if)? (\$[^\s()]+)")


class _Function:
    """`lines` has a function where it calls one."""

    def __init__(self, name: str, lines: "Sequence[_Line]") -> None:
        self.name, self.lines = name, lines
        self.named: dict[str, None] = {}  # The locals of its own lines,
        self.set: set[str] = set()  # those that they set,
        self.taken: set[str] = set()  # and those whose values they may take from another function.
        self.all_named: set[str] = set()  # With those of the functions that it calls.
        self.all_set: set[str] = set()
        self.exits: dict[str, None] = {}  # The labels outside it to which it branches.
        labels, scopes = set(), [set[str]()]  # For each open block, the locals that are sure to have been set in it.
        for line in lines:
            if isinstance(line, _Function):
                self.all_named |= line.all_named
                self.all_set |= line.all_set
                self.exits |= line.exits
                continue
            word, _, label = line.partition(" ")
            if word in ("end", "else"):
                scopes.pop()
            if word in ("block", "loop", "if", "else"):
                scopes.append(set())
                labels.add(label)
            self.exits |= dict.fromkeys(_BRANCH.findall(line))
            uses = _LOCAL.findall(line)
            self.taken.update(name for use, name in uses if use == "get" and not any(name in each for each in scopes))
            for use, name in uses:
                self.named[name] = None
                if use != "get":
                    self.set.add(name)
                    scopes[-1].add(name)
        self.exits = {label: None for label in self.exits if label not in labels}
        self.taken |= self.all_set & self.named.keys()
        self.all_named |= self.named.keys()
        self.all_set |= self.set


_Line = str | _Function


def outline(
    lines: Sequence[str], params: Mapping[str, str], locals_: Mapping[str, str]
) -> tuple[list[str], dict[str, str], list[str]]:
    """The lines and locals that are left, and the fields to add to the module. The mappings give types by name."""
    functions: list[_Function] = []
    whole = _Function("", _shortened(iter(lines), functions)[0])
    whole.set |= params.keys()
    kinds = {**params, **locals_}
    shared = whole.taken.union(*(function.taken for function in functions))
    fields = [_global(name, kind) for name, kind in kinds.items() if name in shared]
    for function in functions:
        crossing = [name for name in function.named if name in shared]
        exits = list(function.exits)
        declared = " ".join(f"(local {name} {kinds[name]})" for name in function.named)
        fields += [f"(func {function.name} (result i32) (local $exit i32) {declared}", *map(_fetch, crossing)]
        fields += ["block $leave", *(f"block {label}" for label in reversed(exits)), *_with_calls(function, shared)]
        for number in range(len(exits) + 1):
            fields += [f"(local.set $exit (i32.const {number}))", "(br $leave)", "end"]
        fields += [*(_publish(name) for name in crossing if name in function.set), "(local.get $exit))"]
    left = {"$exit": "i32"} | {name: locals_[name] for name in whole.named if name in locals_}
    return list(_with_calls(whole, shared)), left, fields


def _weight(line: str) -> int:
    return line.count("(") or not line.startswith(";;")


def _global(name: str, kind: str) -> str:
    return f"(global {name} (mut {kind}) ({kind}.const {'i64x2 0 0' if kind == 'v128' else 0}))"


def _shortened(lines: Iterator[str], functions: list[_Function]) -> tuple[list[_Line], int]:
    """The lines up to the end of the present statement, with calls in place of long runs, and their weight."""
    kept: list[_Line] = []
    run: list[tuple[list[_Line], int]] = []
    total = 0
    for line in lines:
        if line == BEGIN:
            run.append(_shortened(lines, functions))
            continue
        if line:
            total += _place(run, kept, functions)
            run = []
        if line == END:
            break
        kept.append(line)
        total += _weight(line)
    return kept, total + _place(run, kept, functions)


def _place(run: list[tuple[list[_Line], int]], kept: list[_Line], functions: list[_Function]) -> int:
    while len(run) > 1 and sum(weight for _, weight in run) > _PIECE:
        pieces: list[list[_Line]] = []
        room = 0
        for lines, weight in run:
            if weight > room:
                pieces.append([])
                room = _PIECE
            pieces[-1] += lines
            room -= weight
        made = [_Function(f"$part:{len(functions) + k}", piece) for k, piece in enumerate(pieces)]
        functions += made
        run = [([function], _CALL) for function in made]
    kept += (line for lines, _ in run for line in lines)
    return sum(weight for _, weight in run)


def _with_calls(caller: _Function, shared: set[str]) -> Iterator[str]:
    for line in caller.lines:
        if isinstance(line, str):
            yield line
            continue
        yield from map(_publish, sorted(caller.set & line.all_named & shared))
        yield f"(local.set $exit (call {line.name}))"
        yield from map(_fetch, sorted(line.all_set & caller.named.keys()))
        for number, label in enumerate(line.exits, 1):
            yield f"(br_if {label} (i32.eq (local.get $exit) (i32.const {number})))"


def _publish(name: str) -> str:
    return f"(global.set {name} (local.get {name}))"


def _fetch(name: str) -> str:
    return f"(local.set {name} (global.get {name}))"
