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
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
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
    var at: i32 = 0;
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
        failed = max(failed, 0xff000001u);
        t_1 = 0.0f;
    }
    local_1[i_1 & 1][k_1 % 3] = t_1;
    let t_2: f32 = local_1[j_1 & 1][1];
    if ((i_1 < x_shape0_1) & (j_1 < x_shape1_1) & (k_1 < x_shape2_1)) {
        x_1[x_offset_1 + ((i_1 * x_shape1_1 + j_1) * x_shape2_1 + k_1)] = t_2;
    } else {
        failed = max(failed, 0xfe000004u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 3 + i32(local_index.x);
        let thread_2: i32 = (i32(block_index.y) + base_y_1) * 2 + i32(local_index.y);
        let thread_3: i32 = (i32(block_index.z) + base_z_1) * 2 + i32(local_index.z);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(thread_2);
        let fact_3: u32 = u32(thread_3);
        let fact_4: u32 = u32(x_shape0_1);
        let fact_5: u32 = u32(thread_3);
        let fact_6: u32 = u32(x_shape1_1);
        let fact_7: u32 = u32(thread_2);
        let fact_8: u32 = u32(x_shape2_1);
        let fact_9: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(select(fact_9, fact_8, at < 11), fact_7, at < 10), select(select(fact_6, fact_5, at < 8), fact_4, at < 7), at < 9), select(select(select(fact_3, fact_2, at < 5), fact, at < 4), select(307u, site, at < 2), at < 3), at < 6));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 11, at == 0);
        }
    }
}
