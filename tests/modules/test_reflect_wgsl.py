import random
import time

import numpy as np
import pytest
from helpers import DATA

from anydevice import modules, registry
from anydevice.modules.reflect.wgsl import reflect

OUT = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n"
MAIN = "\n@compute @workgroup_size(1) fn main() {}"

REAL = """
enable f16;
diagnostic(off, derivative_uniformity);
/* outer /* nested @compute fn ghost() {} */ still a comment */
// @group(0) @binding(9) var<storage> ghost: array<u32>;  /*
alias Pixel = vec4<f32>;
const TILE = 4u * 2u;
const DATA_GROUP: u32 = 1;
override rows: u32 = TILE / 2;
struct Params { scale: f32, size: vec3<u32>, @align(16) half: f16, inner: Inner, };
struct Inner { @size(16) bias: i32, flag: u32 }
struct Counters { total: atomic<u32>, bins: array<atomic<u32>> }
@binding(0) @group(DATA_GROUP) var<storage> pixels: array<Pixel>;
@group(0) @binding(3) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(2) @binding(0) var<storage, read_write> größe: array<vec2<i32>, TILE>;
var<workgroup> tile: array<array<f32, TILE>, (TILE >> 1) + 1>;
var<private> seed: u32 = 1;
const_assert TILE > 1;

fn count() { atomicAdd(&counters.total, seed); }
fn indirectly() { count(); }

@compute @workgroup_size(TILE, rows,)
fn blur(@builtin(global_invocation_id) id: vec3<u32>) {
    tile[0][0] = pixels[id.x].x * params.scale;
    indirectly();
}

@workgroup_size(0x10) @compute
fn clear(@builtin(local_invocation_index) i: u32) { größe[i] = vec2(0); }

@fragment fn paint() -> @location(0) vec4f { return pixels[0]; }
"""


def names(info):
    return [param.name for param in info.params]


def test_each_entry_point_takes_the_bindings_it_reaches_in_order():
    found = reflect(REAL)
    assert list(found) == ["blur", "clear"]
    scalars = ["scale", "size_x", "size_y", "size_z", "half", "inner_bias", "inner_flag"]
    assert names(found["blur"]) == ["counters", *scalars, "pixels"]
    assert names(found["clear"]) == ["größe"]
    assert (found["blur"].block, found["clear"].block) == ((8, 4, 1), (16, 1, 1))
    assert (found["blur"].shared_bytes, found["clear"].shared_bytes) == (8 * 5 * 4, 0)
    assert found["blur"].requires == (("f16", "enable f16;"),)


def test_buffers_have_their_dtype_access_and_least_size():
    found = reflect(REAL)
    counters, pixels, size = found["blur"].params[0], found["blur"].params[-1], found["clear"].params[0]
    assert (counters.dtype, counters.writable, counters.min_bytes, counters.binding) == ("uint32", True, 4, (0, 1))
    assert (pixels.dtype, pixels.writable, pixels.min_bytes, pixels.binding) == ("float32", False, 0, (1, 0))
    assert (size.dtype, size.min_bytes) == ("int32", 64)


def test_a_lone_entry_point_takes_unused_bindings_too():
    assert names(reflect(OUT + "@group(0) @binding(1) var<uniform> n: u32;" + MAIN)["main"]) == ["out", "n"]


@pytest.mark.parametrize(
    ("body", "uses"),
    [
        ("let out = 1; let b = out;", False),
        ("let out = out[0];", True),
        ("{ var out = 1; } out[0] = 1;", True),
        ("var<function> out = 1; out = 2;", False),
        ("for (var out = 0; out < 2; out++) { let b = out; }", False),
        ("for (var out = 0; out < 2; out++) { if true {} } out[0] = 1;", True),
        ("var s: S; s.out = 1;", False),
        ("helper(1.0);", False),
    ],
)
def test_local_names_hide_bindings(body, uses):
    code = OUT + "struct S { out: f32 } fn helper(out: f32) { let b = out; }" + MAIN
    found = reflect(code + f"@compute @workgroup_size(1) fn other() {{ {body} }}")
    assert names(found["other"]) == ["out"] * uses


@pytest.mark.parametrize(
    ("size", "block"),
    [
        ("2 + 3 * 4", (14, 1, 1)),
        ("(1u << 6) >> 1, 7 % 4, -7 / 2 + 5", (32, 3, 2)),
        ("V.x, V[1], W.z", (4, 8, 6)),
        ("u32(ceil(F / 2)), min(3, 9), max(V, vec2(5)).x", (3, 3, 5)),
        ("given * 2", (6, 1, 1)),
        ("open", None),
    ],
)
def test_workgroup_sizes(size, block):
    code = (
        "const V = vec2u(4, 8); const W = vec3(3) * 2; const F: f32 = 5; @id(7) override given = 3; override open: u32;"
    )
    assert reflect(f"{code} @compute @workgroup_size({size}) fn main() {{}}")["main"].block == block


@pytest.mark.parametrize("name", ["f16.bin", "matmul.blob", "scalars.bin", "softmax.blob", "wide_grid.bin"])
def test_tvms_shaders_reflect_as_their_own_records_say(name):
    def signature(info):
        return [(p.kind, p.hidden, p.writable if p.kind == "buffer" else p.dtype) for p in info.params], info.block

    mod = modules.load(DATA / "tvm" / f"webgpu_{name}")
    for function, info in mod.fmap.items():
        assert signature(reflect(mod.source(function, "wgsl"))[function]) == signature(info)


def test_clashing_scalar_names_get_their_uniforms_name():
    code = "struct P { n: u32 } @group(0) @binding(0) var<uniform> a: P; @group(0) @binding(1) var<uniform> b: P;"
    code += "@group(0) @binding(2) var<uniform> v: vec2f;"
    assert names(reflect(code + MAIN)["main"]) == ["a_n", "b_n", "v_x", "v_y"]


def test_a_texture_refuses_only_the_function_that_uses_it(open_device):
    dev = open_device("webgpu")
    code = OUT + "@group(0) @binding(1) var image: texture_2d<f32>;"
    code += "@compute @workgroup_size(1) fn sample() { out[0] = textureLoad(image, vec2(0), 0).x; }"
    mod = modules.from_source(code + "@compute @workgroup_size(1) fn plain() { out[0] = 3; }")
    out = dev.alloc(1)
    mod["plain"](out, grid=1)
    with pytest.raises(registry.NotSupported, match="var image"):
        mod["sample"](out, grid=1)
    assert out.read()[0] == 3


def test_struct_layout_agrees_with_the_compiler(open_device):
    """Each number of random uniform structs arrives where the shader looks for it."""
    dev, rng = open_device("webgpu"), random.Random(0)
    scalars = ["f32", "i32", "u32"] + [t for t in ("f16", "i64") if t in dev.attrs.features]
    for _ in range(12):
        members, reads = [], []
        for m in range(rng.randint(1, 6)):
            scalar, length = rng.choice(scalars), rng.choice([1, 1, 2, 3, 4])
            attribute = rng.choice(["", "", "", "@align(32)", "@size(48)"])
            members.append(f"{attribute} m{m}: " + (scalar if length == 1 else f"vec{length}<{scalar}>"))
            reads += [f"p.m{m}" + (f".{axis}" if length > 1 else "") for axis in "xyzw"[:length]]
        code = "enable f16;" * ("f16" in scalars) + OUT + f"struct P {{ {', '.join(members)} }}"
        code += "@group(1) @binding(0) var<uniform> p: P; @compute @workgroup_size(1) fn main() {"
        code += "".join(f"out[{i}] = f32({read});" for i, read in enumerate(reads)) + "}"
        out = dev.alloc(len(reads))
        modules.from_source(code)["main"](out, *range(1, len(reads) + 1), grid=1)
        np.testing.assert_array_equal(out.read(), np.arange(1, len(reads) + 1), err_msg=code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\n/* open" + MAIN, "line 2 never ends"),
        ("\n\nfn f() {" + MAIN, "line 3.*never closed"),
        ("@compute fn main() {}", "no @workgroup_size"),
        ("@compute @workgroup_size(N) fn main() {}", "'N' is not a constant"),
        ("@compute @workgroup_size(1 / 0) fn main() {}", "cannot work out"),
        ("@compute @workgroup_size(0) fn main() {}", "integer from 1"),
        ("var<storage> x: array<f32>;" + MAIN, "needs @group and @binding"),
        ("@group(0) @binding(0) var<storage> x: Missing;" + MAIN, "'Missing' is no type"),
        ("const A = B; const B = A; @compute @workgroup_size(A) fn main() {}", "defined by itself"),
        ("struct S { s: S } @group(0) @binding(0) var<storage> x: S;" + MAIN, "defined by itself"),
        (f"@compute @workgroup_size({'(' * 5000}1{')' * 5000}) fn main() {{}}", "nests over 100"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_code_names_the_cause(code, message):
    with pytest.raises(registry.Error, match=message):
        reflect(code)


def test_shared_definitions_are_worked_out_once():
    code = "const C0 = 1; struct S0 { a: f32 } fn f0() { out[0] = 1; }"
    for i in range(1, 25):
        code += f"const C{i} = C{i - 1} * C{i - 1}; struct S{i} {{ a: S{i - 1}, b: S{i - 1} }}"
    code += "".join(f"fn f{i}() {{ f{i - 1}(); f{i - 1}(); }}" for i in range(1, 3000))
    code += "@group(0) @binding(1) var<uniform> big: S24; @compute @workgroup_size(C24) fn main() { f2999(); }"
    out, big = reflect(OUT + code)["main"].params
    assert (out.name, big.kind, big.uniform, big.min_bytes) == ("out", "buffer", True, 4 * 2**24)


def test_fuzz_gives_only_our_errors():
    rng, outcomes = random.Random(1), set()
    pieces = REAL.replace("(", " ( ").replace(")", " ) ").replace("<", " < ").replace(">", " > ").split(" ")
    extra = [*"@<>(){}[];,.=-~:", "0x", "1e999", "9" * 5000, "vec3", "array", "for", "var", "\0", "/*", "1.5", "007"]
    for _ in range(1500):
        mutated = list(pieces)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutated))
            mutated[at : at + rng.randint(0, 2)] = rng.choices(rng.choice([pieces, extra]), k=rng.randint(0, 2))
        start = time.process_time()
        try:
            outcomes.add(bool(reflect(" ".join(mutated))))
        except registry.Error:
            outcomes.add("refused")
        assert time.process_time() - start < 2
    assert {True, "refused"} <= outcomes
