struct Scalars {
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_shape2_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    base_y_1: i32,
    base_z_1: i32,
    threads_x_1: i32,
    threads_y_1: i32,
    threads_z_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(3, 2, 2)
fn three_axes_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_shape1_1 = scalars.x_shape1_1;
    let x_shape2_1 = scalars.x_shape2_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let base_y_1 = scalars.base_y_1;
    let base_z_1 = scalars.base_z_1;
    let threads_x_1 = scalars.threads_x_1;
    let threads_y_1 = scalars.threads_y_1;
    let threads_z_1 = scalars.threads_z_1;
    let site_1 = scalars.site_1;
    var local_1: array<array<f32, 3>, 2>;
    var t_1: f32 = 0.0f;
    var failed: u32 = 0u;
    let block_z_1: i32 = i32(block_index.z) + base_z_1;
    let global_z_1: i32 = block_z_1 * 2 + i32(local_index.z);
    let block_y_1: i32 = i32(block_index.y) + base_y_1;
    let global_y_1: i32 = block_y_1 * 2 + i32(local_index.y);
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 3 + i32(local_index.x);
    if ((global_x_1 >= threads_x_1) | (global_y_1 >= threads_y_1) | (global_z_1 >= threads_z_1)) {
        return;
    }
    let i_1: i32 = global_z_1;
    let j_1: i32 = global_y_1;
    let k_1: i32 = global_x_1;
    if ((i_1 < x_shape0_1) & (j_1 < x_shape1_1) & (k_1 < x_shape2_1)) {
        t_1 = x_1[x_offset_1 + ((i_1 * x_shape1_1 + j_1) * x_shape2_1 + k_1)];
    } else {
        t_1 = 0.0f;
        failed = 1u;
    }
    local_1[i_1 & 1][k_1 % 3] = t_1;
    let t_2: f32 = local_1[j_1 & 1][1];
    if ((i_1 < x_shape0_1) & (j_1 < x_shape1_1) & (k_1 < x_shape2_1)) {
        x_1[x_offset_1 + ((i_1 * x_shape1_1 + j_1) * x_shape2_1 + k_1)] = t_2;
    } else {
        failed = 4u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
