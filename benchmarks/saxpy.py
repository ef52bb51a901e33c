"""One small kernel, y += a * x, written by hand for each device. launch.py and memory.py both time it."""

ITEMS = 32

WAT = """
(module
  (import "env" "memory" (memory 1))
  (func (export "saxpy")
    (param $x i32) (param $y i32) (param $a f32) (param $n i32) (param $grid i32) (param $block i32)
    (local $at i32)
    (loop $next
      (if (i32.lt_u (local.get $at) (i32.shl (local.get $n) (i32.const 2)))
        (then
          (f32.store (i32.add (local.get $y) (local.get $at))
            (f32.add (f32.load (i32.add (local.get $y) (local.get $at)))
                     (f32.mul (local.get $a) (f32.load (i32.add (local.get $x) (local.get $at))))))
          (local.set $at (i32.add (local.get $at) (i32.const 4)))
          (br $next))))))
"""

WGSL = """
struct Scalars { a: f32, n: i32 }
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(32)
fn saxpy(@builtin(global_invocation_id) id: vec3<u32>) {
    if i32(id.x) < scalars.n { y[id.x] += scalars.a * x[id.x]; }
}
"""

CUDA = """
extern "C" __global__ void saxpy(const float* x, float* y, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""

SOURCES = {"wasm": WAT, "webgpu": WGSL, "cuda": CUDA}
