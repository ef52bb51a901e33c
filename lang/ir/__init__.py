"""The typed form of a kernel, which the front end writes and each generator reads.

Helpers are inlined, operands are cast to one type, `and`, `or` and conditional expressions that touch memory are
`If`s, and shapes, ids and the `threads=` guard are spelt out over hidden scalar parameters. Bounds checks, loops that
must not wrap, reductions and float16 are left to the generator. Expressions are pure and total, so they may be
evaluated eagerly, twice, or not at all.

Types are NumPy's names. A value is bool, int32, uint32, int64, float16, float32 or float64. An array may also store
int8 or int16 (its values are int32) and uint8 or uint16 (likewise int32); a store keeps the low bits. An array of
bool has one byte for each item. Each float16 operation is done in float32 or better, then rounded to float16.

A kernel as it is saved may also have arrays of bfloat16, up to six axes, int64 shapes and indices, and the
nodes and operators of version 2. Those are lowered before a plugin's generator gets it.

Every `name` is an ASCII identifier that is unique in its kernel and that no target reserves. A statement's `location`
has the `file`, `line` and `function` that it came from, or is None.
"""

from typing import TYPE_CHECKING

from .declare import Expression, Statement
from .nodes import (
    Array,
    Assign,
    Atomic,
    Barrier,
    Bitcast,
    Break,
    Cast,
    Const,
    Continue,
    Fail,
    For,
    Id,
    If,
    Kernel,
    Load,
    Loop,
    Op,
    Reduce,
    Return,
    Select,
    Store,
    Var,
)
from .operators import FLOATS, INTEGERS, NARROW, OPERATORS, PREDICATES, VALUES, value_type
from .walk import assigned, operands, statements

__all__ = [
    "Array",
    "Assign",
    "Atomic",
    "Barrier",
    "Bitcast",
    "Break",
    "Cast",
    "Const",
    "Continue",
    "Expr",
    "FLOATS",
    "Fail",
    "For",
    "INTEGERS",
    "Id",
    "If",
    "Kernel",
    "Load",
    "Loop",
    "NARROW",
    "OPERATORS",
    "Op",
    "PREDICATES",
    "Reduce",
    "Return",
    "Select",
    "Stmt",
    "Store",
    "VALUES",
    "Var",
    "assigned",
    "operands",
    "statements",
    "value_type",
]

if TYPE_CHECKING:  # Passes add kinds of both, which no outside generator is given.
    Expr = Expression
    Stmt = Statement
else:
    Expr = Const | Var | Id | Op | Cast | Bitcast | Select
    Stmt = Assign | Load | Store | Atomic | If | For | Loop | Break | Continue | Return | Barrier | Reduce | Fail

    for _kind in (*Expr.__args__, *Stmt.__args__, Array, Kernel):
        _kind.__module__ = __name__  # Pickles name it, and a generator may tell nodes by it.
