struct Scalars {
    n_1: i32,
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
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
fn proved_in_range_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_shape1_1 = scalars.x_shape1_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var greatest_2: u32 = 0u;
    var failed_4: u32 = 0u;
    var at: i32 = 0;
    if ((n_1 <= x_shape1_1) & (3 <= x_shape1_1)) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if (i_1 < x_shape0_1) {
            let end_1: i32 = x_shape1_1;
            for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
                x_1[x_offset_1 + (i_1 * x_shape1_1 + j_1)] = 0.0f;
            }
            if (!(failed != 0u)) {
                if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                    failed = max(failed, 0xff000003u);
                }
            }
            let end_2: i32 = n_1;
            for (var j_3: i32 = 0; j_3 < end_2; j_3 += 1) {
                t_1 = x_1[x_offset_1 + (i_1 * x_shape1_1 + j_3)];
                t_2 = x_1[x_offset_1 + (i_1 * x_shape1_1 + 2)];
                x_1[x_offset_1 + (i_1 * x_shape1_1 + j_3)] = t_1 + t_2;
            }
            if (!(failed != 0u)) {
                if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                    failed = max(failed, 0xfe000004u);
                }
            }
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfd000004u);
            }
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if (i_1 < x_shape0_1) {
            let end_1: i32 = x_shape1_1;
            for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
                x_1[x_offset_1 + (i_1 * x_shape1_1 + j_1)] = 0.0f;
            }
            if (!(failed != 0u)) {
                if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                    failed = max(failed, 0xfc000003u);
                }
            }
            let end_2: i32 = n_1;
            for (var j_3: i32 = 0; j_3 < end_2; j_3 += 1) {
                greatest = max(greatest, u32(j_3));
                if (j_3 < x_shape1_1) {
                    t_1 = x_1[x_offset_1 + (i_1 * x_shape1_1 + j_3)];
                } else {
                    failed_2 = 0xfb00000au;
                    t_1 = 0.0f;
                }
                if (2 < x_shape1_1) {
                    t_2 = x_1[x_offset_1 + (i_1 * x_shape1_1 + 2)];
                } else {
                    failed_3 = 0xfa000012u;
                    t_2 = 0.0f;
                }
                greatest_2 = max(greatest_2, u32(j_3));
                if (j_3 < x_shape1_1) {
                    x_1[x_offset_1 + (i_1 * x_shape1_1 + j_3)] = t_1 + t_2;
                } else {
                    failed_4 = 0xf900001au;
                }
            }
            failed = max(failed, failed_2);
            failed = max(failed, failed_3);
            failed = max(failed, failed_4);
            if (!(failed != 0u)) {
                if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                    failed = max(failed, 0xf8000004u);
                }
            }
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf7000004u);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = select(289u, select(289u, 1u, number < 8u), number < 16u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = u32(x_shape1_1);
        let fact_5: u32 = select(select(u32(i32(greatest_2)), 2u, number < 24u), u32(i32(greatest)), number < 16u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_5, fact_4, at < 7), select(0u, fact_3, at < 5), at < 6), select(select(fact_2, fact, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 7, at == 0);
        }
    }
}
