"""Ordinary kernels on graphs and sparse matrices, held as compressed rows."""

import numpy as np
from numpy import ndarray

from anydevice import lang as al

from .case import SPARSE, Case, close_to, prange

Indices, Reals = al.Array[al.i32], al.Array[al.f64]


def _rows(lengths: ndarray) -> tuple[ndarray, ndarray]:
    """Where each row starts, and the row of each entry."""
    return np.append(0, lengths.cumsum()).astype("i4"), np.repeat(np.arange(lengths.size), lengths)


def spmv() -> Case:
    """A sparse matrix times a vector. A row has 4 to 28 entries, near the diagonal as in a mesh."""

    @al.kernel
    def spmv(starts: Indices, columns: Indices, values: Reals, x: Reals, out: Reals) -> None:
        row = al.global_id(0)
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        out[row] = total

    def loops(starts: ndarray, columns: ndarray, values: ndarray, x: ndarray, out: ndarray) -> None:
        for row in prange(out.size):
            total = 0.0
            for k in range(starts[row], starts[row + 1]):
                total += values[k] * x[columns[k]]
            out[row] = total

    n, rng = 150_000, np.random.default_rng(0)
    starts, rows = _rows(rng.integers(4, 29, n))
    columns = ((rows + rng.integers(-2000, 2000, rows.size)) % n).astype("i4")
    values, x = rng.random(rows.size), rng.random(n)
    expected = np.bincount(rows, values * x[columns], n)
    return Case(SPARSE, spmv, loops, (starts, columns, values, x, np.zeros(n)), n, close_to(expected, 1e-12, 0))


def pagerank() -> Case:
    """A step of PageRank. Most pages have a few links to them, and some have a thousand."""

    @al.kernel
    def pagerank(starts: Indices, sources: Indices, degree: Indices, rank: Reals, out: Reals) -> None:
        page = al.global_id(0)
        total = 0.0
        for k in range(starts[page], starts[page + 1]):
            source = sources[k]
            total += rank[source] / degree[source]
        out[page] = 0.15 / out.size + 0.85 * total

    def loops(starts: ndarray, sources: ndarray, degree: ndarray, rank: ndarray, out: ndarray) -> None:
        for page in prange(out.size):
            total = 0.0
            for k in range(starts[page], starts[page + 1]):
                source = sources[k]
                total += rank[source] / degree[source]
            out[page] = 0.15 / out.size + 0.85 * total

    n, rng = 100_000, np.random.default_rng(0)
    starts, pages = _rows(np.minimum(8 * rng.pareto(1.5, n), 1000).astype(int))
    sources = rng.integers(0, n, pages.size, np.int32)
    degree, rank = np.bincount(sources, minlength=n).astype("i4"), rng.dirichlet(np.ones(n))
    expected = 0.15 / n + 0.85 * np.bincount(pages, rank[sources] / degree[sources], n)
    return Case(SPARSE, pagerank, loops, (starts, sources, degree, rank, np.zeros(n)), n, close_to(expected, 1e-12, 0))


SET, CASES = "ordinary", (spmv, pagerank)
