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

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

fn copysign_f32(a: f32, b: f32, zero: u32) -> f32 {
    let sign = bitcast<u32>(b) & (~0x7fffffffu + u32(zero));
    return bitcast<f32>((bitcast<u32>(a) & 0x7fffffffu) | sign);
}

fn tanh_f32(a: f32, zero: u32) -> f32 {
    let size_1: f32 = abs(a);
    let z_2: f32 = a * a;
    let twice_3: f32 = 2.0f * select(size_1, 20.0f, opaque_f32(size_1, zero) > 20.0f);
    let n_4: f32 = round(twice_3 * 1.442695f);
    let rest_5: f32 = opaque_f32(fma(n_4, -3.1946183e-05f, opaque_f32(fma(n_4, -0.69311523f, twice_3), zero)), zero);
    let series_6: f32 = fma(fma(fma(fma(rest_5, 0.0013926268f, 0.008363247f), rest_5, 0.041666552f), rest_5, 0.16666576f), rest_5, 0.5f);
    let both_7: i32 = bitcast<i32>(n_4 + 1.2583166e+07f);
    let half_8: i32 = both_7 >> 1u;
    let series_9: f32 = fma(fma(fma(fma(z_2, -0.0060946415f, 0.020995755f), z_2, -0.05385061f), z_2, 0.13332768f), z_2, -0.33333328f);
    let result_10: f32 = copysign_f32(select(1.0f - div_f32(2.0f, opaque_f32(opaque_f32((1.0f + fma(rest_5 * rest_5, series_6, rest_5)) * bitcast<f32>(shl_i32(half_8, 23)), zero) * bitcast<f32>(shl_i32(both_7 - half_8, 23)), zero) + 1.0f, zero), fma(size_1 * z_2, series_9, size_1), opaque_f32(size_1, zero) < 0.625f), a, zero);
    return result_10;
}

fn bitcast_u32_f32(a: u32) -> f32 {
    return bitcast<f32>(a);
}

fn log_f32(a: f32, zero: u32) -> f32 {
    let tiny_1: bool = opaque_f32(a, zero) < 1.1754944e-38f;
    let bits_2: i32 = bitcast<i32>(select(a, a * 8.388608e+06f, tiny_1)) - 1060439283;
    let e_3: f32 = f32(bits_2 >> 23u) - select(0.0f, 23.0f, tiny_1);
    let m_4: f32 = bitcast<f32>((bits_2 & 8388607) + 1060439283);
    let f_5: f32 = opaque_f32(m_4 - 1.0f, zero);
    let s_6: f32 = div_f32(f_5, m_4 + 1.0f, zero);
    let z_7: f32 = s_6 * s_6;
    let series_8: f32 = fma(fma(z_7, 0.29580045f, 0.39988777f), z_7, 0.66666687f);
    let result_9: f32 = select(select(select(a, opaque_f32(bitcast_u32_f32(0x7fc00000u), zero), opaque_f32(a, zero) < 0.0f), opaque_f32(bitcast_u32_f32(0xff800000u), zero), a == 0.0f), fma(e_3, 0.69311523f, fma(e_3, 3.1946183e-05f, f_5 - s_6 * (f_5 - z_7 * series_8))), (opaque_f32(a, zero) > 0.0f) & (opaque_f32(a, zero) < opaque_f32(bitcast_u32_f32(0x7f800000u), zero)));
    return result_9;
}

fn erf_f32(a: f32, zero: u32) -> f32 {
    let size_1: f32 = abs(a);
    let x_2: f32 = select(select(size_1, 6.0f, opaque_f32(size_1, zero) > 6.0f), -6.0f, opaque_f32(size_1, zero) < -6.0f);
    let z_3: f32 = x_2 * x_2;
    let t_4: f32 = div_f32(x_2 - 2.5f, x_2 + 2.5f, zero);
    let minus_5: f32 = -z_3;
    let n_6: f32 = round(minus_5 * 1.442695f);
    let rest_7: f32 = opaque_f32(fma(n_6, -3.1946183e-05f, opaque_f32(fma(n_6, -0.69311523f, minus_5), zero)), zero);
    let series_8: f32 = fma(fma(fma(fma(rest_7, 0.0013926268f, 0.008363247f), rest_7, 0.041666552f), rest_7, 0.16666576f), rest_7, 0.5f);
    let both_9: i32 = bitcast<i32>(n_6 + 1.2583166e+07f);
    let half_10: i32 = both_9 >> 1u;
    let series_11: f32 = fma(fma(fma(fma(fma(fma(fma(t_4, 0.00081702595f, -0.0025641418f), t_4, -0.003984926f), t_4, 0.039913945f), t_4, -0.12503351f), t_4, 0.25171348f), t_4, -0.37173674f), t_4, 0.21080637f);
    let series_12: f32 = fma(fma(fma(fma(fma(fma(z_3, 7.875875e-05f, -0.00080168643f), z_3, 0.0051890872f), z_3, -0.026854211f), z_3, 0.11283594f), z_3, -0.37612626f), z_3, 0.12837917f);
    let result_13: f32 = copysign_f32(select(1.0f - opaque_f32(opaque_f32((1.0f + fma(rest_7 * rest_7, series_8, rest_7)) * bitcast<f32>(shl_i32(half_10, 23)), zero) * bitcast<f32>(shl_i32(both_9 - half_10, 23)), zero) * series_11, fma(x_2, series_12, x_2), opaque_f32(x_2, zero) < 1.0f), a, zero);
    return result_13;
}

@compute @workgroup_size(1, 1, 1)
fn exponentials_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var t_3: f32 = 0.0f;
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
    if (2 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + 2];
    } else {
        failed = max(failed, 0xfd000005u);
        t_3 = 0.0f;
    }
    if (0 < x_shape0_1) {
        x_1[x_offset_1] = tanh_f32(t_1, zero) + log_f32(t_2, zero) + erf_f32(t_3, zero);
    } else {
        failed = max(failed, 0xfc000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 1u) - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        let fact_3: u32 = select(select(2u, 1u, number < 4u), 0u, number < 2u);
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
