struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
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
    var greatest: u32 = 0u;
    var failed_2: u32 = 0u;
    var greatest_2: u32 = 0u;
    var greatest_3: u32 = 0u;
    var failed_3: u32 = 0u;
    var at: i32 = 0;
    if (i32(local_index.x) < 32) {
        let at_2: i32 = i32(local_index.x) * 4;
        shared_1[at_2 / 64][at_2 % 64] = 0;
        shared_1[(at_2 + 1) / 64][(at_2 + 1) % 64] = 0;
        shared_1[(at_2 + 2) / 64][(at_2 + 2) % 64] = 0;
        shared_1[(at_2 + 3) / 64][(at_2 + 3) % 64] = 0;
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
        failed = max(failed, 0xff000003u);
        value_1 = 0;
    }
    loop {
        if (!(step_1 < 64)) {
            break;
        }
        greatest = max(greatest, u32(row_1));
        if (u32(row_1) < 2u) {
            shared_1[row_1][t_1] = value_1;
        } else {
            failed_2 = 0xfe00000au;
        }
        workgroupBarrier(); storageBarrier();
        if (t_1 >= step_1) {
            let index: i32 = t_1 - step_1;
            greatest_2 = max(greatest_2, u32(row_1));
            greatest_3 = max(greatest_3, u32(index));
            if ((u32(row_1) < 2u) & (u32(index) < 64u)) {
                t_3 = shared_1[row_1][index];
            } else {
                failed_3 = 0xfd000011u;
                t_3 = 0;
            }
            value_1 = value_1 + t_3;
        }
        let t_4: i32 = 1 - row_1;
        let t_5: i32 = step_1 * 2;
        row_1 = t_4;
        step_1 = t_5;
    }
    failed = max(failed, failed_2);
    failed = max(failed, failed_3);
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfc00001cu);
        }
    }
    if (global_x_1 < x_shape0_1) {
        x_1[x_offset_1 + global_x_1] = value_1;
    } else {
        failed = max(failed, 0xfb000005u);
    }
    if (!(failed != 0u)) {
        if (loops_were_cut_u32(opaque_u32(4u, zero))) {
            failed = max(failed, 0xfa00001cu);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 64 + i32(local_index.x);
        let fact: u32 = select(select(1u, 289u, number < 24u), select(289u, 273u, number < 8u), number < 16u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(2u, u32(x_shape0_1), number < 8u);
        let fact_4: u32 = select(select(u32(i32(greatest_2)), u32(i32(greatest)), number < 16u), u32(thread), number < 8u);
        let fact_5: u32 = select(u32(i32(greatest_3)), 0u, number < 16u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_5, 64u, at < 7), select(fact_4, fact_3, at < 5), at < 6), select(select(fact_2, fact, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 7, at == 0);
        }
    }
}
