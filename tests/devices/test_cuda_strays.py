"""A character that was pasted into CUDA C++ or PTX is named, though it cannot be seen."""

import pytest
from helpers.devices import compile_cuda

from anydevice import modules, registry
from anydevice.devices.cuda import images

STRAYS = {"\xa0": "U.00A0 .no-break space", "\u200b": "U.200B", "\ufeff": "U.FEFF", "“": "U.201C"}
HARMLESS = "// ×\xa0\n/* “\n” */\n"


@pytest.mark.slow
@pytest.mark.parametrize("stray", STRAYS)
def test_by_the_compiler(stray):
    source = HARMLESS + '__global__ void k(int* x) {\n printf("×");\n @*x = 1;\n}'
    assert compile_cuda(source.replace("@", ""))
    with pytest.raises(registry.CompileError, match=f"{STRAYS[stray]}.*x = 1"):
        compile_cuda(source.replace("@", stray))


@pytest.mark.parametrize("stray", ["\u200b", "\ufeff", "“", "\x1b"])
def test_by_reflection_where_it_spoils_a_type(stray):
    source = f"{HARMLESS}{stray}typedef float real;\n__global__ void k(real x) {{}}"
    with pytest.raises(registry.CompileError, match=f"U.{ord(stray):04X}.*typedef float real"):
        modules.from_source(source)
    with pytest.raises(registry.CompileError, match=f"U.{ord(stray):04X}"):
        modules.from_source(source + "__global__ void other() {}")["k"]


@pytest.mark.parametrize("stray", STRAYS)
def test_in_ptx_before_it_is_made_ascii(stray):
    code = HARMLESS + '.version 8.0\n.file 1 "×.cu"\n'
    assert images.checked("ptx", code).isascii()
    with pytest.raises(registry.CompileError, match=f"{STRAYS[stray]}.*sm_75"):
        images.checked("ptx", f"{code}.target{stray}sm_75\n")
