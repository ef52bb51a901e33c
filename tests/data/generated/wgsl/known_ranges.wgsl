struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

@compute @workgroup_size(256, 1, 1)
fn known_ranges_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var held_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        t_1 = x_1[x_offset_1];
    } else {
        failed = max(failed, 0xff000002u);
        t_1 = 0.0f;
    }
    if (1 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 1];
    } else {
        failed = max(failed, 0xfe00000au);
        t_2 = 0.0f;
    }
    let a_1: f32 = t_1;
    let b_1: f32 = t_2;
    held_1 = 0.0f;
    if (0 < out_shape0_1) {
        out_1[out_offset_1] = i32(opaque_f32(a_1 * a_1 + 1.0f, zero) > 0.0f);
    } else {
        failed = max(failed, 0xfd000013u);
    }
    if (1 < out_shape0_1) {
        out_1[out_offset_1 + 1] = i32(opaque_f32(abs(a_1), zero) < b_1);
    } else {
        failed = max(failed, 0xfc00001cu);
    }
    if (2 < out_shape0_1) {
        out_1[out_offset_1 + 2] = i32(opaque_f32(abs(b_1) * 2.0f, zero) <= abs(b_1) * 2.0f);
    } else {
        failed = max(failed, 0xfb000025u);
    }
    for (var k_1: i32 = 3; k_1 < 6; k_1 += 1) {
        greatest = max(greatest, u32(k_1));
        if (k_1 < out_shape0_1) {
            out_1[out_offset_1 + k_1] = i32(opaque_f32(held_1 + b_1, zero) >= -1.0f);
        } else {
            failed_2 = 0xfa000029u;
        }
        held_1 = abs(a_1);
    }
    failed = max(failed, failed_2);
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(out_shape0_1), select(select(u32(out_shape0_1), u32(x_shape0_1), number < 16u), u32(x_shape0_1), number < 8u), number < 24u);
        let fact_3: u32 = select(select(select(u32(i32(greatest)), 2u, number < 40u), 1u, number < 32u), select(select(0u, 1u, number < 16u), 0u, number < 8u), number < 24u);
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
