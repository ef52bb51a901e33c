struct Scalars {
    n_1: i32,
    x_shape0_1: i32,
    x_offset_1: i32,
    site_1: u32,
}

@group(0) @binding(0) var<storage, read_write> x_1: array<i32>;
@group(0) @binding(1) var<storage, read_write> status_1: array<atomic<u32>>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(1, 1, 1)
fn deep_expression_kernel(@builtin(workgroup_id) block_index: vec3<u32>) {
    let n_1 = scalars.n_1;
    let x_shape0_1 = scalars.x_shape0_1;
    let x_offset_1 = scalars.x_offset_1;
    let site_1 = scalars.site_1;
    var t_1: i32 = 0;
    var failed: u32 = 0u;
    var at: i32 = 0;
    if (1 < x_shape0_1) {
        t_1 = x_1[x_offset_1 + 1];
    } else {
        failed = max(failed, 0xff000001u);
        t_1 = 0;
    }
    let part: i32 = ((((((((t_1 * n_1 + 1) * n_1 + 2) * n_1 + 3) * n_1 + 4) * n_1 + 5) * n_1 + 6) * n_1 + 7) * n_1 + 8) * n_1;
    if (0 < x_shape0_1) {
        x_1[x_offset_1] = ((part + 9) * n_1 + 10) * n_1;
    } else {
        failed = max(failed, 0xfe000003u);
    }
    if (failed != 0u) {
        let number: u32 = failed & 0xffffffu;
        let site: u32 = site_1 + (number & 1u) - 1u;
        let thread: i32 = i32(block_index.x);
        let fact: u32 = u32(thread);
        let fact_2: u32 = u32(x_shape0_1);
        let fact_3: u32 = select(0u, 1u, number < 2u);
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
