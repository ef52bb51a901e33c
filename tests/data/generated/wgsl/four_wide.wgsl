struct Scalars {
    skew_1: i32,
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<f32, 20>;

@compute @workgroup_size(4, 1, 1)
fn four_wide_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let skew_1 = scalars.skew_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_shape1_1 = scalars.x_shape1_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var t_1: f32 = 0.0f;
    var t_2: f32 = 0.0f;
    var t_3: f32 = 0.0f;
    var t_4: f32 = 0.0f;
    var failed: u32 = 0u;
    var at: i32 = 0;
    let at_2: i32 = i32(local_index.x) * 4;
    shared_1[at_2] = 0.0f;
    shared_1[at_2 + 1] = 0.0f;
    shared_1[at_2 + 2] = 0.0f;
    shared_1[at_2 + 3] = 0.0f;
    if (i32(local_index.x) < 1) {
        let at_3: i32 = (4 + i32(local_index.x)) * 4;
        shared_1[at_3] = 0.0f;
        shared_1[at_3 + 1] = 0.0f;
        shared_1[at_3 + 2] = 0.0f;
        shared_1[at_3 + 3] = 0.0f;
    }
    workgroupBarrier();
    if (((x_offset_1 & 3) == 0) & ((x_shape1_1 & 3) == 0)) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        let i_1: i32 = i32(local_index.x);
        let index: i32 = 4 * i_1;
        if ((block_x_1 < x_shape0_1) & (index < x_shape1_1 - 3)) {
            let at_4: i32 = block_x_1 * x_shape1_1 + index;
            t_1 = x_1[x_offset_1 + at_4];
            t_2 = x_1[x_offset_1 + (at_4 + 1)];
            t_3 = x_1[x_offset_1 + (at_4 + 2)];
            t_4 = x_1[x_offset_1 + (at_4 + 3)];
        } else {
            failed = max(failed, 0xff000001u);
            t_1 = 0.0f;
            t_2 = 0.0f;
            t_3 = 0.0f;
            t_4 = 0.0f;
        }
        let at_5: i32 = 4 * i_1;
        shared_1[at_5] = t_1;
        shared_1[at_5 + 1] = t_2;
        shared_1[at_5 + 2] = t_3;
        shared_1[at_5 + 3] = t_4;
        workgroupBarrier();
        let at_6: i32 = 4 * i_1 + 1;
        let t_5: f32 = shared_1[at_6];
        let t_6: f32 = shared_1[at_6 + 1];
        let t_7: f32 = shared_1[at_6 + 2];
        let t_8: f32 = shared_1[at_6 + 3];
        let index_2: i32 = 4 * global_x_1 + skew_1;
        if ((index_2 >= 0) & (index_2 < out_shape0_1 - 3)) {
            let at_7: i32 = index_2;
            out_1[out_offset_1 + at_7] = t_5;
            out_1[out_offset_1 + (at_7 + 1)] = t_6;
            out_1[out_offset_1 + (at_7 + 2)] = t_7;
            out_1[out_offset_1 + (at_7 + 3)] = t_8;
        } else {
            failed = max(failed, 0xfe00000cu);
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        let i_1: i32 = i32(local_index.x);
        let index_3: i32 = 4 * i_1;
        if ((block_x_1 < x_shape0_1) & (index_3 < x_shape1_1 - 3)) {
            let at_8: i32 = block_x_1 * x_shape1_1 + index_3;
            t_1 = x_1[x_offset_1 + at_8];
            t_2 = x_1[x_offset_1 + (at_8 + 1)];
            t_3 = x_1[x_offset_1 + (at_8 + 2)];
            t_4 = x_1[x_offset_1 + (at_8 + 3)];
        } else {
            failed = max(failed, 0xfd000001u);
            t_1 = 0.0f;
            t_2 = 0.0f;
            t_3 = 0.0f;
            t_4 = 0.0f;
        }
        let at_9: i32 = 4 * i_1;
        shared_1[at_9] = t_1;
        shared_1[at_9 + 1] = t_2;
        shared_1[at_9 + 2] = t_3;
        shared_1[at_9 + 3] = t_4;
        workgroupBarrier();
        let at_10: i32 = 4 * i_1 + 1;
        let t_5: f32 = shared_1[at_10];
        let t_6: f32 = shared_1[at_10 + 1];
        let t_7: f32 = shared_1[at_10 + 2];
        let t_8: f32 = shared_1[at_10 + 3];
        let index_4: i32 = 4 * global_x_1 + skew_1;
        if ((index_4 >= 0) & (index_4 < out_shape0_1 - 3)) {
            let at_11: i32 = index_4;
            out_1[out_offset_1 + at_11] = t_5;
            out_1[out_offset_1 + (at_11 + 1)] = t_6;
            out_1[out_offset_1 + (at_11 + 2)] = t_7;
            out_1[out_offset_1 + (at_11 + 3)] = t_8;
        } else {
            failed = max(failed, 0xfc00000cu);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = select(1041u, 1057u, number < 8u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(u32(out_shape0_1), u32(x_shape0_1), number < 8u);
        let fact_4: u32 = select(u32(4 * thread + skew_1), u32(i32(block_index.x) + base_x_1), number < 8u);
        let fact_5: u32 = u32(x_shape1_1);
        let fact_6: u32 = u32(4 * i32(local_index.x));
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_6, fact_5, at < 7), select(fact_4, fact_3, at < 5), at < 6), select(select(fact_2, fact, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 7, at == 0);
        }
    }
}
