struct Scalars {
    a_shape0_1: i32,
    a_offset_1: i32,
    b_shape0_1: i32,
    b_offset_1: i32,
    c_shape0_1: i32,
    c_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> a_1: array<u32>;
@group(0) @binding(1) var<storage, read> b_1: array<u32>;
@group(0) @binding(2) var<storage, read_write> c_1: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> status_1: array<u32>;
@group(0) @binding(4) var<uniform> scalars: Scalars;
var<workgroup> shared_1: array<atomic<u32>, 64>;

@compute @workgroup_size(4, 1, 1)
fn narrow_items_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let a_shape0_1 = scalars.a_shape0_1;
    let a_offset_1 = scalars.a_offset_1;
    let b_shape0_1 = scalars.b_shape0_1;
    let b_offset_1 = scalars.b_offset_1;
    let c_shape0_1 = scalars.c_shape0_1;
    let c_offset_1 = scalars.c_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var t_2: i32 = 0;
    var t_3: i32 = 0;
    var t_5: i32 = 0;
    var failed: u32 = 0u;
    for (var turn: i32 = 0; turn < 16; turn += 1) {
        let at: u32 = u32((turn * 4 + i32(local_index.x)) * 4);
        let value: i32 = 0;
        let value_2: i32 = 0;
        let value_3: i32 = 0;
        let value_4: i32 = 0;
        atomicStore(&shared_1[at / 4u], ((u32(value) & 0xffu) << 0u) | ((u32(value_2) & 0xffu) << 8u) | ((u32(value_3) & 0xffu) << 16u) | ((u32(value_4) & 0xffu) << 24u));
    }
    workgroupBarrier();
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let i_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (i_1 < b_shape0_1) {
        let at_2: u32 = u32(b_offset_1 + i_1);
        t_1 = extractBits(i32(b_1[at_2 / 2u]), (at_2 % 2u) * 16u, 16u);
    } else {
        t_1 = 0;
        failed = 1u;
    }
    if (i_1 < a_shape0_1) {
        let at_3: u32 = u32(a_offset_1 + i_1);
        t_2 = i32(extractBits(a_1[at_3 / 4u], (at_3 % 4u) * 8u, 8u));
    } else {
        t_2 = 0;
        failed = 2u;
    }
    let at_4: u32 = u32(t_2);
    let value_5: i32 = t_1;
    let bits: u32 = (u32(value_5) & 0xffu) << ((at_4 % 4u) * 8u);
    atomicAnd(&shared_1[at_4 / 4u], bits | ~(0xffu << ((at_4 % 4u) * 8u)));
    atomicOr(&shared_1[at_4 / 4u], bits);
    workgroupBarrier();
    if (i_1 < a_shape0_1) {
        let at_5: u32 = u32(a_offset_1 + i_1);
        t_3 = i32(extractBits(a_1[at_5 / 4u], (at_5 % 4u) * 8u, 8u));
    } else {
        t_3 = 0;
        failed = 4u;
    }
    let at_6: u32 = u32(t_3);
    let t_4: i32 = extractBits(i32(atomicLoad(&shared_1[at_6 / 4u])), (at_6 % 4u) * 8u, 8u);
    if (i_1 < c_shape0_1) {
        let at_7: u32 = u32(c_offset_1 + i_1);
        t_5 = i32(extractBits(atomicLoad(&c_1[at_7 / 2u]), (at_7 % 2u) * 16u, 16u));
    } else {
        t_5 = 0;
        failed = 6u;
    }
    let at_8: u32 = u32(t_5 >> 8u);
    let t_6: i32 = extractBits(i32(atomicLoad(&shared_1[at_8 / 4u])), (at_8 % 4u) * 8u, 8u);
    if (i_1 < c_shape0_1) {
        let at_9: u32 = u32(c_offset_1 + i_1);
        let value_6: i32 = t_4 + t_6;
        let bits_2: u32 = (u32(value_6) & 0xffffu) << ((at_9 % 2u) * 16u);
        atomicAnd(&c_1[at_9 / 2u], bits_2 | ~(0xffffu << ((at_9 % 2u) * 16u)));
        atomicOr(&c_1[at_9 / 2u], bits_2);
    } else {
        failed = 6u;
    }
    if (failed != 0u) {
        status_1[0] = site_1 + failed - 1u;
    }
}
