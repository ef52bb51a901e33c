struct Scalars {
    a_1: f32,
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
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
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    let opaque: f32 = opaque_f32(a_1, zero);
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    total_1 = opaque;
    for (var k_1: i32 = 0; k_1 < 20; k_1 += 1) {
        greatest = max(greatest, u32(k_1));
        if (k_1 < x_shape0_1) {
            let address = &x_1[x_offset_1 + k_1];
            let operand: f32 = 1.0f;
            var old_2: u32 = atomicLoad(address);
            loop {
                let seen = atomicCompareExchangeWeak(address, old_2, bitcast<u32>(bitcast<f32>(old_2) + operand));
                if (seen.exchanged) { break; }
                old_2 = seen.old_value;
            }
        } else {
            failed_2 = 0xff000001u;
        }
        total_1 = total_1 * total_1 + opaque;
    }
    failed = max(failed, failed_2);
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfe000006u);
        }
    }
    if (20 < x_shape0_1) {
        atomicStore(&x_1[x_offset_1 + 20], bitcast<u32>(total_1));
    } else {
        failed = max(failed, 0xfd00000bu);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfc000006u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = select(select(273u, 1u, number < 8u), 273u, number < 4u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = select(20u, u32(i32(greatest)), number < 8u);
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
