"""Kernels written from the language's manual alone, and chosen before any was timed.

They show what a newcomer gets, so the generators must not be tuned on them, nor a kernel changed for its speed.
"""

import math

import numpy as np
from numpy import float32 as f32
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from anydevice import lang as al

from .case import (
    CHANNELS,
    FLAT,
    OTHER,
    ROWS_FIRST,
    SPARSE,
    WALK,
    Case,
    Matrix,
    Vector,
    close_to,
    equal_to,
    pixels,
    prange,
    uniform,
)

Image, Integers, Reals = al.Array3D[al.u8], al.Array[al.i32], al.Array[al.f64]


def sobel() -> Case:
    """The strength of the edges in a grey image. The border is left as it is."""

    @al.kernel
    def sobel(a: Matrix, out: Matrix) -> None:
        i, j = al.global_id(0), al.global_id(1)
        if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
            left = a[i - 1, j - 1] + 2 * a[i, j - 1] + a[i + 1, j - 1]
            right = a[i - 1, j + 1] + 2 * a[i, j + 1] + a[i + 1, j + 1]
            above = a[i - 1, j - 1] + 2 * a[i - 1, j] + a[i - 1, j + 1]
            below = a[i + 1, j - 1] + 2 * a[i + 1, j] + a[i + 1, j + 1]
            out[i, j] = math.sqrt((right - left) ** 2 + (below - above) ** 2)

    def loops(a: ndarray, out: ndarray) -> None:
        for i in prange(1, a.shape[0] - 1):
            for j in range(1, a.shape[1] - 1):
                left = a[i - 1, j - 1] + f32(2) * a[i, j - 1] + a[i + 1, j - 1]
                right = a[i - 1, j + 1] + f32(2) * a[i, j + 1] + a[i + 1, j + 1]
                above = a[i - 1, j - 1] + f32(2) * a[i - 1, j] + a[i - 1, j + 1]
                below = a[i + 1, j - 1] + f32(2) * a[i + 1, j] + a[i + 1, j + 1]
                out[i, j] = math.sqrt((right - left) ** 2 + (below - above) ** 2)

    a = uniform(1440, 2560)
    windows, weights = sliding_window_view(a, (3, 3)), np.outer([1.0, 2, 1], [-1, 0, 1])
    expected = np.pad(np.hypot(*(np.einsum("ijkl,kl->ij", windows, w) for w in (weights, weights.T))), 1)
    return Case(ROWS_FIRST, sobel, loops, (a, np.zeros_like(a)), a.shape, close_to(expected))


def dilate() -> Case:
    """Each channel of an RGB pixel becomes the brightest of the 3 by 3 around it."""

    @al.kernel
    def dilate(image: Image, out: Image) -> None:
        y, x = al.global_id(0), al.global_id(1)
        height, width, channels = image.shape
        for c in range(channels):
            brightest = 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    row = min(max(y + dy, 0), height - 1)
                    column = min(max(x + dx, 0), width - 1)
                    brightest = max(brightest, image[row, column, c])
            out[y, x, c] = brightest

    def loops(image: ndarray, out: ndarray) -> None:
        height, width, channels = image.shape
        for y in prange(height):
            for x in range(width):
                for c in range(channels):
                    brightest = 0
                    for dy in range(-1, 2):
                        for dx in range(-1, 2):
                            row = min(max(y + dy, 0), height - 1)
                            column = min(max(x + dx, 0), width - 1)
                            brightest = max(brightest, image[row, column, c])
                    out[y, x, c] = brightest

    image = pixels(480, 640, 3)
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge")
    expected = sliding_window_view(padded, (3, 3, 1)).max((3, 4, 5))
    return Case(CHANNELS, dilate, loops, (image, np.zeros_like(image)), image.shape[:2], equal_to(expected))


def advect() -> Case:
    """An upwind step of smoke in a wind, on a grid that wraps round and is held flat."""

    @al.kernel
    def advect(smoke: Vector, u: Vector, v: Vector, height: int, width: int, dt: float, out: Vector) -> None:
        cell = al.global_id(0)
        y, x = cell // width, cell % width
        from_x = (x - 1) % width if u[cell] > 0 else (x + 1) % width
        from_y = (y - 1) % height if v[cell] > 0 else (y + 1) % height
        across = abs(u[cell]) * (smoke[cell] - smoke[y * width + from_x])
        down = abs(v[cell]) * (smoke[cell] - smoke[from_y * width + x])
        out[cell] = smoke[cell] - dt * (across + down)

    def loops(smoke: ndarray, u: ndarray, v: ndarray, height: int, width: int, dt: float, out: ndarray) -> None:
        for y in prange(height):
            for x in range(width):
                cell = y * width + x
                from_x = (x - 1) % width if u[cell] > 0 else (x + 1) % width
                from_y = (y - 1) % height if v[cell] > 0 else (y + 1) % height
                across = abs(u[cell]) * (smoke[cell] - smoke[y * width + from_x])
                down = abs(v[cell]) * (smoke[cell] - smoke[from_y * width + x])
                out[cell] = smoke[cell] - dt * (across + down)

    height, width, dt = 800, 1200, 0.4
    smoke = uniform(height, width)
    y, x = np.indices(smoke.shape) * (2 * np.pi / 400)
    u, v = (np.sin(x) * np.cos(y)).astype(f32), (-np.cos(x) * np.sin(y)).astype(f32)
    expected = smoke.astype(float)
    for axis, wind in enumerate((v, u)):
        behind, ahead = smoke - np.roll(smoke, 1, axis), np.roll(smoke, -1, axis) - smoke
        expected -= dt * wind * np.where(wind > 0, behind, ahead)
    args = (smoke.ravel(), u.ravel(), v.ravel(), height, width, dt, np.zeros(smoke.size, f32))
    return Case(FLAT, advect, loops, args, smoke.size, close_to(expected.ravel()))


def gravity() -> Case:
    """The pull on each body from all of the others."""

    @al.kernel
    def gravity(position: Matrix, mass: Vector, softening: float, out: Matrix) -> None:
        i = al.global_id(0)
        ax, ay, az = 0.0, 0.0, 0.0
        for j in range(mass.size):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            squared = dx * dx + dy * dy + dz * dz + softening
            pull = mass[j] / (squared * math.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az

    def loops(position: ndarray, mass: ndarray, softening: float, out: ndarray) -> None:
        for i in prange(mass.size):
            ax, ay, az = f32(0), f32(0), f32(0)
            for j in range(mass.size):
                dx = position[j, 0] - position[i, 0]
                dy = position[j, 1] - position[i, 1]
                dz = position[j, 2] - position[i, 2]
                squared = dx * dx + dy * dy + dz * dz + softening
                pull = mass[j] / (squared * math.sqrt(squared))
                ax += pull * dx
                ay += pull * dy
                az += pull * dz
            out[i, 0], out[i, 1], out[i, 2] = ax, ay, az

    n, softening = 1500, 0.01
    position, mass = uniform(n, 3), uniform(n, seed=1) / n
    apart = position.astype(float) - position[:, None]
    expected = np.einsum("ij,ijk->ik", mass * ((apart**2).sum(2) + softening) ** -1.5, apart)
    return Case(OTHER, gravity, loops, (position, mass, softening, np.zeros_like(position)), n, close_to(expected))


def garch() -> Case:
    """Each stock's volatility on each day, by GARCH(1, 1) from its returns before that day."""

    @al.kernel
    def garch(returns: Matrix, omega: float, alpha: float, beta: float, out: Matrix) -> None:
        stock = al.global_id(0)
        variance = omega / (1 - alpha - beta)
        for day in range(returns.shape[1]):
            out[stock, day] = math.sqrt(variance)
            variance = omega + alpha * returns[stock, day] ** 2 + beta * variance

    def loops(returns: ndarray, omega: float, alpha: float, beta: float, out: ndarray) -> None:
        for stock in prange(returns.shape[0]):
            variance = omega / (f32(1) - alpha - beta)
            for day in range(returns.shape[1]):
                out[stock, day] = math.sqrt(variance)
                variance = omega + alpha * returns[stock, day] ** 2 + beta * variance

    stocks, days, omega, alpha, beta = 3000, 756, 1e-5, 0.1, 0.85
    returns = np.random.default_rng(0).normal(0, 0.015, (stocks, days)).astype(f32)
    decay = beta ** np.arange(days)
    shocks = (omega + alpha * returns.astype(float) ** 2) / decay / beta
    before = np.pad(shocks.cumsum(1)[:, :-1], ((0, 0), (1, 0)))
    expected = np.sqrt(decay * (omega / (1 - alpha - beta) + before))
    args = (returns, omega, alpha, beta, np.zeros_like(returns))
    return Case(WALK, garch, loops, args, stocks, close_to(expected, atol=0))


def bonds() -> Case:
    """The price of bonds that have 1 to 60 half-yearly coupons left, each at its own yield."""

    @al.kernel
    def bonds(coupon: Reals, rate: Reals, periods: Integers, out: Reals) -> None:
        i = al.global_id(0)
        price, discount = 0.0, 1.0
        for _ in range(periods[i]):
            discount /= 1 + rate[i] / 2
            price += coupon[i] / 2 * discount
        out[i] = price + 100 * discount

    def loops(coupon: ndarray, rate: ndarray, periods: ndarray, out: ndarray) -> None:
        for i in prange(out.size):
            price, discount = 0.0, 1.0
            for _ in range(periods[i]):
                discount /= 1 + rate[i] / 2
                price += coupon[i] / 2 * discount
            out[i] = price + 100 * discount

    n, rng = 100_000, np.random.default_rng(0)
    coupon, rate, periods = rng.uniform(0, 8, n), rng.uniform(0.01, 0.09, n), rng.integers(1, 61, n, np.int32)
    last = (1 + rate / 2) ** -periods
    expected = coupon / rate * (1 - last) + 100 * last
    return Case(OTHER, bonds, loops, (coupon, rate, periods, np.zeros(n)), n, close_to(expected, 1e-12, 0))


def shortest_paths() -> Case:
    """A round of Bellman-Ford, with half of the nodes reached. A node has 1 to 15 edges into it, from anywhere."""

    @al.kernel
    def shortest_paths(starts: Integers, sources: Integers, lengths: Reals, distance: Reals, out: Reals) -> None:
        node = al.global_id(0)
        best = distance[node]
        for edge in range(starts[node], starts[node + 1]):
            best = min(best, distance[sources[edge]] + lengths[edge])
        out[node] = best

    def loops(starts: ndarray, sources: ndarray, lengths: ndarray, distance: ndarray, out: ndarray) -> None:
        for node in prange(out.size):
            best = distance[node]
            for edge in range(starts[node], starts[node + 1]):
                best = min(best, distance[sources[edge]] + lengths[edge])
            out[node] = best

    n, rng = 200_000, np.random.default_rng(0)
    starts = np.append(0, rng.integers(1, 16, n).cumsum()).astype("i4")
    sources, lengths = rng.integers(0, n, starts[-1], np.int32), rng.uniform(1, 10, starts[-1])
    distance = np.where(rng.random(n) < 0.5, rng.uniform(0, 50, n), np.inf)
    expected = np.minimum(distance, np.minimum.reduceat(distance[sources] + lengths, starts[:-1]))
    return Case(SPARSE, shortest_paths, loops, (starts, sources, lengths, distance, np.zeros(n)), n, equal_to(expected))


def covariance() -> Case:
    """The covariance of each pair of variables. Each is a row of samples, and its mean is known."""

    @al.kernel
    def covariance(data: Matrix, mean: Vector, out: Matrix) -> None:
        i, j = al.global_id(0), al.global_id(1)
        total = 0.0
        for k in range(data.shape[1]):
            total += (data[i, k] - mean[i]) * (data[j, k] - mean[j])
        out[i, j] = total / (data.shape[1] - 1)

    def loops(data: ndarray, mean: ndarray, out: ndarray) -> None:
        for i in prange(out.shape[0]):
            for j in range(out.shape[1]):
                total = f32(0)
                for k in range(data.shape[1]):
                    total += (data[i, k] - mean[i]) * (data[j, k] - mean[j])
                out[i, j] = total / f32(data.shape[1] - 1)

    n = 200
    data = uniform(n, 250)
    args = (data, data.mean(1), np.zeros((n, n), f32))
    return Case(ROWS_FIRST, covariance, loops, args, (n, n), close_to(np.cov(data)))


SET, CASES = "untuned", (sobel, dilate, advect, gravity, garch, bonds, shortest_paths, covariance)
