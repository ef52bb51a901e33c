"""Which function a decorator was given, and what the names in its annotations mean."""

import doctest
import functools
import os
import re
import runpy
import subprocess
import sys
import textwrap
import warnings

import pytest

from anydevice import lang as al
from anydevice import registry

K = "def k(x: al.Array[T]): x[0] = 1"
# Each binds `k` to a kernel of u32. The global T is a namesake of another type.
FOUND = {
    "two functions up": f"""
        def outer(T):
            def inner():
                @al.kernel
                {K}
                return k
            return inner()
        outer(al.f32)
        k = outer(al.u32)""",
    "through a stranger with a namesake": f"""
        def call(f, T=al.f32): return f()
        def outer(T):
            def middle():
                def inner():
                    @al.kernel(block=4)
                    {K}
                    return k
                return call(inner)
            table = [middle]
            return table[0]()
        outer(al.f32)
        k = outer(al.u32)""",
    "a method in a factory": f"""
        def outer(T):
            class C:
                T = al.f32
                def build(self):
                    @al.kernel
                    {K}
                    return k
            c = C()
            return c.build()
        outer(al.f32)
        k = outer(al.u32)""",
    "a class in a factory": f"""
        def outer(T):
            class C:
                @al.kernel
                {K}
            return C.k
        k = outer(al.u32)""",
    "a class's own": f"""
        class C:
            T = al.u32
            @al.kernel
            @staticmethod
            {K}
        k = C.k""",
    "a class that has ended": f"""
        class C:
            T = al.u32
            @staticmethod
            {K}
        k = al.kernel(C.k)""",
    "a class's, which the body does not see": """
        class C:
            T = al.u32
            @al.kernel
            def k(x: al.Array[T]):
                y: T = -1
                x[0] = y < 0
        k = C.k""",
    "decorated later, by another": f"""
        def tuned(f, T=al.f32): return al.kernel(f)
        def outer(T):
            {K}
            for each in [k]:
                return tuned(each)
        k = outer(al.u32)""",
    "decorated by a deeper call": f"""
        def outer(T, other=None):
            {K}
            return al.kernel(other) if other else outer(al.f32, k)
        k = outer(al.u32)""",
    "a factory that has returned, by the closure": """
        def outer(T):
            def k(x: al.Array[T]): x[0] = T(1)
            return k
        k = al.kernel(outer(al.u32))""",
    "an attribute and a call": """
        class C:
            def pick(self, name): return getattr(al, name)
            def build(self):
                @al.kernel
                def k(x: al.Array[self.pick("u32")]): x[0] = 1
                return k
        k = C().build()""",
    "a helper's, and a variable's": """
        def outer(T):
            def inner():
                @al.func
                def one(x) -> tuple[T, T]:
                    y: T = 1
                    return y - 2, y
                @al.kernel
                def k(x: al.Array[al.u32]): x[0] = one(x)[0] > 0
                return k
            return inner()
        k = outer(al.u32)""",
    "a global, beside a comprehension's namesake": f"""
        T = al.u32
        def outer():
            [T for T in range(2)]
            {K}
            return k
        k = al.kernel(outer())""",
}
LOST = {
    "a factory that has returned": f"""
        def outer(T):
            {K}
            return k
        k = al.kernel(outer(al.u32))""",
    "an outer factory that has returned": f"""
        def outer(T):
            def inner():
                @al.kernel
                {K}
                return k
            return inner
        k = outer(al.u32)()""",
    "while another call of it runs": f"""
        def outer(T, other=None):
            {K}
            return al.kernel(other or k) if other else k
        k = outer(al.f32, outer(al.u32))""",
    "while another call of the outer one runs": f"""
        kept = []
        def outer(T):
            def inner():
                @al.kernel
                {K}
                return k
            kept.append(inner)
            if len(kept) > 1:
                return kept[0]()
        outer(al.u32)
        k = outer(al.f32)""",
}


@pytest.fixture(params=["postponed", "quoted", "plain"])
def run(request, tmp_path):
    def run(text):
        text = "from anydevice import lang as al\nT = al.i32" + textwrap.dedent(text)
        if request.param == "quoted":
            text = text.replace("al.Array[T]", "'al.Array[T]'")
        (tmp_path / "job.py").write_text("from __future__ import annotations\n" * (request.param == "postponed") + text)
        with warnings.catch_warnings(action="error"):
            return runpy.run_path(str(tmp_path / "job.py"))["k"]

    run.is_plain = request.param == "plain"
    return run


@pytest.mark.parametrize("case", FOUND | LOST)
def test_an_annotation_means_what_it_would_in_python(run, open_device, case):
    if case in LOST and not run.is_plain:
        with pytest.raises(registry.CompileError, match="has not kept the 'T'"):
            run(LOST[case])
    else:
        x = open_device("wasm").alloc(1, "uint32")
        run((FOUND | LOST)[case])(x, threads=1)
        assert x.read()[0] == 1


def test_a_call_that_may_not_be_the_functions_own_is_warned_of():
    def outer(dtype):
        made = []
        for _ in range(2):

            def k(x: "al.Array[dtype]"):
                x[0] = 1

            made.append(k)
        return al.kernel(made[0])

    with pytest.warns(RuntimeWarning, match="'dtype' from the call of outer") as caught:
        assert "uint32" in repr(outer(al.u32))
    assert caught[0].filename == __file__


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_a_lazy_annotation_may_name_what_comes_later():
    @al.func
    def half(x: Later) -> Later:  # noqa: F821
        return x // 2

    Later = al.u32  # noqa: N806, F841
    assert half(2**32 - 2, device="wasm") == 2**31 - 1
    with pytest.raises(registry.CompileError, match="'Never' is not defined"):

        @al.kernel
        def k(x: Never):  # noqa: F821
            pass


def add_one(x: al.i32) -> al.i32:
    return x + 1


def test_a_wrapper_has_its_own_meaning():
    inner = al.func(add_one)
    assert inner(1, device="wasm") == 2

    @functools.wraps(inner)
    def wrapper(x: al.f32) -> al.f32:
        return inner(al.i32(x)) * x

    helper = al.func(wrapper)

    @al.kernel
    def k(x: al.f32):
        return helper(x)

    assert [each(2.5, device="wasm") for each in (helper, k, al.kernel(wrapper))] == [7.5] * 3


class Jitted:
    def __init__(self, function):
        functools.update_wrapper(self, function)

    def __call__(self, x):
        return 2 * self.__wrapped__(x)


class Proxy(Jitted):
    __class__ = type(add_one)

    def __getattr__(self, name):
        return getattr(self.__wrapped__, name)


@functools.wraps(add_one)
def any_arguments(*args, **kwargs):
    return 2 * add_one(*args, **kwargs)


@functools.wraps(add_one)
def calls_plain_python(x: al.i32):
    return 2 * add_one(x)


WRAPPED = [any_arguments, calls_plain_python, functools.partial(add_one), functools.lru_cache(add_one)]
WRAPPED += [Jitted(add_one), Proxy(add_one), classmethod(add_one), Jitted(add_one).__call__]


@pytest.mark.parametrize("decorator", [al.func, al.kernel])
@pytest.mark.parametrize("index", range(len(WRAPPED)))
def test_a_wrapper_that_cannot_be_compiled_is_not_seen_through(decorator, index):
    with pytest.raises(registry.CompileError):
        decorator(WRAPPED[index])(1, device="wasm")


CELL = """
@al.func
def scaled(n):
    return n * SCALE

SCALE = {}
@al.kernel
def k(n: int):
    return scaled(n) + {}
print("answer", k(10, device="wasm"))
"""
FACTORY = """
def make(T):
    @al.kernel
    def k(n: T):
        y: T = 7
        return n + y
    return k
"""
MAGICS = ["%%time", "%%time\n", "%%timeit -n1 -r1", "%%timeit -n1 -r1 y = 1", "%%prun -q", "%%prun -q y = 1"]
MAGICS += ["%%time\n%%prun -q", "%%capture out\n%%time"]


@pytest.mark.slow
def test_the_magics_of_ipython(tmp_path):
    pytest.importorskip("IPython")
    (tmp_path / "job.py").write_text("from anydevice import lang as al" + CELL.format(9, 9))
    cells = ["from anydevice import lang as al", *(magic + CELL.format(k, k) for k, magic in enumerate(MAGICS, 1))]
    cells += ["out.show()", "%run job.py", f"get_ipython().run_cell_magic('time', '', {CELL.format(10, 10)!r} + '')"]
    cells += [
        "from __future__ import annotations",
        f"%%time{FACTORY}",
        "print('answer', make(int)(114, device='wasm'))",
    ]
    code = f"from IPython import InteractiveShell\nfor cell in {cells}: InteractiveShell.instance().run_cell(cell)"
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    answers = [int(each) for each in re.findall(r"answer (\d+)", done.stdout)]
    assert answers == [11 * k for k in range(1, 12)], done.stdout + done.stderr


def test_doctest():
    text = ">>> @al.kernel\n... def k(n: int):\n...     return n + 1\n>>> print(k(41, device='wasm'))\n42"
    example = doctest.DocTestParser().get_doctest(text, {"al": al}, "example", None, 0)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 2)
