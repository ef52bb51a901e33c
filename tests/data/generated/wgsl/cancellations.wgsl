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
@group(0) @binding(2) var<storage, read_write> status_1: array<u32>;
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
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        a_1 = x_1[x_offset_1];
    } else {
        a_1 = 0.0f;
        failed = 1u;
    }
    if (3 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 3];
    } else {
        t_2 = 0.0f;
        failed = 2u;
    }
    if (3 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + 3];
    } else {
        t_3 = 0.0f;
        failed = 2u;
    }
    if (1 < x_shape0_1) {
        x_1[x_offset_1 + 1] = opaque_f32(t_2, zero) - t_3;
    } else {
        failed = 2u;
    }
    if (2 < x_shape0_1) {
        x_1[x_offset_1 + 2] = opaque_f32(a_1, zero) + -a_1;
    } else {
        failed = 2u;
    }
    let t_4: f32 = sqrt_f32(a_1, zero);
    if (4 < x_shape0_1) {
        x_1[x_offset_1 + 4] = t_4 * t_4;
    } else {
        failed = 3u;
    }
    if (5 < x_shape0_1) {
        x_1[x_offset_1 + 5] = a_1 * 1e+18f * opaque_f32(1e+30f, zero);
    } else {
        failed = 3u;
    }
    if (1 < words_shape0_1) {
        t_5 = words_1[words_offset_1 + 1];
    } else {
        t_5 = 0u;
        failed = 4u;
    }
    if (2 < words_shape0_1) {
        t_6 = words_1[words_offset_1 + 2];
    } else {
        t_6 = 0u;
        failed = 4u;
    }
    if (0 < words_shape0_1) {
        words_1[words_offset_1] = max(max(neg_u32(t_5, zero), t_6), 3u);
    } else {
        failed = 4u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
