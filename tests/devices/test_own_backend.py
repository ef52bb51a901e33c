"""The core over a backend as a newcomer might write it, which can also be made to fail at a chosen moment."""

import threading

import pytest
from helpers.own_backend import Plain, failing, open_as

from anydevice import devices, registry


def test_a_backend_keeps_its_own_attributes():
    with open_as(Plain) as dev:
        assert dev.upload([1, 2]).read().tolist() == [1, 2]
    assert dev.api._pool == {}


def test_a_missing_method_is_named():
    with pytest.raises(registry.ArgumentTypeError, match="copy_from_to, free, load, stream_sync"):
        open_as(type("Begun", (devices.DeviceAPI,), {"alloc": Plain.alloc}))


def test_an_address_is_a_workspace_by_its_value():
    with open_as(Plain) as dev:
        dev.api.free_workspace(int(str(dev.api.alloc_workspace(8))))
        assert dev.memory().used == 0


def test_workspaces_that_extend_the_default_survive_a_reset():
    class Padded(Plain):
        def alloc_workspace(self, nbytes):
            return super().alloc_workspace(nbytes + 64)

    with open_as(Padded) as dev, dev.workspace(8):
        dev.reset()
        assert dev.api._pool == {}


def test_a_read_that_cannot_start_does_not_lose_a_kernels_error():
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


def test_an_interrupt_is_not_raised_again_by_its_read():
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


def test_a_compile_on_one_device_does_not_hold_up_another():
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


USES = {
    "alloc": lambda dev, x: dev.alloc(10_000),
    "copy_from_to": lambda dev, x: x.read(),
    "stream_sync": lambda dev, x: dev.sync(),
    "load": lambda dev, x: failing()(device=dev),
    "record_event": lambda dev, x: dev.event(),
    "free": lambda dev, x: (x.free(), dev.trim()),
}


@pytest.mark.parametrize("error", [BrokenPipeError, ConnectionResetError, EOFError])
@pytest.mark.parametrize("method", USES)
def test_a_connection_that_breaks_is_a_lost_device(method, error):
    def broken(*_):
        raise error

    with open_as(Plain) as dev:
        x = dev.alloc(4)
        setattr(dev.api, method, broken)
        with pytest.raises(registry.DeviceLost, match=f"plain is lost.*{error.__name__}"):
            USES[method](dev, x)


def test_so_is_one_that_breaks_in_a_launch_a_replay_or_a_wait():
    def broken(*_):
        raise BrokenPipeError

    class Remote(Plain):
        load = begin_read = lambda *_: broken

    with open_as(Remote) as dev:
        function = failing()
        with dev.capture() as graph:
            function(device=dev)
        for use in (lambda: function(device=dev), lambda: function(device=dev), graph.replay, dev.alloc(1).read):
            with pytest.raises(registry.DeviceLost):
                use()
