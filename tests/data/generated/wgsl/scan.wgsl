struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<array<i32, 64>, 2>;

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(64, 1, 1)
fn scan_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var row_1: i32 = 0;
    var step_1: i32 = 0;
    var value_1: i32 = 0;
    var t_3: i32 = 0;
    var failed: u32 = 0u;
    if (i32(local_index.x) < 32) {
        let at: i32 = i32(local_index.x) * 4;
        shared_1[at / 64][at % 64] = 0;
        shared_1[(at + 1) / 64][(at + 1) % 64] = 0;
        shared_1[(at + 2) / 64][(at + 2) % 64] = 0;
        shared_1[(at + 3) / 64][(at + 3) % 64] = 0;
    }
    workgroupBarrier();
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let global_x_1: i32 = block_x_1 * 64 + i32(local_index.x);
    let t_1: i32 = i32(local_index.x);
    row_1 = 0;
    step_1 = 1;
    if (global_x_1 < x_shape0_1) {
        value_1 = x_1[x_offset_1 + global_x_1];
    } else {
        value_1 = 0;
        failed = 3u;
    }
    loop {
        if (!(step_1 < 64)) {
            break;
        }
        if (u32(row_1) < 2u) {
            shared_1[row_1][t_1] = value_1;
        } else {
            failed = 2u;
        }
        workgroupBarrier(); storageBarrier();
        if (t_1 >= step_1) {
            let index: i32 = t_1 - step_1;
            if ((u32(row_1) < 2u) & (u32(index) < 64u)) {
                t_3 = shared_1[row_1][index];
            } else {
                t_3 = 0;
                failed = 1u;
            }
            value_1 = value_1 + t_3;
        }
        let t_4: i32 = 1 - row_1;
        let t_5: i32 = step_1 * 2;
        row_1 = t_4;
        step_1 = t_5;
    }
    if (failed == 0u) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = 4u;
        }
    }
    if (global_x_1 < x_shape0_1) {
        x_1[x_offset_1 + global_x_1] = value_1;
    } else {
        failed = 5u;
    }
    if (failed == 0u) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = 4u;
        }
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
