struct Scalars {
    s_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn settled_f32(a: f32) -> f32 {
    return bitcast<f32>(min(bitcast<i32>(a), 0x7ffffffe));
}

fn div_f32(a: f32, b: f32) -> f32 {
    let x = bitcast<f32>(bitcast<i32>(a) | i32(bitcast<i32>(b) == -1));
    let y = bitcast<f32>(bitcast<i32>(b) | i32(bitcast<i32>(a) == -2));
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (x * by) / (y * by);
}

var<private> zero: u32;

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn min_f32(a: f32, b: f32) -> f32 {
    return select(b, a, (a < settled_f32(b)) | isnan_f32(a));
}

fn max_f32(a: f32, b: f32) -> f32 {
    return select(b, a, (a > settled_f32(b)) | isnan_f32(a));
}

@compute @workgroup_size(4, 1, 1)
fn floats_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    zero = u32(block_index.x * block_index.x == 5u);
    let s_1 = scalars.s_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var a_1: f32 = 0.0f;
    var failed: u32 = 0u;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 < x_shape0_1) {
        a_1 = x_1[x_offset_1 + i_1];
    } else {
        a_1 = 0.0f;
        failed = 2u;
    }
    let total_1: f32 = a_1 + s_1;
    let lost_1: f32 = settled_f32(settled_f32(total_1) - a_1) - s_1;
    if ((settled_f32(abs(a_1)) >= 0.0f) & !(a_1 == s_1) & (settled_f32(a_1) == a_1) & !((bitcast<u32>(settled_f32(a_1)) << 1u) == 0xff000000u)) {
        if (i_1 < x_shape0_1) {
            x_1[x_offset_1 + i_1] = min_f32(div_f32(lost_1, s_1), bitcast<f32>(0x7f800000u | zero)) + (settled_f32(a_1) - a_1) + a_1 * bitcast<f32>(0x0u | zero) + round(a_1) + sqrt(max_f32(a_1, s_1));
        } else {
            failed = 1u;
        }
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
