"""The product on NVIDIA's tensor cores for int8, and for up to 16 rows of floats, where it is quicker than tiles.

It takes the same arrays as `product.product`. The instruction pairs the k-th items of its two operands, so any order
of the inputs will do that is the same for both: each thread uses one word of weights and that word's 16 inputs.
"""

import functools
from typing import NamedTuple

from .. import modules

# Each arithmetic defines Sum, Input (16 bytes of a row), stride(words) in Inputs, add() for one word, and value().
_BYTES = """
using Sum = int;
#define Input int4
__device__ int stride(int words) { return words + 1; }

__device__ __forceinline__ void mma(int* sums, int upper, int lower, int first, int second) {
    const int CODES = 0x03030303;
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(upper & CODES), "r"(lower & CODES), "r"(upper >> 2 & CODES), "r"(lower >> 2 & CODES),
          "r"(first), "r"(second));
}

__device__ __forceinline__ void add(int (&sums)[2 * M][4], const int (&codes)[4 * M], const int4* row, int word) {
    const int4 q = row[word];
    for (int m = 0; m < 2 * M; m++) {
        mma(sums[m], codes[2 * m], codes[2 * m + 1], q.x, q.y);
        mma(sums[m], codes[2 * m] >> 4, codes[2 * m + 1] >> 4, q.z, q.w);
    }
}

__device__ float value(int sum, const int4* row, int words) {
    return (sum - row[words].y) * __int_as_float(row[words].x);
}
"""

# A float32 is exactly the sum of three bfloat16, so the activations lose nothing. The pieces take one instruction
# each; or, for a row that is ALONE, the places of the first three of the instruction's eight rows.
_FLOATS = """
using Sum = float;
#define Input float4
__device__ int stride(int words) { return 4 * words; }

__device__ __forceinline__ void mma(float* sums, int upper, int lower, int first, int second) {
    const int CODES = 0xC000C000;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper << 2 & CODES), "r"(lower << 2 & CODES), "r"(upper & CODES), "r"(lower & CODES),
          "r"(first), "r"(second));
}

__device__ __forceinline__ void add(float (&sums)[2 * M][4], const int (&codes)[4 * M], const float4* row, int word) {
    float4 loaded[4] = {row[4 * word], row[4 * word + 1], row[4 * word + 2], row[4 * word + 3]};
    float* rest = (float*)loaded;
    int pairs[3][8];  // Inputs j and j + 8, whose codes one shift brings to the tops of a word's two halves.
    for (int piece = 0; piece < 3; piece++) {
        for (int j = 0; j < 8; j++)
            pairs[piece][j] = __byte_perm(__float_as_int(rest[j]), __float_as_int(rest[j + 8]), 0x7632);
        const int taken = ALONE && threadIdx.x % 32 / 4 <= piece ? 0 : 0xFFFF0000;
        for (int j = 0; j < 16; j++) rest[j] -= __int_as_float(__float_as_int(rest[j]) & taken);
    }
    // Tensor cores truncate as they add. Short sums, with the small pieces first, keep that from piling up.
    float run[2 * M][4] = {};
    for (int piece = 2; piece >= 2 * ALONE; piece--)
        for (int j = 0; j < 8; j += 2)
            for (int m = 0; m < 2 * M; m++) {
                const unsigned upper = codes[2 * m], lower = codes[2 * m + 1];
                mma(run[m], upper << 12 - 2 * j, lower << 12 - 2 * j, pairs[piece][j], pairs[piece][j + 1]);
            }
    for (int m = 0; m < 2 * M; m++)
        for (int i = 0; i < 4; i++) sums[m][i] += run[m][i];
}

__device__ float value(float sum, const float4*, int) { return sum * 0.5f; }
"""

_KERNEL = """
extern "C" __global__ void __launch_bounds__(32 * SPLITS) bitnet_mma(
    const Input* __restrict__ x, const int4* __restrict__ weights, const float* __restrict__ affine, float* y,
    int rows, int outs, int words
) {
    constexpr int WIDTH = 32 * M, HEIGHT = 8 * N;
    const int split = threadIdx.x / 32, group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    const int row_blocks = (rows + HEIGHT - 1) / HEIGHT;
    const int first_row = blockIdx.x % row_blocks * HEIGHT, first_out = blockIdx.x / row_blocks * WIDTH;
    const int column = threadIdx.x % WIDTH, out = first_out + column;
    const float scale = affine[min(out, outs - 1)], bias = affine[outs + min(out, outs - 1)];
    auto row_at = [&](int r) { return x + min(first_row + r, rows - 1) * stride(words); };

    Sum sums[N][2 * M][4] = {};
    int4 held[AHEAD][M];
    auto fetch = [&](int a, int word) {  // Past the end, codes of 0 add nothing.
        for (int m = 0; m < M; m++) {
            const int tile = min(first_out / 16 + 2 * m + group / 4, (outs - 1) / 16);
            held[a][m] = word < words ? weights[(tile * words + word) * 4 + group % 4] : int4{};
        }
    };
    for (int a = 0; a < AHEAD; a++) fetch(a, 4 * (split + a * SPLITS) + member);
    #pragma unroll 1
    for (int first = 4 * split; first < words; first += 4 * SPLITS * AHEAD) {
        #pragma unroll
        for (int a = 0; a < AHEAD; a++) {
            const int word = first + 4 * SPLITS * a + member;
            int codes[4 * M];
            memcpy(codes, held[a], sizeof codes);
            fetch(a, word + 4 * SPLITS * AHEAD);
            #pragma unroll
            for (int n = 0; n < N; n++) add(sums[n], codes, row_at(8 * n + group), min(word, words - 1));
        }
    }

    __shared__ Sum parts[SPLITS][HEIGHT][WIDTH + 1];  // The spare column spreads the rows over the banks.
    for (int n = 0; n < N; n++)
        for (int m = 0; m < 2 * M; m++)
            for (int i = 0; i < 4; i++)
                parts[split][8 * n + 2 * member + i % 2][m / 2 * 32 + 4 * group + m % 2 * 2 + i / 2] = sums[n][m][i];
    __syncthreads();
    for (int turn = 0; turn < HEIGHT; turn += SPLITS / M) {
        const int r = turn + threadIdx.x / WIDTH;
        if (r >= (ALONE ? 1 : HEIGHT)) break;
        Sum total = 0;
        for (int piece = 2 * ALONE; piece >= 0; piece--)
            for (int s = 0; s < SPLITS; s++) total += parts[s][r + piece][column];
        const float result = value(total, row_at(r), words) * scale + bias;
        if (first_row + r < rows && out < outs) y[(first_row + r) * outs + out] = result;
    }
}
"""


class Warps(NamedTuple):
    """A block takes `32 * m` outputs of `8 * n` rows, and its warps share the inputs."""

    m: int
    n: int
    splits: int  # Warps: a multiple of m.
    ahead: int  # Loads of weights that a thread keeps in flight.
    alone: bool = False  # Only for one row of floats.

    def blocks(self, rows: int, outs: int) -> int:
        return -(-rows // (8 * self.n)) * -(-outs // (32 * self.m))


@functools.cache
def product(warps: Warps, quantised: bool) -> modules.Function:
    """Rows of floats must be whole words."""
    constants = "constexpr int M = {}, N = {}, SPLITS = {}, AHEAD = {}, ALONE = {:d};".format(*warps)
    source = constants + (_BYTES if quantised else _FLOATS) + _KERNEL
    return modules.from_source(source, format="cuda")["bitnet_mma"]
