"""Random kernels give, on each device, what Python itself gives for their source.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED set the count of kernels and the first seed, for a long run.
A failing kernel is shrunk for ANYDEVICE_FUZZ_SHRINK seconds before it is shown.
"""

import dataclasses
import os
import random
import re

import numpy as np
import pytest
from helpers.fuzz.kernels import Case, make_case
from helpers.fuzz.reference import Invalid, Run, differences
from helpers.fuzz.shrink import shrink

from anydevice import lang as al
from anydevice import registry

FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 20)))
# Kernels whose whole text it takes to show a driver's fault that the generators work round. The last is lavapipe's.
TRAPS = {
    "a lost negation": [4206, 6021],
    "0 / x taken for 0": [3223, 6096],
    "infinity taken for finite": [20399, 60421],
    "a store dropped for its infinity": [100238],
    "NaN taken for no less than 0": [30048],
    "a long step that overflows when unrolled": [30311],
    "the last bit of an i64": [60228],
    "a doubled i64 taken for positive": [100099],
    "a power of scalars that is never compiled": [70883],
}
SHRINK_SECONDS = float(os.environ.get("ANYDEVICE_FUZZ_SHRINK", 20))
GUARD = 0xA5


def settled(seed, relaxed):
    """The case and its run. Where threads work together, none may be unsure, so its floats get tamer until then."""
    for edges in (0.4, 0.1, 0.0):
        case = make_case(seed, edges)
        run = Run(case, relaxed)
        if not (case.together and run.unsure):
            return case, run
    return None, None


def launch(device, case):
    """The arrays afterwards, and the IndexError if any. They are slices, of one buffer or several, between guards."""
    rng = random.Random(case.seed)
    arrays = {name: value for name, (_, value) in case.arguments.items() if value.ndim}
    one_buffer, aligned = rng.random() < 0.3, rng.random() < 0.5
    hosts, places = [], {}
    for name, value in arrays.items():
        if not (one_buffer and hosts):
            hosts.append(bytearray())
        lead = -len(hosts[-1]) % 256 + (256 if aligned else rng.randint(1, 9) * value.itemsize)
        places[name] = (len(hosts) - 1, slice(len(hosts[-1]) + lead, len(hosts[-1]) + lead + value.nbytes))
        hosts[-1] += bytes([GUARD] * lead) + value.tobytes() + bytes([GUARD] * 16)
    buffers = [device.upload(np.frombuffer(host, "uint8")) for host in hosts]
    arguments = [
        buffers[places[name][0]][places[name][1]].view(value.dtype).reshape(value.shape) if value.ndim else value.item()
        for name, (_, value) in case.arguments.items()
    ]
    error = None
    try:
        al.compile(case.source)["fuzz"](*arguments, threads=case.threads)
        device.sync()
    except IndexError as raised:
        error = raised
    after, results = [buffer.read() for buffer in buffers], {}
    for name, (which, place) in places.items():
        results[name] = after[which][place].copy().view(arrays[name].dtype).reshape(arrays[name].shape)
        after[which][place] = GUARD
    return results, error, all((host == GUARD).all() for host in after)


def faults(device, case, run):
    """What the device did wrong, and the count of items that were put to the test."""
    results, error, guards_intact = launch(device, case)
    found, tested, count = [] if guards_intact else ["bytes outside the arrays changed"], 0, np.prod(case.threads)
    for name, actual in results.items():
        with np.errstate(all="ignore"):
            messages, items = differences(run, name, actual, lambda position: int(position[0] % count))
        found, tested = found + messages, tested + items * (not name.startswith("in"))
    line = error and int(re.search(r"line (\d+)|:(\d+)", str(error))[0].strip("line :"))
    if not run.unsure and (line not in run.failed_lines if error else run.failed_lines):
        found.append(f"indices are out of range on lines {sorted(run.failed_lines)}, and the device raised {error!r}")
    return found, tested


def report(device, case, relaxed):
    def problems(source):
        smaller = dataclasses.replace(case, source=source)
        try:
            run = Run(smaller, relaxed)
        except (Invalid, ArithmeticError, AttributeError, LookupError, NameError, SyntaxError, TypeError, ValueError):
            return []  # The edit has broken the kernel.
        if (case.together and run.unsure) or (run.failed_lines and "checked=False" in source):
            return []  # The edit has taken away the kernel's one meaning.
        try:
            return faults(device, smaller, run)[0]
        except registry.Error:
            return []

    source = shrink(case.source, problems, SHRINK_SECONDS)
    return "\n".join([f"seed {case.seed}, threads={case.threads}:", source, *problems(source)[:5]])


@pytest.mark.parametrize("seed", sorted(set(SEEDS).union(*TRAPS.values())))
def test_a_random_kernel_agrees_with_python(device, seed):
    relaxed = "wgsl" in device.attrs.formats
    case, run = settled(seed, relaxed)
    if case is None:
        pytest.skip("devices may rightly differ on this kernel")
    if lacking := set(re.findall(r"al\.([fi]64|f16)", case.source)) - device.attrs.features:
        pytest.skip(f"{device.name} has no {lacking.pop()}")
    if faults(device, case, run)[0]:
        pytest.fail(report(device, case, relaxed), pytrace=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_compiles_as_cuda(seed):
    from anydevice.devices.cuda.nvrtc import compile_source

    try:
        cubin = compile_source(al.compile(make_case(seed).source).source("fuzz", "cuda"))
    except registry.DeviceUnavailable as absent:
        pytest.skip(str(absent))
    assert cubin.startswith(b"\x7fELF")


def evaluated(type, expression, relaxed=False):
    source = f"def fuzz(out):\n    out[0] = {expression}\n"
    run = Run(Case(0, source, {"out": (type, np.zeros(1))}, (1, 1, 1), (1, 1, 1), False), relaxed)
    return run.arrays["out"].item((0,))


def test_the_reference_gives_the_documented_values():
    for expression, value in [
        ("al.i32(-9) // 4", -3),
        ("al.i32(9) % -4", -3),
        ("al.i32(7) // 0", 0),
        ("al.i32(1) << 32", 0),
        ("al.u32(0x80000000) >> 31", 1),
        ("al.i32(2**31 - 1) + 1", -(2**31)),
        ("al.i32(al.f32(1e30))", 2**31 - 1),
        ("al.u32(al.f32(math.nan))", 0),
    ]:
        assert evaluated("i64", expression).value == value
    assert evaluated("f64", "al.f64(3) * 0.1").points == [3 * 0.1]
    e = evaluated("f32", "al.exp(al.f32(1))", relaxed=True)
    assert e.allows(float(np.float32(np.e))) and not e.allows(2.71829)


def test_a_wrong_device_would_be_noticed(open_device):
    """The kernels are not so vague that anything passes: most show up a device that confuses + with -."""
    device, caught = open_device("wasm"), 0
    for seed in range(8):
        case, run = settled(seed, relaxed=False)
        wrong = re.sub(r"(\) )\+( [\w(])(?!\b)", r"\1-\2", case.source).replace(" if ", " if not ")
        caught += bool(faults(device, dataclasses.replace(case, source=wrong), run)[0])
    assert caught >= 6
