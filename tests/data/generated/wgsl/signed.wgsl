struct Scalars {
    n_1: i32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn rem_i32(a: i32, b: i32) -> i32 {
    return a - (a / b) * b;
}

fn floordiv_i32(a: i32, b: i32) -> i32 {
    let rest = rem_i32(a, b);
    return select(a / b - i32((rest != 0) & ((rest ^ b) < 0)), i32(0), b == 0);
}

fn mod_i32(a: i32, b: i32) -> i32 {
    let rest = rem_i32(a, b);
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i32(0), (b == 0) | (b == -1));
}

fn opaque_i32(a: i32, zero: u32) -> i32 {
    return bitcast<i32>(bitcast<u32>(a) + zero);
}

fn neg_i32(a: i32, zero: u32) -> i32 {
    return opaque_i32(i32(0), zero) - a;
}

fn abs_i32(a: i32, zero: u32) -> i32 {
    return opaque_i32(abs(a), zero);
}

fn shl_i32(a: i32, b: i32) -> i32 {
    return select(i32(0), a << u32(b), u32(b) < 32);
}

fn shr_i32(a: i32, b: i32) -> i32 {
    return a >> u32(min(u32(b), u32(32 - 1)));
}

@compute @workgroup_size(4, 1, 1)
fn signed_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var a_1: i32 = 0;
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
        a_1 = 0;
    }
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = neg_i32(floordiv_i32(a_1, n_1) + mod_i32(a_1, n_1), zero) + abs_i32(a_1, zero) + shl_i32(a_1, n_1) + shr_i32(a_1, n_1) + countOneBits(a_1) + countLeadingZeros(a_1) + max(max(a_1, neg_i32(n_1, zero)), 3) + i_1 / 3;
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
