"""Vectors, matrices and complex numbers: as values, as parameters and as items of arrays."""

import cmath
import pickle
from typing import TypeVar

import numpy as np
import pytest
from helpers.devices import library_or_skip, need

from anydevice import lang as al
from anydevice import modules, registry
from anydevice.cli.inspect import signature

T = TypeVar("T")
COUNT = 37
DOWN = al.vec3(0, -9.75, 0)


def randoms(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, (COUNT, *shape)).astype("f4")


def complexes(seed):
    return np.random.default_rng(seed).uniform(-2, 2, (COUNT, 2)).astype("f4").view("c8")[:, 0]


class Host:
    """NumPy's meaning for each name that a case uses."""

    dot, cross, outer, length, det, inverse = np.dot, np.cross, np.outer, np.linalg.norm, np.linalg.det, np.linalg.inv
    sqrt, min, clamp, exp = np.sqrt, np.minimum, np.clip, np.exp

    def normalize(v):  # noqa: N805
        return v / np.linalg.norm(v)

    def vec3(*parts):
        return np.hstack(parts) * np.ones(3)

    def mat3(*rows):
        return np.reshape(rows, (3, 3))


CASES = {
    "vec3": [
        "u + v * 2 - 1 / u",
        "-u ** 2 + (1, 2, 3)",
        "al.cross(u, v) + al.normalize(u)",
        "m @ u + v @ m.T",
        "al.sqrt(u) + al.min(u, v) + al.clamp(v, 1, u + 1) + abs(-u) + np.exp(v)",
        "al.vec3(u[:2], v[-1]) + al.vec3(2) + u[::-1] + m[:, 1] + m[2]",
        "np.where(u > v, u, 0) + sum((u, v, u)) + np.array([1, u[0], 2])",
    ],
    "mat3": [
        "m @ m.T + al.outer(u, v) * 2",
        "al.inverse(m) + np.linalg.inv(m) + np.eye(3) * u[0]",
        "al.mat3(u, v, (1, 2, 3)) - m * u + al.mat3(1, 2, 3, 4, 5, 6, 7, 8, v[0])",
    ],
    "f32": [
        "al.dot(u, v) + u @ v + al.length(u) + np.linalg.norm(v) + u.dot(v)",
        "al.det(m) + m[1, 2] + m[2][0] + m.sum() + u.max() + min(v) + sum(u) + len(u) + m.shape[1]",
        "any(u > 1.5) + 2 * all(u < v + 1) + u[int(v[0] * 1.4)] + m[int(u[1]), 1]",
        "np.trace(m) + np.sum(m) + (m > 1).all() + np.zeros(3)[1] + m.copy().T[0, 1]",
        "np.array([int(u[0] * 1e5), v[0]]) @ (50000, 1)",
        "abs(z) + cmath.phase(w) + z.real * w.imag + (z == z) + (z != w)",
    ],
    "c64": [
        "z * w + z / w - 2 * z + (1 - w) + z / 3 + 2 / z + 1j",
        "z ** 3 + w ** -2 + z ** 0.5 + 2 ** w + z ** w + z ** 0 - z.conjugate()",
        "cmath.exp(z) + cmath.log(w) + cmath.sqrt(z) + np.sin(z) + cmath.cos(w) + al.exp(w) + cmath.rect(2, u[0])",
        "complex(u[0], v[1]) + complex(z) + (z if u[0] > 1 else 0) + sum((z, w)) + np.conj(w)",
    ],
}


@pytest.mark.parametrize("kind", CASES)
def test_they_mean_what_numpys_do(device, kind):
    given = randoms(3), randoms(3, seed=1), randoms(3, 3) + 3 * np.eye(3, dtype="f4"), complexes(2), complexes(3)
    stores = "".join(f"\n    out[{k}, i] = {case}" for k, case in enumerate(CASES[kind]))
    text = f"""import cmath, numpy as np
def k(us: Array[vec3], vs: Array[vec3], ms: Array[mat3], zs: Array[c64], ws: Array[c64], out: Array2D[{kind}]):
    i = al.global_id()
    u, v, m, z, w = us[i], vs[i], ms[i], zs[i], ws[i]{stores}"""
    out = np.zeros((len(CASES[kind]), COUNT), getattr(al, kind))
    al.compile(text)["k"](*given, out, threads=COUNT, device=device)
    for case, found in zip(CASES[kind], out, strict=True):
        names = [
            dict(zip("uvmzw", each, strict=True), al=Host, np=np, cmath=cmath) for each in zip(*given, strict=True)
        ]
        expected = np.array([eval(case, each) for each in names])
        np.testing.assert_allclose(found, expected, rtol=2e-5, atol=1e-5, err_msg=case)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_determinants_and_inverses_of_other_sizes(device, size):
    @al.kernel
    def invert(m: al.Array[al.mat(size, size)], det: al.Array[al.f32]):
        i = al.global_id()
        det[i], m[i] = al.det(m[i]), al.inverse(m[i])

    before = randoms(size, size) + 4 * np.eye(size, dtype="f4")
    invert(after := before.copy(), det := np.zeros(COUNT, "f4"), threads=COUNT, device=device)
    np.testing.assert_allclose(det, np.linalg.det(before), rtol=1e-5)
    np.testing.assert_allclose(after, np.linalg.inv(before), atol=1e-6)


def test_components_are_assigned_and_values_are_copied(device):
    @al.kernel
    def kernel(out: al.Array[al.vec3], m: al.Array[al.mat2], z: al.Array[al.c64], k: int):
        v = al.vec3(1, 2, 3)
        kept = v
        for turn in range(3):
            v[turn] += 10
            if turn == k:
                v.x, v.y = v.y, v.x
        out[0], out[1] = v, kept
        v *= v.x
        out[2] = v
        v.zx, fall = (7, 8), DOWN
        fall[:2] = v.xy + 1
        out[3], out[4] = v, fall + DOWN.y
        out[5].y = 5
        out[5][k] += 1
        out[5, 2] = out[3].x
        out[6] = 4
        out[6] *= kept
        turned = m[0]
        turned[k, 0], turned[0][1] = 6, -1
        turned[:, 1] *= 2
        m[0] = turned
        m[1][k], m[1][0].y = (1, 2), 3
        w = z[0]
        w.imag += 2
        z[0], z[1], z[2].imag = w, 3, 4

    out, m, z = np.zeros(7, al.vec3), np.ones(2, al.mat2), np.ones(3, al.c64)
    kernel(out, m, z, 1, threads=1, device=device)
    rows = [[12, 11, 13], [1, 2, 3], [144, 132, 156], [8, 132, 7], [-0.75, 123.25, -9.75], [0, 6, 8], [4, 8, 12]]
    assert out.tolist() == rows and z.tolist() == [1 + 2j, 3, 1 + 4j]
    assert m.tolist() == [[[1, -2], [6, 2]], [[1, 3], [1, 2]]]


@al.kernel
def move(p: al.Array2D[al.vec3], turn: al.mat3, by: al.vec3, z: al.Array[al.c64], spin: al.c64):
    i, j = al.global_id(0), al.global_id(1)
    p[i][j] = turn @ p[i, j] + by
    if j == 0:
        z[i] *= spin


def test_the_host_passes_any_sequence_and_any_view(device):
    turn, saved = np.arange(9).reshape(3, 3), modules.load(move.module.to_bytes())["move"]
    forms = [((1, 2, 3), turn), ([1.0, 2, 3], turn.tolist()), (al.vec3(1, 2, 3), al.mat3(*turn)), (range(1, 4), turn)]
    for kernel in (move, saved, pickle.loads(pickle.dumps(move))):
        for by, matrix in [*forms, (device.upload([1, 2, 3], "float32"), turn)]:
            for view in (np.s_[:2], np.s_[::-2]):
                p, z = np.arange(36, dtype="f4").reshape(4, 3, 3), np.arange(4, dtype="c8")
                points, numbers = device.upload(p), device.upload(z)
                kernel(points[view], matrix, by, numbers[view], 2j, threads=(2, 3))
                p[view], z[view] = p[view] @ turn.T + (1, 2, 3), z[view] * 2j
                assert points.read().tolist() == p.tolist() and numbers.read().tolist() == z.tolist()
    move(spin=2, z=(z := np.ones(1, "c8")), by=DOWN, turn=turn, p=np.zeros((1, 1), al.vec3), threads=(1, 1))
    assert z[0] == 2


def test_buffers_and_signatures_know_them(device):
    assert (device.alloc(2, al.mat2).shape, device.empty((), al.c64).dtype) == ((2, 2, 2), "complex64")
    shown = "p: float32[:, :, 3], turn: 3 x 3 x float32, by: 3 x float32, z: complex float32[:], spin: (real: float32"
    assert shown in signature(move.info)


def test_wrong_arguments_are_named():
    good = {"p": np.zeros((1, 1), al.vec3), "turn": np.eye(3), "by": DOWN, "z": np.ones(1, "c8"), "spin": 1}
    move(*good.values(), threads=(1, 1))
    for name, value, text in [
        ("p", np.zeros((1, 1, 4), "f4"), r"'p' must have the shape \(n, m, 3\), not \(1, 1, 4\)"),
        ("p", np.zeros((1, 3), "f4"), r"'p' must have the shape \(n, m, 3\)"),
        ("by", (1, 2), "'by' must be a sequence of 3, and it is a tuple of 2"),
        ("by", {1, 2, 3}, "'by' must be a sequence of 3, and it is a set"),
        ("by", 1.0, "'by' must be a sequence of 3"),
        ("by", (1, "2", 3), r"'by\[1\]' must be a scalar"),
        ("turn", np.eye(3)[:, :2], r"'turn\[0\]' must be a sequence of 3"),
        ("z", np.ones(1, "c16"), "'z' must be an array of complex64.*complex128"),
        ("z", [1j], "'z'.*list"),
        ("spin", "1j", "'spin' must be a complex number"),
    ]:
        with pytest.raises(registry.ArgumentTypeError, match=text):
            move(*(good | {name: value}).values(), threads=(1, 1))
    with pytest.raises(registry.ArgumentTypeError, match="missing spin"):
        move(*list(good.values())[:-1], threads=(1, 1))


def test_complex_tensors():
    torch = library_or_skip("torch")
    z, others = torch.tensor([1 + 1j, 2]), (torch.zeros(2, 1, 3), torch.eye(3), torch.ones(3))
    for _ in range(2):
        move(*others, z, 1j, threads=(2, 1))
    assert z.tolist() == [-1 - 1j, -2] and z._version == 2 and others[0].sum() == 12
    with pytest.raises(TypeError, match="'z'.*conjugate"):
        move(*others, z.conj(), 1j, threads=(2, 1))


def test_an_item_takes_what_a_variable_does(device):
    @al.kernel
    def kernel(m: al.Array[al.mat2], p: al.Array[al.vec3], rows: al.Array2D[al.f32]):
        m[0] = al.vec2(5, 6)
        al.atomic_add(m, 1, al.vec2(5, 6))
        m[2] = m[1][[1, 0]] * m[0][-1, 0]
        p[0] = rows[0]
        p[0].zx += (10, 20)

    m, p = np.zeros(3, al.mat2), np.zeros(1, al.vec3)
    kernel(m, p, np.array([[1, 2, 3]], "f4"), threads=1, device=device)
    assert m.tolist() == [[[5, 6]] * 2] * 2 + [[[25, 30]] * 2] and p.tolist() == [[21, 2, 13]]


def test_a_change_in_a_loop_is_lost_if_each_turn_starts_afresh():
    with pytest.warns(RuntimeWarning, match="changes a copy"):
        al.compile("def k(p: Array[vec3]):\n for k in range(len(p)):\n  v = p[k]\n  if v.x > 0: v.x = 0")


def test_shared_arrays_atomics_and_reductions_take_them(device):
    @al.kernel(block=16)
    def gather(p: al.Array[al.vec3], out: al.Array[al.vec3], pixels: al.Array[al.vec(3, al.u8)]):
        i, tile = al.local_id(), al.shared(16, p.dtype)
        tile[i] = p[i]
        al.barrier()
        al.atomic_add(out, 0, tile[15 - i] * i)
        out[1] = al.block_sum(p[i])
        pixels[i] = al.vec(3, al.u8)(p[i] * 8) // 2

    p, out, pixels = np.arange(48, dtype="f4").reshape(16, 3), np.zeros(2, al.vec3), np.zeros((16, 3), "u1")
    gather(p, out, pixels, grid=1, device=device)
    assert out.tolist() == [(np.arange(16) @ p[::-1]).tolist(), p.sum(0).tolist()]
    assert pixels.tolist() == (np.minimum(p * 8, 255) // 2).tolist()


def test_an_item_out_of_range_is_an_error(device):
    @al.kernel
    def poke(p: al.Array[al.vec2], i: int, k: int):
        p[i][k] = 1

    for i, k in ((2, 0), (0, 2)):
        with pytest.raises(IndexError, match="'p' is out of range"):
            poke(p := np.zeros(2, al.vec2), i, k, threads=1, device=device)
        assert not p.any()


def test_a_row_of_a_plain_array_serves_if_it_has_the_length(device):
    @al.kernel
    def kernel(p):
        p[0] += al.vec3(1, 2, 3)
        p[1] = al.normalize(al.vec3(p[1])) - p[0]

    kernel(p := np.array([[1, 1, 1], [0, 0, 4]], "f4"), threads=1, device=device)
    np.testing.assert_allclose(p, [[2, 3, 4], [-2, -3, -3]], rtol=1e-6)
    with pytest.raises(IndexError, match=r"last axes of 'p' must be \(3,\)"):
        kernel(np.ones((2, 4), "f4"), threads=1, device=device)


def test_generic_kernels_take_them(device):
    @al.kernel
    def shift(p: al.Array[al.vec(2, T)], by: al.vec(2, T), z, spin):
        p[0] += by / 3 + al.vec(2, T)(0, 1)
        z[0] = z[0] * spin / 3

    for real, dtype in (("float32", "c8"), ("float64", "c16")):
        need(device, real)
        p, z = np.zeros((1, 2), real), np.ones(1, dtype)
        pickle.loads(pickle.dumps(shift))(p, (1, 0), z, 0.1j, threads=1, device=device)
        np.testing.assert_allclose([*p[0], z[0]], [1 / 3, 1, 0.1j / 3], rtol=4 * np.finfo(real).eps)


@pytest.mark.parametrize("device", ["cpu", "wasm", "debug"], indirect=True)
def test_products_are_fused_as_those_of_scalars_are(device):
    kernel = al.compile("""
def k(p: Array[al.vec2], s: f32, out: Array[al.vec2], by_hand: Array[al.vec2]):
    i = al.global_id()
    a, b = p[i], p[i + 1]
    total = b - a * s
    total += a * b
    x, y = b.x - a.x * s, b.y - a.y * s
    out[i], by_hand[i] = total, al.vec2(x + a.x * b.x, y + a.y * b.y)
""")["k"]
    out, by_hand = device.alloc((64, 2)), device.alloc((64, 2))
    kernel(device.upload(np.random.default_rng(0).random((65, 2), "float32")), 0.7, out, by_hand, threads=64)
    assert out.read().all() and out.read().tolist() == by_hand.read().tolist()


def test_the_code_is_that_of_scalars():
    def counts(body, kind):
        code = al.compile(f"def k(p: {kind}, out: Array[f32]):\n i = al.global_id()\n {body}").source("k", "wgsl")
        return code.count("p_1["), code.count(" * ")

    by_hand = counts("x, y = p[i, 0], p[i, 1]; out[i] = x * x + y * y", "Array2D[f32]")
    assert counts("v = p[i]; out[i] = al.dot(v, v)", "Array[vec2]") == by_hand
    assert counts("out[i] = p[i].y", "Array[vec4]")[0] == 1


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("v = al.vec3(1, 2)", "it has 3 numbers, and not 2"),
        ("v = al.mat2(1)", "diagonal"),
        ("v = al.mat(2, 3)(p[0].xy, p[0].xy, p[0].xy)", "rows has 3"),
        ("v = p[0].w", "only x, y, z"),
        ("v = p[0] + al.vec2(1)", "do not broadcast"),
        ("v = al.mat2(0) @ p[0]", "a matrix of 2 x 2 cannot multiply a vector of 3"),
        ("v = al.det(p[0])", "square matrix"),
        ("v = al.length(1.0)", "a vector is needed"),
        ("p[0] = al.vec2(1)", "an item of p is an al.vec3, and this is a vector of 2"),
        ("p[0] = 1j", "a complex number"),
        ("v = 1j < 2j * p[0].x", "complex numbers have only"),
        ("v = al.tan(1j)", r"take its \.real"),
        ("v = al.vec(2, al.i32)(0); v.x = 0.5", "cast it"),
        ("v = (1, 2); v[0] = 3", "or a vector"),
        ("v = 0\n for k in range(len(p)): v += p[k]", r"al.vec3\(0\)"),
        ("if p[0] > 0: pass", r"\.any\(\)"),
        ("m = al.mat2(0); m[[0, 1]] = 1", "a list of indices"),
        ("v = np.array([1, 2]); v[0] = 2.5", "cast it"),
        ("m = np.eye(2); m[0, 0] = p[0]", "a number is needed"),
        ("v = p[0].norm()", r"write al.length"),
        ("v = al.rng(0, 0).uniform(5)", r"uniform\(low, high\)"),
        ("v = al.vec(99)", "from 1 to 16"),
    ],
)
def test_mistakes_are_named(line, text):
    with pytest.raises(registry.CompileError, match=text):
        al.compile(f"import numpy as np\ndef k(p: Array[vec3]):\n {line}")


@pytest.mark.parametrize("change", ["v.x += 1", "v[0] = v.y", "v += 1", "v.xy[0] = 1"])
def test_a_change_to_a_copy_that_nothing_reads_gets_a_warning(change, recwarn):
    al.compile(f"def k(p: Array[vec3]):\n v = p[0]\n {change}\n p[0] = v")
    assert not recwarn
    with pytest.warns(RuntimeWarning, match="changes a copy.*'v'"):
        al.compile(f"def k(p: Array[vec3]):\n v = p[0]\n {change}")
