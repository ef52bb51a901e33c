"""Random kernels whose whole text it takes to show a driver's fault. Each is stored, with its arguments."""

import json
import re

import numpy as np
import pytest
from helpers import DATA
from helpers.devices import compile_cuda
from helpers.fuzz.kernels import Case
from helpers.fuzz.reference import Run
from helpers.fuzz.running import check, is_relaxed

from anydevice import lang as al


def stored(path):
    with np.load(path.with_suffix(".npz")) as arrays:
        launch = json.loads(arrays["launch"].item())
        arguments = {name: (type, arrays[name]) for name, type in launch["types"].items()}
    block, threads = tuple(launch["block"]), tuple(launch["threads"])
    return Case(launch["seed"], path.read_text(encoding="utf-8"), arguments, block, threads, launch["together"])


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((DATA / "traps").glob("*.txt")), ids=lambda path: path.stem)
def test_a_kernel_that_once_showed_a_fault_agrees_with_python(device, path):
    case = stored(path)
    run = Run(case, is_relaxed(device))
    if case.together and run.unsure:
        pytest.skip("this device may rightly differ on these arguments")
    check(device, case, run)


@pytest.mark.slow
def test_nvrtc_passes_a_loaded_value_to_a_negation():
    source = (DATA / "traps" / "operand_of_asm_never_copied.txt").read_text(encoding="utf-8")
    ptx = compile_cuda(al.compile(source).source("fuzz", "cuda"), "compute_90").decode()
    loaded = re.findall(r"ld\.global\.u32\s+(%r\d+)", ptx)
    assert loaded and not [name for name in loaded if len(re.findall(rf"{name}\b", ptx)) == 1]
