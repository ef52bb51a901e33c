struct Scalars {
    a_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<f32, 32>;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

fn exp_f32(a: f32, zero: u32) -> f32 {
    let x_1: f32 = select(select(a, 127.0f, opaque_f32(a, zero) > 127.0f), -127.0f, opaque_f32(a, zero) < -127.0f);
    let n_2: f32 = round(x_1 * 1.442695f);
    let rest_3: f32 = opaque_f32(fma(n_2, -3.1946183e-05f, opaque_f32(fma(n_2, -0.69311523f, x_1), zero)), zero);
    let series_4: f32 = fma(fma(fma(fma(rest_3, 0.0013926268f, 0.008363247f), rest_3, 0.041666552f), rest_3, 0.16666576f), rest_3, 0.5f);
    let both_5: i32 = bitcast<i32>(n_2 + 1.2583166e+07f);
    let half_6: i32 = both_5 >> 1u;
    let result_7: f32 = opaque_f32(opaque_f32((1.0f + fma(rest_3 * rest_3, series_4, rest_3)) * bitcast<f32>(shl_i32(half_6, 23)), zero) * bitcast<f32>(shl_i32(both_5 - half_6, 23)), zero);
    return result_7;
}

@compute @workgroup_size(32, 1, 1)
fn barrier_under_a_scalar_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let a_1 = scalars.a_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_2: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let opaque: f32 = opaque_f32(a_1, zero);
    let t_1: i32 = i32(local_index.x);
    if (exp_f32(opaque, zero) > 2.0f) {
        if (t_1 < x_shape0_1) {
            t_2 = x_1[x_offset_1 + t_1];
        } else {
            failed = max(failed, 0xff000001u);
            t_2 = 0.0f;
        }
        shared_1[t_1] = t_2;
        workgroupBarrier(); storageBarrier();
        let t_3: f32 = shared_1[31 - t_1];
        if (t_1 < x_shape0_1) {
            x_1[x_offset_1 + t_1] = t_3;
        } else {
            failed = max(failed, 0xfe000004u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = i32(block_index.x) * 32 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        let fact_3: u32 = u32(i32(local_index.x));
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
