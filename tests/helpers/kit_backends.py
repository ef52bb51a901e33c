"""Backends for testing the conformance kit: a sound one, and many that each have one planted fault.

The sound one has every optional group that the host can stand in for. It puts off all work until something has to
wait for it, so that a missing wait, in the core or in a faulty backend, shows every time.
"""

import bisect
import ctypes
import dataclasses
import threading
import time

import numpy as np

from anydevice import devices, registry
from anydevice.lang import ir

PROBE = """
def probe(threads, y, x, a, b, nx, ny, nz):
    ix, iy, iz = (np.arange(min(count, n)) for count, n in zip(threads, (nx, ny, nz)))
    i = ((iz[:, None, None] * ny + iy[:, None]) * nx + ix).ravel()
    y[i] += np.uint32(a) * x[i] + np.uint32(b)
"""


class Task:
    def __init__(self, action, after):
        self.action, self.after, self.time = action, [task for task in after if task], None

    def finish(self):
        stack = [self]
        while stack:
            task = stack[-1]
            if task.after:
                stack.append(task.after.pop())
            elif stack.pop().time is None:
                task.action()
                task.action, task.time = None, time.perf_counter()


class Lazy(devices.DeviceAPI):
    """Handles are addresses in one array."""

    conformance_probe = PROBE
    priority = -100

    def __init__(self, max_memory=2**27):
        self.attrs = devices.Attrs("lazy", ["python"], self.declared(), memory_bytes=max_memory, alignment=16)
        self.memory = np.empty(max_memory + 64, np.uint8)
        self.base = self.memory.ctypes.data
        self.taken = [(self.base, 0), (self.base + max_memory + 32, 0)]
        self.last = {}  # Stream -> its newest task.
        self.lock = threading.RLock()

    def declared(self):
        return {"streams", "host_view", "wrap", "dlpack"}

    def alloc(self, nbytes):
        with self.lock:
            for (start, size), (following, _) in zip(self.taken, self.taken[1:], strict=False):
                address = -(-(start + (size or 1)) // 16) * 16
                if address + nbytes <= following:
                    bisect.insort(self.taken, (address, nbytes))
                    self.bytes(address, 0, min(nbytes, 4096))[:] = 0xAB
                    return address
        raise MemoryError("the array is full")

    def free(self, handle):
        with self.lock:
            _, nbytes = self.taken.pop(bisect.bisect(self.taken, (handle,)))
            self.bytes(handle, 0, min(nbytes, 2**16))[:] = 0xDD

    def bytes(self, side, offset, nbytes):
        if isinstance(side, memoryview):
            return np.frombuffer(side, np.uint8)[offset : offset + nbytes]
        return self.memory[side - self.base + offset :][:nbytes]

    def queue(self, action, stream, *also):
        with self.lock:
            self.last[stream] = task = Task(action, [*self.waits_for(stream), *also])
            if stream is None:
                self.last = {None: task}
            return task

    def waits_for(self, stream):
        return list(self.last.values()) if stream is None else [self.last.get(stream), self.last.get(None)]

    def wait(self, task):
        with self.lock:
            task.finish()

    def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
        source, target = self.bytes(src, src_offset, nbytes), self.bytes(dst, dst_offset, nbytes)
        source = self.snapshot(source) if isinstance(src, memoryview) else source
        count = min(source.size, target.size)  # So that a planted fault does harm, and does not just raise.
        task = self.queue(lambda: np.copyto(target[:count], source[:count]), stream)
        if isinstance(dst, memoryview):
            self.wait(task)

    snapshot = staticmethod(np.copy)

    def fill(self, handle, offset, nbytes, stream):
        target = self.bytes(handle, offset, nbytes)
        self.queue(lambda: target.fill(0), stream)

    def begin_read(self, parts, stream):
        pairs = [(self.bytes(host, 0, host.nbytes), self.bytes(handle, at, host.nbytes)) for handle, at, host in parts]
        task = self.queue(lambda: [np.copyto(*pair) for pair in pairs], stream)
        return lambda: self.wait(task)

    def stream_sync(self, stream):
        self.wait(self.queue(lambda: None, stream))

    def load(self, format, code, info):
        names = {"np": np}
        try:
            exec(code, names)
        except SyntaxError as error:
            raise registry.CompileError(str(error)) from None

        def launch(args, grid, block, shared_bytes, stream):
            args, grid = self.arrange(list(args), grid)
            values = self.arguments(
                [self.bytes(*arg).view(np.uint32) if isinstance(arg, tuple) else arg for arg in args]
            )
            self.queue(lambda: names[info.entry](np.multiply(grid, block), *values), stream)

        return launch

    arguments = staticmethod(list)

    def arrange(self, args, grid):
        return args, grid

    def create_stream(self):
        return object()

    def record_event(self, stream):
        return self.queue(lambda: None, stream)

    def wait_event(self, stream, event):
        self.queue(lambda: None, stream, event)

    def event_sync(self, event):
        self.wait(event)

    def elapsed(self, start, end):
        return end.time - start.time

    def host_view(self, handle, offset, nbytes):
        return self.bytes(handle, offset, nbytes)

    def native(self, handle, offset):
        return handle + offset

    def wrap(self, native, nbytes):
        if not isinstance(native, int) or not self.base <= native <= self.base + self.memory.size - nbytes:
            raise registry.ArgumentError(f"{native!r} is not an address in this device's array.")
        return native - native % 16, native % 16

    def dlpack_device(self):
        return 1, 0


class Strict(Lazy):
    """Also holds its callers, the core and the kit, to their side of the contract."""

    def check(self, side, offset, nbytes):
        assert nbytes > 0 and offset >= 0
        if isinstance(side, memoryview):
            assert side.format == "B" and side.ndim == 1 and side.contiguous and offset + nbytes <= side.nbytes
        else:
            with self.lock:
                start, size = self.taken[bisect.bisect(self.taken, (side + offset + 1,)) - 1]
            assert side + offset + nbytes <= start + size, "out of any live allocation"

    def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
        self.check(src, src_offset, nbytes)
        self.check(dst, dst_offset, nbytes)
        assert not on_device(src, dst) or abs(src + src_offset - dst - dst_offset) >= nbytes, "the ranges overlap"
        super().copy_from_to(src, src_offset, dst, dst_offset, nbytes, stream)

    def fill(self, handle, offset, nbytes, stream):
        self.check(handle, offset, nbytes)
        super().fill(handle, offset, nbytes, stream)

    def free(self, handle):
        with self.lock:
            assert handle in dict(self.taken), "not a live allocation"
            super().free(handle)

    def arrange(self, args, grid):
        assert all(grid) and all(arg[1] % 16 == 0 for arg in args if isinstance(arg, tuple))
        return args, grid


FAULTS = {}  # Device name -> (backend, the rule that it breaks)


def fault(rule):
    """Plant a fault: the decorated function, named `METHOD__what_is_wrong`, takes the place of that method."""

    def plant(function):
        method, name = function.__name__.split("__")
        FAULTS[name.replace("_", "-")] = (type(name, (Lazy,), {method: function}), rule)

    return plant


def on_device(*sides):
    return not any(isinstance(side, memoryview) for side in sides)


@fault("attrs")
def declared__feature_that_it_lacks(self):
    return {*Lazy.declared(self), "graphs"}


@fault("handle")
def alloc__handle_is_a_memoryview(self, nbytes):
    return self.bytes(Lazy.alloc(self, nbytes), 0, nbytes).data


@fault("copy-size")
def copy_from_to__tail_cut_off(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, src_offset, dst, dst_offset, nbytes - on_device(src, dst) * (nbytes % 4), stream)


@fault("copy-size")
def copy_from_to__only_the_first_chunk(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, src_offset, dst, dst_offset, min(nbytes, 2**24), stream)


@fault("copy-bounds")
def copy_from_to__copy_runs_over(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, src_offset, dst, dst_offset, -(-nbytes // 4) * 4, stream)


@fault("copy-source-offset")
def copy_from_to__source_offset_ignored(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, 0, dst, dst_offset, nbytes, stream)


@fault("copy-source-offset")
def copy_from_to__host_offset_ignored(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, src_offset * on_device(src), dst, dst_offset, nbytes, stream)


@fault("copy-destination-offset")
def copy_from_to__destination_offset_ignored(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(self, src, src_offset, dst, 0, nbytes, stream)


@fault("copy-destination-offset")
def copy_from_to__destination_rounded_to_a_word(self, src, src_offset, dst, dst_offset, nbytes, stream):
    Lazy.copy_from_to(
        self, src, src_offset, dst, dst_offset & ~3 if on_device(src, dst) else dst_offset, nbytes, stream
    )


@fault("copy-within")
def copy_from_to__copy_to_itself_dropped(self, src, src_offset, dst, dst_offset, nbytes, stream):
    if not on_device(src, dst) or src != dst:
        Lazy.copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream)


@fault("copy-host")
def snapshot__host_memory_read_late(self, source):
    return source


@fault("alloc-distinct")
def alloc__allocations_overlap(self, nbytes):
    return Lazy.alloc(self, nbytes - 32 * (nbytes > 4000 and len(self.taken) > 8))


@fault("free")
def free__memory_leaks(self, handle):
    if self.attrs.memory_bytes > 2**25:  # Else the tests before the one of this rule would run out.
        Lazy.free(self, handle)


@fault("free")
def free__memory_stays_resident(self, handle):
    _, nbytes = self.taken[bisect.bisect(self.taken, (handle,))]
    vars(self).setdefault("kept", []).append(np.ones(min(nbytes, 2**22), np.uint8))
    Lazy.free(self, handle)


@fault("alloc-full")
def alloc__full_is_another_error(self, nbytes):
    try:
        return Lazy.alloc(self, nbytes)
    except MemoryError:
        raise RuntimeError("error -4") from None


@fault("fill")
def fill__fills_whole_words(self, handle, offset, nbytes, stream):
    Lazy.fill(self, handle, offset, -(-nbytes // 4) * 4, stream)


@fault("order")
def copy_from_to__upload_overtakes(self, src, src_offset, dst, dst_offset, nbytes, stream):
    if on_device(src):
        return Lazy.copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream)
    self.bytes(dst, dst_offset, nbytes)[:] = self.bytes(src, src_offset, nbytes)


@fault("sync")
def stream_sync__sync_does_not_wait(self, stream):
    pass


@fault("begin-read")
def begin_read__read_happens_when_awaited(self, parts, stream):
    return lambda: Lazy.begin_read(self, parts, stream)()


@fault("threads")
def stream_sync__bound_to_one_thread(self, stream):
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("invalid context")
    Lazy.stream_sync(self, stream)


@fault("workspace")
def alloc_workspace__one_workspace_for_all(self, nbytes):
    if not hasattr(self, "scratch"):
        self.scratch, self.free_workspace = {}, lambda handle: None
    return self.scratch.get(threading.get_ident()) or self.scratch.setdefault(threading.get_ident(), self.alloc(2**20))


@fault("load")
def load__compiler_error_leaks(self, format, code, info):
    compile(code, "<code>", "exec")
    return Lazy.load(self, format, code, info)


@fault("launch-arguments")
def arrange__buffers_swapped(self, args, grid):
    return [args[1], args[0], *args[2:]], grid


@fault("launch-arguments")
def arrange__integers_pass_through_a_float(self, args, grid):
    return [int(ctypes.c_float(arg).value) % 2**32 if isinstance(arg, int) else arg for arg in args], grid


@fault("launch-offset")
def arrange__argument_offset_ignored(self, args, grid):
    return [(arg[0], 0, arg[2]) if isinstance(arg, tuple) else arg for arg in args], grid


@fault("launch-grid")
def arrange__grid_dimension_dropped(self, args, grid):
    return args, (*grid[:2], 1)


@fault("launch-grid")
def arrange__one_block_too_many(self, args, grid):
    return args, (grid[0] + 1, *grid[1:])


@fault("launch-order")
def arguments__one_slot_for_all_launches(self, values):
    slot = vars(self).setdefault("slot", [])
    slot[:] = values
    return slot


@fault("launch-order")
def stream_sync__sync_passes_over_launches(self, stream):
    newest = getattr(self.last.get(stream), "action", None)
    if "launch" not in getattr(newest, "__qualname__", ""):
        Lazy.stream_sync(self, stream)


@fault("launch-alias")
def arrange__aliases_refused(self, args, grid):
    if args[0][0] == args[1][0]:
        raise RuntimeError("a buffer is bound twice")
    return args, grid


@fault("stream-default")
def waits_for__streams_pass_the_default(self, stream):
    return Lazy.waits_for(self, stream) if stream is None else [self.last.get(stream)]


@fault("event-wait")
def wait_event__event_ignored(self, stream, event):
    pass


@fault("event-time")
def elapsed__time_in_milliseconds(self, start, end):
    return 1000 * Lazy.elapsed(self, start, end)


@fault("graph")
def build_graph__graph_out_of_order(self, commands):
    return Lazy.build_graph(self, commands[::-1])


@fault("host-view")
def host_view__view_is_a_copy(self, handle, offset, nbytes):
    view = self.bytes(handle, offset, nbytes)
    return view.copy() if offset else view


@fault("wrap")
def unwrap__unwrap_frees(self, handle):
    self.free(handle)


class Absent(Lazy):
    def __init__(self):
        raise registry.DeviceUnavailable("there is no such card. Plug it in.")


def miscompiled(name, change):
    """The real wasm backend under a format of its own, and a generator for it that first spoils the IR."""

    def spoil(node):
        if isinstance(node, tuple):
            return tuple(map(spoil, node))
        if type(node).__module__ != ir.__name__:
            return node
        return change(type(node)(**{field: spoil(value) for field, value in vars(node).items()}))

    class Backend(registry.get_function("device_api.wasm")):
        def __init__(self):
            super().__init__()
            self.attrs = dataclasses.replace(self.attrs, formats=(name,))

        def load(self, format, code, info):
            return super().load("wat", code, info)

    return Backend, lambda kernel: registry.get_function("target.build.wat")(spoil(kernel))


def where(kind, condition, **changes):
    return lambda node: dataclasses.replace(node, **changes) if isinstance(node, kind) and condition(node) else node


def loose_exp(node):
    """About 16 units in the last place too much."""
    is_exp = isinstance(node, ir.Op) and (node.op, node.type) == ("exp", "float32")
    return ir.Op(node.type, "mul", (node, ir.Const(node.type, 1 + 2**-20))) if is_exp else node


KERNEL_FAULTS = {  # Device name -> (what its generator does to each node, the rule that this breaks)
    "ids-from-one-axis": (where(ir.Id, lambda node: node.axis == 2, axis=1), "kernel-ids"),
    "shift-the-wrong-way": (where(ir.Op, lambda n: (n.op, n.type) == ("shr", "uint32"), op="shl"), "kernel-integers"),
    "round-truncates": (where(ir.Op, lambda node: node.op == "round", op="trunc"), "kernel-floats"),
    "exp-is-loose": (loose_exp, "kernel-floats"),
}


class Plugin:
    def __init__(self):
        self.compiled = {name: miscompiled(name, change) for name, (change, _) in KERNEL_FAULTS.items()}

    @registry.hookimpl
    def anydevice_backends(self):
        faulty = {name: backend for name, (backend, _) in (FAULTS | self.compiled).items()}
        return {"lazy": Strict, "absent": Absent} | faulty

    @registry.hookimpl
    def anydevice_generators(self):
        return {name: generate for name, (_, generate) in self.compiled.items()}


def pytest_configure():
    """This makes `pytest -p helpers.kit_backends` enough to have them."""
    if "lazy" not in registry.backend_names():
        registry.register(Plugin())
