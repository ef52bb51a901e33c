struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    y_shape0_1: i32,
    y_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<u32>;
@group(0) @binding(1) var<storage, read_write> y_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn copysign_f32(a: f32, b: f32, zero: u32) -> f32 {
    let sign = bitcast<u32>(b) & (~0x7fffffffu + u32(zero));
    return bitcast<f32>((bitcast<u32>(a) & 0x7fffffffu) | sign);
}

@compute @workgroup_size(4, 1, 1)
fn merged_bits_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let y_shape0_1 = scalars.y_shape0_1;
    let y_offset_1 = scalars.y_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: u32 = 0u;
    var t_2: u32 = 0u;
    var t_3: f32 = 0.0f;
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
        t_1 = 0u;
    }
    let index: i32 = i_1 + 1;
    if (index < x_shape0_1) {
        t_2 = x_1[x_offset_1 + index];
    } else {
        failed = max(failed, 0xfe000005u);
        t_2 = 0u;
    }
    let a_1: u32 = t_1;
    let b_1: u32 = t_2;
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = select(b_1, (a_1 & opaque_u32(65280u, zero)) | (b_1 & opaque_u32(0xffff00ffu, zero)), a_1 < b_1);
    } else {
        failed = max(failed, 0xfd000002u);
    }
    if (i_1 < y_shape0_1) {
        t_3 = y_1[y_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfc00000bu);
        t_3 = 0.0f;
    }
    if (i_1 < y_shape0_1) {
        y_1[y_offset_1 + i_1] = copysign_f32(t_3, bitcast<f32>(a_1), zero);
    } else {
        failed = max(failed, 0xfb00000bu);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(select(u32(y_shape0_1), u32(x_shape0_1), number < 8u), u32(x_shape0_1), number < 4u);
        let fact_3: u32 = select(select(u32(thread), u32(thread + 1), number < 8u), u32(thread), number < 4u);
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
