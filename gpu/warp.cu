/* A thread finds where each of its four pixels lies in the source, in doubles, and then gathers all
 * channels from there. Bound by those loads, which a warp's patch keeps close together. */
#include "gpu/patches.cuh"
#include "gpu/primitives.cuh"

#include "core/warp.h"

struct Warping {
    FvImage dst, src;
    FvWarp warp;
    Patches patches;
    bool is_affine; /* the matrix ends with 0, 0, 1 */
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

/* ---- The linear filter, where no pixel of a thread meets the source's edge ---- */

/* Adding this leaves a place's whole part in a double's high word, and its fraction in the low. */
constexpr double FIXED_POINT = 0x1.8p20;
enum { FIXED_ZERO = 0x41380000, FIXED_REACH = 1 << 19 };

struct Corner {
    int offset; /* of the top left of four samples; negative where all four are fill */
    float weights[2][2];
};

DEVICE bool find_corner(Corner &corner, const Warping &job, int x, int y)
{
    const FvImage &src = job.src, &places = job.warp.places;
    const double *m = job.warp.matrix;
    double u = places.channels ? (double)read_sample(places, x, y, 0) : x;
    double v = places.channels ? (double)read_sample(places, x, y, 1) : y;
    double scale = job.is_affine ? 1 : 1 / (m[6] * u + (m[7] * v + m[8]));
    double at_x = (m[0] * u + (m[1] * v + m[2])) * scale + FIXED_POINT;
    double at_y = (m[3] * u + (m[4] * v + m[5])) * scale + FIXED_POINT;
    unsigned left = __double2hiint(at_x) - (unsigned)FIXED_ZERO;
    unsigned top = __double2hiint(at_y) - (unsigned)FIXED_ZERO;
    float right = (float)(unsigned)__double2loint(at_x) * 0x1p-32f;
    float down = (float)(unsigned)__double2loint(at_y) * 0x1p-32f;

    bool is_inside = left < src.width - 1U && top < src.height - 1U;
    bool is_beyond = left + 1 > (unsigned)src.width || top + 1 > (unsigned)src.height;
    corner = {is_inside ? (int)(left * src.x_stride + top * src.y_stride) : -1,
              {{(1 - right) * (1 - down), right * (1 - down)}, {(1 - right) * down, right * down}}};
    return is_inside || (is_beyond && job.warp.border == FV_BORDER_ZERO);
}

/* A byte's bits are already a float, the denormal byte * 2^-149. */
DEVICE float blend(const uint8_t *sample, int x_stride, int y_stride, const Corner &corner)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        sum += corner.weights[i / 2][i % 2] * 0x1p75f *
               __uint_as_float(sample[i % 2 * x_stride + (ptrdiff_t)(i / 2) * y_stride]);
    /* In two parts, as in fv_from_u8, so that a whole level stays exact. */
    return sum * (0x1p74f * 0x1.01p-8f) + sum * (float)(0x1p74 * (1.0 / 255 - 0x1.01p-8));
}

DEVICE float blend(const float *sample, int x_stride, int y_stride, const Corner &corner)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        sum +=
            corner.weights[i / 2][i % 2] * sample[i % 2 * x_stride + (ptrdiff_t)(i / 2) * y_stride];
    return sum;
}

static __device__ __noinline__ void warp_at_edge(const Warping &job, Spots spots)
{
#pragma unroll 1
    for (int k = 0; k < spots.count; k++)
        warp_pixel<2>(job, spots.x + k * spots.step_x, spots.y + k * spots.step_y);
}

/* With IS_RGB, src is interleaved and its strides are constants. */
template <typename T, bool IS_RGB>
static __global__ void RESIDENT(PATCH_THREADS, 5) warp_linearly(const __grid_constant__ Warping job)
{
    const FvImage &src = job.src, &fill = job.warp.fill;
    Spots spots = spots_in(job.patches, warp_in_grid());
    Corner corners[SPOTS];
    bool is_plain = spots.count == SPOTS;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        is_plain = is_plain && find_corner(corners[k], job, spots.x + k * spots.step_x,
                                           spots.y + k * spots.step_y);
    if (!is_plain)
        return warp_at_edge(job, spots);

#pragma unroll(IS_RGB ? 3 : 1)
    for (int c = 0; c < (IS_RGB ? 3 : src.channels); c++) {
        const T *plane = (const T *)src.data + c * (IS_RGB ? 1 : src.c_stride);
        float values[SPOTS], outside = ((const float *)fill.data)[c * fill.c_stride];
#pragma unroll
        for (int k = 0; k < SPOTS; k++) {
            float value = blend(plane + max(corners[k].offset, 0), IS_RGB ? 3 : (int)src.x_stride,
                                (int)src.y_stride, corners[k]);
            values[k] = corners[k].offset < 0 ? outside : value;
        }
        store_spots(job.dst, spots, c, values);
    }
}

/* Its places must fit the fixed point, and its offsets a positive int. */
static bool suits_corners(FvImage src)
{
    return (src.type == FV_U8 || src.type == FV_F32) && FV_MIN(src.width, src.height) > 1 &&
           FV_MAX(src.width, src.height) < FIXED_REACH && FV_MIN(src.x_stride, src.y_stride) >= 0 &&
           src.width * src.x_stride + src.height * src.y_stride <= INT32_MAX;
}

void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp)
{
    auto *kernel = warp->filter == FV_FILTER_POINT    ? warp_patches<1>
                   : warp->filter == FV_FILTER_LINEAR ? warp_patches<2>
                                                      : warp_patches<FV_WARP_TAPS>;
    if (warp->filter == FV_FILTER_LINEAR && suits_corners(src))
        kernel = src.type == FV_F32 ? warp_linearly<float, false>
                 : src.channels == 3 && src.x_stride == 3 && src.c_stride == 1
                     ? warp_linearly<uint8_t, true>
                     : warp_linearly<uint8_t, false>;
    const double *last_row = warp->matrix + 6;
    Warping job = {dst, src, *warp, patches_of(dst),
                   last_row[0] == 0 && last_row[1] == 0 && last_row[2] == 1};
    launch(s, kernel, grid_for(job.patches), job);
}
