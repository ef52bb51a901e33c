"""Which driver has which known faults. `lang/quirks` works round them, and docs/compiler.md describes each."""

CUDA = frozenset({"lost_negation", "unroll_overflow", "nan_in_range"})
UNKNOWN_C = frozenset({"unroll_overflow", "branch_barriers"})  # A plugin's C may reach NVIDIA's compilers, or PoCL.

# WGSL lets any driver assume that there is no NaN or infinity, and wgpu stands before them all.
ANY_WEBGPU = frozenset({"fast_maths", "nan_in_range", "known_infinity", "known_quotient"})
ANY_WEBGPU |= {"u32_extension", "nan_equals"}
NVIDIA_VULKAN = ANY_WEBGPU | {"lost_negation", "unroll_overflow", "signed_remainder"}
NVIDIA_VULKAN |= {"i64_last_bit", "i64_sign", "i64_product"}
LAVAPIPE = ANY_WEBGPU | {"cut_loops", "uniform_chains", "merged_masks", "i32_extension", "f64_rounding"}

# A driver that has not been tried may share code with one that has. Only one on the CPU is feared to cut loops.
OTHER_GPU = (NVIDIA_VULKAN | LAVAPIPE) - {"cut_loops"}
METAL = OTHER_GPU | {"lane_stores"}
UNKNOWN_WEBGPU = METAL | LAVAPIPE

ALL = CUDA | UNKNOWN_C | UNKNOWN_WEBGPU
