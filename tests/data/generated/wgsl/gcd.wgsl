struct Scalars {
    a_1: i32,
    b_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> result_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn rem_i32(a: i32, b: i32) -> i32 {
    return a - (a / b) * b;
}

fn mod_i32(a: i32, b: i32) -> i32 {
    let rest = rem_i32(a, b);
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i32(0), (b == 0) | (b == -1));
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(1, 1, 1)
fn gcd_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let a_1 = scalars.a_1;
    let b_1 = scalars.b_1;
    let site_1 = scalars.site_1;
    var a_2: i32 = 0;
    var b_2: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    a_2 = a_1;
    b_2 = b_1;
    loop {
        if (!(b_2 != 0)) {
            break;
        }
        let t_1: i32 = b_2;
        let t_2: i32 = mod_i32(a_2, b_2);
        a_2 = t_1;
        b_2 = t_2;
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xff000001u);
        }
    }
    result_1[0] = a_2;
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfe000001u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(0u, site, at < 2));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 2, at == 0);
        }
    }
}
