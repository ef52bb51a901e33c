"""What a plugin may write in a printer's `forms`."""

import pytest
from helpers.devices import compile_cuda
from helpers.ir_kernels import kernel_of

from anydevice import lang as al
from anydevice.lang.clike.keys import complaints
from anydevice.lang.cuda import CudaPrinter
from anydevice.lang.wgsl.printer import WgslPrinter

KERNEL = kernel_of("""\
def k(n: Array[i32], x: Array[f32], small: Array[u8]):
    s = al.shared(4, i32)
    al.atomic_add(s, al.local_id() % 4, 1)
    n[1] = al.atomic_add(n, 0, al.block_id()) + al.atomic_cas(n, 2, 0, 1) + al.block_sum(s[0])
    al.atomic_max(x, 0, 1.0 if n[0] else 2.0)
    small[0] = n[3]
""")


@pytest.mark.parametrize(
    "key", ["atomic_add", "atomic_cas", "local_id", "block_id", "select", "cast", "item", "atomic_max.float32"]
)
def test_a_form_that_returns_is_a_function(key):
    plain = (al.Printer.forms | CudaPrinter.forms).get(key, "atomicExch($a, $b)")

    class Mine(CudaPrinter):
        forms = {key: f"const auto mine = {plain};\nreturn mine;"}

    text = Mine.generate(KERNEL)
    assert "return mine;" in text.partition("__global__")[0] and "mine" not in text.partition("__global__")[2]
    assert compile_cuda(text).startswith(b"\x7fELF")


def test_an_atomic_has_a_function_for_each_space():
    class Mine(CudaPrinter):
        forms = {"pointer.global": "far $T*", "pointer.shared": "near $T*", "atomic_add": "return add(a, b);"}

    text = Mine.generate(KERNEL)
    assert "(far int* a, int b)" in text and "(near int* a, int b)" in text


def test_a_name_may_have_return_in_it():
    class Mine(CudaPrinter):
        forms = {"atomic_add": "add_return($a, $b)"}

    assert "= add_return(&n_1[0], " in Mine.generate(KERNEL)


@pytest.mark.parametrize(
    ("table", "key", "meant"),
    [
        ("forms", "atomic_exchnge", "atomic_exchange"),
        ("forms", "min.flaot32", "float32"),
        ("types", "flaot64", "float64"),
    ],
)
def test_a_misspelt_key_is_warned_of(table, key, meant):
    with pytest.warns(
        RuntimeWarning, match=f"'{key}' of its `{table}` is never used. Did you mean '{meant}'"
    ) as caught:

        class Mine(CudaPrinter):
            locals()[table] = {key: "$a"}

    assert caught[0].filename == __file__
    assert Mine.generate(KERNEL) == CudaPrinter.generate(KERNEL)


def test_the_keys_of_our_own_printers_are_known():
    for printer in (al.Printer, CudaPrinter, WgslPrinter):
        assert not list(complaints(printer.forms, printer.types))
