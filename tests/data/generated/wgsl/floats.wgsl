struct Scalars {
    s_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

fn bitcast_u32_f32(a: u32) -> f32 {
    return bitcast<f32>(a);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn min_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a < opaque_f32(b, zero)) | isnan_f32(a));
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

fn sqrt_f32(a: f32, zero: u32) -> f32 {
    return opaque_f32(sqrt(a), zero);
}

@compute @workgroup_size(4, 1, 1)
fn floats_kernel(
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
    var a_1: f32 = 0.0f;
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
        failed = max(failed, 0xff000002u);
        a_1 = 0.0f;
    }
    let total_1: f32 = a_1 + s_1;
    let lost_1: f32 = opaque_f32(opaque_f32(total_1, zero) - a_1, zero) - s_1;
    if ((opaque_f32(abs(a_1), zero) >= 0.0f) & !(a_1 == s_1) & (opaque_f32(a_1, zero) == a_1) & !((bitcast<u32>(opaque_f32(a_1, zero)) << 1u) == 0xff000000u)) {
        if (i_1 < x_shape0_1) {
            x_1[x_offset_1 + i_1] = min_f32(div_f32(lost_1, s_1, zero), opaque_f32(bitcast_u32_f32(0x7f800000u), zero), zero) + (opaque_f32(a_1, zero) - a_1) + a_1 * opaque_f32(0.0f, zero) + round(a_1) + sqrt_f32(max_f32(a_1, s_1, zero), zero);
        } else {
            failed = max(failed, 0xfe000001u);
        }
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
