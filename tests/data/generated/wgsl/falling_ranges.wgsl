struct Scalars {
    n_1: u32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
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

@compute @workgroup_size(4, 1, 1)
fn falling_ranges_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let n_1 = scalars.n_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var total_1: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    total_1 = 0;
    let end_1: i32 = out_shape0_1 - 1;
    for (var k_1: i32 = end_1; k_1 > -1; k_1 += -2) {
        let t_1: i32 = out_1[out_offset_1 + k_1];
        total_1 = total_1 + t_1;
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xff000002u);
        }
    }
    let end_2: u32 = n_1;
    let stop: u32 = select(0u, (end_2 - 1u) / 3u + 1u, end_2 > 0u);
    for (var j_1: u32 = 0u; j_1 < stop; j_1 += 1u) {
        let j_2: u32 = end_2 - j_1 * 3u;
        total_1 = total_1 + i32(j_2);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfe000003u);
        }
    }
    if (global_x_1 < out_shape0_1) {
        out_1[out_offset_1 + global_x_1] = total_1;
    } else {
        failed = max(failed, 0xfd00000cu);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfc000003u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = select(273u, 1u, number < 8u);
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
