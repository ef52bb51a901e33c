struct Scalars {
    n_1: i32,
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(1, 1, 1)
fn deep_expression_kernel() {
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var failed: u32 = 0u;
    if (1 < x_shape0_1) {
        t_1 = x_1[x_offset_1 + 1];
    } else {
        t_1 = 0;
        failed = 1u;
    }
    let part: i32 = ((((((((t_1 * n_1 + 1) * n_1 + 2) * n_1 + 3) * n_1 + 4) * n_1 + 5) * n_1 + 6) * n_1 + 7) * n_1 + 8) * n_1;
    if (0 < x_shape0_1) {
        x_1[x_offset_1] = ((part + 9) * n_1 + 10) * n_1;
    } else {
        failed = 1u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
