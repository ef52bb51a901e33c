import os

import pytest
from helpers.devices import open_or_skip

pytest_plugins = ["helpers.overheads"]

os.environ.setdefault("ANYDEVICE_IR", "verify")  # After each pass, in the programs that tests start too.


@pytest.fixture(params=["wasm", "cpu", "webgpu", "cuda"], scope="session")
def device(request):
    """Each built-in device in turn, shared by all tests. Parametrise it indirectly to choose some."""
    with open_or_skip(request.param) as opened:
        yield opened


@pytest.fixture
def open_device():
    """`open_device(name, **options)` gives a private device, closed after the test."""
    opened = []

    def open_one(name, **options):
        opened.append(open_or_skip(name, **options))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()
