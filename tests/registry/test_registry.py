import os
import subprocess
import sys
import types

import pytest
from helpers import DATA

from anydevice import devices, modules, registry


def plugin(**hooks):
    return type("Plugin", (), {name: staticmethod(registry.hookimpl(hook)) for name, hook in hooks.items()})()


@pytest.fixture
def register():
    names = []
    yield lambda plugin: names.append(registry.register(plugin))
    for name in filter(None, names):
        registry.unregister(name)


def test_built_ins_are_plugins():
    by_name = {each.name: each for each in registry.plugins()}
    assert set(by_name["anydevice-devices"].backends) == {"wasm", "cpu", "webgpu", "cuda", "debug"}
    assert {"webgpu", "cuda"} <= set(by_name["anydevice-modules"].loaders)
    assert set(by_name["anydevice-lang"].generators) == {"wat", "llvm-cpu", "wgsl", "cuda", "python-debug"}


def test_a_plugin_adds_a_backend_until_it_is_unregistered():
    mine = plugin(anydevice_backends=lambda: {"mine": registry.get_function("device_api.wasm")})
    registry.register(mine)
    try:
        with devices.open("mine") as dev:
            assert dev.name == "mine"
            assert dev.upload([1, 2]).read().tolist() == [1, 2]
        assert "device_api.mine" in registry.list_functions()
    finally:
        registry.unregister(mine)
    assert "mine" not in registry.backend_names()
    with pytest.raises(LookupError):
        registry.unregister(mine)


@pytest.mark.parametrize(
    "hooks",
    [
        {"anydevice_loaders": lambda: 1 / 0},
        {"anydevice_loaders": lambda: sys.exit(3)},
        {"anydevice_loaders": lambda: ["a list"]},
        {"anydevice_loaders": lambda: {"name": "not callable"}},
        {"anydevice_loaders": lambda unknown_argument: {}},
        {"anydevice_loders": lambda: {}},
        {"anydevice_loaders": lambda: {"webgpu": print}},
        {"anydevice_backends": lambda: {"half": print, "a:b": print}},
        {"anydevice_backends": lambda: {"half": type("Eager", (), {"priority": "high"})}},
    ],
    ids=["raises", "exits", "no dict", "no callable", "bad signature", "misspelt", "name in use", "colon", "priority"],
)
def test_a_broken_plugin_is_reported_and_wholly_skipped(hooks):
    with pytest.warns(RuntimeWarning, match="'broken' was skipped"):
        assert registry.register(plugin(**{"anydevice_backends": lambda: {"half": print}} | hooks), "broken") is None
    assert "half" not in registry.backend_names()
    assert "wasm" in registry.backend_names()
    assert next(each for each in registry.plugins() if each.name == "broken").error

    registry.unregister(registry.register(plugin(), "broken"))  # The name is free for the mended one.
    assert "broken" not in [each.name for each in registry.plugins()]


def test_a_hook_without_its_decorator_is_reported():
    with pytest.warns(RuntimeWarning, match="@registry.hookimpl"):
        assert registry.register(types.SimpleNamespace(anydevice_backends=lambda: {}), "bare") is None
    registry.unregister(registry.register(plugin(), "bare"))


def run_beside(folder, code, *entry_points):
    """Run `code` in a process that finds these modules of `folder` as installed plugins."""
    (folder / "some-1.dist-info").mkdir()
    (folder / "some-1.dist-info/METADATA").write_text("Name: some\nVersion: 1\n")
    lines = "".join(f"{name} = {name}\n" for name in entry_points)
    (folder / "some-1.dist-info/entry_points.txt").write_text("[anydevice]\n" + lines)
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=60)


def test_one_thread_may_import_what_a_plugin_needs_while_another_looks_for_plugins(tmp_path):
    (tmp_path / "gate.py").write_text("from threading import Event\nin_helper, in_plugin = Event(), Event()")
    (tmp_path / "outer.py").write_text("import gate\ngate.in_plugin.set()\nimport helper")
    (tmp_path / "helper.py").write_text(
        "import gate\nfrom anydevice import registry\n"
        "gate.in_helper.set()\ngate.in_plugin.wait()\nregistry.register(object())"
    )
    code = (
        "import gate, threading; from anydevice import registry\n"
        "threading.Thread(target=__import__, args=['helper']).start()\n"
        "gate.in_helper.wait(); print('wasm' in registry.backend_names())"
    )
    assert run_beside(tmp_path, code, "outer").stdout == "True\n"


def test_an_entry_point_that_fails_to_import_leaves_the_others(tmp_path):
    (tmp_path / "a_bad.py").write_text("raise RuntimeError('no licence file')")
    (tmp_path / "b_good.py").write_text(
        "from anydevice import devices, registry\n"
        "@registry.hookimpl\n"
        "def anydevice_backends(): return {'good': registry.get_function('device_api.wasm')}\n"
    )
    code = "from anydevice import devices; print(devices.get('good').upload([7]).read()); devices.get('bad')"
    done = run_beside(tmp_path, code, "a_bad", "b_good")
    assert done.stdout == "[7]\n"
    assert "'a_bad' was skipped: RuntimeError: no licence file" in done.stderr
    assert "'a_bad' failed to load" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["nonesuch", "", "wasm:", "wasm:-1", "cuda:x", "WASM"])
def test_an_unknown_device_lists_the_known_ones(name):
    with pytest.raises(LookupError, match="webgpu, wasm") as caught:
        devices.get(name)
    assert isinstance(caught.value, registry.Error)


def test_a_backend_that_cannot_open_says_why_and_is_not_available(register):
    def needs_library():
        import a_library_that_is_not_installed  # noqa: F401

    register(plugin(anydevice_backends=lambda: {"absent": needs_library, "buggy": lambda: 1 / 0}))
    with pytest.raises(registry.DeviceUnavailable, match="a_library_that_is_not_installed.*Install"):
        devices.get("absent")
    with pytest.warns(RuntimeWarning, match="'buggy' failed to open"):
        names = devices.available()
    assert "wasm" in names
    assert not {"absent", "buggy"} & set(names)


def test_get_shares_and_open_does_not():
    assert devices.get("wasm") is devices.get("wasm:0")
    assert devices.get() is devices.get(devices.available()[0])
    with devices.open("wasm") as own:
        assert own is not devices.get("wasm")


def test_software_adapters_rank_last():
    software = [devices.get(name).attrs.software for name in devices.available()]
    assert software == sorted(software)


@pytest.mark.parametrize(
    ("name", "options", "error", "text"),
    [
        ("wasm", {"max_memroy": 1}, TypeError, "max_memory"),
        ("wasm", {"max_memory": 0}, ValueError, "positive"),
        ("wasm", {"max_memory": 1e9}, ValueError, "whole number"),
        ("wasm:1", {}, registry.DeviceUnavailable, "no wasm:1"),
        (0, {}, TypeError, "str"),
    ],
)
def test_bad_options_are_named(name, options, error, text):
    with pytest.raises(error, match=text) as caught:
        devices.open(name, **options)
    assert isinstance(caught.value, registry.Error)


def test_global_functions():
    @registry.register_function("tests.double", override=True)
    def double(x):
        return 2 * x

    assert registry.get_function("tests.double") is double
    assert {"tests.double", "device_api.webgpu", "ffi.Module.load_from_bytes.webgpu"} <= set(registry.list_functions())
    with pytest.raises(ValueError, match="override=True"):
        registry.register_function("tests.double", abs)
    registry.register_function("tests.double", abs, override=True)
    assert registry.get_function("tests.double")(-3) == 3
    with pytest.raises(LookupError, match="Did you mean 'tests.double'"):
        registry.get_function("tests.doubel")


def test_a_loader_from_the_table_gives_a_module():
    data = (DATA / "tvm/webgpu_vector_add.bin").read_bytes()
    module = registry.get_function("ffi.Module.load_from_bytes.webgpu")(data)
    assert isinstance(module, modules.Module)
    assert list(module) == ["vector_add_kernel"]


def test_a_backends_global_function_gives_the_shared_api(device):
    function = registry.get_function(f"device_api.{device.name}")
    assert function() is function() is devices.get(device.name).api
    assert isinstance(function(), function) and function == registry.get_function(f"device_api.{device.name}")


def test_a_global_function_stands_for_its_backends_class(monkeypatch):
    wasm, backend = registry.get_function("device_api.wasm"), type(devices.get("wasm").api)

    class Derived(wasm):
        pass

    assert issubclass(Derived, wasm) and not issubclass(int, wasm) and wasm.__doc__ == backend.__doc__
    assert isinstance(wasm, type) and issubclass(wasm, devices.DeviceAPI) and Derived.__bases__ == (backend,)
    monkeypatch.setattr(wasm, "label", "mine", raising=False)
    assert backend.label == "mine"
    monkeypatch.undo()
    assert not hasattr(backend, "label")


@pytest.mark.parametrize("way", ["itself", "a subclass", "a function"])
def test_a_plugin_built_on_a_global_function_has_an_api_of_its_own(way):
    wasm = registry.get_function("device_api.wasm")

    class Derived(wasm):
        def __init__(self):
            wasm.__init__(self)

    backend = {"itself": wasm, "a subclass": Derived, "a function": lambda: wasm()}[way]
    name = registry.register(plugin(anydevice_backends=lambda: {"mine": backend}))
    try:
        with devices.get("mine") as mine:
            assert registry.get_function("device_api.mine")() is mine.api is not wasm()
    finally:
        registry.unregister(name)
    assert devices.get("wasm").upload([5]).read()[0] == 5
