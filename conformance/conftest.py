"""The kit's fixtures, and the choice and order of its tests.

pytest imports this file and the tests by path, under a name that it takes from the folders. In a checkout that is
not "anydevice", and a relative import would load a second copy of the package. So their imports are absolute.
"""

# pyright: reportMissingImports=false

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from anydevice import devices, modules, registry
from anydevice.conformance import plugin, report
from anydevice.conformance.rules import RULES
from anydevice.conformance.support import Raw, find_probe, generated_format, repeats, slow_bytes


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.import_plugin(plugin.REPORTER)


def _chosen(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(plugin.named_devices(config) or registry.backend_names()))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize("backend", _chosen(metafunc.config), scope="session")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Iterator[None]:
    """Run a device's tests together, most basic rule first. One that does not open gets only the test of that."""
    yield
    ours = {item: about for item in items if (about := report.describe(item))}
    declared = config.stash[report.FEATURES]
    for name in dict.fromkeys(about["device"] for about in ours.values()):
        try:
            with devices.open(name) as opened:
                declared[name] = sorted(opened.attrs.features)
        except Exception:  # The one test that is left meets it again, and reports it.
            _, *rest = sorted(
                (item for item in ours if ours[item]["device"] == name), key=lambda item: ours[item]["rule"] != "open"
            )
            for item in rest:
                del ours[item]
    names, rules = _chosen(config), list(RULES)
    in_order = sorted(ours, key=lambda item: (names.index(ours[item]["device"]), rules.index(ours[item]["rule"])))
    items[:] = [item for item in items if not item.get_closest_marker(report.MARK)] + in_order


@pytest.fixture(scope="session")
def _shared(backend: str, pytestconfig: pytest.Config) -> Iterator[devices.Device]:
    try:
        opened = devices.open(backend)
    except registry.DeviceUnavailable as absent:
        if plugin.named_devices(pytestconfig) or backend in os.environ.get("ANYDEVICE_REQUIRE", "").split(","):
            raise
        pytest.skip(str(absent))
    with opened:
        yield opened


@pytest.fixture
def dev(_shared: devices.Device, request: pytest.FixtureRequest) -> Iterator[devices.Device]:
    """The device under test, which all its tests share."""
    needs = request.node.get_closest_marker("anydevice_needs")
    if needs and needs.args[0] not in _shared.attrs.features:
        pytest.skip(f"the backend does not declare the feature {needs.args[0]!r}")
    yield _shared
    _shared.sync()  # An error that is still queued belongs to this test, not to the next.


@pytest.fixture
def open_private(backend: str, dev: devices.Device) -> Iterator[Callable[..., devices.Device]]:
    """`open_private(**options)` gives another device of the same backend, closed after the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(devices.open(backend, **options))


@pytest.fixture
def raw(dev: devices.Device) -> Iterator[Raw]:
    """The backend itself, with no pool or check in between."""
    with Raw(dev.api) as opened:
        yield opened


@pytest.fixture
def lang(dev: devices.Device) -> None:
    """For a test that runs Python kernels."""
    if generated_format(dev.attrs) is None:
        pytest.skip(f"no plugin declares a generator for the backend's formats {dev.attrs.formats}")


@pytest.fixture
def probe(dev: devices.Device) -> modules.Module:
    """The module that holds the function "probe", generated or the backend's own."""
    module = find_probe(dev.api)
    if module is None:
        pytest.skip("the backend declares neither a format that has a generator, nor `conformance_probe`")
    return module


@pytest.fixture
def add(probe: modules.Module) -> Callable[..., Any]:
    """`add(y, x, a=1)` launches `y += a * x` on flat uint32 buffers."""
    function = probe["probe"]
    return lambda y, x, a=1: function(y, x, a, 0.0, y.size, 1, 1, grid=(-(-y.size // 16),))


@pytest.fixture
def stall(dev: devices.Device) -> Callable[[], None]:
    """`stall()` queues enough work on the current stream that what follows it cannot be done by luck."""
    src, dst = (dev.alloc(slow_bytes(dev.attrs), "uint8") for _ in range(2))
    count = repeats(lambda: dst.write(src), dev.sync, 0.01)

    def queue() -> None:
        for _ in range(count):
            dst.write(src)

    return queue
