"""Ordinary kernels that take one step of a simulation."""

import numpy as np
from numpy import float32 as f32
from numpy import ndarray

from anydevice import lang as al

from .case import FLAT, ROWS_FIRST, Case, Matrix, Vector, close_to, equal_to, pixels, prange, uniform


def _laplacian(u: ndarray) -> ndarray:
    """In f64, and right only away from the edges."""
    u = u.astype("f8")
    return sum(np.roll(u, 1, axis) + np.roll(u, -1, axis) - 2 * u for axis in range(u.ndim))


def _inside(u: ndarray) -> ndarray:
    """With zeros at the edges."""
    return np.pad(u[(slice(1, -1),) * u.ndim], 1)


def heat() -> Case:
    """Heat in a plate."""

    @al.kernel
    def heat(u: Matrix, alpha: al.f32, out: Matrix) -> None:
        i, j = al.global_id(0), al.global_id(1)
        if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
            out[i, j] = u[i, j] + alpha * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j])

    def loops(u: ndarray, alpha: f32, out: ndarray) -> None:
        for i in prange(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                out[i, j] = u[i, j] + alpha * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f32(4) * u[i, j])

    u = uniform(2000, 2500)
    expected = _inside(u + 0.2 * _laplacian(u))
    return Case(ROWS_FIRST, heat, loops, (u, 0.2, np.zeros_like(u)), u.shape, close_to(expected))


def life() -> Case:
    """Conway's Game of Life on a torus of bytes."""

    @al.kernel
    def life(board: al.Array2D[al.u8], out: al.Array2D[al.u8]) -> None:
        i, j = al.global_id(0), al.global_id(1)
        rows, columns = board.shape
        around = 0
        for di in range(-1, 2):
            for dj in range(-1, 2):
                if di != 0 or dj != 0:
                    around += board[(i + di) % rows, (j + dj) % columns]
        out[i, j] = 1 if around == 3 or (around == 2 and board[i, j] == 1) else 0

    def loops(board: ndarray, out: ndarray) -> None:
        rows, columns = board.shape
        for i in prange(rows):
            for j in range(columns):
                around = 0
                for di in range(-1, 2):
                    for dj in range(-1, 2):
                        if di != 0 or dj != 0:
                            around += board[(i + di) % rows, (j + dj) % columns]
                out[i, j] = 1 if around == 3 or (around == 2 and board[i, j] == 1) else 0

    board = pixels(800, 1000) & 1
    around = sum(np.roll(board, (di, dj), (0, 1)) for di in (-1, 0, 1) for dj in (-1, 0, 1)) - board
    expected = (around == 3) | ((around == 2) & (board == 1))
    return Case(ROWS_FIRST, life, loops, (board, np.zeros_like(board)), board.shape, equal_to(expected))


def poisson3d() -> Case:
    """A Jacobi sweep for Poisson's equation in a box."""

    @al.kernel
    def poisson3d(u: al.Array3D[al.f32], source: al.Array3D[al.f32], out: al.Array3D[al.f32]) -> None:
        i, j, k = al.global_id(0), al.global_id(1), al.global_id(2)
        nx, ny, nz = u.shape
        if i == 0 or j == 0 or k == 0 or i == nx - 1 or j == ny - 1 or k == nz - 1:
            return
        around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1]
        out[i, j, k] = (around - source[i, j, k]) / 6

    def loops(u: ndarray, source: ndarray, out: ndarray) -> None:
        nx, ny, nz = u.shape
        for i in prange(1, nx - 1):
            for j in range(1, ny - 1):
                for k in range(1, nz - 1):
                    around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                    around = around + u[i, j, k - 1] + u[i, j, k + 1]
                    out[i, j, k] = (around - source[i, j, k]) / f32(6)

    u, source = uniform(150, 150, 150), uniform(150, 150, 150, seed=1)
    expected = _inside(u + (_laplacian(u) - source) / 6)
    return Case(ROWS_FIRST, poisson3d, loops, (u, source, np.zeros_like(u)), u.shape, close_to(expected))


def wave() -> Case:
    """Waves on a membrane that is held in flat arrays."""

    @al.kernel
    def wave(u: Vector, before: Vector, width: int, height: int, c2: al.f32, out: Vector) -> None:
        i = al.global_id(0)
        row, column = i // width, i % width
        if 0 < row < height - 1 and 0 < column < width - 1:
            curve = u[(row - 1) * width + column] + u[(row + 1) * width + column] + u[i - 1] + u[i + 1] - 4 * u[i]
            out[i] = 2 * u[i] - before[i] + c2 * curve

    def loops(u: ndarray, before: ndarray, width: int, height: int, c2: f32, out: ndarray) -> None:
        for row in prange(1, height - 1):
            for column in range(1, width - 1):
                i = row * width + column
                curve = u[i - width] + u[i + width] + u[i - 1] + u[i + 1] - f32(4) * u[i]
                out[i] = f32(2) * u[i] - before[i] + c2 * curve

    height, width = 1500, 2000
    u, before = uniform(height, width), uniform(height, width, seed=1)
    expected = _inside(2 * u - before + 0.25 * _laplacian(u)).ravel()
    args = (u.ravel(), before.ravel(), width, height, 0.25, np.zeros(u.size, "f4"))
    return Case(FLAT, wave, loops, args, u.size, close_to(expected))


SET, CASES = "ordinary", (heat, life, poisson3d, wave)
