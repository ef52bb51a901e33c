struct Scalars {
    n_1: u32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<u32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn floordiv_u32(a: u32, b: u32) -> u32 {
    return select(a / b, 0u, b == 0u);
}

fn mod_u32(a: u32, b: u32) -> u32 {
    return a % b;
}

fn shl_u32(a: u32, b: u32) -> u32 {
    return select(u32(0), a << u32(b), u32(b) < 32);
}

fn shr_u32(a: u32, b: u32) -> u32 {
    return select(0u, a >> b, b < 32u);
}

@compute @workgroup_size(4, 1, 1)
fn unsigned_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var a_1: u32 = 0u;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (i_1 < x_shape0_1) {
        a_1 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xff000001u);
        a_1 = 0u;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = ((floordiv_u32(a_1, n_1) + mod_u32(a_1, n_1) - shl_u32(a_1, n_1)) ^ shr_u32(a_1, n_1)) | (min(~a_1, n_1) + (a_1 >> 3u) + a_1 % 7u);
    } else {
        failed = max(failed, 0xfe000002u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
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
