struct Scalars {
    a_1: i32,
    b_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> result_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn mod_i32(a: i32, b: i32) -> i32 {
    let rest = a - (a / b) * b;
    return select(select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0)), i32(0), (b == 0) | (b == -1));
}

// lavapipe allows a thread 65,535 turns in all, and from then on ends every loop after its first.
const LOOPS_MAY_BE_CUT = true;

fn loops_were_cut(few: u32) -> bool {
    if (!LOOPS_MAY_BE_CUT) { return false; }
    var turns = 0u;
    while (turns < few) { turns++; }
    return turns < few;
}

@compute @workgroup_size(1, 1, 1)
fn gcd_kernel() {
    let a_1 = scalars.a_1;
    let b_1 = scalars.b_1;
    let site_1 = scalars.site_1;
    var a_2: i32 = 0;
    var b_2: i32 = 0;
    var failed: u32 = 0u;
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
    if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
        failed = 1u;
    }
    result_1[0] = a_2;
    if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
        failed = 1u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
