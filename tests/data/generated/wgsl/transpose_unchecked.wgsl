struct Scalars {
    x_shape0_1: i32,
    x_shape1_1: i32,
    x_offset_1: i32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    base_y_1: i32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<array<f32, 17>, 16>;

@compute @workgroup_size(16, 16, 1)
fn transpose_unchecked_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let x_shape1_1 = scalars.x_shape1_1;
    let x_offset_1 = scalars.x_offset_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let base_y_1 = scalars.base_y_1;
    let block_y_1: i32 = i32(block_index.y) + base_y_1;
    let global_y_1: i32 = block_y_1 * 16 + i32(local_index.y);
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 16 + i32(local_index.x);
    let tx_1: i32 = i32(local_index.x);
    let ty_1: i32 = i32(local_index.y);
    let t_1: f32 = x_1[x_offset_1 + (global_y_1 * x_shape1_1 + global_x_1)];
    shared_1[ty_1][tx_1] = t_1;
    workgroupBarrier();
    let t_2: f32 = shared_1[tx_1][ty_1];
    out_1[out_offset_1 + ((block_x_1 * 16 + ty_1) * out_shape1_1 + (block_y_1 * 16 + tx_1))] = t_2;
}
