struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

@compute @workgroup_size(8, 1, 1)
fn short_loop_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var total_1: f32 = 0.0f;
    var t_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 8 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    total_1 = 0.0f;
    for (var k_1: i32 = 0; k_1 < 3; k_1 += 1) {
        let index: i32 = i_1 + k_1;
        greatest = max(greatest, u32(index));
        if (u32(index) < u32(x_shape0_1)) {
            t_1 = x_1[x_offset_1 + index];
        } else {
            failed_2 = 0xff000001u;
            t_1 = 0.0f;
        }
        total_1 = total_1 + t_1;
    }
    failed = max(failed, failed_2);
    if (i_1 < out_shape0_1) {
        out_1[out_offset_1 + i_1] = total_1;
    } else {
        failed = max(failed, 0xfe000007u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 8 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(out_shape0_1), u32(x_shape0_1), number < 4u);
        let fact_3: u32 = select(u32(thread), u32(i32(greatest)), number < 4u);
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
