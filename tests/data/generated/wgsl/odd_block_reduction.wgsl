struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> partials: array<f32, 22>;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

@compute @workgroup_size(5, 3, 1)
fn odd_block_reduction_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var failed_3: u32 = 0u;
    var at: i32 = 0;
    for (var turn_1: i32 = 0; turn_1 < 3; turn_1 += 1) {
        greatest = max(greatest, u32(turn_1));
        if (turn_1 < x_shape0_1) {
            t_1 = x_1[x_offset_1 + turn_1];
        } else {
            failed_2 = 0xff000001u;
            t_1 = 0.0f;
        }
        let thread: i32 = i32(local_index.y) * 5 + i32(local_index.x);
        partials[thread] = t_1;
        workgroupBarrier();
        if (thread < 2) {
            let partial: f32 = max_f32(max_f32(partials[thread + 12], max_f32(partials[thread], partials[thread + 2], zero), zero), max_f32(max_f32(partials[thread + 4], partials[thread + 6], zero), max_f32(partials[thread + 8], partials[thread + 10], zero), zero), zero);
            partials[15 + thread] = select(partial, max_f32(partial, partials[min(thread + 14, 14)], zero), thread < 1);
        }
        workgroupBarrier();
        let block_max_1: f32 = max_f32(partials[15], partials[16], zero);
        if (i32(local_index.x) < x_shape0_1) {
            x_1[x_offset_1 + i32(local_index.x)] = block_max_1;
        } else {
            failed_3 = 0xfe000005u;
        }
    }
    failed = max(failed, failed_2);
    failed = max(failed, failed_3);
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread_2: i32 = i32(block_index.x) * 5 + i32(local_index.x);
        let thread_3: i32 = i32(block_index.y) * 3 + i32(local_index.y);
        let fact: u32 = u32(thread_2);
        let fact_2: u32 = u32(thread_3);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = select(u32(i32(local_index.x)), u32(i32(greatest)), number < 4u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_4, fact_3, at < 6), fact_2, at < 5), select(select(fact, 274u, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 6, at == 0);
        }
    }
}
