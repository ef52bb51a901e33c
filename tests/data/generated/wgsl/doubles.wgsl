struct Scalars {
    s_1: f64,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f64>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_f64(a: f64, zero: u32) -> f64 {
    return bitcast<f64>(bitcast<u64>(a) + u64(zero) * 0x100000001lu);
}

fn div_f64(a: f64, b: f64, zero: u32) -> f64 {
    return opaque_f64(a, 2u * zero) / opaque_f64(b, zero);
}

fn round_f64(a: f64, zero: u32) -> f64 {
    const whole = 4503599627370496.0lf;
    let sum = opaque_f64(abs(a) + whole, zero);
    let sign = bitcast<i64>(a) & ~0x7fffffffffffffffli;
    return select(a, bitcast<f64>(bitcast<i64>(sum - whole) | sign), abs(a) < whole);
}

fn trunc_f64(a: f64) -> f64 {
    return select(floor(a), ceil(a), a < 0.0lf);
}

fn copysign_f64(a: f64, b: f64, zero: u32) -> f64 {
    let sign = bitcast<u64>(b) & (~0x7ffffffffffffffflu + u64(zero));
    return bitcast<f64>((bitcast<u64>(a) & 0x7ffffffffffffffflu) | sign);
}

fn bitcast_i64_f64(a: i64) -> f64 {
    return bitcast<f64>(a);
}

@compute @workgroup_size(4, 1, 1)
fn doubles_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let s_1 = scalars.s_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var a_1: f64 = 0.0lf;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 < x_shape0_1) {
        a_1 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xff000001u);
        a_1 = 0.0lf;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = select(opaque_f64(bitcast_i64_f64(9221120237041090560li), zero), round_f64(div_f64(a_1, s_1, zero), zero) + trunc_f64(a_1) + copysign_f64(a_1, s_1, zero), !(((bitcast<u64>(a_1) << 1u) > 0xffe0000000000000lu) | ((bitcast<u64>(opaque_f64(a_1, zero)) << 1u) == 0xffe0000000000000lu)));
    } else {
        failed = max(failed, 0xfe000002u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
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
