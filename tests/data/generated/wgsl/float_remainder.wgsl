struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f64>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn settled_f64(a: f64) -> f64 {
    return bitcast<f64>(min(bitcast<i64>(a), 0x7ffffffffffffffeli));
}

var<private> zero: u32;

fn shl_i64(a: i64, b: i64) -> i64 {
    return select(i64(0), a << u32(b), u64(b) < 64);
}

fn mod_i64(a: i64, b: i64) -> i64 {
    let rest = a - (a / b) * b;
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i64(0), (b == 0) | (b == -1));
}

fn copysign_f64(a: f64, b: f64) -> f64 {
    let given = bitcast<u64>(b);
    let sign = given & (~0x7ffffffffffffffflu ^ u64(given * given == 5));
    return bitcast<f64>((bitcast<u64>(a) & 0x7ffffffffffffffflu) | sign);
}

fn mod_f64(a: f64, b: f64) -> f64 {
    var digits_3: i64 = 0li;
    var left_8: i64 = 0li;
    let bits_1: i64 = bitcast<i64>(a) & 9223372036854775807li;
    let e_2: i64 = max(bits_1 >> 52u, 1li);
    digits_3 = bits_1 - ((e_2 - 1li) << 52u);
    let bits_4: i64 = bitcast<i64>(b) & 9223372036854775807li;
    let e_5: i64 = max(bits_4 >> 52u, 1li);
    let digits_6: i64 = bits_4 - ((e_5 - 1li) << 52u);
    let divides_7: bool = (settled_f64(abs(a)) >= abs(b)) & (abs(a) < bitcast<f64>(0x7ff0000000000000lu | u64(zero))) & (settled_f64(abs(b)) > 0.0lf);
    left_8 = select(0li, e_2 - e_5, divides_7);
    loop {
        let step_9: i64 = min(left_8, 10li);
        digits_3 = mod_i64(shl_i64(digits_3, step_9), digits_6);
        left_8 = left_8 - step_9;
        if (left_8 == 0li) {
            break;
        }
    }
    let rest_10: f64 = select(select(bitcast<f64>(0x7ff8000000000000lu | u64(zero)), a, abs(a) < settled_f64(abs(b))), copysign_f64(bitcast<f64>(min(bitcast<i64>(f64(digits_3) * 2.220446049250313e-16lf), 9223372036854775806li)) * bitcast<f64>(e_5 << 52u), a), divides_7);
    let past_11: bool = ((settled_f64(rest_10) < 0.0lf) & (settled_f64(b) > 0.0lf)) | ((settled_f64(rest_10) > 0.0lf) & (settled_f64(b) < 0.0lf));
    let result_12: f64 = copysign_f64(select(rest_10, rest_10 + b, past_11), b);
    return result_12;
}

// lavapipe allows a thread 65,535 turns in all, and from then on ends every loop after its first.
const LOOPS_MAY_BE_CUT = true;

fn loops_were_cut(few: u32) -> bool {
    if (!LOOPS_MAY_BE_CUT) { return false; }
    var turns = 0u;
    while (turns < few) { turns++; }
    return turns < few;
}

@compute @workgroup_size(1, 1, 1)
fn float_remainder_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    zero = u32(block_index.x * block_index.x == 5u);
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: f64 = 0.0lf;
    var t_2: f64 = 0.0lf;
    var failed: u32 = 0u;
    if (21 <= x_shape0_1) {
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                t_1 = 0.0lf;
                failed = 1u;
            }
            t_2 = x_1[x_offset_1 + 20];
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2);
            } else {
                failed = 1u;
            }
        }
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 2u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    } else {
        for (var i_1: i32 = 0; i_1 < 20; i_1 += 1) {
            if (i_1 < x_shape0_1) {
                t_1 = x_1[x_offset_1 + i_1];
            } else {
                t_1 = 0.0lf;
                failed = 1u;
            }
            if (20 < x_shape0_1) {
                t_2 = x_1[x_offset_1 + 20];
            } else {
                t_2 = 0.0lf;
                failed = 1u;
            }
            if (i_1 < x_shape0_1) {
                x_1[x_offset_1 + i_1] = mod_f64(t_1, t_2);
            } else {
                failed = 1u;
            }
        }
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 2u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    }
}
