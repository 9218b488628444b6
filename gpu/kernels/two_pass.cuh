/* A filter along the rows and then down the columns, in one kernel, so that nothing but the input
 * and the result crosses the memory bus. Tiles are 64 x 64. The first pass puts a lane on each row
 * and the second on each column, and every thread slides over a run of 16. */
#pragma once

#include "gpu/kernels/slide.cuh"
#include "gpu/kernels/tiles.cuh"

enum { TWO_PASS_SIDE = 64, TWO_PASS_THREADS = 256, TWO_PASS_WEIGHTS = 63 };

struct Pass {
    TapGroup weights[groups_for(TWO_PASS_WEIGHTS)]; /* of a weighted fold, which has no more */
    int count, origin;
};

struct TwoPasses {
    FvImage dst, src;
    Pass along_x, along_y;
    FvBorder border;
};

template <typename Fold>
static __global__ void __launch_bounds__(TWO_PASS_THREADS, 4)
    two_passes(const __grid_constant__ TwoPasses job, Tiling tiling)
{
    enum { SIDE = TWO_PASS_SIDE, PITCH = SIDE + 1 };
    Tile tile = tile_of_block(tiling);
    int width = SIDE + job.along_x.count - 1, height = SIDE + job.along_y.count - 1;
    float *between = shared_memory<float>();
    Stage<float> input = {between + height * PITCH, width, height, odd_pitch(width)};
    stage_floats(input, job.src,
                 {tile.left - job.along_x.origin, tile.top - job.along_y.origin, tile.channel},
                 job.border);
    __syncthreads();

    float totals[RUN];
    for (int run = threadIdx.x; run < height * (SIDE / RUN); run += TWO_PASS_THREADS) {
        int x = run / height * RUN, y = run % height;
        begin_run<Fold>(totals);
        slide<Fold>(totals, input.cells + y * input.pitch + x, 1, job.along_x.weights,
                    job.along_x.count);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            between[y * PITCH + x + i] = totals[i];
    }
    __syncthreads();

    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * RUN;
    begin_run<Fold>(totals);
    slide<Fold>(totals, between + y * PITCH + x, PITCH, job.along_y.weights, job.along_y.count);
    store_column(job.dst, tile.left + x, tile.top + y, tile.channel, totals);
}

static inline size_t two_pass_bytes(int count_x, int count_y)
{
    return sizeof(float) * (TWO_PASS_SIDE + count_y - 1) *
           (odd_pitch(TWO_PASS_SIDE + count_x - 1) + TWO_PASS_SIDE + 1);
}

template <typename Fold> static void launch_two_passes(FvStream *s, const TwoPasses &job)
{
    int count_x = job.along_x.count, count_y = job.along_y.count;
    launch_tiles(s, two_passes<Fold>, job, tiling_of(job.dst, TWO_PASS_SIDE, TWO_PASS_SIDE),
                 {TWO_PASS_THREADS, two_pass_bytes(count_x, count_y), 2.0 * (count_x + count_y)});
}
