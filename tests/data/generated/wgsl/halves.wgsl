enable f16;

struct Scalars {
    s_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    wide_shape0_1: i32,
    wide_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f16>;
@group(0) @binding(1) var<storage, read> wide_1: array<f64>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn to_float16_f32(a: f32) -> f32 {
    let sign = bitcast<u32>(a) & 0x80000000u;
    let size = bitcast<u32>(a) ^ sign;
    let normal = (size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u;
    let tiny = bitcast<u32>(round(abs(a) * 16777216.0f) * 5.9604645e-08f);
    let huge = select(0x7f800000u, 0x7fc00000u, size > 0x7f800000u);
    return bitcast<f32>(sign | select(select(normal, tiny, size < 0x38800000u), huge, size >= 0x477ff000u));
}

fn round_to_odd_f64(a: f64) -> f32 {
    let near = f32(a);
    let sign = bitcast<u32>(near) & 0x80000000u;
    let size = bitcast<i64>(a) & 0x7fffffffffffffffli;
    let odd = u32((size >> 29u) - (896li << 23u)) | u32((size & 0x1fffffffli) != 0);
    return select(near, bitcast<f32>(sign | odd), (abs(a) > 1e-30lf) & (abs(a) < 1e30lf));
}

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

@compute @workgroup_size(4, 1, 1)
fn halves_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let s_1 = to_float16_f32(scalars.s_1);
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let wide_shape0_1 = scalars.wide_shape0_1;
    let wide_offset_1 = scalars.wide_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f64 = 0.0lf;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 < x_shape0_1) {
        t_1 = f32(x_1[x_offset_1 + i_1]);
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0.0f;
    }
    if (i_1 < wide_shape0_1) {
        t_2 = wide_1[wide_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfe000006u);
        t_2 = 0.0lf;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = f16(max_f32(to_float16_f32(to_float16_f32(t_1 * s_1) + to_float16_f32(round_to_odd_f64(t_2))), to_float16_f32(f32(i_1)), zero));
    } else {
        failed = max(failed, 0xfd000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(wide_shape0_1), u32(x_shape0_1), number < 4u);
        let fact_3: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_3, fact_2, at < 5), fact, at < 4), select(273u, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
