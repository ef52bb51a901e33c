struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<atomic<i32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<atomic<i32>, 256>;

fn turns_i32(a: i32, b: i32, c: i32) -> i32 {
    if (c > 0 && a < b) { return i32((u32(b) - u32(a) - 1) / u32(c) + 1); }
    if (c != 0 && !(c > 0) && a > b) { return i32((u32(a) - u32(b) - 1) / (u32(0) - u32(c)) + 1); }
    return i32(0);
}

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(256, 1, 1)
fn histogram_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var t_2: i32 = 0;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var greatest_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var at: i32 = 0;
    atomicStore(&shared_1[i32(local_index.x)], 0);
    workgroupBarrier();
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let t_1: i32 = i32(local_index.x);
    let start_1: i32 = block_x_1 * 16384;
    let end_1: i32 = start_1 + t_1;
    let end_2: i32 = min(start_1 + 16384, x_shape0_1);
    let turns: i32 = turns_i32(end_1, end_2, 256);
    for (var turn: i32 = 0; turn < turns; turn += 1) {
        let i_1: i32 = end_1 + turn * 256;
        greatest = max(greatest, u32(i_1));
        if (i_1 >= 0) {
            t_2 = x_1[x_offset_1 + i_1];
        } else {
            failed_2 = 0xff000001u;
            t_2 = 0;
        }
        greatest_2 = max(greatest_2, u32(t_2));
        if (u32(t_2) < 256u) {
            atomicAdd(&shared_1[t_2], 1);
        } else {
            failed_3 = 0xfe00000au;
        }
    }
    failed = max(failed, failed_2);
    failed = max(failed, failed_3);
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfd000013u);
        }
    }
    workgroupBarrier();
    let t_3: i32 = atomicLoad(&shared_1[t_1]);
    if (t_1 < out_shape0_1) {
        atomicAdd(&out_1[out_offset_1 + t_1], t_3);
    } else {
        failed = max(failed, 0xfc00001du);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfb000013u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = select(select(273u, 1u, number < 24u), 273u, number < 16u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(select(u32(out_shape0_1), 256u, number < 24u), u32(x_shape0_1), number < 8u);
        let fact_4: u32 = select(select(u32(i32(local_index.x)), u32(i32(greatest_2)), number < 24u), u32(i32(greatest)), number < 8u);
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
