struct Scalars {
    a_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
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
fn loops_that_retry_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let a_1 = scalars.a_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var total_1: f32 = 0.0f;
    var failed: u32 = 0u;
    let opaque: f32 = opaque_f32(a_1, zero);
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    total_1 = opaque;
    for (var k_1: i32 = 0; k_1 < 20; k_1 += 1) {
        if (k_1 < x_shape0_1) {
            let address = &x_1[x_offset_1 + k_1];
            let operand: f32 = 1.0f;
            var old: u32 = atomicLoad(address);
            loop {
                let seen = atomicCompareExchangeWeak(address, old, bitcast<u32>(bitcast<f32>(old) + operand));
                if (seen.exchanged) { break; }
                old = seen.old_value;
            }
        } else {
            failed = 1u;
        }
        total_1 = total_1 * total_1 + opaque;
    }
    if (failed == 0u) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = 2u;
        }
    }
    if (20 < x_shape0_1) {
        atomicStore(&x_1[x_offset_1 + 20], bitcast<u32>(total_1));
    } else {
        failed = 3u;
    }
    if (failed == 0u) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = 2u;
        }
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
