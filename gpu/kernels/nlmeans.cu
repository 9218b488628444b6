/* Non-local means. A block stages a tile with all that its windows reach. A thread keeps eight
 * pixels down a column: for each offset it squares the differences along its column, sums them down
 * the patch in registers, and across the patch by shuffles, so the last lanes of a warp only help.
 * Bound by shared memory's rate. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/tiles.cuh"

enum { ROWS = 8, MOST_WARPS = 8, CHANNELS = FV_MAX_BILATERAL_CHANNELS };
enum { PITCH = WARP + 2 * FV_MAX_NLMEANS_RADIUS + 1 };

struct Nlmeans {
    FvImage dst, src;
    FvNlmeans window;
    float by_sum, allowance; /* give the weight's binary logarithm from a patch's squares */
    int plane;
};

/* The sum of `value` over this lane and the COUNT - 1 after it. */
template <int COUNT> DEVICE float sum_across(float value)
{
    if constexpr (COUNT == 1) {
        return value;
    } else {
        float half = sum_across<COUNT / 2>(value);
        float even = half + __shfl_down_sync(ALL_LANES, half, COUNT / 2);
        return COUNT % 2 ? even + __shfl_down_sync(ALL_LANES, value, COUNT - 1) : even;
    }
}

/* `column` is the top of the thread's own, which runs along the left edge of its pixels' patches.
 */
template <int PATCH>
DEVICE void weigh(float (&weights)[ROWS], const Nlmeans &job, const float *column, int offset)
{
    float squares[ROWS + 2 * PATCH] = {};
    for (int c = 0; c < job.src.channels; c++, column += job.plane) {
#pragma unroll
        for (int k = 0; k < ROWS + 2 * PATCH; k++) {
            float change = column[k * PITCH + offset] - column[k * PITCH];
            squares[k] += change * change;
        }
    }
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
        float down = squares[k];
#pragma unroll
        for (int j = 1; j < 2 * PATCH; j += 2)
            down += squares[k + j] + squares[k + j + 1];
        float exponent = sum_across<2 * PATCH + 1>(down) * job.by_sum + job.allowance;
        weights[k] = exp2f(exponent > 0 ? 0 : exponent);
    }
}

template <int PATCH>
static __global__ void __launch_bounds__(MOST_WARPS *WARP, 2) nlmeans(Nlmeans job, Tiling tiling)
{
    const int radius = job.window.radius, margin = radius + PATCH, channels = job.src.channels;
    Tile tile = tile_of_block(tiling);
    float *cells = shared_memory<float>();
    for (int c = 0; c < channels; c++)
        stage_floats({cells + c * job.plane, WARP + 2 * radius, job.plane / PITCH, PITCH}, job.src,
                     {tile.left - margin, tile.top - margin, c}, job.window.border);
    __syncthreads();
    int x = threadIdx.x % WARP, y = threadIdx.x / WARP * ROWS;
    if (tile.top + y >= job.dst.height)
        return;

    const float *column = cells + (y + radius) * PITCH + x + radius;
    const float *centers = column + PATCH * PITCH + (x < tiling.tile_width ? PATCH : 0);
    float sums[CHANNELS][ROWS] = {}, totals[ROWS] = {};
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float weights[ROWS];
            weigh<PATCH>(weights, job, column, dy * PITCH + dx);
#pragma unroll
            for (int k = 0; k < ROWS; k++)
                totals[k] += weights[k];
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
#pragma unroll
                for (int k = 0; k < ROWS && c < channels; k++)
                    sums[c][k] += weights[k] * centers[c * job.plane + (dy + k) * PITCH + dx];
        }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
#pragma unroll
        for (int k = 0; k < ROWS; k++)
            sums[c][k] /= totals[k];
        if (c < channels && x < tiling.tile_width)
            store_column(job.dst, tile.left + x, tile.top + y, c, sums[c]);
    }
}

void gpu_nlmeans(FvStream *s, FvImage dst, FvImage src, FvNlmeans window)
{
    static void (*const kernels[FV_MAX_NLMEANS_PATCH])(Nlmeans, Tiling) = {
        nlmeans<1>, nlmeans<2>, nlmeans<3>, nlmeans<4>, nlmeans<5>};
    auto plane = [&](int warps) {
        return PITCH * (warps * ROWS + 2 * (window.radius + window.patch));
    };
    int warps = MOST_WARPS;
    while (plane(warps) * src.channels * sizeof(float) > shared_memory_limit(s) && warps > 1)
        warps /= 2;

    double side = 2.0 * window.patch + 1, offsets = pow(2.0 * window.radius + 1, 2);
    double falloff = 1 / (M_LN2 * window.h * window.h);
    Nlmeans job = {dst,
                   src,
                   window,
                   (float)(-falloff / (side * side * src.channels)),
                   (float)(2 * falloff * window.sigma * window.sigma),
                   plane(warps)};
    launch_tiles(s, kernels[window.patch - 1], job,
                 tiling_of(fv_channel(dst, 0), WARP - 2 * window.patch, warps * ROWS),
                 {(unsigned)warps * WARP, sizeof(float) * job.plane * src.channels,
                  offsets * (20 + 10 * src.channels)});
}
