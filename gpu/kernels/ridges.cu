/* A lane holds a column of samples in registers, and has its neighbors' by shuffles. The two lanes
 * at each end of a warp only lend theirs. Bound by the rate of instructions. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/tiles.cuh"
#include "gpu/runtime/shareable.cuh"

#include "backend/formulas/ridges.h"

enum { THREADS = 128, MARGIN = 2, COLUMNS = WARP - 2 * MARGIN, ROWS = 16 };

DEVICE void with_neighbors(float (&row)[3], float own)
{
    row[0] = __shfl_up_sync(ALL_LANES, own, 1);
    row[1] = own;
    row[2] = __shfl_down_sync(ALL_LANES, own, 1);
}

DEVICE FvAround around(const float (*row)[3])
{
    return {row[-1] + 1, row[0] + 1, row[1] + 1};
}

DEVICE void mark_ridges(const FvImage &dst, const FvImage &src, float low, float high,
                        const Tiling &tiling)
{
    enum { HELD = ROWS + 2 * MARGIN };
    Tile tile = tile_of_block(tiling);
    int lane = threadIdx.x % WARP - MARGIN, x = tile.left + threadIdx.x / WARP * COLUMNS + lane;
    const float *column = (const float *)src.data + FV_CLAMP(x, 0, src.width - 1);
    float samples[HELD][3], strengths[HELD][3];
#pragma unroll
    for (int k = 0; k < HELD; k++)
        samples[k][1] =
            column[(ptrdiff_t)min(max(tile.top - MARGIN + k, 0), src.height - 1) * src.width];

    int rows = (unsigned)lane < COLUMNS && x < dst.width ? dst.height - tile.top : 0;
    unsigned inner_rows = x > 0 && x < dst.width - 1 ? max(dst.height - 2, 0) : 0;
    uint8_t *mask = (uint8_t *)dst.data + offset_of(dst, x, tile.top, 0);
#pragma unroll
    for (int k = 0, y = -2 * MARGIN; k < HELD; k++, y++) {
        with_neighbors(samples[k], samples[k][1]);
        if (k >= 2)
            with_neighbors(strengths[k - 1], fv_strength(fv_gradient(around(samples + k - 1))));
        if (y < 0)
            continue;
        float ridge = fv_ridge(fv_gradient(around(samples + k - 2)), around(strengths + k - 2));
        ridge = tile.top + y - 1U < inner_rows ? ridge : 0;
        if (y < rows) {
            mask[0] = ridge > low ? UINT8_MAX : 0;
            mask[dst.c_stride] = ridge > high ? UINT8_MAX : 0;
        }
        mask += dst.y_stride;
    }
}

void gpu_ridges(FvStream *s, FvImage dst, FvImage src, float low, float high)
{
    Tiling tiling = tiling_of(src, THREADS / WARP * COLUMNS, ROWS);
    launch_early<mark_ridges, THREADS, 8>(s, {dim3(tiling.count), dim3(THREADS)}, dst, src, low,
                                          high, tiling);
}
