struct Scalars {
    on_1: u32,
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    flags_shape0_1: i32,
    flags_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(2) var<storage, read_write> flags_1: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(4) var<uniform> scalars: Scalars;

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn saturate_f32_i32(a: f32) -> i32 {
    return select(select(select(i32(a), -2147483647 - 1, a <= -2.1474836e+09f), 2147483647, a >= 2.1474836e+09f), i32(0), isnan_f32(a));
}

fn saturate_f32_u32(a: f32) -> u32 {
    return select(select(select(u32(a), 0u, a <= 0.0f), 0xffffffffu, a >= 4.2949673e+09f), u32(0), isnan_f32(a));
}

@compute @workgroup_size(4, 1, 1)
fn casts_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let on_1 = scalars.on_1 != 0u;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let flags_shape0_1 = scalars.flags_shape0_1;
    let flags_offset_1 = scalars.flags_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var t_3: f32 = 0.0f;
    var t_4: bool = false;
    var t_5: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 < x_shape0_1) {
        t_1 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0.0f;
    }
    if (i_1 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfe000001u);
        t_2 = 0.0f;
    }
    if (i_1 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfd000001u);
        t_3 = 0.0f;
    }
    if (i_1 < flags_shape0_1) {
        let at_2: u32 = u32(flags_offset_1 + i_1);
        t_4 = extractBits(atomicLoad(&flags_1[at_2 / 4u]), (at_2 % 4u) * 8u, 8u) != 0u;
    } else {
        failed = max(failed, 0xfc00000au);
        t_4 = false;
    }
    if (i_1 < out_shape0_1) {
        out_1[out_offset_1 + i_1] = saturate_f32_i32(t_1) + i32(saturate_f32_u32(t_2)) + min(max(saturate_f32_i32(t_3), 0), 255) + i32(t_4 == on_1);
    } else {
        failed = max(failed, 0xfb000013u);
    }
    if (i_1 < x_shape0_1) {
        t_5 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfa000004u);
        t_5 = 0.0f;
    }
    if (i_1 < flags_shape0_1) {
        let at_3: u32 = u32(flags_offset_1 + i_1);
        let value: bool = !(t_5 == 0.0f);
        let bits: u32 = (u32(value) & 0xffu) << ((at_3 % 4u) * 8u);
        atomicAnd(&flags_1[at_3 / 4u], bits | ~(0xffu << ((at_3 % 4u) * 8u)));
        atomicOr(&flags_1[at_3 / 4u], bits);
    } else {
        failed = max(failed, 0xf900000du);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(select(u32(out_shape0_1), u32(flags_shape0_1), number < 16u), u32(x_shape0_1), number < 8u);
        let fact_3: u32 = u32(thread);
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
