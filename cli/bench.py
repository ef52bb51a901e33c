"""`anydevice bench`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from .. import registry
from . import output

if TYPE_CHECKING:
    from ..devices import Device

_KERNEL = """
@al.kernel(block=64)
def saxpy(a: al.f32, x: al.Array[al.f32], y: al.Array[al.f32]):
    i = al.global_id(0)
    y[i] = a * x[i] + y[i]
"""
_ROUNDS = 5
_CALLS = 200
_ROWS = {  # Key in the JSON -> its row for people.
    "launch_us": "launch, checked (µs)",
    "graph_launch_us": "launch in a graph (µs)",
    "round_trip_us": "launch and read (µs)",
    "empty_us": "empty and free, pooled (µs)",
    "alloc_us": "alloc and free, pooled (µs)",
    "upload_gb_per_s": "upload (GB/s)",
    "read_gb_per_s": "read (GB/s)",
    "copy_gb_per_s": "copy on the device (GB/s)",
}


@click.command()
@click.argument("names", nargs=-1, metavar="[DEVICE]...")
@click.option("--mib", type=click.IntRange(1, 4096), default=64, show_default=True, help="The size of each copy.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def bench(names: tuple[str, ...], mib: int, as_json: bool) -> None:
    """Measure launches, allocations and copies on this machine. By default, on every device that opens.

    Each figure is the best of five rounds, with the wait for the device counted and the results checked.
    """
    from .. import devices

    chosen = {name: devices.get(name) for name in names or devices.available()} or {"": devices.get()}
    figures = {name: _launches(dev) | _memory(dev, mib * 2**20) for name, dev in chosen.items()}
    if as_json:
        return output.as_json({name: {"name": dev.attrs.name} | figures[name] for name, dev in chosen.items()})
    rows = [[row, *(_shown(each.get(key)) for each in figures.values())] for key, row in _ROWS.items()]
    output.table(["", *chosen], rows)
    for name, dev in chosen.items():
        output.line(f"{name} is {dev.attrs.name}.")
    output.line(f"A launch is of 64 threads, and a copy of {mib} MiB.")


def _shown(figure: float | None) -> str:
    return "no generator" if figure is None else f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def _best(dev: "Device", step: Callable[[], object], calls: int) -> float:
    """Seconds for one call of `step`. It is called `calls` times in each round, and in one more to warm up."""
    times = []
    for _ in range(_ROUNDS + 1):
        start = time.perf_counter()
        for _ in range(calls):
            step()
        dev.sync()
        times.append(time.perf_counter() - start)
    return min(times[1:]) / calls


def _check(dev: "Device", right: object, what: str) -> None:
    if not right:
        raise registry.DeviceError(f"{what} gave wrong values on {dev.name}: run `anydevice conformance {dev.name}`.")


def _launches(dev: "Device") -> dict[str, float]:
    from .. import lang

    module = lang.compile(_KERNEL)
    try:
        module.prebuild(dev)
    except registry.NotSupported:
        return {}
    saxpy, x, y = module["saxpy"], dev.upload([1.0] * 64, "float32"), dev.alloc(64, "float32")
    with dev.capture() as graph:
        for _ in range(_CALLS):
            saxpy(1.0, x, y, threads=64)
    seconds = {
        "launch_us": _best(dev, lambda: saxpy(1.0, x, y, threads=64), 5 * _CALLS),
        "graph_launch_us": _best(dev, graph.replay, 5) / _CALLS,
        "round_trip_us": _best(dev, lambda: (saxpy(1.0, x, y, threads=64), y.read()), _CALLS),
    }
    _check(dev, (y.read() == (_ROUNDS + 1) * 11 * _CALLS).all(), "a kernel")
    return {key: value * 1e6 for key, value in seconds.items()}


def _memory(dev: "Device", nbytes: int) -> dict[str, float]:
    import numpy as np

    host = np.arange(nbytes // 4, dtype=np.uint32)
    back, first, second = np.zeros_like(host), dev.empty(host.size, "uint32"), dev.empty(host.size, "uint32")
    figures = {
        "empty_us": _best(dev, lambda: dev.empty(1024, "float32"), 5 * _CALLS) * 1e6,
        "alloc_us": _best(dev, lambda: dev.alloc(1024, "float32"), _CALLS) * 1e6,
        "upload_gb_per_s": nbytes / _best(dev, lambda: first.write(host), 1) / 1e9,
        "copy_gb_per_s": nbytes / _best(dev, lambda: second.write(first), 4) / 1e9,
        "read_gb_per_s": nbytes / _best(dev, lambda: second.read(out=back), 1) / 1e9,
    }
    _check(dev, np.array_equal(back, host), "a copy")
    return figures
