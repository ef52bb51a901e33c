struct Scalars {
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;
var<workgroup> partials: array<f32, 324>;

fn bitcast_u32_f32(a: u32) -> f32 {
    return bitcast<f32>(a);
}

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn turns_i32(a: i32, b: i32, c: i32) -> i32 {
    if (c > 0 && a < b) { return i32((u32(b) - u32(a) - 1) / u32(c) + 1); }
    if (c != 0 && !(c > 0) && a > b) { return i32((u32(a) - u32(b) - 1) / (u32(0) - u32(c)) + 1); }
    return i32(0);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

fn exp_f32(a: f32, zero: u32) -> f32 {
    let x_1: f32 = select(select(a, 127.0f, opaque_f32(a, zero) > 127.0f), -127.0f, opaque_f32(a, zero) < -127.0f);
    let n_2: f32 = round(x_1 * 1.442695f);
    let rest_3: f32 = opaque_f32(fma(n_2, -3.1946183e-05f, opaque_f32(fma(n_2, -0.69311523f, x_1), zero)), zero);
    let series_4: f32 = fma(fma(fma(fma(rest_3, 0.0013926268f, 0.008363247f), rest_3, 0.041666552f), rest_3, 0.16666576f), rest_3, 0.5f);
    let both_5: i32 = bitcast<i32>(n_2 + 1.2583166e+07f);
    let half_6: i32 = both_5 >> 1u;
    let result_7: f32 = opaque_f32(opaque_f32((1.0f + fma(rest_3 * rest_3, series_4, rest_3)) * bitcast<f32>(shl_i32(half_6, 23)), zero) * bitcast<f32>(shl_i32(both_5 - half_6, 23)), zero);
    return result_7;
}

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

@compute @workgroup_size(256, 1, 1)
fn softmax_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_shape1_1 = scalars.x_shape1_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var top_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var total_1: f32 = 0.0f;
    var t_3: f32 = 0.0f;
    var t_4: f32 = 0.0f;
    var failed: u32 = 0u;
    var failed_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var failed_4: u32 = 0u;
    var failed_5: u32 = 0u;
    var failed_6: u32 = 0u;
    var failed_7: u32 = 0u;
    var failed_8: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_9: u32 = 0u;
    var greatest_2: u32 = 0u;
    var failed_10: u32 = 0u;
    var greatest_3: u32 = 0u;
    var failed_11: u32 = 0u;
    var at: i32 = 0;
    if (x_shape1_1 <= out_shape1_1) {
        let row_1: i32 = i32(block_index.x) + base_x_1;
        let t_1: i32 = i32(local_index.x);
        top_1 = opaque_f32(bitcast_u32_f32(0xff800000u), zero);
        let end_1: i32 = t_1;
        let end_2: i32 = x_shape1_1;
        let turns: i32 = turns_i32(end_1, end_2, 256);
        for (var turn: i32 = 0; turn < turns; turn += 1) {
            let j_1: i32 = end_1 + turn * 256;
            if (row_1 < x_shape0_1) {
                t_2 = x_1[x_offset_1 + (row_1 * x_shape1_1 + j_1)];
            } else {
                failed_2 = 0xff000001u;
                t_2 = 0.0f;
            }
            top_1 = max_f32(top_1, t_2, zero);
        }
        failed = max(failed, failed_2);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfe00000du);
            }
        }
        partials[i32(local_index.x)] = top_1;
        workgroupBarrier();
        if (i32(local_index.x) < 32) {
            partials[256 + i32(local_index.x)] = max_f32(max_f32(max_f32(partials[i32(local_index.x)], partials[i32(local_index.x) + 32], zero), max_f32(partials[i32(local_index.x) + 64], partials[i32(local_index.x) + 96], zero), zero), max_f32(max_f32(partials[i32(local_index.x) + 128], partials[i32(local_index.x) + 160], zero), max_f32(partials[i32(local_index.x) + 192], partials[i32(local_index.x) + 224], zero), zero), zero);
        }
        workgroupBarrier();
        if (i32(local_index.x) < 4) {
            partials[288 + i32(local_index.x)] = max_f32(max_f32(max_f32(partials[256 + i32(local_index.x)], partials[256 + i32(local_index.x) + 4], zero), max_f32(partials[256 + i32(local_index.x) + 8], partials[256 + i32(local_index.x) + 12], zero), zero), max_f32(max_f32(partials[256 + i32(local_index.x) + 16], partials[256 + i32(local_index.x) + 20], zero), max_f32(partials[256 + i32(local_index.x) + 24], partials[256 + i32(local_index.x) + 28], zero), zero), zero);
        }
        workgroupBarrier();
        let block_max_1: f32 = max_f32(max_f32(partials[288], partials[289], zero), max_f32(partials[290], partials[291], zero), zero);
        top_1 = block_max_1;
        total_1 = 0.0f;
        let end_3: i32 = t_1;
        let end_4: i32 = x_shape1_1;
        let turns_2: i32 = turns_i32(end_3, end_4, 256);
        for (var turn_2: i32 = 0; turn_2 < turns_2; turn_2 += 1) {
            let j_3: i32 = end_3 + turn_2 * 256;
            if (row_1 < x_shape0_1) {
                t_3 = x_1[x_offset_1 + (row_1 * x_shape1_1 + j_3)];
            } else {
                failed_3 = 0xfd000002u;
                t_3 = 0.0f;
            }
            let e_1: f32 = exp_f32(t_3 - top_1, zero);
            if (row_1 < out_shape0_1) {
                out_1[out_offset_1 + (row_1 * out_shape1_1 + j_3)] = e_1;
            } else {
                failed_4 = 0xfc000013u;
            }
            total_1 = total_1 + e_1;
        }
        failed = max(failed, failed_3);
        failed = max(failed, failed_4);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfb00000eu);
            }
        }
        partials[i32(local_index.x)] = total_1;
        workgroupBarrier();
        if (i32(local_index.x) < 32) {
            partials[256 + i32(local_index.x)] = partials[i32(local_index.x)] + partials[i32(local_index.x) + 32] + (partials[i32(local_index.x) + 64] + partials[i32(local_index.x) + 96]) + (partials[i32(local_index.x) + 128] + partials[i32(local_index.x) + 160] + (partials[i32(local_index.x) + 192] + partials[i32(local_index.x) + 224]));
        }
        workgroupBarrier();
        if (i32(local_index.x) < 4) {
            partials[288 + i32(local_index.x)] = partials[256 + i32(local_index.x)] + partials[256 + i32(local_index.x) + 4] + (partials[256 + i32(local_index.x) + 8] + partials[256 + i32(local_index.x) + 12]) + (partials[256 + i32(local_index.x) + 16] + partials[256 + i32(local_index.x) + 20] + (partials[256 + i32(local_index.x) + 24] + partials[256 + i32(local_index.x) + 28]));
        }
        workgroupBarrier();
        let block_sum_1: f32 = partials[288] + partials[289] + (partials[290] + partials[291]);
        let scale_1: f32 = div_f32(1.0f, block_sum_1, zero);
        let end_5: i32 = t_1;
        let end_6: i32 = x_shape1_1;
        let turns_3: i32 = turns_i32(end_5, end_6, 256);
        for (var turn_3: i32 = 0; turn_3 < turns_3; turn_3 += 1) {
            let j_4: i32 = end_5 + turn_3 * 256;
            if (row_1 < out_shape0_1) {
                t_4 = out_1[out_offset_1 + (row_1 * out_shape1_1 + j_4)];
            } else {
                failed_5 = 0xfa000014u;
                t_4 = 0.0f;
            }
            if (row_1 < out_shape0_1) {
                out_1[out_offset_1 + (row_1 * out_shape1_1 + j_4)] = t_4 * scale_1;
            } else {
                failed_6 = 0xf9000014u;
            }
        }
        failed = max(failed, failed_5);
        failed = max(failed, failed_6);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf800000fu);
            }
        }
    } else {
        let row_1: i32 = i32(block_index.x) + base_x_1;
        let t_1: i32 = i32(local_index.x);
        top_1 = opaque_f32(bitcast_u32_f32(0xff800000u), zero);
        let end_1: i32 = t_1;
        let end_2: i32 = x_shape1_1;
        let turns_4: i32 = turns_i32(end_1, end_2, 256);
        for (var turn_4: i32 = 0; turn_4 < turns_4; turn_4 += 1) {
            let j_1: i32 = end_1 + turn_4 * 256;
            if (row_1 < x_shape0_1) {
                t_2 = x_1[x_offset_1 + (row_1 * x_shape1_1 + j_1)];
            } else {
                failed_7 = 0xf7000001u;
                t_2 = 0.0f;
            }
            top_1 = max_f32(top_1, t_2, zero);
        }
        failed = max(failed, failed_7);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf600000du);
            }
        }
        partials[i32(local_index.x)] = top_1;
        workgroupBarrier();
        if (i32(local_index.x) < 32) {
            partials[256 + i32(local_index.x)] = max_f32(max_f32(max_f32(partials[i32(local_index.x)], partials[i32(local_index.x) + 32], zero), max_f32(partials[i32(local_index.x) + 64], partials[i32(local_index.x) + 96], zero), zero), max_f32(max_f32(partials[i32(local_index.x) + 128], partials[i32(local_index.x) + 160], zero), max_f32(partials[i32(local_index.x) + 192], partials[i32(local_index.x) + 224], zero), zero), zero);
        }
        workgroupBarrier();
        if (i32(local_index.x) < 4) {
            partials[288 + i32(local_index.x)] = max_f32(max_f32(max_f32(partials[256 + i32(local_index.x)], partials[256 + i32(local_index.x) + 4], zero), max_f32(partials[256 + i32(local_index.x) + 8], partials[256 + i32(local_index.x) + 12], zero), zero), max_f32(max_f32(partials[256 + i32(local_index.x) + 16], partials[256 + i32(local_index.x) + 20], zero), max_f32(partials[256 + i32(local_index.x) + 24], partials[256 + i32(local_index.x) + 28], zero), zero), zero);
        }
        workgroupBarrier();
        let block_max_1: f32 = max_f32(max_f32(partials[288], partials[289], zero), max_f32(partials[290], partials[291], zero), zero);
        top_1 = block_max_1;
        total_1 = 0.0f;
        let end_3: i32 = t_1;
        let end_4: i32 = x_shape1_1;
        let turns_5: i32 = turns_i32(end_3, end_4, 256);
        for (var turn_5: i32 = 0; turn_5 < turns_5; turn_5 += 1) {
            let j_3: i32 = end_3 + turn_5 * 256;
            if (row_1 < x_shape0_1) {
                t_3 = x_1[x_offset_1 + (row_1 * x_shape1_1 + j_3)];
            } else {
                failed_8 = 0xf5000002u;
                t_3 = 0.0f;
            }
            let e_1: f32 = exp_f32(t_3 - top_1, zero);
            greatest = max(greatest, u32(j_3));
            if ((row_1 < out_shape0_1) & (j_3 < out_shape1_1)) {
                out_1[out_offset_1 + (row_1 * out_shape1_1 + j_3)] = e_1;
            } else {
                failed_9 = 0xf400001bu;
            }
            total_1 = total_1 + e_1;
        }
        failed = max(failed, failed_8);
        failed = max(failed, failed_9);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf300000eu);
            }
        }
        partials[i32(local_index.x)] = total_1;
        workgroupBarrier();
        if (i32(local_index.x) < 32) {
            partials[256 + i32(local_index.x)] = partials[i32(local_index.x)] + partials[i32(local_index.x) + 32] + (partials[i32(local_index.x) + 64] + partials[i32(local_index.x) + 96]) + (partials[i32(local_index.x) + 128] + partials[i32(local_index.x) + 160] + (partials[i32(local_index.x) + 192] + partials[i32(local_index.x) + 224]));
        }
        workgroupBarrier();
        if (i32(local_index.x) < 4) {
            partials[288 + i32(local_index.x)] = partials[256 + i32(local_index.x)] + partials[256 + i32(local_index.x) + 4] + (partials[256 + i32(local_index.x) + 8] + partials[256 + i32(local_index.x) + 12]) + (partials[256 + i32(local_index.x) + 16] + partials[256 + i32(local_index.x) + 20] + (partials[256 + i32(local_index.x) + 24] + partials[256 + i32(local_index.x) + 28]));
        }
        workgroupBarrier();
        let block_sum_1: f32 = partials[288] + partials[289] + (partials[290] + partials[291]);
        let scale_1: f32 = div_f32(1.0f, block_sum_1, zero);
        let end_5: i32 = t_1;
        let end_6: i32 = x_shape1_1;
        let turns_6: i32 = turns_i32(end_5, end_6, 256);
        for (var turn_6: i32 = 0; turn_6 < turns_6; turn_6 += 1) {
            let j_4: i32 = end_5 + turn_6 * 256;
            greatest_2 = max(greatest_2, u32(j_4));
            if ((row_1 < out_shape0_1) & (j_4 < out_shape1_1)) {
                t_4 = out_1[out_offset_1 + (row_1 * out_shape1_1 + j_4)];
            } else {
                failed_10 = 0xf2000024u;
                t_4 = 0.0f;
            }
            greatest_3 = max(greatest_3, u32(j_4));
            if ((row_1 < out_shape0_1) & (j_4 < out_shape1_1)) {
                out_1[out_offset_1 + (row_1 * out_shape1_1 + j_4)] = t_4 * scale_1;
            } else {
                failed_11 = 0xf100002cu;
            }
        }
        failed = max(failed, failed_10);
        failed = max(failed, failed_11);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf000000fu);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = select(289u, select(select(289u, 1u, number < 16u), 289u, number < 8u), number < 24u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(u32(out_shape0_1), select(u32(out_shape0_1), u32(x_shape0_1), number < 16u), number < 24u);
        let fact_4: u32 = u32(i32(block_index.x) + base_x_1);
        let fact_5: u32 = select(u32(out_shape1_1), select(u32(out_shape1_1), u32(x_shape1_1), number < 16u), number < 24u);
        let fact_6: u32 = select(select(select(u32(i32(greatest_3)), u32(i32(greatest_2)), number < 40u), u32(i32(greatest)), number < 32u), 0u, number < 24u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_6, fact_5, at < 7), select(fact_4, fact_3, at < 5), at < 6), select(select(fact_2, fact, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 7, at == 0);
        }
    }
}
