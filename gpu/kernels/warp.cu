/* A thread finds where each of its four pixels lies in the source, in doubles, and then gathers all
 * channels from there. Bound by those loads, which a warp's patch keeps close together. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/warp.h"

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
    const FvImage &src = job.src, &positions = job.warp.coordinates, &fill = job.warp.fill;
    double from_x = positions.channels ? (double)read_sample(positions, x, y, 0) : x;
    double from_y = positions.channels ? (double)read_sample(positions, x, y, 1) : y;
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

/* ---- The linear filter, with types and 32-bit strides known, away from the source's edges ---- */

/* Adding this leaves a position's whole part in a double's high word, and its fraction in the low.
 */
constexpr double FIXED_POINT = 0x1.8p20;
enum { FIXED_ZERO = 0x41380000, FIXED_REACH = 1 << 19 };

/* Where an image's samples are. With IS_RGB they are interleaved, and two strides are constants. */
template <typename T, bool IS_RGB> struct Samples {
    T *data;
    int x_stride, y_stride, c_stride;

    __device__ explicit Samples(const FvImage &image)
        : data((T *)image.data), x_stride(IS_RGB ? 3 : (int)image.x_stride),
          y_stride((int)image.y_stride), c_stride(IS_RGB ? 1 : (int)image.c_stride)
    {
    }
    __device__ T *at(int x, int y) const
    {
        return data + (x * x_stride + y * y_stride);
    }
};

/* The top left of the four samples around a position, and how far past it the position lies. */
struct Corner {
    unsigned left, top;
    float right, down;
};

DEVICE Corner corner_of(const Warping &job, int x, int y)
{
    const double *m = job.warp.matrix;
    double u = x, v = y, scale = 1;
    if (job.warp.coordinates.channels) {
        Samples<const float, false> positions(job.warp.coordinates);
        u = positions.at(x, y)[0];
        v = positions.at(x, y)[positions.c_stride];
    }
    if (!job.is_affine) { /* a float's reciprocal, and two steps of Newton's method */
        double depth = m[6] * u + m[8] + m[7] * v;
        scale = __fdividef(1, (float)depth);
        scale += scale * (1 - depth * scale);
        scale = scale ? scale + scale * (1 - depth * scale) : NAN;
    }
    double at_x = (m[0] * u + m[2] + m[1] * v) * scale + FIXED_POINT;
    double at_y = (m[3] * u + m[5] + m[4] * v) * scale + FIXED_POINT;
    return {__double2hiint(at_x) - (unsigned)FIXED_ZERO,
            __double2hiint(at_y) - (unsigned)FIXED_ZERO,
            (float)(unsigned)__double2loint(at_x) * 0x1p-32f,
            (float)(unsigned)__double2loint(at_y) * 0x1p-32f};
}

DEVICE float blend(const float *upper, const float *lower, int stride, Corner at)
{
    float left = 1 - at.right, up = 1 - at.down;
    return up * left * upper[0] + up * at.right * upper[stride] + at.down * left * lower[0] +
           at.down * at.right * lower[stride];
}

/* A byte's bits are already a float, the denormal byte * 2^-149. The scale is undone in two parts,
 * as in fv_from_u8, so that a whole level stays exact. */
DEVICE float blend(unsigned upper_left, unsigned upper_right, unsigned lower_left,
                   unsigned lower_right, Corner at)
{
    float left = 1 - at.right, down = at.down * 0x1p75f, up = 0x1p75f - down;
    float sum =
        up * left * __uint_as_float(upper_left) + up * at.right * __uint_as_float(upper_right) +
        down * left * __uint_as_float(lower_left) + down * at.right * __uint_as_float(lower_right);
    return sum * (0x1p74f * 0x1.01p-8f) + sum * (float)(0x1p74 * (1.0 / 255 - 0x1.01p-8));
}

DEVICE float blend(const uint8_t *upper, const uint8_t *lower, int stride, Corner at)
{
    return blend(upper[0], upper[stride], lower[0], lower[stride], at);
}

/* The six bytes of two RGB pixels, from the two or three aligned words that hold them. */
struct PixelPair {
    unsigned first, second;

    __device__ explicit PixelPair(const uint8_t *bytes)
    {
        unsigned skipped = (uintptr_t)bytes % 4, selector = 0x3210 + 0x1111 * skipped;
        const unsigned *words = (const unsigned *)(bytes - skipped);
        unsigned middle = words[1], last = skipped == 3 ? words[2] : 0;
        first = __byte_perm(words[0], middle, selector);
        second = __byte_perm(middle, last, selector);
    }
    __device__ unsigned at(int byte) const
    {
        return __byte_perm(byte < 4 ? first : second, 0, 0x4440 + byte % 4);
    }
};

template <typename Src, typename Dst, bool IS_RGB>
static __global__ void RESIDENT(PATCH_THREADS, 10)
    warp_linearly(const __grid_constant__ Warping job)
{
    Samples<const Src, IS_RGB> src(job.src);
    Samples<Dst, IS_RGB> dst(job.dst);
    Samples<const float, false> fill(job.warp.fill);
    unsigned width = job.src.width, height = job.src.height, at_edges = 0;
    int channels = IS_RGB ? 3 : job.src.channels;
    Spots spots = spots_in(job.patches, warp_in_grid());
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        int x = spots.x, y = spots.y + k;
        if (k >= spots.count)
            continue;
        Corner at = corner_of(job, x, y);
        Dst *target = dst.at(x, y);
        if (at.left < width - 1 && at.top < height - 1) {
            const Src *upper = src.at(at.left, at.top), *lower = upper + src.y_stride;
            if constexpr (IS_RGB) {
                PixelPair above(upper), below(lower);
#pragma unroll
                for (int c = 0; c < 3; c++)
                    store(target + c,
                          blend(above.at(c), above.at(3 + c), below.at(c), below.at(3 + c), at));
            } else {
                for (int c = 0; c < channels;
                     c++, upper += src.c_stride, lower += src.c_stride, target += dst.c_stride)
                    store(target, blend(upper, lower, src.x_stride, at));
            }
        } else if (job.warp.border == FV_BORDER_ZERO &&
                   (at.left + 1 > width || at.top + 1 > height)) {
            for (int c = 0; c < channels; c++, target += dst.c_stride)
                store(target, fill.data[c * fill.c_stride]);
        } else {
            at_edges |= 1 << k;
        }
    }
    for (; at_edges; at_edges &= at_edges - 1)
        warp_pixel<2>(job, spots.x, spots.y + __ffs((int)at_edges) - 1);
}

static bool is_rgb(FvImage image)
{
    return image.type == FV_U8 && image.channels == 3 && image.x_stride == 3 && image.c_stride == 1;
}

static bool suits_linear(FvImage image)
{
    double span = fabs((double)image.width * image.x_stride) +
                  fabs((double)image.height * image.y_stride) +
                  fabs((double)image.channels * image.c_stride);
    return (image.type == FV_U8 || image.type == FV_F32) && span <= INT32_MAX &&
           FV_MAX(image.width, image.height) < FIXED_REACH && image.height >= SPOTS;
}

using WarpKernel = void (*)(Warping);

static WarpKernel kernel_for(FvImage dst, FvImage src, const FvWarp *warp)
{
    if (warp->filter != FV_FILTER_LINEAR)
        return warp->filter == FV_FILTER_POINT ? warp_patches<1> : warp_patches<FV_WARP_TAPS>;
    FvImage positions = warp->coordinates;
    if (!suits_linear(dst) || !suits_linear(src) ||
        (positions.channels && (positions.type != FV_F32 || !suits_linear(positions))))
        return warp_patches<2>;
    if (is_rgb(dst) && is_rgb(src))
        return warp_linearly<uint8_t, uint8_t, true>;
    if (src.type == FV_U8)
        return dst.type == FV_U8 ? warp_linearly<uint8_t, uint8_t, false>
                                 : warp_linearly<uint8_t, float, false>;
    return dst.type == FV_U8 ? warp_linearly<float, uint8_t, false>
                             : warp_linearly<float, float, false>;
}

void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp)
{
    const double *last_row = warp->matrix + 6;
    Warping job = {dst, src, *warp, patches_of(dst),
                   last_row[0] == 0 && last_row[1] == 0 && last_row[2] == 1};
    launch(s, kernel_for(dst, src, warp), grid_for(job.patches), job);
}
