"""CUDA source takes in its own headers when it is loaded."""

import pickle
import shutil
from pathlib import Path

import pytest
from helpers.devices import compile_cuda

from anydevice import modules, registry

KERNEL = 'extern "C" __global__ void k(real* x) { *x = VALUE; }\n'
RIGHT, WRONG = "typedef int real;\n#define VALUE 12345\n", "typedef short real;\n#define VALUE 999\n"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_namesake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("settings.h").write_text(WRONG)


def load(source, files, **options):
    for name, text in {"kernels/k.cu": source, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return modules.load("kernels/k.cu", **options)


def check(module):
    assert module.fmap["k"].params[0].dtype == "int32"
    assert b"12345" in compile_cuda(module.source("k"), "compute_90")


@pytest.mark.parametrize(
    "start, files",
    [
        ('#include "settings.h"', {"kernels/settings.h": RIGHT, "lib/settings.h": WRONG}),
        ("#include <settings.h>", {"kernels/settings.h": WRONG, "lib/settings.h": RIGHT}),
        (' # include /* which */ \\\n"settings.h" // why', {"lib/settings.h": RIGHT.encode("utf-16")}),
        ('#include "a/b.h"', {"kernels/a/b.h": '#include "settings.h"', "kernels/a/settings.h": RIGHT}),
        ('#define NAME "..\\lib\\c.h"\n#include NAME', {"lib/c.h": RIGHT + "// No line end follows"}),
        ('/* a */ /* b\n */ #include "c.h"', {"lib/c.h": RIGHT}),
        ('#if __has_include("c.h") && !__has_include("absent.h")\n#include "c.h"\n#endif', {"lib/c.h": RIGHT}),
        ('#if 0\n#include "c.h"\n#endif\n#include "c.h"\n#include "c.h"', {"lib/c.h": f"#pragma once\n{RIGHT}int n;"}),
        (
            '#include "c.h"',
            {"lib/c.h": f'#ifndef C\n#define C\n#include "c.h"\n{RIGHT}#endif'},
        ),
        ('/*\n#include "d.h"\n*/\n#include "c.h"', {"lib/c.h": RIGHT, "lib/d.h": "*/ nonsense"}),
        (
            '#define X typedef int real;\n#include "c.h"\n#undef X\n#define X\n#include "c.h"',
            {"lib/c.h": "X\n#define VALUE 12345"},
        ),
    ],
    ids=["beside", "angles", "spelling", "nested", "macro", "late", "has", "once", "cycle", "comment", "twice"],
)
def test_the_header_that_a_compiler_would_take(start, files):
    check(load(f"{start}\n{KERNEL}", files, include_dirs=["lib"] * any(name.startswith("lib") for name in files)))


def test_a_module_keeps_its_headers_and_a_new_load_sees_an_edit():
    assert load(f'#include "settings.h"\n{KERNEL}', {"kernels/settings.h": WRONG}).fmap["k"].params[0].dtype == "int16"
    module = load(
        '#include "all.cuh"', {"kernels/all.cuh": f'#include "settings.h"\n{KERNEL}', "kernels/settings.h": RIGHT}
    )
    shutil.rmtree("kernels")
    assert str(Path.cwd()).encode() not in module.to_bytes()
    check(modules.load(module.to_bytes()))
    check(pickle.loads(pickle.dumps(module)))


def test_the_current_folder_comes_last_and_a_file_warns_of_it():
    source = f'#include "settings.h"\n{KERNEL}'
    assert modules.from_source(source).fmap["k"].params[0].dtype == "int16"
    with pytest.warns(RuntimeWarning, match='k.cu takes "settings.h" from the current folder') as warned:
        assert load(source, {}).fmap["k"].params[0].dtype == "int16"
    assert warned[0].filename == __file__
    check(load(source, {"lib/settings.h": RIGHT}, include_dirs=["lib"]))


def test_a_name_in_angles_is_only_in_the_folders_that_are_named():
    source = f"#include <settings.h>\n{KERNEL}"
    assert modules.from_source(source).source("k") == source
    assert modules.from_source(source, include_dirs=".").fmap["k"].params[0].dtype == "int16"
    with pytest.raises(registry.MissingFile, match="absent, which is no folder"):
        modules.from_source(source, include_dirs=["absent"])
    with pytest.raises(registry.ArgumentTypeError, match="takes paths"):
        modules.from_source(source, include_dirs=[1])


def test_errors_name_their_own_files_and_lines():
    source = '#if 0\n#include "a.h"\n#endif\nint a = one;\n#include "a.h"\nint b = two;\n__global__ void k() {}'
    module = load(source, {"kernels/a.h": "#ifndef A\n#define A\nint c = three;\n#endif\n"})
    with pytest.raises(registry.CompileError, match=r'(?s)k.cu\(4\).*"one".*a.h\(3\).*"three".*k.cu\(6\).*"two"'):
        compile_cuda(module.source("k"))


def test_a_lattice_of_headers_stays_small_if_guarded_and_is_refused_if_not():
    def lattice(guard, padding=""):
        files = {f"kernels/{i}.h": f'{guard}\n{padding}\n#include "{i + 1}.h"\n#include "{i + 1}.h"' for i in range(40)}
        return load(f'#include "0.h"\n{KERNEL}', files | {"kernels/40.h": RIGHT + "#pragma once"})

    assert len(lattice("#pragma once").source("k")) < 10_000
    with pytest.raises(registry.LimitError, match="with its headers"):
        lattice("", "//" + "x" * 100_000)
