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

@group(0) @binding(0) var<storage, read> x_1: array<f32>; // wide: @group(0) @binding(0) var<storage, read> x_1: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>; // wide: @group(0) @binding(1) var<storage, read_write> out_1: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(3) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<f32, 20>; // wide: var<workgroup> shared_1: array<vec4<f32>, 5>;

fn shared_1_set(at: i32, value: f32) {
    shared_1[at] = value; // wide: shared_1[at >> 2u][at & 3] = value;
}

fn shared_1_set4(at: i32, aligned: bool, four: vec4<f32>) {
    // wide: if (aligned || (at & 3) == 0) { shared_1[at >> 2u] = four; return; }
    shared_1_set(at, four.x); shared_1_set(at + 1, four.y); shared_1_set(at + 2, four.z); shared_1_set(at + 3, four.w);
}

fn x_1_get(at: i32) -> f32 {
    return x_1[at]; // wide: return x_1[at >> 2u][at & 3];
}

fn x_1_get4(at: i32, aligned: bool) -> vec4<f32> {
    // wide: if (aligned || (at & 3) == 0) { return x_1[at >> 2u]; }
    return vec4(x_1_get(at), x_1_get(at + 1), x_1_get(at + 2), x_1_get(at + 3));
}

fn shared_1_get(at: i32) -> f32 {
    return shared_1[at]; // wide: return shared_1[at >> 2u][at & 3];
}

fn shared_1_get4(at: i32, aligned: bool) -> vec4<f32> {
    // wide: if (aligned || (at & 3) == 0) { return shared_1[at >> 2u]; }
    return vec4(shared_1_get(at), shared_1_get(at + 1), shared_1_get(at + 2), shared_1_get(at + 3));
}

fn out_1_set(at: i32, value: f32) {
    out_1[at] = value; // wide: out_1[at >> 2u][at & 3] = value;
}

fn out_1_set4(at: i32, aligned: bool, four: vec4<f32>) {
    // wide: if (aligned || (at & 3) == 0) { out_1[at >> 2u] = four; return; }
    out_1_set(at, four.x); out_1_set(at + 1, four.y); out_1_set(at + 2, four.z); out_1_set(at + 3, four.w);
}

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
    shared_1_set4(i32(local_index.x) * 4, true, vec4(0.0f, 0.0f, 0.0f, 0.0f));
    if (i32(local_index.x) < 1) {
        shared_1_set4((4 + i32(local_index.x)) * 4, true, vec4(0.0f, 0.0f, 0.0f, 0.0f));
    }
    workgroupBarrier();
    if (((x_offset_1 & 3) == 0) & ((x_shape1_1 & 3) == 0)) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        let i_1: i32 = i32(local_index.x);
        let index: i32 = 4 * i_1;
        if ((block_x_1 < x_shape0_1) & (index < x_shape1_1 - 3)) {
            let four = x_1_get4(x_offset_1 + (block_x_1 * x_shape1_1 + index), true);
            t_1 = four.x;
            t_2 = four.y;
            t_3 = four.z;
            t_4 = four.w;
        } else {
            t_1 = 0.0f;
            t_2 = 0.0f;
            t_3 = 0.0f;
            t_4 = 0.0f;
            failed = 1u;
        }
        shared_1_set4(4 * i_1, true, vec4(t_1, t_2, t_3, t_4));
        workgroupBarrier();
        let four_2 = shared_1_get4(4 * i_1 + 1, false);
        let t_5: f32 = four_2.x;
        let t_6: f32 = four_2.y;
        let t_7: f32 = four_2.z;
        let t_8: f32 = four_2.w;
        let index_2: i32 = 4 * global_x_1 + skew_1;
        if ((index_2 >= 0) & (index_2 < out_shape0_1 - 3)) {
            out_1_set4(out_offset_1 + index_2, false, vec4(t_5, t_6, t_7, t_8));
        } else {
            failed = 4u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        let i_1: i32 = i32(local_index.x);
        let index_3: i32 = 4 * i_1;
        if ((block_x_1 < x_shape0_1) & (index_3 < x_shape1_1 - 3)) {
            let four_3 = x_1_get4(x_offset_1 + (block_x_1 * x_shape1_1 + index_3), false);
            t_1 = four_3.x;
            t_2 = four_3.y;
            t_3 = four_3.z;
            t_4 = four_3.w;
        } else {
            t_1 = 0.0f;
            t_2 = 0.0f;
            t_3 = 0.0f;
            t_4 = 0.0f;
            failed = 1u;
        }
        shared_1_set4(4 * i_1, true, vec4(t_1, t_2, t_3, t_4));
        workgroupBarrier();
        let four_4 = shared_1_get4(4 * i_1 + 1, false);
        let t_5: f32 = four_4.x;
        let t_6: f32 = four_4.y;
        let t_7: f32 = four_4.z;
        let t_8: f32 = four_4.w;
        let index_4: i32 = 4 * global_x_1 + skew_1;
        if ((index_4 >= 0) & (index_4 < out_shape0_1 - 3)) {
            out_1_set4(out_offset_1 + index_4, false, vec4(t_5, t_6, t_7, t_8));
        } else {
            failed = 4u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    }
}
