"""A backend as a newcomer might write it, and a way to open one."""

import types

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
            (word, offset, _), site = args
            self._pool[word].cast("I")[offset // 4] = site

        return fail_at_the_first_site


def failing():
    params = [
        modules.Param("word", "buffer", "uint32", hidden="status"),
        modules.Param("site", "scalar", "uint32", hidden="site"),
    ]
    info = modules.FunctionInfo("fail", params, (), sites=[("index", "out of range")])
    return modules.Module({"fail": info}, {"text": {"fail": ""}})["fail"]


def open_as(backend):
    """A device of that backend."""
    plugin = types.SimpleNamespace(anydevice_backends=registry.hookimpl(lambda: {"own": backend}))
    name = registry.register(plugin, "own")
    try:
        return devices.open("own")
    finally:
        registry.unregister(name)
