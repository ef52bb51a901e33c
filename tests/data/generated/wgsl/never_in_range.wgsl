struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(4, 1, 1)
fn never_in_range_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var local_1: array<i32, 4>;
    var t_1: i32 = 0;
    var failed: u32 = 0u;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        t_1 = x_1[x_offset_1];
    } else {
        t_1 = 0;
        failed = 1u;
    }
    if (u32(t_1) < 4u) {
        local_1[t_1] = 1;
    } else {
        failed = 2u;
    }
    let t_2: i32 = 0;
    failed = 3u;
    if (1 < x_shape0_1) {
        x_1[x_offset_1 + 1] = t_2;
    } else {
        failed = 4u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
