struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i64>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn rem_i64(a: i64, b: i64) -> i64 {
    return a - (a / b) * b;
}

fn mod_i64(a: i64, b: i64) -> i64 {
    let rest = rem_i64(a, b);
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i64(0), (b == 0) | (b == -1));
}

fn shl_i64(a: i64, b: i64) -> i64 {
    return select(i64(0), a << u32(b), u64(b) < 64);
}

fn opaque_i64(a: i64, zero: u32) -> i64 {
    return bitcast<i64>(bitcast<u64>(a) + u64(zero) * 0x100000001lu);
}

@compute @workgroup_size(256, 1, 1)
fn wide_signs_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i64 = 0li;
    var t_2: i64 = 0li;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    if (0 < x_shape0_1) {
        t_1 = x_1[x_offset_1];
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0li;
    }
    let a_1: i64 = mod_i64(t_1, 1000li);
    if (2 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + 2];
    } else {
        failed = max(failed, 0xfe000006u);
        t_2 = 0li;
    }
    if (1 < x_shape0_1) {
        x_1[x_offset_1 + 1] = select(0li, a_1 + a_1, opaque_i64(shl_i64(a_1, 60li), zero) >= opaque_i64(t_2, zero));
    } else {
        failed = max(failed, 0xfd00000au);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        let fact_3: u32 = select(select(1u, 2u, number < 8u), 0u, number < 4u);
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
