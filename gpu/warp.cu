/* A thread finds where each of its four pixels lies in the source, in doubles, and then gathers all
 * channels from there. Bound by those loads, which a warp's patch keeps close together. */
#include "gpu/patches.cuh"
#include "gpu/primitives.cuh"

#include "core/warp.h"

struct Warping {
    FvImage dst, src;
    FvWarp warp;
    Patches patches;
};

template <int TAPS, typename T>
DEVICE float interpolate(const T *plane, const FvImage &src, const FvStencil &at, float fill)
{
    float sum = 0;
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        float row = 0;
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
            int x = at.x.index[k], y = at.y.index[j];
            row += at.x.weight[k] * ((x | y) < 0 ? fill : to_float(plane[offset_of(src, x, y, 0)]));
        }
        sum += at.y.weight[j] * row;
    }
    return sum;
}

DEVICE int32_t pick_label(const FvImage &src, const FvStencil &at, int channel)
{
    int x = at.x.index[0], y = at.y.index[0];
    return (x | y) < 0 ? 0 : ((const int32_t *)src.data)[offset_of(src, x, y, channel)];
}

template <int TAPS> DEVICE void warp_pixel(const Warping &job, int x, int y)
{
    const FvImage &src = job.src, &places = job.warp.places, &fill = job.warp.fill;
    double from_x = places.channels ? (double)read_sample(places, x, y, 0) : x;
    double from_y = places.channels ? (double)read_sample(places, x, y, 1) : y;
    FvStencil at = fv_stencil(&job.warp, &src, from_x, from_y, TAPS);
    for (int c = 0; c < src.channels; c++) {
        ptrdiff_t target = offset_of(job.dst, x, y, c);
        if (TAPS == 1 && job.dst.type == FV_I32) {
            ((int32_t *)job.dst.data)[target] = pick_label(src, at, c);
            continue;
        }
        float value = 0, outside = ((const float *)fill.data)[c * fill.c_stride];
        with_input(src, [&](auto *data) {
            value = interpolate<TAPS>(data + c * src.c_stride, src, at, outside);
        });
        with_output(job.dst, [&](auto *data) { store(data + target, value); });
    }
}

template <int TAPS> static __global__ void warp_patches(Warping job)
{
    Spots spots = spots_in(job.patches, warp_in_grid());
#pragma unroll 1
    for (int k = 0; k < spots.count; k++)
        warp_pixel<TAPS>(job, spots.x + k * spots.step_x, spots.y + k * spots.step_y);
}

void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp)
{
    auto *kernel = warp->filter == FV_FILTER_POINT    ? warp_patches<1>
                   : warp->filter == FV_FILTER_LINEAR ? warp_patches<2>
                                                      : warp_patches<FV_WARP_TAPS>;
    Warping job = {dst, src, *warp, patches_of(dst)};
    launch(s, kernel, grid_for(job.patches), job);
}
