struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<f32>;
@group(0) @binding(1) var<uniform> scalars: Scalars;
var<workgroup> partials: array<f32, 44>;
var<workgroup> agreed: array<i32, 1>;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn isnan_f32(a: f32) -> bool {
    return (bitcast<u32>(a) << 1u) > 0xff000000u;
}

fn max_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a > opaque_f32(b, zero)) | isnan_f32(a));
}

fn min_f32(a: f32, b: f32, zero: u32) -> f32 {
    return select(b, a, (a < opaque_f32(b, zero)) | isnan_f32(a));
}

fn div_f32(a: f32, b: f32, zero: u32) -> f32 {
    let by = select(1.0f, 0.25f, abs(b) > 8e37f);
    return (opaque_f32(a, 2u * zero) * by) / (opaque_f32(b, zero) * by);
}

@compute @workgroup_size(32, 1, 1)
fn settle_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    var going: bool = false;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let i_1: i32 = block_x_1 * 32 + i32(local_index.x);
    loop {
        going = true;
        let t_1: f32 = x_1[x_offset_1 + i_1];
        partials[i32(local_index.x)] = t_1;
        workgroupBarrier();
        if (i32(local_index.x) < 4) {
            partials[32 + i32(local_index.x)] = max_f32(max_f32(max_f32(partials[i32(local_index.x)], partials[i32(local_index.x) + 4], zero), max_f32(partials[i32(local_index.x) + 8], partials[i32(local_index.x) + 12], zero), zero), max_f32(max_f32(partials[i32(local_index.x) + 16], partials[i32(local_index.x) + 20], zero), max_f32(partials[i32(local_index.x) + 24], partials[i32(local_index.x) + 28], zero), zero), zero);
        }
        workgroupBarrier();
        let block_max_1: f32 = max_f32(max_f32(partials[32], partials[33], zero), max_f32(partials[34], partials[35], zero), zero);
        if (i32(local_index.x) == 0) {
            agreed[0] = i32(!(!(opaque_f32(block_max_1, zero) > 1.0f)));
        }
        let same: i32 = workgroupUniformLoad(&agreed[0]);
        if (!(same != 0)) {
            break;
        }
        let t_2: f32 = x_1[x_offset_1 + i_1];
        if (opaque_f32(t_2, zero) < 0.0f) {
            going = false;
        }
        if (going) {
            let t_3: f32 = x_1[x_offset_1 + i_1];
            x_1[x_offset_1 + i_1] = div_f32(min_f32(t_3, 0x1.fffffep+127f, zero), 2.0f, zero);
        }
    }
}
