struct Scalars {
    bodies_shape0_1: i32,
    bodies_shape1_1: i32,
    bodies_offset_1: i32,
    out_shape0_1: i32,
    out_shape1_1: i32,
    out_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> bodies_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn opaque_u32(a: u32, zero: u32) -> u32 {
    return bitcast<u32>(bitcast<u32>(a) + zero);
}

fn loops_were_cut_u32(a: u32) -> bool {
    var turns = 0u;
    while (turns < a) { turns++; }
    return turns < a;
}

@compute @workgroup_size(256, 1, 1)
fn nbody_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let bodies_shape0_1 = scalars.bodies_shape0_1;
    let bodies_shape1_1 = scalars.bodies_shape1_1;
    let bodies_offset_1 = scalars.bodies_offset_1;
    let out_shape0_1 = scalars.out_shape0_1;
    let out_shape1_1 = scalars.out_shape1_1;
    let out_offset_1 = scalars.out_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var x_1: f32 = 0.0f;
    var y_1: f32 = 0.0f;
    var z_1: f32 = 0.0f;
    var t_4: f32 = 0.0f;
    var ax_1: f32 = 0.0f;
    var ay_1: f32 = 0.0f;
    var az_1: f32 = 0.0f;
    var ox_1: f32 = 0.0f;
    var oy_1: f32 = 0.0f;
    var oz_1: f32 = 0.0f;
    var mass_1: f32 = 0.0f;
    var failed: u32 = 0u;
    var failed_2: u32 = 0u;
    var at: i32 = 0;
    if (((bodies_offset_1 & 3) == 0) & ((bodies_shape1_1 & 3) == 0) & (4 <= bodies_shape1_1) & ((out_offset_1 & 3) == 0) & ((out_shape1_1 & 3) == 0)) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if ((i_1 < bodies_shape0_1) & (0 < bodies_shape1_1 - 3)) {
            let at_2: i32 = i_1 * bodies_shape1_1;
            x_1 = bodies_1[bodies_offset_1 + at_2];
            y_1 = bodies_1[bodies_offset_1 + (at_2 + 1)];
            z_1 = bodies_1[bodies_offset_1 + (at_2 + 2)];
            t_4 = bodies_1[bodies_offset_1 + (at_2 + 3)];
        } else {
            failed = max(failed, 0xff000002u);
            x_1 = 0.0f;
            y_1 = 0.0f;
            z_1 = 0.0f;
            t_4 = 0.0f;
        }
        ax_1 = 0.0f;
        ay_1 = 0.0f;
        az_1 = 0.0f;
        let end_1: i32 = bodies_shape0_1;
        for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
            let at_3: i32 = j_1 * bodies_shape1_1;
            ox_1 = bodies_1[bodies_offset_1 + at_3];
            oy_1 = bodies_1[bodies_offset_1 + (at_3 + 1)];
            oz_1 = bodies_1[bodies_offset_1 + (at_3 + 2)];
            mass_1 = bodies_1[bodies_offset_1 + (at_3 + 3)];
            let dx_1: f32 = ox_1 - x_1;
            let dy_1: f32 = oy_1 - y_1;
            let dz_1: f32 = oz_1 - z_1;
            let inverse_1: f32 = inverseSqrt(dx_1 * dx_1 + dy_1 * dy_1 + dz_1 * dz_1 + 0.01f);
            let pull_1: f32 = mass_1 * inverse_1 * inverse_1 * inverse_1;
            ax_1 = ax_1 + dx_1 * pull_1;
            ay_1 = ay_1 + dy_1 * pull_1;
            az_1 = az_1 + dz_1 * pull_1;
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfe00000bu);
            }
        }
        if ((i_1 < out_shape0_1) & (0 < out_shape1_1 - 3)) {
            let at_4: i32 = i_1 * out_shape1_1;
            out_1[out_offset_1 + at_4] = ax_1;
            out_1[out_offset_1 + (at_4 + 1)] = ay_1;
            out_1[out_offset_1 + (at_4 + 2)] = az_1;
            out_1[out_offset_1 + (at_4 + 3)] = 0.0f;
        } else {
            failed = max(failed, 0xfd000014u);
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xfc00000bu);
            }
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if ((i_1 < bodies_shape0_1) & (0 < bodies_shape1_1 - 3)) {
            let at_5: i32 = i_1 * bodies_shape1_1;
            x_1 = bodies_1[bodies_offset_1 + at_5];
            y_1 = bodies_1[bodies_offset_1 + (at_5 + 1)];
            z_1 = bodies_1[bodies_offset_1 + (at_5 + 2)];
            t_4 = bodies_1[bodies_offset_1 + (at_5 + 3)];
        } else {
            failed = max(failed, 0xfb000002u);
            x_1 = 0.0f;
            y_1 = 0.0f;
            z_1 = 0.0f;
            t_4 = 0.0f;
        }
        ax_1 = 0.0f;
        ay_1 = 0.0f;
        az_1 = 0.0f;
        let end_1: i32 = bodies_shape0_1;
        for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
            if (0 < bodies_shape1_1 - 3) {
                let at_6: i32 = j_1 * bodies_shape1_1;
                ox_1 = bodies_1[bodies_offset_1 + at_6];
                oy_1 = bodies_1[bodies_offset_1 + (at_6 + 1)];
                oz_1 = bodies_1[bodies_offset_1 + (at_6 + 2)];
                mass_1 = bodies_1[bodies_offset_1 + (at_6 + 3)];
            } else {
                failed_2 = 0xfa000019u;
                ox_1 = 0.0f;
                oy_1 = 0.0f;
                oz_1 = 0.0f;
                mass_1 = 0.0f;
            }
            let dx_1: f32 = ox_1 - x_1;
            let dy_1: f32 = oy_1 - y_1;
            let dz_1: f32 = oz_1 - z_1;
            let inverse_1: f32 = inverseSqrt(dx_1 * dx_1 + dy_1 * dy_1 + dz_1 * dz_1 + 0.01f);
            let pull_1: f32 = mass_1 * inverse_1 * inverse_1 * inverse_1;
            ax_1 = ax_1 + dx_1 * pull_1;
            ay_1 = ay_1 + dy_1 * pull_1;
            az_1 = az_1 + dz_1 * pull_1;
        }
        failed = max(failed, failed_2);
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf900000bu);
            }
        }
        if ((i_1 < out_shape0_1) & (0 < out_shape1_1 - 3)) {
            let at_7: i32 = i_1 * out_shape1_1;
            out_1[out_offset_1 + at_7] = ax_1;
            out_1[out_offset_1 + (at_7 + 1)] = ay_1;
            out_1[out_offset_1 + (at_7 + 2)] = az_1;
            out_1[out_offset_1 + (at_7 + 3)] = 0.0f;
        } else {
            failed = max(failed, 0xf8000014u);
        }
        if (!(failed != 0u)) {
            if (loops_were_cut_u32(opaque_u32(4u, zero))) {
                failed = max(failed, 0xf700000bu);
            }
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 256 + i32(local_index.x);
        let fact: u32 = select(1057u, select(1u, 1057u, number < 8u), number < 16u);
        let fact_2: u32 = u32(thread);
        let fact_3: u32 = select(select(u32(bodies_shape0_1), u32(out_shape0_1), number < 24u), u32(bodies_shape0_1), number < 16u);
        let fact_4: u32 = select(select(0u, u32(thread), number < 24u), u32(thread), number < 16u);
        let fact_5: u32 = select(select(u32(bodies_shape1_1), u32(out_shape1_1), number < 24u), u32(bodies_shape1_1), number < 16u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(0u, fact_5, at < 7), select(fact_4, fact_3, at < 5), at < 6), select(select(fact_2, fact, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 7, at == 0);
        }
    }
}
