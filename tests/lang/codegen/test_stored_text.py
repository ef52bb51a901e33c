"""The generators give, byte for byte, the code that is stored in tests/data/generated.

After a change that is meant to alter it, run with ANYDEVICE_REWRITE=1 and read the diff. If GPU code has changed, run
the tests on a GPU too.
"""

import os

import pytest
from helpers import DATA

from anydevice import lang as al

FOLDER = DATA / "generated"
MODULE = al.compile((FOLDER / "kernels.txt").read_text(encoding="utf-8"))


def check(path, text):
    if os.environ.get("ANYDEVICE_REWRITE"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    assert text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", list(MODULE))
@pytest.mark.parametrize("format", ["wat", "wgsl", "cuda"])
def test_the_code_is_as_stored(format, name):
    check(FOLDER / format / f"{name}.{format}", MODULE.source(name, format))


def test_no_code_is_stored_for_a_kernel_that_is_gone():
    assert {path.stem for path in FOLDER.glob("*/*")} == set(MODULE)
