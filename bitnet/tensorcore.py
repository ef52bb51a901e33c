"""The product of several int8 rows on NVIDIA's tensor cores, which the kernel language cannot reach.

It takes the same arrays as `product.product`, and gives the same integer sums.
"""

import functools
from typing import NamedTuple

from .. import modules

# A warp takes 32 * M outputs by 8 * N rows, and every SPLITS-th run of 64 inputs. The instruction pairs the k-th
# items of its two operands, so any order of the inputs will do that is the same for both: each thread simply uses
# the word of weights, and the 16 bytes of each row, that it can load at once.
_SOURCE = """
__device__ __forceinline__ void mma(int (&sums)[4], int upper, int lower, int first, int second) {
    const int CODES = 0x03030303;
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(upper & CODES), "r"(lower & CODES), "r"(upper >> 2 & CODES), "r"(lower >> 2 & CODES),
          "r"(first), "r"(second));
}

extern "C" __global__ void __launch_bounds__(32 * SPLITS) bitnet_mma(
    const int* __restrict__ q, const int* __restrict__ weights, const float* __restrict__ affine, float* y,
    int rows, int outs, int words
) {
    __shared__ int totals[8 * N][32 * M + 4];  // The spare columns spread the rows over the banks.
    constexpr int THREADS = 32 * SPLITS, ITEMS = 8 * N * 32 * M;
    for (int i = 0; i < ITEMS; i += THREADS) totals[(i + threadIdx.x) / (32 * M)][threadIdx.x % (32 * M)] = 0;
    __syncthreads();

    const int split = threadIdx.x / 32, group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    const int row_blocks = (rows + 8 * N - 1) / (8 * N);
    const int first_row = blockIdx.x % row_blocks * 8 * N, first_out = blockIdx.x / row_blocks * 32 * M;
    const int out = first_out + threadIdx.x % (32 * M);
    const float scale = affine[min(out, outs - 1)], bias = affine[outs + min(out, outs - 1)];
    const int4 *codes[M], *inputs[N];
    for (int m = 0; m < M; m++) {
        const int tile = min(first_out / 16 + 2 * m + group / 4, (outs - 1) / 16);
        codes[m] = (const int4*)weights + tile * words * 4 + group % 4;
    }
    for (int n = 0; n < N; n++) inputs[n] = (const int4*)q + min(first_row + 8 * n + group, rows - 1) * (words + 1);

    int sums[M][2][N][4] = {};
    #pragma unroll UNROLL
    for (int run = 4 * split; run < words; run += 4 * SPLITS) {
        const int word = min(run + member, words - 1);
        int4 a[M], b[N];
        for (int m = 0; m < M; m++) a[m] = codes[m][4 * word];
        for (int n = 0; n < N; n++) b[n] = inputs[n][word];
        for (int m = 0; m < M; m++) {
            if (run + member >= words) a[m] = {};
            for (int n = 0; n < N; n++) {
                mma(sums[m][0][n], a[m].x, a[m].y, b[n].x, b[n].y);
                mma(sums[m][1][n], a[m].z, a[m].w, b[n].x, b[n].y);
                mma(sums[m][0][n], a[m].x >> 4, a[m].y >> 4, b[n].z, b[n].w);
                mma(sums[m][1][n], a[m].z >> 4, a[m].w >> 4, b[n].z, b[n].w);
            }
        }
    }
    for (int m = 0; m < M; m++)
        for (int n = 0; n < N; n++)
            for (int i = 0; i < 8; i++)
                atomicAdd(&totals[8 * n + 2 * member + i % 2][32 * m + 4 * group + i / 2], sums[m][i / 4][n][i % 4]);
    __syncthreads();

    for (int i = 0; i < ITEMS; i += THREADS) {
        const int r = (i + threadIdx.x) / (32 * M), row = first_row + r;
        const int4 end = ((const int4*)q)[min(row, rows - 1) * (words + 1) + words];
        const float value = (totals[r][threadIdx.x % (32 * M)] - end.y) * __int_as_float(end.x);
        if (row < rows && out < outs) y[row * outs + out] = value * scale + bias;
    }
}
"""


class Warps(NamedTuple):
    """A block takes `32 * m` outputs of `8 * n` rows. `splits` warps share the inputs: a multiple of m, at most 8 * m * n."""

    m: int
    n: int
    splits: int
    unroll: int

    def blocks(self, rows: int, outs: int) -> int:
        return -(-rows // (8 * self.n)) * -(-outs // (32 * self.m))


@functools.cache
def product(warps: Warps) -> modules.Function:
    """It needs compute capability 8.0: on an older GPU it does not compile."""
    constants = "constexpr int M = {}, N = {}, SPLITS = {}, UNROLL = {};".format(*warps)
    return modules.from_source(constants + _SOURCE, format="cuda")["bitnet_mma"]
