"""Trace mirror balls on a chequered floor, and write the picture as a PNG.

    python examples/raytrace.py [--device NAME] [--width PIXELS] [--output FILE]

It shows helpers, tuples as small vectors, a constant table, and an array of bytes.
"""

import argparse
import math
import struct
import time
import zlib
from pathlib import Path

import numpy as np

from anydevice import devices
from anydevice import lang as al

Vector = tuple[al.f32, al.f32, al.f32]

# Centre, radius, colour, and how much of a mirror each ball is.
BALLS = (
    ((0.0, 1.0, 6.0), 1.0, (0.9, 0.9, 0.9), 0.85),
    ((-1.9, 0.7, 5.2), 0.7, (0.85, 0.08, 0.06), 0.15),
    ((1.7, 0.55, 4.6), 0.55, (0.05, 0.3, 0.85), 0.15),
    ((-0.5, 0.3, 3.9), 0.3, (0.95, 0.65, 0.05), 0.3),
)
EYE, SUN = (0.0, 1.3, 0.0), (-0.48, 0.64, -0.6)
FAR, BOUNCES, SAMPLES = 1e4, 5, 3  # A pixel has SAMPLES x SAMPLES rays.


@al.func
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@al.func
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    return tuple(start[k] + direction[k] * distance for k in range(3))


@al.func
def unit(v: Vector) -> Vector:
    return along((0, 0, 0), v, al.rsqrt(dot(v, v)))


@al.func
def nearest(origin: Vector, ray: Vector) -> tuple[float, Vector, Vector, float]:
    """How far away the first thing on a ray is, and its normal, colour and shine."""
    distance = -origin[1] / ray[1] if ray[1] < 0 else FAR
    x, _, z = along(origin, ray, distance)
    grey = 0.8 if (round(x) + round(z)) % 2 == 0 else 0.12
    normal, colour, shine = (0.0, 1.0, 0.0), (grey, grey, grey), 0.1
    for centre, radius, paint, mirror in BALLS:  # A loop over a tuple is unrolled.
        gap = along(origin, centre, -1)
        middle = -dot(gap, ray)
        spread = middle**2 - dot(gap, gap) + radius**2
        if spread > 0 and 0 < middle - math.sqrt(spread) < distance:
            distance = middle - math.sqrt(spread)
            normal, colour, shine = unit(along(gap, ray, distance)), paint, mirror
    return distance, normal, colour, shine


@al.func
def trace(origin: Vector, ray: Vector) -> Vector:
    light, share = (0.0, 0.0, 0.0), 1.0
    for _ in range(BOUNCES):
        distance, normal, colour, shine = nearest(origin, ray)
        haze = 1 - math.exp(-((distance / 40) ** 2))
        sky = along((0.75, 0.83, 0.95), (-0.6, -0.5, -0.1), math.sqrt(max(ray[1], 0)))
        light, share = along(light, sky, share * haze), share * (1 - haze)
        if distance >= FAR:
            break
        origin = along(along(origin, ray, distance), normal, 1e-3)
        ray = along(ray, normal, -2 * dot(ray, normal))
        sun = max(dot(normal, SUN), 0) if nearest(origin, SUN)[0] >= FAR else 0
        light = along(light, colour, share * (1 - shine) * (0.15 + sun))
        light = along(light, (1, 1, 1), share * sun * max(dot(ray, SUN), 0) ** 80)
        share *= shine
    return light


@al.kernel(block=(16, 16))
def render(image: al.Array3D[al.u8]) -> None:
    column, row = al.global_id(0), al.global_id(1)
    height, width, _ = image.shape
    total = (0.0, 0.0, 0.0)
    for sample in range(SAMPLES**2):
        x, y = column + sample % SAMPLES / SAMPLES, row + sample // SAMPLES / SAMPLES
        ray = unit((x - width / 2, height * 0.38 - y, width * 0.9))
        total = along(total, trace(EYE, ray), 1 / SAMPLES**2)
    for channel, value in enumerate(total):
        image[row, column, channel] = al.u8(math.sqrt(value) * 255 + 0.5)  # The cast saturates.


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
