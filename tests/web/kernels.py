"""What the tests export."""

from dataclasses import dataclass

from anydevice import lang as al

Floats, Ints = al.Array[al.f32], al.Array[al.i32]


@dataclass
class Wind:
    push: al.vec3
    dt: al.f32
    mass: Floats


@al.kernel
def saxpy(a: al.f32, x: Floats, y: Floats):
    i = al.global_id(0)
    y[i] = a * x[i] + y[i]


@al.kernel
def blow(p: al.Array[al.vec3], wind: Wind, on: bool):
    i = al.global_id(0)
    if on:
        p[i] += wind.dt * wind.push / wind.mass[i]


@al.kernel(block=(8, 8))
def number(image: al.Array3D[al.u8], first: al.u32):
    y, x = al.global_id(0), al.global_id(1)
    for c in range(image.shape[2]):
        image[y, x, c] = al.i32(first) + 10 * y + 3 * x + c


@al.kernel
def volume(x: al.Array3D[al.i32]):
    i, j, k = al.global_id(0), al.global_id(1), al.global_id(2)
    x[i, j, k] += (i * x.shape[1] + j) * x.shape[2] + k


@al.kernel(block=1)
def count(out: Ints):
    al.atomic_add(out, 0, 1)
    al.atomic_max(out, 1, al.block_id(0))
    al.atomic_max(out, 2, al.grid_dim(0))


@al.kernel
def both(a: Ints, b: Ints):
    i = al.global_id(0)
    a[i] += 1
    b[i] += 10 * a[i]


@al.kernel
def widen(small: al.Array[al.u8], same: al.Array[al.u8], halves: al.Array[al.bf16]):
    i = al.global_id(0)
    same[i] = small[i] + 1
    halves[i] += al.f32(small[i])


@al.kernel(block=4)
def relay(x: Ints, y: Ints, z: Ints, flags: al.Array[al.u8], same: al.Array[al.u8]):
    i = al.global_id(0)
    y[i], same[i] = 10 + i, 7
    al.barrier()
    if x[0] == 10:
        al.barrier()
    al.atomic_add(z, i, x[3 - i] + flags[i])


@al.kernel(block=64)
def total(x: Floats, out: Floats):
    own = x[al.global_id(0)] if al.global_id(0) < len(x) else 0.0
    whole = al.block_sum(own)
    if al.local_id(0) == 0:
        al.atomic_add(out, 0, whole)


@al.kernel(block=64)
def unrolled(x: Ints):
    for n in al.unroll(2):
        x[al.global_id(0) + n * 64 * al.grid_dim(0)] = 1


@al.kernel
def gather(table: al.Array2D[al.f32], rows: Ints, out: Floats):
    i = al.global_id(0)
    assert rows[i] != 77, f"row {rows[i]} has {out[i]:.2f}, {i == 3} and {out[i]}"
    out[i] = table[rows[i], 1]


@al.kernel
def eight(a: Ints, b: Ints, c: Ints, d: Ints, e: Ints, f: Ints, at: Ints, out: Ints):
    i = al.global_id(0)
    out[i] = a[at[i]] + b[i] + c[i] + d[i] + e[i] + f[i]


@al.kernel
def talk(x: Floats):
    i = al.global_id(0)
    print(f"{i:03d}|{i - 1:>4}|{x[i]}|{x[i]:+.3e}|{x[i]:<8.1f}|{i * 99:x}|{i > 0}|{i + 0.5:.0f}|{i / 8:.2f}")


@al.kernel
def dots(a: al.Array[al.u32], b: al.Array[al.u32], out: Ints):
    i = al.global_id(0)
    out[i] = al.dot4(a[i], b[i] & 0x7F7F7F7F, 5)


@al.kernel
def steps(x: Floats, turns: int):
    i = al.global_id(0)
    value = x[i]
    for _ in range(turns):
        value = value * 0.5 + 1.0
    x[i] = value + al.f32(i % 7)


@al.kernel(block=128)
def product(a: al.Array2D[al.f32], b: al.Array2D[al.f32], c: al.Array2D[al.f32]):
    row, column = al.block_id(1) * 32, al.block_id(0) * 32
    acc = al.zeros((32, 32), al.f32)
    for k in range(0, a.shape[1], 16):
        acc += al.load_tile(a, (row, k), (32, 16)) @ al.load_tile(b, (k, column), (16, 32))
    al.store_tile(c, (row, column), acc)
