struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> partials: array<i32, 164>;

@compute @workgroup_size(128, 1, 1)
fn group_reductions_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var t_2: i32 = 0;
    var t_3: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let i_1: i32 = block_x_1 * 128 + i32(local_index.x);
    if (i_1 < x_shape0_1) {
        t_1 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0;
    }
    partials[i32(local_index.x)] = t_1;
    workgroupBarrier();
    let partial: i32 = partials[(i32(local_index.x) / 8) * 8] + partials[(i32(local_index.x) / 8) * 8 + 1] + (partials[(i32(local_index.x) / 8) * 8 + 2] + partials[(i32(local_index.x) / 8) * 8 + 3]) + (partials[(i32(local_index.x) / 8) * 8 + 4] + partials[(i32(local_index.x) / 8) * 8 + 5] + (partials[(i32(local_index.x) / 8) * 8 + 6] + partials[(i32(local_index.x) / 8) * 8 + 7]));
    workgroupBarrier();
    let block_sum_1: i32 = partial;
    if (i_1 < x_shape0_1) {
        t_2 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfe000001u);
        t_2 = 0;
    }
    partials[i32(local_index.x)] = t_2;
    workgroupBarrier();
    if (i32(local_index.x) % 64 < 8) {
        partials[(i32(local_index.x) / 64) * 8 + 128 + i32(local_index.x) % 64] = max(max(max(partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64], partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 8]), max(partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 16], partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 24])), max(max(partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 32], partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 40]), max(partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 48], partials[(i32(local_index.x) / 64) * 64 + i32(local_index.x) % 64 + 56])));
    }
    workgroupBarrier();
    let block_max_1: i32 = max(max(max(partials[(i32(local_index.x) / 64) * 8 + 128], partials[(i32(local_index.x) / 64) * 8 + 128 + 1]), max(partials[(i32(local_index.x) / 64) * 8 + 128 + 2], partials[(i32(local_index.x) / 64) * 8 + 128 + 3])), max(max(partials[(i32(local_index.x) / 64) * 8 + 128 + 4], partials[(i32(local_index.x) / 64) * 8 + 128 + 5]), max(partials[(i32(local_index.x) / 64) * 8 + 128 + 6], partials[(i32(local_index.x) / 64) * 8 + 128 + 7])));
    if (i_1 < x_shape0_1) {
        t_3 = x_1[x_offset_1 + i_1];
    } else {
        failed = max(failed, 0xfd000001u);
        t_3 = 0;
    }
    partials[i32(local_index.x)] = t_3;
    workgroupBarrier();
    if (i32(local_index.x) < 16) {
        partials[128 + i32(local_index.x)] = min(min(min(partials[i32(local_index.x)], partials[i32(local_index.x) + 16]), min(partials[i32(local_index.x) + 32], partials[i32(local_index.x) + 48])), min(min(partials[i32(local_index.x) + 64], partials[i32(local_index.x) + 80]), min(partials[i32(local_index.x) + 96], partials[i32(local_index.x) + 112])));
    }
    workgroupBarrier();
    if (i32(local_index.x) < 2) {
        partials[144 + i32(local_index.x)] = min(min(min(partials[128 + i32(local_index.x)], partials[128 + i32(local_index.x) + 2]), min(partials[128 + i32(local_index.x) + 4], partials[128 + i32(local_index.x) + 6])), min(min(partials[128 + i32(local_index.x) + 8], partials[128 + i32(local_index.x) + 10]), min(partials[128 + i32(local_index.x) + 12], partials[128 + i32(local_index.x) + 14])));
    }
    workgroupBarrier();
    let block_min_1: i32 = min(partials[144], partials[145]);
    if (i_1 < x_shape0_1) {
        x_1[x_offset_1 + i_1] = block_sum_1 + block_max_1 + block_min_1;
    } else {
        failed = max(failed, 0xfc000001u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + number - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 128 + i32(local_index.x);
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
