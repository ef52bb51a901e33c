"""How tiles are lowered: the barriers, waits and room that a run on a GPU would seldom find wanting."""

import cProfile
import pstats
import re

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules
from anydevice.devices import Target
from anydevice.lang import ir, tiles
from anydevice.lang.ir.walk import byte_count

GPUS = {
    "mma": Target(features={"mma"}, max_shared_bytes=163 * 1024),
    "wgmma": Target(features={"mma", "wgmma"}, max_shared_bytes=227 * 1024),
}
X = np.random.default_rng(0).integers(-2, 3, (128, 128)).astype("float64")


def kernel_of(body, block=128, dtype="bf16"):
    lines = "\n".join(f"    {line}" for line in body.strip().splitlines())
    return al.compile(f"@al.kernel(block={block})\ndef k(x: Array2D[{dtype}], y: Array2D[f32], n: int):\n{lines}")["k"]


def run(device, kernel, n):
    kernel(device.upload(X, kernel.module.fmap["k"].params[0].dtype), y := device.upload(0 * X, "float32"), n, grid=1)
    return y.read()


def ir_of(kernel):
    return kernel.module._generated["k"].decoded.kernel


def steps(body):
    """The loops, barriers and calls of lowered code, in words."""
    words = []
    for stmt in body:
        inner = [steps(each) for each in ir.walk.bodies(stmt)]
        name = "barrier" if isinstance(stmt, ir.Barrier) else getattr(stmt, "function", "").partition("<")[0]
        words += ["for(", *inner, ")"] if isinstance(stmt, ir.For) else [name, *inner]
    return " ".join(filter(None, words))


def test_loads_that_are_made_before_a_loop_wait_for_earlier_stores(open_device, monkeypatch):
    monkeypatch.setattr(tiles, "for_debug", tiles.for_any)  # So that debug looks for races in a GPU's code.
    body = """
y[al.local_id() % 4, al.local_id() // 4] = 2
kept = al.shared((4, 4), f32)
for k in range(n):
    t = al.load_tile(y, (0, 0), (4, 4))
    al.store_tile(kept, (0, 0), t @ t)
al.store_tile(y, (4, 4), al.load_tile(kept, (0, 0), (4, 4)))"""
    assert (run(open_device("debug"), kernel_of(body, 16), 2)[4:8, 4:8] == 16).all()
