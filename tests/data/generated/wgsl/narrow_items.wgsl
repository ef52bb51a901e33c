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
@group(0) @binding(3) var<storage, read_write> status_1: array<atomic<u32>>;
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
    var at: i32 = 0;
    for (var turn: i32 = 0; turn < 16; turn += 1) {
        let at_2: u32 = u32((turn * 4 + i32(local_index.x)) * 4);
        let value: i32 = 0;
        let value_2: i32 = 0;
        let value_3: i32 = 0;
        let value_4: i32 = 0;
        atomicStore(&shared_1[at_2 / 4u], ((u32(value) & 0xffu) << 0u) | ((u32(value_2) & 0xffu) << 8u) | ((u32(value_3) & 0xffu) << 16u) | ((u32(value_4) & 0xffu) << 24u));
    }
    workgroupBarrier();
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let i_1: i32 = block_x_1 * 4 + i32(local_index.x);
    if (i_1 < b_shape0_1) {
        let at_3: u32 = u32(b_offset_1 + i_1);
        t_1 = extractBits(i32(b_1[at_3 / 2u]), (at_3 % 2u) * 16u, 16u);
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0;
    }
    if (i_1 < a_shape0_1) {
        let at_4: u32 = u32(a_offset_1 + i_1);
        t_2 = i32(extractBits(a_1[at_4 / 4u], (at_4 % 4u) * 8u, 8u));
    } else {
        failed = max(failed, 0xfe00000au);
        t_2 = 0;
    }
    let at_5: u32 = u32(t_2);
    let value_5: i32 = t_1;
    let bits: u32 = (u32(value_5) & 0xffu) << ((at_5 % 4u) * 8u);
    atomicAnd(&shared_1[at_5 / 4u], bits | ~(0xffu << ((at_5 % 4u) * 8u)));
    atomicOr(&shared_1[at_5 / 4u], bits);
    workgroupBarrier();
    if (i_1 < a_shape0_1) {
        let at_6: u32 = u32(a_offset_1 + i_1);
        t_3 = i32(extractBits(a_1[at_6 / 4u], (at_6 % 4u) * 8u, 8u));
    } else {
        failed = max(failed, 0xfd00000cu);
        t_3 = 0;
    }
    let at_7: u32 = u32(t_3);
    let t_4: i32 = extractBits(i32(atomicLoad(&shared_1[at_7 / 4u])), (at_7 % 4u) * 8u, 8u);
    if (i_1 < c_shape0_1) {
        let at_8: u32 = u32(c_offset_1 + i_1);
        t_5 = i32(extractBits(atomicLoad(&c_1[at_8 / 2u]), (at_8 % 2u) * 16u, 16u));
    } else {
        failed = max(failed, 0xfc000016u);
        t_5 = 0;
    }
    let at_9: u32 = u32(t_5 >> 8u);
    let t_6: i32 = extractBits(i32(atomicLoad(&shared_1[at_9 / 4u])), (at_9 % 4u) * 8u, 8u);
    if (i_1 < c_shape0_1) {
        let at_10: u32 = u32(c_offset_1 + i_1);
        let value_6: i32 = t_4 + t_6;
        let bits_2: u32 = (u32(value_6) & 0xffffu) << ((at_10 % 2u) * 16u);
        atomicAnd(&c_1[at_10 / 2u], bits_2 | ~(0xffffu << ((at_10 % 2u) * 16u)));
        atomicOr(&c_1[at_10 / 2u], bits_2);
    } else {
        failed = max(failed, 0xfb000016u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(select(u32(c_shape0_1), u32(a_shape0_1), number < 16u), u32(b_shape0_1), number < 8u);
        let fact_3: u32 = u32(thread);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_3, fact_2, at < 5), fact, at < 4), select(273u, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
