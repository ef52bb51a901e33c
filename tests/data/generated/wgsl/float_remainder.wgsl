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
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var greatest_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var greatest_3: u32 = 0u;
    var failed_4: u32 = 0u;
    var failed_5: u32 = 0u;
    var greatest_4: u32 = 0u;
    var failed_6: u32 = 0u;
    var at: i32 = 0;
    if (21 <= x_shape0_1) {
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            greatest = max(greatest, u32(i_1));
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                failed_2 = 0xff000001u;
                t_1 = 0.0lf;
            }
            t_2 = x_1[x_offset_1 + 20];
            greatest_2 = max(greatest_2, u32(i_1));
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2, zero);
            } else {
                failed_3 = 0xfe000005u;
            }
        }
        failed = max(failed, failed_2);
        failed = max(failed, failed_3);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfd00000au);
            }
        }
    } else {
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            greatest_3 = max(greatest_3, u32(i_1));
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                failed_4 = 0xfc00000du;
                t_1 = 0.0lf;
            }
            if (20 < x_shape0_1) {
                t_2 = x_1[x_offset_1 + 20];
            } else {
                failed_5 = 0xfb000011u;
                t_2 = 0.0lf;
            }
            greatest_4 = max(greatest_4, u32(i_1));
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2, zero);
            } else {
                failed_6 = 0xfa000015u;
            }
        }
        failed = max(failed, failed_4);
        failed = max(failed, failed_5);
        failed = max(failed, failed_6);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf900000au);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = select(273u, select(select(1u, 273u, number < 8u), 273u, number < 4u), number < 12u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = select(select(select(u32(i32(greatest_4)), 20u, number < 20u), u32(i32(greatest_3)), number < 16u), select(u32(i32(greatest_2)), u32(i32(greatest)), number < 4u), number < 12u);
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
