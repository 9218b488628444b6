/* A thread finds where each of its four pixels lies in the source, in doubles, and then gathers all
 * channels from there. A warp's patch keeps those loads close together. */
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

/* Where an image's samples are. */
template <typename T> struct Samples {
    T *data;
    int x_stride, y_stride, c_stride;

    __device__ explicit Samples(const FvImage &image)
        : data((T *)image.data), x_stride((int)image.x_stride), y_stride((int)image.y_stride),
          c_stride((int)image.c_stride)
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
    unsigned right, down; /* in units of 2^-32 */
};

DEVICE Corner corner_of(const Warping &job, int x, int y, bool has_positions, bool is_affine)
{
    const double *m = job.warp.matrix;
    double u = x, v = y, scale = 1;
    if (has_positions) {
        Samples<const float> positions(job.warp.coordinates);
        u = positions.at(x, y)[0];
        v = positions.at(x, y)[positions.c_stride];
    }
    if (!is_affine) { /* a float's reciprocal, and two steps of Newton's method */
        double depth = m[6] * u + m[8] + m[7] * v;
        scale = __fdividef(1, (float)depth);
        scale += scale * (1 - depth * scale);
        scale = scale ? scale + scale * (1 - depth * scale) : NAN;
    }
    double at_x = (m[0] * u + m[2] + m[1] * v) * scale + FIXED_POINT;
    double at_y = (m[3] * u + m[5] + m[4] * v) * scale + FIXED_POINT;
    return {__double2hiint(at_x) - (unsigned)FIXED_ZERO,
            __double2hiint(at_y) - (unsigned)FIXED_ZERO, (unsigned)__double2loint(at_x),
            (unsigned)__double2loint(at_y)};
}

DEVICE float blend(const float *upper, const float *lower, int stride, Corner at)
{
    float right = (float)at.right * 0x1p-32f, down = (float)at.down * 0x1p-32f;
    float left = 1 - right, up = 1 - down;
    return up * left * upper[0] + up * right * upper[stride] + down * left * lower[0] +
           down * right * lower[stride];
}

/* A byte's bits are already a float, the denormal byte * 2^-149. The scale is undone in two parts,
 * as in fv_from_u8, so that a whole level stays exact. */
DEVICE float blend(const uint8_t *upper, const uint8_t *lower, int stride, Corner at)
{
    float right = (float)at.right * 0x1p-32f, down = (float)at.down * 0x1p43f;
    float left = 1 - right, up = 0x1p75f - down;
    float sum =
        up * left * __uint_as_float(upper[0]) + up * right * __uint_as_float(upper[stride]) +
        down * left * __uint_as_float(lower[0]) + down * right * __uint_as_float(lower[stride]);
    return sum * (0x1p74f * 0x1.01p-8f) + sum * (float)(0x1p74 * (1.0 / 255 - 0x1.01p-8));
}

DEVICE bool is_inside(const Warping &job, Corner at)
{
    return at.left < job.src.width - 1U && at.top < job.src.height - 1U;
}

DEVICE bool is_all_fill(const Warping &job, Corner at)
{
    return job.warp.border == FV_BORDER_ZERO &&
           (at.left + 1 > (unsigned)job.src.width || at.top + 1 > (unsigned)job.src.height);
}

/* The pixels that are neither, as a bit for each of the thread's. */
DEVICE void warp_edges(const Warping &job, const Spots &spots, unsigned at_edges)
{
    for (; at_edges; at_edges &= at_edges - 1)
        warp_pixel<2>(job, spots.x, spots.y + __ffs((int)at_edges) - 1);
}

template <typename Src, typename Dst>
static __global__ void RESIDENT(PATCH_THREADS, 10)
    warp_linearly(const __grid_constant__ Warping job)
{
    Samples<const Src> src(job.src);
    Samples<Dst> dst(job.dst);
    Samples<const float> fill(job.warp.fill);
    unsigned at_edges = 0;
    Spots spots = spots_in(job.patches, warp_in_grid());
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        if (k >= spots.count)
            continue;
        Corner at =
            corner_of(job, spots.x, spots.y + k, job.warp.coordinates.channels, job.is_affine);
        Dst *target = dst.at(spots.x, spots.y + k);
        if (is_inside(job, at)) {
            const Src *upper = src.at(at.left, at.top);
            for (int c = 0; c < job.src.channels;
                 c++, upper += src.c_stride, target += dst.c_stride)
                store(target, blend(upper, upper + src.y_stride, src.x_stride, at));
        } else if (is_all_fill(job, at)) {
            for (int c = 0; c < job.src.channels; c++, target += dst.c_stride)
                store(target, fill.data[c * fill.c_stride]);
        } else {
            at_edges |= 1 << k;
        }
    }
    warp_edges(job, spots, at_edges);
}

/* Two RGB pixels side by side, with each channel's two samples together. */
struct PixelPair {
    unsigned reds_greens, blues;
};

/* From the two or three words that hold the six bytes from `offset` on. */
DEVICE PixelPair pixel_pair(const unsigned *words, int offset)
{
    words += offset >> 2;
    unsigned middle = words[1], last = ~offset & 3 ? 0 : words[2], shift = 8U * offset;
    unsigned first = __funnelshift_r(words[0], middle, shift);
    unsigned second = __funnelshift_r(middle, last, shift);
    return {__byte_perm(first, second, 0x4130), __byte_perm(first, second, 0x52)};
}

/* Weights of 15 bits come within a fiftieth of a level of the exact blend. */
DEVICE void blend_rgb(unsigned (&color)[3], PixelPair above, PixelPair below, Corner at)
{
    enum { BITS = 15 };
    unsigned right = at.right >> (32 - BITS), down = at.down >> (32 - BITS);
    unsigned both = right * down >> BITS, lower = down + both * 0xffff;
    unsigned upper = (1 << BITS) + right * 0xffff - lower, half = 1 << (BITS - 1);
    color[0] =
        __dp2a_lo(lower, below.reds_greens, __dp2a_lo(upper, above.reds_greens, half)) >> BITS;
    color[1] =
        __dp2a_hi(lower, below.reds_greens, __dp2a_hi(upper, above.reds_greens, half)) >> BITS;
    color[2] = __dp2a_lo(lower, below.blues, __dp2a_lo(upper, above.blues, half)) >> BITS;
}

/* Interleaved 8-bit RGB, in integers. Bound by the rate of instructions. */
template <bool HAS_POSITIONS, bool IS_AFFINE>
static __global__ void RESIDENT(PATCH_THREADS, 10) warp_rgb(const __grid_constant__ Warping job)
{
    Samples<const uint8_t> src(job.src);
    Samples<uint8_t> dst(job.dst);
    Spots spots = spots_in(job.patches, warp_in_grid());
    uint8_t *target = dst.at(spots.x, spots.y);
    Corner at[SPOTS];
    bool all_inside = spots.count == SPOTS;
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        if (HAS_POSITIONS && k >= spots.count)
            continue;
        at[k] = corner_of(job, spots.x, spots.y + k, HAS_POSITIONS, IS_AFFINE);
        all_inside &= is_inside(job, at[k]);
    }
    int skipped = (int)((uintptr_t)src.data % 4);
    const unsigned *words = (const unsigned *)(src.data - skipped);
    auto blend_at = [&](unsigned(&color)[3], Corner corner) {
        int upper = skipped + (int)corner.left * 3 + (int)corner.top * src.y_stride;
        blend_rgb(color, pixel_pair(words, upper), pixel_pair(words, upper + src.y_stride), corner);
    };
    auto put = [&](const unsigned(&color)[3]) {
#pragma unroll
        for (int c = 0; c < 3; c++)
            target[c] = (uint8_t)color[c];
    };
    unsigned colors[SPOTS][3], at_edges = 0;
    if (all_inside) { /* with no branch between them, all the loads are in flight at once */
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            blend_at(colors[k], at[k]);
#pragma unroll
        for (int k = 0; k < SPOTS; k++, target += dst.y_stride)
            put(colors[k]);
        return;
    }
    Samples<const float> fill(job.warp.fill);
    float outside[3] = {fill.data[0], fill.data[fill.c_stride], fill.data[2 * fill.c_stride]};
#pragma unroll
    for (int k = 0; k < SPOTS; k++, target += dst.y_stride) {
        if (k >= spots.count)
            continue;
        if (is_inside(job, at[k])) {
            blend_at(colors[k], at[k]);
            put(colors[k]);
        } else if (is_all_fill(job, at[k])) {
#pragma unroll
            for (int c = 0; c < 3; c++)
                store(target + c, outside[c]);
        } else {
            at_edges |= 1 << k;
        }
    }
    warp_edges(job, spots, at_edges);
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

static WarpKernel kernel_for(FvImage dst, FvImage src, const FvWarp *warp, bool is_affine)
{
    if (warp->filter != FV_FILTER_LINEAR)
        return warp->filter == FV_FILTER_POINT ? warp_patches<1> : warp_patches<FV_WARP_TAPS>;
    FvImage positions = warp->coordinates;
    if (!suits_linear(dst) || !suits_linear(src) ||
        (positions.channels && (positions.type != FV_F32 || !suits_linear(positions))))
        return warp_patches<2>;
    if (is_rgb(dst) && is_rgb(src) && positions.channels)
        return is_affine ? warp_rgb<true, true> : warp_rgb<true, false>;
    if (is_rgb(dst) && is_rgb(src))
        return is_affine ? warp_rgb<false, true> : warp_rgb<false, false>;
    if (src.type == FV_U8)
        return dst.type == FV_U8 ? warp_linearly<uint8_t, uint8_t> : warp_linearly<uint8_t, float>;
    return dst.type == FV_U8 ? warp_linearly<float, uint8_t> : warp_linearly<float, float>;
}

void gpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp)
{
    const double *last_row = warp->matrix + 6;
    Warping job = {dst, src, *warp, patches_of(dst),
                   last_row[0] == 0 && last_row[1] == 0 && last_row[2] == 1};
    launch(s, kernel_for(dst, src, warp, job.is_affine), grid_for(job.patches), job);
}
