"""Kernels as a newcomer writes them, beside Numba.

    python benchmarks/ordinary.py [DEVICE ...] [KERNEL or SET ...] [orders] [--without numba,fastmath]

By default it runs every set and `orders`, on cpu and wasm. The kernels are in ordinary_cases/. Ours are checked, have
the default block, and run on all cores. Numba has `parallel=True`, with and without `fastmath=True`. Every side's first
result is compared with NumPy's, and a time is the best of 20 launches, each with its wait.

`orders` times kernels with `i, j = global_id(0), global_id(1)` beside the same with the ids the other way round. It
suits any device, and a GPU gets larger inputs.
"""

import argparse
import statistics

import harness
import ordinary_cases
import ordinary_orders
from ordinary_cases.case import Case
from sides import FASTMATH, NUMBA, Side, WrongResult, measure, numba, numba_peers, uploaded

from anydevice import devices, registry

# How many times faster than Numba we mean to be: in the geometric mean of a set, and for each kernel.
TARGETS = {"cpu": (1.5, 0.7), "wasm": (0.7, 0.3)}
FIRST_CALL = {"cpu": 5}
ORDERS_WITHIN = 1.5


def ours(dev: devices.Device, name: str, case: Case) -> Side:
    args = uploaded(dev, case.args)
    side = Side(lambda: lambda: case.kernel(*args, threads=case.threads), dev.sync, args[-1].read)
    return side.start(f"{name} on {dev.name}", case.is_right)


def run_set(dev: devices.Device, title: str, makers: dict[str, ordinary_cases.Maker], peers: list[str]) -> bool:
    mean, floor = TARGETS.get(dev.name, (None, None))
    columns = ["kernel", "kind", "ours"]
    for peer in peers:
        columns += [peer, "ratio", "target"] if peer == NUMBA else [peer, "ratio"]
    harness.heading(f"The {title} kernels on {dev.name} ({dev.attrs.name})", columns)
    ratios: dict[str, list[float]] = {peer: [] for peer in peers}
    passed, first_calls = True, list[float]()
    for name, make in makers.items():
        case = make()
        if lacking := case.features - set(dev.attrs.features):
            harness.row(f"{name} is passed over: the device has no {', '.join(sorted(lacking))}")
            continue
        try:
            sides = {"ours": ours(dev, name, case)}
            sides |= {peer: numba(peer, case.loops, case.args, case.is_right) for peer in peers}
        except (WrongResult, IndexError, registry.Error) as error:
            harness.row(f"{name} **failed**: {error}")
            passed = False
            continue
        times = measure(sides, harness.is_gpu(dev))
        cells = [name, case.kind, harness.duration(times["ours"])]
        if NUMBA in sides:
            first_calls.append(sides[NUMBA].first_call / sides["ours"].first_call)
        for peer in peers:
            ratios[peer].append(times[peer] / times["ours"])
            cells += [harness.duration(times[peer]), _judged(peer, ratios[peer][-1], floor)]
        harness.row(*cells)
    if any(ratios.values()):
        cells = [f"geometric mean of {len(ratios[NUMBA])}", "", ""]
        for peer in peers:
            cells += ["", _judged(peer, statistics.geometric_mean(ratios[peer]), mean)]
        harness.row(*cells)
        sooner = harness.verdict(statistics.geometric_mean(first_calls), FIRST_CALL.get(dev.name))
        harness.row("geometric mean, first call", "", "", "", sooner)
    return passed


def _judged(peer: str, ratio: float, target: float | None) -> str:
    return f"{ratio:.2f}x" if peer == FASTMATH else harness.verdict(ratio, target)


def run_orders(dev: devices.Device) -> bool:
    gpu, passed = harness.is_gpu(dev), True
    columns = ["kernel", "rows on axis 0", "columns on axis 0", "slower over faster", "target"]
    harness.heading(f"Either order of ids on {dev.name} ({dev.attrs.name})", columns)
    for name, make in ordinary_orders.PAIRS.items():
        try:
            sides = {order: ours(dev, f"{name} ({order})", case) for order, case in make(gpu).items()}
        except (WrongResult, IndexError, registry.Error) as error:
            harness.row(f"{name} **failed**: {error}")
            passed = False
            continue
        times = measure(sides, gpu).values()
        gap = max(times) / min(times)
        goal = f"within {ORDERS_WITHIN}x {'met' if gap <= ORDERS_WITHIN else '**missed**'}"
        harness.row(name, *map(harness.duration, times), f"{gap:.2f}x", goal)
    return passed


def main() -> None:
    sets = ordinary_cases.sets()
    parts = [*sets, "orders", *(name for makers in sets.values() for name in makers)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"devices, and any of: {', '.join(parts)}")
    parser.add_argument("--without", default="", help="peers to leave out: numba, fastmath")
    options = parser.parse_args()
    wanted = set(parts).intersection(options.names) or set(parts)
    peers = numba_peers(set(options.without.split(","))) if wanted != {"orders"} else []
    passed = True
    for dev in harness.opened([name for name in options.names if name not in parts], ("cpu", "wasm")):
        for title, makers in sets.items():
            if chosen := {name: make for name, make in makers.items() if wanted & {title, name}}:
                passed &= run_set(dev, title, chosen, peers)
        if "orders" in wanted:
            passed &= run_orders(dev)
    raise SystemExit(not passed)


if __name__ == "__main__":
    with harness.cold_cache():
        main()
