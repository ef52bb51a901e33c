"""A function that is held as IR: which generator gets which target, and which code runs."""

import dataclasses
import functools

import pytest

from anydevice import devices, modules, registry
from anydevice import lang as al
from anydevice.devices import Target
from anydevice.lang import builtin

SOURCE = "def k(y: Array[i32]):\n    y[al.global_id()] = 7"
WIDE = Target(features={"f64"}, vector_bits=512, quirks=())


def asks(kernel, target=None):
    return repr(target)


@pytest.fixture
def offer():
    """`offer(generate)` makes that the generator of the format "toy"."""

    class Plugin:
        @registry.hookimpl
        def anydevice_generators(self):
            return {"toy": self.generate}

    def register(generate):
        plugin.generate = generate
        registry.register(plugin, "toy-generator")

    plugin = Plugin()
    yield register
    registry.unregister(plugin)


@pytest.mark.parametrize(
    ("generate", "given"),
    [
        (lambda kernel: "nothing", "nothing"),
        (lambda kernel, target: repr(target), repr(WIDE)),
        (lambda kernel, *, target=None: repr(target), repr(WIDE)),
        (lambda kernel, target=Target(): repr(target), repr(WIDE)),  # noqa: B008
        (lambda kernel, target="sm_80": target, "sm_80"),
        (functools.partial(lambda kernel, target: target, target="sm_80"), "sm_80"),
        (lambda target: type(target).__name__, "Kernel"),
        (lambda kernel, **options: repr(options), "{}"),
        (lambda kernel, target=None, /: repr(target), "None"),
        (functools.wraps(asks)(lambda kernel: asks(kernel)), "None"),
        (functools.wraps(asks)(lambda *args, **options: asks(*args, **options)), repr(WIDE)),
    ],
)
def test_only_a_generator_that_asks_gets_the_target(offer, generate, given):
    offer(generate)
    assert al.compile(SOURCE).source("k", "toy", target=WIDE) == given


def test_code_is_generated_once_for_each_target(offer):
    seen = []
    offer(lambda kernel, target: seen.append(target) or "code")
    module = al.compile(SOURCE)
    for target in (None, WIDE, Target(), dataclasses.replace(WIDE)):
        module.source("k", "toy", target=target)
    assert seen == [Target(), WIDE]


def test_a_generator_works_without_the_built_in_ones(offer):
    offer(lambda kernel: kernel.info.name)
    module = al.compile(SOURCE)
    registry.unregister("anydevice-lang")
    try:
        assert module.source("k", "toy") == "k"
    finally:
        registry.register(builtin, "anydevice-lang")
    generate = registry.get_function("lang.generate")
    assert generate(module.source("k", "ir"), module.fmap["k"], "wgsl") == module.source("k", "wgsl")


def test_a_backend_that_overrides_load_sees_generated_code(device, open_device, monkeypatch):
    own, formats = open_device(device.name), []
    load = own.api.load
    monkeypatch.setattr(own.api, "load", lambda format, *rest: formats.append(format) or load(format, *rest))
    y = own.alloc(1, "int32")
    al.compile(SOURCE)["k"](y, threads=1)
    assert (len(formats), y.read().tolist()) == (1, [7])


def test_attrs_stay_a_plain_value(device):
    attrs = dataclasses.replace(device.attrs, quirks=["unroll_overflow"])
    assert attrs.quirks == attrs.target.quirks == frozenset({"unroll_overflow"})
    assert {devices.Attrs(**vars(attrs))} == {attrs}


def test_a_device_describes_itself(device):
    target, attrs = device.attrs.target, device.attrs
    assert (target.features, target.max_threads) == (attrs.features, attrs.max_threads)
    assert (target.max_shared_bytes, target.max_buffers) == (attrs.max_shared_bytes, attrs.max_buffers)
    assert target.vector_bits in {"wasm": [128], "cpu": [128, 256, 512]}.get(device.name, [0])
    assert bool(target.quirks) == (device.name not in ("wasm", "cpu"))


def test_a_backend_that_says_nothing_of_its_driver_is_not_known():
    assert devices.Attrs("old", ("c",)).target.quirks is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"quirks": ["unrol_overflow"]}, "no quirk is called 'unrol_overflow'. Choose among .*unroll_overflow"),
        ({"quirks": "fast_maths,cut_loops"}, "no quirk is called"),
        ({"quirks": [1]}, "no quirk is called '1'"),
        ({"quirks": {"cut_loops": False}}, "takes a set of names"),
        ({"features": None}, "takes a set of names"),
        ({"max_threads": "256"}, "max_threads is a number"),
    ],
)
def test_a_mistaken_target_is_refused(fields, message):
    with pytest.raises(registry.Error, match=message):
        Target(**fields)


def test_a_plugin_may_have_quirks_of_its_own():
    assert devices.Attrs("toy", quirks="toy.slow_division").target.quirks == {"toy.slow_division"}


def test_what_is_no_target_is_refused():
    with pytest.raises(TypeError, match="dev.attrs.target"):
        al.compile(SOURCE).source("k", "wgsl", target="webgpu")


def test_a_saved_kernel_runs_as_it_is_generated_today(device):
    format, module = (
        next(f for f in device.attrs.formats if f in registry.manager.offered("generators")),
        al.compile(SOURCE),
    )
    stale = al.compile(SOURCE.replace("7", "6")).source("k", format)
    saved = modules.Module(module.fmap, {"ir": {"k": module.source("k", "ir")}, format: {"k": stale}}).to_bytes()
    loaded, y = modules.load(saved), device.alloc(1, "int32")
    loaded["k"](y, threads=1)
    assert y.read().tolist() == [7]
    assert loaded.source("k", format) == stale
    assert loaded.source("k", format, target=Target()) == module.source("k", format)


def test_the_bytes_of_a_module_do_not_depend_on_where_it_ran(device):
    module = al.compile(SOURCE)
    module["k"](device.alloc(1, "int32"), threads=1)
    assert module.to_bytes() == al.compile(SOURCE).to_bytes()
