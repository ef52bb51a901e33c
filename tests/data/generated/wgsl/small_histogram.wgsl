struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    counts_shape0_1: i32,
    counts_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts_1: array<atomic<i32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

@compute @workgroup_size(16, 1, 1)
fn small_histogram_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let counts_shape0_1 = scalars.counts_shape0_1;
    let counts_offset_1 = scalars.counts_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var failed: u32 = 0u;
    var bad_index: i32 = 0;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 16 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (global_x_1 < x_shape0_1) {
        let at_2: u32 = u32(x_offset_1 + global_x_1);
        t_1 = i32(extractBits(x_1[at_2 / 4u], (at_2 % 4u) * 8u, 8u));
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0;
    }
    if (t_1 < counts_shape0_1) {
        atomicAdd(&counts_1[counts_offset_1 + t_1], 1);
    } else {
        bad_index = select(bad_index, t_1, failed < 0xfe000006u);
        failed = max(failed, 0xfe000006u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 16 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(counts_shape0_1), u32(x_shape0_1), number < 4u);
        let fact_3: u32 = select(u32(bad_index), u32(thread), number < 4u);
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
