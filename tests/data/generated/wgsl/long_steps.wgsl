struct Scalars {
    stop_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
}

@group(0) @binding(0) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(1) var<uniform> scalars: Scalars;

fn turns_i32(a: i32, b: i32, c: i32) -> i32 {
    if (c > 0 && a < b) { return i32((u32(b) - u32(a) - 1) / u32(c) + 1); }
    if (c != 0 && !(c > 0) && a > b) { return i32((u32(a) - u32(b) - 1) / (u32(0) - u32(c)) + 1); }
    return i32(0);
}

fn opaque_i32(a: i32, zero: u32) -> i32 {
    return bitcast<i32>(bitcast<u32>(a) + zero);
}

@compute @workgroup_size(4, 1, 1)
fn long_steps_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let stop_1 = scalars.stop_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    var total_1: i32 = 0;
    var j_1: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let t_1: i32 = out_1[out_offset_1];
    total_1 = 0;
    j_1 = t_1;
    let end_1: i32 = out_1[out_offset_1 + 1];
    let end_2: i32 = min(stop_1, 30000);
    let turns: i32 = turns_i32(end_1, end_2, 536870913);
    for (var turn: i32 = 0; turn < turns; turn += 1) {
        let k_1: i32 = end_1 + turn * 536870913;
        total_1 = total_1 + k_1;
    }
    loop {
        if (!(j_1 < stop_1)) {
            break;
        }
        j_1 = opaque_i32(j_1 + 268435457, zero);
    }
    out_1[out_offset_1 + global_x_1] = total_1 + j_1;
}
