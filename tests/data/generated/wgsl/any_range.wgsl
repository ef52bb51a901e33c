struct Scalars {
    start_1: i32,
    stop_1: i32,
    step_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn turns_i32(a: i32, b: i32, c: i32) -> i32 {
    if (c > 0 && a < b) { return i32((u32(b) - u32(a) - 1) / u32(c) + 1); }
    if (c != 0 && !(c > 0) && a > b) { return i32((u32(a) - u32(b) - 1) / (u32(0) - u32(c)) + 1); }
    return i32(0);
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(4, 1, 1)
fn any_range_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let start_1 = scalars.start_1;
    let stop_1 = scalars.stop_1;
    let step_1 = scalars.step_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var failed: u32 = 0u;
    var failed_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var at: i32 = 0;
    if (threads_x_1 <= out_shape0_1) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let end_1: i32 = start_1;
        let end_2: i32 = stop_1;
        let end_3: i32 = step_1;
        let turns: i32 = turns_i32(end_1, end_2, end_3);
        for (var turn: i32 = 0; turn != turns; turn = turn + 1) {
            let k_1: i32 = end_1 + turn * end_3;
            t_1 = out_1[out_offset_1 + global_x_1];
            out_1[out_offset_1 + global_x_1] = t_1 + k_1;
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xff000002u);
            }
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let end_1: i32 = start_1;
        let end_2: i32 = stop_1;
        let end_3: i32 = step_1;
        let turns_2: i32 = turns_i32(end_1, end_2, end_3);
        for (var turn_2: i32 = 0; turn_2 != turns_2; turn_2 = turn_2 + 1) {
            let k_1: i32 = end_1 + turn_2 * end_3;
            if (global_x_1 < out_shape0_1) {
                t_1 = out_1[out_offset_1 + global_x_1];
            } else {
                failed_2 = 0xfe000005u;
                t_1 = 0;
            }
            if (global_x_1 < out_shape0_1) {
                out_1[out_offset_1 + global_x_1] = t_1 + k_1;
            } else {
                failed_3 = 0xfd000005u;
            }
        }
        failed = max(failed, failed_2);
        failed = max(failed, failed_3);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfc000002u);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = select(273u, 1u, number < 4u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(out_shape0_1);
        let fact_4: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_4, fact_3, at < 5), fact_2, at < 4), select(fact, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
