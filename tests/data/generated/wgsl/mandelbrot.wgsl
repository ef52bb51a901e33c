struct Scalars {
    step_1: f32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    base_y_1: i32,
    threads_x_1: i32,
    threads_y_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(16, 16, 1)
fn mandelbrot_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let step_1 = scalars.step_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let base_y_1 = scalars.base_y_1;
    let threads_x_1 = scalars.threads_x_1;
    let threads_y_1 = scalars.threads_y_1;
    let site_1 = scalars.site_1;
    var x_1: f32 = 0.0f;
    var y_1: f32 = 0.0f;
    var turn_1: i32 = 0;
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
    let cx_1: f32 = f32(j_1) * step_1 - 2.0f;
    let cy_1: f32 = f32(i_1) * step_1 - 1.5f;
    x_1 = 0.0f;
    y_1 = 0.0f;
    turn_1 = 0;
    loop {
        if (!((turn_1 < 256) & (x_1 * x_1 + y_1 * y_1 <= 4.0f))) {
            break;
        }
        let t_1: f32 = x_1 * x_1 - y_1 * y_1 + cx_1;
        let t_2: f32 = 2.0f * x_1 * y_1 + cy_1;
        x_1 = t_1;
        y_1 = t_2;
        turn_1 = turn_1 + 1;
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xff000001u);
        }
    }
    if ((i_1 < out_shape0_1) & (j_1 < out_shape1_1)) {
        out_1[out_offset_1 + (i_1 * out_shape1_1 + j_1)] = turn_1;
    } else {
        failed = max(failed, 0xfe000006u);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfd000001u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 16 + i32(local_index.x);
        let thread_2: i32 = (i32(block_index.y) + base_y_1) * 16 + i32(local_index.y);
        let fact: u32 = select(290u, 2u, number < 4u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(thread_2);
        let fact_4: u32 = u32(out_shape0_1);
        let fact_5: u32 = u32(thread_2);
        let fact_6: u32 = u32(out_shape1_1);
        let fact_7: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_7, fact_6, at < 8), select(fact_5, fact_4, at < 6), at < 7), select(select(fact_3, fact_2, at < 4), select(fact, site, at < 2), at < 3), at < 5));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 8, at == 0);
        }
    }
}
