import pytest
from helpers.devices import open_or_skip

from anydevice.ops import tuning


@pytest.fixture(params=["wasm", "cpu", "webgpu", "cuda", "cpu as a GPU"], scope="session")
def opened(request):
    with open_or_skip(request.param.split()[0]) as device:
        yield device, "GPU" in request.param


@pytest.fixture
def device(opened, monkeypatch):
    """Each built-in device; and cpu with the kernels and the plans of a GPU, so that those run everywhere."""
    if opened[1]:
        monkeypatch.setattr(tuning, "style_of", lambda attrs: tuning.GPU)
    return opened[0]
