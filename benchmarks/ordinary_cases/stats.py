"""Ordinary kernels from statistics."""

import math

import numpy as np
from numpy import float32 as f32
from numpy import ndarray

from anydevice import lang as al

from .case import OTHER, WALK, Case, Matrix, Vector, close_to, equal_to, prange, uniform

CHUNKS = 64  # Numba has no atomics on a CPU, so each of these parts of a histogram has its own counts.


def zscore() -> Case:
    """Each row, less its mean and over its standard deviation."""

    @al.kernel
    def zscore(x: Matrix, out: Matrix) -> None:
        i, n = al.global_id(0), x.shape[1]
        total, squares = 0.0, 0.0
        for j in range(n):
            total += x[i, j]
        mean = total / n
        for j in range(n):
            squares += (x[i, j] - mean) ** 2
        deviation = math.sqrt(squares / n)
        for j in range(n):
            out[i, j] = (x[i, j] - mean) / deviation

    def loops(x: ndarray, out: ndarray) -> None:
        n = x.shape[1]
        for i in prange(x.shape[0]):
            total, squares = f32(0), f32(0)
            for j in range(n):
                total += x[i, j]
            mean = total / f32(n)
            for j in range(n):
                squares += (x[i, j] - mean) ** 2
            deviation = math.sqrt(squares / f32(n))
            for j in range(n):
                out[i, j] = (x[i, j] - mean) / deviation

    x = uniform(5000, 500)
    expected = (x - x.mean(1, "f8", keepdims=True)) / x.std(1, "f8", keepdims=True)
    return Case(WALK, zscore, loops, (x, np.zeros_like(x)), len(x), close_to(expected, atol=1e-5))


def kmeans() -> Case:
    """The nearest of 16 centres to each point, in 8 dimensions."""

    @al.kernel
    def kmeans(points: Matrix, centres: Matrix, out: al.Array[al.i32]) -> None:
        i = al.global_id(0)
        nearest, least = 0, math.inf
        for c in range(centres.shape[0]):
            distance = 0.0
            for d in range(points.shape[1]):
                gap = points[i, d] - centres[c, d]
                distance += gap * gap
            if distance < least:
                nearest, least = c, distance
        out[i] = nearest

    def loops(points: ndarray, centres: ndarray, out: ndarray) -> None:
        for i in prange(points.shape[0]):
            nearest, least = 0, f32(math.inf)
            for c in range(centres.shape[0]):
                distance = f32(0)
                for d in range(points.shape[1]):
                    gap = points[i, d] - centres[c, d]
                    distance += gap * gap
                if distance < least:
                    nearest, least = c, distance
            out[i] = nearest

    n = 100_000
    points, centres = uniform(n, 8), uniform(16, 8, seed=1)
    distances = np.stack([((points - centre) ** 2).sum(1) for centre in centres.astype("f8")], 1)
    is_least = close_to(distances.min(1))  # Rounding may pick either of two centres that are as near.
    args = (points, centres, np.zeros(n, "i4"))
    return Case(OTHER, kmeans, loops, args, n, lambda out: is_least(distances[np.arange(n), out]))


def histogram() -> Case:
    """Normal samples counted into 128 bins, with an atomic add for each."""

    @al.kernel
    def histogram(x: Vector, low: al.f32, scale: al.f32, out: al.Array[al.i32]) -> None:
        place = (x[al.global_id(0)] - low) * scale
        if 0 <= place < out.size:
            al.atomic_add(out, int(place), 1)

    def loops(x: ndarray, low: f32, scale: f32, out: ndarray) -> None:
        counts = np.zeros((CHUNKS, out.size), np.int32)
        for chunk in prange(CHUNKS):
            for i in range(chunk * x.size // CHUNKS, (chunk + 1) * x.size // CHUNKS):
                place = (x[i] - low) * scale
                if f32(0) <= place < f32(out.size):
                    counts[chunk, int(place)] += 1
        for chunk in range(CHUNKS):
            for k in range(out.size):
                out[k] += counts[chunk, k]

    x = np.random.default_rng(0).standard_normal(3_000_000, f32)
    places = (x + f32(4)) * f32(16)
    expected = np.bincount(places[(places >= 0) & (places < 128)].astype(int), minlength=128)
    return Case(OTHER, histogram, loops, (x, -4.0, 16.0, np.zeros(128, "i4")), x.size, equal_to(expected))


SET, CASES = "ordinary", (zscore, kmeans, histogram)
