"""Price a European and an Asian call option by simulating a stock's daily moves.

    python examples/monte_carlo.py [--device NAME] [--paths COUNT]

It shows random numbers from a hash, a sum over a block, atomics, and a function that returns its value to the host.
"""

import argparse
import math

from anydevice import devices
from anydevice import lang as al

SPOT, STRIKE, RATE, VOLATILITY, DAYS = 100.0, 105.0, 0.03, 0.25, 252  # The options end in one year.


@al.func
def scramble(x: al.u32) -> al.u32:
    """MurmurHash3's last step, in which each bit of the input affects each bit of the output."""
    x = (x ^ x >> 16) * 0x85EBCA6B
    x = (x ^ x >> 13) * 0xC2B2AE35
    return x ^ x >> 16


@al.func
def normal(path: al.u32, day: al.u32) -> al.f32:
    """A standard normal number, by the Box-Muller transform. It is the same on every device, up to rounding."""
    bits = scramble(scramble(path + 1) + day * 0x9E3779B9)
    u, v = ((bits >> 8) + 1) / 2**24, (scramble(bits + path) >> 8) / 2**24
    return math.sqrt(-2 * math.log(u)) * math.cos(math.tau * v)


@al.kernel(block=256)
def simulate(paths: al.i32, totals: al.Array2D[al.f32]) -> None:
    path = al.global_id()
    price, average = SPOT, 0.0
    for day in range(DAYS):
        price *= math.exp((RATE - VOLATILITY**2 / 2) / DAYS + VOLATILITY / math.sqrt(DAYS) * normal(path, day))
        average += price / DAYS
    for option, level in enumerate((price, average)):
        # A block sum needs the whole block, so the threads past `paths` run too, and add nothing.
        payoff = max(level - STRIKE, 0) * math.exp(-RATE) if path < paths else 0
        total, squares = al.block_sum(payoff), al.block_sum(payoff**2)
        if al.local_id() == 0:
            al.atomic_add(totals, (option, 0), total)
            al.atomic_add(totals, (option, 1), squares)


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
    for name, (mean, square) in zip(("European", "Asian"), totals.read() / paths, strict=True):
        print(f"{name:14}{mean:7.3f} +- {math.sqrt(max(square - mean**2, 0) / paths):.3f}")
    print(f"{'Black-Scholes':14}{black_scholes(SPOT, STRIKE, device=dev):7.3f} (the European option's exact price)")


if __name__ == "__main__":
    main()
