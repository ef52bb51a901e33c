struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f64>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_f64(a: f64, zero: u32) -> f64 {
    return bitcast<f64>(bitcast<u64>(a) + u64(zero) * 0x100000001lu);
}

fn bitcast_i64_f64(a: i64) -> f64 {
    return bitcast<f64>(a);
}

fn shl_i64(a: i64, b: i64) -> i64 {
    return select(i64(0), a << u32(b), u64(b) < 64);
}

fn rem_i64(a: i64, b: i64) -> i64 {
    return a - (a / b) * b;
}

fn mod_i64(a: i64, b: i64) -> i64 {
    let rest = rem_i64(a, b);
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i64(0), (b == 0) | (b == -1));
}

fn copysign_f64(a: f64, b: f64, zero: u32) -> f64 {
    let sign = bitcast<u64>(b) & (~0x7ffffffffffffffflu + u64(zero));
    return bitcast<f64>((bitcast<u64>(a) & 0x7ffffffffffffffflu) | sign);
}

fn mod_f64(a: f64, b: f64, zero: u32) -> f64 {
    var digits_3: i64 = 0li;
    var left_8: i64 = 0li;
    let bits_1: i64 = bitcast<i64>(a) & 9223372036854775807li;
    let e_2: i64 = max(bits_1 >> 52u, 1li);
    digits_3 = bits_1 - ((e_2 - 1li) << 52u);
    let bits_4: i64 = bitcast<i64>(b) & 9223372036854775807li;
    let e_5: i64 = max(bits_4 >> 52u, 1li);
    let digits_6: i64 = bits_4 - ((e_5 - 1li) << 52u);
    let divides_7: bool = (opaque_f64(abs(a), zero) >= abs(b)) & (abs(a) < opaque_f64(bitcast_i64_f64(9218868437227405312li), zero)) & (opaque_f64(abs(b), zero) > 0.0lf);
    left_8 = select(0li, e_2 - e_5, divides_7);
    loop {
        let step_9: i64 = min(left_8, 10li);
        digits_3 = mod_i64(shl_i64(digits_3, step_9), digits_6);
        left_8 = left_8 - step_9;
        if (left_8 == 0li) {
            break;
        }
    }
    let rest_10: f64 = select(select(opaque_f64(bitcast_i64_f64(9221120237041090560li), zero), a, abs(a) < opaque_f64(abs(b), zero)), copysign_f64(opaque_f64(f64(digits_3) * 2.220446049250313e-16lf, zero) * bitcast<f64>(e_5 << 52u), a, zero), divides_7);
    let past_11: bool = ((opaque_f64(rest_10, zero) < 0.0lf) & (opaque_f64(b, zero) > 0.0lf)) | ((opaque_f64(rest_10, zero) > 0.0lf) & (opaque_f64(b, zero) < 0.0lf));
    let result_12: f64 = copysign_f64(select(rest_10, rest_10 + b, past_11), b, zero);
    return result_12;
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(1, 1, 1)
fn float_remainder_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: f64 = 0.0lf;
    var t_2: f64 = 0.0lf;
    var failed: u32 = 0u;
    var bad_index: i32 = 0;
    var bad_index_2: i32 = 0;
    var bad_index_3: i32 = 0;
    var at: i32 = 0;
    if (21 <= x_shape0_1) {
        bad_index_2 = -2147483647 - 1;
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                bad_index_2 = i_1;
                t_1 = 0.0lf;
            }
            t_2 = x_1[x_offset_1 + 20];
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2, zero);
            } else {
                bad_index_2 = i_1;
            }
        }
        if (bad_index_2 != -2147483647 - 1) {
            bad_index = select(bad_index_2, -2147483647 - 1, bad_index_2 == -2147483647);
            failed = 1u;
        }
        if (failed == 0u) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = 6u;
            }
        }
    } else {
        bad_index_3 = -2147483647 - 1;
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                bad_index_3 = i_1;
                t_1 = 0.0lf;
            }
            if (20 < x_shape0_1) {
                t_2 = x_1[x_offset_1 + 20];
            } else {
                failed = 9u;
                t_2 = 0.0lf;
            }
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2, zero);
            } else {
                bad_index_3 = i_1;
            }
        }
        if (bad_index_3 != -2147483647 - 1) {
            bad_index = select(bad_index_3, -2147483647 - 1, bad_index_3 == -2147483647);
            failed = 1u;
        }
        if (failed == 0u) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = 6u;
            }
        }
    }
    if (failed != 0u) {
        let site: u32 = site_1 + (failed & 3u) - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = select(select(273u, 1u, failed < 8u), 273u, failed < 4u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = select(20u, u32(bad_index), failed < 8u);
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
