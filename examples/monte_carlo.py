"""Price a European and an Asian call option by simulating a stock's daily moves.

    python examples/monte_carlo.py [--device NAME] [--paths COUNT]

It shows random numbers, vectors, a sum over a block, atomics, and a function that returns its value to the host.
"""

import argparse
import math

from anydevice import devices
from anydevice import lang as al

SPOT, STRIKE, RATE, VOLATILITY, DAYS = 100.0, 105.0, 0.03, 0.25, 252  # The options end in one year.
SEED = 1


@al.kernel(block=256)
def simulate(paths: int, totals: al.Array[al.vec2]) -> None:
    rng, price, average = al.rng(SEED, al.global_id()), SPOT, 0.0
    for _ in range(DAYS):
        price *= math.exp(rng.normal((RATE - VOLATILITY**2 / 2) / DAYS, VOLATILITY / math.sqrt(DAYS)))
        average += price / DAYS
    # A block sum needs the whole block, so the threads past `paths` run too, and add nothing.
    payoffs = max(al.vec2(price, average) - STRIKE, 0) * math.exp(-RATE) * (al.global_id() < paths)
    for power, total in enumerate(al.block_sum((payoffs, payoffs**2))):
        if al.local_id() == 0:
            al.atomic_add(totals, power, total)


@al.kernel
def black_scholes(spot: float, strike: float) -> float:
    d = (math.log(spot / strike) + RATE + VOLATILITY**2 / 2) / VOLATILITY
    high, low = ((1 + math.erf(x / math.sqrt(2))) / 2 for x in (d, d - VOLATILITY))
    return spot * high - strike * math.exp(-RATE) * low


def main() -> None:
    parser = argparse.ArgumentParser(description="Price two options by simulation.")
    parser.add_argument("--device", help="the best one here, unless given")
    parser.add_argument("--paths", type=int, default=500_000)
    options = parser.parse_args()
    if options.paths < 1:
        parser.error("--paths must be 1 or more")

    dev, paths = devices.get(options.device), options.paths
    totals = dev.alloc((2, 2), "float32")
    simulate(paths, totals, threads=paths)
    print(f"{paths:,} paths of {DAYS} days on {dev.name}")
    for name, (mean, square) in zip(("European", "Asian"), totals.read().T / paths, strict=True):
        print(f"{name:14}{mean:7.3f} +- {math.sqrt(max(square - mean**2, 0) / paths):.3f}")
    print(f"{'Black-Scholes':14}{black_scholes(SPOT, STRIKE, device=dev):7.3f} (the European option's exact price)")


if __name__ == "__main__":
    main()
