"""Dye in a fluid, by Stam's stable fluids with vorticity confinement. main.js launches these kernels.

Arrays are indexed [y, x]. Lengths are in cells of the flow's grid, and times in seconds. The dye's grid is finer.
"""

import math
from dataclasses import dataclass

from anydevice import lang as al

Scalars, Flow, Dye = al.Array2D[al.f32], al.Array2D[al.vec2], al.Array2D[al.vec3]


@dataclass
class Brush:
    place: al.vec2
    velocity: al.vec2
    radius: al.f32
    hue: al.f32

    @al.func
    def cover(self, place: al.vec2) -> al.f32:
        """1 at the middle, and 0 from the radius on."""
        away = (place - self.place) / self.radius
        return max(1 - al.dot(away, away), 0) ** 2


@al.func
def cell() -> tuple[int, int]:
    return al.global_id(1), al.global_id(0)


@al.func
def at(field, y: int, x: int):  # noqa: ANN001, ANN201
    """An item, or the nearest one on the edge. With no annotation, the items may be numbers or vectors."""
    return field[al.clamp(y, 0, field.shape[0] - 1), al.clamp(x, 0, field.shape[1] - 1)]


@al.func
def sample(field, place: al.vec2):  # noqa: ANN001, ANN201
    """A blend of the four items around a place."""
    corner = al.floor(place)
    x, y, part = int(corner.x), int(corner.y), place - corner
    above = at(field, y, x) * (1 - part.x) + at(field, y, x + 1) * part.x
    below = at(field, y + 1, x) * (1 - part.x) + at(field, y + 1, x + 1) * part.x
    return above * (1 - part.y) + below * part.y


@al.kernel
def stir(flow: Flow, brush: Brush) -> None:
    y, x = cell()
    flow[y, x] += (brush.velocity - flow[y, x]) * brush.cover(al.vec2(x, y))


@al.kernel
def pour(dye: Dye, brush: Brush, scale: al.f32) -> None:
    """Its threads cover only the square around the brush."""
    corner = al.i32(al.floor((brush.place - brush.radius) * scale))
    x, y = corner.x + al.global_id(0), corner.y + al.global_id(1)
    if 0 <= y < dye.shape[0] and 0 <= x < dye.shape[1]:
        color = (0.5 + 0.5 * al.cos(math.tau * (brush.hue - al.vec3(0, 1, 2) / 3))) ** 2
        dye[y, x] += (3 * color - dye[y, x]) * brush.cover(al.vec2(x, y) / scale)


@al.kernel
def find_curl(flow: Flow, curl: Scalars) -> None:
    y, x = cell()
    curl[y, x] = (at(flow, y, x + 1).y - at(flow, y, x - 1).y - at(flow, y + 1, x).x + at(flow, y - 1, x).x) / 2


@al.kernel
def move_flow(flow: Flow, curl: Scalars, moved: Flow, swirl: al.f32, dt: al.f32) -> None:
    """Carries the flow along itself, and gives back the eddies that this smooths away."""
    y, x = cell()
    across = al.vec2(
        abs(at(curl, y + 1, x)) - abs(at(curl, y - 1, x)), abs(at(curl, y, x - 1)) - abs(at(curl, y, x + 1))
    )
    push = swirl * curl[y, x] * across / (al.length(across) + 1e-4)
    moved[y, x] = sample(flow, al.vec2(x, y) - dt * flow[y, x]) / (1 + 0.4 * dt) + dt * push
    if x == 0 or x == flow.shape[1] - 1:
        moved[y, x].x = 0
    if y == 0 or y == flow.shape[0] - 1:
        moved[y, x].y = 0


@al.kernel
def find_outflow(flow: Flow, outflow: Scalars) -> None:
    y, x = cell()
    outflow[y, x] = (at(flow, y, x + 1).x - at(flow, y, x - 1).x + at(flow, y + 1, x).y - at(flow, y - 1, x).y) / 2


@al.kernel
def relax(pressure: Scalars, outflow: Scalars, better: Scalars) -> None:
    """One Jacobi step towards the pressure that cancels the outflow."""
    y, x = cell()
    around = at(pressure, y, x - 1) + at(pressure, y, x + 1) + at(pressure, y - 1, x) + at(pressure, y + 1, x)
    better[y, x] = (around - outflow[y, x]) / 4.002  # Just over 4, so that the mean cannot drift.


@al.kernel
def project(moved: Flow, pressure: Scalars, flow: Flow) -> None:
    y, x = cell()
    slope = al.vec2(at(pressure, y, x + 1) - at(pressure, y, x - 1), at(pressure, y + 1, x) - at(pressure, y - 1, x))
    flow[y, x] = moved[y, x] - slope / 2


@al.kernel
def move_dye(dye: Dye, flow: Flow, moved: Dye, scale: al.f32, fade: al.f32, dt: al.f32) -> None:
    y, x = cell()
    place = al.vec2(x, y)
    faded = sample(dye, place - dt * scale * sample(flow, place / scale)) / (1 + fade * dt)
    moved[y, x] = al.max(faded, 1e-6)  # Subnormal numbers are slow on a CPU.


@al.kernel
def paint(dye: Dye, pixels: al.Array2D[al.u32]) -> None:
    """Lights the dye from above, as if it had depth. A pixel's bytes are red, green, blue and alpha."""
    y, x = cell()
    slope = sum(at(dye, y + 1, x) - at(dye, y - 1, x))
    light = dye[y, x] * (1 + al.clamp(2 * slope, -0.5, 1)) + al.vec3(0.002, 0.003, 0.007)
    color = al.u32(255 * al.sqrt(light / (1 + light)))
    pixels[y, x] = color.x | color.y << 8 | color.z << 16 | 0xFF000000
