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
    assert names(found["blur"]) == ["counters", *scalars, "pixels", "rows"]
    assert names(found["clear"]) == ["größe"]
    assert (found["blur"].block, found["clear"].block) == ((8, 4, 1), (16, 1, 1))
    assert (found["blur"].shared_bytes, found["clear"].shared_bytes) == (8 * 5 * 4, 0)
    assert found["blur"].requires == (("f16", "enable f16;"),)


def test_buffers_have_their_dtype_access_and_least_size():
    found = reflect(REAL)
    counters, pixels, size = found["blur"].params[0], found["blur"].params[-2], found["clear"].params[0]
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
        ("~0u >> 28, 4294967295u + 3u, i32(4294967295u) + 5", (15, 2, 4)),
        ("u32(16777217f) - 16777215, u32(0x1.8p1f), 0x1f", (1, 3, 31)),
        ("select(1, 2, V.x < V.y && F >= 5), select(1, 2, !true || 1 != 1), 8 >> -(-1)", (2, 1, 4)),
        ("array(2, 4)[1], Pair(1, V).v.yx.x, Pair().n + array<u32, 9>()[3] + 1", (4, 8, 1)),
        ("countOneBits(7), firstLeadingBit(16u), firstTrailingBit(40) + countLeadingZeros(1u)", (3, 4, 34)),
        ("u32(round(2.5)), dot(V, V), u32(length(mat2x2f(1, 2, 3, 4)[1]))", (2, 80, 5)),
    ],
)
def test_workgroup_sizes(size, block):
    code = (
        "const V = vec2u(4, 8); const W = vec3(3) * 2; const F: f32 = 5; @id(7) override given = 3; override open: u32;"
    )
    code += "struct Pair { n: u32, v: vec2u }"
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


@pytest.mark.parametrize(
    ("declared", "use"),
    [
        ("var image: texture_2d<f32>", "textureLoad(image, vec2(0), 0).x"),
        ("var image: Sampler", "f32(sampled(image))"),
        ("var image: texture_storage_2d<r16unorm, read>", "textureLoad(image, vec2(0)).x"),
        ("var image: binding_array<texture_2d<f32>, 4>", "textureLoad(image[0], vec2(0), 0).x"),
        ("var<storage> image: binding_array<Item, 4>", "image[0].x"),
    ],
)
def test_a_texture_refuses_only_the_function_that_uses_it(open_device, declared, use):
    dev = open_device("webgpu")
    code = OUT + f"@group(0) @binding(1) {declared}; alias Sampler = sampler; struct Item {{ x: f32 }}"
    code += f"fn sampled(s: sampler) -> u32 {{ return 1; }} fn fetch() -> f32 {{ return {use}; }}"
    code += "@compute @workgroup_size(1) fn sample() { out[0] = fetch(); }"
    mod = modules.from_source(code + "@compute @workgroup_size(1) fn plain() { let image = 3.0; out[0] = image; }")
    out = dev.alloc(1)
    mod["plain"](out, grid=1)
    with pytest.raises(registry.NotSupported, match="var image.*anydevice has no textures, samplers"):
        mod["sample"](out, grid=1)
    assert out.read()[0] == 3


def test_code_for_drawing_is_left_out_and_errors_keep_their_lines(open_device):
    dev = open_device("webgpu")
    code = f"""enable clip_distances; {OUT}
    struct Corner {{ @builtin(position) at: vec4f, @builtin(clip_distances) clip: array<f32, 1> }}
    @vertex fn corner() -> Corner {{ return Corner(); }}
    const LIMIT = 2; const_assert LIMIT == 2;
    @compute @workgroup_size(1) fn main() {{ out[0] = 3; }}"""
    out = dev.alloc(1)
    modules.from_source(code)["main"](out, grid=1)
    assert out.read()[0] == 3
    for old, new, message in (("= 3", "= missing", ":6:"), ("== 2", "== 1", "const_assert")):
        with pytest.raises(registry.CompileError, match=message):
            modules.from_source(code.replace(old, new))["main"](out, grid=1)


def test_variables_that_share_a_binding_are_taken_where_used():
    code = OUT + "@group(0) @binding(0) var<storage> spare: array<u32>;" + MAIN.replace("{}", "{ out[0] = 1; }")
    assert names(reflect(code)["main"]) == ["out"]


@pytest.mark.parametrize("uniform", [False, True])
def test_immediates_are_passed_as_a_uniform_is(open_device, uniform):
    dev = open_device("webgpu")
    code = OUT + "struct P { a: f32, b: vec2f } var<immediate> p: P; var<immediate> table: array<f32, 3>;"
    code += "@group(1) @binding(0) var<uniform> c: f32;" if uniform else "const c = 1000.0;"
    code += "@compute @workgroup_size(1) fn scalars() { out[0] = p.a + p.b.y + c; }"
    mod = modules.from_source(code + "@compute @workgroup_size(1) fn buffer() { out[1] = table[2]; }")
    out = dev.alloc(2)
    mod["scalars"](out, *[1000] * uniform, 1, 10, 100, grid=1)
    mod["buffer"](out, dev.upload([4, 5, 6], "float32"), grid=1)
    assert out.read().tolist() == [1101, 6]


def test_64_bit_atomics_work_where_the_adapter_has_them(open_device):
    dev = open_device("webgpu")
    if "shader-int64-atomic-all-ops" not in dev.api.device.adapter.features:
        pytest.skip("this adapter has no 64-bit atomics")
    code = "@group(0) @binding(0) var<storage, read_write> total: atomic<u64>;"
    total = dev.alloc(1, "uint64")
    modules.from_source(code + "@compute @workgroup_size(4) fn main() { atomicAdd(&total, 4294967295lu); }")["main"](
        total, grid=1
    )
    assert total.read().item() == 4 * (2**32 - 1)


@pytest.mark.parametrize(
    ("held", "item", "packed", "padded", "stride"),
    [
        ("<storage> x: array<vec3f>", "x[1].y", [(4, 3), (2, 2, 3), (15,)], (4, 4), 16),
        ("<storage> x: Points", "x.points[1].y", [(4, 3)], (4, 4), 16),
        ("<storage> x: Counted", "x.points[0].y", [(4, 3)], (4, 4), 16),
        ("<uniform> x: array<vec3f, 3>", "x[1].y", [(4, 3)], (3, 4), 16),
        ("<uniform> x: mat3x3f", "x[1].y", [(4, 3)], (3, 4), 16),
        ("<storage> x: array<mat3x3f>", "x[0][1].y", [(4, 3, 3), (4, 9), (18,)], (4, 3, 4), 48),
        ("<storage> x: array<Ray>", "x[0].to.y", [(4, 6), (4, 2, 3)], (4, 8), 32),
        ("<storage> x: array<Wide>", "x[1].v.y", [(4, 2)], (4, 4), 16),
    ],
)
def test_items_without_their_padding_are_refused(open_device, held, item, packed, padded, stride):
    dev = open_device("webgpu")
    code = OUT + "struct Points { points: array<vec3f> } struct Counted { n: f32, points: array<vec3f> }"
    code += "struct Ray { start: vec3f, to: vec3f } struct Wide { @size(16) v: vec2f }"
    code += f"@group(0) @binding(1) var{held}; @compute @workgroup_size(1) fn main() {{ out[0] = {item}; }}"
    pick, out = modules.from_source(code)["main"], dev.alloc(1)
    pick(out, dev.upload(np.arange(np.prod(padded), dtype="float32").reshape(padded)), grid=1)
    assert out.read().item() == 5
    for shape in packed:
        with pytest.raises(ValueError, match=f"stride of {stride} bytes"):
            pick(out, dev.alloc(shape), grid=1)


def test_a_header_that_is_no_whole_item_is_not_taken_for_missing_padding():
    code = "struct Ray { a: vec3f, b: vec3f } struct Rays { n: u32, rays: array<Ray> }"
    (rays,) = reflect(code + "@group(0) @binding(0) var<storage> rays: Rays;" + MAIN)["main"].params
    assert rays.stride is None  # With one ray it has 48 bytes, as two packed ones do.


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
        ("const A = array(1); @compute @workgroup_size((A + A)[0]) fn main() {}", "only scalars and vectors"),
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
