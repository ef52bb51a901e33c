enable f16;

struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f16>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> partials: array<f32, 644>;

fn to_float16_f32(a: f32) -> f32 {
    let sign = bitcast<u32>(a) & 0x80000000u;
    let size = bitcast<u32>(a) ^ sign;
    let normal = (size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u;
    let tiny = bitcast<u32>(round(abs(a) * 16777216.0f) * 5.9604645e-08f);
    let huge = select(0x7f800000u, 0x7fc00000u, size > 0x7f800000u);
    return bitcast<f32>(sign | select(select(normal, tiny, size < 0x38800000u), huge, size >= 0x477ff000u));
}

@compute @workgroup_size(512, 1, 1)
fn large_block_reduction_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var block_sum_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 512 + i32(local_index.x);
    if (global_x_1 < x_shape0_1) {
        t_1 = f32(x_1[x_offset_1 + global_x_1]);
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0.0f;
    }
    partials[i32(local_index.x)] = t_1;
    workgroupBarrier();
    if (i32(local_index.x) < 64) {
        partials[512 + i32(local_index.x)] = partials[i32(local_index.x)] + partials[i32(local_index.x) + 64] + (partials[i32(local_index.x) + 128] + partials[i32(local_index.x) + 192]) + (partials[i32(local_index.x) + 256] + partials[i32(local_index.x) + 320] + (partials[i32(local_index.x) + 384] + partials[i32(local_index.x) + 448]));
    }
    workgroupBarrier();
    if (i32(local_index.x) < 8) {
        partials[576 + i32(local_index.x)] = partials[512 + i32(local_index.x)] + partials[512 + i32(local_index.x) + 8] + (partials[512 + i32(local_index.x) + 16] + partials[512 + i32(local_index.x) + 24]) + (partials[512 + i32(local_index.x) + 32] + partials[512 + i32(local_index.x) + 40] + (partials[512 + i32(local_index.x) + 48] + partials[512 + i32(local_index.x) + 56]));
    }
    workgroupBarrier();
    block_sum_1 = partials[576] + partials[577] + (partials[578] + partials[579]) + (partials[580] + partials[581] + (partials[582] + partials[583]));
    block_sum_1 = to_float16_f32(block_sum_1);
    if (global_x_1 < x_shape0_1) {
        x_1[x_offset_1 + global_x_1] = f16(block_sum_1);
    } else {
        failed = max(failed, 0xfe000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 512 + i32(local_index.x);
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
