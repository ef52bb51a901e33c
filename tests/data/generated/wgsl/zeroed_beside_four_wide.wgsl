struct Scalars {
    n_1: i32,
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<array<f32, 16>, 16>;

@compute @workgroup_size(64, 1, 1)
fn zeroed_beside_four_wide_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_2: f32 = 0.0f;
    var t_3: f32 = 0.0f;
    var t_4: f32 = 0.0f;
    var t_5: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let at_2: i32 = i32(local_index.x) * 4;
    shared_1[at_2 / 16][at_2 % 16] = 0.0f;
    shared_1[(at_2 + 1) / 16][(at_2 + 1) % 16] = 0.0f;
    shared_1[(at_2 + 2) / 16][(at_2 + 2) % 16] = 0.0f;
    shared_1[(at_2 + 3) / 16][(at_2 + 3) % 16] = 0.0f;
    workgroupBarrier();
    if ((x_offset_1 & 3) == 0) {
        let t_1: i32 = i32(local_index.x);
        if (t_1 < n_1) {
            let index: i32 = 4 * t_1;
            if (index < x_shape0_1 - 3) {
                let at_3: i32 = index;
                t_2 = x_1[x_offset_1 + at_3];
                t_3 = x_1[x_offset_1 + (at_3 + 1)];
                t_4 = x_1[x_offset_1 + (at_3 + 2)];
                t_5 = x_1[x_offset_1 + (at_3 + 3)];
            } else {
                failed = max(failed, 0xff000001u);
                t_2 = 0.0f;
                t_3 = 0.0f;
                t_4 = 0.0f;
                t_5 = 0.0f;
            }
            shared_1[t_1 >> 4u][t_1 & 15] = t_2 + t_3 + t_4 + t_5;
        }
        workgroupBarrier(); storageBarrier();
        let t_6: f32 = shared_1[t_1 & 15][t_1 >> 4u];
        if (t_1 < x_shape0_1) {
            x_1[x_offset_1 + t_1] = t_6;
        } else {
            failed = max(failed, 0xfe00000cu);
        }
    } else {
        let t_1: i32 = i32(local_index.x);
        if (t_1 < n_1) {
            let index_2: i32 = 4 * t_1;
            if (index_2 < x_shape0_1 - 3) {
                let at_4: i32 = index_2;
                t_2 = x_1[x_offset_1 + at_4];
                t_3 = x_1[x_offset_1 + (at_4 + 1)];
                t_4 = x_1[x_offset_1 + (at_4 + 2)];
                t_5 = x_1[x_offset_1 + (at_4 + 3)];
            } else {
                failed = max(failed, 0xfd000001u);
                t_2 = 0.0f;
                t_3 = 0.0f;
                t_4 = 0.0f;
                t_5 = 0.0f;
            }
            shared_1[t_1 >> 4u][t_1 & 15] = t_2 + t_3 + t_4 + t_5;
        }
        workgroupBarrier(); storageBarrier();
        let t_6: f32 = shared_1[t_1 & 15][t_1 >> 4u];
        if (t_1 < x_shape0_1) {
            x_1[x_offset_1 + t_1] = t_6;
        } else {
            failed = max(failed, 0xfc00000cu);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = i32(block_index.x) * 64 + i32(local_index.x);
        let fact: u32 = select(273u, 1041u, number < 8u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = u32(x_shape0_1);
        let fact_4: u32 = select(u32(i32(local_index.x)), u32(4 * i32(local_index.x)), number < 8u);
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
