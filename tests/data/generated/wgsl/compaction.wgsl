struct Scalars {
    x_shape0_1: i32,
    x_offset_1: i32,
    kept_shape0_1: i32,
    kept_offset_1: i32,
    votes_shape0_1: i32,
    votes_offset_1: i32,
    count_shape0_1: i32,
    count_offset_1: i32,
    base_x_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read> x_1: array<f32>;
@group(0) @binding(1) var<storage, read_write> kept_1: array<f32>;
@group(0) @binding(2) var<storage, read_write> votes_1: array<u32>;
@group(0) @binding(3) var<storage, read_write> count_1: array<atomic<i64>>;
@group(0) @binding(4) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(5) var<uniform> scalars: Scalars;
var<workgroup> partials: array<u32, 84>;
var<workgroup> partials_2: array<i64, 84>;
var<workgroup> partials_3: array<i32, 84>;

fn opaque_f32(a: f32, zero: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(a) + zero);
}

fn to_int64_i32(a: i32) -> i64 {
    return i64(u64(u32(a) ^ 0x80000000u)) - 0x80000000li;
}

fn run_time_i32(a: i32) -> i32 {
    return a;
}

@compute @workgroup_size(16, 4, 1)
fn compaction_kernel(
    @builtin(local_invocation_id) local_index: vec3<u32>,
    @builtin(workgroup_id) block_index: vec3<u32>
) {
    let zero = select(0u, ~block_index.x, block_index.x * block_index.x == 5u); // Always 0: it hides values from the driver.
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let kept_shape0_1 = scalars.kept_shape0_1;
    let kept_offset_1 = scalars.kept_offset_1;
    let votes_shape0_1 = scalars.votes_shape0_1;
    let votes_offset_1 = scalars.votes_offset_1;
    let count_shape0_1 = scalars.count_shape0_1;
    let count_offset_1 = scalars.count_offset_1;
    let base_x_1 = scalars.base_x_1;
    let site_1 = scalars.site_1;
    var value_1: f32 = 0.0f;
    var start_1: i64 = 0li;
    var sum: i64 = 0li;
    var failed: u32 = 0u;
    var bad_index: i32 = 0;
    var at: i32 = 0;
    let block_x_1: i32 = i32(block_index.x) + base_x_1;
    let me_1: i32 = i32(local_index.y) * 16 + i32(local_index.x);
    let index: i32 = block_x_1 * 64 + me_1;
    if (u32(index) < u32(x_shape0_1)) {
        value_1 = x_1[x_offset_1 + index];
    } else {
        failed = max(failed, 0xff000003u);
        value_1 = 0.0f;
    }
    let thread: i32 = i32(local_index.y) * 16 + i32(local_index.x);
    partials[thread] = select(0u, 1u << u32(thread % 32), opaque_f32(value_1, zero) > 0.0f);
    workgroupBarrier();
    if (thread % 32 < 4) {
        partials[(thread / 32) * 4 + 64 + thread % 32] = partials[(thread / 32) * 32 + thread % 32] + partials[(thread / 32) * 32 + thread % 32 + 4] + (partials[(thread / 32) * 32 + thread % 32 + 8] + partials[(thread / 32) * 32 + thread % 32 + 12]) + (partials[(thread / 32) * 32 + thread % 32 + 16] + partials[(thread / 32) * 32 + thread % 32 + 20] + (partials[(thread / 32) * 32 + thread % 32 + 24] + partials[(thread / 32) * 32 + thread % 32 + 28]));
    }
    workgroupBarrier();
    let ballot_1: u32 = partials[(thread / 32) * 4 + 64] + partials[(thread / 32) * 4 + 64 + 1] + (partials[(thread / 32) * 4 + 64 + 2] + partials[(thread / 32) * 4 + 64 + 3]);
    let index_2: i32 = block_x_1 * 2 + (me_1 >> 5u);
    if (index_2 < votes_shape0_1) {
        votes_1[votes_offset_1 + index_2] = ballot_1;
    } else {
        bad_index = select(bad_index, index_2, failed < 0xfe00000cu);
        failed = max(failed, 0xfe00000cu);
    }
    let thread_2: i32 = i32(local_index.y) * 16 + i32(local_index.x);
    sum = to_int64_i32(i32(opaque_f32(value_1, zero) > 0.0f));
    partials_2[thread_2] = sum;
    workgroupBarrier();
    let earlier: i32 = thread_2 % 8;
    if (earlier >= 1) {
        sum = partials_2[thread_2 - 1] + sum;
    }
    if (earlier >= 2) {
        sum = partials_2[thread_2 - 2] + sum;
    }
    if (earlier >= 3) {
        sum = partials_2[thread_2 - 3] + sum;
    }
    if (earlier >= 4) {
        sum = partials_2[thread_2 - 4] + sum;
    }
    if (earlier >= 5) {
        sum = partials_2[thread_2 - 5] + sum;
    }
    if (earlier >= 6) {
        sum = partials_2[thread_2 - 6] + sum;
    }
    if (earlier >= 7) {
        sum = partials_2[thread_2 - 7] + sum;
    }
    if (thread_2 % 8 == 7) {
        partials_2[thread_2 / 8 + 64] = sum;
    }
    workgroupBarrier();
    let earlier_2: i32 = thread_2 / 8;
    if (earlier_2 >= 1) {
        sum = partials_2[thread_2 / 8 + 64 - 1] + sum;
    }
    if (earlier_2 >= 2) {
        sum = partials_2[thread_2 / 8 + 64 - 2] + sum;
    }
    if (earlier_2 >= 3) {
        sum = partials_2[thread_2 / 8 + 64 - 3] + sum;
    }
    if (earlier_2 >= 4) {
        sum = partials_2[thread_2 / 8 + 64 - 4] + sum;
    }
    if (earlier_2 >= 5) {
        sum = partials_2[thread_2 / 8 + 64 - 5] + sum;
    }
    if (earlier_2 >= 6) {
        sum = partials_2[thread_2 / 8 + 64 - 6] + sum;
    }
    if (earlier_2 >= 7) {
        sum = partials_2[thread_2 / 8 + 64 - 7] + sum;
    }
    let place_1: i64 = sum;
    start_1 = 0li;
    if (me_1 == 63) {
        if (0 < count_shape0_1) {
            start_1 = atomicAdd(&count_1[count_offset_1], place_1);
        } else {
            failed = max(failed, 0xfd000011u);
            start_1 = 0li;
        }
    }
    let thread_3: i32 = i32(local_index.y) * 16 + i32(local_index.x);
    partials_3[thread_3] = i32(start_1);
    workgroupBarrier();
    let first_1: i32 = partials_3[run_time_i32(63) & run_time_i32(63)];
    if (opaque_f32(value_1, zero) > 0.0f) {
        let index_3: i32 = first_1 + i32(place_1) - 1;
        if (u32(index_3) < u32(kept_shape0_1)) {
            kept_1[kept_offset_1 + index_3] = value_1;
        } else {
            bad_index = select(bad_index, index_3, failed < 0xfc00001au);
            failed = max(failed, 0xfc00001au);
        }
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 7u) - 1u;
        let thread_4: i32 = (i32(block_index.x) + base_x_1) * 16 + i32(local_index.x);
        let thread_5: i32 = i32(block_index.y) * 4 + i32(local_index.y);
        let fact: u32 = u32(thread_4);
        let fact_2: u32 = u32(thread_5);
        let fact_3: u32 = select(select(u32(kept_shape0_1), u32(count_shape0_1), number < 24u), select(u32(votes_shape0_1), u32(x_shape0_1), number < 8u), number < 16u);
        let fact_4: u32 = select(select(u32(bad_index), 0u, number < 24u), select(u32(bad_index), u32((i32(block_index.x) + base_x_1) * 64 + (i32(local_index.y) * 16 + i32(local_index.x))), number < 8u), number < 16u);
        at = 0;
        loop {
            let old: u32 = atomicExchange(&status_1[at], select(select(select(fact_4, fact_3, at < 6), fact_2, at < 5), select(select(fact, 274u, at < 3), site, at < 2), at < 4));
            if (select(at == 1, old != 0u, at == 0)) {
                break;
            }
            at = select(at - 1, 6, at == 0);
        }
    }
}
