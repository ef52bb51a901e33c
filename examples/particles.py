"""A column of water falls and sloshes round a tank, as particles that push their neighbours. It writes an animation.

    pip install pillow
    python examples/particles.py [--particles N] [--frames N] [--output FILE.gif] [--device NAME]

It shows a neighbour grid: `ops.argsort` puts the particles of each cell together, and `ops.cumsum` finds where each
cell ends. Lengths are in units of the distance at which particles feel each other, which is also the side of a cell.
"""

import argparse
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from anydevice import devices, ops, registry
from anydevice import lang as al

SPACING = 0.48  # Between particles at rest.
REST, STIFFNESS, NEAR_STIFFNESS, VISCOSITY, TICK = 1.6, 0.25, 0.5, 0.06, 0.35
PICTURE = 270, 480
Vectors, Integers = al.Array[al.vec2], al.Array[al.i32]


class Particles(NamedTuple):
    places: Vectors
    velocities: Vectors


@al.func
def cell_of(place: al.vec2) -> tuple[int, int]:
    """The grid has a border of empty cells."""
    return int(place.y) + 1, int(place.x) + 1


@al.kernel
def count(places: Vectors, cells: Integers, counts: al.Array2D[al.i32]) -> None:
    i = al.global_id()
    row, column = cell_of(places[i])
    cells[i] = row * counts.shape[1] + column
    al.atomic_add(counts, (row, column), 1)


@al.kernel
def gather(order: Integers, source: Particles, target: Particles) -> None:
    i = al.global_id()
    target.places[i], target.velocities[i] = source.places[order[i]], source.velocities[order[i]]


@al.func
def neighbours(place: al.vec2, ends: al.Array2D[al.i32], down: int) -> tuple[int, int]:
    """The range of the particles in three cells side by side."""
    row, column = cell_of(place)
    return ends[row + down, max(column - 2, 0)], ends[row + down, column + 1]


@al.kernel
def press(places: Vectors, ends: al.Array2D[al.i32], pressures: Vectors) -> None:
    """One pressure holds the density, and a second keeps the nearest apart."""
    i, density = al.global_id(), al.vec2(0)
    for down in range(-1, 2):
        for j in range(*neighbours(places[i], ends, down)):
            closeness = max(1 - al.length(places[i] - places[j]), 0) if j != i else 0.0
            density += al.vec2(closeness**2, closeness**3)
    pressures[i] = al.vec2(STIFFNESS * (density.x - REST), NEAR_STIFFNESS * density.y)


@al.kernel
def move(old: Particles, ends: al.Array2D[al.i32], pressures: Vectors, gravity: float, new: Particles) -> None:
    i, force = al.global_id(), al.vec2(0, gravity)
    for down in range(-1, 2):
        for j in range(*neighbours(old.places[i], ends, down)):
            away = old.places[i] - old.places[j]
            distance = al.length(away)
            if 0 < distance < 1:
                closeness, pressure = 1 - distance, (pressures[i] + pressures[j]) / 2
                force += away / distance * closeness * (pressure.x + pressure.y * closeness)
                force += VISCOSITY * closeness * (old.velocities[j] - old.velocities[i])
    wanted = old.places[i] + TICK * (old.velocities[i] + TICK * force)
    inside = al.min(al.max(wanted, 0), al.vec2(ends.shape[1], ends.shape[0]) - 2.01)
    new.places[i] = inside + (inside - wanted) / 4  # Not on the wall, where a layer of them would stay.
    new.velocities[i] = (inside - old.places[i]) / TICK


@al.kernel
def draw(particles: Particles, scale: float, fastest: float, radius: int, picture: al.Array2D[al.i32]) -> None:
    i = al.global_id()
    centre, shade = particles.places[i] * scale, 1 + int(62 * min(al.length(particles.velocities[i]) / fastest, 1))
    for row in range(max(int(centre.y) - radius, 0), min(int(centre.y) + radius + 1, picture.shape[0])):
        for column in range(max(int(centre.x) - radius, 0), min(int(centre.x) + radius + 1, picture.shape[1])):
            al.atomic_max(picture, (row, column), shade)


def simulate(dev: devices.Device, total: int) -> Iterator[tuple[Particles, np.ndarray]]:
    """The particles and a picture of them, for each frame."""
    side = math.ceil(math.sqrt(total))
    height = math.ceil(side * SPACING * 1.4)
    width, gravity = math.ceil(height * PICTURE[1] / PICTURE[0]), 0.1 / height
    lattice = np.stack(divmod(np.arange(total), side)[::-1], 1) + np.random.default_rng(0).uniform(0.4, 0.6, (total, 2))
    now = Particles(dev.upload((0, height) + lattice * (SPACING, -SPACING), "float32"), dev.alloc(total, al.vec2))
    ordered, cells = Particles(*(each.copy() for each in now)), dev.empty(total, "int32")
    with dev.capture() as step:
        counts, pressures = dev.alloc((height + 2, width + 2), "int32"), dev.empty(total, al.vec2)
        count(now.places, cells, counts, threads=total)
        gather(ops.argsort(cells), now, ordered, threads=total)
        ends = ops.cumsum(counts).reshape(counts.shape)
        press(ordered.places, ends, pressures, threads=total)
        move(ordered, ends, pressures, gravity, now, threads=total)
    while True:
        picture, scale = dev.alloc(PICTURE, "int32"), PICTURE[0] / height
        draw(now, scale, 0.45, int(scale * SPACING / 2 + 0.5), picture, threads=total)
        yield now, picture.read().astype("uint8")
        for _ in range(height // 2 + 1):
            step.replay()


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate water as particles, and write an animation.")
    parser.add_argument("--particles", type=int, default=12_000)
    parser.add_argument("--frames", type=int, default=150)
    parser.add_argument("--output", default="particles.gif")
    parser.add_argument("--device", help="the best one here, unless given")
    options = parser.parse_args()
    if min(options.particles, options.frames) < 1:
        parser.error("--particles and --frames must be 1 or more")
    palette = np.vstack([(12, 16, 32), np.linspace((20, 90, 200), (235, 250, 255), 63)]).astype("uint8").tobytes()
    try:
        dev, frames, start = devices.get(options.device), [], time.perf_counter()
        with open(options.output, "wb") as file:
            for _, (_, picture) in zip(range(options.frames), simulate(dev, options.particles), strict=False):
                frames.append(Image.fromarray(picture))
            frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], palette=palette, duration=40, loop=0)
    except (OSError, registry.Error) as error:
        parser.error(str(error))
    print(f"{options.output}: {len(frames)} frames on {dev.name}, in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
