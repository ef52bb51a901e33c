"""Ordinary kernels from finance."""

import math

import numpy as np
from numpy import float32 as f32
from numpy import ndarray
from numpy import uint32 as u32

from anydevice import lang as al

from .case import OTHER, WALK, Case, Matrix, Vector, close_to, prange, uniform

ROOT_HALF = math.sqrt(0.5)


def black_scholes() -> Case:
    """The prices of European calls."""

    @al.kernel
    def black_scholes(spot: Vector, strike: Vector, years: Vector, rate: al.f32, sigma: al.f32, out: Vector) -> None:
        i = al.global_id(0)
        spread = sigma * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * sigma * sigma) * years[i]) / spread
        n1, n2 = 0.5 + 0.5 * math.erf(d1 * ROOT_HALF), 0.5 + 0.5 * math.erf((d1 - spread) * ROOT_HALF)
        out[i] = spot[i] * n1 - strike[i] * math.exp(-rate * years[i]) * n2

    def loops(spot: ndarray, strike: ndarray, years: ndarray, rate: f32, sigma: f32, out: ndarray) -> None:
        half, root_half = f32(0.5), f32(ROOT_HALF)
        for i in prange(out.size):
            spread = sigma * math.sqrt(years[i])
            d1 = (math.log(spot[i] / strike[i]) + (rate + half * sigma * sigma) * years[i]) / spread
            n1, n2 = half + half * math.erf(d1 * root_half), half + half * math.erf((d1 - spread) * root_half)
            out[i] = spot[i] * n1 - strike[i] * math.exp(-rate * years[i]) * n2

    n, rate, sigma = 200_000, 0.02, 0.3
    spot, strike, years = 50 + 100 * uniform(n), 50 + 100 * uniform(n, seed=1), 0.25 + 5 * uniform(n, seed=2)
    t, normal = years.astype("f8"), np.vectorize(lambda d: 0.5 * math.erfc(-d * ROOT_HALF))
    d1 = (np.log(spot.astype("f8") / strike) + (rate + sigma**2 / 2) * t) / (sigma * np.sqrt(t))
    expected = spot * normal(d1) - strike * np.exp(-rate * t) * normal(d1 - sigma * np.sqrt(t))
    args = (spot, strike, years, rate, sigma, np.zeros(n, "f4"))
    return Case(OTHER, black_scholes, loops, args, n, close_to(expected, atol=1e-4))


def monte_carlo() -> Case:
    """The payoff of an Asian call on each of many paths, whose steps come from a xorshift generator."""

    @al.kernel
    def monte_carlo(seeds: al.Array[al.u32], steps: int, swing: al.f32, out: Vector) -> None:
        i = al.global_id(0)
        state, price, total = seeds[i], 100.0, 0.0
        for _ in range(steps):
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            price *= 1 + swing * (al.f32(state >> 8) / 16777216 - 0.5)
            total += price
        out[i] = max(total / steps - 100, 0)

    def loops(seeds: ndarray, steps: int, swing: f32, out: ndarray) -> None:
        for i in prange(out.size):
            state, price, total = seeds[i], f32(100), f32(0)
            for _ in range(steps):
                state = u32(state ^ (state << 13))
                state = u32(state ^ (state >> 17))
                state = u32(state ^ (state << 5))
                price *= f32(1) + swing * (f32(state >> 8) / f32(16777216) - f32(0.5))
                total += price
            out[i] = max(total / f32(steps) - f32(100), f32(0))

    n, steps, swing = 20_000, 252, 0.05
    seeds = np.random.default_rng(0).integers(1, 2**32, n, u32)
    state, price, total = seeds.copy(), np.full(n, 100.0), np.zeros(n)
    for _ in range(steps):
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
        price *= 1 + swing * ((state >> 8) / 2**24 - 0.5)
        total += price
    expected = np.maximum(total / steps - 100, 0)
    args = (seeds, steps, swing, np.zeros(n, "f4"))
    return Case(OTHER, monte_carlo, loops, args, n, close_to(expected, atol=1e-3))


def drawdown() -> Case:
    """The worst fall from a peak in each row of prices."""

    @al.kernel
    def drawdown(prices: Matrix, out: Vector) -> None:
        i = al.global_id(0)
        peak, worst = prices[i, 0], 0.0
        for t in range(prices.shape[1]):
            peak = max(peak, prices[i, t])
            worst = max(worst, (peak - prices[i, t]) / peak)
        out[i] = worst

    def loops(prices: ndarray, out: ndarray) -> None:
        for i in prange(prices.shape[0]):
            peak, worst = prices[i, 0], f32(0)
            for t in range(prices.shape[1]):
                peak = max(peak, prices[i, t])
                worst = max(worst, (peak - prices[i, t]) / peak)
            out[i] = worst

    prices = 100 * np.cumprod(0.98 + 0.04 * uniform(4000, 1000), 1)
    expected = (1 - prices / np.maximum.accumulate(prices.astype("f8"), 1)).max(1)
    return Case(WALK, drawdown, loops, (prices, np.zeros(len(prices), "f4")), len(prices), close_to(expected))


SET, CASES = "ordinary", (black_scholes, monte_carlo, drawdown)
