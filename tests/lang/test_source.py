"""Where source comes from, and what happens to source that is odd, damaged or huge."""

import contextlib
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import TESTS
from helpers.ir_kernels import count_calls, kernel_of
from helpers.python_cases import CASES, compiled

from anydevice import lang as al
from anydevice import registry
from anydevice.lang.ir import serial

PROGRAM = """from anydevice import lang as al

@al.func
def twice(n):
    return n * 2

@al.kernel
def k(n: int):
    return twice(n) + 2

print("answer", k(20, device="wasm"))
"""


def python(*arguments, **options):
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 120}
    return subprocess.run([sys.executable, *arguments], **options).stdout


def test_python_dash_c():
    assert "answer 42" in python("-c", PROGRAM)


def test_ipython(tmp_path):
    pytest.importorskip("IPython")
    cells = PROGRAM.split("\n\n")
    code = f"from IPython import InteractiveShell\nfor cell in {cells}: InteractiveShell.instance().run_cell(cell)"
    assert "answer 42" in python("-c", code, env=os.environ | {"IPYTHONDIR": str(tmp_path)})


def test_the_prompt_on_a_terminal(tmp_path):
    pty = pytest.importorskip("pty")
    pytest.importorskip("readline")
    ours, theirs = pty.openpty()
    environment = os.environ | {"HOME": str(tmp_path), "PYTHON_BASIC_REPL": "1"}
    with subprocess.Popen([sys.executable, "-q"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as child:
        os.close(theirs)
        screen = b""
        try:
            for line in [*PROGRAM.splitlines(), "exit()"]:
                start = len(screen)
                while not screen[start:].endswith((b">>> ", b"... ")):
                    screen += os.read(ours, 4096)
                os.write(ours, line.encode() + b"\n")
        finally:
            child.kill()
            os.close(ours)
    assert b"answer 42" in screen


def test_piped_input_works_or_points_to_compile():
    output = python("-i", input=PROGRAM)
    assert "answer 42" in output or "al.compile(text)['twice']" in output


def test_exec_points_to_compile():
    with pytest.raises(registry.CompileError, match=r"no source for 'twice'.*al\.compile"):
        exec(PROGRAM, {})


def test_exec_is_not_mistaken_for_the_command_line():
    code = f"def twice(n):\n    return n * 3\nexec({PROGRAM.replace(chr(10) * 2, chr(10))!r})".replace(
        "def", "\n\ndef", 1
    )
    assert "no source for 'twice'" in python("-c", code)


def test_a_file_that_changed_after_import_is_not_compiled(tmp_path):
    path = tmp_path / "job.py"
    path.write_text(text := "def k(n: int):\n    return n + 1\n")
    names = {}
    exec(compile(text, path, "exec"), names)
    path.write_text("def other(n: int):\n    return n\n")
    with pytest.raises(registry.CompileError, match="no source"):
        al.kernel(names["k"])


def test_postponed_annotations_see_a_factory(tmp_path):
    (tmp_path / "job.py").write_text(
        "from __future__ import annotations\nfrom anydevice import lang as al\n"
        "def make(T, R):\n    @al.kernel\n    def k(x: al.Array[T]) -> R:\n        y: T = x[0]\n        return y\n"
        "    return k\nprint(make(al.u32, float))"
    )
    assert "k(x: uint32[]) -> float32" in python(tmp_path / "job.py")


def test_a_function_ends_where_python_says(tmp_path):
    (tmp_path / "job.py").write_text(
        "from anydevice import lang as al\nclass C:\n  @al.kernel(\nblock=1)\n  def k(n: int\n  ) -> int:\n"
        "    '''Text\nat the margin.'''\n# A comment.\n    return (n +\n1)\n\n    '''Dead\ntext.'''\n  n = 5\n"
        "print('answer', C.k(41, device='wasm'))"
    )
    assert "answer 42" in python(tmp_path / "job.py")


def test_kernels_are_defined_from_many_threads():
    def define(n):
        @al.kernel
        def k(x: al.Array[al.i32]):
            x[0] = n

        return k.module.source("k", "ir")

    with ThreadPoolExecutor(8) as pool:
        assert all(f'["int32",{n}]' in text for n, text in enumerate(pool.map(define, range(100))))


@pytest.mark.slow
def test_the_same_kernel_gives_the_same_bytes_in_every_process():
    code = (
        "import hashlib, helpers.python_cases as t\n"
        "print([hashlib.sha256(t.compiled(text).to_bytes()).hexdigest() for text in t.CASES.values()])"
    )
    runs = [python("-c", code, cwd=TESTS, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12"]
    assert runs[0] == runs[1] and runs[0].startswith("['")


WHOLE_FILE = '''"""A file that also runs as a script."""
from __future__ import annotations
import anydevice.lang
import numpy as np
from math import sqrt as root, pi
from anydevice import lang as L
from anydevice.lang import Array, kernel

ROWS, COLUMNS = SHAPE = 2, 3
SCALE: L.f32 = root(16)
Row = Array[np.float32]

@L.func
def scaled(x: float) -> float:
    return x * SCALE

@L.func
def team(x: float) -> float:
    return L.block_sum(x, 2)

def pair(x):
    return x, x + pi

@kernel(block=(ROWS, COLUMNS), checked=False)
def fill(out: Row):
    out[anydevice.lang.global_id()] = team(scaled(pair(1.0)[0]))

if __name__ == "__main__":
    raise SystemExit("it ran")
'''


@pytest.mark.parametrize(
    "spelling",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t"),
        lambda text: "\n" + re.sub("(?m)^", "      ", text),
    ],
)
def test_compile_reads_a_whole_file(device, spelling):
    module = al.compile(spelling(WHOLE_FILE))
    assert list(module) == ["scaled", "fill"] and module.fmap["fill"].block == (2, 3, 1)
    out = device.alloc(2, "float32")
    module["fill"](out, grid=1)
    assert out.read().tolist() == [8, 8] and module["scaled"](2, device=device) == 8


@pytest.mark.parametrize(
    "text",
    [
        "open(PATH, 'w')",
        "X = open(PATH, 'w')",
        "import os",
        "import numpy as np\nX = np.save(PATH, 1)",
        "from numpy import save",
        "X = al.compile.__globals__",
        "X = al.ir.Const",
        "X = al.kernel(1)",
        "X = ''.join",
        "@open(PATH, 'w')\ndef f(): pass",
        "def f(x: open(PATH, 'w')): pass",
        "def f(x: \"open(PATH, 'w')\"): pass",
        "class C: open(PATH, 'w')",
    ],
)
def test_compile_runs_nothing(tmp_path, text):
    with pytest.raises(registry.CompileError):
        al.compile(f"PATH = {str(tmp_path / 'made')!r}\n{text}\ndef k(): pass")
    assert not list(tmp_path.iterdir())


def doubling(line, count):
    return "".join(line.format(this=k + 1, last=k) for k in range(count))


HUGE = {
    "text": "#" * 2**21,
    "helpers": "def f0(x): return x + 1\n"
    + doubling("@al.func\ndef f{this}(x): return f{last}(f{last}(x))\n", 22)
    + "def k(x: i32): return f22(x)",
    "calls": "def f0(x): return x\n"
    + doubling("@al.func\ndef f{this}(x): return f{last}(x)\n", 99)
    + "def k(x: i32): return f99(x)",
    "tuples": "T0 = 1\n" + doubling("T{this} = T{last}, T{last}\n", 60),
    "repeats": "def k(): x = (1,) * 10**12",
    "brackets": "X = " + "(" * 5000 + ")" * 5000,
    "signs": "def k(x: i32): return " + "-" * 900 + "x",
    "sum": "def k(x: i32): return x" + "+x" * 200_000,
    "digits": "X = " + "9" * 100_000,
    "nesting": "def k(x: Array[i32]):\n"
    + "".join(" " * k + "if x[0]:\n" for k in range(1, 90))
    + " " * 90
    + "x[0] = 1",
    "nul": "def k(): pass\0",
    "surrogate": "def k(): '\ud800'",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", HUGE)
def test_source_past_a_limit_is_refused_quickly(case):
    start = time.process_time()
    with pytest.raises(registry.Error) as caught:
        al.compile(HUGE[case])
    assert time.process_time() - start < 10 and len(str(caught.value)) < 10_000


def test_long_expressions_are_cut_up(device):
    module = al.compile(f"def k(x: i32): return x{' + x' * 500} + sum(x * j for j in range(500))")
    assert module["k"](1, device=device) == 501 + sum(range(500))


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit",
    [
        "v{0} = x[{0}] * n\n    if v{0} > 0:\n        x[{0}] = v{0}",
        "for i{0} in range(n):\n        al.barrier()\n        n += al.block_sum(i{0})",
        "if x[{0}] == n:\n        return",
    ],
)
def test_the_work_of_compiling_is_linear(unit):
    def calls(count):
        text = "def k(x: Array[i32], n: i32):\n" + "".join(f"    {unit.format(k)}\n" for k in range(count))
        return count_calls(lambda: kernel_of(text))

    assert calls(500) < 11 * calls(50)


def mutations(seed, count):
    rng = random.Random(seed)
    texts = [WHOLE_FILE, *(text for text in CASES.values() if len(text) < 1000)]
    extra = [f"al.{name}" for name in al.__all__] + ["None", "True", "1.5", "-1", "2**40", "1e999", "()", "'x'", "[a]"]
    extra += [
        "pairs",
        "out",
        "al.shared(4, f32)",
        "al.u32(a)",
        "al.f16(b)",
        "al.i64(1)",
        "(a, b)",
        "range(a)",
        "f",
        "al",
    ]
    for _ in range(count):
        text = rng.choice(texts)
        tokens = re.findall(r"\w+|\W", text)
        words = [k for k, token in enumerate(tokens) if token.isalnum() and token not in ("def", "for", "in", "if")]
        for k in rng.choices(words, k=rng.randint(1, 2)):
            operands = ", ".join(rng.choices([tokens[k], *extra[-19:]], k=rng.randint(0, 3)))
            function = rng.choice(extra[:-19] + ["len", "sum", "zip", "min", "divmod", "reversed", "math.pow"])
            tokens[k] = rng.choice([tokens[rng.choice(words)], rng.choice(extra[-19:]), f"{function}({operands})"])
        yield "".join(tokens), al.compile if text is WHOLE_FILE else compiled


OPERANDS = [
    *("0", "-1", "3", "2**31", "2**70", "0.0", "2.5", "math.inf", "math.nan", "True", "None", "'s'", "f32", "()"),
    *("i32(0)", "u32(3)", "i64(-1)", "f16(0)", "f32(math.inf)", "f64(-1)", "(1 if b else 2)", "(0.5 if b else 2)"),
    *("i", "u", "n", "h", "f", "d", "b", "x", "(i, f)", "(1, 2, 3, 4)", "range(i)", "range(2)"),
]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "==", "is", "in", "and", "or"]
BUILTINS = ["sum", "len", "zip", "any", "reversed", "divmod"]
FORMS = [
    *(f"{{}} {op} {{}}" for op in OPERATORS),
    *("-{}", "~{}", "not {}", "{} if {} else {}", "({})[{}]", "({}, {})[{}]", "[v for v in {}]", "{} < {} < {}"),
    *(f"{name}({', '.join(['{}'] * count)})" for count in (1, 2) for name in BUILTINS),
    *(f"al.{name}({', '.join(['{}'] * count)})" for count in (1, 1, 2, 3) for name in al.__all__),
]


def expressions(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        value = rng.choice(FORMS[: rng.choice([38, None])]).format(*rng.choices(OPERANDS, k=3))
        use = rng.choice(
            ["x[0] = f32({})", "return {}", "x[{}] = 1", "y = {}", "for y in {}: x[0] = y", "if {}: x[0] = 1"]
        )
        yield f"def k(i: i32, u: u32, n: i64, h: f16, f: f32, d: f64, b: bool, x: Array[f32]):\n    {use.format(value)}"


def test_any_operands_give_our_error_or_valid_ir():
    accepted = 0
    for text in expressions(0, 1500):
        with contextlib.suppress(registry.CompileError):
            accepted += bool(kernel_of(text))
    assert accepted > 100


def test_damaged_source_gives_our_error_or_valid_ir():
    outcomes = set()
    for text, build in mutations(0, 1000):
        try:
            module = build(text)
        except registry.CompileError:
            outcomes.add("refused")
        else:
            outcomes.update(
                type(serial.loads(module.source(name, "ir"), module.fmap[name])).__name__ for name in module
            )
    assert outcomes == {"refused", "Kernel"}
