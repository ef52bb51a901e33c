"""The core over a backend as a newcomer might write it, which can also be made to fail at a chosen moment."""

import threading
import types

import pytest

from anydevice import devices, modules, registry


class Plain(devices.DeviceAPI):
    attrs = devices.Attrs("plain", formats=["text"])

    def __init__(self):
        self._pool = {}  # A natural name, which the core must leave to us.
        self._next = 1000

    def alloc(self, nbytes):
        self._next += 1
        self._pool[self._next] = memoryview(bytearray(nbytes))
        return self._next

    def free(self, handle):
        del self._pool[handle]

    def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
        src, dst = (side if isinstance(side, memoryview) else self._pool[side] for side in (src, dst))
        dst[dst_offset : dst_offset + nbytes] = src[src_offset : src_offset + nbytes]

    def stream_sync(self, stream):
        pass

    def load(self, format, code, info):
        def fail_at_the_first_site(args, *_):
            (word, _, _), site = args
            self._pool[word].cast("I")[0] = site

        return fail_at_the_first_site


def failing():
    params = [
        modules.Param("word", "buffer", "uint32", hidden="status"),
        modules.Param("site", "scalar", "uint32", hidden="site"),
    ]
    info = modules.FunctionInfo("fail", params, (), sites=[("index", "out of range")])
    return modules.Module({"fail": info}, {"text": {"fail": ""}})["fail"]


@pytest.fixture
def open_as():
    """`open_as(cls)` opens a device of that backend."""
    chosen = {}
    name = registry.register(types.SimpleNamespace(), "own")

    def open_one(backend):
        chosen["own"] = backend
        registry.unregister(name)
        registry.register(types.SimpleNamespace(anydevice_backends=registry.hookimpl(lambda: chosen)), name)
        return devices.open("own")

    yield open_one
    registry.unregister(name)


def test_a_backend_keeps_its_own_attributes(open_as):
    with open_as(Plain) as dev:
        assert dev.upload([1, 2]).read().tolist() == [1, 2]
    assert dev.api._pool == {}


def test_a_missing_method_is_named(open_as):
    with pytest.raises(registry.ArgumentTypeError, match="copy_from_to, free, load, stream_sync"):
        open_as(type("Begun", (devices.DeviceAPI,), {"alloc": Plain.alloc}))


def test_an_address_is_a_workspace_by_its_value(open_as):
    with open_as(Plain) as dev:
        dev.api.free_workspace(int(str(dev.api.alloc_workspace(8))))
        assert dev.memory().used == 0


def test_workspaces_that_extend_the_default_survive_a_reset(open_as):
    class Padded(Plain):
        def alloc_workspace(self, nbytes):
            return super().alloc_workspace(nbytes + 64)

    with open_as(Padded) as dev, dev.workspace(8):
        dev.reset()
        assert dev.api._pool == {}


def test_a_read_that_cannot_start_does_not_lose_a_kernels_error(open_as):
    class Full(Plain):
        def begin_read(self, parts, stream):
            self.begin_read = super().begin_read
            raise MemoryError

    with open_as(Full) as dev:
        failing()(device=dev)
        with pytest.raises(MemoryError):
            dev.sync()
        with pytest.raises(IndexError):
            dev.sync()


def test_an_interrupt_is_not_raised_again_by_its_read(open_as):
    class Interrupted(Plain):
        def begin_read(self, parts, stream):
            def wait():
                raise KeyboardInterrupt

            return wait

    with open_as(Interrupted) as dev:
        reading = dev.alloc(4).read_async()
        with pytest.raises(KeyboardInterrupt):
            reading.result()
        with pytest.raises(registry.StateError, match="interrupted"):
            reading.result()


def test_a_compile_on_one_device_does_not_hold_up_another(open_as):
    began, may_end = threading.Event(), threading.Event()

    class Slow(Plain):
        def load(self, format, code, info):
            began.set()
            self.was_let_go = may_end.wait(10)
            return super().load(format, code, info)

    module = failing().module
    with open_as(Slow) as slow, open_as(Plain) as other:
        thread = threading.Thread(target=module.prebuild, args=[slow])
        thread.start()
        began.wait(10)
        module.prebuild(other)
        may_end.set()
        thread.join()
        assert slow.api.was_let_go
