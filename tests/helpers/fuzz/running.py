"""Runs a case on a device, and holds what it gives against the reference."""

import dataclasses
import os
import random
import re

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import registry
from helpers.devices import need
from helpers.fuzz.reference import Invalid, Run, differences
from helpers.fuzz.shrink import shrink

SHRINK_SECONDS = float(os.environ.get("ANYDEVICE_FUZZ_SHRINK", 20))
GUARD = 0xA5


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


def is_relaxed(device):
    """Whether the device may take WebGPU's liberties with floats."""
    return "wgsl" in device.attrs.formats


def check(device, case, run):
    need(device, *re.findall(r"al\.([fi]64|f16)", case.source))
    if lacking := {"atomic_i64", "atomic_f64"} - device.attrs.features:
        for feature in lacking.intersection(dict(al.compile(case.source).fmap["fuzz"].requires)):
            pytest.skip(f"{device.name} has no {feature}")
    found, tested = faults(device, case, run)
    if found:
        pytest.fail(report(device, case, is_relaxed(device)), pytrace=False)
    if not tested:
        pytest.skip("the reference is sure of no item that this kernel writes")
