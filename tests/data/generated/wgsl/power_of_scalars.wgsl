struct Scalars {
    a_1: f32,
    b_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

fn bitcast_u32_f32(a: u32) -> f32 {
    return bitcast<f32>(a);
}

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

fn copysign_f32(a: f32, b: f32, zero: u32) -> f32 {
    let sign = bitcast<u32>(b) & (~0x7fffffffu + u32(zero));
    return bitcast<f32>((bitcast<u32>(a) & 0x7fffffffu) | sign);
}

fn pow_f32(a: f32, b: f32, zero: u32) -> f32 {
    let size_1: f32 = abs(a);
    let tiny_2: bool = opaque_f32(size_1, zero) < 1.1754944e-38f;
    let bits_3: i32 = bitcast<i32>(select(size_1, size_1 * 8.388608e+06f, tiny_2)) - 1060439283;
    let e_4: f32 = f32(bits_3 >> 23u) - select(0.0f, 23.0f, tiny_2);
    let m_5: f32 = bitcast<f32>((bits_3 & 8388607) + 1060439283);
    let f_6: f32 = opaque_f32(m_5 - 1.0f, zero);
    let inverse_7: f32 = div_f32(1.0f, m_5 + 1.0f, zero);
    let s_8: f32 = f_6 * inverse_7;
    let leading_9: f32 = bitcast<f32>(bitcast<i32>(s_8) & -65536);
    let leading_10: f32 = bitcast<f32>(bitcast<i32>(m_5 + 1.0f) & -4096);
    let s2_11: f32 = (opaque_f32(f_6 - leading_9 * leading_10, zero) - leading_9 * opaque_f32(m_5 - opaque_f32(leading_10 - 1.0f, zero), zero)) * inverse_7;
    let z_12: f32 = s_8 * s_8;
    let cube_13: f32 = opaque_f32(leading_9 * leading_9 * leading_9, zero);
    let series_14: f32 = fma(fma(fma(z_12, 0.28680673f, 0.33307144f), z_12, 0.42857298f), z_12, 0.6f);
    let rest_15: f32 = s2_11 * (3.0f + (z_12 + leading_9 * (s_8 + leading_9))) + s_8 * z_12 * z_12 * series_14;
    let leading_16: f32 = bitcast<f32>(bitcast<i32>(3.0f * leading_9 + cube_13 + rest_15) & -4096);
    let exact_17: f32 = opaque_f32(leading_16 * 0.96191406f, zero);
    let small_18: f32 = leading_16 * -0.000117368574f + (opaque_f32(opaque_f32(3.0f * leading_9 - leading_16, zero) + cube_13, zero) + rest_15) * 0.9617967f;
    let leading_19: f32 = bitcast<f32>(bitcast<i32>(e_4 + exact_17 + small_18) & -4096);
    let low_20: f32 = opaque_f32(opaque_f32(opaque_f32(e_4, zero) - leading_19, zero) + exact_17, zero) + small_18;
    let x_21: f32 = select(select(b, 6.871948e+10f, opaque_f32(b, zero) > 6.871948e+10f), -6.871948e+10f, opaque_f32(b, zero) < -6.871948e+10f);
    let leading_22: f32 = bitcast<f32>(bitcast<i32>(x_21) & -4096);
    let exact_23: f32 = opaque_f32(leading_22 * leading_19, zero);
    let small_24: f32 = opaque_f32(x_21 - leading_22, zero) * leading_19 + x_21 * low_20;
    let total_25: f32 = exact_23 + small_24;
    let x_26: f32 = select(select(total_25, 190.5f, opaque_f32(total_25, zero) > 190.5f), -190.5f, opaque_f32(total_25, zero) < -190.5f);
    let n_27: f32 = round(x_26);
    let rest_28: f32 = select(0.0f, opaque_f32(exact_23 - n_27, zero) + small_24, opaque_f32(abs(total_25), zero) < 190.5f);
    let series_29: f32 = fma(fma(fma(fma(fma(rest_28, 0.00015453163f, 0.0013390863f), rest_28, 0.009618083f), rest_28, 0.05550357f), rest_28, 0.2402265f), rest_28, 0.6931472f);
    let both_30: i32 = bitcast<i32>(n_27 + 1.2583166e+07f);
    let half_31: i32 = both_30 >> 1u;
    let result_32: f32 = select(opaque_f32(opaque_f32(fma(rest_28, series_29, 1.0f) * bitcast<f32>(shl_i32(half_31, 23)), zero) * bitcast<f32>(shl_i32(both_30 - half_31, 23)), zero), select(0.0f, opaque_f32(bitcast_u32_f32(0x7f800000u), zero), (opaque_f32(b, zero) < 0.0f) != (opaque_f32(size_1, zero) > 0.0f)), (size_1 == 0.0f) | ((bitcast<u32>(opaque_f32(a, zero)) << 1u) == 0xff000000u));
    let whole_33: bool = floor(x_21) == x_21;
    let result_34: f32 = select(select(select(result_32, copysign_f32(result_32, a, zero), whole_33 & (floor(x_21 * 0.5f) < x_21 * 0.5f)), opaque_f32(bitcast_u32_f32(0x7fc00000u), zero), ((bitcast<u32>(a) << 1u) > 0xff000000u) | ((bitcast<u32>(b) << 1u) > 0xff000000u) | ((opaque_f32(a, zero) < 0.0f) & (opaque_f32(size_1, zero) < opaque_f32(bitcast_u32_f32(0x7f800000u), zero)) & !whole_33)), 1.0f, (b == 0.0f) | (a == 1.0f));
    return result_34;
}

@compute @workgroup_size(1, 1, 1)
fn power_of_scalars_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let a_1 = scalars.a_1;
    let b_1 = scalars.b_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let opaque: f32 = opaque_f32(a_1, zero);
    let opaque_2: f32 = opaque_f32(b_1, zero);
    let t_1: bool = pow_f32(opaque, opaque_2, zero) > 2.0f;
    if (0 < x_shape0_1) {
        x_1[x_offset_1] = select(0.0f, 1.0f, t_1);
    } else {
        failed = max(failed, 0xff000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(0u, fact_2, at < 5), fact, at < 4), select(273u, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
