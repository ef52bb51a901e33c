struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    words_shape0_1: i32,
    words_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> words_1: array<u32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn sqrt_f32(a: f32, zero: u32) -> f32 {
    return opaque_f32(sqrt(a), zero);
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn neg_u32(a: u32, zero: u32) -> u32 {
    return opaque_u32(u32(0), zero) - a;
}

@compute @workgroup_size(256, 1, 1)
fn cancellations_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let words_shape0_1 = scalars.words_shape0_1;
    let words_offset_1 = scalars.words_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var a_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var t_3: f32 = 0.0f;
    var t_5: u32 = 0u;
    var t_6: u32 = 0u;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        a_1 = x_1[x_offset_1];
    } else {
        failed = max(failed, 0xff000001u);
        a_1 = 0.0f;
    }
    if (3 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 3];
    } else {
        failed = max(failed, 0xfe00000au);
        t_2 = 0.0f;
    }
    if (3 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + 3];
    } else {
        failed = max(failed, 0xfd00000au);
        t_3 = 0.0f;
    }
    if (1 < x_shape0_1) {
        x_1[x_offset_1 + 1] = opaque_f32(t_2, zero) - t_3;
    } else {
        failed = max(failed, 0xfc000012u);
    }
    if (2 < x_shape0_1) {
        x_1[x_offset_1 + 2] = opaque_f32(a_1, zero) + -a_1;
    } else {
        failed = max(failed, 0xfb00001au);
    }
    let t_4: f32 = sqrt_f32(a_1, zero);
    if (4 < x_shape0_1) {
        x_1[x_offset_1 + 4] = t_4 * t_4;
    } else {
        failed = max(failed, 0xfa000023u);
    }
    if (5 < x_shape0_1) {
        x_1[x_offset_1 + 5] = a_1 * 1e+18f * opaque_f32(1e+30f, zero);
    } else {
        failed = max(failed, 0xf900002bu);
    }
    if (1 < words_shape0_1) {
        t_5 = words_1[words_offset_1 + 1];
    } else {
        failed = max(failed, 0xf8000034u);
        t_5 = 0u;
    }
    if (2 < words_shape0_1) {
        t_6 = words_1[words_offset_1 + 2];
    } else {
        failed = max(failed, 0xf700003cu);
        t_6 = 0u;
    }
    if (0 < words_shape0_1) {
        words_1[words_offset_1] = max(max(neg_u32(t_5, zero), t_6), 3u);
    } else {
        failed = max(failed, 0xf6000044u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(select(u32(words_shape0_1), u32(x_shape0_1), number < 48u), u32(x_shape0_1), number < 32u);
        let fact_3: u32 = select(select(select(select(0u, 2u, number < 64u), 1u, number < 56u), select(5u, 4u, number < 40u), number < 48u), select(select(2u, 1u, number < 24u), select(3u, 0u, number < 8u), number < 16u), number < 32u);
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
