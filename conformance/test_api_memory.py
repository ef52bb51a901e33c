"""The raw backend: opening, allocation, copies and fills."""

import inspect
import itertools

import numpy as np
import pytest

from anydevice import devices
from anydevice.conformance.support import MIB, Raw, noise, resident_bytes, rule, same

# Around a word, a vector, a page and a wasm page; then past the chunks in which large copies are commonly staged.
SIZES = [1, 2, 3, 4, 5, 7, 15, 16, 17, 255, 256, 257, 4095, 4097, 65_537, MIB + 3]
LARGE = 17 * MIB + 5
OFFSETS = [1, 2, 3, 4, 5, 8, 255, 256, 65_537]
LENGTHS = [1, 2, 3, 4, 7, 64, 1001]
DIRECTIONS = ["to the device", "to the host", "on the device"]


def copied(raw, direction, src, src_offset, dst, dst_offset, nbytes):
    """What `dst` holds after one copy from `src`, both given as host arrays."""
    source = src.data if direction == "to the device" else raw.put(src)
    result = dst.copy()
    target = result.data if direction == "to the host" else raw.put(dst)
    raw.api.copy_from_to(source, src_offset, target, dst_offset, nbytes, None)
    if direction != "to the device":
        same(raw.get(source, src.size), src, "the copy changed its source")
    return result if direction == "to the host" else raw.get(target, dst.size)


def check_copy(raw, direction, src_offset, dst_offset, nbytes):
    src, dst = noise(src_offset + nbytes + 9, 1), noise(dst_offset + nbytes + 9, 2)
    expected = dst.copy()
    expected[dst_offset : dst_offset + nbytes] = src[src_offset : src_offset + nbytes]
    with Raw(raw.api) as own:
        actual = copied(own, direction, src, src_offset, dst, dst_offset, nbytes)
    same(actual, expected, f"{nbytes} bytes {direction}, from offset {src_offset} to offset {dst_offset}")


@rule("open")
def test_opens(dev):
    assert isinstance(dev.api, devices.DeviceAPI)


@rule("attrs")
def test_attrs_are_sound(dev):
    attrs = dev.api.attrs
    assert isinstance(attrs, devices.Attrs)
    assert isinstance(attrs.name, str) and attrs.name
    assert all(isinstance(word, str) for word in (*attrs.formats, *attrs.features))
    assert len(attrs.max_grid) == len(attrs.max_block) == 3
    sizes = [attrs.max_buffer_bytes, attrs.max_binding_bytes, attrs.max_buffers, attrs.max_threads, attrs.alignment]
    for limit in (*sizes, *attrs.max_grid, *attrs.max_block, attrs.max_shared_bytes + 1, attrs.memory_bytes or 1):
        assert type(limit) is int and limit > 0, attrs
    assert attrs.alignment.bit_count() == 1


@rule("attrs")
def test_a_declared_group_is_not_left_to_its_default(dev):
    # The defaults of these pass their tests, and the table would show a feature that the backend does not have.
    for feature, method in {"streams": "create_stream", "graphs": "build_graph", "pinned": "alloc_pinned"}.items():
        if feature in dev.attrs.features:
            assert getattr(dev.api, method).__qualname__ != f"DeviceAPI.{method}", f"{feature} is declared"


@rule("handle")
def test_a_handle_cannot_be_taken_for_host_memory(raw):
    for nbytes in SIZES:
        assert not isinstance(raw.alloc(nbytes), memoryview)


@rule("copy-size")
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_whole_allocations_of_any_size(raw, direction):
    for nbytes in [*SIZES, min(LARGE, raw.api.attrs.max_buffer_bytes)]:
        data = noise(nbytes)
        with Raw(raw.api) as own:
            same(copied(own, direction, data, 0, ~data, 0, nbytes), data, f"{nbytes} bytes {direction}")


@rule("copy-size")
def test_bits_are_not_taken_for_numbers(raw):
    special = np.array([0, 0x8000_0000, 0x7F80_0001, 0xFFC1_2345, 1, 0xFFFF_FFFF], np.uint32).view(np.uint8)
    same(copied(raw, "on the device", special, 0, ~special, 0, special.size), special)


@rule("copy-bounds")
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_what_follows_a_copy_is_untouched(raw, direction):
    for nbytes in SIZES:
        check_copy(raw, direction, 0, 0, nbytes)


@rule("copy-source-offset")
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_source_offsets(raw, direction):
    for offset, nbytes in zip(OFFSETS * 2, itertools.cycle(LENGTHS)):
        check_copy(raw, direction, offset, 0, nbytes)


@rule("copy-destination-offset")
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_destination_offsets(raw, direction):
    for offset, nbytes in zip(OFFSETS * 2, itertools.cycle(LENGTHS)):
        check_copy(raw, direction, 0, offset, nbytes)


@rule("copy-destination-offset")
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_each_alignment_of_both_offsets_and_the_size(raw, direction):
    for src_offset, dst_offset, nbytes in itertools.product(range(4, 8), range(4, 8), (1, 2, 11, 12)):
        check_copy(raw, direction, src_offset, dst_offset, nbytes)
    check_copy(raw, direction, 3, 6, min(LARGE, raw.api.attrs.max_buffer_bytes - 16))


@rule("copy-within")
def test_copies_within_one_allocation(raw):
    # Both ways round, with ranges that touch, and with ranges that share a word.
    cases = [(0, 256, 256), (256, 0, 256), (0, 1, 1), (3, 2, 1), (1, 6, 5), (1002, 3, 999), (4, 70_001, 65_537)]
    expected = noise(140_000)
    handle = raw.put(expected)
    for src, dst, nbytes in cases:
        raw.api.copy_from_to(handle, src, handle, dst, nbytes, None)
        expected[dst : dst + nbytes] = expected[src : src + nbytes]
        same(raw.get(handle, expected.size), expected, f"{nbytes} bytes from offset {src} to offset {dst}")


@rule("copy-host")
@pytest.mark.parametrize("nbytes", [5, 4096, 3 * MIB])
def test_a_host_source_may_change_at_once(raw, nbytes):
    host, handle, stall = noise(nbytes), raw.alloc(nbytes), raw.staller(0.005)
    stall(None)
    raw.write(handle, host)
    host[:] = 0
    same(raw.get(handle, nbytes), noise(nbytes))


@rule("copy-host")
def test_a_host_source_may_be_read_only_and_unaligned(raw):
    data = noise(1001)
    handle = raw.alloc(1000)
    raw.api.copy_from_to(memoryview(data.tobytes())[1:], 0, handle, 0, 1000, None)
    same(raw.get(handle, 1000), data[1:])


@rule("copy-host")
def test_host_memory_is_not_kept(raw):
    source, target, handle = bytearray(noise(64)), bytearray(64), raw.alloc(64)
    raw.api.copy_from_to(memoryview(source), 0, handle, 0, 64, None)
    raw.api.copy_from_to(handle, 0, memoryview(target), 0, 64, None)
    assert target == source
    for host in (source, target):
        host.clear()  # A BufferError here means that the backend still holds a view of it.


@rule("alloc-distinct")
def test_allocations_do_not_overlap(raw):
    held = [(raw.put(data), data) for data in (noise(nbytes, k) for k, nbytes in enumerate(SIZES * 2))]
    for handle, data in held:
        same(raw.get(handle, data.size), data, f"an allocation of {data.size} bytes")


@rule("alloc-distinct")
def test_contents_last_while_other_allocations_come_and_go(raw):
    random, held = np.random.default_rng(0), []
    for step in range(120):
        if held and random.random() < 0.45:
            handle, data = held.pop(random.integers(len(held)))
            same(raw.get(handle, data.size), data, f"at step {step}")
            raw.free(handle)
        else:
            data = noise(int(2 ** random.uniform(0, 19)), step)
            held.append((raw.put(data), data))
    raw.alloc(min(64 * MIB, raw.api.attrs.max_buffer_bytes, (raw.api.attrs.memory_bytes or 2**40) // 4))  # May grow.
    for handle, data in held:
        same(raw.get(handle, data.size), data)


def smallest(dev, open_private):
    """The backend with as little memory as it can be given."""
    takes_budget = "max_memory" in inspect.signature(type(dev.api)).parameters
    return open_private(max_memory=32 * MIB).api if takes_budget else dev.api


@rule("free")
def test_freed_memory_can_be_had_again(dev, open_private):
    with Raw(smallest(dev, open_private)) as raw:
        memory = raw.api.attrs.memory_bytes or 2**40
        # Twice all the memory where that is little; growing sizes need freed neighbours to be merged.
        most = min(memory // 4, 64 * MIB, raw.api.attrs.max_buffer_bytes)
        for step in range(1, 17):
            handle = raw.alloc(most * step // 16)
            raw.write(handle, noise(16, step))
            same(raw.get(handle, 16), noise(16, step))
            raw.free(handle)


@rule("free")
def test_freed_memory_does_not_pile_up_in_the_process(raw):
    data, resident = noise(4 * MIB), []
    for _ in range(32):
        handle = raw.put(data)
        raw.get(handle, 1)  # Where only the sync is at fault, queued uploads would pile up instead.
        raw.free(handle)
        resident.append(resident_bytes())
    assert np.median(np.diff(resident[-12:])) < data.nbytes / 2, "each allocation stayed resident after it was freed"


@rule("alloc-full")
def test_running_out_of_memory(dev, open_private):
    with Raw(smallest(dev, open_private)) as raw:
        attrs, kept = raw.api.attrs, raw.put(noise(100))
        requests = []
        if attrs.memory_bytes and attrs.memory_bytes <= 256 * MIB:
            nbytes = min(attrs.memory_bytes // 8, attrs.max_buffer_bytes)
            requests = [nbytes] * (attrs.memory_bytes // nbytes + 1)
        if attrs.max_buffer_bytes >= (attrs.memory_bytes or 2**47):
            requests.append(attrs.max_buffer_bytes)
        if not requests:  # Filling a large memory for real could bring the machine down.
            pytest.skip("the backend declares no memory that is small, or that one request can exhaust")
        with Raw(raw.api) as greedy, pytest.raises(MemoryError):
            for nbytes in requests:
                greedy.alloc(nbytes)
        same(raw.get(kept, 100), noise(100))
        same(raw.get(raw.put(noise(4096)), 4096), noise(4096))


@rule("fill")
def test_fill_zeroes_its_range_alone(raw):
    for offset, nbytes in [*itertools.product(range(5), (1, 2, 3, 4, 9)), (256, 4096), (3, 2 * MIB + 2)]:
        for after in (0, 7):
            expected = noise(offset + nbytes + after)
            handle = raw.put(expected)
            raw.api.fill(handle, offset, nbytes, None)
            expected[offset : offset + nbytes] = 0
            same(raw.get(handle, expected.size), expected, f"{nbytes} bytes at offset {offset}")


@rule("workspace")
def test_workspaces_are_whole_and_separate(raw):
    api, kept = raw.api, raw.put(noise(5000))
    for turn in range(3):  # The later turns get what the earlier gave back, in another order.
        sizes = [5000, 1, 4097, 5000, 100_001, 4096][:: -1 if turn % 2 else 1]
        held = [(api.alloc_workspace(nbytes), noise(nbytes, 10 * turn + k)) for k, nbytes in enumerate(sizes)]
        for handle, data in held:
            raw.write(handle, data)
        for handle, data in held:
            same(raw.get(handle, data.size), data)
            api.free_workspace(handle)
    same(raw.get(kept, 5000), noise(5000))


@rule("workspace")
def test_a_workspace_may_be_given_back_while_work_is_queued(raw):
    api, source, results = raw.api, raw.put(noise(4096)), [raw.alloc(1024) for _ in range(4)]
    raw.staller(0.005)(None)
    for k, result in enumerate(results):
        scratch = api.alloc_workspace(1024)
        api.copy_from_to(source, 1024 * k, scratch, 0, 1024, None)
        api.copy_from_to(scratch, 0, result, 0, 1024, None)
        api.free_workspace(scratch)
    same(np.concatenate([raw.get(result, 1024) for result in results]), noise(4096))
