struct Scalars {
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

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

fn shr_i32(a: i32, b: i32) -> i32 {
    return a >> u32(min(u32(b), u32(32 - 1)));
}

fn bitcast_u32_f32(a: u32) -> f32 {
    return bitcast<f32>(a);
}

fn opaque_i32(a: i32, zero: u32) -> i32 {
    return bitcast<i32>(bitcast<u32>(a) + zero);
}

fn sin_f32(a: f32, zero: u32) -> f32 {
    var quarter_3: i32 = 0;
    var rest_4: f32 = 0.0f;
    let size_1: f32 = abs(a);
    let n_2: f32 = round(size_1 * 0.63661975f);
    quarter_3 = bitcast<i32>(n_2 + 1.2582912e+07f);
    rest_4 = opaque_f32(fma(n_2, -6.223372e-14f, opaque_f32(fma(n_2, 8.706138e-10f, opaque_f32(fma(n_2, 4.4535846e-06f, opaque_f32(fma(n_2, -1.5708008f, size_1), zero)), zero)), zero)), zero);
    if (opaque_f32(size_1, zero) >= 4096.0f) {
        let bits_5: i32 = bitcast<i32>(size_1);
        let digits_6: i32 = (bits_5 & 8388607) | 8388608;
        let e_7: i32 = (bits_5 >> 23u) - 126;
        let place_8: i32 = (e_7 * 5462) >> 16u;
        let shift_9: i32 = e_7 - place_8 * 12;
        let part_10: i32 = shl_i32(digits_6, shift_9) & 4095;
        let part_11: i32 = shr_i32(digits_6, 12 - shift_9) & 4095;
        let part_12: i32 = shr_i32(digits_6, 24 - shift_9);
        let moved_13: bool = (place_8 & 8) != 0;
        let limb_14: i32 = select(0, 2556, moved_13);
        let limb_15: i32 = select(0, 629, moved_13);
        let limb_16: i32 = select(0, 2001, moved_13);
        let limb_17: i32 = select(2607, 3923, moved_13);
        let limb_18: i32 = select(2435, 1245, moved_13);
        let limb_19: i32 = select(1764, 3085, moved_13);
        let limb_20: i32 = select(3652, 2914, moved_13);
        let limb_21: i32 = select(338, 2393, moved_13);
        let limb_22: i32 = select(2556, 2364, moved_13);
        let limb_23: i32 = select(629, 1081, moved_13);
        let limb_24: i32 = select(2001, 65, moved_13);
        let limb_25: i32 = select(3923, 0, moved_13);
        let limb_26: i32 = select(1245, 0, moved_13);
        let limb_27: i32 = select(3085, 0, moved_13);
        let limb_28: i32 = select(2914, 0, moved_13);
        let limb_29: i32 = select(2393, 0, moved_13);
        let moved_30: bool = (place_8 & 4) != 0;
        let limb_31: i32 = select(limb_14, limb_18, moved_30);
        let limb_32: i32 = select(limb_15, limb_19, moved_30);
        let limb_33: i32 = select(limb_16, limb_20, moved_30);
        let limb_34: i32 = select(limb_17, limb_21, moved_30);
        let limb_35: i32 = select(limb_18, limb_22, moved_30);
        let limb_36: i32 = select(limb_19, limb_23, moved_30);
        let limb_37: i32 = select(limb_20, limb_24, moved_30);
        let limb_38: i32 = select(limb_21, limb_25, moved_30);
        let limb_39: i32 = select(limb_22, limb_26, moved_30);
        let limb_40: i32 = select(limb_23, limb_27, moved_30);
        let limb_41: i32 = select(limb_24, limb_28, moved_30);
        let limb_42: i32 = select(limb_25, limb_29, moved_30);
        let moved_43: bool = (place_8 & 2) != 0;
        let limb_44: i32 = select(limb_31, limb_33, moved_43);
        let limb_45: i32 = select(limb_32, limb_34, moved_43);
        let limb_46: i32 = select(limb_33, limb_35, moved_43);
        let limb_47: i32 = select(limb_34, limb_36, moved_43);
        let limb_48: i32 = select(limb_35, limb_37, moved_43);
        let limb_49: i32 = select(limb_36, limb_38, moved_43);
        let limb_50: i32 = select(limb_37, limb_39, moved_43);
        let limb_51: i32 = select(limb_38, limb_40, moved_43);
        let limb_52: i32 = select(limb_39, limb_41, moved_43);
        let limb_53: i32 = select(limb_40, limb_42, moved_43);
        let moved_54: bool = (place_8 & 1) != 0;
        let limb_55: i32 = select(limb_44, limb_45, moved_54);
        let limb_56: i32 = select(limb_45, limb_46, moved_54);
        let limb_57: i32 = select(limb_46, limb_47, moved_54);
        let limb_58: i32 = select(limb_47, limb_48, moved_54);
        let limb_59: i32 = select(limb_48, limb_49, moved_54);
        let limb_60: i32 = select(limb_49, limb_50, moved_54);
        let limb_61: i32 = select(limb_50, limb_51, moved_54);
        let limb_62: i32 = select(limb_51, limb_52, moved_54);
        let limb_63: i32 = select(limb_52, limb_53, moved_54);
        let column_64: i32 = part_10 * limb_61 + part_11 * limb_62 + part_12 * limb_63;
        let column_65: i32 = part_10 * limb_60 + part_11 * limb_61 + part_12 * limb_62 + (column_64 >> 12u);
        let column_66: i32 = part_10 * limb_59 + part_11 * limb_60 + part_12 * limb_61 + (column_65 >> 12u);
        let column_67: i32 = part_10 * limb_58 + part_11 * limb_59 + part_12 * limb_60 + (column_66 >> 12u);
        let column_68: i32 = part_10 * limb_57 + part_11 * limb_58 + part_12 * limb_59 + (column_67 >> 12u);
        let column_69: i32 = part_10 * limb_56 + part_11 * limb_57 + part_12 * limb_58 + (column_68 >> 12u);
        let column_70: i32 = part_10 * limb_55 + part_11 * limb_56 + part_12 * limb_57 + (column_69 >> 12u);
        let up_71: i32 = (column_69 >> 11u) & 1;
        quarter_3 = column_70 + up_71;
        let part: f32 = opaque_f32(opaque_f32(opaque_f32(opaque_f32(opaque_f32(f32((column_69 & 4095) - (up_71 << 12u)), zero) * 4096.0f + f32(column_68 & 4095), zero) * 4096.0f + f32(column_67 & 4095), zero) * 4096.0f + f32(column_66 & 4095), zero) * 4096.0f + f32(column_65 & 4095), zero) * 4096.0f;
        rest_4 = select(opaque_f32(part + f32(column_64 & 4095), zero) * 3.3262907e-22f, opaque_f32(bitcast_u32_f32(0x7fc00000u), zero), (bitcast<u32>(opaque_f32(size_1, zero)) << 1u) == 0xff000000u);
    }
    let z_72: f32 = rest_4 * rest_4;
    let series_73: f32 = fma(fma(fma(z_72, 2.4462075e-05f, -0.0013887576f), z_72, 0.04166665f), z_72, -0.5f);
    let series_74: f32 = fma(fma(fma(z_72, 2.7248366e-06f, -0.00019840074f), z_72, 0.008333332f), z_72, -0.16666667f);
    let sine_75: f32 = fma(rest_4 * z_72, series_74, rest_4);
    let cosine_76: f32 = fma(z_72, series_73, 1.0f);
    let result_77: f32 = bitcast<f32>(bitcast<i32>(select(cosine_76, sine_75, (quarter_3 & 1) == 0)) ^ ((shl_i32(quarter_3, 30) ^ bitcast<i32>(a)) & opaque_i32(-2147483647 - 1, zero)));
    return result_77;
}

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

fn copysign_f32(a: f32, b: f32, zero: u32) -> f32 {
    let sign = bitcast<u32>(b) & (~0x7fffffffu + u32(zero));
    return bitcast<f32>((bitcast<u32>(a) & 0x7fffffffu) | sign);
}

fn atan2_f32(a: f32, b: f32, zero: u32) -> f32 {
    let steep_1: bool = opaque_f32(abs(a), zero) > abs(b);
    let side_2: f32 = abs(select(a, b, steep_1));
    let side_3: f32 = abs(select(b, a, steep_1));
    let scale_4: f32 = select(select(1.0f, 1.6777216e+07f, opaque_f32(side_3, zero) < 7.888609e-31f), 0.00390625f, opaque_f32(side_3, zero) > 1.2676506e+30f);
    let endless_5: bool = (bitcast<u32>(opaque_f32(side_3, zero)) << 1u) == 0xff000000u;
    let less_6: f32 = select(side_2 * scale_4, f32((bitcast<u32>(opaque_f32(side_2, zero)) << 1u) == 0xff000000u), endless_5);
    let more_7: f32 = select(side_3 * scale_4, 1.0f, endless_5 | (side_3 == 0.0f));
    let upper_8: bool = opaque_f32(less_6, zero) > opaque_f32(more_7 * 0.41421357f, zero);
    let t_9: f32 = div_f32(select(less_6, less_6 - more_7, upper_8), select(more_7, less_6 + more_7, upper_8), zero);
    let z_10: f32 = t_9 * t_9;
    let series_11: f32 = fma(fma(fma(fma(z_10, -0.0644672f, 0.107421584f), z_10, -0.1426381f), z_10, 0.19999537f), z_10, -0.3333333f);
    let angle_12: f32 = fma(t_9 * z_10, series_11, t_9) + select(0.0f, 0.7853982f, upper_8);
    let angle_13: f32 = select(angle_12, 1.5707964f - opaque_f32(angle_12, zero), steep_1);
    let result_14: f32 = select(copysign_f32(select(angle_13, 3.1415927f - angle_13, bitcast<i32>(b) < 0), a, zero), opaque_f32(bitcast_u32_f32(0x7fc00000u), zero), ((bitcast<u32>(b) << 1u) > 0xff000000u) | ((bitcast<u32>(a) << 1u) > 0xff000000u));
    return result_14;
}

@compute @workgroup_size(1, 1, 1)
fn angles_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    if (0 < x_shape0_1) {
        t_1 = x_1[x_offset_1];
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0.0f;
    }
    if (1 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 1];
    } else {
        failed = max(failed, 0xfe000003u);
        t_2 = 0.0f;
    }
    if (0 < x_shape0_1) {
        x_1[x_offset_1] = atan2_f32(sin_f32(t_1, zero), t_2, zero);
    } else {
        failed = max(failed, 0xfd000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 1u) - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        let fact_3: u32 = select(1u, 0u, number < 2u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_3, fact_2, at < 5), fact, at < 4), select(273u, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
