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
@group(0) @binding(2) var<storage, read_write> status_1: array<u32>;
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
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        t_1 = x_1[x_offset_1];
    } else {
        t_1 = 0.0f;
        failed = 2u;
    }
    if (1 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 1];
    } else {
        t_2 = 0.0f;
        failed = 2u;
    }
    let a_1: f32 = t_1;
    let b_1: f32 = t_2;
    held_1 = 0.0f;
    if (0 < out_shape0_1) {
        out_1[out_offset_1] = i32(opaque_f32(a_1 * a_1 + 1.0f, zero) > 0.0f);
    } else {
        failed = 3u;
    }
    if (1 < out_shape0_1) {
        out_1[out_offset_1 + 1] = i32(opaque_f32(abs(a_1), zero) < b_1);
    } else {
        failed = 4u;
    }
    if (2 < out_shape0_1) {
        out_1[out_offset_1 + 2] = i32(opaque_f32(abs(b_1) * 2.0f, zero) <= abs(b_1) * 2.0f);
    } else {
        failed = 5u;
    }
    for (var k_1: i32 = 3; k_1 < 6; k_1 += 1) {
        if (k_1 < out_shape0_1) {
            out_1[out_offset_1 + k_1] = i32(opaque_f32(held_1 + b_1, zero) >= -1.0f);
        } else {
            failed = 1u;
        }
        held_1 = abs(a_1);
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
