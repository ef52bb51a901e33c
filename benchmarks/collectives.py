"""Scans, shuffles, ballots and reductions, beside what a user would write with shared memory and barriers.

    python benchmarks/collectives.py [DEVICE ...]

On a WebGPU adapter that has subgroups, each is also set beside the same kernel's WGSL for a target that has none.
Every side's first result is compared with NumPy's.
"""

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

import harness
import numpy as np
from sides import Side, measure

from anydevice import devices, modules
from anydevice import lang as al

BLOCK, TURNS = 256, 8  # Each thread makes several, so that memory does not hide their cost.
TARGETS = {"barriers": 1.5, "no subgroups": 1.0}  # For the geometric mean.

KERNEL = """
@al.kernel(block={block}, checked=False)
def k(x: Array[i32], out: Array[i32], turns: i32):
    me, value = al.local_id(), x[al.global_id()]
    room = al.shared({block}, i32) if {by_hand} else None
    for _ in range(turns):
{body}
    out[al.global_id()] = value
"""

SCAN = """
for span in al.unroll({steps}):
    room[me] = value
    al.barrier()
    if me % {width} >= 1 << span:
        value += room[me - (1 << span)]
    al.barrier()
"""
SUM = """
room[me] = {term}
al.barrier()
for span in al.unroll({steps}):
    if me % {width} < {width} >> span + 1:
        room[me] += room[me + ({width} >> span + 1)]
    al.barrier()
value {joined} room[me - me % {width}]
al.barrier()
"""
SHUFFLE = """
room[me] = value
al.barrier()
value += room[me - me % {width} + (me + 1) % {width}]
al.barrier()
"""


def _votes(rows: np.ndarray) -> np.ndarray:
    return ((rows & 1) << np.arange(32, dtype="int32")).sum(1, "int32", keepdims=True)


# The widths, ours, the same by hand, and one turn in NumPy on a row for each group.
CASES: dict[str, tuple[tuple[int, ...], str, str, Callable[[np.ndarray], np.ndarray]]] = {
    "scan": ((32, BLOCK), "value = al.block_scan(value, {width})", SCAN, lambda rows: rows.cumsum(1, "int32")),
    "sum": (
        (8, 32, BLOCK),
        "value ^= al.block_sum(value, {width})",
        SUM.replace("{term}", "value").replace("{joined}", "^="),
        lambda rows: rows ^ rows.sum(1, "int32", keepdims=True),
    ),
    "shuffle": ((8, 32), "value += al.shuffle(value, me + 1, {width})", SHUFFLE, lambda r: r + np.roll(r, -1, 1)),
    "ballot": (
        (32,),
        "value += al.i32(al.ballot(value & 1 != 0, 32))",
        SUM.replace("{term}", "(value & 1) << me % 32").replace("{joined}", "+="),
        lambda rows: rows + _votes(rows),
    ),
}


def compiled(body: str, width: int) -> modules.Module:
    lines = body.format(width=width, steps=width.bit_length() - 1).strip().splitlines()
    text = "\n".join(" " * 8 + line for line in lines)
    return al.compile(KERNEL.format(block=BLOCK, by_hand="room" in body, body=text))


def without_subgroups(dev: devices.Device, module: modules.Module) -> modules.Module:
    target = dataclasses.replace(dev.attrs.target, features=dev.attrs.features - {"subgroups"})
    return modules.Module(module.fmap, {"wgsl": {"k": module.source("k", "wgsl", target=target)}})


def side(dev: devices.Device, module: modules.Module, x: Any) -> Side:
    out, function = dev.alloc(x.shape, x.dtype), module["k"]
    return Side(lambda: lambda: function(x, out, TURNS, threads=x.size), dev.sync, out.read)


def main() -> None:
    for dev in harness.opened(sys.argv[1:]):
        count = 2**24 if harness.is_gpu(dev) else 2**20 if harness.is_cpu(dev) else 2**17
        host = np.random.default_rng(0).integers(-(2**31), 2**31, count, "int32")
        x, ratios = dev.upload(host), {peer: list[float]() for peer in TARGETS}
        harness.heading(f"{dev.name}: {dev.attrs.name}, {count:,} threads of {TURNS} turns")
        for name, (widths, ours, by_hand, turn) in CASES.items():
            for width in widths:
                what, expected = f"{name} over {width}", host.reshape(-1, width)
                for _ in range(TURNS):
                    expected = turn(expected)
                built = {"ours": compiled(ours, width), "barriers": compiled(by_hand, width)}
                if "subgroups" in dev.attrs.features:
                    built["no subgroups"] = without_subgroups(dev, built["ours"])
                is_right = expected.ravel().__eq__
                sides = {
                    label: side(dev, module, x).start(f"{what} ({label})", lambda got, same=is_right: same(got).all())
                    for label, module in built.items()
                }
                times = measure(sides, harness.is_gpu(dev))
                for peer in list(sides)[1:]:
                    ratios[peer].append(harness.report(what, times["ours"], peer, times[peer]))
        for peer, found in ratios.items():
            if found:
                harness.report_mean("geometric mean", peer, found, TARGETS[peer])


if __name__ == "__main__":
    main()
