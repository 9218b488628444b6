/* The primitives that take a list of points. A block of the Hough transform counts one share of the
 * list for one angle, in shared memory where the bins fit, and is bound by those atomics. A
 * biharmonic step has a thread for each point and channel, and is bound by its gathers. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/stencils.h"

enum { THREADS = 512, SHARE = 64 * THREADS };

template <bool STAGED>
static __global__ void __launch_bounds__(THREADS)
    vote(FvImage dst, FvImage points, FvHoughAngles angles, unsigned shares)
{
    int row = (int)(blockIdx.x / shares), first = (int)(blockIdx.x % shares) * SHARE;
    int *totals = (int *)dst.data + row * dst.y_stride;
    int *bins = STAGED ? shared_memory<int>() : totals;
    for (int i = threadIdx.x; STAGED && i < dst.width; i += THREADS)
        bins[i] = 0;
    FvNormal normal = fv_normal(angles, row);
    __syncthreads();

    const int *xs = (const int *)points.data, *ys = xs + points.c_stride;
    int end = first + min(points.width - first, (int)SHARE);
#pragma unroll 4
    for (int i = first + (int)threadIdx.x; i < end; i += THREADS) {
        int bin = fv_bin_along(normal, __ldg(xs + i), __ldg(ys + i));
        if ((unsigned)bin < (unsigned)dst.width)
            atomicAdd(bins + bin, 1);
    }
    __syncthreads();
    for (int i = threadIdx.x; STAGED && i < dst.width; i += THREADS)
        if (bins[i])
            atomicAdd(totals + i, bins[i]);
}

void gpu_hough(FvStream *s, FvImage dst, FvImage points, FvHoughAngles angles)
{
    gpu_clear(s, dst.data, fv_image_bytes(dst));
    unsigned shares = FV_DIV_UP(points.width, SHARE);
    size_t bytes = dst.width * sizeof(int);
    bool fits = bytes <= shared_memory_limit(s);
    if (shares > 0)
        launch(s, fits ? vote<true> : vote<false>,
               {dim3(shares * dst.height), dim3(THREADS), fits ? bytes : 0}, dst, points, angles,
               shares);
}

static __global__ void step_points(FvImage dst, FvImage src, FvImage points, FvBiharmonicStep step)
{
    size_t i = thread_in_grid();
    const int *xs = (const int *)points.data, *ys = xs + points.c_stride;
    if (i < (size_t)points.width)
        fv_biharmonic_step_at(&dst, &src, xs[i], ys[i], (int)blockIdx.y, step);
}

void gpu_biharmonic_step(FvStream *s, FvImage dst, FvImage src, FvImage points,
                         FvBiharmonicStep step)
{
    Grid grid = grid_for(points.width);
    grid.blocks.y = dst.channels;
    if (points.width > 0)
        launch(s, step_points, grid, dst, src, points, step);
}
