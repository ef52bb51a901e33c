struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

@compute @workgroup_size(4, 1, 1)
fn chain_of_branches_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var t_6: i32 = 0;
    var t_7: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 == 0) {
        if (i_1 < x_shape0_1) {
            t_1 = x_1[x_offset_1 + i_1];
        } else {
            failed = max(failed, 0xff000002u);
            t_1 = 0;
        }
        let t_2: bool = u32(t_1) < 3u;
        if (!t_2) {
            failed = max(failed, 0xfe000009u);
        }
        let t_3: bool = t_1 < 2;
        let t_4: bool = t_1 < 1;
        let t_5: bool = t_2;
        if (i_1 < x_shape0_1) {
            x_1[x_offset_1 + i_1] = select(0, select(select(4, 1, t_3), 3, t_4), t_5);
        } else {
            failed = max(failed, 0xfd000002u);
        }
    } else if (i_1 < 5) {
        if (i_1 < x_shape0_1) {
            t_6 = x_1[x_offset_1 + i_1];
        } else {
            failed = max(failed, 0xfc000004u);
            t_6 = 0;
        }
        if (!(t_6 > 0)) {
            failed = max(failed, 0xfb00000bu);
        }
    } else {
        if (i_1 < x_shape0_1) {
            t_7 = x_1[x_offset_1 + i_1];
        } else {
            failed = max(failed, 0xfa000006u);
            t_7 = 0;
        }
        if (!(t_7 >= 0)) {
            failed = max(failed, 0xf900000du);
        }
        if (i_1 < x_shape0_1) {
            x_1[x_offset_1 + i_1] = shl_i32(1, t_7);
        } else {
            failed = max(failed, 0xf8000006u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = select(1u, 273u, number < 8u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_4, fact_3, at < 5), fact_2, at < 4), select(fact, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
