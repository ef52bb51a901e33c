"""The generators give, byte for byte, the code that is stored in tests/data/generated.

After a change that is meant to alter it, run with ANYDEVICE_REWRITE=1 and read the diff. If GPU code has changed, run
the tests on a GPU too.
"""

import difflib
import os

import pytest
from helpers import DATA
from helpers.devices import compile_cuda

from anydevice import lang as al
from anydevice.devices import Target, quirks

FOLDER = DATA / "generated"
MODULE = al.compile((FOLDER / "kernels.txt").read_text(encoding="utf-8"))
DRIVERS = {
    "nvidia": Target(features={"atomic_f32", "vec4_storage", "subgroups"}, quirks=quirks.NVIDIA_VULKAN),
    "lavapipe": Target(features={"vec4_storage"}, quirks=quirks.LAVAPIPE),
}


def check(path, text):
    """There is no file for an empty text."""
    if os.environ.get("ANYDEVICE_REWRITE"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n") if text else path.unlink(missing_ok=True)
    assert text == (path.read_text(encoding="utf-8") if path.exists() else "")


@pytest.mark.parametrize("name", list(MODULE))
@pytest.mark.parametrize("format", ["wat", "wgsl", "cuda"])
def test_the_code_is_as_stored(format, name):
    check(FOLDER / format / f"{name}.{format}", MODULE.source(name, format))


@pytest.mark.parametrize("name", list(MODULE))
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_wgsl_for_a_known_driver_differs_as_stored(driver, name):
    texts = [MODULE.source(name, "wgsl", target=target).splitlines() for target in (Target(), DRIVERS[driver])]
    changes = [line for line in difflib.unified_diff(*texts, n=0, lineterm="") if line[:2] not in ("--", "++", "@@")]
    check(FOLDER / driver / f"{name}.diff", "".join(f"{line}\n" for line in changes))


@pytest.mark.slow
def test_the_stored_cuda_compiles():
    for path in FOLDER.glob("cuda/*"):
        assert compile_cuda(path.read_text(encoding="utf-8")).startswith(b"\x7fELF"), path.name


def test_no_code_is_stored_for_a_kernel_that_is_gone():
    assert {path.stem for path in FOLDER.glob("*/*")} == set(MODULE)
