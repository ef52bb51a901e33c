struct Scalars {
    counts_shape0_1: i32,
    counts_offset_1: i32,
    top_shape0_1: i32,
    top_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> counts_1: array<atomic<i32>>;
@group(0) @binding(1) var<storage, read_write> top_1: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> out_1: array<i32>;
@group(0) @binding(3) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(4) var<uniform> scalars: Scalars;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

@compute @workgroup_size(4, 1, 1)
fn atomics_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let counts_shape0_1 = scalars.counts_shape0_1;
    let counts_offset_1 = scalars.counts_offset_1;
    let top_shape0_1 = scalars.top_shape0_1;
    let top_offset_1 = scalars.top_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var old_3: i32 = 0;
    var old_4: i32 = 0;
    var old_5: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (global_x_1 >= threads_x_1) {
        return;
    }
    let i_1: i32 = global_x_1;
    if (0 < top_shape0_1) {
        let address = &top_1[top_offset_1];
        let operand: f32 = f32(i_1);
        var old_2: u32 = atomicLoad(address);
        loop {
            let seen = atomicCompareExchangeWeak(address, old_2, bitcast<u32>(max_f32(bitcast<f32>(old_2), operand, zero)));
            if (seen.exchanged) { break; }
            old_2 = seen.old_value;
        }
    } else {
        failed = max(failed, 0xff000001u);
    }
    if (1 < top_shape0_1) {
        atomicExchange(&top_1[top_offset_1 + 1], bitcast<u32>(2.0f));
    } else {
        failed = max(failed, 0xfe00000au);
    }
    if (0 < counts_shape0_1) {
        let address_2 = &counts_1[counts_offset_1];
        let operand_2: i32 = 0;
        let operand_3: i32 = i_1;
        var old_6: i32 = operand_2;
        loop {
            let seen_2 = atomicCompareExchangeWeak(address_2, operand_2, operand_3);
            old_6 = seen_2.old_value;
            if (seen_2.exchanged || old_6 != operand_2) { break; }
        }
        old_3 = old_6;
    } else {
        failed = max(failed, 0xfd000013u);
        old_3 = 0;
    }
    if (1 < counts_shape0_1) {
        old_4 = atomicMin(&counts_1[counts_offset_1 + 1], i_1);
    } else {
        failed = max(failed, 0xfc00001bu);
        old_4 = 0;
    }
    if (2 < counts_shape0_1) {
        old_5 = atomicXor(&counts_1[counts_offset_1 + 2], i_1);
    } else {
        failed = max(failed, 0xfb000023u);
        old_5 = 0;
    }
    if (i_1 < out_shape0_1) {
        out_1[out_offset_1 + i_1] = old_3 + old_4 + old_5;
    } else {
        failed = max(failed, 0xfa00002cu);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(select(select(u32(out_shape0_1), u32(counts_shape0_1), number < 40u), u32(counts_shape0_1), number < 32u), select(select(u32(counts_shape0_1), u32(top_shape0_1), number < 16u), u32(top_shape0_1), number < 8u), number < 24u);
        let fact_3: u32 = select(select(select(u32(thread), 2u, number < 40u), 1u, number < 32u), select(select(0u, 1u, number < 16u), 0u, number < 8u), number < 24u);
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
