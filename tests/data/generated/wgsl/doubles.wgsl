struct Scalars {
    s_1: f64,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f64>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn settled_f64(a: f64) -> f64 {
    return bitcast<f64>(min(bitcast<i64>(a), 0x7ffffffffffffffeli));
}

fn div_f64(a: f64, b: f64) -> f64 {
    let x = bitcast<f64>(bitcast<i64>(a) | i64(bitcast<i64>(b) == -1));
    let y = bitcast<f64>(bitcast<i64>(b) | i64(bitcast<i64>(a) == -2));
    return x / y;
}

fn round_f64(a: f64) -> f64 {
    const whole = 4503599627370496.0lf;
    let sum = bitcast<f64>(min(bitcast<i64>(abs(a) + whole), 0x7ffffffffffffffeli));
    let sign = bitcast<i64>(a) & ~0x7fffffffffffffffli;
    return select(a, bitcast<f64>(bitcast<i64>(sum - whole) | sign), abs(a) < whole);
}

fn trunc_f64(a: f64) -> f64 {
    return select(floor(a), ceil(a), a < 0.0lf);
}

fn copysign_f64(a: f64, b: f64) -> f64 {
    let given = bitcast<u64>(b);
    let sign = given & (~0x7ffffffffffffffflu ^ u64(given * given == 5));
    return bitcast<f64>((bitcast<u64>(a) & 0x7ffffffffffffffflu) | sign);
}

var<private> zero: u32;

@compute @workgroup_size(4, 1, 1)
fn doubles_kernel(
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
    var a_1: f64 = 0.0lf;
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
        a_1 = 0.0lf;
        failed = 1u;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = select(bitcast<f64>(0x7ff8000000000000lu | u64(zero)), round_f64(div_f64(a_1, s_1)) + trunc_f64(a_1) + copysign_f64(a_1, s_1), !(((bitcast<u64>(a_1) << 1u) > 0xffe0000000000000lu) | ((bitcast<u64>(settled_f64(a_1)) << 1u) == 0xffe0000000000000lu)));
    } else {
        failed = 2u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
