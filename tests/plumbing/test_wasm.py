"""The reader of wasm's sections."""

import pytest

from anydevice import modules, registry
from anydevice._plumbing import wasm
from anydevice.modules import builtin


def test_an_endless_initialiser_is_refused_near_its_start():
    content = b"\1\0" + b"\1" * (2**21 - 3)
    data = wasm.HEADER + bytes([wasm.DATA, 0xFF, 0xFF, 0x7F]) + content + builtin._WEB_LIBRARY_EXPORT
    with pytest.raises(registry.FormatError, match=r"offset 1\d{3}: an initialiser has over.*build it again"):
        modules.load(data, "tvm")
