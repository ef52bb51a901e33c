struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(8, 1, 1)
fn jumps_kernel(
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
    var found_1: i32 = 0;
    var failed: u32 = 0u;
    var returned: bool = false;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    var at_2: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 8 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    found_1 = -1;
    let end_1: i32 = x_shape0_1;
    for (var k_1: i32 = 0; k_1 < end_1; k_1 += 1) {
        let t_1: i32 = x_1[x_offset_1 + k_1];
        if (t_1 < 0) {
            continue;
        }
        let t_2: i32 = x_1[x_offset_1 + k_1];
        if (t_2 == 99) {
            if (!(failed != 0u)) {
                if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                    failed_2 = 0xff000004u;
                }
            }
            returned = true;
            break;
        }
        let t_3: i32 = x_1[x_offset_1 + k_1];
        if (t_3 == i_1) {
            found_1 = k_1;
            break;
        }
    }
    failed = max(failed, failed_2);
    if (returned) {
        if (failed != 0u) {
            let number: u32 = failed & 0xffffffu;
            let site: u32 = site_1 + number - 1u;
            let thread: i32 = (i32(block_index.x) + base_x_1) * 8 + i32(local_index.x);
            let fact: u32 = u32(thread);
            at = 0;
            loop {
                let old: u32 = atomicExchange(&status_1[at], select(select(fact, 1u, at < 3), site, at < 2));
                if (select(at == 1, old != 0u, at == 0)) {
                    break;
                }
                at = select(at - 1, 3, at == 0);
            }
        }
        return;
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfe000004u);
        }
    }
    if (i_1 < out_shape0_1) {
        out_1[out_offset_1 + i_1] = found_1;
    } else {
        failed = max(failed, 0xfd00000du);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfc000004u);
        }
    }
    if (failed != 0u) {
        let number_2: u32 = failed & 0xffffffu;
        let site_2: u32 = site_1 + (number_2 & 7u) - 1u;
        let thread_2: i32 = (i32(block_index.x) + base_x_1) * 8 + i32(local_index.x);
        let fact_2: u32 = select(273u, 1u, number_2 < 8u);
        let fact_3: u32 = u32(thread_2);
        let fact_4: u32 = u32(out_shape0_1);
        let fact_5: u32 = u32(thread_2);
        at_2 = 0;
        loop {
            let old_2: u32 = atomicExchange(&status_1[at_2], select(select(select(fact_5, fact_4, at_2 < 5), fact_3, at_2 < 4), select(fact_2, site_2, at_2 < 2), at_2 < 3));
            if (select(at_2 == 1, old_2 != 0u, at_2 == 0)) {
                break;
            }
            at_2 = select(at_2 - 1, 5, at_2 == 0);
        }
    }
}
