struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;
var<workgroup> partials: array<f32, 324>;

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
fn reduction_kernel(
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
    var total_1: f32 = 0.0f;
    var t_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let start_1: i32 = block_x_1 * 16384;
    total_1 = 0.0f;
    let end_1: i32 = start_1 + i32(local_index.x);
    let end_2: i32 = min(start_1 + 16384, x_shape0_1);
    let turns: i32 = turns_i32(end_1, end_2, 256);
    for (var turn: i32 = 0; turn < turns; turn += 1) {
        let i_1: i32 = end_1 + turn * 256;
        greatest = max(greatest, u32(i_1));
        if (i_1 >= 0) {
            t_1 = x_1[x_offset_1 + i_1];
        } else {
            failed_2 = 0xff000001u;
            t_1 = 0.0f;
        }
        total_1 = total_1 + t_1;
    }
    failed = max(failed, failed_2);
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfe000007u);
        }
    }
    partials[i32(local_index.x)] = total_1;
    workgroupBarrier();
    if (i32(local_index.x) < 32) {
        partials[256 + i32(local_index.x)] = partials[i32(local_index.x)] + partials[i32(local_index.x) + 32] + (partials[i32(local_index.x) + 64] + partials[i32(local_index.x) + 96]) + (partials[i32(local_index.x) + 128] + partials[i32(local_index.x) + 160] + (partials[i32(local_index.x) + 192] + partials[i32(local_index.x) + 224]));
    }
    workgroupBarrier();
    if (i32(local_index.x) < 4) {
        partials[288 + i32(local_index.x)] = partials[256 + i32(local_index.x)] + partials[256 + i32(local_index.x) + 4] + (partials[256 + i32(local_index.x) + 8] + partials[256 + i32(local_index.x) + 12]) + (partials[256 + i32(local_index.x) + 16] + partials[256 + i32(local_index.x) + 20] + (partials[256 + i32(local_index.x) + 24] + partials[256 + i32(local_index.x) + 28]));
    }
    workgroupBarrier();
    let block_sum_1: f32 = partials[288] + partials[289] + (partials[290] + partials[291]);
    total_1 = block_sum_1;
    if (i32(local_index.x) == 0) {
        if (0 < out_shape0_1) {
            let address = &out_1[out_offset_1];
            let operand: f32 = total_1;
            var old_2: u32 = atomicLoad(address);
            loop {
                let seen = atomicCompareExchangeWeak(address, old_2, bitcast<u32>(bitcast<f32>(old_2) + operand));
                if (seen.exchanged) { break; }
                old_2 = seen.old_value;
            }
        } else {
            failed = max(failed, 0xfd00000au);
        }
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfc000007u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = select(select(273u, 1u, number < 8u), 273u, number < 4u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(u32(out_shape0_1), u32(x_shape0_1), number < 8u);
        let fact_4: u32 = select(0u, u32(i32(greatest)), number < 8u);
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
