struct Scalars {
    a_shape0_1: i32,
    a_shape1_1: i32,
    a_offset_1: i32,
    b_shape0_1: i32,
    b_shape1_1: i32,
    b_offset_1: i32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    base_y_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> a_1: array<f32>;
@group(0) @binding(1) var<storage, read> b_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(3) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(4) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<array<f32, 16>, 16>;
var<workgroup> shared_2: array<array<f32, 16>, 16>;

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

@compute @workgroup_size(16, 16, 1)
fn matmul_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let a_shape0_1 = scalars.a_shape0_1;
    let a_shape1_1 = scalars.a_shape1_1;
    let a_offset_1 = scalars.a_offset_1;
    let b_shape0_1 = scalars.b_shape0_1;
    let b_shape1_1 = scalars.b_shape1_1;
    let b_offset_1 = scalars.b_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let base_y_1 = scalars.base_y_1;
    let site_1 = scalars.site_1;
    var total_1: f32 = 0.0f;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var greatest_2: u32 = 0u;
    var failed_4: u32 = 0u;
    var greatest_3: u32 = 0u;
    var failed_5: u32 = 0u;
    var at: i32 = 0;
    if (a_shape1_1 <= b_shape0_1 - 15) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 16 + i32(local_index.x);
        let block_y_1: i32 = i32(block_index.y) + base_y_1;
        let global_y_1: i32 = block_y_1 * 16 + i32(local_index.y);
        let tx_1: i32 = i32(local_index.x);
        let ty_1: i32 = i32(local_index.y);
        let j_1: i32 = global_x_1;
        let i_1: i32 = global_y_1;
        total_1 = 0.0f;
        let end_1: i32 = a_shape1_1;
        let turns: i32 = turns_i32(0, end_1, 16);
        for (var turn: i32 = 0; turn < turns; turn += 1) {
            let start_1: i32 = turn * 16;
            let index: i32 = start_1 + tx_1;
            greatest = max(greatest, u32(index));
            if ((i_1 < a_shape0_1) & (index < a_shape1_1)) {
                t_1 = a_1[a_offset_1 + (i_1 * a_shape1_1 + index)];
            } else {
                failed_2 = 0xff000003u;
                t_1 = 0.0f;
            }
            shared_1[ty_1][tx_1] = t_1;
            if (j_1 < b_shape1_1) {
                t_2 = b_1[b_offset_1 + ((start_1 + ty_1) * b_shape1_1 + j_1)];
            } else {
                failed_3 = 0xfe000015u;
                t_2 = 0.0f;
            }
            shared_2[ty_1][tx_1] = t_2;
            workgroupBarrier();
            for (var k_1: i32 = 0; k_1 < 16; k_1 += 1) {
                let t_3: f32 = shared_1[ty_1][k_1];
                let t_4: f32 = shared_2[k_1][tx_1];
                total_1 = total_1 + t_3 * t_4;
            }
            workgroupBarrier();
        }
        failed = max(failed, failed_2);
        failed = max(failed, failed_3);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfd000028u);
            }
        }
        if ((i_1 < out_shape0_1) & (j_1 < out_shape1_1)) {
            out_1[out_offset_1 + (i_1 * out_shape1_1 + j_1)] = total_1;
        } else {
            failed = max(failed, 0xfc000039u);
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfb000028u);
            }
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 16 + i32(local_index.x);
        let block_y_1: i32 = i32(block_index.y) + base_y_1;
        let global_y_1: i32 = block_y_1 * 16 + i32(local_index.y);
        let tx_1: i32 = i32(local_index.x);
        let ty_1: i32 = i32(local_index.y);
        let j_1: i32 = global_x_1;
        let i_1: i32 = global_y_1;
        total_1 = 0.0f;
        let end_1: i32 = a_shape1_1;
        let turns_2: i32 = turns_i32(0, end_1, 16);
        for (var turn_2: i32 = 0; turn_2 < turns_2; turn_2 += 1) {
            let start_1: i32 = turn_2 * 16;
            let index_2: i32 = start_1 + tx_1;
            greatest_2 = max(greatest_2, u32(index_2));
            if ((i_1 < a_shape0_1) & (index_2 < a_shape1_1)) {
                t_1 = a_1[a_offset_1 + (i_1 * a_shape1_1 + index_2)];
            } else {
                failed_4 = 0xfa000043u;
                t_1 = 0.0f;
            }
            shared_1[ty_1][tx_1] = t_1;
            let index_3: i32 = start_1 + ty_1;
            greatest_3 = max(greatest_3, u32(index_3));
            if ((index_3 < b_shape0_1) & (j_1 < b_shape1_1)) {
                t_2 = b_1[b_offset_1 + (index_3 * b_shape1_1 + j_1)];
            } else {
                failed_5 = 0xf9000055u;
                t_2 = 0.0f;
            }
            shared_2[ty_1][tx_1] = t_2;
            workgroupBarrier();
            for (var k_1: i32 = 0; k_1 < 16; k_1 += 1) {
                let t_3: f32 = shared_1[ty_1][k_1];
                let t_4: f32 = shared_2[k_1][tx_1];
                total_1 = total_1 + t_3 * t_4;
            }
            workgroupBarrier();
        }
        failed = max(failed, failed_4);
        failed = max(failed, failed_5);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf8000028u);
            }
        }
        if ((i_1 < out_shape0_1) & (j_1 < out_shape1_1)) {
            out_1[out_offset_1 + (i_1 * out_shape1_1 + j_1)] = total_1;
        } else {
            failed = max(failed, 0xf7000039u);
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf6000028u);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 15u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 16 + i32(local_index.x);
        let thread_2: i32 = (i32(block_index.y) + base_y_1) * 16 + i32(local_index.y);
        let fact: u32 = select(290u, select(select(2u, 290u, number < 32u), 290u, number < 16u), number < 48u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(thread_2);
        let fact_4: u32 = select(select(select(u32(b_shape0_1), u32(a_shape0_1), number < 80u), u32(out_shape0_1), number < 64u), select(u32(b_shape0_1), u32(a_shape0_1), number < 16u), number < 48u);
        let fact_5: u32 = select(select(select(u32(i32(greatest_3)), u32(thread_2), number < 80u), u32(thread_2), number < 64u), select(0u, u32(thread_2), number < 16u), number < 48u);
        let fact_6: u32 = select(select(select(u32(b_shape1_1), u32(a_shape1_1), number < 80u), u32(out_shape1_1), number < 64u), select(u32(b_shape1_1), u32(a_shape1_1), number < 16u), number < 48u);
        let fact_7: u32 = select(select(select(u32(thread), u32(i32(greatest_2)), number < 80u), u32(thread), number < 64u), select(u32(thread), u32(i32(greatest)), number < 16u), number < 48u);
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
