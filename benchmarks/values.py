"""Vectors, complex numbers and records beside the same code in scalars: python benchmarks/values.py [DEVICE ...]

Each pair of kernels does the same arithmetic on the same memory, checked, and their results are compared. The launch is
of 32 items, with a record of a vector and a number, or with those four numbers.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
from harness import best_of, heading, is_gpu, opened, report, report_mean

from anydevice import devices
from anydevice import lang as al

TARGET = 0.95
LAUNCHES = 2000
Points = al.Array2D[al.f32]


class Wind(NamedTuple):
    push: al.vec3
    dt: al.f32


@al.kernel
def blow(p: al.Array[al.vec3], out: al.Array[al.vec3], wind: Wind) -> None:
    i = al.global_id()
    out[i] = p[i] + wind.push * wind.dt


@al.kernel
def blow_by_hand(p: Points, out: Points, x: al.f32, y: al.f32, z: al.f32, dt: al.f32) -> None:
    i = al.global_id()
    out[i, 0], out[i, 1], out[i, 2] = p[i, 0] + x * dt, p[i, 1] + y * dt, p[i, 2] + z * dt


@al.kernel
def attract(p: al.Array[al.vec3], out: al.Array[al.vec3]) -> None:
    i, force = al.global_id(), al.vec3(0)
    own = p[i]
    for j in range(256):
        gap = p[j] - own
        force += gap * al.rsqrt(gap @ gap + 0.01) ** 3
    out[i] = force


@al.kernel
def attract_by_hand(p: Points, out: Points) -> None:
    i, fx, fy, fz = al.global_id(), 0.0, 0.0, 0.0
    x, y, z = p[i, 0], p[i, 1], p[i, 2]
    for j in range(256):
        dx, dy, dz = p[j, 0] - x, p[j, 1] - y, p[j, 2] - z
        pull = al.rsqrt(dx * dx + dy * dy + dz * dz + 0.01) ** 3
        fx, fy, fz = fx + dx * pull, fy + dy * pull, fz + dz * pull
    out[i, 0], out[i, 1], out[i, 2] = fx, fy, fz


@al.kernel
def orbit(p: al.Array[al.vec3], out: al.Array[al.vec3]) -> None:
    i, z = al.global_id(), 0j
    c = al.c64(p[i].x, p[i].y) * 0.1
    for _ in range(200):
        z = z * z + c
    out[i].x, out[i].y = z.real, z.imag


@al.kernel
def orbit_by_hand(p: Points, out: Points) -> None:
    i, x, y = al.global_id(), 0.0, 0.0
    cx, cy = p[i, 0] * 0.1, p[i, 1] * 0.1
    for _ in range(200):
        x, y = x * x - y * y + cx, x * y + y * x + cy
    out[i, 0], out[i, 1] = x, y


def compare(dev: devices.Device, count: int, launches: int, *sides: tuple[Any, ...]) -> list[float]:
    points = dev.upload(np.random.default_rng(0).random((count, 3), "float32"))
    outs = [dev.alloc((count, 3)) for _ in sides]

    def run(out: devices.Buffer, kernel: al.Kernel, *rest: Any) -> None:
        for _ in range(launches):
            kernel(points, out, *rest, threads=count)
        dev.sync()

    times = best_of(lambda: run(outs[0], *sides[0]), lambda: run(outs[1], *sides[1]), rounds=15)
    np.testing.assert_allclose(outs[0].read(), outs[1].read(), rtol=1e-4, atol=1e-2)
    return [time / launches for time in times]


def main() -> None:
    winds = (blow, Wind((1.0, 2.0, 3.0), 0.5)), (blow_by_hand, 1.0, 2.0, 3.0, 0.5)
    pairs = [(2**21, *winds), (2**15, (attract,), (attract_by_hand,)), (2**16, (orbit,), (orbit_by_hand,))]
    for dev in opened(sys.argv[1:]):
        heading(f"Values on {dev.name}: {dev.attrs.name}")
        ratios = []
        for count, *sides in pairs:
            ours, theirs = compare(dev, count * (16 if is_gpu(dev) else 1), 3, *sides)
            ratios.append(report(sides[0][0].__name__, ours, "in scalars", theirs))
        report_mean("vectors and complex numbers", "in scalars", ratios, TARGET)
        ours, theirs = compare(dev, 32, LAUNCHES, *winds)
        report("launch with a record", ours, "in scalars", theirs)


if __name__ == "__main__":
    main()
