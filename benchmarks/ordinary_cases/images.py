"""Ordinary kernels on images."""

import numpy as np
from numpy import float32 as f32
from numpy import ndarray

from anydevice import lang as al

from .case import CHANNELS, FLAT, Case, Matrix, close_to, equal_to, pixels, prange, uniform

Image = al.Array3D[al.u8]


def blur() -> Case:
    """A 3 x 3 box blur of an RGB image."""

    @al.kernel
    def blur(image: Image, out: Image) -> None:
        x, y = al.global_id(0), al.global_id(1)
        height, width = image.shape[0], image.shape[1]
        for c in range(3):
            total = 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    total += image[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1), c]
            out[y, x, c] = total // 9

    def loops(image: ndarray, out: ndarray) -> None:
        height, width = image.shape[0], image.shape[1]
        for y in prange(height):
            for x in range(width):
                for c in range(3):
                    total = 0
                    for dy in range(-1, 2):
                        for dx in range(-1, 2):
                            total += image[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1), c]
                    out[y, x, c] = total // 9

    height, width = 720, 1280
    image = pixels(height, width, 3)
    padded = np.pad(image.astype("i4"), ((1, 1), (1, 1), (0, 0)), "edge")
    expected = sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3)) // 9
    return Case(CHANNELS, blur, loops, (image, np.zeros_like(image)), (width, height), equal_to(expected))


def sharpen() -> Case:
    """A five-point sharpening of an RGBA image, with the rows on axis 0 and the count of channels from the shape."""

    @al.kernel
    def sharpen(image: Image, out: Image) -> None:
        i, j = al.global_id(0), al.global_id(1)
        up, down = max(i - 1, 0), min(i + 1, image.shape[0] - 1)
        left, right = max(j - 1, 0), min(j + 1, image.shape[1] - 1)
        for c in range(image.shape[2]):
            value = 5 * image[i, j, c] - image[up, j, c] - image[down, j, c] - image[i, left, c] - image[i, right, c]
            out[i, j, c] = min(max(value, 0), 255)

    def loops(image: ndarray, out: ndarray) -> None:
        for i in prange(image.shape[0]):
            up, down = max(i - 1, 0), min(i + 1, image.shape[0] - 1)
            for j in range(image.shape[1]):
                left, right = max(j - 1, 0), min(j + 1, image.shape[1] - 1)
                for c in range(image.shape[2]):
                    value = 5 * image[i, j, c] - image[up, j, c] - image[down, j, c]
                    value = value - image[i, left, c] - image[i, right, c]
                    out[i, j, c] = min(max(value, 0), 255)

    image = pixels(720, 1280, 4)
    p = np.pad(image.astype("i4"), ((1, 1), (1, 1), (0, 0)), "edge")
    expected = (5 * p[1:-1, 1:-1] - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]).clip(0, 255)
    return Case(CHANNELS, sharpen, loops, (image, np.zeros_like(image)), image.shape[:2], equal_to(expected))


def resize() -> Case:
    """A bilinear enlargement of a grey image, with one flat index for each new pixel."""

    @al.kernel
    def resize(image: Matrix, scale: al.f32, out: Matrix) -> None:
        i, width = al.global_id(0), out.shape[1]
        row, column = i // width, i % width
        y, x = row * scale, column * scale
        y0, x0 = int(y), int(x)
        y1, x1 = min(y0 + 1, image.shape[0] - 1), min(x0 + 1, image.shape[1] - 1)
        fy, fx = y - y0, x - x0
        top = image[y0, x0] * (1 - fx) + image[y0, x1] * fx
        bottom = image[y1, x0] * (1 - fx) + image[y1, x1] * fx
        out[row, column] = top * (1 - fy) + bottom * fy

    def loops(image: ndarray, scale: f32, out: ndarray) -> None:
        for row in prange(out.shape[0]):
            for column in range(out.shape[1]):
                y, x = f32(row) * scale, f32(column) * scale
                y0, x0 = int(y), int(x)
                y1, x1 = min(y0 + 1, image.shape[0] - 1), min(x0 + 1, image.shape[1] - 1)
                fy, fx = y - f32(y0), x - f32(x0)
                top = image[y0, x0] * (f32(1) - fx) + image[y0, x1] * fx
                bottom = image[y1, x0] * (f32(1) - fx) + image[y1, x1] * fx
                out[row, column] = top * (f32(1) - fy) + bottom * fy

    image, scale, out = uniform(675, 1200), 0.625, np.zeros((1080, 1920), "f4")
    y, x = np.arange(out.shape[0]) * scale, np.arange(out.shape[1]) * scale
    wide = np.array([np.interp(x, np.arange(row.size), row) for row in image])
    expected = np.array([np.interp(y, np.arange(column.size), column) for column in wide.T]).T
    return Case(FLAT, resize, loops, (image, scale, out), out.size, close_to(expected))


SET, CASES = "ordinary", (blur, sharpen, resize)
