struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    w_shape0_1: i32,
    w_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read> w_1: array<i32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn dot4_i32(a: i32, b: i32, c: i32) -> i32 {
    return dot4I8Packed(u32(a), u32(b)) + c;
}

@compute @workgroup_size(4, 1, 1)
fn packed_bytes_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let w_shape0_1 = scalars.w_shape0_1;
    let w_offset_1 = scalars.w_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var t_2: i32 = 0;
    var t_3: i32 = 0;
    var t_4: i32 = 0;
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
        t_1 = 0;
    }
    if (i_1 < w_shape0_1) {
        t_2 = w_1[w_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfe000006u);
        t_2 = 0;
    }
    if (i_1 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfd000001u);
        t_3 = 0;
    }
    if (i_1 < w_shape0_1) {
        t_4 = w_1[w_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfc000006u);
        t_4 = 0;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = dot4_i32(t_1, t_2, dot4_i32(t_3, t_4 & 50529027, 0));
    } else {
        failed = max(failed, 0xfb000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(w_shape0_1), u32(x_shape0_1), number < 4u);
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
