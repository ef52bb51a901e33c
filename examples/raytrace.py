"""Trace mirror balls on a chequered floor, and write the picture as a PNG.

    python examples/raytrace.py [--device NAME] [--width PIXELS] [--output FILE]

It shows helpers, vectors, named tuples, a constant table, and an array of pixels.
"""

import argparse
import math
import struct
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anydevice import devices
from anydevice import lang as al

Pixel = al.vec(3, al.u8)


class Ball(NamedTuple):
    centre: al.vec3
    radius: float
    colour: al.vec3
    shine: float  # How much of a mirror it is.


BALLS = (
    Ball(al.vec3(0, 1, 6), 1.0, al.vec3(0.9, 0.9, 0.9), 0.85),
    Ball(al.vec3(-1.9, 0.7, 5.2), 0.7, al.vec3(0.85, 0.08, 0.06), 0.15),
    Ball(al.vec3(1.7, 0.55, 4.6), 0.55, al.vec3(0.05, 0.3, 0.85), 0.15),
    Ball(al.vec3(-0.5, 0.3, 3.9), 0.3, al.vec3(0.95, 0.65, 0.05), 0.3),
)
EYE, SUN = al.vec3(0, 1.3, 0), al.vec3(-0.48, 0.64, -0.6)
FAR, BOUNCES, SAMPLES = 1e4, 5, 3  # A pixel has SAMPLES x SAMPLES rays.


@al.func
def nearest(origin: al.vec3, ray: al.vec3) -> tuple[float, al.vec3, al.vec3, float]:
    """How far away the first thing on a ray is, and its normal, colour and shine."""
    distance = -origin.y / ray.y if ray.y < 0 else FAR
    grey = 0.8 if sum(round(origin.xz + ray.xz * distance)) % 2 == 0 else 0.12
    normal, colour, shine = al.vec3(0, 1, 0), al.vec3(grey), 0.1
    for ball in BALLS:  # A loop over a tuple is unrolled.
        gap = origin - ball.centre
        middle = -gap @ ray
        spread = middle**2 - gap @ gap + ball.radius**2
        if spread > 0 and 0 < middle - math.sqrt(spread) < distance:
            distance = middle - math.sqrt(spread)
            normal, colour, shine = al.normalize(gap + ray * distance), ball.colour, ball.shine
    return distance, normal, colour, shine


@al.func
def trace(origin: al.vec3, ray: al.vec3) -> al.vec3:
    light, share = al.vec3(0), 1.0
    for _ in range(BOUNCES):
        distance, normal, colour, shine = nearest(origin, ray)
        haze = 1 - math.exp(-((distance / 40) ** 2))
        sky = al.vec3(0.75, 0.83, 0.95) - al.vec3(0.6, 0.5, 0.1) * math.sqrt(max(ray.y, 0))
        light, share = light + sky * (share * haze), share * (1 - haze)
        if distance >= FAR:
            break
        origin, ray = origin + ray * distance + normal * 1e-3, ray - 2 * (ray @ normal) * normal
        sun = max(normal @ SUN, 0) if nearest(origin, SUN)[0] >= FAR else 0
        light += colour * (share * (1 - shine) * (0.15 + sun)) + share * sun * max(ray @ SUN, 0) ** 80
        share *= shine
    return light


@al.kernel(block=(16, 16))
def render(image: al.Array2D[Pixel]) -> None:
    column, row, (height, width), total = al.global_id(0), al.global_id(1), image.shape, al.vec3(0)
    for sample in range(SAMPLES**2):
        x, y = column + sample % SAMPLES / SAMPLES, row + sample // SAMPLES / SAMPLES
        total += trace(EYE, al.normalize((x - width / 2, height * 0.38 - y, width * 0.9)))
    image[row, column] = Pixel(al.sqrt(total / SAMPLES**2) * 255 + 0.5)  # The cast saturates.


def png(pixels: np.ndarray) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)  # 8-bit RGB.
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def main() -> None:
    parser = argparse.ArgumentParser(description="Trace mirror balls, and write the picture as a PNG.")
    parser.add_argument("--device", help="the best one here, unless given")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--output", type=Path, default="raytrace.png")
    options = parser.parse_args()
    if options.width < 2:
        parser.error("--width must be 2 or more")

    dev = devices.get(options.device)
    width, height = options.width, options.width * 9 // 16
    image = dev.empty((height, width, 3), "uint8")
    start = time.perf_counter()
    render(image, threads=(width, height))
    pixels = image.read()
    seconds = time.perf_counter() - start
    options.output.write_bytes(png(pixels))
    print(f"Wrote {options.output}: {width} x {height} on {dev.name} in {seconds:.2f} s, compilation included.")


if __name__ == "__main__":
    main()
