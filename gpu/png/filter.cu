/* Chooses and applies PNG's row filters. A block has a row, and goes over it twice: to weigh all
 * five filters, and then, from the cache, to write the lightest. Arithmetic bounds it. */
#include "gpu/png/stages.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 128;

struct Neighborhood {
    int here, left, up, corner;

    __device__ uint8_t residual(int filter) const
    {
        return (uint8_t)(here - fv_png_predict(filter, left, up, corner));
    }
};

__device__ Neighborhood around(Rows rows, size_t i)
{
    const uint8_t *here = rows.data + blockIdx.x * rows.size + i;
    bool has_left = i >= (size_t)rows.step;
    bool has_up = blockIdx.x > 0;
    return {*here, has_left ? *(here - rows.step) : 0, has_up ? *(here - rows.size) : 0,
            has_left && has_up ? *(here - rows.size - rows.step) : 0};
}

__device__ int choose_filter(Rows rows)
{
    __shared__ unsigned long long totals[FV_PNG_FILTERS];
    if (threadIdx.x < FV_PNG_FILTERS)
        totals[threadIdx.x] = 0;
    __syncthreads();

    uint32_t weights[FV_PNG_FILTERS] = {}; /* should one wrap, the file is only larger */
    for (size_t i = threadIdx.x; i < rows.size; i += THREADS) {
        Neighborhood bytes = around(rows, i);
#pragma unroll
        for (int filter = 0; filter < FV_PNG_FILTERS; filter++)
            weights[filter] += fv_png_residual_weight(bytes.residual(filter));
    }
#pragma unroll
    for (int filter = 0; filter < FV_PNG_FILTERS; filter++) {
        unsigned long long sum = warp_prefix_sum(weights[filter]);
        if (threadIdx.x % WARP == WARP - 1)
            atomicAdd(&totals[filter], sum);
    }
    __syncthreads();

    int best = FV_PNG_NONE;
    for (int filter = FV_PNG_SUB; filter < FV_PNG_FILTERS; filter++)
        best = totals[filter] < totals[best] ? filter : best;
    return best;
}

DEVICE void filter_rows(uint8_t *__restrict__ scanlines, Rows rows)
{
    int filter = choose_filter(rows);
    uint8_t *scanline = scanlines + blockIdx.x * (rows.size + 1);
    if (threadIdx.x == 0)
        scanline[0] = (uint8_t)filter;
    for (size_t i = threadIdx.x; i < rows.size; i += THREADS)
        scanline[1 + (i ^ rows.swap)] = around(rows, i).residual(filter);
}

} // namespace

void filter(FvStream *s, uint8_t *scanlines, FvImage src)
{
    launch_shareable<filter_rows, THREADS>(s, {dim3(src.height), dim3(THREADS)}, scanlines,
                                           rows_of(src));
}

} // namespace png
