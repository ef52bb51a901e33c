struct Scalars {
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    base_y_1: i32,
    threads_x_1: i32,
    threads_y_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

@compute @workgroup_size(16, 16, 1)
fn stencil_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_shape1_1 = scalars.x_shape1_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let base_y_1 = scalars.base_y_1;
    let threads_x_1 = scalars.threads_x_1;
    let threads_y_1 = scalars.threads_y_1;
    let site_1 = scalars.site_1;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 16 + i32(local_index.x);
    let block_y_1: i32 = i32(block_index.y) + base_y_1;
    let global_y_1: i32 = block_y_1 * 16 + i32(local_index.y);
    if ((global_x_1 >= threads_x_1) | (global_y_1 >= threads_y_1)) {
        return;
    }
    let j_1: i32 = global_x_1;
    let i_1: i32 = global_y_1;
    if ((0 < i_1) & (i_1 < x_shape0_1 - 1) & ((0 < j_1) & (j_1 < x_shape1_1 - 1))) {
        let t_1: f32 = x_1[x_offset_1 + (i_1 * x_shape1_1 + j_1)];
        let t_2: f32 = x_1[x_offset_1 + ((i_1 - 1) * x_shape1_1 + j_1)];
        let t_3: f32 = x_1[x_offset_1 + ((i_1 + 1) * x_shape1_1 + j_1)];
        let t_4: f32 = x_1[x_offset_1 + (i_1 * x_shape1_1 + (j_1 - 1))];
        let t_5: f32 = x_1[x_offset_1 + (i_1 * x_shape1_1 + (j_1 + 1))];
        if ((i_1 < out_shape0_1) & (j_1 < out_shape1_1)) {
            out_1[out_offset_1 + (i_1 * out_shape1_1 + j_1)] = 0.2f * (t_1 + t_2 + t_3 + t_4 + t_5);
        } else {
            failed = max(failed, 0xff000002u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 16 + i32(local_index.x);
        let thread_2: i32 = (i32(block_index.y) + base_y_1) * 16 + i32(local_index.y);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(thread_2);
        let fact_3: u32 = u32(out_shape0_1);
        let fact_4: u32 = u32(thread_2);
        let fact_5: u32 = u32(out_shape1_1);
        let fact_6: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_6, fact_5, at < 8), select(fact_4, fact_3, at < 6), at < 7), select(select(fact_2, fact, at < 4), select(290u, site, at < 2), at < 3), at < 5));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 8, at == 0);
        }
    }
}
