"""The eight kernels of kernels.py in CUDA C++ and in WGSL. Each takes our kernel's arguments, and then the size `n`."""

from kernels_ours import CHUNK, SOFTENING, TILE, TURNS

CUDA = (
    f"constexpr int CHUNK = {CHUNK}, TILE = {TILE}, TURNS = {TURNS};\nconstexpr float SOFTENING = {SOFTENING}f;\n"
    + """
template <bool largest> __device__ float combine(float a, float b) { return largest ? fmaxf(a, b) : a + b; }

template <bool largest> __device__ float block_reduce(float value) {
    __shared__ float parts[8];
    for (int gap = 16; gap > 0; gap /= 2) value = combine<largest>(value, __shfl_xor_sync(~0u, value, gap));
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
    __syncthreads();
    value = parts[0];
    for (int k = 1; k < 8; k++) value = combine<largest>(value, parts[k]);
    return value;
}

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

extern "C" __global__ void reduction(const float* x, float* out, int n) {
    int start = blockIdx.x * CHUNK, stop = min(start + CHUNK, n);
    float total = 0;
    for (int i = start + threadIdx.x; i < stop; i += 256) total += x[i];
    total = block_reduce<false>(total);
    if (threadIdx.x == 0) atomicAdd(out, total);
}

extern "C" __global__ void stencil(const float* x, float* out, int n) {
    int j = blockIdx.x * 64 + threadIdx.x, i = blockIdx.y * 4 + threadIdx.y, at = i * n + j;
    if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
        out[at] = 0.2f * (x[at] + x[at - n] + x[at + n] + x[at - 1] + x[at + 1]);
}

extern "C" __global__ void mandelbrot(float step, int* out, int n) {
    int j = blockIdx.x * 16 + threadIdx.x, i = blockIdx.y * 16 + threadIdx.y, turn = 0;
    if (i >= n || j >= n) return;
    float cx = j * step - 2.0f, cy = i * step - 1.5f, x = 0, y = 0;
    for (; turn < TURNS && x * x + y * y <= 4.0f; turn++) {
        float next_x = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next_x;
    }
    out[i * n + j] = turn;
}

extern "C" __global__ void nbody(const float* bodies, float* out, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;
    float4 here = ((const float4*)bodies)[i], total = {0, 0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 other = ((const float4*)bodies)[j];
        float dx = other.x - here.x, dy = other.y - here.y, dz = other.z - here.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING), pull = other.w * inverse * inverse * inverse;
        total.x += dx * pull;
        total.y += dy * pull;
        total.z += dz * pull;
    }
    ((float4*)out)[i] = total;
}

extern "C" __global__ void histogram(const int* x, int* out, int n) {
    __shared__ int counts[256];
    int t = threadIdx.x, start = blockIdx.x * CHUNK, stop = min(start + CHUNK, n);
    counts[t] = 0;
    __syncthreads();
    for (int i = start + t; i < stop; i += 256) atomicAdd(&counts[x[i]], 1);
    __syncthreads();
    atomicAdd(&out[t], counts[t]);
}

extern "C" __global__ void softmax(const float* x, float* out, int n) {
    x += blockIdx.x * n;
    out += blockIdx.x * n;
    float top = __int_as_float(0xff800000), total = 0;
    for (int j = threadIdx.x; j < n; j += 256) top = fmaxf(top, x[j]);
    top = block_reduce<true>(top);
    for (int j = threadIdx.x; j < n; j += 256) total += out[j] = expf(x[j] - top);
    float scale = 1.0f / block_reduce<false>(total);
    for (int j = threadIdx.x; j < n; j += 256) out[j] *= scale;
}

extern "C" __global__ void matmul(const float* a, const float* b, float* out, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y, j = blockIdx.x * TILE + tx, i = blockIdx.y * TILE + ty;
    float total = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[ty][tx] = a[i * n + start + tx];
        tile_b[ty][tx] = b[(start + ty) * n + j];
        __syncthreads();
        for (int k = 0; k < TILE; k++) total += tile_a[ty][k] * tile_b[k][tx];
        __syncthreads();
    }
    out[i * n + j] = total;
}
"""
)


def _shader(name: str, block: str, params: str, body: str) -> str:
    """`params` is a list of `name: type`, in which the arrays come after any scalar and the last one is written."""
    arrays = [param for param in params.split(", ") if "array" in param]
    scalars = [param for param in params.split(", ") if "array" not in param]
    lines = [f"const CHUNK = {CHUNK}u; const TILE = {TILE}u; const TURNS = {TURNS}; const SOFTENING = {SOFTENING};"]
    for k, array in enumerate(arrays):
        lines.append(
            f"@group(0) @binding({k}) var<storage, {'read_write' if array is arrays[-1] else 'read'}> {array};"
        )
    lines += [
        f"struct Scalars {{ {', '.join([*scalars, 'n: u32'])} }}",
        f"@group(0) @binding({len(arrays)}) var<uniform> p: Scalars;",
        f"@compute @workgroup_size({block}) fn {name}(@builtin(global_invocation_id) id: vec3u,",
        "    @builtin(local_invocation_id) t: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) "
        f"groups: vec3u) {{{body}}}",
    ]
    return "\n".join(lines)


def _block_reduce(name: str, combined: str) -> str:
    return f"""
var<workgroup> {name}_parts: array<f32, 256>;
fn {name}(t: u32, value: f32) -> f32 {{
    {name}_parts[t] = value;
    workgroupBarrier();
    for (var gap = 128u; gap > 0; gap /= 2) {{
        if t < gap {{ let a = {name}_parts[t]; let b = {name}_parts[t + gap]; {name}_parts[t] = {combined}; }}
        workgroupBarrier();
    }}
    return {name}_parts[0];
}}"""


_SUM, _MAX = _block_reduce("block_sum", "a + b"), _block_reduce("block_max", "max(a, b)")
_IN_OUT = "x: array<f32>, out: array<f32>"


def _reduction(element: str, add_total: str) -> str:
    body = """
    let start = group.x * CHUNK;
    let stop = min(start + CHUNK, p.n);
    var total = 0.0;
    for (var i = start + t.x; i < stop; i += 256) { total += x[i]; }
    total = block_sum(t.x, total);
    if t.x == 0 { ADD_TOTAL }
"""
    return (
        _shader("reduction", "256", f"x: array<f32>, out: array<{element}>", body.replace("ADD_TOTAL", add_total))
        + _SUM
    )


WGSL = {
    "saxpy": _shader(
        "saxpy",
        "256",
        "a: f32, x: array<f32>, y: array<f32>",
        """
    let i = id.y * groups.x * 256 + id.x;  // Past 65,535 blocks, the grid has rows.
    if i < p.n { y[i] = p.a * x[i] + y[i]; }
""",
    ),
    "reduction": _reduction(
        "atomic<u32>",
        """var old = atomicLoad(&out[0]);
        loop {
            let swap = atomicCompareExchangeWeak(&out[0], old, bitcast<u32>(bitcast<f32>(old) + total));
            if swap.exchanged { break; }
            old = swap.old_value;
        }""",
    ),
    "reduction with atomic_f32": _reduction("atomic<f32>", "atomicAdd(&out[0], total);"),
    "stencil": _shader(
        "stencil",
        "64, 4",
        _IN_OUT,
        """
    let at = id.y * p.n + id.x;
    if id.y > 0 && id.y < p.n - 1 && id.x > 0 && id.x < p.n - 1 {
        out[at] = 0.2 * (x[at] + x[at - p.n] + x[at + p.n] + x[at - 1] + x[at + 1]);
    }
""",
    ),
    "mandelbrot": _shader(
        "mandelbrot",
        "16, 16",
        "step: f32, out: array<i32>",
        """
    if id.x >= p.n || id.y >= p.n { return; }
    let c = vec2f(id.xy) * p.step - vec2f(2.0, 1.5);
    var z = vec2f();
    var turn = 0;
    for (; turn < TURNS && z.x * z.x + z.y * z.y <= 4.0; turn++) {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    }
    out[id.y * p.n + id.x] = turn;
""",
    ),
    "nbody": _shader(
        "nbody",
        "256",
        "bodies: array<vec4f>, out: array<vec4f>",
        """
    if id.x >= p.n { return; }
    let here = bodies[id.x].xyz;
    var total = vec3f();
    for (var j = 0u; j < p.n; j++) {
        let other = bodies[j];
        let gap = other.xyz - here;
        let inverse = inverseSqrt(dot(gap, gap) + SOFTENING);
        total += gap * (other.w * inverse * inverse * inverse);
    }
    out[id.x] = vec4f(total, 0.0);
""",
    ),
    "histogram": _shader(
        "histogram",
        "256",
        "x: array<i32>, out: array<atomic<i32>>",
        """
    let start = group.x * CHUNK;
    let stop = min(start + CHUNK, p.n);
    atomicStore(&counts[t.x], 0);  // WGSL promises zeros, but wgpu does not give them.
    workgroupBarrier();
    for (var i = start + t.x; i < stop; i += 256) { atomicAdd(&counts[x[i]], 1); }
    workgroupBarrier();
    atomicAdd(&out[t.x], atomicLoad(&counts[t.x]));
""",
    )
    + "\nvar<workgroup> counts: array<atomic<i32>, 256>;",
    "softmax": _shader(
        "softmax",
        "256",
        _IN_OUT,
        """
    let row = group.x * p.n;
    var top = -3.4e38;
    for (var j = t.x; j < p.n; j += 256) { top = max(top, x[row + j]); }
    top = block_max(t.x, top);
    var total = 0.0;
    for (var j = t.x; j < p.n; j += 256) {
        let e = exp(x[row + j] - top);
        out[row + j] = e;
        total += e;
    }
    let scale = 1.0 / block_sum(t.x, total);
    for (var j = t.x; j < p.n; j += 256) { out[row + j] *= scale; }
""",
    )
    + _SUM
    + _MAX,
    "matmul": _shader(
        "matmul",
        f"{TILE}, {TILE}",
        "a: array<f32>, b: array<f32>, out: array<f32>",
        """
    var total = 0.0;
    for (var start = 0u; start < p.n; start += TILE) {
        tile_a[t.y][t.x] = a[id.y * p.n + start + t.x];
        tile_b[t.y][t.x] = b[(start + t.y) * p.n + id.x];
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) { total += tile_a[t.y][k] * tile_b[k][t.x]; }
        workgroupBarrier();
    }
    out[id.y * p.n + id.x] = total;
""",
    )
    + "".join(f"\nvar<workgroup> tile_{name}: array<array<f32, TILE>, TILE>;" for name in "ab"),
}
