import pytest
from helpers.devices import open_or_skip


@pytest.fixture(params=["wasm", "cpu", "webgpu", "cuda", "debug"], scope="session")
def device(request):
    """These kernels are small enough for debug too, which must find no fault in them."""
    with open_or_skip(request.param) as opened:
        yield opened
