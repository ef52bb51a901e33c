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

@group(0) @binding(0) var<storage, read> bodies_1: array<f32>; // wide: @group(0) @binding(0) var<storage, read> bodies_1: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> out_1: array<f32>; // wide: @group(0) @binding(1) var<storage, read_write> out_1: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

fn bodies_1_get(at: i32) -> f32 {
    return bodies_1[at]; // wide: return bodies_1[at >> 2u][at & 3];
}

fn bodies_1_get4(at: i32, aligned: bool) -> vec4<f32> {
    // wide: if (aligned || (at & 3) == 0) { return bodies_1[at >> 2u]; }
    return vec4(bodies_1_get(at), bodies_1_get(at + 1), bodies_1_get(at + 2), bodies_1_get(at + 3));
}

// lavapipe allows a thread 65,535 turns in all, and from then on ends every loop after its first.
const LOOPS_MAY_BE_CUT = true;

fn loops_were_cut(few: u32) -> bool {
    if (!LOOPS_MAY_BE_CUT) { return false; }
    var turns = 0u;
    while (turns < few) { turns++; }
    return turns < few;
}

fn out_1_set(at: i32, value: f32) {
    out_1[at] = value; // wide: out_1[at >> 2u][at & 3] = value;
}

fn out_1_set4(at: i32, aligned: bool, four: vec4<f32>) {
    // wide: if (aligned || (at & 3) == 0) { out_1[at >> 2u] = four; return; }
    out_1_set(at, four.x); out_1_set(at + 1, four.y); out_1_set(at + 2, four.z); out_1_set(at + 3, four.w);
}

@compute @workgroup_size(256, 1, 1)
fn nbody_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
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
    if (((bodies_offset_1 & 3) == 0) & ((bodies_shape1_1 & 3) == 0) & (4 <= bodies_shape1_1) & ((out_offset_1 & 3) == 0) & ((out_shape1_1 & 3) == 0)) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if ((i_1 < bodies_shape0_1) & (0 < bodies_shape1_1 - 3)) {
            let four = bodies_1_get4(bodies_offset_1 + i_1 * bodies_shape1_1, true);
            x_1 = four.x;
            y_1 = four.y;
            z_1 = four.z;
            t_4 = four.w;
        } else {
            x_1 = 0.0f;
            y_1 = 0.0f;
            z_1 = 0.0f;
            t_4 = 0.0f;
            failed = 2u;
        }
        ax_1 = 0.0f;
        ay_1 = 0.0f;
        az_1 = 0.0f;
        let end_1: i32 = bodies_shape0_1;
        for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
            let four_2 = bodies_1_get4(bodies_offset_1 + j_1 * bodies_shape1_1, true);
            ox_1 = four_2.x;
            oy_1 = four_2.y;
            oz_1 = four_2.z;
            mass_1 = four_2.w;
            let dx_1: f32 = ox_1 - x_1;
            let dy_1: f32 = oy_1 - y_1;
            let dz_1: f32 = oz_1 - z_1;
            let inverse_1: f32 = inverseSqrt(dx_1 * dx_1 + dy_1 * dy_1 + dz_1 * dz_1 + 0.01f);
            let pull_1: f32 = mass_1 * inverse_1 * inverse_1 * inverse_1;
            ax_1 = ax_1 + dx_1 * pull_1;
            ay_1 = ay_1 + dy_1 * pull_1;
            az_1 = az_1 + dz_1 * pull_1;
        }
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 3u;
        }
        if ((i_1 < out_shape0_1) & (0 < out_shape1_1 - 3)) {
            out_1_set4(out_offset_1 + i_1 * out_shape1_1, true, vec4(ax_1, ay_1, az_1, 0.0f));
        } else {
            failed = 4u;
        }
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 3u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 256 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if ((i_1 < bodies_shape0_1) & (0 < bodies_shape1_1 - 3)) {
            let four_3 = bodies_1_get4(bodies_offset_1 + i_1 * bodies_shape1_1, false);
            x_1 = four_3.x;
            y_1 = four_3.y;
            z_1 = four_3.z;
            t_4 = four_3.w;
        } else {
            x_1 = 0.0f;
            y_1 = 0.0f;
            z_1 = 0.0f;
            t_4 = 0.0f;
            failed = 2u;
        }
        ax_1 = 0.0f;
        ay_1 = 0.0f;
        az_1 = 0.0f;
        let end_1: i32 = bodies_shape0_1;
        for (var j_1: i32 = 0; j_1 < end_1; j_1 += 1) {
            if (0 < bodies_shape1_1 - 3) {
                let four_4 = bodies_1_get4(bodies_offset_1 + j_1 * bodies_shape1_1, false);
                ox_1 = four_4.x;
                oy_1 = four_4.y;
                oz_1 = four_4.z;
                mass_1 = four_4.w;
            } else {
                ox_1 = 0.0f;
                oy_1 = 0.0f;
                oz_1 = 0.0f;
                mass_1 = 0.0f;
                failed = 1u;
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
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 3u;
        }
        if ((i_1 < out_shape0_1) & (0 < out_shape1_1 - 3)) {
            out_1_set4(out_offset_1 + i_1 * out_shape1_1, false, vec4(ax_1, ay_1, az_1, 0.0f));
        } else {
            failed = 4u;
        }
        if (failed == 0u && loops_were_cut(4u + u32(u32(site_1) == 0xffffffffu))) {
            failed = 3u;
        }
        if (failed != 0u) {
            status_1[0] = site_1 + failed - 1u;
        }
    }
}
