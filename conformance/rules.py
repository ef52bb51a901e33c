"""The rules that the kit tests, most basic first. docs/plugins.md states them in the same words."""

from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    topic: str  # Its row in the table of features.
    text: str


# What a backend promises, tested on the raw DeviceAPI.
CONTRACT = {
    "opening": {
        "open": "The device opens. Where it cannot, the constructor raises `DeviceUnavailable` with what to install.",
        "attrs": "`attrs` has positive limits, an alignment that is a power of two, and only features that exist.",
    },
    "memory": {
        "handle": "`alloc` takes any size from 1 byte up, and returns a handle that is not a memoryview.",
        "copy-size": "A copy moves every one of its `nbytes`, unchanged, whatever their number.",
        "copy-bounds": "A copy writes nothing past its `nbytes`, on the device or on the host.",
        "copy-source-offset": "A copy starts reading at `src_offset`, which may be any byte.",
        "copy-destination-offset": "A copy starts writing at `dst_offset`, which may be any byte.",
        "copy-within": "Source and destination may be separate ranges of one allocation.",
        "copy-host": "A host memoryview is the caller's again on return. A source may be read-only.",
        "alloc-distinct": "Live allocations do not overlap, and keep their contents as others come and go.",
        "free": "`free` makes the memory available again.",
        "alloc-full": "`alloc` raises `MemoryError` when there is no room, and the device goes on working.",
        "fill": "`fill` zeroes exactly `nbytes` at `offset`, whatever they are.",
    },
    "order": {
        "stream-default": "The default stream waits for earlier work on every stream, and later work waits for it.",
        "order": "Work on one stream takes effect in the order in which it was queued.",
        "sync": "`stream_sync` returns only once the stream's work is done; for None, all work.",
        "begin-read": "`begin_read` gives the bytes as they were at its place in the queue, once waited for.",
        "threads": "Any method may be called from any thread, by several at once.",
        "close": "`close` leaves other open devices of the backend working.",
    },
    "workspaces": {
        "workspace": "`alloc_workspace` gives at least `nbytes` that no other live workspace or allocation shares.",
    },
    "launches": {
        "load": "`load` returns a launcher, or raises `CompileError` and leaves the device working.",
        "launch-arguments": "Each argument reaches the parameter at its place, and a scalar keeps its exact value.",
        "launch-offset": "A buffer argument starts at its byte offset, which is a multiple of `attrs.alignment`.",
        "launch-grid": "Each thread of each block runs once, along all three axes.",
        "launch-order": "A launch keeps its own arguments, and its place among copies, launches and syncs.",
        "launch-alias": "One allocation may be passed twice, as the same range or as separate ones.",
        "limits": "A launch that is at a limit stated in `attrs` works.",
    },
    "streams": {
        "event-wait": "After `wait_event` or `event_sync`, the work before the event is done.",
        "event-time": "`elapsed` is the seconds between two events.",
    },
    "graphs": {
        "graph": "`build_graph` runs nothing. Each replay runs all its commands, in order, on what memory holds then.",
    },
    "host_view": {"host-view": "`host_view` is the memory itself, and stays so while other allocations are made."},
    "pinned": {"pinned": "`alloc_pinned` gives a writable uint8 array of `nbytes` that copies like any other."},
    "wrap": {"wrap": "`wrap` adopts what `native` gives and refuses what it cannot use; `unwrap` frees nothing."},
    "dlpack": {
        "dlpack": "`dlpack_device` is a pair of integers, and `native` is the address of the byte at `offset`.",
        "addresses": "An address serves as a handle, and so does that of memory from `alloc_pinned`, in a launch.",
    },
}

# What the core promises on top. Where a backend keeps the contract, a failure here is a fault in anydevice.
CORE = {
    "buffers": {
        "buffer-values": "A buffer keeps the values, shape and dtype of any host array, and `alloc` gives zeros.",
        "buffer-slices": "Slices and views are the buffer's own memory, and writing to one leaves the rest alone.",
        "buffer-views": "A view has NumPy's shape and strides, and is read, written, filled and copied as there.",
        "buffer-copies": "Copies work within a buffer, overlapping too, between buffers and between devices.",
        "buffer-errors": "A request that cannot be met is refused with one of our errors, and nothing is lost.",
    },
    "pools": {
        "pool": "Freed memory is reused, but never while queued work needs it, and `memory()` accounts for it.",
        "budget": "`max_memory` is a hard budget, and the device works after a `MemoryError`.",
        "lifetime": "Scopes, `reset` and `close` release their buffers, whose later use is an error.",
    },
    "workspaces": {"core-workspace": "Workspaces are separate, also across threads, and a steady loop allocates none."},
    "calls": {
        "call": "A function sees its own scalars and any slices, overlapping ones too, at any size of grid.",
        "host-arrays": "A call takes the host's arrays, and those that it writes have their values when it returns.",
        "recovery": "A refused call runs nothing, earlier work is kept, and the device goes on working.",
        "core-threads": "Threads that share a device each get their own right results.",
    },
    "streams": {
        "core-streams": "A program with streams and events gives the same result on every device.",
        "read-async": "An asynchronous read gives what the buffer held when it was asked for.",
    },
    "graphs": {"capture": "A capture runs nothing, and its graph replays the work and keeps its buffers."},
    "host_view": {"core-host-view": "`buffer.numpy()` is a live view that keeps its memory, or a clear refusal."},
    "wrap": {"core-wrap": "`dev.wrap` shares memory without owning it, or is a clear refusal."},
    "dlpack": {"core-dlpack": "DLPack shares memory both ways and keeps its owner alive, or is a clear refusal."},
    "profiler": {"profile": "A profile lists each launch and copy with its time, and changes no result."},
}

# What generated code promises.
LANGUAGE = {
    "kernels": {
        "kernel-ids": "Ids and shapes are right on every axis, and `threads=` runs just that many.",
        "kernel-integers": "Integer operators give NumPy's results: they wrap, round down, and give 0 for `// 0`.",
        "kernel-floats": "Float operators follow IEEE and NumPy. Maths is within its bounds, or in f64 refused.",
        "kernel-casts": "Casts wrap between integers, and saturate from floats, with 0 for NaN.",
        "kernel-control": "Branches, loops and helpers mean what they do in Python, however long a loop runs.",
        "kernel-names": "Any Python name is a good name for a kernel, parameter or variable.",
        "kernel-storage": "Loads and stores of any width touch their own items only.",
        "kernel-views": "Strided arrays, six axes, 64-bit indices and scalars in memory work in place, with checks.",
        "kernel-bfloat16": "A bfloat16 loads exactly, and a store rounds to the nearest, with halves to even.",
        "kernel-tiles": "Tiles load and store at any edge, and their products, sums and extremes are NumPy's.",
        "kernel-blocks": "Shared and local arrays start as zeros, and barriers and reductions join a whole block.",
        "kernel-atomics": "Atomics lose no update, and return the old value.",
        "kernel-ops": "The sums, scans, sorts and products of `anydevice.ops` are NumPy's.",
        "kernel-checks": "An index out of range touches no memory, and raises `IndexError` with kernel and line.",
        "kernel-features": "A type that the device does not declare is refused by name.",
    },
}

RULES = {
    name: Rule(name, topic, text)
    for part in (CONTRACT, CORE, LANGUAGE)
    for topic, rules in part.items()
    for name, text in rules.items()
}
