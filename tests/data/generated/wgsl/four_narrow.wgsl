struct Scalars {
    a_shape0_1: i32,
    a_offset_1: i32,
    b_shape0_1: i32,
    b_offset_1: i32,
    base_x_1: i32,
    threads_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> a_1: array<u32>;
@group(0) @binding(1) var<storage, read_write> b_1: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(3) var<uniform> scalars: Scalars;

@compute @workgroup_size(4, 1, 1)
fn four_narrow_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let a_shape0_1 = scalars.a_shape0_1;
    let a_offset_1 = scalars.a_offset_1;
    let b_shape0_1 = scalars.b_shape0_1;
    let b_offset_1 = scalars.b_offset_1;
    let base_x_1 = scalars.base_x_1;
    let threads_x_1 = scalars.threads_x_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var t_2: i32 = 0;
    var t_3: i32 = 0;
    var t_4: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    if ((b_offset_1 & 3) == 0) {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if (i_1 < a_shape0_1 - 3) {
            let at_2: u32 = u32(a_offset_1 + i_1);
            let word: u32 = a_1[at_2 / 4u];
            let shift: u32 = (at_2 % 4u) * 8u;
            let word_2: u32 = (word >> shift) | ((a_1[(at_2 + 3u) / 4u] << 1u) << (31u - shift));
            t_1 = extractBits(i32(word_2), 0u, 8u);
            t_2 = extractBits(i32(word_2), 8u, 8u);
            t_3 = extractBits(i32(word_2), 16u, 8u);
            t_4 = extractBits(i32(word_2), 24u, 8u);
        } else {
            failed = max(failed, 0xff000001u);
            t_1 = 0;
            t_2 = 0;
            t_3 = 0;
            t_4 = 0;
        }
        let index: i32 = 4 * i_1;
        if ((index >= 0) & (index < b_shape0_1 - 3)) {
            let at_3: u32 = u32(b_offset_1 + index);
            let value: i32 = t_1;
            let value_2: i32 = t_2;
            let value_3: i32 = t_3;
            let value_4: i32 = t_4;
            atomicStore(&b_1[at_3 / 2u], ((u32(value) & 0xffffu) << 0u) | ((u32(value_2) & 0xffffu) << 16u));
            atomicStore(&b_1[at_3 / 2u + 1u], ((u32(value_3) & 0xffffu) << 0u) | ((u32(value_4) & 0xffffu) << 16u));
        } else {
            failed = max(failed, 0xfe000006u);
        }
    } else {
        let block_x_1: i32 = i32(block_index.x) + base_x_1;
        let global_x_1: i32 = block_x_1 * 4 + i32(local_index.x);
        if (global_x_1 >= threads_x_1) {
            return;
        }
        let i_1: i32 = global_x_1;
        if (i_1 < a_shape0_1 - 3) {
            let at_4: u32 = u32(a_offset_1 + i_1);
            let word_3: u32 = a_1[at_4 / 4u];
            let shift_2: u32 = (at_4 % 4u) * 8u;
            let word_4: u32 = (word_3 >> shift_2) | ((a_1[(at_4 + 3u) / 4u] << 1u) << (31u - shift_2));
            t_1 = extractBits(i32(word_4), 0u, 8u);
            t_2 = extractBits(i32(word_4), 8u, 8u);
            t_3 = extractBits(i32(word_4), 16u, 8u);
            t_4 = extractBits(i32(word_4), 24u, 8u);
        } else {
            failed = max(failed, 0xfd000001u);
            t_1 = 0;
            t_2 = 0;
            t_3 = 0;
            t_4 = 0;
        }
        let index_2: i32 = 4 * i_1;
        if ((index_2 >= 0) & (index_2 < b_shape0_1 - 3)) {
            let at_5: u32 = u32(b_offset_1 + index_2);
            let value_5: i32 = t_1;
            let value_6: i32 = t_2;
            let value_7: i32 = t_3;
            let value_8: i32 = t_4;
            if (at_5 % 2u == 0u) {
                atomicStore(&b_1[at_5 / 2u], ((u32(value_5) & 0xffffu) << 0u) | ((u32(value_6) & 0xffffu) << 16u));
                atomicStore(&b_1[at_5 / 2u + 1u], ((u32(value_7) & 0xffffu) << 0u) | ((u32(value_8) & 0xffffu) << 16u));
            } else {
                let at_6: u32 = u32(b_offset_1 + index_2);
                let value_9: i32 = value_5;
                let bits: u32 = (u32(value_9) & 0xffffu) << ((at_6 % 2u) * 16u);
                atomicAnd(&b_1[at_6 / 2u], bits | ~(0xffffu << ((at_6 % 2u) * 16u)));
                atomicOr(&b_1[at_6 / 2u], bits);
                let at_7: u32 = u32(b_offset_1 + (index_2 + 1));
                let value_10: i32 = value_6;
                let bits_2: u32 = (u32(value_10) & 0xffffu) << ((at_7 % 2u) * 16u);
                atomicAnd(&b_1[at_7 / 2u], bits_2 | ~(0xffffu << ((at_7 % 2u) * 16u)));
                atomicOr(&b_1[at_7 / 2u], bits_2);
                let at_8: u32 = u32(b_offset_1 + (index_2 + 2));
                let value_11: i32 = value_7;
                let bits_3: u32 = (u32(value_11) & 0xffffu) << ((at_8 % 2u) * 16u);
                atomicAnd(&b_1[at_8 / 2u], bits_3 | ~(0xffffu << ((at_8 % 2u) * 16u)));
                atomicOr(&b_1[at_8 / 2u], bits_3);
                let at_9: u32 = u32(b_offset_1 + (index_2 + 3));
                let value_12: i32 = value_8;
                let bits_4: u32 = (u32(value_12) & 0xffffu) << ((at_9 % 2u) * 16u);
                atomicAnd(&b_1[at_9 / 2u], bits_4 | ~(0xffffu << ((at_9 % 2u) * 16u)));
                atomicOr(&b_1[at_9 / 2u], bits_4);
            }
        } else {
            failed = max(failed, 0xfc000006u);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 3u) - 1u;
        let thread: i32 = (i32(block_index.x) + base_x_1) * 4 + i32(local_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = select(u32(b_shape0_1), u32(a_shape0_1), number < 4u);
        let fact_3: u32 = select(u32(4 * thread), u32(thread), number < 4u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_3, fact_2, at < 5), fact, at < 4), select(1041u, site, at < 2), at < 3));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 5, at == 0);
        }
    }
}
