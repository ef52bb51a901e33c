"""What the front end refuses, and what it says."""

import re
import textwrap

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import registry

HELPERS = """
@al.func
def ping(a): return pong(a)
@al.func
def pong(a): return ping(a)
@al.func
def half(a: i32, b=2): return a // b
@al.func
def partial(a):
    if a > 0: return 1
@al.func
def mixed(a):
    if a > 0: return 1, 2
    return 3
@al.func
def meet(): al.barrier()
@al.func
def total(a: Array[i32]): return a[0]
"""


def build(body):
    head = (
        "@al.kernel(block=64)\ndef k(x: Array[f32], m: Array2D[i32], n: i32, u: u32, f: f32):\n    t = al.local_id()\n"
    )
    return al.compile(head + textwrap.indent(body, "    ") + "\n" + HELPERS, "job.py")


def marked(error):
    """The text that the first row of carets is under."""
    line, carets = re.search(r"\n(.*)\n( *\^+)", str(error)).groups()
    return line[carets.index("^") : len(carets)]


# The body, what the carets mark, and part of the message.
REFUSED = [
    ("y = n + u", "n + u", "i32 and u32 do not mix"),
    ("m[0, 0] = f", "m[0, 0] = f", "cast it, with al.i32(...)"),
    ("s = n\nif t: s = f\nx[0] = s", "s", "'s' may be i32 or f32 here"),
    ("s = n\nwhile s < 9: s = u", "s", "'s' may be i32 or u32 here"),
    ("s = False\nif t: s = 2\nx[0] = s", "s", "'s' may be bool or int here"),
    ("y = t < u", "t < u", "i32 and u32 do not mix"),
    ("y = n + 2654435761", "n + 2654435761", "does not fit i32"),
    ("y = u + -1", "u + -1", "-1 does not fit u32"),
    ("y = n % 2**70", "n % 2**70", "does not fit i64: give it a type that holds it, as in al.f64(...).\n"),
    ("m[0, 0] = 10000000000", "m[0, 0] = 10000000000", "al.i64(...)"),
    ("m[0, 0] = t * 10000000000", "t * 10000000000", "does not fit i32"),
    ("y = round(f, n)", "round(f, n)", "known at compile time"),
    ("y = math.gcd(f, 2)", "math.gcd(f, 2)", "gcd takes integers"),
    ("y = math.isqrt(-1)", "math.isqrt(-1)", "has no isqrt"),
    ("y = f & 1", "f & 1", "`&` needs integers"),
    ("y = ~(n < 1)", "~(n < 1)", "write `not`"),
    ("y = n ** -1", "n ** -1", "no negative power"),
    ("y = 1 << 5000", "1 << 5000", "over 1024 bits"),
    ("y = 9 ** 9 ** 9", "9 ** 9 ** 9", "over 1024 bits"),
    ("y = x + 1", "x + 1", "index it"),
    ("y = x[f]", "x[f]", "an index is i32, and this is f32"),
    ("y = x[n > 0]", "x[n > 0]", "not a bool"),
    ("m[0] = 1", "m[0] = 1", "write m[i, j]"),
    ("y = x[1:2]", "1:2", "cannot slice"),
    ("y = x.sum()", "x.sum", "has .shape, .size"),
    ("y = x.shape[1]", "x.shape[1]", "no item 1 among 1"),
    ("y = (1, 2)\ny[0] = 3", "y[0] = 3", "use al.local"),
    ("if x: pass", "x", "neither true nor false"),
    ("y = nn", "nn", "'nn' is not defined. Did you mean 'n'?"),
    ("y = al.gloabl_id()", "al.gloabl_id", "Did you mean 'global_id'?"),
    ("y = al.sqrt.__name__", "al.sqrt.__name__", "has no attribute"),
    ("if n: y = 1\nx[0] = y", "y", "'y' may have no value here"),
    ("for i in range(n): pass\nx[0] = i", "i", "'i' may have no value here"),
    ("while n:\n    y = 1\n    break\nx[0] = y", "y", "'y' may have no value here"),
    ("a = x\nif n: a = al.shared(4, u32)\na[0] = 1", "a", "decided at run time"),
    ("a = (1,)\nwhile n: a = (1, 2)", "while n: a = (1, 2)", "another kind of value"),
    ("y = x if n else m", "x if n else m", "as decided at run time"),
    ("a, b = 1, 2, 3", "a, b = 1, 2, 3", "a tuple of 2 is needed"),
    ("a, *b = 1, 2", "a, *b = 1, 2", "name each one"),
    ("y: f32", "y: f32", "add one"),
    ("y: u8 = 1", "y: u8 = 1", "only for the items of arrays"),
    ("x.size = 1", "x.size = 1", "only to variables"),
    ("for v in x: pass", "for v in x: pass", "range(a.shape[0])"),
    ("for i in range(f): pass", "range(f)", "counts in integers"),
    ("for i in range(0, 5, 0): pass", "range(0, 5, 0)", "cannot be 0"),
    ("for i in al.unroll(n): pass", "al.unroll(n)", "known at compile time"),
    ("for i in al.unroll(10**9): pass", "al.unroll(10**9)", "at most 4096"),
    ("while n: pass\nelse: pass", "while n: pass", "no `else`"),
    ("y = [i for i in range(3) if n]", "[i for i in range(3) if n]", "known at compile time"),
    ("break", "break", "belong in a loop"),
    ("n(1)", "n(1)", "cannot call"),
    ("al.barrier", "al.barrier", "add `()`"),
    ("y = lambda: 1", "lambda: 1", "@al.func"),
    ("y = {1: 2}", "{1: 2}", "no dicts"),
    ("y = b'1'", "b'1'", "no bytes"),
    ("y = (z := 1)", "z := 1", "line of its own"),
    ("y = n is u", "n is u", "write `==`"),
    ("y = m @ m", "m @ m", "loop of products"),
    ("import os", "import os", "cannot import"),
    ("global g", "global g", "write to an array"),
    ("raise ValueError", "raise ValueError", "`assert`"),
    ("del n", "del n", "not in the kernel language"),
    ("y = f32(1, 2)", "f32(1, 2)", "takes one value"),
    ("y = al.sqrt(1, 2)", "al.sqrt(1, 2)", "write sqrt(x)"),
    ("y = al.hypot(f)", "al.hypot(f)", "write hypot(x, y)"),
    ("y = al.global_id(3)", "al.global_id(3)", "0, 1 or 2"),
    ("y = al.shared(n, f32)", "al.shared(n, f32)", "known at compile time"),
    ("y = al.shared(0, f32)", "al.shared(0, f32)", "each 1 or more"),
    ("y = al.shared(4, 4)", "al.shared(4, 4)", "a type such as al.f32"),
    ("y = al.local(10**6, f32)", "al.local(10**6, f32)", "at most 16,384 bytes"),
    ("y = al.bitcast(f, f64)", "al.bitcast(f, f64)", "from f32 to f64"),
    ("y = al.block_sum(f, 3)", "al.block_sum(f, 3)", "power of two"),
    ("y = al.dot4(f, n)", "al.dot4(f, n)", "i32 or u32 words"),
    ("al.store4(x, 0, (1, 2))", "al.store4(x, 0, (1, 2))", "tuple of four"),
    ("al.atomic_or(x, 0, 1)", "al.atomic_or(x, 0, 1)", "u32 or i64, not of f32"),
    ("al.atomic_add(al.local(1, i32), 0, 1)", "al.atomic_add(al.local(1, i32), 0, 1)", "needs no atomics"),
    ("y = ping(n)", "ping(a)", "ping calls itself"),
    ("y = half()", "half()", "'a' is missing: write half(a, b)"),
    ("y = half(1, 2, 3)", "half(1, 2, 3)", "too many"),
    ("y = half(1, c=2)", "half(1, c=2)", "no parameter"),
    ("y = half(f)", "half(f)", "parameter 'a' of half is i32"),
    ("y = total(x)", "total(x)", "is al.Array[al.i32], not an al.Array[al.f32]"),
    ("y = partial(n)", "def partial(a):", "can reach its end with no value"),
    ("y = mixed(n)", "def mixed(a):", "a tuple of 2 or 3"),
    ("return 1", "def k(x: Array[f32], m: Array2D[i32], n: i32, u: u32, f: f32):", "runs as one thread"),
    ("y = = 1", "=", "this is not Python"),
]


@pytest.mark.parametrize(("body", "mark", "message"), REFUSED, ids=[case[0] for case in REFUSED])
def test_refusal_marks_the_cause_and_says_what_to_do(body, mark, message):
    with pytest.raises(registry.CompileError) as caught:
        build(body)
    assert message in str(caught.value) and 'File "job.py", line' in str(caught.value)
    assert marked(caught.value) == mark


def test_a_helper_below_its_kernel_is_refused_with_the_remedy():
    with pytest.raises(registry.CompileError, match="'square' is not defined. Helpers and constants go above"):

        @al.kernel
        def k(x: al.Array[al.f32]):
            x[0] = square(x[0])

        @al.func
        def square(value):
            return value * value


def test_a_helper_is_told_that_it_needs_no_annotation():
    with pytest.raises(registry.CompileError, match="leave the annotation out"):
        al.compile("@al.func\ndef first(a: Array): return a[0]\ndef k(x: Array[f32]): return first(x)")


def test_a_negative_index_is_explained(device):
    last = al.compile("def last(x: Array[f32]): return x[-1]")["last"]
    with pytest.raises(IndexError, match="does not count from the end"):
        last(device.alloc(3))


def test_an_error_in_a_live_helper_shows_both_lines():
    @al.func
    def größe(ä):
        return ä + ä[0]

    with pytest.raises(registry.CompileError) as caught:

        @al.kernel
        def k(x: al.Array[al.f32]):
            x[0] = größe(x)

    with open(__file__, encoding="utf-8") as file:
        lines = [line.strip() for line in file]
    places = re.findall(rf'File "{re.escape(__file__)}", line (\d+), in (\w+)', str(caught.value))
    assert [(lines[int(n) - 1], name) for n, name in places] == [("return ä + ä[0]", "größe"), ("x[0] = größe(x)", "k")]
    assert marked(caught.value) == "ä + ä[0]"


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("def k(x)", "'x' needs a type"),
        ("def k(x: Array)", "say what the items are"),
        ("def k(x: Array[3])", "the items of an al.Array are one of"),
        ("def k(x: '(')", "not a type of the language"),
        ("def k(x: 3)", "not a type of the language"),
        ("def k(x: i32 = 1)", "has no default"),
        ("def k(*x: i32)", "fixed list of parameters"),
        ("def k(x: i32, x: i32)", "two parameters"),
        ("def k(x: i32) -> f32", "can reach its end"),
        ("@al.kernel(64)\ndef k()", "by name"),
        ("@al.kernel(block=0)\ndef k()", "counts from 1"),
        ("@al.kernel(checked=2)\ndef k()", "True or False"),
        ("@abs\ndef k()", "the decorators are"),
        ("N = 1\nN = 2\ndef k()", "defined twice"),
        ("N = al.local_id()\ndef k()", "not a constant"),
        ("@al.func\ndef k(x)", "has no kernel"),
    ],
)
def test_refused_signature(head, message):
    with pytest.raises(registry.CompileError, match=message):
        al.compile(f"{head}: pass")


def test_misuse_of_the_decorators():
    for block, error in ((0, ValueError), ((1, 2, 3, 4), ValueError), (2**20, ValueError), (1.5, TypeError)):
        with pytest.raises(error, match="block is"):
            al.kernel(block=block)
    with pytest.raises(TypeError, match="Options go by keyword"):
        al.kernel(64)
    with pytest.raises(registry.CompileError, match="plain `def`"):
        al.kernel(lambda: None)
    with pytest.raises(TypeError, match="items of an al.Array2D"):
        al.Array2D[str]
    with pytest.raises(TypeError, match="source text"):
        al.compile(b"def k(): pass")


@pytest.mark.parametrize(
    ("thing", "message"),
    [(lambda i: i, "decorate it with @al.func"), (np.zeros((100, 100)), "pass this as an al.Array")],
)
def test_what_cannot_be_captured(thing, message):
    with pytest.raises(registry.CompileError, match=message):

        @al.kernel
        def k(x: al.Array[al.f32]):
            x[0] = thing(0)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("if t < 3: al.barrier()", "t < 3"),
        ("if al.global_id() >= n: return\nal.barrier()", "al.global_id() >= n"),
        ("if t: meet()", "t"),
        ("if t: y = al.block_sum(f)", "t"),
        ("y = t and al.block_max(n)", None),
        ("for i in range(t): al.barrier()", "range(t)"),
        ("for i in range(t, n, 64): al.barrier()", "range(t, n, 64)"),
        ("while x[t] > 0: al.barrier()", "x[t] > 0"),
        ("while n:\n    al.barrier()\n    if t: break", "t"),
        ("while n:\n    al.barrier()\n    if t: return", "t"),
        ("while n:\n    if t: continue\n    al.barrier()", "t"),
        ("while n:\n    for i in range(2):\n        if t: return\n    n -= 1\nal.barrier()", "t"),
        ("for i in al.unroll(2):\n    al.barrier()\n    if t: break", "t"),
        ("if t == 1: n = 0\nif n: al.barrier()", "t == 1"),
        ("a = b = 0\nwhile a < 9:\n    al.barrier()\n    a = b\n    b = t", "a < 9"),
        ("y = 0\nwhile y < t: y += 1\nif y: al.barrier()", "y < t"),
        ("y = 0\nfor i in range(t): y = 1\nif y: al.barrier()", "range(t)"),
        ("y = 0\nwhile n:\n    if y: al.barrier()\n    y = 0\n    if t: continue\n    y = 1", "t"),
        ("if al.atomic_add(m, (0, 0), 1): al.barrier()", "al.atomic_add(m, (0, 0), 1)"),
        ("if al.block_sum(f, 8): al.barrier()", "al.block_sum(f, 8)"),
        ("x[t] = 1\nif x[0]: al.barrier()", "x[0]"),
        ("a = al.local(4, i32)\na[n] = t\nif a[0]: al.barrier()", "a[0]"),
    ],
)
def test_a_barrier_that_some_threads_miss_is_refused(body, cause):
    with pytest.raises(registry.CompileError, match="not all threads of a block may reach this") as caught:
        build(body)
    assert (f"`{cause}`" if cause else "a condition") in str(caught.value)


@pytest.mark.parametrize(
    "body",
    [
        "if al.block_id() * 64 >= n: return\nal.barrier()",
        "for i in range(al.block_id(), x.size, al.grid_dim()):\n    if t < i: x[i] = 0\n    al.barrier()",
        "gap = 32\nwhile gap:\n    if t < gap: x[t] = 1\n    al.barrier()\n    gap //= 2",
        "while al.block_max(x[t]) > 1:\n    x[t] /= 2\n    al.barrier()",
        "for i in range(t, n, 64):\n    if x[i]: break\nfor i in range(n): al.barrier()",
        "for i in range(m[al.block_id(), 0]): meet()",
        "while n:\n    n -= 1\n    al.barrier()\n    if t: continue\n    x[0] = 1",
        "s = al.shared(1, i32)\ns[0] = 1\nal.barrier()\nif s[0]: al.barrier()",
        "y = t\nx[y] = 0\ny = n\nif y: al.barrier()",
        "y = half(t)\nal.barrier()\nif t: return\nx[0] = y",
        "if al.local_id(1) == 0: al.barrier()",
    ],
)
def test_a_barrier_that_all_threads_reach_is_accepted(body):
    assert '["barrier"]' in build(body).source("k", "ir")
